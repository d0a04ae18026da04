//! The rule that an answer for always has written in a policy, and taking it out again.

use std::sync::Arc;

use toolbooth_api::{Error, Result};
use toolbooth_catalogue::{Active, Draft, PolicyTurn};
use toolbooth_checkpoint::{Host, WrittenRule};
use toolbooth_policy::{self as policy, Edit, ListedEntry};

use crate::answers::Answers;

/// The policy with its file's latest save, ready for an edit.
pub async fn open_policy(answers: &Answers<'_, impl Host>, name: &str) -> Result<(PolicyTurn, Arc<Active>)> {
    let turn = answers.catalogue.policy_turn(name).await.trusting(answers.is_trusted);
    let active = answers.catalogue.current_policy(&turn, name, None).await?;
    if !active.problems().is_empty() {
        return Err(Error::invalid(format!(
            "The policy's file of `{name}` has a mistake, so it was not changed. Fix that first."
        )));
    }
    Ok((turn, active))
}

/// The policy as it would be without the rule for this tool. Nothing if the user has changed that rule since.
async fn without(
    answers: &Answers<'_, impl Host>,
    tool: &str,
    rule: &WrittenRule,
    active: &Active,
) -> Result<Option<Vec<u8>>> {
    let stored =
        async |number| answers.catalogue.store.revision(rule.policy_id.clone(), number).await.map_err(Error::failed);
    let (Some(before), Some(after)) = (stored(rule.revision - 1).await?, stored(rule.revision).await?) else {
        return Ok(None);
    };
    let now = &active.content;
    // Once the tool has gained other entries, the revision cannot be undone whole.
    let without_entry = || {
        let entries = |file| Some(policy::parse(file).ok()?.policy.entries(Some(tool)));
        let is_same = |one: &ListedEntry, other: &ListedEntry| (one.list, &one.entry) == (other.list, &other.entry);
        let older = entries(&before)?;
        let added = entries(&after)?.into_iter().find(|entry| !older.iter().any(|old| is_same(old, entry)))?;
        let ListedEntry { list, index, .. } = entries(now)?.into_iter().find(|entry| is_same(entry, &added))?;
        policy::edit(now, &Edit::RemoveEntry { tool: tool.into(), list, index }).ok()
    };
    let reverted =
        toolbooth_core::aside(now.len(), || policy::revert(&before, &after, now).ok().or_else(without_entry));
    Ok(reverted.filter(|content| content != now))
}

pub async fn is_still_written(answers: &Answers<'_, impl Host>, tool: &str, rule: &WrittenRule) -> Result<bool> {
    let Some(active) = answers.catalogue.registry().policies.get(&rule.policy_id).cloned() else { return Ok(false) };
    Ok(without(answers, tool, rule, &active).await?.is_some())
}

pub async fn take_back(answers: &Answers<'_, impl Host>, tool: &str, rule: &WrittenRule) -> Result<()> {
    let Some(known) = answers.catalogue.registry().policies.get(&rule.policy_id).cloned() else { return Ok(()) };
    let name = &known.row.name;
    let (turn, active) = open_policy(answers, name).await?;
    let changed = || Error::invalid(format!("That rule has been changed since. Edit it in the policy of `{name}`."));
    let content = without(answers, tool, rule, &active).await?.ok_or_else(changed)?;
    answers.catalogue.activate(&turn, name, Draft { content, label: name, source: "answer" }).await.map(drop)
}
