//! The overview of a span of time, read from the totals.

use rusqlite::{Connection, OptionalExtension, Row};
use toolbooth_core::history::{CallCounts, GetOverview, ListCalls, Overview, Period};

use crate::busiest::{self, Held};
use crate::filter::Among;
use crate::totals::{GRAIN, count, floor};
use crate::writer::Depth;
use crate::{Result, Store, history};

const MAX_PERIODS: usize = 1000;
const SHOWN: usize = 10;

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
