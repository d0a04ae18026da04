//! The open questions. Identical calls share one, and one whose hold has run out stays for a late answer.
//!
//! Taking a call off a question, under the lock, is what answers it; so one yes reaches one call.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, mpsc};
use toolbooth_core::{CallId, Feed, Guard, Topic, lock};

use crate::call::{Call, Caller};
use crate::host::Host;
use crate::ruling::Cause;

/// How long a question stays after its last call has stopped waiting.
pub const LATE: Duration = Duration::from_secs(15 * 60);
/// For each grant, of the questions with a call waiting, and again of the late ones.
const MAX_QUESTIONS: usize = 10;

pub struct Question<H: Host> {
    pub host: Arc<H>,
    pub call: Arc<Call>,
    /// Of the tool's definition, which is what a yes is for.
    pub fingerprint: Option<Arc<str>>,
    pub causes: Vec<Cause>,
    /// A spent limit is among the causes.
    pub by_limit: bool,
    pub prompt: H::Prompt,
    /// The memory that its call takes.
    pub(crate) _room: Arc<OwnedSemaphorePermit>,
}

impl<H: Host> Question<H> {
    /// Whether the server's changed tools are the only cause, so that it is about those and not about the call.
    pub fn is_review(&self) -> bool {
        is_review(&self.causes)
    }
}

fn is_review(causes: &[Cause]) -> bool {
    causes.iter().all(|cause| cause.is_from(Guard::ChangedTool))
}

/// The same for calls that share a question.
pub(crate) fn key(call: &Call, fingerprint: Option<&str>, causes: &[Cause]) -> blake3::Hash {
    let caller = &call.caller;
    if is_review(causes) {
        return blake3::hash(caller.server_id.as_bytes());
    }
    let keys: Vec<_> = causes.iter().map(|cause| &cause.key).collect();
    let asker = (&caller.server_id, &caller.client, caller.project_name());
    let identity = serde_json::json!([asker, call.method, call.name, fingerprint, call.digest(), keys]);
    blake3::hash(identity.to_string().as_bytes())
}

#[derive(Clone)]
pub enum Answer {
    /// `by` is the program that answered.
    Yes {
        by: Option<String>,
    },
    No {
        by: Option<String>,
        note: Option<String>,
    },
    /// Something has changed that may make the question needless.
    Reconsider,
}

pub struct Listed<H: Host> {
    /// The id of one of its calls in the history.
    pub id: CallId,
    /// When its last call stops waiting; or, if none waits, when the question goes. On the ledger's clock.
    pub expires: i64,
    pub waiting: usize,
    pub question: Arc<Question<H>>,
}

pub struct Questions<H: Host> {
    open: Mutex<Vec<Open<H>>>,
    reconsidered: AtomicU64,
    feed: Feed,
}

struct Open<H: Host> {
    id: CallId,
    /// The ids that it has been answered under.
    answered: Vec<CallId>,
    key: blake3::Hash,
    question: Arc<Question<H>>,
    /// Oldest first.
    waiters: Vec<Waiter>,
    /// Set once a hold has run out on it.
    late_until: Option<i64>,
}

struct Waiter {
    call: CallId,
    expires: i64,
    answers: mpsc::UnboundedSender<Answer>,
}

/// A call waits at a question until this is dropped.
pub(crate) struct Waiting<'a, H: Host> {
    questions: &'a Questions<H>,
    call: CallId,
    pub answers: mpsc::UnboundedReceiver<Answer>,
}

impl<H: Host> Open<H> {
    fn is_for(&self, caller: &Caller) -> bool {
        let own = &self.question.call.caller;
        own.server_id == caller.server_id && own.client == caller.client
    }

    fn is_alive(&self, now: i64) -> bool {
        !self.waiters.is_empty() || self.late_until.is_some_and(|until| until > now)
    }
}

fn is_flooded<H: Host>(open: &[Open<H>], caller: &Caller) -> bool {
    open.iter().filter(|open| open.is_for(caller) && !open.waiters.is_empty()).count() >= MAX_QUESTIONS
}

impl<H: Host> Questions<H> {
    pub(crate) fn new(feed: Feed) -> Self {
        Self { open: Mutex::default(), reconsidered: AtomicU64::new(0), feed }
    }

    /// Those with a call waiting come first, oldest first.
    pub fn list(&self, now: i64) -> Vec<Listed<H>> {
        let listed = |open: &Open<H>| Listed {
            id: open.id,
            expires: open.waiters.iter().map(|waiter| waiter.expires).max().or(open.late_until).unwrap_or(now),
            waiting: open.waiters.len(),
            question: open.question.clone(),
        };
        let mut all: Vec<_> = lock(&self.open).iter().filter(|open| open.is_alive(now)).map(listed).collect();
        all.sort_by_key(|listed| (listed.waiting == 0, listed.id));
        all
    }

    pub fn get(&self, id: CallId, now: i64) -> Option<Arc<Question<H>>> {
        lock(&self.open).iter().find(|open| open.id == id && open.is_alive(now)).map(|open| open.question.clone())
    }

