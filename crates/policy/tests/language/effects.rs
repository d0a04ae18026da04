//! Conditions on what a call would do, judged on real readings of shell lines.

use serde_json::{Value, json};
use toolbooth_effects as effects;
use toolbooth_policy::*;

use crate::booth::*;

fn on(path: &str, op: &str, value: Value) -> Value {
    json!([{ "conditions": [{ "path": path, "op": op, "value": value }] }])
}

/// `cases` has a decision and a line on each of its lines.
#[track_caller]
fn decides(rules: Value, cases: &str) {
    let mut booth = Booth::of(rules);
    booth.home = Some("/no/ann".into());
    booth.project = vec!["/no/ann/shop".into()];
    let place = effects::Place::new("/no/ann/shop".as_ref(), "/no/ann".as_ref());
    for (wanted, line) in cases.lines().filter_map(|case| case.trim().split_once(' ')) {
        booth.reading = effects::read(effects::Call::Shell(line), &place, &Default::default(), &effects::Unseen);
        booth.stage = Stage::First;
        assert_eq!(booth.call("a", "{}"), wanted, "{line}\n{:#?}", booth.reading.effects);
        booth.stage = Stage::Approved;
        assert_eq!(booth.call("a", "{}") == "deny", wanted == "deny", "after a yes: {line}");
    }
}

#[test]
fn a_denial_covers_every_way_to_its_folder_and_asks_where_it_cannot_tell() {
    decides(
        json!({ "deny_if": on("effects.paths.*", "path_within", json!(["~/tax"])) }),
        "deny cat ../tax/2026.txt
         deny cd .. && echo x > tax/a
         deny ls ~/tax
         deny rm -rf ~
         allow cat ../taxi.txt
         allow rm -rf dist
         allow ls ~
         allow pwd
         ask cat \"$(cat name)\"",
    );
    decides(
        json!({ "deny_if": on("effects.writes.*", "path_matches", json!(["*.lock"])) }),
        "deny rm Cargo.lock
         deny rm -r vendor
         allow cat Cargo.lock
         allow touch a.txt",
    );
}

#[test]
fn no_such_effect_meets_a_requirement_but_spares_no_question() {
    let inside = on("effects.writes.*", "path_within", json!(["${project}"]));
    decides(
        json!({ "require": inside }),
        "allow cat /etc/hosts\n allow touch a\n deny touch a ../b\n ask touch \"$(pwd -P | rev)\"",
    );
    decides(json!({ "action": "ask", "allow_if": inside }), "ask cat /etc/hosts\n allow touch a\n ask touch a ../b");
    decides(
        json!({ "action": "ask", "allow_if": on("effects.only_reads", "eq", json!(true)) }),
        "allow ls\n ask touch a",
    );
}

#[test]
fn commands_and_hosts_are_found_inside_a_line() {
    decides(
        json!({ "deny_if": on("effects.commands.*", "command_is", json!(["git push", "rm -rf"])) }),
        "deny git add . && git push 2>&1
         deny sh -c 'git -C . push'
         deny sudo /bin/rm x -f -r
         allow ls *.ts
         allow bash -c 'git status'
         allow git commit -m \"$(date)\"
         ask git $(cat verb)
         ask rm $(cat flags) x",
    );
    decides(
        json!({ "require": on("effects.hosts.*", "host_in", json!(["*.example.com"])) }),
        "allow curl https://api.example.com/a\n deny curl -s https://other.test | head\n allow ls",
    );
}

#[test]
fn a_condition_can_name_who_calls() {
    let mut booth = Booth::of(
        json!({ "deny_if": on("call.client", "in", json!(["cursor"])), "require": on("call.project", "path_within", json!(["/no/work"])) }),
    );
    for (client, project, wanted) in [
        ("zed", "/no/work/a", "allow"),
        ("cursor", "/no/work/a", "deny"),
        ("zed", "/no/b", "deny"),
        ("zed", "", "deny"),
    ] {
        booth.about = About { client, project, ..About::default() };
        assert_eq!(booth.call("a", "{}"), wanted);
    }
    let texts: Vec<_> = booth.policy.clauses("a").into_iter().map(|clause| clause.text).collect();
    assert_eq!(
        texts,
        ["Denied unless the project is inside `/no/work`", "Denied if the client is `cursor`", "Other calls run"]
    );
}

