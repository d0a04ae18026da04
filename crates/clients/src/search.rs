//! Finds every file from which a client loads servers. Each look at the disk is a patient one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::clients::Clients;
use crate::config::Config;
use crate::disk::{self, Seen};
use crate::document::{Document, Format};
use crate::machine::{Machine, below};
use crate::patient::UNANSWERED;
use crate::restrictions::{self, Rules};
use crate::state::State;
use crate::table::{self, BARE_OR_USUAL, CLIENTS, Client, Climb, OTHER, Origin, Sections};
use crate::{Error, Result, Selection, patient, plugins};

static FOLDER: Client = Client { name: "Folder", ..OTHER };

/// Files that hold no servers, but rules for them or lists of projects.
const RULE_PLACES: [&str; 6] = [
    "$CLAUDE/settings.json",
    "$CLAUDE_SYSTEM/managed-settings.json",
    "$CLAUDE_SYSTEM/managed-settings.d/*.json",
    "$CODEX_SYSTEM/requirements.toml",
    "$GEMINI/.gemini/projects.json",
    "$GEMINI/.gemini/trustedFolders.json",
];
const PROJECT_RULE_PLACES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

/// What a search found, and every path where it looked.
pub(crate) struct Search {
    pub configs: Vec<Config>,
    pub paths: Vec<PathBuf>,
    /// The project folders that are there.
    pub projects: Vec<PathBuf>,
    rules: Vec<Rules>,
    real_paths: HashSet<PathBuf>,
    machine: Machine,
}

