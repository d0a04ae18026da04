//! Which methods the checkpoint decides.

use toolbooth_core::json::looks_like;

use crate::checkpoint::Subject;

const GOVERNED: [(&str, Subject); 5] = [
    ("tools/call", Subject::Tool),
    ("resources/read", Subject::Resource),
    ("resources/subscribe", Subject::Resource),
    ("prompts/get", Subject::Prompt),
    ("sampling/createMessage", Subject::Sampling),
];

/// These run nothing by themselves, so they pass unrecorded, also while the gateway is paused.
const HOUSEKEEPING: [&str; 16] = [
    "initialize",
    "server/discover",
    "ping",
    "tools/list",
    "resources/list",
    "resources/templates/list",
    "resources/unsubscribe",
    "prompts/list",
    "completion/complete",
    "logging/setLevel",
    "subscriptions/listen",
    "tasks/get",
    "tasks/result",
    "tasks/list",
    "tasks/update",
    "tasks/cancel",
];

pub enum Class {
    Governed(Subject),
    Housekeeping,
    /// A lenient peer could take it for this method, which we would not have judged.
    Lookalike(&'static str),
    Unknown,
}

pub fn classify(method: &str) -> Class {
    if let Some(&(_, subject)) = GOVERNED.iter().find(|(name, _)| *name == method) {
        return Class::Governed(subject);
    }
    if HOUSEKEEPING.contains(&method) {
        return Class::Housekeeping;
    }
    let mut watched = GOVERNED.iter().map(|&(name, _)| name).chain(["tools/list"]);
    watched.find(|name| looks_like(method, name)).map_or(Class::Unknown, Class::Lookalike)
}
