//! Adding, replacing and removing one entry of a tool. Whether a tool is listed, and whether it has
//! an `allow_if`, decide if the default covers it, so its action is spelled out where that changes.

use super::error::EditError;
use super::splice::Source;
use crate::diagnostic::{Report, clip};
use crate::entries::{Entry, EntryCondition, List};
use crate::model::{Action, Policy};
use crate::read::json;

/// One JSON value on one line. Reading it first keeps anything else out of the file.
pub(super) fn one_value(text: &str) -> Result<String, EditError> {
    let mut report = Report::default();
    let node = stacker::maybe_grow(4 << 20, 8 << 20, || json::read(text, &mut report));
    node.filter(|_| !report.failed()).map(|node| node.to_json()).ok_or_else(|| EditError::Value(clip(text, 80)))
}

pub(super) fn print(entry: &Entry, message_key: &str) -> Result<String, EditError> {
    let condition = |EntryCondition { path, op, value }: &EntryCondition| {
        let (path, op, value) = (json::string(path), json::string(op), one_value(value)?);
        Ok(format!(r#"{{ "path": {path}, "op": {op}, "value": {value} }}"#))
    };
    let conditions = entry.conditions.iter().map(condition).collect::<Result<Vec<_>, EditError>>()?.join(", ");
    let message = entry.message.as_deref().filter(|message| !message.trim().is_empty());
    let message = message.map(|message| format!(r#", "{message_key}": {}"#, json::string(message)));
    Ok(format!(r#"{{ "conditions": [{conditions}]{} }}"#, message.unwrap_or_default()))
}

pub(super) fn message_key(list: List) -> &'static str {
    if matches!(list, List::Require | List::DenyIf) { "on_deny" } else { "reason" }
}

/// The way to one tool's list, or with no name to that of `all_tools`.
fn path_of(tool: Option<&str>, list: List) -> Vec<&str> {
    tool.map_or_else(|| vec!["all_tools", list.name()], |tool| vec!["tools", tool, list.name()])
}

fn has(source: &Source, tool: Option<&str>, list: List, code: &str) -> bool {
    source.find(&path_of(tool, list)).is_some_and(|known| known.items().iter().any(|entry| entry.to_json() == code))
}

pub(super) fn add_general(source: &mut Source, list: List, code: &str) {
    if !has(source, None, list, code) {
        source.ensure_object(&[], "all_tools");
        source.append(&["all_tools"], list.name(), &[code.to_owned()]);
    }
}

pub(super) fn remove_general(source: &mut Source, policy: &Policy, list: List, index: usize) -> Result<(), EditError> {
    list.of(&policy.all_tools).get(index).ok_or(EditError::NoEntry)?;
    remove_item(source, None, list, index);
    remove_if_empty(source, &["all_tools"]);
    Ok(())
}

fn remove_item(source: &mut Source, tool: Option<&str>, list: List, index: usize) {
    source.remove_item(&path_of(tool, list), index);
    remove_if_empty(source, &path_of(tool, list));
}

fn remove_if_empty(source: &mut Source, path: &[&str]) {
    let is_empty = source.find(path).is_some_and(|left| matches!(source.text.get(left.span), Some("[]" | "{}")));
    if let Some((key, parent)) = path.split_last().filter(|_| is_empty) {
        source.remove(parent, key);
    }
}

pub(super) fn add(source: &mut Source, policy: &Policy, tool: &str, list: List, code: &str) {
    let (path, own) = (["tools", tool], policy.tools.get(tool));
    if has(source, Some(tool), list, code) {
        return;
    }
    if own.is_none() {
        source.ensure_object(&[], "tools");
        source.set(&["tools"], tool, "{}");
    }
    match (own, policy.default, list) {
        (None, Action::Deny, _) => source.set(&path, "action", &json::string("deny")),
        (None, Action::Ask, List::Require | List::DenyIf | List::AskIf) => keep_asking(source, policy, tool),
        (Some(own), Action::Ask, List::AllowIf) if own.action.is_none() && own.allow_if.is_empty() => {
            source.set(&path, "action", &json::string("allow"));
        }
        _ => {}
    }
    source.append(&path, list.name(), &[code.to_owned()]);
}

/// Spells out the question that `default: ask` put.
fn keep_asking(source: &mut Source, policy: &Policy, tool: &str) {
    if policy.all_tools.action == Some(Action::Ask) {
        return;
    }
    source.set(&["tools", tool], "action", &json::string("ask"));
    // These lifted the default's question, and do not lift a tool's own.
    if let Some(general) = source.find(&["all_tools", "allow_if"]).filter(|list| !list.items().is_empty()) {
        source.set(&["tools", tool], "allow_if", &general.to_json());
    }
}

pub(super) fn replace(
    source: &mut Source,
    policy: &Policy,
    (tool, list, index): (Option<&str>, List, usize),
    entry: &Entry,
) -> Result<(), EditError> {
    let old = policy.entries(tool).into_iter().find(|old| (old.list, old.index) == (list, index));
    let node = source.find(&path_of(tool, list)).and_then(|list| list.items().get(index).cloned());
    let (old, node) = old.zip(node).ok_or(EditError::NoEntry)?;
    if !old.plain {
        return Err(EditError::NotPlain);
    }
    if old.entry != *entry {
        let key = ["on_deny", "reason"].into_iter().find(|key| node.get(key).is_some());
        source.text.replace_range(node.span.clone(), &print(entry, key.unwrap_or(message_key(list)))?);
    }
    Ok(())
}

pub(super) fn remove(
    source: &mut Source,
    policy: &Policy,
    tool: &str,
    list: List,
    index: usize,
) -> Result<(), EditError> {
    let own = policy.tools.get(tool).filter(|own| index < list.of(own).len()).ok_or(EditError::NoEntry)?;
    remove_item(source, Some(tool), list, index);
    if list == List::AllowIf && own.allow_if.len() == 1 && own.action.is_none() && policy.default == Action::Ask {
        keep_asking(source, policy, tool);
    }
    Ok(())
}
