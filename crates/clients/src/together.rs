//! Changes all the entries of one server, or none.
//!
//! Such a change spans several files and the gateway's database. A journal is written first, and stays until
//! [`Clients::settle`] hears whether the database took the change. So the files can be put back after a crash too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::diff::diff;
use crate::draft::Draft;
use crate::entry::{Connect, Entry};
use crate::identity::server_name;
use crate::rewrite::Rewrite;
use crate::search::Search;
use crate::state::{Record, State, digest};
use crate::target::same_words;
use crate::vanished::vanished;
use crate::{Clients, Error, FileChange, Mode, Result, disk};

#[derive(Clone)]
pub enum ServerChange {
    /// The entries that run the old command run the new one, if there is one. Those of the `variables` that they have
    /// get these values.
    Command { old: Vec<String>, new: Option<Vec<String>>, variables: BTreeMap<String, String> },
    /// Its entries connect to this server instead, and keep their commands.
    MergeInto(String),
    /// Its entries are taken out of their files.
    Remove,
    /// Its entries stay, but a later server of its name is not taken for theirs.
    Forget,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    /// The caller's name for how things stood before.
    stamp: String,
    servers: BTreeMap<String, String>,
    files: Vec<Written>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    key: String,
    backup: String,
    /// Of the new content.
    digest: String,
    record: Option<Record>,
}

impl Clients {
    /// Fails, with every file as it was, unless all that must change did. After a write, call `settle`.
    pub fn change_server(&self, server: &str, how: &ServerChange, stamp: &str, mode: Mode) -> Result<Vec<FileChange>> {
        if let ServerChange::MergeInto(into) = how
            && server_name(into.trim_start_matches('@')) != into.trim_start_matches('@')
        {
            return Err(Error::Invalid(format!("Clients would expand the name `{into}`. Merge the other way round.")));
        }
        let _lock = (mode == Mode::Write).then(|| self.folder().lock()).transpose()?;
        let mut state = self.folder().load();
        let configs = Search::run(self, &state).configs;
        let mut drafts = self.drafts(&configs, &state, server, how)?;
        if mode == Mode::Write {
            self.write_all(&mut drafts, &mut state, stamp)?;
            rebind(&mut state, &drafts, server, how);
            self.folder().save(&state).inspect_err(|_| drop(self.undo_journal()))?;
        }
        let changes = drafts.into_iter().map(|draft| draft.change);
        Ok(changes.filter(|change| !change.changed.is_empty() || !change.left.is_empty()).collect())
    }

    /// Ends the last change. If things still stand as its stamp says, the files are put back.
    pub fn settle(&self, still_stands: impl Fn(&str) -> bool) -> Result<()> {
        if !self.journal_path().exists() {
            return Ok(());
        }
        let _lock = self.folder().lock()?;
        if self.journal().is_some_and(|journal| still_stands(&journal.stamp)) {
            return self.undo_journal();
        }
        let _ = std::fs::remove_file(self.journal_path());
        Ok(())
    }

    /// The commands that the server's entries run, which the user may have changed since it was registered.
    pub fn commands_of(&self, server: &str) -> Vec<Vec<String>> {
        let configs = Search::run(self, &self.folder().load()).configs;
        let commands = configs.iter().flat_map(|config| self.entries_of(config, server)).map(|(_, own)| &own.command);
        commands.filter(|command| !command.is_empty()).map(|command| crate::without_secrets(command)).collect()
    }

