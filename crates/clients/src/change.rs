//! Protects and restores, file by file. A file that fails does not stop the others.

use crate::config::{Config, Search};
use crate::diff::diff;
use crate::document::Document;
use crate::entry::{CommandLine, Connect, Entry, Kind};
use crate::list::target;
use crate::rewrite::{Rewrite, rewrite};
use crate::state::{Record, State, WasRemote, digest};
use crate::{Candidate, ChangedEntry, Clients, Error, FileChange, LeftEntry, Result, Selection, disk};

const LAYOUT: &str = "Its layout cannot be edited safely. Write the entry with one key a line, then try again.";
pub(crate) const CHANGED: &str = "It changed while Toolbooth worked on it, so nothing was written. Try again.";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    DryRun,
    Write,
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
    /// The second step of protecting, once the candidates are registered.
    ///
    /// `launcher` is the program, then any flags that `connect` needs.
    pub fn protect(
        &self,
        selection: &Selection,
        candidates: &[Candidate],
        launcher: &[String],
        mode: Mode,
    ) -> Result<Vec<FileChange>> {
        let (program, flags) = launcher.split_first().ok_or_else(|| Error::Invalid("No launcher was named.".into()))?;
        let mut changes = self.each_file(selection, mode, |draft, state| {
            let config = draft.config;
            if selection.file.is_some() && config.entries.is_empty() {
                let problem = "It holds no servers under a key that a known client uses, such as `mcpServers`.";
                draft.change.problem = Some(problem.into());
            }
            let barred = self.barred(config, selection);
            for entry in config.chosen(selection).filter(|entry| !self.is_protected(entry)) {
                let candidate = candidates.iter().find(|candidate| candidate.identity == entry.identity);
                match (&entry.kind, barred, candidate) {
                    (Kind::Connect(connect), ..) if config.foreign(&self.machine).is_none() => {
                        draft.plan(entry, &connect.server, Rewrite::Replace { at: 0, word: program.clone() });
                    }
                    (Kind::Unsupported(reason), ..) => draft.leave(entry, reason),
                    (_, Some(reason), _) => draft.leave(entry, reason),
                    (Kind::Remote(_), ..) if entry.disabled => {
                        draft.leave(entry, "It is switched off, so it was not tried. Protect it once it is on.");
                    }
                    (_, _, None) => draft.leave(entry, CHANGED),
                    (_, _, Some(Candidate { refusal: Some(reason), .. })) => draft.leave(entry, reason),
                    (_, _, Some(Candidate { server, .. })) => {
                        let words = [program, "connect", server, "--client", config.client.label].map(String::from);
                        let mut words = [&words, flags].concat();
                        if entry.moves_home && !flags.iter().any(|flag| flag == "--home") {
                            words.extend(["--home".into(), self.state_folder.to_string_lossy().into()]);
                        }
                        draft.wrap(entry, server, words);
                        // A server that the user added for such an entry serves its twins in other clients too.
                        if !matches!(&entry.kind, Kind::Remote(remote) if remote.needs_client) {
                            state.servers.insert(entry.identity.clone(), server.clone());
                        }
                    }
                }
            }
        })?;
        for entry in changes.iter_mut().flat_map(|change| &mut change.changed) {
            let own = candidates.iter().filter(|candidate| candidate.server == entry.server);
            entry.notes = own.flat_map(|candidate| candidate.notes.clone()).collect();
        }
        Ok(changes)
    }

    /// Ties candidates to their servers although their entries are still direct: until the user has signed in, or in
    /// case protecting is cut short.
    pub fn remember<'a>(&self, candidates: impl Iterator<Item = &'a Candidate>) -> Result<()> {
        self.update(|state| state.servers.extend(candidates.map(|own| (own.identity.clone(), own.server.clone()))))
    }

    /// Forgets which entries were these servers, once they are removed, so that a namesake does not inherit them.
    pub fn forget_all_but(&self, servers: &[&str]) -> Result<()> {
        self.update(|state| state.servers.retain(|_, server| servers.contains(&server.as_str())))
    }

    pub(crate) fn restore_entries(&self, selection: &Selection, mode: Mode) -> Result<Vec<FileChange>> {
        let mut changes = self.each_file(selection, mode, |draft, state| {
            let config = draft.config;
            let ours: Vec<_> = config.chosen(selection).filter_map(|entry| Some((entry, entry.connect()?))).collect();
            for entry in config.chosen(selection).filter(|entry| entry.connect().is_none() && self.is_protected(entry))
            {
                draft.leave(entry, "It uses Toolbooth's proxy URL, and was written by hand. Change it by hand.");
            }
            let original = self.original(draft, &ours);
            if let Some((document, _)) = &original {
                draft.document = document.clone();
            }
            for (entry, connect) in ours {
                if original.as_ref().is_some_and(|(_, entries)| !entries.contains(entry)) {
                    draft.note(entry, &connect.server);
                } else {
                    self.undo(draft, entry, connect);
                }
                // Its variables may have changed since. Protected again, it should find the same policy.
                if !connect.command.is_empty() {
                    state.servers.insert(entry.identity.clone(), connect.server.clone());
                }
            }
        })?;
        if selection.server.is_none() && selection.project.is_none() {
            for change in changes.iter_mut().filter(|change| change.problem.is_some()) {
                self.restore_unreadable(change, mode)?;
            }
        }
        Ok(changes)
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

    fn undo<'a>(&self, draft: &mut Draft<'a>, entry: &'a Entry, connect: &Connect) {
        if !connect.command.is_empty() {
            let drop_empty_args = draft.record.without_args.remove(&entry.keys);
            draft.plan(entry, &connect.server, Rewrite::Unwrap { drop_empty_args });
            return;
        }
        // The user may have renamed the entry or copied it.
        let same_server = draft.record.remotes.iter().filter(|was| was.server == connect.server);
        let was = same_server.max_by_key(|was| was.keys == entry.keys).cloned();
        match was.and_then(|was| Some((self.remote_backup(&was, draft.document.format)?, was.keys))) {
            Some((backup, keys)) => draft.plan(entry, &connect.server, Rewrite::Revert(backup.into(), keys)),
            None => draft.leave(
                entry,
                "It has no command of its own, and no backup says what it was. \
                 Remove it, or write the server's command or URL in its place.",
            ),
        }
    }

    fn each_file(
        &self,
        selection: &Selection,
        mode: Mode,
        edit: impl Fn(&mut Draft, &mut State),
    ) -> Result<Vec<FileChange>> {
        let _lock = (mode == Mode::Write).then(|| self.folder().lock()).transpose()?;
        let mut state = self.folder().load();
        let (configs, others) = Search::run(&self.machine, &state).split(selection)?;
        let mut changes = Vec::new();
        for config in &configs {
            let change = match &config.document {
                Err(problem) => FileChange { problem: Some(problem.clone()), ..no_change(config) },
                Ok(document) => {
                    let mut draft = self.draft(config, document, &state);
                    edit(&mut draft, &mut state);
                    draft.apply();
                    if !draft.change.changed.is_empty() {
                        draft.change.diff = diff(document, &draft.document);
                        draft.change.restart = Some(config.client.restart.into());
                    }
                    if !draft.change.changed.is_empty() && mode == Mode::Write {
                        self.start_watching(&mut state, configs.iter().chain(&others));
                        self.write(&mut draft, document, &mut state);
                    }
                    draft.change
                }
            };
            if change.problem.is_some() || !change.changed.is_empty() || !change.left.is_empty() {
                changes.push(change);
            }
        }
        Ok(changes)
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

fn no_change(config: &Config) -> FileChange {
    FileChange {
        client: config.client.label.into(),
        client_name: config.client.name.into(),
        path: config.path.to_string_lossy().into(),
        ..FileChange::default()
    }
}

impl<'a> Draft<'a> {
    fn wrap(&mut self, entry: &'a Entry, server: &str, words: Vec<String>) {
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

    fn note(&mut self, entry: &Entry, server: &str) {
        let (name, secrets) = (entry.name().into(), entry.secrets.clone());
        let (server, notes) = (server.into(), Vec::new());
        self.change.changed.push(ChangedEntry { name, server, target: target(entry), secrets, notes });
    }

    pub fn leave(&mut self, entry: &Entry, reason: &str) {
        self.change.left.push(LeftEntry { name: entry.name().into(), reason: reason.into() });
    }
}

/// A file that holds both servers and hooks has its problem told once.
pub fn add_change(changes: &mut Vec<FileChange>, change: FileChange) {
    if change.problem.is_none() || !changes.iter().any(|other| other.path == change.path && other.problem.is_some()) {
        changes.push(change);
    }
}
