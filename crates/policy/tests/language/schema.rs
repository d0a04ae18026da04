//! The JSON Schema that editors use must agree with the parser.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolbooth_policy::{READY, parse};

use crate::booth::when;

fn schema() -> Value {
    serde_json::from_str(include_str!("../../../../policies/policy.schema.json")).unwrap()
}

/// A policy with every key.
fn full() -> Value {
    let operators = json!({
        "in": [1], "lt": 1, "regex": "a", "exists": true, "eq": 1, "sql_is": ["read"],
        "path_within": ["~"], "path_matches": ["*"], "host_in": ["a.test"], "command_is": ["ls"],
    });
    let entries: Vec<Value> =
        operators.as_object().unwrap().iter().map(|(op, value)| when("x", op, value.clone())[0].clone()).collect();
    json!({
        "$schema": "a", "version": "1", "description": "a", "default": "ask", "mode": "observe", "hide": ["b"], "relative_to": "~",
        "guards": { "schema": "deny", "changed_tool": "ask", "loop": "log", "secrets": "off", "flow": "off" },
        "hazards": { "publish": "deny", "opaque": "log" },
        "resources": "allow", "prompts": "ask", "sampling": "deny", "all_tools": { "rate_limit": "3/day" },
        "tools": { "a": {
            "action": "ask", "reason": "a", "require": entries, "allow_if": when("x", "eq", json!(1)),
            "deny_if": [{ "conditions": [], "on_deny": "a" }], "ask_if": [{ "conditions": [], "reason": "a" }],
            "rate_limit": { "max": 1, "window": 1, "scope": "session", "exceeded": "ask", "on_deny": "a" },
            "limits": [
                { "counter": "n", "window": "day", "max": 2, "scope": "global", "increment": 2, "exceeded": "deny", "reason": "a" },
                { "counter": "m", "window": 5, "max": 0.5, "increment_from": "args.x" },
            ],
        } },
    })
}

fn children(value: &Value) -> Vec<(String, &Value)> {
    let members = value.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner));
    members
        .chain(value.as_array().into_iter().flatten().enumerate().map(|(index, inner)| (index.to_string(), inner)))
        .collect()
}

fn pointers(value: &Value, at: String) -> Vec<String> {
    let inner = children(value).into_iter().flat_map(|(key, inner)| pointers(inner, format!("{at}/{key}")));
    inner.chain([at.clone()]).collect()
}

#[test]
fn the_schema_and_the_parser_take_the_same_shapes() {
    let (schema, full) = (schema(), full());
    let validator = jsonschema::validator_for(&schema).unwrap();
    assert!(validator.is_valid(&full) && parse(full.to_string().as_bytes()).is_ok());
    let in_schema = pointers(&schema, String::new());
    let words: BTreeSet<&str> =
        in_schema.iter().filter(|at| at.contains("/enum/")).filter_map(|at| schema.pointer(at)?.as_str()).collect();
    for at in pointers(&full, String::new()) {
        let old = full.pointer(&at).unwrap();
        let mut changes = vec![json!(null), json!(true), json!(0), json!(1.5), json!(7), json!([]), json!({})];
        // What a folder, a host or a counter's name may be is beyond a schema.
        if old.as_str().is_some_and(|word| words.contains(word)) && !at.ends_with("/op") {
            changes.extend(words.iter().chain(&["other"]).map(|word| json!(word)));
        }
        for key in old.as_object().into_iter().flat_map(|object| object.keys().map(String::as_str).chain(["other"])) {
            let mut object = old.as_object().unwrap().clone();
            object.remove(key).or_else(|| object.insert(key.into(), json!({})));
            changes.push(object.into());
        }
        for change in changes {
            let mut policy = full.clone();
            *policy.pointer_mut(&at).unwrap() = change.clone();
            assert_eq!(validator.is_valid(&policy), parse(policy.to_string().as_bytes()).is_ok(), "{at} = {change}");
        }
    }
}

#[test]
fn the_schema_offers_every_key_and_operator_that_the_parser_does() {
    let schema = schema();
    let keys = |at: &str| {
        children(schema.pointer(&format!("{at}/properties")).unwrap()).into_iter().map(|(key, _)| key).collect()
    };
    let operators =
        serde_json::from_value(schema["definitions"]["condition"]["properties"]["op"]["enum"].clone()).unwrap();
    for (at, offered) in [
        ("", keys("")),
        ("/guards", keys("/properties/guards")),
        ("/tools/a", keys("/definitions/rules")),
        ("/tools/a/rate_limit", keys("/definitions/rules/properties/rate_limit/anyOf/1")),
        ("/tools/a/limits/0", keys("/definitions/limit")),
        ("/tools/a/require/0", keys("/definitions/entry")),
        ("/tools/a/require/0/conditions/0/op", operators),
    ] {
        // An error that has no near miss to suggest lists every choice.
        let mut policy = full();
        match policy.pointer_mut(at).unwrap() {
            Value::Object(object) => drop(object.insert("????????".into(), json!(1))),
            word => *word = json!("????????"),
        }
        let help = parse(policy.to_string().as_bytes()).unwrap_err().diagnostics.remove(0).help.unwrap();
        assert_eq!(help.split('`').skip(1).step_by(2).map(str::to_owned).collect::<BTreeSet<_>>(), offered, "{at}");
    }
}

#[test]
fn ready_policies_fit_the_schema() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    for ready in READY {
        let json: String = ready.text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        assert!(validator.is_valid(&serde_json::from_str(&json).unwrap()), "{}", ready.name);
    }
}
