//! The database: the catalogue of servers and policies, and the history with the counters that follow from it.
//!
//! One thread does all the writing. Nothing here knows what a call means.

mod catalogue;
mod history;
mod index;
mod log;
mod schema;
mod writer;

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OpenFlags};
use tokio::sync::oneshot;

pub use catalogue::{Catalogue, GrantRow, Launch, NewRevision, PolicyRow, ServerRow};
pub use log::{CallRecord, Event, Record, Ruling};
use writer::{Job, Writer};

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("The database cannot be used: {0}. Check that its disk has room and that its folder is writable.")]
    Database(String),
    #[error("The database was written by a newer Toolbooth, and was left untouched. Upgrade Toolbooth to open it.")]
    TooNew,
    #[error("The database is too far behind to take more.")]
    Busy,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Database(format!("a record cannot be read ({error})"))
    }
}

/// Unix milliseconds.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64)
}

pub struct Store {
    path: PathBuf,
    writer: Writer,
}

impl Store {
    /// Migrates the database, catches up with its log, and closes the calls that a killed gateway left open.
    pub fn open(path: &Path) -> Result<(Self, Catalogue)> {
        let mut connection = schema::open(path)?;
        let mut log = log::Log::open(&connection)?;
        index::recover(&mut connection, &mut log)?;
        let catalogue = catalogue::load(&connection)?;
        Ok((Self { path: path.into(), writer: Writer::start(connection, log)? }, catalogue))
    }

    /// Adds an event to the log, and calls `then` with its number once it is committed. Events keep their order,
    /// and those that wait together share one commit.
    pub fn append(&self, event: Event, then: impl FnOnce(Result<i64>) + Send + 'static) {
        self.writer.send(Job::Append(event, Box::new(then)));
    }

    /// As `append`, for an event that nothing waits for.
    pub fn append_soon(&self, event: Event) {
        self.append(event, drop);
    }

    pub async fn appended(&self, event: Event) -> Result<i64> {
        let (sender, done) = oneshot::channel();
        self.append(event, |seq| drop(sender.send(seq)));
        done.await.map_err(|_| Error::Busy)?
    }

    /// Returns once everything appended so far is in the log and in what follows from it.
    pub async fn drain(&self) -> Result<()> {
        let (sender, done) = oneshot::channel();
        self.writer.send(Job::Drain(sender));
        done.await.map_err(|_| Error::Busy)?
    }

    /// Runs `change` in a transaction of its own.
    async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Connection, &mut log::Log) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, done) = oneshot::channel();
        self.writer.send(Job::Change(Box::new(|connection, log| drop(sender.send(log.commit(connection, change))))));
        done.await.map_err(|_| Error::Busy)?
    }

    /// Runs `query` on a snapshot, beside the writer.
    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let path = self.path.clone();
        let reading = tokio::task::spawn_blocking(move || {
            let mut connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            query(&*connection.transaction()?)
        });
        reading.await.map_err(|error| Error::Database(error.to_string()))?
    }
}
