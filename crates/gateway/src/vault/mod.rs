//! Servers' secrets: in the system keychain, or in an owner-only file where there is none.
//!
//! The keychain is asked only when a server that has an entry there needs it, on a thread of its own and with a
//! deadline. So a locked keychain delays that server and nothing else.

mod keychain;
mod known;
mod pieces;
mod shelf;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use toolbooth_api::Home;
use toolbooth_mcp::lock;
use toolbooth_risk::secrets::Secrets as Redactor;

use crate::remote::Login;
use shelf::Shelf;

/// Time to type a password into the keychain's prompt, yet short of the minute after which clients give up.
const PATIENCE: Duration = Duration::from_secs(25);
/// Replaced values stay known for a while, since an old token may outlive its successor's arrival.
const KNOWN_PER_SERVER: usize = 256;

/// Not `Debug`, so that it cannot reach a log.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Secrets {
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    /// The real command, where the stored one is redacted.
    pub command: Option<Vec<String>>,
    /// The real URL, where the stored one is redacted.
    pub url: Option<String>,
    pub login: Option<Login>,
}

pub struct Vault {
    shelf: Shelf,
    memory: Arc<Mutex<Memory>>,
    /// Held by the one thread that works on a server's entry, even after its caller has stopped waiting.
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

#[derive(Default)]
struct Memory {
    secrets: HashMap<String, Secrets>,
    values: HashMap<String, Vec<String>>,
    redactor: Arc<Redactor>,
}

impl Vault {
    pub fn new(home: &Home) -> Self {
        Self { shelf: Shelf::new(home), memory: Arc::default(), turns: Mutex::default() }
    }

    /// Empty if the server has none. An error if it has some that cannot be read now.
    pub async fn get(&self, server_id: &str) -> Result<Secrets, String> {
        if let Some(secrets) = lock(&self.memory).secrets.get(server_id) {
            return Ok(secrets.clone());
        }
        if !self.shelf.has(server_id) {
            return Ok(Secrets::default());
        }
        self.in_turn(server_id, load).await
    }

    /// Loads those of these servers' secrets that can be had without a prompt.
    pub async fn learn(&self, server_ids: Vec<String>) {
        for id in server_ids.iter().filter(|id| self.shelf.has(id)) {
            let _ = self
                .in_turn(id, |shelf, memory, id| shelf.is_open(id).then(|| load(shelf, memory, id)).transpose())
                .await;
        }
    }

    /// Whether the server has secrets. It does not ask the keychain.
    pub fn has(&self, server_id: &str) -> bool {
        let loaded = lock(&self.memory).secrets.get(server_id).map(|secrets| *secrets != Secrets::default());
        loaded.unwrap_or_else(|| self.shelf.has(server_id))
    }

    pub async fn put(&self, server_id: &str, secrets: Secrets) -> Result<(), String> {
        if secrets == Secrets::default() && !self.shelf.has(server_id) {
            lock(&self.memory).secrets.remove(server_id);
            return Ok(());
        }
        self.in_turn(server_id, move |shelf, memory, id| {
            shelf.write(id, &secrets)?;
            lock(memory).keep(id, secrets);
            Ok(())
        })
        .await
    }

    /// Changes what is stored, with no other change in between. The change holds in memory even if it cannot be
    /// saved, since a token that has been rotated cannot be had again.
    pub async fn update(&self, server_id: &str, change: impl FnOnce(&mut Secrets)) -> Result<(), String> {
        let loaded = self.get(server_id).await?;
        {
            let mut memory = lock(&self.memory);
            let before = memory.secrets.get(server_id).cloned().unwrap_or(loaded);
            let mut after = before.clone();
            change(&mut after);
            if after == before {
                return Ok(());
            }
            memory.keep(server_id, after);
        }
        self.in_turn(server_id, |shelf, memory, id| shelf.write(id, &load(shelf, memory, id)?)).await
    }

    pub async fn remove(&self, server_id: &str) -> Result<(), String> {
        self.put(server_id, Secrets::default()).await
    }

    /// Completes "Secrets: …". It does not ask the keychain.
    pub fn describe(&self) -> String {
        let files = format!("in owner-only files in {}, as no keychain was found", self.shelf.folder().display());
        match self.shelf.count() {
            (0, 0) => "none stored".into(),
            (_, 0) => "in the system keychain".into(),
            (0, _) => files,
            (_, filed) => format!("in the system keychain, but those of {filed} server(s) are {files}"),
        }
    }

    /// Tries the keychain with an entry of its own.
    pub async fn check(&self) -> Result<String, String> {
        self.in_turn("", |shelf, _, _| shelf.check()).await
    }

    /// Knows every secret that has been loaded so far.
    pub fn known(&self) -> Arc<Redactor> {
        lock(&self.memory).redactor.clone()
    }

    async fn in_turn<T: Send + 'static>(
        &self,
        server_id: &str,
        work: impl FnOnce(&Shelf, &Mutex<Memory>, &str) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let turn = lock(&self.turns).entry(server_id.into()).or_default().clone();
        let (shelf, memory, id) = (self.shelf.clone(), self.memory.clone(), server_id.to_owned());
        let attempt = async {
            let (turn, (sender, result)) = (turn.lock_owned().await, oneshot::channel());
            // Not the runtime's pool: stopping would wait for a thread that waits for the user.
            let thread = std::thread::Builder::new().name("vault".into()).spawn(move || {
                let _ = sender.send(work(&shelf, &memory, &id));
                drop(turn);
            });
            thread.map_err(|error| format!("The secrets cannot be reached now ({error}). Try again."))?;
            result.await.map_err(|_| "The keychain failed unexpectedly. Try again.".to_owned())?
        };
        tokio::time::timeout(PATIENCE, attempt).await.unwrap_or_else(|_| {
            let seconds = PATIENCE.as_secs();
            Err(format!("The keychain did not answer in {seconds} s, and may be locked. Unlock it and try again."))
        })
    }
}

/// Deletes every server's secrets. It needs neither a gateway nor its database, and stops at the first that must stay.
pub async fn forget_secrets(home: &Home) -> Result<(), String> {
    let vault = Vault::new(home);
    for id in vault.shelf.ids() {
        vault.remove(&id).await?;
    }
    Ok(())
}

fn load(shelf: &Shelf, memory: &Mutex<Memory>, id: &str) -> Result<Secrets, String> {
    if let Some(secrets) = lock(memory).secrets.get(id) {
        return Ok(secrets.clone());
    }
    let secrets = shelf.read(id)?;
    lock(memory).keep(id, secrets.clone());
    Ok(secrets)
}

impl Memory {
    fn keep(&mut self, id: &str, secrets: Secrets) {
        let mut values = known::values(&secrets);
        let room = KNOWN_PER_SERVER.saturating_sub(values.len());
        let old = self.values.remove(id).unwrap_or_default();
        let old: Vec<_> = old.into_iter().filter(|value| !values.contains(value)).take(room).collect();
        values.extend(old);
        self.values.insert(id.into(), values);
        self.redactor = Arc::new(Redactor::new(&self.values.values().flatten().cloned().collect::<Vec<_>>()));
        self.secrets.insert(id.into(), secrets);
    }
}
