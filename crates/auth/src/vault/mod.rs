//! Servers' secrets: in the system keychain, or in an owner-only file where there is none.
//!
//! The keychain and the disk are asked only when a server that has secrets needs them, on a thread of its own and with
//! a deadline. So a locked keychain delays that server and nothing else. Secrets are stored under the server's
//! `vault_key`.

mod keychain;
mod known;
mod pieces;
mod secrets;
mod seen;
mod storage;
mod trouble;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::oneshot;
use toolbooth_api::Home;
use toolbooth_core::lock;
use toolbooth_risk::secrets::Secrets as Redactor;

use storage::{Storage, Unreadable};

pub use secrets::Secrets;
pub use storage::GIVE_AGAIN;

/// Time to type a password into the keychain's prompt, yet short of the minute after which clients give up.
const PATIENCE: Duration = Duration::from_secs(25);

pub struct Vault {
    home: Home,
    storage: Arc<Storage>,
    has_any: AtomicBool,
    memory: Arc<Mutex<Memory>>,
    /// Held by the one thread that works on a server's entry, even after its caller has stopped waiting.
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

struct Memory {
    secrets: HashMap<String, Secrets>,
    known: known::Known,
}

impl Vault {
    pub fn new(home: &Home) -> Self {
        let memory = Memory { secrets: HashMap::new(), known: known::Known::new(home) };
        let storage = Arc::new(Storage::open(home));
        let has_any = AtomicBool::new(!storage.ids().is_empty());
        Self { home: home.clone(), storage, has_any, memory: Arc::new(Mutex::new(memory)), turns: Mutex::default() }
    }

    pub(crate) fn home(&self) -> &Home {
        &self.home
    }

    /// Empty if the server has none. An error if it has some that cannot be read now.
    pub async fn get(&self, key: &str) -> Result<Secrets, String> {
        if let Some(secrets) = lock(&self.memory).secrets.get(key) {
            return Ok(secrets.clone());
        }
        if !self.storage.has(key) {
            return Ok(Secrets::default());
        }
        self.in_turn(key, |storage, memory, id| Ok(load(storage, memory, id)?)).await
    }

    /// As `get`, but secrets that are gone for good count as none, so that the user can give them again.
    pub async fn get_unless_lost(&self, key: &str) -> Result<Secrets, String> {
        self.in_turn(key, |storage, memory, key| match load(storage, memory, key) {
            Err(Unreadable::Lost(_)) => Ok(Secrets::default()),
            read => Ok(read?),
        })
        .await
    }

    /// Keeps them in memory alone, for a server that is still being tried.
    pub fn hold(&self, key: &str, secrets: Secrets) {
        if secrets != Secrets::default() {
            lock(&self.memory).keep(key, secrets);
        }
    }

    /// What to tell whoever has just stored these secrets, if they are not where users expect them.
    pub fn notice(&self, key: &str) -> Option<String> {
        self.storage.is_in_file(key).then(|| {
            format!(
                "No keychain was found, so its secrets are stored unencrypted, in a file in {} that only your account \
                 can read.",
                self.storage.folder().display()
            )
        })
    }

    /// Whether any secret is stored, or has been since the start. It does not touch the disk.
    pub fn has_any(&self) -> bool {
        self.has_any.load(SeqCst)
    }

    /// Every key that has secrets.
    pub fn keys(&self) -> Vec<String> {
        self.storage.ids()
    }

    /// Removes those of these that can be removed without a prompt.
    pub async fn discard(&self, keys: Vec<String>) {
        for key in keys {
            let remove = |storage: &Storage, key: &str| storage.write(key, &Secrets::default(), false);
            let _ = self
                .in_turn(&key, move |storage, _, key| storage.without_prompt(key, || remove(storage, key)).transpose())
                .await;
        }
    }

    /// Loads those of these servers' secrets that can be had without a prompt.
    pub async fn learn(&self, keys: Vec<String>) {
        for id in keys.iter().filter(|id| self.storage.has(id)) {
            let _ = self
                .in_turn(id, |storage, memory, id| {
                    Ok(storage.without_prompt(id, || load(storage, memory, id)).transpose()?)
                })
                .await;
        }
    }

    /// Whether the server has secrets. It does not ask the keychain.
    pub fn has(&self, key: &str) -> bool {
        let loaded = lock(&self.memory).secrets.get(key).map(|secrets| *secrets != Secrets::default());
        loaded.unwrap_or_else(|| self.storage.has(key))
    }

