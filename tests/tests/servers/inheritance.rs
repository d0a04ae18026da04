//! A new server is never looser than one that has, or had, its command or URL.

use super::*;

/// Allows what the preset asks about, and denies what the preset lets run.
fn contrary() -> Value {
    policy("allow", json!({"update_record": {"action": "deny"}}))
}

/// Whether each of the database's tools runs.
fn runs(mut client: Client) -> [bool; 3] {
    ["list_records", "update_record", "delete_project"].map(|tool| client.passes(tool))
}

fn register_by_connecting(booth: &Booth, name: &str, script: &Script) -> Client {
    Client::spawn(booth.connector(name, "agent").arg("--").args(&script.command), Some(script)).initialize()
}

#[test]
fn a_removed_server_comes_back_with_its_denials_and_without_its_allowances() {
    let mut booth = booth();
    let script = booth.register(database(&booth), contrary());
    assert_eq!(runs(booth.connect(&script)), [true, false, true]);
    booth.run(&["server", "remove", &script.name]);
    booth.kill();
    booth.start();
    for name in [&script.name, "renamed"] {
        assert_eq!(runs(register_by_connecting(&booth, name, &script)), [true, false, false], "{name}");
        assert_has(&server(&booth, name)["inherited"].to_string(), "the removed server `server0`");
        assert_has(&booth.run(&["policy", "show", name]), "the removed server `server0`");
    }
    let other = database(&booth);
    assert_eq!(runs(register_by_connecting(&booth, "other", &other)), [true, true, false]);
}

#[test]
fn an_entry_with_a_new_password_inherits_and_the_user_is_told() {
    let (booth, mut rules) = (booth(), contrary());
    let script = database(&booth);
    let protect = |password: &str| {
        let mut entry = entry(&script, json!({"DB_PASSWORD": password}));
        entry["args"].as_array_mut().unwrap().extend(["--password".into(), password.into()]);
        let path = write(&booth, CURSOR, json!({"db": entry}));
        (warnings(&booth, &["clients", "protect"]), launch(&booth, &entries_in(&path)["db"], &script))
    };
    assert_eq!(protect("first-password").0, "");
    rules["mode"] = "observe".into();
    booth.set_policy("db", &rules);
    booth.run(&["clients", "restore"]);
    let (said, client) = protect("second-password");
    assert_has(&said, "`db-2`: Its first rules are the stricter of the preset's and those of the server `db`.");
    assert_eq!(runs(client), [true, false, false]);
    assert_eq!([&server(&booth, "db")["observes"], &server(&booth, "db-2")["observes"]], [true, false]);
}

#[test]
fn twins_that_have_never_run_both_get_the_preset() {
    let booth = booth();
    let script = database(&booth);
    let [test, production] = ["test", "production"].map(|url| entry(&script, json!({"URL": url})));
    let path = write(&booth, CURSOR, json!({"test": test, "production": production}));
    assert_eq!(warnings(&booth, &["clients", "protect"]), "");
    for name in ["test", "production"] {
        assert_eq!(runs(launch(&booth, &entries_in(&path)[name], &script)), [true, true, false], "{name}");
    }
}

#[test]
fn rules_pass_through_a_server_whose_tools_were_never_listed() {
    let booth = booth();
    let script = database(&booth);
    add(&booth, "first", &script, &["--no-check", "--preset", "strict"]);
    booth.run(&["server", "remove", "first"]);
    add(&booth, "second", &script, &["--preset", "observe"]);
    assert_eq!(connect(&booth, "second", &script).tools(), ["list_records", "update_record"]);
    assert_eq!(runs(connect(&booth, "second", &script)), [true, false, false]);
}

#[test]
fn a_grants_stricter_policy_and_being_disabled_are_inherited_and_a_pass_is_not() {
    let booth = booth();
    let script = booth.register(database(&booth), policy("ask", json!({"list_records": {}, "update_record": {}})));
    booth.run(&["policy", "set", "guests", &booth.file(contrary().to_string()), "--new"]);
    booth.run(&["grant", "add", &script.name, "--client", "guest", "--policy", "guests"]);
    let mut client = booth.connect(&script);
    booth.run(&["config", "set", "approval.hold", "60"]);
    let id = client.start("delete_project", json!({}), json!({}));
    booth.run(&["approvals", "allow", &booth.question(), "--remember", "any", "--for", "today"]);
    assert!(!failed(&client.reply(&id)) && client.passes("delete_project"));
    booth.run(&["config", "set", "approval.hold", "1"]);
    booth.run(&["server", "disable", &script.name]);
    booth.run(&["server", "remove", &script.name]);

    assert_has(&add(&booth, &script.name, &script, &[]), "It starts disabled");
    assert!(!booth.connect(&script).passes("list_records"));
    booth.run(&["server", "enable", &script.name]);
    assert_eq!(runs(booth.connect(&script)), [true, false, false]);
}

#[test]
fn a_command_that_an_edit_or_a_merge_left_behind_is_remembered() {
    let booth = booth();
    let [old, new, merged] = [(); 3].map(|()| database(&booth));
    let old = booth.register(old, contrary());
    booth.run(&[&["server", "edit", &old.name, "--"], &new.words()[..]].concat());
    assert_eq!(runs(register_by_connecting(&booth, "again", &old)), [true, false, false]);

    let (merged, kept) = (booth.register(merged, contrary()), booth.add(&["a"], allow_all()));
    booth.run(&["clients", "merge", &merged.name, &kept.name]);
    assert_eq!(runs(register_by_connecting(&booth, &merged.name, &merged)), [true, false, false]);
}

