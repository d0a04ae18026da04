use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolbooth_core::history::{Call, ListCalls};
use toolbooth_core::sessions::{ListSessions, Session};
use toolbooth_core::{Decision, Outcome};
use toolbooth_store::{CallRecord, Event, Record, Retention, Store, session_id};

use crate::{Scratch, call, payload, ruling};

impl Scratch {
    async fn make(&self, decision: Decision, fill: impl FnOnce(&mut CallRecord)) -> i64 {
        let mut event = call("tool", ruling(decision, vec![]));
        let Record::Call(made) = &mut event.record else { unreachable!() };
        fill(made);
        // Long, so that the search index has parts and pruning has something to take.
        event.payload = payload(json!({"": " ".repeat(2500)}).to_string());
        self.store.appended(event).await.unwrap()
    }

    async fn sessions(&self, waiting: &[i64]) -> Vec<Session> {
        self.store.sessions(ListSessions { limit: Some(1000), ..Default::default() }, waiting.into()).await.unwrap()
    }

    async fn hosts(&self, id: &str, waiting: &[i64]) -> Value {
        let hosts = self.store.session(id, waiting.into()).await.unwrap().unwrap().hosts;
        Value::from_iter(hosts.into_iter().map(|host| (host.host, json!([host.reached, host.stopped]))))
    }

    /// Every figure of every session must be what counting the listed calls gives.
    async fn assert_sessions_add_up(&self, made: &BTreeMap<String, u64>) -> usize {
        let mut runs = BTreeMap::<String, Vec<Call>>::new();
        let all =
            self.store.calls(ListCalls { limit: Some(1000), after: Some(0), ..Default::default() }).await.unwrap();
        for call in all {
            runs.entry(call.session.clone()).or_default().push(call);
        }
        let sessions = self.sessions(&[]).await;
        assert_eq!(sessions.len(), runs.len());
        assert!(sessions.is_sorted_by_key(|session| -session.last_call));
        let stopped = |call: &&Call| !matches!(call.decision, Decision::Allowed | Decision::Approved);
        for session in &sessions {
            let calls = &runs[&session.id];
            let ids = Vec::from_iter(calls.iter().map(|call| call.id));
            assert_eq!(self.store.session_calls(&session.id).await.unwrap(), ids);
            let refused = Vec::from_iter(calls.iter().filter(stopped).map(|call| call.id).rev());
            assert_eq!(self.ids(json!({"session": session.id, "ran": false, "limit": 1000})).await, refused);
            assert_eq!(
                [session.calls, session.stopped, session.calls + session.pruned],
                [calls.len() as u64, refused.len() as u64, made[&session.id]]
            );
            for used in &session.servers {
                let own = calls.iter().filter(|call| {
                    (call.unprotected.as_ref().unwrap_or(&call.server), call.unprotected.is_some())
                        == (&used.server, used.unprotected)
                });
                assert_eq!(
                    [used.calls, used.stopped],
                    [own.clone().count(), own.filter(stopped).count()].map(|n| n as u64)
                );
                assert!(used.calls > 0);
            }
            let mut hosts = BTreeMap::<&str, [u64; 2]>::new();
            for call in calls {
                call.hosts.iter().for_each(|host| hosts.entry(host).or_default()[usize::from(stopped(&call))] += 1);
            }
            assert_eq!(self.hosts(&session.id, &[]).await, json!(hosts));
        }
        sessions.len()
    }
}

#[tokio::test]
async fn sessions_add_up_through_late_answers_forgetting_and_pruning() {
    let (scratch, mut seed) = (Scratch::new(), 11u64);
    let mut pick = move |count: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % count
    };
    let (mut made, mut asked, mut ids) = (BTreeMap::new(), Vec::new(), Vec::new());
    for number in 0..700 {
        let decision = [Decision::Allowed, Decision::Denied, Decision::Unanswered][pick(3)];
        let fill = |call: &mut CallRecord| {
            // A connection serves sessions in turn, and between them is one by itself.
            call.connection = format!("connection{}", number / 200 + pick(2));
            call.session = (pick(3) > 0).then(|| format!("run{}", number / 100 + pick(2)));
            call.server = ["@builtin", "files", "web"][pick(3)].into();
            call.unprotected = (pick(4) == 0).then(|| ["files", ""][pick(2)].into());
            call.hosts = ["a.test", "b.test"][..pick(3)].iter().map(|&host| host.into()).collect();
            *made.entry(call.session_id()).or_default() += 1;
        };
        let id = scratch.make(decision, fill).await;
        ids.push(id);
        asked.extend((decision == Decision::Unanswered).then_some(id));
        if asked.len() > 10 {
            let (call, answer) = (asked.swap_remove(pick(10)), [Decision::Approved, Decision::Rejected][pick(2)]);
            let record = Record::Answer { call, ruling: ruling(answer, vec![]), by: None };
            scratch.store.appended(Event { record, payload: None }).await.unwrap();
            if answer == Decision::Approved {
                scratch.end(call, Outcome::Ok, "done");
            }
        }
        if pick(30) == 0 {
            scratch.sessions(&[]).await;
        }
    }
    assert!(scratch.parts().await >= 2);
    assert_eq!(scratch.assert_sessions_add_up(&made).await, 13);
    for _ in 0..4 {
        scratch.store.forget(ids[pick(700)], None).await.unwrap().unwrap();
    }
    let mut left = Vec::new();
    for bytes in [9_000_000, 1_800_000, 330_000, 1] {
        while scratch
            .store
            .prune(Retention { since: 0, age: 0, bytes, waiting: None, is_sending: false })
            .await
            .unwrap()
        {}
        left.push(scratch.assert_sessions_add_up(&made).await);
        assert_eq!(scratch.store.verify().await.unwrap().fault, None);
    }
    assert!(matches!(left[..], [13, 13, 1..13, 0]), "{left:?}");
    let rows = "SELECT (SELECT count(*) FROM session_hosts) + (SELECT count(*) FROM session_totals)";
    assert_eq!(rusqlite::Connection::open(&scratch.path).unwrap().query_row(rows, [], |row| row.get(0)), Ok(0));
}

