//! What a baseline does to calls, and that nothing of the user's loosens it.

use toolbooth_tests::*;

use crate::scene::*;

fn explain(booth: &Booth, server: &str, tool: &str) -> Value {
    booth.rows(&["policy", "explain", server, tool, "{}"]).remove(0)
}

#[test]
fn it_holds_in_observe_mode_names_the_team_and_ends_with_leaving() {
    let (admin, booth) = (Admin::new(), Booth::started());
    assert_eq!(booth.run(&["team"]), "This machine is in no team.\n");
    let server = booth.add(&["a", "b", "c"], with(allow_all(), "mode", json!("observe")));
    booth.set_policy("@all", &with(allow_all(), "mode", json!("observe")));
    let mut client = booth.connect(&server);
    assert_eq!(client.tools(), ["a", "b", "c"]);
    assert!(client.passes("b"));

    admin.publish(1, with(denying("b"), "hide", json!(["c"])));
    admin.enrol(&booth);
    client.incoming("notifications/tools/list_changed");
    assert_eq!(client.tools(), ["a", "b"]);
    let replayed = booth.run(&["policy", "replay", &server.name, &booth.file(allow_all().to_string())]);
    assert_has(&replayed, "allowed  denied  @team/tools/b/action");
    assert_eq!(["a", "c"].map(|tool| client.passes(tool)), [true, false]);
    assert_has(&refusal(&mut client, &server, "b", json!({})), "The baseline of the team `shop` does not allow it.");
    assert_eq!(booth.history()[0]["rule"], "@team/tools/b/action");
    let explained = explain(&booth, &server.name, "b");
    assert_eq!(json!([explained["decision"], explained["rule"]]), json!(["deny", "@team/tools/b/action"]));
    assert_eq!(explained["observing"], false);
    assert_has(&booth.run(&["team"]), "`b`: Every call is denied");
    assert_has(&booth.rows(&["server", "tools", &server.name])[1].to_string(), "Team `shop`: Every call is denied");

    booth.run(&["team", "leave"]);
    assert!(client.passes("b") && client.tools().len() == 3);
    assert_has(&booth.fail(&["team", "sync"]), "in no team");
}

#[test]
fn no_pass_answers_its_question_but_a_late_yes_serves_once() {
    let (_admin, booth) = member(policy("allow", json!({"a": {"action": "ask"}})));
    let server = booth.add(&["a"], policy("ask", json!({})));
    let mut client = booth.connect(&server);
    booth.run(&["passes", "add", &server.name, "a", "--client", "agent"]);
    let call = client.start("a", json!({}), json!({}));
    let id = booth.question();
    let question = booth.rows(&["approvals", "list"]).remove(0);
    assert_eq!(question["reasons"][0], "the team `shop`'s rule for a");
    assert_eq!((server.ran(), &question["allow_lasts"]), (0, &json!([])));
    booth.run(&["approvals", "allow", &id]);
    assert_eq!(text(&client.reply(&call)), "done");

    booth.run(&["config", "set", "approval.hold", "1"]);
    assert!(!client.passes("a"));
    booth.run(&["approvals", "allow", &booth.question()]);
    assert_eq!([client.passes("a"), client.passes("a")], [true, false]);
}

#[test]
fn its_hazards_hold_whatever_is_set_or_passed_and_for_built_in_tools_too() {
    let (_admin, booth) = member(with(allow_all(), "hazards", json!({"publish": "deny", "rewrite_remote": "ask"})));
    let server = shell(&booth, without_hazards());
    for name in ["@all", "@builtin"] {
        booth.set_policy(name, &without_hazards());
    }
    let mut client = booth.connect(&server);
    booth.run(&["passes", "add", "--hazard", "rewrite_remote"]);
    booth.run(&["away"]);
    let mut runs = |line: &str| client.passes_with("run_command", json!({"command": line}));
    // It has no opinion on the last.
    assert_eq!(["npm publish", "git push --force", "sudo ls"].map(&mut runs), [false, false, true]);
    assert_has(&hook(&booth, "npm publish"), "team `shop`");
    assert_eq!(booth.history()[0]["rule"], "@team/hazards/publish");
    assert_has(&hook(&booth, "git push --force"), "away");
    assert_eq!(hook(&booth, "ls"), "");
}

