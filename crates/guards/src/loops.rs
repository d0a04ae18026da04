//! The loop guard: the same calls getting the same results, with nothing in between that could change them.

mod clocks;

use std::collections::VecDeque;

use toolbooth_core::hidden::quote;
use toolbooth_risk::Category;

use crate::alarm::{Alarm, Seen};
use crate::recent::{Recent, hash};
use clocks::hash_without_clocks;

/// How many rounds may run of a cycle of one call, of two calls, and so on.
const ROUNDS: [usize; 6] = [5, 4, 4, 3, 3, 3];
const STEPS_KEPT: usize = 32;
const CHANGES_KEPT: usize = 64;
/// Reads at least this far apart are polling.
const POLLING_MS: i64 = 1000;
/// In this time the agent may have edited files with its own tools, which never pass the gateway.
const PAUSE_MS: i64 = 30_000;
const PAUSE_AFTER_FAILURE_MS: i64 = 600_000;

#[derive(Default)]
pub struct Loops {
    steps: Recent<VecDeque<Step>, 512>,
    /// Each client's latest changes that it had not made before.
    changes: Recent<VecDeque<Change>, 64>,
    tick: u64,
}

#[derive(Debug)]
pub struct Attempt {
    session: u64,
    server: u64,
    call: u64,
    tool: String,
    category: Category,
    /// It reads or waits.
    watches: bool,
    started: i64,
    tick: u64,
    /// The tick of the client's last new change through another server.
    changed: u64,
}

struct Step {
    attempt: Attempt,
    id: i64,
    result: u64,
    failed: bool,
    ended: i64,
}

struct Change {
    call: u64,
    server: u64,
    tick: u64,
}

/// The same for calls that repeat each other.
pub fn digest(call: &Seen) -> u64 {
    hash((call.server_id, call.tool, call.arguments))
}

impl Loops {
    pub fn begin(&mut self, call: &Seen, digest: u64) -> Attempt {
        self.tick += 1;
        Attempt { tool: quote(call.tool), ..self.attempt(call, digest) }
    }

    fn attempt(&self, call: &Seen, digest: u64) -> Attempt {
        let (server, category) = (hash(call.server_id), call.assessment.category);
        // A change through the same server in another session is another window's.
        let elsewhere = self.changes.get(hash(call.client)).and_then(|all| all.iter().rfind(|c| c.server != server));
        Attempt {
            session: hash(call.session),
            server,
            call: digest,
            tool: String::new(),
            category,
            watches: category == Category::Read || call.tool.contains("wait") || call.tool.contains("sleep"),
            started: call.now,
            tick: self.tick,
            changed: elsewhere.map_or(0, |change| change.tick),
        }
    }

    pub fn end(&mut self, client: u64, attempt: Attempt, id: i64, failed: bool, result: &str, now: i64) {
        if attempt.category > Category::Other && !attempt.watches && !failed {
            let changes = self.changes.touch(client);
            if changes.iter().all(|change| change.call != attempt.call) {
                push(changes, Change { call: attempt.call, server: attempt.server, tick: attempt.tick }, CHANGES_KEPT);
            }
        }
        let steps = self.steps.touch(attempt.session);
        push(steps, Step { attempt, id, result: hash_without_clocks(result), failed, ended: now }, STEPS_KEPT);
    }

    pub fn forget(&mut self, session: u64) {
        self.steps.remove(session);
    }

    pub fn check(&self, call: &Seen, digest: u64) -> Option<Alarm> {
        let steps = self.steps.get(hash(call.session))?;
        let next = self.attempt(call, digest);
        let last = steps.iter().rfind(|step| step.attempt.call == next.call)?;
        let newest_first: Vec<&Step> = steps.iter().rev().collect();
        (1..).zip(ROUNDS).find_map(|(length, rounds)| cycle(&newest_first, &next, length, rounds)).or_else(|| {
            // Looking around between tries does not make a failing call a new one.
            let tries = newest_first.iter().copied().filter(|step| !step.attempt.watches);
            last.failed.then(|| cycle(&tries.collect::<Vec<_>>(), &next, 1, ROUNDS[0]))?
        })
    }
}

fn push<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    if queue.len() == most {
        queue.pop_front();
    }
    queue.push_back(item);
}

/// Whether `next` would begin one round too many of the last `length` steps. `steps` are newest first.
fn cycle(steps: &[&Step], next: &Attempt, length: usize, rounds: usize) -> Option<Alarm> {
    let round = steps.get(..length)?;
    let first = round.last().filter(|first| first.attempt.call == next.call)?;
    let only_watches = round.iter().all(|step| step.attempt.watches);
    let is_idle = |earlier: &Step, later: &Attempt| {
        let pause = if earlier.failed { PAUSE_AFTER_FAILURE_MS } else { PAUSE_MS * length as i64 };
        let polls = only_watches && later.started.saturating_sub(earlier.attempt.started) >= POLLING_MS;
        // Tests are run again after an edit. A failing edit is not mended by one made elsewhere.
        let may_differ =
            later.changed > earlier.attempt.tick && (!earlier.failed || later.category == Category::Execute);
        !polls && !may_differ && later.started.saturating_sub(earlier.ended) < pause
    };
    let pairs = steps.iter().zip(steps.iter().skip(length));
    let repeats = pairs
        .take_while(|(later, earlier)| later.attempt.call == earlier.attempt.call && later.result == earlier.result)
        .filter(|(later, earlier)| is_idle(earlier, &later.attempt));
    if !is_idle(first, next) || repeats.count() < length * (rounds - 1) {
        return None;
    }
    let tools: Vec<&str> = round.iter().rev().map(|step| step.attempt.tool.as_str()).collect();
    let tools = tools.join(", ");
    let message = if length == 1 {
        let result = if first.failed { "failed in the same way" } else { "gave the same result" };
        format!("{tools} has run {rounds} times with these arguments and {result} each time. Try something else.")
    } else {
        format!("The calls {tools} have gone round {rounds} times with the same results. Try something else.")
    };
    // A sum is the same wherever in the cycle it starts.
    let key = round.iter().fold(0u64, |sum, step| sum.wrapping_add(step.attempt.call));
    Some(Alarm { message, key: format!("{key:016x}"), calls: round.iter().rev().map(|step| step.id).collect() })
}
