//! Keeps a server's sandbox, and the hosts that it blocked.

use toolbooth_api::{BlockedHost, Error, Result};
use toolbooth_core::{Topic, lock};
use toolbooth_store::now;

use crate::catalogue::Catalogue;
use crate::server::Server;
use crate::server::profile::{BLOCKED, SANDBOX};

const MAX_BLOCKED: usize = 50;
const BLOCKED_FOR: i64 = 7 * 24 * 3_600_000;

impl Server {
    /// Its profile, as JSON text.
    pub fn sandbox(&self) -> Option<String> {
        lock(&self.profile.sandbox).clone()
    }

    /// Those of the last week, newest first.
    pub fn blocked_hosts(&self) -> Vec<BlockedHost> {
        lock(&self.profile.blocked).iter().filter(|blocked| now() - blocked.time < BLOCKED_FOR).cloned().collect()
    }
}

impl Catalogue {
    /// It is in force only once it is stored, so that no restart of the gateway can undo it.
    pub async fn set_sandbox(&self, server: &Server, profile: Option<String>) -> Result<()> {
        let _in_order = server.profile.saving.lock().await;
        let note = profile.clone().unwrap_or_else(|| "null".into());
        self.store.put_note(server.id.clone(), SANDBOX, note).await.map_err(Error::failed)?;
        *lock(&server.profile.sandbox) = profile;
        self.rules_changed();
        Ok(())
    }

    /// It is shown at once, and kept by `store_blocked_hosts`.
    pub fn add_blocked_host(&self, server: &Server, host: String) {
        server.add_to_log(&format!("The sandbox blocked a connection to {host}."));
        let mut blocked = lock(&server.profile.blocked);
        blocked.retain(|other| other.host != host);
        blocked.insert(0, BlockedHost { host, time: now() });
        blocked.truncate(MAX_BLOCKED);
        self.feed.changed(Topic::Servers);
    }

    pub async fn forget_blocked_hosts(&self, server: &Server, is_allowed: impl Fn(&str) -> bool) {
        lock(&server.profile.blocked).retain(|blocked| !is_allowed(&blocked.host));
        self.store_blocked_hosts(server).await;
    }

    /// What cannot be stored is recorded again when the server next tries it.
    pub async fn store_blocked_hosts(&self, server: &Server) {
        let _in_order = server.profile.saving.lock().await;
        if let Ok(note) = serde_json::to_string(&server.blocked_hosts()) {
            let _ = self.store.put_note(server.id.clone(), BLOCKED, note).await;
        }
    }
}
