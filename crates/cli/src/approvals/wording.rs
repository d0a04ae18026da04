//! A question as a terminal shows it, in the prompt's words.

use toolbooth_api::{Approval, Effect, Lasts, LineChange, Piece};

use crate::output;

/// What is shown of one question at first, so that a large argument cannot flood the terminal.
const SHORT_LINES: usize = 40;
const SHORT_LETTERS: usize = 400;

/// Each as it is typed, and in words.
pub const DURATIONS: [(&str, Lasts, &str); 5] = [
    ("15m", Lasts::QuarterHour, "for 15 minutes"),
    ("connection", Lasts::Connection, "for this connection"),
    ("today", Lasts::Today, "until midnight"),
    ("month", Lasts::Month, "for 30 days"),
    ("always", Lasts::Always, "until you revoke it"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Short,
    Whole,
}

pub fn lasts(word: &str) -> Result<Lasts, &'static str> {
    let found = DURATIONS.iter().find(|&&(name, lasts, _)| name == word || output::word(lasts) == word);
    found.map(|&(_, lasts, _)| lasts).ok_or("write 15m, connection, today, month or always")
}

/// `choices` are the ways to answer it.
pub fn print(approval: &Approval, length: Length, choices: &[String]) {
    let (lines, letters) =
        if length == Length::Short { (SHORT_LINES, SHORT_LETTERS) } else { (usize::MAX, usize::MAX) };
    let evidence = evidence(approval);
    let shown: Vec<_> = evidence.iter().take(lines).map(|line| output::clip(line, letters)).collect();
    let rest = format!("Not all is shown. `toolbooth approvals show {}` shows all that a yes would send.", approval.id);
    let rest = (shown != evidence).then_some(rest);
    output::line(&headline(approval, length));
    let choices = choices.iter().map(|line| output::clip(line, letters));
    shown.into_iter().chain(rest).chain(choices).for_each(|line| output::line(&format!("    {line}")));
}

pub fn headline(approval: &Approval, length: Length) -> String {
    let left = output::time_left(approval.expires);
    let state = match approval.waiting {
        0 => format!("no longer waiting; a yes within {left} serves one retry"),
        1 => format!("{left} left"),
        calls => format!("{calls} identical calls, {left} left"),
    };
    let sentence = warning(approval).cloned().unwrap_or_else(|| wish(approval));
    let sentence = if length == Length::Short { output::clip(&sentence, SHORT_LETTERS) } else { sentence };
    format!("{}  {sentence} ({state})", approval.id)
}

/// The gravest hazard's sentence.
fn warning(approval: &Approval) -> Option<&String> {
    approval.reasons.first().filter(|_| !approval.hazards.is_empty())
}

fn wish(Approval { client, preview, .. }: &Approval) -> String {
    format!("{client} wants to {}", preview.headline)
}

/// What the user must read.
fn evidence(approval: &Approval) -> Vec<String> {
    let Approval { server, tool, preview, .. } = approval;
    let place = approval.project.as_ref().map(|project| format!(" · in {project}")).unwrap_or_default();
    let mut evidence = Vec::from_iter(warning(approval).map(|_| wish(approval)));
    evidence.push(format!("{server} · {tool}{place}"));
    let reasons = approval.reasons.iter().skip(warning(approval).iter().len());
    evidence.extend(reasons.map(|reason| format!("Asked because: {reason}")));
    let places: Vec<_> = preview.places.iter().map(|place| format!("{} {}", place.name, place.value)).collect();
    evidence.extend((!places.is_empty()).then(|| format!("Acts in: {}", places.join(", "))));
    evidence.extend(approval.undo.iter().map(|undo| match &undo.detail {
        Some(detail) => format!("{}. {detail}", undo.headline),
        None => undo.headline.clone(),
    }));
    evidence.push(format!("Arguments: {}", approval.arguments));
    evidence.extend(preview.effects.iter().flat_map(effect));
    evidence.extend(approval.changes.iter().flat_map(|change| change.lines().map(String::from)));
    evidence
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
