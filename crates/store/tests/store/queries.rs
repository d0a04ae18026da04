use serde_json::{Value, json};
use toolbooth_core::history::{FollowCalls, GetOverview, ListCalls};
use toolbooth_core::{Decision, Outcome};
use toolbooth_store::{Error, Event, Record, Ruling, Store, now};

use crate::{Scratch, call, payload, ruling};

const HOUR: i64 = 3_600_000;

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
        // Long, so that most calls are found through the index's parts, and the newest by reading them.
        event.payload = payload(json!({"word": (["red", "green"][pick(2)]), "": " ".repeat(2500)}).to_string());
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
    assert!(scratch.parts().await >= 3);
    for _ in 0..300 {
        let mut filter = json!({"limit": 1 + pick(20)});
        for _ in 0..=pick(4) {
            let like = &all[pick(900)];
            let keys = ["server", "client", "project", "connection", "tool", "outcome"];
            let (key, value) = match pick(13) {
                12 => ("ran", json!(pick(2) == 0)),
                0 => ("decision", json!([like["decision"], all[pick(900)]["decision"]])),
                1 => (["since", "until"][pick(2)], like["time"].clone()),
                2 => (["before", "after"][pick(2)], like["id"].clone()),
                3..6 => ("search", json!(["red", "gre", "done"][pick(3)])),
                key => (keys[key - 6], like[keys[key - 6]].clone()),
            };
            filter[key] = value;
        }
        let fits = |call: &&Value| {
            filter.as_object().unwrap().iter().all(|(key, value)| match key.as_str() {
                "limit" => true,
                "ran" => *value == (call["decision"] == "allowed" || call["decision"] == "approved"),
                "decision" => value.as_array().unwrap().contains(&call["decision"]),
                "since" => call["time"].as_i64() >= value.as_i64(),
                "until" => call["time"].as_i64() < value.as_i64(),
                "after" => call["id"].as_i64() > value.as_i64(),
                "before" => call["id"].as_i64() < value.as_i64(),
                "search" if value == "done" => !call["outcome"].is_null(),
                "search" => call["arguments"].as_str().unwrap().contains(value.as_str().unwrap()),
                _ => value.is_null() || call[key] == *value,
            })
        };
        let mut expected: Vec<_> = all.iter().filter(fits).map(|call| call["id"].as_i64().unwrap()).collect();
        if filter.get("after").is_some() {
            expected.reverse();
        }
        // As if two of them were waiting.
        let except: Vec<_> = all[..2].iter().map(|call| call["id"].as_i64().unwrap()).collect();
        let others = expected.iter().filter(|id| !except.contains(id)).count() as u64;
        let counted = scratch.store.count(serde_json::from_value(filter.clone()).unwrap(), except).await;
        assert_eq!(counted, Ok((others, false)), "{filter}");
        expected.truncate(filter["limit"].as_u64().unwrap() as usize);
        found += expected.len();
        assert_eq!(scratch.ids(filter.clone()).await, expected, "{filter}");
    }
    assert!(found > 1000, "the filters were too narrow to show anything");

    let edges = (-72..=1).map(|hours| now() + hours * HOUR).collect();
    let overview = scratch.store.overview(GetOverview { edges }, vec![]).await.unwrap();
    let count = |fits: &dyn Fn(&Value) -> bool| all.iter().filter(|call| fits(call)).count() as u64;
    for (decision, total) in json!(overview.total).as_object().unwrap() {
        assert_eq!(*total, count(&|call| call["decision"] == **decision), "{decision}");
    }
    assert_eq!((overview.periods.len(), overview.tools.len()), (73, 9));
    assert_eq!(overview.periods.iter().map(|period| period.calls.denied).sum::<u64>(), overview.total.denied);
    let ran = |call: &Value| call["decision"] == "allowed" || call["decision"] == "approved";
    assert_eq!(overview.stopped, count(&|call| !ran(call)));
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
    let cases = [
        ("READ_FILE", &[path][..]),
        ("src/cart", &[path]),
        ("total.ts", &[path]),
        ("cafe\u{301}", &[path]),
        ("shop tot", &[path]),
        ("shop tot ", &[]),
        ("hop", &[]),
        ("sh", &[]),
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
    ];
    // First by reading the calls, and then through the index.
    for parts in [0, 1] {
        assert_eq!(scratch.parts().await, parts);
        for (search, expected) in cases {
            assert_eq!(scratch.ids(json!({"search": search, "before": refused + 1})).await, expected, "{search:.40}");
        }
        for _ in 0..3 {
            scratch.add("long", &" ".repeat(250_000), None).await;
        }
    }
}

