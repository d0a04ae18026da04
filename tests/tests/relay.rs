//! Whatever worked without Toolbooth works through it, and nothing slips around the checkpoint.

use toolbooth_tests::*;

fn only_a() -> Value {
    policy("deny", json!({"a": {}}))
}

#[test]
fn frames_keep_their_text() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    let odd = "{\"z\":123456789012345678901234567890,\"a\":1.10,\"text\":\"é\u{2028}😀\\u0041\"}";
    let result = format!(r#"{{"content":[],"twice":1,"twice":"\ud800","future":{odd}}}"#);
    let act = json!({"act": {"raw": result}});
    let request = format!(
        r#"{{"future":1,"jsonrpc":"2.0","id":"x","method":"tools/call","params":{{"name":"a","arguments":{odd},"_meta":{act}}}}}"#
    );
    client.write(&request);
    assert_eq!(client.line_with("\"twice\""), format!(r#"{{"jsonrpc":"2.0","id":"x","result":{result}}}"#));
    assert_eq!(server.received("tools/call"), [request]);
    assert_has(&booth.run(&["history", "--json"]), "123456789012345678901234567890,\"a\":1.10");
}

#[test]
fn no_odd_frame_carries_a_denied_call() {
    let booth = Booth::started();
    let server = booth.add(&["a", "forbidden"], only_a());
    let mut client = booth.connect(&server);
    let call = r#""method":"tools/call","params":{"name":"forbidden"}"#;
    for frame in [
        format!(r#"[{{"id":101,{call}}}]"#),
        format!("{{{call}}}"),
        format!(r#"{{"id":null,{call}}}"#),
        format!(r#"{{"id":1.5,{call}}}"#),
        format!(r#"{{"id":102,{call}"#),
        format!(r#"{{"id":103,{call},"method":"ping"}}"#),
        format!(r#"{{{call},"method":"notifications/x"}}"#),
        format!(
            "{{\"id\":104,\"method\":\"ping\",\"x\":\r{{\"id\":105,{}}}\r}}",
            call.replace("forbidden", "smuggled")
        ),
        r#"{"id":106,"method":"ping","Method":"tools/call","params":{"name":"forbidden"}}"#.into(),
        r#"{"id":107,"result":{},"METHOD":"tools/call","params":{"name":"forbidden"}}"#.into(),
        r#"{"id":108,"result":NaN,"\u006dethod":"tools/call","params":{"name":"forbidden"}}"#.into(),
        r#"{"id":109,"method":"Tools/Call","params":{"name":"forbidden"}}"#.into(),
        r#"{"id":110,"method":"tools/call\u200b","params":{"name":"forbidden"}}"#.into(),
        r#"{"id":111,"method":"tools\/call","params":{"name":"forbidd\u0065n"}}"#.into(),
        r#"{"id":112,"method":"tools/call","params":{"name":"forbidden","n\u0061me":"a"}}"#.into(),
        r#"{"id":113,"method":"tools/call","params":{"name":"a","Name":"forbidden"}}"#.into(),
        r#"{"id":114,"method":"tools/call","params":{"name":"a"},"paramſ":{"name":"forbidden"}}"#.into(),
        r#"{"id":115,"method":"tools/call","params":["forbidden"]}"#.into(),
        r#"{"id":116,"method":"tools/call","params":{"name":["forbidden"]}}"#.into(),
        r#"{"id":117,"method":"tools/call","params":{"name":"a","arguments":"{\"x\":\"forbidden\"}"}}"#.into(),
        r#"{"id":118,"method":"tools/call","params":{"name":"a","arguments":{"x":1,"x":"forbidden"}}}"#.into(),
    ] {
        client.write(frame);
    }
    assert_eq!(text(&client.call("a", json!({}))), "done");
    assert_eq!(server.received("forbid"), [""; 0]);
    assert!(!server.received("smuggled").concat().contains('\r'));
    for id in [102, 103, 106, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118] {
        assert!(failed(&client.reply(&id.into())), "{id}");
    }
}

#[test]
fn a_line_that_is_not_json_is_answered_with_its_cause() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["a"], allow_all()));
    client.write("hello?");
    let reply = client.reply(&Value::Null);
    assert_eq!(reply["error"]["code"], -32700);
    assert_has(&text(&reply), "not a JSON object");
    assert!(client.passes("a"));
}

#[test]
fn ids_are_kept_apart_and_never_reused_in_flight() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    let call = |id: Value, text: &str| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "a", "_meta": {"act": {"wait": "go", "text": text}}}});
    for (id, text) in [(json!(70), "number"), (json!("70"), "string"), (json!(70), "again"), (json!(71), "cancelled")] {
        client.write(call(id, text));
    }
    assert_has(&text(&client.reply(&Value::Null)), "belongs to an earlier request");
    eventually("three calls arrive", || server.ran() == 3);
    client.notify("notifications/cancelled", json!({"requestId": 71}));
    client.write(call(json!(71), "after cancelling"));
    assert_has(&text(&client.reply(&json!(71))), "belongs to an earlier request");
    eventually("the cancellation overtakes its call", || server.received("notifications/cancelled").len() == 1);
    booth.recorded("outcome", "cancelled");

    std::fs::write(server.folder.join("go"), "").unwrap();
    assert_eq!([text(&client.reply(&json!(70))), text(&client.reply(&json!("70")))], ["number", "string"]);
    assert_eq!(server.ran(), 3);
}

#[test]
fn a_batch_is_judged_member_by_member_in_the_one_revision_that_has_them() {
    let booth = Booth::started();
    let server = booth.add(&["a", "forbidden"], only_a());
    let mut client =
        Client::spawn(&mut booth.connector(&server.name, "old"), None).initialize_with("2025-03-26", json!({}));
    let call = |name| json!({"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": {"name": name}});
    client.write(
        json!([call("a"), {"jsonrpc": "2.0", "method": "notifications/x"}, call("forbidden"), [call("forbidden")]]),
    );
    let replies = client.take(Value::is_array).0;
    let mut seen: Vec<_> =
        replies.as_array().unwrap().iter().map(|reply| (reply["id"].to_string(), failed(reply))).collect();
    seen.sort();
    assert_eq!(json!(seen), json!([["\"a\"", false], ["\"forbidden\"", true], ["null", true]]));
    assert_eq!((server.received("forbidden").len(), server.received("notifications/x").len()), (0, 1));
}

#[test]
fn requests_and_notifications_pass_both_ways() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    for method in ["roots/list", "elicitation/create", "sampling/createMessage", "vendor/question"] {
        let progress = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": 1, "progress": 1}});
        let call = client.start("a", json!({}), json!({"send": [progress], "ask": method}));
        assert_eq!(client.incoming("notifications/progress"), progress);
        let answer = json!({"jsonrpc": "2.0", "id": client.incoming(method)["id"], "result": {"for": method}});
        client.write(&answer);
        assert_eq!(text(&client.reply(&call)), answer.to_string());
    }
    assert_eq!(client.request("vendor/new", json!({"x": 1}))["result"], json!({}));
    assert_eq!(json!([booth.history()[0]["tool"], booth.history()[0]["arguments"]]), json!(["vendor/new", {"x": 1}]));
    client.notify("vendor/without-id", json!({}));
    booth.recorded("tool", "vendor/without-id");
    eventually("it arrives", || server.received("vendor/without-id").len() == 1);
}

