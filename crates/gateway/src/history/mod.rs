//! Reading the history, and keeping it within its bounds.

mod export;
mod limits;
mod upkeep;

use toolbooth_api::{
    Call, CallDetail, Error, FilterValues, FollowCalls, Followed, GetCall, GetFilterValues, GetOverview, ListCalls,
    Overview, Result, Verified, VerifyHistory,
};

pub use upkeep::start;

use crate::Gateway;
use crate::control::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(get);
    routes.add(follow);
    routes.add(values);
    routes.add(overview);
    routes.add(export::export);
    routes.add(verify);
}

async fn list(gateway: Context, filter: ListCalls) -> Result<Vec<Call>> {
    let except = undecided(&gateway, &filter);
    let mut calls = gateway.store.calls_except(filter, except).await.map_err(Error::failed)?;
    calls.iter_mut().for_each(|call| call.waiting = gateway.approvals.is_waiting(call.id));
    Ok(calls)
}

/// The calls that wait are recorded as unanswered, but fit no filter by decision.
fn undecided(gateway: &Gateway, filter: &ListCalls) -> Vec<i64> {
    let by_decision = filter.decision.as_ref().is_some_and(|decisions| !decisions.as_slice().is_empty());
    if by_decision { gateway.approvals.waiting() } else { Vec::new() }
}

async fn get(gateway: Context, GetCall { id }: GetCall) -> Result<CallDetail> {
    let missing = || {
        Error::not_found(format!("The history has no call {id}. `toolbooth history` lists the calls with their ids."))
    };
    let mut detail = gateway.store.call(id).await.map_err(Error::failed)?.ok_or_else(missing)?;
    detail.call.waiting = gateway.approvals.is_waiting(id);
    Ok(detail)
}

async fn follow(gateway: Context, request: FollowCalls) -> Result<Followed> {
    gateway.store.follow(request).await.map_err(Error::failed)
}

async fn values(gateway: Context, GetFilterValues { server }: GetFilterValues) -> Result<FilterValues> {
    gateway.store.filter_values(server).await.map_err(Error::failed)
}

async fn overview(gateway: Context, request: GetOverview) -> Result<Overview> {
    let overview = gateway.store.overview(request, gateway.approvals.waiting()).await.map_err(Error::failed)?;
    Ok(Overview { limits: limits::nearly_spent(&gateway), ..overview })
}

async fn verify(gateway: Context, _: VerifyHistory) -> Result<Verified> {
    gateway.store.verify().await.map_err(Error::failed)
}
