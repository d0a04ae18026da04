//! A decision in its two forms: the ruling for the history, and the words for the model.
//!
//! A refusal says why, that nothing ran, and whether to retry. It never says how to lift the rule.

use std::time::Duration;

use toolbooth_core::{CallId, Decision, Guard, Hazard, Reason};
use toolbooth_effects::{Finding, Target};
use toolbooth_guards::Alarm;
use toolbooth_policy::{Charge, Ground};

#[derive(Debug, Clone, PartialEq)]
pub struct Ruling {
    pub decision: Decision,
    /// The call runs whatever the decision, because the policy only observes.
    pub observed: bool,
    pub reason: Option<Reason>,
    pub message: Option<String>,
    pub revision: i64,
    /// What it spends of limits.
    pub charges: Vec<Charge>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Next {
    Run,
    Refuse(Refusal),
    /// With `by_limit`, a spent limit is among the causes, and a yes refills it.
    Ask {
        causes: Vec<Cause>,
        by_limit: bool,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    /// The client must not learn that the tool exists.
    Hidden,
    /// With the text for the model.
    Stopped(String),
}

/// One reason to ask.
#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    pub reason: Reason,
    pub message: String,
    /// What a remembered answer covers: the reason, and for a guard also what it found. Passes store it.
    pub key: String,
    /// Earlier calls that the message speaks of.
    pub calls: Vec<CallId>,
    /// What a hazard acts on.
    pub target: Option<Target>,
}

impl Cause {
    pub(crate) fn of_rule(Ground { rule, message }: Ground) -> Self {
        Self { key: rule.to_string(), reason: rule, message, calls: Vec::new(), target: None }
    }

    pub(crate) fn of_alarm(reason: Reason, alarm: &Alarm) -> Self {
        Self {
            key: format!("{reason} {}", alarm.key),
            reason,
            message: alarm.message.clone(),
            calls: alarm.calls.clone(),
            target: None,
        }
    }

    pub(crate) fn of_hazard(Finding { hazard, sentence, target, .. }: &Finding) -> Self {
        let reason = Reason::Hazard(*hazard);
        Self {
            key: format!("{reason} {}", target.key),
            reason,
            message: sentence.clone(),
            calls: Vec::new(),
            target: Some(target.clone()),
        }
    }

    pub fn hazard(&self) -> Option<Hazard> {
        if let Reason::Hazard(hazard) = self.reason.plain() { Some(*hazard) } else { None }
    }

    /// Whether the team's baseline asks, so that only the user's yes to this very call will do.
    pub fn is_teams(&self) -> bool {
        matches!(self.reason, Reason::Team(_))
    }

    /// The same, put by the team's baseline.
    pub(crate) fn for_team(self) -> Self {
        Self { key: format!("@team{}", self.key), reason: Reason::Team(self.reason.into()), ..self }
    }

