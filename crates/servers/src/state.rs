//! What is known of the clients' files, and the changes that are under way.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OnceCell, watch};
use tokio::task::JoinHandle;
use toolbooth_api::Result;
use toolbooth_catalogue::Catalogue;
use toolbooth_core::lock;

pub struct Servers {
    pub(crate) catalogue: Arc<Catalogue>,
    /// A running server holds a receiver, so that the gateway waits for it to end.
    pub(crate) stopping: watch::Sender<bool>,
    /// Asked at the start, since Linux gives another answer once an upgrade has replaced the file.
    pub(crate) program: PathBuf,
    pub(crate) proxy_port: Mutex<Option<u16>>,
    pub(crate) protected_files: Mutex<Arc<[PathBuf]>>,
    /// By the client's label and the server's name.
    pub(crate) holds: Mutex<BTreeMap<(String, String), Duration>>,
    /// Held while entries change. Two requests at once could give one free name to two different servers.
    pub(crate) naming: tokio::sync::Mutex<()>,
    /// Held while a sandbox changes, so that each change starts from the result of the last.
    pub(crate) confining: tokio::sync::Mutex<()>,
    /// The servers that are being tried, by name, each with the switch that calls its request off.
    pub(crate) trying: Mutex<HashMap<String, watch::Sender<bool>>>,
    /// The sign-ins that are under way or have ended, by server id.
    pub(crate) logins: Mutex<HashMap<String, Attempt>>,
    pub(crate) holds_read: OnceCell<()>,
    pub(crate) secrets_read: OnceCell<()>,
    pub(crate) shell_asked: OnceCell<()>,
}

pub struct Attempt {
    pub task: JoinHandle<()>,
    pub outcome: watch::Receiver<Option<Result<()>>>,
}

impl Servers {
    pub fn new(catalogue: Arc<Catalogue>, stopping: watch::Sender<bool>) -> Arc<Self> {
        Arc::new(Self {
            catalogue,
            stopping,
            program: std::env::current_exe().unwrap_or_default(),
            proxy_port: Mutex::default(),
            protected_files: Mutex::default(),
            holds: Mutex::default(),
            naming: Default::default(),
            confining: Default::default(),
            trying: Mutex::default(),
            logins: Mutex::default(),
            holds_read: OnceCell::new(),
            secrets_read: OnceCell::new(),
            shell_asked: OnceCell::new(),
        })
    }

    /// An entry that uses this port counts as protected. Absent while the proxy URL is not open.
    pub fn set_proxy_port(&self, port: Option<u16>) {
        *lock(&self.proxy_port) = port;
    }

    /// The real paths of the config files that hold a protected entry.
    pub fn protected_files(&self) -> Arc<[PathBuf]> {
        lock(&self.protected_files).clone()
    }

    /// How long a question may wait, where the client's entry has a timeout of its own.
    pub fn hold(&self, client: &str, server: &str) -> Option<Duration> {
        lock(&self.holds).get(&(client.into(), server.into())).copied()
    }
}
