//! `sessions` and `history --session`.

use std::fs;

use toolbooth_tests::*;

fn tools(booth: &Booth, session: &str) -> String {
    let calls = booth.rows(&["history", "--session", session]);
    calls.iter().map(|call| call["tool"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_connection_without_hooks_is_a_session_that_can_be_listed_shown_and_exported() {
    let booth = Booth::started();
    assert_has(&booth.run(&["sessions"]), "No sessions.");
    let rules = json!({"drop": {"action": "deny"}, "ask": {"action": "ask"}});
    let server = booth.add(&["fetch", "drop", "ask"], policy("allow", rules));
    let (mut one, mut other) = (booth.connect_as(&server, "one"), booth.connect_as(&server, "\u{202e}other"));
    assert!(one.passes_with("fetch", json!({"url": "https://docs.test/a"})));
    assert!(!other.passes("drop") && !one.passes("drop"));
    one.start("ask", json!({}), Value::Null);
    booth.question();

    let sessions = booth.rows(&["sessions"]);
    let counts = sessions.iter().map(|run| json!([run["calls"], run["stopped"], run["waiting"]]));
    assert_eq!(Value::from_iter(counts), json!([[3, 1, 1], [1, 1, 0]]));
    let (run, calls) = (&sessions[0], booth.history());
    assert_eq!(
        json!([run["id"], run["client"], run["project"], run["started"], run["latest"], run["servers"]]),
        json!([
            calls[0]["session"], "one", calls[0]["project"], calls[3]["time"], calls[0]["time"],
            [{"server": server.name, "unprotected": false, "calls": 3, "stopped": 1}]
        ])
    );
    assert_eq!(booth.rows(&["sessions", "--limit", "1"]), sessions[..1]);
    assert_eq!(booth.rows(&["sessions", "--client", "one", "--project", "."]), sessions[..1]);

    let id = run["id"].as_str().unwrap();
    for typed in [id, &id[..8], &format!(" #{} ", id[..6].to_uppercase())] {
        assert_eq!(tools(&booth, typed), "ask drop fetch", "{typed}");
    }
    let listed = booth.run(&["sessions"]);
    assert!(listed.contains(&id[..8]) && listed.contains("1 (1 waiting)") && !listed.contains('\u{202e}'), "{listed}");
    assert_has(&booth.run(&["history"]), &id[..8]);
    assert_has(&booth.run(&["sessions", "show", &id[..8]]), "docs.test  1        0");

    booth.run(&["history", "export", "run.jsonl", "--session", &id[..8], "--ran"]);
    let exported = fs::read_to_string(booth.folder(".").join("run.jsonl")).unwrap();
    let exported: Value = serde_json::from_str(&exported).unwrap();
    assert_eq!(
        json!([exported["session"], exported["client_tool"], exported["hosts"]]),
        json!([id, null, ["docs.test"]])
    );

    booth.run(&["history", "forget", &calls[3]["id"].to_string()]);
    assert_eq!(booth.rows(&["sessions", "show", id])[0]["hosts"], json!([]));
}

#[test]
fn an_id_that_fits_no_session_or_several_is_refused_with_the_fix() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    // More than there are first digits.
    for _ in 0..17 {
        assert!(booth.connect(&server).passes("a"));
    }
    let mut ids = Vec::from_iter(booth.rows(&["sessions"]).iter().map(|run| run["id"].as_str().unwrap().to_owned()));
    ids.sort();
    let alike = ids.windows(2).find(|pair| pair[0][..1] == pair[1][..1]).unwrap();
    for command in
        [&["history", "--session"][..], &["history", "export", "calls.csv", "--session"], &["sessions", "show"]]
    {
        let refusal = booth.fail(&[command, &[&alike[0][..1]]].concat());
        assert!(refusal.contains(&alike[0]) && refusal.contains(&alike[1]), "{refusal}");
        for typed in ["", "yesterday"] {
            assert_has(&booth.fail(&[command, &[typed]].concat()), "`toolbooth sessions` lists");
        }
    }
    assert!(!booth.folder(".").join("calls.csv").exists());
}

#[test]
fn a_run_with_hooks_shows_its_clients_tools_its_unprotected_server_and_its_changed_files() {
    let booth = Booth::started();
    let project = booth.folder("project");
    let send = |event: &str, tool: &str, input: Value| {
        let event = json!({
            "hook_event_name": event, "session_id": "6f1c-of-the-client", "cwd": project,
            "tool_name": tool, "tool_input": input, "tool_use_id": tool, "tool_response": "",
        });
        let event = fs::File::open(booth.file(event.to_string())).unwrap();
        let done = booth.command(&["hook", "claude-code"]).stdin(event).output().unwrap();
        assert!(done.status.success() && done.stdout.is_empty(), "{done:?}");
    };
    let write = json!({"file_path": project.join("a.txt"), "content": "a"});
    send("PreToolUse", "Write", write.clone());
    fs::write(project.join("a.txt"), "a").unwrap();
    send("PostToolUse", "Write", write);
    for event in ["PreToolUse", "PostToolUse"] {
        send(event, "mcp__db__query", json!({"sql": "SELECT 1"}));
    }

    let calls = booth.rows(&["history", "--session", "6f1c-of-the-client"]);
    let calls =
        calls.iter().map(|call| json!([call["server"], call["tool"], call["client_tool"], call["unprotected"]]));
    let expected = json!([["@builtin", "other", "mcp__db__query", "db"], ["@builtin", "write", "Write", null]]);
    assert_eq!(Value::from_iter(calls), expected);
    let listed = booth.run(&["history"]);
    assert!(listed.contains("db (not protected)") && listed.contains("write (Write)"), "{listed}");
    assert_eq!(booth.rows(&["sessions"])[0]["files"], 1);
    assert_has(&booth.run(&["sessions"]), "2      0        1      @builtin, db (not protected)");
}
