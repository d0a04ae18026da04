//! The record of every call.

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
    /// One page, newest first. Each filter that is given must match.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct ListCalls {
        /// At most 1,000, and 100 if absent.
        pub limit: Option<u32>,
        /// The id of the previous page's last call.
        pub before: Option<i64>,
        /// Only calls with a higher id. The page then runs oldest first.
        pub after: Option<i64>,
        /// Words that must all occur in the tool, arguments, result or reason. The last may be unfinished.
        pub search: Option<String>,
        /// Made at this time or later.
        pub since: Option<i64>,
        /// Made before this time.
        pub until: Option<i64>,
        pub server: Option<String>,
        pub client: Option<String>,
        pub project: Option<String>,
        pub connection: Option<String>,
        pub tool: Option<String>,
        /// A call that still waits for the user fits none.
        pub decision: Option<Decisions>,
        pub outcome: Option<Outcome>,
        /// Whether it was forwarded, as an observed call is whatever its decision. One that still waits fits neither.
        pub ran: Option<bool>,
        /// For after a failure: lists what can be listed while the database cannot be written, without the newest.
        pub partial: Option<bool>,
    }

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

    #[serde(untagged)]
    pub enum Decisions {
        One(Decision),
        /// An empty list is no filter.
        Any(Vec<Decision>),
    }

    /// The calls that were refused or have ended since `cursor`, in that order.
    #[ts(optional_fields)]
    pub struct FollowCalls {
        pub filter: ListCalls,
        /// From the previous reply. Absent starts from now.
        pub cursor: Option<i64>,
    }

    pub struct Followed {
        pub calls: Vec<Call>,
        pub cursor: i64,
        /// Ask again at once. Otherwise wait until the history changes.
        pub more: bool,
    }

    #[ts(optional_fields)]
    pub struct GetFilterValues {
        /// Narrows `tools` to this server's.
        pub server: Option<String>,
    }

    /// What occurs in the history, sorted; at most 1,000 of each.
    pub struct FilterValues {
        pub servers: Vec<String>,
        pub clients: Vec<String>,
        pub projects: Vec<String>,
        pub tools: Vec<String>,
    }

    /// Calls that still wait for the user are left out of all of it.
    pub struct GetOverview {
        /// Where each period starts, and then where the last one ends, which is in the future as a rule. They need
        /// not be evenly spaced, as local days are not. Each is rounded down to five minutes; at most 1,001 count.
        pub edges: Vec<i64>,
    }

    pub struct Overview {
        /// Oldest first, with the empty ones.
        pub periods: Vec<Period>,
        pub total: CallCounts,
        /// How many of them did not run. A call that was only observed ran, whatever its decision.
        pub stopped: u64,
        /// How many of them retention has taken off the list.
        pub pruned: u64,
        /// The ten busiest.
        pub tools: Vec<BusyTool>,
        /// The ten newest calls that did not run.
        pub refusals: Vec<Call>,
        /// Those that are at least half spent now, fullest first.
        pub limits: Vec<SpentLimit>,
        /// The servers whose own policy, or a grant's, only observes now.
        pub observing: Vec<String>,
    }

    pub struct Period {
        /// When it starts.
        pub time: i64,
        pub until: i64,
        pub calls: CallCounts,
    }

    /// By decision. Each call counts once.
    #[derive(Copy, Default)]
    pub struct CallCounts {
        pub allowed: u64,
        pub denied: u64,
        pub limited: u64,
        pub approved: u64,
        pub rejected: u64,
        pub unanswered: u64,
        /// Would have been refused or asked about, and ran because the policy only observes.
        pub observed: u64,
    }

    pub struct BusyTool {
        pub server: String,
        pub tool: String,
        pub calls: u64,
        /// How many of them did not run.
        pub refused: u64,
    }

    pub struct SpentLimit {
        pub server: String,
        pub tool: String,
        /// The client that has spent most of it.
        pub client: String,
        pub spent: f64,
        pub max: u64,
        pub seconds: u64,
        /// The policy only observes, so calls past the limit run.
        pub observed: bool,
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
        /// Long values in `arguments` were shortened, or it was pruned or forgotten and is `null`.
        pub cut: bool,
        /// The user had its text removed.
        pub forgotten: bool,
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

impl Decisions {
    pub fn as_slice(&self) -> &[Decision] {
        match self {
            Self::One(decision) => std::slice::from_ref(decision),
            Self::Any(decisions) => decisions,
        }
    }
}
