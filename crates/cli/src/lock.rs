//! `lock`: leaving it to the desktop app alone to say yes or loosen anything.

use std::time::SystemTime;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use toolbooth_api::{GetStatus, ListHeldChanges, SetLock, desktop};

use crate::{Context, clients, output};

pub const IS_ON: &str = "The lock is on: a yes, or anything that loosens, must be confirmed in the desktop app.";

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show whether the lock is on, and the edits that it holds
    Status,
    /// From now on, a command that says yes or loosens anything waits for your confirmation in the app
    On,
    /// Turn the lock off, once you have confirmed that in the app
    Off,
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let gateway = context.gateway().await?;
    match command {
        Some(Command::On) => {
            check_screen(context)?;
            gateway.call(SetLock { locked: true }).await?
        }
        Some(Command::Off) => gateway.call(SetLock { locked: false }).await?,
        Some(Command::Status) | None => {}
    }
    let (locked, changes) = (gateway.call(GetStatus {}).await?.locked, gateway.call(ListHeldChanges {}).await?);
    if context.json {
        return output::json([serde_json::json!({"locked": locked, "changes": changes})]);
    }
    output::say(if locked { IS_ON } else { "The lock is off." });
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

/// A script goes on, since it may be setting up a laptop that will have one.
fn check_screen(context: &Context) -> Result<()> {
    if cfg!(target_os = "linux") && desktop::display(&context.home, SystemTime::now()).is_none() {
        output::warn(
            "No display is known here. With the lock on, only the desktop app can say yes or turn the lock off again.",
        );
        ensure!(context.json || clients::ask("Turn it on anyway?") != Some(false), "The lock was not changed.");
    }
    Ok(())
}
