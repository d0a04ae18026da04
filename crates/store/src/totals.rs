//! How many calls there were, by time, decision and tool. An overview reads these and never the calls.

use std::collections::HashMap;

use rusqlite::{Connection, Row, params};
use toolbooth_api::{BusyTool, CallCounts, GetOverview, ListCalls, Overview, Period};

use crate::filter::Among;
use crate::writer::Depth;
use crate::{Result, Store, history};

const GRAIN: i64 = 300_000;
const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
const MAX_PERIODS: i64 = 1000;
const SHOWN: usize = 10;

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
            "INSERT INTO totals SELECT ?1, decision, ?2 FROM kinds WHERE id = ?3
             ON CONFLICT DO UPDATE SET calls = calls + ?2",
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

/// Drops the totals that end before this time.
pub fn forget(connection: &Connection, before: i64) -> Result<()> {
    connection.execute("DELETE FROM totals WHERE start <= ?", [before.saturating_sub(GRAIN)])?;
    for length in [HOUR, DAY] {
        let old = "DELETE FROM tool_totals WHERE length = ? AND start <= ?";
        connection.execute(old, [length, before.saturating_sub(length)])?;
    }
    Ok(())
}

impl Store {
    /// Without `limits`, which the store knows nothing of.
    pub async fn overview(&self, GetOverview { since, step }: GetOverview) -> Result<Overview> {
        let now = crate::now();
        let since = floor(since.clamp(0, now), GRAIN);
        let step = floor(step.clamp((now - since) / MAX_PERIODS + 1, i64::MAX / 2) + GRAIN - 1, GRAIN);
        self.read_history(Depth::Index, move |connection| {
            let empty = |time| Period { time, calls: CallCounts::default() };
            let mut periods: Vec<_> = (since..=now).step_by(step as usize).map(empty).collect();
            let mut total = CallCounts::default();
            let mut query =
                connection.prepare("SELECT start, decision, calls FROM totals WHERE start BETWEEN ? AND ?")?;
            let mut rows = query.query([since, now])?;
            while let Some(row) = rows.next()? {
                let (start, decision, calls): (i64, _, _) = (row.get(0)?, row.get_ref(1)?, count(row, 2)?);
                let period = periods.get_mut(((start - since) / step) as usize).map(|period| &mut period.calls);
                for counts in period.into_iter().chain([&mut total]) {
                    *of_decision(counts, decision.as_str().unwrap_or_default()) += calls;
                }
            }
            let recent = ListCalls { since: Some(since), limit: Some(SHOWN as u32), ..Default::default() };
            let refusals = history::page(connection, &recent, Among::Refused)?;
            Ok(Overview { step, periods, total, tools: busiest(connection, since)?, refusals, limits: Vec::new() })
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

fn busiest(connection: &Connection, since: i64) -> Result<Vec<BusyTool>> {
    let mut query = connection.prepare(&format!(
        "SELECT server, tool, sum(calls), sum(refused) FROM ({TOOL_TOTALS})
         GROUP BY server, tool ORDER BY 3 DESC, 1, 2 LIMIT {SHOWN}"
    ))?;
    let tools = query.query_map(bounds(since), |row| {
        Ok(BusyTool { server: row.get(0)?, tool: row.get(1)?, calls: count(row, 2)?, refused: count(row, 3)? })
    })?;
    Ok(tools.collect::<Result<_, _>>()?)
}

fn bounds(since: i64) -> [i64; 2] {
    let hour = floor(since, HOUR);
    [hour, floor(hour.saturating_add(DAY - 1), DAY)]
}

fn floor(time: i64, length: i64) -> i64 {
    time.saturating_sub(time.rem_euclid(length))
}

fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, i64>(column)?.max(0) as u64)
}

fn of_decision<'a>(counts: &'a mut CallCounts, decision: &str) -> &'a mut u64 {
    match decision {
        "allowed" => &mut counts.allowed,
        "denied" => &mut counts.denied,
        "limited" => &mut counts.limited,
        "approved" => &mut counts.approved,
        "rejected" => &mut counts.rejected,
        _ => &mut counts.unanswered,
    }
}