    pub async fn put(&self, key: &str, secrets: Secrets) -> Result<(), String> {
        self.put_beside(key, key, secrets).await
    }

    /// Stores the successors of the secrets under `old_key`, which stay whole. If those are in the keychain, so are these.
    pub async fn put_beside(&self, old_key: &str, key: &str, secrets: Secrets) -> Result<(), String> {
        let were_in_keychain = self.storage.is_in_keychain(old_key);
        if secrets == Secrets::default() && !self.storage.has(key) {
            lock(&self.memory).secrets.remove(key);
            return Ok(());
        }
        self.has_any.store(true, SeqCst);
        let values = secrets.to_redact();
        self.in_turn(key, move |storage, memory, id| {
            storage.write(id, &secrets, were_in_keychain)?;
            lock(memory).keep(id, secrets);
            Ok(())
        })
        .await?;
        // So they are redacted even while a locked keychain keeps them from being read.
        self.note_seen(values).await;
        Ok(())
    }

    /// Changes what is stored, with no other change in between. The change holds in memory even if it cannot be
    /// saved, since a token that has been rotated cannot be had again.
    pub async fn update(&self, key: &str, change: impl FnOnce(&mut Secrets)) -> Result<(), String> {
        let loaded = self.get(key).await?;
        {
            let mut memory = lock(&self.memory);
            let before = memory.secrets.get(key).cloned().unwrap_or(loaded);
            let mut after = before.clone();
            change(&mut after);
            if after == before {
                return Ok(());
            }
            memory.keep(key, after);
            self.has_any.store(true, SeqCst);
        }
        self.in_turn(key, |storage, memory, id| storage.write(id, &load(storage, memory, id)?, false)).await
    }

    pub async fn remove(&self, key: &str) -> Result<(), String> {
        self.put(key, Secrets::default()).await
    }

    /// Completes "Secrets: …". It does not ask the keychain.
    pub fn describe(&self) -> String {
        let files = format!("in owner-only files in {}, as no keychain was found", self.storage.folder().display());
        match self.storage.count() {
            (0, 0) => "none stored".into(),
            (_, 0) => "in the system keychain".into(),
            (0, _) => files,
            (_, filed) => format!("in the system keychain, but those of {filed} server(s) are {files}"),
        }
    }

    /// Tries the keychain with an entry of its own.
    pub async fn check(&self) -> Result<String, String> {
        self.in_turn("", |storage, _, _| storage.check()).await
    }

    /// Knows every secret that has been loaded so far.
    pub fn known(&self) -> Arc<Redactor> {
        lock(&self.memory).known.redactor()
    }

    /// Has these values from a server's entry redacted from now on, also after a restart.
    pub async fn note_seen(&self, values: Vec<String>) {
        let saving = lock(&self.memory).known.note_seen(values);
        saving.await;
    }

    async fn in_turn<T: Send + 'static>(
        &self,
        key: &str,
        work: impl FnOnce(&Storage, &Mutex<Memory>, &str) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        // On macOS prompts are turned off for the whole process, so nothing else may use the keychain meanwhile.
        let queue = if cfg!(target_os = "macos") { "" } else { key };
        let turn = lock(&self.turns).entry(queue.into()).or_default().clone();
        let (storage, memory, id) = (self.storage.clone(), self.memory.clone(), key.to_owned());
        let attempt = async {
            let (turn, (sender, result)) = (turn.lock_owned().await, oneshot::channel());
            // Not the runtime's pool: stopping would wait for a thread that waits for the user.
            let thread = std::thread::Builder::new().name("vault".into()).spawn(move || {
                let _ = sender.send(work(&storage, &memory, &id));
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
    for id in vault.storage.ids() {
        vault.remove(&id).await?;
    }
    Ok(())
}

fn load(storage: &Storage, memory: &Mutex<Memory>, id: &str) -> Result<Secrets, Unreadable> {
    if let Some(secrets) = lock(memory).secrets.get(id) {
        return Ok(secrets.clone());
    }
    let secrets = storage.read(id)?;
    lock(memory).keep(id, secrets.clone());
    Ok(secrets)
}

impl Memory {
    fn keep(&mut self, id: &str, secrets: Secrets) {
        self.known.keep(id, &secrets);
        self.secrets.insert(id.into(), secrets);
    }
}
