//! Moving the write-ahead log into the database, which is the only time that anything waits for the disk.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::Connection;

use crate::{Result, sql};

/// How long the store's thread waits for another program that is writing to the database.
pub const PATIENCE: Duration = Duration::from_secs(2);

/// The bulk of a checkpoint, on a connection of its own, beside which the writer can go on.
pub struct Copier(pub PathBuf);

impl Copier {
    /// What this fails to do is left for the writer's own checkpoint, which reports the cause.
    pub fn copy(&self) {
        // Opened each time, since `renew` needs the database to itself.
        let Ok(connection) = sql::connect(&self.0) else { return };
        // The second takes what came during the first, so that the writer's own has next to nothing left.
        let _ = checkpoint(&connection, "PASSIVE").and_then(|_| checkpoint(&connection, "PASSIVE"));
    }
}

/// Moves all of the log into the database, and makes the log's files anew. It fails while another connection is open.
pub fn renew(connection: &Connection) -> Result<()> {
    // So that what can be saved is, even if the rest fails.
    checkpoint(connection, "PASSIVE")?;
    Ok(connection.execute_batch("PRAGMA journal_mode = DELETE; PRAGMA journal_mode = WAL; SELECT 1 FROM clock")?)
}

/// Returns whether a reader kept it from finishing. It waits for none, since calls would wait with it.
pub fn checkpoint(connection: &Connection, mode: &str) -> Result<bool> {
    impatiently(connection, || {
        Ok(connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get(0))?)
    })
}

/// How many pages are in the log and not yet in the database.
pub fn pages_to_move(connection: &Connection) -> Result<i64> {
    let mut query = connection.prepare_cached("PRAGMA wal_checkpoint(NOOP)")?;
    Ok(query.query_row([], |row| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?))?)
}

/// Starts or ends a read that stays open. Commits within it take one of SQLite's locks each, and not three.
/// Without it a round trip is 7% to 9% longer.
/// It hinders checkpoints, and once another program has written they fail until it is ended.
pub fn keep_reading(connection: &Connection, on: bool) -> Result<()> {
    let mut query = connection.prepare_cached("SELECT 1 FROM clock")?;
    let mut rows = query.raw_query();
    if on {
        rows.next()?;
        // Dropping them is what resets the statement.
        std::mem::forget(rows);
    }
    Ok(())
}

/// Runs `work` so that it fails at once if the database is locked.
pub fn impatiently<T>(connection: &Connection, work: impl FnOnce() -> Result<T>) -> Result<T> {
    connection.busy_timeout(Duration::ZERO)?;
    let done = work();
    let _ = connection.busy_timeout(PATIENCE);
    done
}
