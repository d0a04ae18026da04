//! `lock`: leaving it to the desktop app alone to say yes or loosen anything.

use anyhow::Result;
use clap::{Args, Subcommand};
use toolbooth_api::{GetStatus, ListHeldChanges, SetLock};

use crate::{Context, output};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show whether the lock is on, and the edits that it holds
    Status,
    /// From now on, only the desktop app can say yes or loosen anything
    On,
    /// Turn the lock off, which only the desktop app can
    Off,
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let gateway = context.gateway().await?;
    match command {
        Some(Command::On) => gateway.call(SetLock { locked: true }).await?,
        Some(Command::Off) => gateway.call(SetLock { locked: false }).await?,
        Some(Command::Status) | None => {}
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
