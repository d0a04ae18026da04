//! Editing and removing a server, together with the entries that launch it.

use std::collections::BTreeMap;
use std::sync::Arc;

use toolbooth_api::{EditServer, Error, FileChange, NewLaunch, PreviewChange, RemoveServer, Result};
use toolbooth_auth::Secrets;
use toolbooth_catalogue::{Server, vault_key};
use toolbooth_clients::{ServerChange, Source, is_masked};
use toolbooth_store::Launch;

use crate::saved::Saved;
use crate::state::Servers;
use crate::{clients, split};

/// An edit that has been checked, and not yet made.
struct Plan {
    old: Arc<Server>,
    launch: Launch,
    secrets: Secrets,
    /// Absent if the entries stay as they are.
    entries: Option<ServerChange>,
}

pub async fn preview(servers: &Arc<Servers>, request: PreviewChange) -> Result<Vec<FileChange>> {
    let (server, change) = match request {
        PreviewChange::Edit(edit) => plan(servers, edit).await.map(|plan| (plan.old, plan.entries))?,
        PreviewChange::Remove(remove) => (servers.catalogue.registry().server(&remove.server)?, Some(removal(&remove))),
    };
    match change {
        Some(change) => clients::preview(servers, &server, change).await,
        None => Ok(Vec::new()),
    }
}

/// The new secrets get a key of their own, which the new launch names. So until the launch is stored the old ones are
/// whole, and neither launch can ever get the other's.
pub async fn edit(servers: &Arc<Servers>, request: EditServer) -> Result<Saved> {
    let (surroundings, unchecked) = (request.surroundings.clone(), request.unchecked);
    let Plan { old, launch, secrets, entries } = plan(servers, request).await?;
    let key = vault_key(&old.id, &launch);
    servers.catalogue.vault.put_beside(&old.vault_key, &key, secrets).await.map_err(Error::failed)?;
    let replace = async { servers.catalogue.replace_launch(&servers.catalogue.turn().await, &old, launch).await };
    let replaced = clients::with_entries(servers, &old, entries, replace).await;
    // What cannot be removed now is removed at the next start.
    let _ = servers.catalogue.vault.remove(if replaced.is_ok() { &old.vault_key } else { &key }).await;
    let (server, files) = replaced?;
    if !unchecked {
        // A failure becomes the server's fault.
        let _ = servers.refresh(&server, surroundings).await;
    }
    let stays = |name: &&String| stored_names(&server.launch).iter().any(|own| own.eq_ignore_ascii_case(name));
    let gone: Vec<_> = stored_names(&old.launch).iter().filter(|name| !stays(name)).map(String::as_str).collect();
    let forgotten = (!gone.is_empty()).then(|| format!("No longer stored: {}.", gone.join(", ")));
    let notes = servers.catalogue.vault.notice(&key).into_iter().chain(forgotten).collect();
    Ok(Saved { server, files, notes })
}

pub async fn remove(servers: &Arc<Servers>, request: RemoveServer) -> Result<Vec<FileChange>> {
    let server = servers.catalogue.registry().server(&request.server)?;
    let commands = clients::commands_of(servers, &server).await;
    let unregister =
        async { servers.catalogue.unregister(&servers.catalogue.turn().await, &server, commands, Vec::new()).await };
    let ((), files) = clients::with_entries(servers, &server, Some(removal(&request)), unregister).await?;
    servers.catalogue.vault.remove(&server.vault_key).await.map_err(|cause| {
        Error::failed(format!("The server is removed, but its secrets stay until Toolbooth next starts. {cause}"))
    })?;
    Ok(files)
}

fn removal(request: &RemoveServer) -> ServerChange {
    if request.keep_entries { ServerChange::Forget } else { ServerChange::Remove }
}

