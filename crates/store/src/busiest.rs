//! How often each tool was called between two times: from the totals of whole days and hours, and from the calls
//! themselves at both ends.

use std::collections::HashMap;
use std::ops::Range;

use rusqlite::{Connection, Row};
use toolbooth_core::history::{BusyTool, ListCalls};

use crate::totals::{DAY, HOUR, count, floor};
use crate::{Result, Store, filter};

/// A call that waits for the user, which the totals count as unanswered and refused.
pub struct Held {
    pub time: i64,
    pub server: String,
    pub tool: String,
}

impl Store {
    /// How often each of a server's tools was called from this time on. The tools must be listed even while the
    /// database cannot be written, so this counts what the index holds.
    pub async fn calls_by_tool(&self, server_id: String, since: i64) -> Result<HashMap<String, u64>> {
        self.read_indexed(move |connection| {
            let mut sums = HashMap::new();
            each_count(connection, since.max(0)..i64::MAX, &[DAY, HOUR], &mut |row| {
                if row.get_ref(4)?.as_bytes().is_ok_and(|id| id == server_id.as_bytes()) {
                    *sums.entry(row.get(1)?).or_default() += count(row, 2)?;
                }
                Ok(())
            })?;
            Ok(sums)
        })
        .await
    }
}

/// The busiest first.
pub fn tools(connection: &Connection, times: Range<i64>, held: Vec<Held>) -> Result<Vec<BusyTool>> {
    // Summed here, since GROUP BY would sort every row.
    let mut sums = HashMap::<(String, String), (u64, u64)>::new();
    each_count(connection, times.clone(), &[DAY, HOUR], &mut |row| {
        let (calls, refused) = sums.entry((row.get(0)?, row.get(1)?)).or_default();
        (*calls, *refused) = (*calls + count(row, 2)?, *refused + count(row, 3)?);
        Ok(())
    })?;
    for call in held.into_iter().filter(|call| times.contains(&call.time)) {
        if let Some((calls, refused)) = sums.get_mut(&(call.server, call.tool)) {
            (*calls, *refused) = (calls.saturating_sub(1), refused.saturating_sub(1));
        }
    }
    let tools = sums.into_iter().map(|((server, tool), (calls, refused))| BusyTool { server, tool, calls, refused });
    let mut tools: Vec<_> = tools.filter(|tool| tool.calls > 0).collect();
    tools.sort_by(|one, other| (other.calls, &one.server, &one.tool).cmp(&(one.calls, &other.server, &other.tool)));
    Ok(tools)
}

/// Hands over rows of a server, a tool, its calls, how many of them did not run, and the server's id. It uses totals of
/// the longest of these lengths that fits.
fn each_count(
    connection: &Connection,
    times: Range<i64>,
    lengths: &[i64],
    each: &mut impl FnMut(&Row) -> rusqlite::Result<()>,
) -> Result<()> {
    if times.is_empty() {
        return Ok(());
    }
    let Some((&length, shorter)) = lengths.split_first() else { return each_listed(connection, times, each) };
    let whole = floor(times.start.saturating_add(length - 1), length).max(times.start)..floor(times.end, length);
    if whole.is_empty() {
        return each_count(connection, times, shorter, each);
    }
    let totals = "SELECT server, tool, calls, refused, server_id FROM tool_totals
                  WHERE length = ? AND start >= ? AND start < ?";
    connection.prepare(totals)?.query_map([length, whole.start, whole.end], &mut *each)?.collect::<Result<(), _>>()?;
    each_count(connection, times.start..whole.start, shorter, each)?;
    each_count(connection, whole.end..times.end, shorter, each)
}

fn each_listed(
    connection: &Connection,
    times: Range<i64>,
    each: &mut impl FnMut(&Row) -> rusqlite::Result<()>,
) -> Result<()> {
    let during = ListCalls { since: Some(times.start), until: Some(times.end), ..Default::default() };
    let (lowest, highest) = filter::id_range(connection, &during)?;
    let mut query =
        connection.prepare_cached("SELECT kind FROM calls WHERE id BETWEEN ? AND ? AND time >= ? AND time < ?")?;
    let mut kinds = HashMap::<i64, i64>::new();
    for kind in query.query_map([lowest, highest, times.start, times.end], |row| row.get(0))? {
        *kinds.entry(kind?).or_default() += 1;
    }
    let mut query =
        connection.prepare_cached("SELECT server, tool, ?2, ?2 * (NOT ran), server_id FROM kinds WHERE id = ?1")?;
    for (kind, calls) in kinds {
        query.query_map([kind, calls], &mut *each)?.collect::<Result<(), _>>()?;
    }
    Ok(())
}
