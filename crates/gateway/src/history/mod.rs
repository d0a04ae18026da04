//! Reading the history.

use toolbooth_api::{Call, CallDetail, Error, GetCall, ListCalls, Result, Verified, VerifyHistory};

use crate::control::{Context, Routes};

pub fn start(_gateway: &std::sync::Arc<crate::Gateway>) {}

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(get);
    routes.add(verify);
}

async fn list(gateway: Context, filter: ListCalls) -> Result<Vec<Call>> {
    let mut calls = gateway.store.calls(filter).await.map_err(Error::failed)?;
    calls.iter_mut().for_each(|call| call.waiting = gateway.approvals.is_waiting(call.id));
    Ok(calls)
}

async fn get(gateway: Context, GetCall { id }: GetCall) -> Result<CallDetail> {
    let missing = || {
        Error::not_found(format!("The history has no call {id}. `toolbooth history` lists the calls with their ids."))
    };
    let mut detail = gateway.store.call(id).await.map_err(Error::failed)?.ok_or_else(missing)?;
    detail.call.waiting = gateway.approvals.is_waiting(id);
    Ok(detail)
}

async fn verify(gateway: Context, _: VerifyHistory) -> Result<Verified> {
    gateway.store.verify().await.map_err(Error::failed)
}
