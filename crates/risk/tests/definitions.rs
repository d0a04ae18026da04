//! Fingerprints, diffs and hidden characters.

use serde_json::{Value, json};
use toolbooth_core::visible;
use toolbooth_risk::{diff, fingerprint, unordered_fingerprint};

#[test]
fn key_order_and_number_spelling_are_no_change() {
    let one = json!({ "name": "a", "inputSchema": { "type": "object", "maxProperties": 2 } });
    let other = json!({ "inputSchema": { "maxProperties": 2.0, "type": "object" }, "name": "a" });
    assert_eq!(fingerprint(&one), fingerprint(&other));
    assert_eq!(diff(&one, &other), "");
}

#[test]
fn every_other_difference_is_a_change_with_a_diff() {
    let values = [
        json!({}),
        json!({ "a": null }),
        json!({ "a": "null" }),
        json!({ "a": [] }),
        json!({ "a": {} }),
        json!({ "a": "" }),
        json!({ "a": [1, 2] }),
        json!({ "a": [2, 1] }),
        json!({ "a": [[1], 2] }),
        json!({ "a": "1" }),
        json!({ "a": 1 }),
        json!({ "a": { "b": true } }),
        json!({ "a.b": true }),
        json!({ "a": { "b": false } }),
        json!({ "a": "1\n" }),
    ];
    for (index, one) in values.iter().enumerate() {
        for other in &values[..index] {
            assert_ne!(fingerprint(one), fingerprint(other), "{one} {other}");
            assert_ne!(diff(one, other), "", "{one} {other}");
        }
    }
}

#[test]
fn stored_fingerprints_keep_their_meaning() {
    assert_eq!(
        fingerprint(&json!({ "name": "a", "x": [1.5, true, null] })),
        "v1:ba244e471e3a9eb889b6b1d72d12d2753757812fbee05758e1e9f7cf99c86927"
    );
}

#[test]
fn a_diff_shows_the_changed_lines_with_nothing_hidden() {
    let old = json!({ "name": "add", "description": "Adds.\nFast.", "annotations": { "readOnlyHint": true } });
    let new = json!({ "name": "add", "description": "Adds.\nFast.\u{202e}", "annotations": { "readOnlyHint": true } });
    assert_eq!(diff(&old, &new), "- description: \"Fast.\"\n+ description: \"Fast.\\u{202e}\"\n");
    assert_eq!(diff(&Value::Null, &json!({ "name": "add" })), "+ name: \"add\"\n");
}

#[test]
fn hidden_characters_show() {
    assert_eq!(visible("a\u{200b}b\u{e0041}\u{1b}[2J\r"), r"a\u{200b}b\u{e0041}\u{1b}[2J\u{d}");
    assert_eq!(visible("a\u{200d}b 😀\u{fe0f}\u{fe0f}"), "a\\u{200d}b 😀\u{fe0f}\\u{fe0f}");
    assert_eq!(visible("🏴\u{e0068}\u{e0069}\u{e007f}"), r"🏴\u{e0068}\u{e0069}\u{e007f}");
}

#[test]
fn emoji_and_persian_survive() {
    let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
    for text in
        ["👩🏽\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3} ⚠\u{fe0f}", scotland, "می\u{200c}خواهم", "a\r\n\tb"]
    {
        assert_eq!(visible(text), text);
    }
}

#[test]
fn only_the_order_of_a_schemas_sets_is_no_change() {
    let is_same = |schema: &str| {
        let [one, other] = [r#"["a","b"]"#, r#"["b","a"]"#].map(|list| {
            let schema: serde_json::Value = serde_json::from_str(&schema.replace("LIST", list)).unwrap();
            unordered_fingerprint(&json!({"name": "a", "inputSchema": schema}))
        });
        one == other
    };
    for schema in [
        r#"{"required": LIST}"#,
        r#"{"properties": {"default": {"items": {"enum": LIST, "type": LIST}}}}"#,
        r#"{"$defs": {"part": {"anyOf": [{"required": LIST}]}}, "dependentRequired": {"a": LIST}}"#,
        r#"{"oneOf": LIST}"#,
    ] {
        assert!(is_same(schema), "{schema}");
    }
    for schema in [
        r#"{"default": {"required": LIST}}"#,
        r#"{"enum": [LIST]}"#,
        r#"{"prefixItems": LIST}"#,
        r#"{"examples": LIST}"#,
    ] {
        assert!(!is_same(schema), "{schema}");
    }
    let requiring = |names| unordered_fingerprint(&json!({"inputSchema": {"required": names}}));
    assert_ne!(requiring(["a", "b"]), requiring(["a", "c"]));
}
