use serde_json::{Value, json};
use toolbooth_api::{Decision, FollowCalls, GetOverview, ListCalls, Outcome};
use toolbooth_store::{Event, Record, Ruling, now};

use crate::{Scratch, call, ruling};

#[tokio::test]
async fn any_mix_of_filters_finds_what_a_plain_scan_finds() {
    let (scratch, mut seed) = (Scratch::new(), 7u64);
    let mut pick = move |count: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % count
    };
    let (names, mut running) = (["a", "b", "' OR ''='"], Vec::new());
    for _ in 0..900 {
        let decision = [Decision::Allowed, Decision::Denied, Decision::Limited, Decision::Unanswered][pick(4)];
        let mut event = call(names[pick(3)], ruling(decision, vec![]));
        let Record::Call(made) = &mut event.record else { unreachable!() };
        [made.server, made.client, made.connection] = [0; 3].map(|_| names[pick(3)].into());
        made.project = [None, Some("a".into()), Some("b".into())][pick(3)].clone();
        event.payload = Some(json!({"word": (["red", "green"][pick(2)])}).to_string());
        let id = scratch.store.appended(event).await.unwrap();
        if decision == Decision::Unanswered && pick(2) == 0 {
            let record = Record::Answer { call: id, ruling: ruling(Decision::Approved, vec![]), by: None };
            scratch.store.append_soon(Event { record, payload: None });
            running.push(id);
        } else if decision == Decision::Allowed {
            running.push(id);
        }
        // Some end long after they were indexed.
        if running.len() > 20 {
            scratch.end(running.swap_remove(pick(20)), [Outcome::Ok, Outcome::Error][pick(2)], "done");
        }
        if pick(40) == 0 {
            scratch.ids(json!({"search": "red"})).await;
        }
    }
    let all = scratch.store.calls(ListCalls { limit: Some(1000), ..Default::default() }).await.unwrap();
    let (all, mut found): (Vec<Value>, _) = (all.iter().map(|call| json!(call)).collect(), 0);
    assert_eq!(all.len(), 900);
    for _ in 0..300 {
        let mut filter = json!({"limit": 1 + pick(20)});
        for _ in 0..=pick(4) {
            let like = &all[pick(900)];
            let keys = ["server", "client", "project", "connection", "tool", "outcome"];
            let (key, value) = match pick(12) {
                0 => ("decision", json!([like["decision"], all[pick(900)]["decision"]])),
                1 => (["since", "until"][pick(2)], like["time"].clone()),
                2 => (["before", "after"][pick(2)], like["id"].clone()),
                3..6 => ("search", json!(["red", "gre"][pick(2)])),
                key => (keys[key - 6], like[keys[key - 6]].clone()),
            };
            filter[key] = value;
        }
        let fits = |call: &&Value| {
            filter.as_object().unwrap().iter().all(|(key, value)| match key.as_str() {
                "limit" => true,
                "decision" => value.as_array().unwrap().contains(&call["decision"]),
                "since" => call["time"].as_i64() >= value.as_i64(),
                "until" => call["time"].as_i64() < value.as_i64(),
                "after" => call["id"].as_i64() > value.as_i64(),
                "before" => call["id"].as_i64() < value.as_i64(),
                "search" => call["arguments"].as_str().unwrap().contains(value.as_str().unwrap()),
                _ => value.is_null() || call[key] == *value,
            })
        };
        let mut expected: Vec<_> = all.iter().filter(fits).map(|call| call["id"].as_i64().unwrap()).collect();
        if filter.get("after").is_some() {
            expected.reverse();
        }
        expected.truncate(filter["limit"].as_u64().unwrap() as usize);
        found += expected.len();
        assert_eq!(scratch.ids(filter.clone()).await, expected, "{filter}");
    }
    assert!(found > 1000, "the filters were too narrow to show anything");

    let overview = scratch.store.overview(GetOverview { since: now() - 3 * 86_400_000, step: 1 }).await.unwrap();
    let count = |fits: &dyn Fn(&Value) -> bool| all.iter().filter(|call| fits(call)).count() as u64;
    for (decision, total) in json!(overview.total).as_object().unwrap() {
        assert_eq!(*total, count(&|call| call["decision"] == **decision), "{decision}");
    }
    assert_eq!((overview.step, overview.periods.len(), overview.tools.len()), (300_000, 865, 9));
    assert_eq!(overview.periods.iter().map(|period| period.calls.denied).sum::<u64>(), overview.total.denied);
    let ran = |call: &Value| call["decision"] == "allowed" || call["decision"] == "approved";
    for busy in overview.tools {
        let is_it = |call: &Value| call["server"] == busy.server && call["tool"] == busy.tool;
        assert_eq!((busy.calls, busy.refused), (count(&is_it), count(&|call| is_it(call) && !ran(call))));
    }
    assert_eq!(json!(overview.refusals), json!(all.iter().filter(|call| !ran(call)).take(10).collect::<Vec<_>>()));
    let values = scratch.store.filter_values(None).await.unwrap();
    assert_eq!((values.projects, values.servers.len()), (vec!["a".into(), "b".into()], 3));
    assert!(scratch.store.filter_values(Some("absent".into())).await.unwrap().tools.is_empty());
}

