//! `passes`, `away`, `back` and `lock`: the ways to be asked less, and to be the only one who can answer.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use toolbooth_api::{AddPass, DismissDigest, GetDigest, GetStatus, ListHeldChanges, ListPasses, Pass, RevokePass};
use toolbooth_api::{SetAway, SetLock};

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

#[derive(Args)]
pub struct Lock {
    #[command(subcommand)]
    command: Option<LockCommand>,
}

#[derive(Subcommand)]
enum LockCommand {
    /// Show whether the lock is on, and the edits that it holds
    Status,
    /// From now on, only the desktop app can say yes or loosen anything
    On,
    /// Turn the lock off, which only the desktop app can
    Off,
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
            vec![context.call(AddPass { server, client, tool, project, conditions, minutes }).await?]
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

pub async fn away(context: &Context) -> Result<()> {
    context.call(SetAway { away: true }).await?;
    context.tell("Away: questions are refused at once, and agents are told to go on. `toolbooth back` ends it and shows what happened.");
    Ok(())
}

pub async fn back(context: &Context) -> Result<()> {
    let gateway = context.gateway().await?;
    gateway.call(SetAway { away: false }).await?;
    let Some(digest) = gateway.call(GetDigest {}).await? else {
        context.tell("You were not away.");
        return Ok(());
    };
    if context.json {
        output::json([digest])?;
    } else {
        let least = if digest.complete { "" } else { "at least " };
        output::say(&format!("Since {}, {least}{} calls ran.", output::local_time(digest.since), digest.ran));
        let rows = digest.stopped.into_iter().map(|row| {
            [row.calls.to_string(), output::word(row.decision), row.client, row.server, row.tool, row.last.to_string()]
        });
        output::table(["STOPPED", "AS", "CLIENT", "SERVER", "TOOL", "LAST CALL"], rows, "None was stopped.");
    }
    Ok(gateway.call(DismissDigest {}).await?)
}

pub async fn lock(context: &Context, Lock { command }: Lock) -> Result<()> {
    let gateway = context.gateway().await?;
    match command {
        Some(LockCommand::On) => gateway.call(SetLock { locked: true }).await?,
        Some(LockCommand::Off) => gateway.call(SetLock { locked: false }).await?,
        Some(LockCommand::Status) | None => {}
    }
    let (locked, changes) = (gateway.call(GetStatus {}).await?.locked, gateway.call(ListHeldChanges {}).await?);
    if context.json {
        return output::json([serde_json::json!({"locked": locked, "changes": changes})]);
    }
    output::say(if locked {
        "The lock is on: only the desktop app can say yes or loosen anything."
    } else {
        "The lock is off."
    });
    for change in changes {
        output::say(&format!(
            "\nAn edit of `{}` waits in the app: {}\n{}",
            change.policy,
            change.reasons.join("; "),
            change.diff
        ));
    }
    Ok(())
}
