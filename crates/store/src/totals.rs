//! How many calls there were, by time, decision and tool. An overview reads these and never the calls.

use std::collections::HashMap;

use rusqlite::{Connection, Row};

use crate::Result;

pub const GRAIN: i64 = 300_000;
pub const HOUR: i64 = 3_600_000;
pub const DAY: i64 = 24 * HOUR;
/// About how many rows of each sort are dropped at a time.
const FORGOTTEN: i64 = 2000;

/// One slice's calls, by start and kind.
#[derive(Default)]
pub struct Sums(HashMap<(i64, i64), i64>);

impl Sums {
    pub fn add(&mut self, time: i64, kind: i64, calls: i64) {
        *self.0.entry((floor(time, GRAIN), kind)).or_default() += calls;
    }

    pub fn write(self, connection: &Connection) -> Result<()> {
        let mut by_decision = connection.prepare_cached(
            "INSERT INTO totals
             SELECT ?1, ?2 * (fate = 'allowed'), ?2 * (fate = 'denied'), ?2 * (fate = 'limited'),
                    ?2 * (fate = 'approved'), ?2 * (fate = 'rejected'), ?2 * (fate = 'unanswered'),
                    ?2 * (NOT ran), ?2 * (fate = 'observed'), 0
             FROM (SELECT id, ran, iif(ran AND decision NOT IN ('allowed', 'approved'), 'observed', decision) AS fate
                   FROM kinds)
             WHERE id = ?3
             ON CONFLICT DO UPDATE SET
                 allowed = allowed + excluded.allowed, denied = denied + excluded.denied,
                 limited = limited + excluded.limited, approved = approved + excluded.approved,
                 rejected = rejected + excluded.rejected, unanswered = unanswered + excluded.unanswered,
                 refused = refused + excluded.refused, observed = observed + excluded.observed",
        )?;
        let mut by_tool = connection.prepare_cached(
            "INSERT INTO tool_totals SELECT ?1, ?2, server_id, server, tool, ?3, ?3 * (NOT ran) FROM kinds WHERE id = ?4
             ON CONFLICT DO UPDATE SET calls = calls + ?3, refused = refused + excluded.refused",
        )?;
        for ((start, kind), calls) in self.0 {
            by_decision.execute([start, calls, kind])?;
            by_tool.execute([HOUR, floor(start, HOUR), calls, kind])?;
            by_tool.execute([DAY, floor(start, DAY), calls, kind])?;
        }
        Ok(())
    }
}

/// Notes that calls with these times have left the list.
pub fn count_pruned(connection: &Connection, times: &[i64]) -> Result<()> {
    let mut update = connection.prepare_cached("UPDATE totals SET pruned = pruned + ? WHERE start = ?")?;
    for run in times.chunk_by(|&one, &next| floor(one, GRAIN) == floor(next, GRAIN)) {
        update.execute([run.len() as i64, floor(run[0], GRAIN)])?;
    }
    Ok(())
}

/// Drops the totals that a clock which was ahead left in the future, once their calls have gone.
pub fn forget_future(connection: &Connection) -> Result<()> {
    let latest = "SELECT max(?1, ifnull(max(latest), ?1)) FROM blocks";
    let latest: i64 = connection.query_row(latest, [crate::now()], |row| row.get(0))?;
    connection.execute("DELETE FROM totals WHERE start > ?", [latest])?;
    connection.execute("DELETE FROM tool_totals WHERE length IN (?, ?) AND start > ?", [HOUR, DAY, latest])?;
    Ok(())
}

/// Drops some of the totals that end before this time, and before every listed call. Returns whether there were any.
pub fn forget(connection: &Connection, before: i64) -> Result<bool> {
    let earliest = "SELECT min(?1, ifnull(min(earliest), ?1)) FROM blocks";
    let before: i64 = connection.query_row(earliest, [before], |row| row.get(0))?;
    let old = "DELETE FROM totals WHERE start IN (SELECT start FROM totals WHERE start <= ? LIMIT ?)";
    let mut dropped = connection.execute(old, [before.saturating_sub(GRAIN), FORGOTTEN])?;
    for length in [HOUR, DAY] {
        let old = "DELETE FROM tool_totals WHERE length = ?1 AND start <= (
            SELECT max(start) FROM (SELECT start FROM tool_totals WHERE length = ?1 AND start <= ?2 LIMIT ?3))";
        dropped += connection.execute(old, [length, before.saturating_sub(length), FORGOTTEN])?;
    }
    Ok(dropped > 0)
}

pub fn floor(time: i64, length: i64) -> i64 {
    time.saturating_sub(time.rem_euclid(length))
}

pub fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, Option<i64>>(column)?.unwrap_or(0).max(0) as u64)
}
