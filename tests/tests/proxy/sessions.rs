//! The revisions that begin with a handshake.

use toolbooth_tests::*;

use crate::http::*;

fn setup(rules: Value) -> (Booth, Script, Http) {
    let booth = Booth::started();
    let script = booth.add(&["a", "b"], rules);
    let own = grant(&booth, &script, "x");
    (booth, script, own)
}

#[test]
fn each_session_has_its_own_process_and_belongs_to_its_grant() {
    let (booth, script, own) = setup(allow_all());
    let (one, two) = (own.session(), own.session_in("2024-11-05"));
    let pid = one.pid();
    assert_ne!(pid, two.pid());
    let thief = one.with("Authorization", &format!("Bearer {}", grant(&booth, &script, "y").token));
    assert_eq!((thief.post(call(1, "a", json!({}))).status, thief.bare("DELETE").status), (404, 404));
    assert_eq!((own.post(call(1, "a", json!({}))).status, own.bare("GET").status), (400, 405));
    assert_eq!(one.with(VERSION, "1999-01-01").post(call(1, "a", json!({}))).status, 400);
    assert_eq!((one.bare("DELETE").status, one.post(call(1, "a", json!({}))).status), (200, 404));
    eventually("the server ends", || !is_alive(pid));
    assert!(is_alive(two.pid()));
}

#[test]
fn an_idle_session_expires_with_its_process_unless_its_client_listens() {
    let (booth, _, own) = setup(allow_all());
    booth.run(&["config", "set", "proxy.idle", "4"]);
    let listening = own.session();
    let _stream = listening.bare("GET");
    let idle = own.session();
    let pid = idle.pid();
    eventually("the server ends", || !is_alive(pid));
    assert_eq!(idle.post(call(1, "a", json!({}))).status, 404);
    assert!(is_alive(listening.pid()));
}

#[test]
fn at_the_limit_the_longest_unused_session_gives_way() {
    let (_booth, _, own) = setup(allow_all());
    let (listening, oldest) = (own.session(), own.session());
    let _stream = listening.bare("GET");
    let others: Vec<_> = (0..63).map(|_| own.session()).collect();
    let ping = |session: &Http| session.post(request(1, "ping", json!({}))).status;
    assert_eq!([&listening, &oldest, &others[0]].map(ping), [200, 404, 200]);
}

#[test]
fn a_failed_handshake_leaves_no_session() {
    let (booth, script, own) = setup(allow_all());
    let refused = own.post(request(0, "initialize", json!({"_meta": {"act": {"error": -32602}}})));
    assert!(!refused.headers.contains_key("mcp-session-id"));
    std::fs::write(script.folder.join("broken"), "").unwrap();
    assert_has(&text(&own.post(hello("2025-11-25")).reply()), "the database is unreachable");
    eventually("no connection is left", || booth.rows(&["status"])[0]["connections"] == 0);
}

