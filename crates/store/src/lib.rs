//! The database: the catalogue of servers and policies, and the history with the counters that follow from it.
//!
//! `writer` does all the writing, in the order of `queue`. A call waits only for `log`; `index`, `totals`, `counters` and `search`
//! follow from it in batches, and `prune` trims it. Nothing here knows what a call means.

mod ages;
mod busiest;
mod catalogue;
mod clock;
mod counters;
mod damage;
mod filter;
mod forget;
mod health;
mod history;
mod index;
mod log;
mod parts;
mod prune;
mod queue;
mod schema;
mod search;
mod totals;
mod verify;
mod wal;
mod words;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, ErrorCode, OpenFlags};
use tokio::sync::{Semaphore, oneshot, watch};

pub use catalogue::{Catalogue, FormerServer, GrantRow, Launch, NewRevision, NewServer, PolicyRow, ServerRow};
use clock::Clock;
pub use damage::SET_ASIDE;
pub use forget::Forgotten;
use health::Health;
pub use history::Origin;
pub use log::{CallRecord, Event, Forgetting, Pruning, Record, Ruling};
pub use prune::Retention;
use queue::Queue;
use writer::{Depth, Job, Writer};

/// Each has a thread and a cache for as long as it reads.
const MAX_READERS: usize = 4;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("The database cannot be used: {0}. Check that its disk has room and that its folder is writable.")]
    Database(String),
    #[error("The database is damaged: {0}. Run `toolbooth stop`; the next start sets it aside and keeps what it can.")]
    Damaged(String),
    #[error("The database's file was deleted, moved or replaced while in use. Put it back, or run `toolbooth stop`.")]
    Gone,
    #[error(
        "The database's write-ahead log was deleted while in use, and cannot be made again while another program has \
         the database open. Close that program."
    )]
    LogGone,
    #[error("The database was written by a newer Toolbooth, and was left untouched. Upgrade Toolbooth to open it.")]
    TooNew,
    #[error("The database is too far behind to take more.")]
    Busy,
    #[error("The newest calls or results would be missing, because the history cannot be brought up to date. {0}")]
    Behind(Box<Error>),
    #[error("Another program is writing to the database. Close it, or let it finish, and try again.")]
    Locked,
    #[error(
        "The call's text has left the history, but it stays in the database's files while another program reads them. \
         Close that program; Toolbooth then erases it there too."
    )]
    StillRead,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            Some(ErrorCode::DatabaseBusy) => Self::Locked,
            _ => Self::Database(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a record cannot be read ({error})"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Database(error.to_string())
    }
}

/// Unix milliseconds, by the wall clock.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64)
}

pub struct Store {
    path: PathBuf,
    queue: Queue,
    clock: Clock,
    health: Arc<Health>,
    readers: Semaphore,
}

impl Store {
    /// Migrates the database, catches up with its log, and closes the calls that a killed gateway left open.
    /// A damaged one is replaced, and the catalogue then has the setting [`SET_ASIDE`].
    pub fn open(path: &Path) -> Result<(Self, Catalogue)> {
        if !damage::is_marked(path) {
            match Self::open_sound(path) {
                Err(Error::Damaged(_)) => {}
                opened => return opened,
            }
        }
        damage::set_aside(path)?;
        Self::open_sound(path)
    }

    fn open_sound(path: &Path) -> Result<(Self, Catalogue)> {
        let mut connection = schema::open(path, schema::STEPS)?;
        let mut log = log::Log::open(&connection)?;
        index::recover(&mut connection, &mut log)?;
        let clock = Clock::open(&connection)?;
        let catalogue = catalogue::load(&connection, clock)?;
        schema::trust(&connection, path)?;
        let health = Arc::new(Health::new(path)?);
        let queue = Queue::start(Writer::new(connection, log, clock, health.clone())?, wal::Copier(path.into()))?;
        Ok((Self { path: path.into(), queue, clock, health, readers: Semaphore::new(MAX_READERS) }, catalogue))
    }

    /// The time for counters and passes, in Unix milliseconds. It is the wall clock's until that jumps; it runs on
    /// through a sleep, and never goes back. Only compare it with itself.
    pub fn clock(&self) -> i64 {
        self.clock.now()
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
    async fn catch_up(&self, depth: Depth) -> Result<i64> {
        let (sender, done) = oneshot::channel();
        self.queue.send(Job::CatchUp(depth, sender));
        done.await.map_err(|_| Error::Busy)?
    }

    /// Runs `change` in a transaction of its own.
    async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Connection, &mut log::Log) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.change(|connection, log| log.commit(connection, change)).await
    }

    /// Runs `change` on the writer's connection, outside any transaction.
    async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Connection, &mut log::Log) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, done) = oneshot::channel();
        let health = self.health.clone();
        self.queue.send(Job::Change(Box::new(move |connection, log| {
            let _ = sender.send(health.keep_in_place(connection).and_then(|()| change(connection, log)));
        })));
        done.await.map_err(|_| Error::Busy)?.inspect_err(|error| self.health.notice(error))
    }

    /// Runs `query` on a snapshot, beside the writer.
    async fn read<T: Send + 'static>(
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

/// The path with this added to its name.
fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
