//! A local server's sandbox: the folders and hosts that it is confined to.

use crate::{Surroundings, methods, types};

methods! {
    "sandbox.get": GetSandbox => Sandbox,
    "sandbox.propose": ProposeSandbox => SandboxProposal,
    "sandbox.change": ChangeSandbox => Sandbox,
    "sandbox.remove": RemoveSandbox => Sandbox,
    "sandbox.restart": RestartInSandbox => Sandbox,
}

types! {
    pub struct GetSandbox {
        pub server: String,
    }

    /// What the server seems to need and does not have, from its command line, its variables and its history.
    pub struct ProposeSandbox {
        pub server: String,
        #[serde(default)]
        #[ts(optional)]
        pub surroundings: Option<Surroundings>,
    }

    /// Confines the server from its next start, with these added to what it has, and tries it; `fault` says how that
    /// went. Under the lock, what loosens a sandbox must be confirmed.
    #[derive(Default)]
    pub struct ChangeSandbox {
        pub server: String,
        pub add: Vec<Permission>,
        /// Paths, hosts and variables, as they are listed.
        pub remove: Vec<String>,
        /// The proposal's essential hosts, allowed or not. They count only when the sandbox is first turned on.
        #[serde(default)]
        #[ts(optional)]
        pub registries: Option<Vec<String>>,
        /// Relative paths start in its folder, and the server is tried there.
        #[serde(default)]
        #[ts(optional)]
        pub surroundings: Option<Surroundings>,
    }

    /// The caches in its private home are deleted once nothing runs in them.
    pub struct RemoveSandbox {
        pub server: String,
    }

    /// Ends the server's running processes. Their clients stay connected, and each one's next request starts a new one.
    pub struct RestartInSandbox {
        pub server: String,
    }

    pub struct Sandbox {
        pub server: String,
        pub state: SandboxState,
        /// The state, in sentences.
        pub summary: String,
        /// Why this server cannot be confined here, with the fix.
        pub obstacle: Option<String>,
        /// Where the sandbox as it is now does not hold, each with the fix.
        pub gaps: Vec<String>,
        /// A process of it runs under other terms than these.
        pub needs_restart: bool,
        pub permissions: Vec<Permission>,
        /// The paths among them that are gone or have become links, and are left out.
        pub missing: Vec<String>,
        /// The places of keys that lie in its folders, and stay out of its reach.
        pub withheld: Vec<String>,
        /// What it sees, or does not see, that the user may not expect, in sentences.
        pub warning: Option<String>,
        /// Sentences on the files in its private home that are never deleted, if there are any.
        pub kept: Option<String>,
        /// What it may read besides the system, so that its program can run.
        pub runtime: Vec<String>,
        /// Those of the last week that are still not allowed, newest first.
        pub blocked: Vec<BlockedHost>,
        /// Why it last failed, with its last lines.
        pub fault: Option<String>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum SandboxState {
        Off,
        /// Every process of it that runs, or that a client would start.
        Confined,
        /// It has a sandbox, but see `gaps`.
        Partial,
        /// It has a sandbox that cannot be enforced, so it is not started.
        Unenforceable,
    }

    pub struct Permission {
        pub kind: PermissionKind,
        /// A path, a host, or a variable's name.
        pub value: String,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum PermissionKind {
        Read,
        Write,
        Host,
        Variable,
    }

    pub struct SandboxProposal {
        pub proposed: Vec<Proposed>,
        /// What it may need that only the user can name, in sentences.
        pub advice: Vec<String>,
    }

    pub struct Proposed {
        pub permission: Permission,
        pub why: String,
        /// The server cannot start without it.
        pub essential: bool,
    }

    /// This is a stored format too.
    pub struct BlockedHost {
        pub host: String,
        /// When it was last tried.
        pub time: i64,
    }
}
