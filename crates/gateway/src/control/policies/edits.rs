//! The rule builder's and the tools screen's methods. Each reply says in words what then decides the tool's calls.

use toolbooth_api::{
    Activated, ClauseKind, Edit, EditPolicy, Error, ListEntries, PreviewEdit, PreviewedEdit, ReadCount, ReadValues,
    Result, RuleCondition, ToolEntries, UndoChange,
};
use toolbooth_catalogue::{shown_control, shown_entry};
use toolbooth_policy::Dialect;

use crate::control::Context;

pub async fn edit(gateway: Context, request: EditPolicy) -> Result<Activated> {
    let turn = gateway.policy_turn(&request.policy).await;
    let mut activated = gateway.catalogue.edit_policy(&turn, request.clone()).await?;
    // "It now asks" is not so while a pass answers.
    if let [Edit::Tool { tool, .. } | Edit::AlwaysAsk { tool } | Edit::Unlist { tool }] = request.edits.as_slice() {
        let after = gateway.catalogue.registry().policy(&request.policy)?;
        let words = gateway.words(&after.policy, &after.row.id).of(tool);
        let passing = words.into_iter().filter(|clause| clause.kind == ClauseKind::Passing);
        activated.notes.extend(passing.map(|clause| clause.text + "."));
    }
    Ok(activated)
}

pub async fn preview(gateway: Context, PreviewEdit { policy, tool, edit }: PreviewEdit) -> Result<PreviewedEdit> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    let draft = gateway.catalogue.try_edit(&active, edit).await?;
    let words = gateway.words(&draft, &active.row.id).of(&tool);
    Ok(PreviewedEdit { control: shown_control(draft.control(&tool).control), words })
}

pub async fn undo(gateway: Context, request: UndoChange) -> Result<Activated> {
    gateway.catalogue.undo_change(&gateway.policy_turn(&request.policy).await, request).await
}

pub async fn entries(gateway: Context, ListEntries { policy, tool }: ListEntries) -> Result<ToolEntries> {
    // An edit is built on this, so it counts a save that the watcher has yet to see.
    let active = gateway.catalogue.current_policy(&gateway.policy_turn(&policy).await, &policy, None).await?;
    let mut words = gateway.words(&active.policy, &active.row.id).of(tool.as_deref().unwrap_or_default());
    words.retain(|clause| tool.is_some() || clause.kind == ClauseKind::General);
    let reading = tokio::task::spawn_blocking(move || {
        let (policy, tool) = (&active.policy, tool.as_deref());
        ToolEntries {
            revision: active.row.revision,
            editable: active.dialect == Dialect::Json,
            entries: policy.entries(tool).into_iter().map(shown_entry).collect(),
            all_tools: tool.iter().flat_map(|_| policy.entries(None)).map(shown_entry).collect(),
            limits: tool.map(|tool| policy.other_limits(tool)).unwrap_or_default(),
            control: tool.map(|tool| shown_control(policy.control(tool).control)),
            own_limit: tool.and_then(|tool| policy.own_limit(tool)).map(shown_control),
            words,
        }
    });
    reading.await.map_err(Error::failed)
}

pub async fn read_values(_: Context, ReadValues { conditions, schema }: ReadValues) -> Result<Vec<RuleCondition>> {
    let reading = tokio::task::spawn_blocking(move || toolbooth_catalogue::read_values(conditions, schema.as_deref()));
    reading.await.map_err(Error::failed)?
}

pub async fn read_count(_: Context, ReadCount { text }: ReadCount) -> Result<u64> {
    toolbooth_policy::whole_number(&text).map_err(Error::invalid)
}
