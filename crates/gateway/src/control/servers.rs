//! Adding, listing, editing and removing servers.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, is_separator};
use std::sync::Arc;

use toolbooth_api::{self as api, AddServer, Error, GetServerLog, GetSnippets, ListServers, LogLine, NewLaunch};
use toolbooth_api::{EditServer, RefreshServer, RemoveServer, Result, SetDisabled, Snippet, Topic};
use toolbooth_clients::{Platform, without_secrets};
use toolbooth_store::{Launch, ServerRow};

use super::{Context, Routes};
use crate::record::PlainSecrets;
use crate::server::Server;
use crate::vault::Secrets;
use crate::{Gateway, record, remote};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(add);
    routes.add(edit);
    routes.add(disable);
    routes.add(remove);
    routes.add(refresh);
    routes.add(snippets);
    routes.add(log);
    record::routes(routes);
}

async fn describe(gateway: &Gateway, server: &Server) -> Result<api::Server> {
    describe_with(gateway, server, &gateway.plain_secrets().await).await
}

async fn describe_with(gateway: &Gateway, server: &Server, plain: &PlainSecrets) -> Result<api::Server> {
    // The grade does not depend on the kind of sign-in, so the keychain need not be asked.
    let grades = gateway.grades(server, &gateway.posture(server, plain, false)).await?;
    let unreviewed = gateway.pending_changes(server).await?.len();
    let connections = gateway.connections.all().iter().filter(|connection| connection.server.id == server.id).count();
    let registry = gateway.registry();
    Ok(api::Server {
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
        needs_login: server.fault().is_some() && gateway.remotes.needs_login(&server.id),
        policy_broken: registry.policies.get(&server.policy).is_some_and(|policy| !policy.problems().is_empty()),
        disabled: server.is_disabled(),
        grade: grades.map(|grades| grades.with_policy.letter),
        unreviewed,
    })
}

async fn list(gateway: Context, _: ListServers) -> Result<Vec<api::Server>> {
    let mut servers: Vec<_> = gateway.registry().servers.values().cloned().collect();
    servers.sort_by_cached_key(|server| server.name.to_lowercase());
    let (plain, mut described) = (gateway.plain_secrets().await, Vec::new());
    for server in servers {
        described.push(describe_with(&gateway, &server, &plain).await?);
    }
    Ok(described)
}

pub async fn add(
    gateway: Context,
    AddServer { name, launch, unchecked, surroundings, preset }: AddServer,
) -> Result<api::Server> {
    gateway.check_free(&name)?;
    let (launch, secrets) = split(launch, surroundings.as_ref().map(|place| place.directory.clone()))?;
    let id = Gateway::new_server_id();
    gateway.vault.put(&id, secrets).await.map_err(Error::failed)?;
    let added = async {
        let row =
            ServerRow { id: id.clone(), name: name.clone(), policy: String::new(), launch: launch.clone(), created: 0 };
        let trial = Arc::new(Server::new(row, &HashMap::new()));
        let found = if unchecked { None } else { Some(gateway.probe(&trial, surroundings).await) };
        // Signing in needs a server to sign in to.
        if let Some(Err(error)) = found.as_ref().filter(|_| !gateway.remotes.needs_login(&id)) {
            return Err(Error::new(api::ErrorCode::Unreachable, format!("`{name}` was not added. {error}")));
        }
        let preset = preset.unwrap_or(gateway.settings.preset());
        let server = gateway.register_on(&gateway.turn().await, id.clone(), &name, launch, preset).await?;
        trial.log().iter().for_each(|line| server.add_to_log(&line.text));
        match found {
            Some(Ok(found)) => gateway.learn(&server, found).await,
            Some(Err(error)) => gateway.set_fault(&server, Some(&error.message)),
            None => {}
        }
        Ok(server)
    };
    let added = added.await;
    if added.is_err() {
        let _ = gateway.vault.remove(&id).await;
    }
    describe(&gateway, added?.as_ref()).await
}

async fn edit(gateway: Context, EditServer { server, launch, keep, surroundings }: EditServer) -> Result<api::Server> {
    let old = gateway.registry().server(&server)?;
    let stored = gateway.vault.get(&old.id).await.map_err(Error::failed)?;
    let directory = surroundings.as_ref().map(|place| place.directory.clone()).or_else(|| match &old.launch {
        Launch::Local { directory, .. } => directory.clone(),
        Launch::Remote { .. } => None,
    });
    let (launch, mut secrets) = split(with_kept(launch, &keep, &old.launch, &stored)?, directory)?;
    if let (Launch::Remote { url, .. }, Launch::Remote { url: old_url, .. }) = (&launch, &old.launch) {
        secrets.login = stored.login.clone().filter(|_| url == old_url);
    }
    // The secrets are away while the launch changes, so that neither launch can get the other's.
    gateway.vault.remove(&old.id).await.map_err(Error::failed)?;
    let replaced = replace_launch(&gateway, &old, launch).await;
    if gateway.registry().servers.contains_key(&old.id) {
        let put = gateway.vault.put(&old.id, if replaced.is_ok() { secrets } else { stored }).await;
        put.map_err(|cause| Error::failed(format!("The secrets could not be stored, so give them again. {cause}")))?;
    }
    let server = replaced?;
    // A failure becomes the server's fault.
    let _ = gateway.refresh(&server, surroundings).await;
    describe(&gateway, &server).await
}

