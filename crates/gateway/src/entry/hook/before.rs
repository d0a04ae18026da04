//! Brings a call that a hook announces to the checkpoint.

use std::path::Path;
use std::sync::Arc;

use toolbooth_checkpoint::{BuiltinCall, Call, Host, Next, Refusal};
use toolbooth_core::json::{self, Object};
use toolbooth_core::{Subject, aside, lock};
use toolbooth_effects::Builtin;
use toolbooth_hooks::{Answer, Event, policy_tool};

use super::route::{self, Route};
use crate::Gateway;
use crate::host::{Agent, CallState, TrackedCall, builtin_call};

const HIDDEN: &str = "Toolbooth stopped this call. A policy does not allow this tool. Do not work around it.";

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
        _ => {
            gateway.checkpoint.admit(agent.connection.clone(), call(), drop).await.map(Box::new).map(CallState::Running)
        }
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
    let moved = builtin.as_ref().and_then(|builtin| with_folder(builtin, caller.directory.as_deref(), arguments));
    let arguments = moved.as_deref().unwrap_or(arguments).into();
    let mut call = Call::new(caller, Subject::Tool, "tools/call".into(), tool.into(), arguments);
    call.builtin = builtin;
    call
}

/// The arguments with `cwd`, if the agent has left the folder where it began and they do not show where the call acts.
/// The history and the question then name that folder, and a yes to this exact call holds only there.
fn with_folder(builtin: &BuiltinCall, began: Option<&Path>, arguments: &str) -> Option<String> {
    let folder = builtin.directory.as_deref().filter(|folder| Some(*folder) != began)?;
    let given = Object::parse(arguments)?;
    let is_absolute = |key: &str| given.string(key).is_some_and(|path| Path::new(&*path).is_absolute());
    let shows_place = ["file_path", "filePath", "notebook_path", "path"].into_iter().any(is_absolute)
        || ["cwd", "workdir", "dir_path", "working_directory"].into_iter().any(|key| given.given(key).is_some());
    let uses_folder =
        builtin.unprotected.is_none() && !matches!(builtin.kind, None | Some(Builtin::Fetch | Builtin::Other));
    (uses_folder && !shows_place).then(|| given.with("cwd", Some(&json::quote(&folder.to_string_lossy()))))
}
