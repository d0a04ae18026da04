//! The record of every call.

pub use toolbooth_core::history::*;
pub use toolbooth_core::{Decision, Outcome};

use crate::{methods, types};

methods! {
    "history.list": ListCalls => Vec<Call>,
    "history.count": CountCalls => Counted,
    "history.get": GetCall => CallDetail,
    "history.follow": FollowCalls => Followed,
    "history.values": GetFilterValues => FilterValues,
    "history.overview": GetOverview => Overview,
    "history.export": ExportCalls => Exported,
    "history.verify": VerifyHistory => Verified,
    "history.forget": ForgetCall => Forgotten,
}

types! {
    pub struct CountCalls {
        /// Its `limit` is ignored.
        pub filter: ListCalls,
    }

    pub struct Counted {
        pub calls: u64,
        /// Counting stopped there.
        pub more: bool,
        /// The servers with calls whose names hold the search, which does not look in names.
        pub servers: Vec<String>,
        /// The same, of clients.
        pub clients: Vec<String>,
    }

    #[ts(optional_fields)]
    pub struct GetFilterValues {
        /// Narrows `tools` to this server's.
        pub server: Option<String>,
    }

    /// Writes every matching call with its result, oldest first, to a file that only its owner can read.
    pub struct ExportCalls {
        /// Its `limit` is ignored.
        pub filter: ListCalls,
        /// Absolute.
        pub path: String,
        pub format: ExportFormat,
        /// Without it, a file that exists is a `conflict`.
        pub overwrite: bool,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ExportFormat {
        Jsonl,
        Csv,
    }

    pub struct Exported {
        pub calls: u64,
    }

    pub struct GetCall {
        pub id: i64,
    }

    pub struct VerifyHistory {}

    /// Removes a call's arguments, result and reason, and a resource's URI. That it was made stays on record.
    pub struct ForgetCall {
        pub id: i64,
    }

    pub struct Forgotten {
        /// The copies of the database from before an upgrade that held the call, and were deleted.
        pub copies: Vec<String>,
    }
}
