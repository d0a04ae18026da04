//! Retention, one short transaction at a time. Each leaves a record of what it took, so the chain still holds.
//!
//! Only what is indexed goes, so counters and totals have already had their share of it.

use std::collections::BTreeSet;

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, params};

use crate::ages::{self, Mark};
use crate::clock::Clock;
use crate::log::{Event, Gap, Log, Pruning, Record, hex, indexed, record_in};
use crate::outbox::Cursor;
use crate::sql::{number, numbers, pragma};
use crate::verify::{Gaps, newest_pruning};
use crate::writer::Depth;
use crate::{Result, Store, counters, index, search, session_totals, totals};

/// An append that arrives meanwhile waits for this many events, this many bytes of them, or this many pages.
const SLICE: i64 = 1024;
const SLICE_BYTES: i64 = 1 << 20;
const SLICE_PAGES: i64 = 256;
/// The refused calls that one slice takes lie within this many events, so that it outdates little of the search index.
const SLICE_SPAN: i64 = 8192;
/// Free pages that are not worth giving back, since the next calls take them.
const SPARE_PAGES: i64 = 32;
/// The newest calls stay whole, as many of these as fit in a tenth of the room.
const SPARED: i64 = 500;
/// Calls that have yet to be sent may take the history to this many times its size.
const ROOM_FOR_UNSENT: i64 = 2;
const TIDY_EVERY: i64 = 60_000;
/// No question waits longer than this.
const LONGEST_HOLD: i64 = 86_400_000;

#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// What was recorded before this time goes, once it has reached `age`.
    pub since: i64,
    /// How long an event must be known to have been there. The wall clock may be wrong, or may have been.
    pub age: i64,
    /// What the history may take, with its indexes.
    pub bytes: i64,
    /// The oldest call that waits for the user. It may yet run, so it stays whole whatever the size.
    pub waiting: Option<i64>,
    /// Calls are being sent elsewhere, so those that have yet to be stay, for as long as there is room for them.
    pub is_sending: bool,
}

impl Retention {
    /// Whether an event that has reached its age stays for its time. One from the future was left by a wrong clock.
    fn keeps(self, time: i64) -> bool {
        (self.since..=crate::now()).contains(&time)
    }
}

impl Store {
    /// Does one slice of what retention asks. Returns whether it did any, in which case there may be more.
    pub async fn prune(&self, retention: Retention) -> Result<bool> {
        let clock = self.clock;
        let due = self.write(move |connection, log| {
            tidy(connection, clock)?;
            ages::mark(connection, log.seq, clock)?;
            let (mut forgot, mut any_old) = (false, false);
            if let Some(aged) = ages::reached(connection, retention.age, clock)? {
                forgot = totals::forget(connection, retention.since.min(aged.time))?;
                let first = "SELECT time FROM events WHERE seq <= ? ORDER BY seq LIMIT 1";
                any_old = number(connection, first, [aged.seq])?.is_some_and(|time| !retention.keeps(time));
            }
            let any_free = pragma(connection, "freelist_count")? > SPARE_PAGES;
            Ok((forgot, any_old || any_free || is_over(connection, retention)?))
        });
        let (forgot, due) = due.await?;
        if forgot || !due {
            return Ok(forgot);
        }
        // On a full disk this fails, and pruning what is indexed may be what makes room.
        let _ = self.catch_up(Depth::Index).await;
        self.write(move |connection, log| slice(connection, log, retention, clock)).await
    }
}

fn tidy(connection: &Connection, clock: Clock) -> Result<()> {
    if number(connection, "SELECT reached FROM clock", [])? < Some(clock.now() - TIDY_EVERY) {
        clock.save(connection)?;
        counters::forget_expired(connection, clock)?;
    }
    Ok(())
}

