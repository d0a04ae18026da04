use rusqlite::Connection;
use serde_json::json;
use toolbooth_core::history::GetOverview;
use toolbooth_core::{Decision, Outcome};
use toolbooth_store::{Error, Event, Record, Retention, Ruling};

use crate::{Scratch, call, payload, ruling};

impl Scratch {
    /// Whether any of the database's files holds the text. Another process looks, so that SQLite keeps its locks.
    fn holds(&self, text: &str) -> bool {
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rqaF", text]).arg(self.path.parent().unwrap()).status().unwrap().success()
    }

    async fn forget(&self, id: i64) {
        assert!(self.store.forget(id, Some("tester".into())).await.unwrap().is_some());
    }

    async fn fault(&self) -> Option<String> {
        self.store.verify().await.unwrap().fault
    }
}

fn saying(decision: Decision, message: &str) -> Ruling {
    Ruling { message: Some(message.into()), ..ruling(decision, vec![]) }
}

#[tokio::test]
async fn every_record_of_a_call_loses_its_text_and_so_do_the_index_and_the_files() {
    let scratch = Scratch::new();
    let kept = scratch.add("read", r#"{"text":"harmless"}"#, Some("kept")).await;
    let mut made = call("file:///quuri", saying(Decision::Unanswered, "Asked because of xreason"));
    made.payload = payload(json!({"text": "zargument ".repeat(3000)}).to_string());
    let Record::Call(record) = &mut made.record else { unreachable!() };
    record.method = "resources/read".into();
    record.hosts = vec!["khost.test".into()];
    let id = scratch.store.appended(made).await.unwrap();
    for record in [
        Record::Answer { call: id, ruling: saying(Decision::Approved, "yanswer"), by: None },
        Record::Remark { call: id, what: "A pass for vremark".into(), by: None },
    ] {
        scratch.store.appended(Event { record, payload: None }).await.unwrap();
    }
    scratch.end(id, Outcome::Unknown, "jfirst");
    for _ in 0..3 {
        scratch.add("long", &" ".repeat(250_000), None).await;
    }
    // The part is written twice, which leaves its first version on free pages.
    assert_eq!(scratch.parts().await, 1);
    scratch.end(id, Outcome::Ok, "wresult");
    assert_eq!(scratch.ids(json!({"search": "quuri zargument yanswer wresult"})).await, [id]);
    let words = ["quuri", "xreason", "zargument", "yanswer", "vremark", "jfirst", "wresult", "khost"];
    assert_eq!(words.map(|word| scratch.holds(word)), [true; 8]);

    for _ in 0..2 {
        scratch.forget(id).await;
        assert_eq!(words.map(|word| scratch.holds(word)), [false; 8]);
        assert_eq!(scratch.fault().await, None);
    }
    assert!(scratch.holds(&format!(r#"{{"forgetting":{{"call":{id},"by":"tester""#)));
    let detail = scratch.store.call(id).await.unwrap().unwrap();
    let call = detail.call;
    assert_eq!(
        json!([call.forgotten, call.tool, call.arguments, call.message, detail.result, call.decision, call.outcome]),
        json!([true, "(forgotten)", "null", null, null, "approved", "ok"])
    );
    assert_eq!(scratch.ids(json!({"search": "harmless kept"})).await, [kept]);
    assert_eq!(scratch.ids(json!({"tool": "(forgotten)"})).await, [id]);
    let overview = scratch.store.overview(GetOverview { edges: vec![0, i64::MAX] }, vec![]).await.unwrap();
    let tools: Vec<_> = overview.tools.iter().map(|busy| (&*busy.tool, busy.calls)).collect();
    assert_eq!((overview.total.approved, tools), (1, vec![("long", 3), ("(forgotten)", 1), ("read", 1)]));
}

#[tokio::test]
async fn only_a_call_can_be_forgotten() {
    let scratch = Scratch::new();
    let id = scratch.add("a", "{}", Some("done")).await;
    for other in [id + 1, id + 2, 0, -1, i64::MAX, i64::MIN] {
        assert!(scratch.store.forget(other, None).await.unwrap().is_none(), "{other}");
    }
    assert_eq!(scratch.store.call(id).await.unwrap().unwrap().result.as_deref(), Some("done"));
}

#[tokio::test]
async fn forgetting_hides_no_alteration_made_before_or_after_it() {
    let (denied, payload) =
        ("UPDATE events SET record = replace(record, 'denied', 'allowed') WHERE seq = 2", "payload = '{}'");
    for (before, after, fault) in [
        (denied, "", "Record 2 was altered."),
        ("", denied, "Record 2 was altered."),
        (&format!("UPDATE events SET {payload} WHERE seq = 2"), "", "Record 2 was altered."),
        (
            "",
            &format!("UPDATE events SET {payload} WHERE seq = 2"),
            "The arguments or result in record 2 were altered.",
        ),
        ("", "UPDATE events SET chain = zeroblob(32) WHERE seq = 2", "Record 2 was altered."),
        ("", "DELETE FROM events WHERE seq = 4", "Record 2 was altered."),
        ("", "UPDATE events SET record = replace(record, 'tester', 'nobody')", "Record 4 was altered."),
        // One forgetting vouches for no other call.
        (
            "",
            "UPDATE events SET (record, digest, payload) = (SELECT record, digest, payload FROM events WHERE seq = 2)
             WHERE seq = 3; INSERT INTO forgotten VALUES (3, 4)",
            "Record 3 was altered.",
        ),
    ] {
        let scratch = Scratch::new();
        for _ in 0..3 {
            scratch.add("a", r#"{"text":"secret"}"#, None).await;
        }
        scratch.execute(before);
        scratch.forget(2).await;
        scratch.execute(after);
        assert_eq!(scratch.fault().await.as_deref(), Some(fault), "{before}{after}");
    }
}

#[tokio::test]
async fn the_chain_holds_when_pruning_comes_before_and_after() {
    let scratch = Scratch::new();
    let mut ran = Vec::new();
    for _ in 0..30 {
        scratch.add("refused", &" ".repeat(20_000), None).await;
        ran.push(scratch.add("ran", &" ".repeat(20_000), Some("done")).await);
    }
    scratch.forget(ran[3] - 1).await;
    for (bytes, id) in [(900_000, ran[0]), (400_000, ran[1]), (400_000, ran[29])] {
        while scratch
            .store
            .prune(Retention { since: 0, age: 0, bytes, waiting: None, is_sending: false })
            .await
            .unwrap()
        {}
        scratch.forget(id).await;
        assert_eq!(scratch.fault().await, None, "{bytes}");
    }
    while scratch.store.prune(Retention { since: 0, age: 0, bytes: 1, waiting: None, is_sending: false }).await.unwrap()
    {
    }
    assert_eq!((scratch.fault().await, scratch.ids(json!({})).await), (None, vec![]));
}

#[tokio::test]
async fn a_reader_that_keeps_the_text_in_the_write_ahead_log_is_reported() {
    let scratch = Scratch::new();
    let id = scratch.add("a", r#"{"text":"merger"}"#, None).await;
    let reader = Connection::open(&scratch.path).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM events").unwrap();
    assert!(matches!(scratch.store.forget(id, None).await, Err(Error::StillRead)));
    assert!(scratch.holds("merger"));
    drop(reader);
    scratch.forget(id).await;
    assert!(!scratch.holds("merger"));
}
