//! Runs the script on the team's Redis, over connections that are kept, and says in plain words why it could not.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use redis::{IntoConnectionInfo, Script};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use toolbooth_auth::{Secrets, Vault};
use toolbooth_core::{lock, visible};

use super::wire::{self, Fault, Wire};

const SOURCE: &str = include_str!("count.lua");
static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(SOURCE));

/// For one run, with its wait for a connection.
const PATIENCE: Duration = Duration::from_secs(3);
/// A connection that was kept may have died unnoticed, as when a laptop has slept.
const KEPT_PATIENCE: Duration = Duration::from_secs(1);
const MAX_OPEN: usize = 32;
const MAX_KEPT: usize = 8;
const PASSWORD: &str = "REDIS_PASSWORD";
const VAULT_PREFIX: &str = "team-";
pub const WRONG_PASSWORD: &str = "does not take the stored password";
pub const UNREADABLE: &str =
    "The password of the team's Redis cannot be read. Unlock the keychain, or give it again in Settings.";

pub struct Pool {
    pub address: String,
    /// It follows from the address, so a password goes to no other server than the one it was given for.
    pub vault_key: String,
    vault: Arc<Vault>,
    room: Semaphore,
    kept: Mutex<Vec<Wire>>,
    tls: Mutex<Option<TlsConnector>>,
}

/// What the script is given.
#[derive(Default)]
pub struct Run {
    pub keys: Vec<String>,
    pub arguments: Vec<String>,
}

/// Removes every Redis's password but the one under the key `kept`.
pub async fn forget_passwords(vault: &Vault, kept: Option<String>) -> Result<(), String> {
    for key in vault.keys().into_iter().filter(|key| key.starts_with(VAULT_PREFIX) && Some(key) != kept.as_ref()) {
        vault.remove(&key).await?;
    }
    Ok(())
}

impl Pool {
    pub fn new(address: &str, vault: Arc<Vault>) -> Self {
        let (room, kept, tls) = (Semaphore::new(MAX_OPEN), Mutex::default(), Mutex::default());
        let vault_key = format!("{VAULT_PREFIX}{:.32}", blake3::hash(address.as_bytes()).to_hex());
        Self { address: address.into(), vault_key, vault, room, kept, tls }
    }

    /// An empty one removes it. The next run signs in afresh.
    pub async fn set_password(&self, password: &str) -> Result<(), String> {
        let env = (!password.is_empty()).then(|| (PASSWORD.into(), password.into())).into_iter().collect();
        self.vault.put(&self.vault_key, Secrets { env, ..Secrets::default() }).await?;
        self.close_kept();
        Ok(())
    }

    /// Whether the server says that this password is wrong. One that cannot be reached says nothing.
    pub async fn refuses(&self, password: &str) -> bool {
        let opened = timeout(PATIENCE, self.open(Some(password))).await;
        matches!(opened, Ok(Err(Fault::Refused(error))) if is_wrong_password(&error) || needs_no_password(&error))
    }

    fn close_kept(&self) {
        lock(&self.kept).clear();
    }

    /// The script's reply. It may run twice. `reached` counts the runs that the server may have carried out.
    pub async fn run(&self, mode: &str, run: &Run, reached: &AtomicU32) -> Result<String, String> {
        let mut is_at_keychain = false;
        let running = async {
            let _room = self.room.acquire().await;
            let kept = lock(&self.kept).pop();
            if let Some(wire) = kept {
                match timeout(KEPT_PATIENCE, self.run_on(wire, mode, run, reached)).await {
                    Ok(Ok(reply)) => return Ok(reply),
                    _ => self.close_kept(),
                }
            }
            is_at_keychain = true;
            let secrets = self.vault.get(&self.vault_key).await.map_err(|_| UNREADABLE.to_owned())?;
            is_at_keychain = false;
            let fresh = async {
                self.run_on(self.open(secrets.env.get(PASSWORD).map(String::as_str)).await?, mode, run, reached).await
            };
            Box::pin(fresh).await.map_err(|fault| self.explain(fault))
        };
        match timeout(PATIENCE, running).await {
            Ok(done) => done,
            Err(_) if is_at_keychain => Err(UNREADABLE.into()),
            Err(_) => Err(format!("The team's Redis at {} did not answer in {} s.", self.address, PATIENCE.as_secs())),
        }
    }

    async fn run_on(&self, mut wire: Wire, mode: &str, run: &Run, reached: &AtomicU32) -> Result<String, Fault> {
        let command = |name, script: &str| {
            let mut command = redis::cmd(name);
            command.arg(script).arg(run.keys.len()).arg(&run.keys).arg(mode).arg(&run.arguments);
            command
        };
        reached.fetch_add(1, SeqCst);
        let mut reply = wire.ask(&command("EVALSHA", SCRIPT.get_hash())).await;
        if matches!(&reply, Err(Fault::Refused(error)) if error.starts_with("NOSCRIPT")) {
            reply = wire.ask(&command("EVAL", SOURCE)).await;
        }
        match &reply {
            Ok(_) => {
                let mut kept = lock(&self.kept);
                let has_room = kept.len() < MAX_KEPT;
                kept.extend(has_room.then_some(wire));
            }
            Err(Fault::Refused(_)) => _ = reached.fetch_sub(1, SeqCst),
            Err(Fault::Broken(_)) => {}
        }
        reply
    }

    async fn open(&self, password: Option<&str>) -> Result<Wire, Fault> {
        // The `redis` crate reads a `rediss` address only if it is built to make that connection itself.
        let secure = self.address.strip_prefix("rediss:").map(|rest| format!("redis:{rest}"));
        let to = secure.as_deref().unwrap_or(&self.address).into_connection_info().map_err(std::io::Error::other)?;
        let known = lock(&self.tls).clone();
        let tls = if secure.is_some() && known.is_none() { Some(wire::tls().await?) } else { known };
        let opened = Wire::open(&to, tls.clone(), password).await;
        // After a failure the certificates are read again, since the user may have added one by then.
        *lock(&self.tls) = tls.filter(|_| opened.is_ok());
        opened
    }

    fn explain(&self, fault: Fault) -> String {
        let server = format!("The team's Redis at {}", self.address);
        let give = "in Settings. In a terminal, run `toolbooth team password`.";
        match fault {
            // An unknown client's long command is refused before it is read.
            Fault::Refused(error) if error.starts_with("NOAUTH") || error.contains("unauthenticated") => {
                format!("{server} needs a password. Give the team's password {give}")
            }
            Fault::Refused(error) if is_wrong_password(&error) => {
                format!("{server} {WRONG_PASSWORD}. Give the right one {give}")
            }
            Fault::Refused(error) if needs_no_password(&error) => {
                format!("{server} {WRONG_PASSWORD}, since it needs none. Run `toolbooth team password --remove`.")
            }
            Fault::Refused(error) => format!("{server} answered: {:.200}", visible(&self.vault.known().redact(&error))),
            Fault::Broken(error) if error.to_string().contains("certificate") => {
                format!(
                    "{server} is not trusted ({error}). If its authority is your own, add that to the system's store."
                )
            }
            Fault::Broken(error) => format!("{server} cannot be reached: {error}."),
        }
    }
}

fn is_wrong_password(error: &str) -> bool {
    error.starts_with("WRONGPASS") || error.starts_with("ERR invalid password")
}

fn needs_no_password(error: &str) -> bool {
    error.starts_with("ERR") && error.contains("AUTH")
}
