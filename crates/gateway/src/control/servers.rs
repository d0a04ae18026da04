//! Adding, listing and removing servers.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use toolbooth_api::{self as api, AddServer, Error, GetServerLog, GetSnippets, ListServers, LogLine, NewLaunch};
use toolbooth_api::{RefreshServer, RemoveServer, Result, Snippet};
use toolbooth_clients::without_secrets;
use toolbooth_store::{Launch, ServerRow};

use super::{Context, Routes};
use crate::server::Server;
use crate::vault::Secrets;
use crate::{Gateway, remote};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(add);
    routes.add(remove);
    routes.add(refresh);
    routes.add(snippets);
    routes.add(log);
}

fn describe(gateway: &Gateway, server: &Server) -> api::Server {
    let connections = gateway.connections.all().iter().filter(|connection| connection.server.id == server.id).count();
    let registry = gateway.registry();
    api::Server {
        id: server.id.clone(),
        name: server.name.clone(),
        launch: match server.launch.clone() {
            Launch::Local { command, env, .. } => api::Launch::Local { command, env },
            Launch::Remote { url, headers } => api::Launch::Remote { url, headers },
        },
        tools: server.tools().iter().len(),
        connections,
        clients: registry.grants_of(&server.id).map(|grant| grant.client.clone()).collect(),
        fault: server.fault(),
        policy_broken: registry.policies.get(&server.policy).is_some_and(|policy| !policy.problems().is_empty()),
    }
}

async fn list(gateway: Context, _: ListServers) -> Result<Vec<api::Server>> {
    let mut servers: Vec<_> = gateway.registry().servers.values().cloned().collect();
    servers.sort_by_cached_key(|server| server.name.to_lowercase());
    Ok(servers.iter().map(|server| describe(&gateway, server)).collect())
}

pub async fn add(
    gateway: Context,
    AddServer { name, launch, unchecked, surroundings }: AddServer,
) -> Result<api::Server> {
    gateway.check_free(&name)?;
    let (launch, secrets) = split(launch, surroundings.as_ref().map(|place| place.directory.clone()))?;
    let id = Gateway::new_server_id();
    gateway.vault.put(&id, secrets).await.map_err(Error::failed)?;
    let added = async {
        let row =
            ServerRow { id: id.clone(), name: name.clone(), policy: String::new(), launch: launch.clone(), created: 0 };
        let found = if unchecked {
            None
        } else {
            Some(gateway.probe(&Arc::new(Server::new(row, &HashMap::new())), surroundings).await)
        };
        // Signing in needs a server to sign in to.
        if let Some(Err(error)) = found.as_ref().filter(|_| !gateway.remotes.needs_login(&id)) {
            return Err(Error::failed(format!("`{name}` was not added. {error}")));
        }
        let server = gateway.register(&gateway.turn().await, id.clone(), &name, launch).await?;
        match found {
            Some(Ok(found)) => gateway.learn(&server, found).await,
            Some(Err(error)) => gateway.set_fault(&server, Some(&error.message)),
            None => {}
        }
        Ok(describe(&gateway, &server))
    };
    let added = added.await;
    if added.is_err() {
        let _ = gateway.vault.remove(&id).await;
    }
    added
}

/// Parts what the database may hold from what only the keychain may.
fn split(launch: NewLaunch, directory: Option<String>) -> Result<(Launch, Secrets)> {
    let (mut command, env) = match launch {
        NewLaunch::Local { command, env } => (command, env),
        NewLaunch::Line { line, env } => words_of(&line, env)?,
        NewLaunch::Remote { url, headers } => {
            remote::validate(&url, &headers).map_err(Error::invalid)?;
            let shown = without_secrets(std::slice::from_ref(&url)).concat();
            let launch = Launch::Remote { url: shown.clone(), headers: headers.keys().cloned().collect() };
            return Ok((launch, Secrets { url: (shown != url).then_some(url), headers, ..Default::default() }));
        }
    };
    if let Some(name) = env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        return Err(Error::invalid(format!("`{name}` cannot name a variable. Write each as NAME=VALUE.")));
    }
    let program = command.first_mut().filter(|program| !program.is_empty());
    let program =
        program.ok_or_else(|| Error::invalid("The command is empty. Give the program that starts the server."))?;
    // Each client starts it from a folder of its own.
    if let Some(directory) = directory.as_ref().filter(|_| program.contains('/') && Path::new(program).is_relative()) {
        *program =
            Path::new(directory).join(&program).components().collect::<std::path::PathBuf>().display().to_string();
    }
    let shown = without_secrets(&command);
    let redacted = shown != command;
    let launch = Launch::Local { command: shown, redacted, directory, env: env.keys().cloned().collect() };
    Ok((launch, Secrets { command: redacted.then_some(command), env, ..Default::default() }))
}

/// Reads a line as a shell would, as far as quotes, `~` and leading `NAME=VALUE` go.
fn words_of(line: &str, mut env: BTreeMap<String, String>) -> Result<(Vec<String>, BTreeMap<String, String>)> {
    let words =
        shlex::split(line).ok_or_else(|| Error::invalid("The command has a quote that is never closed. Close it."))?;
    let home = std::env::home_dir().unwrap_or_default();
    let expand = |word: String| match word.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{}{rest}", home.display()),
        _ => word,
    };
    let mut command = Vec::new();
    for word in words {
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match word.split_once('=').filter(|(name, _)| command.is_empty() && is_name(name)) {
            Some((name, value)) => drop(env.insert(name.into(), value.into())),
            None => command.push(expand(word)),
        }
    }
    Ok((command, env))
}

async fn remove(gateway: Context, RemoveServer { server }: RemoveServer) -> Result<()> {
    let turn = gateway.turn().await;
    let server = gateway.registry().server(&server)?;
    gateway.unregister(&turn, &server).await
}

async fn refresh(gateway: Context, RefreshServer { server, surroundings }: RefreshServer) -> Result<api::Server> {
    let server = gateway.registry().server(&server)?;
    gateway.refresh(&server, surroundings).await?;
    Ok(describe(&gateway, &server))
}

async fn snippets(gateway: Context, GetSnippets { server }: GetSnippets) -> Result<Vec<Snippet>> {
    let server = gateway.registry().server(&server)?;
    let snippets = toolbooth_clients::snippets(&crate::clients::launcher(&gateway.home)?, &server.name);
    Ok(snippets
        .into_iter()
        .map(|snippet| Snippet { client: snippet.client, place: snippet.place, text: snippet.text })
        .collect())
}

async fn log(gateway: Context, GetServerLog { server }: GetServerLog) -> Result<Vec<LogLine>> {
    let lines = gateway.registry().server(&server)?.log();
    Ok(lines.into_iter().map(|line| LogLine { text: gateway.redact(&line.text), ..line }).collect())
}
