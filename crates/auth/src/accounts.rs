//! One account for each remote server, which all connections to that server share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use toolbooth_core::lock;

use crate::account::{RemoteServer, ServerAccount, Shared};
use crate::http::HttpClients;
use crate::vault::Vault;

pub struct Accounts {
    vault: Arc<Vault>,
    http: Arc<HttpClients>,
    /// By server id.
    shared: Mutex<HashMap<String, Arc<Shared>>>,
}

impl Accounts {
    pub fn new(vault: Arc<Vault>) -> Self {
        Self { http: HttpClients::new(vault.home().clone()).into(), vault, shared: Mutex::default() }
    }

    pub fn of(&self, server: RemoteServer) -> ServerAccount {
        let shared = lock(&self.shared).entry(server.id.clone()).or_default().clone();
        ServerAccount { vault: self.vault.clone(), http: self.http.clone(), server, shared }
    }

    /// Whether the server's last answer was a refusal that signing in could mend.
    pub fn needs_login(&self, server_id: &str) -> bool {
        lock(&self.shared).get(server_id).is_some_and(|shared| lock(&shared.refusals).needs_login)
    }
}
