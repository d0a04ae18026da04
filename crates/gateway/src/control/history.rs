//! Reading the history, and forgetting a call.

use toolbooth_api::{
    Call, CallDetail, CountCalls, Counted, Error, ExportCalls, Exported, FilterValues, FollowCalls, Followed,
    ForgetCall, Forgotten, GetCall, GetFilterValues, GetOverview, ListCalls, Overview, Result, Topic, Verified,
    VerifyHistory,
};

use crate::Gateway;
use crate::control::{Context, Routes};

/// A shorter search is part of too many names.
const SHORTEST_NAME_PART: usize = 3;
const MAX_NAMES: usize = 3;

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(count);
    routes.add(get);
    routes.add(follow);
    routes.add(values);
    routes.add(overview);
    routes.add(export);
    routes.add(verify);
    routes.add(forget);
}

/// The calls that wait are recorded as unanswered, but fit no filter by what became of them.
fn undecided(gateway: &Gateway, filter: &ListCalls) -> Vec<i64> {
    let by_decision = filter.decision.as_ref().is_some_and(|decisions| !decisions.as_slice().is_empty());
    if by_decision || filter.ran.is_some() { gateway.checkpoint.questions.waiting() } else { Vec::new() }
}

async fn list(gateway: Context, filter: ListCalls) -> Result<Vec<Call>> {
    let except = undecided(&gateway, &filter);
    let mut calls = gateway.catalogue.store.calls_except(filter, except).await.map_err(Error::failed)?;
    calls.iter_mut().for_each(|call| call.waiting = gateway.checkpoint.questions.waiting().contains(&call.id));
    Ok(calls)
}

async fn count(gateway: Context, CountCalls { filter }: CountCalls) -> Result<Counted> {
    let (mut servers, mut clients) = (Vec::new(), Vec::new());
    if let Some(search) = &filter.search {
        let values = gateway.catalogue.store.filter_values(None).await.map_err(Error::failed)?;
        servers = if filter.server.is_none() { named_by(search, values.servers) } else { servers };
        clients = if filter.client.is_none() { named_by(search, values.clients) } else { clients };
    }
    let except = undecided(&gateway, &filter);
    let (calls, more) = gateway.catalogue.store.count(filter, except).await.map_err(Error::failed)?;
    Ok(Counted { calls, more, servers, clients })
}

/// The names that hold the search, shortest first. Case and punctuation do not count: the app spells `claude-code` as
/// "Claude Code".
fn named_by(search: &str, mut names: Vec<String>) -> Vec<String> {
    let plain = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let search = plain(search);
    let is_long = search.chars().count() >= SHORTEST_NAME_PART;
    names.retain(
        |name| if is_long { plain(name).contains(&search) } else { !search.is_empty() && plain(name) == search },
    );
    names.sort_by_key(String::len);
    names.truncate(MAX_NAMES);
    names
}

fn missing(id: i64) -> Error {
    Error::not_found(format!(
        "The history has no call {id}. In a terminal, `toolbooth history` lists the calls with their ids."
    ))
}

async fn get(gateway: Context, GetCall { id }: GetCall) -> Result<CallDetail> {
    let mut detail = gateway.catalogue.store.call(id).await.map_err(Error::failed)?.ok_or_else(|| missing(id))?;
    detail.call.waiting = gateway.checkpoint.questions.waiting().contains(&id);
    Ok(detail)
}

async fn follow(gateway: Context, request: FollowCalls) -> Result<Followed> {
    gateway.catalogue.store.follow(request).await.map_err(Error::failed)
}

async fn values(gateway: Context, GetFilterValues { server }: GetFilterValues) -> Result<FilterValues> {
    gateway.catalogue.store.filter_values(server).await.map_err(Error::failed)
}

async fn overview(gateway: Context, request: GetOverview) -> Result<Overview> {
    let overview = gateway
        .catalogue
        .store
        .overview(request, gateway.checkpoint.questions.waiting())
        .await
        .map_err(Error::failed)?;
    let callers: Vec<_> = gateway.connections.all().iter().map(|open| open.caller.clone()).collect();
    let counters = gateway.checkpoint.counters(|counters| counters.clone());
    let limits = toolbooth_explain::nearly_spent(&gateway.catalogue, &callers, &counters);
    Ok(Overview { limits, observing: observing(&gateway), ..overview })
}

fn observing(gateway: &Gateway) -> Vec<String> {
    let registry = gateway.catalogue.registry();
    let observes = |id: &String| registry.policies.get(id).is_some_and(|active| active.policy.observes());
    let servers = registry.with_builtin().filter(|server| {
        observes(&server.policy)
            || registry.grants_of(&server.id).filter_map(|grant| grant.policy.as_ref()).any(observes)
    });
    let mut names: Vec<_> = servers.map(|server| server.name.clone()).collect();
    names.sort();
    names
}

async fn export(gateway: Context, request: ExportCalls) -> Result<Exported> {
    toolbooth_moving::export_history(&gateway.catalogue, request, |filter| undecided(&gateway, filter)).await
}

async fn verify(gateway: Context, _: VerifyHistory) -> Result<Verified> {
    gateway.catalogue.store.verify().await.map_err(Error::failed)
}

async fn forget(gateway: Context, ForgetCall { id }: ForgetCall) -> Result<Forgotten> {
    if gateway.checkpoint.questions.waiting().contains(&id) {
        return Err(Error::invalid(format!("Call {id} still waits for your answer. Answer it, and then forget it.")));
    }
    let forgotten = gateway.catalogue.store.forget(id, gateway.caller_name()).await;
    gateway.catalogue.feed.changed(Topic::History);
    if matches!(forgotten, Err(toolbooth_store::Error::StillRead)) {
        crate::upkeep::finish_forgetting(&gateway);
    }
    let copies = forgotten.map_err(Error::failed)?.ok_or_else(|| missing(id))?.copies;
    gateway.undo.forget(id).await?;
    // A question that stays open for a late answer still shows the arguments.
    gateway.checkpoint.questions.drop_late(|question, _| question == id);
    Ok(Forgotten { copies: copies.iter().map(|copy| copy.display().to_string()).collect() })
}
