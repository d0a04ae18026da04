//! The checks of `toolbooth doctor`.

use crate::{methods, types};

methods! {
    "doctor": Checkup => Vec<Check>,
}

types! {
    /// Checks the gateway, port, keychain, policies and hooks, and starts each unused server once.
    pub struct Checkup {
        /// The caller's `PATH`. It is only searched: nothing is started from it.
        #[serde(default)]
        #[ts(optional)]
        pub path: Option<String>,
    }

    pub struct Check {
        /// `gateway`, `port`, `keychain`, `policy`, `server` or `hooks`.
        pub part: String,
        /// Which policy, server or client.
        pub name: Option<String>,
        pub result: CheckResult,
        /// For a fault, its cause and how to mend it.
        pub message: String,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum CheckResult {
        Ok,
        Skipped,
        Fault,
    }
}
