//! Records how a call ended, from the event after it.

use std::time::{Duration, Instant};

use toolbooth_catalogue::BUILTIN;
use toolbooth_checkpoint::{Call, Ending, Row, Ruling};
use toolbooth_core::history::ListCalls;
use toolbooth_core::{CallId, Decision, Outcome, json, lock};
use toolbooth_effects::Reading;
use toolbooth_hooks::{Ended, Event};

use super::route;
use crate::Gateway;
use crate::host::{Agent, CallState};

/// How long the agent's next call waits for undo to note what this one changed.
const NOTING: Duration = Duration::from_secs(10);
const MOST_IN_FLIGHT: u32 = 64;
const UNJUDGED: &str =
    "It was recorded afterwards: its server is not protected, but has a name or a tool like one that is.";

pub async fn record(gateway: &Gateway, agent: &Agent, event: &Event, ended: &Ended) {
    let ending = Ending {
        outcome: ended.outcome,
        ran: ended.ran,
        result: &ended.result,
        is_whole: ended.is_whole,
        took: ended.took.map(Duration::from_millis),
    };
    let state = agent
        .find(event)
        .map(|tracked| std::mem::replace(&mut *lock(&tracked.state), CallState::Ended(Instant::now())));
    let id = match state {
        Some(CallState::Running(permit)) => {
            if let Some(noted) = permit.finish(ending) {
                let _ = tokio::time::timeout(NOTING, noted).await;
            }
            None
        }
        Some(CallState::Overdue(id)) => Some(id),
        Some(CallState::Unsure(call, requests)) if ended.ran => {
            let has_come = route::requests(gateway, event) != requests;
            // A call that failed may not have left its client.
            if has_come || ended.outcome == Outcome::Ok {
                lock(&agent.is_protected).insert(route::remembered_as(event).into(), has_come);
            }
            if has_come { None } else { record_unjudged(gateway, agent, &call).await }
        }
        Some(_) => None,
        None => from_before_a_restart(gateway, agent, event).await,
    };
    id.inspect(|id| gateway.checkpoint.ledger().write_outcome(*id, ending, Vec::new()));
}

async fn record_unjudged(gateway: &Gateway, agent: &Agent, call: &Call) -> Option<CallId> {
    let ruling = Ruling {
        decision: Decision::Allowed,
        observed: false,
        reason: None,
        message: Some(UNJUDGED.into()),
        revision: agent.connection.policy().map_or(0, |active| active.row.revision),
        charges: Vec::new(),
    };
    let (sender, written) = tokio::sync::oneshot::channel();
    gateway
        .checkpoint
        .ledger()
        .write(Row::Call(call, &Reading::default(), ruling), Box::new(|id| drop(sender.send(id))));
    written.await.ok()?.ok()
}

/// The history keeps no id of the client's, so the call is the session's newest unfinished one that fits best.
async fn from_before_a_restart(gateway: &Gateway, agent: &Agent, event: &Event) -> Option<CallId> {
    let filter = ListCalls {
        connection: Some(agent.connection.caller.id.clone()),
        server: Some(BUILTIN.into()),
        ran: Some(true),
        until: Some(agent.first_seen),
        limit: Some(MOST_IN_FLIGHT),
        ..Default::default()
    };
    let mut calls = gateway.catalogue.store.calls(filter).await.ok()?;
    calls.retain(|call| {
        call.client_tool.as_ref() == Some(&event.tool) && matches!(call.outcome, None | Some(Outcome::Unknown))
    });
    let is_same = |arguments: &str| json::digest(arguments).to_string() == event.digest;
    let as_given = |arguments: &str| json::Object::parse(arguments).unwrap_or_default().with("cwd", None);
    let same = calls.iter().find(|call| is_same(&call.arguments) || is_same(&as_given(&call.arguments)));
    same.or(calls.first()).map(|call| call.id)
}
