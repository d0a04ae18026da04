//! What the store is asked about the past, and what it answers. The control interface passes these on as they are.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::call::{Decision, Outcome};

/// One page, newest first. Each filter that is given must match.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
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
    /// Its whole id.
    pub session: Option<String>,
    pub tool: Option<String>,
    /// A call that still waits for the user fits none.
    pub decision: Option<Decisions>,
    pub outcome: Option<Outcome>,
    /// Whether it was forwarded, as an observed call is whatever its decision. One that still waits fits neither.
    pub ran: Option<bool>,
    /// For after a failure: lists what can be listed while the database cannot be written, without the newest.
    pub partial: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Decisions {
    One(Decision),
    /// An empty list is no filter.
    Any(Vec<Decision>),
}

/// The calls that were refused or have ended since `cursor`, in that order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct FollowCalls {
    pub filter: ListCalls,
    /// From the previous reply. Absent starts from now.
    pub cursor: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Followed {
    pub calls: Vec<Call>,
    pub cursor: i64,
    /// Ask again at once. Otherwise wait until the history changes.
    pub more: bool,
}

/// What occurs in the history, sorted; at most 1,000 of each.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct FilterValues {
    pub servers: Vec<String>,
    pub clients: Vec<String>,
    pub projects: Vec<String>,
    pub tools: Vec<String>,
}

/// Calls that still wait for the user are left out of all of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct GetOverview {
    /// Where each period starts, and then where the last one ends, which is in the future as a rule. They need
    /// not be evenly spaced, as local days are not. Each is rounded down to five minutes; at most 1,001 count.
    pub edges: Vec<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Period {
    /// When it starts.
    pub time: i64,
    pub until: i64,
    pub calls: CallCounts,
}

/// By decision. Each call counts once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct BusyTool {
    pub server: String,
    pub tool: String,
    pub calls: u64,
    /// How many of them did not run.
    pub refused: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Call {
    pub id: i64,
    pub time: i64,
    pub server: String,
    pub client: String,
    pub project: Option<String>,
    pub connection: String,
    /// The id of the run that it was part of.
    pub session: String,
    pub method: String,
    /// For another method than `tools/call`: the resource's URI, the prompt's name, or the method.
    pub tool: String,
    /// For a call that a hook saw: the client's own name for the tool.
    pub client_tool: Option<String>,
    /// For a call to an MCP server that Toolbooth does not protect: the client's name for that server.
    pub unprotected: Option<String>,
    /// Those that its arguments would have it reach.
    pub hosts: Vec<String>,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct CallDetail {
    pub call: Call,
    /// The start of the server's reply, which may end in the middle of a value.
    pub result: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Verified {
    pub events: u64,
    /// The chain's last link. Noted somewhere else, it shows later whether the log was rewritten.
    pub head: String,
    /// The first record that is altered or missing.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Revision {
    pub revision: i64,
    pub time: i64,
    /// Where it came from: `first`, `file`, `set`, `edit`, `answer`, `convert`, `restore` or `undo`.
    pub source: String,
    /// What it changed, in words.
    pub summary: String,
    pub active: bool,
}

impl Decisions {
    pub fn as_slice(&self) -> &[Decision] {
        match self {
            Self::One(decision) => std::slice::from_ref(decision),
            Self::Any(decisions) => decisions,
        }
    }
}
