//! Opening files whose paths come from outside, and telling what has become of a file.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Tells a file from another that has taken its path. On Windows all are equal: what is open there stays in place.
#[derive(Clone, Copy, PartialEq)]
pub struct FileId(u64, u64);

static DATABASE_FILES: OnceLock<Vec<FileId>> = OnceLock::new();

impl FileId {
    /// Nothing if there is no file at the path.
    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    #[cfg(unix)]
    fn of(file: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(file.dev(), file.ino())
    }

    #[cfg(windows)]
    fn of(_: &Metadata) -> Self {
        Self(0, 0)
    }
}

/// Makes [`open_plain`] refuse these files under any name. Closing any descriptor of a file drops all of the process's
/// POSIX locks on it, and SQLite then loses writes. Locks on Windows belong to their handle, and need no such care.
pub fn leave_to_sqlite(files: &[PathBuf]) {
    if cfg!(unix) {
        DATABASE_FILES.get_or_init(|| files.iter().filter_map(|file| FileId::at(file)).collect());
    }
}

/// Opens an ordinary file for reading. Merely opening a device or a pipe can act or block.
pub fn open_plain(path: &Path) -> io::Result<File> {
    check_plain(&path.metadata()?)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    let file = options.read(true).open(path)?;
    // The path may lead elsewhere by now. If that is the database, it must never be closed.
    let opened = file.metadata()?;
    match check_plain(&opened) {
        Err(error) if opened.is_file() => {
            std::mem::forget(file);
            Err(error)
        }
        checked => checked.map(|()| file),
    }
}

fn check_plain(file: &Metadata) -> io::Result<()> {
    if !file.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    if DATABASE_FILES.get().is_some_and(|own| own.contains(&FileId::of(file))) {
        return Err(io::Error::other("it is Toolbooth's own database"));
    }
    Ok(())
}

/// Whether one of this user's programs has the file open for writing. Only Linux tells.
pub fn is_being_written(path: &Path) -> bool {
    let Ok(real) = path.canonicalize() else { return false };
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    // A descriptor's link has the write permission if the file was opened for writing.
    let writes = |link: PathBuf| {
        link.read_link().is_ok_and(|target| target == real)
            && link.symlink_metadata().is_ok_and(|link| !link.permissions().readonly())
    };
    cfg!(target_os = "linux") && entries("/proc".into()).flat_map(|process| entries(process.join("fd"))).any(writes)
}
