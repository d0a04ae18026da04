//! What differs between systems in a file's name, mode and times.

use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

pub use platform::*;

/// Nanoseconds since 1970, or 0.
pub fn nanoseconds(time: io::Result<SystemTime>) -> u64 {
    time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |time| time.as_nanos() as u64)
}

/// Unix milliseconds.
pub fn now() -> i64 {
    (nanoseconds(Ok(SystemTime::now())) / 1_000_000) as i64
}

/// Whether the path is there, and no part of it is a link.
pub fn is_real(folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|real| real == folder)
}

#[cfg(unix)]
mod platform {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use super::*;

    pub fn bytes(path: &Path) -> Vec<u8> {
        path.as_os_str().as_bytes().into()
    }

    pub fn into_bytes(name: OsString) -> Vec<u8> {
        name.into_encoded_bytes()
    }

    pub fn path(bytes: &[u8]) -> PathBuf {
        std::ffi::OsStr::from_bytes(bytes).into()
    }

    pub fn mode(file: &Metadata) -> u32 {
        file.mode() & 0o7777
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        std::fs::set_permissions(path, PermissionsExt::from_mode(mode))
    }

    pub fn inode(file: &Metadata) -> u64 {
        file.ino()
    }

    /// How many hard links it has.
    pub fn names(file: &Metadata) -> u64 {
        file.nlink()
    }

    /// When its text or its attributes last changed. No program can set this.
    pub fn changed(file: &Metadata) -> u64 {
        (file.ctime() as u64).wrapping_mul(1_000_000_000).wrapping_add(file.ctime_nsec() as u64)
    }

    pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }
}

#[cfg(windows)]
mod platform {
    use super::*;

    pub fn bytes(path: &Path) -> Vec<u8> {
        path.to_string_lossy().as_bytes().into()
    }

    pub fn into_bytes(name: OsString) -> Vec<u8> {
        bytes(name.as_ref())
    }

    pub fn path(bytes: &[u8]) -> PathBuf {
        String::from_utf8_lossy(bytes).into_owned().into()
    }

    pub fn mode(file: &Metadata) -> u32 {
        if file.permissions().readonly() { 0o555 } else { 0o755 }
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = path.metadata()?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        std::fs::set_permissions(path, permissions)
    }

    pub fn inode(_: &Metadata) -> u64 {
        0
    }

    pub fn names(_: &Metadata) -> u64 {
        1
    }

    pub fn changed(file: &Metadata) -> u64 {
        nanoseconds(file.modified())
    }

    pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
        if link.with_file_name("").join(target).is_dir() {
            std::os::windows::fs::symlink_dir(target, link)
        } else {
            std::os::windows::fs::symlink_file(target, link)
        }
    }
}
