//! What a server's entry gives it beside its command, for when Toolbooth starts the server without its client.
//!
//! It is read from the client's file each time, so that no second copy of a secret is kept, or goes stale.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Clients;
use crate::config::Config;
use crate::entry::{Entry, Surroundings, bare_identity};
use crate::fill::Filler;
use crate::search::Search;
use crate::secrets::{MOVED, has_placeholder};
use crate::target::same_words;

pub enum Source {
    /// No entry has anything to add.
    Nothing,
    /// It came from an entry that gave it variables or a folder, and that entry is gone.
    Gone,
    Entry(Box<Launching>),
}

/// An entry that launches a server, as it is written.
pub struct Launching {
    pub client: String,
    pub path: String,
    pub command: Vec<String>,
    /// Another entry launches the same server differently.
    pub has_rival: bool,
    surroundings: Surroundings,
    project: Option<PathBuf>,
    home: PathBuf,
}

/// The same, with its placeholders filled in.
pub struct Setup {
    pub command: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub directory: Option<PathBuf>,
    pub project: Option<PathBuf>,
}

impl Clients {
    /// The entry that launches a server which is registered with this command. For a server that is `from_entry`, the
    /// entry has the last word on the command too.
    pub fn source(&self, server: &str, command: &[String], from_entry: bool) -> Source {
        let state = self.folder().load();
        let configs = Search::run(self, &state).configs;
        let own = configs.iter().filter(|config| config.is_users_own(&state));
        let entries = own.flat_map(|config| config.entries.iter().map(move |entry| (config, entry)));
        let is_its = |(_, entry): &(&Config, &Entry)| match entry.connect() {
            Some(connect) => connect.server == server && connect.leads_to(&self.state_folder),
            None => state.servers.get(&entry.identity).is_some_and(|bound| bound == server),
        };
        let mut found: Vec<_> = entries.filter(is_its).filter(|(_, entry)| !entry.command().is_empty()).collect();
        if found.iter().any(|(_, entry)| same_words(entry.command(), command)) {
            found.retain(|(_, entry)| same_words(entry.command(), command));
        } else {
            found.retain(|(_, entry)| from_entry && entry.connect().is_some());
        }
        let standing = |entry: &Entry| (entry.connect().is_none(), entry.disabled);
        let Some(&(config, entry)) = found.iter().min_by_key(|(_, entry)| standing(entry)) else {
            let is_bound = state.servers.values().any(|bound| bound == server);
            let was_bare = state.servers.get(&bare_identity(command)).is_some_and(|bound| bound == server);
            return if from_entry && is_bound && !was_bare { Source::Gone } else { Source::Nothing };
        };
        let is_rival = |other: &Entry| standing(other) == standing(entry) && other.identity != entry.identity;
        Source::Entry(Box::new(Launching {
            client: config.client.name.into(),
            path: config.path.to_string_lossy().into(),
            command: entry.command().into(),
            has_rival: found.iter().any(|(_, other)| is_rival(other)),
            surroundings: entry.surroundings.clone(),
            project: config.project_of(entry),
            home: self.machine.home.clone(),
        }))
    }
}

impl Launching {
    /// Whether running this command, with nothing else, does all that the entry does.
    pub fn is_just(&self, command: &[String]) -> bool {
        self.command == command && self.surroundings == Surroundings::default() && !self.has_rival && self.is_literal()
    }

    /// Whether the client runs the command as it is written.
    pub fn is_literal(&self) -> bool {
        !self.command.iter().any(|word| has_placeholder(word))
    }

    /// Whether the entry itself gives the variable a value.
    pub fn sets(&self, variable: &str) -> bool {
        self.surroundings.variables.get(variable).is_some_and(|value| value != MOVED)
    }

    pub fn variable_names(&self) -> Vec<String> {
        self.surroundings.variables.keys().chain(&self.surroundings.passed_on).cloned().collect()
    }

    /// Fills placeholders from `environment`, and leaves out the variables that are `replaced`. Fails with the
    /// placeholders that only the client can fill in.
    pub fn setup(&self, environment: &BTreeMap<String, String>, replaced: &[String]) -> Result<Setup, Vec<String>> {
        let Surroundings { variables, directory, passed_on, has_file } = &self.surroundings;
        let project = self.project.as_deref();
        let mut filler = Filler { home: &self.home, project, values: environment, blanks: Default::default() };
        let command = self.command.iter().map(|word| filler.word(word, variables)).collect();
        let passed_on = passed_on.iter().map(|name| (name.clone(), format!("${{{name}}}")));
        let wanted = passed_on.chain(variables.clone()).filter(|(name, _)| !replaced.contains(name));
        let variables = wanted.map(|(name, value)| (name, filler.value(&value))).collect();
        let directory = directory.as_ref().map(|folder| project.unwrap_or(&self.home).join(filler.value(folder)));
        // Stored variables are the user's answer to a file that cannot be read here.
        filler.blanks.extend((*has_file && replaced.is_empty()).then(|| "envFile".into()));
        match filler.blanks.is_empty() {
            true => Ok(Setup { command, variables, directory, project: self.project.clone() }),
            false => Err(filler.blanks.into_iter().collect()),
        }
    }
}