    /// The calls that wait.
    pub fn waiting(&self) -> Vec<CallId> {
        lock(&self.open).iter().flat_map(|open| &open.waiters).map(|waiter| waiter.call).collect()
    }

    /// Gives the answer to the oldest call at the question, or to all of them. Returns how many were waiting, or
    /// nothing if the question has gone.
    pub fn answer(&self, id: CallId, answer: &Answer, to_all: bool) -> Option<usize> {
        self.change(|all| {
            let open = all.iter_mut().find(|open| open.id == id)?;
            let waiting = open.waiters.len();
            // The rest wait under a new id, so that a click which arrives twice runs one call.
            open.answered.push(id);
            let mut calls = open.waiters.iter().skip(1).chain(open.waiters.first()).map(|waiter| waiter.call);
            open.id = calls.find(|call| !open.answered.contains(call)).unwrap_or(id);
            for waiter in open.waiters.drain(..if to_all { waiting } else { waiting.min(1) }) {
                let _ = waiter.answers.send(answer.clone());
            }
            open.late_until = None;
            Some(waiting)
        })
    }

    /// Has every waiting call judged again.
    pub fn reconsider(&self) {
        self.reconsidered.fetch_add(1, SeqCst);
        for waiter in lock(&self.open).iter().flat_map(|open| &open.waiters) {
            let _ = waiter.answers.send(Answer::Reconsider);
        }
    }

    /// Drops those of the chosen questions for which no call waits.
    pub fn drop_late(&self, is_chosen: impl Fn(CallId, &Question<H>) -> bool) {
        self.change(|all| all.retain(|open| !(open.waiters.is_empty() && is_chosen(open.id, &open.question))));
    }

    pub(crate) fn drop_expired(&self, now: i64) {
        self.change(|all| all.retain(|open| open.is_alive(now)));
    }

    /// How often `reconsider` has been called.
    pub(crate) fn reconsidered(&self) -> u64 {
        self.reconsidered.load(SeqCst)
    }

    /// The question with this key, if a call waits at it. A late one is shown afresh for a retry.
    pub(crate) fn find(&self, key: blake3::Hash) -> Option<Arc<Question<H>>> {
        let all = lock(&self.open);
        all.iter().find(|open| open.key == key && !open.waiters.is_empty()).map(|open| open.question.clone())
    }

    /// Whether this caller's grant may have no further question.
    pub(crate) fn is_flooded(&self, caller: &Caller) -> bool {
        is_flooded(&lock(&self.open), caller)
    }

    /// Adds the call to the open question with this key, or opens one. Nothing if its grant has too many already.
    pub(crate) fn join(
        &self,
        call: CallId,
        expires: i64,
        key: blake3::Hash,
        question: Arc<Question<H>>,
    ) -> Option<Waiting<'_, H>> {
        let (sender, answers) = mpsc::unbounded_channel();
        let waiter = Waiter { call, expires, answers: sender };
        self.change(|all| {
            match all.iter().position(|open| open.key == key) {
                Some(place) => {
                    let open = &mut all[place];
                    // An answer to what was shown of changed tools must not accept what has changed since.
                    if open.waiters.is_empty()
                        && !open.question.causes.iter().any(|cause| cause.is_from(Guard::ChangedTool))
                    {
                        open.question = question;
                    }
                    open.waiters.insert(open.waiters.partition_point(|other| other.call < call), waiter);
                }
                None if is_flooded(all, &question.call.caller) => return None,
                None => all.push(Open {
                    id: call,
                    answered: Vec::new(),
                    key,
                    question,
                    waiters: vec![waiter],
                    late_until: None,
                }),
            }
            Some(())
        })?;
        Some(Waiting { questions: self, call, answers })
    }

    /// Runs `change`, drops the questions that nobody can answer any more, and tells subscribers.
    fn change<T>(&self, change: impl FnOnce(&mut Vec<Open<H>>) -> T) -> T {
        let mut all = lock(&self.open);
        let value = change(&mut all);
        all.retain(|open| !open.waiters.is_empty() || open.late_until.is_some());
        [Topic::Approvals, Topic::Status, Topic::History].into_iter().for_each(|topic| self.feed.changed(topic));
        value
    }
}

impl<H: Host> Waiting<'_, H> {
    /// Leaves, with the question staying open for a late answer.
    pub fn lapse(self, now: i64) {
        self.questions.change(|all| {
            let Some(open) = all.iter_mut().find(|open| open.waiters.iter().any(|waiter| waiter.call == self.call))
            else {
                return;
            };
            open.late_until = Some(now + LATE.as_millis() as i64);
            let caller = open.question.call.caller.clone();
            let late = all.iter_mut().rev().filter(|open| open.is_for(&caller) && open.late_until.is_some());
            late.skip(MAX_QUESTIONS).for_each(|oldest| oldest.late_until = None);
        });
    }
}

impl<H: Host> Drop for Waiting<'_, H> {
    fn drop(&mut self) {
        self.questions
            .change(|all| all.iter_mut().for_each(|open| open.waiters.retain(|waiter| waiter.call != self.call)));
    }
}
