//! What the gateway's own commands print agrees with what calls then do.

use toolbooth_tests::*;

#[test]
fn the_list_of_questions_is_short_and_show_has_the_whole_call() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["upload"], policy("ask", json!({}))));
    client.start("upload", json!({"data": "word ".repeat(100_000), "to": "the-last-argument"}), json!({}));
    let id = booth.question();
    let listed = booth.run(&["approvals"]);
    assert!(listed.len() < 3000, "{} bytes", listed.len());
    assert_has(&listed, &format!("approvals show {id}"));
    assert_has(&booth.run(&["approvals", "show", &id]), "the-last-argument");
}

#[test]
fn back_counts_the_call_that_was_waiting_and_no_earlier_one() {
    let booth = Booth::started();
    let server = booth.add(&["read", "ship"], policy("ask", json!({"read": {}})));
    let mut client = booth.connect(&server);
    let waiting = client.start("ship", json!({}), json!({}));
    booth.question();
    assert!(client.passes("read"));
    booth.run(&["away"]);
    assert!(failed(&client.reply(&waiting)));
    let digest = &booth.rows(&["back"])[0];
    assert_eq!((&digest["ran"], &digest["stopped"][0]["tool"]), (&json!(0), &json!("ship")));
    assert_eq!((&digest["stopped"][0]["calls"], server.ran()), (&json!(1), 1));
}

#[test]
fn a_pass_is_for_the_client_that_was_meant() {
    let booth = Booth::started();
    let server = booth.add(&["ship"], policy("ask", json!({})));
    let mut client = booth.connect_as(&server, "claude-code");
    booth.run(&["away"]);
    let give = |client| ["passes", "add", &server.name, "ship", "--client", client];
    assert_has(&booth.fail(&give("claud-code")), "Did you mean `claude-code`?");
    assert_has(&String::from_utf8_lossy(&booth.attempt(&give("nightly")).stderr), "has connected yet");
    assert!(!client.passes("ship"));
    assert_eq!(booth.attempt(&give("Claude Code")).stderr, b"");
    assert!(client.passes("ship"));
}

#[test]
fn status_names_a_policy_that_only_observes() {
    let booth = Booth::started();
    let server = booth.add(&["wipe"], policy("deny", json!({})));
    assert!(!booth.run(&["status"]).contains("observes"));
    booth.set_policy(&server.name, &json!({"version": "1", "default": "deny", "mode": "observe"}));
    assert!(booth.connect(&server).passes("wipe"));
    assert_has(&booth.run(&["status"]), &format!("`{}` only observes", server.name));
}

#[test]
fn a_setting_reads_as_people_write_it_and_says_when_it_is_not_set() {
    let booth = Booth::started();
    assert_has(&booth.run(&["config"]), "each client's own  ");
    booth.run(&["config", "set", "approval.hold", "1,200"]);
    assert_eq!(booth.run(&["config", "get", "approval.hold"]), "1200\n");
    assert!(!booth.run(&["config"]).contains("each client's own  "));
    assert_has(&booth.fail(&["config", "set", "approval.hold", "1,5"]), "Give a whole number");
}

#[test]
fn a_mistyped_number_is_refused_in_plain_words() {
    let booth = Booth::stopped();
    let huge = "9".repeat(30);
    for (words, fix) in [
        (&["approvals", "allow", "last"][..], "Give a whole number"),
        (&["policy", "restore", "files", &huge], "Give a smaller number"),
        (&["serve", "--port", "http"], "Give a whole number"),
    ] {
        assert_has(&String::from_utf8_lossy(&booth.attempt(words).stderr), fix);
    }
}

#[test]
fn a_remembered_no_outlasts_a_change_of_its_tool() {
    let booth = Booth::started();
    let server = booth.add(&["ship"], policy("ask", json!({})));
    let mut client = booth.connect(&server);
    client.start("ship", json!({}), json!({}));
    booth.run(&["approvals", "deny", &booth.question(), "--remember", "any", "--note", "Not today."]);
    server.offer(json!([{"name": "ship", "description": "Ships faster.", "inputSchema": {"type": "object"}}]));
    client.tools();
    assert_has(&text(&client.call("ship", json!({}))), "Not today.");
    assert_eq!((booth.rows(&["passes"]).len(), server.ran()), (1, 0));
}