fn slice(connection: &Connection, log: &mut Log, retention: Retention, clock: Clock) -> Result<bool> {
    if pragma(connection, "freelist_count")? > SPARE_PAGES {
        let mut vacuum = connection.prepare(&format!("PRAGMA incremental_vacuum({SLICE_PAGES})"))?;
        // It gives back one page a row.
        vacuum.query_map([], |_| Ok(()))?.collect::<Result<(), _>>()?;
        return Ok(true);
    }
    // Before the size is judged, or what is already gone would be paid for twice.
    if search::mend(connection)?.is_some() {
        return Ok(true);
    }
    let (start, payloads) = (log.seq, newest_pruning(connection)?.payloads);
    let outbox = retention.is_sending.then(|| Cursor::stored(connection)).transpose()?;
    let reach = outbox.as_ref().map_or(i64::MAX, |cursor| cursor.first_needed() - 1);
    let budget = SLICE_BYTES.min(retention.bytes / 16);
    let mut slice = Slice { connection, log, payloads, budget, reach, outbox };
    let aged = ages::reached(connection, retention.age, clock)?;
    if !aged.map_or(Ok(false), |aged| slice.old(retention, aged))? && is_over(connection, retention)? {
        slice.for_size(retention)?;
    }
    if slice.log.seq == start && retention.is_sending {
        let roomier = Retention { bytes: retention.bytes.saturating_mul(ROOM_FOR_UNSENT), ..retention };
        if is_over(connection, roomier)? {
            Slice { reach: i64::MAX, ..slice }.for_size(roomier)?;
        }
    }
    Ok(log.seq > start)
}

fn is_over(connection: &Connection, retention: Retention) -> Result<bool> {
    let pages = pragma(connection, "page_count")? - pragma(connection, "freelist_count")?;
    let excess = pages * pragma(connection, "page_size")? - retention.bytes;
    // The catalogue shares the file, but is no history.
    let catalogue = "SELECT (SELECT ifnull(sum(octet_length(content)), 0) FROM revisions)
                          + (SELECT ifnull(sum(octet_length(content)), 0) FROM server_notes)";
    Ok(excess > 0 && Some(excess) > number(connection, catalogue, [])?)
}

struct Slice<'a> {
    connection: &'a Connection,
    log: &'a mut Log,
    /// Payloads have been taken up to this event.
    payloads: i64,
    /// How many bytes of events to take.
    budget: i64,
    /// No later event is taken.
    reach: i64,
    /// Present while calls are being sent elsewhere.
    outbox: Option<Cursor>,
}

