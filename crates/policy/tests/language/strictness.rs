use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_policy::*;

use crate::booth::*;
use crate::dialects::YAML;
use crate::edits::{FILE, set};
use crate::generated::{self, LISTS, pick};

fn gaps(old: impl ToString, new: impl ToString) -> Vec<String> {
    loosenings(&parsed(&old.to_string()), &parsed(&new.to_string()))
}

fn with(members: Value) -> Value {
    let mut policy = json!({ "version": "1", "default": "ask" });
    policy.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    policy
}

fn tool(rules: Value) -> Value {
    with(json!({ "tools": { "a": rules } }))
}

#[test]
fn the_five_controls_are_in_order() {
    let limit = |max| Control::Limit { max, seconds: 60 };
    let order = [Control::Allow, limit(9), limit(3), Control::Ask, Control::Deny { reason: None }, Control::Hide];
    for (was, old) in order.iter().enumerate() {
        let old = edit(FILE.as_bytes(), &set("read", old.clone())).unwrap();
        for (now, control) in order.iter().enumerate() {
            let new = edit(&old, &set("read", control.clone())).unwrap();
            let gaps = loosenings(&parse(&old).unwrap(), &parse(&new).unwrap());
            assert_eq!(gaps.is_empty(), now >= was, "{was} to {now}: {gaps:?}");
        }
    }
}

#[test]
fn comments_layout_and_dialect_do_not_matter() {
    assert_eq!(gaps(FILE, FILE.replace("// last", "").replace("  ", "\t").replace("No.", "Never.")), [""; 0]);
    assert_eq!(gaps(YAML, to_json(&parsed(YAML))), [""; 0]);
    for ready in READY {
        assert_eq!(gaps(ready.text, ready.text), [""; 0], "{}", ready.name);
    }
}

#[test]
fn a_tightening_is_proved_and_its_reverse_is_named() {
    let cap = |max| json!({ "limits": [{ "counter": "n", "window": "day", "max": max, "increment_from": "args.x" }] });
    let within = |folders| json!({ "allow_if": when("p", "path_within", folders) });
    for (loose, strict, words) in [
        (with(json!({ "mode": "observe" })), with(json!({})), "only observes"),
        (with(json!({})), with(json!({ "default": "deny" })), "an unlisted tool is no longer denied"),
        (with(json!({ "default": "allow" })), with(json!({})), "an unlisted tool no longer asks"),
        (with(json!({ "hide": ["a"] })), with(json!({ "hide": ["*"] })), "no longer hidden"),
        (with(json!({})), with(json!({ "guards": { "loop": "log" } })), "`loop` goes from log to off"),
        (with(json!({ "sampling": "ask" })), with(json!({ "sampling": "deny" })), "`sampling` goes from deny to ask"),
        (tool(json!({})), with(json!({})), "`a` no longer asks"),
        (tool(json!({})), tool(json!({ "deny_if": when("x", "gt", json!(5)) })), "be denied if `x` is more than 5"),
        (
            tool(json!({ "ask_if": when("x", "gt", json!(5)) })),
            tool(json!({ "deny_if": when("x", "gte", json!(5)) })),
            "be denied if",
        ),
        (
            tool(json!({ "require": when("x", "lte", json!(9)) })),
            tool(json!({ "require": when("x", "lt", json!(9)) })),
            "require that `x` is less than 9",
        ),
        (tool(within(json!(["/b", "/a"]))), tool(within(json!(["/a"]))), "runs without asking if `p`"),
        (tool(cap(100)), tool(cap(50)), "may exceed its limit of 50"),
        (tool(json!({ "action": "ask" })), tool(json!({ "action": "ask", "rate_limit": "5/day" })), "loses its limit"),
    ] {
        assert_eq!(gaps(&loose, &strict), [""; 0], "{loose} to {strict}");
        assert!(gaps(&strict, &loose).concat().contains(words), "{strict} to {loose}: {:?}", gaps(&strict, &loose));
    }
}