async fn plan(servers: &Arc<Servers>, request: EditServer) -> Result<Plan> {
    let EditServer { server, launch, keep, forget, surroundings, cwd, .. } = request;
    let old = servers.catalogue.registry().server(&server)?;
    let stored = servers.catalogue.vault.get_unless_lost(&old.vault_key).await.map_err(Error::failed)?;
    let source = clients::source(servers, &old).await;
    let (old_folder, old_cwd) = match &old.launch {
        Launch::Local { directory, cwd, .. } => (directory.clone(), cwd.clone()),
        Launch::Remote { .. } => (None, None),
    };
    let here = surroundings.map(|place| place.directory).or(old_folder.clone()).or_else(split::home_folder);
    let mut launch = split::read_line(launch)?;
    let forget = forget.unwrap_or_default();
    // A stored value would override the entry's unseen, and be lost in a restore.
    let mut variables = BTreeMap::new();
    if let (NewLaunch::Local { env, .. }, Source::Entry(entry)) = (&mut launch, &source)
        && !clients::commands_of(servers, &old).await.is_empty()
    {
        variables.extend(env.extract_if(.., |name, _| entry.sets(name)));
    }
    if let Some(name) = forget.iter().find(|name| !stored_names(&old.launch).contains(name)) {
        return Err(Error::invalid(format!("`{server}` has no stored `{name}`. Check the name.")));
    }
    let mut keep = keep.unwrap_or_else(|| keepable(&launch, &old.launch));
    keep.retain(|name| !forget.contains(name) && !variables.contains_key(name));
    let launch = with_kept(launch, &keep, &old.launch, &stored)?;
    let is_same = is_same_command(&launch, &old.launch);
    let (mut launch, mut secrets) = split::split(launch, here, cwd.or(old_cwd).as_deref())?;
    let mut entries = None;
    match (&mut launch, &old.launch) {
        (Launch::Remote { url, .. }, Launch::Remote { url: old_url, .. }) => {
            secrets.login = stored.login.filter(|_| url == old_url);
        }
        (Launch::Remote { .. }, Launch::Local { .. }) if !clients::commands_of(servers, &old).await.is_empty() => {
            return Err(Error::invalid(format!(
                "A client's entry launches `{server}` with a command, and would go on doing so. Restore that entry, \
                 write the URL in it and protect it again."
            )));
        }
        (Launch::Local { command, redacted, directory, .. }, Launch::Local { command: shown, redacted: was, .. }) => {
            if is_same {
                // It may have parts that are hidden here, and a program that is found from its entry's folder.
                (*command, *redacted, secrets.command) = (shown.clone(), *was, stored.command);
            }
            let new = (!is_same).then(|| secrets.command.clone().unwrap_or_else(|| command.clone()));
            if new.is_some() || !variables.is_empty() {
                entries = Some(ServerChange::Command { old: shown.clone(), new, variables });
            }
            let has_entry = match &source {
                Source::Entry(entry) if !entry.is_literal() && is_same && !secrets.env.is_empty() => {
                    return Err(Error::invalid(format!(
                        "{} fills in parts of this command, so Toolbooth cannot tell it from another and would not \
                         give it stored variables. Write them in its entry, in {}.",
                        entry.client, entry.path
                    )));
                }
                Source::Entry(_) => true,
                Source::Nothing | Source::Gone => false,
            };
            if has_entry {
                *directory = old_folder;
            }
        }
        _ => {}
    }
    let (Launch::Local { edition, .. } | Launch::Remote { edition, .. }) = &mut launch;
    *edition = Some(toolbooth_core::random_id(4));
    Ok(Plan { old, launch, secrets, entries })
}

fn stored_names(launch: &Launch) -> &[String] {
    let (Launch::Local { env: names, .. } | Launch::Remote { headers: names, .. }) = launch;
    names
}

/// The stored names that the new launch may keep, and does not replace. A header was given for one host, and goes to
/// no other.
fn keepable(new: &NewLaunch, old: &Launch) -> Vec<String> {
    let origin = |url| url::Url::parse(url).ok().map(|url| url.origin());
    match (new, old) {
        (NewLaunch::Local { .. }, Launch::Local { env, .. }) => env.clone(),
        (NewLaunch::Remote { url, headers: given }, Launch::Remote { url: old_url, headers, .. })
            if origin(url) == origin(old_url) =>
        {
            let is_replaced = |name: &&String| given.keys().any(|other| other.eq_ignore_ascii_case(name));
            headers.iter().filter(|name| !is_replaced(name)).cloned().collect()
        }
        _ => Vec::new(),
    }
}

fn is_same_command(new: &NewLaunch, old: &Launch) -> bool {
    matches!((new, old), (NewLaunch::Local { command, .. }, Launch::Local { command: shown, .. }) if command == shown)
}

/// The edited launch, with the stored values that the user cannot see put back in.
fn with_kept(launch: NewLaunch, keep: &[String], old: &Launch, stored: &Secrets) -> Result<NewLaunch> {
    let allowed = keepable(&launch, old);
    let add_kept = |mut given: BTreeMap<String, String>, stored: &BTreeMap<String, String>| {
        for name in keep.iter().filter(|name| !given.contains_key(*name)).collect::<Vec<_>>() {
            let missing =
                || Error::invalid(format!("No `{name}` is stored that this launch may keep. Give its value."));
            given
                .insert(name.clone(), stored.get(name).filter(|_| allowed.contains(name)).ok_or_else(missing)?.clone());
        }
        Ok::<_, Error>(given)
    };
    let is_same = is_same_command(&launch, old);
    match launch {
        NewLaunch::Remote { url, headers } => {
            let old_url = if let Launch::Remote { url, .. } = old { url.as_str() } else { "" };
            let url = stored.url.clone().filter(|_| url == old_url).unwrap_or(url);
            check_whole(&url)?;
            Ok(NewLaunch::Remote { url, headers: add_kept(headers, &stored.headers)? })
        }
        NewLaunch::Local { command, env } => {
            command.iter().filter(|_| !is_same).try_for_each(|word| check_whole(word))?;
            Ok(NewLaunch::Local { command, env: add_kept(env, &stored.env)? })
        }
        line @ NewLaunch::Line { .. } => Ok(line),
    }
}

fn check_whole(word: &str) -> Result<()> {
    if is_masked(word) {
        return Err(Error::invalid("The launch has a placeholder where a secret was. Write the secret in its place."));
    }
    Ok(())
}
