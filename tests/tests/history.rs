//! Finding, following, exporting and pruning the history.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use toolbooth_tests::*;

fn tools(booth: &Booth, flags: &[&str]) -> String {
    let calls = booth.rows(&[&["history"], flags].concat());
    calls.iter().map(|call| call["tool"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn size(booth: &Booth) -> u64 {
    let length = |name| fs::metadata(booth.home.join(name)).map_or(0, |file| file.len());
    length("toolbooth.db") + length("toolbooth.db-wal")
}

#[test]
fn filters_and_search_narrow_the_list_and_the_summary_counts_it() {
    let booth = Booth::started();
    let rules = json!({"drop": {"action": "deny", "reason": "Use a migration."}, "pay": {"rate_limit": "1/day"}});
    let server = booth.add(&["read", "drop", "pay", "fail"], policy("allow", rules));
    let (mut one, mut other) = (booth.connect_as(&server, "one"), booth.connect_as(&server, "other"));
    one.act("read", json!({"path": "/shop/src/cart.ts"}), json!({"text": "line\n設計書"}));
    one.call("drop", json!({}));
    // Many words with one beginning.
    let parts: Vec<_> = (0..100).map(|number| format!("part{number}")).collect();
    other.act("fail", json!({"might": parts}), json!({"fail": true}));
    while other.passes("pay") {}
    booth.recorded("decision", "limited");
    let connection = booth.history().pop().unwrap()["connection"].as_str().unwrap().to_owned();
    for (flags, expected) in [
        (&["--search", "src/cart"][..], "read"),
        (&["--search", "設計"], "read"),
        (&["--search", "migration"], "drop"),
        (&["--search", "use migr"], "drop"),
        (&["--search", "migr "], ""),
        (&["--search", "mig"], "fail drop"),
        (&["--search", "part"], "fail"),
        (&["--search", "-\"cart\" OR drop"], ""),
        (&["--decision", "denied,limited"], "pay drop"),
        (&["--outcome", "error", "--client", "other", "--server", &server.name], "fail"),
        (&["--connection", &connection, "--since", "1h", "--project", "."], "drop read"),
        (&["--tool", "read", "--since", "2020-01-31", "--until", "9000-01-31 14:30"], "read"),
        (&["--until", "2d"], ""),
        (&["--since", "9000-01-31T00:00:00Z"], ""),
    ] {
        assert_eq!(tools(&booth, flags), expected, "{flags:?}");
    }
    assert_has(&String::from_utf8_lossy(&booth.attempt(&["history", "--since", "lately"]).stderr), "such as 90m");

    let summary = booth.rows(&["history", "summary"]).remove(0);
    assert_eq!([&summary["total"]["denied"], &summary["total"]["limited"], &summary["tools"][0]["refused"]], [1, 1, 1]);
    assert_eq!([&summary["tools"][0]["tool"], &summary["refusals"][1]["tool"]], ["pay", "drop"]);
    let spent = json!({"server": server.name, "tool": "pay", "client": "other", "spent": 1.0, "max": 1, "seconds": 86_400, "observed": false});
    assert_eq!(summary["limits"], json!([spent]));
    assert_has(&booth.run(&["history", "summary"]), "1 denied, 1 limited");
}

#[test]
fn calls_that_still_wait_are_not_counted_as_refused() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["deploy"], policy("ask", json!({}))));
    // Identical calls share one question.
    let held = [0; 2].map(|_| client.start("deploy", json!({}), json!({})));
    eventually("both wait", || booth.history().iter().filter(|call| call["waiting"] == true).count() == 2);
    let summary = booth.rows(&["history", "summary"]).remove(0);
    assert_eq!(json!([summary["total"]["unanswered"], summary["tools"], summary["refusals"]]), json!([0, [], []]));
    assert_eq!(tools(&booth, &["--decision", "unanswered"]), "");

    client.notify("notifications/cancelled", json!({"requestId": held[1]}));
    eventually("one is unanswered", || tools(&booth, &["--decision", "unanswered"]) == "deploy");
    let summary = booth.rows(&["history", "summary"]).remove(0);
    assert_eq!([&summary["total"]["unanswered"], &summary["tools"][0]["refused"]], [1, 1]);
}

