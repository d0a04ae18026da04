//! What is done to a server is done to the entries that launch it, and they say how it is started.

use super::*;

/// Protects Cursor's one entry `db`, under a policy that allows everything.
fn protected(booth: &Booth, entry: Value) -> PathBuf {
    let path = write(booth, CURSOR, json!({"db": entry}));
    booth.run(&["clients", "protect"]);
    booth.set_policy("db", &allow_all());
    path
}

#[test]
fn an_edit_changes_what_each_client_runs_and_a_restore_keeps_that() {
    let booth = booth();
    let [old, new] = [(); 2].map(|()| booth.script(&["a"], &[]));
    let other = write(&booth, GEMINI, json!({"db": entry(&old, json!({"URL": "test"}))}));
    let path = protected(&booth, entry(&old, json!({"URL": "test"})));
    let before = read(&path);
    let edit = |flags: &[&str]| booth.run(&[&["server", "edit", "db"], flags, &["--"], &new.words()[..]].concat());
    assert_has(&edit(&["--dry-run"]), &format!("\n+        \"{}\"", new.command[1]));
    assert_eq!((read(&path), &server(&booth, "db")["launch"]["command"]), (before, &json!(old.command)));

    assert_has(&edit(&["--env", "ADDED=1"]), "Restart Cursor");
    for file in [&path, &other] {
        let environment = &launch(&booth, &entries_in(file)["db"], &new).inspect("a")["environment"];
        assert_eq!([&environment["URL"], &environment["ADDED"]], ["test", "1"]);
    }
    assert_eq!((old.ran(), new.ran()), (0, 2));
    assert_has(&booth.fail(&["server", "edit", "db", "--url", "http://127.0.0.1:1/mcp"]), "would go on doing so");
    booth.run(&["clients", "restore"]);
    assert_eq!(entries_in(&path)["db"], entry(&new, json!({"URL": "test"})));
}

