//! The stricter of two policies.

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_policy::{Feature, Guard, Parsed, stricter};

use crate::booth::{Booth, parsed, when};
use crate::generated::{self, pick};

fn joined(base: &Value, other: &Value) -> Parsed {
    stricter(&parsed(&base.to_string()), &parsed(&other.to_string())).unwrap_or_else(|| panic!("{base}\n{other}"))
}

fn of(default: &str, tools: Value) -> Value {
    json!({ "version": "1", "default": default, "tools": tools })
}

#[test]
fn each_call_fares_as_under_the_stricter_of_the_two() {
    let (mut rng, mut ran) = (Rng::with_seed(11), 0);
    let rank = |word| ["allow", "ask", "limited", "deny", "hidden"].iter().position(|own| *own == word).unwrap();
    for _ in 0..600 {
        let [one, other] = [(); 2].map(|()| generated::policy(&mut rng));
        let text = joined(&one, &other).text;
        for _ in 0..6 {
            let (tool, arguments) = (pick(&mut rng, &["a", "b", "z"]), generated::arguments(&mut rng));
            let [first, second, both] = [one.to_string(), other.to_string(), text.clone()]
                .map(|policy| Booth::new(policy).call(tool, &arguments));
            assert!(rank(both) >= rank(first).max(rank(second)), "{one}\n{other}\n{text}\n{tool} {arguments}");
            // Two limits on one counter both charge it, which can only refuse sooner.
            let is_limit = both == "limited" || text.contains("\"limits\"") && both == "ask";
            assert!(
                is_limit || rank(both) == rank(first).max(rank(second)),
                "{one}\n{other}\n{text}\n{tool} {arguments}"
            );
            ran += usize::from(both == "allow");
        }
    }
    assert!(ran > 500, "only {ran} calls ran");
}

#[test]
fn an_exception_must_hold_in_both() {
    let below = |path, most| of("ask", json!({ "a": { "action": "ask", "allow_if": when(path, "lt", json!(most)) } }));
    let mut booth = Booth::new(joined(&below("x", 5), &below("y", 3)).text);
    let calls = [(1, 1), (9, 1), (1, 9)].map(|(x, y)| booth.call("a", json!({ "x": x, "y": y })));
    assert_eq!(calls, ["allow", "ask", "ask"]);
}

#[test]
fn both_limits_hold_and_neither_counts_twice() {
    let limited = |rate: Value| of("ask", json!({ "a": { "rate_limit": rate } }));
    let preset = limited(json!({ "max": 2, "window": 60, "scope": "session", "exceeded": "ask" }));
    for (own, calls) in [
        (json!({ "max": 1, "window": 60, "scope": "session", "exceeded": "ask" }), "allow ask ask"),
        (json!({ "max": 9, "window": 60, "scope": "session" }), "allow allow ask"),
        (json!("1/hour"), "allow limited limited"),
    ] {
        let once = joined(&preset, &limited(own.clone()));
        let twice = stricter(&once, &parsed(&limited(own).to_string())).unwrap();
        assert_eq!([once, twice].map(|joined| Booth::new(joined.text).calls("a", 3)), [calls; 2]);
    }
}

#[test]
fn settings_take_the_stricter_value_and_yaml_is_read() {
    let base = json!({ "version": "1", "default": "ask", "mode": "observe", "guards": { "loop": "ask" } });
    let other = "version: \"1\"\ndefault: allow\nsampling: deny\nguards: { secrets: deny }\ntools:\n  a: { action: deny, reason: No. }\n";
    let Parsed { policy, text, .. } = stricter(&parsed(&base.to_string()), &parsed(other)).unwrap();
    let words = [
        policy.guard(Guard::Loop).name(),
        policy.guard(Guard::Secrets).name(),
        policy.access(Feature::Sampling).name(),
    ];
    assert_eq!((policy.observes(), words), (false, ["ask", "deny", "deny"]));
    assert!(text.contains(r#""a": { "action": "deny", "reason": "No." }"#), "{text}");
}
