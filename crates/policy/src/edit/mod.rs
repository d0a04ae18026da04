//! Changing rules of a JSON policy's file, and nothing else in it.

mod control;
mod entry;
mod error;
mod revert;
mod splice;

use std::collections::HashSet;

use toolbooth_core::text::{decode, encode};

use crate::control::Control;
use crate::entries::{Entry, List};
use crate::model::{Action, GuardAction, Policy};
use crate::read::json;
use crate::{Dialect, Hazard, parse};
use control::Limits;
pub use error::EditError;
pub use revert::revert;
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
    /// As setting `Control::Ask`, except that every limit stays.
    StartAsking {
        tool: String,
    },
    /// Leaves nothing that spares the tool its question. Its other conditions and its limits stay.
    AlwaysAsk {
        tool: String,
    },
    Hazard(Hazard, GuardAction),
    /// Ends observe mode.
    Enforce,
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
    /// As `SetEntry`, for `all_tools`.
    SetGeneralEntry {
        list: List,
        index: Option<usize>,
        entry: Entry,
    },
    RemoveGeneralEntry {
        list: List,
        index: usize,
    },
}

/// The file with one change made. The rest keeps its bytes, and the result is a valid policy.
pub fn edit(file: &[u8], edit: &Edit) -> Result<Vec<u8>, EditError> {
    edit_all(file, std::slice::from_ref(edit))
}

/// The file with these changes made in order, or none of them.
pub fn edit_all(file: &[u8], mut edits: &[Edit]) -> Result<Vec<u8>, EditError> {
    let mut parsed = parse(file).map_err(EditError::Broken)?;
    let (Dialect::Json, Some((text, encoding))) = (parsed.dialect, decode(file)) else {
        return Err(EditError::Yaml);
    };
    let mut source = Source::new(text);
    while !edits.is_empty() {
        let made = make_next(&mut source, &parsed.policy, edits)?;
        edits = edits.split_at(made).1;
        parsed = parse(&encode(&source.text, encoding)).map_err(EditError::Invalid)?;
    }
    Ok(encode(&source.text, encoding))
}

/// Makes as many of the first edits as need no new reading of the policy, and returns how many that was.
fn make_next(source: &mut Source, policy: &Policy, edits: &[Edit]) -> Result<usize, EditError> {
    let Some(first) = edits.first() else { return Ok(0) };
    match first {
        Edit::Default(action) => source.set(&[], "default", &json::string(action.name())),
        Edit::Unlist { tool } => {
            source.remove_items(&["hide"], |item| item.text() == Some(tool));
            source.remove(&["tools"], tool);
        }
        Edit::AddEntry { tool, .. } | Edit::SetEntry { tool, .. } if tool == "*" => return Err(EditError::Star),
        Edit::AddEntry { tool, list, conditions } => {
            let code = format!(r#"{{ "conditions": {} }}"#, entry::one_value(&conditions.to_string())?);
            entry::add(source, policy, tool, *list, &code);
        }
        Edit::SetEntry { tool, list, index: None, entry } => {
            entry::add(source, policy, tool, *list, &entry::print(entry, entry::message_key(*list))?);
        }
        Edit::SetEntry { tool, list, index: Some(index), entry } => {
            entry::replace(source, policy, (Some(tool), *list, *index), entry)?;
        }
        Edit::SetGeneralEntry { list, index: None, entry } => {
            entry::add_general(source, *list, &entry::print(entry, entry::message_key(*list))?);
        }
        Edit::SetGeneralEntry { list, index: Some(index), entry } => {
            entry::replace(source, policy, (None, *list, *index), entry)?;
        }
        Edit::RemoveGeneralEntry { list, index } => entry::remove_general(source, policy, *list, *index)?,
        Edit::Hazard(hazard, action) => {
            source.ensure_object(&[], "hazards");
            source.set(&["hazards"], hazard.name(), &json::string(action.name()));
        }
        Edit::Enforce if policy.observes => source.set(&[], "mode", &json::string("enforce")),
        Edit::Enforce => {}
        Edit::StartAsking { tool } => control::set(source, policy, &[(tool, &Control::Ask)], Limits::Stay)?,
        Edit::AlwaysAsk { tool } => {
            control::set(source, policy, &[(tool, &Control::Ask)], Limits::Stay)?;
            // Only a tool's own action keeps the `allow_if` of `all_tools` away.
            source.set(&["tools", tool], "action", &json::string("ask"));
            source.remove(&["tools", tool], "allow_if");
        }
        Edit::RemoveEntry { tool, list, index } => entry::remove(source, policy, tool, *list, *index)?,
        Edit::StopAsking { tool } => control::set(source, policy, &[(tool, &Control::Allow)], Limits::Stay)?,
        Edit::Tool { .. } => {
            // One tool's control does not bear on another's.
            let mut seen = HashSet::new();
            let controls = edits.iter().map_while(|edit| match edit {
                Edit::Tool { tool, control } if seen.insert(tool) => Some((tool.as_str(), control)),
                _ => None,
            });
            let controls: Vec<_> = controls.collect();
            return control::set(source, policy, &controls, Limits::Follow).map(|()| controls.len());
        }
    }
    Ok(1)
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
