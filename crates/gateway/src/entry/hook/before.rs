//! Brings a call that a hook announces to the checkpoint.

use std::sync::Arc;

use toolbooth_checkpoint::{Call, Host, Next, Refusal};
use toolbooth_core::{Subject, aside, lock};
use toolbooth_hooks::{Answer, Event, policy_tool};

use super::route::{self, Route};
use crate::Gateway;
use crate::host::{Agent, CallState, TrackedCall, builtin_call};

const HIDDEN: &str = "Toolbooth stopped this call. The user's policy does not allow this tool. Do not work around it.";

pub async fn decide(gateway: &Gateway, agent: &Agent, tracked: &TrackedCall, event: &Event, arguments: &str) -> Answer {
    let deciding = || async {
        let (state, verdict) = match admit(gateway, agent, event, arguments).await {
            Ok(state) => (state, Ok(())),
            Err(Refusal::Hidden) => (CallState::Refused, Err(HIDDEN.into())),
            Err(Refusal::Stopped(why)) => (CallState::Refused, Err(why)),
        };
        *lock(&tracked.state) = state;
        verdict
    };
    tracked.verdict.get_or_init(deciding).await.clone().map_or_else(Answer::Deny, |()| Answer::NoOpinion)
}

async fn admit(gateway: &Gateway, agent: &Agent, event: &Event, arguments: &str) -> Result<CallState, Refusal> {
    let call = || aside(arguments.len(), || call_of(agent, event, arguments));
    let is_paused = gateway.checkpoint.pauses.cover(&agent.connection.caller);
    match route::of(gateway, agent, event) {
        Route::Protected => Ok(CallState::Protected),
        // In doubt, it is better to stop a call twice than to let it pass a pause or a hazard.
        Route::Unsure { requests, is_unlikely }
            if !is_paused && (!is_unlikely || would_run(gateway, agent, call()).await) =>
        {
            Ok(CallState::Unsure(call().into(), requests))
        }
        _ => gateway.checkpoint.admit(agent.connection.clone(), call(), drop).await.map(CallState::Running),
    }
}

async fn would_run(gateway: &Gateway, agent: &Agent, call: Call) -> bool {
    let (host, call) = (&*agent.connection, Arc::new(call));
    let Some(standing) = host.standing(&call) else { return false };
    let case = gateway.checkpoint.gather(host, &call, standing).await;
    gateway.checkpoint.try_out(&call, &case, None).next == Next::Run
}

fn call_of(agent: &Agent, event: &Event, arguments: &str) -> Call {
    let caller = agent.connection.caller.clone();
    let mut builtin = builtin_call(&caller.client, &event.tool, arguments, event.directory.clone().map(Into::into));
    builtin.iter_mut().for_each(|builtin| builtin.unprotected.clone_from(&event.server));
    let tool = policy_tool(builtin.as_ref().and_then(|builtin| builtin.kind).filter(|_| event.server.is_none()));
    let mut call = Call::new(caller, Subject::Tool, "tools/call".into(), tool.into(), arguments.into());
    call.builtin = builtin;
    call
}
