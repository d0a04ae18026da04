//! What a revision changed, in words, so that a file cut short by accident does not pass unnoticed.

use std::collections::BTreeSet;
use std::sync::Arc;

use toolbooth_policy::{Control, Policy, ToolControl};

use crate::server::Server;

const SHOWN: usize = 6;

pub fn of(old: Option<&Policy>, new: &Policy, servers: &[Arc<Server>]) -> String {
    let Some(old) = old else { return format!("unlisted tools: {}", new.default_action().name()) };
    let mut changes = Vec::new();
    let mut compare = |what: &str, before: &str, after: &str| {
        if before != after {
            changes.push(format!("{what:.80}: {before} → {after}"));
        }
    };
    let mode = |policy: &Policy| if policy.observes() { "observe" } else { "enforce" };
    compare("mode", mode(old), mode(new));
    compare("unlisted tools", old.default_action().name(), new.default_action().name());
    let lists: Vec<_> = servers.iter().map(|server| server.tools()).collect();
    for name in lists.iter().flat_map(|tools| tools.iter()).map(|tool| &tool.name).collect::<BTreeSet<_>>() {
        let (before, after) = (old.control(name), new.control(name));
        if before.listed || after.listed {
            compare(name, &in_words(&before), &in_words(&after));
        }
    }
    match changes.len() {
        0 => "conditions, wording or layout".into(),
        count if count > SHOWN => format!("{}; and {} more", changes[..SHOWN].join("; "), count - SHOWN),
        _ => changes.join("; "),
    }
}

fn in_words(ToolControl { control, custom, .. }: &ToolControl) -> String {
    let control = match control {
        Control::Allow => "allow".into(),
        Control::Limit { max, seconds } => format!("{max} in {seconds} s"),
        Control::Ask => "ask".into(),
        Control::Deny { .. } => "deny".into(),
        Control::Hide => "hide".into(),
    };
    if *custom { control + " with conditions" } else { control }
}
