//! Questions about the history. The index finds a call, but what is shown of it is read from the log itself.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, Row};
use toolbooth_core::history::{Call, CallDetail, FilterValues, FollowCalls, Followed, ListCalls, Verified};
use toolbooth_core::{Decision, Outcome};

use crate::filter::{self, Among};
use crate::log::{Record, record_in};
use crate::writer::Depth;
use crate::{Error, Result, Store, keys};

/// How many events one reply to `follow` covers.
const FOLLOWED: i64 = 1000;
const MAX_VALUES: usize = 1000;
const UNREADABLE: &str = "The record of this call is missing or cannot be read. Verifying the history says which.";

/// Where a call came from, and where it went.
#[derive(Debug, PartialEq)]
pub struct Origin {
    pub server_id: String,
    pub client: String,
    pub connection: String,
    /// It was allowed, approved or observed.
    pub forwarded: bool,
}

impl Store {
    pub async fn calls(&self, filter: ListCalls) -> Result<Vec<Call>> {
        self.calls_except(filter, Vec::new()).await
    }

    /// Leaves out the calls with these ids, and still fills the page.
    pub async fn calls_except(&self, filter: ListCalls, except: Vec<i64>) -> Result<Vec<Call>> {
        let (depth, is_partial) = (depth(&filter), filter.partial == Some(true));
        let query = move |connection: &Connection| page(connection, &filter, Among { only: None, except: &except });
        if is_partial { self.read(query).await } else { self.read_history(depth, query).await }
    }

    /// How many calls `calls_except` has on all its pages, and whether there are too many to count.
    pub async fn count(&self, filter: ListCalls, except: Vec<i64>) -> Result<(u64, bool)> {
        self.read_history(depth(&filter), move |connection| filter::count(connection, &filter, &except)).await
    }

    /// As `calls_except`, with their results.
    pub async fn details(&self, filter: ListCalls, except: Vec<i64>) -> Result<Vec<CallDetail>> {
        self.read_history(depth(&filter), move |connection| {
            let calls = page(connection, &filter, Among { except: &except, ..Default::default() })?;
            calls.into_iter().map(|call| detail(connection, call)).collect()
        })
        .await
    }

    pub async fn call(&self, id: i64) -> Result<Option<CallDetail>> {
        let caught_up = self.catch_up_for_reading(Depth::Index).await;
        let reading =
            self.read(move |connection| read(connection, id)?.map(|call| detail(connection, call)).transpose());
        let found = reading.await?;
        // Nothing that the index lacks can be about a call that has ended, or that was refused for good.
        let is_whole = found.as_ref().is_some_and(|CallDetail { call, .. }| match call.outcome {
            Some(outcome) => outcome != Outcome::Unknown,
            None => {
                !call.observed && matches!(call.decision, Decision::Denied | Decision::Limited | Decision::Rejected)
            }
        });
        if is_whole { Ok(found) } else { caught_up.map(|_| found) }
    }

    /// It reads the log where the index is behind, so it waits for nothing.
    pub async fn origin(&self, id: i64) -> Result<Option<Origin>> {
        self.read(move |connection| {
            let record = "SELECT record FROM events WHERE seq = ?";
            let record = connection.query_row(record, [id], |row| Ok(record_in(row, 0))).optional()?.flatten();
            let Some(Record::Call(call)) = record else { return Ok(None) };
            let was_asked = call.ruling.decision == Decision::Unanswered;
            let forwarded = call.ruling.forwards() || (was_asked && was_approved(connection, id)?);
            Ok(Some(Origin { server_id: call.server_id, client: call.client, connection: call.connection, forwarded }))
        })
        .await
    }

