//! Which processes of a server are running, and under which profile.
//!
//! Whoever starts a server holds a lock on a file for as long as it runs. So a gateway also learns of the servers of
//! connectors that have not reached it since it started, and a connector that is killed leaves no false mark.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::profile::Profile;
use crate::site::Site;

const FOLDER: &str = "running";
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
        let (folder, own) = (site.state.join(FOLDER), toolbooth_core::random_id(8));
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
    site.state.join(FOLDER).read_dir().into_iter().flatten().flatten().filter_map(read).collect()
}

/// Deletes the private homes of the servers that have no sandbox any more, unless one is in use.
pub fn sweep(site: &Site, is_confined: impl Fn(&str) -> bool) {
    let running = running(site);
    for entry in site.private_folders().read_dir().into_iter().flatten().flatten() {
        let id = entry.file_name().to_string_lossy().into_owned();
        if id != Site::TRIAL
            && !is_confined(&id)
            && is_private_folder(&entry.path())
            && !running.iter().any(|(other, stamp)| *other == id && stamp != UNCONFINED)
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// For an uninstall. What a running server uses stays.
pub fn erase(site: &Site) {
    sweep(site, |_| false);
    let trial = site.private_folders().join(Site::TRIAL);
    let parts = Site::PRIVATE_PARTS.map(|name| trial.join(name));
    for folder in parts.into_iter().chain([trial, site.private_folders(), site.state.join(FOLDER)]) {
        let _ = fs::remove_dir(folder);
    }
}

/// The state folder may be one in which the user has a `sandboxes` of their own.
fn is_private_folder(folder: &Path) -> bool {
    let mut names: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|part| part.file_name()).collect();
    names.sort();
    names == Site::PRIVATE_PARTS
}
