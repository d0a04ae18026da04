//! Notices servers and hooks that have stopped being protected.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use crate::config::Config;
use crate::entry::Entry;
use crate::search::Search;
use crate::state::{State, digest};
use crate::table::hold_within;
use crate::verdict::Judge;
use crate::{Clients, Hooks, Result};

/// One look at the files, for a watcher.
#[derive(Default)]
pub struct Drift {
    /// The client's display name and the entry's name, for each unprotected entry that is new since the last look.
    pub unprotected: Vec<(String, String)>,
    /// Changes when a list would.
    pub digest: String,
    /// Every path that was looked at, whether or not a file is there.
    pub paths: Vec<PathBuf>,
    /// The real paths of the files that hold a protected entry or a hook.
    pub protected: Vec<PathBuf>,
    /// As `secret_values` gives them.
    pub secrets: Vec<String>,
    pub hooks: Hooks,
    /// How long a question may wait where an entry has a timeout of its own, by its client's label and its server.
    pub holds: BTreeMap<(String, String), Duration>,
}

impl Clients {
    /// Reports each entry once. It reads no file until the user has protected something, and rewrites none.
    pub fn drift(&self) -> Result<Drift> {
        if self.folder().load().known.is_none() {
            return Ok(Drift { paths: vec![self.folder().state()], ..Drift::default() });
        }
        let _lock = self.folder().lock()?;
        let mut state = self.folder().load();
        let (search, before) = (Search::run(self, &state), state.known.clone());
        let (mut unprotected, mut seen) = (Vec::new(), format!("{:?}", state.projects));
        for config in &search.configs {
            let known = before.as_ref().map(|known| known.get(&config.key()));
            let is_new =
                |entry: &&Entry| known.is_some_and(|marks| marks.is_none_or(|marks| !marks.contains(&mark(entry))));
            let judge = Judge::new(self, config, &search.configs, &state);
            let new = self.exposed(&config.entries).filter(is_new).filter(|entry| judge.stand_in(entry).is_none());
            unprotected.extend(new.map(|entry| (config.client.name.into(), config.name_of(entry).into())));
            // A file that is half written says nothing about its entries.
            if config.document.as_ref().is_ok_and(|document| !document.text.trim().is_empty()) {
                self.acknowledge(&mut state, config, &config.entries);
            }
            seen += &format!("{:?}{:?}", config.path, config.document.as_ref().err());
            for entry in &config.entries {
                let server = entry.connect().map(|connect| &connect.server);
                seen += &format!("{}{server:?}{}{}", mark(entry), self.is_protected(entry), entry.disabled);
            }
        }
        if state.known != before {
            self.folder().save(&state)?;
        }
        // One that does not parse just now has not stopped holding them.
        let holds = |config: &&Config| {
            config.entries.iter().any(|entry| self.is_protected(entry))
                || (config.document.is_err() && config.was_protected(&state))
        };
        let protected = search.configs.iter().filter(holds).map(|config| config.real.clone());
        let hooks = self.hooks_in(&search, &state);
        let protected = protected.chain(hooks.files.clone()).collect();
        seen += &format!("{:?}", hooks.clients);
        let paths = search.paths.into_iter().chain(hooks.paths.clone()).chain([self.folder().state()]).collect();
        let secrets = search.configs.iter().flat_map(Config::secret_values).collect();
        Ok(Drift {
            unprotected,
            digest: digest(seen.as_bytes()),
            paths,
            protected,
            secrets,
            hooks,
            holds: own_holds(&search.configs),
        })
    }

    /// As in a [`Drift`].
    pub fn holds(&self) -> BTreeMap<(String, String), Duration> {
        own_holds(&Search::run(self, &self.folder().load()).configs)
    }

    /// Starts the watching. What is unprotected at this moment is no news.
    pub(crate) fn start_watching<'a>(&self, state: &mut State, configs: impl Iterator<Item = &'a Config>) {
        if state.known.is_none() {
            state.known = Some(Default::default());
            // The offer of hooks is for those who protected their clients before there were any.
            state.hooks_chosen = true;
            configs.for_each(|config| self.acknowledge(state, config, &config.entries));
        }
    }

    /// Takes the file's unprotected entries as known to the user.
    pub(crate) fn acknowledge(&self, state: &mut State, config: &Config, entries: &[Entry]) {
        let Some(known) = &mut state.known else { return };
        let marks: BTreeSet<_> = self.exposed(entries).map(mark).collect();
        if marks.is_empty() {
            known.remove(&config.key());
        } else {
            known.insert(config.key(), marks);
        }
    }

    pub(crate) fn exposed<'a>(&self, entries: &'a [Entry]) -> impl Iterator<Item = &'a Entry> {
        entries.iter().filter(|entry| !self.is_protected(entry) && !entry.disabled)
    }
}

/// Of several entries of one client, the first to give up counts.
fn own_holds(configs: &[Config]) -> BTreeMap<(String, String), Duration> {
    let mut timeouts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for config in configs {
        for (entry, connect) in config.entries.iter().filter_map(|entry| Some((entry, entry.connect()?))) {
            let usual = config.client.timeout.map(Duration::from_secs);
            let key = (config.client.label.to_owned(), connect.server.clone());
            timeouts.entry(key).or_default().push((config.timeout(entry), usual));
        }
    }
    timeouts.retain(|_, all| all.iter().any(|(own, _)| own.is_some()));
    let shortest = |all: Vec<(Option<_>, _)>| all.into_iter().filter_map(|(own, usual)| own.or(usual)).min();
    timeouts.into_iter().filter_map(|(key, all)| Some((key, hold_within(shortest(all)?)))).collect()
}

/// A known entry that is pointed at something else is a new one.
fn mark(entry: &Entry) -> String {
    format!("{:.32}", digest(format!("{}\0{}", entry.keys.join("\0"), entry.identity).as_bytes()))
}
