//! `replay` and `learn`.

use toolbooth_tests::*;

use crate::{answered, connect_in, file_of, when, with};

/// Each changed call as "TOOL WAS NOW", oldest first.
fn replay(booth: &Booth, script: &Script, draft: impl ToString) -> Vec<String> {
    let rows = booth.rows(&["policy", "replay", &script.name, &booth.file(draft.to_string())]);
    rows.iter().map(|row| ["tool", "was", "now"].map(|key| row[key].as_str().unwrap()).join(" ")).collect()
}

#[test]
fn replay_counts_limits_by_each_calls_own_grant_and_connection() {
    let booth = Booth::started();
    let (script, unrelated) = (booth.add(&["a"], allow_all()), booth.add(&["a"], allow_all()));
    assert!(booth.connect(&unrelated).passes("a"));
    for client in ["one", "one", "two"] {
        let mut client = booth.connect_as(&script, client);
        assert!(client.passes("a") && client.passes("a"));
    }
    let limited = |scope| policy("deny", json!({"a": {"rate_limit": {"max": 1, "window": 3600, "scope": scope}}}));
    for (scope, count) in [("session", 3), ("grant", 4), ("global", 5)] {
        assert_eq!(replay(&booth, &script, limited(scope)), vec!["a allowed limited"; count], "{scope}");
    }
    booth.set_policy(&script.name, &limited("global"));
    assert!(booth.connect(&script).passes("a"), "the replay spent the real counter");
}

#[test]
fn replay_reads_a_history_of_many_pages_in_order() {
    let booth = Booth::started();
    let script = booth.add(&["a"], policy("deny", json!({})));
    let mut client = booth.connect(&script);
    (0..1100).for_each(|number| drop(client.call("a", json!({"n": number}))));
    let draft = policy("deny", json!({"a": {"rate_limit": {"max": 600, "window": 3600}}}));
    assert_eq!(replay(&booth, &script, draft), [vec!["a denied allowed"; 600], vec!["a denied limited"; 500]].concat());
}

#[test]
fn replay_takes_the_users_answers_as_given() {
    let booth = Booth::started();
    let asking = with(policy("ask", json!({"free": {}})), "resources", json!("deny"));
    let script = booth.add(&["yes", "no", "free"], asking.clone());
    let mut client = booth.connect(&script);
    answered(&booth, &mut client, "yes", json!({}), "allow");
    answered(&booth, &mut client, "no", json!({}), "deny");
    assert!(client.passes("free") && failed(&client.request("resources/read", json!({"uri": "a:b"}))));
    booth.run(&["pause"]);
    assert!(!client.passes("free"));

    assert_eq!(replay(&booth, &script, asking), [""; 0]);
    assert_eq!(replay(&booth, &script, policy("ask", json!({}))), ["free allowed unanswered", "a:b denied allowed"]);
    assert_eq!(
        replay(&booth, &script, allow_all()),
        ["yes approved allowed", "no rejected allowed", "a:b denied allowed"]
    );
}

#[test]
fn replay_says_which_records_it_cannot_judge() {
    let booth = Booth::started();
    let (script, app) = (booth.add(&["write"], allow_all()), booth.folder("app"));
    let mut client = connect_in(&booth, &script, &app);
    let token = ["ghp", "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"].join("_");
    for (path, content) in [(app.join("a"), "x".repeat(40_000)), (booth.root.join("b"), token)] {
        assert!(client.passes_with("write", json!({"path": path, "content": content})));
    }
    let by_path = json!({"require": when("path", "path_within", json!(["${project}"]))});
    assert_eq!(replay(&booth, &script, policy("deny", json!({"write": by_path}))), ["write allowed denied"]);

    let by_content = policy("deny", json!({"write": {"deny_if": when("content", "contains", json!("x"))}}));
    let done = booth.attempt(&["policy", "replay", &script.name, &booth.file(by_content.to_string())]);
    assert_has(&String::from_utf8_lossy(&done.stdout), "0 of 2 recorded calls");
    assert_has(&String::from_utf8_lossy(&done.stderr), "`content` was cut short");
    assert_has(&String::from_utf8_lossy(&done.stderr), "a secret was redacted from `content`");
}

#[test]
fn a_learned_policy_fits_the_history_and_little_else() {
    let booth = Booth::started();
    let tools = json!({"run": {"action": "ask"}, "read": {"deny_if": when("path", "path_matches", json!([".env"]))}});
    let current = with(policy("allow", tools), "guards", json!({"secrets": "deny"}));
    let (script, app) = (booth.add(&["read", "fetch", "run", "unused"], current), booth.folder("app"));
    assert_has(&booth.fail(&["policy", "learn", &script.name]), "nothing to learn from");

    let mut client = connect_in(&booth, &script, &app);
    assert!(client.passes_with("read", json!({"path": app.join("src/main.rs")})));
    assert!(!client.passes_with("read", json!({"path": app.join("src/.env")})));
    assert!(client.passes_with("fetch", json!({"url": "https://docs.example.test/a", "body": "x".repeat(40_000)})));
    answered(&booth, &mut client, "run", json!({"command": "git status"}), "allow");
    answered(&booth, &mut client, "run", json!({"command": "git push"}), "deny");

    let before = file_of(&booth, &script.name);
    let draft = booth.run(&["policy", "learn", &script.name]);
    assert_eq!(file_of(&booth, &script.name), before);
    assert_has(&draft, r#""guards": { "secrets": "deny" }"#);
    assert_eq!(replay(&booth, &script, &draft), ["run approved allowed"], "{draft}");

    booth.run(&["policy", "set", &script.name, &booth.file(&draft)]);
    let elsewhere = booth.folder("shop");
    for (tool, arguments, wanted) in [
        ("read", json!({"path": elsewhere.join("src/new.rs")}), "allow"),
        ("read", json!({"path": elsewhere.join("src/.env")}), "deny"),
        ("read", json!({"path": app.join("src/main.rs")}), "ask"),
        ("fetch", json!({"url": "https://other.test/"}), "ask"),
        ("run", json!({"command": "git status -s"}), "allow"),
        ("run", json!({"command": "git push"}), "ask"),
        ("unused", json!({}), "deny"),
    ] {
        let (arguments, project) = (arguments.to_string(), elsewhere.to_str().unwrap());
        let told = booth.rows(&["policy", "explain", &script.name, tool, &arguments, "--project", project]);
        assert_eq!(told[0]["decision"], wanted, "{tool} {arguments}\n{draft}");
    }
}
