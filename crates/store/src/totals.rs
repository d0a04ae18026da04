//! How many calls there were, by time, decision and tool. An overview reads these and never the calls.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Row};
use toolbooth_core::history::{CallCounts, GetOverview, ListCalls, Overview, Period};

use crate::filter::Among;
use crate::writer::Depth;
use crate::{Result, Store, busiest, history};

const GRAIN: i64 = 300_000;
pub const HOUR: i64 = 3_600_000;
pub const DAY: i64 = 24 * HOUR;
const MAX_PERIODS: usize = 1000;
const SHOWN: usize = 10;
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

impl Store {
    /// Without `limits` and `observing`, which the store knows nothing of, and without the calls that still wait.
    pub async fn overview(&self, GetOverview { edges }: GetOverview, waiting: Vec<i64>) -> Result<Overview> {
        let mut edges: Vec<_> = edges.into_iter().take(MAX_PERIODS + 1).map(|edge| floor(edge.max(0), GRAIN)).collect();
        edges.sort_unstable();
        let since = edges.first().copied().unwrap_or(i64::MAX);
        self.read_history(Depth::Index, move |connection| {
            let held = held(connection, &waiting)?;
            let mut periods = Vec::new();
            for (&time, &until) in edges.iter().zip(edges.iter().skip(1)) {
                periods.push(Period { time, until, calls: between(connection, time, until, &held)?.0 });
            }
            let until = edges.last().copied().unwrap_or(since);
            let (total, stopped, pruned) = between(connection, since, until, &held)?;
            let recent = ListCalls {
                since: Some(since),
                until: Some(until),
                ran: Some(false),
                limit: Some(SHOWN as u32),
                ..Default::default()
            };
            let refusals = history::page(connection, &recent, Among { only: None, except: &waiting })?;
            let mut tools = busiest::tools(connection, since..until, held)?;
            tools.truncate(SHOWN);
            Ok(Overview { periods, total, stopped, pruned, tools, refusals, limits: Vec::new(), observing: Vec::new() })
        })
        .await
    }
}

/// A call that waits for the user, which the totals count as unanswered and refused.
pub struct Held {
    pub time: i64,
    pub server: String,
    pub tool: String,
}

fn held(connection: &Connection, waiting: &[i64]) -> Result<Vec<Held>> {
    let mut query = connection.prepare(
        "SELECT time, server, tool FROM calls JOIN kinds ON kinds.id = kind
         WHERE calls.id = ? AND decision = 'unanswered' AND NOT ran",
    )?;
    let held = |row: &Row| Ok(Held { time: row.get(0)?, server: row.get(1)?, tool: row.get(2)? });
    Ok(waiting.iter().filter_map(|id| query.query_row([id], held).optional().transpose()).collect::<Result<_, _>>()?)
}

/// The calls by decision, how many of them did not run, and how many have been pruned.
fn between(connection: &Connection, since: i64, until: i64, held: &[Held]) -> Result<(CallCounts, u64, u64)> {
    let held = held.iter().filter(|call| (since..until).contains(&call.time)).count() as i64;
    let mut query = connection.prepare_cached(
        "SELECT sum(allowed), sum(denied), sum(limited), sum(approved), sum(rejected), sum(unanswered) - ?3,
                sum(refused) - ?3, sum(observed), sum(pruned)
         FROM totals WHERE start >= ?1 AND start < ?2",
    )?;
    Ok(query.query_row([since, until, held], |row| {
        let [allowed, denied, limited] = [count(row, 0)?, count(row, 1)?, count(row, 2)?];
        let [approved, rejected, unanswered] = [count(row, 3)?, count(row, 4)?, count(row, 5)?];
        let calls = CallCounts { allowed, denied, limited, approved, rejected, unanswered, observed: count(row, 7)? };
        Ok((calls, count(row, 6)?, count(row, 8)?))
    })?)
}

pub fn floor(time: i64, length: i64) -> i64 {
    time.saturating_sub(time.rem_euclid(length))
}

pub fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, Option<i64>>(column)?.unwrap_or(0).max(0) as u64)
}
