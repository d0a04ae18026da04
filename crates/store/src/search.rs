//! The full-text index. It is the dearest thing that follows from the log, so it follows last.

use std::fmt::Write;

use rusqlite::{Connection, params};

use crate::log::{Record, record_in};
use crate::{Result, words};

/// An append that arrives meanwhile waits for this many calls, or this much text.
const SLICE: usize = 256;
const SLICE_BYTES: usize = 128 << 10;
/// The filters whose values are words too, so that a search for a common word skips to the calls that fit them.
const FACETS: [&str; 6] = ["server", "client", "project", "tool", "decision", "outcome"];

pub fn searched(connection: &Connection) -> Result<i64> {
    Ok(connection.prepare_cached("SELECT searched FROM progress")?.query_row([], |row| row.get(0))?)
}

/// Takes the words of the next few calls. Returns the event up to which a search now misses nothing.
pub fn slice(connection: &mut Connection, indexed: i64) -> Result<i64> {
    let transaction = connection.transaction()?;
    let mut reached = searched(&transaction)?;
    let ids: Vec<i64> = transaction
        .prepare_cached("SELECT id FROM stale UNION ALL SELECT id FROM calls WHERE id > ? ORDER BY id LIMIT ?")?
        .query_map([reached, SLICE as i64], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    let (mut bytes, mut done) = (0, 0);
    for &id in &ids {
        if bytes > SLICE_BYTES {
            break;
        }
        (bytes, done) = (bytes + put(&transaction, id, id <= reached)?, done + 1);
    }
    let last = ids[..done].last().copied().unwrap_or(0);
    let finished = done == ids.len() && done < SLICE;
    reached = reached.max(if finished { indexed } else { last });
    transaction.prepare_cached("DELETE FROM stale WHERE id <= ?")?.execute([last])?;
    transaction.prepare_cached("UPDATE progress SET searched = ?")?.execute([reached])?;
    transaction.commit()?;
    Ok(if finished { indexed } else { last })
}

/// Stores a call's words as it now stands, and returns how many bytes they were.
pub fn put(connection: &Connection, id: i64, replace: bool) -> Result<usize> {
    if replace {
        remove(connection, id)?;
    }
    let mut query = connection.prepare_cached(
        "SELECT server, client, project, tool, decision, outcome,
                connection, made.record, answer.record, made.payload, ended.payload
         FROM calls
         JOIN kinds ON kinds.id = kind
         JOIN events AS made ON made.seq = calls.id
         LEFT JOIN events AS answer ON answer.seq = calls.answer
         LEFT JOIN events AS ended ON ended.seq = calls.ended
         WHERE calls.id = ?",
    )?;
    let mut rows = query.query([id])?;
    let Some(row) = rows.next()? else { return Ok(0) };
    let text = |column| row.get_ref(column).map(|value| value.as_str().unwrap_or_default());
    let mut all = String::with_capacity(1024);
    for (column, name) in FACETS.into_iter().enumerate() {
        add_facet(name, text(column)?.as_bytes(), &mut all);
    }
    add_facet("connection", &row.get::<_, i64>(6)?.to_le_bytes(), &mut all);
    words::add(text(3)?, &mut all);
    let reason = match record_in(row, 8).or_else(|| record_in(row, 7)) {
        Some(Record::Answer { ruling, .. }) => ruling.message,
        Some(Record::Call(call)) => call.ruling.message,
        _ => None,
    };
    words::add(&reason.unwrap_or_default(), &mut all);
    for payload in [text(9)?, text(10)?] {
        words::add(&words::unescape(payload), &mut all);
    }
    connection.prepare_cached("INSERT INTO search (rowid, words) VALUES (?, ?)")?.execute(params![id, all])?;
    Ok(all.len())
}

pub fn remove(connection: &Connection, id: i64) -> Result<()> {
    Ok(connection.prepare_cached("DELETE FROM search WHERE rowid = ?")?.execute([id]).map(drop)?)
}

/// Rewrites a little of the index without what was removed from it. Returns whether there was anything to do.
pub fn compact(connection: &Connection) -> Result<bool> {
    let before = connection.total_changes();
    connection.execute("INSERT INTO search (search, rank) VALUES ('merge', 32)", [])?;
    Ok(connection.total_changes() - before > 1)
}

/// The word for a filter's value. No text yields one, since `§` is no letter. Two values may share one, so it only
/// narrows a search, and the filter itself still applies.
pub fn add_facet(name: &str, value: &[u8], words: &mut String) {
    // FNV-1a. It is stored, so it must not change.
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let _ = write!(words, "§{:x} ", name.bytes().chain(value.iter().copied()).fold(0x811c_9dc5, step));
}
