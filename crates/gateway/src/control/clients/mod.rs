//! Listing, protecting and restoring the AI clients on this machine.

pub mod hooks;
mod protect;
mod secrets;
mod variables;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use toolbooth_api::{AddProject, ClientEntry, ClientList, FileChange, LastConnected, ListClients, RemoveProject};
use toolbooth_api::{ListMergeLifts, RestoreClients, Result, Topic};
use toolbooth_catalogue::Server;
use toolbooth_clients::{Clients, Mode};
use toolbooth_store::Launch;

use crate::Gateway;
use crate::clients::files::{blocking, clients, marker, note_secrets, reading};
use crate::clients::{WARNING, keychain, marks};
use crate::control::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(hooks::list);
    routes.add(hooks::decline);
    routes.add(protect::protect);
    routes.add(restore);
    routes.add(secrets::move_secrets);
    routes.add(protect::merge);
    routes.add(merge_lifts);
    routes.add(add_project);
    routes.add(remove_project);
}

async fn list(gateway: Context, ListClients { selection, variables }: ListClients) -> Result<ClientList> {
    let servers: Vec<_> = gateway.catalogue.registry().servers.values().cloned().collect();
    let (home, clients) = (gateway.catalogue.home.clone(), variables::callers_clients(&gateway, variables).await?);
    note_secrets(&gateway, &clients, &selection).await;
    let context = gateway.clone();
    let list = reading(&clients, move |clients| {
        // Listing works on a full disk too.
        let _ = clients.remember_variables();
        let mut files =
            clients.list_explaining(&selection, &|own| Some(context.worded(marks::explain(&context, own))))?;
        files.iter_mut().flat_map(|file| &mut file.entries).for_each(|entry| follow(entry, &servers));
        let last = |client: &String, server: &String| {
            let id = &servers.iter().find(|known| known.name == *server)?.id;
            let modified = marker(&home, id, client).metadata().ok()?.modified().ok()?;
            let time = modified.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis().try_into().ok()?;
            Some(LastConnected { client: client.clone(), server: server.clone(), time })
        };
        let entries = files.iter().flat_map(|file| file.entries.iter().map(move |entry| (&file.client, &entry.server)));
        let pairs: BTreeSet<_> = entries.collect();
        let connected = pairs.into_iter().filter_map(|(client, server)| last(client, server.as_ref()?)).collect();
        Ok(ClientList { files, projects: clients.projects(), connected })
    });
    let mut list = list.await?;
    for entry in list.files.iter_mut().flat_map(|file| &mut file.entries) {
        entry.reason = entry.reason.take().map(|reason| gateway.worded(reason));
    }
    gateway.catalogue.warn(WARNING, None);
    Ok(list)
}

/// An entry without a command of its own reaches what its server does, and nothing once that server is removed.
fn follow(entry: &mut ClientEntry, servers: &[Arc<Server>]) {
    let fix = match &entry.server {
        Some(name) if entry.target.is_empty() && !entry.elsewhere => {
            match servers.iter().find(|server| server.name == *name).map(|server| &server.launch) {
                Some(Launch::Local { command, .. }) => return entry.target = command.join(" "),
                Some(Launch::Remote { url, .. }) => return entry.target.clone_from(url),
                None => "Restore the entry, or add a server of that name.",
            }
        }
        // It uses the proxy URL, which holds its server's id.
        None if entry.protected && !servers.iter().any(|server| entry.target.contains(&server.id)) => {
            "Take the entry out of the file, or give it another server's URL and token."
        }
        _ => return,
    };
    (entry.protected, entry.orphaned) = (false, true);
    entry.reason = Some(format!("Its server was removed from Toolbooth, so it reaches nothing. {fix}"));
}

async fn restore(gateway: Context, RestoreClients { selection, dry_run }: RestoreClients) -> Result<Vec<FileChange>> {
    let mode = if dry_run { Mode::DryRun } else { Mode::Write };
    let clients = clients(&gateway, None)?;
    let stored = keychain::stored(&gateway, &clients).await;
    let restore = move |clients: &Clients| clients.restore(&selection, &stored, mode);
    let done = if dry_run { blocking(&clients, restore).await } else { change(&gateway, restore).await };
    let mut changes = done?;
    hooks::review(&gateway).await;
    keychain::release_returned(&gateway, &clients).await;
    toolbooth_api::note_what_stays_behind(&mut changes, |name| {
        match gateway.catalogue.registry().server(name).map(|server| server.launch.clone()) {
            Ok(Launch::Local { env, cwd, .. }) => (env, cwd),
            _ => Default::default(),
        }
    });
    Ok(changes)
}

async fn merge_lifts(gateway: Context, ListMergeLifts { from, into }: ListMergeLifts) -> Result<Vec<String>> {
    let from = gateway.catalogue.registry().server(&from)?;
    let into = gateway.catalogue.registry().server(&into)?;
    gateway.catalogue.lifted_by_merge(&from, &into).await
}

async fn add_project(gateway: Context, AddProject { folder }: AddProject) -> Result<()> {
    change(&gateway, move |clients| clients.add_project(Path::new(&folder))).await
}

async fn remove_project(gateway: Context, RemoveProject { folder }: RemoveProject) -> Result<()> {
    change(&gateway, move |clients| clients.remove_project(Path::new(&folder))).await
}

async fn change<T: Send + 'static>(
    gateway: &Gateway,
    work: impl FnOnce(&Clients) -> toolbooth_clients::Result<T> + Send + 'static,
) -> Result<T> {
    let done = blocking(&clients(gateway, None)?, work).await;
    gateway.catalogue.feed.changed(Topic::Clients);
    gateway.catalogue.feed.changed(Topic::Servers);
    done
}
