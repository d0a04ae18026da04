//! What is too large to read counts against the call, and what is too large to keep still decides.

use serde_json::json;
use toolbooth_policy::*;

use crate::booth::*;

#[test]
fn a_pattern_past_the_policys_memory_still_decides_and_says_that_it_is_slow() {
    let tool = |number| {
        (format!("t{number}"), json!({ "deny_if": when("x", "regex", json!(format!(r"^\pL{{1,100}}{number}$"))) }))
    };
    let policy =
        json!({ "version": "1", "default": "deny", "tools": (0..9).map(tool).collect::<serde_json::Map<_, _>>() });
    let Parsed { policy, warnings, .. } = parsed(&policy.to_string());
    assert!((1..5).contains(&warnings.len()) && warnings[0].message.contains("over 32 MiB"), "{warnings:?}");
    let mut booth = Booth { policy, ..Booth::of(json!({})) };
    for number in [0, 8] {
        let calls = [format!("é{number}"), "é".into()].map(|x| booth.call(&format!("t{number}"), json!({ "x": x })));
        assert_eq!(calls, ["deny", "allow"]);
    }
}

#[test]
fn too_many_values_lift_neither_a_rule_nor_the_schema_guard() {
    let list = |count| format!(r#"{{"x": [{}1]}}"#, "1, ".repeat(count));
    let mut booth = Booth::of(json!({ "deny_if": when("x.*", "gt", json!(5)) }));
    assert_eq!([booth.call("a", list(200_000)), booth.call("a", list(250_001))], ["allow", "deny"]);

    let schema = ArgumentSchema::compile(&json!({ "properties": { "x": { "items": { "type": "number" } } } })).unwrap();
    let check = |arguments: &str| schema.check(&Call::new("a", arguments));
    assert_eq!(check(&list(200_000)), None);
    assert_eq!(check(&json!({ "text": "a, \"[".repeat(300_000) }).to_string()), None);
    assert!(check(&list(200_000).replace("1]", "true]")).unwrap().contains("do not fit"));
    assert!(check(&list(250_001)).unwrap().contains("more than 250,000 values"));
}
