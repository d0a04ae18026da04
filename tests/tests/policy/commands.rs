//! `set`, `check`, `ready`, `explain`, `log`, `diff` and `restore`.

use toolbooth_tests::*;

use crate::{file_of, when, with};

const MISTAKES: &str = r#"{
  "version": "1",
  "default": "alow",
  "tools": { "a": { "deny_fi": [] } }
}"#;

#[test]
fn denying_a_tool_warns_of_a_misspelt_name_and_not_of_the_condition_that_it_keeps() {
    let booth = Booth::started();
    let server = booth.add(&["deploy"], policy("deny", json!({"deploy": {"deny_if": when("n", "gt", json!(1))}})));
    let deny = |tool| String::from_utf8(booth.attempt(&["policy", "rule", &server.name, tool, "deny"]).stderr).unwrap();
    assert_eq!(deny("deploy"), "");
    assert_has(&deny("deplyo"), "did you mean `deploy`?");
    assert_has(&booth.run(&["policy", "show", &server.name]), "deny_if");
}

#[test]
fn check_shows_every_mistake_without_a_gateway() {
    let booth = Booth::stopped();
    let file = booth.file(MISTAKES);
    let message = booth.fail(&["policy", "check", &file]);
    for wanted in [&format!("{file}:3:14"), "^^^^^^", "did you mean `allow`?", "did you mean `deny_if`?"] {
        assert_has(&message, wanted);
    }
    let output = String::from_utf8(booth.attempt(&["--json", "policy", "check", &file]).stdout).unwrap();
    let first: Value = serde_json::from_str(output.lines().next().unwrap()).unwrap();
    let from = MISTAKES.find("\"alow\"").unwrap();
    assert_eq!(first["span"], json!({"from": from, "to": from + 6}));
    assert!(!booth.attempt(&["status"]).status.success(), "a gateway was started");
}

#[test]
fn a_broken_file_changes_nothing_and_a_typo_is_warned_of() {
    let booth = Booth::started();
    let script = booth.script(&[], &[]);
    script.offer(json!([{"name": "write_file", "inputSchema": {"type": "object", "properties": {"path": {}}}}]));
    let script = booth.register(script, allow_all());
    let before = file_of(&booth, &script.name);
    assert_has(&booth.fail(&["policy", "set", &script.name, &booth.file(MISTAKES)]), "nothing was changed");
    assert_eq!(file_of(&booth, &script.name), before);

    let typos = json!({"write_fiel": {}, "write_file": {"deny_if": when("pth", "eq", json!("/"))}});
    let done = booth.attempt(&["policy", "set", &script.name, &booth.file(policy("allow", typos).to_string())]);
    assert!(done.status.success());
    for wanted in ["no tool `write_fiel`", "did you mean `write_file`?", "no argument `pth`", "did you mean `path`?"] {
        assert_has(&String::from_utf8_lossy(&done.stderr), wanted);
    }
}

#[test]
fn a_ready_policy_is_set_by_name() {
    let booth = Booth::started();
    let script = booth.add(&["query"], allow_all());
    for ready in booth.rows(&["policy", "ready"]) {
        booth.run(&["policy", "set", &script.name, "--ready", ready["name"].as_str().unwrap()]);
        assert_eq!(booth.run(&["policy", "show", &script.name]), ready["text"]);
    }
    booth.run(&["policy", "set", &script.name, "--ready", "read-only-sql"]);
    let mut client = booth.connect(&script);
    assert!(client.passes_with("query", json!({"sql": "SELECT 1"})));
    assert!(!client.passes_with("query", json!({"sql": "SELECT 1; DROP TABLE users"})));
    assert_has(&booth.fail(&["policy", "set", &script.name, "--ready", "sql"]), "read-only-sql");
}

