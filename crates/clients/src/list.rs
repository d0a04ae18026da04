//! Says which entries are protected.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::{Config, Search};
use crate::entry::{Entry, Kind};
use crate::identity::needs_client;
use crate::secrets::without_secrets;
use crate::state::State;
use crate::target::same_words;
use crate::{ClientEntry, ClientFile, Clients, Registered, Result, Selection, disk};

const TRACKED: &str = "Git tracks this file, and Toolbooth's launcher would break it for everyone else \
    who uses the repository. Protect this file by itself to do so anyway. In a terminal, name it with `--file`.";
const MAYBE_TRACKED: &str = "The file lies in a git repository, and `git` could not say whether it is tracked. \
    Protect this file by itself to do so anyway. In a terminal, name it with `--file`.";

impl Clients {
    pub fn list(&self, selection: &Selection) -> Result<Vec<ClientFile>> {
        let state = self.folder().load();
        let (configs, _) = Search::run(&self.machine, &state).split(selection)?;
        let files = configs.iter().map(|config| self.describe(config, selection, &state));
        // A project's settings file without servers is of no interest. A client without any is.
        let worth_showing = |(config, file): &(&Config, ClientFile)| {
            let is_narrowed = config.project.is_some() || selection.server.is_some() || selection.project.is_some();
            !file.entries.is_empty() || file.problem.is_some() || !is_narrowed
        };
        Ok(configs.iter().zip(files).filter(worth_showing).map(|(_, file)| file).collect())
    }

    fn describe(&self, config: &Config, selection: &Selection, state: &State) -> ClientFile {
        let barred = self.barred(config, &Selection::default());
        let describe = |entry: &Entry| ClientEntry {
            name: entry.name().into(),
            project: config.project_of(entry).map(|folder| folder.to_string_lossy().into()),
            protected: self.is_protected(entry),
            orphaned: false,
            former_server: state.servers.get(&entry.identity).cloned(),
            elsewhere: entry.connect().is_some_and(|connect| !connect.leads_to(&self.state_folder)),
            server: entry.connect().map(|connect| connect.server.clone()),
            target: target(entry),
            disabled: entry.disabled,
            reason: match &entry.kind {
                _ if self.is_protected(entry) => None,
                Kind::Connect(connect) => {
                    Some(format!("Its launcher, {}, is gone. Protect it again to mend that.", connect.program))
                }
                Kind::Unsupported(reason) => Some((*reason).into()),
                Kind::Local(_) | Kind::Remote(_) => barred.map(String::from).or_else(|| own_reason(entry)),
            },
            note: None,
            secrets: entry.secrets.clone(),
            movable: false,
        };
        ClientFile {
            client: config.client.label.into(),
            client_name: config.client.name.into(),
            path: config.path.to_string_lossy().into(),
            problem: config.document.as_ref().err().cloned(),
            tracked: matches!(barred, Some(TRACKED | MAYBE_TRACKED)),
            shadowed: false,
            entries: config.chosen(selection).map(describe).collect(),
        }
    }

    /// The secrets in every entry that is found, chosen or not. They are for redacting, and must never be stored.
    pub fn secret_values(&self, selection: &Selection) -> Result<Vec<String>> {
        let (chosen, others) = Search::run(&self.machine, &self.folder().load()).split(selection)?;
        Ok(chosen.iter().chain(&others).flat_map(Config::secret_values).collect())
    }

    /// Which servers are also reached around Toolbooth: a server's name, and that of the client that does so.
    pub fn bypasses(&self, registered: &[Registered]) -> Vec<(String, String)> {
        let state = self.folder().load();
        let configs = Search::run(&self.machine, &state).configs;
        let routed = configs.iter().flat_map(|config| &config.entries).filter_map(Entry::connect);
        let routed: BTreeSet<_> = routed.map(|connect| &connect.server).collect();
        // A server whose own entries are protected is not the one that a mere lookalike reaches.
        let is_accounted_for = |name: &String| routed.contains(name) && state.servers.values().any(|own| own == name);
        let mut found = BTreeSet::new();
        for config in &configs {
            for entry in self.exposed(&config.entries) {
                let words = match &entry.kind {
                    Kind::Local(command) => command.as_slice(),
                    Kind::Remote(remote) => std::slice::from_ref(&remote.url),
                    Kind::Connect(_) | Kind::Unsupported(_) => continue,
                };
                let bound = state.servers.get(&entry.identity);
                let reached = registered.iter().filter(|server| match bound {
                    Some(name) => server.name == *name,
                    None => !is_accounted_for(&server.name) && same_words(&server.target, words),
                });
                found.extend(reached.map(|server| (server.name.clone(), config.client.name.to_owned())));
            }
        }
        found.into_iter().collect()
    }

    pub(crate) fn is_protected(&self, entry: &Entry) -> bool {
        match &entry.kind {
            Kind::Connect(connect) => {
                !Path::new(&connect.program).is_absolute() || Path::new(&connect.program).exists()
            }
            Kind::Remote(remote) => self.proxy_port.is_some_and(|port| {
                ["127.0.0.1", "localhost", "[::1]"]
                    .iter()
                    .any(|host| remote.url.starts_with(&format!("http://{host}:{port}/")))
            }),
            Kind::Local(_) | Kind::Unsupported(_) => false,
        }
    }

    /// Why the file's direct entries must stay as they are.
    pub(crate) fn barred(&self, config: &Config, selection: &Selection) -> Option<&'static str> {
        let has_direct = config.entries.iter().any(|entry| !self.is_protected(entry));
        config.foreign(&self.machine).or_else(|| {
            match if has_direct && selection.file.is_none() { disk::is_tracked(&config.path) } else { Some(false) } {
                Some(false) => None,
                Some(true) => Some(TRACKED),
                None => Some(MAYBE_TRACKED),
            }
        })
    }
}

fn own_reason(entry: &Entry) -> Option<String> {
    let Kind::Remote(remote) = &entry.kind else { return None };
    remote.needs_client.then(|| needs_client(entry.name()))
}

pub(crate) fn target(entry: &Entry) -> String {
    let words = match &entry.kind {
        Kind::Local(command) => without_secrets(command),
        Kind::Connect(connect) => without_secrets(&connect.command),
        Kind::Remote(remote) => without_secrets(std::slice::from_ref(&remote.url)),
        Kind::Unsupported(_) => Vec::new(),
    };
    let quote = |word: String| if word.is_empty() || word.contains(' ') { format!("'{word}'") } else { word };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}
