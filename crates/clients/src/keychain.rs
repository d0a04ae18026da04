//! Takes plain-text secrets out of protected entries, for the caller to store, and puts them back.
//!
//! A mark stays where each was, in the file and in its backups, so that restoring still gives the original bytes.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Config;
use crate::document::{Document, Node};
use crate::draft::{About, Draft, LAYOUT};
use crate::entry::{CommandLine, ENVIRONMENT_KEYS, Entry};
use crate::movable::{command_obstacle, has_secret_argument, is_filled_in, movable_variables};
use crate::search::Search;
use crate::secrets::{MOVED, without_secrets};
use crate::state::{Moved, State, hooks_key};
use crate::target::is_masked;
use crate::vanished::vanished;
use crate::{Clients, FileChange, Mode, Result, Selection};

/// The secrets of one server's entries. Not `Debug`, so that it cannot reach a log.
#[derive(Clone, Default, PartialEq)]
pub struct Stored {
    pub variables: BTreeMap<String, String>,
    /// The whole command, if a word of it holds one.
    pub command: Option<Vec<String>>,
}

/// One server whose entries hold secrets.
pub struct Move {
    pub server: String,
    /// What its entries run, without the secrets.
    pub command: Vec<String>,
    /// Or else why they stay where they are. The caller sets that too, if it cannot store them.
    pub secrets: Result<Stored, String>,
    /// Set by the caller: the server's id, and what the user should know.
    pub server_id: String,
    pub notes: Vec<String>,
}

impl Stored {
    fn of(config: &Config, entry: &Entry) -> Self {
        let command = has_secret_argument(entry).then(|| entry.command().to_vec());
        Self { variables: movable_variables(config, entry), command }
    }

    pub(crate) fn covers(&self, entry: &Entry) -> bool {
        let mut marked = entry.surroundings.variables.iter().filter(|(_, value)| *value == MOVED);
        marked.all(|(name, _)| self.variables.contains_key(name)) && self.covers_command(entry)
    }

    pub(crate) fn covers_command(&self, entry: &Entry) -> bool {
        self.command.as_ref().is_some_and(|command| without_secrets(command) == entry.command())
            || !entry.command().iter().any(|word| is_masked(word))
    }

    /// Why another entry of the same server cannot take these. One that has marks takes whatever is stored.
    fn clash(&self, command: &[String], config: &Config, other: &Entry) -> Option<String> {
        let value_of = |name: &String| other.surroundings.variables.get(name);
        let agrees = |(name, value): (&String, &String)| value_of(name).is_some_and(|own| own == value || own == MOVED);
        let is_same = other.command() == command || self.command.as_deref() == Some(other.command());
        let mut texts = self.variables.keys().filter_map(value_of).chain(other.command());
        let path = config.path.display();
        if !is_same || !self.variables.iter().all(agrees) {
            return Some(format!(
                "An entry in {path} is the same server, with another command or secret. Make the two agree, then try again."
            ));
        }
        texts.any(|text| is_filled_in(config, text)).then(|| {
            let client = config.client.name;
            format!("An entry in {path} is the same server, and {client} may expand or unescape its secret or command.")
        })
    }

    /// The first line that still holds one of them, as in a comment.
    fn line_in(&self, document: &Document) -> Option<usize> {
        let mut values = toolbooth_risk::secrets::in_entry([], self.command.as_deref().unwrap_or_default());
        values.extend(self.variables.values().cloned());
        // A shorter one turns up by chance.
        values.retain(|value| value.len() >= 6);
        document.text.lines().position(|line| values.iter().any(|value| line.contains(value))).map(|at| at + 1)
    }

    /// Into an entry that has just been unwrapped in the draft.
    /// Returns the entry as it then is.
    pub(crate) fn put_back(&self, draft: &mut Draft, entry: &Entry) -> Option<Entry> {
        let variable = |name: &str, value: &str| self.variables.get(name).filter(|_| value == MOVED).cloned();
        draft.document = swapped(&draft.document, entry, self.command.as_deref(), variable)?;
        let restored = draft.config.entries_in(&draft.document).into_iter().find(|own| own.keys == entry.keys)?;
        let own = draft.change.changed.iter_mut().filter(|changed| changed.name == entry.name());
        own.for_each(|changed| changed.secrets.clone_from(&restored.secrets));
        Some(restored)
    }

    /// The document with marks in place of this entry's secrets.
    fn marked(&self, document: &Document, entry: &Entry) -> Option<Document> {
        let command =
            self.command.as_ref().filter(|command| *command == entry.command()).map(|command| without_secrets(command));
        let variable =
            |name: &str, value: &str| self.variables.get(name).filter(|own| *own == value).map(|_| MOVED.into());
        swapped(document, entry, command.as_deref(), variable)
    }
}

