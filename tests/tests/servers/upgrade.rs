//! The policy `@all`, and what the first start of this version does with an earlier one's state.

use super::*;

/// Restarts the gateway on the state as it was before `@all` existed, changed by these statements.
fn upgrade(booth: &mut Booth, statements: &str) {
    booth.stop();
    let database = rusqlite::Connection::open(booth.home.join("toolbooth.db")).unwrap();
    let without_all = "DELETE FROM revisions WHERE policy = 'all'; DELETE FROM policies WHERE id = 'all';";
    database.execute_batch(&[without_all, statements].concat()).unwrap();
    drop(database);
    fs::remove_file(booth.home.join("policies/all.json")).unwrap();
    booth.start();
}

#[test]
fn all_exists_from_the_start_and_is_edited_like_any_policy() {
    let mut booth = booth();
    assert_eq!(booth.rows(&["policy", "list"])[0]["name"], "@all");
    let first = booth.run(&["policy", "show", "@all"]);
    let path = booth.run(&["policy", "path", "@all"]);
    fs::write(path.trim(), policy("allow", json!({"a": {"action": "deny"}})).to_string()).unwrap();
    eventually("the save is in force", || booth.run(&["policy", "show", "@all"]).contains("deny"));
    booth.kill();
    booth.start();
    assert_eq!(booth.rows(&["policy", "log", "@all"]).len(), 2);
    booth.run(&["policy", "restore", "@all", "1"]);
    assert_eq!(booth.run(&["policy", "show", "@all"]), first);
}

#[test]
fn new_names_that_begin_with_an_at_sign_are_refused_but_such_an_entry_is_protected() {
    let booth = booth();
    let script = booth.add(&["a"], policy("deny", json!({})));
    for verb in [&["server", "add"][..], &["connect"]] {
        assert_has(&booth.fail(&[verb, &["@all", "--"], &script.words()[..]].concat()), "Toolbooth's own");
    }
    assert_has(&booth.fail(&["policy", "set", "@team", &booth.file(allow_all().to_string()), "--new"]), "own");
    assert_has(&booth.fail(&["grant", "add", &script.name, "--client", "agent", "--policy", "@all"]), "Name another");
    assert!(!booth.connect(&script).passes("a"));

    let other = booth.script(&["a"], &[]);
    let path = write(&booth, CURSOR, json!({"@scope/db": entry(&other, json!({}))}));
    booth.run(&["clients", "protect"]);
    booth.set_policy("_scope/db", &policy("deny", json!({})));
    assert!(!launch(&booth, &entries_in(&path)["@scope/db"], &other).passes("a"));
}

#[test]
fn earlier_servers_with_such_names_keep_their_policies_and_their_entries() {
    let mut booth = booth();
    let [all, other] = [(); 2].map(|()| booth.add(&["a", "b"], policy("deny", json!({"a": {}}))));
    let rename = |from: &str, to: &str| {
        ["servers", "policies"].map(|table| format!("UPDATE {table} SET name = '{to}' WHERE name = '{from}';")).concat()
    };
    upgrade(&mut booth, &(rename(&all.name, "@all") + &rename(&other.name, "@other")));
    for _ in 0..2 {
        for (name, script) in [("@all", &all), ("_all", &all), ("@other", &other)] {
            let mut client = connect(&booth, name, script);
            assert_eq!([client.passes("a"), client.passes("b")], [true, false], "{name}");
        }
        assert!(!booth.run(&["policy", "show", "@all"]).contains("deny"));
        booth.kill();
        booth.start();
    }
}

/// Three servers on an earlier preset that asks about everything. The user has edited the last one's policy.
fn on_the_earlier_preset() -> (Booth, [Script; 3]) {
    let mut booth = booth();
    let scripts = [(); 3].map(|()| database(&booth));
    let earlier = policy("ask", json!({})).to_string();
    scripts.iter().for_each(|script| drop(add(&booth, &script.name, script, &[])));
    booth.set_policy(&scripts[2].name, &policy("ask", json!({})));
    let paths = [0, 1].map(|at| booth.run(&["policy", "path", &scripts[at].name]));
    booth.stop();
    paths.iter().for_each(|path| fs::write(path.trim(), &earlier).unwrap());
    upgrade(&mut booth, &format!("UPDATE revisions SET content = CAST('{earlier}' AS BLOB) WHERE number = 2"));
    (booth, scripts)
}

#[test]
fn the_quieter_preset_is_only_offered_and_only_for_policies_that_nobody_edited() {
    let (booth, [untouched, edited_later, edited]) = on_the_earlier_preset();
    assert_eq!(booth.rows(&["server", "upgrade"]).len(), 2);
    booth.run(&["policy", "rule", &edited_later.name, "update_record", "deny"]);
    let shown = booth.run(&["server", "upgrade"]);
    assert!(shown.contains("\n+    \"list_records\"") && !shown.contains(&edited_later.name), "{shown}");
    assert!(!booth.connect(&untouched).passes("list_records"));

    booth.run(&["server", "upgrade", "--apply"]);
    let runs = [untouched, edited_later, edited].map(|script| booth.connect(&script).passes("list_records"));
    assert_eq!(runs, [true, false, false]);
}

#[test]
fn a_declined_offer_is_not_made_again() {
    let (mut booth, [untouched, ..]) = on_the_earlier_preset();
    booth.run(&["server", "upgrade", "--decline"]);
    booth.kill();
    booth.start();
    assert_has(&booth.run(&["server", "upgrade", "--apply"]), "No policy waits");
    assert!(!booth.connect(&untouched).passes("list_records"));
}

#[test]
fn stopping_renews_the_launcher_that_an_earlier_version_left() {
    let mut booth = booth();
    write(&booth, CURSOR, json!({"db": entry(&database(&booth), json!({}))}));
    booth.run(&["clients", "protect"]);
    booth.stop();
    let launcher = booth.home.join("bin/toolbooth");
    fs::remove_file(&launcher).unwrap();
    fs::write(&launcher, "an earlier version").unwrap();
    booth.run(&["stop"]);
    assert_eq!(booth.other(launcher).arg("--version").output().unwrap().stdout, booth.run(&["--version"]).as_bytes());
}
