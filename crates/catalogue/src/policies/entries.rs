//! A policy's entries and controls, to and from their form on the control socket.

use serde_json::Value;
use toolbooth_api::{EntryList, Error, Result, RuleCondition, RuleEntry};
use toolbooth_policy::{Control, EntryCondition, List, ListedEntry};

pub fn read_conditions(conditions: Vec<RuleCondition>, schema: &Value) -> Result<Vec<EntryCondition>> {
    let read = |RuleCondition { path, op, value, typed }| {
        EntryCondition { path, op, value }.with_typed(typed.as_deref(), schema).map_err(Error::invalid)
    };
    conditions.into_iter().map(read).collect()
}

/// What was typed in the rule builder, as the values that it stands for.
pub fn read_values(conditions: Vec<RuleCondition>, schema: Option<&str>) -> Result<Vec<RuleCondition>> {
    let schema = schema.and_then(|schema| serde_json::from_str(schema).ok()).unwrap_or_default();
    Ok(read_conditions(conditions, &schema)?.into_iter().map(shown_condition).collect())
}

fn shown_condition(EntryCondition { path, op, value }: EntryCondition) -> RuleCondition {
    RuleCondition { path, op, value, typed: None }
}

pub fn shown_entry(ListedEntry { list, index, entry, plain, code, words }: ListedEntry) -> RuleEntry {
    let list = match list {
        List::Require => EntryList::Require,
        List::DenyIf => EntryList::DenyIf,
        List::AskIf => EntryList::AskIf,
        List::AllowIf => EntryList::AllowIf,
    };
    let key = entry.key();
    let conditions = entry.conditions.into_iter().map(shown_condition).collect();
    RuleEntry { list, index, conditions, message: entry.message, plain, code, words, key }
}

pub fn to_list(list: EntryList) -> List {
    match list {
        EntryList::Require => List::Require,
        EntryList::DenyIf => List::DenyIf,
        EntryList::AskIf => List::AskIf,
        EntryList::AllowIf => List::AllowIf,
    }
}

pub fn shown_control(control: Control) -> toolbooth_api::Control {
    match control {
        Control::Allow => toolbooth_api::Control::Allow,
        Control::Limit { max, seconds } => toolbooth_api::Control::Limit { max, seconds },
        Control::Ask => toolbooth_api::Control::Ask,
        Control::Deny { reason } => toolbooth_api::Control::Deny { reason },
        Control::Hide => toolbooth_api::Control::Hide,
    }
}

pub fn to_control(control: toolbooth_api::Control) -> Control {
    match control {
        toolbooth_api::Control::Allow => Control::Allow,
        toolbooth_api::Control::Limit { max, seconds } => Control::Limit { max, seconds },
        toolbooth_api::Control::Ask => Control::Ask,
        toolbooth_api::Control::Deny { reason } => Control::Deny { reason },
        toolbooth_api::Control::Hide => Control::Hide,
    }
}