async fn replace_launch(gateway: &Gateway, old: &Arc<Server>, launch: Launch) -> Result<Arc<Server>> {
    let _turn = gateway.turn().await;
    if !Arc::ptr_eq(old, &gateway.registry().server(&old.name)?) {
        return Err(Error::new(api::ErrorCode::Conflict, "The server was edited meanwhile. Look at it again."));
    }
    gateway.store.set_launch(old.id.clone(), &launch).await.map_err(Error::failed)?;
    let server = Arc::new(old.with_launch(launch));
    gateway.registry().servers.insert(server.id.clone(), server.clone());
    let cause = format!("The server `{}` was edited in Toolbooth, so this connection to it has ended.", server.name);
    gateway.connections.close(&cause, |connection| connection.server.id == server.id);
    gateway.events.changed(Topic::Servers);
    Ok(server)
}

/// The edited launch, with the stored values that the user cannot see put back in.
fn with_kept(launch: NewLaunch, keep: &[String], old: &Launch, stored: &Secrets) -> Result<NewLaunch> {
    let add_kept = |mut given: BTreeMap<String, String>, stored: &BTreeMap<String, String>| {
        for name in keep {
            let missing =
                || Error::invalid(format!("No `{name}` is stored that this launch may keep. Give its value."));
            given.entry(name.clone()).or_insert(stored.get(name).ok_or_else(missing)?.clone());
        }
        Ok::<_, Error>(given)
    };
    let (command, env) = match launch {
        NewLaunch::Local { command, env } => (command, env),
        NewLaunch::Line { line, env } => words_of(&line, env)?,
        NewLaunch::Remote { url, headers } => {
            let old_url = if let Launch::Remote { url, .. } = old { url.as_str() } else { "" };
            let origin = |url| url::Url::parse(url).ok().map(|url| url.origin());
            // A header was given for one host, and goes to no other.
            let kept = Some(stored.headers.clone()).filter(|_| origin(&url) == origin(old_url)).unwrap_or_default();
            let url = stored.url.clone().filter(|_| url == old_url).unwrap_or(url);
            check_whole(&url)?;
            return Ok(NewLaunch::Remote { url, headers: add_kept(headers, &kept)? });
        }
    };
    let is_same = matches!(old, Launch::Local { command: shown, .. } if *shown == command);
    let command = stored.command.clone().filter(|_| is_same).unwrap_or(command);
    command.iter().try_for_each(|word| check_whole(word))?;
    Ok(NewLaunch::Local { command, env: add_kept(env, &stored.env)? })
}

fn check_whole(word: &str) -> Result<()> {
    if word.contains("[hidden]") || word.contains("[redacted") {
        return Err(Error::invalid("The launch has a placeholder where a secret was. Write the secret in its place."));
    }
    Ok(())
}

async fn disable(gateway: Context, SetDisabled { server, disabled }: SetDisabled) -> Result<api::Server> {
    let server = gateway.registry().server(&server)?;
    gateway.set_disabled(&server, disabled).await?;
    describe(&gateway, &server).await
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
    if let Some(directory) =
        directory.as_ref().filter(|_| program.contains(is_separator) && Path::new(program).is_relative())
    {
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
    let words = split_line(line, Platform::THIS)
        .ok_or_else(|| Error::invalid("The command has a quote that is never closed. Close it."))?;
    let home = std::env::home_dir().unwrap_or_default();
    let expand = |word: String| match word.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(is_separator) => format!("{}{rest}", home.display()),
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

fn split_line(line: &str, platform: Platform) -> Option<Vec<String>> {
    if platform != Platform::Windows {
        return shlex::split(line);
    }
    // A backslash parts folders there and escapes nothing, so a character that no command can hold stands in for it.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

async fn remove(gateway: Context, RemoveServer { server }: RemoveServer) -> Result<()> {
    let turn = gateway.turn().await;
    let server = gateway.registry().server(&server)?;
    gateway.unregister(&turn, &server).await
}

async fn refresh(gateway: Context, RefreshServer { server, surroundings }: RefreshServer) -> Result<api::Server> {
    let server = gateway.registry().server(&server)?;
    gateway.refresh(&server, surroundings).await?;
    describe(&gateway, &server).await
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = split_line(r#""C:\Program Files\node.exe" \\host\server.js "D:\a b\""#, Platform::Windows);
        assert_eq!(words.unwrap(), [r"C:\Program Files\node.exe", r"\\host\server.js", r"D:\a b\"]);
        assert_eq!(split_line(r"run a\ b", Platform::Linux).unwrap(), ["run", "a b"]);
    }
}
