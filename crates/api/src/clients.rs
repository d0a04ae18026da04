//! The AI clients on this machine, and routing their servers through the gateway.
//!
//! `variables` are the caller's `HOME` and those that move clients' files, such as `CODEX_HOME`. The gateway keeps
//! few of its own, so the command line passes its own on, and its folder as `PWD`. The app leaves them out.

use std::collections::BTreeMap;

pub use toolbooth_core::clients::{ChangedEntry, ClientEntry, ClientFile, FileChange, LeftEntry, Selection};
pub use toolbooth_core::clients::{ClientHooks, HookState, Part};

use crate::{methods, types};

methods! {
    "clients.list": ListClients => ClientList,
    "clients.hooks": ListHooks => HookList,
    "clients.decline_hooks": DeclineHooks => (),
    "clients.protect": ProtectClients => Vec<FileChange>,
    "clients.restore": RestoreClients => Vec<FileChange>,
    "clients.move_secrets": MoveSecrets => Vec<FileChange>,
    "clients.merge": MergeServers => Vec<FileChange>,
    "clients.merge_lifts": ListMergeLifts => Vec<String>,
    "clients.add_project": AddProject => (),
    "clients.remove_project": RemoveProject => (),
}

types! {
    pub struct ListClients {
        #[serde(default)]
        pub selection: Selection,
        #[serde(default)]
        #[ts(optional)]
        pub variables: Option<BTreeMap<String, String>>,
    }

    pub struct ListHooks {
        #[serde(default)]
        #[ts(optional)]
        pub selection: Option<Selection>,
        #[serde(default)]
        #[ts(optional)]
        pub variables: Option<BTreeMap<String, String>>,
    }

    pub struct HookList {
        pub hooks: Vec<ClientHooks>,
        /// The user protected clients before there were hooks, and has not chosen yet.
        pub offer: bool,
    }

    /// Ends the offer, and changes no hook.
    pub struct DeclineHooks {}

    /// Starts no server. Unless it is a dry run, it asks each remote one for its tools before rewriting its entry.
    pub struct ProtectClients {
        #[serde(default)]
        pub selection: Selection,
        #[serde(default)]
        pub dry_run: bool,
        #[serde(default)]
        #[ts(optional)]
        pub variables: Option<BTreeMap<String, String>>,
    }

    /// Moves the entries' plain-text secrets to the keychain. An entry that is not protected yet is protected first.
    pub struct MoveSecrets {
        #[serde(default)]
        pub selection: Selection,
        #[serde(default)]
        pub dry_run: bool,
        #[serde(default)]
        #[ts(optional)]
        pub variables: Option<BTreeMap<String, String>>,
    }

    /// Servers and their policies stay, for the next time.
    pub struct RestoreClients {
        #[serde(default)]
        pub selection: Selection,
        #[serde(default)]
        pub dry_run: bool,
    }

    /// Points the entries of `from` at `into`, and removes `from` with its policy. If one cannot follow, none does.
    pub struct MergeServers {
        pub from: String,
        pub into: String,
    }

    /// The rules of `from` that a merge would lift for its clients, in words.
    pub struct ListMergeLifts {
        pub from: String,
        pub into: String,
    }

    pub struct AddProject {
        /// An absolute path.
        pub folder: String,
    }

    pub struct RemoveProject {
        pub folder: String,
    }

    pub struct ClientList {
        pub files: Vec<ClientFile>,
        /// The project folders that the user added.
        pub projects: Vec<String>,
        /// A protected entry that is missing here has never connected: its client needs a restart, or reads another file.
        pub connected: Vec<LastConnected>,
    }

    pub struct LastConnected {
        pub client: String,
        pub server: String,
        pub time: i64,
    }
}

/// Adds to each restored entry what its server gets from Toolbooth alone: these stored variables, and a folder.
pub fn note_what_stays_behind(changes: &mut [FileChange], stored: impl Fn(&str) -> (Vec<String>, Option<String>)) {
    for entry in changes.iter_mut().flat_map(|change| &mut change.changed) {
        let (mut variables, folder) = stored(&entry.server);
        variables.retain(|name| !entry.secrets.contains(&format!("variable {name}")));
        let parts: Vec<_> = variables.into_iter().chain(folder.map(|folder| format!("the folder {folder}"))).collect();
        entry.notes.extend((!parts.is_empty()).then(|| {
            format!(
                "Only Toolbooth gives it {}. Write that in the restored entry, or it runs without.",
                parts.join(", ")
            )
        }));
    }
}

impl From<toolbooth_core::clients::Error> for crate::Error {
    fn from(error: toolbooth_core::clients::Error) -> Self {
        match error {
            toolbooth_core::clients::Error::NotFound(message) => Self::not_found(message),
            toolbooth_core::clients::Error::Invalid(message) => Self::invalid(message),
            toolbooth_core::clients::Error::Failed(message) => Self::failed(message),
        }
    }
}