#[test]
fn a_misspelt_path_or_an_operator_that_cannot_judge_it_is_a_mistake() {
    for (path, op, help) in [
        ("effects.write.*", "path_within", "`effects.writes.*`?"),
        ("effects.hosts.*", "path_within", "hosts `host_in`"),
    ] {
        let policy =
            json!({ "version": "1", "default": "ask", "all_tools": { "deny_if": on(path, op, json!(["/a"])) } });
        assert!(parse(policy.to_string().as_bytes()).unwrap_err().to_string().contains(help));
    }
}

#[test]
fn only_a_step_towards_deny_is_a_sure_tightening_of_a_hazard() {
    let with = |action: &str| {
        let hazards = if action.is_empty() { json!({}) } else { json!({ "publish": action }) };
        parsed(&json!({ "version": "1", "default": "allow", "hazards": hazards }).to_string())
    };
    for (old, new, loosens) in [
        ("", "deny", false),
        ("log", "ask", false),
        ("off", "", false),
        ("", "ask", true),
        ("ask", "", true),
        ("deny", "ask", true),
    ] {
        assert_eq!(!loosenings(&with(old), &with(new)).is_empty(), loosens, "{old} to {new}");
    }
    for (one, other, wanted) in
        [("", "deny", Some(GuardAction::Deny)), ("off", "", None), ("log", "ask", Some(GuardAction::Ask))]
    {
        assert_eq!(stricter(&with(one), &with(other)).unwrap().policy.hazard(Hazard::Publish), wanted);
    }
}

#[test]
fn sql_only_reads_if_its_functions_are_known_and_a_test_runs_no_substitution() {
    let mut booth = Booth::of(json!({ "require": when("x", "sql_is", json!(["read"])) }));
    for sql in [
        "SELECT heap_force_kill('t', a)",
        "SELECT * FROM xpath_table('a')",
        "SELECT pg_read_file_old('a')",
        "SELECT * FROM pragma_optimize",
    ] {
        assert_eq!(booth.call("a", json!({ "x": sql })), "deny", "{sql}");
    }
    for sql in ["TABLE t", "PRAGMA user_version", "SELECT count(*), lower(a) FROM t"] {
        assert_eq!(booth.call("a", json!({ "x": sql })), "allow", "{sql}");
    }
    let mut booth = Booth::of(json!({ "require": when("x", "command_is", json!(["test", "printf"])) }));
    assert_eq!(["printf a", "printf -v 'a[$(id)]' b"].map(|x| booth.call("a", json!({ "x": x }))), ["allow", "deny"]);
    assert_eq!(["test -f a", "test -v 'a[$(id)]'"].map(|x| booth.call("a", json!({ "x": x }))), ["allow", "deny"]);
}

#[test]
fn a_name_that_cannot_leave_its_folder_is_judged_by_that_folder() {
    decides(
        json!({ "deny_if": on("effects.paths.*", "path_within", json!(["~/tax", "~/shop/private"])) }),
        "allow grep -rl old src | xargs sed -i s/old/new/
         allow cd src && git ls-files | xargs wc -l
         allow cd src && cat $(git diff --name-only)
         allow cp a.db /tmp/a-$(date +%F)-$$.db
         allow for n in $(seq 3); do touch logs/$n; done
         deny touch ~/tax/$(date +%F)
         ask git ls-files | xargs wc -l
         ask cd src && git ls-files ../private | xargs cat
         ask cat src/$(date +../%F)
         ask cat src/$(date)/../../private/a
         ask cat src/$name
         ask cat list | xargs cat",
    );
    decides(
        json!({ "require": on("effects.writes.*", "path_within", json!(["${project}"])) }),
        "allow git ls-files | xargs sed -i s/a/b/\n ask touch ~/$(date +%F)",
    );
    decides(
        json!({ "deny_if": on("effects.writes.*", "path_matches", json!(["*.lock"])) }),
        "ask touch $(git ls-files)",
    );
}
