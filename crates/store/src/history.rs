//! Questions about the history. The index finds a call, but what is shown of it is read from the log itself.

use std::collections::HashMap;

use rusqlite::types::Value;
use rusqlite::{Connection, Row, params, params_from_iter};
use toolbooth_api::{Call, CallDetail, ListCalls, Verified};

use crate::index::{HOUR, word};
use crate::log::Record;
use crate::{Error, Result, Store};

const MAX_PAGE: u32 = 1000;

const CALLS: &str = "
    SELECT calls.id, calls.time, made.record, made.payload, answer.record, ended.record, ended.time - forwarded
    FROM calls
    JOIN events AS made ON made.seq = calls.id
    LEFT JOIN events AS answer ON answer.seq = calls.answer
    LEFT JOIN events AS ended ON ended.seq = calls.ended";

impl Store {
    pub async fn calls(&self, filter: ListCalls) -> Result<Vec<Call>> {
        self.read_history(move |connection| {
            let text = |text: Option<String>| text.map(Value::Text);
            let conditions = [
                ("calls.id < ?", filter.before.map(Value::Integer)),
                ("server = ?", text(filter.server)),
                ("client = ?", text(filter.client)),
                ("project = ?", text(filter.project)),
                ("tool = ?", text(filter.tool)),
                ("decision = ?", text(filter.decision.map(|decision| word(decision).into()))),
            ];
            let (conditions, values): (Vec<_>, Vec<_>) =
                conditions.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
            let conditions: String = conditions.iter().flat_map(|condition| [" AND ", condition]).collect();
            let limit = filter.limit.unwrap_or(100).min(MAX_PAGE);
            let mut query =
                connection.prepare(&format!("{CALLS} WHERE TRUE{conditions} ORDER BY calls.id DESC LIMIT {limit}"))?;
            query.query_and_then(params_from_iter(values), call)?.collect()
        })
        .await
    }

    pub async fn call(&self, id: i64) -> Result<Option<CallDetail>> {
        self.read_history(move |connection| {
            let mut query = connection.prepare(&format!("{CALLS} WHERE calls.id = ?"))?;
            let Some(call) = query.query_and_then([id], call)?.next().transpose()? else { return Ok(None) };
            let result = "SELECT payload FROM calls LEFT JOIN events ON seq = ended WHERE id = ?";
            Ok(Some(CallDetail { call, result: connection.query_row(result, [id], |row| row.get(0))? }))
        })
        .await
    }

    /// How often each of a server's tools was called, from the start of that time's hour.
    pub async fn calls_by_tool(&self, server_id: String, since: i64) -> Result<HashMap<String, u64>> {
        self.read_history(move |connection| {
            let mut query = connection
                .prepare("SELECT tool, sum(calls) FROM totals WHERE hour >= ? AND server_id = ? GROUP BY tool")?;
            let rows = query
                .query_map(params![since / HOUR, server_id], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
        .await
    }

    pub async fn verify(&self) -> Result<Verified> {
        self.read_history(crate::log::verify).await
    }

    async fn read_history<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // On a full disk the index cannot catch up, but what it holds is still worth reading.
        let _ = self.drain().await;
        self.read(query).await
    }
}

fn call(row: &Row) -> Result<Call> {
    let id = row.get(0)?;
    let record = |column| -> Result<Option<Record>> {
        Ok(row.get::<_, Option<String>>(column)?.map(|text| serde_json::from_str(&text)).transpose()?)
    };
    let Some(Record::Call(call)) = record(2)? else {
        return Err(Error::Database(format!("record {id} is not a call")));
    };
    let ruling = match record(4)? {
        Some(Record::Answer { ruling, .. }) => ruling,
        _ => call.ruling,
    };
    let outcome = match record(5)? {
        Some(Record::Outcome { outcome, .. }) => Some(outcome),
        _ => None,
    };
    Ok(Call {
        id,
        time: row.get(1)?,
        server: call.server,
        client: call.client,
        project: call.project,
        connection: call.connection,
        method: call.method,
        tool: call.tool,
        arguments: row.get::<_, Option<String>>(3)?.unwrap_or_else(|| "null".into()),
        cut: call.cut,
        decision: ruling.decision,
        waiting: false,
        observed: ruling.observed,
        rule: ruling.rule,
        message: ruling.message,
        revision: Some(ruling.revision),
        outcome,
        duration: row.get(6)?,
    })
}
