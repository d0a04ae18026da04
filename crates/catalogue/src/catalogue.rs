//! The catalogue's state, and the turns that its changes take.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::{OwnedMutexGuard, watch};
use tokio::time::Instant;
use toolbooth_api::{Error, Home, Result};
use toolbooth_auth::{Accounts, Vault};
use toolbooth_core::{Feed, Topic, lock};
use toolbooth_policy::Policy;
use toolbooth_store::{PolicyRow, Store};

use crate::active::Active;
use crate::disk::Disk;
use crate::locks::Locks;
use crate::registry::Registry;
use crate::reserved::{RESERVED, Unstored};
use crate::settings::Settings;

/// Its plain locks are held for a lookup, and never across a wait. No call waits for a turn.
pub struct Catalogue {
    pub home: Home,
    pub store: Store,
    pub vault: Arc<Vault>,
    pub accounts: Accounts,
    pub feed: Feed,
    pub settings: Settings,
    registry: Mutex<Registry>,
    /// What `status` shows as wrong, by subject.
    warnings: Mutex<BTreeMap<&'static str, String>>,
    turn: tokio::sync::Mutex<()>,
    /// By the policy's name.
    policy_turns: Locks<String>,
    pub(crate) disk: Disk,
    /// The reserved policies that are not in the database yet.
    pub(crate) unstored: tokio::sync::Mutex<Vec<Unstored>>,
    /// Saves of policies' files that have not settled, by policy id, each with when it was first seen.
    pub(crate) unsettled: Mutex<HashMap<String, (Instant, Arc<Active>)>>,
    /// Sends when something in the policies' folder has changed.
    pub(crate) folder_changes: watch::Sender<()>,
}

/// Proof that its holder alone is changing the registry, in the database and in memory.
pub struct Turn<'a> {
    _guard: tokio::sync::MutexGuard<'a, ()>,
}

/// Proof that its holder alone is changing one policy. That policy's file may be slow, so it keeps no other waiting.
/// Take it before a [`Turn`], never after.
pub struct PolicyTurn {
    _guard: OwnedMutexGuard<()>,
    /// The lock lets its holder loosen the policy.
    pub trusted: bool,
}

impl PolicyTurn {
    pub fn trusting(self, trusted: bool) -> Self {
        Self { trusted, ..self }
    }
}

impl Catalogue {
    pub fn new(home: Home, store: Store, mut stored: toolbooth_store::Catalogue) -> Self {
        let vault = Arc::new(Vault::new(&home));
        let unstored: Vec<_> = RESERVED.into_iter().filter_map(|reserved| reserved.ensure(&mut stored)).collect();
        let settings = Settings::new(std::mem::take(&mut stored.settings));
        let namesakes =
            RESERVED.into_iter().filter_map(|reserved| Some((reserved.name, settings.text(reserved.namesake)?)));
        Self {
            registry: Mutex::new(Registry::new(stored, namesakes.collect())),
            unstored: unstored.into(),
            settings,
            accounts: Accounts::new(vault.clone()),
            feed: Feed::default(),
            warnings: Mutex::default(),
            turn: Default::default(),
            policy_turns: Locks::default(),
            disk: Disk::default(),
            unsettled: Mutex::default(),
            folder_changes: watch::Sender::new(()),
            vault,
            store,
            home,
        }
    }

    pub fn registry(&self) -> MutexGuard<'_, Registry> {
        lock(&self.registry)
    }

    pub async fn turn(&self) -> Turn<'_> {
        Turn { _guard: self.turn.lock().await }
    }

    /// It is trusted unless the lock is on.
    pub async fn policy_turn(&self, name: &str) -> PolicyTurn {
        PolicyTurn { _guard: self.policy_turns.lock(name.into()).await, trusted: !self.settings.is_locked() }
    }

    pub fn policy_path(&self, row: &PolicyRow) -> PathBuf {
        self.home.policies().join(&row.file)
    }

    /// In force at once, so that a pause holds even when the database cannot be written.
    pub async fn put_setting(&self, key: &str, value: Option<String>) -> Result<()> {
        self.settings.set(key, value.clone());
        self.feed.changed(Topic::Status);
        let stored = self.store.put_setting(key.into(), value).await;
        stored.map_err(|error| Error::failed(format!("This holds only until the gateway stops. {error}")))
    }

    /// Sets or clears a standing warning.
    pub fn warn(&self, subject: &'static str, message: Option<String>) {
        let old = match &message {
            Some(message) => lock(&self.warnings).insert(subject, message.clone()),
            None => lock(&self.warnings).remove(subject),
        };
        if old != message {
            message.inspect(|message| tracing::warn!("{message}"));
            self.feed.changed(Topic::Status);
        }
    }

    /// By subject.
    pub fn warnings(&self) -> BTreeMap<&'static str, String> {
        lock(&self.warnings).clone()
    }

    pub fn redact(&self, text: &str) -> String {
        self.vault.known().redact(text).into_owned()
    }

    /// Tells of the team's baseline that is now in force.
    pub fn set_baseline(&self, baseline: Option<Arc<Policy>>) {
        self.registry().baseline = baseline;
        self.rules_changed();
    }

    /// Something has changed that decides calls, or which tools a client is shown.
    pub(crate) fn rules_changed(&self) {
        [Topic::Rules, Topic::Servers, Topic::Status].into_iter().for_each(|topic| self.feed.changed(topic));
    }
}
