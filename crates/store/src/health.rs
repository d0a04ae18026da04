//! Whether the database can be written, for whoever shows that to the user.

use std::path::{Path, PathBuf};

use tokio::sync::watch;

use crate::{Error, damage};

pub struct Health {
    path: PathBuf,
    trouble: watch::Sender<Option<Error>>,
}

impl Health {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), trouble: watch::Sender::new(None) }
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
