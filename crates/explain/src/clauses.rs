//! The pieces that a policy's wording is made of.

use toolbooth_api::{Clause, ClauseKind, ClauseTone};
use toolbooth_policy::{Control, Guard, GuardAction, List, Policy};

pub fn clause(kind: ClauseKind, tone: ClauseTone, text: String) -> Clause {
    Clause { kind, tone, text, brief: None, until: None }
}

pub fn general(tone: ClauseTone, brief: &str, text: &str) -> Clause {
    Clause { brief: Some(brief.into()), ..clause(ClauseKind::General, tone, text.into()) }
}

/// A name from outside, which must not end its own backticks.
pub fn code(name: &str) -> String {
    format!("`{:.200}`", name.replace('`', "'"))
}

pub fn shown(own: toolbooth_policy::Clause, control: &Control) -> Clause {
    use toolbooth_policy::ClauseKind::{Entry, Limit, Otherwise};
    let (kind, tone, brief) = match (own.kind, control) {
        (Entry(List::Require | List::DenyIf), _) => (ClauseKind::Condition, ClauseTone::Deny, None),
        (Entry(List::AskIf), _) => (ClauseKind::Condition, ClauseTone::Ask, None),
        (Entry(List::AllowIf), _) => (ClauseKind::Condition, ClauseTone::Allow, None),
        (Limit { terms }, _) => (ClauseKind::Limit, ClauseTone::Limit, terms),
        (Otherwise, Control::Allow | Control::Limit { .. }) => (ClauseKind::Otherwise, ClauseTone::Allow, None),
        (Otherwise, Control::Ask) => (ClauseKind::Otherwise, ClauseTone::Ask, None),
        (Otherwise, Control::Deny { .. }) => (ClauseKind::Otherwise, ClauseTone::Deny, None),
        (Otherwise, Control::Hide) => (ClauseKind::Otherwise, ClauseTone::Hide, None),
    };
    Clause { brief, ..clause(kind, tone, own.text) }
}

/// What the policy's guards of this setting look for, each as the end of "a call that".
pub fn guarded(policy: &Policy, action: GuardAction) -> Vec<&'static str> {
    let set = Guard::ALL.into_iter().filter(|guard| policy.guard(*guard) == action);
    set.map(|guard| match guard {
        Guard::Schema => "has arguments that do not fit",
        Guard::ChangedTool => "uses a tool that has changed",
        Guard::Loop => "is part of a loop",
        Guard::Secrets => "carries a secret",
        Guard::Flow => "may send private data out",
    })
    .collect()
}
