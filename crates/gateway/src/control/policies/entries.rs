//! A tool's entries for the rule builder, and the values that are typed there.

use serde_json::Value;
use toolbooth_api::{ClauseKind, EntryList, Error, ListEntries, ReadCount, ReadValues, Result, RuleCondition};
use toolbooth_api::{RuleEntry, ToolEntries};
use toolbooth_policy::{Dialect, EntryCondition, List, ListedEntry};

use super::words::Wording;
use crate::control::{Context, tools};

pub async fn entries(gateway: Context, ListEntries { policy, tool }: ListEntries) -> Result<ToolEntries> {
    // An edit is built on this, so it counts a save that the watcher has yet to see.
    let active = super::find::current(&gateway, &gateway.policy_turn(&policy).await, &policy, None).await?;
    let mut words = Wording::new(&gateway, &active.policy, &active.row.id).of(tool.as_deref().unwrap_or_default());
    words.retain(|clause| tool.is_some() || clause.kind == ClauseKind::General);
    let reading = tokio::task::spawn_blocking(move || {
        let (policy, tool) = (&active.policy, tool.as_deref());
        ToolEntries {
            revision: active.row.revision,
            editable: active.dialect == Dialect::Json,
            entries: policy.entries(tool).into_iter().map(shown).collect(),
            all_tools: tool.iter().flat_map(|_| policy.entries(None)).map(shown).collect(),
            limits: tool.map(|tool| policy.other_limits(tool)).unwrap_or_default(),
            control: tool.map(|tool| tools::shown(policy.control(tool).control)),
            own_limit: tool.and_then(|tool| policy.own_limit(tool)).map(tools::shown),
            words,
        }
    });
    reading.await.map_err(Error::failed)
}

pub async fn read_values(_: Context, ReadValues { conditions, schema }: ReadValues) -> Result<Vec<RuleCondition>> {
    let reading = tokio::task::spawn_blocking(move || {
        let schema = schema.and_then(|schema| serde_json::from_str(&schema).ok()).unwrap_or_default();
        Ok(read_conditions(conditions, &schema)?.into_iter().map(shown_condition).collect())
    });
    reading.await.map_err(Error::failed)?
}

pub async fn read_count(_: Context, ReadCount { text }: ReadCount) -> Result<u64> {
    toolbooth_policy::whole_number(&text).map_err(Error::invalid)
}

pub fn read_conditions(conditions: Vec<RuleCondition>, schema: &Value) -> Result<Vec<EntryCondition>> {
    let read = |RuleCondition { path, op, value, typed }| {
        EntryCondition { path, op, value }.with_typed(typed.as_deref(), schema).map_err(Error::invalid)
    };
    conditions.into_iter().map(read).collect()
}

fn shown_condition(EntryCondition { path, op, value }: EntryCondition) -> RuleCondition {
    RuleCondition { path, op, value, typed: None }
}

pub fn shown(ListedEntry { list, index, entry, plain, code, words }: ListedEntry) -> RuleEntry {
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
