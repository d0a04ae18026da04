//! A tool's entries for the rule builder, and edits as the policy crate takes them.

use toolbooth_api::{self as api, EntryList, Error, ListEntries, Result, RuleCondition, RuleEntry, ToolEntries};
use toolbooth_policy::{Action, Control, Dialect, Edit, Entry, EntryCondition, List, ListedEntry};

use crate::control::Context;

pub async fn entries(gateway: Context, ListEntries { policy, tool }: ListEntries) -> Result<ToolEntries> {
    let active = gateway.registry().policy(&policy)?;
    let reading = tokio::task::spawn_blocking(move || ToolEntries {
        revision: active.row.revision,
        editable: active.dialect == Dialect::Json,
        entries: active.policy.entries(Some(&tool)).into_iter().map(shown).collect(),
        all_tools: active.policy.entries(None).into_iter().map(shown).collect(),
        limits: active.policy.other_limits(&tool),
    });
    reading.await.map_err(Error::failed)
}

fn shown(ListedEntry { list, index, entry, plain, code }: ListedEntry) -> RuleEntry {
    let list = match list {
        List::Require => EntryList::Require,
        List::DenyIf => EntryList::DenyIf,
        List::AskIf => EntryList::AskIf,
        List::AllowIf => EntryList::AllowIf,
    };
    let conditions =
        entry.conditions.into_iter().map(|one| RuleCondition { path: one.path, op: one.op, value: one.value });
    RuleEntry { list, index, conditions: conditions.collect(), message: entry.message, plain, code }
}

fn to_list(list: EntryList) -> List {
    match list {
        EntryList::Require => List::Require,
        EntryList::DenyIf => List::DenyIf,
        EntryList::AskIf => List::AskIf,
        EntryList::AllowIf => List::AllowIf,
    }
}

fn to_entry(conditions: Vec<RuleCondition>, message: Option<String>) -> Entry {
    let conditions = conditions.into_iter().map(|one| EntryCondition { path: one.path, op: one.op, value: one.value });
    Entry { conditions: conditions.collect(), message }
}

pub fn to_edit(edit: api::Edit) -> Edit {
    match edit {
        api::Edit::Tool { tool, control } => Edit::Tool {
            tool,
            control: match control {
                api::Control::Allow => Control::Allow,
                api::Control::Limit { max, seconds } => Control::Limit { max, seconds },
                api::Control::Ask => Control::Ask,
                api::Control::Deny { reason } => Control::Deny { reason },
                api::Control::Hide => Control::Hide,
            },
        },
        api::Edit::Unlist { tool } => Edit::Unlist { tool },
        api::Edit::Default { action } => Edit::Default(match action {
            api::Action::Allow => Action::Allow,
            api::Action::Ask => Action::Ask,
            api::Action::Deny => Action::Deny,
        }),
        api::Edit::AddEntry { tool, list, conditions, message } => {
            Edit::SetEntry { tool, list: to_list(list), index: None, entry: to_entry(conditions, message) }
        }
        api::Edit::ReplaceEntry { tool, list, index, conditions, message } => {
            Edit::SetEntry { tool, list: to_list(list), index: Some(index), entry: to_entry(conditions, message) }
        }
        api::Edit::RemoveEntry { tool, list, index } => Edit::RemoveEntry { tool, list: to_list(list), index },
    }
}
