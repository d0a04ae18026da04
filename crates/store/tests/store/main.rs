//! The store, on real SQLite files.

mod damage;
mod forgetting;
mod log;
mod outbox;
mod queries;
mod retention;
mod sessions;

use std::path::PathBuf;

use serde_json::Value;
use toolbooth_core::{Decision, Outcome, Redacted};
use toolbooth_policy::Charge;
use toolbooth_store::{CallRecord, Event, Record, Ruling, Store, now};

struct Scratch {
    store: Store,
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        Self { store: Store::open(&path).unwrap().0, path, _folder: folder }
    }

    /// A call that is denied if it has no result.
    async fn add(&self, tool: &str, arguments: &str, result: Option<&str>) -> i64 {
        let decision = if result.is_some() { Decision::Allowed } else { Decision::Denied };
        let made = Event { payload: payload(arguments), ..call(tool, ruling(decision, vec![])) };
        let id = self.store.appended(made).await.unwrap();
        result.inspect(|result| self.end(id, Outcome::Ok, result));
        id
    }

    fn end(&self, call: i64, outcome: Outcome, result: &str) {
        let record = Record::Outcome { call, outcome, refunds: vec![] };
        self.store.append_soon(Event { record, payload: payload(result) });
    }

    async fn ids(&self, filter: Value) -> Vec<i64> {
        self.store.calls(serde_json::from_value(filter).unwrap()).await.unwrap().iter().map(|call| call.id).collect()
    }

    /// How many parts the search index has, once it has caught up.
    async fn parts(&self) -> i64 {
        self.ids(serde_json::json!({"search": "any"})).await;
        let connection = rusqlite::Connection::open(&self.path).unwrap();
        connection.query_row("SELECT count(*) FROM parts", [], |row| row.get(0)).unwrap()
    }

    /// Goes behind the store's back.
    fn execute(&self, statements: &str) {
        rusqlite::Connection::open(&self.path).unwrap().execute_batch(statements).unwrap();
    }
}

fn charge(amount: i128) -> Charge {
    Charge { key: "k".into(), bucket: 7, expires: now() + 600_000, amount, refill: false }
}

fn ruling(decision: Decision, charges: Vec<Charge>) -> Ruling {
    Ruling { decision, observed: false, rule: None, message: None, revision: 1, charges }
}

fn call(tool: &str, ruling: Ruling) -> Event {
    let record = CallRecord {
        session: None,
        client_tool: None,
        unprotected: None,
        hosts: Vec::new(),
        server_id: "id".into(),
        server: "s".into(),
        client: "c".into(),
        project: None,
        connection: "n".into(),
        method: "tools/call".into(),
        tool: tool.into(),
        cut: false,
        ruling,
    };
    Event { record: Record::Call(record.into()), payload: payload(r#"{"n":1}"#) }
}

fn payload(text: impl Into<String>) -> Option<Redacted> {
    Some(Redacted::assume(text.into()))
}
