use rusqlite::Connection;
use serde_json::json;
use toolbooth_core::Decision;
use toolbooth_core::history::ListCalls;
use toolbooth_store::{Event, Record, Retention, Store, now};

use crate::{Scratch, call, charge, payload, ruling};

impl Scratch {
    async fn prune(&self, since: i64, bytes: u64) {
        for _ in 0..10_000 {
            if !self
                .store
                .prune(Retention { since, age: 0, bytes: bytes as i64, waiting: None, is_sending: false })
                .await
                .unwrap()
            {
                return assert_eq!(self.store.verify().await.unwrap().fault, None);
            }
        }
        panic!("pruning never ends");
    }

    /// What the file and its write-ahead log take.
    async fn size(&self) -> u64 {
        self.store.drain().await.unwrap();
        ["db", "db-wal"]
            .iter()
            .map(|name| self.path.with_file_name(name).metadata().map_or(0, |file| file.len()))
            .sum::<u64>()
    }

    /// How many calls were refused, how many ran and are whole, and how many ran and lost their arguments.
    async fn census(&self) -> [usize; 3] {
        let mut counts = [0; 3];
        for call in self.store.calls(ListCalls { limit: Some(1000), ..Default::default() }).await.unwrap() {
            counts[if call.decision == Decision::Denied { 0 } else { 1 + usize::from(call.cut) }] += 1;
        }
        counts
    }
}

#[tokio::test]
async fn size_takes_refused_calls_then_payloads_then_records_and_frees_the_room() {
    let scratch = Scratch::new();
    let charged = scratch.store.appended(call("charged", ruling(Decision::Allowed, vec![charge(3)]))).await.unwrap();
    let waiting = scratch.store.appended(call("waiting", ruling(Decision::Unanswered, vec![]))).await.unwrap();
    for number in 0..900 {
        let text = |kind| json!({"text": format!("{kind}{number} {}", "filler ".repeat(300))}).to_string();
        let id = scratch.add("tool", &text("asked"), (number % 3 != 0).then(|| text("got")).as_deref()).await;
        // A query has the results written. Otherwise the machine's speed decides how many of them come after the
        // calls that are spared, and are spared with them.
        if number % 5 == 4 {
            assert!(scratch.store.call(id).await.unwrap().is_some());
        }
    }
    let found = async |word: &str| scratch.ids(json!({"search": format!("{word} ")})).await.len();
    assert_eq!([found("asked0").await, found("asked1").await, found("got1").await], [1; 3]);
    scratch.size().await;
    let full = scratch.path.metadata().unwrap().len();
    scratch.prune(0, full).await;
    assert_eq!(scratch.census().await, [300, 602, 0]);

    scratch.prune(0, full - 100_000).await;
    let [refused, whole, _] = scratch.census().await;
    assert!(refused < 300 && whole == 602 && found("asked0").await == 0, "{refused} {whole}");

    scratch.prune(0, full / 3).await;
    let [refused, whole, stripped] = scratch.census().await;
    assert!(refused < 20 && whole > 20 && stripped > 300 && whole + stripped == 602, "{refused} {whole} {stripped}");
    assert_eq!(
        [found("asked1").await, found("got1").await, found("got899").await, found("waiting").await],
        [0, 0, 1, 1]
    );
    assert!(scratch.size().await < full / 3 + 150_000);
    assert_eq!(scratch.ids(json!({"before": 3})).await, [waiting, charged]);

    scratch.prune(0, 350_000).await;
    let [_, whole, stripped] = scratch.census().await;
    assert!(whole > 0 && (1..500).contains(&stripped) && scratch.size().await < 500_000, "{whole} {stripped}");
    assert_eq!(scratch.store.filter_values(None).await.unwrap().tools, ["tool"]);

    // Less than an empty database takes.
    scratch.prune(0, 1).await;
    assert_eq!(scratch.census().await, [0; 3]);
    assert_eq!(Store::open(&scratch.path).unwrap().1.counters[0].amount, 3);
}

#[tokio::test]
async fn calls_that_go_on_meanwhile_do_not_keep_pruning_from_the_records() {
    let scratch = Scratch::new();
    let add = async || {
        let ran = scratch.add("ran", "{}", Some("done")).await;
        scratch.add("refused", "{}", None).await;
        ran
    };
    let first = add().await;
    for _ in 0..2000 {
        add().await;
    }
    // Before each slice there is a new refused call to take, and a new payload.
    for _ in 0..150 {
        add().await;
        scratch
            .store
            .prune(Retention { since: 0, age: 0, bytes: 600_000, waiting: None, is_sending: false })
            .await
            .unwrap();
    }
    assert!(scratch.store.call(first).await.unwrap().is_none());
    assert!(scratch.size().await < 800_000);
    assert_eq!(scratch.store.verify().await.unwrap().fault, None);
}