#[test]
fn a_result_arrives_as_it_was_written_in_whichever_form_is_accepted() {
    let (_booth, _, own) = setup(allow_all());
    let (session, raw) = (own.session(), r#"{"content":[],"n":123456789012345678901234567890,"f":1.10}"#);
    let log = notice("notifications/message", json!({}));
    for (accept, send, streams) in [("application/json", json!([log]), false), ("text/event-stream", json!([]), true)] {
        let mut response = session.with("Accept", accept).post(call("k", "a", json!({"raw": raw, "send": send})));
        assert_eq!(response.is_stream(), streams);
        let last = std::iter::from_fn(|| response.raw()).last();
        assert_eq!(last.unwrap(), format!(r#"{{"jsonrpc":"2.0","id":"k","result":{raw}}}"#));
    }
    let large = session.post(call(1, "a", json!({"text": "é😀\"\\", "repeat": 700_000}))).reply();
    assert!(text(&large) == "é😀\"\\".repeat(700_000));
}

#[test]
fn progress_goes_to_its_own_request_and_a_slow_reply_is_kept_alive() {
    let (_booth, script, own) = setup(allow_all());
    let session = own.session();
    let mut slow = call(1, "a", json!({"wait": "go"}));
    slow["params"]["_meta"]["progressToken"] = "t".into();
    let mut slow = session.post(slow);
    assert_eq!((slow.event().unwrap(), slow.event().unwrap()), (":\n\n".into(), ":\n\n".into()));
    assert_eq!(session.post(call(1, "b", json!({}))).reply()["id"], Value::Null, "an id in flight is refused");

    let progress = notice("notifications/progress", json!({"progressToken": "t", "progress": 1}));
    let log = notice("notifications/message", json!({"data": "hello"}));
    let other = session.post(call("1", "a", json!({"send": [progress, log]}))).rest();
    assert_eq!((other.len(), &other[0], &other[1]["id"]), (2, &log, &json!("1")));
    std::fs::write(script.folder.join("go"), "").unwrap();
    let own = slow.rest();
    assert_eq!((own.len(), &own[0], &own[1]["id"], script.ran()), (2, &progress, &json!(1), 2));
}

#[test]
fn the_server_can_ask_the_client() {
    let (_booth, _, own) = setup(allow_all());
    let session = own.session();
    for method in ["roots/list", "elicitation/create", "sampling/createMessage"] {
        let mut response = session.post(call(method, "a", json!({"ask": method})));
        let asked = response.message().unwrap();
        assert_eq!(asked["method"], method);
        assert_eq!(session.post(json!({"jsonrpc": "2.0", "id": asked["id"], "result": {"said": "yes"}})).status, 202);
        assert_has(&text(&response.reply()), "yes");
    }
}

#[test]
fn a_changed_list_is_announced_even_to_a_stream_that_opens_later() {
    let (booth, script, own) = setup(allow_all());
    let sessions = [own.session(), own.session()];
    let early = sessions[0].bare("GET");
    booth.set_policy(&script.name, &json!({"version": "1", "default": "allow", "hide": ["b"]}));
    for mut stream in [early, sessions[1].bare("GET")] {
        assert_eq!(stream.message().unwrap()["method"], "notifications/tools/list_changed");
    }
}

#[test]
fn a_hang_up_withdraws_a_held_call_but_only_a_notice_cancels_a_running_one() {
    let (booth, script, own) = setup(policy("allow", json!({"b": {"action": "ask"}})));
    let session = own.session();
    let held = session.start(call(1, "b", json!({})));
    booth.question();
    drop(held);
    eventually("the question is withdrawn", || booth.rows(&["approvals", "list"]).is_empty());

    let running = session.start(call(2, "a", json!({"wait": "go"})));
    eventually("it runs", || script.ran() == 1);
    drop(running);
    let cancelled = session.start(call(3, "a", json!({"silent": true})));
    eventually("it runs", || script.ran() == 2);
    session.post(notice("notifications/cancelled", json!({"requestId": 3})));
    assert_eq!(cancelled.response().message(), None);
    std::fs::write(script.folder.join("go"), "").unwrap();
    eventually("both have ended", || {
        booth.history().iter().take(2).map(|call| &call["outcome"]).eq(&[json!("cancelled"), json!("ok")])
    });
    eventually("the notice arrives", || script.received("requestId").len() == 1);
    assert_eq!((script.received(r#""requestId":3"#).len(), script.ran()), (1, 2));
}

#[test]
fn each_member_of_a_batch_is_judged() {
    let (_booth, script, own) = setup(policy("deny", json!({"a": {}})));
    let session = own.session_in("2025-03-26");
    let batch = json!([call(1, "a", json!({})), call(2, "b", json!({})), notice("notifications/x", json!({}))]);
    let replies = session.with("Accept", "application/json").post(batch).reply();
    let mut outcomes: Vec<_> =
        replies.as_array().unwrap().iter().map(|one| (one["id"].as_u64(), failed(one))).collect();
    outcomes.sort();
    assert_eq!(outcomes, [(Some(1), false), (Some(2), true)]);
    for odd in
        [json!([]), json!([[call(3, "a", json!({}))]]), json!([call(3, "a", json!({})), call(3, "a", json!({}))])]
    {
        assert_eq!(session.post(odd).refusal(), (400, -32600));
    }
    assert_eq!(script.ran(), 1);
}

#[test]
fn a_session_that_begins_among_many_connections_serves_them_all_and_sees_a_hang_up() {
    let (booth, script, own) = setup(policy("allow", json!({"b": {"action": "ask"}})));
    let _idle: Vec<_> = (0..8).map(|_| std::net::TcpStream::connect(&own.address).unwrap()).collect();
    let session = own.session();
    let calls: Vec<_> = (1..=16).map(|id| session.start(call(id, "a", json!({})))).collect();
    for (sent, id) in calls.into_iter().zip(1..) {
        assert_eq!(sent.response().message().unwrap()["id"], id);
    }
    let held = session.start(call(17, "b", json!({})));
    booth.question();
    drop(held);
    eventually("the question is withdrawn", || booth.rows(&["approvals", "list"]).is_empty());
    assert_eq!(script.ran(), 16);
}

#[test]
fn a_session_outlives_its_servers_crash() {
    let (booth, script, own) = setup(allow_all());
    let session = own.session();
    assert_has(&text(&session.post(call(1, "a", json!({"die": true}))).reply()), "may have run");
    booth.recorded("outcome", "unknown");
    assert_eq!(text(&session.post(call(2, "a", json!({}))).reply()), "done");
    assert_eq!(script.ran(), 2);
}

#[test]
fn a_client_that_does_not_read_holds_up_nobody_else() {
    let (booth, _, own) = setup(allow_all());
    let session = own.session();
    let unread = session.start(call(1, "a", json!({"text": "x", "repeat": 12_000_000})));
    booth.recorded("outcome", "ok");
    for other in [&session, &own.session()] {
        assert_eq!(text(&other.post(call(2, "a", json!({}))).reply()), "done");
    }
    assert_eq!(text(&unread.response().reply()).len(), 12_000_000);
}
