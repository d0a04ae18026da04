//! Which processes of a server are running, and under which profile.
//!
//! Whoever starts a server holds a lock on a file for as long as it runs. So a gateway also learns of the servers of
//! connectors that have not reached it since it started, and a connector that is killed leaves no false mark.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use crate::profile::Profile;
use crate::site::Site;

const UNCONFINED: &str = "unconfined";

pub struct Mark {
    path: PathBuf,
    _locked: File,
}

/// A server's processes that do not run under its profile.
#[derive(Debug, Default, PartialEq)]
pub struct Stragglers {
    pub unconfined: usize,
    /// Under an earlier profile.
    pub outdated: usize,
}

impl Mark {
    /// The file is empty, so that a full disk takes it too.
    pub fn new(site: &Site, server_id: &str, profile: Option<&Profile>) -> Option<Self> {
        let (folder, own) = (site.marks(), toolbooth_core::random_id(8));
        let _ = fs::create_dir(&folder);
        // It gets its name only once it is locked, or it could be taken for a leftover.
        let draft = folder.join(&own);
        let file = File::create_new(&draft).ok()?;
        let path = folder.join(format!("{server_id}.{}.{own}", profile.map_or(UNCONFINED.into(), Profile::stamp)));
        if file.lock().and_then(|()| fs::rename(&draft, &path)).is_err() {
            let _ = fs::remove_file(draft);
            return None;
        }
        Some(Self { path, _locked: file })
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Stragglers {
    pub fn of(site: &Site, server_id: &str, profile: Option<&Profile>) -> Self {
        let (mut found, current) = (Self::default(), profile.map_or(UNCONFINED.into(), Profile::stamp));
        for (_, stamp) in running(site).into_iter().filter(|(id, stamp)| id == server_id && *stamp != current) {
            *(if stamp == UNCONFINED { &mut found.unconfined } else { &mut found.outdated }) += 1;
        }
        found
    }
}

/// Each running process's server id and stamp. Leftovers are removed.
fn running(site: &Site) -> Vec<(String, String)> {
    let read = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let [id, stamp, _] = name.split('.').collect::<Vec<_>>()[..] else { return None };
        entry.metadata().ok().filter(|file| file.is_file() && file.len() == 0)?;
        match File::open(entry.path()).ok()?.try_lock_shared() {
            Ok(()) => fs::remove_file(entry.path()).ok().and(None),
            Err(TryLockError::WouldBlock | TryLockError::Error(_)) => Some((id.into(), stamp.into())),
        }
    };
    site.marks().read_dir().into_iter().flatten().flatten().filter_map(read).collect()
}

/// The servers that have a process in a sandbox.
pub fn confined_ids(site: &Site) -> Vec<String> {
    running(site).into_iter().filter(|(_, stamp)| stamp != UNCONFINED).map(|(id, _)| id).collect()
}

/// For an uninstall, after which no gateway will ask about them.
pub fn remove_unconfined(site: &Site) {
    for entry in site.marks().read_dir().into_iter().flatten().flatten() {
        let is_empty = entry.metadata().is_ok_and(|file| file.len() == 0);
        if is_empty && entry.file_name().to_string_lossy().split('.').nth(1) == Some(UNCONFINED) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
