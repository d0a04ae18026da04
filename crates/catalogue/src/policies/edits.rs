//! The edits of the tools screen and of `policy rule` and `policy entry`: made as one revision, tried, and taken back.

use std::sync::Arc;

use serde_json::Value;
use toolbooth_api::{
    self as api, Activated, EditPolicy, EntryPlace, Error, ErrorCode, Result, RuleCondition, UndoChange,
};
use toolbooth_policy::{Action, Control, Dialect, Edit, EditError, Entry, GuardAction, Hazard, List, Policy};

use super::activate::{Draft, UndoPoint};
use super::entries::{read_conditions, to_control, to_list};
use crate::active::{Active, parse};
use crate::catalogue::{Catalogue, PolicyTurn};
use crate::server::Server;

/// How many of the conditions and limits that an edit removed are named.
const MAX_NAMED: usize = 4;

impl Catalogue {
    pub async fn edit_policy(
        &self,
        turn: &PolicyTurn,
        EditPolicy { policy, base, edits, convert }: EditPolicy,
    ) -> Result<Activated> {
        let before = self.editable_policy(turn, &policy, base).await?;
        // Anyone may tighten, and so drop an edit that an agent may have made. The user is first asked to answer it.
        if turn.trusted && self.held_changes().iter().any(|held| held.policy == before.row.name) {
            return Err(Error::invalid(
                "An edit of this policy's file waits for you, and this change would overwrite it. Answer it under Approvals first.",
            ));
        }
        let content = self.edited(&before, edits.clone(), convert).await?;
        let mut activated = self.activate(turn, &policy, Draft { content, label: &policy, source: "edit" }).await?;
        let after = self.registry().policy(&policy)?;
        activated.notes.splice(..0, side_effects(&before.policy, &after.policy, &edits));
        Ok(activated)
    }

    /// The policy as the edit would leave it.
    pub async fn try_edit(&self, active: &Arc<Active>, edit: api::Edit) -> Result<Policy> {
        let content = self.edited(active, vec![edit], true).await?;
        Ok(parse(content).await.1.map_err(Error::failed)?.policy)
    }

    pub async fn undo_change(&self, turn: &PolicyTurn, UndoChange { policy, change }: UndoChange) -> Result<Activated> {
        let active = self.current_policy(turn, &policy, None).await?;
        let overtaken = || Error::new(ErrorCode::Conflict, format!("Nothing was changed: {}.", EditError::Changed));
        let change =
            UndoPoint::read(&change).filter(|change| change.policy_id == active.row.id).ok_or_else(overtaken)?;
        let before = self.stored_revision(&active, change.revision.saturating_sub(1)).await?;
        let after = self.stored_revision(&active, change.revision).await?;
        // A whole new text has no parts that could be told from later changes.
        if !change.is_edit && after != active.content {
            return Err(overtaken());
        }
        let reverting = tokio::task::spawn_blocking(move || toolbooth_policy::revert(&before, &after, &active.content));
        let content = reverting.await.map_err(Error::failed)?.map_err(|_| overtaken())?;
        self.activate(turn, &policy, Draft { content, label: &policy, source: "undo" }).await
    }

    async fn edited(&self, active: &Arc<Active>, edits: Vec<api::Edit>, convert: bool) -> Result<Vec<u8>> {
        if active.dialect == Dialect::Yaml && !convert {
            let name = &active.row.name;
            return Err(Error::new(
                ErrorCode::NeedsConversion,
                format!(
                    "The policy of `{name}` is YAML, and only JSON can be edited in place. In a terminal, `toolbooth policy convert` rewrites it as JSON that decides the same."
                ),
            ));
        }
        let (active, servers) = (active.clone(), self.registry().servers_under(&active.row.id));
        let editing = tokio::task::spawn_blocking(move || {
            let mut content = match active.dialect {
                Dialect::Json => active.content.clone(),
                Dialect::Yaml => {
                    toolbooth_policy::to_json(&toolbooth_policy::parse(&active.content).map_err(Error::failed)?).into()
                }
            };
            // Controls are set together, since there may be hundreds. An entry is looked for in the file as it is by then.
            let are_controls = |one: &api::Edit, next: &api::Edit| {
                [one, next].iter().all(|edit| matches!(edit, api::Edit::Tool { .. }))
            };
            for together in edits.chunk_by(are_controls) {
                let policy = toolbooth_policy::parse(&content).map_err(Error::failed)?.policy;
                let steps: Result<Vec<_>> =
                    together.iter().map(|edit| steps(edit.clone(), &policy, &servers)).collect();
                content = toolbooth_policy::edit_all(&content, &steps?.concat()).map_err(refusal)?;
            }
            Ok(content)
        });
        editing.await.map_err(Error::failed)?
    }
}

fn refusal(error: EditError) -> Error {
    let cause = match &error {
        // Its line is one of a file that is never written.
        EditError::Invalid(rejected) => rejected.diagnostics.first().map(|mistake| {
            mistake.help.iter().fold(mistake.message.clone(), |message, help| format!("{message}; {help}"))
        }),
        _ => None,
    };
    Error::invalid(
        format!("Nothing was changed: {}.", cause.unwrap_or_else(|| error.to_string()).trim_end_matches('.'))
            .replace("?.", "?"),
    )
}

