//! `approvals watch`: puts each question to the person at the terminal.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, bail};
use toolbooth_api::{
    AnswerApproval, Approval, Client, ErrorCode, Event, GetStatus, Lasts, ListApprovals, Remember, Topic,
};

use super::keyboard::{CAN_DISCARD, Keyboard};
use super::wording::{self, DURATIONS, Length};
use crate::{Context, output};

const RECONNECTING: Duration = Duration::from_millis(500);

enum Typed {
    Answer(AnswerApproval),
    Show,
    Skip,
}

struct Watcher {
    keyboard: Keyboard,
    /// The question that a line would answer, as it was shown.
    shown: Option<Approval>,
    skipped: Vec<i64>,
}

pub async fn run(context: &Context) -> Result<()> {
    if context.json || !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        bail!(
            "`approvals watch` asks a person, so it needs a terminal: use `ssh -t` or `docker exec -it`. A script can \
             use `approvals list --json` and `approvals allow`."
        );
    }
    let mut watcher = Watcher { keyboard: Keyboard::open(), shown: None, skipped: Vec::new() };
    let mut gateway = context.gateway().await?;
    loop {
        match watcher.watch(&gateway).await {
            Err(error) if error.downcast_ref().is_some_and(is_down) => {}
            ended => return ended,
        }
        watcher.shown = None;
        output::say("\nThe gateway has stopped. Questions are asked here again once it runs.");
        // Starting it would undo the user's `stop`.
        gateway = loop {
            tokio::select! {
                line = watcher.keyboard.line() => if line.is_none() { return Ok(()) },
                () = tokio::time::sleep(RECONNECTING) => if let Ok(gateway) = context.running_gateway().await {
                    break gateway;
                },
            }
        };
    }
}

fn is_down(error: &toolbooth_api::Error) -> bool {
    error.code == ErrorCode::Down
}

impl Watcher {
    /// Returns once the input has ended.
    async fn watch(&mut self, gateway: &Client) -> Result<()> {
        let mut events = gateway.subscribe().await?;
        // Replies would wait behind events that are not read.
        let (sender, mut changes) = tokio::sync::watch::channel(());
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                sender.send_if_modified(|()| event == Event::Changed { topic: Topic::Approvals });
            }
        });
        let status = gateway.call(GetStatus {}).await?;
        for (holds, text) in [
            (status.locked, "The lock is on. A no counts from here, but a yes must be confirmed in the desktop app."),
            (status.away, "You are away, so nothing is asked until `toolbooth back`."),
            (true, "Waiting for questions. Ctrl-C ends this."),
        ] {
            if holds {
                output::say(text);
            }
        }
        loop {
            let waiting = self.next_question(gateway).await?;
            tokio::select! {
                // Once the gateway has gone, the next request says so.
                _ = changes.changed() => {}
                line = self.keyboard.line() => match line {
                    Some(line) => self.take(gateway, &line, waiting).await?,
                    None => return Ok(()),
                },
            }
        }
    }

    /// Shows the first question, unless it is on the screen as it is. Returns how many calls wait for it now.
    async fn next_question(&mut self, gateway: &Client) -> Result<usize> {
        let mut open = gateway.call(ListApprovals {}).await?;
        self.skipped.retain(|id| open.iter().any(|question| question.id == *id));
        open.retain(|question| !self.skipped.contains(&question.id));
        let waiting = open.first().map_or(0, |first| first.waiting);
        if self.shown.as_ref().zip(open.first()).is_some_and(|(shown, first)| reads_alike(shown, first)) {
            return Ok(waiting);
        }
        if let Some(gone) = self.shown.take().filter(|shown| open.iter().all(|question| question.id != shown.id)) {
            output::say(&format!("\nQuestion {} was answered elsewhere, or has gone.", gone.id));
        }
        let others = open.len().saturating_sub(1);
        if let Some(first) = open.into_iter().next() {
            output::say(&if others > 0 { format!("\nQuestions after this one: {others}") } else { String::new() });
            self.ask(first, Length::Short).await?;
        }
        Ok(waiting)
    }

    async fn ask(&mut self, question: Approval, length: Length) -> Result<()> {
        wording::print(&question, length, &choices(&question));
        self.keyboard.discard().await?;
        prompt(&question);
        self.shown = Some(question);
        Ok(())
    }

    async fn take(&mut self, gateway: &Client, line: &str, waiting: usize) -> Result<()> {
        let Some(shown) = self.shown.take() else { return Ok(()) };
        let answer = match read(line, &shown) {
            Ok(Typed::Answer(answer)) => answer,
            Ok(Typed::Show) => return self.ask(Approval { waiting, ..shown }, Length::Whole).await,
            Ok(Typed::Skip) => {
                self.skipped.push(shown.id);
                return Ok(());
            }
            Err(fix) => {
                output::line(&fix);
                prompt(&shown);
                self.shown = Some(shown);
                return Ok(());
            }
        };
        let is_as_shown =
            |now: &Approval| reads_alike(&shown, now) && (answer.all.is_none() || now.waiting == shown.waiting);
        if answer.allow && !gateway.call(ListApprovals {}).await?.iter().any(is_as_shown) {
            output::say("Your answer did not count, since the question has changed or gone.");
            return Ok(());
        }
        let said = if answer.allow { "Allowed." } else { "Denied." };
        match gateway.call(answer).await {
            Ok(()) => output::say(said),
            Err(error) if is_down(&error) => return Err(error.into()),
            Err(error) => output::say(&format!("Your answer did not count. {error}")),
        }
        Ok(())
    }
}