/// The marks that a server would be started with.
pub struct Marks {
    pub server: String,
    /// Empty if the entry has none of its own.
    pub command: Vec<String>,
    /// The names of the variables that hold one.
    pub variables: Vec<String>,
}

impl Marks {
    /// Absent if there are none.
    pub fn of<'a>(
        server: &str,
        command: &[String],
        variables: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Option<Self> {
        let marked = variables.into_iter().filter(|(_, value)| *value == MOVED);
        let variables: Vec<_> = marked.map(|(name, _)| name.clone()).collect();
        let has_any = !variables.is_empty() || command.iter().any(|word| is_masked(word));
        has_any.then(|| Self { server: server.into(), command: command.into(), variables })
    }
}

/// Gives the entry's command these last words, and its variables the values that `variable` gives.
fn swapped(
    document: &Document,
    entry: &Entry,
    command: Option<&[String]>,
    variable: impl Fn(&str, &str) -> Option<String>,
) -> Option<Document> {
    let line = CommandLine::of(document.root.at(&entry.keys)?)?;
    let members = ENVIRONMENT_KEYS.iter().filter_map(|key| line.map.get(key)).flat_map(Node::members);
    let variables = members.filter_map(|member| Some((&member.node, variable(&member.key, member.node.scalar()?)?)));
    let (words, command) = (line.words(), command.unwrap_or_default());
    let changes: Vec<(&Node, String)> = if words.len() < command.len() {
        // In a backup the command may still be one line.
        let pairs = entry.command().iter().zip(command);
        let text = |node: &Node| {
            pairs.clone().fold(node.scalar().unwrap_or_default().to_owned(), |text, (old, new)| text.replace(old, new))
        };
        words.iter().map(|node| (*node, text(node))).collect()
    } else {
        words.iter().rev().copied().zip(command.iter().rev().cloned()).collect()
    };
    let changes = changes.into_iter().chain(variables).filter(|(node, text)| node.scalar() != Some(text));
    document.edited(changes.map(|(node, text)| document.replace_in_style(node, &text)).collect())
}

impl Clients {
    /// The first step of moving: the secrets in the selected protected entries. It writes nothing.
    pub fn moves(&self, selection: &Selection) -> Result<Vec<Move>> {
        let state = self.folder().load();
        let search = Search::including(self, &state, selection);
        let mut moves: Vec<Move> = Vec::new();
        for config in search.chosen(selection)? {
            for entry in config.chosen(selection).filter(|entry| Stored::of(config, entry) != Stored::default()) {
                let Some(server) = self.own_server(config, entry, &state) else { continue };
                if moves.iter().any(|known| known.server == server) {
                    continue;
                }
                let all =
                    search.configs.iter().flat_map(|config| config.entries.iter().map(move |entry| (config, entry)));
                let others = all.filter(|(config, other)| {
                    self.own_server(config, other, &state) == Some(server) && !other.command().is_empty()
                });
                let secrets = Stored::of(config, entry);
                let command = secrets.command.as_deref().map_or_else(|| entry.command().into(), without_secrets);
                let obstacle = command_obstacle(config, entry)
                    .or_else(|| others.clone().find_map(|(config, other)| secrets.clash(&command, config, other)));
                let takes_them = |other: &Entry| {
                    let is_mark = |name| other.surroundings.variables.get(name).is_some_and(|value| value == MOVED);
                    secrets.variables.keys().any(is_mark) || (secrets.command.is_some() && other.command() == command)
                };
                let notes = others.filter(|(_, other)| takes_them(other)).map(|(config, _)| {
                    format!("The new secret replaces the stored one, also for the entry in {}.", config.path.display())
                });
                let (notes, secrets) = (notes.collect(), obstacle.map_or(Ok(secrets), Err));
                moves.push(Move { server: server.into(), command, secrets, server_id: String::new(), notes });
            }
        }
        Ok(moves)
    }

    /// The second step, once the secrets are stored. It covers each server's entries in every file.
    pub fn take_secrets_out(&self, moves: &[Move], mode: Mode) -> Result<Vec<FileChange>> {
        if mode == Mode::Write {
            self.update(|state| moves.iter().for_each(|own| note_move(state, own)))?;
        }
        let changes = self.each_file(&Selection::default(), mode, About::OurEntries, |draft, _, state| {
            let config = draft.config;
            for entry in config.entries.iter().filter(|entry| Stored::of(config, entry) != Stored::default()) {
                let server = self.own_server(config, entry, state);
                let Some(own) = moves.iter().find(|own| Some(own.server.as_str()) == server) else { continue };
                match own.secrets.as_ref().map(|secrets| secrets.marked(&draft.document, entry)) {
                    Ok(Some(document)) => {
                        draft.document = document;
                        draft.note(entry, &own.server);
                        draft
                            .change
                            .changed
                            .last_mut()
                            .into_iter()
                            .for_each(|changed| changed.notes.clone_from(&own.notes));
                    }
                    Ok(None) => draft.leave(entry, LAYOUT),
                    Err(reason) => draft.leave(entry, reason),
                }
            }
            for changed in &mut draft.change.changed {
                let own = moves.iter().find(|own| own.server == changed.server);
                let line = own.and_then(|own| own.secrets.as_ref().ok()?.line_in(&draft.document));
                changed.notes.extend(line.map(|line| {
                    let path = config.path.display();
                    format!("A copy of its secret stays in {path}, at line {line}, and in the file's backups.")
                }));
            }
        })?;
        if mode == Mode::Write {
            self.mark_backups(moves)?;
        }
        Ok(changes)
    }

