//! Changing one rule of a JSON policy's file, and nothing else in it.

mod entry;
mod splice;

use crate::control::Control;
use crate::entries::{Entry, List};
use crate::model::{Action, Policy, Rules};
use crate::read::{encoding, json};
use crate::{Dialect, Rejected, parse};
use splice::Source;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Sets a tool's control. Its conditions, and the limits that the control does not show, stay.
    Tool {
        tool: String,
        control: Control,
    },
    /// As setting `Control::Allow`, except that every limit stays.
    StopAsking {
        tool: String,
    },
    /// Removes a tool's entry, conditions and all, and unhides it, so that the default applies.
    Unlist {
        tool: String,
    },
    Default(Action),
    /// Appends an entry with this list of conditions, unless the tool has it already. Calls that the
    /// entry does not concern fare as before, also if the default covered the tool.
    AddEntry {
        tool: String,
        list: List,
        conditions: serde_json::Value,
    },
    /// As `AddEntry`, with a message and exact numbers; or with an index, replaces a plain entry.
    SetEntry {
        tool: String,
        list: List,
        index: Option<usize>,
        entry: Entry,
    },
    RemoveEntry {
        tool: String,
        list: List,
        index: usize,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("the policy is in YAML, which cannot be edited in place; convert it to JSON first")]
    Yaml,
    #[error("the policy's file has a mistake ({0}); fix it first")]
    Broken(Rejected),
    #[error("the change would make the policy invalid ({0})")]
    Invalid(Rejected),
    #[error("the policy's `{0}` applies to every tool and overrules this change; edit it in the policy's file")]
    Overruled(&'static str),
    #[error("`*` is not a tool's name; change the policy's default instead")]
    Star,
    #[error("the policy's file has changed since that edit, so it cannot be undone")]
    Changed,
    #[error("the tool has no such entry; look at its entries again")]
    NoEntry,
    #[error("that entry holds comments or values that this change would lose; edit it in the policy's file")]
    NotPlain,
    #[error("`{0}` is not one JSON value; put text in double quotes and a list in square brackets")]
    Value(String),
}

