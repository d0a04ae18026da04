//! Whether the database can be written, for whoever shows that to the user.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tokio::sync::watch;

use crate::{Error, Result, damage};

pub struct Health {
    path: PathBuf,
    /// Of the file that is open.
    inode: u64,
    trouble: watch::Sender<Option<Error>>,
}

impl Health {
    pub fn new(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), inode: inode(path)?, trouble: watch::Sender::new(None) })
    }

    /// SQLite goes on committing to a file that has lost its name, where no later start would find the record.
    pub fn check_in_place(&self) -> Result<()> {
        match inode(&self.path) {
            Ok(inode) if inode != self.inode => Err(Error::Gone),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Err(Error::Gone),
            // A folder that cannot be looked into still holds the file.
            _ => Ok(()),
        }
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
                    damage::mark(&self.path);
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
