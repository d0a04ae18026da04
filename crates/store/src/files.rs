//! The files that lie beside the database.

use std::path::{Path, PathBuf};

/// The path with this added to its name.
pub fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// Checking a large database takes too long for a start, so whoever meets damage leaves this file for the next one.
pub fn damage_mark(path: &Path) -> PathBuf {
    beside(path, ".is-damaged")
}

pub fn is_marked_damaged(path: &Path) -> bool {
    damage_mark(path).exists() && path.exists()
}
