//! Remote servers' credentials: stored headers, and signing in with OAuth 2.1. The transport is `toolbooth_mcp`'s.

mod account;
mod callback;
mod challenge;
mod control;
mod discovery;
mod reach;
mod sign_in;
mod tokens;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use reqwest::Client;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use tokio::sync::{OnceCell, mpsc};
use toolbooth_mcp::lock;
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::remote::http::Route;
use toolbooth_mcp::upstream::Event;
use toolbooth_store::Launch;
use url::Url;

use crate::server::Server;
use crate::vault::Vault;
use account::{ServerAccount, Standing};

pub use control::{abandon_login, routes};
pub use tokens::Login;

const MAX_HEADERS: usize = 100;

pub struct Remotes {
    vault: Arc<Vault>,
    /// Built when first needed, since that reads the system's certificates.
    clients: Mutex<HashMap<Route, Arc<OnceCell<Client>>>>,
    /// These two are by server id.
    standings: Mutex<HashMap<String, Arc<Standing>>>,
    attempts: Mutex<HashMap<String, control::Attempt>>,
}

#[derive(Clone)]
pub struct RemoteServer {
    pub id: String,
    pub name: String,
    /// As the database has it. The vault has the real one, if this is redacted.
    pub url: String,
    pub vault_key: String,
}

impl RemoteServer {
    /// Absent for a local one.
    pub fn of(server: &Server) -> Option<Self> {
        let Launch::Remote { url, .. } = &server.launch else { return None };
        Some(Self {
            id: server.id.clone(),
            name: server.name.clone(),
            url: url.clone(),
            vault_key: server.vault_key.clone(),
        })
    }
}

impl Remotes {
    pub fn new(vault: Arc<Vault>) -> Self {
        Self { vault, clients: Mutex::default(), standings: Mutex::default(), attempts: Mutex::default() }
    }

    /// The transport for `Upstream::spawn`: one session, with the stored headers and tokens.
    pub async fn run(self: Arc<Self>, server: RemoteServer, frames: Inbox, events: mpsc::Sender<Event>) {
        toolbooth_mcp::remote::run(Arc::new(self.account(server)), frames, events).await;
    }

    /// Whether its last answer was a refusal that signing in could mend.
    pub fn needs_login(&self, server_id: &str) -> bool {
        lock(&self.standings).get(server_id).is_some_and(|standing| lock(&standing.notes).needs_login)
    }

    fn account(self: &Arc<Self>, server: RemoteServer) -> ServerAccount {
        let standing = lock(&self.standings).entry(server.id.clone()).or_default().clone();
        ServerAccount { remotes: self.clone(), server, standing }
    }

    async fn client(&self, url: &Url) -> Result<Client, String> {
        let route = Route::to(url);
        let client = lock(&self.clients).entry(route).or_default().clone();
        client.get_or_try_init(|| route.client(|usual| usual)).await.cloned()
    }
}

pub fn validate(url: &str, headers: &BTreeMap<String, String>) -> Result<(), String> {
    parse(url, headers).map(drop)
}

/// No error repeats a URL or a value, which may be secret.
fn parse(url: &str, headers: &BTreeMap<String, String>) -> Result<(Url, HeaderMap), String> {
    let example = "Write it like https://example.com/mcp.";
    let url = Url::parse(url).map_err(|error| format!("The URL cannot be read: {error}. {example}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("The URL starts with neither https:// nor http://. {example}"));
    }
    if headers.len() > MAX_HEADERS {
        return Err(format!("There are more than {MAX_HEADERS} headers. Give only those that the server needs."));
    }
    let mut parsed = HeaderMap::new();
    for (name, value) in headers {
        let name = HeaderName::try_from(name.trim())
            .map_err(|_| "A header's name is empty, or has a space or other mark. Write each as 'Name: value'.")?;
        if toolbooth_mcp::remote::is_reserved(&name) {
            return Err(format!("Toolbooth sets the header `{name}` itself. Leave it out."));
        }
        let mut value = HeaderValue::try_from(value.trim())
            .map_err(|_| format!("The header `{name}` holds a line break or other control character. Remove it."))?;
        value.set_sensitive(true);
        if parsed.insert(&name, value).is_some() {
            return Err(format!("The header `{name}` is given twice. Keep one."));
        }
    }
    Ok((url, parsed))
}
