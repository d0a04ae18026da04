//! Who does the writer's jobs, in their order. Waking a thread and being woken by it costs a call more than its commit
//! does, so the caller's own runtime commits calls whenever that takes no wait. The store's thread does all the rest.
//!
//! With every commit on the store's thread, a round trip is a fifth longer over stdio, and two fifths over HTTP.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::runtime::Handle;

use crate::wal::Copier;
use crate::writer::{Job, Writer};
use crate::{Error, Result};

const MAX_QUEUED: usize = 16_384;

pub struct Queue(Arc<Shared>);

struct Shared {
    /// Jobs are taken only under this lock, which keeps their order.
    writer: Mutex<Writer>,
    waiting: Mutex<Waiting>,
    bell: Condvar,
}

#[derive(Default)]
struct Waiting {
    jobs: Vec<Job>,
    /// A task is on its way to commit them.
    tasked: bool,
    /// The last call has ended before another came.
    is_calm: bool,
    /// The thread is wanted now.
    rung: bool,
    /// When it wakes by itself.
    alarm: Option<Instant>,
    closed: bool,
}

impl Queue {
    pub fn start(writer: Writer, copier: Copier) -> Result<Self> {
        let shared = Arc::new(Shared { writer: Mutex::new(writer), waiting: Mutex::default(), bell: Condvar::new() });
        // If the thread panics, its end of the queue closes, and calls are refused and not left waiting.
        let thread = Self(shared.clone());
        std::thread::Builder::new().name("store".into()).spawn(move || thread.run(&copier))?;
        Ok(Self(shared))
    }

    pub fn send(&self, job: Job) {
        let mut waiting = self.0.waiting();
        if waiting.closed || waiting.jobs.len() == MAX_QUEUED {
            drop(waiting);
            return job.refuse(Error::Busy);
        }
        let runtime = Handle::try_current().ok().filter(|_| job.is_quick());
        let is_outcome = matches!(job, Job::Keep(..));
        waiting.jobs.push(job);
        match runtime {
            None => self.0.ring(waiting),
            // An outcome is only put with the others, and a lone call shares its commit with none. Neither needs a task.
            Some(_) if (is_outcome || waiting.is_calm) && waiting.jobs.len() == 1 => {
                drop(waiting);
                self.0.work_here();
            }
            // The calls that are recorded before the task runs share its commit.
            Some(runtime) if !waiting.tasked => {
                waiting.tasked = true;
                let shared = self.0.clone();
                runtime.spawn(async move { shared.work_here() });
            }
            Some(_) => {}
        }
    }

    fn run(&self, copier: &Copier) {
        let writer = &self.0.writer;
        while let Ok(mut locked) = writer.lock() {
            let (jobs, closed) = {
                let mut waiting = self.0.waiting();
                (waiting.rung, waiting.tasked) = (false, false);
                (std::mem::take(&mut waiting.jobs), waiting.closed)
            };
            locked.work(jobs);
            if closed {
                return locked.finish();
            }
            locked.chores();
            if locked.begin_flush() {
                // Calls go on while the disk takes its time.
                drop(locked);
                // Also those that came during the chores.
                self.0.work_here();
                copier.copy();
                let Ok(again) = writer.lock() else { return };
                locked = again;
                locked.finish_flush();
            }
            let mut waiting = self.0.waiting();
            waiting.alarm = locked.next_chore();
            drop(locked);
            self.0.sleep(waiting);
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut waiting = self.0.waiting();
        waiting.closed = true;
        let lost = if self.0.writer.is_poisoned() { std::mem::take(&mut waiting.jobs) } else { Vec::new() };
        self.0.ring(waiting);
        lost.into_iter().for_each(|job| job.refuse(Error::Busy));
    }
}

impl Shared {
    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ring(&self, mut waiting: MutexGuard<Waiting>) {
        if !std::mem::replace(&mut waiting.rung, true) {
            drop(waiting);
            self.bell.notify_one();
        }
    }

    fn sleep(&self, waiting: MutexGuard<Waiting>) {
        let is_quiet = |waiting: &mut Waiting| !waiting.rung;
        match waiting.alarm.map(|alarm| alarm.saturating_duration_since(Instant::now())) {
            Some(time) => drop(self.bell.wait_timeout_while(waiting, time, is_quiet)),
            None => drop(self.bell.wait_while(waiting, is_quiet)),
        }
    }

