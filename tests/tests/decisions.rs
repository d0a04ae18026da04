//! The main job: allow, deny, hide, limit, ask, and record.

use toolbooth_tests::*;

fn limited(max: u32, scope: &str) -> Value {
    policy("deny", json!({"a": {"rate_limit": {"max": max, "window": 3600, "scope": scope}}}))
}

fn asking() -> Value {
    policy("allow", json!({"deploy": {"action": "ask"}}))
}

#[test]
fn a_denial_tells_the_model_why_and_never_arrives() {
    let booth = Booth::started();
    let server = booth.add(
        &["drop", "read"],
        policy("deny", json!({"drop": {"action": "deny", "reason": "Use a migration"}, "read": {}})),
    );
    let mut client = booth.connect(&server);
    let reply = client.call("drop", json!({"table": "users"}));
    assert_eq!(reply["result"]["isError"], true);
    assert_has(&text(&reply), "Use a migration. Nothing ran.");
    assert!(!client.passes("unlisted"));
    assert_eq!(server.ran(), 0);
    assert!(client.passes("read"));

    booth.recorded("outcome", "ok");
    let calls = booth.history();
    let seen: Vec<_> =
        calls.iter().map(|call| json!([call["tool"], call["decision"], call["rule"], call["outcome"]])).collect();
    let wanted = json!([
        ["read", "allowed", null, "ok"],
        ["unlisted", "denied", "(default deny)", null],
        ["drop", "denied", "/tools/drop/action", null]
    ]);
    assert_eq!(json!(seen), wanted);
    assert_eq!(
        json!([calls[2]["server"], calls[2]["client"], calls[2]["arguments"]]),
        json!([server.name, "agent", {"table": "users"}])
    );
    assert_has(&booth.run(&["history", "verify"]), "intact");
}

#[test]
fn hidden_tools_leave_every_page_and_look_unknown() {
    let booth = Booth::started();
    let rules = json!({"version": "1", "default": "allow", "hide": ["c", "d"]});
    let server = booth.register(booth.script(&["a", "b", "c", "d", "e"], &["--paged"]), rules);
    let mut client = booth.connect(&server);
    assert_eq!(client.tools(), ["a", "b", "e"]);
    assert_eq!(client.call("c", json!({}))["error"], json!({"code": -32602, "message": "Unknown tool: c"}));
    assert_eq!(server.ran(), 0);

    let page = Client::spawn(&mut booth.connector(&server.name, "other"), None)
        .stateless()
        .request("tools/list", json!({"cursor": "2"}));
    assert_eq!(
        json!([page["result"]["tools"], page["result"]["ttlMs"], page["result"]["cacheScope"]]),
        json!([[], 0, "private"])
    );
}

#[test]
fn a_limit_holds_across_racing_connections_and_a_restart() {
    let mut booth = Booth::started();
    let server = booth.add(&["a"], limited(10, "grant"));
    let mut clients: Vec<_> = (0..3).map(|_| booth.connect(&server)).collect();
    let sent: Vec<_> =
        (0..60).map(|number| (number % 3, clients[number % 3].start("a", json!({"n": number}), json!({})))).collect();
    let refusals: Vec<_> = sent.iter().map(|(client, id)| clients[*client].reply(id)).filter(failed).collect();
    assert_eq!((server.ran(), refusals.len()), (10, 50));
    assert_has(&text(&refusals[0]), "You may retry in");

    booth.kill();
    booth.start();
    assert!(!booth.connect(&server).passes("a"));
    assert!(booth.connect_as(&server, "another client").passes("a"));
}

#[test]
fn a_connection_keeps_its_own_counter_through_a_restart() {
    let mut booth = Booth::started();
    let server = booth.add(&["a"], limited(1, "session"));
    let mut client = booth.connect(&server);
    assert!(client.passes("a"));
    booth.stop();
    booth.start();
    assert_has(&text(&client.call("a", json!({}))), "limit");
    assert!(booth.connect(&server).passes("a"));
}