#[test]
fn it_tells_a_server_by_its_command_and_a_tool_by_its_own_category() {
    let entries =
        json!([when("call.command", "contains", json!("--paged")), when("call.category", "eq", json!("Destructive"))]);
    let (_admin, booth) = member(with(allow_all(), "all_tools", json!({"deny_if": entries})));
    let [plain, paged] = [&[][..], &["--paged"]]
        .map(|flags| booth.register(booth.script(&["a", "delete_repository"], flags), without_hazards()));
    assert_eq!([&plain, &paged].map(|server| booth.connect(server).passes("a")), [true, false]);
    booth.run(&["server", "overrule", &plain.name, "delete_repository", "read"]);
    assert_has(&refusal(&mut booth.connect(&plain), &plain, "delete_repository", json!({})), "team `shop`");
}

#[test]
fn it_tells_a_server_by_its_url_however_that_is_spelt() {
    let port = free_port();
    let entries = json!([
        when("call.url", "eq", json!(format!("http://localhost:{port}/mcp"))),
        when("call.url", "host_in", json!(["127.0.0.1"]))
    ]);
    let (_admin, booth) = member(with(allow_all(), "all_tools", json!({"deny_if": entries})));
    let decision = |(name, url): (&str, String)| {
        booth.run(&["server", "add", name, "--url", &url, "--no-check"]);
        booth.set_policy(name, &allow_all());
        explain(&booth, name, "a")["decision"].clone()
    };
    let servers = [
        ("one", format!("HTTP://LocalHost:{port}/x/../mcp")),
        ("two", format!("http://localhost:{port}/other")),
        ("three", format!("http://127.0.0.1:{port}/other")),
    ];
    assert_eq!(servers.map(decision), ["deny", "allow", "deny"]);
}

#[test]
fn a_yes_to_the_users_own_limit_does_not_refill_the_teams() {
    let limit =
        |max| json!({"limits": [{"counter": "n", "window": 3600, "max": max, "scope": "global", "exceeded": "ask"}]});
    let (_admin, booth) = member(policy("allow", json!({"a": limit(2)})));
    let server = booth.add(&["a", "b"], policy("allow", json!({"b": limit(1)})));
    let mut client = booth.connect(&server);
    assert!(client.passes("a") && client.passes("a") && client.passes("b"));
    let call = client.start("b", json!({}), json!({}));
    booth.run(&["approvals", "allow", &booth.question()]);
    assert!(!failed(&client.reply(&call)));
    booth.run(&["away"]);
    assert!(!client.passes("a"));
}

#[test]
fn a_default_of_deny_covers_built_in_tools_and_is_listed_with_its_exceptions() {
    let general = json!({"deny_if": [when("args.n", "eq", json!(1))]});
    let (_admin, booth) = member(with(policy("deny", json!({"a": {}})), "all_tools", general));
    assert_has(&hook(&booth, "ls"), "team `shop`");
    let listed = booth.run(&["team"]);
    for rule in ["All tools: Denied if `n`", "`a`: Left to your own rules", "Other tools: Every call is denied"] {
        assert_eq!(listed.matches(rule).count(), 1, "{rule} in {listed}");
    }
}

#[test]
fn one_that_observes_only_marks_the_history() {
    let (_admin, booth) = member(with(denying("a"), "mode", json!("observe")));
    let server = booth.add(&["a", "b"], denying("b"));
    let mut client = booth.connect(&server);
    assert_eq!(["b", "a"].map(|tool| client.passes(tool)), [false, true]);
    let call = booth.history().remove(0);
    assert_eq!(
        json!([call["decision"], call["observed"], call["rule"]]),
        json!(["denied", true, "@team/tools/a/action"])
    );
}

#[test]
fn leaving_is_under_the_lock_and_an_agent_that_tries_is_asked_about() {
    let (admin, booth) = member(denying("a"));
    let server = booth.add(&["a"], allow_all());
    booth.run(&["away"]);
    assert_has(&hook(&booth, "toolbooth team leave"), "away");
    assert_eq!(booth.history()[0]["decision"], "unanswered");
    assert_eq!(hook(&booth, "toolbooth team status"), "");

    let app = booth.lock();
    let other = Admin::new();
    other.publish(1, allow_all());
    for words in [&["team", "leave"][..], &["team", "join", &other.source(), "--key", &other.key]] {
        assert_has(&booth.fail(words), "lock is on");
    }
    admin.publish(3, denying("a"));
    assert_has(&booth.run(&["team", "sync"]), "serial 3");
    assert!(!booth.connect(&server).passes("a"));
    succeed(booth.other(&app).args(["team", "leave"]));
    assert!(booth.connect(&server).passes("a"));
}

