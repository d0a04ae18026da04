//! Protected files that are no longer where they were, as after a project's folder was renamed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::document::Format;
use crate::state::{Record, State, WasRemote};
use crate::{Clients, FileChange, Result, disk, entry, patient};

pub struct Vanished {
    pub path: String,
    /// The servers whose secrets only Toolbooth can give back to it.
    pub owed: BTreeSet<String>,
}

impl Clients {
    pub fn vanished(&self) -> Vec<Vanished> {
        let state = self.folder().load();
        let describe = |record: &Record| {
            let had_secrets = |was: &&WasRemote| {
                let backup = self.remote_backup(was, Format::of(Path::new(&record.path)));
                let entry = backup.and_then(|backup| entry::read(Vec::new(), backup.root.at(&was.keys)?));
                record.servers.contains(&was.server) && entry.is_some_and(|entry| !entry.secrets.is_empty())
            };
            let remotes = record.remotes.iter().filter(had_secrets).map(|was| &was.server);
            Vanished { path: record.path.clone(), owed: remotes.chain(&record.marked).cloned().collect() }
        };
        vanished(&state).into_values().map(describe).collect()
    }

    /// An entry that was restored in a file that was not known to have it is taken for that of a vanished file.
    pub(crate) fn note_found(&self, before: &BTreeMap<String, Record>, changes: &[FileChange]) -> Result<()> {
        let mut found = BTreeSet::new();
        for change in changes {
            let path = disk::real(change.path.as_ref());
            let known = before.get(&*path.to_string_lossy());
            let is_new = |server: &&String| known.is_none_or(|record| !record.servers.contains(*server));
            found
                .extend(change.changed.iter().map(|entry| &entry.server).filter(is_new).map(|own| (path.clone(), own)));
        }
        if found.is_empty() {
            return Ok(());
        }
        self.update(|state| {
            let gone: Vec<_> = vanished(state).into_keys().cloned().collect();
            for (path, server) in found {
                let had_it =
                    |(key, record): &(&String, &mut Record)| gone.contains(key) && record.servers.contains(server);
                let likeness = |key: &String| {
                    Path::new(key).iter().rev().zip(path.iter().rev()).take_while(|(old, new)| old == new).count()
                };
                if let Some((_, record)) = state.files.iter_mut().filter(had_it).max_by_key(|(key, _)| likeness(key)) {
                    record.give_up(server);
                }
            }
        })
    }
}

/// By their keys. A file on a drive that does not answer is not among them.
pub(crate) fn vanished(state: &State) -> BTreeMap<&String, &Record> {
    // A restored file is not released for as long as its remote entries are remembered.
    let holds_ours = |record: &Record| !record.servers.is_empty() || (!record.released && record.remotes.is_empty());
    let records: Vec<_> = state.files.iter().filter(|(_, record)| holds_ours(record)).collect();
    let paths: Vec<_> = records.iter().map(|(_, record)| PathBuf::from(&record.path)).collect();
    let absent: Vec<_> =
        patient::read(&paths).filter(|seen| matches!(seen.bytes, Ok(None))).map(|seen| seen.path).collect();
    records.into_iter().filter(|(_, record)| absent.iter().any(|path| path == Path::new(&record.path))).collect()
}
