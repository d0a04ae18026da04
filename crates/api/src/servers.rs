//! Servers. Wherever a method takes `server`, that is its name.

use std::collections::BTreeMap;

use crate::{Letter, Preset, methods, types};

methods! {
    "servers.list": ListServers => Vec<Server>,
    "servers.add": AddServer => Server,
    "servers.edit": EditServer => Server,
    "servers.disable": SetDisabled => Server,
    "servers.remove": RemoveServer => (),
    "servers.refresh": RefreshServer => Server,
    "servers.snippets": GetSnippets => Vec<Snippet>,
    "servers.log": GetServerLog => Vec<LogLine>,
}

types! {
    pub struct ListServers {}

    /// Starts the server once to list its tools, registers it, and gives it a first policy.
    pub struct AddServer {
        pub name: String,
        pub launch: NewLaunch,
        /// Registers it even if it cannot be reached now.
        #[serde(default)]
        pub unchecked: bool,
        /// Where to try the command. Absent stands for the home folder and the login shell's `PATH`.
        #[serde(default)]
        pub surroundings: Option<Surroundings>,
        /// Absent is the one that the settings name. A policy that already bears the server's name is kept.
        #[serde(default)]
        #[ts(optional)]
        pub preset: Option<Preset>,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum NewLaunch {
        Local { command: Vec<String>, env: BTreeMap<String, String> },
        /// As `Local`, with the command as the user would type it in a shell.
        Line { line: String, env: BTreeMap<String, String> },
        Remote { url: String, headers: BTreeMap<String, String> },
    }

    pub struct Surroundings {
        pub directory: String,
        pub environment: Vec<(String, String)>,
    }

    /// Changes how the server is reached, ends its running processes and tries it; `fault` says how that went. Its policy,
    /// grants and accepted tools stay. A command or URL that is given as `Launch` shows it keeps its hidden parts.
    pub struct EditServer {
        pub server: String,
        pub launch: NewLaunch,
        /// The stored variables or headers that stay as they are. The others are forgotten.
        #[serde(default)]
        pub keep: Vec<String>,
        #[serde(default)]
        pub surroundings: Option<Surroundings>,
    }

    /// While a server is disabled, its tools are hidden and its calls refused, whatever its policy says.
    pub struct SetDisabled {
        pub server: String,
        pub disabled: bool,
    }

    /// Ends the server's connections and forgets its grants and secrets. Its calls stay in the history.
    pub struct RemoveServer {
        pub server: String,
    }

    /// Starts the server once to list its tools again.
    pub struct RefreshServer {
        pub server: String,
        #[serde(default)]
        pub surroundings: Option<Surroundings>,
    }

    pub struct GetSnippets {
        pub server: String,
    }

    pub struct GetServerLog {
        pub server: String,
    }

    pub struct Server {
        pub id: String,
        pub name: String,
        pub launch: Launch,
        pub tools: usize,
        pub connections: usize,
        /// The clients that have a grant.
        pub clients: Vec<String>,
        /// Why it last failed to start or answer, until it works again.
        pub fault: Option<String>,
        /// The fault is one that signing in mends.
        pub needs_login: bool,
        /// Whether its policy's file is broken.
        pub policy_broken: bool,
        pub disabled: bool,
        /// With its policy. Absent while no tools are known.
        pub grade: Option<Letter>,
        /// How many new or changed definitions wait for review.
        pub unreviewed: usize,
    }

    /// How a server is reached, without its secrets: `env` and `headers` hold only names.
    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Launch {
        Local { command: Vec<String>, env: Vec<String> },
        Remote { url: String, headers: Vec<String> },
    }

    /// What to paste into one client so that it reaches the server through Toolbooth.
    pub struct Snippet {
        pub client: String,
        /// Where the text goes, in words.
        pub place: String,
        pub text: String,
    }

    pub struct LogLine {
        pub time: i64,
        pub text: String,
    }
}

impl AddServer {
    /// Checked first, in the home folder, and on the preset that the settings name.
    pub fn new(name: impl Into<String>, launch: NewLaunch) -> Self {
        Self { name: name.into(), launch, unchecked: false, surroundings: None, preset: None }
    }
}
