//! All that the launcher does for one start. It is worked out beforehand, so that the launcher decides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddrV4;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::names::Names;
use crate::environment;
use crate::keys::keys;
use crate::links::{Links, follow};
use crate::private::SHARED_FOLDERS;
use crate::profile::Terms;
use crate::runtime::Runtime;
use crate::site::{Site, absolute, real};
use crate::start::Start;

const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const DESCRIPTORS: [(&str, &str); 4] = [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")];
/// What git, a shell or a client would later run outside the sandbox. In a writable folder, these stay read-only.
const STARTUP_FILES: &str = ".git/hooks .git/config .husky .githooks .envrc .mcp.json .claude/settings.json \
    .claude/settings.local.json .claude/hooks .cursor/mcp.json .cursor/hooks.json .codex .gemini .opencode \
    opencode.json opencode.jsonc .vscode .zed .devin .windsurf/hooks.json .clinerules/hooks .github/hooks .github/copilot";
/// The home is read-only, so these variables lead to the private home in place of its usual folders.
const USUAL_FOLDERS: [(&str, &str); 7] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("npm_config_cache", ".npm"),
    ("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry"),
];
/// The server can make any number, and each costs its start a mount.
const MAX_PRIVATE_ENTRIES: usize = 32;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mount {
    Read,
    Write,
    /// It can be written to, but not changed as a file.
    Device,
    /// An empty, read-only folder in its place.
    Hidden,
    /// A file that cannot be opened in its place.
    Barred,
    /// An empty, writable folder in memory.
    Temporary,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// Absent for a trial, which sets everything up and starts nothing.
    pub program: Option<PathBuf>,
    pub command: Vec<String>,
    pub directory: PathBuf,
    pub environment: BTreeMap<String, String>,
    /// By real path, which is the same inside. A folder comes before what is in it.
    pub mounts: BTreeMap<PathBuf, Mount>,
    /// Of the mounts that come from another path.
    pub sources: BTreeMap<PathBuf, PathBuf>,
    pub links: Links,
    /// The folders that its command names. It may list them, and sees there only what is mounted.
    pub listed: BTreeSet<PathBuf>,
    /// The user's. Inside, it holds only what is mounted there, so a write to `~` either fails or arrives.
    pub home: PathBuf,
    pub private_home: PathBuf,
    /// From the private home's usual folders to what was given in the user's.
    pub home_links: Links,
    /// An empty folder, on which the new root is built.
    pub stage: PathBuf,
    pub listeners: BTreeSet<SocketAddrV4>,
}

impl Plan {
    /// Also returns what was left out, in sentences.
    pub fn new(site: &Site, server_id: &str, start: &Start, terms: &Terms) -> Result<(Self, Vec<String>), String> {
        let private = site.private_folders().join(server_id);
        let [private_home, temporary] = Site::PRIVATE_PARTS.map(|name| private.join(name));
        for folder in [&private_home, &temporary] {
            toolbooth_os::make_private(folder)
                .map_err(|error| format!("{} cannot be made: {error}. Mend that, and try again.", folder.display()))?;
        }
        let _ = std::fs::create_dir(private_home.join(".cache"));
        let inside = Start { environment: environment::kept(start, terms), ..start.clone() };
        let Runtime { system, own, mut links, .. } = Runtime::of(&inside, &terms.profile);
        let directory = follow(&start.directory, &mut links).unwrap_or_else(|| "/".into());
        let named_home = std::env::home_dir().unwrap_or_else(|| "/".into());
        let home = follow(&named_home, &mut links).unwrap_or_else(|| "/".into());
        let mut plan = Self {
            program: start.command.first().and_then(|program| start.find(program)),
            command: start.command.clone(),
            environment: inside.environment.clone(),
            sources: BTreeMap::new(),
            listed: named_folders(start),
            private_home: private_home.clone(),
            home,
            mounts: BTreeMap::new(),
            home_links: Links::new(),
            stage: temporary.clone(),
            listeners: Names::new(&terms.profile).listeners(&terms.profile),
            directory,
            links,
        };
        let left_out = plan.give(site, terms);
        let hidden = site.hidden();
        for path in system
            .into_iter()
            .chain(own.iter().cloned())
            .filter(|path| !path.starts_with("/proc") && !hidden.iter().any(|own| path.starts_with(own)))
        {
            if plan.around(&path).is_none() {
                plan.mounts.insert(path, Mount::Read);
            }
        }
        plan.keep_names(&inside, terms);
        plan.environment.extend(
            [("HOME", &named_home), ("TMPDIR", &temporary)]
                .map(|(name, path)| (name.into(), path.display().to_string())),
        );
        plan.redirect_usual_folders(&own);
        plan.guard(site);
        plan.mounts.extend(DEVICES.map(|device| (device.into(), Mount::Device)));
        plan.mounts.extend([
            (private_home, Mount::Write),
            (temporary, Mount::Temporary),
            ("/dev/shm".into(), Mount::Temporary),
        ]);
        plan.links.extend(
            DESCRIPTORS.map(|(name, end)| (format!("/dev/{name}").into(), format!("/proc/self/fd{end}").into())),
        );
        plan.show_private_entries(site);
        Ok((plan, left_out))
    }

