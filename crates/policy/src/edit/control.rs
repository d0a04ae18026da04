//! Setting tools' controls. However many there are, the whole file is read only a few times.

use std::collections::HashMap;

use super::error::EditError;
use super::splice::Source;
use crate::control::Control;
use crate::counters::Window;
use crate::model::{Action, Limit, Policy, Rules};
use crate::read::json;

/// What becomes of the limit that the control shows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Limits {
    Follow,
    Stay,
}

struct Change<'a> {
    tool: &'a str,
    control: &'a Control,
    action: Action,
}

/// No tool may be named twice.
pub(super) fn set(
    source: &mut Source,
    policy: &Policy,
    controls: &[(&str, &Control)],
    limits: Limits,
) -> Result<(), EditError> {
    let (mut to_hide, mut to_list, mut changes) = (Vec::new(), Vec::new(), HashMap::new());
    for &(tool, control) in controls {
        if tool == "*" {
            return Err(EditError::Star);
        }
        let action = match control {
            Control::Hide => {
                to_hide.extend((!policy.hides(tool)).then(|| json::string(tool)));
                continue;
            }
            Control::Allow | Control::Limit { .. } => Action::Allow,
            Control::Ask => Action::Ask,
            Control::Deny { .. } => Action::Deny,
        };
        check_not_overruled(policy, action)?;
        let before = policy.control(tool);
        if !before.listed || before.control != *control {
            to_list.extend((!policy.tools.contains_key(tool)).then_some(tool));
            changes.insert(tool, Change { tool, control, action });
        }
    }
    if !to_hide.is_empty() {
        source.append(&[], "hide", &to_hide);
    }
    source.remove_items(&["hide"], |item| item.text().is_some_and(|tool| changes.contains_key(tool)));
    if !to_list.is_empty() {
        source.ensure_object(&[], "tools");
        source.add(&["tools"], &to_list, "{}");
    }
    source.change_members(&["tools"], &changes, |own, change| rewrite(own, policy, change, limits));
    Ok(())
}

fn check_not_overruled(policy: &Policy, action: Action) -> Result<(), EditError> {
    let all = &policy.all_tools;
    if policy.hidden.contains_key("*") {
        return Err(EditError::Overruled("hide"));
    }
    if (all.denies() && action != Action::Deny) || (all.action == Some(Action::Ask) && action == Action::Allow) {
        return Err(EditError::Overruled("all_tools"));
    }
    Ok(())
}

/// A limit that is there keeps all but these two numbers: whom it counts for, what follows it, and so its count.
fn set_limit(source: &mut Source, old: Option<&Limit>, max: u64, seconds: u64) {
    let by_the_clock = old.is_some_and(|old| matches!(old.counter.window, Window::Calendar(_)));
    let named =
        Window::NAMED.iter().find(|(_, window)| by_the_clock && window.seconds() == seconds).map(|(name, _)| *name);
    let values = [("max", max.to_string()), ("window", named.map_or_else(|| seconds.to_string(), json::string))];
    let is_short = source.find(&["rate_limit"]).is_some_and(|limit| limit.text().is_some());
    match (old, named) {
        (Some(old), _) if !old.is_rate_limit => {
            values.iter().for_each(|(key, value)| source.set_in_first(&["limits"], key, value))
        }
        (_, Some(name)) if is_short => source.set(&[], "rate_limit", &json::string(&format!("{max}/{name}"))),
        _ => {
            source.ensure_object(&[], "rate_limit");
            values.iter().for_each(|(key, value)| source.set(&["rate_limit"], key, value));
            if old.is_none() || is_short {
                source.set(&["rate_limit"], "scope", &json::string("grant"));
            }
        }
    }
}

/// `source` holds this tool's rules alone.
fn rewrite(source: &mut Source, policy: &Policy, &Change { tool, control, action }: &Change, limits: Limits) {
    let unlisted = Rules::default();
    let rules = policy.tools.get(tool).unwrap_or(&unlisted);

    // New members go in before old ones go out, so that an entry keeps its layout.
    if action != Action::Allow || rules.action == Some(Action::Allow) || !rules.allow_if.is_empty() {
        source.set(&[], "action", &json::string(action.name()));
    }
    if let Control::Deny { reason: Some(reason) } = control {
        source.set(&[], "reason", &json::string(reason));
    }
    let plain = rules.plain_limit().map(|(limit, _)| limit);
    if let Control::Limit { max, seconds } = *control {
        set_limit(source, plain, max, seconds);
    }

    if action == Action::Allow && rules.action != Some(Action::Allow) && rules.allow_if.is_empty() {
        source.remove(&[], "action");
    }
    let keeps_reason = match control {
        Control::Deny { reason } => reason.is_some(),
        _ => rules.action.unwrap_or(Action::Allow) == action,
    };
    if !keeps_reason {
        source.remove(&[], "reason");
    }
    let leaves_limit = action == Action::Allow || matches!(policy.control(tool).control, Control::Limit { .. });
    if let Some(limit) =
        plain.filter(|_| leaves_limit && limits == Limits::Follow && !matches!(control, Control::Limit { .. }))
    {
        source.remove(&[], if limit.is_rate_limit { "rate_limit" } else { "limits" });
    }
    if rules.blanket_denial().is_some() {
        if rules.deny_if.iter().all(|entry| entry.conditions.is_empty()) {
            source.remove(&[], "deny_if");
        }
        source.remove_items(&["deny_if"], |entry| entry.get("conditions").is_some_and(|list| list.items().is_empty()));
    }
}
