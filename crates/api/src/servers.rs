//! Servers and their tools. Wherever a method takes `server`, that is its name.

use std::collections::BTreeMap;

use crate::{Action, Control, Problem, methods, types};

methods! {
    "servers.list": ListServers => Vec<Server>,
    "servers.add": AddServer => Server,
    "servers.remove": RemoveServer => (),
    "servers.refresh": RefreshServer => Server,
    "servers.tools": ListTools => Tools,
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

    pub struct ListTools {
        pub server: String,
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
        /// Whether its policy's file is broken.
        pub policy_broken: bool,
    }

    /// How a server is reached, without its secrets: `env` and `headers` hold only names.
    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Launch {
        Local { command: Vec<String>, env: Vec<String> },
        Remote { url: String, headers: Vec<String> },
    }

    pub struct Tools {
        /// The revision in force, which an edit must be based on.
        pub revision: i64,
        /// What happens to tools that the policy does not list.
        pub default: Action,
        pub observing: bool,
        pub policy_path: String,
        /// Why the policy's file is not in force, if it is not.
        pub problems: Vec<Problem>,
        pub tools: Vec<Tool>,
    }

    pub struct Tool {
        pub name: String,
        pub description: String,
        pub control: Control,
        /// False where the control only reflects the policy's default.
        pub listed: bool,
        /// The rule has conditions or limits that the control cannot show. Edits keep them.
        pub custom: bool,
        /// How much of the control's limit the busiest client has spent.
        pub spent: Option<f64>,
        /// Calls in the last 24 hours.
        pub recent_calls: u64,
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
