//! Edits files one by one, each with its backup and its record. A file that fails does not stop the others.

use crate::config::Config;
use crate::diff::diff;
use crate::document::Document;
use crate::entry::{CommandLine, Entry, Kind};
use crate::rewrite::{Rewrite, rewrite};
use crate::search::Search;
use crate::state::{Record, State, WasRemote, digest};
use crate::table::Origin;
use crate::{ChangedEntry, Clients, FileChange, LeftEntry, Result, Selection, disk};

pub(crate) const LAYOUT: &str =
    "Its layout cannot be edited safely. Write the entry with one key a line, then try again.";
pub(crate) const CHANGED: &str = "It changed while Toolbooth worked on it, so nothing was written. Try again.";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    DryRun,
    Write,
}

/// Which entries a job is about. A file that does not parse is its problem only if it may hold one of them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum About {
    AnyEntry,
    OurEntries,
}

/// One file's edits, before they are written.
pub(crate) struct Draft<'a> {
    pub config: &'a Config,
    pub document: Document,
    pub record: Record,
    /// The name that the file's present content will be kept under.
    pub backup: String,
    /// Each with the server that its entry connects to.
    planned: Vec<(String, (&'a Entry, Rewrite))>,
    pub change: FileChange,
}

impl Clients {
    /// `edit` also gets every file that was found.
    pub(crate) fn each_file(
        &self,
        selection: &Selection,
        mode: Mode,
        about: About,
        edit: impl for<'a> Fn(&mut Draft<'a>, &'a [Config], &mut State),
    ) -> Result<Vec<FileChange>> {
        let _lock = (mode == Mode::Write).then(|| self.folder().lock()).transpose()?;
        let mut state = self.folder().load();
        let search = Search::including(self, &state, selection);
        let mut changes = Vec::new();
        for config in search.chosen(selection)? {
            let is_unrelated =
                || config.origin != Origin::Own || (about == About::OurEntries && self.is_not_in(config));
            let change = match &config.document {
                // A file that would not be edited anyway is no reason to fail.
                Err(_) if selection.file.is_none() && !config.was_protected(&state) && is_unrelated() => continue,
                Err(problem) => FileChange { problem: Some(problem.clone()), ..no_change(config) },
                Ok(document) => {
                    let mut draft = self.draft(config, document, &state);
                    edit(&mut draft, &search.configs, &mut state);
                    draft.apply();
                    let is_edited = !draft.change.changed.is_empty() || draft.change.step.is_some();
                    if is_edited {
                        draft.change.diff = diff(document, &draft.document);
                        draft.change.restart = Some(config.client.restart.into());
                    }
                    if is_edited && mode == Mode::Write {
                        self.start_watching(&mut state, search.configs.iter());
                        self.write(&mut draft, document, &mut state);
                    }
                    draft.change
                }
            };
            if change.problem.is_some()
                || change.step.is_some()
                || !change.changed.is_empty()
                || !change.left.is_empty()
            {
                changes.push(change);
            }
        }
        Ok(changes)
    }

    fn is_not_in(&self, broken: &Config) -> bool {
        broken.is_broken_without("toolbooth")
            && self.proxy_port.is_none_or(|port| broken.is_broken_without(&port.to_string()))
    }

    pub(crate) fn draft<'a>(&self, config: &'a Config, document: &Document, state: &State) -> Draft<'a> {
        let change = no_change(config);
        let mut record = state.files.get(&config.key()).cloned().unwrap_or_default();
        if record.written != digest(&document.bytes()) {
            record.original = None;
        }
        (record.path, record.client) = (change.path.clone(), change.client.clone());
        let backup = self.folder().backup_name(&config.key());
        Draft { config, document: document.clone(), record, backup, planned: Vec::new(), change }
    }

    /// The backup and the record come first, so that a crash at any point leaves a file that can be restored.
    pub(crate) fn write(&self, draft: &mut Draft, before: &Document, state: &mut State) {
        let (config, folder, key) = (draft.config, self.folder(), draft.config.key());
        let (old, new, entries) = (before.bytes(), draft.document.bytes(), config.entries_in(&draft.document));
        draft.record.written = digest(&new);
        let ours = |entries: &[Entry]| entries.iter().filter_map(Entry::connect).count();
        if ours(&entries) > ours(&config.entries) {
            draft.record.original.get_or_insert_with(|| draft.backup.clone());
        } else if ours(&entries) == 0 {
            draft.record.original = None;
        }
        // A client that was running may write a remote entry of ours back, and only the record can undo that.
        draft.record.released = ours(&entries) == 0 && draft.record.remotes.is_empty();
        draft
            .record
            .shadows
            .retain(|(keys, _)| entries.iter().any(|entry| entry.keys == *keys && entry.connect().is_some()));
        let servers = |only_marked: bool| {
            let own = entries.iter().filter(|entry| !only_marked || entry.has_marks());
            own.filter_map(Entry::connect).map(|connect| connect.server.clone()).collect()
        };
        (draft.record.servers, draft.record.marked) = (servers(false), servers(true));
        let mut next = state.clone();
        next.files.insert(key.clone(), draft.record.clone());
        self.acknowledge(&mut next, config, &entries);

        let prepared = folder.back_up(&draft.backup, &old).and_then(|()| folder.save(&next));
        let replaced = prepared.map(|()| disk::replace(&config.path, &old, &new));
        let (backup, write_failed) = (folder.backup_path(&draft.backup), matches!(replaced, Ok(Err(_))));
        let problem = match replaced {
            Ok(Ok(true)) => None,
            Ok(Ok(false)) => Some(CHANGED.into()),
            Ok(Err(error)) => Some(format!(
                "It cannot be written: {error}. Mend that, or edit it by hand. A copy is kept as {}.",
                backup.display()
            )),
            Err(error) => Some(error.to_string()),
        };
        let change = &mut draft.change;
        if problem.is_some() {
            (change.problem, change.changed, change.diff, change.restart) = (problem, Vec::new(), String::new(), None);
            change.step = None;
            if write_failed {
                // The file may be half written, and then the backup is all there is.
                folder.prune(&key, &state.files.get(&key).cloned().unwrap_or_default());
            } else {
                let _ = std::fs::remove_file(backup);
            }
            let _ = folder.save(state);
            return;
        }
        change.backup = Some(backup.to_string_lossy().into());
        *state = next;
        folder.prune(&key, &draft.record);
    }
}

