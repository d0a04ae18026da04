use std::path::Path;

use rusqlite::Connection;
use toolbooth_api::{Decision, ListCalls, Outcome};
use toolbooth_policy::Charge;
use toolbooth_store::{CallRecord, Error, Event, Record, Ruling, Store, now};

fn charge(amount: i128) -> Charge {
    Charge { key: "k".into(), bucket: 7, expires: now() + 600_000, amount, refill: false }
}

fn ruling(decision: Decision, charges: Vec<Charge>) -> Ruling {
    Ruling { decision, observed: false, rule: None, message: None, revision: 1, charges }
}

fn call(tool: &str, ruling: Ruling) -> Event {
    let record = CallRecord {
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
    Event { record: Record::Call(record.into()), payload: Some(r#"{"n":1}"#.into()) }
}

async fn three_calls(path: &Path) -> Store {
    let (store, _) = Store::open(path).unwrap();
    for tool in ["a", "b", "c"] {
        store.appended(call(tool, ruling(Decision::Denied, vec![]))).await.unwrap();
    }
    store.drain().await.unwrap();
    store
}

#[tokio::test]
async fn counters_and_open_calls_are_recovered_from_the_log_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let (store, _) = Store::open(&path).unwrap();
    let refunded = store.appended(call("a", ruling(Decision::Allowed, vec![charge(5)]))).await.unwrap();
    let asked = store.appended(call("b", ruling(Decision::Unanswered, vec![]))).await.unwrap();
    for record in [
        Record::Outcome { call: refunded, outcome: Outcome::Error, refunds: vec![charge(-5)] },
        Record::Answer { call: asked, ruling: ruling(Decision::Approved, vec![charge(1 << 100)]), by: None },
    ] {
        store.appended(Event { record, payload: None }).await.unwrap();
    }
    // As a kill would leave it: nothing indexed yet.
    let copy = folder.path().join("copy");
    let source = Connection::open(&path).unwrap();
    source.execute("VACUUM INTO ?", [copy.to_str().unwrap()]).unwrap();
    let forget = "DELETE FROM calls; DELETE FROM totals; DELETE FROM counters; UPDATE progress SET indexed = 0";
    Connection::open(&copy).unwrap().execute_batch(forget).unwrap();

    let (store, catalogue) = Store::open(&copy).unwrap();
    assert_eq!(catalogue.counters.iter().map(|charge| charge.amount).collect::<Vec<_>>(), [1 << 100]);
    let calls = store.calls(ListCalls::default()).await.unwrap();
    let seen: Vec<_> = calls.iter().map(|call| (call.decision, call.outcome)).collect();
    assert_eq!(seen, [(Decision::Approved, Some(Outcome::Unknown)), (Decision::Allowed, Some(Outcome::Error))]);
    assert_eq!(store.calls_by_tool("id".into(), 0).await.unwrap()["b"], 1);
    assert_eq!(store.verify().await.unwrap().fault, None);
}

#[tokio::test]
async fn verify_names_the_first_record_that_was_touched() {
    for (change, fault) in [
        ("UPDATE events SET record = replace(record, 'denied', 'allowed') WHERE seq = 2", "Record 2 was altered."),
        ("UPDATE events SET time = 0 WHERE seq = 3", "Record 3 was altered."),
        ("UPDATE events SET payload = '{}' WHERE seq >= 2", "The arguments or result in record 2 were altered."),
        ("DELETE FROM events WHERE seq = 1", "Record 1 is missing."),
        ("DELETE FROM events WHERE seq = 3", "Record 3 and all after it are missing."),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let store = three_calls(&folder.path().join("db")).await;
        Connection::open(folder.path().join("db")).unwrap().execute(change, []).unwrap();
        assert_eq!(store.verify().await.unwrap().fault.as_deref(), Some(fault));
    }
}

#[tokio::test]
async fn pages_and_filters_take_their_values_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let store = three_calls(&folder.path().join("db")).await;
    let tools = async |filter| store.calls(filter).await.unwrap().into_iter().map(|call| call.tool).collect::<Vec<_>>();
    assert_eq!(tools(ListCalls { before: Some(3), limit: Some(1), ..Default::default() }).await, ["b"]);
    assert_eq!(tools(ListCalls { tool: Some("a".into()), ..Default::default() }).await, ["a"]);
    assert!(tools(ListCalls { tool: Some("' OR ''='".into()), ..Default::default() }).await.is_empty());
}

#[test]
fn the_table_that_calls_wait_for_has_no_index_or_trigger() {
    let folder = tempfile::tempdir().unwrap();
    Store::open(&folder.path().join("db")).unwrap();
    let query = "SELECT group_concat(type) FROM sqlite_schema WHERE tbl_name = 'events'";
    let found: String =
        Connection::open(folder.path().join("db")).unwrap().query_row(query, [], |row| row.get(0)).unwrap();
    assert_eq!(found, "table");
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    Connection::open(&path).unwrap().execute_batch("CREATE TABLE future (x); PRAGMA user_version = 999").unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(matches!(Store::open(&path), Err(Error::TooNew)));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}
