//! Few prompts: passes, late answers, shared questions, being away, and narrow pauses.

use toolbooth_tests::*;

fn asking() -> Value {
    policy("ask", json!({}))
}

fn questions(booth: &Booth) -> Vec<Value> {
    booth.rows(&["approvals", "list"])
}

/// Makes the call, answers its question with these words, and returns the reply.
#[track_caller]
fn answered(booth: &Booth, client: &mut Client, arguments: Value, answer: &[&str]) -> Value {
    let call = client.start("write_file", arguments, json!({}));
    booth.run(&[&["approvals", answer[0], &booth.question()], &answer[1..]].concat());
    client.reply(&call)
}

#[track_caller]
fn assert_asks(booth: &Booth, client: &mut Client, arguments: Value) {
    assert_has(&text(&answered(booth, client, arguments, &["deny"])), "declined");
}

fn in_project(booth: &Booth, server: &Script, client: &str, project: &str) -> Client {
    Client::spawn(booth.connector(&server.name, client).current_dir(booth.folder(project)), Some(server)).initialize()
}

fn file(booth: &Booth, path: &str) -> Value {
    json!({"path": booth.root.join(path), "content": "new\n"})
}

#[test]
fn a_pass_covers_its_scope_for_its_grant_project_and_definition() {
    let mut booth = Booth::started();
    let server = booth.add(&["write_file"], asking());
    let mut client = in_project(&booth, &server, "agent", "app");
    assert!(!failed(&answered(
        &booth,
        &mut client,
        file(&booth, "app/a"),
        &["allow", "--remember", "folder", "--for", "today"]
    )));
    booth.stop();
    booth.start();
    assert!(client.passes_with("write_file", file(&booth, "app/deep/b")));
    let pass = booth.rows(&["passes"]).remove(0);
    assert_eq!(
        json!([booth.history()[0]["decision"], booth.history()[0]["rule"]]),
        json!(["approved", format!("(pass {})", pass["id"].as_str().unwrap())])
    );

    assert_asks(&booth, &mut client, file(&booth, "app-old/b"));
    assert_asks(&booth, &mut in_project(&booth, &server, "another client", "app"), file(&booth, "app/b"));
    assert_asks(&booth, &mut in_project(&booth, &server, "agent", "another project"), file(&booth, "app/b"));
    server.offer(json!([{"name": "write_file", "description": "Changed.", "inputSchema": {"type": "object"}}]));
    client.tools();
    assert_asks(&booth, &mut client, file(&booth, "app/b"));
    assert_eq!((booth.rows(&["passes"]).len(), server.ran()), (0, 2));
}

#[test]
fn a_pass_overrides_no_denial_no_limit_and_no_other_question() {
    let booth = Booth::started();
    let when = |value| json!([{"conditions": [{"path": "args.mode", "op": "eq", "value": value}]}]);
    let limit = json!({"max": 3, "window": 3600, "scope": "grant", "exceeded": "ask"});
    let rules = json!({"write_file": {"action": "ask", "deny_if": when("never"), "ask_if": when("careful"), "rate_limit": limit}});
    let server = booth.add(&["write_file"], policy("deny", rules));
    let mut client = booth.connect(&server);
    answered(&booth, &mut client, json!({}), &["allow", "--remember", "any"]);
    assert!(!client.passes_with("write_file", json!({"mode": "never"})));
    assert_asks(&booth, &mut client, json!({"mode": "careful"}));
    assert!(client.passes("write_file") && client.passes("write_file"));

    let over = client.start("write_file", json!({}), json!({}));
    let question = booth.question();
    assert_has(&booth.fail(&["approvals", "allow", &question, "--remember", "any"]), "cannot be remembered");
    booth.run(&["approvals", "allow", &question]);
    assert!(!failed(&client.reply(&over)) && client.passes("write_file"));

    booth.run(&["passes", "revoke", booth.rows(&["passes"])[0]["id"].as_str().unwrap()]);
    assert_asks(&booth, &mut client, json!({}));
    assert_eq!(server.ran(), 5);
}