    pub fn is_from(&self, guard: Guard) -> bool {
        *self.reason.plain() == Reason::Guard(guard)
    }
}

/// What the history and the entry are told of one decision.
pub(crate) type Ruled = (Ruling, Next);

fn ruling(decision: Decision, revision: i64) -> Ruling {
    Ruling { decision, observed: false, reason: None, message: None, revision, charges: Vec::new() }
}

/// Why a policy refuses a call.
pub(crate) enum Stop {
    Hidden,
    Denied(Ground),
    /// Without `retry_after`, waiting will not help.
    Limited {
        ground: Ground,
        retry_after: Option<Duration>,
    },
}

pub(crate) fn permitted(decision: Decision, revision: i64) -> Ruled {
    (ruling(decision, revision), Next::Run)
}

pub(crate) fn of_refusal(stop: Stop, revision: i64) -> Ruled {
    match stop {
        Stop::Hidden => {
            let (ruling, _) = refusal(Decision::Denied, Reason::Hidden, "The tool is hidden.", "", revision);
            (ruling, Next::Refuse(Refusal::Hidden))
        }
        Stop::Denied(Ground { rule, message }) => {
            let retry = match rule.plain() {
                Reason::Guard(Guard::Schema) => "Mend the arguments, and call it again.",
                _ => "The same call will be refused again, so do not retry it.",
            };
            refusal(Decision::Denied, rule, &message, retry, revision)
        }
        Stop::Limited { ground: Ground { rule, message }, retry_after } => {
            let retry = match retry_after {
                Some(wait) => format!("You may retry in {}.", in_words(wait)),
                None => "Waiting will not help, so do not retry it.".into(),
            };
            refusal(Decision::Limited, rule, &message, &retry, revision)
        }
    }
}

pub(crate) fn refusal(decision: Decision, reason: Reason, message: &str, retry: &str, revision: i64) -> Ruled {
    let text = format!("Toolbooth stopped this call. {} Nothing ran. {retry}", sentence(message));
    let ruling = Ruling { reason: Some(reason), message: Some(for_user(message)), ..ruling(decision, revision) };
    (ruling, Next::Refuse(Refusal::Stopped(text)))
}

/// The agent is told of "the user", who is the one to read the history.
fn for_user(message: &str) -> String {
    const WORDS: [(&str, &str); 9] = [
        ("The user declined it, and says:", "You declined it, and said:"),
        ("The user declined it.", "You declined it."),
        ("It needs the user's approval, and the user is away.", "It needed your approval, and you were away."),
        (
            "It needs the user's approval, and too many of your calls already wait",
            "It needed your approval, and too many calls already waited",
        ),
        (
            "It needs the user's approval. The user has been asked, and has not answered yet.",
            "It needed your approval, and had no answer in time.",
        ),
        ("before the user answered.", "before you answered."),
        ("The user has paused these tool calls.", "You paused these calls."),
        ("The user has disabled this server.", "You disabled this server."),
        ("The user's policy denies that.", "Your policy denies that."),
    ];
    let found = WORDS.iter().find(|(told, _)| message.contains(told));
    found.map_or_else(|| message.into(), |(told, shown)| message.replacen(told, shown, 1))
}

/// A refusal that no policy has a say in.
pub(crate) fn barred(reason: Reason, revision: i64) -> Ruled {
    let (message, retry) = match reason {
        Reason::Paused => ("The user has paused these tool calls.", "Stop, and retry only when the user says so."),
        Reason::Disabled => ("The user has disabled this server.", "Do not retry."),
        Reason::Removed => ("This server was removed from Toolbooth.", "Do not retry."),
        Reason::NoBaseline => (
            "This machine is in a team, and has no good copy of the team's baseline.",
            "Tell the user, and retry later.",
        ),
        Reason::Memory => {
            ("It does not fit in the 256 MiB that all waiting calls share.", "Retry once earlier calls are answered.")
        }
        _ => ("It continues a call that this connection was not allowed to make.", "Start the call again."),
    };
    refusal(Decision::Denied, reason, message, retry, revision)
}

pub(crate) fn question(causes: Vec<Cause>, by_limit: bool, revision: i64) -> Ruled {
    let mut messages: Vec<_> = causes.iter().map(|cause| cause.message.as_str()).collect();
    messages.dedup();
    let ruling = Ruling {
        reason: causes.first().map(|cause| cause.reason.clone()),
        message: Some(format!("Asked because: {}", messages.join("; "))),
        ..ruling(Decision::Unanswered, revision)
    };
    (ruling, Next::Ask { causes, by_limit })
}

/// A call that needed a yes, and got no answer.
pub(crate) fn unanswered(reason: Reason, why: &str, causes: &[Cause], retry: &str, revision: i64) -> Ruled {
    refusal(Decision::Unanswered, reason, &with_findings(why, causes), retry, revision)
}

pub(crate) fn declined(reason: Reason, causes: &[Cause], note: Option<&str>, revision: i64) -> Ruled {
    let why = match note {
        Some(note) => format!("The user declined it, and says: {}", sentence(note)),
        None => "The user declined it.".into(),
    };
    let retry = "Do not retry it unless the user asks you to.";
    refusal(Decision::Rejected, reason, &with_findings(&why, causes), retry, revision)
}

/// For a call that could not be written to the history.
pub(crate) fn unrecorded(cause: &str) -> Refusal {
    Refusal::Stopped(format!(
        "Toolbooth stopped this call, because it could not record it. {cause} Nothing ran. Tell the user, and retry later."
    ))
}

impl Ruling {
    pub(crate) fn add_note(&mut self, note: String) {
        self.message = Some(match self.message.take() {
            Some(said) => format!("{} {note}", sentence(&said)),
            None => note,
        });
    }
}

/// What a guard or a hazard found helps the model mend its call. The other causes are worded for the user alone.
fn with_findings(why: &str, causes: &[Cause]) -> String {
    let found = causes
        .iter()
        .filter(|cause| cause.hazard().is_some() || cause.reason.is_guard() && !cause.is_from(Guard::ChangedTool));
    found.map(|cause| sentence(&cause.message)).chain([why.into()]).collect::<Vec<_>>().join(" ")
}

pub(crate) fn sentence(text: &str) -> String {
    format!("{text}{}", if text.ends_with(['.', '!', '?']) { "" } else { "." })
}

/// Rounded up, so that a retry is never early.
fn in_words(wait: Duration) -> String {
    let count = |number: u128, unit: &str| format!("{number} {unit}{}", if number == 1 { "" } else { "s" });
    let (total, large, small) = match wait.as_millis().div_ceil(1000) {
        seconds @ ..=120 => return count(seconds.max(1), "second"),
        seconds @ ..=7200 => (seconds, "minute", "second"),
        seconds => (seconds.div_ceil(60), "hour", "minute"),
    };
    match total % 60 {
        0 => count(total / 60, large),
        rest => format!("{} and {}", count(total / 60, large), count(rest, small)),
    }
}

#[test]
fn a_wait_is_never_told_short_and_hardly_long() {
    let told = [0, 90_000, 600_000, 600_400, 86_430_000].map(|wait| in_words(Duration::from_millis(wait)));
    assert_eq!(told, ["1 second", "90 seconds", "10 minutes", "10 minutes and 1 second", "24 hours and 1 minute"]);
}
