//! Questions about the history. The index finds a call, but what is shown of it is read from the log itself.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, Row};
use toolbooth_api::{Call, CallDetail, Decision, FilterValues, FollowCalls, Followed, ListCalls, Verified};

use crate::filter::{self, Among};
use crate::log::{Record, record_in};
use crate::writer::Depth;
use crate::{Result, Store};

/// How many events one reply to `follow` covers.
const FOLLOWED: i64 = 1000;
const MAX_VALUES: usize = 1000;

impl Store {
    pub async fn calls(&self, filter: ListCalls) -> Result<Vec<Call>> {
        self.calls_except(filter, Vec::new()).await
    }

    /// Leaves out the calls with these ids, and still fills the page.
    pub async fn calls_except(&self, filter: ListCalls, except: Vec<i64>) -> Result<Vec<Call>> {
        self.read_history(depth(&filter), move |connection| {
            page(connection, &filter, Among { except: &except, ..Default::default() })
        })
        .await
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
        self.read_history(Depth::Index, move |connection| {
            read(connection, id)?.map(|call| detail(connection, call)).transpose()
        })
        .await
    }

    pub async fn follow(&self, FollowCalls { filter, cursor }: FollowCalls) -> Result<Followed> {
        let end = self.catch_up(Depth::Index).await?;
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

    pub async fn filter_values(&self, server: Option<String>) -> Result<FilterValues> {
        self.read_history(Depth::Index, move |connection| {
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
        self.read_history(Depth::Index, crate::verify::verify).await
    }

    pub(crate) async fn read_history<T: Send + 'static>(
        &self,
        depth: Depth,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // On a full disk the index cannot catch up, but what it holds is still worth reading.
        let _ = self.catch_up(depth).await;
        self.read(query).await
    }
}

fn depth(filter: &ListCalls) -> Depth {
    if filter::search_text(filter).is_some() { Depth::Search } else { Depth::Index }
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

fn detail(connection: &Connection, call: Call) -> Result<CallDetail> {
    let mut query = connection.prepare_cached("SELECT payload FROM calls JOIN events ON seq = ended WHERE id = ?")?;
    let result = query.query_row([call.id], |row| text(row, 0)).optional()?.flatten();
    Ok(CallDetail { call, result })
}

/// Nothing, if its record is gone or cannot be read; `verify` says which.
fn read(connection: &Connection, id: i64) -> Result<Option<Call>> {
    let mut query = connection.prepare_cached(
        "SELECT made.time, made.record, made.payload, answer.record, ended.record, ended.time - forwarded
         FROM calls
         JOIN events AS made ON made.seq = calls.id
         LEFT JOIN events AS answer ON answer.seq = calls.answer
         LEFT JOIN events AS ended ON ended.seq = calls.ended
         WHERE calls.id = ?",
    )?;
    let mut rows = query.query([id])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let Some(Record::Call(call)) = record_in(row, 1) else { return Ok(None) };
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
        method: call.method,
        tool: call.tool,
        cut: call.cut || arguments.is_none(),
        arguments: arguments.unwrap_or_else(|| "null".into()),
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

fn text(row: &Row, column: usize) -> rusqlite::Result<Option<String>> {
    Ok(row.get_ref(column)?.as_bytes().ok().map(|bytes| String::from_utf8_lossy(bytes).into()))
}
