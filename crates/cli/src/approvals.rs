//! `approvals`: the questions that wait for the user.

use anyhow::Result;
use clap::{Args, Subcommand};
use toolbooth_api::{AnswerApproval, Approval, Effect, Lasts, LineChange, ListApprovals, Remember};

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

const DURATIONS: [(&str, Lasts); 5] = [
    ("15m", Lasts::QuarterHour),
    ("connection", Lasts::Connection),
    ("today", Lasts::Today),
    ("month", Lasts::Month),
    ("always", Lasts::Always),
];

fn lasts(word: &str) -> Result<Lasts, &'static str> {
    let found = DURATIONS.iter().find(|&&(name, lasts)| name == word || output::word(lasts) == word);
    found.map(|&(_, lasts)| lasts).ok_or("write 15m, connection, today, month or always")
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let (Answer { id, remember, lasts }, allow, all, note) = match command.unwrap_or(Command::List) {
        Command::List => return list(context).await,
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
    approvals.iter().for_each(show);
    Ok(())
}

/// The arguments are never cut: the user must be able to read all that a yes would send.
fn show(approval: &Approval) {
    let Approval { id, client, server, tool, preview, .. } = approval;
    let left = output::time_left(approval.expires);
    let state = match approval.waiting {
        0 => format!("no longer waiting; a yes within {left} serves one retry"),
        1 => format!("{left} left"),
        calls => format!("{calls} identical calls, {left} left"),
    };
    let place = approval.project.as_ref().map(|project| format!(" · in {project}")).unwrap_or_default();
    output::line(&format!("{id}  {client} wants to {} ({state})", preview.headline));
    let mut lines = vec![format!("{server} · {tool}{place}")];
    lines.extend(preview.effects.iter().flat_map(effect));
    lines.push(format!("Arguments: {}", approval.arguments));
    lines.extend(approval.reasons.iter().map(|reason| format!("Asked because: {reason}")));
    lines.extend(approval.changes.iter().flat_map(|change| change.lines().map(String::from)));
    lines.extend(approval.scopes.iter().map(|scope| format!("--remember {}: {}", scope.id, scope.label)));
    if !approval.allow_lasts.is_empty() {
        let names = DURATIONS.iter().filter(|(_, lasts)| approval.allow_lasts.contains(lasts)).map(|(name, _)| *name);
        lines.push(format!("--for {}", names.collect::<Vec<_>>().join(" | ")));
    }
    lines.iter().for_each(|line| output::line(&format!("    {line}")));
}

fn effect(effect: &Effect) -> Vec<String> {
    let with = |mut lines: Vec<String>, note: &Option<String>| {
        lines.extend(note.iter().map(|note| format!("({note})")));
        lines
    };
    match effect {
        Effect::Diff { path, added, removed, lines, note } => {
            let lines = lines.iter().map(|line| match line.change {
                LineChange::Same => format!("  {}", line.text),
                LineChange::Added => format!("+ {}", line.text),
                LineChange::Removed => format!("- {}", line.text),
                LineChange::Gap => "  …".into(),
            });
            with([format!("{path}  +{added} −{removed}")].into_iter().chain(lines).collect(), note)
        }
        Effect::Commands { commands, note } => {
            with(commands.iter().map(|command| format!("$ {command}")).collect(), note)
        }
        Effect::Code { code } => code.lines().map(|line| format!("| {line}")).collect(),
        Effect::Sql { kinds, tables, note, .. } => {
            with(vec![format!("SQL: {}; tables: {}", kinds.join(", "), tables.join(", "))], note)
        }
        Effect::Host { host, .. } => vec![format!("Host: {host}")],
        Effect::Amount { argument, amount, currency } => {
            vec![format!("{argument}: {amount} {}", currency.as_deref().unwrap_or_default())]
        }
        Effect::Recipients { recipients } => vec![format!("To: {}", recipients.join(", "))],
        Effect::Paths { paths } => vec![format!("Paths: {}", paths.join(", "))],
    }
}
