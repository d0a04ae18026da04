//! How old events are known to be, whatever the wall clock says now or said then.
//!
//! About once an hour the end of the log is marked with the clock's elapsed time, which a jump does not move.

use rusqlite::{Connection, OptionalExtension};

use crate::Result;
use crate::clock::Clock;

const MARK_EVERY: i64 = 3_600_000;

#[derive(Clone, Copy)]
pub struct Mark {
    /// The newest event that is so old.
    pub seq: i64,
    /// What the wall clock showed so long ago, going by what it showed at the mark.
    pub time: i64,
}

/// Marks the end of the log, if that is due. An event that is marked late is only kept a little longer.
pub fn mark(connection: &Connection, seq: i64, clock: Clock) -> Result<()> {
    let mut newest = connection.prepare_cached("SELECT seq, elapsed FROM ages ORDER BY seq DESC LIMIT 1")?;
    let newest: Option<(i64, i64)> = newest.query_row([], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
    if newest.is_none_or(|(marked, elapsed)| marked < seq && elapsed <= clock.elapsed() - MARK_EVERY) {
        connection.execute("INSERT INTO ages VALUES (?, ?, ?)", [seq, clock.elapsed(), crate::now()])?;
    }
    Ok(())
}

/// The newest mark that is at least this old.
pub fn reached(connection: &Connection, age: i64, clock: Clock) -> Result<Option<Mark>> {
    // Oldest first, since few are left that are so old.
    let mut query = connection.prepare_cached("SELECT seq, time, elapsed FROM ages ORDER BY seq")?;
    let (mut rows, mut found) = (query.query([])?, None);
    let then = clock.elapsed().saturating_sub(age);
    while let Some(row) = rows.next()?
        && let surplus @ 0.. = then.saturating_sub(row.get(2)?)
    {
        found = Some(Mark { seq: row.get(0)?, time: surplus.saturating_add(row.get(1)?) });
    }
    Ok(found)
}

/// Drops the marks before this event.
pub fn trim(connection: &Connection, seq: i64) -> Result<()> {
    Ok(connection.execute("DELETE FROM ages WHERE seq < ?", [seq]).map(drop)?)
}
