//! Remote servers.
use std::collections::BTreeMap;
use std::sync::Arc;
use tokio::sync::mpsc;
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::upstream::{Event, Fault};
use crate::vault::Vault;

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Login;
impl Login { pub fn secrets(&self) -> Vec<&String> { Vec::new() } }
pub struct Remotes { _vault: Arc<Vault> }
#[derive(Clone)]
pub struct RemoteServer { pub id: String, pub name: String, pub url: String }
impl Remotes {
    pub fn new(vault: Arc<Vault>) -> Self { Self { _vault: vault } }
    pub async fn run(self: Arc<Self>, _server: RemoteServer, _frames: Inbox, events: mpsc::Sender<Event>) {
        let _ = events.send(Event::Closed(Fault::unreached("Remote servers are not written yet."))).await;
    }
    pub fn needs_login(&self, _server_id: &str) -> bool { false }
}
pub fn validate(_url: &str, _headers: &BTreeMap<String, String>) -> Result<(), String> { Ok(()) }
