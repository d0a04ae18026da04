//! `rule`, `entry` and `convert`.

use std::path::PathBuf;

use toolbooth_tests::*;

use crate::file_of;

const FILE: &str = r#"// Mine.
{
	"version": "1",
	"default": "deny", // for now
	"tools": {
		/* Cheap. */ "pay": {},
		"push": { "deny_if": [{ "conditions": [{ "path": "args.force", /* ever */ "op": "eq", "value": true }] }] },
	},
}
"#;

fn as_windows_saves(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn served(booth: &Booth, content: impl AsRef<[u8]>) -> Script {
    let script = booth.add(&["pay", "push", "other"], allow_all());
    booth.run(&["policy", "set", &script.name, &booth.file(content)]);
    script
}

#[test]
fn a_rule_takes_effect_and_keeps_the_rest_of_the_file() {
    let booth = Booth::started();
    let script = served(&booth, as_windows_saves(FILE));
    let mut client = booth.connect(&script);
    let rule = |words: &[&str]| booth.run(&[&["policy", "rule", &script.name, "pay"], words].concat());

    rule(&["deny", "--reason", "Not today."]);
    let denied = FILE.replace("{}", r#"{ "action": "deny", "reason": "Not today." }"#);
    assert_eq!(file_of(&booth, &script.name), as_windows_saves(&denied));
    assert_has(&text(&client.call("pay", json!({}))), "Not today.");
    rule(&["limit", "--max", "1", "--window", "3600"]);
    assert_eq!([client.passes("pay"), client.passes("pay")], [true, false]);
    rule(&["allow"]);
    assert_eq!(file_of(&booth, &script.name), as_windows_saves(FILE));
    rule(&["hide"]);
    assert_eq!(client.tools(), ["push", "other"]);
    assert!(!client.passes("pay"));
}

#[test]
fn a_file_in_an_encoding_of_the_first_release_is_written_again_with_a_copy() {
    let mut booth = Booth::started();
    let script = served(&booth, FILE);
    let path = PathBuf::from(booth.run(&["policy", "path", &script.name]).trim_end());
    let wide: Vec<u8> = FILE.chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect();
    assert_has(&booth.fail(&["policy", "set", &script.name, &booth.file(&wide)]), "save it as UTF-8");
    booth.stop();
    std::fs::write(&path, &wide).unwrap();
    booth.start();
    eventually("it is UTF-8 again", || file_of(&booth, &script.name) == FILE.as_bytes());
    let beside = path.parent().unwrap().read_dir().unwrap().filter_map(|file| std::fs::read(file.ok()?.path()).ok());
    assert_eq!(beside.filter(|content| *content == wide).count(), 1);
    assert!(booth.connect(&script).passes("pay"));
}

#[test]
fn an_edit_of_an_outdated_revision_is_refused() {
    let booth = Booth::started();
    let script = served(&booth, FILE);
    let base = booth.rows(&["policy", "show", &script.name])[0]["revision"].to_string();
    let saved = FILE.replace("for now", "for good");
    std::fs::write(booth.run(&["policy", "path", &script.name]).trim_end(), &saved).unwrap();
    assert_has(&booth.fail(&["policy", "rule", &script.name, "pay", "ask", "--base", &base]), "has changed since");
    let remove = ["policy", "entry", "remove", &script.name, "push", "deny_if", "0", "--base", &base];
    assert_has(&booth.fail(&remove), "has changed since");
    assert_eq!(file_of(&booth, &script.name), saved.as_bytes());
}

#[test]
fn entries_are_added_replaced_and_removed_one_at_a_time() {
    let booth = Booth::started();
    let script = served(&booth, FILE);
    let mut client = booth.connect(&script);
    let words = |verb, rest: &[&'static str]| [&["policy", "entry", verb, script.name.as_str()], rest].concat();

    booth.run(&words("add", &["pay", "deny_if", "--when", "args.n", "lt", "-0.10", "--message", "Too low."]));
    assert_has(&text(&client.call("pay", json!({"n": -1}))), "Too low.");
    let listed = booth.rows(&words("list", &["pay"])).remove(0)["entries"][0].take();
    assert_eq!(listed["conditions"], json!([{"path": "args.n", "op": "lt", "value": "-0.10"}]));
    assert_eq!((&listed["list"], &listed["plain"]), (&json!("deny_if"), &json!(true)));

    booth.run(&words(
        "replace",
        &["pay", "deny_if", "0", "--when", "args.n", "gt", "5", "--when", "args.to", "eq", "\"x\""],
    ));
    assert!(client.passes_with("pay", json!({"n": 6})) && !client.passes_with("pay", json!({"n": 6, "to": "x"})));
    booth.run(&words("remove", &["pay", "deny_if", "0"]));
    assert_eq!(file_of(&booth, &script.name), FILE.as_bytes());

    let commented = booth.rows(&words("list", &["push"])).remove(0)["entries"][0].take();
    assert_eq!(commented["plain"], false);
    assert_has(commented["code"].as_str().unwrap(), "/* ever */");
    assert_has(&booth.fail(&words("replace", &["push", "deny_if", "0", "--when", "args.n", "eq", "1"])), "would lose");
    assert_has(&booth.fail(&words("add", &["pay", "require", "--when", "args.to", "in", "[x]"])), "double quotes");
    assert_has(&booth.fail(&words("add", &["pay", "require", "--when", "args.to", "regx", "\"x\""])), "`regex`?");
    assert_eq!(file_of(&booth, &script.name), FILE.as_bytes());

    booth.run(&words("add", &["other", "deny_if", "--when", "args.n", "gt", "5"]));
    assert!(!client.passes("other"), "listing the tool lifted the default's denial");
}

#[test]
fn yaml_is_edited_only_after_a_conversion_that_keeps_its_counters() {
    let booth = Booth::started();
    let yaml =
        "version: \"1\"\ntools:\n  # Costly.\n  pay:\n    rules:\n      - rate_limit: { max: 2, window: 3600 }\n";
    let script = served(&booth, yaml);
    let mut client = booth.connect(&script);
    assert!(client.passes("pay"));
    assert_has(&booth.fail(&["policy", "rule", &script.name, "push", "deny"]), "policy convert");
    assert_eq!(file_of(&booth, &script.name), yaml.as_bytes());

    booth.run(&["policy", "convert", &script.name]);
    booth.run(&["policy", "rule", &script.name, "push", "deny"]);
    assert_has(&booth.run(&["policy", "show", &script.name]), "// Costly.");
    assert_eq!(["pay", "pay", "push", "other"].map(|tool| client.passes(tool)), [true, false, false, true]);
}
