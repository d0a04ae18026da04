//! The one thread that writes. Appends come first; indexing fills the pauses between them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::log::{Event, Log};
use crate::{Error, Result, index};

const MAX_QUEUED: usize = 16_384;
const MAX_GROUP: usize = 256;
/// Calls come in bursts, and indexing waits for one to end.
const PAUSE: Duration = Duration::from_millis(100);
/// But it never falls further behind than this, which bounds the wait of a query and of a start.
const MAX_BEHIND: i64 = 50_000;
const RETRY: Duration = Duration::from_secs(5);

type Then = Box<dyn FnOnce(Result<i64>) + Send>;
type Change = Box<dyn FnOnce(&mut Connection, &mut Log) + Send>;

pub enum Job {
    Append(Event, Then),
    Change(Change),
    Drain(oneshot::Sender<Result<()>>),
}

pub struct Writer {
    jobs: mpsc::Sender<Job>,
    queued: Arc<AtomicUsize>,
}

struct Thread {
    connection: Connection,
    log: Log,
    indexed: i64,
    /// Who waits for the index to reach which event.
    drains: Vec<(i64, oneshot::Sender<Result<()>>)>,
}

impl Writer {
    pub fn start(connection: Connection, log: Log) -> Result<Self> {
        let ((jobs, receiver), queued) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
        let thread = Thread { indexed: index::indexed(&connection)?, connection, log, drains: Vec::new() };
        let taken = queued.clone();
        let spawned = std::thread::Builder::new().name("store".into()).spawn(move || thread.run(&receiver, &taken));
        spawned.map_err(|error| Error::Database(error.to_string()))?;
        Ok(Self { jobs, queued })
    }

    pub fn send(&self, job: Job) {
        let refused = if self.queued.fetch_add(1, Relaxed) < MAX_QUEUED {
            self.jobs.send(job).err().map(|job| job.0)
        } else {
            Some(job)
        };
        if let Some(job) = refused {
            self.queued.fetch_sub(1, Relaxed);
            // Whoever waits for another kind of job learns of this as the job is dropped.
            if let Job::Append(_, then) = job {
                then(Err(Error::Busy));
            }
        }
    }
}

impl Thread {
    fn run(mut self, jobs: &mpsc::Receiver<Job>, queued: &AtomicUsize) {
        let mut patience = PAUSE;
        loop {
            let first = if self.indexed == self.log.seq {
                jobs.recv().map_err(|_| RecvTimeoutError::Disconnected)
            } else {
                jobs.recv_timeout(patience)
            };
            let idle = match first {
                Ok(first) => {
                    let group: Vec<_> = std::iter::once(first).chain(jobs.try_iter()).take(MAX_GROUP).collect();
                    queued.fetch_sub(group.len(), Relaxed);
                    self.work(group);
                    false
                }
                Err(RecvTimeoutError::Timeout) => true,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let pressed = !self.drains.is_empty() || self.log.seq - self.indexed > MAX_BEHIND;
            patience = if idle || pressed { self.catch_up() } else { PAUSE };
        }
    }

    fn work(&mut self, group: Vec<Job>) {
        let mut appends = Vec::new();
        for job in group {
            match job {
                Job::Append(event, then) => appends.push((event, then)),
                Job::Change(change) => {
                    self.append(std::mem::take(&mut appends));
                    change(&mut self.connection, &mut self.log);
                }
                Job::Drain(done) => {
                    self.append(std::mem::take(&mut appends));
                    self.drains.push((self.log.seq, done));
                }
            }
        }
        self.append(appends);
    }

    fn append(&mut self, appends: Vec<(Event, Then)>) {
        let first = self.log.seq + 1;
        let committed = match &appends[..] {
            [] => return,
            // One insert is a transaction by itself.
            [(event, _)] => self.log.append(&self.connection, event).map(drop),
            _ => self.log.commit(&mut self.connection, |connection, log| {
                appends.iter().try_for_each(|(event, _)| log.append(connection, event).map(drop))
            }),
        };
        for (seq, (_, then)) in (first..).zip(appends) {
            then(committed.clone().map(|()| seq));
        }
    }

    /// Indexes one slice, and returns how long to wait for other work before the next.
    fn catch_up(&mut self) -> Duration {
        let sliced = if self.indexed < self.log.seq {
            index::slice(&mut self.connection, self.log.seq)
        } else {
            Ok(self.indexed)
        };
        self.indexed = *sliced.as_ref().unwrap_or(&self.indexed);
        for (_, done) in self.drains.extract_if(.., |(wanted, _)| sliced.is_err() || *wanted <= self.indexed) {
            let _ = done.send(sliced.clone().map(drop));
        }
        if sliced.is_ok() { Duration::ZERO } else { RETRY }
    }
}
