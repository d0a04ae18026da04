//! `approvals`: the calls that wait for the user.

use anyhow::Result;
use clap::{Args, Subcommand};
use toolbooth_api::{AnswerApproval, Approval, ListApprovals};

use crate::{Context, output};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show the calls that wait, oldest first
    List,
    /// Let one call run
    Allow { id: i64 },
    /// Refuse one call
    Deny { id: i64 },
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let (id, allow) = match command.unwrap_or(Command::List) {
        Command::List => return list(context).await,
        Command::Allow { id } => (id, true),
        Command::Deny { id } => (id, false),
    };
    context.call(AnswerApproval { id, allow }).await?;
    context.tell(if allow { "Allowed." } else { "Denied." });
    Ok(())
}

async fn list(context: &Context) -> Result<()> {
    let approvals = context.call(ListApprovals {}).await?;
    if context.json {
        return output::rows(&approvals);
    }
    if approvals.is_empty() {
        output::say("No call is waiting.");
    }
    approvals.iter().for_each(show);
    Ok(())
}

/// The arguments are never cut: the user must be able to read all that a yes would send.
fn show(approval: &Approval) {
    let Approval { id, client, server, tool, arguments, reasons, project, .. } = approval;
    let left = (approval.expires - jiff::Timestamp::now().as_millisecond()).max(0) / 1000;
    let place = project.as_ref().map(|project| format!(", in {project:?}")).unwrap_or_default();
    output::say(&format!("{id}  {client:?} wants to call {tool:?} on {server:?}{place} ({left} s left)"));
    output::say(&format!("    {arguments}\n    Asked because of {}", reasons.join("; ").replace('\n', " ")));
}
