//! Says which entries are protected, and notices those that have stopped being so.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::{Config, Search};
use crate::entry::{Entry, Kind};
use crate::secrets::without_secrets;
use crate::state::{State, digest};
use crate::target::same_words;
use crate::{ClientEntry, ClientFile, Clients, Registered, Result, Selection, disk};

const TRACKED: &str = "Git tracks this file, and Toolbooth's launcher would break it for everyone else \
    who uses the repository. Protect this file by itself to do so anyway. In a terminal, name it with `--file`.";
const MAYBE_TRACKED: &str = "The file lies in a git repository, and `git` could not say whether it is tracked. \
    Protect this file by itself to do so anyway. In a terminal, name it with `--file`.";

/// One look at the files, for a watcher.
#[derive(Default)]
pub struct Drift {
    /// The client's display name and the entry's name, for each unprotected entry that is new since the last look.
    pub unprotected: Vec<(String, String)>,
    /// Changes when a list would.
    pub digest: String,
    /// Every path that was looked at, whether or not a file is there.
    pub paths: Vec<PathBuf>,
    /// The real paths of the files that hold a protected entry.
    pub protected: Vec<PathBuf>,
    /// As `secret_values` gives them.
    pub secrets: Vec<String>,
}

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
            secrets: entry.secrets.clone(),
        };
        ClientFile {
            client: config.client.label.into(),
            client_name: config.client.name.into(),
            path: config.path.to_string_lossy().into(),
            problem: config.document.as_ref().err().cloned(),
            tracked: matches!(barred, Some(TRACKED | MAYBE_TRACKED)),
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

    /// Reports each entry once. It reads no file until the user has protected something, and rewrites none.
    pub fn drift(&self) -> Result<Drift> {
        if self.folder().load().known.is_none() {
            return Ok(Drift { paths: vec![self.folder().state()], ..Drift::default() });
        }
        let _lock = self.folder().lock()?;
        let mut state = self.folder().load();
        let (search, before) = (Search::run(&self.machine, &state), state.known.clone());
        let (mut unprotected, mut seen) = (Vec::new(), format!("{:?}", state.projects));
        for config in &search.configs {
            let known = before.as_ref().map(|known| known.get(&config.key()));
            let is_new =
                |entry: &&Entry| known.is_some_and(|marks| marks.is_none_or(|marks| !marks.contains(&mark(entry))));
            let new = self.exposed(&config.entries).filter(is_new);
            unprotected.extend(new.map(|entry| (config.client.name.into(), entry.name().into())));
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
        let protected = search.configs.iter().filter(holds).map(|config| disk::real(&config.path)).collect();
        let paths = search.paths.into_iter().chain([self.folder().state()]).collect();
        let secrets = search.configs.iter().flat_map(Config::secret_values).collect();
        Ok(Drift { unprotected, digest: digest(seen.as_bytes()), paths, protected, secrets })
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

    fn exposed<'a>(&self, entries: &'a [Entry]) -> impl Iterator<Item = &'a Entry> {
        entries.iter().filter(|entry| !self.is_protected(entry) && !entry.disabled)
    }
}

/// A known entry that is pointed at something else is a new one.
fn mark(entry: &Entry) -> String {
    format!("{:.32}", digest(format!("{}\0{}", entry.keys.join("\0"), entry.identity).as_bytes()))
}

fn own_reason(entry: &Entry) -> Option<String> {
    let Kind::Remote(remote) = &entry.kind else { return None };
    remote.needs_client.then(|| needs_client(entry.name()))
}

pub(crate) fn needs_client(name: &str) -> String {
    let quoted = shlex::try_quote(name).unwrap_or_default();
    format!(
        "Only the client can fill in its URL or credentials. \
         Add a server called `{name}` with its URL and headers, then protect it again. \
         In a terminal, run `toolbooth server add {quoted} --url URL --header 'NAME: VALUE'`."
    )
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
