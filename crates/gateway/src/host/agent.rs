//! The state of a running agent. Each hook event comes on a socket of its own, so this is what lasts between events.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::OnceCell;
use toolbooth_checkpoint::{Call, Permit};
use toolbooth_core::{CallId, lock};
use toolbooth_hooks::{Client, Event};

use super::connection::Connection;

const MAX_TRACKED: usize = 256;
/// After this a call's outcome is recorded as unknown. A later event still corrects it.
const LONGEST_CALL: Duration = Duration::from_secs(3600);
/// The same event within this time comes from a hook that is installed twice.
const REPEAT_WINDOW: Duration = Duration::from_secs(10);
const LONGEST_IDLE: Duration = Duration::from_secs(12 * 3600);
/// For an agent whose process has ended, when that process may only have been a wrapper.
const IDLE_WITHOUT_PROCESS: Duration = Duration::from_secs(600);

/// By the id of each one's caller.
pub type Agents = Mutex<HashMap<String, Arc<Agent>>>;

pub struct Agent {
    pub connection: Arc<Connection>,
    /// When this gateway first heard of it, in Unix milliseconds.
    pub first_seen: i64,
    pub heard: Mutex<Instant>,
    /// What its calls have shown of the servers whose names left doubt.
    pub is_protected: Mutex<HashMap<String, bool>>,
    /// Its client is known to start hooks itself, or two events have named the same process.
    is_process_sure: AtomicBool,
    /// Oldest first.
    calls: Mutex<VecDeque<Arc<TrackedCall>>>,
}

/// One call of the agent's, kept so that a repeated event and the event after the call can find it.
pub struct TrackedCall {
    /// Given once, however often the event comes. An error is the text of a denial.
    pub verdict: OnceCell<Result<(), String>>,
    pub state: Mutex<CallState>,
    id: Option<String>,
    tool: String,
    digest: String,
    via: Client,
    subagent: Option<String>,
    turn: Option<String>,
    since: Instant,
    /// Its event has come through another client's settings too.
    is_doubled: AtomicBool,
}

pub enum CallState {
    Undecided,
    Running(Box<Permit>),
    /// Recorded as unknown, since no event has said how it ended.
    Overdue(CallId),
    /// It goes to a protected server, whose connection judges and records it.
    Protected,
    /// It may go to a protected server. With the count of the agent's requests to such servers before the call.
    Unsure(Box<Call>, u64),
    Refused,
    Ended(Instant),
}

impl Agent {
    pub fn new(client: Client, connection: Arc<Connection>) -> Self {
        Self {
            connection,
            first_seen: toolbooth_store::now(),
            heard: Instant::now().into(),
            is_protected: Mutex::default(),
            is_process_sure: (!client.is_editor()).into(),
            calls: Mutex::default(),
        }
    }

    /// A run that is resumed has the same session and another process.
    pub fn hear_from(&self, process: Option<u32>) {
        *lock(&self.heard) = Instant::now();
        self.is_process_sure.store(std::mem::replace(&mut *lock(&self.connection.process), process) == process, SeqCst);
    }

    pub fn has_ended(&self) -> bool {
        let (silence, process) = (lock(&self.heard).elapsed(), *lock(&self.connection.process));
        let trusts_process = self.is_process_sure.load(SeqCst) || silence > IDLE_WITHOUT_PROCESS;
        silence > LONGEST_IDLE || trusts_process && process.is_some_and(|id| !toolbooth_os::is_running(id))
    }

    /// The call that the event announces, which is a known one if the event has come before.
    pub fn track(&self, event: &Event) -> Arc<TrackedCall> {
        // A new prompt of the user's means that the client has dropped the last turn's unfinished calls.
        self.give_up(|call| event.turn.is_some() && call.subagent == event.subagent && call.turn != event.turn);
        let mut calls = lock(&self.calls);
        let same =
            calls.iter().rfind(|call| call.id == event.id && call.tool == event.tool && call.digest == event.digest);
        if let Some(call) = same.filter(|call| call.is_repeated_by(event)) {
            return call.clone();
        }
        if calls.len() == MAX_TRACKED {
            let oldest = calls.iter().position(|call| !call.is_open()).unwrap_or(0);
            calls.remove(oldest);
        }
        let tracked = Arc::new(TrackedCall {
            verdict: OnceCell::new(),
            state: CallState::Undecided.into(),
            id: event.id.clone(),
            tool: event.tool.clone(),
            digest: event.digest.clone(),
            via: event.via,
            subagent: event.subagent.clone(),
            turn: event.turn.clone(),
            since: Instant::now(),
            is_doubled: false.into(),
        });
        calls.push_back(tracked.clone());
        tracked
    }

    /// Whether the event is about a part of a shell line that was judged whole, and runs.
    pub fn runs_parent_of(&self, event: &Event) -> bool {
        let is_parent =
            |call: &Arc<TrackedCall>| call.id == event.parent && matches!(*lock(&call.state), CallState::Running(_));
        event.parent.is_some() && lock(&self.calls).iter().any(is_parent)
    }

    /// The call whose end the event reports. Without an id it is the newest that fits best, since a client may add to
    /// the arguments, and says nothing of a call that the user refused at its own prompt.
    pub fn find(&self, event: &Event) -> Option<Arc<TrackedCall>> {
        let calls = lock(&self.calls);
        let newest = |fits: &dyn Fn(&TrackedCall) -> bool| calls.iter().rfind(|call| fits(call)).cloned();
        if event.id.is_some() {
            let parent = || newest(&|call| event.parent.is_some() && call.id == event.parent);
            return newest(&|call| call.id == event.id).or_else(parent);
        }
        let is_alike = |call: &TrackedCall| call.tool == event.tool && call.digest == event.digest;
        let has_just_ended =
            |call: &TrackedCall| matches!(*lock(&call.state), CallState::Ended(time) if time.elapsed() < REPEAT_WINDOW);
        newest(&|call| is_alike(call) && call.is_doubled.load(SeqCst) && has_just_ended(call))
            .filter(|ended| calls.iter().all(|call| call.since <= ended.since || !is_alike(call)))
            .or_else(|| newest(&|call| is_alike(call) && call.is_open()))
            .or_else(|| newest(&|call| call.tool == event.tool && call.is_open()))
    }

    pub fn give_up_overdue(&self) {
        self.give_up(|call| call.since.elapsed() > LONGEST_CALL);
    }

    pub fn give_up_all(&self) {
        self.give_up(|_| true);
    }

    fn give_up(&self, is_lost: impl Fn(&TrackedCall) -> bool) {
        for call in lock(&self.calls).iter().filter(|call| is_lost(call)) {
            let mut state = lock(&call.state);
            if let CallState::Running(permit) = &*state {
                *state = CallState::Overdue(permit.call());
            }
        }
    }
}

impl TrackedCall {
    /// It was let through, and nothing has said how it ended.
    fn is_open(&self) -> bool {
        !matches!(*lock(&self.state), CallState::Undecided | CallState::Refused | CallState::Ended(_))
    }

    /// For an event with the same tool, arguments and id. Without an id, the same hook twice means two calls.
    fn is_repeated_by(&self, event: &Event) -> bool {
        match *lock(&self.state) {
            CallState::Ended(_) | CallState::Overdue(_) => false,
            _ if event.via != self.via => !self.is_doubled.swap(true, SeqCst),
            CallState::Undecided => self.id.is_some(),
            CallState::Refused => false,
            _ => self.id.is_some() && self.since.elapsed() < REPEAT_WINDOW,
        }
    }
}
