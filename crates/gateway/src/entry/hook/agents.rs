//! Finds the agent that an event comes from, and notices when it has gone.

use std::sync::Arc;
use std::time::Duration;

use toolbooth_checkpoint::{Caller, Session};
use toolbooth_core::{Topic, lock};
use toolbooth_hooks::Event;

use crate::Gateway;
use crate::host::{Agent, Program};

const MAX_AGENTS: usize = 256;
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub async fn of(gateway: &Arc<Gateway>, event: &Event) -> Arc<Agent> {
    let client = event.client.label();
    let session = event.session.clone().unwrap_or_else(|| format!("{client}-{}", event.process.unwrap_or_default()));
    // The same after a restart, so that its counters, passes and pause go on.
    let id = blake3::hash(format!("{client} {session}").as_bytes()).to_hex()[..16].to_owned();
    let (agent, crowded_out) = {
        let mut agents = lock(&gateway.agents);
        if let Some(agent) = agents.get(&id) {
            agent.hear_from(event.process);
            return agent.clone();
        }
        let server = gateway.catalogue.registry().builtin.clone();
        let began = event.began.clone().map(Into::into);
        let caller = Caller::new(id.clone(), server.id.clone(), server.name.clone(), client.into(), began);
        caller.join(Session::new(session));
        let (program, nowhere) = (Program::new(&server, None, &[]), tokio::sync::mpsc::unbounded_channel().0);
        let agent = Arc::new(Agent::new(
            event.client,
            gateway.connections.open(caller, server, program, event.process, nowhere),
        ));
        let idlest =
            agents.values().filter(|_| agents.len() >= MAX_AGENTS).min_by_key(|other| *lock(&other.heard)).cloned();
        agents.insert(id, agent.clone());
        (agent, idlest)
    };
    tokio::spawn(watch(gateway.clone(), agent.clone()));
    if let Some(other) = crowded_out {
        end(gateway, &other).await;
    }
    gateway.catalogue.feed.changed(Topic::Status);
    toolbooth_servers::clients::learn_secrets(&gateway.servers).await;
    agent
}

async fn watch(gateway: Arc<Gateway>, agent: Arc<Agent>) {
    let mut stopping = gateway.stopping.subscribe();
    while tokio::time::timeout(LOOK_EVERY, stopping.wait_for(|&stopping| stopping)).await.is_err() {
        if agent.has_ended() || !is_listed(&gateway, &agent) {
            return end(&gateway, &agent).await;
        }
        agent.give_up_overdue();
    }
    // The agent outlives a gateway that stops.
    agent.give_up_all();
}

fn is_listed(gateway: &Gateway, agent: &Arc<Agent>) -> bool {
    lock(&gateway.agents).get(&agent.connection.caller.id).is_some_and(|listed| Arc::ptr_eq(listed, agent))
}

async fn end(gateway: &Gateway, agent: &Arc<Agent>) {
    agent.give_up_all();
    if is_listed(gateway, agent) {
        lock(&gateway.agents).remove(&agent.connection.caller.id);
        gateway.connections.close(&agent.connection);
        toolbooth_answers::end_caller(&gateway.answers(), &agent.connection.caller).await;
        gateway.catalogue.feed.changed(Topic::Status);
    }
}
