//! What callers ask of AI clients' files, and what they are told. None of it holds a secret.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Which entries to act on. Each part that is given narrows it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Selection {
    /// A client's label. With `file`, it says whose file that is.
    #[ts(optional)]
    pub client: Option<String>,
    /// An entry's name, or that of the server that it connects to.
    #[ts(optional)]
    pub server: Option<String>,
    #[ts(optional)]
    pub project: Option<String>,
    /// An absolute path. A file that is named here is rewritten even if git tracks it.
    #[ts(optional)]
    pub file: Option<String>,
    /// Without it, both parts.
    #[ts(optional)]
    pub only: Option<Part>,
}

/// What goes through Toolbooth: a client's MCP servers, and by its hooks its built-in tools.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Servers,
    Hooks,
}

impl Selection {
    /// Hooks belong to a whole client, so naming a file or a server leaves them out.
    pub fn has_hooks(&self) -> bool {
        self.only != Some(Part::Servers) && self.file.is_none() && self.server.is_none()
    }

    pub fn has_servers(&self) -> bool {
        self.only != Some(Part::Hooks)
    }
}

/// How one client's built-in tools are guarded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ClientHooks {
    pub client: String,
    pub client_name: String,
    /// The file that holds the hooks, or would.
    pub path: Option<String>,
    pub state: HookState,
    /// Why they are not active, and what to do about it.
    pub detail: Option<String>,
    /// The projects that switch them off. Empty if they are off everywhere.
    pub projects: Vec<String>,
    /// Toolbooth installed them, and something else has removed or changed them.
    pub lost: bool,
    /// When this client runs a call that was not checked.
    pub gaps: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HookState {
    Active,
    WaitingForTrust,
    SwitchedOff,
    NotInstalled,
    NotAvailable,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ClientFile {
    /// The client's label.
    pub client: String,
    pub client_name: String,
    pub path: String,
    /// Why it cannot be read.
    pub problem: Option<String>,
    /// Git tracks it.
    pub tracked: bool,
    /// It is protected without being changed: by naming its project, and not the file.
    pub shadowed: bool,
    pub entries: Vec<ClientEntry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ClientEntry {
    /// Its key in the file.
    pub name: String,
    pub project: Option<String>,
    pub protected: bool,
    /// It leads to a server that Toolbooth no longer has, and so reaches nothing. The caller sets this.
    pub orphaned: bool,
    /// The server that a direct entry was, and would be again.
    #[serde(skip)]
    pub former_server: Option<String>,
    /// It connects to the gateway of another state folder.
    #[serde(skip)]
    pub elsewhere: bool,
    /// The server that it connects to.
    pub server: Option<String>,
    /// Its command line or URL, without secrets.
    pub target: String,
    pub disabled: bool,
    /// What stands in the way of protecting it, and the fix.
    pub reason: Option<String>,
    /// Something else to know of it.
    pub note: Option<String>,
    /// Where it holds secrets in plain text, such as `variable GITHUB_TOKEN`.
    pub secrets: Vec<String>,
    /// Some of those can move to the keychain.
    pub movable: bool,
}

/// What was done to one file, or would be in a dry run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct FileChange {
    pub client: String,
    pub client_name: String,
    pub path: String,
    /// Why the file was left alone.
    pub problem: Option<String>,
    pub changed: Vec<ChangedEntry>,
    pub left: Vec<LeftEntry>,
    /// Hooks were added to the file or taken out of it.
    pub hooks: bool,
    /// What the user must still do or should know.
    pub step: Option<String>,
    /// A unified diff without its header.
    pub diff: String,
    pub backup: Option<String>,
    /// What to do so that the client notices, if anything changed.
    pub restart: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ChangedEntry {
    pub name: String,
    pub server: String,
    pub target: String,
    pub secrets: Vec<String>,
    /// What the user should know of its new server: where its secrets are, or whose rules it has taken over.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct LeftEntry {
    pub name: String,
    pub reason: String,
}

/// What stopped a whole request, with the fix. One file's trouble is part of the reply instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Failed(String),
}
