//! What is remembered between runs: in files of its own, so that restoring needs neither gateway nor database.
//!
//! `state.json` holds no secret. Backups do, since they are whole copies.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, disk};

/// Of each file, besides those that a restore needs.
const BACKUPS_KEPT: usize = 10;
const LOCK_TIME: Duration = Duration::from_secs(60);

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    /// Folders that the user added.
    pub projects: BTreeSet<String>,
    /// The last value of each variable that moves a client's files.
    pub variables: BTreeMap<String, String>,
    /// The server that each identity became.
    pub servers: BTreeMap<String, String>,
    /// The files that hold entries of ours, or did, by their real path.
    pub files: BTreeMap<String, Record>,
    /// For each file, the unprotected entries that the user knows of. Absent until something is protected.
    pub known: Option<BTreeMap<String, BTreeSet<String>>>,
    /// The files that hooks were put in, by the path at which their client looks.
    pub hooks: BTreeMap<String, HookRecord>,
    /// The secrets that went from entries to the keychain, by their server's name.
    pub moved: BTreeMap<String, Moved>,
    /// The user has chosen for or against hooks. False for one who protected clients before there were any.
    pub hooks_chosen: bool,
}

/// Which of a server's stored secrets came from its entries.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Moved {
    /// The keychain knows the server by this.
    pub server_id: String,
    pub variables: BTreeSet<String>,
    pub command: bool,
    /// They are back in the entries, so the stored ones can go.
    pub returned: bool,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HookRecord {
    pub client: String,
    /// A digest of what was last written. Empty once the file holds other changes than ours.
    pub written: String,
    /// The backup from before the hooks. Absent if there was no file.
    pub original: Option<String>,
    /// The folders that were made for the file, innermost first.
    pub folders: Vec<PathBuf>,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub path: String,
    pub client: String,
    /// A digest of what was last written.
    pub written: String,
    /// The backup that differs from what was last written by our edits alone.
    pub original: Option<String>,
    /// The entries that had no `args` of their own.
    pub without_args: BTreeSet<Vec<String>>,
    /// Newest last.
    pub remotes: Vec<WasRemote>,
    /// The entries that were added in place of a project's, each with the identity of the one that it copies.
    pub shadows: Vec<(Vec<String>, String)>,
    /// The servers that its entries connected to when it was last written.
    pub servers: BTreeSet<String>,
    /// Those of them whose entries held marks in place of their secrets.
    pub marked: BTreeSet<String>,
    /// It holds no entry of ours any more, and is only watched.
    pub released: bool,
}

impl Record {
    /// For a file that has vanished, once the server's entries have turned up elsewhere or the server is removed.
    pub fn give_up(&mut self, server: &str) {
        self.marked.remove(server);
        self.released |= self.servers.remove(server) && self.servers.is_empty();
    }

    pub fn shadow(&self, keys: &[String]) -> Option<&str> {
        self.shadows.iter().find(|(own, _)| own == keys).map(|(_, identity)| identity.as_str())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WasRemote {
    pub keys: Vec<String>,
    pub server: String,
    /// Holds its URL and headers.
    pub backup: String,
}

/// The folder that holds the state and the backups.
pub(crate) struct Folder(pub PathBuf);

impl Folder {
    /// A lost or broken state must not stand in the way of restoring, which mostly does without.
    pub fn load(&self) -> State {
        disk::read(&self.state()).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn save(&self, state: &State) -> Result<()> {
        if disk::read(&self.state()).is_ok_and(|bytes| serde_json::from_slice::<State>(&bytes).is_err()) {
            let _ = std::fs::rename(self.state(), self.0.join("state.broken.json"));
        }
        let bytes = serde_json::to_vec_pretty(state).map_err(io::Error::other);
        bytes.and_then(|bytes| disk::write_private(&self.state(), &bytes)).map_err(|error| self.failed(error))
    }

    /// Keeps the gateway and the command line from changing files at the same time, until the result is dropped.
    pub fn lock(&self) -> Result<File> {
        let lock = || {
            disk::make_private_folder(&self.0)?;
            let file = OpenOptions::new().create(true).append(true).open(self.0.join("lock"))?;
            let started = Instant::now();
            loop {
                match file.try_lock().map_err(io::Error::from) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock && started.elapsed() < LOCK_TIME => {
                        std::thread::sleep(Duration::from_millis(10));
                    }
                    locked => return locked.map(|()| file),
                }
            }
        };
        lock().map_err(|error| self.failed(error))
    }

    /// The name for the next backup of a file, which sorts after those before it.
    pub fn backup_name(&self, key: &str) -> String {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let extension = Path::new(key).extension().and_then(|text| text.to_str()).filter(|text| text.len() < 8);
        format!("{:.16}-{now:017}.{}", digest(key.as_bytes()), extension.unwrap_or("txt"))
    }

    pub fn backup_path(&self, name: &str) -> PathBuf {
        self.0.join("backups").join(name)
    }

    pub fn back_up(&self, name: &str, bytes: &[u8]) -> Result<()> {
        disk::write_private(&self.backup_path(name), bytes).map_err(|error| self.failed(error))
    }

    pub fn backup(&self, name: &str) -> Option<Vec<u8>> {
        disk::read(&self.backup_path(name)).ok()
    }

    pub fn prune(&self, key: &str, record: &Record) {
        let remotes = record.remotes.iter().map(|remote| &remote.backup);
        self.prune_all_but(key, &remotes.chain(&record.original).collect::<Vec<_>>());
    }

    /// Oldest first.
    pub fn backups_of(&self, key: &str) -> BTreeSet<String> {
        let prefix = format!("{:.16}-", digest(key.as_bytes()));
        let files = self.0.join("backups").read_dir().into_iter().flatten().flatten();
        let names = files.filter_map(|file| file.file_name().into_string().ok());
        names.filter(|name| name.starts_with(&prefix)).collect()
    }

    pub fn prune_all_but(&self, key: &str, needed: &[&String]) {
        for name in self.backups_of(key).iter().rev().skip(BACKUPS_KEPT) {
            if !needed.contains(&name) {
                let _ = std::fs::remove_file(self.backup_path(name));
            }
        }
    }

    pub fn state(&self) -> PathBuf {
        self.0.join("state.json")
    }

    pub fn failed(&self, error: io::Error) -> Error {
        let folder = self.0.display();
        Error::Failed(format!("{folder} cannot be written: {error}. Free some space or mend its permissions."))
    }
}

/// The key of the backups from installing a file's hooks, apart from those that its servers need.
pub(crate) fn hooks_key(real: &Path) -> String {
    format!("hooks:{}", real.display())
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
