//! A copy of everything that is saved, made while the store is in use.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::store::{Result, Store};
use crate::system;

impl Store {
    /// Makes `folder`, which [`Store::open`] can then open. Saving waits while the database is copied.
    pub fn back_up(&self, folder: &Path) -> Result<()> {
        let (database, files) = (folder.join("undo.db"), folder.join("files"));
        toolbooth_os::make_private(&files)?;
        // No large file that the copied rows name is swept meanwhile.
        let _lease = self.lease();
        self.database().execute("VACUUM INTO ?", [database.to_string_lossy()])?;
        let finish = |path: &Path| {
            system::set_mode(path, 0o600)?;
            File::options().write(true).open(path)?.sync_all()
        };
        finish(&database)?;
        for file in self.files().read_dir()? {
            let (from, to) = file.map(|file| (file.path(), files.join(file.file_name())))?;
            match std::fs::copy(from, &to) {
                // One that was still being written.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                copied => copied.and_then(|_| finish(&to))?,
            }
        }
        Ok(())
    }
}
