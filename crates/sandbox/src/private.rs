//! What a server keeps in its private home, and the end of that. Its caches go with its sandbox, but nothing that may be
//! a user's data.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use crate::keys::keys;
use crate::marks::{confined_ids, remove_unconfined};
use crate::profile::Profile;
use crate::site::{Site, home, real};

/// Many programs keep their things in each, so a write there may be meant for the user's.
pub const SHARED_FOLDERS: [&str; 3] = [".config", ".local/share", ".local/state"];
/// What is in these can be fetched again.
const CACHES: [&str; 5] = [".cache", ".npm", ".bun", ".yarn", ".local/share/uv"];
/// The server can make any number.
const MAX_STAND_INS: usize = 5;

/// The server's private home, if that holds files outside its caches.
pub fn kept_files(site: &Site, server_id: &str) -> Option<PathBuf> {
    Some(site.private_home(server_id)).filter(|home| holds_files(home, &caches(home)))
}

/// The user's folders in whose place the server has one of its own. It may have kept its data in them before.
pub fn stood_in_for(site: &Site, server_id: &str, profile: &Profile) -> Vec<PathBuf> {
    let (private, keys) = (site.private_home(server_id), keys());
    let shared = SHARED_FOLDERS.iter().flat_map(|name| entries(&private.join(name))).map(|entry| entry.path());
    let is_own = |name: &Path| !SHARED_FOLDERS.iter().chain(&CACHES).any(|usual| Path::new(usual).starts_with(name));
    let folders = dot_folders(&private).into_iter().chain(shared);
    let theirs = folders
        .filter_map(|own| Some(real(&home().join(own.strip_prefix(&private).ok().filter(|name| is_own(name))?))));
    // The server chose these names, so none may lead the user to give it a key.
    let may_be_given =
        |folder: &PathBuf| site.objection(folder, true).is_none() && !keys.iter().any(|key| key.starts_with(folder));
    let unseen = theirs.filter(|folder| entries(folder).next().is_some() && profile.access(folder).is_none());
    unseen.filter(may_be_given).take(MAX_STAND_INS).collect()
}

/// Deletes the caches of the servers that have no sandbox any more.
pub fn sweep(site: &Site, is_confined: impl Fn(&str) -> bool) {
    delete(site, is_confined, caches);
}

/// A private home that is in use stays, and one that holds nothing else goes too.
fn delete(site: &Site, is_confined: impl Fn(&str) -> bool, parts: fn(&Path) -> Vec<PathBuf>) {
    let running = confined_ids(site);
    for entry in entries(&site.private_folders()) {
        let id = entry.file_name().to_string_lossy().into_owned();
        if id == Site::TRIAL || is_confined(&id) || running.contains(&id) || !is_private_folder(&entry.path()) {
            continue;
        }
        let home = site.private_home(&id);
        let parts = parts(&home);
        let doomed = if holds_files(&home, &parts) { parts } else { vec![entry.path()] };
        doomed.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    }
}

/// For an uninstall that deletes the data, which takes all the dot-folders. What a running server uses stays.
pub fn erase(site: &Site) {
    remove_unconfined(site);
    delete(site, |_| false, dot_folders);
    let trial = site.private_folders().join(Site::TRIAL);
    let _ = fs::remove_dir(site.private_home(Site::TRIAL).join(".cache"));
    let parts = Site::PRIVATE_PARTS.map(|name| trial.join(name));
    for folder in parts.into_iter().chain([trial, site.private_folders(), site.marks()]) {
        let _ = fs::remove_dir(folder);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// Not those behind a link, which the server may have laid to a folder of the user's.
fn caches(home: &Path) -> Vec<PathBuf> {
    CACHES.iter().map(|name| home.join(name)).filter(|folder| real(folder) == *folder).collect()
}

fn dot_folders(home: &Path) -> Vec<PathBuf> {
    let is_dot_folder = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_type().is_ok_and(|kind| kind.is_dir())
    };
    entries(home).filter(is_dot_folder).map(|entry| entry.path()).collect()
}

/// What cannot be looked into may hold a file.
fn holds_files(home: &Path, apart_from: &[PathBuf]) -> bool {
    let mut unseen: Vec<_> = entries(home).map(|entry| entry.path()).collect();
    while let Some(path) = unseen.pop() {
        if !path.is_symlink() && !apart_from.contains(&path) {
            let Ok(inner) = path.read_dir() else { return true };
            unseen.extend(inner.flatten().map(|entry| entry.path()));
        }
    }
    false
}

/// The state folder may be one in which the user has a `sandboxes` of their own.
fn is_private_folder(folder: &Path) -> bool {
    let mut names: Vec<_> = entries(folder).map(|part| part.file_name()).collect();
    names.sort();
    names == Site::PRIVATE_PARTS
}