#[test]
fn explain_gives_the_steps_and_counts_nothing() {
    let booth = Booth::started();
    let rules =
        json!({"deny_if": when("amount", "gt", json!(5)), "rate_limit": {"max": 1, "window": 3600, "scope": "grant"}});
    let script = booth.add(&["pay"], policy("deny", json!({"pay": rules})));
    let explain = |words: &[&str]| {
        booth.rows(&[&["policy", "explain", &script.name, "pay"], words, &["--client", "agent"]].concat()).remove(0)
    };
    let denied = explain(&[r#"{"amount": 6}"#]);
    assert_eq!((&denied["decision"], &denied["rule"]), (&json!("deny"), &json!("/tools/pay/deny_if/args.amount-gt")));
    assert_has(&denied["steps"].to_string(), "`amount` is more than 5");
    assert_eq!([explain(&[]), explain(&[])].map(|told| told["decision"].clone()), ["allow", "allow"]);
    assert!(booth.history().is_empty() && booth.connect(&script).passes("pay"));
    assert_eq!(explain(&[])["decision"], "limit");

    let draft = booth.file(with(allow_all(), "guards", json!({"secrets": "ask"})).to_string());
    let leak = json!({"key": (["ghp", "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"].join("_"))}).to_string();
    assert_eq!(explain(&["--draft", &draft])["decision"], "allow");
    assert_eq!(explain(&[&leak, "--draft", &draft])["rule"], "/guards/secrets");
    assert_has(&booth.fail(&["policy", "explain", &script.name, "pay", "--draft", &booth.file(MISTAKES)]), "`alow`");
    assert_has(&booth.fail(&["policy", "explain", &script.name, "pay", "[1]"]), "not an object");
    booth.run(&["pause"]);
    assert_eq!(explain(&["--draft", &draft])["rule"], "(paused)");
}

#[test]
fn explain_reads_a_sole_connections_counters_and_says_what_it_cannot_know() {
    let booth = Booth::started();
    let script = booth.add(&["pay"], policy("deny", json!({"pay": {"rate_limit": {"max": 1, "window": 3600}}})));
    let explain = |words: &[&str]| booth.run(&[&["policy", "explain", &script.name, "pay"], words].concat());
    let mut client = booth.connect(&script);
    assert!(client.passes("pay"));
    assert_has(&explain(&["--client", "agent"]), "Decision: limit");
    assert_has(&explain(&[]), "Add --client");
    assert_has(&explain(&["--client", "agnet"]), "No client named `agnet` has connected, but `agent` has");
    let mut second = booth.connect(&script);
    assert!(second.passes("pay"));
    assert_has(&explain(&["--client", "agent"]), "judged as a new one");
}

#[test]
fn revisions_are_listed_compared_and_brought_back() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let (name, allowing) = (script.name.as_str(), file_of(&booth, &script.name));
    booth.run(&["policy", "default", name, "deny"]);
    let log = booth.rows(&["policy", "log", name]);
    assert_eq!(
        (&log[0]["source"], &log[0]["active"], &log[1]["source"]),
        (&json!("edit"), &json!(true), &json!("set"))
    );

    let diff = booth.run(&["policy", "diff", name]);
    assert_has(&diff, "\n-  \"default\": \"allow\",\n+  \"default\": \"deny\",\n");
    assert_has(&booth.fail(&["policy", "diff", name, "99"]), "no revision 99");

    let (mut client, earlier) = (booth.connect(&script), log[1]["revision"].to_string());
    assert!(!client.passes("a"));
    booth.run(&["policy", "restore", name, &earlier]);
    assert!(client.passes("a"));
    assert_eq!(file_of(&booth, name), allowing);
    assert_eq!(booth.run(&["policy", "diff", name, &earlier]), "");
}

#[test]
fn the_manuals_commands_run() {
    let booth = Booth::started();
    for (name, tool) in [("stripe", "refund"), ("files", "read")] {
        let script = booth.register(Script { name: name.into(), ..booth.script(&[tool], &[]) }, allow_all());
        assert!(booth.connect(&script).passes(tool));
    }
    let manual = std::fs::read_to_string(in_tests("../docs/policy.md")).unwrap();
    let lines: String = manual.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect();
    let script = format!("toolbooth() {{ \"$0\" \"$@\"; }}\n{lines}");
    let done = booth.other("sh").args(["-ec", &script]).arg(program("toolbooth")).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    assert_has(&String::from_utf8_lossy(&done.stdout), "args.amount gt 5000");
    assert_has(&booth.run(&["policy", "show", "files"]), "Learned from 1 tool call");
}
