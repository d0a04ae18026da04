use serde_json::json;
use toolbooth_policy::*;

use crate::booth::*;

fn rules(decision: Decision) -> String {
    let kind = word(&decision);
    let grounds = match decision {
        Decision::Deny(ground) | Decision::Limited { ground, .. } => vec![ground],
        Decision::Ask(grounds) => grounds,
        _ => Vec::new(),
    };
    grounds.iter().fold(kind.to_owned(), |line, ground| format!("{line} {}", ground.rule))
}

#[test]
fn denials_come_first_and_questions_last() {
    let mut booth = Booth::new(json!({
        "version": "1", "default": "deny", "hide": ["h"], "guards": { "schema": "deny", "loop": "ask", "flow": "log" },
        "tools": { "h": {}, "d": { "action": "deny" }, "a": {
            "action": "ask", "rate_limit": "1/day", "require": when("n", "gt", json!(0)),
            "deny_if": when("n", "gt", json!(9)), "ask_if": when("n", "gt", json!(5)),
        } },
    }));
    booth.findings = [Guard::Flow, Guard::Secrets, Guard::Loop, Guard::Schema]
        .map(|guard| Finding { guard, message: "m".into() })
        .into();
    let call = |booth: &mut Booth, tool, n: u8| rules(booth.decide(tool, json!({ "n": n })));
    assert_eq!(call(&mut booth, "h", 1), "hidden");
    assert_eq!(call(&mut booth, "z", 1), "deny (default deny)");
    assert_eq!(call(&mut booth, "d", 1), "deny /tools/d/action");
    assert_eq!(call(&mut booth, "a", 0), "deny /tools/a/require/args.n-gt");
    assert_eq!(call(&mut booth, "a", 10), "deny /tools/a/deny_if/args.n-gt");
    assert_eq!(call(&mut booth, "a", 6), "deny /guards/schema");
    booth.findings.pop();
    assert_eq!(call(&mut booth, "a", 6), "ask /tools/a/action /tools/a/ask_if/args.n-gt /guards/loop");
    booth.stage = Stage::Approved;
    assert_eq!(call(&mut booth, "a", 10), "deny /tools/a/deny_if/args.n-gt");
    assert_eq!(call(&mut booth, "a", 6), "allow");
    assert_eq!(call(&mut booth, "a", 6), "limited /tools/a/rate_limit");
    booth.stage = Stage::Resumed;
    assert_eq!(booth.decide("a", r#"{"n": 6}"#), Decision::Allow { charges: Vec::new() });
    assert_eq!(call(&mut booth, "a", 10), "deny /tools/a/deny_if/args.n-gt");
}

#[test]
fn allow_if_lifts_only_the_standing_question() {
    let mut booth = Booth::new(json!({
        "version": "1", "default": "ask", "all_tools": { "allow_if": when("dry", "eq", json!(true)) },
        "tools": {
            "listed": {}, "partly": { "allow_if": when("n", "lt", json!(5)) },
            "a": { "action": "ask", "allow_if": when("n", "lt", json!(5)), "ask_if": when("n", "eq", json!(3)) },
        },
    }));
    for (tool, arguments, wanted) in [
        ("listed", "{}", "allow"),
        ("other", "{}", "ask"),
        ("other", r#"{"dry": true}"#, "allow"),
        ("partly", r#"{"n": 1}"#, "allow"),
        ("partly", r#"{"n": 9}"#, "ask"),
        ("a", r#"{"n": 1}"#, "allow"),
        ("a", r#"{"n": 3}"#, "ask"),
        ("a", r#"{"n": "1"}"#, "ask"),
        ("a", r#"{"dry": true}"#, "ask"),
    ] {
        assert_eq!(booth.call(tool, arguments), wanted, "{tool} {arguments}");
    }
}

#[test]
fn alike_questions_have_distinct_ids() {
    let entries = [when("n", "gt", json!(1))[0].clone(), when("n", "gt", json!(2))[0].clone()];
    let decision = Booth::of(json!({ "ask_if": entries })).decide("a", r#"{"n": 3}"#);
    assert_eq!(rules(decision), "ask /tools/a/ask_if/args.n-gt /tools/a/ask_if/args.n-gt#2");
}

#[test]
fn explain_lists_what_was_judged_and_no_message_quotes_a_value() {
    let booth = Booth::of(json!({ "require": when("to", "neq", json!("main")), "deny_if": when("n", "gt", json!(5)) }));
    let (decision, steps) = booth.explain("a", r#"{"to": "dev", "n": "secret"}"#);
    let steps: Vec<_> = steps.iter().map(|step| (step.text.as_str(), step.held)).collect();
    let wanted = [
        ("the tool is listed", Some(true)),
        ("`to` is not \"main\"", Some(true)),
        ("`n` is more than 5 (it is not a number)", None),
    ];
    assert_eq!(steps, wanted);
    let Decision::Deny(ground) = decision else { panic!("{decision:?}") };
    assert_eq!(
        ground.message,
        "This call to `a` is denied by policy: `n` cannot be checked, because it is not a number."
    );
}

#[test]
fn a_list_is_worded_as_a_sentence() {
    for (op, value, wanted) in [
        ("sql_is", json!(["write", "schema"]), "`x` is SQL that writes or changes the schema"),
        ("host_in", json!(["a.test", "b.test"]), r#"`x` is a URL on "a.test" or "b.test""#),
        ("in", json!([2, "1"]), r#"`x` is one of 2, "1""#),
        ("eq", json!([1]), "`x` is [1]"),
    ] {
        let (_, steps) = Booth::of(json!({ "deny_if": when("x", op, value) })).explain("a", "{}");
        assert!(steps[1].text.starts_with(wanted), "{}", steps[1].text);
    }
}

#[test]
fn settings_have_their_defaults_and_can_cross_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Policy, Call, ArgumentSchema, Counters)>();
    let policy =
        parsed(r#"{"version": "1", "default": "ask", "mode": "observe", "sampling": "ask", "prompts": "deny"}"#).policy;
    let features = [Feature::Resources, Feature::Prompts, Feature::Sampling].map(|feature| policy.access(feature));
    assert_eq!(features, [Action::Allow, Action::Deny, Action::Ask]);
    assert!(policy.observes());
    assert_eq!((policy.guard(Guard::Flow), policy.default_action()), (GuardAction::Off, Action::Ask));
}

#[test]
fn an_unknown_method_follows_the_default_and_a_feature_its_own_key() {
    use toolbooth_core::Subject;
    for default in ["allow", "ask", "deny"] {
        let policy = Booth::new(json!({ "version": "1", "default": default, "prompts": "ask" })).policy;
        let decide = |subject, stage| word(&policy.decide_feature(subject, stage));
        assert_eq!(
            [Subject::Other, Subject::Prompt, Subject::Resource].map(|one| decide(one, Stage::First)),
            [default, "ask", "allow"]
        );
        assert_eq!(decide(Subject::Other, Stage::Approved), if default == "deny" { "deny" } else { "allow" });
    }
}

#[test]
fn a_tools_own_counters_are_enough_to_decide_its_calls() {
    let limit = |counter, max| json!([{ "counter": counter, "window": "day", "max": max }]);
    let tested = json!([{ "conditions": [{ "path": "state.tests", "op": "gte", "value": 1 }] }]);
    let tools = json!({ "test": { "limits": limit("tests", 9) }, "ship": { "require": tested }, "other": { "rate_limit": "9/day" } });
    let mut booth = Booth::new(
        json!({ "version": "1", "default": "deny", "all_tools": { "limits": limit("all", 3) }, "tools": tools }),
    );
    assert_eq!([booth.call("test", "{}"), booth.call("other", "{}")], ["allow"; 2]);
    let only = booth.counters.only(&booth.policy.counter_keys("ship", booth.owners));
    assert_ne!(only, booth.counters);
    booth.counters = only;
    assert_eq!(booth.calls("ship", 2), "allow limited");
}
