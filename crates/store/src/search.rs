//! Keeps the index of what calls are found by: their words, their kind, their connection and their session.
//!
//! The index is in parts, each for a run of calls. A part is written whole, and written again if one of its calls
//! changes. Parts are never merged into larger ones, as FTS5's are, so no write takes long. Calls that are in no sound
//! part, as the newest are, are searched by reading them.
//!
//! It finds a common word that is still being typed in a time that stays flat, where FTS5's grows with the history:
//! five times ours at 200,000 calls. The bench's part `fts5` times both.

use std::fmt::Write;

use rusqlite::{Connection, OptionalExtension, Row};

use crate::log::{Record, record_in};
use crate::{Result, parts, words};

/// How much text a part is for. An append that arrives while one is written waits for that.
const WEIGHT: i64 = 512 << 10;
/// What a call weighs without its text.
const CALL_WEIGHT: i64 = WEIGHT / parts::MAX_CALLS as i64;
/// What the term of a call's kind begins with. No word does.
pub const KIND: &str = "#";

/// A call's own record is wanted only for the client's name for its tool, which most have none of.
const TEXTS: &str = "
    SELECT calls.id, kind, connection, tool, reason.record, made.payload, ended.payload, session,
           iif(instr(made.record, 'client_tool'), made.record, NULL)
    FROM calls
    LEFT JOIN kinds ON kinds.id = kind
    LEFT JOIN events AS reason ON reason.seq = calls.reason
    LEFT JOIN events AS made ON made.seq = calls.id
    LEFT JOIN events AS ended ON ended.seq = calls.ended
    WHERE calls.id BETWEEN ? AND ? ORDER BY calls.id";

/// A run of ids.
pub struct Stretch {
    pub first: i64,
    pub last: i64,
    /// There is a sound part for it, named by its first id.
    pub has_part: bool,
}

/// Those that hold the calls from `lowest` to `highest`, in order.
pub fn stretches(connection: &Connection, lowest: i64, highest: i64) -> Result<Vec<Stretch>> {
    let mut query = connection.prepare_cached(
        "SELECT first, last, weight IS NOT NULL FROM parts WHERE last >= ?1 AND first <= ?2
         UNION ALL SELECT searched + 1, ?2, FALSE FROM progress ORDER BY 1",
    )?;
    let stretch = |row: &Row| Ok(Stretch { first: row.get(0)?, last: row.get(1)?, has_part: row.get(2)? });
    Ok(query.query_map([lowest, highest], stretch)?.collect::<Result<_, _>>()?)
}

/// Writes one part, if any is due. Returns the event up to which none is.
pub fn slice(connection: &mut Connection, indexed: i64) -> Result<i64> {
    let transaction = connection.transaction()?;
    let reached = match mend(&transaction)? {
        Some(reached) => reached,
        None => extend(&transaction, indexed)?,
    };
    transaction.commit()?;
    Ok(reached)
}

/// Says that calls from `first` to `last` have changed or gone.
pub fn outdate(connection: &Connection, first: i64, last: i64) -> Result<()> {
    let mut update = connection.prepare_cached(
        "UPDATE parts SET weight = NULL
         WHERE first BETWEEN (SELECT ifnull(max(first), 0) FROM parts WHERE first <= ?1) AND ?2 AND last >= ?1",
    )?;
    Ok(update.execute([first, last]).map(drop)?)
}

/// Rewrites the first outdated part, if there is one, and returns the event before it.
pub fn mend(connection: &Connection) -> Result<Option<i64>> {
    let mut query = connection.prepare_cached("SELECT first, last FROM parts WHERE weight IS NULL LIMIT 1")?;
    let Some((first, last)) = query.query_row([], |row| Ok((row.get(0)?, row.get(1)?))).optional()? else {
        return Ok(None);
    };
    let reached = write(connection, first, last)?;
    if reached < last {
        connection.prepare_cached("INSERT INTO parts VALUES (?, ?, NULL)")?.execute([reached + 1, last])?;
    }
    Ok(Some(first - 1))
}