/// What a file is looked at for.
#[derive(Clone, Copy)]
enum Role {
    /// A client's own list of servers, which is shown even if it is empty.
    Config(&'static Client),
    Extra(&'static Client, Origin, Sections),
    /// It was protected, perhaps by its name.
    Recorded(&'static Client),
    Rules,
}

/// Places below one path, which answer or hang together.
#[derive(Clone)]
struct Spot {
    start: PathBuf,
    is_project: bool,
    places: Vec<(&'static str, Role)>,
    /// Finds further files by reading the ones at `start`.
    plugins: Option<(&'static Client, plugins::Finder)>,
}

impl AsRef<Path> for Spot {
    fn as_ref(&self) -> &Path {
        &self.start
    }
}

impl Spot {
    fn new(start: PathBuf, rest: &'static str, role: Role) -> Self {
        Self { start, is_project: false, places: vec![(rest, role)], plugins: None }
    }

    fn of_plugins(start: PathBuf, client_label: &str, find: plugins::Finder) -> Self {
        let plugins = table::client(client_label).map(|client| (client, find));
        Self { start, is_project: false, places: Vec::new(), plugins }
    }

    fn look(&self) -> Vec<(Seen, Role)> {
        let named = self
            .places
            .iter()
            .flat_map(|(rest, role)| below(self.start.clone(), rest).into_iter().map(|path| (path, *role)));
        let pointed_to = self.plugins.iter().flat_map(|(client, find)| {
            find(&self.start).into_iter().map(|(path, sections)| (path, Role::Extra(client, Origin::Plugin, sections)))
        });
        named.chain(pointed_to).map(|(path, role)| (Seen::at(path), role)).collect()
    }
}

impl Search {
    /// The user's and the system's files, then projects' files, then files that were named before.
    pub fn run(clients: &Clients, state: &State) -> Self {
        Self::including(clients, state, &Selection::default())
    }

    /// Also looks in the selection's project and at its file.
    pub fn including(Clients { machine, state_folder, .. }: &Clients, state: &State, selection: &Selection) -> Self {
        let mut search = Self {
            configs: Vec::new(),
            paths: Vec::new(),
            projects: Vec::new(),
            rules: Vec::new(),
            real_paths: HashSet::new(),
            machine: machine.remembering(state),
        };
        search.look(user_spots(&search.machine));
        let named = state.projects.iter().chain(machine.variables.get("PWD")).chain(&selection.project);
        let projects = named.map(PathBuf::from).chain(search.known_projects()).filter(|folder| folder.is_absolute());
        let spots = search.project_spots(projects.collect());
        search.look(spots);
        search.look(search.given_plugin_spots());
        let recorded = state.files.values().map(|record| {
            Spot::new(record.path.clone().into(), "", Role::Recorded(table::client(&record.client).unwrap_or(&OTHER)))
        });
        search.look(recorded.collect());
        if let Some(file) = selection.file.as_deref().map(Path::new) {
            let seen = Seen::at(file.into());
            let client = selection.client.as_deref().and_then(|name| client_called(name).ok());
            let is_new = search.configs.iter().all(|config| config.real != seen.real);
            search.configs.extend(is_new.then(|| Config::named(seen, client)).flatten());
        }
        restrictions::remark_on(&mut search.configs, &search.rules, &search.machine, state_folder);
        search
    }

    /// The files that the selection covers.
    pub fn chosen(&self, selection: &Selection) -> Result<Vec<&Config>> {
        let client = selection.client.as_deref().map(client_called).transpose()?;
        let file = selection.file.as_deref().map(|file| disk::real(file.as_ref()));
        let is_chosen = |config: &&Config| match &file {
            Some(file) => config.real == *file,
            None if config.is_broken_beside(selection) => false,
            None => selection.has_servers() && client.is_none_or(|client| client.label == config.client.label),
        };
        let chosen: Vec<_> = self.configs.iter().filter(is_chosen).collect();
        if let Some(file) = selection.file.as_ref().filter(|_| chosen.is_empty()) {
            return Err(Error::NotFound(format!("There is no file {file}. Check the path.")));
        }
        let is_empty = chosen.iter().all(|config| config.document.is_ok() && config.chosen(selection).next().is_none());
        match selection.server.as_ref().filter(|_| is_empty) {
            Some(name) => Err(Error::NotFound(format!(
                "None of these files has a server called `{name}`. In a terminal, `toolbooth clients list` shows their \
                 servers."
            ))),
            None => Ok(chosen),
        }
    }

    /// Claude Code, Codex and Gemini CLI all keep the folders that they have worked in as keys.
    fn known_projects(&self) -> Vec<PathBuf> {
        let roots = self.configs.iter().filter_map(Config::root).chain(self.rules.iter().map(|rules| &rules.root));
        let trusted = self.rules.iter().filter(|rules| rules.path.ends_with("trustedFolders.json"));
        let maps = roots.filter_map(|root| root.get("projects")).chain(trusted.map(|rules| &rules.root));
        maps.flat_map(|map| map.members()).map(|member| PathBuf::from(&member.key)).collect()
    }

    /// Claude Code takes these lists of folders from its variables, which its settings can set too.
    fn given_plugin_spots(&self) -> Vec<Spot> {
        let mut spots = Vec::new();
        for (variable, find) in [
            ("CLAUDE_CODE_PLUGIN_DIRS", plugins::given as plugins::Finder),
            ("CLAUDE_CODE_PLUGIN_SEED_DIR", plugins::of_claude_code),
        ] {
            // A project's settings may be a stranger's, and must not send us to a share of theirs.
            let settings = self.rules.iter().filter(|rules| rules.project.is_none());
            let set = settings.filter_map(|rules| rules.root.get("env")?.setting(variable));
            let lists = set.chain(self.machine.variables.get(variable).map(String::as_str));
            let folders = lists.flat_map(|list| self.machine.folders_in(list));
            spots.extend(folders.map(|start| Spot::of_plugins(start, "claude-code", find)));
        }
        spots
    }

    /// One for each project and each folder above it.
    fn project_spots(&mut self, projects: BTreeSet<PathBuf>) -> Vec<Spot> {
        let (projects, home) = (Vec::from_iter(projects), self.machine.home.clone());
        let repositories = patient::each(&projects, move |project| {
            let repository = project.ancestors().find(|above| above.join(".git").exists());
            project.is_dir().then(|| repository.filter(|above| *above != home).map(Path::to_owned))
        });
        let mut folders = BTreeMap::new();
        for (project, found) in projects.into_iter().zip(repositories) {
            let Some(found) = found else {
                self.unanswered(&FOLDER, project, Origin::Closed(UNANSWERED));
                continue;
            };
            let Some(repository) = found else { continue };
            for folder in project.ancestors() {
                let climb = match &repository {
                    _ if folder == project => Climb::No,
                    Some(repository) if folder == repository => Climb::No,
                    Some(repository) if folder.starts_with(repository) => Climb::ToRepository,
                    _ => Climb::ToRoot,
                };
                let least = folders.entry(folder.to_owned()).or_insert(climb);
                *least = if climb < *least { climb } else { *least };
            }
        }
        self.projects =
            folders.iter().filter(|(_, climb)| **climb == Climb::No).map(|(folder, _)| folder.clone()).collect();
        let spot = |(start, climb): (PathBuf, Climb)| {
            let mut places = Vec::new();
            for client in CLIENTS.iter().filter(|client| client.climbs >= climb) {
                places.extend(client.project_places.iter().map(|place| (*place, Role::Config(client))));
                let extras = client.extras.iter().filter(|_| climb < Climb::ToRoot);
                places.extend(extras.filter_map(|(place, origin, sections)| {
                    Some((place.strip_prefix("./")?, Role::Extra(client, *origin, sections)))
                }));
            }
            places.extend(PROJECT_RULE_PLACES.iter().filter(|_| climb == Climb::No).map(|place| (*place, Role::Rules)));
            let in_skills: plugins::Finder = |folder| plugins::with_manifests(folder, ".claude/skills/*");
            let plugins = table::client("claude-code").filter(|_| climb < Climb::ToRoot).zip(Some(in_skills));
            Spot { start, is_project: true, places, plugins }
        };
        folders.into_iter().map(spot).collect()
    }

    fn look(&mut self, spots: Vec<Spot>) {
        for (spot, found) in spots.iter().zip(patient::each(&spots, Spot::look)) {
            let project = spot.is_project.then(|| spot.start.clone());
            match (found, spot.places.first()) {
                (Some(found), _) => found.into_iter().for_each(|(seen, role)| self.take(seen, role, project.clone())),
                (None, Some(("", Role::Config(client) | Role::Recorded(client)))) => {
                    self.unanswered(client, spot.start.clone(), Origin::Own);
                }
                (None, _) => self.unanswered(&FOLDER, spot.start.clone(), Origin::Closed(UNANSWERED)),
            }
        }
    }

    fn take(&mut self, seen: Seen, role: Role, project: Option<PathBuf>) {
        self.paths.push(seen.path.clone());
        let config = match role {
            Role::Rules => {
                let document =
                    seen.bytes.ok().flatten().and_then(|bytes| Document::read(&bytes, Format::of(&seen.path)).ok());
                return self.rules.extend(document.map(|document| Rules {
                    path: seen.path,
                    project,
                    root: document.root,
                }));
            }
            _ if self.real_paths.contains(&seen.real) => return,
            Role::Config(client) => Config::read(client, seen, Origin::Own, client.sections),
            Role::Recorded(client) => Config::named(seen, Some(client)),
            // Most of these have nothing to do with servers, and then their mistakes are not ours to report.
            Role::Extra(_, _, sections) if sections != BARE_OR_USUAL && !mentions_servers(&seen) => None,
            Role::Extra(client, origin, sections) => Config::read(client, seen, origin, sections)
                .filter(|config| config.document.is_err() || !config.entries.is_empty()),
        };
        if let Some(mut config) = config {
            config.project = project;
            self.real_paths.insert(config.real.clone());
            self.configs.push(config);
        }
    }

    fn unanswered(&mut self, client: &'static Client, path: PathBuf, origin: Origin) {
        if self.real_paths.insert(path.clone()) {
            let seen = Seen { real: path.clone(), path, bytes: Err(UNANSWERED.into()) };
            self.configs.extend(Config::read(client, seen, origin, &[]));
        }
    }
}

fn user_spots(machine: &Machine) -> Vec<Spot> {
    let mut places = Vec::new();
    for client in &CLIENTS {
        let own = client.places.iter().filter(|(platforms, _)| platforms.contains(&machine.platform));
        places.extend(own.map(|(_, place)| (*place, Role::Config(client))));
        let extras = client.extras.iter().filter(|(place, ..)| !place.starts_with("./"));
        places.extend(extras.map(|(place, origin, sections)| (*place, Role::Extra(client, *origin, sections))));
    }
    places.extend(RULE_PLACES.map(|place| (place, Role::Rules)));
    let starts =
        |(place, role)| machine.starts(place).into_iter().map(move |(start, rest)| Spot::new(start, rest, role));
    let mut spots: Vec<_> = places.into_iter().flat_map(starts).collect();
    let in_cache: plugins::Finder = |folder| plugins::of_any_kind(folder, "cache/*/*/*");
    let installed: plugins::Finder = |folder| plugins::of_any_kind(folder, "installed-plugins/*/*");
    for (label, place, find) in [
        ("claude-code", "$CLAUDE/plugins", plugins::of_claude_code as plugins::Finder),
        ("claude-code", "$CLAUDE_CODE_PLUGIN_CACHE_DIR", plugins::of_claude_code),
        ("claude-code", "$CLAUDE/skills", |folder| plugins::with_manifests(folder, "*")),
        ("cursor", "~/.cursor/plugins", in_cache),
        ("cursor", "~/.cursor/plugins/local", |folder| plugins::of_any_kind(folder, "*")),
        ("copilot-cli", "~/.copilot", installed),
        ("copilot-cli", "$COPILOT_HOME", installed),
        ("codex", "$CODEX/plugins", in_cache),
        ("gemini-cli", "$GEMINI/.gemini/extensions", plugins::of_gemini_cli),
    ] {
        spots.extend(machine.expand(place).into_iter().map(|start| Spot::of_plugins(start, label, find)));
    }
    spots
}

fn mentions_servers(seen: &Seen) -> bool {
    let Ok(Some(bytes)) = &seen.bytes else { return false };
    // Without its zero bytes, UTF-16 is close enough.
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    seen.path.to_string_lossy().ends_with("mcp.json")
        || ["mcpServers", "mcp_servers", "mcp_config", "\"mcp\""].iter().any(|key| text.contains(key))
}

pub(crate) fn client_called(name: &str) -> Result<&'static Client> {
    let is_it = |client: &&Client| [client.label, client.name].iter().any(|own| own.eq_ignore_ascii_case(name));
    CLIENTS.iter().chain([&OTHER]).find(is_it).ok_or_else(|| {
        let labels: Vec<_> = CLIENTS.iter().map(|client| client.label).collect();
        Error::Invalid(format!("There is no client called `{name}`. Write one of: {}.", labels.join(", ")))
    })
}
