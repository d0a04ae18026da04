//! What a relay and its checkpoint say to each other.
//!
//! Between `connect` and the gateway these travel as JSON lines. A change to them needs a new `link::VERSION`.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::mpsc;

pub use toolbooth_core::{CallId, Subject};

/// Names one question of a relay's.
pub type Ticket = u64;

/// How much of a reply the checkpoint is shown.
pub const MAX_REPORTED_RESULT: usize = 256 << 10;
/// How much of it a connector keeps while it waits for a gateway.
pub const MAX_KEPT_RESULT: usize = 16 << 10;
/// Room for a question and an outcome for every call in flight, twice over.
const MAX_REPORTS: usize = 4096;

/// Whether a result that a relay reports is all of it. `is_late` says that it may have waited in its connector, which
/// keeps less.
pub fn is_whole(result: &str, is_late: bool) -> bool {
    // A cut falls at most three bytes short, at the start of a character.
    let is_cut_at = |length: usize| (length - 3..=length).contains(&result.len());
    !(is_cut_at(MAX_REPORTED_RESULT) || is_late && is_cut_at(MAX_KEPT_RESULT))
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Ask(Ask),
    /// The caller no longer waits.
    Withdraw(Ticket),
    Ended(Ended),
    /// The result of the call that has just ended waits, as `Verdict::Watch` asked. Any verdict lets it go.
    Holding(Ticket),
    /// A page of the server's tools, which `Review` answers.
    Listed {
        ticket: Ticket,
        first: bool,
        last: bool,
        tools: Box<RawValue>,
    },
    /// The `instructions` of a handshake, as JSON; an empty string if it has none. `Review` lets them pass, and `Refuse`
    /// has the handshake delivered without them.
    Instructions {
        ticket: Ticket,
        text: Box<RawValue>,
    },
    /// The URIs of the client's roots.
    Roots(Vec<String>),
    /// The server's `serverInfo`.
    Introduced(Box<RawValue>),
    /// Why the server does not work, or nothing once it does.
    Health(Option<String>),
    Log(String),
    /// The server's sandbox kept it from this host.
    Blocked(String),
    /// Answers `Ruling::Sync`: every outcome that the client has seen was reported before this.
    Synced(u64),
}

/// May this run?
#[derive(Debug, Serialize, Deserialize)]
pub struct Ask {
    pub ticket: Ticket,
    pub subject: Subject,
    pub method: String,
    /// The tool's or prompt's name, the resource's URI, or else the method.
    pub name: String,
    /// A tool's or prompt's arguments; for sampling and unknown methods, the whole parameters.
    pub arguments: Box<RawValue>,
    /// The earlier call that this request continues. Set only if the client sent a valid handle.
    pub resumes: Option<CallId>,
    /// What the relay could still find out, should the decision need it.
    pub unknown: Vec<Fact>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Tools,
    Roots,
}

/// A later report on the same call replaces an earlier one.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ended {
    pub call: CallId,
    pub ending: Ending,
    /// False only when the call cannot have run, which gives its quota back.
    pub ran: bool,
    /// The start of the reply's result or error.
    pub result: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Ok,
    Error,
    Cancelled,
    Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    On(Ticket, Verdict),
    /// The policy now hides other tools.
    ToolsChanged,
    /// Asks for `Report::Synced` with this number.
    Sync(u64),
    /// Ends the server's process, so that the next request starts a new one.
    Restart,
    /// Ends the connection, for this reason.
    Close(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The call is recorded under this id, and may be sent once.
    Forward(CallId),
    /// As `Forward`, but its result is held back until the files that it changed have been looked at.
    Watch(CallId),
    /// The user is being asked; another verdict follows within so many seconds.
    Held(u64),
    /// With the text for the model.
    Refuse(String),
    /// The tool is hidden.
    NoSuchTool,
    /// Find this out, then ask again.
    Need(Fact),
    /// For a page of tools: the names to drop, and the definitions to show in place of others, by name.
    Review { hide: Vec<String>, instead: Vec<(String, String)> },
}

/// The relay's end. If the other end is dropped, the connection ends.
pub struct RelayEnd {
    pub reports: mpsc::Sender<Report>,
    pub rulings: mpsc::UnboundedReceiver<Ruling>,
}

/// The deciding end. Its rulings need no bound of their own, since they answer a bounded number of questions.
pub struct CheckpointEnd {
    pub reports: mpsc::Receiver<Report>,
    pub rulings: mpsc::UnboundedSender<Ruling>,
}

pub fn pair() -> (RelayEnd, CheckpointEnd) {
    let ((report, reports), (rule, rulings)) = (mpsc::channel(MAX_REPORTS), mpsc::unbounded_channel());
    (RelayEnd { reports: report, rulings }, CheckpointEnd { reports, rulings: rule })
}

impl Report {
    /// The ticket that awaits a verdict, if this is a question.
    pub fn question(&self) -> Option<Ticket> {
        match self {
            Self::Ask(Ask { ticket, .. })
            | Self::Holding(ticket)
            | Self::Listed { ticket, .. }
            | Self::Instructions { ticket, .. } => Some(*ticket),
            _ => None,
        }
    }
}