#[test]
fn a_command_that_the_user_changed_in_a_protected_entry_is_known_too() {
    let booth = booth();
    let (first, changed) = (booth.register(database(&booth), contrary()), database(&booth));
    drop(register_by_connecting(&booth, &first.name, &changed));
    assert_eq!(runs(register_by_connecting(&booth, "renamed", &changed)), [true, false, false]);
}

#[test]
fn a_merge_neither_enables_a_server_nor_takes_a_grants_policy_away() {
    let booth = booth();
    let [from, into] = [(); 2].map(|()| booth.register(database(&booth), allow_all()));
    let merge = ["clients", "merge", &from.name, &into.name];
    booth.run(&["server", "disable", &from.name]);
    assert_has(&booth.fail(&merge), "Enable it first");
    booth.run(&["server", "enable", &from.name]);
    booth.run(&["policy", "set", "guests", &booth.file(contrary().to_string()), "--new"]);
    booth.run(&["grant", "add", &from.name, "--client", "agent", "--policy", "guests"]);
    assert_has(&booth.fail(&merge), "cannot be merged");
    assert_eq!(runs(booth.connect(&from)), [true, false, true]);
}

#[test]
fn an_entry_that_is_written_anew_inherits_and_a_namesake_in_another_client_does_not() {
    let booth = booth();
    let [first, second, other] = [(); 3].map(|()| database(&booth));
    let protect = |place, script: &Script| {
        let path = write(&booth, place, json!({"db": entry(script, json!({}))}));
        booth.run(&["clients", "protect"]);
        runs(launch(&booth, &entries_in(&path)["db"], script))
    };
    protect(CURSOR, &first);
    booth.set_policy("db", &contrary());
    assert_eq!(protect(GEMINI, &other), [true, true, false]);
    assert_eq!(protect(CURSOR, &second), [true, false, false]);
}

#[test]
fn a_command_with_one_more_argument_inherits() {
    let booth = booth();
    let mut script = booth.register(database(&booth), contrary());
    script.command.push("--verbose".into());
    assert_eq!(runs(register_by_connecting(&booth, "louder", &script)), [true, false, false]);
}

#[test]
fn a_merge_names_the_rules_that_it_lifts() {
    let booth = booth();
    let [strict, same, loose] =
        [contrary(), contrary(), allow_all()].map(|rules| booth.register(database(&booth), rules));
    assert_eq!(warnings(&booth, &["clients", "merge", &same.name, &strict.name]), "");
    assert_has(
        &warnings(&booth, &["clients", "merge", &strict.name, &loose.name]),
        "`update_record` is no longer denied",
    );
    assert!(register_by_connecting(&booth, &loose.name, &strict).passes("update_record"));
}

#[test]
fn a_url_is_known_whatever_its_key() {
    let booth = booth();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let add = |name, key| {
        warnings(&booth, &["server", "add", name, "--no-check", "--url", &format!("http://{closed}/mcp?apiKey={key}")])
    };
    add("web", "first-key-1234");
    booth.set_policy("web", &contrary());
    booth.run(&["server", "remove", "web"]);
    assert_has(&add("web-again", "other-key-5678"), "the removed server `web`");
    assert_has(&booth.run(&["policy", "show", "web-again"]), r#""update_record": { "action": "deny" }"#);
}

#[test]
fn a_policy_is_not_adopted_for_its_name_and_goes_on_governing_its_grants() {
    let mut booth = booth();
    let (granted, script) = (booth.register(database(&booth), policy("deny", json!({}))), database(&booth));
    let text = contrary().to_string();
    booth.run(&["policy", "set", "trusted", &booth.file(&text), "--new"]);
    booth.run(&["grant", "add", &granted.name, "--client", "agent", "--policy", "trusted"]);

    assert_eq!(runs(register_by_connecting(&booth, "trusted", &script)), [true, false, false]);
    booth.set_policy("trusted", &policy("deny", json!({})));
    booth.run(&["server", "remove", "trusted"]);
    for _ in 0..2 {
        assert_eq!(booth.run(&["policy", "show", "trusted-earlier"]).trim(), text);
        assert_eq!(runs(booth.connect(&granted)), [true, false, true]);
        booth.kill();
        booth.start();
    }
}

#[test]
fn restoring_the_first_revision_gives_the_first_rules() {
    let booth = booth();
    let [checked, unchecked] = [(); 2].map(|()| database(&booth));
    add(&booth, &checked.name, &checked, &[]);
    add(&booth, &unchecked.name, &unchecked, &["--no-check"]);
    for script in [checked, unchecked] {
        booth.set_policy(&script.name, &policy("deny", json!({})));
        booth.run(&["server", "refresh", &script.name]);
        booth.run(&["policy", "restore", &script.name, "1"]);
        assert_eq!(runs(booth.connect(&script)), [true, true, false]);
    }
}

#[test]
fn the_lists_name_observe_mode_for_a_server_and_for_a_grant() {
    let booth = booth();
    let script = booth.add(&["a"], policy("deny", json!({})));
    assert!(!booth.run(&["server", "list"]).contains("observes"));
    let observing = json!({"version": "1", "default": "deny", "mode": "observe"});
    booth.run(&["policy", "set", "trial", &booth.file(observing.to_string()), "--new"]);
    booth.run(&["grant", "add", &script.name, "--client", "guest", "--policy", "trial"]);
    assert_has(&booth.run(&["server", "list"]), "only observes guest");
    assert_has(&booth.run(&["grant", "list"]), "trial (only observes)");
    assert!(booth.connect_as(&script, "guest").passes("a") && !booth.connect(&script).passes("a"));
    booth.set_policy(&script.name, &observing);
    assert_has(&booth.run(&["server", "list"]), "only observes  ");
    assert!(booth.connect(&script).passes("a"));
}