    pub async fn follow(&self, FollowCalls { filter, cursor }: FollowCalls) -> Result<Followed> {
        let end = self.catch_up_for_reading(Depth::Index).await?;
        let from = cursor.unwrap_or(end).clamp(0, end);
        let cursor = end.min(from + FOLLOWED);
        self.read(move |connection| {
            let mut settled = Vec::new();
            let mut events = connection.prepare("SELECT seq, record FROM events WHERE seq > ? AND seq <= ?")?;
            let mut rows = events.query([from, cursor])?;
            while let Some(row) = rows.next()? {
                settled.extend(record_in(row, 1).zip(row.get(0).ok()).and_then(|(record, seq)| settles(&record, seq)));
            }
            let filter = ListCalls { limit: Some(FOLLOWED as u32), ..filter };
            let mut calls = page(connection, &filter, Among { only: Some(&settled), ..Default::default() })?;
            calls.sort_by_cached_key(|call| settled.iter().position(|&id| id == call.id));
            Ok(Followed { calls, cursor, more: cursor < end })
        })
        .await
    }

    /// These are only suggestions, so they come from what the index holds.
    pub async fn filter_values(&self, server: Option<String>) -> Result<FilterValues> {
        self.read_indexed(move |connection| {
            let mut query = connection
                .prepare("SELECT server, client, project, iif(server = ifnull(?, server), tool, '') FROM kinds")?;
            let (mut rows, mut columns) = (query.query([server])?, <[BTreeSet<String>; 4]>::default());
            while let Some(row) = rows.next()? {
                for (column, values) in columns.iter_mut().enumerate() {
                    let value = row.get_ref(column)?.as_str().unwrap_or_default();
                    if !value.is_empty() && !values.contains(value) {
                        values.insert(value.into());
                    }
                    if values.len() > MAX_VALUES {
                        values.pop_last();
                    }
                }
            }
            let [servers, clients, projects, tools] = columns.map(Vec::from_iter);
            Ok(FilterValues { servers, clients, projects, tools })
        })
        .await
    }

    pub async fn verify(&self) -> Result<Verified> {
        // It walks the log itself, to its end, however far the index has got.
        self.read_indexed(crate::verify::verify).await
    }

    /// Fails rather than leave out anything that was recorded before it began.
    pub(crate) async fn read_history<T: Send + 'static>(
        &self,
        depth: Depth,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.catch_up_for_reading(depth).await?;
        self.read(query).await
    }

    /// Reads what the index holds, even if that cannot catch up.
    pub(crate) async fn read_indexed<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _ = self.catch_up(Depth::Index).await;
        self.read(query).await
    }

    async fn catch_up_for_reading(&self, depth: Depth) -> Result<i64> {
        self.catch_up(depth).await.map_err(|cause| match cause {
            Error::Damaged(_) | Error::Gone => cause,
            _ => Error::Behind(cause.into()),
        })
    }
}

fn depth(filter: &ListCalls) -> Depth {
    if filter::search_text(filter).is_some() { Depth::Search } else { Depth::Index }
}