    /// By the name of their server.
    pub fn moved(&self) -> BTreeMap<String, Moved> {
        self.folder().load().moved
    }

    /// The values that every entry of the server has written out, in place of their marks.
    pub fn written_over(&self, server: &str) -> BTreeMap<String, String> {
        let state = self.folder().load();
        let mut all = Vec::new();
        for config in &Search::run(self, &state).configs {
            let own = config.entries.iter().filter(|entry| self.own_server(config, entry, &state) == Some(server));
            all.extend(own.filter(|entry| !entry.command().is_empty()).map(|entry| movable_variables(config, entry)));
        }
        let mut agreed = all.pop().unwrap_or_default();
        agreed.retain(|name, value| all.iter().all(|other| other.get(name) == Some(value)));
        agreed
    }

    /// Once the caller has deleted the secrets that were returned.
    pub fn forget_moved(&self, server: &str) -> Result<()> {
        self.update(|state| state.moved.retain(|name, moved| name != server || !moved.returned))
    }

    /// Marks the servers that a restore has left without any entry that needs their stored secrets.
    pub(crate) fn note_returned(&self, changes: &[FileChange]) -> Result<()> {
        let restored: BTreeSet<_> =
            changes.iter().flat_map(|change| &change.changed).map(|entry| &entry.server).collect();
        if !self.moved().keys().any(|server| restored.contains(server)) {
            return Ok(());
        }
        self.update(|state| {
            let configs = Search::run(self, state).configs;
            if configs.iter().any(|config| config.document.is_err() && config.was_protected(state)) {
                return;
            }
            let marked = configs.iter().flat_map(|config| &config.entries).filter(|entry| entry.has_marks());
            let mut needed: BTreeSet<_> =
                marked.filter_map(Entry::connect).map(|connect| connect.server.clone()).collect();
            needed.extend(vanished(state).into_values().flat_map(|record| record.marked.clone()));
            for (server, moved) in &mut state.moved {
                moved.returned |= restored.contains(server) && !needed.contains(server);
            }
        })
    }

    /// A copy that stands in for a tracked entry has no secret that git does not.
    pub(crate) fn own_server<'a>(&self, config: &Config, entry: &'a Entry, state: &State) -> Option<&'a str> {
        let is_copy = state.files.get(&config.key()).is_some_and(|record| record.shadow(&entry.keys).is_some());
        let connect = entry.connect().filter(|connect| connect.leads_to(&self.state_folder))?;
        (config.is_users_own(state) && !is_copy).then_some(&connect.server)
    }

    fn mark_backups(&self, moves: &[Move]) -> Result<()> {
        let (folder, _lock) = (self.folder(), self.folder().lock()?);
        let state = folder.load();
        for config in Search::run(self, &state).configs {
            let Ok(now) = &config.document else { continue };
            let secrets_of = |entry: &Entry| {
                let server = self.own_server(&config, entry, &state).filter(|_| entry.has_marks())?;
                Some((entry.keys.clone(), moves.iter().find(|own| own.server == server)?.secrets.as_ref().ok()?))
            };
            let marked: BTreeMap<_, _> = config.entries.iter().filter_map(secrets_of).collect();
            let names = [config.key(), hooks_key(&config.real)].into_iter().filter(|_| !marked.is_empty());
            for name in names.flat_map(|key| folder.backups_of(&key)) {
                let Some(backup) = folder.backup(&name).and_then(|bytes| Document::read(&bytes, now.format).ok())
                else {
                    continue;
                };
                let mut document = backup.clone();
                for entry in config.entries_in(&backup) {
                    document = marked
                        .get(&entry.keys)
                        .and_then(|secrets| secrets.marked(&document, &entry))
                        .unwrap_or(document);
                }
                if document.text != backup.text {
                    folder.back_up(&name, &document.bytes())?;
                }
            }
        }
        Ok(())
    }
}

fn note_move(state: &mut State, own: &Move) {
    let Ok(secrets) = &own.secrets else { return };
    let moved = state.moved.entry(own.server.clone()).or_default();
    moved.variables.extend(secrets.variables.keys().cloned());
    moved.command |= secrets.command.is_some();
    (moved.server_id, moved.returned) = (own.server_id.clone(), false);
}