    /// Whether the path lies in a folder of the machine's own, where it can be replaced from outside.
    pub fn shows(&self, path: &Path) -> bool {
        matches!(self.around(path), Some((_, Mount::Read | Mount::Write)))
    }

    /// The mounts that take a right away in such a folder, or pin a folder on the way to one.
    pub fn guards(&self) -> Vec<(&Path, Mount)> {
        let is_guard = |&(path, mount): &(&Path, Mount)| {
            let outer = path.parent().and_then(|folder| self.around(folder)).map(|(_, outer)| outer);
            matches!(
                (outer, mount),
                (Some(Mount::Write), Mount::Read | Mount::Write)
                    | (Some(Mount::Read | Mount::Write), Mount::Hidden | Mount::Barred)
            )
        };
        self.mounts.iter().map(|(path, &mount)| (path.as_path(), mount)).filter(is_guard).collect()
    }

    /// The innermost mount that holds the path.
    fn around(&self, path: &Path) -> Option<(&PathBuf, &Mount)> {
        path.ancestors().find_map(|folder| self.mounts.get_key_value(folder))
    }

    fn give(&mut self, site: &Site, Terms { profile, .. }: &Terms) -> Vec<String> {
        let mut left_out = Vec::new();
        for (paths, mount) in [(&profile.write, Mount::Write), (&profile.read, Mount::Read)] {
            for path in paths {
                if path.canonicalize().is_ok_and(|now| now == *path)
                    && site.objection(path, mount == Mount::Write).is_none()
                {
                    self.mounts.insert(path.clone(), mount);
                } else {
                    left_out.push(format!(
                        "{} is gone or has become a link, so the sandbox leaves it out.",
                        path.display()
                    ));
                }
            }
        }
        left_out
    }

    /// The server may know a folder by a name with a link in it.
    fn keep_names(&mut self, start: &Start, terms: &Terms) {
        let words = start.words();
        let values = words.iter().chain(start.environment.values()).map(|word| word.rsplit('=').next().unwrap_or(word));
        let named = values.filter(|value| value.starts_with('/') && !value.contains(':')).map(PathBuf::from);
        for path in named.chain(terms.profile.aliases.iter().cloned()).collect::<BTreeSet<_>>() {
            let mut links = Links::new();
            let leads_in = |real: PathBuf| {
                self.around(&real).is_some() || self.mounts.keys().any(|inner| inner.starts_with(&real))
            };
            if follow(&path, &mut links).is_some_and(leads_in) {
                self.links.append(&mut links);
            }
        }
    }

