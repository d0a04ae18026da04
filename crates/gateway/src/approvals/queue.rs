//! The open questions. Identical calls share one, and one whose hold has run out stays for a late answer.
//!
//! Taking a waiter off a question, under the lock, is what answers it; so one yes reaches one call.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc;
use toolbooth_api::{Approval, Error, Result, Topic};
use toolbooth_core::lock;

use super::Question;
use crate::Gateway;
use crate::checkpoint::Connection;

pub const LATE: Duration = Duration::from_secs(15 * 60);
/// For each grant, of the questions with a call waiting, and again of the late ones.
const MAX_QUESTIONS: usize = 10;

#[derive(Default)]
pub struct Approvals {
    queue: Mutex<Vec<Open>>,
    changes: AtomicU64,
}

struct Open {
    id: i64,
    /// The ids that it has been answered under.
    answered: Vec<i64>,
    key: blake3::Hash,
    question: Arc<Question>,
    /// Oldest first.
    waiters: Vec<Waiter>,
    /// Set once a hold has run out on it.
    late_until: Option<i64>,
}

struct Waiter {
    call: i64,
    expires: i64,
    words: mpsc::UnboundedSender<Word>,
}

#[derive(Clone)]
pub enum Word {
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

/// A call's place at a question, until this is dropped.
pub struct Seat<'a> {
    gateway: &'a Gateway,
    call: i64,
    pub words: mpsc::UnboundedReceiver<Word>,
}

impl Open {
    fn is_for(&self, connection: &Connection) -> bool {
        let own = &self.question.pending.connection;
        own.server.id == connection.server.id && own.client == connection.client
    }

    fn is_alive(&self, now: i64) -> bool {
        !self.waiters.is_empty() || self.late_until.is_some_and(|until| until > now)
    }
}

impl Approvals {
    /// The questions that a call waits for.
    pub fn count(&self) -> usize {
        lock(&self.queue).iter().filter(|open| !open.waiters.is_empty()).count()
    }

    /// The calls that wait.
    pub fn waiting(&self) -> Vec<i64> {
        lock(&self.queue).iter().flat_map(|open| &open.waiters).map(|waiter| waiter.call).collect()
    }

    pub fn is_waiting(&self, call: i64) -> bool {
        lock(&self.queue).iter().flat_map(|open| &open.waiters).any(|waiter| waiter.call == call)
    }

    pub fn open(&self, key: blake3::Hash) -> Option<Arc<Question>> {
        lock(&self.queue).iter().find(|open| open.key == key).map(|open| open.question.clone())
    }

    /// Whether this connection's grant may have no further question.
    pub fn is_flooded(&self, connection: &Connection) -> bool {
        is_flooded(&lock(&self.queue), connection)
    }

    /// Has every waiting call decided again.
    pub fn reconsider(&self) {
        self.changes.fetch_add(1, Relaxed);
        for waiter in lock(&self.queue).iter().flat_map(|open| &open.waiters) {
            let _ = waiter.words.send(Word::Reconsider);
        }
    }

    /// How often `reconsider` has been called.
    pub fn changes(&self) -> u64 {
        self.changes.load(Relaxed)
    }

    pub(super) fn late(&self) -> Vec<(i64, Arc<Question>)> {
        lock(&self.queue)
            .iter()
            .filter(|open| open.waiters.is_empty())
            .map(|open| (open.id, open.question.clone()))
            .collect()
    }
}

fn is_flooded(queue: &[Open], connection: &Connection) -> bool {
    queue.iter().filter(|open| open.is_for(connection) && !open.waiters.is_empty()).count() >= MAX_QUESTIONS
}

fn gone(id: i64) -> Error {
    Error::not_found(format!(
        "No call waits under the id {id}: it was answered, cancelled or has expired. In a terminal, `toolbooth approvals list` shows those that do."
    ))
}

impl Gateway {
    /// Runs `change` on the queue, without the questions that have gone, and tells subscribers.
    fn change_queue<T>(&self, change: impl FnOnce(&mut Vec<Open>) -> T) -> T {
        let (now, mut queue) = (self.catalogue.store.clock(), lock(&self.approvals.queue));
        queue.retain(|open| open.is_alive(now));
        let value = change(&mut queue);
        queue.retain(|open| open.is_alive(now));
        [Topic::Approvals, Topic::Status, Topic::History]
            .into_iter()
            .for_each(|topic| self.catalogue.feed.changed(topic));
        value
    }