    fn work_here(&self) {
        let (writer, mut waiting) = (self.writer.try_lock().ok(), self.waiting());
        (waiting.tasked, waiting.is_calm) = (false, false);
        let Some(mut writer) = writer.filter(|writer| writer.takes_at_once(&waiting.jobs)) else {
            return self.ring(waiting);
        };
        // They may pass a query or a change, which the thread has been rung for.
        let jobs = waiting.jobs.extract_if(.., |job| job.is_quick()).collect();
        drop(waiting);
        let left = writer.work_at_once(jobs);
        let mut waiting = self.waiting();
        waiting.is_calm = !writer.is_busy();
        let is_sooner = writer.next_chore().is_some_and(|due| waiting.alarm.is_none_or(|alarm| due < alarm));
        if is_sooner || !left.is_empty() {
            waiting.jobs.splice(..0, left);
            drop(writer);
            self.ring(waiting);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use toolbooth_core::{Outcome, Redacted};
    use toolbooth_policy::Charge;

    use crate::files::beside;
    use crate::{Event, Record, Store};

    fn note(bytes: usize) -> Event {
        Event {
            record: Record::Note { what: "note".into(), by: None },
            payload: Some(Redacted::assume("x".repeat(bytes))),
        }
    }

    #[tokio::test]
    async fn an_append_waits_out_another_programs_lock_and_holds_up_nobody_else() {
        let folder = tempfile::tempdir().unwrap();
        let (store, _) = Store::open(&folder.path().join("db")).unwrap();
        let first = store.appended(note(1)).await.unwrap();
        let other = rusqlite::Connection::open(folder.path().join("db")).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        // On this thread, so it can let go only if the appends do not wait here.
        let let_go = async {
            tokio::time::sleep(Duration::from_millis(50)).await;
            other.execute_batch("COMMIT").unwrap();
        };
        let (second, third, ()) = tokio::join!(store.appended(note(1)), store.appended(note(1)), let_go);
        assert_eq!((second, third), (Ok(first + 1), Ok(first + 2)));
    }

    #[tokio::test]
    async fn lone_calls_and_bursts_keep_their_order() {
        let folder = tempfile::tempdir().unwrap();
        let (store, _) = Store::open(&folder.path().join("db")).unwrap();
        let mut calls = Vec::new();
        for _ in 0..50 {
            calls.push(store.appended(note(1)).await.unwrap());
            let record = Record::Outcome { call: calls[calls.len() - 1], outcome: Outcome::Ok, refunds: Vec::new() };
            store.append_soon(Event { record, payload: None });
            let burst = tokio::join!(biased; store.appended(note(1)), store.appended(note(1)), store.appended(note(1)));
            calls.extend(<[_; 3]>::from(burst).map(Result::unwrap));
        }
        assert!(calls.is_sorted_by(|one, next| one < next), "{calls:?}");
    }

    #[tokio::test]
    async fn another_program_can_write_and_checkpoint_between_two_appends() {
        let folder = tempfile::tempdir().unwrap();
        let (store, _) = Store::open(&folder.path().join("db")).unwrap();
        let other = rusqlite::Connection::open(folder.path().join("db")).unwrap();
        for _ in 0..20 {
            let first = store.appended(note(1)).await.unwrap();
            other.execute("INSERT OR REPLACE INTO settings VALUES ('other', ?)", [first]).unwrap();
            assert_eq!(store.appended(note(1)).await, Ok(first + 1));
        }
        store.appended(note(1)).await.unwrap();
        let is_hindered =
            || -> bool { other.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)).unwrap() };
        assert!((0..3).any(|_| !is_hindered()));
    }

    #[tokio::test]
    async fn a_refund_that_could_not_be_written_keeps_its_place() {
        let folder = tempfile::tempdir().unwrap();
        let (store, _) = Store::open(&folder.path().join("db")).unwrap();
        let (call, mut trouble) = (store.appended(note(1)).await.unwrap(), store.trouble());
        let other = rusqlite::Connection::open(folder.path().join("db")).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        let refunds = vec![Charge { key: "key".into(), bucket: 0, expires: i64::MAX, amount: -1, refill: false }];
        store.append_soon(Event { record: Record::Outcome { call, outcome: Outcome::Error, refunds }, payload: None });
        trouble.wait_for(Option::is_some).await.unwrap();
        other.execute_batch("COMMIT").unwrap();
        assert_eq!(store.appended(note(1)).await, Ok(call + 2));
    }

    #[tokio::test]
    async fn the_write_ahead_log_is_used_again_while_appends_never_pause() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let (store, _) = Store::open(&path).unwrap();
        // Its header counts how often it has started over.
        let restarts = || {
            let mut header = [0; 16];
            std::io::Read::read_exact(&mut std::fs::File::open(beside(&path, "-wal")).unwrap(), &mut header).unwrap();
            header[15]
        };
        store.appended(note(1)).await.unwrap();
        let before = restarts();
        for _ in 0..8000 {
            store.appended(note(32 << 10)).await.unwrap();
            if restarts() != before {
                return;
            }
        }
        panic!("the log has grown past 256 MiB");
    }
}
