//! The open database: appending to its log, and running changes and queries on it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, OpenFlags};
use tokio::sync::{Semaphore, oneshot, watch};

use crate::clock::{Clock, now};
use crate::health::Health;
use crate::log::{Event, Log, Record};
use crate::queue::Queue;
use crate::wal::Copier;
use crate::writer::{Depth, Job, Writer};
use crate::{Error, Result};

/// Each has a thread and a cache for as long as it reads.
const MAX_READERS: usize = 4;

pub struct Store {
    pub(crate) path: PathBuf,
    /// Where the log ended when it was opened.
    pub(crate) opened_at: i64,
    queue: Queue,
    pub(crate) clock: Clock,
    health: Arc<Health>,
    readers: Semaphore,
}

impl Store {
    /// Starts the thread that writes.
    pub(crate) fn start(path: &Path, connection: Connection, log: Log, clock: Clock) -> Result<Self> {
        let health = Arc::new(Health::new(path)?);
        let queue = Queue::start(Writer::new(connection, log, clock, health.clone())?, Copier(path.into()))?;
        Ok(Self { path: path.into(), opened_at: log.seq, queue, clock, health, readers: Semaphore::new(MAX_READERS) })
    }

    /// The time for counters and passes, in Unix milliseconds. It is the wall clock's until that jumps; it runs on
    /// through a sleep, and never goes back. Only compare it with itself.
    pub fn clock(&self) -> i64 {
        self.clock.now()
    }

    /// A time on that clock, as the wall clock would show it.
    pub fn wall_time(&self, time: i64) -> i64 {
        time.saturating_sub(self.clock()).saturating_add(now())
    }

    /// Why the database cannot be written, for as long as it cannot.
    pub fn trouble(&self) -> watch::Receiver<Option<Error>> {
        self.health.subscribe()
    }

    /// Adds an event to the log, and calls `then` with its number once it is committed. Events keep their order,
    /// and those that wait together share one commit.
    pub fn append(&self, event: Event, then: impl FnOnce(Result<i64>) + Send + 'static) {
        self.queue.send(Job::Append(event, Box::new(then)));
    }

    /// For an event that nothing waits for. If it cannot be written now, it is written once it can.
    pub fn append_soon(&self, event: Event) {
        self.queue.send(Job::Keep(now(), event));
    }

    /// Keeps something that the user did in the history's chain. `by` is the program that they did it with.
    pub fn note(&self, what: String, by: Option<String>) {
        self.append_soon(Event { record: Record::Note { what, by }, payload: None });
    }

    pub async fn appended(&self, event: Event) -> Result<i64> {
        let (sender, done) = oneshot::channel();
        self.append(event, |seq| drop(sender.send(seq)));
        done.await.map_err(|_| Error::Busy)?
    }

    /// Returns once everything appended so far is indexed and on the disk.
    pub async fn drain(&self) -> Result<()> {
        self.catch_up(Depth::Disk).await.map(drop)
    }

    /// Returns the newest event that is now that far along.
    pub(crate) async fn catch_up(&self, depth: Depth) -> Result<i64> {
        let (sender, done) = oneshot::channel();
        self.queue.send(Job::CatchUp(depth, sender));
        done.await.map_err(|_| Error::Busy)?
    }

    /// Runs `change` in a transaction of its own.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Connection, &mut Log) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.change(|connection, log| log.commit(connection, change)).await
    }

    /// Runs `change` on the writer's connection, outside any transaction.
    pub(crate) async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Connection, &mut Log) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, done) = oneshot::channel();
        let health = self.health.clone();
        self.queue.send(Job::Change(Box::new(move |connection, log| {
            let _ = sender.send(health.keep_in_place(connection).and_then(|()| change(connection, log)));
        })));
        done.await.map_err(|_| Error::Busy)?.inspect_err(|error| self.health.notice(error))
    }

    /// Runs `query` on a snapshot, beside the writer.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (_turn, path) = (self.readers.acquire().await, self.path.clone());
        if self.health.check_in_place().is_err() {
            // The writer mends what it can, or says why not.
            self.change(|_, _| Ok(())).await?;
        }
        let reading = tokio::task::spawn_blocking(move || {
            let mut connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            // The system caches the file, and the allocator would keep what a larger cache once took.
            connection.pragma_update(None, "cache_size", -512)?;
            query(&*connection.transaction()?)
        });
        let read = reading.await.map_err(|error| Error::Database(error.to_string()))?;
        read.inspect_err(|error| self.health.notice(error))
    }
}