#[tokio::test]
async fn the_search_index_forgets_what_is_pruned_and_its_thinned_parts_join() {
    let scratch = Scratch::new();
    let mut ran = Vec::new();
    for number in 0..60 {
        let arguments = format!("forgettable{number} {}", " ".repeat(100_000));
        ran.push(scratch.add("kept", &arguments, Some(if number < 50 { "ephemeral" } else { "done" })).await);
        let refused = scratch.add("unwanted", "{}", None).await;
        // A query has the result written now, and not among those of later calls.
        assert!(scratch.store.call(refused).await.unwrap().is_some());
    }
    let holds = |text: &str| {
        let count = "SELECT count(*) FROM terms WHERE instr(entries, CAST(? AS BLOB))";
        Connection::open(&scratch.path).unwrap().query_row(count, [text], |row| row.get::<_, i64>(0)).unwrap() > 0
    };
    let words = ["forgettable", "ephemeral", "unwanted", "kept"];
    assert!(scratch.parts().await >= 9 && words.map(holds) == [true; 4]);
    // What is left is in the newest calls, which are in no part.
    scratch.prune(0, 600_000).await;
    assert_eq!((scratch.parts().await, words.map(holds)), (1, [false, false, false, true]));
    assert_eq!(scratch.ids(json!({"search": "kept", "after": 0})).await, ran);
}

#[tokio::test]
async fn age_takes_the_oldest_and_the_chain_goes_on() {
    let scratch = Scratch::new();
    for _ in 0..700 {
        scratch.add("old", "{}", Some("done")).await;
    }
    scratch.store.drain().await.unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2));
    let since = now();
    let kept = scratch.add("new", "{}", None).await;
    scratch.store.drain().await.unwrap();
    scratch.execute("UPDATE events SET time = time * 2 WHERE seq = 1");
    scratch.prune(since, u64::MAX >> 1).await;
    assert_eq!((scratch.ids(json!({})).await, scratch.ids(json!({"search": "old"})).await), (vec![kept], vec![]));
    assert_eq!(scratch.ids(json!({"since": since})).await, [kept]);
    assert_eq!(scratch.store.filter_values(None).await.unwrap().tools, ["new"]);
    scratch.store.drain().await.unwrap();
    let (store, _) = Store::open(&scratch.path).unwrap();
    store.append_soon(Event { record: Record::Note { what: "Later.".into(), by: None }, payload: None });
    assert_eq!(store.verify().await.unwrap().fault, None);
}

#[tokio::test]
async fn after_pruning_verify_still_names_the_first_record_that_was_touched() {
    // Records 2 and 4 are pruned, and so is the payload of 1; 6 and later say so.
    let forged = r#"UPDATE events SET record = replace(record, '"first":4,"last":4', '"first":3,"last":4')"#;
    for (change, fault) in [
        ("DELETE FROM events WHERE seq = 1", "Record 1 is missing."),
        ("DELETE FROM events WHERE seq = 3", "Record 3 is missing."),
        ("DELETE FROM events WHERE seq = 5; INSERT INTO gaps VALUES (5, 6)", "Record 5 is missing."),
        (
            &format!("DELETE FROM events WHERE seq = 3; {forged}; UPDATE gaps SET first = 3 WHERE first = 4"),
            "Record 3 is missing.",
        ),
        ("UPDATE events SET time = 0 WHERE seq = 3", "Record 3 was altered."),
        ("UPDATE events SET payload = '{}' WHERE seq = 1", "The arguments or result in record 1 were altered."),
        ("UPDATE events SET payload = NULL WHERE seq = 5", "The arguments or result in record 5 were altered."),
        ("DELETE FROM events WHERE seq = 6", "Record 2 is missing."),
        (r#"UPDATE events SET record = replace(record, '"payloads":1', '"payloads":5')"#, "Record 8 was altered."),
    ] {
        let scratch = Scratch::new();
        for (decision, length) in [(true, 900_000), (false, 200_000), (true, 9), (false, 200_000), (true, 9)] {
            let made = call("a", ruling(if decision { Decision::Allowed } else { Decision::Denied }, vec![]));
            scratch.store.appended(Event { payload: payload("x".repeat(length)), ..made }).await.unwrap();
        }
        scratch.prune(0, 500_000).await;
        assert_eq!(scratch.census().await, [0, 2, 1]);
        scratch.execute(change);
        assert_eq!(scratch.store.verify().await.unwrap().fault.as_deref(), Some(fault), "{change}");
    }
}

#[tokio::test]
async fn a_record_that_is_no_longer_text_does_not_stop_pruning() {
    let scratch = Scratch::new();
    for _ in 0..100 {
        scratch.add("tool", &" ".repeat(20_000), Some("done")).await;
    }
    scratch.store.drain().await.unwrap();
    let altering = "UPDATE events SET record = CAST(x'ff' AS TEXT) WHERE seq = 2";
    Connection::open(&scratch.path).unwrap().execute(altering, []).unwrap();
    while scratch
        .store
        .prune(Retention { since: 0, age: 0, bytes: 1_000_000, waiting: None, is_sending: false })
        .await
        .unwrap()
    {}
    assert!(scratch.size().await < 1_200_000);
    assert!(scratch.store.verify().await.unwrap().fault.is_some());
}
