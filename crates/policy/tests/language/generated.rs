//! Small random policies and calls, drawn from few names so that rules and calls meet often.

use fastrand::Rng;
use serde_json::{Value, json};

pub const LISTS: [&str; 4] = ["require", "deny_if", "ask_if", "allow_if"];

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn some(rng: &mut Rng, choices: &[&str]) -> Value {
    choices.iter().filter(|_| rng.u8(..3) > 0).copied().collect()
}

pub fn condition(rng: &mut Rng) -> Value {
    let (path, op, value) = match rng.u8(..9) {
        0 | 1 => ("args.x", pick(rng, &["lt", "lte", "gt", "gte", "eq", "neq"]), json!(rng.u8(..4))),
        2 => (pick(rng, &["args.x", "args.x.*"]), pick(rng, &["in", "not_in"]), some(rng, &["0", "1", "2"])),
        3 => ("args.x", "exists", json!(rng.bool())),
        4 => ("args.p", pick(rng, &["path_within", "path_matches"]), some(rng, &["/no/a", "/no/b", "/no/a/f"])),
        5 => ("args.u", "host_in", some(rng, &["a.test", "*.a.test", "b.test"])),
        6 => ("args.c", "command_is", some(rng, &["git", "git status", "ls"])),
        7 => ("args.x", "contains", json!(rng.u8(..3))),
        _ => ("state.m", pick(rng, &["lt", "gte"]), json!(rng.u8(1..4))),
    };
    json!({ "path": path, "op": op, "value": value })
}

pub fn entry(rng: &mut Rng) -> Value {
    json!({ "conditions": (0..pick(rng, &[1, 1, 1, 2])).map(|_| condition(rng)).collect::<Value>() })
}

pub fn limit(rng: &mut Rng) -> Value {
    let (counter, exceeded) = pick(rng, &[("m", "deny"), ("n", "deny"), ("o", "ask")]);
    let window = if counter == "m" { json!(5) } else { pick(rng, &[json!("minute"), json!(5)]) };
    json!({ "counter": counter, "exceeded": exceeded, "window": window, "max": rng.u8(2..6), "increment": rng.u8(1..3) })
}

pub fn rules(rng: &mut Rng) -> Value {
    let mut rules = json!({});
    if rng.u8(..3) == 0 {
        rules["action"] = pick(rng, &["allow", "ask", "ask", "ask", "deny"]).into();
    }
    for key in LISTS.into_iter().chain(["limits"]) {
        let make = if key == "limits" { limit } else { entry };
        rules[key] = (0..pick(rng, &[0, 0, 0, 0, 0, 1, 1, 2])).map(|_| make(rng)).collect();
    }
    rules
}

/// It lists `a` and `b` and not `c`. The tool `z` is there to declare the counter that conditions read.
pub fn policy(rng: &mut Rng) -> Value {
    let all_tools = if rng.u8(..3) == 0 { rules(rng) } else { json!({}) };
    json!({
        "version": "1",
        "default": pick(rng, &["allow", "ask", "ask", "deny"]),
        "hide": pick(rng, &[&[][..], &[], &[], &["b"]]),
        "relative_to": "/no/a",
        "all_tools": all_tools,
        "tools": { "a": rules(rng), "b": rules(rng), "z": { "limits": [{ "counter": "m", "window": 5, "max": 9 }] } },
    })
}

pub fn arguments(rng: &mut Rng) -> Value {
    let mut arguments = json!({
        "x": pick(rng, &[json!(0), json!(1), json!(2), json!(3), json!("1"), json!(null), json!([1, 2]), json!([])]),
        "p": pick(rng, &["/no/a/f", "/no/a/g", "/no/b", "/no/c", "f", " "]),
        "u": pick(rng, &["https://a.test", "https://x.a.test", "https://b.test", "a.test"]),
        "c": pick(rng, &["git status", "git push", "ls && git status", "sudo ls", "$x"]),
    });
    arguments.as_object_mut().unwrap().retain(|_, _| rng.u8(..8) > 0);
    arguments
}