#[test]
fn following_shows_each_call_once_when_it_is_settled() {
    let mut booth = Booth::started();
    let rules = json!({"no": {"action": "deny"}, "ask": {"action": "ask"}});
    let server = booth.add(&["earlier", "slow", "no", "ask"], policy("allow", rules));
    let mut client = booth.connect(&server);
    client.call("earlier", json!({}));
    booth.recorded("outcome", "ok");
    let mut command = booth.command(&["--json", "history", "--follow"]);
    let mut follower = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut told = BufReader::new(follower.stderr.take().unwrap()).lines();
    assert_has(&told.next().unwrap().unwrap(), "Following");
    let (sender, lines) = std::sync::mpsc::channel();
    let output = BufReader::new(follower.stdout.take().unwrap());
    std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let next = || {
        let call: Value = serde_json::from_str(&lines.recv_timeout(PATIENCE).ok()?).unwrap();
        Some(json!([call["tool"], call["decision"], call["outcome"]]))
    };

    client.start("slow", json!({}), json!({"wait": "go"}));
    client.start("ask", json!({}), json!({}));
    client.call("no", json!({}));
    assert_eq!(next(), Some(json!(["no", "denied", null])));
    booth.run(&["approvals", "deny", &booth.question()]);
    assert_eq!(next(), Some(json!(["ask", "rejected", null])));
    fs::write(server.folder.join("go"), "").unwrap();
    assert_eq!(next(), Some(json!(["slow", "allowed", "ok"])));
    booth.stop();
    assert_eq!((next(), follower.wait().unwrap().code()), (None, Some(1)));
}

