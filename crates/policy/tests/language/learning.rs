use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_policy::*;

use crate::booth::*;
use crate::generated::{self, pick};

const ALLOW: &str = r#"{ "version": "1", "default": "allow" }"#;

/// A call, what became of it, and the milliseconds since the one before.
type Past = (&'static str, Value, Fared, i64);

fn booth(policy: &str) -> Booth {
    Booth { project: vec!["/no/app".into()], home: Some("/no/home".into()), ..Booth::new(policy) }
}

/// The tool `wipe` is the risky one.
fn learn(current: &str, calls: &[Past]) -> String {
    let current = booth(current);
    let resolve = |paths: Vec<PathBuf>| paths.into_iter().map(|path| (path.clone(), real(&path))).collect();
    let (mut learner, mut time) = (Learner::new(&current.policy, &resolve), START);
    for (tool, arguments, fared, pause) in calls {
        time += pause;
        let place = Place { project: &current.project, home: Some(Path::new("/no/home")) };
        let arguments = arguments.to_string();
        let call = &Call::new(tool, &arguments);
        learner.see(&PastCall { call, fared: *fared, time, owners: current.owners, place, lost: Some(&[]) });
    }
    learner.finish(&|tool| tool == "wipe").unwrap_or_default()
}

fn all(tool: &'static str, name: &str, values: &[&str], fared: Fared) -> Vec<Past> {
    values.iter().map(|value| (tool, json!({ name: value }), fared, 1000)).collect()
}

#[track_caller]
fn decides(draft: &str, tool: &str, name: &str, cases: &[(&str, &str)]) {
    for (value, wanted) in cases {
        assert_eq!(booth(draft).call(tool, json!({ name: value })), *wanted, "{tool} {value}\n{draft}");
    }
}

#[test]
fn folders_hosts_commands_and_sql_are_learned() {
    let calls = [
        all("read", "path", &["/no/app/src/a.rs", "/no/app/src/x/b.rs", "~/notes/c.md", "~/d.txt"], Fared::Allowed),
        all("fetch", "url", &["https://Docs.test/a", "http://[::1]:80/"], Fared::Allowed),
        all("run", "command", &["git status -s && ls", "npm run test", "sh x.sh", "make 2>&1"], Fared::Allowed),
        all("query", "sql", &["SELECT 1"], Fared::Approved),
        all("search", "query", &["how to select"], Fared::Allowed),
    ];
    let draft = learn(ALLOW, &calls.concat());
    assert!(
        draft.contains(r#"["${project}/src", "~/d.txt", "~/notes"]"#) && parsed(&draft).warnings.is_empty(),
        "{draft}"
    );
    decides(&draft, "read", "path", &[("/no/app/src/new.rs", "allow"), ("/no/app/a", "ask"), ("~/.ssh/id", "ask")]);
    decides(&draft, "fetch", "url", &[("https://docs.test/b", "allow"), ("https://other.test", "ask")]);
    decides(&draft, "run", "command", &[("ls -l", "allow"), ("make 2>&1", "allow"), ("make 2>x", "ask")]);
    decides(&draft, "run", "command", &[("git push", "ask"), ("npm run deploy", "ask"), ("sh y.sh", "ask")]);
    decides(&draft, "query", "sql", &[("SELECT 2", "allow"), ("DELETE FROM t", "ask")]);
    decides(&draft, "search", "query", &[("anything", "allow")]);
    decides(&draft, "unused", "path", &[("/no/app/src/a.rs", "deny")]);
}

#[test]
fn many_folders_merge_but_never_into_the_home_folder() {
    let paths: Vec<_> = (0..30).flat_map(|n| [format!("/no/app/src/{n}/a.rs"), format!("~/{}/a.md", n % 9)]).collect();
    let draft = learn(ALLOW, &all("read", "path", &Vec::from_iter(paths.iter().map(String::as_str)), Fared::Allowed));
    decides(&draft, "read", "path", &[("/no/app/src/99/a.rs", "allow"), ("/no/app/a", "ask"), ("~/9/a.md", "ask")]);
}

#[test]
fn limits_leave_room_above_the_busiest_minute_and_day() {
    let calls: Vec<Past> = (0..12).map(|_| ("pay", json!({ "amount": 7.5 }), Fared::Allowed, 1000)).collect();
    let draft = learn(ALLOW, &calls);
    assert_eq!(booth(&draft).policy.control("pay").control, Control::Ask);
    assert!(
        draft.contains(r#""max": 50, "window": 60"#) && draft.contains(r#""window": "day", "max": 200"#),
        "{draft}"
    );
    assert_eq!([10, 11].map(|amount| booth(&draft).call("pay", json!({ "amount": amount }))), ["allow", "ask"]);
}

#[test]
fn a_declined_call_and_a_risky_tool_go_on_asking() {
    let calls = [
        all("run", "command", &["git status"], Fared::Approved),
        all("run", "command", &["git push"], Fared::Declined),
        all("send", "text", &["hello"], Fared::Approved),
        all("send", "text", &["goodbye"], Fared::Declined),
        all("wipe", "path", &["/no/app/a.txt"], Fared::Approved),
        all("never", "text", &["a"], Fared::Declined),
    ];
    let draft = learn(r#"{ "version": "1", "default": "ask" }"#, &calls.concat());
    decides(&draft, "run", "command", &[("git status", "allow"), ("git push", "ask")]);
    decides(&draft, "send", "text", &[("hello", "ask")]);
    decides(&draft, "wipe", "path", &[("/no/app/a.txt", "ask")]);
    decides(&draft, "never", "text", &[("a", "deny")]);
    assert!(draft.contains("// - `run` runs without asking if"), "{draft}");
}

#[test]
fn a_draft_says_where_it_lets_a_declined_call_run() {
    let paid = |amount, fared| vec![("pay", json!({ "amount": amount }), fared, 1000)];
    let calls = [
        paid(45, Fared::Declined),
        paid(20, Fared::Allowed),
        all("send", "text", &["goodbye"], Fared::Declined),
        all("send", "text", &["hello"], Fared::Allowed),
    ];
    let draft = learn(r#"{ "version": "1", "default": "ask" }"#, &calls.concat());
    assert_eq!(draft.matches("A call that you declined would run too").count(), 2, "{draft}");
    // No rule asked, so it was a hazard or a guard, and that will ask again.
    assert!(!learn(ALLOW, &calls.concat()).contains("would run too"));
}

#[test]
fn guards_and_the_restrictions_that_were_kept_to_stay() {
    let current = json!({
        "version": "1", "default": "allow", "mode": "observe", "hide": ["old", "read"], "guards": { "loop": "ask" },
        "all_tools": { "deny_if": when("path", "path_matches", json!(["**/.env"])) },
        "tools": { "read": { "deny_if": when("path", "regex", json!("rs$")) } },
    });
    let draft = learn(&current.to_string(), &all("read", "path", &["/no/app/a.rs"], Fared::Allowed));
    decides(&draft, "read", "path", &[("/no/app/a.rs", "allow"), ("/no/app/.env", "deny")]);
    decides(&draft, "old", "path", &[("", "hidden")]);
    let policy = parsed(&draft).policy;
    assert!(policy.guard(Guard::Loop) == GuardAction::Ask && !policy.observes(), "{draft}");
    assert_eq!(policy.access(Feature::Sampling), Action::Deny);
}

#[test]
fn nothing_is_learned_from_calls_that_did_not_run() {
    assert_eq!(learn(ALLOW, &all("a", "path", &["/no/a"], Fared::Refused)), "");
}

fn any_call(rng: &mut Rng) -> (&'static str, Value) {
    let mut arguments = generated::arguments(rng);
    let paths =
        ["/no/app", "/no/app/a/b.c", "/no/app/../x/y", "~", "/", "/no/a*/b", "/no/${x}/b.c", "f.rs", " ", "~/a/\n"];
    let choices = [
        ("path", json!(pick(rng, &paths))),
        ("paths", json!([pick(rng, &paths), format!("/no/{}/{}", rng.u8(..9), rng.u8(..9))])),
        ("url", json!(pick(rng, &["https://a.test", "https://*.b.test", "b.test", "http://1.2.3.4", "x://é/"]))),
        ("command", json!(pick(rng, &["git", "git -C a push", "sh -c 'a b'", "\"a'b\" c", "$x", "'if' a", "bash"]))),
        ("sql", json!(pick(rng, &["SELECT 1", "DROP TABLE t", "no"]))),
        ("amount", pick(rng, &[json!(0), json!(0.1), json!(20), json!(20), json!(1e30), json!(-1)])),
    ];
    let (name, value) = pick(rng, &choices);
    arguments[name] = value;
    if rng.u8(..12) == 0 {
        arguments[pick(rng, &["path", "Path", "paths", "url"])] = pick(rng, &[json!(null), json!([]), json!("/no/z")]);
    }
    (pick(rng, &["a", "b", "wipe", "we\"ird\n// name"]), arguments)
}

#[test]
fn a_learned_policy_allows_every_call_that_was_allowed() {
    let mut rng = Rng::with_seed(7);
    let mut checked = 0;
    for _ in 0..150 {
        // The history was made under one policy, and another may be in force by now.
        let earlier = generated::policy(&mut rng).to_string();
        let current = if rng.bool() { earlier.clone() } else { generated::policy(&mut rng).to_string() };
        let kinds: Vec<_> = (0..rng.usize(1..12)).map(|_| any_call(&mut rng)).collect();
        let mut then = booth(&earlier);
        let mut call = |rng: &mut Rng| {
            let ((tool, arguments), pause) = (pick(rng, &kinds), pick(rng, &[0, 10, 900, 9000]));
            then.now += pause;
            let fared = match then.call(tool, &arguments) {
                "allow" => Fared::Allowed,
                "ask" => pick(rng, &[Fared::Approved, Fared::Approved, Fared::Declined, Fared::Refused]),
                "limited" => Fared::Limited,
                _ => Fared::Refused,
            };
            (tool, arguments, fared, pause)
        };
        let calls: Vec<Past> = (0..50).map(|_| call(&mut rng)).collect();
        let draft = learn(&current, &calls);
        if draft.is_empty() {
            continue;
        }
        let mut now = booth(&draft);
        for (tool, arguments, fared, pause) in &calls {
            now.now += pause;
            now.stage = if *fared == Fared::Approved { Stage::Approved } else { Stage::First };
            let decision = now.call(tool, arguments);
            if matches!(fared, Fared::Allowed | Fared::Approved) {
                assert_eq!(decision, "allow", "{tool} {arguments} {fared:?}\n{current}\n{draft}");
                checked += 1;
            }
        }
    }
    assert!(checked > 1500, "only {checked} calls ran");
}
