use std::path::Path;

use rusqlite::Connection;
use toolbooth_core::history::ListCalls;
use toolbooth_core::{Decision, Outcome};
use toolbooth_store::{Error, Event, Record, Store, now};

use crate::{Scratch, call, charge, ruling};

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
    let forget = "DELETE FROM calls; DELETE FROM tool_totals; DELETE FROM counters; UPDATE progress SET indexed = 0";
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
        ("UPDATE events SET payload = NULL WHERE seq = 1", "The arguments or result in record 1 were altered."),
        ("DELETE FROM calls WHERE id = 2", "Record 2 was taken off the list of calls."),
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

#[tokio::test]
async fn a_note_is_in_the_chain_and_is_no_call() {
    let scratch = Scratch::new();
    let record = Record::Note { what: "The lock was turned off.".into(), by: None };
    scratch.store.append_soon(Event { record, payload: None });
    assert!(scratch.ids(serde_json::json!({})).await.is_empty());
    scratch.execute("UPDATE events SET record = replace(record, 'off', 'on')");
    assert_eq!(scratch.store.verify().await.unwrap().fault.as_deref(), Some("Record 1 was altered."));
}

#[tokio::test]
async fn the_clock_outlives_a_restart_whichever_way_the_wall_clock_jumped() {
    const HOUR: i64 = 3_600_000;
    let scratch = Scratch::new();
    let hours_ahead = |store: &Store| (store.clock() - now() + HOUR / 2).div_euclid(HOUR);
    assert_eq!(hours_ahead(&scratch.store), 0);
    scratch.store.appended(call("a", ruling(Decision::Denied, vec![charge(1)]))).await.unwrap();
    scratch.store.drain().await.unwrap();
    let reopened = |shift: i64| {
        let change = format!("origin = origin + {shift}, reached = reached + {shift}");
        scratch.execute(&format!("UPDATE clock SET {change}; UPDATE counters SET expires = expires + {shift}"));
        let (store, catalogue) = Store::open(&scratch.path).unwrap();
        (hours_ahead(&store), catalogue.counters.len())
    };
    // Moving everything that is stored one way is the same as moving the wall clock the other.
    if cfg!(target_os = "linux") {
        assert_eq!(reopened(-48 * HOUR), (-48, 1));
    }
    assert!(matches!(reopened(96 * HOUR), (48.., 1)));
}
