//! `approvals`: the questions that wait for the user.

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use toolbooth_api::{AnswerApproval, Approval, Effect, Lasts, LineChange, ListApprovals, Piece, Remember};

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

/// What the list shows of one question, so that a large argument cannot flood the terminal.
const LISTED_LINES: usize = 40;
const LISTED_LETTERS: usize = 400;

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
        Command::Show { id } => return show_whole(context, id).await,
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
    for approval in &approvals {
        let (headline, evidence, choices) = describe(approval);
        let listed: Vec<_> =
            evidence.iter().take(LISTED_LINES).map(|line| output::clip(line, LISTED_LETTERS)).collect();
        let rest =
            format!("Not all is shown. `toolbooth approvals show {}` shows all that a yes would send.", approval.id);
        let choices = choices.iter().map(|line| output::clip(line, LISTED_LETTERS));
        let rest = (listed != evidence).then_some(rest);
        print(&output::clip(&headline, LISTED_LETTERS), listed.into_iter().chain(rest).chain(choices));
    }
    Ok(())
}

async fn show_whole(context: &Context, id: i64) -> Result<()> {
    let approval = context.call(ListApprovals {}).await?.into_iter().find(|approval| approval.id == id);
    let approval = approval.ok_or_else(|| anyhow!("No question has the id {id}. `toolbooth approvals` lists them."))?;
    if context.json {
        return output::rows(&[approval]);
    }
    let (headline, evidence, choices) = describe(&approval);
    print(&headline, evidence.into_iter().chain(choices));
    Ok(())
}

fn print(headline: &str, lines: impl Iterator<Item = String>) {
    output::line(headline);
    lines.for_each(|line| output::line(&format!("    {line}")));
}

/// The headline, what the user must read, and the ways to remember the answer.
fn describe(approval: &Approval) -> (String, Vec<String>, Vec<String>) {
    let Approval { id, client, server, tool, preview, .. } = approval;
    let left = output::time_left(approval.expires);
    let state = match approval.waiting {
        0 => format!("no longer waiting; a yes within {left} serves one retry"),
        1 => format!("{left} left"),
        calls => format!("{calls} identical calls, {left} left"),
    };
    let place = approval.project.as_ref().map(|project| format!(" · in {project}")).unwrap_or_default();
    let mut evidence = vec![format!("{server} · {tool}{place}")];
    let (warning, reasons) =
        approval.reasons.split_at(usize::from(!approval.hazards.is_empty()).min(approval.reasons.len()));
    let wish = format!("{client} wants to {}", preview.headline);
    evidence.splice(..0, warning.first().map(|_| wish.clone()));
    evidence.extend(reasons.iter().map(|reason| format!("Asked because: {reason}")));
    let places: Vec<_> = preview.places.iter().map(|place| format!("{} {}", place.name, place.value)).collect();
    evidence.extend((!places.is_empty()).then(|| format!("Acts in: {}", places.join(", "))));
    evidence.extend(approval.undo.iter().map(|undo| match &undo.detail {
        Some(detail) => format!("{}. {detail}", undo.headline),
        None => undo.headline.clone(),
    }));
    evidence.push(format!("Arguments: {}", approval.arguments));
    evidence.extend(preview.effects.iter().flat_map(effect));
    evidence.extend(approval.changes.iter().flat_map(|change| change.lines().map(String::from)));
    let mut choices: Vec<_> = approval
        .scopes
        .iter()
        .map(|scope| format!("--remember {}: {} ({})", scope.id, scope.label, scope.covers))
        .collect();
    if !approval.allow_lasts.is_empty() {
        let names = DURATIONS.iter().filter(|(_, lasts)| approval.allow_lasts.contains(lasts)).map(|(name, _)| *name);
        choices.push(format!("--for {}", names.collect::<Vec<_>>().join(" | ")));
    }
    (format!("{id}  {} ({state})", warning.first().unwrap_or(&wish)), evidence, choices)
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
        Effect::Command { line } => marked("$", line),
        Effect::Input { text } => text.lines().map(|line| format!("Input: {line}")).collect(),
        Effect::Code { code } => code.lines().map(|line| format!("| {line}")).collect(),
        Effect::Sql { statement, .. } => marked("SQL:", statement),
        Effect::Host { host, .. } => vec![format!("Host: {host}")],
        Effect::Amount { argument, amount, currency } => {
            vec![format!("{argument}: {amount} {}", currency.as_deref().unwrap_or_default())]
        }
        Effect::Recipients { recipients, cc, bcc } => {
            let lists =
                [("To", recipients), ("Cc", cc), ("Bcc", bcc)].into_iter().filter(|(_, people)| !people.is_empty());
            lists.map(|(label, people)| format!("{label}: {}", people.join(", "))).collect()
        }
        Effect::Paths { paths } => vec![format!("Paths: {}", paths.join(", "))],
    }
}

/// The text, and below it each part that caused a hazard, unless that is all of it.
fn marked(label: &str, pieces: &[Piece]) -> Vec<String> {
    let whole: String = pieces.iter().map(|piece| piece.text.as_str()).collect();
    let causes = pieces.iter().filter(|piece| piece.is_marked && pieces.len() > 1);
    [format!("{label} {whole}")].into_iter().chain(causes.map(|piece| format!("Because of: {}", piece.text))).collect()
}
