//! The one thread that writes. Appends come first; everything else fills the pauses between them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::clock::Clock;
use crate::health::Health;
use crate::log::{Event, Log, Record};
use crate::prune::pragma;
use crate::{Error, Result, index, search};

const MAX_QUEUED: usize = 16_384;
const MAX_GROUP: usize = 256;
/// Outcomes share a commit: this many of them, or those of this long.
const OUTCOMES: (usize, Duration) = (64, Duration::from_millis(10));
/// While nothing can be written, this many events are kept for later, and this many bytes of their payloads.
const MAX_KEPT: (usize, usize) = (16_384, 4 << 20);
/// Calls come in bursts, and indexing waits for one to end.
const PAUSE: Duration = Duration::from_millis(100);
/// Calls that never pause give way to one slice this often.
const TURN: Duration = Duration::from_millis(250);
/// The index never falls further behind than this, which bounds the wait of a query and of a start.
const MAX_BEHIND: i64 = 200_000;
/// After this long without work, what was written is flushed to the disk.
const QUIET: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(2);

type Then = Box<dyn FnOnce(Result<i64>) + Send>;
type Change = Box<dyn FnOnce(&mut Connection, &mut Log) + Send>;

pub enum Job {
    Append(Event, Then),
    /// With its time.
    Keep(i64, Event),
    Change(Change),
    CatchUp(Depth, oneshot::Sender<Result<i64>>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Index,
    /// Indexed, and found by a search.
    Search,
    /// Indexed, and flushed.
    Disk,
}

pub struct Writer {
    jobs: mpsc::Sender<Job>,
    queued: Arc<AtomicUsize>,
}

struct Thread {
    connection: Connection,
    log: Log,
    clock: Clock,
    health: Arc<Health>,
    indexed: i64,
    searched: i64,
    /// Who waits for which event to get how far.
    waiting: Vec<(i64, Depth, oneshot::Sender<Result<i64>>)>,
    /// Events that nothing waits for, with their times, and the size of their payloads.
    kept: VecDeque<(i64, Event)>,
    kept_bytes: usize,
    write_kept_at: Option<Instant>,
    last_job: Instant,
    last_turn: Instant,
    /// Present while writing fails.
    retry_at: Option<Instant>,
    /// The count of changes at the last flush.
    flushed: u64,
    /// The next flush cuts the write-ahead log to nothing, as it must for pruning to free any space.
    truncate: bool,
}

impl Writer {
    pub fn start(connection: Connection, log: Log, clock: Clock, health: Arc<Health>) -> Result<Self> {
        let ((jobs, receiver), queued) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
        let thread = Thread {
            indexed: index::indexed(&connection)?,
            // Some calls may be stale, which the first slice finds out.
            searched: 0,
            waiting: Vec::new(),
            kept: VecDeque::new(),
            kept_bytes: 0,
            write_kept_at: None,
            last_job: Instant::now(),
            last_turn: Instant::now(),
            retry_at: None,
            flushed: 0,
            truncate: false,
            connection,
            log,
            clock,
            health,
        };
        let taken = queued.clone();
        std::thread::Builder::new().name("store".into()).spawn(move || thread.run(&receiver, &taken))?;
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
        loop {
            let first = match self.next_chore() {
                Some(time) => jobs.recv_timeout(time.saturating_duration_since(Instant::now())),
                None => jobs.recv().map_err(|_| RecvTimeoutError::Disconnected),
            };
            match first {
                Ok(first) => {
                    let group: Vec<_> = std::iter::once(first).chain(jobs.try_iter()).take(MAX_GROUP).collect();
                    queued.fetch_sub(group.len(), Relaxed);
                    self.work(group);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return drop(self.write_kept()),
            }
            if let Err(error) = self.chores() {
                self.fail(&error);
                self.waiting.drain(..).for_each(|(.., done)| drop(done.send(Err(error.clone()))));
            }
        }
    }

    fn work(&mut self, group: Vec<Job>) {
        self.last_job = Instant::now();
        if self.searched == self.log.seq {
            self.last_turn = self.last_job;
        }
        let mut appends = Vec::new();
        for job in group {
            match job {
                Job::Append(event, then) => appends.push((event, then)),
                Job::Keep(time, event) => {
                    // A refund must keep its place among the charges.
                    let can_wait = matches!(&event.record, Record::Outcome { refunds, .. } if refunds.is_empty());
                    self.keep(time, event);
                    if !can_wait && self.retry_at.is_none() {
                        self.write_all(&mut appends);
                    }
                }
                Job::Change(change) => {
                    self.append(std::mem::take(&mut appends));
                    let pages = |connection: &_| pragma(connection, "page_count").unwrap_or(0);
                    let before = pages(&self.connection);
                    change(&mut self.connection, &mut self.log);
                    if pages(&self.connection) < before {
                        (self.truncate, self.flushed) = (true, 0);
                    }
                }
                Job::CatchUp(depth, done) => {
                    self.write_all(&mut appends);
                    self.waiting.push((self.log.seq, depth, done));
                }
            }
        }
        self.append(appends);
    }

    fn write_all(&mut self, appends: &mut Vec<(Event, Then)>) {
        self.append(std::mem::take(appends));
        if let Err(error) = self.write_kept() {
            self.fail(&error);
        }
    }

    fn append(&mut self, appends: Vec<(Event, Then)>) {
        let (first, time) = (self.log.seq + 1, crate::now());
        let committed = match &appends[..] {
            [] => return,
            // One insert is a transaction by itself.
            [(event, _)] => self.log.append(&self.connection, time, event).map(drop),
            _ => self.log.commit(&mut self.connection, |connection, log| {
                appends.iter().try_for_each(|(event, _)| log.append(connection, time, event).map(drop))
            }),
        };
        if let Err(error) = &committed {
            self.fail(error);
        }
        for (seq, (_, then)) in (first..).zip(appends) {
            then(committed.clone().map(|()| seq));
        }
    }

    /// An outcome that finds no room here becomes `unknown` at the next start.
    fn keep(&mut self, time: i64, mut event: Event) {
        if self.kept.len() < MAX_KEPT.0 {
            event.payload.take_if(|_| self.retry_at.is_some() && self.kept_bytes > MAX_KEPT.1);
            self.kept_bytes += payload_bytes(&event);
            self.kept.push_back((time, event));
        }
        let due = if self.kept.len() < OUTCOMES.0 { self.write_kept_at } else { Some(self.last_job) };
        self.write_kept_at = due.or(Some(self.last_job + OUTCOMES.1));
    }

    fn write_kept(&mut self) -> Result<()> {
        while !self.kept.is_empty() {
            let group = ..self.kept.len().min(MAX_GROUP);
            self.log.commit(&mut self.connection, |connection, log| {
                self.kept.range(group).try_for_each(|(time, event)| log.append(connection, *time, event).map(drop))
            })?;
            self.kept_bytes -= self.kept.drain(group).map(|(_, event)| payload_bytes(&event)).sum::<usize>();
        }
        self.write_kept_at = None;
        Ok(())
    }

    fn fail(&mut self, error: &Error) {
        let now = Instant::now();
        self.retry_at = self.retry_at.filter(|&time| time > now).or(Some(now + RETRY));
        self.health.set(Some(error));
    }

    /// Nothing, when there is nothing left to do.
    fn next_chore(&self) -> Option<Instant> {
        if !self.waiting.is_empty() {
            return Some(self.last_job);
        }
        self.retry_at.or_else(|| [self.write_kept_at, self.turn_at(), self.flush_at()].into_iter().flatten().min())
    }

    fn turn_at(&self) -> Option<Instant> {
        (self.searched < self.log.seq).then(|| (self.last_job + PAUSE).min(self.last_turn + TURN))
    }

    fn flush_at(&self) -> Option<Instant> {
        (self.flushed != self.connection.total_changes()).then(|| self.last_job + QUIET)
    }

    /// Does at most one slice of each thing that is due.
    fn chores(&mut self) -> Result<()> {
        let now = Instant::now();
        let is_due = |time: Option<Instant>| time.is_some_and(|time| time <= now);
        if is_due(self.retry_at) {
            // An emptied write-ahead log is room that the database already owns.
            let _ = self.flush();
            self.clock.save(&self.connection)?;
            self.write_kept()?;
            self.indexed = index::slice(&mut self.connection, self.log.seq)?;
            self.retry_at = None;
            self.health.set(None);
        }
        let works = self.retry_at.is_none();
        if works && is_due(self.write_kept_at) {
            self.write_kept()?;
        }
        let has_turn = works && is_due(self.turn_at());
        let pressed = !self.waiting.is_empty() || works && self.log.seq - self.indexed > MAX_BEHIND;
        if (has_turn || pressed) && self.indexed < self.log.seq {
            self.indexed = index::slice(&mut self.connection, self.log.seq)?;
        }
        let wanted = self.waiting.iter().any(|&(_, depth, _)| depth == Depth::Search);
        if (has_turn || wanted) && self.searched < self.indexed {
            self.searched = search::slice(&mut self.connection, self.indexed)?;
        }
        if has_turn {
            self.last_turn = Instant::now();
        }
        if self.waiting.iter().any(|&(seq, depth, _)| depth == Depth::Disk && seq <= self.indexed) {
            self.clock.save(&self.connection)?;
            // So that a stopped gateway leaves one file, which can be copied or replaced by itself.
            self.truncate = true;
            self.flush()?;
        } else if works && self.searched == self.log.seq && is_due(self.flush_at()) {
            self.flush()?;
        }
        let reached = |depth| if depth == Depth::Search { self.searched } else { self.indexed };
        for (seq, _, done) in self.waiting.extract_if(.., |(seq, depth, _)| *seq <= reached(*depth)) {
            let _ = done.send(Ok(seq));
        }
        Ok(())
    }

    /// Moves the write-ahead log into the database. As a rule it keeps its size, so that calls need not grow it.
    fn flush(&mut self) -> Result<()> {
        let mode = if self.truncate { "TRUNCATE" } else { "PASSIVE" };
        // It must not wait for a reader, since calls would wait with it.
        self.connection.busy_timeout(Duration::ZERO)?;
        let moved = self.connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get(0));
        self.connection.busy_timeout(RETRY)?;
        let hindered: bool = moved?;
        (self.flushed, self.truncate) = (self.connection.total_changes(), self.truncate && hindered);
        Ok(())
    }
}

fn payload_bytes(event: &Event) -> usize {
    event.payload.as_ref().map_or(0, String::len)
}
