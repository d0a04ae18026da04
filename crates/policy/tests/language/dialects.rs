use toolbooth_policy::*;

use crate::booth::*;

pub const YAML: &str = r#"# Payments
version: 1
description: Every kind of rule
hide: [wipe]
tools:
  # Tests come first.
  repo.test:
    rules:
      - &hourly { name: hourly, rate_limit: 3/hour }
      - action: allow
        rate_limit: { max: 2, window: 10 } # a burst
  ship:
    rules:
      - conditions: [{ path: state.repo.test._rate_hour, op: gte, value: 1 }]
      - action: require_approval
        conditions: [{ path: args.n, op: gt, value: 1_000 }]
  pay:
    rules:
      - <<: *hourly
        on_deny: Slow down.
      - conditions:
          - { path: state.pay.spend, op: lt, value: 11 }
          - { path: args.n, op: neq, value: 3 }
        state: { counter: spend, window: day, increment_from: args.n }
  idle:
    rules:
      - conditions: [{ path: state.idle.n, op: gte, value: 1 }]
        state: { counter: n, window: day }
  stop:
    rules:
      - { action: deny, reason: No. }
  "*":
    rules:
      - conditions: [{ path: state._global.total, op: lte, value: 5000 }]
        state: { counter: total, window: day, increment_from: args.n }
"#;

#[test]
fn yaml_and_its_conversion_decide_and_count_alike() {
    let json = to_json(&parsed(YAML));
    assert_eq!((parsed(YAML).dialect, parsed(&json).dialect), (Dialect::Yaml, Dialect::Json));
    let (mut yaml, mut converted) = (Booth::new(YAML), Booth::new(&json));
    for (tool, n, wanted) in [
        ("ship", 1, "deny"),
        ("repo.test", 0, "allow"),
        ("repo.test", 0, "allow"),
        ("repo.test", 0, "limited"),
        ("ship", 1, "allow"),
        ("ship", 1001, "ask"),
        ("pay", 3, "deny"),
        ("pay", 11, "limited"),
        ("pay", 10, "allow"),
        ("pay", 1, "limited"),
        ("idle", 0, "deny"),
        ("stop", 0, "deny"),
        ("wipe", 0, "hidden"),
        ("other", 4989, "allow"),
        ("other", 1, "limited"),
    ] {
        let arguments = format!(r#"{{"n": {n}}}"#);
        let decision = yaml.decide(tool, &arguments);
        assert_eq!(word(&decision), wanted, "{tool} {n}");
        assert_eq!(converted.decide(tool, &arguments), decision);
    }
    assert!(json.starts_with("// Payments\n{\n  \"version\": \"1\",\n"), "{json}");
    assert!(json.contains("    // Tests come first.\n    // hourly\n    // a burst\n    \"repo.test\": {"), "{json}");
}

#[test]
fn the_short_form_allows_unlisted_tools_and_counts_by_session() {
    let text = "tools:\n  a:\n    rules:\n      - action: allow\n        rate_limit:\n          max: 1\n          window: 60\n";
    for text in [text, r#"{"tools": {"a": {"rules": [{"rate_limit": {"max": 1, "window": 60}}]}}}"#] {
        let mut booth = Booth::new(text);
        assert_eq!([booth.calls("a", 2), booth.calls("b", 1)], ["allow limited", "allow"]);
        booth.owners.session = "another";
        assert_eq!(booth.calls("a", 1), "allow");
    }
}

/// The ways in which editors save `text`.
pub fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let texts = ["\n", "\r\n", "\r"].map(|end| text.replace('\n', end));
    let encodings = |text: &String| {
        let marked = format!("\u{feff}{text}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
        [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), marked.clone().into_bytes(), text.clone().into_bytes()]
    };
    texts.iter().flat_map(encodings).collect()
}

#[test]
fn another_encoding_is_refused_with_its_fix_but_a_stored_revision_in_one_is_upgraded() {
    let text = "// Zoë\n{\"version\": \"1\", \"default\": \"ask\"}";
    let marked = format!("\u{feff}{text}");
    let stored: [Vec<u8>; 4] = [
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
    ];
    let latin: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for file in stored.iter().chain([&latin]) {
        assert_eq!(parse(file).unwrap_err().diagnostics[0].help.as_deref(), Some("save it as UTF-8"));
    }
    assert_eq!(stored.map(upgraded), [text.as_bytes(); 4]);
    for file in as_saved(text).into_iter().chain([latin]) {
        assert_eq!(upgraded(file.clone()), file);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_policy() {
    let json = "// é\n{\n\t\"version\": \"1\", /* a */ \"default\": \"allow\", // b\n\"hide\": [\"größe😀\",],\n}\n";
    for file in [json, "# é\nversion: '1'\nhide:\n  - größe😀 # b\n"].into_iter().flat_map(as_saved) {
        let policy = parse(&file).unwrap().policy;
        assert!(policy.hides("größe😀") && policy.default_action() == Action::Allow);
    }
    for file in as_saved("{\n\"version\": \"1\",\n\"default\": \"ask\",\n\"é\": 1, \"default\": \"allow\"}") {
        let last = parse(&file).unwrap_err().diagnostics.pop().unwrap();
        assert_eq!((last.line, last.column, last.message.as_str()), (4, 9, "duplicate key `default`"));
    }
}
