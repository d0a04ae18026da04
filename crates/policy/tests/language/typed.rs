//! Values as people type them, in a field and in a file.

use serde_json::{Value, json};
use toolbooth_policy::*;

use crate::booth::*;

fn read(argument: &str, op: &str, typed: &str) -> Result<String, String> {
    let schema = json!({
        "properties": {
            "number": { "anyOf": [{ "$ref": "#/$defs/Amount" }, { "type": "null" }] },
            "text": { "type": "string" },
            "flag": { "type": ["boolean", "null"] },
            "loop": { "$ref": "#/properties/loop" },
        },
        "$defs": { "Amount": { "type": "integer" } },
    });
    let blank = EntryCondition { path: format!("args.{argument}"), op: op.into(), value: String::new() };
    blank.with_typed(Some(typed), &schema).map(|read| format!("{} {}", read.op, read.value))
}

#[test]
fn what_is_typed_is_read_as_it_is_meant() {
    for (argument, op, typed, wanted) in [
        ("text", "command_is", "curl, wget", r#"command_is ["curl", "wget"]"#),
        (
            "text",
            "command_is",
            "curl,wget; git push,\nnc, or ssh",
            r#"command_is ["curl", "wget", "git push", "nc", "ssh"]"#,
        ),
        ("text", "command_is", "curl or wget", r#"command_is ["curl", "wget"]"#),
        ("text", "command_is", "ps -o pid,user, echo 'a, b'", r#"command_is ["ps -o pid,user", "echo 'a, b'"]"#),
        (
            "text",
            "host_in",
            "https://A.example/x, b.example:8080 *.c.example",
            r#"host_in ["a.example", "b.example", "*.c.example"]"#,
        ),
        ("text", "host_in", "10.0.0.0/8", r#"host_in ["10.0.0.0/8"]"#),
        ("text", "path_within", " ~/a, /b, c ", r#"path_within ["~/a", "/b, c"]"#),
        ("text", "path_within", "\"/Ann's, old\"", r#"path_within ["/Ann's, old"]"#),
        ("text", "path_matches", "*.pem *.key, *.{a,b}", r#"path_matches ["*.pem", "*.key", "*.{a,b}"]"#),
        ("text", "sql_is", "Write, schema", r#"sql_is ["write", "schema"]"#),
        ("text", "in", "main,master, “Smith, John”", r#"in ["main", "master", "Smith, John"]"#),
        ("number", "not_in", "1,500, 2,500, 7", "not_in [1500, 2500, 7]"),
        ("number", "in", "1,2,3", "in [1, 2, 3]"),
        ("number", "eq", "1,000", "eq 1000"),
        ("number", "gt", " 1\u{202f}234\u{202f}567.50 ", "gt 1234567.50"),
        ("number", "lte", "−.5", "lte -0.5"),
        ("number", "lt", "+007", "lt 7"),
        ("number", "gte", "9007199254740993", "gte 9007199254740993"),
        ("text", "eq", "1,000", r#"in ["1,000", 1000]"#),
        ("loop", "neq", "1,000", r#"not_in ["1,000", 1000]"#),
        ("text", "eq", " main\u{200b} ", r#"eq "main""#),
        ("text", "eq", "5", r#"eq "5""#),
        ("text", "eq", "\"a, b\"", r#"eq "a, b""#),
        ("text", "contains_any_case", "a.b", r#"regex "(?i)\\Qa.b\\E""#),
        (
            "text",
            "site_in",
            "www.a.example, *.b.example, 10.0.0.1",
            r#"host_in ["a.example", "*.a.example", "b.example", "*.b.example", "10.0.0.1"]"#,
        ),
        ("flag", "eq", "Yes", "eq true"),
        ("text", "contains", "rm ", r#"contains "rm ""#),
        ("text", "regex", "/etc/", r#"regex "/etc/""#),
    ] {
        assert_eq!(read(argument, op, typed).as_deref(), Ok(wanted), "{typed}");
    }
}

#[test]
fn what_could_mean_two_things_is_refused_with_its_fix() {
    for (argument, op, typed, fix) in [
        ("number", "gt", "1,5", "such as 5000 or 0.5"),
        ("number", "gt", "1.000", "write 1000 or 1"),
        ("number", "eq", "$10", "digits alone"),
        ("number", "lt", "5k", "digits alone"),
        ("number", "in", "100,200", "write 100200, or 100, 200"),
        ("text", "eq", "main, master", "is one of"),
        ("text", "contains", "curl, wget", "a condition for each"),
        ("text", "regex", "curl, wget", "`|`"),
        ("text", "regex", "/^fix/i", "without the slashes"),
        ("flag", "eq", "maybe", "`true` or `false`"),
        ("text", "command_is", " , ", "needs a value"),
        ("text", "eq", " ", "needs a value"),
    ] {
        let message = read(argument, op, typed).unwrap_err();
        assert!(message.starts_with(&format!("`{argument}` ")) && message.contains(fix), "{message}");
    }
    assert_eq!(
        ["1,000", " 5 ", "0", "2.5", "two"].map(|text| whole_number(text).ok()),
        [Some(1000), Some(5), None, None, None]
    );
}

#[test]
fn a_slip_in_a_file_is_named_and_stops_what_it_meant_to_stop() {
    for (op, value, meant, other) in [
        ("command_is", json!(["curl, wget"]), json!("wget x"), json!("ls")),
        ("host_in", json!(["a.example,b.example"]), json!("https://b.example"), json!("https://c.example")),
        ("eq", json!("1,000"), json!(1000), json!(100)),
        ("in", json!(["1 000", 5]), json!(1000), json!(100)),
    ] {
        let rules = |list: &str| json!({ "version": "1", "default": "deny", "tools": { "a": { list: when("x", op, value.clone()) } } });
        let call = |list, argument: &Value| Booth::new(rules(list)).call("a", json!({ "x": argument }));
        assert_eq!([call("deny_if", &meant), call("deny_if", &other)], ["deny", "allow"], "{value}");
        // A stored policy lets nothing run that it did not let run before.
        assert_eq!(call("require", &meant), "deny", "{value}");
        for list in ["deny_if", "require"] {
            assert_eq!(parsed(&rules(list).to_string()).warnings.len(), 1, "{value}");
        }
    }
    let mut unless = Booth::of(json!({ "require": when("x", "neq", json!("1,000")) }));
    assert_eq!([unless.call("a", r#"{"x": 1000}"#), unless.call("a", r#"{"x": 1}"#)], ["deny", "allow"]);
}

#[test]
fn a_denied_commands_options_count_anywhere_and_in_any_spelling() {
    let listed = json!(["rm -rf", "git push --force", "find -delete"]);
    let denied = [
        "rm -fr x",
        "rm -r -f x",
        "rm x -Rfv",
        "rm --recursive --forc x",
        "git push origin main --force",
        "git push -f",
        "git -C a push origin +main",
        "git push --force-with-lease",
        "find . -name a -delete",
    ];
    let others = ["rm -r x", "rm -f x", "git push --follow-tags", "git fetch -f", "find . -depth -ls", "ls -rf"];
    let mut denying = Booth::of(json!({ "deny_if": when("x", "command_is", listed.clone()) }));
    let mut requiring = Booth::of(json!({ "require": when("x", "command_is", listed) }));
    for (lines, fate) in [(&denied[..], "deny"), (&others[..], "allow")] {
        for line in lines {
            assert_eq!(
                [denying.call("a", json!({ "x": line })), requiring.call("a", json!({ "x": line }))],
                [fate, "deny"],
                "{line}"
            );
        }
    }
    assert!(requiring.policy.clauses("a")[0].text.contains("runs only commands that start with `find -delete` or"));
}

#[test]
fn a_value_that_the_schema_rules_out_gets_a_warning() {
    let schema = json!({ "properties": { "n": { "type": "number" }, "to": { "enum": ["staging", "production"] } } });
    let warned = |path, value| {
        let policy = Booth::of(json!({ "deny_if": when(path, "eq", value) })).policy;
        policy.check_tools(&[("a", &schema)]).into_iter().filter_map(|warning| warning.help).collect::<String>()
    };
    assert_eq!(warned("to", json!("Production")), "did you mean `production`?");
    assert_eq!(warned("n", json!("$5")), "it is a number, so write digits alone");
    assert_eq!([warned("to", json!("staging")), warned("n", json!("5"))], ["", ""]);
}

#[test]
fn a_long_pattern_is_worded_by_the_names_in_it() {
    let words = |op: &str, value: serde_json::Value| {
        toolbooth_policy::conditions_in_words(
            &serde_json::json!([{ "path": "args.path", "op": op, "value": value }]).to_string(),
        )
        .unwrap()
    };
    let names = format!("[.]env|[^/]*[.]pem{}", "|credentials".repeat(12));
    let long = words("regex", format!(r"(?i)(^|[/\s])({names})([/\s]|$)").into());
    assert!(
        long.starts_with("`path` matches a pattern for `.env` or `*.pem` or") && long.ends_with("or 6 more"),
        "{long}"
    );
    assert_eq!(words("regex", "^(fix|feat)/".into()), "`path` matches the pattern `^(fix|feat)/`");
    assert_eq!(words("path_matches", ["**/{.env,*.pem}"].into()), "`path` is named like `.env` or `*.pem`");
}
