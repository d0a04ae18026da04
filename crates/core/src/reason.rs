//! What decided a call.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::hazard::Hazard;

/// A guard that a policy can turn on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    Schema,
    ChangedTool,
    Loop,
    Secrets,
    Flow,
}

impl Guard {
    pub const ALL: [Guard; 5] = [Guard::Schema, Guard::ChangedTool, Guard::Loop, Guard::Secrets, Guard::Flow];
    pub const KEYS: [&str; 5] = ["schema", "changed_tool", "loop", "secrets", "flow"];

    /// Its key under `guards`.
    pub fn name(self) -> &'static str {
        Guard::KEYS[self as usize]
    }
}

/// It is written as the history's `rule` shows it. Only what reads stored text turns that back into a `Reason`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub enum Reason {
    /// A condition, a limit or a setting of a policy, by its path, such as `/tools/pay/deny_if/args.amount-gt`.
    Rule(Arc<str>),
    /// The `action` of the rules at this path, such as `/tools/pay`.
    Action(Arc<str>),
    DefaultDeny,
    DefaultAsk,
    Hidden,
    Guard(Guard),
    /// The guard on Toolbooth's own files and commands, which no policy turns off.
    OwnFiles,
    Hazard(Hazard),
    /// One of the above, in the policy for all servers.
    Shared(Box<Reason>),
    /// One of the same, in the team's baseline.
    Team(Box<Reason>),
    /// This machine is in a team, and has no good copy of its baseline.
    NoBaseline,
    /// By the pass's id.
    Pass(Arc<str>),
    Paused,
    Disabled,
    /// The server was removed, and its policy with it.
    Removed,
    Away,
    /// It does not fit beside the calls that wait already.
    Memory,
    /// It continues a call that its connection did not make.
    UnknownCall,
}

const PLAIN: [(Reason, &str); 11] = [
    (Reason::DefaultDeny, "(default deny)"),
    (Reason::DefaultAsk, "(default ask)"),
    (Reason::Hidden, "(hidden)"),
    (Reason::OwnFiles, "/guards/own_files"),
    (Reason::Paused, "(paused)"),
    (Reason::Disabled, "(disabled)"),
    (Reason::Removed, "(no policy)"),
    (Reason::NoBaseline, "(no baseline)"),
    (Reason::Away, "(away)"),
    (Reason::Memory, "(memory)"),
    (Reason::UnknownCall, "(unknown call)"),
];

impl Reason {
    pub fn is_guard(&self) -> bool {
        matches!(self.plain(), Self::Guard(_) | Self::OwnFiles)
    }

    /// The same, whether or not it is the team's.
    pub fn plain(&self) -> &Self {
        if let Self::Team(reason) = self { reason } else { self }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rule(path) => path.fmt(formatter),
            Self::Action(path) => write!(formatter, "{path}/action"),
            Self::Guard(guard) => write!(formatter, "/guards/{}", guard.name()),
            Self::Hazard(hazard) => write!(formatter, "/hazards/{}", hazard.name()),
            Self::Shared(reason) => write!(formatter, "@all{reason}"),
            Self::Team(reason) => write!(formatter, "@team{reason}"),
            Self::Pass(id) => write!(formatter, "(pass {id})"),
            _ => PLAIN.iter().filter(|(reason, _)| reason == self).try_for_each(|(_, text)| text.fmt(formatter)),
        }
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> Self {
        reason.to_string()
    }
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        if let Some(reason) = text.strip_prefix("@all").filter(|rest| !rest.starts_with('@')) {
            return Self::Shared(Box::new(reason.to_owned().into()));
        }
        if let Some(reason) = text.strip_prefix("@team").filter(|rest| !rest.starts_with('@')) {
            return Self::Team(Box::new(reason.to_owned().into()));
        }
        if let Some(hazard) = text.strip_prefix("/hazards/").and_then(Hazard::named) {
            return Self::Hazard(hazard);
        }
        let guards = Guard::ALL.map(Self::Guard).into_iter().filter(|guard| guard.to_string() == text);
        let plain = PLAIN.into_iter().filter(|(_, written)| *written == text).map(|(reason, _)| reason);
        let pass = || Some(Self::Pass(text.strip_prefix("(pass ")?.strip_suffix(')')?.into()));
        let action = || Some(Self::Action(text.strip_suffix("/action")?.into()));
        plain.chain(guards).next().or_else(pass).or_else(action).unwrap_or_else(|| Self::Rule(text.as_str().into()))
    }
}

#[test]
fn a_stored_reason_reads_back_as_itself() {
    let named = [
        Reason::Rule("/tools/a/rate_limit".into()),
        Reason::Action("/tools/a".into()),
        Reason::Pass("9f".into()),
        Reason::Hazard(Hazard::LoseWork),
        Reason::Shared(Reason::DefaultDeny.into()),
        Reason::Team(Reason::Hazard(Hazard::Publish).into()),
    ];
    for reason in PLAIN.map(|(reason, _)| reason).into_iter().chain(Guard::ALL.map(Reason::Guard)).chain(named) {
        assert_eq!(Reason::from(reason.to_string()), reason);
    }
}