impl Slice<'_> {
    /// Returns whether it took anything.
    fn old(&mut self, retention: Retention, aged: Mark) -> Result<bool> {
        let events = self.events(0, aged.seq.min(indexed(self.connection)?).min(self.reach))?;
        let old = events.iter().take_while(|&&(_, time)| !retention.keeps(time));
        let Some(&(last, _)) = old.last() else { return Ok(false) };
        self.front(last)?;
        ages::trim(self.connection, last)?;
        totals::forget_future(self.connection).map(|()| true)
    }

    /// Refused calls go first, so that a flood of them cannot push out the record of what ran.
    fn for_size(&mut self, retention: Retention) -> Result<()> {
        let spared = "
            SELECT max(id) FROM (
                SELECT id, row_number() OVER newest AS place, sum(size) OVER newest AS total
                FROM (SELECT id, (SELECT sum(octet_length(record) + ifnull(octet_length(payload), 0))
                                  FROM events WHERE seq IN (id, ended)) AS size
                      FROM calls ORDER BY id DESC LIMIT ?1 + 1)
                WINDOW newest AS (ORDER BY id DESC))
            WHERE place > ?1 OR total > ?2";
        let connection = self.connection;
        let Some(end) = number(connection, spared, [SPARED, retention.bytes / 10])? else { return Ok(()) };
        let end = end.min(self.reach);
        // A step that runs out hands on at once. While calls go on it never has nothing at all to take.
        let fits = || is_over(connection, retention).map(|over| !over);
        if self.refused(end, retention.waiting)? || fits()? {
            return Ok(());
        }
        let end = retention.waiting.map_or(end, |waiting| end.min(waiting - 1));
        if self.payloads(end)? || fits()? {
            return Ok(());
        }
        self.events(0, end)?.last().map_or(Ok(()), |&(last, _)| self.front(last))
    }

    /// Returns whether it may have left some.
    fn refused(&mut self, end: i64, waiting: Option<i64>) -> Result<bool> {
        let mut query = self.connection.prepare(
            "SELECT id, answer, ended, (SELECT octet_length(record) + ifnull(octet_length(payload), 0)
                                        FROM events WHERE seq = id)
             FROM calls INDEXED BY calls_refused
             WHERE forwarded IS NULL AND id <= ?1
               -- One that may still be waiting for the user may yet run.
               AND (answer IS NOT NULL OR (time < ?2 AND id < ?3)
                    OR (SELECT decision FROM kinds WHERE id = kind) != 'unanswered')
             ORDER BY id",
        )?;
        let mut rows = query.query([end, crate::now() - LONGEST_HOLD, waiting.unwrap_or(i64::MAX)])?;
        let (mut calls, mut events, mut bytes) = (Vec::<i64>::new(), BTreeSet::<i64>::new(), 0);
        let any_left = loop {
            let Some(row) = rows.next()? else { break false };
            let id = row.get(0)?;
            let is_far = calls.first().is_some_and(|first| id > first + SLICE_SPAN);
            if is_far || bytes > self.budget || calls.len() as i64 == SLICE / 4 {
                break true;
            }
            calls.push(id);
            events.extend([Some(id), row.get(1)?, row.get(2)?].into_iter().flatten());
            bytes += row.get::<_, Option<i64>>(3)?.unwrap_or(0);
        };
        drop(rows);
        let events = Vec::from_iter(events);
        let runs = events.chunk_by(|one, next| one + 1 == *next).filter_map(|run| Some((*run.first()?, *run.last()?)));
        if !calls.is_empty() {
            self.cut(runs.collect(), &calls)?;
        }
        Ok(any_left)
    }

    /// Returns whether it may have left some.
    fn payloads(&mut self, end: i64) -> Result<bool> {
        let next = "SELECT seq FROM events WHERE seq > ? AND seq <= ? AND payload IS NOT NULL LIMIT 1";
        let Some(first) = number(self.connection, next, [self.payloads, end])? else { return Ok(false) };
        let last = self.events(first, end)?.last().map_or(first, |&(last, _)| last);
        // Rows that are shortened in place stay on their pages, and free none. Taken out and put back, they pack.
        let mut ended = Vec::new();
        let rows: Vec<(i64, i64, _, _, _)> = self
            .connection
            .prepare("SELECT seq, time, record, digest, chain FROM events WHERE seq BETWEEN ? AND ?")?
            .query_map([first, last], |row| {
                if let Some(Record::Outcome { call, .. }) = record_in(row, 2) {
                    ended.push(call);
                }
                // As bytes, since a record that was altered may no longer be text.
                Ok((
                    row.get(0)?,
                    row.get(1)?,
                    row.get_ref(2)?.as_bytes()?.to_vec(),
                    row.get::<_, Vec<u8>>(3)?,
                    row.get::<_, Vec<u8>>(4)?,
                ))
            })?
            .collect::<Result<_, _>>()?;
        self.connection.execute("DELETE FROM events WHERE seq BETWEEN ? AND ?", [first, last])?;
        let mut insert = self.connection.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, NULL)")?;
        for (seq, time, record, digest, chain) in rows {
            insert.execute(params![seq, time, ToSqlOutput::Borrowed(ValueRef::Text(&record)), digest, chain])?;
        }
        search::outdate(self.connection, first, last)?;
        for call in ended.into_iter().filter(|&call| call < first) {
            search::outdate(self.connection, call, call)?;
        }
        self.payloads = last;
        self.vouch(Vec::new())?;
        Ok(number(self.connection, next, [last, end])?.is_some())
    }

    /// Takes everything up to this event.
    fn front(&mut self, last: i64) -> Result<()> {
        let calls = numbers(self.connection, "SELECT id FROM calls WHERE id <= ? ORDER BY id", [last])?;
        self.cut(vec![(1, last)], &calls)?;
        self.connection.execute("DELETE FROM gaps WHERE first BETWEEN 2 AND ?", [last])?;
        self.connection.execute("DELETE FROM forgotten WHERE voucher <= ?", [last])?;
        self.connection.execute("DELETE FROM blocks WHERE block <= ?", [last / index::BLOCK])?;
        // Exactly, since the blocks also tell which totals are still needed.
        self.connection.execute(
            "INSERT INTO blocks SELECT ?1, min(time), max(time) FROM calls WHERE id < (?1 + 1) * ?2 HAVING count(*)",
            [last / index::BLOCK, index::BLOCK],
        )?;
        Ok(())
    }

    /// Takes these stretches of events, and the calls that were in them, whose ids rise.
    fn cut(&mut self, stretches: Vec<(i64, i64)>, calls: &[i64]) -> Result<()> {
        let (connection, mut earlier) = (self.connection, Gaps::new(self.connection));
        let mut link = |seq| earlier.end_at(seq).map(|end| hex(end.chain));
        let mut gaps = Vec::new();
        for (first, last) in stretches {
            gaps.push(Gap { first, last, before: link(first - 1)?, after: link(last)? });
            connection.prepare_cached("DELETE FROM events WHERE seq BETWEEN ? AND ?")?.execute([first, last])?;
        }
        let (mut counts, mut times) = (index::KindCounts::default(), Vec::new());
        let mut sessions = session_totals::Sums::default();
        for &id in calls {
            sessions.prune(connection, id)?;
            let mut delete = connection.prepare_cached("DELETE FROM calls WHERE id = ? RETURNING kind, time")?;
            let (kind, time) = delete.query_row([id], |row| Ok((row.get(0)?, row.get(1)?)))?;
            counts.add(kind, -1);
            times.push(time);
        }
        sessions.write(connection)?;
        counts.write(connection)?;
        totals::count_pruned(connection, &times)?;
        self.outbox.iter().try_for_each(|cursor| cursor.count_pruned(connection, calls))?;
        if let (Some(&first), Some(&last)) = (calls.first(), calls.last()) {
            search::outdate(connection, first, last)?;
        }
        self.vouch(gaps)
    }

    /// Adds the record of what was taken.
    fn vouch(&mut self, gaps: Vec<Gap>) -> Result<()> {
        let firsts: Vec<_> = gaps.iter().map(|gap| gap.first).collect();
        let record = Record::Pruning(Pruning { payloads: self.payloads, gaps });
        let voucher = self.log.append(self.connection, crate::now(), &Event { record, payload: None })?;
        for first in firsts {
            self.connection.prepare_cached("INSERT OR REPLACE INTO gaps VALUES (?, ?)")?.execute([first, voucher])?;
        }
        Ok(self.connection.execute("UPDATE progress SET pruning = ?", [voucher]).map(drop)?)
    }

    /// The numbers and times of as many events from `first` to `last` as one slice may take.
    fn events(&self, first: i64, last: i64) -> Result<Vec<(i64, i64)>> {
        let mut query = self.connection.prepare(
            "SELECT seq, time, octet_length(record) + ifnull(octet_length(payload), 0)
             FROM events WHERE seq BETWEEN ? AND ? LIMIT ?",
        )?;
        let (mut rows, mut events, mut bytes) = (query.query([first, last, SLICE])?, Vec::new(), 0);
        while bytes <= self.budget
            && let Some(row) = rows.next()?
        {
            events.push((row.get(0)?, row.get(1)?));
            bytes += row.get::<_, i64>(2)?;
        }
        Ok(events)
    }
}
