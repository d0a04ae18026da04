//! Takes Toolbooth out of the clients: their hooks and their entries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::disk::Seen;
use crate::document::Document;
use crate::draft::{About, Draft, add_change};
use crate::entry::{Connect, Entry};
use crate::keychain::Stored;
use crate::rewrite::Rewrite;
use crate::state::{Record, State, digest};
use crate::vanished::vanished;
use crate::{Clients, FileChange, Mode, Result, Selection, patient};

const NOT_STORED: &str = "They are no longer stored. Write them in the entry, then restore it again.";
const EDITED: &str = "Its command has changed since they moved. Undo that change, then restore it again.";

impl Clients {
    /// Needs neither the gateway nor its database.
    ///
    /// `stored` has the secrets of the servers that [`Clients::moved`] names, or why they cannot be read.
    pub fn restore(
        &self,
        selection: &Selection,
        stored: &BTreeMap<String, Result<Stored, String>>,
        mode: Mode,
    ) -> Result<Vec<FileChange>> {
        // One file can hold both, and comes back to the byte if the later of its two edits is undone first.
        let records = self.folder().load().files;
        let entries_came_last = |seen: &Seen| match (records.get(&*seen.real.to_string_lossy()), &seen.bytes) {
            (Some(record), Ok(Some(now))) => digest(now) == record.written,
            _ => false,
        };
        let recorded: Vec<_> = records.keys().map(PathBuf::from).collect();
        let late: Vec<_> = patient::read(&recorded).filter(entries_came_last).map(|seen| seen.real).collect();
        let is_late = |real: &Path| late.iter().any(|late| late == real);
        let early_hooks = self.remove_hooks(selection, mode, |path| !is_late(path))?;
        let mut changes = self.each_file(selection, mode, About::OurEntries, |draft, _, state| {
            self.restore_entries(draft, selection, stored, state)
        })?;
        if selection.server.is_none() && selection.project.is_none() {
            for change in changes.iter_mut().filter(|change| change.problem.is_some()) {
                self.restore_unreadable(change, mode)?;
            }
        }
        if mode == Mode::Write {
            self.note_found(&records, &changes)?;
            self.note_returned(&changes)?;
        }
        for change in early_hooks.into_iter().chain(self.remove_hooks(selection, mode, is_late)?) {
            add_change(&mut changes, change);
        }
        Ok(changes)
    }

    fn restore_entries(
        &self,
        draft: &mut Draft,
        selection: &Selection,
        stored: &BTreeMap<String, Result<Stored, String>>,
        state: &mut State,
    ) {
        let config: &Config = draft.config;
        let (mut ours, mut to_fill) = (Vec::new(), Vec::new());
        for entry in config.chosen(selection) {
            let Some(connect) = entry.connect() else {
                if self.is_protected(entry) {
                    draft.leave(entry, "It uses Toolbooth's proxy URL, and was written by hand. Change it by hand.");
                }
                continue;
            };
            if entry.has_marks() && draft.record.shadow(&entry.keys).is_none() {
                match stored.get(&connect.server) {
                    Some(Ok(secrets)) if secrets.covers(entry) => to_fill.push((entry, secrets)),
                    found => {
                        let cause = match found {
                            Some(Err(cause)) => cause,
                            Some(Ok(secrets)) if secrets.command.is_some() && !secrets.covers_command(entry) => EDITED,
                            _ => NOT_STORED,
                        };
                        draft.leave(
                            entry,
                            &format!("Its secrets cannot be put back, and it would not work without. {cause}"),
                        );
                        continue;
                    }
                }
            }
            ours.push((entry, connect));
        }
        let original = self.original(draft, &ours);
        if let Some((document, _)) = &original {
            draft.document = document.clone();
        }
        for (entry, connect) in ours {
            if original.as_ref().is_some_and(|(_, entries)| !entries.contains(entry)) {
                draft.note(entry, &connect.server);
            } else {
                self.undo(draft, entry, connect, state);
            }
            // Its variables may have changed since. Protected again, it should find the same policy.
            if !connect.command.is_empty() {
                state.servers.insert(entry.identity.clone(), connect.server.clone());
            }
        }
        draft.apply();
        for (entry, secrets) in to_fill {
            // With its secrets in place of the marks it has another identity.
            if let Some((restored, connect)) = secrets.put_back(draft, entry).zip(entry.connect()) {
                state.servers.insert(restored.identity, connect.server.clone());
            }
        }
    }

    /// The file as it was and its entries, if going back to that undoes nothing but some of `ours`.
    fn original(&self, draft: &Draft, ours: &[(&Entry, &Connect)]) -> Option<(Document, Vec<Entry>)> {
        let backup = self.folder().backup(draft.record.original.as_ref()?)?;
        let document = Document::read(&backup, draft.document.format).ok()?;
        let (then, now) = (draft.config.entries_in(&document), &draft.config.entries);
        let is_ours = |entry: &Entry| ours.iter().any(|(own, _)| *own == entry);
        let wraps_again = then.iter().any(|entry| entry.connect().is_some() && !now.contains(entry));
        let undoes_more = now.iter().any(|entry| entry.connect().is_some() && !then.contains(entry) && !is_ours(entry));
        (!ours.is_empty() && !wraps_again && !undoes_more).then_some((document, then))
    }

    fn undo<'a>(&self, draft: &mut Draft<'a>, entry: &'a Entry, connect: &Connect, state: &State) {
        if draft.record.shadow(&entry.keys).is_some() {
            return draft.plan(entry, &connect.server, Rewrite::Delete);
        }
        if !connect.command.is_empty() {
            let drop_empty_args = draft.record.without_args.remove(&entry.keys);
            draft.plan(entry, &connect.server, Rewrite::Unwrap { drop_empty_args });
            return;
        }
        // The user may have renamed the entry or copied it.
        let in_record = |record: &Record| {
            let same_server = record.remotes.iter().filter(|was| was.server == connect.server);
            same_server.max_by_key(|was| was.keys == entry.keys).cloned()
        };
        // Or moved the whole file. Another client's entry may have another shape.
        let moved =
            || vanished(state).into_values().filter(|old| old.client == draft.record.client).find_map(in_record);
        let was = in_record(&draft.record).or_else(moved);
        match was.and_then(|was| Some((self.remote_backup(&was, draft.document.format)?, was.keys))) {
            Some((backup, keys)) => draft.plan(entry, &connect.server, Rewrite::Revert(backup.into(), keys)),
            None => draft.leave(
                entry,
                "It has no command of its own, and no backup says what it was. \
                 Remove it, or write the server's command or URL in its place.",
            ),
        }
    }
}
