//! Gathers the facts of a call, has the policy decide, and charges the counters in the same step.

use std::path::PathBuf;
use std::time::Duration;

use toolbooth_api::Decision as Recorded;
use toolbooth_mcp::checkpoint::{Ask, Fact, Subject, Verdict};
use toolbooth_mcp::lock;
use toolbooth_policy::{Action, Call, Decision, Facts, Feature, Finding, Ground, GuardAction, Place, Policy, Stage};
use toolbooth_store::{Ruling, now};

use super::{Connection, guards, paths};
use crate::policies::Active;

pub struct Judged {
    /// For the history. Its charges have been applied.
    pub ruling: Ruling,
    pub next: Next,
}

pub enum Next {
    Forward,
    Refuse(Verdict),
    /// With the reasons, for the user.
    Ask(Vec<String>),
}

impl Judged {
    /// `why` and `retry` are sentences for the model. Neither may tell it how to lift the rule.
    pub fn refusal(decision: Recorded, Ground { rule, message }: Ground, retry: &str, revision: i64) -> Self {
        let end = if message.ends_with(['.', '!', '?']) { "" } else { "." };
        let text = format!("Toolbooth stopped this call. {message}{end} Nothing ran. {retry}");
        let ruling = Ruling { rule: Some(rule), message: Some(message), ..ruling(decision, revision) };
        Self { ruling, next: Next::Refuse(Verdict::Refuse(text)) }
    }
}

pub fn ground(rule: &str, message: &str) -> Ground {
    Ground { rule: rule.into(), message: message.into() }
}

fn ruling(decision: Recorded, revision: i64) -> Ruling {
    Ruling { decision, observed: false, rule: None, message: None, revision, charges: Vec::new() }
}

impl Connection {
    /// What the relay should find out before this call is decided.
    pub(super) fn missing_fact(&self, ask: &Ask) -> Option<Fact> {
        let active = self.policy().filter(|_| ask.subject == Subject::Tool && !ask.unknown.is_empty())?;
        ask.unknown.iter().copied().find(|fact| match fact {
            Fact::Tools => guards::need_definitions(&active.policy),
            Fact::Roots => {
                let anywhere = Place { project: &[PathBuf::from("/")], home: None };
                self.project().is_empty()
                    && !active.policy.paths(&Call::new(&ask.name, ask.arguments.get()), anywhere).is_empty()
            }
        })
    }

    pub(super) async fn judge(&self, ask: &Ask, stage: Stage) -> Judged {
        let Some(active) = self.policy() else {
            let removed = ground("(no policy)", "This server was removed from Toolbooth.");
            return Judged::refusal(Recorded::Denied, removed, "Do not retry.", 0);
        };
        let (decision, findings) = match ask.subject {
            _ if self.gateway.settings.is_paused() => {
                let paused = ground("(paused)", "The user has paused all tool calls.");
                return Judged::refusal(
                    Recorded::Denied,
                    paused,
                    "Stop, and retry only when the user says so.",
                    active.row.revision,
                );
            }
            _ if self.server.is_disabled() => {
                let disabled = ground("(disabled)", "The user has disabled this server.");
                return Judged::refusal(Recorded::Denied, disabled, "Do not retry.", active.row.revision);
            }
            Subject::Tool => self.decide_tool(&active, ask, stage).await,
            Subject::Resource => (decide_feature(&active.policy, Feature::Resources, "resources", stage), Vec::new()),
            Subject::Prompt => (decide_feature(&active.policy, Feature::Prompts, "prompts", stage), Vec::new()),
            Subject::Sampling => (decide_feature(&active.policy, Feature::Sampling, "sampling", stage), Vec::new()),
            Subject::Other => (Decision::Allow { charges: Vec::new() }, Vec::new()),
        };
        let mut judged = conclude(decision, stage, active.row.revision);
        for finding in findings.iter().filter(|finding| active.policy.guard(finding.guard) == GuardAction::Log) {
            let noted = format!("The {} guard noted: {}", finding.guard.name(), finding.message);
            judged.ruling.message =
                Some(judged.ruling.message.map_or_else(|| noted.clone(), |said| format!("{said} {noted}")));
        }
        if active.policy.observes() {
            (judged.ruling.observed, judged.next) = (true, Next::Forward);
        }
        judged
    }

    async fn decide_tool(&self, active: &Active, ask: &Ask, stage: Stage) -> (Decision, Vec<Finding>) {
        let (policy, project) = (&active.policy, self.project());
        let place = Place { project: &project, home: paths::home() };
        let wanted = policy.paths(&Call::new(&ask.name, ask.arguments.get()), place);
        let resolved = paths::resolve(wanted, Some(&self.server.launch)).await;

        let call = Call::new(&ask.name, ask.arguments.get());
        let tool = self.tool(&ask.name);
        let mut findings = guards::run(policy, &call, tool.as_deref());
        self.server.guard_changes(policy, tool.as_deref(), &mut findings);
        // Reading the counters and charging them under one lock is what makes a limit hold across connections.
        let mut counters = lock(&self.gateway.counters);
        let owners = self.owners(active);
        let facts =
            Facts { now: now(), owners, counters: &counters, place, resolved: &resolved, findings: &findings, stage };
        let decision = policy.decide(&call, &facts);
        if let Decision::Allow { charges } = &decision {
            charges.iter().for_each(|charge| counters.apply(charge));
        }
        (decision, findings)
    }
}

fn decide_feature(policy: &Policy, feature: Feature, key: &str, stage: Stage) -> Decision {
    let rule = format!("/{key}");
    match policy.access(feature) {
        Action::Deny => Decision::Deny(Ground { rule, message: format!("The policy denies {key} for this server.") }),
        Action::Ask if stage == Stage::First => {
            Decision::Ask(vec![Ground { rule, message: format!("your rule for {key}") }])
        }
        Action::Ask | Action::Allow => Decision::Allow { charges: Vec::new() },
    }
}

fn conclude(decision: Decision, stage: Stage, revision: i64) -> Judged {
    match decision {
        Decision::Allow { charges } => {
            let recorded = if stage == Stage::Approved { Recorded::Approved } else { Recorded::Allowed };
            Judged { ruling: Ruling { charges, ..ruling(recorded, revision) }, next: Next::Forward }
        }
        Decision::Ask(grounds) => {
            let rule = grounds.first().map(|ground| ground.rule.clone());
            let reasons: Vec<_> = grounds.into_iter().map(|ground| ground.message).collect();
            let message = Some(format!("Asked because of {}", reasons.join("; ")));
            Judged {
                ruling: Ruling { rule, message, ..ruling(Recorded::Unanswered, revision) },
                next: Next::Ask(reasons),
            }
        }
        Decision::Hidden => {
            let hidden = Judged::refusal(Recorded::Denied, ground("(hidden)", "The tool is hidden."), "", revision);
            Judged { next: Next::Refuse(Verdict::NoSuchTool), ..hidden }
        }
        Decision::Deny(ground) => Judged::refusal(
            Recorded::Denied,
            ground,
            "The same call will be refused again, so do not retry it.",
            revision,
        ),
        Decision::Limited { ground, retry_after } => {
            let retry = retry_after.map_or("Waiting will not help, so do not retry it.".into(), |wait| {
                format!("You may retry in {}.", in_words(wait))
            });
            Judged::refusal(Recorded::Limited, ground, &retry, revision)
        }
    }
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
