//! Which methods the checkpoint decides.

use toolbooth_core::json::{self, Object, looks_like};

use crate::checkpoint::Subject;

pub const LISTEN: &str = "subscriptions/listen";
/// Of a tool or a prompt, or a resource's URI.
pub const LONGEST_NAME: usize = 8192;
const MAX_RESOURCES: usize = 1024;

const GOVERNED: [(&str, Subject); 5] = [
    ("tools/call", Subject::Tool),
    ("resources/read", Subject::Resource),
    ("resources/subscribe", Subject::Resource),
    ("prompts/get", Subject::Prompt),
    ("sampling/createMessage", Subject::Sampling),
];

/// These run nothing by themselves, so they pass unrecorded, also while the gateway is paused. A `LISTEN` that names
/// resources is the exception.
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
    LISTEN,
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

/// The URIs in the parameters of a `LISTEN`. Fails if a server could read others there.
pub fn resources_listened_to(params: &Object) -> Result<Vec<String>, String> {
    const KEY: &str = "resourceSubscriptions";
    let filter = params.object("notifications");
    if let Some(key) = params.lookalike(&["notifications"]).or(filter.lookalike(&[KEY])) {
        return Err(format!("its parameter {:.80} only resembles one of MCP's", json::quote(key)));
    }
    if params.given("notifications").is_some_and(|given| !given.starts_with('{')) {
        return Err("its parameter `notifications` is not an object".into());
    }
    let items = json::items(filter.given(KEY).unwrap_or("[]")).filter(|items| items.len() <= MAX_RESOURCES);
    let uri = |item| json::string(item).filter(|uri| uri.len() <= LONGEST_NAME).map(String::from);
    let uris = items.and_then(|items| items.into_iter().map(uri).collect());
    uris.ok_or_else(|| format!("its parameter `{KEY}` is not a list of at most 1,024 URIs, of at most 8 KiB each"))
}