pub(crate) fn no_change(config: &Config) -> FileChange {
    FileChange {
        client: config.client.label.into(),
        client_name: config.client.name.into(),
        path: config.path.to_string_lossy().into(),
        ..FileChange::default()
    }
}

impl<'a> Draft<'a> {
    pub fn wrap(&mut self, entry: &'a Entry, server: &str, words: Vec<String>) {
        let line = self.document.root.at(&entry.keys).and_then(CommandLine::of);
        let (record, keys) = (&mut self.record, entry.keys.clone());
        record.without_args.remove(&keys);
        record.remotes.retain(|was| was.keys != keys || was.server != server);
        if let Kind::Remote(_) = entry.kind {
            record.remotes.push(WasRemote { keys, server: server.into(), backup: self.backup.clone() });
        } else if line.is_some_and(|line| line.list.is_none()) {
            record.without_args.insert(keys);
        }
        self.plan(entry, server, Rewrite::Wrap(words));
    }

    pub fn plan(&mut self, entry: &'a Entry, server: &str, how: Rewrite) {
        self.planned.push((server.into(), (entry, how)));
    }

    /// Makes the planned edits together, or else one by one to find those that cannot be made.
    pub fn apply(&mut self) {
        let (servers, edits): (Vec<_>, Vec<_>) = std::mem::take(&mut self.planned).into_iter().unzip();
        let all_done = edits.is_empty() || self.attempt(&edits);
        for (server, edit) in servers.iter().zip(&edits) {
            if all_done || self.attempt(std::slice::from_ref(edit)) {
                self.note(edit.0, server);
            } else {
                self.leave(edit.0, LAYOUT);
            }
        }
    }

    fn attempt(&mut self, edits: &[(&Entry, Rewrite)]) -> bool {
        rewrite(&self.document, edits).map(|edited| self.document = edited).is_some()
    }

    pub fn note(&mut self, entry: &Entry, server: &str) {
        let (name, secrets) = (entry.name().into(), entry.secrets.clone());
        let (server, notes) = (server.into(), Vec::new());
        self.change.changed.push(ChangedEntry { name, server, target: entry.target(), secrets, notes });
    }

    pub fn leave(&mut self, entry: &Entry, reason: &str) {
        self.change.left.push(LeftEntry { name: self.config.name_of(entry).into(), reason: reason.into() });
    }
}

/// A file that holds both servers and hooks has its problem told once.
pub fn add_change(changes: &mut Vec<FileChange>, change: FileChange) {
    if change.problem.is_none() || !changes.iter().any(|other| other.path == change.path && other.problem.is_some()) {
        changes.push(change);
    }
}
