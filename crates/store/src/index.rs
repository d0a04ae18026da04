//! Everything that follows from the log: the table of calls, the totals and the counters.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use toolbooth_api::{Decision, Outcome};
use toolbooth_policy::Charge;

use crate::Result;
use crate::log::{Event, Log, Record};

/// An append that arrives meanwhile waits for this many events to be indexed.
const SLICE: i64 = 512;
pub const HOUR: i64 = 3_600_000;

pub fn indexed(connection: &Connection) -> Result<i64> {
    Ok(connection.prepare_cached("SELECT indexed FROM progress")?.query_row([], |row| row.get(0))?)
}

pub fn recover(connection: &mut Connection, log: &mut Log) -> Result<()> {
    while slice(connection, log.seq)? < log.seq {}
    log.commit(connection, |connection, log| {
        let mut running = connection.prepare("SELECT id FROM calls WHERE forwarded IS NOT NULL AND ended IS NULL")?;
        // A connector that outlived the gateway will still report how its calls really ended.
        for call in running.query_map([], |row| row.get(0))? {
            let record = Record::Outcome { call: call?, outcome: Outcome::Unknown, refunds: Vec::new() };
            log.append(connection, &Event { record, payload: None })?;
        }
        Ok(())
    })
}

/// Indexes the next few events, and returns how far the index now reaches.
pub fn slice(connection: &mut Connection, end: i64) -> Result<i64> {
    let transaction = connection.transaction()?;
    let from = indexed(&transaction)?;
    let to = end.min(from + SLICE);
    if to <= from {
        return Ok(from);
    }
    let mut slice = Slice { connection: &transaction, totals: HashMap::new(), counters: HashMap::new() };
    {
        let mut events =
            transaction.prepare_cached("SELECT seq, time, record FROM events WHERE seq > ? AND seq <= ?")?;
        let mut rows = events.query([from, to])?;
        while let Some(row) = rows.next()? {
            // `verify` names a record that cannot be read; it must not stop everything after it.
            if let Ok(record) = serde_json::from_slice(row.get_ref(2)?.as_bytes().unwrap_or_default()) {
                slice.add(row.get(0)?, row.get(1)?, record)?;
            }
        }
    }
    slice.finish()?;
    transaction.prepare_cached("UPDATE progress SET indexed = ?")?.execute([to])?;
    if from / (64 * SLICE) != to / (64 * SLICE) {
        transaction.execute("DELETE FROM counters WHERE expires < ?", [crate::now() - 24 * HOUR])?;
    }
    transaction.commit()?;
    Ok(to)
}

/// Sums are gathered over a slice and written once.
struct Slice<'a> {
    connection: &'a Connection,
    totals: HashMap<(i64, String, String, String), i64>,
    /// By key and bucket: the expiry and the amount.
    counters: HashMap<(String, i64), (i64, i128)>,
}

impl Slice<'_> {
    fn add(&mut self, seq: i64, time: i64, record: Record) -> Result<()> {
        match record {
            Record::Call(call) => {
                let (decision, forwarded) = (word(call.ruling.decision), call.ruling.forwards().then_some(time));
                self.connection
                    .prepare_cached(
                        "INSERT INTO calls (id, time, server_id, server, client, project, tool, decision, forwarded)
                         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    )?
                    .execute(params![
                        seq,
                        time,
                        call.server_id,
                        call.server,
                        call.client,
                        call.project,
                        call.tool,
                        decision,
                        forwarded
                    ])?;
                *self.totals.entry((time / HOUR, call.server_id, call.tool, decision.into())).or_default() += 1;
                self.charge(call.ruling.charges)
            }
            Record::Answer { call, ruling, .. } => {
                let asked = self
                    .connection
                    .prepare_cached("SELECT time / 3600000, server_id, tool, decision FROM calls WHERE id = ?")?
                    .query_row([call], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?)))
                    .optional()?;
                if let Some(asked) = asked {
                    let (hour, server, tool, _): (i64, String, String, String) = Clone::clone(&asked);
                    *self.totals.entry(asked).or_default() -= 1;
                    *self.totals.entry((hour, server, tool, word(ruling.decision).into())).or_default() += 1;
                }
                self.connection
                    .prepare_cached("UPDATE calls SET decision = ?, forwarded = ?, answer = ? WHERE id = ?")?
                    .execute(params![word(ruling.decision), ruling.forwards().then_some(time), seq, call])?;
                self.charge(ruling.charges)
            }
            Record::Outcome { call, refunds, .. } => {
                self.connection.prepare_cached("UPDATE calls SET ended = ? WHERE id = ?")?.execute([seq, call])?;
                self.charge(refunds)
            }
            Record::Revision { .. } => Ok(()),
        }
    }

    fn charge(&mut self, charges: Vec<Charge>) -> Result<()> {
        for charge in charges {
            if charge.refill {
                self.counters.retain(|(key, _), _| *key != charge.key);
                self.connection.prepare_cached("DELETE FROM counters WHERE key = ?")?.execute([&charge.key])?;
            }
            let (expires, amount) = self.counters.entry((charge.key, charge.bucket)).or_default();
            (*expires, *amount) = (charge.expires.max(*expires), amount.saturating_add(charge.amount));
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let mut total = self.connection.prepare_cached(
            "INSERT INTO totals VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET calls = calls + excluded.calls",
        )?;
        for ((hour, server, tool, decision), calls) in self.totals {
            total.execute(params![hour, server, tool, decision, calls])?;
        }
        let mut stored = self.connection.prepare_cached("SELECT amount FROM counters WHERE key = ? AND bucket = ?")?;
        let mut store = self.connection.prepare_cached("INSERT OR REPLACE INTO counters VALUES (?, ?, ?, ?)")?;
        for ((key, bucket), (expires, added)) in self.counters {
            let old: Option<String> = stored.query_row(params![key, bucket], |row| row.get(0)).optional()?;
            let amount = old.as_deref().map_or(0, amount).saturating_add(added).max(0);
            store.execute(params![key, bucket, expires, amount.to_string()])?;
        }
        Ok(())
    }
}

pub fn load_counters(connection: &Connection) -> Result<Vec<Charge>> {
    let mut query = connection.prepare("SELECT key, bucket, expires, amount FROM counters WHERE expires >= ?")?;
    // A day's slack, so that a clock that was ahead for a while forgets nothing.
    let charges = query.query_map([crate::now() - 24 * HOUR], |row| {
        let amount = amount(&row.get::<_, String>(3)?);
        Ok(Charge { key: row.get(0)?, bucket: row.get(1)?, expires: row.get(2)?, amount, refill: false })
    })?;
    Ok(charges.collect::<Result<_, _>>()?)
}

/// An amount that cannot be read counts as more than any limit.
fn amount(text: &str) -> i128 {
    text.parse().unwrap_or(i128::MAX >> 16)
}

pub fn word(decision: Decision) -> &'static str {
    match decision {
        Decision::Allowed => "allowed",
        Decision::Denied => "denied",
        Decision::Limited => "limited",
        Decision::Approved => "approved",
        Decision::Rejected => "rejected",
        Decision::Unanswered => "unanswered",
    }
}
