//! Servers. Wherever a method takes `server`, that is its name.

use std::collections::BTreeMap;

use crate::{FileChange, Letter, Preset, methods, types};

methods! {
    "servers.list": ListServers => Vec<Server>,
    "servers.add": AddServer => SavedServer,
    "servers.add_all": AddServers => Vec<SavedServer>,
    "servers.cancel": Cancel => (),
    "servers.read_pasted": ReadPasted => PastedServers,
    "servers.preview": PreviewChange => Vec<FileChange>,
    "servers.edit": EditServer => SavedServer,
    "servers.preset_offers": ListPresetOffers => Vec<PresetOffer>,
    "servers.answer_offers": AnswerOffers => (),
    "servers.disable": SetDisabled => Server,
    "servers.remove": RemoveServer => Vec<FileChange>,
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
        /// Absent is the one that the settings name.
        #[serde(default)]
        #[ts(optional)]
        pub preset: Option<Preset>,
        /// The folder that it runs in, whichever client connects.
        #[serde(default)]
        #[ts(optional)]
        pub cwd: Option<String>,
    }

    /// Adds none unless each one answers.
    pub struct AddServers {
        pub servers: Vec<AddServer>,
    }

    /// Calls off the adding of this server, with those that came with it, or a sign-in to it.
    pub struct Cancel {
        pub server: String,
    }

    /// Reads a snippet from a README or a client's file. It starts and stores nothing.
    pub struct ReadPasted {
        pub text: String,
        /// For a single server. Empty keeps the snippet's names.
        pub name: String,
        /// What to put in place of each blank.
        pub values: BTreeMap<String, String>,
    }

    pub struct PastedServers {
        pub servers: Vec<AddServer>,
        /// The placeholders that still need a value, as they are written: `${input:key}`.
        pub blanks: Vec<String>,
    }

    /// What the request would do to clients' files. It fails where the request would.
    #[serde(rename_all = "snake_case")]
    pub enum PreviewChange {
        Edit(EditServer),
        Remove(RemoveServer),
    }

    pub struct SavedServer {
        pub server: Server,
        /// The clients' files that hold its entries.
        pub files: Vec<FileChange>,
        /// What the user should know now: where its secrets are, or whose rules it has taken over.
        pub notes: Vec<String>,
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
    /// The entries that launch it get the new command too.
    pub struct EditServer {
        pub server: String,
        pub launch: NewLaunch,
        /// The stored variables or headers that stay as they are. Absent is all that may: a header stays with its host.
        #[serde(default)]
        pub keep: Option<Vec<String>>,
        /// These go, whatever `keep` says.
        #[serde(default)]
        #[ts(optional)]
        pub forget: Option<Vec<String>>,
        /// Absent keeps its folder, and empty leaves the folder to each client.
        #[serde(default)]
        #[ts(optional)]
        pub cwd: Option<String>,
        /// Does not try it.
        #[serde(default)]
        pub unchecked: bool,
        #[serde(default)]
        pub surroundings: Option<Surroundings>,
    }

    /// While a server is disabled, its tools are hidden and its calls refused, whatever its policy says.
    pub struct SetDisabled {
        pub server: String,
        pub disabled: bool,
    }

    /// Ends the server's connections, forgets its grants and secrets, and takes its entries out of clients' files.
    /// Its calls stay in the history, and what it was forbidden binds a later server with its command or URL.
    pub struct RemoveServer {
        pub server: String,
        #[serde(default)]
        pub keep_entries: bool,
    }

    /// Starts the server once to list its tools again.
    pub struct RefreshServer {
        pub server: String,
        #[serde(default)]
        pub surroundings: Option<Surroundings>,
    }

    /// Today's preset, for each policy that an earlier version made and that nobody has edited.
    pub struct ListPresetOffers {}

    pub struct PresetOffer {
        pub server: String,
        /// Of the offered rules.
        pub hash: String,
        /// A unified diff without its header.
        pub diff: String,
    }

    /// Puts these offers in force, and declines the others for good.
    pub struct AnswerOffers {
        pub take: Vec<TakenOffer>,
    }

    pub struct TakenOffer {
        pub server: String,
        pub hash: String,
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
        /// The display names of the clients that also have a direct entry for it, whose calls nothing checks.
        pub bypassed_by: Vec<String>,
        /// Its own policy only observes, so every call under it runs.
        pub observes: bool,
        /// The clients whose policy, its own or their grant's, only observes.
        pub observed_clients: Vec<String>,
        /// Whose rules it took over, in words, for as long as they are its first.
        pub inherited: Option<String>,
        /// Why it last failed to start or answer, until it works again.
        pub fault: Option<String>,
        /// The fault is one that signing in mends.
        pub needs_login: bool,
        /// Whether its policy's file is broken.
        pub policy_broken: bool,
        pub disabled: bool,
        pub sandbox: crate::SandboxState,
        /// With its policy. Absent while no tools are known.
        pub grade: Option<Letter>,
        /// How many new or changed definitions wait for review.
        pub unreviewed: usize,
    }

    /// How a server is reached, without its secrets: `env` and `headers` hold only names.
    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Launch {
        Local {
            command: Vec<String>,
            env: Vec<String>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            #[ts(optional)]
            cwd: Option<String>,
        },
        Remote { url: String, headers: Vec<String> },
    }

    /// What to paste into one client so that it reaches the server through Toolbooth.
    pub struct Snippet {
        pub client: String,
        /// Where the text goes, in words.
        pub place: String,
        pub text: String,
        /// What it depends on, if the server gets anything from an entry.
        pub note: Option<String>,
    }

    pub struct LogLine {
        pub time: i64,
        pub text: String,
    }
}

impl AddServer {
    /// Checked first, in the home folder, and on the preset that the settings name.
    pub fn new(name: impl Into<String>, launch: NewLaunch) -> Self {
        Self { name: name.into(), launch, unchecked: false, surroundings: None, preset: None, cwd: None }
    }
}
