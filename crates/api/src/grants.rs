//! Grants: one client's access to one server, and its token for the proxy URL. Also the checks of `doctor`.

use crate::{methods, types};

methods! {
    "grants.list": ListGrants => Vec<Grant>,
    "grants.add": AddGrant => Token,
    "grants.rotate": RotateGrant => Token,
    "grants.revoke": RevokeGrant => (),
    "doctor": Checkup => Vec<Check>,
}

types! {
    pub struct ListGrants {
        #[serde(default)]
        pub server: Option<String>,
    }

    pub struct AddGrant {
        pub server: String,
        pub client: String,
        /// Absent is the server's own policy.
        #[serde(default)]
        pub policy: Option<String>,
    }

    /// Replaces the token, and ends what the old one opened.
    pub struct RotateGrant {
        pub server: String,
        pub client: String,
    }

    /// Removes the grant, and ends what its token opened.
    pub struct RevokeGrant {
        pub server: String,
        pub client: String,
    }

    pub struct Grant {
        pub server: String,
        pub client: String,
        pub policy: String,
        pub created: i64,
        /// Absent for a grant without a token, which serves `connect` alone.
        pub url: Option<String>,
    }

    /// Shown once: only its hash is stored.
    pub struct Token {
        pub url: String,
        pub token: String,
    }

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
