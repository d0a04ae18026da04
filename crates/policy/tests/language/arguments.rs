use serde_json::{Value, json};
use toolbooth_policy::{ArgumentSchema, Call};

fn check(schema: &Value, arguments: Value) -> Option<String> {
    ArgumentSchema::compile(schema).unwrap().check(&Call::new("a", &arguments.to_string()))
}

#[test]
fn the_wrong_argument_is_named_and_its_value_is_not() {
    let schema = json!({
        "type": "object", "required": ["task"], "additionalProperties": false,
        "properties": { "task": { "type": "string", "pattern": "^T" }, "steps": { "items": { "$ref": "#/$defs/step" } } },
        "$defs": { "step": { "properties": { "turns": { "anyOf": [{ "type": "integer", "maximum": 5 }, { "type": "null" }] } } } },
    });
    assert_eq!(check(&schema, json!({ "task": "T", "steps": [{ "turns": 5 }] })), None);
    for (arguments, wanted) in [
        (json!({}), "`task` is missing"),
        (json!({ "task": "T", "tusk": "4242" }), "`tusk` is not expected"),
        (json!({ "task": "4242" }), "`task` does not match"),
        (json!({ "task": "T", "steps": [{ "turns": 4242 }] }), "`steps.0.turns` is greater than the maximum of 5"),
    ] {
        let message = check(&schema, arguments).unwrap();
        assert!(message.contains(wanted) && !message.contains("4242"), "{message}");
    }
}

#[test]
fn what_cannot_be_checked_is_left_to_the_server_and_the_rest_still_is() {
    for (property, valid) in [
        (json!({ "type": "string", "pattern": "^(?!\\.)(a)\\1" }), json!("aa")),
        (json!({ "type": "string", "format": "uri" }), json!("a b")),
        (json!({ "oneOf": [{ "format": "email" }, { "pattern": "(?=a)" }] }), json!("a")),
        (
            json!({ "oneOf": [{ "required": ["a"] }, { "required": ["b"], "properties": { "b": { "default": 1 } } }] }),
            json!({ "a": 1 }),
        ),
        (json!({ "not": { "pattern": "(?=a)" } }), json!("b")),
        (json!({ "patternProperties": { "(?=a)": {} }, "additionalProperties": false }), json!({ "a": 1 })),
        (json!({ "$ref": "file:///no/such/schema.json" }), json!(1)),
        (json!({ "$ref": "#/properties/x" }), json!(1)),
        (json!({ "items": [{ "type": "string" }, { "type": "number" }] }), json!(["a", 1])),
        (json!({ "minimum": 0, "exclusiveMinimum": true, "multipleOf": 0.1 }), json!(0.3)),
        (json!({ "type": "string", "nullable": true, "required": true }), json!(null)),
        (json!({ "required": ["a"], "properties": { "a": { "default": 1 } } }), json!({})),
    ] {
        let schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "properties": { "x": property, "n": { "type": "integer" } } });
        assert_eq!(check(&schema, json!({ "x": valid, "n": 1.0 })), None, "{property}");
        assert!(check(&schema, json!({ "x": valid, "n": "1" })).is_some(), "{property}");
    }
}

#[test]
fn references_that_multiply_are_refused() {
    let twice = |n: usize| json!({ "allOf": vec![json!({ "$ref": format!("#/$defs/{}", n + 1) }); 2] });
    let definitions: serde_json::Map<_, _> = (0..30).map(|n| (n.to_string(), twice(n))).collect();
    assert!(
        ArgumentSchema::compile(&json!({ "$ref": "#/$defs/0", "$defs": definitions }))
            .unwrap_err()
            .contains("too large")
    );
}
