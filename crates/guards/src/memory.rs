//! What the guards that remember keep: what a session repeats, and what a client has read.
//!
//! Both keep hashes and no text, have fixed bounds, and take time as a value. Their locks are never held while
//! arguments are read, since those can be large.

use std::sync::Mutex;

use toolbooth_core::lock;
use toolbooth_effects::Reading;
use toolbooth_risk::Trait;

use crate::alarm::{Alarm, Seen};
use crate::flow::{Flow, OwnText, Source};
use crate::loops::{Attempt, Loops, digest};
use crate::recent::hash;

/// What is kept of a call that runs, until it ends.
#[derive(Debug)]
pub struct Trace {
    client: u64,
    attempt: Attempt,
    source: Option<Source>,
}

#[derive(Default)]
pub struct Memory {
    loops: Mutex<Loops>,
    flow: Mutex<Flow>,
}

impl Memory {
    pub fn check_loop(&self, call: &Seen) -> Option<Alarm> {
        let digest = digest(call);
        lock(&self.loops).check(call, digest)
    }

    pub fn check_flow(&self, call: &Seen, reading: &Reading) -> Option<Alarm> {
        if !call.assessment.has(Trait::SendsDataOut) {
            return None;
        }
        let read = lock(&self.flow).read_by(call.client)?;
        read.check(call, reading)
    }

    /// For every call that runs, whichever guards its policy has: another server's may need it.
    pub fn started(&self, call: &Seen) -> Trace {
        let is_source = [Trait::ReadsPrivateData, Trait::TakesUntrustedText].iter().any(|t| call.assessment.has(*t));
        let source = is_source.then(|| Source::new(call));
        let digest = digest(call);
        let own_text = OwnText::of(call);
        lock(&self.flow).note_arguments(call, own_text);
        Trace { client: hash(call.client), attempt: lock(&self.loops).begin(call, digest), source }
    }

    /// `result` is JSON text, and may be cut anywhere.
    pub fn ended(&self, trace: Trace, call_id: i64, failed: bool, result: &str, now: i64) {
        lock(&self.loops).end(trace.client, trace.attempt, call_id, failed, result, now);
        if let Some(source) = trace.source {
            lock(&self.flow).note_result(trace.client, source, call_id, result, now);
        }
    }

    /// Counts a session's repeats afresh. What its client has read stays known.
    pub fn forget(&self, session: &str) {
        lock(&self.loops).forget(hash(session));
    }
}
