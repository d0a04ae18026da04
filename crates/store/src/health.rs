//! Whether the database can be written, for whoever shows that to the user.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rusqlite::Connection;
use tokio::sync::watch;

use crate::files::{beside, damage_mark};
use crate::{Error, Result, wal};

pub struct Health {
    database: OpenFile,
    /// The write-ahead log and its index.
    log_files: [OpenFile; 2],
    trouble: watch::Sender<Option<Error>>,
}

/// SQLite goes on committing to a file that has lost its name, where no later start would find the record.
struct OpenFile {
    path: PathBuf,
    inode: AtomicU64,
}

impl OpenFile {
    fn at(path: PathBuf) -> Result<Self> {
        Ok(Self { inode: inode(&path)?.into(), path })
    }

    fn is_in_place(&self) -> bool {
        match inode(&self.path) {
            Ok(inode) => inode == self.inode.load(Relaxed),
            // A folder that cannot be looked into still holds the file.
            Err(error) => !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        }
    }
}

impl Health {
    pub fn new(path: &Path) -> Result<Self> {
        // SQLite keeps them beside the file that a link leads to.
        let real = path.canonicalize()?;
        let log_files = [OpenFile::at(beside(&real, "-wal"))?, OpenFile::at(beside(&real, "-shm"))?];
        Ok(Self { database: OpenFile::at(path.into())?, log_files, trouble: watch::Sender::new(None) })
    }

    pub fn check_in_place(&self) -> Result<()> {
        if !self.database.is_in_place() {
            return Err(Error::Gone);
        }
        if self.log_files.iter().all(OpenFile::is_in_place) { Ok(()) } else { Err(Error::LogGone) }
    }

    /// As `check_in_place`, but it makes the log's files again if they are gone. Only for the writer's connection.
    pub fn keep_in_place(&self, connection: &Connection) -> Result<()> {
        let checked = self.check_in_place();
        if checked != Err(Error::LogGone) {
            return checked;
        }
        wal::renew(connection).map_err(|error| if error == Error::Locked { Error::LogGone } else { error })?;
        for file in &self.log_files {
            file.inode.store(inode(&file.path)?, Relaxed);
        }
        Ok(())
    }

    pub fn subscribe(&self) -> watch::Receiver<Option<Error>> {
        self.trouble.subscribe()
    }

    /// Damage does not pass, so it stands until the next start.
    pub fn set(&self, new: Option<&Error>) {
        self.trouble.send_if_modified(|trouble| {
            let changes = trouble.as_ref() != new && !matches!(trouble, Some(Error::Damaged(_)));
            if changes {
                *trouble = new.cloned();
                if let Some(Error::Damaged(_)) = new {
                    let _ = std::fs::write(damage_mark(&self.database.path), "");
                }
            }
            changes
        });
    }

    /// For an error that went to its caller, and concerns everybody only if it is damage.
    pub fn notice(&self, error: &Error) {
        if let Error::Damaged(_) = error {
            self.set(Some(error));
        }
    }
}

#[cfg(unix)]
fn inode(path: &Path) -> io::Result<u64> {
    path.metadata().map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

/// Windows lets nobody delete or move a file that SQLite has open.
#[cfg(not(unix))]
fn inode(_: &Path) -> io::Result<u64> {
    Ok(0)
}
