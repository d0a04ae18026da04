//! `approvals`: the questions that wait for the user.

mod keyboard;
mod watch;
mod wording;

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use toolbooth_api::{AnswerApproval, Approval, Lasts, ListApprovals, Remember};

use self::wording::{DURATIONS, Length, lasts};
use crate::{Context, output};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show the questions, those with a call waiting first
    List,
    /// Show one question whole, however long it is
    Show { id: i64 },
    /// Ask each question in this terminal as it comes, for SSH and containers
    Watch,
    /// Let one call run; if none waits any more, one identical retry
    Allow {
        #[command(flatten)]
        answer: Answer,
        /// Run every identical call that waits
        #[arg(long)]
        all: bool,
    },
    /// Refuse the call, and every identical one that waits
    Deny {
        #[command(flatten)]
        answer: Answer,
        /// What the agent is told
        #[arg(long)]
        note: Option<String>,
    },
}

#[derive(Args)]
struct Answer {
    id: i64,
    /// Remember the answer for one of the scopes that `approvals list` shows
    #[arg(long, value_name = "SCOPE")]
    remember: Option<String>,
    /// How long: 15m, connection, today, month or always
    #[arg(long = "for", value_name = "DURATION", requires = "remember", default_value = "15m", value_parser = lasts)]
    lasts: Lasts,
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let (Answer { id, remember, lasts }, allow, all, note) = match command.unwrap_or(Command::List) {
        Command::List => return list(context).await,
        Command::Show { id } => return show_whole(context, id).await,
        Command::Watch => return watch::run(context).await,
        Command::Allow { answer, all } => (answer, true, all, None),
        Command::Deny { answer, note } => (answer, false, false, note),
    };
    let remember = remember.map(|scope| Remember { scope, lasts });
    context.call(AnswerApproval { id, allow, all: Some(all), note, remember }).await?;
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
    approvals.iter().for_each(|approval| wording::print(approval, Length::Short, &choices(approval)));
    Ok(())
}

async fn show_whole(context: &Context, id: i64) -> Result<()> {
    let approval = context.call(ListApprovals {}).await?.into_iter().find(|approval| approval.id == id);
    let approval = approval.ok_or_else(|| anyhow!("No question has the id {id}. `toolbooth approvals` lists them."))?;
    if context.json {
        return output::rows(&[approval]);
    }
    wording::print(&approval, Length::Whole, &choices(&approval));
    Ok(())
}

/// The options that remember an answer to it.
fn choices(approval: &Approval) -> Vec<String> {
    let mut choices: Vec<_> = approval
        .scopes
        .iter()
        .map(|scope| format!("--remember {}: {} ({})", scope.id, scope.label, scope.covers))
        .collect();
    if !approval.allow_lasts.is_empty() {
        let names =
            DURATIONS.iter().filter(|(_, lasts, _)| approval.allow_lasts.contains(lasts)).map(|(name, ..)| *name);
        choices.push(format!("--for {}", names.collect::<Vec<_>>().join(" | ")));
    }
    choices
}
