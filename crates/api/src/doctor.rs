//! The checks of `toolbooth doctor`.

use crate::{methods, types};

methods! {
    "doctor": Checkup => Vec<Check>,
}

types! {
    /// Checks the gateway, port, keychain and policies, and starts each unused server once.
    pub struct Checkup {}

    pub struct Check {
        /// `gateway`, `port`, `keychain`, `policy` or `server`.
        pub part: String,
        /// Which policy or server.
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
