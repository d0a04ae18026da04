//! All writing. Appends come first; everything else fills the pauses between them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::clock::Clock;
use crate::health::Health;
use crate::log::{Event, Log, Record, indexed};
use crate::sql::pragma;
use crate::{Error, Result, index, search, wal};

const MAX_GROUP: usize = 256;
/// Outcomes share a commit: those of this long, or as many as hardly delay the calls behind them.
const OUTCOMES: (Duration, usize) = (Duration::from_millis(20), 200);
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
/// Work that never pauses is flushed each time that it has written this many pages.
const MAX_UNFLUSHED: i64 = 4000;
const RETRY: Duration = Duration::from_secs(2);
/// Commits this close together share one look at whether the file is still there. A look for each slows calls by 4%.
const LOOK: Duration = Duration::from_millis(1);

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

impl Job {
    /// It needs one commit at most.
    pub fn is_quick(&self) -> bool {
        match self {
            Self::Append(..) => true,
            // A refund must keep its place among the charges, so it cannot wait with other outcomes.
            Self::Keep(_, event) => matches!(event.record, Record::Outcome { .. }) && !refunds(event),
            Self::Change(_) | Self::CatchUp(..) => false,
        }
    }

    /// Whoever waits for another kind of job learns of this as the job is dropped.
    pub fn refuse(self, error: Error) {
        if let Self::Append(_, then) = self {
            then(Err(error));
        }
    }
}

pub struct Writer {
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
    /// The newest append, until its outcome has come.
    running: Option<i64>,
    last_job: Instant,
    last_turn: Instant,
    look_at: Instant,
    /// Present while writing fails.
    retry_at: Option<Instant>,
    /// The count of changes at the last flush.
    flushed: u64,
    /// The pages that a reader kept that flush from moving.
    pinned: i64,
    /// The next quiet flush cuts the write-ahead log to nothing, as it must for pruning to free any space.
    truncate: bool,
    reading: Reading,
}

/// Whether the commits that callers make themselves share one read of the database, which makes each cheaper.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    No,
    /// Until the store's thread next has the writer.
    Yes,
    /// It would hold up the flush that is under way.
    Barred,
}

impl Writer {
    pub fn new(connection: Connection, log: Log, clock: Clock, health: Arc<Health>) -> Result<Self> {
        // No call must find that its commit is the one to wait for the disk.
        connection.pragma_update(None, "wal_autocheckpoint", 0)?;
        Ok(Self {
            indexed: indexed(&connection)?,
            // Some calls may be stale, which the first slice finds out.
            searched: 0,
            waiting: Vec::new(),
            kept: VecDeque::new(),
            kept_bytes: 0,
            write_kept_at: None,
            running: None,
            last_job: Instant::now(),
            last_turn: Instant::now(),
            look_at: Instant::now(),
            retry_at: None,
            flushed: 0,
            pinned: 0,
            truncate: false,
            reading: Reading::No,
            connection,
            log,
            clock,
            health,
        })
    }

    /// Whether calls overlap, so that the next is likely to have others to share its commit with.
    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    pub fn takes_at_once(&self, jobs: &[Job]) -> bool {
        let is_refund = |job: &Job| matches!(job, Job::Keep(..)) && !job.is_quick();
        self.retry_at.is_none() && jobs.len() <= MAX_GROUP && !jobs.iter().any(is_refund)
    }

    /// For the quick ones among jobs that it `takes_at_once`. Returns those that need patience after all.
    pub fn work_at_once(&mut self, jobs: Vec<Job>) -> Vec<Job> {
        if jobs.is_empty() {
            return jobs;
        }
        self.note_work();
        let mut appends = Vec::new();
        for job in jobs {
            match job {
                Job::Append(event, then) => appends.push((event, then)),
                Job::Keep(time, event) => self.keep(time, event),
                Job::Change(_) | Job::CatchUp(..) => {}
            }
        }
        // The store's thread may be away at the disk.
        let outcomes = if self.kept.len() < MAX_GROUP { 0 } else { MAX_GROUP };
        if appends.is_empty() && outcomes == 0 {
            return Vec::new();
        }
        let (connection, log, time) = (&self.connection, &mut self.log, crate::now());
        let events = self.kept.range(..outcomes).map(|(time, event)| (*time, event));
        let events = events.chain(appends.iter().map(|(event, _)| (time, event)));
        let committed = wal::impatiently(connection, || {
            if self.last_job >= self.look_at {
                self.health.check_in_place()?;
                self.look_at = self.last_job + LOOK;
            }
            if self.reading == Reading::No {
                self.reading = Reading::Yes;
                wal::keep_reading(connection, true)?;
            }
            log.append_all(connection, events)
        });
        if committed.is_err() {
            return appends.into_iter().map(|(event, then)| Job::Append(event, then)).collect();
        }
        self.forget_kept(outcomes);
        self.confirm(appends, Ok(()));
        Vec::new()
    }

