//! `passes`: the remembered answers.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use toolbooth_api::{AddHazardPass, AddPass, GetProtections, HazardAction, ListPasses, ListServers, ListTools};
use toolbooth_api::{Pass, RevokePass};

use toolbooth_core::Hazard;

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
    /// Say yes beforehand to a hazard, or to what the policy would ask about one tool
    Add(Add),
    /// End a pass
    Revoke { id: String },
}

#[derive(Args)]
struct Add {
    #[arg(required_unless_present = "hazard", requires_all = ["tool", "client"])]
    server: Option<String>,
    tool: Option<String>,
    /// A hazard, such as publish, through any tool of any server
    #[arg(long, value_name = "NAME", value_parser = hazard, conflicts_with_all = ["server", "conditions"])]
    hazard: Option<Hazard>,
    /// What the hazard may act on: a path, a database, or a command's first words
    #[arg(long, requires = "hazard")]
    target: Option<String>,
    /// For a hazard, every client if left out
    #[arg(long)]
    client: Option<String>,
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

fn hazard(name: &str) -> Result<Hazard, String> {
    Hazard::named(&name.replace('-', "_"))
        .ok_or_else(|| format!("write one of {}", Hazard::ALL.map(Hazard::name).join(", ")))
}

fn minutes(text: &str) -> Result<u32, &'static str> {
    let unit = |&(letter, minutes): &(char, u32)| text.strip_suffix(letter)?.parse::<u32>().ok()?.checked_mul(minutes);
    [('m', 1), ('h', 60), ('d', 1440)].iter().find_map(unit).ok_or("write a number and m, h or d, such as 8h")
}

/// Why the team's baseline leaves a new pass nothing to answer, if it does.
async fn in_vain(context: &Context, pass: &Pass, hazard: Option<Hazard>) -> Option<&'static str> {
    let Some(hazard) = hazard else {
        let tools = context.call(ListTools { server: pass.server.clone() }).await.ok()?.tools;
        let is_refused = tools.iter().any(|tool| tool.name == pass.tool && tool.by_team.is_some());
        return is_refused.then_some("Your team's baseline refuses this tool, and no pass lifts that.");
    };
    let hazards = context.call(GetProtections {}).await.ok()?.hazards;
    Some(match hazards.into_iter().find(|setting| setting.name == hazard.name())?.team? {
        HazardAction::Deny => "Your team's baseline denies this hazard, and no pass lifts that.",
        _ => "Your team's baseline asks about this hazard each time, and no pass answers that.",
    })
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let passes = match command.unwrap_or(Command::List) {
        Command::List => context.call(ListPasses {}).await?,
        Command::Revoke { id } => return context.call(RevokePass { id }).await,
        Command::Add(Add { server, tool, hazard, target, client, project, no_project, conditions, minutes }) => {
            let folder = project.unwrap_or_else(|| ".".into());
            let Ok(folder) = folder.canonicalize() else {
                bail!("{} is not a folder. Check --project.", folder.display())
            };
            let project = (!no_project).then(|| folder.display().to_string());
            let servers = context.call(ListServers {}).await?;
            let pass = match (hazard, server.zip(tool).zip(client.clone())) {
                (Some(hazard), _) => context.call(AddHazardPass { hazard, target, client, project, minutes }).await?,
                (None, Some(((server, tool), client))) => {
                    context.call(AddPass { server, client, tool, project, conditions, minutes }).await?
                }
                (None, None) => bail!("Name a server, a tool and a --client, or else a --hazard."),
            };
            if !pass.client.is_empty() && !servers.iter().any(|server| server.clients.contains(&pass.client)) {
                let client = &pass.client;
                output::warn(&format!(
                    "No client named `{client}` has connected yet. The pass applies only to that name."
                ));
            }
            in_vain(context, &pass, hazard).await.inspect(|why| output::warn(why));
            vec![pass]
        }
    };
    if context.json {
        return output::rows(&passes);
    }
    let row = |pass: Pass| {
        let answer = if pass.allow { "allow" } else { "deny" };
        let left = match pass.expires {
            _ if pass.connection.is_some() => "connection".into(),
            Some(expires) => output::time_left(expires),
            None if pass.rule => "always, as a rule".into(),
            None => "always".into(),
        };
        let [client, server, tool] =
            [pass.client, pass.server, pass.tool].map(|name| if name.is_empty() { "(any)".into() } else { name });
        [pass.id, answer.into(), left, client, server, tool, pass.project.unwrap_or_default(), pass.scope]
    };
    output::table(
        ["ID", "ANSWER", "LEFT", "CLIENT", "SERVER", "TOOL", "PROJECT", "COVERS"],
        passes.into_iter().map(row),
        "No passes.",
    );
    Ok(())
}