#[tokio::test]
async fn every_word_of_a_large_vocabulary_is_found_whole_and_by_its_beginning() {
    let (scratch, mut ids) = (Scratch::new(), Vec::new());
    for number in 0..300 {
        let words: String = (0..250).map(|word| format!("w{word:03}x{number:03} ")).collect();
        ids.push(scratch.add("a", &format!("{words} every{}", number % 150), None).await);
    }
    assert_eq!(scratch.parts().await, 1);
    for (number, &id) in ids.iter().enumerate() {
        let search = format!("w{:03}x{number:03} ", number * 7 % 250);
        assert_eq!(scratch.ids(json!({"search": search})).await, [id], "{search}");
    }
    assert_eq!(scratch.ids(json!({"search": "every7 "})).await, [ids[157], ids[7]]);
    assert_eq!(scratch.ids(json!({"search": "w249x12", "after": 0})).await, ids[120..130]);
    assert_eq!(scratch.ids(json!({"search": "w00", "after": 0, "limit": 1000})).await, ids);
}

#[tokio::test]
async fn results_that_come_after_their_calls_were_indexed_are_found() {
    let (scratch, mut ids) = (Scratch::new(), Vec::new());
    for _ in 0..20 {
        let made = Event { payload: payload(" ".repeat(40_000)), ..call("slow", ruling(Decision::Allowed, vec![])) };
        ids.push(scratch.store.appended(made).await.unwrap());
    }
    assert_eq!(scratch.parts().await, 1);
    ids.iter().for_each(|&id| scratch.end(id, Outcome::Error, &format!("late{id} {}", " ".repeat(100_000))));
    // Without waiting for the words, as a filter does not.
    assert_eq!(scratch.ids(json!({"outcome": "error", "after": 0})).await, ids);
    assert_eq!(scratch.ids(json!({"search": "late", "outcome": "error", "after": 0})).await, ids);
    // The part has grown too heavy to be written at once.
    assert!(scratch.parts().await >= 5);
}

#[tokio::test]
async fn a_call_that_waits_or_was_only_observed_is_not_stopped() {
    let scratch = Scratch::new();
    let add = async |tool, ruling| scratch.store.appended(call(tool, ruling)).await.unwrap();
    let unanswered = add("asked", ruling(Decision::Unanswered, vec![])).await;
    add("observed", Ruling { observed: true, ..ruling(Decision::Denied, vec![]) }).await;
    let mut waiting = Vec::new();
    for tool in ["asked"; 11].into_iter().chain(["held"]) {
        waiting.push(add(tool, ruling(Decision::Unanswered, vec![])).await);
    }
    // This one has been answered, but is still on the gateway's list.
    let record = Record::Answer { call: waiting[0], ruling: ruling(Decision::Approved, vec![]), by: None };
    scratch.store.append_soon(Event { record, payload: None });

    let overview = scratch.store.overview(GetOverview { edges: vec![0, i64::MAX] }, waiting.clone()).await.unwrap();
    let total = overview.total;
    assert_eq!((total.unanswered, total.denied, total.observed, total.approved, overview.stopped), (1, 0, 1, 1, 1));
    assert_eq!(json!(overview.periods[0].calls), json!(total));
    let tools: Vec<_> = overview.tools.iter().map(|busy| (&*busy.tool, busy.calls, busy.refused)).collect();
    assert_eq!(tools, [("asked", 2, 1), ("observed", 1, 0)]);
    assert_eq!(Vec::from_iter(overview.refusals.iter().map(|call| call.id)), [unanswered]);
    let filter = serde_json::from_value(json!({"decision": "unanswered", "limit": 1})).unwrap();
    assert_eq!(scratch.store.calls_except(filter, waiting).await.unwrap()[0].id, unanswered);
}

#[tokio::test]
async fn periods_may_differ_in_length_as_local_days_do() {
    let scratch = Scratch::new();
    let start = (now() / HOUR - 100) * HOUR;
    let edges = [0, 24, 47, 72].map(|hours| start + hours * HOUR);
    for time in [start - 1, start, edges[1] - 1, edges[1], edges[2], edges[2] + 1, edges[3] - 1, edges[3]] {
        let record = json!(call("a", ruling(Decision::Denied, vec![])).record);
        scratch
            .execute(&format!("INSERT INTO events VALUES (NULL, {time}, '{record}', zeroblob(32), zeroblob(32), '')"));
    }
    let store = Store::open(&scratch.path).unwrap().0;
    let overview = store.overview(GetOverview { edges: edges.into() }, vec![]).await.unwrap();
    let periods: Vec<_> =
        overview.periods.iter().map(|period| (period.time, period.until, period.calls.denied)).collect();
    assert_eq!(periods, [(edges[0], edges[1], 2), (edges[1], edges[2], 1), (edges[2], edges[3], 3)]);
    assert_eq!(overview.total.denied, 6);
}