#[test]
fn a_mistake_in_what_makes_a_baseline_is_named() {
    let booth = Booth::started();
    let team =
        |extra: (&str, Value)| with(json!({"name": "shop", "serial": 1, "redis": "redis://a.test"}), extra.0, extra.1);
    let shared = json!({"counter": "n", "window": 60, "max": 1, "scope": "team"});
    let limited = |limit: &Value| policy("allow", json!({"a": {"limits": [limit]}}));
    let baseline = |extra| with(limited(&shared), "team", team(extra));
    let good = baseline(("expires", json!("2999-01-31")));
    let reading = with(good.clone(), "all_tools", json!({"deny_if": [when("state.n", "gt", json!(1))]}));
    for (rules, said) in [
        (limited(&shared), "only a team's baseline can have the scope `team`"),
        (with(limited(&shared), "team", json!({"name": "shop", "serial": 1})), "needs a Redis"),
        (with(limited(&with(shared.clone(), "exceeded", json!("ask"))), "team", good["team"].clone()), "cannot ask"),
        (reading, "counted in Redis"),
        (baseline(("redis", json!("redis://:hunter2@a.test"))), "holds a password"),
        (baseline(("redis", json!("https://a.test"))), "not the address"),
        (baseline(("serial", json!("7"))), "whole number"),
        (baseline(("expires", json!("31/01/2999"))), "invalid `expires`"),
        (baseline(("name", json!("a`b"))), "team's name"),
    ] {
        assert_has(&booth.fail(&["policy", "check", &booth.file(rules.to_string())]), said);
    }
    let good = booth.file(good.to_string());
    booth.run(&["policy", "check", &good]);
    assert_has(&booth.fail(&["policy", "set", "@all", &good]), "toolbooth team join");
}

#[test]
fn a_clients_name_for_a_built_in_tool_and_an_expired_baseline_are_warned_of() {
    let deny = json!({"action": "deny"});
    let rules = policy("allow", json!({"Bash": deny, "WebFetch": deny, "write_file": deny, "read": deny}));
    let (admin, booth) = member(rules.clone());
    let own = booth.file(rules.to_string());
    for (words, warnings) in [
        (&["policy", "check", &admin.source()][..], 2),
        (&["team"], 2),
        (&["team", "sync"], 2),
        (&["policy", "check", &own], 2),
        (&["policy", "set", "@builtin", &own], 3),
    ] {
        let printed = said(&booth, words);
        assert_eq!(printed.matches("does not apply to a client's built-in tool").count(), warnings, "{printed}");
        assert!(printed.contains("write `shell`") && printed.contains("write `fetch`"), "{printed}");
    }
    admin.publish(3, with(allow_all(), "team", json!({"expires": "2001-01-31"})));
    assert_has(&said(&booth, &["policy", "check", &admin.source()]), "no member can take it");
}

#[test]
fn nothing_that_is_shown_contradicts_it() {
    let rules = with(denying("b"), "hazards", json!({"rewrite_remote": "deny"}));
    let (_admin, booth) = member(with(rules, "hide", json!(["c"])));
    let server = booth.add(&["a", "b", "c"], allow_all());
    booth.connect(&server).tools();
    let listed = booth.run(&["server", "tools", &server.name]);
    for once in ["holds whatever you set", "rewriting shared history", "hide (hidden by your team"] {
        assert_eq!(listed.matches(once).count(), 1, "{once} in {listed}");
    }
    assert!(!listed.contains("Every call runs"), "{listed}");
    let hidden = booth.rows(&["server", "tools", &server.name]).remove(2);
    assert_eq!(json!([hidden["by_team"]["kind"], hidden["control"]["kind"]]), json!(["hide", "allow"]));

    assert_has(&said(&booth, &["passes", "add", "--hazard", "rewrite_remote"]), "denies this hazard");
    assert_has(&said(&booth, &["passes", "add", &server.name, "b", "--client", "agent"]), "refuses this tool");
    let observing = booth.file(with(allow_all(), "mode", json!("observe")).to_string());
    assert_has(&said(&booth, &["policy", "set", &server.name, &observing]), "baseline still holds");
    assert!(!booth.run(&["status"]).contains("unasked"));
    assert_has(&said(&booth, &["export", booth.root.join("setup.json").to_str().unwrap()]), "baseline are left out");
}