fn steps(edit: api::Edit, policy: &Policy, servers: &[Arc<Server>]) -> Result<Vec<Edit>> {
    let entry = |tool: Option<&str>, conditions: Vec<RuleCondition>, message| -> Result<Entry> {
        let definition = tool.and_then(|tool| servers.iter().find_map(|server| server.tools().get(tool).cloned()));
        let schema = definition.and_then(|tool| tool.value().get_mut("inputSchema").map(Value::take));
        Ok(Entry { conditions: read_conditions(conditions, &schema.unwrap_or_default())?, message })
    };
    let set = |tool, list, index, entry| match tool {
        Some(tool) => Edit::SetEntry { tool, list, index, entry },
        None => Edit::SetGeneralEntry { list, index, entry },
    };
    Ok(vec![match edit {
        api::Edit::Tool { tool, control } => Edit::Tool { tool, control: to_control(control) },
        api::Edit::Unlist { tool } => Edit::Unlist { tool },
        api::Edit::AlwaysAsk { tool } => Edit::AlwaysAsk { tool },
        api::Edit::Enforce => Edit::Enforce,
        api::Edit::Hazard { hazard, action } => Edit::Hazard(
            Hazard::named(&hazard).ok_or_else(|| Error::not_found(format!("There is no hazard `{hazard:.80}`.")))?,
            [GuardAction::Off, GuardAction::Log, GuardAction::Ask, GuardAction::Deny][action as usize],
        ),
        api::Edit::Default { action } => Edit::Default(match action {
            api::Action::Allow => Action::Allow,
            api::Action::Ask => Action::Ask,
            api::Action::Deny => Action::Deny,
        }),
        api::Edit::AddEntry { tool, list, conditions, message } => {
            let entry = entry(tool.as_deref(), conditions, message)?;
            set(tool, to_list(list), None, entry)
        }
        api::Edit::ReplaceEntry { tool, list, index, conditions, message } => {
            let entry = entry(tool.as_deref(), conditions, message)?;
            set(tool, to_list(list), Some(index), entry)
        }
        api::Edit::RemoveEntry { tool, place } => {
            let (list, index) = find(policy, tool.as_deref(), &place)?;
            tool.map_or(Edit::RemoveGeneralEntry { list, index }, |tool| Edit::RemoveEntry { tool, list, index })
        }
        api::Edit::BuildEntry { tool, list, conditions, message, old } => {
            let old = old.map(|place| find(policy, Some(&tool), &place)).transpose()?;
            let entry = entry(Some(&tool), conditions, message)?;
            return Ok(building(policy, tool, to_list(list), entry, old));
        }
    }])
}

/// A new entry also moves the tool's control to where the entry does what it says. The tool's limits stay.
fn building(policy: &Policy, tool: String, list: List, entry: Entry, old: Option<(List, usize)>) -> Vec<Edit> {
    if let Some((_, index)) = old.filter(|(old, _)| *old == list) {
        return vec![Edit::SetEntry { tool, list, index: Some(index), entry }];
    }
    let moving = match (list, policy.control(&tool).control) {
        (List::AllowIf, control) if control != Control::Ask => Some(Edit::StartAsking { tool: tool.clone() }),
        (List::Require, Control::Deny { .. } | Control::Hide) => Some(Edit::StopAsking { tool: tool.clone() }),
        _ => None,
    };
    // The old entry goes first, while its place still holds.
    let removing = old.map(|(list, index)| Edit::RemoveEntry { tool: tool.clone(), list, index });
    removing.into_iter().chain(moving).chain([Edit::SetEntry { tool, list, index: None, entry }]).collect()
}

/// Where the entry stands now.
fn find(policy: &Policy, tool: Option<&str>, place: &EntryPlace) -> Result<(List, usize)> {
    let list = to_list(place.list);
    let Some(key) = &place.key else { return Ok((list, place.index)) };
    let same = policy.entries(tool).into_iter().filter(|listed| listed.list == list && listed.entry.key() == *key);
    let nearest = same.min_by_key(|listed| listed.index.abs_diff(place.index));
    let gone =
        || Error::new(ErrorCode::Conflict, "That condition was changed or removed meanwhile, so nothing was changed.");
    nearest.map(|listed| (list, listed.index)).ok_or_else(gone)
}

/// What the edits did beyond what their names say: the conditions and limits that went, and what the default then does.
fn side_effects(before: &Policy, after: &Policy, edits: &[api::Edit]) -> Vec<String> {
    let (mut notes, mut removed) = (Vec::new(), Vec::new());
    for edit in edits {
        let (api::Edit::Tool { tool, .. } | api::Edit::Unlist { tool } | api::Edit::AlwaysAsk { tool }) = edit else {
            continue;
        };
        let ((conditions, limits), (kept, kept_limits)) = (before.written_for(tool), after.written_for(tool));
        // A limit with a new number is still there.
        let limits = limits.iter().take(limits.len().saturating_sub(kept_limits.len()));
        let gone = conditions.iter().filter(|condition| !kept.contains(condition)).chain(limits);
        let owner = if edits.len() > 1 { format!(" from `{tool:.80}`") } else { String::new() };
        removed.extend(gone.map(|text| format!("“{text}”{owner}")));
        if matches!(edit, api::Edit::Unlist { .. }) {
            notes.extend(
                after.clauses(tool).last().map(|fate| format!("{}.", fate.text.replace("Other calls", "Calls"))),
            );
        }
    }
    if removed.len() > MAX_NAMED {
        let more = removed.split_off(MAX_NAMED).len();
        removed.push(format!("and {more} more"));
    }
    notes.extend((!removed.is_empty()).then(|| format!("Removed: {}.", removed.join("; "))));
    notes
}