#[tokio::test]
async fn extreme_numbers_are_only_numbers() {
    let scratch = Scratch::new();
    let id = scratch.add("a", "{}", None).await;
    for (number, [low, high]) in [(i64::MIN, [vec![id], vec![]]), (i64::MAX, [vec![], vec![id]])] {
        for (key, expected) in [("since", &low), ("after", &low), ("until", &high), ("before", &high)] {
            assert_eq!(scratch.ids(json!({key: number, "search": "a"})).await, *expected, "{key} {number}");
        }
    }
    for (edges, periods, calls) in
        [(vec![], 0, 0), (vec![i64::MIN], 0, 0), (vec![i64::MAX, i64::MIN], 1, 1), (vec![i64::MAX; 100_000], 1000, 0)]
    {
        let overview = scratch.store.overview(GetOverview { edges }, vec![i64::MIN, i64::MAX]).await.unwrap();
        assert_eq!((overview.periods.len(), overview.total.denied), (periods, calls));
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

#[tokio::test]
async fn the_busiest_tools_count_what_the_total_counts_between_any_two_times() {
    let scratch = Scratch::new();
    let (start, step) = (now() - 100 * HOUR, 17 * 60_000);
    let record = json!(call("a", ruling(Decision::Denied, vec![])).record);
    let times: Vec<_> = (0..400).map(|number| start + number * step).collect();
    let rows: Vec<_> = times.iter().map(|time| format!("(NULL, {time}, '{record}', x'', zeroblob(32), '')")).collect();
    scratch.execute(&format!("INSERT INTO events VALUES {}", rows.join(", ")));
    let store = Store::open(&scratch.path).unwrap().0;
    for (first, last) in [(0, 399), (3, 5), (1, 9), (7, 90), (50, 333), (350, 360), (200, 201)] {
        let overview = store.overview(GetOverview { edges: vec![times[first], times[last]] }, vec![]).await.unwrap();
        let span = overview.periods[0].time..overview.periods[0].until;
        let calls = times.iter().filter(|time| span.contains(time)).count() as u64;
        assert_eq!([overview.total.denied, overview.tools[0].calls, overview.tools[0].refused], [calls; 3], "{first}");
        assert!(overview.refusals.iter().all(|call| span.contains(&call.time)));
        assert_eq!(store.calls_by_tool("id".into(), times[first]).await.unwrap()["a"], 400 - first as u64);
    }
}

#[tokio::test]
async fn under_another_programs_lock_a_read_is_complete_or_fails() {
    let scratch = Scratch::new();
    let (store, other) = (&scratch.store, rusqlite::Connection::open(&scratch.path).unwrap());
    let ended = scratch.add("a", "{}", Some("done")).await;
    let asked = store.appended(call("a", ruling(Decision::Unanswered, vec![]))).await.unwrap();
    store.drain().await.unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(scratch.ids(json!({"search": "a"})).await, [asked, ended]);
    other.execute_batch("COMMIT").unwrap();

    let record = Record::Answer { call: asked, ruling: ruling(Decision::Approved, vec![]), by: None };
    assert!(!store.origin(asked).await.unwrap().unwrap().forwarded);
    let answer = store.appended(Event { record, payload: None }).await.unwrap();
    // However soon the answer was indexed, this outcome cannot be.
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    scratch.end(asked, Outcome::Ok, "late");
    let all = || ListCalls::default();
    let behind = Some(Error::Behind(Error::Locked.into()));
    assert_eq!(store.details(all(), vec![]).await.err(), behind);
    assert_eq!(store.call(asked).await.err(), behind);
    assert_eq!(store.overview(GetOverview { edges: vec![0, i64::MAX] }, vec![]).await.err(), behind);
    assert_eq!(store.follow(FollowCalls { filter: all(), cursor: Some(0) }).await.err(), behind);
    assert_eq!(scratch.ids(json!({"partial": true})).await, [asked, ended]);
    assert!(store.origin(asked).await.unwrap().unwrap().forwarded);
    assert_eq!(store.origin(answer).await, Ok(None));

    other.execute_batch("COMMIT").unwrap();
    assert_eq!(scratch.ids(json!({"search": "late"})).await, [asked]);
}

#[tokio::test]
async fn a_call_whose_record_cannot_be_read_is_still_listed_and_says_so() {
    let scratch = Scratch::new();
    for tool in ["a", "b", "c"] {
        scratch.add(tool, "{}", None).await;
    }
    scratch.store.drain().await.unwrap();
    scratch.execute("UPDATE events SET record = 'garbled' WHERE seq = 2; DELETE FROM events WHERE seq = 1");
    let calls = scratch.store.calls(ListCalls::default()).await.unwrap();
    let seen: Vec<_> = calls.iter().map(|call| (&*call.tool, call.decision, call.message.is_some())).collect();
    assert_eq!(seen, [("c", Decision::Denied, false), ("b", Decision::Denied, true), ("a", Decision::Denied, true)]);
}
