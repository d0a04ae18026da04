//! Reaches the clients' files, and knows which of them are protected.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use toolbooth_api::{Error, Home, Result, Topic};
use toolbooth_catalogue::Server;
use toolbooth_clients::{Clients, Machine, Mode, Selection};
use toolbooth_core::lock;

use crate::Gateway;
use crate::host::PROTECTED_FILES;

const READING: Duration = Duration::from_secs(30);

/// Asked at the start, since Linux gives another answer once an upgrade has replaced the file.
pub static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_exe().unwrap_or_default());

pub fn add_protected_files(files: Vec<PathBuf>) {
    let mut known = lock(&PROTECTED_FILES);
    *known = known.iter().cloned().chain(files).collect::<BTreeSet<_>>().into_iter().collect();
}

/// The program that clients launch, and the flags that it needs.
pub fn launcher(home: &Home) -> Result<Vec<String>> {
    launcher_words(&clients_in(home, None)?, home, Mode::Write).map_err(Error::from)
}

pub fn launcher_words(clients: &Clients, home: &Home, mode: Mode) -> toolbooth_clients::Result<Vec<String>> {
    let mut words = vec![clients.launcher(&PROGRAM, mode)?.display().to_string()];
    if !home.is_default() {
        words.extend(["--home".into(), home.path().display().to_string()]);
    }
    Ok(words)
}

/// Notes that a client has just connected, as the time of an empty file.
pub fn note_connection(gateway: &Gateway, server: &Server, client: &str) {
    let marker = marker(&gateway.catalogue.home, &server.id, client);
    let feed = gateway.catalogue.feed.clone();
    tokio::task::spawn_blocking(move || {
        let _ = std::fs::create_dir(marker.parent().unwrap_or(&marker));
        let _ = std::fs::File::create(&marker).and_then(|file| file.set_modified(SystemTime::now()));
        feed.changed(Topic::Clients);
    });
}

pub fn marker(home: &Home, server_id: &str, client: &str) -> PathBuf {
    home.path().join("connected").join(format!("{server_id}-{:.16}", blake3::hash(client.as_bytes()).to_hex()))
}

pub fn clients(gateway: &Gateway, variables: Option<BTreeMap<String, String>>) -> Result<Clients> {
    Ok(Clients { proxy_port: gateway.proxy.port().ok(), ..clients_in(&gateway.catalogue.home, variables)? })
}

fn clients_in(home: &Home, variables: Option<BTreeMap<String, String>>) -> Result<Clients> {
    let mut machine = variables.map_or_else(Machine::this, Machine::with_variables)?;
    // A command that was given another home folder must not take the usual one for a project.
    machine.variables.retain(|name, value| name != "PWD" || std::env::home_dir() != Some(value.as_str().into()));
    Ok(Clients { machine, state_folder: home.path().into(), proxy_port: None })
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
pub async fn note_secrets(gateway: &Gateway, clients: &Clients, selection: &Selection) {
    let selection = selection.clone();
    if let Ok(values) = reading(clients, move |clients| clients.secret_values(&selection)).await {
        gateway.catalogue.vault.note_seen(values).await;
    }
}
