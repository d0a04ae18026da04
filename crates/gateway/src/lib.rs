//! The gateway: the checkpoint that every call passes, and the only owner of policies, counters and approvals.
//!
//! `serve` opens the state folder and the sockets. `connectors` and `proxy` bring calls to `checkpoint`; `control`
//! serves the app and the command line. It all runs on one thread, beside the database's writer.

mod app;
mod approvals;
mod checkpoint;
mod clients;
mod connectors;
mod control;
mod guards;
mod launch;
mod log;
mod pauses;
mod preview;
mod proxy;
mod rules;
mod serve;
mod sockets;
mod upkeep;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use toolbooth_catalogue::Catalogue;
use toolbooth_policy::Counters;

pub use serve::serve;

/// The locks here are plain ones, held for a lookup or a decision and never across a wait.
struct Gateway {
    catalogue: Arc<Catalogue>,
    /// The state folder, with its links resolved.
    real_home: std::path::PathBuf,
    counters: Mutex<Counters>,
    approvals: approvals::Approvals,
    passes: approvals::Passes,
    pauses: pauses::Pauses,
    lock_requests: control::LockRequests,
    logins: control::Logins,
    guards: guards::Guards,
    own_places: guards::OwnPlaces,
    connections: checkpoint::Connections,
    proxy: proxy::Proxy,
    /// How many of the feed's subscribers are the desktop app.
    apps: AtomicUsize,
    /// Whoever must tidy up before the gateway exits holds a receiver until it has.
    stopping: watch::Sender<bool>,
}

impl Gateway {
    /// A time on the store's clock, as the wall clock would show it.
    fn wall_time(&self, time: i64) -> i64 {
        time - self.catalogue.store.clock() + toolbooth_store::now()
    }
}
