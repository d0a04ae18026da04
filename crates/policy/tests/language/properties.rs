//! Seeded, so a failure repeats.

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_policy::*;

use crate::booth::*;
use crate::dialects::{YAML, as_saved};
use crate::edits::{FILE, set};
use crate::generated::pick;

#[test]
fn parsing_never_panics() {
    let mut rng = Rng::with_seed(1);
    let pieces = [
        "{",
        "}",
        "[",
        "]",
        "\"",
        "\\",
        ":",
        ",",
        "\n",
        "\r",
        "- ",
        "&a ",
        "*hourly",
        "*",
        "é",
        "😀",
        "\0",
        "1e999",
        "-",
        "/*",
        "#",
        "null",
        "\\ud800",
        "? ",
        "|",
        "${project}",
    ];
    let mut accepted = 0;
    for _ in 0..4000 {
        let other = READY[rng.usize(4..READY.len())].text;
        let mut file = pick(&mut rng, &[YAML, FILE, other]).as_bytes().to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..=file.len());
            let end = (at + pick(&mut rng, &[0, 0, 1, 4, 30, 9999])).min(file.len());
            let piece = if rng.u8(..8) == 0 { vec![rng.u8(..)] } else { pick(&mut rng, &pieces).into() };
            file.splice(at..end, piece);
        }
        match parse(&file) {
            Ok(valid) => {
                accepted += 1;
                assert_eq!(parsed(&to_json(&valid)).dialect, Dialect::Json);
            }
            Err(Rejected { text, diagnostics }) => {
                assert!(rendered(&diagnostics, &text).starts_with("error: "), "{text}");
                assert!(diagnostics.iter().all(|diagnostic| text.get(diagnostic.span.clone()).is_some()), "{text}");
            }
        }
    }
    assert!(accepted > 100, "only {accepted} mutants were valid");
}

fn any_value(rng: &mut Rng) -> Value {
    pick(rng, &[json!(0), json!(1), json!(2.5), json!("1"), json!("a"), json!(null), json!([1, 2]), json!([])])
}

fn any_entry(rng: &mut Rng) -> Value {
    let (op, value) = match rng.u8(..3) {
        0 => (pick(rng, &["eq", "neq", "contains"]), any_value(rng)),
        1 => (pick(rng, &["lt", "gte"]), json!(rng.u8(..3))),
        _ => ("exists", json!(rng.bool())),
    };
    when(pick(rng, &["x", "y", "x.*"]), op, value)[0].clone()
}

fn any_limit(rng: &mut Rng) -> Value {
    let (counter, exceeded) = pick(rng, &[("m", "deny"), ("n", "deny"), ("o", "ask")]);
    let window = pick(rng, &[json!("minute"), json!(5)]);
    json!({ "counter": counter, "exceeded": exceeded, "window": window, "max": rng.u8(1..6), "increment": rng.u8(1..3) })
}

#[test]
fn adding_a_denial_or_a_limit_never_allows_more() {
    let mut rng = Rng::with_seed(2);
    let strictness =
        |decision: &Decision| ["allow", "ask"].iter().position(|kind| *kind == word(decision)).unwrap_or(2);
    let mut tightened = 0;
    for _ in 0..400 {
        let mut rules = || {
            let mut rules = json!({ "action": pick(&mut rng, &["allow", "allow", "ask"]) });
            for key in ["require", "deny_if", "ask_if", "allow_if", "limits"] {
                let make = if key == "limits" { any_limit } else { any_entry };
                rules[key] = (0..pick(&mut rng, &[0, 0, 0, 1, 2])).map(|_| make(&mut rng)).collect();
            }
            rules
        };
        let mut policy = json!({ "version": "1", "default": "allow", "all_tools": rules(), "tools": { "a": rules() } });
        let mut loose = Booth::new(&policy);
        let (key, added) = if rng.bool() { ("deny_if", any_entry(&mut rng)) } else { ("limits", any_limit(&mut rng)) };
        let rules = if rng.bool() { &mut policy["all_tools"] } else { &mut policy["tools"]["a"] };
        rules[key].as_array_mut().unwrap().insert(0, added);
        let mut strict = Booth::new(&policy);
        for _ in 0..20 {
            // Both judge the same moment, after the same past.
            strict.now += rng.i64(0..3000);
            strict.stage = pick(&mut rng, &[Stage::First, Stage::Approved]);
            (loose.now, loose.stage, loose.counters) = (strict.now, strict.stage, strict.counters.clone());
            let (tool, arguments) =
                (pick(&mut rng, &["a", "b"]), json!({ "x": any_value(&mut rng), "y": any_value(&mut rng) }));
            let [before, after] = [&mut loose, &mut strict].map(|booth| strictness(&booth.decide(tool, &arguments)));
            assert!(after >= before, "{policy} {tool} {arguments}");
            tightened += usize::from(after > before);
        }
    }
    assert!(tightened > 100, "the added rules hardly mattered");
}

