//! Takes Toolbooth out of the clients: their hooks and their entries.

use std::path::Path;

use crate::change::add_change;
use crate::state::digest;
use crate::{Clients, FileChange, Mode, Result, Selection, disk};

impl Clients {
    /// Needs neither the gateway nor its database.
    pub fn restore(&self, selection: &Selection, mode: Mode) -> Result<Vec<FileChange>> {
        // One file can hold both, and comes back to the byte if the later of its two edits is undone first.
        let records = self.folder().load().files;
        let entries_came_last = |path: &Path| {
            let record = records.get(&*disk::real(path).to_string_lossy());
            record.is_some_and(|record| disk::read(path).is_ok_and(|now| digest(&now) == record.written))
        };
        let late: Vec<_> =
            records.values().map(|record| record.path.as_ref()).filter(|path| entries_came_last(path)).collect();
        let is_late = |path: &Path| late.iter().any(|late| disk::same_place(late, path));
        let early_hooks = self.remove_hooks(selection, mode, |path| !is_late(path))?;
        let mut changes = self.restore_entries(selection, mode)?;
        for change in early_hooks.into_iter().chain(self.remove_hooks(selection, mode, is_late)?) {
            add_change(&mut changes, change);
        }
        Ok(changes)
    }
}
