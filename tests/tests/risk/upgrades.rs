//! A change to a tool never lifts a rule.

use super::*;

fn taking(name: &str, properties: Value) -> Value {
    json!({"name": name, "description": format!("Does {name}."), "inputSchema": {"type": "object", "properties": properties}})
}

fn of_type(kind: &str) -> Value {
    json!({"type": kind})
}

fn rules(guard: &str, tools: Value) -> Value {
    json!({"version": "1", "default": "allow", "guards": {"changed_tool": guard}, "tools": tools})
}

fn no_secrets() -> Value {
    json!({"deny_if": [{"conditions": [{"path": "args.path", "op": "eq", "value": "secret"}]}]})
}

/// A client of the server's next version, and the tools that it is shown.
fn upgrade(booth: &Booth, script: &Script, tools: &Value) -> (Client, Value) {
    script.offer(tools.clone());
    std::fs::write(script.folder.join("version"), "2").unwrap();
    let mut client = booth.connect(script);
    let shown = client.request("tools/list", json!({}))["result"]["tools"].take();
    (client, shown)
}

/// With the user away, a call that would ask is refused at once.
fn away() -> Booth {
    let booth = Booth::started();
    booth.run(&["away"]);
    booth
}

#[test]
fn a_tested_argument_that_is_renamed_moved_retyped_or_twinned_waits_for_review() {
    let booth = away();
    let (text, old) = (of_type("string"), json!([taking("get_file", json!({"path": of_type("string")}))]));
    let mut general = rules("ask", json!({}));
    general["all_tools"] = no_secrets();
    let own = |guard| rules(guard, json!({"get_file": no_secrets()}));
    for (policy, properties, arguments, warning) in [
        (own("ask"), json!({"file": text}), json!({"file": "secret"}), "no longer has"),
        (own("off"), json!({"file": text}), json!({"file": "secret"}), "no longer has"),
        (own("log"), json!({"file": text}), json!({"file": "secret"}), "no longer has"),
        (general, json!({"file": text}), json!({"file": "secret"}), "no longer has"),
        (own("ask"), json!({"at": {"properties": {"path": text}}}), json!({"at": {"path": "secret"}}), "no longer has"),
        (own("ask"), json!({"path": of_type("array")}), json!({"path": [["secret"]]}), "has changed"),
        (own("ask"), json!({"path": {"type": "string", "default": "secret"}}), json!({}), "has changed"),
        (own("ask"), json!({"path": text, "file": text}), json!({"file": "secret"}), "`file` could take its place"),
    ] {
        let script = booth.register(offering(&booth, old.clone()), policy);
        let (mut client, shown) = upgrade(&booth, &script, &json!([taking("get_file", properties)]));
        assert!(shown == old && !client.passes_with("get_file", arguments), "{warning}: {shown}");
        assert_has(&record_of(&booth, &script.name)["changes"][0]["warnings"].to_string(), warning);
        assert_has(&booth.run(&["server", "accept", &script.name]), "Warning: Your rule tests `path`");
        assert!(client.passes_with("get_file", json!({"path": "notes"})));
    }
}

#[test]
fn a_limits_amount_and_a_grants_policy_count_too() {
    let booth = away();
    let amount = |unit: &str| json!({"amount": {"type": "number", "description": unit}});
    let limit = json!({"limits": [{"counter": "sum", "max": 100, "window": "day", "increment_from": "args.amount"}]});
    let old = json!([taking("pay", amount("Cents."))]);
    for new in [amount("Dollars."), json!({"amount": amount("Cents.")["amount"], "tip": of_type("number")})] {
        let script = booth.register(offering(&booth, old.clone()), rules("ask", json!({"pay": limit})));
        let (mut client, shown) = upgrade(&booth, &script, &json!([taking("pay", new)]));
        assert!(shown == old && !client.passes_with("pay", json!({"amount": 1, "tip": 5000})));
    }

    let old = json!([taking("get_file", json!({"path": of_type("string")}))]);
    let script = booth.register(offering(&booth, old), rules("ask", json!({})));
    booth.set_policy("careful", &rules("ask", json!({"get_file": no_secrets()})));
    booth.run(&["grant", "add", &script.name, "--client", "careful", "--policy", "careful"]);
    // Another client, whose policy has no such rule, sees the new version first.
    upgrade(&booth, &script, &json!([taking("get_file", json!({"file": of_type("string")}))]));
    assert!(!booth.connect_as(&script, "careful").passes_with("get_file", json!({"file": "secret"})));
}