#[tokio::test]
async fn search_finds_words_in_any_script_and_takes_nothing_for_syntax() {
    let scratch = Scratch::new();
    let path = scratch.add("read_file", r#"{"path":"/shop/src/cart-total.ts"}"#, Some(r#""one\nCafé""#)).await;
    let cjk = scratch.add("note", r#"{"text":"これは設計書です \u6570\u636e\u5e93 한국어를"}"#, None).await;
    let reason = Ruling { message: Some("Use a migration, or not.".into()), ..ruling(Decision::Denied, vec![]) };
    let refused = scratch.store.appended(call("drop", reason)).await.unwrap();
    for (search, expected) in [
        ("READ_FILE", &[path][..]),
        ("src/cart", &[path]),
        ("total.ts", &[path]),
        ("cafe\u{301}", &[path]),
        ("shop tot", &[path]),
        ("shop migration", &[]),
        ("設計", &[cjk]),
        ("書", &[cjk]),
        ("計設", &[]),
        ("数据库", &[cjk]),
        ("한국어", &[cjk]),
        ("migr", &[refused]),
        ("OR NOT", &[refused]),
        ("shop OR migration", &[]),
        ("words:shop", &[]),
        ("\"shop", &[path]),
        ("-(^shop*)\0", &[path]),
        ("* \" §", &[]),
        (" ", &[refused, cjk, path]),
        (&"shop ".repeat(100_000), &[path]),
    ] {
        assert_eq!(scratch.ids(json!({"search": search})).await, expected, "{search:.40}");
    }
}

#[tokio::test]
async fn extreme_numbers_are_only_numbers() {
    let scratch = Scratch::new();
    let id = scratch.add("a", "{}", None).await;
    for (number, [low, high]) in [(i64::MIN, [vec![id], vec![]]), (i64::MAX, [vec![], vec![id]])] {
        for (key, expected) in [("since", &low), ("after", &low), ("until", &high), ("before", &high)] {
            assert_eq!(scratch.ids(json!({key: number, "search": "a"})).await, *expected, "{key} {number}");
        }
        let overview = scratch.store.overview(GetOverview { since: number, step: number }).await.unwrap();
        assert!((1..=1000).contains(&overview.periods.len()));
    }
}

#[tokio::test]
async fn following_gives_each_call_once_when_it_is_settled() {
    let scratch = Scratch::new();
    scratch.add("earlier", "{}", None).await;
    let follow = async |cursor, filter| {
        let filter = serde_json::from_value(filter).unwrap();
        let followed = scratch.store.follow(FollowCalls { filter, cursor }).await.unwrap();
        (followed.calls.into_iter().map(|call| call.tool).collect::<Vec<_>>().join(" "), Some(followed.cursor))
    };
    let (none, start) = follow(None, json!({})).await;
    let slow = scratch.store.appended(call("slow", ruling(Decision::Allowed, vec![]))).await.unwrap();
    let asked = scratch.store.appended(call("asked", ruling(Decision::Unanswered, vec![]))).await.unwrap();
    scratch.add("denied", "{}", None).await;
    let (first, cursor) = follow(start, json!({})).await;
    let record = Record::Answer { call: asked, ruling: ruling(Decision::Rejected, vec![]), by: None };
    scratch.store.append_soon(Event { record, payload: None });
    scratch.end(slow, Outcome::Error, "timed out");
    let (second, end) = follow(cursor, json!({})).await;
    assert_eq!([none, first, second, follow(end, json!({})).await.0], ["", "denied", "asked slow", ""]);
    assert_eq!(follow(cursor, json!({"search": "timed", "outcome": "error"})).await.0, "slow");
}