/// Whether the two differ only in their time and in how many calls wait.
fn reads_alike(shown: &Approval, now: &Approval) -> bool {
    (shown.waiting == 0) == (now.waiting == 0)
        && *shown == Approval { expires: shown.expires, waiting: shown.waiting, ..now.clone() }
}

/// The headline is repeated, since an agent's text can push it off the screen.
fn prompt(question: &Approval) {
    output::line(&wording::headline(question, Length::Short));
    let all = if question.waiting > 1 { ", allow all" } else { "" };
    let id = if CAN_DISCARD { String::new() } else { format!("{} and then ", question.id) };
    output::raw(&format!("Type {id}allow{all}, deny, show or skip > "));
}

fn choices(question: &Approval) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(first) = question.scopes.first() {
        lines.push(format!("To remember the answer, add for what and how long, as in `allow {} today`:", first.id));
        lines.extend(question.scopes.iter().map(|scope| format!("  {}: {} ({})", scope.id, scope.label, scope.covers)));
        let durations = DURATIONS.iter().filter_map(|&(word, lasts, meaning)| {
            let only = match (question.allow_lasts.contains(&lasts), question.deny_lasts.contains(&lasts)) {
                (true, true) => "",
                (true, false) => " (allow only)",
                (false, true) => " (deny only)",
                (false, false) => return None,
            };
            let is_rule = lasts == Lasts::Always && question.hazards.is_empty();
            let meaning =
                if is_rule { "as a rule in the server's policy, for every project and client of it" } else { meaning };
            Some(format!("  {word}: {meaning}{only}"))
        });
        lines.extend(durations);
    }
    lines.push("A no can carry a note to the agent, as in `deny: use the staging database`.".into());
    lines
}

/// A yes takes a whole word, so that no stray key and no end of another word is one.
fn read(line: &str, question: &Approval) -> Result<Typed, String> {
    let (words, note) =
        line.split_once(':').map_or((line, None), |(words, note)| (words, Some(note.trim().to_owned())));
    let words = words.to_lowercase();
    let mut words = words.split_whitespace();
    if !CAN_DISCARD && words.next() != Some(&question.id.to_string()) {
        return Err(format!("Start with {}, the number of this question.", question.id));
    }
    let allow = match words.next() {
        Some("allow" | "yes") if note.is_none() => true,
        Some("allow" | "yes") => return Err("Only a no carries a note.".into()),
        Some("deny" | "deny," | "no" | "no," | "n") => false,
        Some("show") => return Ok(Typed::Show),
        Some("skip") => return Ok(Typed::Skip),
        _ => return Err("That is no answer. Type the whole word.".into()),
    };
    let (mut all, mut scope, mut lasts) = (None, None, None);
    for word in words {
        match wording::lasts(word) {
            Ok(given) if lasts.is_none() => lasts = Some(given),
            _ if word == "all" && allow => all = Some(true),
            _ if scope.is_none() && question.scopes.iter().any(|scope| scope.id == word) => scope = Some(word.into()),
            _ => {
                let colon = " A note to the agent needs a colon before it, as in `deny: use staging`.";
                let hint = if !allow && note.is_none() { colon } else { "" };
                return Err(format!("`{word:.40}` is not among this question's choices, or is one too many.{hint}"));
            }
        }
    }
    let remember = match (scope, lasts) {
        (None, None) => None,
        (Some(scope), Some(lasts)) => Some(Remember { scope, lasts }),
        _ => return Err("To remember it, give both for what and how long.".into()),
    };
    Ok(Typed::Answer(AnswerApproval { id: question.id, allow, all, note, remember }))
}