fn was_approved(connection: &Connection, id: i64) -> Result<bool> {
    let mut query = connection.prepare(
        "SELECT record FROM events WHERE seq = (SELECT answer FROM calls WHERE id = ?1)
         UNION ALL SELECT record FROM events WHERE seq > (SELECT max(indexed, ?1) FROM progress)",
    )?;
    for record in query.query_map([id], |row| Ok(record_in(row, 0)))? {
        if matches!(record?, Some(Record::Answer { call, ruling, .. }) if call == id && ruling.forwards()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The call that nothing more will happen to after this record.
fn settles(record: &Record, seq: i64) -> Option<i64> {
    match record {
        Record::Call(call) if !call.ruling.forwards() && call.ruling.decision != Decision::Unanswered => Some(seq),
        Record::Answer { call, ruling, .. } if !ruling.forwards() => Some(*call),
        Record::Outcome { call, .. } => Some(*call),
        _ => None,
    }
}

pub fn page(connection: &Connection, filter: &ListCalls, among: Among) -> Result<Vec<Call>> {
    filter::find(connection, filter, among)?.into_iter().filter_map(|id| read(connection, id).transpose()).collect()
}

pub fn detail(connection: &Connection, call: Call) -> Result<CallDetail> {
    let mut query = connection.prepare_cached("SELECT payload FROM calls JOIN events ON seq = ended WHERE id = ?")?;
    let result = query.query_row([call.id], |row| text(row, 0)).optional()?.flatten();
    // One that came after the call was forgotten is about to be erased.
    Ok(CallDetail { result: result.filter(|_| !call.forgotten), call })
}

pub fn read(connection: &Connection, id: i64) -> Result<Option<Call>> {
    let mut query = connection.prepare_cached(
        "SELECT made.time, made.record, made.payload, answer.record, ended.record, ended.time - forwarded,
                calls.id IN (SELECT call FROM forgotten)
         FROM calls
         LEFT JOIN events AS made ON made.seq = calls.id
         LEFT JOIN events AS answer ON answer.seq = calls.answer
         LEFT JOIN events AS ended ON ended.seq = calls.ended
         WHERE calls.id = ?",
    )?;
    let mut rows = query.query([id])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let Some(Record::Call(call)) = record_in(row, 1) else { return unreadable(connection, id) };
    let session = call.session_id();
    let ruling = match record_in(row, 3) {
        Some(Record::Answer { ruling, .. }) => ruling,
        _ => call.ruling,
    };
    let outcome = match record_in(row, 4) {
        Some(Record::Outcome { outcome, .. }) => Some(outcome),
        _ => None,
    };
    let arguments = text(row, 2)?;
    Ok(Some(Call {
        id,
        time: row.get(0)?,
        server: call.server,
        client: call.client,
        project: call.project,
        connection: call.connection,
        session,
        method: call.method,
        tool: call.tool,
        client_tool: call.client_tool,
        unprotected: call.unprotected,
        hosts: call.hosts,
        cut: call.cut || arguments.is_none(),
        arguments: arguments.unwrap_or_else(|| "null".into()),
        forgotten: row.get(6)?,
        decision: ruling.decision,
        waiting: false,
        observed: ruling.observed,
        rule: ruling.rule,
        message: ruling.message,
        revision: Some(ruling.revision),
        outcome,
        duration: row.get::<_, Option<i64>>(5)?.map(|duration| duration.max(0)),
    }))
}

/// What the index knows of a call, so that a list never leaves one out in silence.
fn unreadable(connection: &Connection, id: i64) -> Result<Option<Call>> {
    let query = "SELECT time, server, client, nullif(project, ''), tool, decision, outcome, ran,
                        ifnull(session, connection), unprotected
                 FROM calls JOIN kinds ON kinds.id = kind WHERE calls.id = ?";
    let call = connection.query_row(query, [id], |row| {
        let word = |column| row.get::<_, String>(column).map(serde_json::Value::from);
        let decision = serde_json::from_value(word(5)?).unwrap_or(Decision::Unanswered);
        Ok(Call {
            id,
            time: row.get(0)?,
            server: row.get(1)?,
            client: row.get(2)?,
            project: row.get(3)?,
            connection: String::new(),
            session: keys::id_of(row.get(8)?),
            method: String::new(),
            tool: row.get(4)?,
            client_tool: None,
            unprotected: row.get(9)?,
            hosts: Vec::new(),
            arguments: "null".into(),
            cut: true,
            forgotten: false,
            decision,
            waiting: false,
            observed: row.get(7)? && !matches!(decision, Decision::Allowed | Decision::Approved),
            rule: None,
            message: Some(UNREADABLE.into()),
            revision: None,
            outcome: serde_json::from_value(word(6)?).ok(),
            duration: None,
        })
    });
    Ok(call.optional()?)
}

fn text(row: &Row, column: usize) -> rusqlite::Result<Option<String>> {
    Ok(row.get_ref(column)?.as_bytes().ok().map(|bytes| String::from_utf8_lossy(bytes).into()))
}