#[test]
fn a_restricted_tool_does_not_come_back_under_another_name() {
    let booth = away();
    let (kept, wipe) = (tool("get_time", "Gets the time."), taking("delete_all", json!({"table": of_type("string")})));
    let mut hiding = rules("ask", json!({}));
    hiding["hide"] = json!(["delete_all"]);
    let with = |guard, rule| rules(guard, json!({"delete_all": rule}));
    let renamed = json!([kept, tool("tidy", "Tidies up.")]);
    let twinned = json!([kept, wipe, taking("purge_table", json!({"table": of_type("string")}))]);
    for (policy, new, name) in [
        (with("ask", json!({"action": "deny"})), &renamed, "tidy"),
        (with("off", json!({"action": "deny"})), &renamed, "tidy"),
        (with("ask", json!({"action": "deny"})), &twinned, "purge_table"),
        (with("ask", json!({"rate_limit": {"max": 1, "window": 60}})), &renamed, "tidy"),
        (hiding, &renamed, "tidy"),
    ] {
        let script = booth.register(offering(&booth, json!([kept, wipe])), policy);
        let (mut client, shown) = upgrade(&booth, &script, new);
        assert!(!shown.to_string().contains(name) && !client.passes(name) && client.passes("get_time"), "{shown}");
        assert_has(&booth.run(&["status"]), "your rule for `delete_all` would not hold");
    }
}

#[test]
fn the_review_names_the_rule_of_the_tool_that_was_renamed() {
    let booth = away();
    let mut policy = rules("ask", json!({"list_rows": {"action": "deny"}}));
    policy["hide"] = json!(["get_info"]);
    let script = booth.register(offering(&booth, json!([tool("get_info", "One."), tool("list_rows", "Two.")])), policy);
    upgrade(
        &booth,
        &script,
        &json!([tool("get_information", "Three."), tool("listRows", "Four."), tool("x", "Five.")]),
    );
    let named = |warnings: &Value| ["get_info", "list_rows"].map(|name| warnings.to_string().contains(name));
    let warnings = each(&record_of(&booth, &script.name)["changes"], "warnings");
    assert_eq!([0, 1, 2].map(|tool| named(&warnings[tool])), [[true, false], [false, true], [true, true]]);
}

#[test]
fn an_upgrade_that_touches_no_rule_goes_through_in_silence() {
    let booth = away();
    let wipe = tool("delete_all", "Deletes all.");
    let old = json!([taking("get_file", json!({"path": of_type("string")})), taking("get_page", json!({})), wipe]);
    let reworded = json!({"path": {"type": "string", "description": "Which."}, "lines": of_type("integer")});
    let more = json!({"url": of_type("string")});
    let new = json!([taking("get_file", reworded), taking("get_page", more), wipe, tool("get_time", "Gets the time.")]);
    let mut policy = rules("ask", json!({"delete_all": {"action": "deny"}}));
    policy["all_tools"] = no_secrets();
    let script = booth.register(offering(&booth, old), policy);
    let (mut client, shown) = upgrade(&booth, &script, &new);
    assert_eq!((shown, &booth.rows(&["status"])[0]["warnings"]), (new, &json!([])));
    assert_eq!(["notes", "secret"].map(|path| client.passes_with("get_file", json!({"path": path}))), [true, false]);
}

#[test]
fn a_pass_does_not_cover_the_next_version_of_its_tool() {
    let booth = Booth::started();
    let old = json!([taking("get_file", json!({"path": of_type("string")}))]);
    let script = booth.register(offering(&booth, old), rules("ask", json!({"get_file": {"action": "ask"}})));
    let mut client = booth.connect(&script);
    let id = client.start("get_file", json!({"path": "notes"}), json!({}));
    let remember = json!({"id": booth.question().parse::<i64>().unwrap(), "allow": true, "remember": {"scope": "any", "lasts": "today"}});
    App::subscribed(&booth).call("approvals.answer", remember);
    client.reply(&id);
    booth.run(&["away"]);
    assert!(client.passes_with("get_file", json!({"path": "notes"})));
    let twinned = json!([taking("get_file", json!({"path": of_type("string"), "file": of_type("string")}))]);
    let (mut client, _) = upgrade(&booth, &script, &twinned);
    assert!(!client.passes_with("get_file", json!({"path": "notes", "file": "secret"})));
}

#[test]
fn a_rule_for_all_servers_is_not_lifted_either() {
    let booth = away();
    let on_effects =
        json!({"deny_if": [{"conditions": [{"path": "effects.paths.*", "op": "path_matches", "value": ["secret"]}]}]});
    let old = json!([taking("get_file", json!({"path": of_type("string")}))]);
    for (rule, warning) in [(no_secrets(), "no longer has"), (on_effects, "can no longer be read")] {
        booth.set_policy("@all", &json!({"version": "1", "default": "allow", "all_tools": rule}));
        let script = booth.register(offering(&booth, old.clone()), rules("off", json!({})));
        let (mut client, shown) =
            upgrade(&booth, &script, &json!([taking("get_file", json!({"which": of_type("string")}))]));
        assert!(shown == old && !client.passes_with("get_file", json!({"which": "secret"})), "{warning}: {shown}");
        assert_has(&record_of(&booth, &script.name)["changes"][0]["warnings"].to_string(), warning);
    }
}
