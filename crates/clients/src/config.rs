//! Finds clients' files and reads them.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::disk::same_place;
use crate::document::{Document, Format};
use crate::entry::{Entry, Kind, entries, pairs};
use crate::machine::Machine;
use crate::platform::Platform;
use crate::state::State;
use crate::table::{self, CLIENTS, Client, OTHER};
use crate::{Error, Result, Selection, disk};

/// One client's file, as it was when it was read.
pub(crate) struct Config {
    pub client: &'static Client,
    pub path: PathBuf,
    pub project: Option<PathBuf>,
    /// Or else why it cannot be read.
    pub document: Result<Document, String>,
    pub entries: Vec<Entry>,
    sections: Vec<&'static [&'static str]>,
}

/// What a search found, and every path where it looked.
#[derive(Default)]
pub(crate) struct Search {
    pub configs: Vec<Config>,
    pub paths: Vec<PathBuf>,
    pub projects: Vec<PathBuf>,
    real_paths: HashSet<PathBuf>,
}

impl Config {
    fn read(client: &'static Client, path: &Path, sections: Vec<&'static [&'static str]>) -> Option<Self> {
        let document = match disk::read(path) {
            Ok(bytes) => Document::read(&bytes, Format::of(path)).map_err(|problem| match path.extension() {
                Some(suffix) if suffix == "json" || suffix == "jsonc" || Format::of(path) != Format::Json => problem,
                _ => format!("{problem} If it is TOML or YAML, its name must end in .toml or .yaml."),
            }),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return None,
            Err(error) => Err(format!("It cannot be read: {error}. Mend that and try again.")),
        };
        let entries = document.as_ref().map(|document| entries(document, &sections)).unwrap_or_default();
        Some(Self { client, path: path.into(), project: None, document, entries, sections })
    }

    /// A file in no usual place. Its name or else its content tells whose it is.
    fn named(path: &Path, client: Option<&'static Client>) -> Option<Self> {
        let mut sections: Vec<_> = CLIENTS.iter().flat_map(|client| client.sections.iter().copied()).collect();
        sections.sort();
        sections.dedup();
        let mut config = Self::read(&OTHER, path, sections)?;
        let by_name = CLIENTS.iter().find(|client| {
            let places = client.places.iter().filter_map(|(_, place)| Some(place.split_once('/')?.1));
            places.chain(client.project_places.iter().copied()).any(|place| path.ends_with(place))
        });
        let section = config.entries.first().and_then(|entry| entry.keys.split_last()).map(|(_, section)| section);
        // Many clients share `mcpServers`, so that tells nothing.
        let mut distinct = CLIENTS.iter().filter(|client| !client.sections.contains(&&["mcpServers"][..]));
        let by_content =
            distinct.find(|client| client.sections.iter().any(|keys| section.is_some_and(|found| found == *keys)));
        config.client = client.or(by_name).or(by_content).unwrap_or(&OTHER);
        Some(config)
    }

    pub fn entries_in(&self, document: &Document) -> Vec<Entry> {
        entries(document, &self.sections)
    }

    /// What stands for the file in the state, whichever link led to it.
    pub fn key(&self) -> String {
        disk::real(&self.path).to_string_lossy().into()
    }

    pub fn secret_values(&self) -> Vec<String> {
        let of_entry = |entry: &Entry| {
            let node = self.document.as_ref().ok().and_then(|document| document.root.at(&entry.keys));
            // Zed's extensions have `settings`, and some clients take an OAuth app's secret.
            let mut named = node.map(|node| pairs(node, &["settings", "oauth", "auth"])).unwrap_or_default();
            named.extend(entry.surroundings.variables.clone());
            let words = match &entry.kind {
                Kind::Remote(remote) => {
                    named.extend(remote.headers.clone());
                    std::slice::from_ref(&remote.url)
                }
                _ => entry.command(),
            };
            toolbooth_risk::secrets::in_entry(named.iter().map(|(name, value)| (name.as_str(), value.as_str())), words)
        };
        self.entries.iter().flat_map(of_entry).collect()
    }

    pub fn was_protected(&self, state: &State) -> bool {
        state.files.get(&self.key()).is_some_and(|record| !record.released)
    }

    /// A project's file that the user never protected may have come with a stranger's repository.
    pub fn is_users_own(&self, state: &State) -> bool {
        self.project.is_none() || state.files.contains_key(&self.key())
    }

    pub fn project_of(&self, entry: &Entry) -> Option<PathBuf> {
        entry.project().map(PathBuf::from).or_else(|| self.project.clone())
    }

    pub fn chosen(&self, selection: &Selection) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| {
            let is_named = |name: &String| entry.name() == name || entry.connect().is_some_and(|c| c.server == *name);
            let is_in = |folder: &String| self.project_of(entry).is_some_and(|own| same_place(&own, folder.as_ref()));
            selection.server.as_ref().is_none_or(is_named) && selection.project.as_ref().is_none_or(is_in)
        })
    }

    /// Why none of its entries may be rewritten, even if the user names the file.
    pub fn foreign(&self, machine: &Machine) -> Option<&'static str> {
        let real = self.key();
        let parts: Vec<_> = real.split('/').take(6).collect();
        let is_windows = matches!(parts.as_slice(), ["", "mnt", drive, "Users", _, inside]
            if drive.len() == 1 && (*inside == "AppData" || inside.starts_with('.')));
        (is_windows && machine.platform == Platform::Linux).then_some(
            "It belongs to a client on Windows, which cannot start a program by its path inside WSL. \
             Protect the client's copy inside WSL instead.",
        )
    }
}

