//! Restoring what the first release protected in a file that is no longer read: one in a code page, in UTF-32 or in
//! UTF-16 without a mark, or TOML or YAML under another suffix.

use std::path::Path;

use crate::disk::Seen;
use crate::document::{Document, Format};
use crate::state::{WasRemote, digest};
use crate::{ChangedEntry, Clients, FileChange, Mode, Result, disk, patient};

impl Clients {
    /// Puts the backup's bytes back, if the file is still as Toolbooth wrote it. Otherwise its problem stands.
    pub(crate) fn restore_unreadable(&self, change: &mut FileChange, mode: Mode) -> Result<()> {
        let (folder, path) = (self.folder(), Path::new(&change.path));
        let _lock = (mode == Mode::Write).then(|| folder.lock()).transpose()?;
        let mut state = folder.load();
        let Some(Seen { real, bytes: Ok(Some(now)), .. }) = patient::read(&[path.into()]).next() else { return Ok(()) };
        let Some(record) = state.files.get_mut(&*real.to_string_lossy()) else { return Ok(()) };
        let is_ours = record.written == digest(&now) && Document::read(&now, Format::of(path)).is_err();
        let original = record.original.as_ref().filter(|_| is_ours).and_then(|name| folder.backup(name));
        let Some(original) = original else { return Ok(()) };
        if mode == Mode::Write {
            if !disk::replace(path, &now, &original).unwrap_or(false) {
                return Ok(());
            }
            (record.written, record.original, record.released) = (digest(&original), None, true);
            folder.save(&state)?;
        }
        let name = String::from("the whole file");
        change.changed = vec![ChangedEntry {
            server: name.clone(),
            name,
            target: String::new(),
            secrets: Vec::new(),
            notes: Vec::new(),
        }];
        change.problem = None;
        Ok(())
    }

    /// The backup that holds a remote entry's URL and headers. In another encoding, it serves if those are ASCII.
    pub(crate) fn remote_backup(&self, was: &WasRemote, format: Format) -> Option<Document> {
        let bytes = self.folder().backup(&was.backup)?;
        Document::read(&bytes, format).ok().or_else(|| {
            let text = String::from_utf8_lossy(&bytes).replace('\0', "");
            let document = Document::read(text.trim_start_matches('\u{fffd}').as_bytes(), format).ok()?;
            let is_ascii = document.root.at(&was.keys)?.meaning().to_string().is_ascii();
            is_ascii.then_some(document)
        })
    }
}
