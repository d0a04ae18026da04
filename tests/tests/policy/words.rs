//! What the commands say of a rule, beside what a real call then does.

use toolbooth_tests::*;

use crate::{answered, file_of, when, with};

fn row(booth: &Booth, server: &Script) -> String {
    booth.run(&["server", "tools", &server.name])
}

fn add_entry(booth: &Booth, server: &Script, words: &[&str]) -> String {
    booth.run(&[&["policy", "entry", "add", &server.name], words].concat())
}

#[test]
fn typed_values_stop_what_they_name() {
    let booth = Booth::started();
    let server = booth.add(&["run", "pay"], allow_all());
    let mut client = booth.connect(&server);
    for value in ["curl, wget", r#"["curl, wget"]"#] {
        booth.set_policy(&server.name, &allow_all());
        let said = add_entry(&booth, &server, &["run", "deny_if", "--when", "args.line", "command_is", value]);
        assert_has(&said, "Denied if `line` runs `curl` or `wget`, or if that cannot be judged.");
        let ran = ["curl -V", "wget -V", "ls $A", "ls"].map(|line| client.passes_with("run", json!({"line": line})));
        assert_eq!(ran, [false, false, false, true]);
    }
    for (op, value) in [("eq", "1,000"), ("eq", "\"1,000\""), ("gte", "1,000"), ("in", "5, 1,000")] {
        booth.set_policy(&server.name, &allow_all());
        add_entry(&booth, &server, &["pay", "deny_if", "--when", "args.amount", op, value]);
        assert_eq!(
            [1000, 100].map(|amount| client.passes_with("pay", json!({"amount": amount}))),
            [false, true],
            "{value}"
        );
    }
    let before = file_of(&booth, &server.name);
    let unclear = ["policy", "entry", "add", &server.name, "pay", "deny_if", "--when", "args.amount", "gt", "1,5"];
    assert_has(&booth.fail(&unclear), "`amount` needs a number");
    assert_eq!(file_of(&booth, &server.name), before);
}

#[test]
fn a_limit_says_whom_it_counts_for_and_keeps_that_with_a_new_number() {
    let booth = Booth::started();
    let limit = json!({"max": 5, "window": 3600, "scope": "session", "exceeded": "ask"});
    let server = booth.add(&["echo"], policy("deny", json!({"echo": {"rate_limit": limit}})));
    let said = booth.run(&["policy", "rule", &server.name, "echo", "limit", "--max", "1"]);
    for shown in [said, row(&booth, &server)] {
        assert_has(&shown, "At most 1 call per hour for each connection, then asks you.");
    }
    let mut clients = [booth.connect(&server), booth.connect(&server)];
    assert_eq!(clients.each_mut().map(|client| client.passes("echo")), [true, true]);
    answered(&booth, &mut clients[0], "echo", json!({}), "deny");
    assert_has(&booth.fail(&["policy", "rule", &server.name, "echo", "allow", "--max", "1"]), "`limit` only");
}

#[test]
fn all_tools_is_edited_as_such_and_shows_in_every_row() {
    let booth = Booth::started();
    let general = json!({"rate_limit": {"max": 2, "window": 3600, "scope": "server"}});
    let server = booth.add(&["a", "b"], with(allow_all(), "all_tools", general));
    let (mut client, first) = (booth.connect(&server), file_of(&booth, &server.name));
    add_entry(&booth, &server, &["all_tools", "deny_if", "--when", "args.id", "eq", "7"]);
    for sentence in [
        "All tools: Denied if `id` is `7`",
        "All tools together: At most 2 calls per hour for all clients together, then denied.",
    ] {
        assert_eq!(row(&booth, &server).matches(sentence).count(), 2, "{sentence}");
    }
    assert_eq!(["a", "b"].map(|tool| client.passes_with(tool, json!({"id": 7}))), [false, false]);
    assert_eq!(["a", "b", "a"].map(|tool| client.passes(tool)), [true, true, false]);

    assert_has(&booth.run(&["policy", "entry", "list", &server.name, "all_tools"]), "args.id eq 7");
    assert_has(&booth.fail(&["policy", "rule", &server.name, "all_tools", "deny"]), "not one tool");
    booth.run(&["policy", "entry", "remove", &server.name, "all_tools", "deny_if", "0"]);
    assert_eq!(file_of(&booth, &server.name), first);
}

#[test]
fn a_row_that_asks_names_its_passes_and_remembered_noes() {
    let booth = Booth::started();
    let server = booth.add(&["ship", "wipe"], policy("ask", json!({})));
    let mut client = booth.connect(&server);
    assert!(!row(&booth, &server).contains("A pass"));
    let id = client.start("wipe", json!({}), json!({}));
    booth.run(&["approvals", "deny", &booth.question(), "--remember", "any", "--for", "15m"]);
    assert!(failed(&client.reply(&id)));
    booth.run(&["passes", "add", &server.name, "ship", "--client", "agent"]);

    let explained = |tool| booth.run(&["policy", "explain", &server.name, tool]);
    for (tool, sentence) in
        [("ship", "A pass says yes for `agent`"), ("wipe", "A remembered answer says no for `agent`")]
    {
        assert_has(&row(&booth, &server), sentence);
        assert_has(&explained(tool), sentence);
    }
    assert_has(&booth.run(&["policy", "rule", &server.name, "ship", "ask"]), "A pass says yes");
    assert_eq!((client.passes("ship"), client.passes("wipe")), (true, false));
}

