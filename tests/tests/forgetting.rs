//! `history forget`: a call's text goes from everywhere that Toolbooth keeps it.

use std::fs;

use toolbooth_tests::*;

fn newest(booth: &Booth) -> String {
    booth.history()[0]["id"].to_string()
}

#[track_caller]
fn assert_gone(booth: &Booth, word: &str) {
    assert_eq!(booth.files_holding(word), [""; 0]);
    assert_eq!(booth.rows(&["history", "--search", word]), [Value::Null; 0]);
    booth.run(&["history", "verify"]);
}

#[test]
fn arguments_result_reason_and_uri_go_and_the_call_stays() {
    let booth = Booth::started();
    let server = booth.add(&["read", "ask"], policy("allow", json!({"ask": {"action": "ask"}})));
    let mut client = booth.connect(&server);
    client.act("read", json!({"topic": "merger"}), json!({"text": "the merger is on Friday"}));
    let read = newest(&booth);
    client.request("resources/read", json!({"uri": "file:///merger.txt"}));
    let resource = newest(&booth);
    let held = client.start("ask", json!({"topic": "merger"}), json!({}));
    let asked = booth.question();
    assert_has(&booth.fail(&["history", "forget", &asked]), "still waits for your answer");
    booth.run(&["approvals", "deny", &asked, "--note", "Not the merger"]);
    client.reply(&held);
    client.act("read", json!({"topic": "lunch"}), json!({"text": "soup"}));
    assert_eq!(booth.rows(&["history", "--search", "merger"]).len(), 3);

    for id in [&read, &resource, &asked] {
        assert_has(&booth.run(&["history", "forget", id]), "stays on record");
    }
    assert_gone(&booth, "merger");
    let calls = booth.history();
    let calls: Vec<_> = calls.iter().map(|call| json!([call["tool"], call["forgotten"], call["arguments"]])).collect();
    let expected = json!([["read", false, {"topic": "lunch"}], ["ask", true, null], ["(forgotten)", true, null], ["read", true, null]]);
    assert_eq!(json!(calls), expected);
    assert_has(&booth.run(&["history", "show", &read]), "Arguments  (forgotten)");
    assert_has(&booth.fail(&["history", "forget", "9999"]), "no call 9999");
}

#[test]
fn the_result_of_a_call_that_was_still_running_goes_too() {
    let booth = Booth::started();
    let server = booth.add(&["slow"], allow_all());
    let mut client = booth.connect(&server);
    let slow = client.start("slow", json!({}), json!({"wait": "go", "text": "merger"}));
    eventually("the call is running", || server.ran() == 1);
    let id = newest(&booth);
    booth.run(&["history", "forget", &id]);
    fs::write(server.folder.join("go"), "").unwrap();
    assert_eq!(text(&client.reply(&slow)), "merger");
    booth.recorded("outcome", "ok");
    assert_eq!(booth.rows(&["history", "show", &id])[0]["result"], Value::Null);
    eventually("the result goes", || booth.files_holding("merger").is_empty());
    assert_gone(&booth, "merger");
}

#[test]
fn a_question_that_stayed_open_goes_with_its_call() {
    let booth = Booth::started();
    booth.run(&["config", "set", "approval.hold", "1"]);
    let mut client = booth.connect(&booth.add(&["ask"], policy("ask", json!({}))));
    assert!(failed(&client.call("ask", json!({"topic": "merger"}))));
    booth.run(&["history", "forget", &booth.question()]);
    assert_eq!(booth.rows(&["approvals", "list"]), [Value::Null; 0]);
    assert_gone(&booth, "merger");
}

#[test]
fn the_note_of_a_pass_that_quotes_the_call_goes_with_it() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["write_file"], policy("ask", json!({}))));
    let held = client.start("write_file", json!({"path": booth.folder("merger").join("plan")}), json!({}));
    let id = booth.question();
    booth.run(&["approvals", "allow", &id, "--remember", "folder", "--for", "today"]);
    client.reply(&held);
    // One answers the policy, and one the hazard.
    let passes: [_; 2] = booth.rows(&["passes"]).try_into().unwrap();
    for pass in passes {
        assert_has(&pass.to_string(), "merger");
        booth.run(&["passes", "revoke", pass["id"].as_str().unwrap()]);
    }
    booth.run(&["history", "forget", &id]);
    assert_gone(&booth, "merger");
}

#[test]
fn what_a_reader_keeps_in_the_files_goes_by_itself_once_it_has_left() {
    let booth = Booth::started();
    booth.connect(&booth.add(&["read"], allow_all())).call("read", json!({"topic": "merger"}));
    let id = newest(&booth);
    let reader = rusqlite::Connection::open(booth.home.join("toolbooth.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM events").unwrap();
    assert_has(&booth.fail(&["history", "forget", &id]), "stays in the database's files");
    assert_eq!(booth.history()[0]["forgotten"], true);
    assert!(!booth.files_holding("merger").is_empty());
    drop(reader);
    eventually("the text goes", || booth.files_holding("merger").is_empty());
}

#[test]
fn the_copy_from_before_an_upgrade_goes_only_if_it_holds_the_call() {
    let mut booth = Booth::stopped();
    fs::copy(in_tests("fixtures/schema-1.db"), booth.folder("state").join("toolbooth.db")).unwrap();
    booth.start();
    booth.connect(&booth.add(&["new"], allow_all())).call("new", json!({}));
    assert_eq!(booth.rows(&["history", "forget", &newest(&booth)]), [json!({"copies": []})]);
    assert!(booth.files_holding("src/cart.ts").iter().any(|file| file.contains("before-version")));

    let old = booth.rows(&["history", "--search", "src/cart.ts"])[0]["id"].to_string();
    assert_has(&booth.run(&["history", "forget", &old]), "before-version");
    assert_gone(&booth, "src/cart.ts");
}
