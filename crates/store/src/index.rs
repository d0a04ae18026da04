//! Works through the log in slices, and keeps the table of calls, the sessions, the totals and the counters up to date.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use toolbooth_core::{Decision, Outcome};

use crate::log::{Event, Log, Record, Ruling, indexed, record_in};
use crate::session_totals::Place;
use crate::{Result, counters, keys, search, session_totals, totals};

/// An append that arrives meanwhile waits for this many events to be indexed.
const SLICE: i64 = 512;
/// How many ids a row of `blocks` covers.
pub const BLOCK: i64 = 1024;

pub fn recover(connection: &mut Connection, log: &mut Log) -> Result<()> {
    while slice(connection, log.seq)? < log.seq {}
    log.commit(connection, |connection, log| {
        let mut running = connection.prepare("SELECT id FROM calls WHERE forwarded IS NOT NULL AND ended IS NULL")?;
        // A connector that outlived the gateway will still report how its calls really ended.
        for call in running.query_map([], |row| row.get(0))? {
            let record = Record::Outcome { call: call?, outcome: Outcome::Unknown, refunds: Vec::new() };
            log.append(connection, crate::now(), &Event { record, payload: None })?;
        }
        Ok(())
    })
}

/// Indexes the next few events, and returns how far the index now reaches.
pub fn slice(connection: &mut Connection, end: i64) -> Result<i64> {
    // One that began with a read would not wait for another program's lock.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let from = indexed(&transaction)?;
    let to = end.min(from + SLICE);
    if to <= from {
        return Ok(from);
    }
    let mut slice = Slice { connection: &transaction, calls: BTreeMap::new(), counters: Default::default() };
    {
        let mut events =
            transaction.prepare_cached("SELECT seq, time, record FROM events WHERE seq > ? AND seq <= ?")?;
        let mut rows = events.query([from, to])?;
        while let Some(row) = rows.next()? {
            if let Some(record) = record_in(row, 2) {
                slice.add(row.get(0)?, row.get(1)?, record)?;
            }
        }
    }
    slice.write()?;
    transaction.prepare_cached("UPDATE progress SET indexed = ?")?.execute([to])?;
    transaction.commit()?;
    Ok(to)
}

/// Lists and counts the call under another tool's name. The old name goes, unless other calls have it.
pub fn rename(connection: &Connection, id: i64, tool: &str) -> Result<()> {
    let mut slice = Slice { connection, calls: BTreeMap::new(), counters: Default::default() };
    let Some(call) = slice.call(id)? else { return Ok(()) };
    let old = std::mem::replace(&mut call.kind.tool, tool.into());
    slice.write()?;
    Ok(connection.execute("DELETE FROM tool_totals WHERE tool = ? AND calls <= 0", [old]).map(drop)?)
}

/// Changes are gathered over a slice, so that a call and its outcome cost one row.
struct Slice<'a> {
    connection: &'a Connection,
    calls: BTreeMap<i64, Call>,
    counters: counters::Sums,
}

#[derive(Default)]
struct Call {
    time: i64,
    kind: Kind,
    connection: i64,
    /// Absent if that is its connection.
    session: Option<i64>,
    unprotected: Option<String>,
    forwarded: Option<i64>,
    answer: Option<i64>,
    ended: Option<i64>,
    reason: Option<i64>,
    /// The kind that an earlier slice stored it with, and whether it had run then.
    was: Option<(i64, bool)>,
}

#[derive(Default, PartialEq, Eq, Hash)]
struct Kind {
    server_id: String,
    server: String,
    client: String,
    project: String,
    tool: String,
    decision: String,
    outcome: String,
    ran: bool,
}

impl Slice<'_> {
    fn add(&mut self, seq: i64, time: i64, record: Record) -> Result<()> {
        let charges = match record {
            Record::Call(made) => {
                let (server_id, server, client, tool) = (made.server_id, made.server, made.client, made.tool);
                let project = made.project.unwrap_or_default();
                let kind = Kind { server_id, server, client, project, tool, ..Default::default() };
                let connection = keys::key(&made.connection);
                let session = made.session.as_deref().map(keys::key);
                session_totals::add_hosts(self.connection, session.unwrap_or(connection), seq, &made.hosts)?;
                let mut call =
                    Call { time, kind, connection, session, unprotected: made.unprotected, ..Default::default() };
                call.rule(&made.ruling, seq, time);
                self.calls.insert(seq, call);
                made.ruling.charges
            }
            Record::Answer { call, ruling, .. } => {
                if let Some(call) = self.call(call)? {
                    call.rule(&ruling, seq, time);
                    call.answer = Some(seq);
                }
                ruling.charges
            }
            Record::Outcome { call, outcome, refunds } => {
                if let Some(call) = self.call(call)? {
                    (call.kind.outcome, call.ended) = (outcome_word(outcome).into(), Some(seq));
                }
                refunds
            }
            Record::Revision { .. }
            | Record::Note { .. }
            | Record::Remark { .. }
            | Record::Pruning(_)
            | Record::Forgetting(_) => Vec::new(),
        };
        self.counters.add(self.connection, charges)
    }

    /// Nothing, if it has been pruned.
    fn call(&mut self, id: i64) -> Result<Option<&mut Call>> {
        Ok(match self.calls.entry(id) {
            Entry::Occupied(call) => Some(call.into_mut()),
            Entry::Vacant(place) => Call::stored(self.connection, id)?.map(|call| place.insert(call)),
        })
    }

    fn write(self) -> Result<()> {
        let connection = self.connection;
        let (mut kinds, mut blocks, mut totals) = (HashMap::new(), BTreeMap::new(), totals::Sums::default());
        let mut counts = KindCounts::default();
        let mut sessions = session_totals::Sums::default();
        let mut store =
            connection.prepare_cached("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        for (&id, call) in &self.calls {
            let kind = match kinds.get(&call.kind) {
                Some(&kind) => kind,
                None => *kinds.entry(&call.kind).or_insert(call.kind.id(connection)?),
            };
            let Call { time, connection: key, session, forwarded, answer, ended, reason, .. } = *call;
            store.execute(params![id, time, kind, key, forwarded, answer, ended, reason, session, call.unprotected])?;
            sessions.count(call.place(), call.kind.ran, 1);
            totals.add(time, kind, 1);
            counts.add(kind, 1);
            if let Some((was, had_run)) = call.was {
                sessions.count(call.place(), had_run, -1);
                totals.add(time, was, -1);
                counts.add(was, -1);
                search::outdate(connection, id, id)?;
            } else {
                sessions.extend(session.unwrap_or(key), id, time, &call.kind.client, &call.kind.project);
            }
            let (earliest, latest) = blocks.entry(id / BLOCK).or_insert((call.time, call.time));
            (*earliest, *latest) = (call.time.min(*earliest), call.time.max(*latest));
        }
        let mut widen = connection.prepare_cached(
            "INSERT INTO blocks VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET earliest = min(earliest, ?2), latest = max(latest, ?3)",
        )?;
        for (block, (earliest, latest)) in blocks {
            widen.execute([block, earliest, latest])?;
        }
        totals.write(connection)?;
        counts.write(connection)?;
        sessions.write(connection)?;
        self.counters.write(connection)
    }
}

