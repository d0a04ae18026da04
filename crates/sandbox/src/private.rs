//! The end of a server's private home. Its caches and settings go with its sandbox, but nothing that may be a user's work.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use crate::marks::{confined_ids, remove_unconfined};
use crate::site::Site;

/// The server's private home, if that holds files outside its dot-folders.
pub fn kept_files(site: &Site, server_id: &str) -> Option<PathBuf> {
    Some(site.private_home(server_id)).filter(|home| entries(home).any(|entry| is_kept(&entry)))
}

/// Deletes the private homes of the servers that have no sandbox any more, unless one is in use.
pub fn sweep(site: &Site, is_confined: impl Fn(&str) -> bool) {
    let running = confined_ids(site);
    for entry in entries(&site.private_folders()) {
        let id = entry.file_name().to_string_lossy().into_owned();
        if id == Site::TRIAL || is_confined(&id) || running.contains(&id) || !is_private_folder(&entry.path()) {
            continue;
        }
        match kept_files(site, &id) {
            Some(home) => entries(&home).filter(is_dot_folder).for_each(|own| _ = fs::remove_dir_all(own.path())),
            None => _ = fs::remove_dir_all(entry.path()),
        }
    }
}

/// For an uninstall. What a running server uses stays.
pub fn erase(site: &Site) {
    remove_unconfined(site);
    sweep(site, |_| false);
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

fn is_dot_folder(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_type().is_ok_and(|kind| kind.is_dir())
}

/// What cannot be looked into may hold a file.
fn is_kept(entry: &DirEntry) -> bool {
    let mut unseen = Vec::from_iter((!is_dot_folder(entry)).then(|| entry.path()));
    while let Some(path) = unseen.pop() {
        if !path.is_symlink() {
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
