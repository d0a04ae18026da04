//! The guards that remember: what a connection repeats, and what a client has read.
//!
//! Both keep hashes and no text, have fixed bounds, and take time as a value. `docs/guards.md` gives their rules.

mod clocks;
mod flow;
mod loops;
mod prints;
mod recent;
mod texts;

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

pub use texts::{Text, texts};

use crate::hidden::quote;
use crate::{Assessment, Trait};

/// A tool call, as the guards see it.
pub struct Seen<'a> {
    pub client: &'a str,
    /// Loops are counted for each connection, so three windows that run the same command are no loop.
    pub connection: &'a str,
    pub server_id: &'a str,
    pub server: &'a str,
    pub tool: &'a str,
    /// JSON text.
    pub arguments: &'a str,
    pub assessment: &'a Assessment,
    /// Unix milliseconds.
    pub now: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alarm {
    /// For the agent and the user alike. It never holds a secret or private text.
    pub message: String,
    /// What a remembered yes would cover.
    pub key: String,
    /// The earlier calls that the message names.
    pub calls: Vec<i64>,
}

/// What is kept of a forwarded call until it ends.
#[derive(Debug)]
pub struct Trace {
    client: u64,
    attempt: loops::Attempt,
    source: Option<flow::Source>,
}

#[derive(Default)]
pub struct Watch {
    loops: loops::Loops,
    flow: flow::Flow,
}

impl Watch {
    pub fn check_loop(&self, call: &Seen) -> Option<Alarm> {
        self.loops.check(call)
    }

    pub fn check_flow(&self, call: &Seen) -> Option<Alarm> {
        self.flow.check(call)
    }

    pub fn forwarded(&mut self, call: &Seen) -> Trace {
        self.flow.note_arguments(call);
        let is_source = [Trait::ReadsPrivateData, Trait::TakesUntrustedText].iter().any(|t| call.assessment.has(*t));
        let source = is_source.then(|| flow::Source::new(call));
        Trace { client: hash(call.client), attempt: self.loops.begin(call), source }
    }

    /// `result` is JSON text, and may be cut anywhere.
    pub fn ended(&mut self, trace: Trace, call_id: i64, failed: bool, result: &str, now: i64) {
        self.loops.end(trace.client, trace.attempt, call_id, failed, result, now);
        if let Some(source) = trace.source {
            self.flow.note_result(trace.client, source, call_id, result, now);
        }
    }

    /// Counts a connection's repeats afresh. What its client has read stays known.
    pub fn forget(&mut self, connection: &str) {
        self.loops.forget(hash(connection));
    }
}

/// Seeded anew in each process, so that no server can prepare collisions.
static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);

fn hash(value: impl Hash) -> u64 {
    HASHER.hash_one(value)
}

/// `read_file on files`.
fn title(call: &Seen) -> String {
    format!("{} on {}", quote(call.tool), quote(call.server))
}
