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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ClientFile {
    /// The client's label.
    pub client: String,
    pub client_name: String,
    pub path: String,
    /// Why it cannot be read.
    pub problem: Option<String>,
    /// Its unprotected entries are left alone unless the file is named.
    pub tracked: bool,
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
    /// Where it holds secrets in plain text, such as `variable GITHUB_TOKEN`.
    pub secrets: Vec<String>,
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
