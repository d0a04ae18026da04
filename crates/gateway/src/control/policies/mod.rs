//! Reading and changing policies.

mod edits;
mod past;

use std::sync::Arc;

use toolbooth_api::{Activated, CheckPolicy, ConvertPolicy, DiffPolicy, Error, GetPolicy};
use toolbooth_api::{ListPolicies, ListReadyPolicies, ListRevisions, PolicyInfo, PolicyText, Problem, ReadyPolicy};
use toolbooth_api::{PolicyDiff, RestorePolicy, Result, Revision, SetPolicy};
use toolbooth_catalogue::{Active, parse, problems};
use toolbooth_policy::READY;

use super::{Context, Routes};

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
    routes.add(edits::entries);
    routes.add(edits::read_values);
    routes.add(edits::read_count);
    routes.add(past::replay);
    routes.add(past::learn);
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

async fn get(gateway: Context, request: GetPolicy) -> Result<PolicyText> {
    gateway.catalogue.policy_text(request).await
}

async fn set(gateway: Context, request: SetPolicy) -> Result<Activated> {
    gateway.catalogue.set_policy(&gateway.policy_turn(&request.policy).await, request).await
}

async fn convert(gateway: Context, request: ConvertPolicy) -> Result<Activated> {
    gateway.catalogue.convert_policy(&gateway.policy_turn(&request.policy).await, request).await
}

async fn restore(gateway: Context, request: RestorePolicy) -> Result<Activated> {
    gateway.catalogue.restore_policy(&gateway.policy_turn(&request.policy).await, request).await
}

async fn diff(gateway: Context, request: DiffPolicy) -> Result<PolicyDiff> {
    gateway.catalogue.diff_policy(request).await
}

async fn check(gateway: Context, CheckPolicy { policy, text }: CheckPolicy) -> Result<Vec<Problem>> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    Ok(match parse(text.into_bytes()).await.1 {
        Ok(parsed) => gateway.catalogue.policy_warnings(&active.row.id, &parsed, &policy),
        Err(rejected) => problems(&rejected, &policy),
    })
}

async fn log(gateway: Context, ListRevisions { policy }: ListRevisions) -> Result<Vec<Revision>> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    gateway.catalogue.store.revisions(active.row.id.clone()).await.map_err(Error::failed)
}

async fn ready(_: Context, _: ListReadyPolicies) -> Result<Vec<ReadyPolicy>> {
    Ok(READY
        .iter()
        .map(|ready| ReadyPolicy { name: ready.name.into(), summary: ready.summary.into(), text: ready.text.into() })
        .collect())
}
