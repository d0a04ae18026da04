use serde_json::{Value, json};
use toolbooth_policy::*;

use crate::booth::*;

fn errors(file: impl AsRef<[u8]>) -> String {
    let rejected = parse(file.as_ref()).expect_err("accepted");
    rendered(&rejected.diagnostics, &rejected.text)
}

fn tool(rules: Value) -> String {
    json!({ "version": "1", "default": "deny", "tools": { "a": rules } }).to_string()
}

#[test]
fn every_mistake_is_shown_in_one_pass() {
    let text = "{\n  \"version\": \"1\", \"default\": \"dney\",\n  \"tools\": { \"a\": { \"deny_iff\": [] } }\n}";
    let wanted = r#"error: unknown value `dney` for `default`
 --> policy:2:30
  |
2 |   "version": "1", "default": "dney",
  |                              ^^^^^^
  = help: did you mean `deny`?
error: unknown key `deny_iff` in a tool's rules
 --> policy:3:21
  |
3 |   "tools": { "a": { "deny_iff": [] } }
  |                     ^^^^^^^^^^
  = help: did you mean `deny_if`?
"#;
    assert_eq!(errors(text), wanted);
    assert!(
        errors("# é\ntools:\n  é:\n    rules:\n      - action: alow\n")
            .contains("5 |       - action: alow\n  |                 ^^^^\n")
    );
}

#[test]
fn a_rendered_line_is_short_and_cannot_drive_a_terminal() {
    let shown = errors(format!("{{{}\"\\u001b[2J\u{202e}{}\": 1}}", " ".repeat(5000), "x".repeat(5000)));
    assert!(!shown.contains(['\u{1b}', '\u{202e}']) && shown.contains("\\u{202e}"), "{shown}");
    assert!(shown.lines().all(|line| line.len() < 250), "{shown}");
}

