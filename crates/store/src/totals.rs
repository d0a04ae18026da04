//! How many calls there were, by time, decision and tool. An overview reads these and never the calls.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Row, params};
use toolbooth_api::{BusyTool, CallCounts, GetOverview, ListCalls, Overview, Period};

use crate::filter::Among;
use crate::writer::Depth;
use crate::{Result, Store, history};

const GRAIN: i64 = 300_000;
const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
const MAX_PERIODS: usize = 1000;
const SHOWN: usize = 10;
/// About how many rows of each sort are dropped at a time.
const FORGOTTEN: i64 = 2000;

/// The rows since ?1, an hour's start: by the hour until ?2, a day's start, and by the day from there.
const TOOL_TOTALS: &str = "
    SELECT * FROM tool_totals WHERE length = 3600000 AND start >= ?1 AND start < ?2
    UNION ALL SELECT * FROM tool_totals WHERE length = 86400000 AND start >= ?2";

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
             SELECT ?1, ?2 * (decision = 'allowed'), ?2 * (decision = 'denied'), ?2 * (decision = 'limited'),
                    ?2 * (decision = 'approved'), ?2 * (decision = 'rejected'), ?2 * (decision = 'unanswered'),
                    ?2 * (NOT ran)
             FROM kinds WHERE id = ?3
             ON CONFLICT DO UPDATE SET
                 allowed = allowed + excluded.allowed, denied = denied + excluded.denied,
                 limited = limited + excluded.limited, approved = approved + excluded.approved,
                 rejected = rejected + excluded.rejected, unanswered = unanswered + excluded.unanswered,
                 refused = refused + excluded.refused",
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

/// Drops some of the totals that end before this time. Returns whether there were any.
pub fn forget(connection: &Connection, before: i64) -> Result<bool> {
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
    /// Without `limits`, which the store knows nothing of, and without the calls that still wait for the user.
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
            let (total, stopped) = between(connection, since, edges.last().copied().unwrap_or(since), &held)?;
            let recent = ListCalls { since: Some(since), limit: Some(SHOWN as u32), ..Default::default() };
            let refusals = history::page(connection, &recent, Among { only: None, except: &waiting, refused: true })?;
            let tools = busiest(connection, since, held)?;
            Ok(Overview { periods, total, stopped, tools, refusals, limits: Vec::new() })
        })
        .await
    }

    /// How often each of a server's tools was called, from the start of that time's hour.
    pub async fn calls_by_tool(&self, server_id: String, since: i64) -> Result<HashMap<String, u64>> {
        self.read_history(Depth::Index, move |connection| {
            let query = format!("SELECT tool, sum(calls) FROM ({TOOL_TOTALS}) WHERE server_id = ?3 GROUP BY tool");
            let (mut query, [hour, day]) = (connection.prepare(&query)?, bounds(since));
            let rows = query.query_map(params![hour, day, server_id], |row| Ok((row.get(0)?, count(row, 1)?)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
        .await
    }
}

/// A call that waits for the user, which the totals count as unanswered and refused.
struct Held {
    time: i64,
    server: String,
    tool: String,
}

fn held(connection: &Connection, waiting: &[i64]) -> Result<Vec<Held>> {
    let mut query = connection.prepare(
        "SELECT time, server, tool FROM calls JOIN kinds ON kinds.id = kind
         WHERE calls.id = ? AND decision = 'unanswered' AND NOT ran",
    )?;
    let held = |row: &Row| Ok(Held { time: row.get(0)?, server: row.get(1)?, tool: row.get(2)? });
    Ok(waiting.iter().filter_map(|id| query.query_row([id], held).optional().transpose()).collect::<Result<_, _>>()?)
}

/// The calls by decision, and how many of them did not run.
fn between(connection: &Connection, since: i64, until: i64, held: &[Held]) -> Result<(CallCounts, u64)> {
    let held = held.iter().filter(|call| (since..until).contains(&call.time)).count() as i64;
    let mut query = connection.prepare_cached(
        "SELECT sum(allowed), sum(denied), sum(limited), sum(approved), sum(rejected), sum(unanswered) - ?3,
                sum(refused) - ?3
         FROM totals WHERE start >= ?1 AND start < ?2",
    )?;
    Ok(query.query_row([since, until, held], |row| {
        let [allowed, denied, limited] = [count(row, 0)?, count(row, 1)?, count(row, 2)?];
        let [approved, rejected, unanswered] = [count(row, 3)?, count(row, 4)?, count(row, 5)?];
        Ok((CallCounts { allowed, denied, limited, approved, rejected, unanswered }, count(row, 6)?))
    })?)
}

fn busiest(connection: &Connection, since: i64, held: Vec<Held>) -> Result<Vec<BusyTool>> {
    // Summed here, since GROUP BY would sort every row.
    let mut query = connection.prepare(&format!("SELECT server, tool, calls, refused FROM ({TOOL_TOTALS})"))?;
    let (mut rows, mut sums) = (query.query(bounds(since))?, HashMap::<(String, String), (u64, u64)>::new());
    while let Some(row) = rows.next()? {
        let (calls, refused) = sums.entry((row.get(0)?, row.get(1)?)).or_default();
        (*calls, *refused) = (*calls + count(row, 2)?, *refused + count(row, 3)?);
    }
    for call in held.into_iter().filter(|call| call.time >= floor(since, HOUR)) {
        if let Some((calls, refused)) = sums.get_mut(&(call.server, call.tool)) {
            (*calls, *refused) = (calls.saturating_sub(1), refused.saturating_sub(1));
        }
    }
    let tools = sums.into_iter().map(|((server, tool), (calls, refused))| BusyTool { server, tool, calls, refused });
    let mut tools: Vec<_> = tools.filter(|tool| tool.calls > 0).collect();
    tools.sort_by(|one, other| (other.calls, &one.server, &one.tool).cmp(&(one.calls, &other.server, &other.tool)));
    tools.truncate(SHOWN);
    Ok(tools)
}

fn bounds(since: i64) -> [i64; 2] {
    let hour = floor(since, HOUR);
    [hour, floor(hour.saturating_add(DAY - 1), DAY)]
}

fn floor(time: i64, length: i64) -> i64 {
    time.saturating_sub(time.rem_euclid(length))
}

fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, Option<i64>>(column)?.unwrap_or(0).max(0) as u64)
}
