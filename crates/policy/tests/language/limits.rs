use std::time::Duration;

use serde_json::json;
use toolbooth_policy::*;

use crate::booth::*;

fn wait(booth: &mut Booth, arguments: &str) -> Option<Duration> {
    match booth.decide("a", arguments) {
        Decision::Limited { retry_after, .. } => retry_after,
        other => panic!("{other:?}"),
    }
}

fn charges(booth: &mut Booth) -> Vec<Charge> {
    let Decision::Allow { charges } = booth.decide("a", "{}") else { panic!("refused") };
    charges
}

#[test]
fn a_calendar_window_ends_on_the_minute_and_a_sliding_one_does_not() {
    for (window, after_the_minute) in [(json!("minute"), "allow"), (json!(60), "limited")] {
        let mut booth = Booth::of(json!({ "rate_limit": { "max": 2, "window": window } }));
        booth.now += 59_000;
        assert_eq!(booth.calls("a", 3), "allow allow limited");
        assert_eq!(booth.policy.usage("a", booth.owners, &booth.counters, booth.now), Some(2.0));
        booth.now += 1000;
        assert_eq!(booth.calls("a", 1), after_the_minute);
    }
}

#[test]
fn the_retry_time_is_that_of_the_longest_limit() {
    let mut booth =
        Booth::of(json!({ "rate_limit": "1/minute", "limits": [{ "counter": "n", "window": "hour", "max": 1 }] }));
    booth.calls("a", 1);
    assert_eq!(wait(&mut booth, "{}"), Some(Duration::from_secs(3600)));
}

#[test]
fn amounts_count_exactly() {
    let mut booth =
        Booth::of(json!({ "limits": [{ "counter": "n", "window": "day", "max": 0.3, "increment_from": "args.n.*" }] }));
    assert_eq!(wait(&mut booth, r#"{"n": [0.2, 0.2]}"#), None);
    for unusable in ["[]", "[-0.1]", r#"["0.1"]"#, "[null]", "[1e999]", "[1e24, 1e24]"] {
        assert_eq!(booth.call("a", format!(r#"{{"n": {unusable}}}"#)), "deny", "{unusable}");
    }
    let decided = ["0.1", "2e-1", "1e-30", "0"].map(|n| booth.call("a", format!(r#"{{"n": [{n}]}}"#)));
    assert_eq!(decided, ["allow", "allow", "limited", "allow"]);
}

#[test]
fn each_scope_follows_its_own_owner() {
    let first = Booth::of(json!({})).owners;
    let others = [
        Owners { session: "x", ..first },
        Owners { grant: "x", ..first },
        Owners { policy: "x", ..first },
        Owners { server: "x", ..first },
    ];
    for (index, scope) in ["session", "grant", "policy", "server", "global"].into_iter().enumerate() {
        let mut booth = Booth::of(json!({ "rate_limit": { "max": 1, "window": 60, "scope": scope } }));
        booth.calls("a", 1);
        for (changed, owners) in others.into_iter().enumerate() {
            booth.owners = owners;
            assert_eq!(booth.call("a", "{}") == "allow", changed == index, "{scope} {owners:?}");
        }
    }
}

#[test]
fn a_shared_counter_counts_a_call_once() {
    let limit = |max| json!({ "limits": [{ "counter": "n", "window": "hour", "max": max }] });
    let mut booth =
        Booth::new(json!({ "version": "1", "default": "allow", "all_tools": limit(3), "tools": { "a": limit(2) } }));
    assert_eq!([booth.calls("a", 3), booth.calls("b", 2)], ["allow allow limited", "allow limited"]);
}

#[test]
fn a_yes_refills_only_the_limit_that_asked() {
    let mut booth = Booth::of(json!({
        "rate_limit": { "max": 2, "window": 60, "exceeded": "ask" }, "limits": [{ "counter": "n", "window": 60, "max": 4 }],
    }));
    assert_eq!(booth.calls("a", 3), "allow allow ask");
    booth.stage = Stage::Approved;
    assert_eq!(booth.calls("a", 1), "allow");
    booth.stage = Stage::First;
    assert_eq!(booth.calls("a", 2), "allow limited");
}

#[test]
fn stored_charges_load_in_any_order_and_a_refund_returns_one_call() {
    let mut booth = Booth::of(json!({ "rate_limit": { "max": 3, "window": 60 } }));
    let stored = [0, 1, 2].map(|second| {
        booth.now = START + second * 1000;
        charges(&mut booth).remove(0)
    });
    assert_eq!(stored[0].key, "10:a._rate_60/60/deny/session/s", "keys are stored, so their form must last");
    booth.counters = Counters::default();
    [2, 0, 1].iter().for_each(|index| booth.counters.apply(&stored[*index]));
    booth.counters.forget_expired(booth.now);
    assert_eq!(booth.calls("a", 1), "limited");
    (0..3).for_each(|_| booth.counters.apply(&stored[1].refund()));
    assert_eq!(booth.calls("a", 2), "allow limited");
}

#[test]
fn a_clock_that_goes_back_refills_nothing() {
    for window in [json!("minute"), json!(60)] {
        let mut booth = Booth::of(json!({ "rate_limit": { "max": 2, "window": window } }));
        booth.calls("a", 1);
        booth.now -= 3_600_000;
        assert_eq!(booth.calls("a", 2), "allow limited");
        booth.now = START + 1000;
        assert_eq!(booth.calls("a", 1), "limited");
    }
}

#[test]
fn a_sliding_window_has_at_most_1024_buckets() {
    let mut booth = Booth::of(json!({ "rate_limit": { "max": 100_000, "window": 3 } }));
    let mut buckets = std::collections::BTreeSet::new();
    for _ in 0..7000 {
        booth.now += 1;
        buckets.insert(charges(&mut booth)[0].expires);
        assert!(buckets.range(booth.now + 1..).count() <= 1024);
    }
}
