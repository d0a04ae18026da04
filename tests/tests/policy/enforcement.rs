//! Rules that need the gateway's facts: schemas, links, roots, counters and outcomes.

use std::os::unix::fs::symlink;

use toolbooth_tests::*;

use crate::{answered, connect_in, when, with};

#[test]
fn the_schema_guard_names_the_wrong_argument() {
    let booth = Booth::started();
    let script = booth.script(&[], &[]);
    let schema = json!({"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]});
    script.offer(json!([{"name": "a", "inputSchema": schema}]));
    let script = booth.register(script, with(allow_all(), "guards", json!({"schema": "deny"})));
    let mut client = booth.connect(&script);
    for (arguments, why) in [(json!({"count": "3"}), "integer"), (json!({}), "is missing")] {
        let told = text(&client.call("a", arguments));
        assert!(told.contains("count") && told.contains(why), "{told}");
    }
    assert_eq!(script.ran(), 0);
    assert!(client.passes_with("a", json!({"count": 3})));
}

#[test]
fn observing_forwards_everything_and_records_what_would_have_happened() {
    let booth = Booth::started();
    let tools = json!({"asks": {"action": "ask"}, "once": {"rate_limit": {"max": 1, "window": 3600}}});
    let script = booth.add(&["asks", "once", "other"], with(policy("deny", tools), "mode", json!("observe")));
    let mut client = booth.connect(&script);
    assert!(["asks", "once", "once", "other"].into_iter().all(|tool| client.passes(tool)));
    let history = booth.history();
    assert!(history.iter().all(|call| call["observed"] == true));
    let decisions: Vec<_> = history.iter().rev().map(|call| &call["decision"]).collect();
    assert_eq!(decisions, ["unanswered", "allowed", "limited", "denied"]);
}

#[test]
fn resources_prompts_and_sampling_have_rules_of_their_own() {
    let booth = Booth::started();
    let rules = json!({"version": "1", "default": "allow", "resources": "deny", "prompts": "ask", "sampling": "deny"});
    let script = booth.add(&["a"], rules);
    let mut client = booth.connect(&script);
    assert!(client.request("resources/read", json!({"uri": "file:///a"})).get("error").is_some());
    assert!(script.received("resources/read").is_empty());

    let id = client.send("prompts/get", json!({"name": "p"}));
    let question = booth.question();
    assert!(script.received("prompts/get").is_empty());
    booth.run(&["approvals", "allow", &question]);
    client.reply(&id);
    assert_eq!(script.received("prompts/get").len(), 1);

    assert_has(&text(&client.act("a", json!({}), json!({"ask": "sampling/createMessage"}))), "denies sampling");
    assert!(client.unread.iter().all(|(message, _)| message["method"] != "sampling/createMessage"));
}

fn in_project() -> Value {
    let rules = json!({
        "require": when("path", "path_within", json!(["${project}"])),
        "deny_if": when("path", "path_matches", json!(["**/.env"])),
    });
    policy("deny", json!({"write": rules}))
}

#[test]
fn paths_are_judged_where_they_really_lead() {
    let booth = Booth::started();
    let (app, other) = (booth.folder("app"), booth.folder("app-old/deep"));
    for (link, target) in [("out", other.clone()), ("dangling", other.join("new")), ("harmless", app.join(".env"))] {
        symlink(target, app.join(link)).unwrap();
    }
    symlink(&app, booth.root.join("shortcut")).unwrap();
    let script = booth.add(&["write"], in_project());
    let mut client = connect_in(&booth, &script, &app);
    let root = booth.root.display();
    for (path, runs) in [
        (format!("{root}/app/new/file"), true),
        (format!("{root}/shortcut/file"), true),
        (format!("file://{root}/app/a%20b"), true),
        ("~/app/file".into(), true),
        (format!("{root}/app-old/file"), false),
        (format!("{root}/app/out/file"), false),
        (format!("{root}/app/out/../file"), false),
        (format!("{root}/app/dangling"), false),
        (format!("{root}/app/harmless"), false),
        ("file".into(), false),
    ] {
        assert_eq!(client.passes_with("write", json!({"path": path})), runs, "{path}");
    }
}

#[test]
fn a_client_in_the_home_folder_has_its_roots_for_a_project() {
    let booth = Booth::started();
    let (script, app) = (booth.add(&["write"], in_project()), booth.folder("app"));
    let inside = json!({"path": app.join("file")});
    assert!(!booth.connect(&script).passes_with("write", inside.clone()), "the home folder served as a project");

    let client = Client::spawn(&mut booth.connector(&script.name, "agent"), Some(&script));
    let mut client = client.initialize_with("2025-11-25", json!({"roots": {}}));
    let id = client.start("write", inside, json!({}));
    let request = client.incoming("roots/list");
    let roots = json!({"roots": [{"uri": format!("file://{}", app.display())}]});
    client.write(json!({"jsonrpc": "2.0", "id": request["id"], "result": roots}));
    assert!(!failed(&client.reply(&id)) && script.ran() == 1);
    assert!(!client.passes_with("write", json!({"path": booth.root.join("file")})));
}

fn capped(exceeded: &str) -> Value {
    let cap =
        json!({"counter": "spend", "window": 3600, "max": 1, "increment_from": "args.amount", "exceeded": exceeded});
    policy("deny", json!({"pay": {"limits": [cap]}}))
}

#[test]
fn a_cap_counts_exactly_refunds_only_what_cannot_have_run_and_survives_a_crash() {
    let mut booth = Booth::started();
    let script = booth.add(&["pay"], capped("deny"));
    let mut client = booth.connect(&script);
    assert!(!client.passes_with("pay", json!({"amount": -5})) && !client.passes("pay"));
    client.act("pay", json!({"amount": 1}), json!({"error": -32602}));
    client.act("pay", json!({"amount": 0.1}), json!({"error": -32603}));
    client.act("pay", json!({"amount": 0.2}), json!({"fail": true}));
    assert_eq!(script.ran(), 3);
    drop(client);
    booth.kill();
    booth.start();
    let mut client = booth.connect(&script);
    let runs = [0.71, 0.7, 0.01].map(|amount| client.passes_with("pay", json!({"amount": amount})));
    assert_eq!(runs, [false, true, false]);
    assert!(booth.connect_as(&script, "another").passes_with("pay", json!({"amount": 1})));
}

#[test]
fn a_yes_refills_a_limit_that_asks() {
    let booth = Booth::started();
    let script = booth.add(&["pay"], capped("ask"));
    let mut client = booth.connect(&script);
    assert!(client.passes_with("pay", json!({"amount": 1})));
    answered(&booth, &mut client, "pay", json!({"amount": 0.5}), "allow");
    assert!(client.passes_with("pay", json!({"amount": 0.5})));
    answered(&booth, &mut client, "pay", json!({"amount": 0.1}), "deny");
    assert_eq!(script.ran(), 3);
}