#[test]
fn bad_files_name_their_cause() {
    let bomb =
        (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, n| format!("{text}a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let rule = |rule: &str| format!("tools:\n  a:\n    rules:\n      - {rule}\n");
    let condition = |op, value| tool(json!({ "require": when("x", op, value) }));
    for (file, cause) in [
        (String::new(), "empty"),
        ("// only\n".into(), "empty"),
        ("# only\n---\n".into(), "empty"),
        ("tools:\n".into(), "`version` is missing"),
        ("just words".into(), "must be an object"),
        ("{\"version\": \"1\"".into(), "cut short"),
        ("{“version”: 1}".into(), "curly"),
        (" ".repeat(MAX_POLICY_BYTES + 1), "4 MiB"),
        ("```json\n{}\n```\n".into(), "code fence"),
        ("version: '1'\ntools:\n  *:\n    rules: []\n".into(), r#"as in "*": for every tool"#),
        ("version:\u{a0}'1'\ndefault: deny\n".into(), "no-break"),
        (bomb, "aliases"),
        ("[".repeat(100_000), "nest"),
        ("- ".repeat(100_000), "nested"),
        ("version: '1'\nversion: '1'\n".into(), "duplicate key"),
        ("version: '1'\n---\nhide: [a]\n".into(), "second YAML document"),
        ("version: '1'\ntools:\n  a:\n    action: ask\n".into(), "`default` is missing"),
        ("version: !env A\n".into(), "tags"),
        ("version: '1'\ntools:\n  a:\n    rule: []\n".into(), "did you mean `rules`?"),
        (rule("name: a"), "no `conditions`"),
        (rule("rate_limit: 0/hour"), "rate_limit"),
        (rule("{ action: deny, rate_limit: 1/day }"), "combined"),
        (rule("{ action: deny, conditions: [{ path: args.a, op: eq, value: 1 }] }"), "takes no `conditions`"),
        (rule("rate_limit: 1/day\n      - rate_limit: 2/day"), "duplicate counter"),
        (rule("rate_limit: { max: 010, window: 1 }"), "octal"),
        (rule("conditions: [{ path: state.a.n, op: lt, value: 1 }]"), "undeclared"),
        (condition("regex", json!("(?=a)")), "invalid regex"),
        (condition("regex", json!(r"(a)\1")), "invalid regex"),
        (condition("path_within", json!(["src"])), "absolute"),
        (condition("path_within", json!(["${home}/a"])), "absolute"),
        (condition("path_matches", json!(["src/**"])), "`**/`"),
        (condition("path_matches", json!(["**/[a"])), "invalid glob"),
        (condition("host_in", json!(["https://a.test"])), "not a host"),
        (condition("host_in", json!(["a.test:80"])), "not a host"),
        (condition("sql_is", json!(["raed"])), "did you mean `read`?"),
        (condition("command_is", json!(["git *"])), "expansion"),
        (tool(json!({ "allow_if": [{ "conditions": [] }] })), "no conditions"),
        (tool(json!("ask")), r#"{ "action": "ask" }"#),
        (
            tool(
                json!({ "limits": [{ "counter": "n", "window": 1, "max": 1 }, { "counter": "n", "window": 1, "max": 1, "exceeded": "ask" }] }),
            ),
            "refill both",
        ),
    ] {
        let shown = errors(&file);
        assert!(shown.contains(cause), "no {cause:?} in {shown}");
    }
    assert!(errors(b"{\n// caf\xe9\n}").contains("byte order mark\n --> policy:2:7"));
}

#[test]
fn a_stray_start_of_a_json_policy_is_named() {
    let one_line = tool(json!({}));
    for file in [&one_line, crate::edits::FILE, &one_line.replace(',', ",\n  ")] {
        for stray in ["x", ":", "'", "\"", "*", "&", "`", "}", "é", "\u{200b}", "json\n"] {
            let shown = errors(format!("{stray}{file}"));
            assert!(shown.contains("stands before the policy\n --> policy:1:1") && !shown.contains("YAML"), "{shown}");
        }
    }
    // These are YAML, sound or not.
    assert!(parse(format!("# mine\n{one_line}").as_bytes()).is_ok());
    assert!(errors("version: '1'\n  tools: {}").contains("not valid YAML"));
}

#[test]
fn rules_that_never_apply_are_warned_of() {
    let both = |one: Value, other: Value| json!({ "deny_if": [{ "conditions": [one[0]["conditions"][0], other[0]["conditions"][0]] }] });
    for (rules, warning) in [
        (json!({ "action": "deny", "rate_limit": "1/day" }), Some("never apply")),
        (json!({ "allow_if": when("x", "eq", json!(1)) }), Some("never applies")),
        (both(when("x", "gt", json!(5)), when("x", "lte", json!(5))), Some("never all hold")),
        (both(when("x", "gte", json!(5)), when("x", "lte", json!(5))), None),
        (both(when("x", "eq", json!("a")), when("x", "eq", json!("b"))), Some("never all hold")),
        (both(when("x.*", "eq", json!("a")), when("x.*", "eq", json!("b"))), None),
        (json!({ "require": when("x", "command_is", json!(["python3"])) }), Some("any other command")),
        (json!({ "require": when("x", "command_is", json!(["python3 build.py"])) }), None),
    ] {
        let Parsed { warnings, text, .. } = parsed(&tool(rules));
        let shown = rendered(&warnings, &text);
        assert!(warning.map_or(shown.is_empty(), |warning| shown.contains(warning)), "{text}\n{shown}");
    }
}

#[test]
fn names_that_the_server_lacks_are_warned_of() {
    let policy = json!({ "version": "1", "default": "ask", "hide": ["wipe"], "tools": {
        "reed": {},
        "read": { "deny_if": when("pth", "eq", json!(1)), "require": when("paths", "regex", json!("a")), "ask_if": when("more.a", "eq", json!(1)) },
    } });
    let schema = json!({ "type": "object", "properties": { "path": {}, "paths": { "type": "array" }, "more": { "type": "object" } } });
    let warnings = parsed(&policy.to_string()).policy.check_tools(&[("read", &schema)]);
    let found: Vec<_> =
        warnings.iter().map(|warning| format!("{}; {}", warning.message, warning.help.as_ref().unwrap())).collect();
    let wanted = [
        "the server has no tool `wipe`; remove it, unless it is yet to come",
        "the server has no tool `reed`; did you mean `read`?",
        "`read` has no argument `pth`; did you mean `path`?",
        "`paths` is a list, which this operator cannot judge; did you mean `args.paths.*`?",
    ];
    assert_eq!(found, wanted);
}

#[test]
fn a_span_is_also_given_as_an_editor_counts() {
    let text = "{ \"description\": \"é😀\",\r\n \"version\": \"1\", \"default\": \"😀x\" }";
    let span = toolbooth_policy::parse(text.as_bytes()).unwrap_err().diagnostics[0].utf16_span(text);
    let units: Vec<u16> = text.encode_utf16().collect();
    assert_eq!(String::from_utf16(&units[span]).unwrap(), "\"😀x\"");
}
