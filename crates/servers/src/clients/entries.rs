//! A registered server's entries in the clients' files: reading them, and changing them in step with the server.

use std::time::Duration;

use toolbooth_api::{FileChange, Result, Topic};
use toolbooth_catalogue::Server;
use toolbooth_clients::{Mode, Registered, ServerChange, Source};
use toolbooth_store::Launch;

use super::files::{blocking, clients, reading};
use crate::state::Servers;

/// A client's file may lie on a drive that does not answer.
const READING: Duration = Duration::from_secs(5);

pub fn registered(servers: &Servers) -> Vec<Registered> {
    let registry = servers.catalogue.registry();
    let servers = registry.servers.values().map(|server| {
        let (target, remote, names) = match &server.launch {
            Launch::Local { command, env, .. } => (command.clone(), false, env),
            Launch::Remote { url, headers, .. } => (vec![url.clone()], true, headers),
        };
        Registered { name: server.name.clone(), target, remote, has_secrets: !names.is_empty() }
    });
    servers.collect()
}

/// The entry that gives a local server its variables and folder.
pub async fn source(servers: &Servers, server: &Server) -> Source {
    let (Launch::Local { command, directory, env, .. }, Ok(clients)) = (&server.launch, clients(servers, None)) else {
        return Source::Nothing;
    };
    let (name, command, from_entry) = (server.name.clone(), command.clone(), directory.is_none() && env.is_empty());
    let read = blocking(&clients, move |clients| Ok(clients.source(&name, &command, from_entry)));
    let unread = if from_entry { Source::Gone } else { Source::Nothing };
    tokio::time::timeout(READING, read).await.ok().and_then(Result::ok).unwrap_or(unread)
}

/// Without their secrets.
pub async fn commands_of(servers: &Servers, server: &Server) -> Vec<Vec<String>> {
    let (Ok(clients), name) = (clients(servers, None), server.name.clone()) else { return Vec::new() };
    reading(&clients, move |clients| Ok(clients.commands_of(&name))).await.unwrap_or_default()
}

/// Each is a server's name, and that of a client which reaches it directly.
pub async fn bypasses(servers: &Servers) -> Vec<(String, String)> {
    let (Ok(clients), registered) = (clients(servers, None), registered(servers)) else { return Vec::new() };
    reading(&clients, move |clients| Ok(clients.bypasses(&registered))).await.unwrap_or_default()
}

pub async fn preview(servers: &Servers, server: &Server, how: ServerChange) -> Result<Vec<FileChange>> {
    change(servers, server, how, Mode::DryRun).await
}

/// Changes the server's entries and then runs `commit`, which must replace or remove the server. Unless it does, the
/// entries are put back: at once, or after a crash at the next start.
pub async fn with_entries<T>(
    servers: &Servers,
    server: &Server,
    how: Option<ServerChange>,
    commit: impl Future<Output = Result<T>>,
) -> Result<(T, Vec<FileChange>)> {
    let _naming = servers.naming.lock().await;
    let files = match how {
        Some(how) => change(servers, server, how, Mode::Write).await?,
        None => Vec::new(),
    };
    let committed = commit.await;
    settle(servers).await;
    servers.catalogue.feed.changed(Topic::Clients);
    Ok((committed?, files))
}

/// Ends the last change of entries. A server gets a new key with each edit, so its key tells whether one took place.
pub async fn settle(servers: &Servers) {
    let Ok(clients) = clients(servers, None) else { return };
    let keys: Vec<_> = servers.catalogue.registry().servers.values().map(|server| server.vault_key.clone()).collect();
    let settled = blocking(&clients, move |clients| clients.settle(|stamp| keys.iter().any(|key| key == stamp))).await;
    if let Err(error) = &settled {
        tracing::warn!("{}", error.message);
    }
    servers.catalogue.warn("entries", settled.err().map(|error| error.message));
}

async fn change(servers: &Servers, server: &Server, how: ServerChange, mode: Mode) -> Result<Vec<FileChange>> {
    // Without a home folder there are no clients' files either.
    let Ok(clients) = clients(servers, None) else { return Ok(Vec::new()) };
    // Another request may have come first, and then this one's stamp would pass for a change that was made.
    if servers.catalogue.registry().server(&server.name)?.vault_key != server.vault_key {
        return Err(toolbooth_api::Error::new(
            toolbooth_api::ErrorCode::Conflict,
            "The server was edited meanwhile. Look at it again.",
        ));
    }
    let (name, stamp) = (server.name.clone(), server.vault_key.clone());
    blocking(&clients, move |clients| clients.change_server(&name, &how, &stamp, mode)).await
}
