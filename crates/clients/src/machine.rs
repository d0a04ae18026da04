//! The platform, home folder and variables, as a value, and the files that a place names there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::platform::Platform::{self, Linux, MacOs, Windows};
use crate::state::State;
use crate::{Error, Result};

/// The variables that move a client's files. A shell often has them where the gateway does not, so they are remembered.
pub const MOVING_VARIABLES: [&str; 18] = [
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_PLUGIN_CACHE_DIR",
    "CLAUDE_CODE_PLUGIN_DIRS",
    "CLAUDE_CODE_PLUGIN_SEED_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    "CLINE_MCP_SETTINGS_PATH",
    "CLINE_DATA_DIR",
    "CLINE_DIR",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "GOOSE_PATH_ROOT",
    "VSCODE_PORTABLE",
    "VSCODE_APPDATA",
    "XDG_CONFIG_HOME",
];
const SYSTEM_VARIABLES: [&str; 4] = ["APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"];

/// Where an administrator configures a client: on Linux, on macOS and on Windows.
const SYSTEM_FOLDERS: [(&str, [&str; 3]); 4] = [
    ("$CLAUDE_SYSTEM", ["/etc/claude-code", "/Library/Application Support/ClaudeCode", "$PROGRAMFILES/ClaudeCode"]),
    ("$CODEX_SYSTEM", ["/etc/codex", "/etc/codex", "$PROGRAMDATA/OpenAI/Codex"]),
    ("$GEMINI_SYSTEM", ["/etc/gemini-cli", "/Library/Application Support/GeminiCli", "$PROGRAMDATA/gemini-cli"]),
    ("$OPENCODE_SYSTEM", ["/etc/opencode", "/Library/Application Support/opencode", "$PROGRAMDATA/opencode"]),
];

#[derive(Debug, Clone)]
pub struct Machine {
    pub platform: Platform,
    /// What `/` stands for.
    pub root: PathBuf,
    pub home: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Machine {
    /// Keeps only `HOME` and the variables that say where clients' files are.
    pub fn this() -> Result<Self> {
        let names = MOVING_VARIABLES.into_iter().chain(SYSTEM_VARIABLES);
        let variables = names.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        let home = std::env::home_dir().and_then(|home| home.into_os_string().into_string().ok());
        Self::with_variables(variables.chain(home.map(|home| ("HOME".into(), home))).collect())
    }

    /// This machine as another process sees it. With `PWD` among the variables, that folder counts as a project.
    pub fn with_variables(variables: BTreeMap<String, String>) -> Result<Self> {
        let home = variables.get("HOME").map(PathBuf::from).filter(|home| home.is_absolute());
        let home =
            home.ok_or_else(|| Error::Invalid("The home folder is unknown. Set HOME to its full path.".into()))?;
        Ok(Self { platform: Platform::THIS, root: "/".into(), home, variables })
    }

    /// With the variables that an earlier command had, where this one has none.
    pub(crate) fn remembering(&self, state: &State) -> Self {
        Self { variables: state.variables.clone().into_iter().chain(self.variables.clone()).collect(), ..self.clone() }
    }

    /// The paths that a place may stand for. Only a `*` looks at the disk.
    pub(crate) fn expand(&self, place: &str) -> Vec<PathBuf> {
        self.starts(place).into_iter().flat_map(|(start, rest)| below(start, rest)).collect()
    }

    /// The folders in a list that is written like `PATH`.
    pub(crate) fn folders_in(&self, list: &str) -> Vec<PathBuf> {
        let in_full = |folder: PathBuf| folder.strip_prefix("~").map_or(folder.clone(), |rest| self.home.join(rest));
        std::env::split_paths(list).map(in_full).filter(|folder| folder.is_absolute()).collect()
    }

    /// Without looking at the disk: each path up to the place's first `*`, and the rest of the place.
    pub(crate) fn starts<'a>(&self, place: &'a str) -> Vec<(PathBuf, &'a str)> {
        let (root, parts) = place.split_once('/').unwrap_or((place, ""));
        let fixed =
            parts.split_once('*').map_or(parts, |(head, _)| head.rsplit_once('/').map_or("", |(fixed, _)| fixed));
        let rest = parts.strip_prefix(fixed).unwrap_or_default();
        self.roots(root).into_iter().flat_map(|root| below(root, fixed)).map(|start| (start, rest)).collect()
    }

    /// A variable adds to the usual folder and does not replace it: the client may be started without it.
    fn roots(&self, root: &str) -> Vec<PathBuf> {
        if let Some((_, [linux, macos, windows])) = SYSTEM_FOLDERS.iter().find(|(name, _)| *name == root) {
            return self.expand(match self.platform {
                Linux => linux,
                MacOs => macos,
                Windows => windows,
            });
        }
        let (variable, usual) = match (root, self.platform) {
            ("", _) => return vec![self.root.clone()],
            ("~", _) => return vec![self.home.clone()],
            ("$APP", MacOs) => return vec![self.home.join("Library").join("Application Support")],
            ("$CONFIG", _) | ("$APP", Linux) => ("XDG_CONFIG_HOME", Some(self.home.join(".config"))),
            ("$APP", Windows) => ("APPDATA", Some(self.home.join("AppData").join("Roaming"))),
            ("$LOCALAPPDATA", _) => ("LOCALAPPDATA", Some(self.home.join("AppData").join("Local"))),
            ("$CLAUDE", _) => ("CLAUDE_CONFIG_DIR", Some(self.home.join(".claude"))),
            ("$CODEX", _) => ("CODEX_HOME", Some(self.home.join(".codex"))),
            ("$GEMINI", _) => ("GEMINI_CLI_HOME", Some(self.home.clone())),
            _ => (root.trim_start_matches('$'), None),
        };
        let set = self.variables.get(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        set.into_iter().chain(usual).collect()
    }
}

/// The paths that `rest` names below a folder. A `*` in one of its parts stands for any run of letters.
pub(crate) fn below(folder: PathBuf, rest: &str) -> Vec<PathBuf> {
    let mut paths = vec![folder];
    for part in rest.split('/').filter(|part| !part.is_empty()) {
        paths = match part.split_once('*') {
            None => paths.into_iter().map(|path| path.join(part)).collect(),
            Some((start, end)) => {
                let children = paths.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
                let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
                let named = children.filter(|child| fits(&child.file_name().to_string_lossy()));
                let mut found: Vec<_> = named.map(|child| child.path()).collect();
                found.sort();
                found
            }
        };
    }
    paths
}