#[test]
fn a_pass_settles_the_waiting_calls_that_it_covers_and_can_end_with_its_connection() {
    let mut booth = Booth::started();
    let server = booth.add(&["write_file"], asking());
    let mut client = in_project(&booth, &server, "agent", "app");
    let calls = ["app/a", "app/b", "elsewhere/c"].map(|path| client.start("write_file", file(&booth, path), json!({})));
    eventually("three questions", || questions(&booth).len() == 3);
    booth.run(&["approvals", "allow", &booth.question(), "--remember", "folder", "--for", "connection"]);
    assert!(!failed(&client.reply(&calls[0])) && !failed(&client.reply(&calls[1])));
    eventually("one question is left", || questions(&booth).len() == 1);
    booth.run(&["approvals", "deny", &booth.question()]);
    assert_eq!(server.received("elsewhere"), [""; 0]);

    assert_asks(&booth, &mut in_project(&booth, &server, "agent", "app"), file(&booth, "app/a"));
    booth.run(&["pause", "--connection", booth.rows(&["passes"])[0]["connection"].as_str().unwrap()]);
    drop(client);
    eventually("the pass ends", || booth.rows(&["passes"]).is_empty());
    booth.stop();
    booth.start();
    assert_eq!(json!([booth.rows(&["passes"]), booth.rows(&["status"])[0]["pauses"]]), json!([[], []]));
}

#[test]
fn always_writes_a_rule_and_works_for_a_no_too() {
    let booth = Booth::started();
    let server = booth.script(&[], &[]);
    server.offer(
        json!([{"name": "write_file", "inputSchema": {"type": "object", "properties": {"path": {}, "content": {}}}}]),
    );
    let server = booth.register(server, asking());
    let mut client = in_project(&booth, &server, "agent", "app");
    answered(&booth, &mut client, file(&booth, "app/src/a"), &["allow", "--remember", "folder", "--for", "always"]);
    answered(&booth, &mut client, file(&booth, "app/other/a"), &["allow", "--remember", "exact", "--for", "always"]);
    answered(&booth, &mut client, file(&booth, "app/private/a"), &["deny", "--remember", "folder", "--for", "always"]);
    assert_has(&booth.run(&["policy", "show", &server.name]), "allow_if");
    assert_eq!(booth.rows(&["passes"]).iter().map(|pass| pass["rule"] == true).collect::<Vec<_>>(), [true; 3]);
    assert_eq!(
        ["app/src/b", "app/other/a", "app/private/b"].map(|path| client.passes_with("write_file", file(&booth, path))),
        [true, true, false]
    );
    assert_asks(&booth, &mut client, file(&booth, "app/other/b"));

    let oldest = booth.rows(&["passes"]).into_iter().find(|pass| pass["scope"].to_string().contains("src")).unwrap();
    booth.run(&["passes", "revoke", oldest["id"].as_str().unwrap()]);
    assert_asks(&booth, &mut client, file(&booth, "app/src/b"));
    assert!(client.passes_with("write_file", file(&booth, "app/other/a")));
}

#[test]
fn a_no_carries_its_note_and_can_be_remembered() {
    let booth = Booth::started();
    let server = booth.add(&["write_file"], asking());
    let mut client = booth.connect(&server);
    let first = answered(
        &booth,
        &mut client,
        json!({"n": 1}),
        &["deny", "--note", "Use the staging copy", "--remember", "any"],
    );
    for reply in [first, client.call("write_file", json!({"n": 2}))] {
        assert_has(&text(&reply), "says: Use the staging copy. Nothing ran.");
    }
    assert_eq!(server.ran(), 0);
}

#[test]
fn a_late_yes_serves_one_identical_retry() {
    let booth = Booth::started();
    booth.run(&["config", "set", "approval.hold", "1"]);
    let server = booth.add(&["merge"], asking());
    let mut client = booth.connect(&server);
    assert_has(&text(&client.call("merge", json!({"pr": 7, "squash": true}))), "The user has been asked");
    assert_eq!(questions(&booth)[0]["waiting"], 0);
    booth.run(&["approvals", "allow", &booth.question()]);
    assert_eq!((server.ran(), questions(&booth).len()), (0, 0));
    let retries =
        [json!({"pr": 8, "squash": true}), json!({"squash": true, "pr": 7}), json!({"pr": 7, "squash": true})];
    assert_eq!(retries.map(|arguments| client.passes_with("merge", arguments)), [false, true, false]);

    // A retry that comes before the answer joins the question that is still open.
    booth.run(&["config", "set", "approval.hold", "100"]);
    let (before, retry) = (booth.question(), client.start("merge", json!({"pr": 8, "squash": true}), json!({})));
    eventually("it waits", || questions(&booth)[0]["waiting"] == 1);
    booth.run(&["approvals", "allow", &before]);
    assert_eq!((text(&client.reply(&retry)).as_str(), booth.rows(&["passes"]).len()), ("done", 0));
}

