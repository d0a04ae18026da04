//! Showing and changing a server's sandbox.

use std::sync::Arc;
use std::time::Duration;

use toolbooth_api::{
    self as api, ChangeSandbox, GetSandbox, ProposeSandbox, RemoveSandbox, RestartInSandbox, Result, Sandbox,
    SandboxProposal, Topic,
};
use toolbooth_checkpoint::{Call, Caller};
use toolbooth_core::Subject;
use toolbooth_mcp::checkpoint::Ruling;
use toolbooth_servers::confine;

use crate::control::{Context, Routes};
use crate::host::Program;

/// A server is given a few seconds to end, and is looked for this often meanwhile.
const ENDING: (u32, Duration) = (50, Duration::from_millis(100));

pub fn routes(routes: &mut Routes) {
    routes.add(get);
    routes.add(propose);
    routes.add(change);
    routes.add(remove);
    routes.add(restart);
}

fn worded(gateway: &Context, sandbox: Sandbox) -> Sandbox {
    Sandbox { fault: sandbox.fault.map(|fault| gateway.worded(fault)), ..sandbox }
}

async fn get(gateway: Context, GetSandbox { server }: GetSandbox) -> Result<Sandbox> {
    let server = gateway.catalogue.registry().server(&server)?;
    Ok(worded(&gateway, confine::describe(&gateway.servers, &server, None).await?))
}

async fn propose(gateway: Context, ProposeSandbox { server, surroundings }: ProposeSandbox) -> Result<SandboxProposal> {
    let server = gateway.catalogue.registry().server(&server)?;
    let (program, connections) = (&Arc::new(Program::new(&server, None, &[])), &gateway.connections);
    let read = |past: api::Call, tool| {
        let project = past.project.map(Into::into);
        let caller = Caller::new(String::new(), server.id.clone(), server.name.clone(), past.client, project);
        let call = Call::new(caller.stateless().into(), Subject::Tool, past.method, past.tool, past.arguments.into());
        async move { program.look(&call.into(), Some(tool), Vec::new(), &connections.own_places).await.reading }
    };
    toolbooth_servers::propose::propose(&gateway.servers, &server, surroundings, read).await
}

async fn change(gateway: Context, request: ChangeSandbox) -> Result<Sandbox> {
    let changed = confine::change(&gateway.servers, request, gateway.is_trusted(), |what| gateway.note(what)).await?;
    Ok(worded(&gateway, changed))
}

async fn remove(gateway: Context, RemoveSandbox { server }: RemoveSandbox) -> Result<Sandbox> {
    confine::remove(&gateway.servers, &server, |what| gateway.note(what)).await
}

async fn restart(gateway: Context, RestartInSandbox { server }: RestartInSandbox) -> Result<Sandbox> {
    let server = gateway.catalogue.registry().server(&server)?;
    let needs_restart = async || gateway.servers.standing(&server, &[]).await.needs_restart;
    if needs_restart().await {
        let connections = gateway.connections.all();
        connections.iter().filter(|open| open.server.id == server.id).for_each(|open| open.send(Ruling::Restart));
    }
    for _ in 0..ENDING.0 {
        if !needs_restart().await {
            break;
        }
        tokio::time::sleep(ENDING.1).await;
    }
    gateway.catalogue.feed.changed(Topic::Servers);
    let mut sandbox = worded(&gateway, confine::describe(&gateway.servers, &server, None).await?);
    if sandbox.needs_restart {
        sandbox.gaps.push(
            "That client has not called since the gateway started, so it is out of reach. Restart the client.".into(),
        );
    }
    Ok(sandbox)
}
