//! A server as the app and the command line show it.

use toolbooth_api::{self as api, Result};
use toolbooth_catalogue::{PlainSecrets, Server};
use toolbooth_servers::clients;
use toolbooth_store::Launch;

use crate::control::Context;

/// What the clients' files say, read once for any number of servers.
pub struct InFiles {
    secrets: PlainSecrets,
    /// A server's name, and that of a client which reaches it directly.
    bypasses: Vec<(String, String)>,
}

impl InFiles {
    pub async fn read(gateway: &Context) -> Self {
        let (secrets, bypasses) = tokio::join!(gateway.catalogue.plain_secrets(), clients::bypasses(&gateway.servers));
        Self { secrets, bypasses }
    }
}

pub async fn describe(gateway: &Context, server: &Server) -> Result<api::Server> {
    describe_with(gateway, server, &InFiles::read(gateway).await).await
}

pub async fn describe_with(gateway: &Context, server: &Server, files: &InFiles) -> Result<api::Server> {
    let bypasses = files.bypasses.iter().filter(|(name, _)| *name == server.name);
    let standing = gateway.servers.standing(server, &files.bypasses).await;
    // The grade does not depend on the kind of sign-in, so the keychain need not be asked.
    let grades = gateway
        .catalogue
        .grades(server, &gateway.catalogue.posture(server, &files.secrets, false), standing.confinement())
        .await?;
    let unreviewed = gateway.catalogue.pending_changes(server).await?.len();
    let connections = gateway.connections.all().iter().filter(|connection| connection.server.id == server.id).count();
    let fault = server.fault().map(|fault| gateway.worded(fault));
    let registry = gateway.catalogue.registry();
    let own = registry.policies.get(&server.policy);
    let clients: Vec<_> = registry.grants_of(&server.id).map(|grant| grant.client.clone()).collect();
    let is_observed = |client: &&String| registry.policy_for(server, client).is_some_and(|its| its.policy.observes());
    Ok(api::Server {
        id: server.id.clone(),
        name: server.name.clone(),
        launch: match server.launch.clone() {
            Launch::Local { command, env, cwd, .. } => api::Launch::Local { command, env, cwd },
            Launch::Remote { url, headers, .. } => api::Launch::Remote { url, headers },
        },
        tools: server.tools().iter().len(),
        connections,
        observes: own.is_some_and(|own| own.policy.observes()),
        observed_clients: clients.iter().filter(is_observed).cloned().collect(),
        clients,
        bypassed_by: bypasses.map(|(_, client)| client.clone()).collect(),
        needs_login: fault.is_some() && gateway.catalogue.accounts.needs_login(&server.id),
        fault,
        policy_broken: own.is_some_and(|own| !own.problems().is_empty()),
        // The second revision is the first rules fitted to the tools, or else the user's first change.
        inherited: server.inherited.origin().filter(|_| own.is_some_and(|own| own.row.revision <= 2)),
        disabled: server.is_disabled(),
        sandbox: standing.state,
        grade: grades.map(|grades| grades.with_policy.letter),
        unreviewed,
    })
}