/// The file with one change made. The rest keeps its bytes, and the result is a valid policy.
pub fn edit(file: &[u8], edit: &Edit) -> Result<Vec<u8>, EditError> {
    let parsed = parse(file).map_err(EditError::Broken)?;
    let (Dialect::Json, Ok((text, encoding))) = (parsed.dialect, encoding::decode(file)) else {
        return Err(EditError::Yaml);
    };
    let mut source = Source::new(text);
    match edit {
        Edit::Default(action) => source.set(&[], "default", &json::string(action.name())),
        Edit::Unlist { tool } => {
            unhide(&mut source, tool);
            source.remove(&["tools"], tool);
        }
        Edit::Tool { tool, .. }
        | Edit::StopAsking { tool }
        | Edit::AddEntry { tool, .. }
        | Edit::SetEntry { tool, .. }
            if tool == "*" =>
        {
            return Err(EditError::Star);
        }
        Edit::AddEntry { tool, list, conditions } => {
            let code = format!(r#"{{ "conditions": {} }}"#, entry::one_value(&conditions.to_string())?);
            entry::add(&mut source, &parsed.policy, tool, *list, &code);
        }
        Edit::SetEntry { tool, list, index: None, entry } => {
            entry::add(&mut source, &parsed.policy, tool, *list, &entry::print(entry, entry::message_key(*list))?);
        }
        Edit::SetEntry { tool, list, index: Some(index), entry } => {
            entry::replace(&mut source, &parsed.policy, (tool, *list, *index), entry)?;
        }
        Edit::RemoveEntry { tool, list, index } => entry::remove(&mut source, &parsed.policy, tool, *list, *index)?,
        Edit::Tool { tool, control } => set_control(&mut source, &parsed.policy, tool, control, Limits::Follow)?,
        Edit::StopAsking { tool } => set_control(&mut source, &parsed.policy, tool, &Control::Allow, Limits::Stay)?,
    }
    let edited = encoding.encode(&source.text);
    parse(&edited).map_err(EditError::Invalid)?;
    Ok(edited)
}

fn unhide(source: &mut Source, tool: &str) {
    source.remove_items(&["hide"], |item| item.text() == Some(tool));
}

/// What becomes of the limit that the control shows.
#[derive(PartialEq)]
enum Limits {
    Follow,
    Stay,
}

fn set_control(
    source: &mut Source,
    policy: &Policy,
    tool: &str,
    control: &Control,
    limits: Limits,
) -> Result<(), EditError> {
    let action = match control {
        Control::Hide if policy.hides(tool) => return Ok(()),
        Control::Hide => {
            source.append(&[], "hide", &json::string(tool));
            return Ok(());
        }
        Control::Allow | Control::Limit { .. } => Action::Allow,
        Control::Ask => Action::Ask,
        Control::Deny { .. } => Action::Deny,
    };
    let all = &policy.all_tools;
    if policy.hidden.contains_key("*") {
        return Err(EditError::Overruled("hide"));
    }
    if (all.denies() && action != Action::Deny) || (all.action == Some(Action::Ask) && action == Action::Allow) {
        return Err(EditError::Overruled("all_tools"));
    }
    let before = policy.control(tool);
    if before.listed && before.control == *control {
        return Ok(());
    }
    unhide(source, tool);
    let (unlisted, own) = (Rules::default(), policy.tools.get(tool));
    if own.is_none() {
        source.ensure_object(&[], "tools");
        source.set(&["tools"], tool, "{}");
    }
    let (rules, path) = (own.unwrap_or(&unlisted), ["tools", tool]);

    // New members go in before old ones go out, so that an entry keeps its layout.
    if action != Action::Allow || rules.action == Some(Action::Allow) || !rules.allow_if.is_empty() {
        source.set(&path, "action", &json::string(action.name()));
    }
    if let Control::Deny { reason: Some(reason) } = control {
        source.set(&path, "reason", &json::string(reason));
    }
    let plain = rules.plain_limit().map(|(limit, _)| limit);
    if let Control::Limit { max, seconds } = control {
        source.ensure_object(&path, "rate_limit");
        for (key, value) in
            [("max", max.to_string()), ("window", seconds.to_string()), ("scope", json::string("grant"))]
        {
            source.set(&["tools", tool, "rate_limit"], key, &value);
        }
    }

    if action == Action::Allow && rules.action != Some(Action::Allow) && rules.allow_if.is_empty() {
        source.remove(&path, "action");
    }
    let keeps_reason = match control {
        Control::Deny { reason } => reason.is_some(),
        _ => rules.action.unwrap_or(Action::Allow) == action,
    };
    if !keeps_reason {
        source.remove(&path, "reason");
    }
    let leaves_limit = action == Action::Allow || matches!(before.control, Control::Limit { .. });
    match plain.filter(|_| leaves_limit && limits == Limits::Follow) {
        Some(limit) if !limit.is_rate_limit => source.remove(&path, "limits"),
        Some(_) if !matches!(control, Control::Limit { .. }) => source.remove(&path, "rate_limit"),
        _ => {}
    }
    if rules.blanket_denial().is_some() {
        if rules.deny_if.iter().all(|entry| entry.conditions.is_empty()) {
            source.remove(&path, "deny_if");
        }
        source.remove_items(&["tools", tool, "deny_if"], |entry| {
            entry.get("conditions").is_some_and(|list| list.items().is_empty())
        });
    }
    Ok(())
}

/// The way back from an edit: the stretch of bytes that it replaced.
#[derive(Clone, Debug)]
pub struct Undo {
    at: usize,
    removed: Vec<u8>,
    inserted: Vec<u8>,
    length_after: usize,
}

impl Undo {
    pub fn new(before: &[u8], after: &[u8]) -> Undo {
        let at = before.iter().zip(after).take_while(|(one, other)| one == other).count();
        let (mut removed, mut inserted) = (before.split_at(at).1.to_vec(), after.split_at(at).1.to_vec());
        while removed.last().is_some() && removed.last() == inserted.last() {
            removed.pop();
            inserted.pop();
        }
        Undo { at, removed, inserted, length_after: after.len() }
    }

    /// The file as it was before the edit.
    pub fn apply(&self, file: &[u8]) -> Result<Vec<u8>, EditError> {
        let parts = file.split_at_checked(self.at).filter(|_| file.len() == self.length_after);
        let (head, rest) = parts.ok_or(EditError::Changed)?;
        let tail = rest.strip_prefix(self.inserted.as_slice()).ok_or(EditError::Changed)?;
        let restored = [head, &self.removed, tail].concat();
        parse(&restored).map_err(|_| EditError::Changed)?;
        Ok(restored)
    }
}
