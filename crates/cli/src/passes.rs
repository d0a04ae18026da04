//! `passes`: the remembered answers.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use toolbooth_api::{AddPass, ListPasses, ListServers, Pass, RevokePass};

use crate::{Context, output};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show the remembered answers
    List,
    /// Say yes beforehand to what the policy would ask about one tool
    Add(Add),
    /// End a pass
    Revoke { id: String },
}

#[derive(Args)]
struct Add {
    server: String,
    tool: String,
    #[arg(long)]
    client: String,
    /// The folder that the client works in, in place of this one
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// For a client that has no folder, as one on the proxy URL may not
    #[arg(long, conflicts_with = "project")]
    no_project: bool,
    /// A JSON list of policy conditions that a call must meet
    #[arg(long = "if", value_name = "CONDITIONS")]
    conditions: Option<String>,
    /// How long it lasts, such as 45m, 8h or 2d
    #[arg(long = "for", value_name = "DURATION", default_value = "8h", value_parser = minutes)]
    minutes: u32,
}

fn minutes(text: &str) -> Result<u32, &'static str> {
    let unit = |&(letter, minutes): &(char, u32)| text.strip_suffix(letter)?.parse::<u32>().ok()?.checked_mul(minutes);
    [('m', 1), ('h', 60), ('d', 1440)].iter().find_map(unit).ok_or("write a number and m, h or d, such as 8h")
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let passes = match command.unwrap_or(Command::List) {
        Command::List => context.call(ListPasses {}).await?,
        Command::Revoke { id } => return context.call(RevokePass { id }).await,
        Command::Add(Add { server, tool, client, project, no_project, conditions, minutes }) => {
            let folder = project.unwrap_or_else(|| ".".into());
            let Ok(folder) = folder.canonicalize() else {
                bail!("{} is not a folder. Check --project.", folder.display())
            };
            let project = (!no_project).then(|| folder.display().to_string());
            let servers = context.call(ListServers {}).await?;
            let pass = context.call(AddPass { server, client, tool, project, conditions, minutes }).await?;
            if !servers.iter().any(|server| server.clients.contains(&pass.client)) {
                let client = &pass.client;
                output::warn(&format!(
                    "No client named `{client}` has connected yet. The pass applies only to that name."
                ));
            }
            vec![pass]
        }
    };
    if context.json {
        return output::rows(&passes);
    }
    let row = |pass: Pass| {
        let answer = if pass.allow { "allow" } else { "deny" };
        let left = if pass.connection.is_some() { "connection".into() } else { output::time_left(pass.expires) };
        [
            pass.id,
            answer.into(),
            left,
            pass.client,
            pass.server,
            pass.tool,
            pass.project.unwrap_or_default(),
            pass.scope,
        ]
    };
    output::table(
        ["ID", "ANSWER", "LEFT", "CLIENT", "SERVER", "TOOL", "PROJECT", "COVERS"],
        passes.into_iter().map(row),
        "No passes.",
    );
    Ok(())
}
