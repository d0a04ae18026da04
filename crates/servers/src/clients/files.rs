//! Reaches the clients' files, and knows which of them are protected.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use toolbooth_api::{Error, Home, Result, Topic};
use toolbooth_catalogue::Server;
use toolbooth_clients::{Clients, MOVING_VARIABLES, Machine, Mode, Selection};
use toolbooth_core::lock;

use crate::state::Servers;

const READING: Duration = Duration::from_secs(30);

pub fn add_protected_files(servers: &Servers, files: Vec<PathBuf>) {
    let mut known = lock(&servers.protected_files);
    *known = known.iter().cloned().chain(files).collect::<BTreeSet<_>>().into_iter().collect();
}

/// The program that clients launch, and the flags that it needs.
pub fn launcher(servers: &Servers) -> Result<Vec<String>> {
    launcher_words(servers, &clients(servers, None)?, Mode::Write).map_err(Error::from)
}

pub fn launcher_words(servers: &Servers, clients: &Clients, mode: Mode) -> toolbooth_clients::Result<Vec<String>> {
    let home = &servers.catalogue.home;
    let mut words = vec![clients.launcher(&servers.program, mode)?.display().to_string()];
    if !home.is_default() {
        words.extend(["--home".into(), home.path().display().to_string()]);
    }
    Ok(words)
}

/// Notes that a client has just connected, as the time of an empty file.
pub fn note_connection(servers: &Servers, server: &Server, client: &str) {
    let marker = marker(&servers.catalogue.home, &server.id, client);
    let feed = servers.catalogue.feed.clone();
    tokio::task::spawn_blocking(move || {
        let _ = std::fs::create_dir(marker.parent().unwrap_or(&marker));
        let _ = std::fs::File::create(&marker).and_then(|file| file.set_modified(SystemTime::now()));
        feed.changed(Topic::Clients);
    });
}

pub fn marker(home: &Home, server_id: &str, client: &str) -> PathBuf {
    home.path().join("connected").join(format!("{server_id}-{:.16}", blake3::hash(client.as_bytes()).to_hex()))
}

pub fn clients(servers: &Servers, variables: Option<BTreeMap<String, String>>) -> Result<Clients> {
    let mut machine = variables.map_or_else(Machine::this, Machine::with_variables)?;
    // A command that was given another home folder must not take the usual one for a project.
    machine.variables.retain(|name, value| name != "PWD" || std::env::home_dir() != Some(value.as_str().into()));
    Ok(Clients { machine, state_folder: servers.catalogue.home.path().into(), proxy_port: *lock(&servers.proxy_port) })
}

/// Calls go on while files are read and written.
pub async fn blocking<T: Send + 'static>(
    clients: &Clients,
    work: impl FnOnce(&Clients) -> toolbooth_clients::Result<T> + Send + 'static,
) -> Result<T> {
    let clients = clients.clone();
    Ok(tokio::task::spawn_blocking(move || work(&clients)).await.map_err(Error::failed)??)
}

/// As `blocking`, for work that only reads. The search passes over a dead drive by itself, and this covers the rest.
pub async fn reading<T: Send + 'static>(
    clients: &Clients,
    work: impl FnOnce(&Clients) -> toolbooth_clients::Result<T> + Send + 'static,
) -> Result<T> {
    let late = "The clients' files were not read within 30 s. Reconnect the drive that they are on, and try again.";
    tokio::time::timeout(READING, blocking(clients, work)).await.map_err(|_| Error::failed(late))?
}

/// Has the secrets in the entries redacted wherever they turn up.
pub async fn note_secrets(servers: &Servers, clients: &Clients, selection: &Selection) {
    let selection = selection.clone();
    if let Ok(values) = reading(clients, move |clients| clients.secret_values(&selection)).await {
        servers.catalogue.vault.note_seen(values).await;
    }
}

/// Changes what the lists of clients and servers show.
pub async fn change<T: Send + 'static>(
    servers: &Servers,
    work: impl FnOnce(&Clients) -> toolbooth_clients::Result<T> + Send + 'static,
) -> Result<T> {
    let done = blocking(&clients(servers, None)?, work).await;
    servers.catalogue.feed.changed(Topic::Clients);
    servers.catalogue.feed.changed(Topic::Servers);
    done
}

/// The clients as a caller with these variables sees them. An app that was opened from the menu has none of the
/// variables of the user's shell, so the shell is asked for them, once.
pub async fn seen_by(servers: &Servers, variables: Option<BTreeMap<String, String>>, is_app: bool) -> Result<Clients> {
    let found = clients(servers, variables)?;
    if is_app {
        let ask = async || {
            let mut in_shell = found.clone();
            in_shell.machine.variables = toolbooth_launch::login_variables(&MOVING_VARIABLES).await;
            let _ = blocking(&in_shell, Clients::remember_variables).await;
        };
        servers.shell_asked.get_or_init(ask).await;
    }
    Ok(found)
}
