//! Tells which of an entry's secrets can move to the keychain, and why the others stay.

use std::collections::BTreeMap;

use crate::config::Config;
use crate::draft::no_change;
use crate::entry::Entry;
use crate::search::Search;
use crate::secrets::{has_placeholder, hide_value, without_secrets};
use crate::target::is_masked;
use crate::{Clients, FileChange, LeftEntry, Result, Selection};

/// The secrets of one entry that no move takes.
pub struct Staying {
    /// Names the file, and holds no change.
    file: FileChange,
    name: String,
    target: String,
    places: Vec<String>,
    reason: String,
    is_chosen: bool,
}

/// Whether the server may get something else than is written.
pub(crate) fn is_filled_in(config: &Config, text: &str) -> bool {
    let is_special = text.contains('$') || (cfg!(windows) && text.matches('%').count() > 1);
    has_placeholder(text) || (config.client.reads_dollars && is_special)
}

pub(crate) fn movable_variables(config: &Config, entry: &Entry) -> BTreeMap<String, String> {
    let mut variables = entry.surroundings.variables.clone();
    variables.retain(|name, value| hide_value(name, value) != *value && !is_filled_in(config, value));
    variables
}

pub(crate) fn has_secret_argument(entry: &Entry) -> bool {
    without_secrets(entry.command()) != entry.command() && !entry.command().iter().any(|word| is_masked(word))
}

/// Stored secrets go only to a command that Toolbooth knows word for word.
pub(crate) fn command_obstacle(config: &Config, entry: &Entry) -> Option<String> {
    entry.command().iter().any(|word| is_filled_in(config, word)).then(|| {
        format!(
            "{} fills in parts of its command, so Toolbooth could not tell it from another that wants the secret. \
             Write the command out in full, then try again.",
            config.client.name
        )
    })
}

/// Whether moving can take something out of it.
pub(crate) fn is_movable(config: &Config, entry: &Entry) -> bool {
    (has_secret_argument(entry) || !movable_variables(config, entry).is_empty())
        && command_obstacle(config, entry).is_none()
}

fn staying(config: &Config, entry: &Entry) -> Option<(Vec<String>, String)> {
    if let Some(reason) = command_obstacle(config, entry) {
        return (!entry.secrets.is_empty()).then(|| (entry.secrets.clone(), reason));
    }
    let filled = entry.surroundings.variables.iter().filter(|(_, value)| is_filled_in(config, value));
    let places: Vec<_> =
        filled.map(|(name, _)| format!("variable {name}")).filter(|place| entry.secrets.contains(place)).collect();
    let reason = format!(
        "{} may expand or unescape the value of {}, so a stored copy could differ from what the server gets now. \
         It stays in the file.",
        config.client.name,
        places.join(", ")
    );
    (!places.is_empty()).then_some((places, reason))
}

impl Clients {
    /// In every file, since a move covers all the entries of a server.
    pub fn staying(&self, selection: &Selection) -> Result<Vec<Staying>> {
        let search = Search::including(self, &self.folder().load(), selection);
        let (chosen, mut all) = (search.chosen(selection)?, Vec::new());
        for config in &search.configs {
            for entry in config.entries.iter().filter(|entry| !entry.command().is_empty()) {
                let Some((places, reason)) = staying(config, entry) else { continue };
                let is_chosen = chosen.iter().any(|own| own.real == config.real)
                    && config.chosen(selection).any(|own| own.keys == entry.keys);
                let (file, name, target) = (no_change(config), config.name_of(entry).into(), entry.target());
                all.push(Staying { file, name, target, places, reason, is_chosen });
            }
        }
        Ok(all)
    }
}

impl Staying {
    /// Corrects the report of a move.
    pub fn tell(self, changes: &mut Vec<FileChange>) {
        let Self { file, name, target, places, reason, is_chosen } = self;
        let mut is_told = false;
        for change in changes.iter_mut().filter(|change| change.path == file.path) {
            is_told |= change.left.iter().any(|left| left.name == name);
            change.changed.retain_mut(|entry| {
                if entry.name != name || entry.target != target {
                    return true;
                }
                entry.secrets.retain(|place| !places.contains(place));
                entry.notes.push(reason.clone());
                is_told |= !entry.secrets.is_empty();
                !entry.secrets.is_empty()
            });
        }
        if is_chosen && !is_told {
            changes.push(FileChange { left: vec![LeftEntry { name, reason }], ..file });
        }
    }
}