impl Call {
    fn stored(connection: &Connection, id: i64) -> Result<Option<Self>> {
        let mut query = connection.prepare_cached(
            "SELECT server_id, server, client, project, tool, decision, outcome, ran,
                    time, connection, forwarded, answer, ended, reason, kind, session, unprotected
             FROM calls JOIN kinds ON kinds.id = kind WHERE calls.id = ?",
        )?;
        let call = query.query_row([id], |row| {
            let kind = Kind {
                server_id: row.get(0)?,
                server: row.get(1)?,
                client: row.get(2)?,
                project: row.get(3)?,
                tool: row.get(4)?,
                decision: row.get(5)?,
                outcome: row.get(6)?,
                ran: row.get(7)?,
            };
            let (time, connection, forwarded) = (row.get(8)?, row.get(9)?, row.get(10)?);
            let (answer, ended, reason) = (row.get(11)?, row.get(12)?, row.get(13)?);
            let (session, unprotected) = (row.get(15)?, row.get(16)?);
            let was = Some((row.get(14)?, kind.ran));
            Ok(Self { time, kind, connection, session, unprotected, forwarded, answer, ended, reason, was })
        });
        Ok(call.optional()?)
    }

    fn place(&self) -> Place {
        let server = self.unprotected.as_ref().unwrap_or(&self.kind.server).clone();
        Place { session: self.session.unwrap_or(self.connection), server, unprotected: self.unprotected.is_some() }
    }

    fn rule(&mut self, ruling: &Ruling, seq: i64, time: i64) {
        (self.kind.decision, self.kind.ran) = (decision_word(ruling.decision).into(), ruling.forwards());
        self.forwarded = ruling.forwards().then_some(time);
        self.reason = ruling.message.is_some().then_some(seq);
    }
}

impl Kind {
    fn id(&self, connection: &Connection) -> Result<i64> {
        let Self { server_id, server, client, project, tool, decision, outcome, ran } = self;
        let values = params![server_id, server, client, project, tool, decision, outcome, ran];
        let mut find = connection.prepare_cached(
            "SELECT id FROM kinds
             WHERE (server_id, server, client, project, tool, decision, outcome, ran) = (?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        Ok(match find.query_row(values, |row| row.get(0)).optional()? {
            Some(id) => id,
            None => connection
                .prepare_cached("INSERT INTO kinds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)")?
                .insert(values)?,
        })
    }
}

/// How many calls each kind has gained or lost.
#[derive(Default)]
pub struct KindCounts(BTreeMap<i64, i64>);

impl KindCounts {
    pub fn add(&mut self, kind: i64, calls: i64) {
        *self.0.entry(kind).or_default() += calls;
    }

    /// A kind goes with its last call.
    pub fn write(self, connection: &Connection) -> Result<()> {
        let mut count = connection.prepare_cached("UPDATE kinds SET calls = calls + ? WHERE id = ?")?;
        let mut remove = connection.prepare_cached("DELETE FROM kinds WHERE id = ? AND calls <= 0")?;
        for (kind, calls) in self.0 {
            count.execute([calls, kind])?;
            if calls < 0 {
                remove.execute([kind])?;
            }
        }
        Ok(())
    }
}

pub fn decision_word(decision: Decision) -> &'static str {
    match decision {
        Decision::Allowed => "allowed",
        Decision::Denied => "denied",
        Decision::Limited => "limited",
        Decision::Approved => "approved",
        Decision::Rejected => "rejected",
        Decision::Unanswered => "unanswered",
    }
}

pub fn outcome_word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Ok => "ok",
        Outcome::Error => "error",
        Outcome::Cancelled => "cancelled",
        Outcome::Unknown => "unknown",
    }
}
