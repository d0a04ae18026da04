//! Listing servers, and the methods that leave their launch as it is.

mod add;
mod edit;
mod split;

use toolbooth_api::{self as api, GetServerLog, GetSnippets, ListServers, LogLine};
use toolbooth_api::{AnswerOffers, ListPresetOffers, PresetOffer, RefreshServer, Result, SetDisabled, Snippet};
use toolbooth_catalogue::{PlainSecrets, Server};
use toolbooth_clients::Source;
use toolbooth_store::Launch;

pub use add::add;

use super::{Context, Routes};
use crate::clients;

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(add::add);
    routes.add(add::add_all);
    routes.add(add::cancel);
    routes.add(add::read_pasted);
    routes.add(edit::preview);
    routes.add(edit::edit);
    routes.add(edit::remove);
    routes.add(preset_offers);
    routes.add(answer_offers);
    routes.add(disable);
    routes.add(refresh);
    routes.add(snippets);
    routes.add(log);
}

/// What the clients' files say, read once for any number of servers.
struct InFiles {
    secrets: PlainSecrets,
    /// A server's name, and that of a client which reaches it directly.
    bypasses: Vec<(String, String)>,
}

impl InFiles {
    async fn read(gateway: &Context) -> Self {
        let (secrets, bypasses) = tokio::join!(gateway.catalogue.plain_secrets(), clients::bypasses(gateway));
        Self { secrets, bypasses }
    }
}

async fn describe(gateway: &Context, server: &Server) -> Result<api::Server> {
    describe_with(gateway, server, &InFiles::read(gateway).await).await
}

async fn describe_with(gateway: &Context, server: &Server, files: &InFiles) -> Result<api::Server> {
    // The grade does not depend on the kind of sign-in, so the keychain need not be asked.
    let grades = gateway.catalogue.grades(server, &gateway.catalogue.posture(server, &files.secrets, false)).await?;
    let unreviewed = gateway.catalogue.pending_changes(server).await?.len();
    let connections = gateway.connections.all().iter().filter(|connection| connection.server.id == server.id).count();
    let fault = server.fault().map(|fault| gateway.worded(fault));
    let bypasses = files.bypasses.iter().filter(|(name, _)| *name == server.name);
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
        grade: grades.map(|grades| grades.with_policy.letter),
        unreviewed,
    })
}

async fn list(gateway: Context, _: ListServers) -> Result<Vec<api::Server>> {
    let mut servers: Vec<_> = gateway.catalogue.registry().servers.values().cloned().collect();
    servers.sort_by_cached_key(|server| server.name.to_lowercase());
    let (files, mut described) = (InFiles::read(&gateway).await, Vec::new());
    for server in servers {
        described.push(describe_with(&gateway, &server, &files).await?);
    }
    Ok(described)
}

async fn preset_offers(gateway: Context, _: ListPresetOffers) -> Result<Vec<PresetOffer>> {
    gateway.catalogue.preset_offers().await
}

async fn answer_offers(gateway: Context, AnswerOffers { take }: AnswerOffers) -> Result<()> {
    for offer in take {
        let server = gateway.catalogue.registry().server(&offer.server)?;
        gateway.catalogue.take_offer(&gateway.policy_turn(&server.name).await, &server, &offer.hash).await?;
    }
    gateway.catalogue.close_offers().await
}

async fn disable(gateway: Context, SetDisabled { server, disabled }: SetDisabled) -> Result<api::Server> {
    let server = gateway.catalogue.registry().server(&server)?;
    gateway.catalogue.set_disabled(&server, disabled).await?;
    describe(&gateway, &server).await
}

async fn refresh(gateway: Context, RefreshServer { server, surroundings }: RefreshServer) -> Result<api::Server> {
    let server = gateway.catalogue.registry().server(&server)?;
    gateway.refresh(&server, surroundings).await?;
    describe(&gateway, &server).await
}

async fn snippets(gateway: Context, GetSnippets { server }: GetSnippets) -> Result<Vec<Snippet>> {
    let server = gateway.catalogue.registry().server(&server)?;
    let source = clients::source(&gateway, &server).await;
    let note = match (crate::launch::setup(&server, &source, &None, false), &source, &server.launch) {
        (Err(obstacle), ..) => Some(format!("This may not work yet. {obstacle}")),
        (_, Source::Entry(entry), Launch::Local { command, .. }) if !entry.is_just(command) => {
            let names = entry.variable_names().join(", ");
            let what = if names.is_empty() { "command and folder".into() } else { format!("variables ({names})") };
            Some(format!("The server gets its {what} from its entry in {}, so keep that entry.", entry.path))
        }
        _ => None,
    };
    let snippets = toolbooth_clients::snippets(&clients::launcher(&gateway.catalogue.home)?, &server.name).into_iter();
    Ok(snippets
        .map(|own| Snippet { client: own.client, place: own.place, text: own.text, note: note.clone() })
        .collect())
}

async fn log(gateway: Context, GetServerLog { server }: GetServerLog) -> Result<Vec<LogLine>> {
    let lines = gateway.catalogue.registry().server(&server)?.log();
    Ok(lines.into_iter().map(|line| LogLine { text: gateway.catalogue.redact(&line.text), ..line }).collect())
}