    fn note_work(&mut self) {
        self.last_job = Instant::now();
        if self.searched == self.log.seq {
            self.last_turn = self.last_job;
        }
    }

    pub fn work(&mut self, jobs: Vec<Job>) {
        if self.reading == Reading::Yes && wal::keep_reading(&self.connection, false).is_ok() {
            self.reading = Reading::No;
        }
        if !jobs.is_empty() {
            self.note_work();
        }
        let mut appends = Vec::new();
        for job in jobs {
            let can_wait = job.is_quick();
            match job {
                Job::Append(event, then) => {
                    appends.push((event, then));
                    if appends.len() == MAX_GROUP {
                        self.append(std::mem::take(&mut appends));
                    }
                }
                Job::Keep(time, event) => {
                    self.keep(time, event);
                    if (!can_wait || self.kept.len() >= MAX_GROUP) && self.retry_at.is_none() {
                        let _ = self.write_all(&mut appends);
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
                Job::CatchUp(depth, done) => match self.write_all(&mut appends) {
                    // A query would miss the outcomes that are still kept. A stop must flush what it can.
                    Err(error) if depth != Depth::Disk => drop(done.send(Err(error))),
                    _ => self.waiting.push((self.log.seq, depth, done)),
                },
            }
        }
        self.append(appends);
    }

    fn write_all(&mut self, appends: &mut Vec<(Event, Then)>) -> Result<()> {
        self.append(std::mem::take(appends));
        self.write_kept().inspect_err(|error| self.fail(error))
    }

    fn append(&mut self, appends: Vec<(Event, Then)>) {
        if appends.is_empty() {
            return;
        }
        // A refund that could not be written in its turn must still come before a later refill.
        let owes = self.retry_at.is_some() && self.kept.iter().any(|(_, event)| refunds(event));
        let (time, settled) = (crate::now(), if owes { self.write_kept() } else { Ok(()) });
        let events = appends.iter().map(|(event, _)| (time, event));
        let ready = settled.and_then(|()| self.health.keep_in_place(&self.connection));
        let committed = ready.and_then(|()| self.log.append_all(&self.connection, events));
        if let Err(error) = &committed {
            self.fail(error);
        }
        self.confirm(appends, committed);
    }

    /// Tells the callers of the appends that were tried last.
    fn confirm(&mut self, appends: Vec<(Event, Then)>, committed: Result<()>) {
        self.running = Some(self.log.seq);
        for (seq, (_, then)) in (self.log.seq + 1 - appends.len() as i64..).zip(appends) {
            then(committed.clone().map(|()| seq));
        }
    }

    /// An outcome that finds no room here becomes `unknown` at the next start.
    fn keep(&mut self, time: i64, mut event: Event) {
        self.running.take_if(|newest| matches!(event.record, Record::Outcome { call, .. } if call == *newest));
        if self.kept.len() < MAX_KEPT.0 {
            event.payload.take_if(|_| self.retry_at.is_some() && self.kept_bytes > MAX_KEPT.1);
            self.kept_bytes += payload_bytes(&event);
            self.kept.push_back((time, event));
        }
        let due = self.write_kept_at.get_or_insert(self.last_job + OUTCOMES.0);
        if self.kept.len() >= OUTCOMES.1 {
            *due = self.last_job.min(*due);
        }
    }

    fn write_kept(&mut self) -> Result<()> {
        while !self.kept.is_empty() {
            let count = self.kept.len().min(MAX_GROUP);
            self.log.append_all(&self.connection, self.kept.range(..count).map(|(time, event)| (*time, event)))?;
            self.forget_kept(count);
        }
        Ok(())
    }

    fn forget_kept(&mut self, written: usize) {
        self.kept_bytes -= self.kept.drain(..written).map(|(_, event)| payload_bytes(&event)).sum::<usize>();
        self.write_kept_at.take_if(|_| self.kept.is_empty());
    }

    pub fn finish(&mut self) {
        let _ = self.write_kept();
    }

    fn fail(&mut self, error: &Error) {
        let now = Instant::now();
        self.retry_at = self.retry_at.filter(|&time| time > now).or(Some(now + RETRY));
        self.health.set(Some(error));
    }

    /// Nothing, when there is nothing left to do.
    pub fn next_chore(&self) -> Option<Instant> {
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
    pub fn chores(&mut self) {
        if let Err(error) = self.try_chores() {
            self.fail(&error);
            for (seq, depth, done) in self.waiting.drain(..) {
                // A search reads the calls whose words are not indexed, so it is only slower.
                let is_complete = depth != Depth::Disk && seq <= self.indexed;
                let _ = done.send(if is_complete { Ok(seq) } else { Err(error.clone()) });
            }
        }
    }

    fn try_chores(&mut self) -> Result<()> {
        let now = Instant::now();
        let is_due = |time: Option<Instant>| time.is_some_and(|time| time <= now);
        if is_due(self.retry_at) {
            // An emptied write-ahead log is room that the database already owns.
            let _ = self.flush(true);
            self.clock.save(&self.connection)?;
            self.write_kept()?;
            self.indexed = index::slice(&mut self.connection, self.log.seq)?;
            self.retry_at = None;
            // Without failing those who wait, since a stop must still empty the write-ahead log.
            match self.health.keep_in_place(&self.connection) {
                Ok(()) => self.health.set(None),
                Err(error) => self.fail(&error),
            }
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
            self.flush(true)?;
        }
        let reached = |depth| if depth == Depth::Search { self.searched } else { self.indexed };
        for (seq, _, done) in self.waiting.extract_if(.., |(seq, depth, _)| *seq <= reached(*depth)) {
            let _ = done.send(Ok(seq));
        }
        Ok(())
    }

    /// Returns whether one is due. If so, `finish_flush` must follow.
    pub fn begin_flush(&mut self) -> bool {
        let is_quiet = self.searched == self.log.seq && self.flush_at().is_some_and(|time| time <= Instant::now());
        let is_long = || wal::pages_to_move(&self.connection).is_ok_and(|pages| pages > self.pinned + MAX_UNFLUSHED);
        let is_due = self.retry_at.is_none() && (is_quiet || is_long());
        if !is_due {
            return false;
        }
        // The copier opens the files by their names, and must find the ones that the writer has.
        if let Err(error) = self.health.keep_in_place(&self.connection) {
            self.fail(&error);
            return false;
        }
        self.reading = Reading::Barred;
        true
    }

    /// Once the bulk has been copied.
    pub fn finish_flush(&mut self) {
        self.reading = Reading::No;
        let is_quiet = self.last_job.elapsed() >= QUIET;
        // The first commit to an emptied log waits for the disk, so it had better not be a call's.
        match self.flush(is_quiet).and_then(|()| self.clock.save(&self.connection)) {
            Ok(()) if self.truncate && !is_quiet => {}
            Ok(()) => self.flushed = self.connection.total_changes(),
            Err(error) => self.fail(&error),
        }
    }

    /// Moves the write-ahead log into the database. As a rule it keeps its size, so that calls need not grow it.
    fn flush(&mut self, may_truncate: bool) -> Result<()> {
        let mode = if self.truncate && may_truncate { "TRUNCATE" } else { "PASSIVE" };
        let hindered = wal::checkpoint(&self.connection, mode)?;
        self.truncate &= hindered || !may_truncate;
        self.flushed = self.connection.total_changes();
        self.pinned = wal::pages_to_move(&self.connection)?;
        Ok(())
    }
}

fn refunds(event: &Event) -> bool {
    matches!(&event.record, Record::Outcome { refunds, .. } if !refunds.is_empty())
}

fn payload_bytes(event: &Event) -> usize {
    event.payload.as_ref().map_or(0, |payload| payload.size())
}