#[test]
fn what_only_looks_stricter_is_not_proved() {
    let limit = json!({ "counter": "n", "window": "day", "max": 9 });
    for (key, value) in [("counter", "m"), ("window", "hour"), ("scope", "global"), ("exceeded", "ask")] {
        let mut other = limit.clone();
        (other[key], other["max"]) = (value.into(), 1.into());
        let gaps = gaps(tool(json!({ "limits": [limit] })), tool(json!({ "limits": [other] })));
        assert!(gaps.concat().contains("starts afresh"), "{key}: {gaps:?}");
    }

    let mut policy = tool(json!({ "require": when("p", "path_within", json!(["/a"])) }));
    let old = policy.clone();
    policy["relative_to"] = "/a".into();
    assert_eq!(gaps(old, policy).len(), 1);

    // A limit on `ls` would let it stand in for the tests that `ship` waits for.
    let tested = json!([{ "conditions": [{ "path": "state.n", "op": "gte", "value": 1 }] }]);
    let mut policy =
        with(json!({ "tools": { "test": { "limits": [limit] }, "ship": { "require": tested }, "ls": {} } }));
    let old = policy.clone();
    policy["tools"]["ls"]["limits"] = json!([limit]);
    assert_eq!(gaps(old, policy), ["`ls` counts differently towards `n`, which a condition reads"]);
}

fn mutate(rng: &mut Rng, policy: &mut Value) {
    let owner = pick(rng, &["/tools/a", "/tools/a", "/tools/b", "/all_tools"]);
    let key = pick(rng, &[&LISTS[..], &["limits"]].concat());
    let make = if key == "limits" { generated::limit } else { generated::entry };
    match rng.u8(..16) {
        0 => policy["default"] = pick(rng, &["allow", "ask", "deny"]).into(),
        1 => policy["hide"] = json!(pick(rng, &[&[][..], &["a"], &["b"], &["*"]])),
        2 => policy["relative_to"] = pick(rng, &["/no/a", "/no/b"]).into(),
        3 => policy["tools"]["c"] = generated::rules(rng),
        4 => drop(policy["tools"].as_object_mut().unwrap().remove("b")),
        choice => {
            let Some(rules) = policy.pointer_mut(owner) else { return };
            if choice == 5 {
                return rules["action"] = pick(rng, &["allow", "ask", "deny"]).into();
            } else if choice == 6 {
                return drop(rules.as_object_mut().unwrap().remove("action"));
            }
            let list = rules.as_object_mut().unwrap().entry(key).or_insert(json!([])).as_array_mut().unwrap();
            match (choice, list.first_mut()) {
                (7, _) | (_, None) => list.push(make(rng)),
                (8, _) => drop(list.pop()),
                (_, Some(limit)) if key == "limits" => limit[pick(rng, &["max", "increment"])] = rng.u8(1..6).into(),
                (9, Some(entry)) => entry["conditions"].as_array_mut().unwrap().push(generated::condition(rng)),
                (_, Some(entry)) => {
                    let condition = &mut entry["conditions"][0];
                    let alike = (0..99).map(|_| generated::condition(rng)).find(|new| new["path"] == condition["path"]);
                    *condition = alike.unwrap_or(condition.clone());
                }
            }
        }
    }
}

#[test]
fn no_call_fares_better_after_a_proved_tightening() {
    let mut rng = Rng::with_seed(5);
    let (mut proved, mut tightened) = (0, 0);
    for _ in 0..2500 {
        let old = generated::policy(&mut rng);
        let mut new = old.clone();
        (0..rng.u8(1..3)).for_each(|_| mutate(&mut rng, &mut new));
        if old == new || !gaps(&old, &new).is_empty() {
            continue;
        }
        proved += 1;
        let (mut loose, mut strict) = (Booth::new(&old), Booth::new(&new));
        for _ in 0..40 {
            // Both judge the same moment, after the same past.
            loose.now += rng.i64(0..600);
            (strict.now, strict.counters) = (loose.now, loose.counters.clone());
            let (tool, arguments) = (pick(&mut rng, &["a", "a", "b", "c", "z"]), generated::arguments(&mut rng));
            let [before, after] = [&mut loose, &mut strict].map(|booth| booth.decide(tool, &arguments));
            let rank = |decision| match word(decision) {
                "allow" => 0,
                "limited" | "ask" => 1,
                "deny" => 2,
                _ => 3,
            };
            assert!(rank(&after) >= rank(&before), "{old}\n{new}\n{tool} {arguments}");
            tightened += usize::from(rank(&after) > rank(&before));
            if let (Decision::Allow { charges: were }, Decision::Allow { charges: are }) = (&before, &after) {
                let kept = |was: &Charge| are.iter().any(|now| now.key == was.key && now.amount >= was.amount);
                assert!(were.iter().all(kept), "{old}\n{new}\n{tool} {arguments}");
            }
        }
    }
    assert!(proved > 500 && tightened > 500, "{proved} proofs, {tightened} calls tightened");
}
