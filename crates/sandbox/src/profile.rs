//! What one server was given, and changes to that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::keys::keys;
use crate::site::{Site, absolute, home, real};

/// Each takes up to two listening sockets, and Linux passes 253 descriptors in one message.
const MAX_HOSTS: usize = 120;
const MAX_PATHS: usize = 200;

/// This is a stored format. A field that this version does not know might restrict the server, so it is an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// Real paths, so that no link that is changed later can move a grant.
    pub read: BTreeSet<PathBuf>,
    pub write: BTreeSet<PathBuf>,
    pub hosts: BTreeSet<Host>,
    /// The names of the client's variables that it gets, besides the basic ones and those of its entry.
    pub variables: BTreeSet<String>,
    /// The names with links in them by which paths were given. They give no access.
    pub aliases: BTreeSet<PathBuf>,
    /// Where its package runner downloads from. While none of them is allowed, the runner works from its cache.
    pub registries: BTreeSet<Host>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// As the user typed it.
#[derive(Default)]
pub struct Change {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub hosts: Vec<String>,
    pub variables: Vec<String>,
    /// Paths, hosts and variables that it has. They go first.
    pub remove: Vec<String>,
}

/// All that a start needs to know of a server's sandbox.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub profile: Profile,
    /// The names of the variables that its entry sets.
    pub variables: Vec<String>,
}

impl Profile {
    /// The innermost grant decides, unless a place of keys lies between the two. It looks at the disk.
    pub fn access(&self, path: &Path) -> Option<Access> {
        let (folder, access) = self.grant_around(path)?;
        let is_between = |key: &PathBuf| path.starts_with(key) && !folder.starts_with(key);
        (folder == path || !keys().iter().any(is_between)).then_some(access)
    }

    /// The places of keys that lie in its folders, and stay out of its reach.
    pub fn withheld(&self) -> Vec<PathBuf> {
        keys().into_iter().filter(|key| self.grant_around(key).is_some_and(|(folder, _)| folder != key)).collect()
    }

    /// The paths that are gone or have become links, and so are left out.
    pub fn missing(&self) -> impl Iterator<Item = &PathBuf> {
        self.read.iter().chain(&self.write).filter(|path| !path.canonicalize().is_ok_and(|now| now == **path))
    }

    pub fn has_whole_home(&self) -> bool {
        self.grant_around(&home()).is_some()
    }

    fn grant_around<'a>(&self, path: &'a Path) -> Option<(&'a Path, Access)> {
        path.ancestors().find_map(|folder| {
            let read = self.read.contains(folder).then_some(Access::Read);
            Some((folder, read.or(self.write.contains(folder).then_some(Access::Write))?))
        })
    }

    pub fn allows(&self, host: &Host) -> bool {
        host.ports().iter().all(|&port| self.hosts.iter().any(|own| own.matches(host.name(), port)))
    }

    /// Tells a running process's profile from a later one.
    pub fn stamp(&self) -> String {
        let rights = serde_json::to_vec(&(&self.read, &self.write, &self.hosts, &self.variables)).unwrap_or_default();
        format!("{:.16}", blake3::hash(&rights).to_hex())
    }

    /// What this allows that `old` did not, each in a few words.
    pub fn gains_over(&self, old: &Self) -> Vec<String> {
        let paths: BTreeSet<_> = [&self.read, &self.write, &old.read].into_iter().flatten().collect();
        // Naming a folder inside a writable one lifts the guard on the start-up files in it.
        let gains = |path: &&PathBuf| {
            self.access(path) > old.access(path) || self.write.contains(*path) && !old.write.contains(*path)
        };
        let verb = |path| if self.access(path) == Some(Access::Write) { "write" } else { "read" };
        let paths = paths.into_iter().filter(gains).map(|path| format!("{} {}", verb(path), path.display()));
        let hosts = self.hosts.iter().filter(|host| !old.hosts.iter().any(|had| had.includes(host)));
        let variables = self.variables.difference(&old.variables).map(|name| format!("see {name}"));
        paths.chain(hosts.map(|host| format!("reach {host}"))).chain(variables).collect()
    }

    /// Relative paths start at `here`. It looks at the disk.
    pub fn changed(mut self, change: &Change, site: &Site, here: Option<&Path>) -> Result<Self, String> {
        change.remove.iter().try_for_each(|typed| self.remove(typed, here))?;
        for (paths, access) in [(&change.read, Access::Read), (&change.write, Access::Write)] {
            paths.iter().try_for_each(|typed| self.give(typed, access, site, here))?;
        }
        for typed in &change.hosts {
            self.hosts.insert(typed.parse()?);
        }
        for name in change.variables.iter().map(|name| name.trim().trim_start_matches('$')) {
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                // It is not repeated, since it may be NAME=SECRET.
                return Err(
                    "Give a variable by its name alone, such as AWS_PROFILE. Its value comes from the client.".into()
                );
            }
            self.variables.insert(name.into());
        }
        self.aliases.retain(|alias| [&self.read, &self.write].iter().any(|paths| paths.contains(&real(alias))));
        if self.hosts.len() > MAX_HOSTS || self.read.len() + self.write.len() > MAX_PATHS {
            return Err(format!(
                "A sandbox takes at most {MAX_PATHS} folders and {MAX_HOSTS} hosts. Name a folder that holds several, \
                 or a pattern such as *.example.com."
            ));
        }
        Ok(self)
    }

    fn give(&mut self, typed: &str, access: Access, site: &Site, here: Option<&Path>) -> Result<(), String> {
        let named = locate(typed, here)
            .ok_or_else(|| format!("`{typed:.200}` is not a whole path. Write one that starts with / or ~."))?;
        let path = named.canonicalize().map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => {
                format!("{} does not exist. Check its spelling, or make it first.", named.display())
            }
            _ => format!("{} cannot be opened: {error}. Name another folder.", named.display()),
        })?;
        let unwritable = path.to_str().is_none().then_some("has a name that is not UTF-8. Rename it");
        if let Some(objection) = site.objection(&path, access == Access::Write).or(unwritable) {
            return Err(format!("{} {objection}.", path.display()));
        }
        self.aliases.extend(Some(named).filter(|named| *named != path));
        let (own, other) = match access {
            Access::Read => (&mut self.read, &mut self.write),
            Access::Write => (&mut self.write, &mut self.read),
        };
        other.remove(&path);
        own.insert(path);
        Ok(())
    }

    fn remove(&mut self, typed: &str, here: Option<&Path>) -> Result<(), String> {
        let paths = [absolute(typed, here), locate(typed, here).map(|named| real(&named))];
        let is_removed = typed.parse().is_ok_and(|host| self.hosts.remove(&host))
            || self.variables.remove(typed.trim())
            || paths.iter().flatten().any(|path| self.read.remove(path) || self.write.remove(path));
        is_removed.then_some(()).ok_or_else(|| {
            format!("The sandbox has no folder, host or variable `{typed:.200}`. Write it as the sandbox lists it.")
        })
    }
}

/// A path that is pasted often comes with spaces or quotes around it, or as a file manager's URL.
fn locate(typed: &str, here: Option<&Path>) -> Option<PathBuf> {
    let bare = typed.trim().trim_matches(['"', '\'']);
    let url = url::Url::parse(bare).ok().filter(|url| url.scheme() == "file");
    let exact = absolute(typed, here).filter(|path| path.exists());
    exact.or_else(|| url?.to_file_path().ok()).or_else(|| absolute(bare, here))
}