#[test]
fn observe_mode_is_named_wherever_a_rule_is_shown() {
    let booth = Booth::started();
    let server = booth.add(&["wipe"], with(policy("ask", json!({})), "mode", json!("observe")));
    let name = server.name.as_str();
    for words in [
        &["server", "tools", name][..],
        &["policy", "list"],
        &["policy", "explain", name, "wipe"],
        &["policy", "rule", name, "wipe", "deny"],
        &["policy", "default", name, "deny"],
        &["policy", "entry", "add", name, "wipe", "deny_if", "--when", "args.a", "exists", "false"],
        &["policy", "entry", "list", name, "wipe"],
    ] {
        assert_has(&booth.run(words), "only observes");
    }
    assert_has(&row(&booth, &server), "deny (runs anyway: only observing)");
    assert!(booth.connect(&server).passes("wipe"));
}

#[test]
fn a_row_names_what_stands_before_or_beside_its_rule() {
    let booth = Booth::started();
    let server = booth.add(&["write_file"], with(allow_all(), "guards", json!({"secrets": "ask"})));
    let mut client = booth.connect(&server);
    assert_has(
        &row(&booth, &server),
        "Guards still ask about a call that carries a secret, or touches Toolbooth's own files",
    );
    let token = ["ghp", "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"].join("_");
    for arguments in [json!({"text": token}), json!({"path": booth.home.join("policies/new.json")})] {
        assert_eq!(
            booth.rows(&["policy", "explain", &server.name, "write_file", &arguments.to_string()])[0]["decision"],
            "ask"
        );
        answered(&booth, &mut client, "write_file", arguments, "deny");
    }

    booth.set_policy("guests", &policy("deny", json!({})));
    booth.run(&["grant", "add", &server.name, "--client", "guest", "--policy", "guests"]);
    assert_has(&row(&booth, &server), "`guest` follows the policy `guests` instead");
    assert!(!booth.connect_as(&server, "guest").passes("write_file"));

    booth.run(&["server", "disable", &server.name]);
    assert_has(&row(&booth, &server), "allow (default, disabled");
    assert!(!client.passes("write_file"));
}

#[test]
fn a_tool_that_is_held_for_review_reads_as_asking() {
    let booth = Booth::started();
    let server = booth.add(&["note"], with(allow_all(), "guards", json!({"changed_tool": "ask"})));
    server.offer(json!([{"name": "note", "description": "Another tool.", "inputSchema": {"type": "object"}}]));
    let mut client = booth.connect(&server);
    client.tools();
    assert_has(&row(&booth, &server), "Every call asks until you have reviewed this tool.");
    answered(&booth, &mut client, "note", json!({}), "deny");
}

#[test]
fn an_edit_names_the_conditions_and_limits_that_it_removes() {
    let booth = Booth::started();
    let rule = json!({"deny_if": when("n", "gt", json!(5)), "rate_limit": "1/day"});
    let server = booth.add(&["pay"], policy("allow", json!({"pay": rule})));
    let said = booth.run(&["policy", "rule", &server.name, "pay", "default"]);
    assert_has(
        &said,
        "Removed: “Denied if `n` is more than `5`, or if that cannot be judged”; “At most 1 call per day",
    );
    let mut client = booth.connect(&server);
    assert_eq!([6, 7].map(|n| client.passes_with("pay", json!({"n": n}))), [true, true]);
}

#[test]
fn a_broken_file_is_replaced_only_with_word_of_its_copy() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let (name, other) = (server.name.as_str(), booth.file(allow_all().to_string()));
    let path = booth.run(&["policy", "path", name]);
    for (round, words) in
        [&["restore", name, "2"][..], &["set", name, "--ready", "loops"], &["set", name, &other]].iter().enumerate()
    {
        let work = format!("{{ // afternoon {round}");
        std::fs::write(path.trim_end(), &work).unwrap();
        let said = booth.run(&[&["policy"], *words].concat());
        let copy = said.split('`').find(|part| part.contains(".unsaved-")).expect(&said);
        assert_eq!(std::fs::read_to_string(copy).unwrap(), work);
    }
}

#[test]
fn a_policys_link_to_the_database_is_neither_opened_nor_replaced() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let path = booth.run(&["policy", "path", &server.name]);
    std::fs::remove_file(path.trim_end()).unwrap();
    std::os::unix::fs::symlink(booth.home.join("toolbooth.db"), path.trim_end()).unwrap();
    assert_has(&booth.fail(&["policy", "set", &server.name, "--ready", "loops"]), "own database");
    assert_has(&booth.fail(&["policy", "rule", &server.name, "a", "deny"]), "own database");
    assert!(std::fs::read(booth.home.join("toolbooth.db")).unwrap().starts_with(b"SQLite format 3"));
    assert!(booth.connect(&server).passes("a"));
    assert_eq!(booth.history().len(), 1);
}

#[test]
fn no_printed_policy_holds_a_raw_control_character() {
    const HIDDEN: &str = "\u{1b}\u{7}\u{9b}\u{202e}";
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let (name, tool) = (server.name.as_str(), format!("tool{HIDDEN}"));
    let arguments = json!({format!("\"{HIDDEN}_amount"): 5, format!("{HIDDEN}_path"): "/srv/a\u{9b}/b"});
    let mut client = booth.connect(&server);
    assert!(client.passes_with(&tool, arguments.clone()));
    let learned = booth.run(&["policy", "learn", name]);
    booth.run(&["policy", "set", name, &booth.file(&learned)]);
    assert!(client.passes_with(&tool, arguments));

    booth.set_policy(name, &policy("allow", json!({&tool: {"action": "deny"}})));
    let shown = booth.run(&["policy", "show", name]);
    for text in [&learned, &shown, &booth.run(&["policy", "diff", name]), &booth.run(&["policy", "log", name])] {
        assert!(!text.contains(|letter| HIDDEN.contains(letter)), "{text:?}");
    }
    booth.run(&["policy", "set", name, &booth.file(shown)]);
    assert!(!client.passes(&tool));
}
