//! What `uninstall` restores, deletes and keeps.

use super::*;

#[test]
fn uninstalling_restores_everything_and_deletes_only_our_data_when_told_to() {
    let booth = Booth::started();
    let path = write(&booth, CURSOR, json!({"a": {"command": "run"}}));
    let (original, named) = (read(&path), write(&booth, "named.json", json!({"b": {"command": "other"}})));
    let login = match cfg!(target_os = "macos") {
        true => booth.folder("Library/LaunchAgents").join("app.toolbooth.desktop.plist"),
        false => booth.folder(".config/autostart").join("toolbooth.desktop"),
    };
    fs::write(&login, "").unwrap();
    booth.run(&["server", "add", "kept", "--no-check", "--env", "KEY=planted-secret", "--", "run"]);
    booth.run(&["clients", "protect"]);
    booth.run(&["clients", "protect", "--file", "named.json"]);

    assert_has(&booth.run(&["uninstall"]), "Your data stays");
    assert_eq!((read(&path), read(&named).contains("connect"), login.exists()), (original, false, false));
    assert!(booth.home.join("toolbooth.db").exists() && !booth.attempt(&["status"]).status.success());

    fs::write(booth.home.join("notes.txt"), "the user's").unwrap();
    booth.run(&["uninstall", "--delete-data"]);
    let left: Vec<_> = booth.home.read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(left, ["notes.txt"]);
    fs::remove_file(booth.home.join("notes.txt")).unwrap();
    booth.run(&["uninstall", "--delete-data"]);
    assert!(!booth.home.exists());
}

#[test]
fn uninstalling_needs_no_gateway_and_leaves_no_secret_or_old_database() {
    let mut booth = Booth::started();
    let path = write(&booth, CURSOR, json!({"a": {"command": "run"}}));
    let original = read(&path);
    booth.run(&["server", "add", "kept", "--no-check", "--env", "KEY=planted-secret", "--", "run"]);
    booth.run(&["clients", "protect"]);
    booth.stop();
    for copy in ["toolbooth.db.damaged-1", "toolbooth.db.damaged-1-wal", "toolbooth.db.before-version-2"] {
        fs::copy(booth.home.join("toolbooth.db"), booth.home.join(copy)).unwrap();
    }
    // These bytes of the header are the schema's version.
    let mut database = fs::read(booth.home.join("toolbooth.db")).unwrap();
    database[60..64].copy_from_slice(&99u32.to_be_bytes());
    fs::write(booth.home.join("toolbooth.db"), database).unwrap();
    assert_has(&booth.fail(&["server", "list"]), "newer Toolbooth");

    assert_has(&booth.run(&["uninstall", "--delete-data"]), "No data is left");
    assert_eq!((read(&path), booth.home.exists()), (original, false));
}

#[test]
fn uninstalling_keeps_the_data_while_an_entry_depends_on_it() {
    let booth = Booth::started();
    write(&booth, CURSOR, json!({"a": {"command": "toolbooth", "args": ["connect", "a"]}}));
    assert_has(&booth.fail(&["uninstall", "--delete-data"]), "`a` in ");
    assert!(booth.home.join("toolbooth.db").exists());
}
