//! The platform, home folder and variables, as a value, and the files that a place names there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::table::CLIENTS;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Platform {
    Linux,
    MacOs,
    Windows,
}

impl Platform {
    pub const THIS: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };
}

#[derive(Debug, Clone)]
pub struct Machine {
    pub platform: Platform,
    pub home: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Machine {
    /// Keeps only `HOME` and the variables that say where clients' files are.
    pub fn this() -> Result<Self> {
        let places = CLIENTS.iter().flat_map(|client| client.places);
        let variables = places
            .filter_map(|(_, place)| place.strip_prefix('$')?.split('/').next())
            .filter(|name| !["APP", "CONFIG"].contains(name))
            .chain(["XDG_CONFIG_HOME", "APPDATA"])
            .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        let home = std::env::home_dir().and_then(|home| home.into_os_string().into_string().ok());
        Self::with_variables(variables.chain(home.map(|home| ("HOME".into(), home))).collect())
    }

    /// This machine as another process sees it.
    pub fn with_variables(variables: BTreeMap<String, String>) -> Result<Self> {
        let home = variables.get("HOME").map(PathBuf::from).filter(|home| home.is_absolute());
        let home =
            home.ok_or_else(|| Error::Invalid("The home folder is unknown. Set HOME to its full path.".into()))?;
        Ok(Self { platform: Platform::THIS, home, variables })
    }

    /// The paths that a place may stand for. Only a `*` looks at the disk.
    pub(crate) fn expand(&self, place: &str) -> Vec<PathBuf> {
        let mut parts = place.split('/');
        let mut paths = self.roots(parts.next().unwrap_or_default());
        for part in parts {
            paths = match part.strip_suffix('*') {
                None => paths.into_iter().map(|path| path.join(part)).collect(),
                Some(prefix) => {
                    let children = paths.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
                    let named = children.filter(|child| child.file_name().to_string_lossy().starts_with(prefix));
                    let mut found: Vec<_> = named.map(|child| child.path()).collect();
                    found.sort();
                    found
                }
            };
        }
        paths
    }

    /// A variable adds to the usual folder and does not replace it: the client may be started without it.
    fn roots(&self, root: &str) -> Vec<PathBuf> {
        let (variable, usual) = match (root, self.platform) {
            ("~", _) => return vec![self.home.clone()],
            ("$APP", Platform::MacOs) => return vec![self.home.join("Library").join("Application Support")],
            ("$CONFIG", _) | ("$APP", Platform::Linux) => ("XDG_CONFIG_HOME", Some(self.home.join(".config"))),
            ("$APP", Platform::Windows) => ("APPDATA", Some(self.home.join("AppData").join("Roaming"))),
            ("$LOCALAPPDATA", _) => ("LOCALAPPDATA", Some(self.home.join("AppData").join("Local"))),
            _ => (root.trim_start_matches('$'), None),
        };
        let set = self.variables.get(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        set.into_iter().chain(usual).collect()
    }
}