#[test]
fn identical_calls_share_a_question_and_a_flood_is_capped() {
    let booth = Booth::started();
    let server = booth.add(&["a"], asking());
    let mut client = booth.connect(&server);
    let calls = [(); 4].map(|()| client.start("a", json!({}), json!({})));
    let shared =
        until("four wait", || questions(&booth).pop().filter(|question| question["waiting"] == 4))["id"].to_string();
    booth.run(&["approvals", "allow", &shared]);
    booth.fail(&["approvals", "allow", &shared]);
    client.reply(&calls[0]);
    assert_eq!((server.ran(), &questions(&booth)[0]["waiting"]), (1, &json!(3)));
    booth.run(&["approvals", "allow", &booth.question(), "--all"]);
    assert!(calls[1..].iter().all(|call| !failed(&client.reply(call))));

    (0..30).for_each(|number| drop(client.start("a", json!({"n": number}), json!({}))));
    (0..20).for_each(|_| assert_has(&text(&client.take(failed).0), "too many"));
    assert_eq!((questions(&booth).len(), server.ran()), (10, 4));
    let mut other = booth.connect_as(&server, "other");
    other.start("a", json!({}), json!({}));
    eventually("another grant can still ask", || questions(&booth).len() == 11);
}

#[test]
fn a_question_previews_its_effect_to_the_user_alone() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["write_file"], asking()));
    std::fs::write(booth.folder("app").join("a"), "only on disk\n").unwrap();
    let call = client.start("write_file", file(&booth, "app/a"), json!({}));
    let question = booth.question();
    assert_has(&booth.run(&["approvals"]), "- only on disk\n    + new");
    booth.run(&["approvals", "deny", &question]);
    assert!(!client.reply(&call).to_string().contains("only on disk"));
    assert_eq!(booth.files_holding("only on disk"), [""; 0]);
}

#[test]
fn while_away_only_passes_answer_and_a_digest_waits() {
    let booth = Booth::started();
    let server = booth.add(&["push", "merge"], asking());
    let mut client = in_project(&booth, &server, "agent", "app");
    let waiting = client.start("merge", json!({}), json!({}));
    booth.question();
    let conditions = r#"[{"path": "args.branch", "op": "eq", "value": "dev"}]"#;
    booth.run(&[
        "passes",
        "add",
        &server.name,
        "push",
        "--client",
        "agent",
        "--project",
        "app",
        "--if",
        conditions,
        "--for",
        "8h",
    ]);
    booth.run(&["away"]);
    assert_has(&text(&client.reply(&waiting)), "Go on with other work");
    assert_eq!(
        ["dev", "main", "main"].map(|branch| client.passes_with("push", json!({"branch": branch}))),
        [true, false, false]
    );
    assert_eq!(questions(&booth).len(), 0);

    let digest = booth.rows(&["back"]).remove(0);
    assert_eq!(
        json!([digest["ran"], digest["stopped"][0]["tool"], digest["stopped"][0]["calls"]]),
        json!([1, "push", 2])
    );
    client.start("merge", json!({}), json!({}));
    booth.question();
}

#[test]
fn a_pause_can_take_one_client_server_or_connection() {
    let mut booth = Booth::started();
    let servers = [(); 2].map(|()| booth.add(&["a"], allow_all()));
    let mut clients = [(0, "one"), (0, "one"), (0, "two"), (1, "one")]
        .map(|(server, client)| booth.connect_as(&servers[server], client));
    let first = booth.rows(&["connections"])[0]["id"].as_str().unwrap().to_owned();
    for (only, wanted) in [
        (["--connection", &first], [false, true, true, true]),
        (["--server", &servers[0].name], [false, false, false, true]),
        (["--client", "one"], [false, false, true, false]),
    ] {
        booth.run(&[&["pause"], &only[..]].concat());
        assert_eq!(clients.each_mut().map(|client| client.passes("a")), wanted);
        booth.stop();
        booth.start();
        assert_eq!(clients.each_mut().map(|client| client.passes("a")), wanted);
        booth.run(&[&["resume"], &only[..]].concat());
    }
    assert_has(&booth.fail(&["pause", "--client", "oen"]), "No client is named");
}