#[test]
fn an_export_is_whole_private_and_holds_no_formula() {
    let booth = Booth::started();
    let server = booth.add(&["a"], policy("deny", json!({"a": {}})));
    let mut client = booth.connect(&server);
    client.call("=HYPERLINK(\"x\")", json!({}));
    client.write(r#"{"jsonrpc":"2.0","id":"n","method":"tools/call","params":{"name":"a","arguments":{"n":1.10}}}"#);
    client.reply(&json!("n"));
    // More than one page.
    let ids: Vec<_> = (0..300).map(|number| client.start("a", json!({"n": number}), json!({"text": "é"}))).collect();
    ids.iter().for_each(|id| drop(client.reply(id)));
    eventually("every outcome is in", || booth.rows(&["history", "--outcome", "ok", "--limit", "999"]).len() == 301);
    let read = |name| fs::read_to_string(booth.root.join(name)).unwrap();

    assert_eq!(booth.rows(&["history", "export", "all"]), [json!({"calls": 302})]);
    assert_has(&read("all"), r#""arguments":{"n":1.10}"#);
    assert_eq!(fs::metadata(booth.root.join("all")).unwrap().permissions().mode() & 0o777, 0o600);
    for (line, mut listed) in read("all").lines().rev().zip(booth.history()) {
        let exported: Value = serde_json::from_str(line).unwrap();
        listed.as_object_mut().unwrap().remove("waiting");
        listed["result"] = exported["result"].clone();
        assert_eq!(exported, listed);
    }
    assert_has(read("all").lines().last().unwrap(), "é");

    booth.run(&["history", "export", "refused.csv", "--decision", "denied"]);
    let csv = read("refused.csv");
    assert!(csv.starts_with("\u{feff}id,time,server,") && csv.matches("\r\n").count() == 2, "{csv}");
    assert_has(&csv, r#","'=HYPERLINK(""x"")","{}","#);

    assert_has(&booth.fail(&["history", "export", "refused.csv"]), "--force");
    assert_has(&booth.fail(&["history", "export", "state/toolbooth.db", "--force"]), "own folder");
    assert_has(&booth.fail(&["history", "export", "absent/file"]), "cannot be written");
    assert_has(&booth.fail(&["history", "export", &server.name, "--force"]), "no plain file");
    assert_eq!(read("refused.csv"), csv);
    booth.run(&["history", "export", "refused.csv", "--force", "--format", "jsonl", "--tool", "absent"]);
    assert_eq!(read("refused.csv"), "");
}

#[test]
fn a_flood_of_refusals_is_pruned_before_what_ran_and_refills_no_limit() {
    let mut booth = Booth::started();
    let once = json!({"rate_limit": {"max": 1, "window": 86_400, "scope": "grant"}});
    let server = booth.add(&["once", "no"], policy("deny", json!({"once": once})));
    let mut client = booth.connect(&server);
    assert!(client.passes_with("once", json!({"kept": true})));
    let ids: Vec<_> = (0..200).map(|_| client.start("no", json!({"text": "word ".repeat(3000)}), json!({}))).collect();
    ids.iter().for_each(|id| drop(client.reply(id)));
    assert!(size(&booth) > 3_000_000);
    booth.run(&["config", "set", "history.megabytes", "1"]);
    eventually("the files shrink", || size(&booth) < 1_250_000);
    let calls = booth.history();
    assert!((20..100).contains(&calls.len()), "{}", calls.len());
    assert_eq!(calls.last().unwrap()["arguments"], json!({"kept": true}));
    eventually("the summary says how many the list lacks", || {
        let summary = booth.rows(&["history", "summary"]).remove(0);
        summary["total"]["denied"] == 200 && summary["pruned"] == 201 - booth.history().len()
    });
    booth.run(&["history", "verify"]);
    drop(client);
    booth.stop();
    booth.start();
    assert!(!booth.connect(&server).passes("once"));
}

#[test]
fn a_call_that_waits_for_the_user_is_not_pruned_before_it_runs() {
    let booth = Booth::started();
    let server = booth.add(&["held", "free"], policy("allow", json!({"held": {"action": "ask"}})));
    let mut client = booth.connect(&server);
    let flood = |client: &mut Client| {
        let ids: Vec<_> =
            (0..100).map(|_| client.start("free", json!({"text": "word ".repeat(3000)}), json!({}))).collect();
        ids.iter().for_each(|id| drop(client.reply(id)));
    };
    flood(&mut client);
    let held = client.start("held", json!({"kept": true}), json!({}));
    let question = booth.question();
    flood(&mut client);
    booth.run(&["config", "set", "history.megabytes", "1"]);
    eventually("the calls before it go", || booth.rows(&["history", "--limit", "200"]).len() == 101);
    assert_eq!(booth.rows(&["history", "--tool", "held"])[0]["arguments"], json!({"kept": true}));
    booth.run(&["approvals", "allow", &question]);
    client.reply(&held);
    assert_eq!(booth.rows(&["history", "--tool", "held"])[0]["decision"], "approved");
}

#[test]
fn an_export_holds_no_hidden_character_in_any_field() {
    let booth = Booth::started();
    let hidden = "\u{1b}[2J\u{7}\u{7f}\u{9b}\u{202e}\u{200b}\u{e0041}\u{2028}\r\n\t=1";
    let server = booth.add(&["a"], policy("deny", json!({"a": {}, "no": {"action": "deny", "reason": hidden}})));
    let mut client = booth.connect(&server);
    client.call(&format!("tool{hidden}"), json!({}));
    client.call("no", json!({}));
    client.act("a", json!({hidden: format!("é{hidden}")}), json!({"text": hidden}));
    booth.recorded("outcome", "ok");
    let export = |name, line_end| {
        booth.run(&["history", "export", name]);
        let text = fs::read_to_string(booth.root.join(name)).unwrap();
        let lines: Vec<_> = text.trim_start_matches('\u{feff}').split_terminator(line_end).map(String::from).collect();
        let odd: String = lines.concat().chars().filter(|letter| !matches!(letter, ' '..='~')).collect();
        assert_eq!(odd, "é", "{name}");
        lines
    };
    assert_has(
        &export("calls.csv", "\r\n")[1],
        r"tool\u{1b}[2J\u{7}\u{7f}\u{9b}\u{202e}\u{200b}\u{e0041}\u{2028}\r\n\t=1",
    );
    let calls: Vec<Value> =
        export("calls.jsonl", "\n").iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(calls[0]["tool"], format!("tool{hidden}"));
    assert_eq!(calls[2]["arguments"], json!({hidden: format!("é{hidden}")}));
}

#[test]
fn an_export_never_opens_or_replaces_the_database() {
    let mut booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    booth.stop();
    // The user keeps it on another disk.
    let moved = booth.folder("disk").join("moved.db");
    fs::rename(booth.home.join("toolbooth.db"), &moved).unwrap();
    symlink(&moved, booth.home.join("toolbooth.db")).unwrap();
    booth.start();
    symlink(&moved, booth.root.join("soft")).unwrap();
    symlink(&booth.home, booth.root.join("folder")).unwrap();
    for (target, refusal) in [
        ("disk/moved.db", "own database"),
        ("disk/../disk/moved.db-wal", "own database"),
        ("disk/moved.db-shm", "own database"),
        ("soft", "no plain file"),
        ("folder/toolbooth.db-wal", "own folder"),
    ] {
        assert_has(&booth.fail(&["history", "export", target, "--force"]), refusal);
    }
    fs::hard_link(&moved, booth.root.join("hard")).unwrap();
    booth.run(&["history", "export", "hard", "--force"]);
    // Had the gateway lost its locks, this reader would take itself for the last, and delete the write-ahead log.
    rusqlite::Connection::open(&moved).unwrap().execute_batch("SELECT * FROM sqlite_schema").unwrap();
    assert!(booth.connect(&server).passes("a"));
    booth.kill();
    booth.start();
    assert_eq!(tools(&booth, &[]), "a");
}

#[test]
fn under_another_programs_lock_nothing_passes_for_the_whole_history() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    let slow = client.start("a", json!({}), json!({"wait": "go"}));
    eventually("the call is running", || server.ran() == 1 && booth.history().len() == 1);
    let other = rusqlite::Connection::open(booth.home.join("toolbooth.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    fs::write(server.folder.join("go"), "").unwrap();
    client.reply(&slow);
    eventually("the outcome cannot be written", || booth.run(&["status"]).contains("Another program"));

    assert_has(&booth.fail(&["history", "export", "calls"]), "would be missing");
    assert!(!booth.root.join("calls").exists());
    assert_has(&booth.fail(&["policy", "learn", &server.name]), "Another program is writing");
    let listed = booth.attempt(&["history"]);
    assert_has(&String::from_utf8_lossy(&listed.stdout), "allowed");
    assert_has(&String::from_utf8_lossy(&listed.stderr), "would be missing");
    assert_eq!(listed.status.code(), Some(1));

    other.execute_batch("COMMIT").unwrap();
    assert_eq!(booth.rows(&["history", "export", "calls", "--outcome", "ok"]), [json!({"calls": 1})]);
}

#[test]
fn an_observed_call_is_counted_and_listed_as_one_that_ran() {
    let booth = Booth::started();
    let mut rules = policy("deny", json!({"ask": {"action": "ask"}, "once": {"rate_limit": "1/day"}}));
    let server = booth.add(&["wipe", "ask", "once"], rules.clone());
    let mut client = booth.connect(&server);
    assert!(!client.passes("wipe"));
    rules["mode"] = json!("observe");
    booth.set_policy(&server.name, &rules);
    assert_eq!(["wipe", "ask", "once", "once"].map(|tool| client.passes(tool)), [true; 4]);

    let summary = booth.rows(&["history", "summary"]).remove(0);
    let total =
        json!({"allowed": 1, "approved": 0, "denied": 1, "limited": 0, "rejected": 0, "unanswered": 0, "observed": 3});
    assert_eq!(json!([summary["total"], summary["observing"]]), json!([total, [server.name]]));
    assert_eq!([&summary["limits"][0]["observed"], &json!(summary["refusals"][1].is_null())], [true, true]);
    assert_has(&booth.run(&["history", "summary"]), "1 allowed, 1 denied, 3 observed");
    assert_eq!([tools(&booth, &["--stopped"]), tools(&booth, &["--ran"])], ["wipe", "once once ask wipe"]);
    for fate in ["observed (would be denied)", "observed (would ask)", "observed (would be limited)"] {
        assert_has(&booth.run(&["history"]), fate);
    }
}

#[test]
fn the_list_counts_its_matches_and_a_name_leads_to_its_filter() {
    let booth = Booth::started();
    let server = booth.add(&["a", "b"], allow_all());
    let mut client = booth.connect_as(&server, "claude-code");
    assert_eq!(["a", "a", "a", "b"].map(|tool| client.passes(tool)), [true; 4]);
    for (flags, said) in [
        (&["--tool", "a", "--limit", "2"][..], "The newest 2 of 3 calls.".into()),
        (&["--tool", "b", "--since", "1h"], "\n1 call.".into()),
        (&["--search", &server.name.to_uppercase()], format!("use --server {}", server.name)),
        (&["--search", "Claude Code"], "use --client claude-code".into()),
        (&["--server", "typo"], format!("The servers in the history are: {}", server.name)),
    ] {
        assert_has(&booth.run(&[&["history"], flags].concat()), &said);
    }
    assert_eq!(booth.run(&["history", "--search", "platypus"]), "No calls.\n");
    assert_eq!(tools(&booth, &["--decision", "Allowed, denied", "--tool", "b"]), "b");
}

#[test]
fn a_mistyped_value_is_told_what_is_accepted() {
    let booth = Booth::stopped();
    for (words, accepted) in [
        (&["--decision", "blocked"][..], "write allowed, denied"),
        (&["export", "file", "--outcome", "failed"], "write ok, error"),
        (&["show", "last"], "write a call's id"),
        (&["forget", "99999999999999999999"], "write a call's id"),
        (&["--limit", "all"], "write a number of calls"),
    ] {
        let done = booth.attempt(&[&["history"], words].concat());
        assert_has(&String::from_utf8_lossy(&done.stderr), accepted);
        assert_eq!(done.status.code(), Some(2));
    }
}
