//! All that a relay keeps. The other modules each bring the methods for one part of it.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Duration;

use foldhash::HashMap;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::checkpoint::{CallId, Fact, Report, Subject, Ticket};
use crate::cleared::{Cleared, Settings, ToServer};
use crate::frame::Frame;
use crate::id::Id;
use crate::queue::Outbox;
use crate::upstream::{Event, Launcher};

pub const MAX_IN_FLIGHT: usize = 1024;
/// A transport's own notification, with a `requestId`: that request's caller has hung up without cancelling. If it
/// has not been sent it never will be, and if it has it goes on. Either way it gets its reply.
pub const ABANDONED: &str = "notifications/toolbooth/abandoned";

pub struct Relay {
    pub to_client: Outbox,
    pub reports: mpsc::Sender<Report>,
    pub server: Server,
    /// The client's requests that have no reply yet.
    pub requests: HashMap<Id, Request>,
    /// Ids that a late reply may still come for. Reusing one could deliver that reply to the wrong request.
    pub cancelled: VecDeque<Id>,
    /// The server's requests that the client has yet to answer.
    pub server_requests: HashSet<Id>,
    /// What waits for the checkpoint, in the order that it was asked.
    pub waiting: BTreeMap<Ticket, Waiting>,
    pub next_number: u64,
    pub batches: Batches,
    pub facts: Facts,
    pub rounds: Rounds,
    pub tasks: Tasks,
    /// The earliest time at which something may have run out.
    pub alarm: Option<Instant>,
    /// Set when the client has finished.
    pub closing_deadline: Option<Instant>,
    pub failure: Option<String>,
}

pub struct Request {
    pub kind: Kind,
    pub stage: Stage,
    /// It belongs to the 2026-07-28 era.
    pub stateless: bool,
    pub batch: Option<u64>,
    /// Set once the checkpoint has let it pass.
    pub call: Option<CallId>,
    /// Its verdict was `Watch`.
    pub is_watched: bool,
}

/// What a request's reply needs from us.
pub enum Kind {
    Governed(Governed),
    Initialize {
        params: String,
    },
    Discover,
    ListTools {
        first: bool,
    },
    Listen {
        wants_tools: bool,
        acknowledged: bool,
        /// The resources that are still to be judged, the next one last.
        unjudged: Vec<String>,
        /// One for each resource that was let through, until the server has said what it makes of them.
        calls: Vec<CallId>,
    },
    /// A `tasks/…` request, with the task if its reply is that task's result.
    Task {
        result_of: Option<String>,
    },
    Plain,
}

pub struct Governed {
    pub subject: Subject,
    /// The client expects a task's handle, not a result.
    pub as_task: bool,
    /// The call that this is a later round of.
    pub resumes: Option<Resumed>,
    /// The request as sent, if a later round may have to be compared with it.
    pub sent: Option<Frame>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Not sent: the checkpoint has yet to decide.
    Asking(Ticket),
    /// Not sent: the server is starting again.
    Queued,
    Sent,
    /// Its reply is here, and waits for the checkpoint.
    Reviewing(Ticket),
}

/// A frame that waits for a verdict.
pub struct Waiting {
    pub purpose: Purpose,
    pub frame: Frame,
    pub question: Option<Question>,
    pub wait: Wait,
    pub deadline: Instant,
}

#[derive(PartialEq)]
pub enum Wait {
    Verdict,
    User,
    Fact(Fact),
}

pub enum Purpose {
    /// The client's request, for the server.
    Request(Id),
    /// The client's unknown method without an id, for the server.
    Notification,
    /// The server's reply to this `tools/list`, for the client.
    List(Id),
    /// The server's reply to this handshake, whose instructions are for the client's model.
    Instructions(Id),
    /// The result of this watched call, for the client.
    Result(Id),
    /// The server's request for sampling, for the client.
    Sampling(Id),
    /// A reply to this request, or else a notification, that carries a request for sampling to the client.
    Carrier(Option<Id>),
}

#[derive(Clone)]
pub struct Question {
    pub subject: Subject,
    pub method: String,
    pub name: String,
    /// Counts against the shared memory, as a frame does.
    pub arguments: std::sync::Arc<Frame>,
    pub resumes: Option<CallId>,
}

pub struct Server {
    pub launcher: Launcher,
    pub running: Option<Running>,
    /// The tasks of this server's processes, which finish as each one's tree is gone.
    pub tasks: Vec<JoinHandle<()>>,
    /// Requests that wait for a start.
    pub backlog: VecDeque<(Id, Cleared)>,
    pub handshake: Option<Handshake>,
    pub backoff: Duration,
    pub next_start: Instant,
    pub ever_answered: bool,
    /// What the checkpoint was last told of its health, unless it was told nothing yet.
    pub fault: Option<Option<String>>,
}

pub struct Running {
    /// Absent once the client has finished.
    pub outgoing: Option<ToServer>,
    pub events: mpsc::Receiver<Event>,
    /// Our repeat of the handshake, until it is answered.
    pub greeting: Option<(Id, Instant)>,
    pub started: Instant,
}

pub struct Handshake {
    pub params: String,
    pub revision: Option<String>,
    pub initialized: bool,
    pub settings: Settings,
}

#[derive(Default)]
pub struct Batches(pub HashMap<u64, Batch>);

pub struct Batch {
    pub open: usize,
    pub replies: Vec<Frame>,
}

#[derive(Default)]
pub struct Facts {
    /// The checkpoint has seen the whole list since it last changed, or we have tried and failed.
    pub tools_known: bool,
    /// The client is part of the way through a list that it started after the last change.
    pub paging: bool,
    pub listing: Option<Listing>,
    pub has_roots: bool,
    pub roots_known: bool,
    pub roots_request: Option<(Id, Instant)>,
    /// The parameters that a stateless server wants on every request.
    pub stateless_params: Option<String>,
}

pub struct Listing {
    pub id: Id,
    pub deadline: Instant,
    pub cursors: HashSet<String>,
    /// The list changed again meanwhile.
    pub stale: bool,
}

#[derive(Default)]
pub struct Rounds(pub HashMap<String, Round>);

pub struct Round {
    pub identity: blake3::Hash,
    pub expires: Instant,
    pub resumed: Resumed,
}

pub struct Resumed {
    pub call: CallId,
    /// The server's own `requestState`, as JSON text.
    pub state: Option<Frame>,
    pub count: usize,
}

#[derive(Default)]
pub struct Tasks(pub VecDeque<Task>);

pub struct Task {
    pub id: String,
    pub call: CallId,
    /// Its end is recorded, though `tasks/result` may still bring the result itself.
    pub ended: bool,
    /// The requests for input that were last let through. Every poll repeats them, and must not ask again.
    pub allowed_input: Option<blake3::Hash>,
}