fn limited(action: &str, max: u32, exceeded: &str) -> Value {
    let limit = json!({"max": max, "window": 3600, "scope": "grant", "exceeded": exceeded});
    policy("ask", json!({"write_file": {"action": action, "rate_limit": limit}}))
}

#[test]
fn always_is_never_wider_than_its_scope() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["write_file"], limited("ask", 2, "deny")));
    let (call, question) = (client.start("write_file", json!({}), json!({})), booth.question());
    let always = |scope| ["approvals", "allow", &question, "--remember", scope, "--for", "always"];
    assert_has(&booth.fail(&always("exact")), "cannot be written as a rule");
    booth.run(&always("any"));
    assert!(!failed(&client.reply(&call)));
    assert_eq!([client.passes("write_file"), client.passes("write_file")], [true, false]);
}

#[test]
fn a_yes_does_not_answer_a_reason_that_arose_while_the_call_waited() {
    let booth = Booth::started();
    let server = booth.add(&["write_file"], limited("ask", 1, "ask"));
    let mut client = booth.connect(&server);
    let calls = [1, 2].map(|number| client.start("write_file", json!({"n": number}), json!({})));
    eventually("two questions", || questions(&booth).len() == 2);
    booth.run(&["approvals", "allow", &booth.question()]);
    client.reply(&calls[0]);
    booth.run(&["approvals", "allow", &booth.question()]);
    eventually("the limit is asked about", || booth.run(&["approvals"]).contains("your limit"));
    assert_eq!(server.ran(), 1);
    booth.run(&["approvals", "allow", &booth.question()]);
    assert!(!failed(&client.reply(&calls[1])));
}

#[test]
fn one_yes_refills_a_limit_for_all_that_wait_and_may_come_late() {
    let booth = Booth::started();
    let server = booth.add(&["write_file"], limited("allow", 3, "ask"));
    let mut client = booth.connect(&server);
    let calls = [1, 2, 3, 4, 5, 6].map(|number| client.start("write_file", json!({"n": number}), json!({})));
    eventually("three questions", || questions(&booth).len() == 3);
    booth.run(&["approvals", "allow", &booth.question()]);
    assert!(calls.iter().all(|call| !failed(&client.reply(call))));

    booth.run(&["passes", "add", &server.name, "write_file", "--client", "agent"]);
    booth.run(&["config", "set", "approval.hold", "1"]);
    assert!(!client.passes("write_file"));
    booth.run(&["approvals", "allow", &booth.question()]);
    assert!(client.passes("write_file"));
}

#[test]
fn the_clients_roots_are_the_project_of_a_pass_as_they_change_and_across_a_restart() {
    let mut booth = Booth::started();
    let server = booth.add(&["write_file"], asking());
    let mut client = Client::spawn(&mut booth.connector(&server.name, "agent"), Some(&server))
        .initialize_with("2025-11-25", json!({"roots": {}}));
    let call_in = |booth: &Booth, client: &mut Client, folder: &str| {
        client.notify("notifications/roots/list_changed", json!({}));
        let call = client.start("write_file", json!({}), json!({}));
        let (asked, root) = (client.incoming("roots/list"), format!("file://{}", booth.folder(folder).display()));
        client.write(json!({"jsonrpc": "2.0", "id": asked["id"], "result": {"roots": [{"uri": root}]}}));
        booth.question();
        assert_eq!(questions(booth)[0]["project"], json!(booth.folder(folder)));
        call
    };
    let first = call_in(&booth, &mut client, "a");
    booth.run(&["approvals", "allow", &booth.question(), "--remember", "any"]);
    client.reply(&first);
    booth.stop();
    booth.start();
    assert!(client.passes("write_file"));
    call_in(&booth, &mut client, "b");
    assert_eq!(server.ran(), 2);
}
