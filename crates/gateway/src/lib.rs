//! The gateway: the checkpoint that every call passes, and the only owner of policies, counters and approvals.
//!
//! `serve` opens the state folder and the sockets. `connectors` and `proxy` bring calls to `checkpoint`; `control`
//! serves the app and the command line. It all runs on one thread, beside the database's writer.

mod advice;
mod app;
mod approvals;
mod checkpoint;
mod clients;
mod connectors;
mod control;
mod events;
mod guards;
mod history;
mod launch;
mod lock;
mod log;
mod pauses;
mod policies;
mod preview;
mod proxy;
mod record;
mod registry;
mod remote;
mod serve;
mod server;
mod settings;
mod sockets;
mod tools;
mod vault;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use tokio::time::Instant;
use toolbooth_api::{Home, Topic};
use toolbooth_mcp::lock;
use toolbooth_policy::Counters;
use toolbooth_store::Store;

pub use policies::{problem, read_bounded};
pub use serve::serve;
pub use vault::forget_secrets;

/// The locks here are plain ones, held for a lookup or a decision and never across a wait.
struct Gateway {
    home: Home,
    /// The state folder, with its links resolved.
    real_home: std::path::PathBuf,
    store: Store,
    registry: Mutex<registry::Registry>,
    counters: Mutex<Counters>,
    settings: settings::Settings,
    approvals: approvals::Approvals,
    passes: approvals::Passes,
    pauses: pauses::Pauses,
    lock_requests: lock::Requests,
    guards: guards::Guards,
    own_places: guards::OwnPlaces,
    /// Saves of policies' files that have not settled, by policy id, each with when it was first seen.
    unsettled: Mutex<HashMap<String, (Instant, Arc<policies::Active>)>>,
    connections: checkpoint::Connections,
    events: events::Events,
    vault: Arc<vault::Vault>,
    remotes: Arc<remote::Remotes>,
    proxy: proxy::Proxy,
    /// Changes to servers, policies and grants take turns here, since each spans a file, the database and memory.
    /// No call waits for it.
    changing: tokio::sync::Mutex<()>,
    /// What `status` shows as wrong, by subject.
    warnings: Mutex<BTreeMap<&'static str, String>>,
    /// Whoever must tidy up before the gateway exits holds a receiver until it has.
    stopping: watch::Sender<bool>,
}

impl Gateway {
    /// Sets or clears a standing warning.
    fn warn(&self, subject: &'static str, message: Option<String>) {
        let mut warnings = lock(&self.warnings);
        if warnings.get(subject) == message.as_ref() {
            return;
        }
        match message {
            Some(message) => {
                log::note(&message);
                warnings.insert(subject, message)
            }
            None => warnings.remove(subject),
        };
        self.events.changed(Topic::Status);
    }

    /// A time on the store's clock, as the wall clock would show it.
    fn wall_time(&self, time: i64) -> i64 {
        time - self.store.clock() + toolbooth_store::now()
    }

    fn redact(&self, text: &str) -> String {
        self.vault.known().redact(text).into_owned()
    }
}
