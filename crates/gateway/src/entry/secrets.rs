//! Learns the secrets in servers' entries before a call can bring one into the history.

use std::time::Duration;

use tokio::sync::OnceCell;
use toolbooth_clients::{Clients, Machine};
use toolbooth_risk::secrets::in_entry;

use crate::Gateway;

/// A client's file may lie on a drive that does not answer.
const READING: Duration = Duration::from_secs(3);

/// Takes in the variables and the command that a client has really given its server, with placeholders filled in.
pub async fn note_surroundings(gateway: &Gateway, environment: &[(String, String)], command: &[String]) {
    let named = environment.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    gateway.catalogue.vault.note_seen(in_entry(named, command)).await;
}

/// Once. The clients' watcher reads the same files, but a gateway's first call may come before its first look.
pub async fn note_entries(gateway: &Gateway) {
    static DONE: OnceCell<()> = OnceCell::const_new();
    let read = async || {
        let state_folder = gateway.catalogue.home.path().into();
        let reading = tokio::task::spawn_blocking(move || {
            let clients = Clients { machine: Machine::this().ok()?, state_folder, proxy_port: None };
            let has_protected = !clients.recorded_files().is_empty();
            has_protected.then(|| clients.secret_values(&Default::default()).ok())?
        });
        if let Ok(Ok(Some(values))) = tokio::time::timeout(READING, reading).await {
            gateway.catalogue.vault.note_seen(values).await;
        }
    };
    DONE.get_or_init(read).await;
}