#[tokio::test]
async fn a_call_that_waits_is_not_yet_stopped_and_has_reached_nothing() {
    let scratch = Scratch::new();
    let id = scratch.make(Decision::Unanswered, |call| call.hosts = vec!["a.test".into()]).await;
    for (waiting, counts, hosts) in [(&[id][..], [0, 1, 0], json!({})), (&[], [1, 0, 1], json!({"a.test": [0, 1]}))] {
        let session = &scratch.sessions(waiting).await[0];
        assert_eq!([session.stopped, session.waiting, session.servers[0].stopped], counts);
        assert_eq!(scratch.hosts(&session.id, waiting).await, hosts);
    }
}

#[tokio::test]
async fn a_session_is_found_by_its_name_or_the_start_of_its_id_and_listed_page_by_page() {
    let scratch = Scratch::new();
    let names = Vec::from_iter((0..40).map(|number| format!("run {number}")));
    for (number, name) in names.iter().enumerate() {
        for project in [None, Some(format!("/p{}", number % 2)), Some("/elsewhere".into())] {
            scratch.make(Decision::Allowed, |call| (call.session, call.project) = (Some(name.clone()), project)).await;
        }
    }
    let find = async |text: &str| scratch.store.find_sessions(text).await.unwrap();
    let ids = Vec::from_iter(names.iter().map(|name| session_id(name)));
    for (name, id) in names.iter().zip(&ids) {
        for text in [name, id, &id[..6], &id[..5].to_uppercase()] {
            assert_eq!(find(text).await, std::slice::from_ref(id), "{text}");
        }
        let alike = ids.iter().filter(|other| other[..1] == id[..1]).count();
        assert_eq!(find(&id[..1]).await.len(), alike.min(6));
    }
    for text in ["", "+1", "-1", "%", "run", "é", &format!("{}0", ids[0])] {
        assert_eq!(find(text).await, [""; 0], "{text}");
        assert_eq!(scratch.ids(json!({"session": text})).await, [0; 0], "{text}");
    }

    let mut page = ListSessions { limit: Some(7), project: Some("/p1".into()), ..Default::default() };
    let mut listed = Vec::new();
    while let found = scratch.store.sessions(page.clone(), vec![]).await.unwrap()
        && let Some(last) = found.last()
    {
        page.before = Some(last.last_call);
        listed.extend(found.into_iter().map(|session| session.id));
    }
    assert_eq!(listed, Vec::from_iter(ids.into_iter().rev().step_by(2)));
}

#[tokio::test]
async fn the_clients_name_for_a_tool_is_searched_and_the_chain_covers_what_a_session_shows() {
    for word in ["Bash", "nightly", "a.test"] {
        let scratch = Scratch::new();
        let fill = |call: &mut CallRecord| {
            (call.client_tool, call.session) = (Some("Bash".into()), Some("nightly".into()));
            call.hosts = vec!["a.test".into()];
        };
        let id = scratch.make(Decision::Denied, fill).await;
        assert_eq!(scratch.ids(json!({"search": "bash"})).await, [id]);
        scratch.execute(&format!("UPDATE events SET record = replace(record, '{word}', 'other')"));
        assert_eq!(scratch.store.verify().await.unwrap().fault.as_deref(), Some("Record 1 was altered."));
    }
}

#[tokio::test]
async fn calls_of_the_first_schema_have_their_connection_for_a_session() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/schema-1.db"), &path).unwrap();
    let scratch = Scratch { store: Store::open(&path).unwrap().0, path, _folder: folder };
    let calls = scratch.store.calls(ListCalls::default()).await.unwrap();
    let (newest, oldest) = (&calls[0], calls.last().unwrap());
    let id = session_id(&newest.connection);
    assert_eq!(scratch.assert_sessions_add_up(&[(id.clone(), calls.len() as u64)].into()).await, 1);
    let session = &scratch.sessions(&[]).await[0];
    assert_eq!(
        json!([session.id, session.client, session.project, session.started, session.latest]),
        json!([id, "agent", oldest.project, oldest.time, newest.time])
    );
    // A connector outlives an upgrade of the gateway.
    scratch.make(Decision::Allowed, |call| call.connection = newest.connection.clone()).await;
    assert_eq!(scratch.assert_sessions_add_up(&[(id, calls.len() as u64 + 1)].into()).await, 1);
}