/// Adds a part once the newest calls fill one and a quarter. By then its calls have mostly ended, and will not change.
fn extend(connection: &Connection, indexed: i64) -> Result<i64> {
    let searched: i64 = connection.prepare_cached("SELECT searched FROM progress")?.query_row([], |row| row.get(0))?;
    let mut query = connection
        .prepare_cached("SELECT seq, ifnull(octet_length(payload), 0) FROM events WHERE seq > ? AND seq <= ?")?;
    let (mut rows, mut weight, mut last) = (query.query([searched, indexed])?, 0, searched);
    while weight < WEIGHT + WEIGHT / 4 {
        let Some(row) = rows.next()? else { return Ok(indexed) };
        if weight < WEIGHT {
            last = row.get(0)?;
        }
        // A call is two events as a rule.
        weight += CALL_WEIGHT / 2 + row.get::<_, i64>(1)?;
    }
    drop(rows);
    let reached = write(connection, searched + 1, last)?;
    connection.prepare_cached("UPDATE progress SET searched = ?")?.execute([reached])?;
    Ok(reached)
}

/// Writes a part for as many of these calls as one takes, and returns how far it reaches.
fn write(connection: &Connection, first: i64, mut last: i64) -> Result<i64> {
    // A light neighbour is taken in, so that the parts stay few as retention thins them.
    let start: i64 = connection
        .prepare_cached("SELECT iif(weight < ?2, first, ?1) FROM parts WHERE first < ?1 ORDER BY first DESC LIMIT 1")?
        .query_row([first, WEIGHT / 2], |row| row.get(0))
        .optional()?
        .unwrap_or(first);
    connection.prepare_cached("DELETE FROM parts WHERE first BETWEEN ? AND ?")?.execute([start, first])?;
    connection.prepare_cached("DELETE FROM terms WHERE part BETWEEN ? AND ?")?.execute([start, first])?;

    let mut query = connection.prepare_cached(TEXTS)?;
    let (mut rows, mut calls, mut weight) = (query.query([start, last])?, Vec::new(), 0);
    while let Some(row) = rows.next()? {
        let id: i64 = row.get(0)?;
        if weight >= WEIGHT {
            last = id - 1;
            break;
        }
        let (terms, bytes) = terms_in(row)?;
        weight += CALL_WEIGHT + bytes as i64;
        calls.push((id, terms));
    }
    if !calls.is_empty() {
        connection.prepare_cached("INSERT INTO parts VALUES (?, ?, ?)")?.execute([start, last, weight])?;
        parts::write(connection, start, &calls)?;
    }
    Ok(last)
}

/// What a part would hold for this call, with a space after each term.
pub fn terms_of(connection: &Connection, id: i64) -> Result<String> {
    let mut query = connection.prepare_cached(TEXTS)?;
    Ok(query.query_row([id, id], terms_in).optional()?.unwrap_or_default().0)
}

/// With their weight: the bytes to read or to write, whichever is more, and more again for those that need folding.
fn terms_in(row: &Row) -> rusqlite::Result<(String, usize)> {
    let reason = match record_in(row, 4) {
        Some(Record::Answer { ruling, .. }) => ruling.message,
        Some(Record::Call(call)) => call.ruling.message,
        _ => None,
    };
    let text = |column| row.get_ref(column).map(|value| value.as_str().unwrap_or_default());
    let (arguments, result) = (text(5)?, text(6)?);
    let read = arguments.len() + result.len();
    let mut terms = String::with_capacity(read + 64);
    let _ = write!(terms, "{KIND}{} {}", row.get::<_, i64>(1)?, key_term(row.get(2)?));
    terms.extend(row.get::<_, Option<i64>>(7)?.map(key_term));
    if let Some(Record::Call(call)) = record_in(row, 8) {
        words::add(&call.client_tool.unwrap_or_default(), &mut terms);
    }
    for text in [text(3)?, &reason.unwrap_or_default(), &words::unescape(arguments), &words::unescape(result)] {
        words::add(text, &mut terms);
    }
    let bytes = read.max(terms.len()) + 2 * terms.bytes().filter(|byte| !byte.is_ascii()).count();
    Ok((terms, bytes))
}

/// For a connection or a session.
pub fn key_term(key: i64) -> String {
    format!("@{key:x} ")
}
