//! How far the history has been sent elsewhere, and the calls that come next.
//!
//! A call is due once its end is recorded, so the cursor follows the log and not the calls' ids. It follows only what is
//! indexed, and never hurries the index, so a flood of calls is sent after it and not during it.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, params};
use toolbooth_core::history::CallDetail;
use toolbooth_core::{Decision, Outcome, Reason};

use crate::log::{Record, indexed, record_in};
use crate::sql::number;
use crate::{Result, Store, history};

/// One batch reads no more events than this, and ends once its calls' text is this large.
const EVENTS: i64 = 4096;
const BYTES: usize = 512 << 10;

#[derive(Debug, Clone, PartialEq)]
pub struct Cursor {
    /// The last event that has been dealt with.
    seq: i64,
    /// The calls up to there that were still waiting or running.
    open: BTreeSet<i64>,
}

/// A call that has ended, or will never run.
pub struct Finished {
    pub detail: CallDetail,
    /// When its end was recorded.
    pub time: i64,
}

pub struct Batch {
    pub calls: Vec<Finished>,
    /// Where the cursor stands once they are sent, unless it has not moved.
    pub next: Option<Cursor>,
    /// Another batch can be had at once.
    pub has_more: bool,
    /// Newer events wait for the index.
    pub is_early: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Backlog {
    /// Those that still wait or run are among them.
    pub calls: u64,
    /// When the first of them was made.
    pub since: Option<i64>,
    /// Pruned before they could be sent.
    pub pruned: u64,
    /// Sent, and rejected for good.
    pub rejected: u64,
}

impl Store {
    /// The next calls to send, `most` at most. Their results are read only `with_results`, or for a failure.
    pub async fn unsent(&self, most: usize, with_results: bool) -> Result<Batch> {
        let opened_at = self.opened_at;
        self.read(move |connection| batch(connection, most, with_results, opened_at)).await
    }

    pub async fn mark_sent(&self, Cursor { seq, open }: Cursor, rejected: u64) -> Result<()> {
        let open = serde_json::to_string(&open)?;
        let update = "UPDATE outbox SET seq = ?, open = ?, rejected = rejected + ?";
        self.write(move |connection, _| {
            Ok(connection.execute(update, params![seq, open, rejected as i64]).map(drop)?)
        })
        .await
    }

    pub async fn backlog(&self) -> Result<Backlog> {
        self.read(|connection| {
            let cursor = Cursor::stored(connection)?;
            let later = r#"SELECT (SELECT count(*) FROM calls WHERE id > ?1)
                                + (SELECT count(*) FROM events WHERE seq > ?2 AND record LIKE '{"call":%')"#;
            let later = number(connection, later, [cursor.seq, indexed(connection)?])?.unwrap_or(0);
            let first = "SELECT time FROM calls WHERE id >= ? ORDER BY id LIMIT 1";
            let count = |column| number(connection, &format!("SELECT {column} FROM outbox"), []);
            Ok(Backlog {
                calls: later as u64 + cursor.open.len() as u64,
                since: number(connection, first, [cursor.first_needed()])?,
                pruned: count("pruned")?.unwrap_or(0) as u64,
                rejected: count("rejected")?.unwrap_or(0) as u64,
            })
        })
        .await
    }
}

impl Cursor {
    pub(crate) fn stored(connection: &Connection) -> Result<Self> {
        let (seq, open): (_, String) =
            connection.query_row("SELECT seq, open FROM outbox", [], |row| row.try_into())?;
        Ok(Self { seq, open: serde_json::from_str(&open)? })
    }

    /// Nothing before this event has yet to be sent.
    pub(crate) fn first_needed(&self) -> i64 {
        self.open.first().copied().unwrap_or(self.seq + 1)
    }

    /// Counts those of these calls that are pruned unsent.
    pub(crate) fn count_pruned(&self, connection: &Connection, calls: &[i64]) -> Result<()> {
        let unsent = calls.iter().filter(|&call| *call > self.seq || self.open.contains(call)).count();
        Ok(connection.execute("UPDATE outbox SET pruned = pruned + ?", [unsent as i64]).map(drop)?)
    }
}

/// `opened_at` is where the log ended when this gateway started.
fn batch(connection: &Connection, most: usize, with_results: bool, opened_at: i64) -> Result<Batch> {
    let (start, end) = (Cursor::stored(connection)?, indexed(connection)?);
    let (mut cursor, mut calls, mut bytes) = (start.clone(), Vec::new(), 0);
    let mut events = connection.prepare("SELECT seq, time, record FROM events WHERE seq > ? AND seq <= ? LIMIT ?")?;
    let (mut rows, mut read) = (events.query([start.seq, end, EVENTS])?, 0);
    while calls.len() < most && bytes < BYTES {
        let Some(row) = rows.next()? else {
            cursor.seq = if read < EVENTS { end.max(cursor.seq) } else { cursor.seq };
            break;
        };
        (cursor.seq, read) = (row.get(0)?, read + 1);
        let due = match record_in(row, 2) {
            Some(Record::Call(call)) => {
                let is_away = || call.ruling.rule == Some(Reason::Away.into());
                if call.ruling.forwards() || call.ruling.decision == Decision::Unanswered && !is_away() {
                    cursor.open.insert(cursor.seq);
                    continue;
                }
                cursor.seq
            }
            Some(Record::Answer { call, ruling, .. }) if !ruling.forwards() => call,
            // An outcome that a later one has replaced is skipped.
            Some(Record::Outcome { call, .. }) if ended(connection, call)? == Some(Some(cursor.seq)) => call,
            _ => continue,
        };
        cursor.open.remove(&due);
        if let Some(call) = finished(connection, due, Some(row.get(1)?), with_results)? {
            bytes += call.detail.call.arguments.len() + call.detail.result.as_ref().map_or(0, String::len);
            calls.push(call);
        }
    }
    for call in cursor.open.clone() {
        // A question that was open when the last gateway ended has no answer, and will get none.
        let is_left = call <= opened_at && cursor.seq >= opened_at && calls.len() < most;
        if ended(connection, call)?.is_none_or(|outcome| outcome.is_none() && is_left) {
            cursor.open.remove(&call);
            calls.extend(finished(connection, call, None, with_results)?);
        }
    }
    let is_early = number(connection, "SELECT max(seq) FROM events", [])? > Some(end);
    let has_more = cursor.seq < end || calls.len() >= most;
    Ok(Batch { calls, has_more, is_early, next: (cursor != start).then_some(cursor) })
}

/// The event of the call's last outcome, if it has one. Nothing at all, if it has been pruned.
fn ended(connection: &Connection, call: i64) -> Result<Option<Option<i64>>> {
    let mut query = connection.prepare_cached("SELECT ended FROM calls WHERE id = ?")?;
    Ok(query.query_row([call], |row| row.get(0)).optional()?)
}

/// Nothing, if it has been pruned.
fn finished(connection: &Connection, id: i64, time: Option<i64>, with_result: bool) -> Result<Option<Finished>> {
    let Some(call) = history::read(connection, id)? else { return Ok(None) };
    let time = time.unwrap_or(call.time);
    let detail = match with_result || call.outcome == Some(Outcome::Error) {
        true => history::detail(connection, call)?,
        false => CallDetail { call, result: None },
    };
    Ok(Some(Finished { detail, time }))
}
