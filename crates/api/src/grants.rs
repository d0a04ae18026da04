//! Grants: one client's access to one server, and its token for the proxy URL.

use crate::{methods, types};

methods! {
    "grants.list": ListGrants => Vec<Grant>,
    "grants.add": AddGrant => Token,
    "grants.rotate": RotateGrant => Token,
    "grants.revoke": RevokeGrant => (),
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
        /// That policy only observes, so every call runs.
        pub observes: bool,
        pub created: i64,
        /// Absent for a grant without a token, which serves `connect` alone.
        pub url: Option<String>,
    }

    /// Shown once: only its hash is stored.
    pub struct Token {
        pub url: String,
        pub token: String,
    }
}
