//! The record of every call.

use crate::{methods, types};

methods! {
    "history.list": ListCalls => Vec<Call>,
    "history.get": GetCall => CallDetail,
    "history.verify": VerifyHistory => Verified,
}

types! {
    /// One page, newest first. Each filter that is given must match.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct ListCalls {
        /// At most 1,000, and 100 if absent.
        pub limit: Option<u32>,
        /// The id of the previous page's last call.
        pub before: Option<i64>,
        pub server: Option<String>,
        pub client: Option<String>,
        pub project: Option<String>,
        pub tool: Option<String>,
        pub decision: Option<Decision>,
    }

    pub struct GetCall {
        pub id: i64,
    }

    pub struct VerifyHistory {}

    pub struct Call {
        pub id: i64,
        pub time: i64,
        pub server: String,
        pub client: String,
        pub project: Option<String>,
        pub connection: String,
        pub method: String,
        /// For another method than `tools/call`: the resource's URI, the prompt's name, or the method.
        pub tool: String,
        pub arguments: String,
        /// Long values in `arguments` were shortened.
        pub cut: bool,
        pub decision: Decision,
        /// The user can still answer; until then `decision` is `unanswered`.
        pub waiting: bool,
        /// Forwarded whatever the decision, since the policy only observes.
        pub observed: bool,
        pub rule: Option<String>,
        /// Why it was refused or asked about, and what guards noted.
        pub message: Option<String>,
        pub revision: Option<i64>,
        /// Absent for a call that was not forwarded or is still running.
        pub outcome: Option<Outcome>,
        /// From forwarding to the outcome, in milliseconds.
        pub duration: Option<i64>,
    }

    pub struct CallDetail {
        pub call: Call,
        /// The start of the server's reply, which may end in the middle of a value.
        pub result: Option<String>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Decision {
        Allowed,
        Denied,
        Limited,
        Approved,
        Rejected,
        Unanswered,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Outcome {
        Ok,
        Error,
        Cancelled,
        Unknown,
    }

    pub struct Verified {
        pub events: u64,
        /// The chain's last link. Noted somewhere else, it shows later whether the log was rewritten.
        pub head: String,
        /// The first record that is altered or missing.
        pub fault: Option<String>,
    }
}
