//! All that the launcher does for one start. It is worked out beforehand, so that the launcher decides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddrV4;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::names::Names;
use crate::environment;
use crate::links::{Links, follow};
use crate::profile::Terms;
use crate::runtime::Runtime;
use crate::site::{Site, home, real};
use crate::start::Start;

const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const DESCRIPTORS: [(&str, &str); 4] = [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")];
/// What git, a shell or a client would later run outside the sandbox. In a writable folder, these stay read-only.
const STARTUP_FILES: &str = ".git/hooks .git/config .husky .githooks .envrc .mcp.json .claude/settings.json \
    .claude/settings.local.json .claude/hooks .cursor/mcp.json .cursor/hooks.json .codex .gemini .opencode \
    opencode.json opencode.jsonc .vscode .zed .devin .windsurf/hooks.json .clinerules/hooks .github/hooks .github/copilot";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mount {
    Read,
    Write,
    /// It can be written to, but not changed as a file.
    Device,
    /// An empty, read-only folder in its place.
    Hidden,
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
    pub links: Links,
    /// From the private home to what was given in the real one, so that `~/notes` still leads there.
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
        let inside = Start { environment: environment::kept(start, terms), ..start.clone() };
        let Runtime { system, own, mut links, .. } = Runtime::of(&inside, &terms.profile);
        let directory = follow(&start.directory, &mut links).unwrap_or_else(|| "/".into());
        let mut plan = Self {
            program: start.command.first().and_then(|program| start.find(program)),
            command: start.command.clone(),
            environment: environment::with_folders(inside.environment.clone(), &private_home, &temporary),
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
            .chain(own)
            .filter(|path| !path.starts_with("/proc") && !hidden.iter().any(|own| path.starts_with(own)))
        {
            if plan.around(&path).is_none() {
                plan.mounts.insert(path, Mount::Read);
            }
        }
        plan.keep_names(&inside, terms);
        plan.link_home(&private_home);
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
        Ok((plan, left_out))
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
        for path in named.chain(terms.profile.aliases.iter().cloned()).chain(std::env::home_dir()) {
            let mut links = Links::new();
            let leads_in = |real: PathBuf| {
                self.around(&real).is_some() || self.mounts.keys().any(|inner| inner.starts_with(&real))
            };
            if follow(&path, &mut links).is_some_and(leads_in) {
                self.links.append(&mut links);
            }
        }
    }

    fn link_home(&mut self, private_home: &Path) {
        let home = home();
        let paths: BTreeSet<_> = self.mounts.keys().chain(self.links.keys()).collect();
        for path in paths {
            let Some(rest) = path.strip_prefix(&home).ok().filter(|rest| rest.file_name().is_some()) else { continue };
            let link = private_home.join(rest);
            if !link.ancestors().any(|folder| self.home_links.contains_key(folder)) {
                self.home_links.insert(link, path.clone());
            }
        }
    }

    fn guard(&mut self, site: &Site) {
        let is_writable = |path: &&Path| matches!(self.around(path), Some((_, Mount::Write)));
        let projects = self.mounts.keys().map(PathBuf::as_path).chain(self.directory.ancestors()).filter(is_writable);
        let startup = projects.flat_map(|project| STARTUP_FILES.split_whitespace().map(|name| project.join(name)));
        let startup = startup.filter(|path| path.exists()).chain([site.launcher.clone()]).map(|path| real(&path));
        let startup: Vec<_> = startup.filter(|path| is_writable(&path.as_path())).collect();
        for path in startup {
            self.mounts.entry(path).or_insert(Mount::Read);
        }
        for path in site.hidden().into_iter().filter(|path| path.is_dir()) {
            if matches!(self.around(&path), Some((_, Mount::Read | Mount::Write))) {
                self.mounts.insert(path, Mount::Hidden);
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
