//! How long one decision takes, from the arguments' text to the charges applied.
//! Run with `cargo bench -p toolbooth-policy`.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use toolbooth_policy::*;

fn when(path: &str, op: &str, value: Value) -> Value {
    json!([{ "conditions": [{ "path": path, "op": op, "value": value }] }])
}

/// Prints the median of 15 rounds. Calls go to each tool in turn, a millisecond apart.
fn measure(label: &str, tools: usize, rules: &Value, arguments: &str, calls: usize) {
    let names: Vec<String> = (0..tools).map(|number| format!("tool_{number}")).collect();
    let listed: serde_json::Map<_, _> = names.iter().map(|name| (name.clone(), rules.clone())).collect();
    let text = json!({ "version": "1", "default": "deny", "tools": listed }).to_string();
    let policy = parse(text.as_bytes()).expect("a valid policy").policy;
    let place = Place { project: &[PathBuf::from("/srv/app")], home: None };
    let resolved =
        policy.paths(&Call::new(&names[0], arguments), place).into_iter().map(|path| (path.clone(), path)).collect();
    let owners = Owners { session: "1", grant: "2", policy: "3", server: "4" };
    let (mut counters, mut now) = (Counters::default(), 1_800_000_000_000);
    let mut rounds = [0.0; 15].map(|_| {
        let started = Instant::now();
        for name in names.iter().cycle().take(calls) {
            now += 1;
            let call = Call::new(name, black_box(arguments));
            black_box(policy.paths(&call, place));
            let facts = Facts {
                now,
                owners,
                counters: &counters,
                place,
                resolved: &resolved,
                findings: &[],
                reading: &Default::default(),
                about: Default::default(),
                stage: Stage::First,
            };
            let Decision::Allow { charges } = policy.decide(&call, &facts) else { panic!("{label}: refused") };
            charges.iter().for_each(|charge| counters.apply(charge));
        }
        started.elapsed().as_secs_f64() * 1e6 / calls as f64
    });
    rounds.sort_by(f64::total_cmp);
    println!("{label:<30} {tools:>6} tools {:>9.2} µs", rounds[rounds.len() / 2]);
}

fn main() {
    let rules = json!({
        "require": when("args.turns", "lte", json!(10)),
        "deny_if": when("args.branch", "in", json!(["main", "release"])),
        "rate_limit": { "max": 1_000_000, "window": 60 },
    });
    for tools in [10, 100, 1000, 10_000] {
        measure(
            "two conditions and a limit",
            tools,
            &rules,
            r#"{"task": "Fix the build", "turns": 3, "branch": "fix"}"#,
            20_000,
        );
    }
    for (op, value, argument) in [
        ("path_within", "${project}", "/srv/app/src/main.rs"),
        ("path_matches", "**/*.rs", "/srv/app/src/main.rs"),
        ("host_in", "*.example.com", "https://api.example.com/v1/items?page=2"),
        ("sql_is", "read", "SELECT name, count(*) FROM users WHERE age > 21 GROUP BY name"),
        ("command_is", "cargo test", "cargo test -p app && cargo test --doc"),
    ] {
        let rules = json!({ "require": when("args.x", op, json!([value])) });
        measure(op, 1000, &rules, &json!({ "x": argument }).to_string(), 1000);
    }
}