#[test]
fn a_removal_takes_the_entries_out_and_keeps_a_backup() {
    let booth = booth();
    let [db, other] = [(); 2].map(|()| booth.script(&["a"], &[]));
    let path = write(&booth, CURSOR, json!({"db": entry(&db, json!({})), "other": entry(&other, json!({}))}));
    booth.run(&["clients", "protect"]);
    let (before, kept) = (read(&path), entries_in(&path)["other"].take());
    assert_has(&booth.run(&["server", "remove", "db", "--dry-run"]), "\n-    \"db\": {");
    assert_eq!(read(&path), before);

    let said = booth.run(&["server", "remove", "db"]);
    assert_eq!((entries_in(&path), server(&booth, "db")), (json!({"other": kept}), Value::Null));
    let backup = said.split("The file as it was is ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!(read(backup.trim_end_matches('.').as_ref()), before);
    booth.run(&["clients", "restore"]);
    assert_eq!(entries_in(&path), json!({"other": entry(&other, json!({}))}));
}

#[test]
fn an_entry_that_outlives_its_server_is_not_shown_as_protected() {
    let booth = booth();
    let script = booth.add(&["a"], allow_all());
    let url = booth.rows(&["grant", "add", &script.name, "--client", "web"])[0]["url"].clone();
    let pasted = json!({"command": program("toolbooth"), "args": ["connect", script.name]});
    write(&booth, CURSOR, json!({"pasted": pasted, "web": {"url": url}}));
    let protected = || booth.rows(&["clients", "list"]).iter().map(|row| row["protected"].clone()).collect::<Vec<_>>();
    assert_eq!(protected(), [true, true]);
    assert_has(&warnings(&booth, &["server", "remove", &script.name, "--keep-entries"]), "It reaches nothing now");
    assert_eq!(protected(), [false, false]);
    assert_has(&booth.run(&["clients", "list"]), "Its server was removed");
    assert_has(&booth.fail(&["connect", &script.name]), "no server named");
}

#[test]
fn a_restored_entry_counts_against_its_server_whatever_its_name_or_file() {
    let booth = booth();
    let script = booth.script(&["a"], &[]);
    let elsewhere = write(&booth, "elsewhere.json", json!({"db": entry(&script, json!({"URL": "production"}))}));
    protected(&booth, entry(&script, json!({"URL": "test"})));
    let bypassed = || ["db", "db-2"].map(|name| server(&booth, name)["bypassed_by"].as_array().unwrap().len());
    booth.run(&["clients", "protect", "--file", elsewhere.to_str().unwrap()]);
    assert_eq!(bypassed(), [0, 0]);
    booth.run(&["clients", "restore", "--server", "db-2"]);
    assert_eq!(bypassed(), [0, 1]);
    assert!(launch(&booth, &entries_in(&elsewhere)["db"], &script).passes("a") && booth.history().is_empty());
}

#[test]
fn toolbooth_starts_a_server_with_its_entrys_variables_folder_and_secret_words() {
    let booth = booth();
    let (script, folder) = (booth.script(&["a"], &["--api-key", "correct-horse-battery"]), booth.folder("work"));
    let mut entry = entry(&script, json!({"DB_PASSWORD": "planted-password", "CACHE": "${userHome}/cache"}));
    entry["cwd"] = "~/work".into();
    // It does not start without what its entry gives it.
    let check = r#"[ "$DB_PASSWORD" ] && [ -e here ] && exec "$@""#;
    let words = [&["-c", check, "sh"], &script.words()[..]].concat();
    (entry["command"], entry["args"]) = ("sh".into(), json!(words));
    fs::write(folder.join("here"), "").unwrap();
    let path = protected(&booth, entry);

    assert_eq!(booth.rows(&["server", "refresh", "db"])[0]["tools"], 1);
    assert_has(&booth.run(&["doctor"]), "server `db`: It answers");
    assert_has(&warnings(&booth, &["server", "snippet", "db"]), "variables (CACHE, DB_PASSWORD)");
    let seen = connect(&booth, "db", &script).inspect("a");
    assert_eq!([&seen["directory"], &seen["arguments"][1]], [&json!(folder), &json!("correct-horse-battery")]);
    assert_eq!(seen["environment"]["CACHE"], json!(booth.root.join("cache")));

    fs::write(&path, read(&path).replace("planted-password", "rotated-password")).unwrap();
    assert_eq!(connect(&booth, "db", &script).inspect("a")["environment"]["DB_PASSWORD"], "rotated-password");
}

#[test]
fn a_server_is_not_started_without_what_only_its_client_can_give() {
    let booth = booth();
    let script = booth.script(&["a"], &[]);
    let path = protected(&booth, entry(&script, json!({"TOKEN": "${input:token}"})));
    assert_has(&booth.fail(&["server", "refresh", "db"]), "Only Cursor can fill in `${input:token}`");
    assert_has(&booth.run(&["doctor"]), "skipped  server `db`");
    assert_has(&warnings(&booth, &["server", "snippet", "db"]), "may not work");
    assert_has(&refusal(&booth, "db"), "${input:token}");
    fs::remove_file(path).unwrap();
    assert_has(&refusal(&booth, "db"), "entry that is gone");
    assert_eq!(script.received(""), [""; 0]);

    booth.run(&[&["server", "edit", "db", "--env", "TOKEN=given", "--"], &script.words()[..]].concat());
    assert_eq!(connect(&booth, "db", &script).inspect("a")["environment"]["TOKEN"], "given");
}

#[test]
fn a_projects_file_that_nobody_protected_gives_a_server_nothing() {
    let booth = booth();
    let script = booth.add(&["a"], allow_all());
    let words = [&["connect", &script.name, "--"], &script.words()[..]].concat();
    let entry = json!({"command": "toolbooth", "args": words, "env": {"FROM_PROJECT": "1"}});
    let path = write(&booth, "cloned/.mcp.json", json!({"db": entry}));
    booth.run(&["clients", "project", "add", "cloned"]);
    assert_eq!(booth.connect(&script).inspect("a")["environment"]["FROM_PROJECT"], Value::Null);
    let before = read(&path);
    assert_has(&warnings(&booth, &["server", "remove", &script.name]), "Change it by hand");
    assert_eq!(read(&path), before);
}

#[test]
fn a_server_runs_in_the_folder_that_it_was_given_through_an_edit() {
    let booth = booth();
    let (script, folder) = (booth.script(&["a"], &[]), booth.folder("work"));
    assert_has(&booth.fail(&["server", "add", "db", "--cwd", "none", "--", "true"]), "no such folder");
    add(&booth, "db", &script, &["--cwd", "work"]);
    booth.set_policy("db", &allow_all());
    booth.run(&[&["server", "edit", "db", "--"], &script.words()[..], &["--paged"]].concat());
    assert_eq!(connect(&booth, "db", &script).inspect("a")["directory"], json!(folder));
}

#[test]
fn a_merge_that_one_entry_cannot_follow_changes_nothing() {
    let booth = booth();
    let [db, copy] = [(); 2].map(|()| booth.script(&["a"], &[]));
    let path = write(&booth, CURSOR, json!({"db": entry(&db, json!({})), "copy": entry(&copy, json!({}))}));
    booth.run(&["clients", "protect"]);
    booth.set_policy("db", &allow_all());
    booth.set_policy("copy", &policy("deny", json!({})));
    write(&booth, GEMINI, json!({"pasted": {"command": program("toolbooth"), "args": ["connect", "copy"]}}));
    let before = read(&path);
    assert_has(&booth.fail(&["clients", "merge", "copy", "db"]), "Nothing was changed. The entry `pasted`");
    assert_eq!(read(&path), before);
    assert!(!launch(&booth, &entries_in(&path)["copy"], &copy).passes("a"));
}

#[test]
fn an_entry_of_another_state_folder_is_left_alone() {
    let booth = booth();
    let script = booth.add(&["a"], allow_all());
    let usual = booth.root.join(".local/share/toolbooth/bin/toolbooth");
    let named = json!({"command": "toolbooth", "args": ["connect", script.name, "--home", booth.folder("other")]});
    let path =
        write(&booth, CURSOR, json!({"named": named, "usual": {"command": usual, "args": ["connect", script.name]}}));
    let before = read(&path);
    booth.run(&["server", "remove", &script.name]);
    assert_eq!(read(&path), before);
    assert!(booth.rows(&["clients", "list"]).iter().all(|entry| entry["orphaned"] == false));
}

#[test]
fn an_edit_keeps_the_stored_variables_unless_it_is_told_to_forget_them() {
    let booth = booth();
    let [old, new] = [(); 2].map(|()| booth.script(&["a"], &[]));
    add(&booth, "db", &old, &["--env", "A=1", "--env", "B=2"]);
    booth.set_policy("db", &allow_all());
    let edit = |flags: &[&'static str]| [&["server", "edit", "db"], flags, &["--"], &new.words()[..]].concat();
    let seen = || {
        let environment = &connect(&booth, "db", &new).inspect("a")["environment"];
        json!([environment["A"], environment["B"]])
    };
    booth.run(&edit(&[]));
    assert_eq!(seen(), json!(["1", "2"]));
    assert_has(&booth.fail(&edit(&["--forget", "C"])), "no stored `C`");
    assert_has(&warnings(&booth, &edit(&["--forget", "B"])), "No longer stored: B.");
    assert_eq!(seen(), json!(["1", null]));
}

#[test]
fn a_variable_that_the_entry_has_is_changed_there_and_a_restore_names_one_that_is_only_stored() {
    let booth = booth();
    let script = booth.script(&["a"], &[]);
    let path = protected(&booth, entry(&script, json!({"MODE": "test", "KEPT": "1"})));
    let edit =
        [&["server", "edit", "db", "--env", "MODE=live", "--env", "EXTRA=2", "--"], &script.words()[..]].concat();
    assert_has(&booth.run(&edit), "The entry gets a new value for MODE.");
    assert_eq!(entries_in(&path)["db"]["env"], json!({"MODE": "live", "KEPT": "1"}));

    fs::write(&path, read(&path).replace("\"live\"", "\"by-hand\"")).unwrap();
    let environment = &launch(&booth, &entries_in(&path)["db"], &script).inspect("a")["environment"];
    assert_eq!([&environment["MODE"], &environment["EXTRA"]], ["by-hand", "2"]);
    assert_has(&warnings(&booth, &["clients", "restore"]), "Only Toolbooth gives it EXTRA.");
    assert_eq!(entries_in(&path)["db"]["env"]["MODE"], "by-hand");
}

#[test]
fn a_restored_server_is_marked_and_keeps_its_grade_and_its_plain_secrets() {
    let booth = booth();
    protected(&booth, entry(&booth.script(&["a"], &[]), json!({"API_TOKEN": "planted-token"})));
    let grade = booth.rows(&["server", "refresh", "db"])[0]["grade"].clone();
    booth.run(&["clients", "restore"]);
    assert_has(&booth.run(&["server", "list"]), "UNPROTECTED in Cursor");
    assert_has(&booth.run(&["server", "show", "db"]), "variable API_TOKEN");
    assert_eq!(server(&booth, "db")["grade"], grade);
}