#[test]
fn an_edit_and_its_undo_give_the_same_bytes() {
    let mut rng = Rng::with_seed(3);
    let trailing = FILE.replace("} // last", "}, /* } */");
    let layouts = [
        FILE,
        &trailing,
        r#"{"version":"1","default":"deny"}"#,
        "{\n\t\"version\": \"1\"\n\t, \"default\": \"ask\"\n\t, \"tools\": { // none\n\t}\n}",
    ];
    for _ in 0..120 {
        let saved = as_saved(pick(&mut rng, &layouts));
        let mut file = pick(&mut rng, &saved);
        for _ in 0..8 {
            let tool = pick(&mut rng, &["read", "loop", "pay", "push", "wipe", "new", "a\"/é"]);
            let limit = Control::Limit { max: rng.u64(1..99), seconds: rng.u64(1..99) };
            let denials = [None, Some("// no".to_owned())].map(|reason| Control::Deny { reason });
            let control =
                pick(&mut rng, &[&[Control::Allow, Control::Ask, Control::Hide, limit][..], &denials].concat());
            let edited = edit(&file, &set(tool, control.clone())).unwrap();
            let (before, after) = (parse(&file).unwrap(), parse(&edited).unwrap());
            assert_eq!(after.policy.control(tool).control, control, "{}", after.text);
            assert!(tool == "read" || after.policy.control("read") == before.policy.control("read"));
            assert_eq!(Undo::new(&file, &edited).apply(&edited).unwrap(), file);
            // Listing a new tool and unlisting it again also leaves no trace.
            if before.text.contains("\"tools\"") && control != Control::Hide {
                let listed = edit(&file, &set("fresh", control)).unwrap();
                let unlisted = edit(&listed, &Edit::Unlist { tool: "fresh".into() }).unwrap();
                assert_eq!(parse(&unlisted).unwrap().text, before.text);
            }
            file = edited;
        }
    }
}

#[test]
fn no_sliding_window_exceeds_its_max() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..60 {
        let (max, seconds) = (rng.usize(1..20), pick(&mut rng, &[1, 7, 60, 3600, 86_400]));
        let mut booth = Booth::of(json!({ "rate_limit": { "max": max, "window": seconds } }));
        let (window, mut ran) = (seconds * 1000, Vec::new());
        for _ in 0..300 {
            booth.now += rng.i64(0..window / max as i64);
            if rng.u8(..10) == 0 {
                booth.counters.forget_expired(booth.now);
            }
            match booth.decide("a", "{}") {
                Decision::Limited { retry_after, .. } if rng.bool() => {
                    // The wait that was promised is just enough, and rounding adds at most one bucket.
                    booth.now += retry_after.unwrap().as_millis() as i64 - 1;
                    assert_eq!(booth.call("a", "{}"), "limited");
                    booth.now += 1;
                    assert_eq!(booth.call("a", "{}"), "allow");
                    assert!(booth.now - ran[ran.len() - max] <= window + window / 1000 + 1);
                    ran.push(booth.now);
                }
                Decision::Allow { .. } => ran.push(booth.now),
                _ => {}
            }
        }
        assert!(ran.len() > max && ran.windows(max + 1).all(|run| run[max] - run[0] > window));
    }
}