#[test]
fn quota_comes_back_only_when_the_call_cannot_have_run() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["a"], limited(2, "grant")));
    for act in [json!({"error": -32602}), json!({"error": -32601}), json!({"error": -32603}), json!({"fail": true})] {
        assert!(!text(&client.act("a", json!({}), act)).contains("limit"));
    }
    assert!(!client.passes("a"));
}

#[test]
fn one_yes_runs_one_call_while_others_go_on() {
    let booth = Booth::started();
    let server = booth.add(&["deploy", "read"], asking());
    let mut client = booth.connect(&server);
    let held = client.start("deploy", json!({"to": "prod"}), json!({}));
    let question = booth.question();
    assert_eq!(booth.rows(&["approvals", "list"])[0]["arguments"], json!({"to": "prod"}));
    assert!(client.passes("read"));
    assert_eq!(server.ran(), 1);
    booth.run(&["approvals", "allow", &question]);
    assert_eq!(text(&client.reply(&held)), "done");
    assert_has(&booth.fail(&["approvals", "allow", &question]), "No call waits");

    let again = client.start("deploy", json!({"to": "prod"}), json!({}));
    booth.run(&["approvals", "deny", &booth.question()]);
    assert_has(&text(&client.reply(&again)), "declined");
    assert_eq!(server.received("deploy").len(), 1);
    let decisions: Vec<_> =
        booth.rows(&["history", "--tool", "deploy"]).into_iter().map(|call| call["decision"].clone()).collect();
    assert_eq!(decisions, ["rejected", "approved"]);
}

#[test]
fn a_call_whose_caller_has_gone_never_runs() {
    let booth = Booth::started();
    let server = booth.add(&["deploy"], asking());
    let departures: [fn(&mut Client, &Value); 3] = [
        |client, id| client.notify("notifications/cancelled", json!({"requestId": id})),
        |client, _| client.close_input(),
        |client, _| client.process.kill().unwrap(),
    ];
    for leave in departures {
        let mut client = booth.connect(&server);
        let held = client.start("deploy", json!({}), json!({}));
        let question = booth.question();
        leave(&mut client, &held);
        eventually("the question is withdrawn", || booth.rows(&["approvals", "list"]).is_empty());
        booth.fail(&["approvals", "allow", &question]);
    }
    assert_eq!(server.ran(), 0);
    assert!(booth.history().iter().all(|call| call["decision"] == "unanswered" && call["outcome"].is_null()));
}

#[test]
fn silence_refuses() {
    let booth = Booth::started();
    booth.run(&["config", "set", "approval.hold", "1"]);
    assert!(!booth.connect(&booth.add(&["deploy"], asking())).passes("deploy"));
    booth.recorded("decision", "unanswered");
}

#[test]
fn a_yes_does_not_outrank_what_changed_while_it_was_awaited() {
    let booth = Booth::started();
    let server = booth.add(&["deploy"], asking());
    let mut client = booth.connect(&server);
    let held = client.start("deploy", json!({}), json!({}));
    let question = booth.question();
    booth.run(&["policy", "rule", &server.name, "deploy", "deny", "--reason", "Frozen."]);
    assert_has(&text(&client.reply(&held)), "Frozen.");
    assert_has(&booth.fail(&["approvals", "allow", &question]), "No call waits");
    assert_eq!(server.ran(), 0);
}

#[test]
fn a_pause_refuses_everything_and_survives_a_restart() {
    let mut booth = Booth::started();
    let server = booth.add(&["a"], json!({"version": "1", "default": "allow", "mode": "observe"}));
    let mut client = booth.connect(&server);
    booth.run(&["pause"]);
    booth.stop();
    booth.start();
    assert_has(&text(&client.call("a", json!({}))), "paused");
    assert_has(&text(&client.request("resources/read", json!({"uri": "file:///a"}))), "paused");
    assert_has(&text(&client.request("vendor/run", json!({}))), "paused");
    assert_eq!((server.ran(), server.received("resources/read").len(), server.received("vendor").len()), (0, 0, 0));
    booth.run(&["resume"]);
    assert!(client.passes("a"));
}
