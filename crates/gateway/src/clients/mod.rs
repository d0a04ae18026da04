//! The AI clients on this machine. Their files are `toolbooth-clients`' business, and their servers the gateway's.

mod entries;
mod protect;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::SystemTime;

use toolbooth_api::{
    AddProject, ClientEntry, ClientList, FileChange, LastConnected, ListClients, RemoveProject, RestoreClients,
};
use toolbooth_api::{Error, Home, Result, Topic};
use toolbooth_clients::{Clients, Machine, Mode, Selection};
use toolbooth_mcp::lock;
use toolbooth_store::Launch;

pub use entries::{bypasses, commands_of, preview, settle, source, with_entries};

use crate::control::{Context, Routes};
use crate::server::Server;
use crate::{Gateway, log};

/// Asked at the start, since Linux gives another answer once an upgrade has replaced the file.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_exe().unwrap_or_default());

static PROTECTED_FILES: LazyLock<Mutex<Arc<[PathBuf]>>> = LazyLock::new(Mutex::default);

pub fn start(gateway: &Arc<Gateway>) {
    LazyLock::force(&PROGRAM);
    let Ok(clients) = clients(gateway, None) else { return };
    // Known before the first call, and then kept up by the watcher.
    add_protected_files(clients.recorded_files());
    let gateway = gateway.clone();
    tokio::spawn(async move {
        if let Err(error) = blocking(&clients, |clients| clients.refresh_launcher(&PROGRAM)).await {
            log::note(&error.message);
        }
        watch::watch(gateway).await;
    });
}

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(protect::protect);
    routes.add(restore);
    routes.add(protect::merge);
    routes.add(add_project);
    routes.add(remove_project);
}

/// The real paths of the config files that hold a protected entry. It reads no file.
pub fn protected_files(_: &Gateway) -> Arc<[PathBuf]> {
    lock(&PROTECTED_FILES).clone()
}

fn add_protected_files(files: Vec<PathBuf>) {
    let mut known = lock(&PROTECTED_FILES);
    *known = known.iter().cloned().chain(files).collect::<BTreeSet<_>>().into_iter().collect();
}

/// The program that clients launch, and the flags that it needs.
pub fn launcher(home: &Home) -> Result<Vec<String>> {
    launcher_words(&clients_in(home, None)?, home, Mode::Write).map_err(Error::from)
}

fn launcher_words(clients: &Clients, home: &Home, mode: Mode) -> toolbooth_clients::Result<Vec<String>> {
    let mut words = vec![clients.launcher(&PROGRAM, mode)?.display().to_string()];
    if !home.is_default() {
        words.extend(["--home".into(), home.path().display().to_string()]);
    }
    Ok(words)
}

/// Notes that a client has just connected, as the time of an empty file.
pub fn note_connection(gateway: &Gateway, server: &Server, client: &str) {
    let marker = marker(&gateway.home, &server.id, client);
    let _ = std::fs::create_dir(marker.parent().unwrap_or(&marker));
    let _ = std::fs::File::create(&marker).and_then(|file| file.set_modified(SystemTime::now()));
    gateway.events.changed(Topic::Clients);
}

fn marker(home: &Home, server_id: &str, client: &str) -> PathBuf {
    home.path().join("connected").join(format!("{server_id}-{:.16}", blake3::hash(client.as_bytes()).to_hex()))
}

async fn list(gateway: Context, ListClients { selection, variables }: ListClients) -> Result<ClientList> {
    let servers: Vec<_> = gateway.registry().servers.values().cloned().collect();
    let (home, clients) = (gateway.home.clone(), clients(&gateway, variables)?);
    note_secrets(&gateway, &clients, &selection).await;
    let list = blocking(&clients, move |clients| {
        let mut files = clients.list(&selection)?;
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
    gateway.warn(watch::WARNING, None);
    Ok(list)
}

/// Has the secrets in the entries redacted wherever they turn up.
async fn note_secrets(gateway: &Gateway, clients: &Clients, selection: &Selection) {
    let selection = selection.clone();
    if let Ok(values) = blocking(clients, move |clients| clients.secret_values(&selection)).await {
        gateway.vault.note_seen(values).await;
    }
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
    let restore = move |clients: &Clients| clients.restore(&selection, mode(dry_run));
    if dry_run { blocking(&clients(&gateway, None)?, restore).await } else { change(&gateway, restore).await }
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
    gateway.events.changed(Topic::Clients);
    gateway.events.changed(Topic::Servers);
    done
}

fn clients(gateway: &Gateway, variables: Option<BTreeMap<String, String>>) -> Result<Clients> {
    Ok(Clients { proxy_port: gateway.proxy.port().ok(), ..clients_in(&gateway.home, variables)? })
}

fn clients_in(home: &Home, variables: Option<BTreeMap<String, String>>) -> Result<Clients> {
    let machine = variables.map_or_else(Machine::this, Machine::with_variables)?;
    Ok(Clients { machine, state_folder: home.path().into(), proxy_port: None })
}

/// Calls go on while files are read and written.
async fn blocking<T: Send + 'static>(
    clients: &Clients,
    work: impl FnOnce(&Clients) -> toolbooth_clients::Result<T> + Send + 'static,
) -> Result<T> {
    let clients = clients.clone();
    Ok(tokio::task::spawn_blocking(move || work(&clients)).await.map_err(Error::failed)??)
}

fn mode(dry_run: bool) -> Mode {
    if dry_run { Mode::DryRun } else { Mode::Write }
}