    fn drafts<'a>(
        &self,
        configs: &'a [Config],
        state: &State,
        server: &str,
        how: &ServerChange,
    ) -> Result<Vec<Draft<'a>>> {
        let commands = configs.iter().flat_map(|config| self.entries_of(config, server)).map(|(_, own)| &own.command);
        let commands: Vec<_> = commands.filter(|command| !command.is_empty()).collect();
        let must_all_change = matches!(how, ServerChange::Command { .. } | ServerChange::MergeInto(_));
        let mut drafts = Vec::new();
        for config in configs {
            let blocked = |cause: &str| Error::Invalid(format!("Nothing was changed. {cause}"));
            let document = match &config.document {
                Ok(document) => document,
                Err(problem) if must_all_change && config.was_protected(state) => {
                    return Err(blocked(&format!("{} may hold one of its entries. {problem}", config.path.display())));
                }
                Err(_) => continue,
            };
            let mut draft = self.draft(config, document, state);
            let mut others = Vec::new();
            let mut set = BTreeSet::new();
            for (entry, connect) in self.entries_of(config, server) {
                match how {
                    ServerChange::Command { .. } if connect.command.is_empty() => {}
                    ServerChange::Command { old, new, variables } => {
                        let command = new.clone().unwrap_or_else(|| connect.command.clone());
                        let mut variables = variables.clone();
                        variables.retain(|name, value| {
                            entry.surroundings.variables.get(name).is_some_and(|own| own != value)
                        });
                        // If the user has changed them all by hand, the first says what the server runs.
                        let runs = commands.iter().find(|command| same_words(command, old)).or(commands.first());
                        match runs.is_some_and(|runs| same_words(runs, &connect.command)) {
                            _ if connect.command == command && variables.is_empty() => {}
                            true if config.is_users_own(state) => {
                                set.extend(variables.keys().cloned());
                                draft.plan(entry, server, Rewrite::Run { command, variables });
                            }
                            true => draft.leave(entry, NOT_OURS),
                            false => others.push(entry),
                        }
                    }
                    ServerChange::MergeInto(_) if connect.command.is_empty() => draft.leave(
                        entry,
                        "It has no command of its own, so it would reach something else. Change it by hand.",
                    ),
                    ServerChange::MergeInto(into) => {
                        draft.plan(entry, into, Rewrite::Replace { at: connect.server_at, word: into.clone() });
                    }
                    ServerChange::Remove if config.is_users_own(state) => draft.plan(entry, server, Rewrite::Delete),
                    ServerChange::Remove => draft.leave(entry, NOT_OURS),
                    ServerChange::Forget if connect.command.is_empty() => {
                        draft.leave(entry, "It reaches nothing now. Restore it, or take it out of the file.");
                    }
                    ServerChange::Forget => draft.leave(
                        entry,
                        "It adds the server again when its client starts. What the server was refused stays refused.",
                    ),
                }
            }
            draft.apply();
            if let Some(left) = draft.change.left.first().filter(|_| must_all_change) {
                let path = config.path.display();
                return Err(blocked(&format!("The entry `{}` in {path} cannot follow. {}", left.name, left.reason)));
            }
            others.into_iter().for_each(|entry| draft.leave(entry, "It runs another command, and keeps that."));
            // A diff hides the values of variables.
            let set = (!set.is_empty())
                .then(|| format!("The entry gets a new value for {}.", Vec::from_iter(set).join(", ")));
            draft.change.changed.iter_mut().for_each(|entry| entry.notes.extend(set.clone()));
            if !draft.change.changed.is_empty() {
                draft.change.diff = diff(document, &draft.document);
                draft.change.restart = Some(config.client.restart.into());
            }
            // Going back to the file as it first was would undo this change too.
            if !matches!(how, ServerChange::MergeInto(_)) {
                draft.record.original = None;
            }
            drafts.push(draft);
        }
        Ok(drafts)
    }

    fn write_all(&self, drafts: &mut [Draft], state: &mut State, stamp: &str) -> Result<()> {
        let mut due: Vec<_> = drafts.iter_mut().filter(|draft| !draft.change.changed.is_empty()).collect();
        let written = due.iter().map(|draft| Written {
            key: draft.config.key(),
            backup: draft.backup.clone(),
            digest: digest(&draft.document.bytes()),
            record: state.files.get(&draft.config.key()).cloned(),
        });
        let journal = Journal { stamp: stamp.into(), servers: state.servers.clone(), files: written.collect() };
        let bytes = serde_json::to_vec(&journal).map_err(std::io::Error::other);
        let saved = bytes.and_then(|bytes| disk::write_private(&self.journal_path(), &bytes));
        saved.map_err(|error| self.folder().failed(error))?;
        for draft in &mut due {
            let Ok(before) = &draft.config.document else { continue };
            self.write(draft, before, state);
            if let Some(problem) = &draft.change.problem {
                self.undo_journal()?;
                return Err(Error::Failed(format!("Nothing was changed. {}: {problem}", draft.change.path)));
            }
        }
        Ok(())
    }

    /// A file that someone has changed since is left as it is.
    fn undo_journal(&self) -> Result<()> {
        let (Some(journal), folder) = (self.journal(), self.folder()) else { return Ok(()) };
        let mut state = State { servers: journal.servers, ..folder.load() };
        for Written { key, backup, digest: written, record } in journal.files {
            let (path, backup) = (PathBuf::from(&key), folder.backup_path(&backup));
            if let Some(now) = disk::read(&path).ok().filter(|now| digest(now) == written) {
                disk::read(&backup).and_then(|old| disk::replace(&path, &now, &old)).map_err(|error| {
                    Error::Failed(format!("{key} cannot be put back: {error}. It was as in {}.", backup.display()))
                })?;
            }
            match record {
                Some(record) => state.files.insert(key, record),
                None => state.files.remove(&key),
            };
        }
        folder.save(&state)?;
        std::fs::remove_file(self.journal_path()).map_err(|error| folder.failed(error))
    }

    fn entries_of<'a>(&self, config: &'a Config, server: &str) -> impl Iterator<Item = (&'a Entry, &'a Connect)> {
        let ours = config.entries.iter().filter_map(|entry| Some((entry, entry.connect()?)));
        ours.filter(move |(_, connect)| connect.server == server && connect.leads_to(&self.state_folder))
    }

    fn journal(&self) -> Option<Journal> {
        serde_json::from_slice(&disk::read(&self.journal_path()).ok()?).ok()
    }

    fn journal_path(&self) -> PathBuf {
        self.folder().0.join("journal.json")
    }
}

const NOT_OURS: &str = "The file is a project's, and Toolbooth did not write the entry. Change it by hand.";

/// Notes which entries are this server from now on.
fn rebind(state: &mut State, drafts: &[Draft], server: &str, how: &ServerChange) {
    if let ServerChange::MergeInto(into) = how {
        return state.servers.values_mut().filter(|name| *name == server).for_each(|name| name.clone_from(into));
    }
    state.servers.retain(|_, name| name != server);
    if let ServerChange::Remove | ServerChange::Forget = how {
        let gone: Vec<_> = vanished(state).into_keys().cloned().collect();
        state.files.iter_mut().filter(|(key, _)| gone.contains(key)).for_each(|(_, record)| record.give_up(server));
    }
    if let ServerChange::Command { .. } = how {
        let entries = drafts.iter().flat_map(|draft| draft.config.entries_in(&draft.document));
        let own = entries.filter(|entry| entry.connect().is_some_and(|own| own.server == server));
        state.servers.extend(own.filter(|own| !own.command().is_empty()).map(|own| (own.identity, server.into())));
    }
}
