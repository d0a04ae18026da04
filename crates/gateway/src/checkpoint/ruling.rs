//! A decision in its two forms: the ruling for the history, and the words for the model.
//!
//! A refusal says why, that nothing ran, and whether to retry. It never says how to lift the rule.

use std::time::Duration;

use toolbooth_api::Decision as Recorded;
use toolbooth_mcp::checkpoint::Verdict;
use toolbooth_policy::{Decision, Ground, Guard, Stage};
use toolbooth_store::Ruling;

use crate::approvals::Cause;
use crate::guards::Trace;

pub struct Judged {
    /// Its charges have been applied.
    pub ruling: Ruling,
    pub next: Next,
}

pub enum Next {
    /// The trace is what the guards will want with a tool's result.
    Forward {
        trace: Option<Trace>,
    },
    Refuse(Verdict),
    Ask {
        causes: Vec<Cause>,
        by_limit: bool,
    },
}

pub fn ground(rule: &str, message: &str) -> Ground {
    Ground { rule: rule.to_owned().into(), message: message.into() }
}

fn ruling(decision: Recorded, revision: i64) -> Ruling {
    Ruling { decision, observed: false, rule: None, message: None, revision, charges: Vec::new() }
}

fn sentence(text: &str) -> String {
    format!("{text}{}", if text.ends_with(['.', '!', '?']) { "" } else { "." })
}

impl Judged {
    pub fn of(decision: Decision, stage: Stage, revision: i64) -> Self {
        match decision {
            Decision::Allow { charges } => {
                let recorded = if stage == Stage::Approved { Recorded::Approved } else { Recorded::Allowed };
                Self { ruling: Ruling { charges, ..ruling(recorded, revision) }, next: Next::Forward { trace: None } }
            }
            Decision::Ask(grounds) => {
                let cause = |Ground { rule, message }| Cause {
                    key: rule.to_string(),
                    rule: rule.to_string(),
                    message,
                    calls: Vec::new(),
                };
                Self::question(grounds.into_iter().map(cause).collect(), false, revision)
            }
            Decision::Hidden => {
                let hidden = Self::refusal(Recorded::Denied, ground("(hidden)", "The tool is hidden."), "", revision);
                Self { next: Next::Refuse(Verdict::NoSuchTool), ..hidden }
            }
            Decision::Deny(ground) => Self::refusal(
                Recorded::Denied,
                ground,
                "The same call will be refused again, so do not retry it.",
                revision,
            ),
            Decision::Limited { ground, retry_after } => {
                let retry = match retry_after {
                    Some(wait) => format!("You may retry in {}.", in_words(wait)),
                    None => "Waiting will not help, so do not retry it.".into(),
                };
                Self::refusal(Recorded::Limited, ground, &retry, revision)
            }
        }
    }

    pub fn refusal(decision: Recorded, Ground { rule, message }: Ground, retry: &str, revision: i64) -> Self {
        let text = format!("Toolbooth stopped this call. {} Nothing ran. {retry}", sentence(&message));
        let ruling = Ruling { rule: Some(rule.to_string()), message: Some(message), ..ruling(decision, revision) };
        Self { ruling, next: Next::Refuse(Verdict::Refuse(text)) }
    }

    pub fn question(causes: Vec<Cause>, by_limit: bool, revision: i64) -> Self {
        let reasons: Vec<_> = causes.iter().map(|cause| cause.message.as_str()).collect();
        let (rule, message) =
            (causes.first().map(|cause| cause.rule.clone()), Some(format!("Asked because: {}", reasons.join("; "))));
        Self {
            ruling: Ruling { rule, message, ..ruling(Recorded::Unanswered, revision) },
            next: Next::Ask { causes, by_limit },
        }
    }

    /// A call that needed a yes, and got no answer.
    pub fn unasked(rule: &str, why: &str, causes: &[Cause], retry: &str, revision: i64) -> Self {
        Self::refusal(Recorded::Unanswered, ground(rule, &with_findings(why, causes)), retry, revision)
    }

    pub fn declined(rule: &str, causes: &[Cause], note: Option<&str>, revision: i64) -> Self {
        let why = note.map_or("The user declined it.".into(), |note| {
            format!("The user declined it, and says: {}", sentence(note))
        });
        Self::refusal(
            Recorded::Rejected,
            ground(rule, &with_findings(&why, causes)),
            "Do not retry it unless the user asks you to.",
            revision,
        )
    }

    /// Forwarded, whatever the decision.
    pub fn observed(self) -> Self {
        Self { ruling: Ruling { observed: true, ..self.ruling }, next: Next::Forward { trace: None } }
    }

    pub fn add_note(&mut self, note: String) {
        self.ruling.message =
            Some(self.ruling.message.take().map_or_else(|| note.clone(), |said| format!("{} {note}", sentence(&said))));
    }
}

/// What a guard found helps the model mend its call. The other causes are worded for the user alone.
fn with_findings(why: &str, causes: &[Cause]) -> String {
    let found = causes.iter().filter(|cause| cause.is_guards() && !cause.is_from(Guard::ChangedTool));
    found.map(|cause| sentence(&cause.message)).chain([why.into()]).collect::<Vec<_>>().join(" ")
}

/// Rounded up, so that a retry is never early.
fn in_words(wait: Duration) -> String {
    match wait.as_millis().div_ceil(1000) {
        0 | 1 => "1 second".into(),
        seconds @ ..=120 => format!("{seconds} seconds"),
        seconds @ ..=7200 => format!("{} minutes", seconds.div_ceil(60)),
        seconds => format!("{} hours", seconds.div_ceil(3600)),
    }
}
