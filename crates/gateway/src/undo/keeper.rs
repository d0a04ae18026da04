//! Holds the store, and runs work on it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use toolbooth_catalogue::Catalogue;
use toolbooth_catalogue::settings::{DAYS, UNDO_DAYS, UNDO_FILE, UNDO_FREE, UNDO_MEGABYTES};
use toolbooth_checkpoint::home;
use toolbooth_core::{CallId, lock};
use toolbooth_undo::{Limits, Result, Store};

use super::promises::Promises;

pub struct Keeper {
    pub(super) catalogue: Arc<Catalogue>,
    /// Opened when it is first needed.
    store: Mutex<Option<Arc<Store>>>,
    /// Held while an undo is planned or carried out.
    pub turn: tokio::sync::Mutex<()>,
    /// How many calls' ends are being noted.
    pub(super) ending: watch::Sender<usize>,
    pub(super) promises: Promises,
    /// Calls that were not saved for, until the store can take a note of it.
    pub(super) skipped: Mutex<Vec<Skipped>>,
    pub(super) untidy: Notify,
    /// How many files each session changed, and when that was counted: how many of its calls had ended, and how many
    /// could no longer be undone. The app asks after every call.
    pub counts: Mutex<HashMap<String, ([usize; 2], usize)>>,
}

#[derive(Clone)]
pub struct Skipped {
    pub call: CallId,
    pub session: String,
    pub why: String,
}

impl Keeper {
    pub fn new(catalogue: Arc<Catalogue>) -> Arc<Self> {
        Arc::new(Self {
            catalogue,
            store: Mutex::default(),
            turn: Default::default(),
            ending: watch::Sender::new(0),
            promises: Promises::default(),
            skipped: Mutex::default(),
            untidy: Notify::new(),
            counts: Mutex::default(),
        })
    }

    fn folder(&self) -> PathBuf {
        self.catalogue.home.path().join("undo")
    }

    /// Whether anything was ever saved.
    pub fn is_used(&self) -> bool {
        lock(&self.store).is_some() || self.folder().exists()
    }

    pub fn limits(&self) -> Limits {
        let settings = &self.catalogue.settings;
        Limits {
            total: settings.get(&UNDO_MEGABYTES) << 20,
            file: settings.get(&UNDO_FILE) << 20,
            free: settings.get(&UNDO_FREE) << 20,
            // A call's files do not outlive its place in the history.
            age: Duration::from_secs(24 * 3600 * settings.get(&UNDO_DAYS).min(settings.get(&DAYS))),
        }
    }

    pub(super) fn is_off(&self) -> bool {
        self.catalogue.settings.get(&UNDO_MEGABYTES) == 0
    }

    /// It blocks.
    pub(super) fn store(&self) -> Result<Arc<Store>> {
        let mut store = lock(&self.store);
        match &*store {
            Some(store) => Ok(store.clone()),
            None => Ok(store.insert(Store::open(&self.folder(), home())?.into()).clone()),
        }
    }

    /// Runs the work on another thread, where it goes on even if nobody waits for it.
    pub fn with<T: Send + 'static, F: FnOnce(&Store, &Limits) -> Result<T> + Send + 'static>(
        self: &Arc<Self>,
        work: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let keeper = self.clone();
        let working = tokio::task::spawn_blocking(move || work(&*keeper.store()?, &keeper.limits()));
        async { working.await.unwrap_or_else(|error| Err(std::io::Error::other(error).into())) }
    }
}