    pub fn list_approvals(&self) -> Vec<Approval> {
        let now = self.catalogue.store.clock();
        let view = |open: &Open| {
            let until = open.waiters.iter().map(|waiter| waiter.expires).max().or(open.late_until);
            let expires = self.wall_time(until.unwrap_or(now));
            Approval { id: open.id, expires, waiting: open.waiters.len(), ..open.question.view.clone() }
        };
        let mut listed: Vec<_> =
            lock(&self.approvals.queue).iter().filter(|open| open.is_alive(now)).map(view).collect();
        listed.sort_by_key(|approval| (approval.waiting == 0, approval.id));
        listed
    }

    /// Seats the call at the question with that key, opening it if need be. Nothing if its grant asks too much.
    pub fn take_seat(&self, call: i64, expires: i64, key: blake3::Hash, question: Arc<Question>) -> Option<Seat<'_>> {
        let (sender, words) = mpsc::unbounded_channel();
        let waiter = Waiter { call, expires, words: sender };
        self.change_queue(|queue| {
            match queue.iter().position(|open| open.key == key) {
                Some(place) => {
                    let waiters = &mut queue[place].waiters;
                    waiters.insert(waiters.partition_point(|other| other.call < call), waiter);
                }
                None if is_flooded(queue, &question.pending.connection) => return None,
                None => queue.push(Open {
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
        self.summon_app();
        Some(Seat { gateway: self, call, words })
    }

    pub fn question(&self, id: i64) -> Result<Arc<Question>> {
        let (now, queue) = (self.catalogue.store.clock(), lock(&self.approvals.queue));
        queue
            .iter()
            .find(|open| open.id == id && open.is_alive(now))
            .map(|open| open.question.clone())
            .ok_or_else(|| gone(id))
    }

    /// Gives the word to the oldest call at the question, or to all of them. Returns how many were waiting.
    pub(super) fn give_word(&self, id: i64, word: &Word, all: bool) -> Result<usize> {
        self.change_queue(|queue| {
            let open = queue.iter_mut().find(|open| open.id == id).ok_or_else(|| gone(id))?;
            let waiting = open.waiters.len();
            // The rest wait under a new id, so that a click which arrives twice runs one call.
            open.answered.push(id);
            let mut calls = open.waiters.iter().skip(1).chain(open.waiters.first()).map(|waiter| waiter.call);
            open.id = calls.find(|call| !open.answered.contains(call)).unwrap_or(id);
            for waiter in open.waiters.drain(..if all { waiting } else { waiting.min(1) }) {
                let _ = waiter.words.send(word.clone());
            }
            open.late_until = None;
            Ok(waiting)
        })
    }

    /// Drops the late questions that are chosen.
    pub fn drop_late(&self, chosen: impl Fn(i64, &Question) -> bool) {
        self.change_queue(|queue| queue.retain(|open| !(open.waiters.is_empty() && chosen(open.id, &open.question))));
    }
}

impl Seat<'_> {
    /// Leaves, with the question staying open for a late answer.
    pub fn lapse(self, gateway: &Arc<Gateway>) {
        let until = gateway.catalogue.store.clock() + LATE.as_millis() as i64;
        gateway.change_queue(|queue| {
            let Some(open) = queue.iter_mut().find(|open| open.waiters.iter().any(|waiter| waiter.call == self.call))
            else {
                return;
            };
            open.late_until = Some(until);
            let connection = open.question.pending.connection.clone();
            let late: Vec<_> = queue
                .iter()
                .filter(|open| open.is_for(&connection) && open.late_until.is_some())
                .map(|open| open.id)
                .collect();
            let excess = &late[..late.len().saturating_sub(MAX_QUESTIONS)];
            queue.iter_mut().filter(|open| excess.contains(&open.id)).for_each(|open| open.late_until = None);
        });
        let gateway = gateway.clone();
        tokio::spawn(async move {
            tokio::time::sleep(LATE + Duration::from_secs(1)).await;
            gateway.change_queue(|_| {});
        });
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.gateway.change_queue(|queue| {
            queue.iter_mut().for_each(|open| open.waiters.retain(|waiter| waiter.call != self.call))
        });
    }
}