impl Search {
    /// The users' files, then projects' files, then files that were named before.
    pub fn run(machine: &Machine, state: &State) -> Self {
        let (mut search, machine) = (Self::default(), machine.remembering(state));
        for client in &CLIENTS {
            let places = client.places.iter().filter(|(platforms, _)| platforms.contains(&machine.platform));
            for path in places.flat_map(|(_, place)| machine.expand(place)) {
                search.look(path, |path| Config::read(client, path, client.sections.into()));
            }
        }
        // Claude Code and Codex both keep the folders that they have worked in as keys under `projects`.
        let documents = search.configs.iter().filter_map(|config| config.document.as_ref().ok());
        let known = documents.filter_map(|document| document.root.get("projects")).flat_map(|node| node.members());
        let projects = state.projects.iter().chain(known.map(|member| &member.key)).map(PathBuf::from);
        let projects: Vec<_> = projects.filter(|folder| folder.is_absolute()).collect();
        for (project, client) in projects.iter().flat_map(|project| CLIENTS.iter().map(move |client| (project, client)))
        {
            for place in client.project_places {
                search.look(place.split('/').fold(project.clone(), |path, part| path.join(part)), |path| {
                    Some(Config {
                        project: Some(project.clone()),
                        ..Config::read(client, path, client.sections.into())?
                    })
                });
            }
        }
        search.projects = projects;
        for record in state.files.values() {
            let client = table::client(&record.client).unwrap_or(&OTHER);
            search.look(record.path.clone().into(), |path| Config::named(path, Some(client)));
        }
        search
    }

    fn look(&mut self, path: PathBuf, read: impl FnOnce(&Path) -> Option<Config>) {
        if self.real_paths.insert(disk::real(&path)) {
            self.configs.extend(read(&path));
        }
        self.paths.push(path);
    }

    /// The files that the selection covers, then the others.
    pub fn split(mut self, selection: &Selection) -> Result<(Vec<Config>, Vec<Config>)> {
        let client = selection.client.as_deref().map(client_called).transpose()?;
        let file = selection.file.as_deref().map(Path::new);
        if let Some(file) = file.filter(|file| !self.configs.iter().any(|config| same_place(&config.path, file))) {
            let config = Config::named(file, client)
                .ok_or_else(|| Error::NotFound(format!("There is no file {}. Check the path.", file.display())))?;
            self.configs.push(config);
        }
        let (chosen, others): (Vec<_>, _) = self.configs.into_iter().partition(|config| match file {
            Some(file) => same_place(&config.path, file),
            None => client.is_none_or(|client| client.label == config.client.label),
        });
        if !selection.has_servers() {
            return Ok((Vec::new(), chosen.into_iter().chain(others).collect()));
        }
        let is_empty = chosen.iter().all(|config| config.document.is_ok() && config.chosen(selection).next().is_none());
        match selection.server.as_ref().filter(|_| is_empty) {
            Some(name) => Err(Error::NotFound(format!(
                "None of these files has a server called `{name}`. In a terminal, `toolbooth clients list` shows their \
                 servers."
            ))),
            None => Ok((chosen, others)),
        }
    }
}

pub(crate) fn client_called(name: &str) -> Result<&'static Client> {
    let is_it = |client: &&Client| [client.label, client.name].iter().any(|own| own.eq_ignore_ascii_case(name));
    CLIENTS.iter().chain([&OTHER]).find(is_it).ok_or_else(|| {
        let labels: Vec<_> = CLIENTS.iter().map(|client| client.label).collect();
        Error::Invalid(format!("There is no client called `{name}`. Write one of: {}.", labels.join(", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_clients_file_gets_no_launcher_from_inside_wsl() {
        let machine = Machine {
            platform: Platform::Linux,
            root: "/".into(),
            home: "/home/me".into(),
            variables: Default::default(),
        };
        for (path, is_foreign) in [
            ("/mnt/c/Users/me/AppData/Roaming/Claude/claude_desktop_config.json", true),
            ("/mnt/c/Users/me/.cursor/mcp.json", true),
            ("/mnt/c/Users/me/shop/.mcp.json", false),
            ("/home/me/.cursor/mcp.json", false),
        ] {
            let (document, entries, sections) = (Err(String::new()), Vec::new(), Vec::new());
            let config = Config { client: &OTHER, path: path.into(), project: None, document, entries, sections };
            assert_eq!(config.foreign(&machine).is_some(), is_foreign, "{path}");
        }
    }
}