#[test]
fn sampling_is_governed_on_each_of_its_three_carriers() {
    let booth = Booth::started();
    let server = booth.add(&["a"], json!({"version": "1", "default": "allow", "sampling": "deny"}));
    let mut client = booth.connect(&server).stateless();
    assert_has(&text(&client.act("a", json!({}), json!({"ask": "sampling/createMessage"}))), "denies sampling");
    let requests = json!({"q": {"method": "sampling/createMessage", "params": {"prompt": "unwelcome"}}});
    let reply =
        client.act("a", json!({}), json!({"result": {"resultType": "input_required", "inputRequests": requests}}));
    assert!(failed(&reply) && !reply.to_string().contains("unwelcome"), "{reply}");
    let task = json!({"taskId": "t", "status": "input_required", "inputRequests": requests});
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/tasks", "params": task});
    assert!(failed(
        &client.request("tasks/get", json!({"taskId": "t", "_meta": {"act": {"send": [notice], "result": task}}}))
    ));
    assert_eq!(client.unread, []);
}

#[test]
fn a_multi_round_call_is_approved_and_counted_once_on_proof() {
    let booth = Booth::started();
    let server = booth
        .add(&["a", "b"], policy("allow", json!({"a": {"action": "ask", "rate_limit": {"max": 1, "window": 3600}}})));
    let mut client = Client::spawn(&mut booth.connector(&server.name, "agent"), None).stateless();
    let first = client.start(
        "a",
        json!({"x": 1, "y": 2}),
        json!({"result": {"resultType": "input_required", "requestState": "the server's"}}),
    );
    booth.run(&["approvals", "allow", &booth.question()]);
    let handle = client.reply(&first)["result"]["requestState"].clone();
    let mut retry = |name, arguments, state: &Value| {
        client.request("tools/call", json!({"name": name, "arguments": arguments, "requestState": state}))
    };
    for (name, arguments, state) in [
        ("a", json!({"x": 9, "y": 2}), &handle),
        ("b", json!({"x": 1, "y": 2}), &handle),
        ("a", json!({"x": 1, "y": 2}), &json!("the server's")),
    ] {
        assert_eq!(retry(name, arguments, state)["error"]["code"], -32602);
    }
    assert_eq!(text(&retry("a", json!({"y": 2, "x": 1}), &handle)), "done");
    assert_eq!(retry("a", json!({"x": 1, "y": 2}), &handle)["error"]["code"], -32602);
    assert_eq!(server.ran(), 2);
    assert_has(&server.received("tools/call")[1], r#""requestState":"the server's""#);
    booth.recorded("outcome", "ok");
    assert_eq!(booth.history().len(), 1);
    assert_eq!(client.call("a", json!({}))["result"]["resultType"], "complete");
}

#[test]
fn a_task_is_decided_at_its_call_and_its_outcome_reaches_the_history() {
    let booth = Booth::started();
    let server = booth.add(&["a"], only_a());
    let mut client = booth.connect(&server);
    assert_eq!(client.request("tools/call", json!({"name": "b", "task": {}}))["error"]["code"], -31000);
    let done = json!({"taskId": "new", "status": "completed", "result": {"content": [], "isError": true}});
    for (handle, method, id, result, outcome) in [
        (json!({"task": {"taskId": "old", "status": "working"}}), "tasks/result", "old", json!({"content": []}), "ok"),
        (json!({"resultType": "task", "taskId": "new", "status": "working"}), "tasks/get", "new", done, "error"),
    ] {
        client.act("a", json!({}), json!({"result": handle}));
        assert!(booth.history()[0]["outcome"].is_null());
        client.request(method, json!({"taskId": id, "_meta": {"act": {"result": result}}}));
        booth.recorded("outcome", outcome);
    }
    assert_eq!((server.ran(), booth.history().len()), (2, 3));
}

#[test]
fn a_policy_change_announces_a_changed_list_in_both_eras() {
    let booth = Booth::started();
    let server = booth.add(&["a", "b"], allow_all());
    let mut old = Client::spawn(&mut booth.connector(&server.name, "old"), None);
    assert_eq!(
        old.request("initialize", json!({"protocolVersion": "2024-11-05"}))["result"]["capabilities"]["tools"]["listChanged"],
        true
    );
    let mut new = Client::spawn(&mut booth.connector(&server.name, "new"), None).stateless();
    let stamp = json!({"io.modelcontextprotocol/subscriptionId": 1});
    let acknowledged = json!({"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": {"notifications": {}, "_meta": stamp}});
    new.send("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}, "_meta": {"act": {"send": [acknowledged], "silent": true}}}));
    assert_eq!(
        new.incoming("notifications/subscriptions/acknowledged")["params"]["notifications"]["toolsListChanged"],
        true
    );

    booth.run(&["policy", "rule", &server.name, "b", "hide"]);
    old.incoming("notifications/tools/list_changed");
    assert_eq!(new.incoming("notifications/tools/list_changed")["params"]["_meta"], stamp);
    assert_eq!([old.tools(), new.tools()], [["a"], ["a"]]);
    assert!(!failed(&old.call("a", json!({}))) && failed(&old.call("b", json!({}))));
}

#[test]
fn our_own_listing_stops_at_a_repeated_cursor() {
    let booth = Booth::started();
    let rules = json!({"version": "1", "default": "allow", "guards": {"schema": "deny"}});
    let server = booth.register(booth.script(&["a"], &["--endless"]), rules);
    assert!(booth.connect(&server).passes("a"));
    assert_eq!(server.received("tools/list").len(), 4);
}

#[test]
fn input_past_a_limit_fails_alone_and_names_the_limit() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    for (value, limit) in [
        ("[".repeat(100_000) + &"]".repeat(100_000), "128 levels"),
        (format!("\"{}\"", "y".repeat(65 << 20)), "64 MiB"),
    ] {
        client.write(format!(
            r#"{{"method":"tools/call","params":{{"name":"a","arguments":{{"x":{value}}}}},"id":"last"}}"#
        ));
        assert_has(&text(&client.reply(&"last".into())), limit);
    }
    assert_has(&text(&client.act("a", json!({}), json!({"text": "y", "repeat": 65 << 20}))), "64 MiB");
    assert_eq!(text(&client.act("a", json!({}), json!({"text": "é😀ab", "repeat": 500_000}))), "é😀ab".repeat(500_000));

    for _ in 0..1024 {
        client.start("a", json!({}), json!({"silent": true}));
    }
    assert_has(&text(&client.call("a", json!({}))), "1,024 calls in flight");
    eventually("the others arrive", || server.ran() == 2 + 1024);
}