    fn redirect_usual_folders(&mut self, runtime: &BTreeSet<PathBuf>) {
        for (variable, name) in USUAL_FOLDERS {
            let (usual, private) = (real(&self.home.join(name)), self.private_home.join(name));
            let is_given = self.around(&usual).is_some_and(|(_, &mount)| mount == Mount::Write || name == ".config");
            if is_given || self.environment.keys().any(|own| own.eq_ignore_ascii_case(variable)) {
                continue;
            }
            self.environment.insert(variable.into(), private.display().to_string());
            let paths: BTreeSet<_> = self.mounts.keys().chain(self.links.keys()).chain(runtime).collect();
            for path in paths {
                let Some(rest) = path.strip_prefix(&usual).ok().filter(|_| *path != usual) else { continue };
                let link = private.join(rest);
                if !link.ancestors().any(|folder| self.home_links.contains_key(folder)) {
                    self.home_links.insert(link, path.clone());
                }
            }
        }
    }

    /// For a server that ignores the variables. Whatever else has the place, or a part of it, comes first.
    fn show_private_entries(&mut self, site: &Site) {
        let (private_home, hidden) = (self.private_home.clone(), site.hidden());
        let folders = [""].into_iter().chain(SHARED_FOLDERS).map(|name| (name, private_home.join(name)));
        let entries = folders.filter(|(_, folder)| real(folder) == *folder).flat_map(|(name, folder)| {
            folder.read_dir().into_iter().flatten().flatten().filter_map(move |entry| {
                let (kind, path) = (entry.file_type().ok()?, Path::new(name).join(entry.file_name()));
                let is_shared = SHARED_FOLDERS.iter().any(|shared| Path::new(shared).starts_with(&path));
                let is_plain = kind.is_dir() || kind.is_file() && name.is_empty();
                (is_plain && !is_shared && path.to_str()?.starts_with('.')).then_some(path)
            })
        });
        for name in entries.take(MAX_PRIVATE_ENTRIES) {
            let place = self.home.join(&name);
            let mut others = self.mounts.keys().chain(self.links.keys()).chain(&hidden);
            if !others.any(|other| other.starts_with(&place) || place.starts_with(other))
                && !self.directory.starts_with(&place)
            {
                self.mounts.insert(place.clone(), Mount::Write);
                self.sources.insert(place, private_home.join(name));
            }
        }
    }

    fn guard(&mut self, site: &Site) {
        let is_writable = |path: &&Path| matches!(self.around(path), Some((_, Mount::Write)));
        let projects = self.mounts.keys().map(PathBuf::as_path).chain(self.directory.ancestors()).filter(is_writable);
        let projects = projects.collect::<BTreeSet<_>>().into_iter();
        let startup = projects.flat_map(|project| STARTUP_FILES.split_whitespace().map(|name| project.join(name)));
        let startup = startup.filter(|path| path.exists()).chain([site.launcher.clone()]).map(|path| real(&path));
        let startup: Vec<_> = startup.filter(|path| is_writable(&path.as_path())).collect();
        for path in startup {
            self.mounts.entry(path).or_insert(Mount::Read);
        }
        for path in site.hidden().into_iter().filter(|path| path.is_dir()) {
            if self.shows(&path) {
                self.mounts.insert(path, Mount::Hidden);
            }
        }
        for key in keys() {
            if matches!(self.around(&key), Some((folder, Mount::Read | Mount::Write)) if *folder != key) {
                let mount = if key.is_dir() { Mount::Hidden } else { Mount::Barred };
                self.mounts.insert(key, mount);
            }
        }
        // A folder could be renamed with the guarded file in it, and made anew. A mount point cannot.
        let guarded = self.mounts.iter().filter(|(_, mount)| **mount != Mount::Write);
        let above = guarded.flat_map(|(path, _)| path.ancestors().skip(1));
        let pins: Vec<_> =
            above.filter(|folder| matches!(self.around(folder), Some((_, Mount::Write)))).map(Path::to_owned).collect();
        self.mounts.extend(pins.into_iter().map(|folder| (folder, Mount::Write)));
    }
}

/// The filesystem server lists each folder on the way from one of these to a new file.
fn named_folders(start: &Start) -> BTreeSet<PathBuf> {
    let words = start.words();
    let paths = words.iter().skip(1).filter_map(|word| absolute(word, Some(&start.directory)));
    paths.filter(|path| path.is_dir()).map(|path| real(&path)).filter(|path| path.to_str().is_some()).collect()
}
