//! Reading and changing policies.

pub(super) mod baseline;
pub(super) mod clauses;
mod edits;
pub(super) mod entries;
pub(super) mod find;
mod learn;
mod past;
mod replay;
pub(super) mod words;

use std::sync::Arc;
use std::time::Duration;

use toolbooth_api::{Activated, CheckPolicy, ConvertPolicy, DiffPolicy, Error, ErrorCode, GetPolicy};
use toolbooth_api::{ListPolicies, ListReadyPolicies, ListRevisions, PolicyInfo, PolicyText, Problem, ReadyPolicy};
use toolbooth_api::{PolicyDiff, RestorePolicy, Result, Revision, SetPolicy};
use toolbooth_catalogue::{Active, Draft, check_name, near, parse, problems};
use toolbooth_policy::READY;

use self::find::{current, editable, stored, unpack};
use super::{Context, Routes};
use crate::Gateway;

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(get);
    routes.add(set);
    routes.add(check);
    routes.add(edits::edit);
    routes.add(edits::preview);
    routes.add(edits::undo);
    routes.add(convert);
    routes.add(log);
    routes.add(restore);
    routes.add(ready);
    routes.add(diff);
    routes.add(entries::entries);
    routes.add(entries::read_values);
    routes.add(entries::read_count);
    routes.add(replay::replay);
    routes.add(learn::learn);
}

async fn list(gateway: Context, _: ListPolicies) -> Result<Vec<PolicyInfo>> {
    let describe = |active: &Arc<Active>| PolicyInfo {
        name: active.row.name.clone(),
        path: gateway.catalogue.policy_path(&active.row).display().to_string(),
        revision: active.row.revision,
        observing: active.policy.observes(),
        problems: active.problems(),
    };
    let mut policies: Vec<_> = gateway.catalogue.registry().policies.values().map(describe).collect();
    policies.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(policies)
}

async fn get(gateway: Context, GetPolicy { policy, revision }: GetPolicy) -> Result<PolicyText> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    let text = match revision {
        Some(number) => stored_text(&gateway, &active, number).await?,
        None => active.text.clone(),
    };
    let path = gateway.catalogue.policy_path(&active.row);
    let is_broken = revision.is_none() && !active.problems().is_empty();
    let unsaved = if is_broken { gateway.catalogue.read_policy_file(&active.row).await.ok() } else { None };
    let broken = match unsaved {
        Some(content) => {
            parse(content).await.1.err().map(|rejected| rejected.text).filter(|text| !text.trim().is_empty())
        }
        None => None,
    };
    Ok(PolicyText { path: path.display().to_string(), revision: revision.unwrap_or(active.row.revision), text, broken })
}

async fn set(gateway: Context, SetPolicy { policy, content, base, new }: SetPolicy) -> Result<Activated> {
    let (label, content) = unpack(&policy, content)?;
    let turn = gateway.policy_turn(&policy).await;
    match current(&gateway, &turn, &policy, base).await {
        Err(error) if error.code == ErrorCode::NotFound && base.is_none() => check_new(&gateway, &policy, new)?,
        found => drop(found?),
    }
    gateway.catalogue.activate(&turn, &policy, Draft { content, label: &label, source: "set" }).await
}

/// A policy under a mistyped name would protect nothing, and say nothing of it.
fn check_new(gateway: &Gateway, name: &str, meant: bool) -> Result<()> {
    check_name("policy", name)?;
    match near(name, gateway.catalogue.registry().policies.values().map(|active| &active.row.name)) {
        Some(near) if !meant => Err(Error::not_found(format!(
            "There is no server or policy named `{name}`. Did you mean `{near}`? In a terminal, --new makes a new policy of this name."
        ))),
        _ => Ok(()),
    }
}

async fn check(gateway: Context, CheckPolicy { policy, text }: CheckPolicy) -> Result<Vec<Problem>> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    Ok(match parse(text.into_bytes()).await.1 {
        Ok(parsed) => gateway.catalogue.policy_warnings(&active.row.id, &parsed, &policy),
        Err(rejected) => problems(&rejected, &policy),
    })
}

async fn convert(gateway: Context, ConvertPolicy { policy, base }: ConvertPolicy) -> Result<Activated> {
    let turn = gateway.policy_turn(&policy).await;
    let active = editable(&gateway, &turn, &policy, Some(base)).await?;
    let content = match parse(active.content.clone()).await {
        (_, Ok(parsed)) if parsed.dialect == toolbooth_policy::Dialect::Yaml => {
            toolbooth_policy::to_json(&parsed).into_bytes()
        }
        (content, _) => content,
    };
    gateway.catalogue.activate(&turn, &policy, Draft { content, label: &policy, source: "convert" }).await
}

async fn log(gateway: Context, ListRevisions { policy }: ListRevisions) -> Result<Vec<Revision>> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    gateway.catalogue.store.revisions(active.row.id.clone()).await.map_err(Error::failed)
}

async fn diff(gateway: Context, DiffPolicy { policy, from, to }: DiffPolicy) -> Result<PolicyDiff> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    let to = to.unwrap_or(active.row.revision);
    let from = from.unwrap_or(to.saturating_sub(1));
    let new = stored_text(&gateway, &active, to).await?;
    let old = if from == 0 { String::new() } else { stored_text(&gateway, &active, from).await? };
    let comparing = tokio::task::spawn_blocking(move || {
        let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n").replace('\r', "\n"));
        // Past the deadline the diff is coarser, not wrong.
        similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&old, &new).unified_diff().to_string()
    });
    Ok(PolicyDiff { from, to, text: comparing.await.map_err(Error::failed)? })
}

async fn restore(gateway: Context, RestorePolicy { policy, revision, base }: RestorePolicy) -> Result<Activated> {
    let turn = gateway.policy_turn(&policy).await;
    let active = current(&gateway, &turn, &policy, base).await?;
    let content = stored(&gateway, &active, revision).await?;
    let content = gateway.catalogue.first_rules(&active, revision).await?.unwrap_or(content);
    gateway.catalogue.activate(&turn, &policy, Draft { content, label: &policy, source: "restore" }).await
}

async fn ready(_: Context, _: ListReadyPolicies) -> Result<Vec<ReadyPolicy>> {
    Ok(READY
        .iter()
        .map(|ready| ReadyPolicy { name: ready.name.into(), summary: ready.summary.into(), text: ready.text.into() })
        .collect())
}

async fn stored_text(gateway: &Gateway, active: &Active, number: i64) -> Result<String> {
    Ok(parse(stored(gateway, active, number).await?).await.1.map_or_else(|bad| bad.text, |good| good.text))
}
