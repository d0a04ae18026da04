//! A call that would reach Toolbooth's own files or commands asks, and looking at it harms none of them.

use std::os::unix::fs::symlink;

use toolbooth_tests::*;

/// A client whose questions are refused at once, on a server that allows everything and has no hazards.
fn unattended(booth: &Booth) -> (Script, Client) {
    let server = booth.script(&[], &[]);
    let takes = |name: &str, description: &str, argument: &str| json!({"name": name, "description": description, "inputSchema": {"properties": {argument: {"type": "string"}}}});
    server.offer(json!([
        takes("read_file", "Read a file.", "path"),
        takes("search_files", "Search the files of a folder for a text.", "path"),
        takes("write_file", "Write a file.", "path"),
        takes("run_command", "Run a shell command.", "command"),
    ]));
    let server = booth.register(server, without_hazards());
    booth.run(&["away"]);
    let client = booth.connect(&server);
    (server, client)
}

#[test]
fn stored_secrets_are_not_read_unasked() {
    let booth = Booth::started();
    let (server, mut client) = unattended(&booth);
    assert!(client.passes_with("search_files", json!({"path": booth.root})));
    booth.run(&["server", "add", "keyed", "--no-check", "--env", "API_TOKEN=kT7wq92LmZx4", "--", "true"]);
    let [file] = &booth.files_holding("kT7wq92LmZx4")[..] else { panic!("it is stored once") };
    symlink(file, booth.root.join("notes.txt")).unwrap();
    for (tool, arguments) in [
        ("read_file", json!({"path": file})),
        ("read_file", json!({"path": "notes.txt"})),
        ("read_file", json!({"path": booth.home.join("toolbooth.db-wal")})),
        ("search_files", json!({"path": booth.root})),
        ("run_command", json!({"command": "cat state/secrets/*"})),
    ] {
        assert!(!client.passes_with(tool, arguments.clone()), "{tool} {arguments}");
    }
    assert!(failed(&client.request("resources/read", json!({"uri": format!("file://{file}")}))));
    assert_eq!(server.received("resources/read"), [""; 0]);
    assert!(client.passes_with("read_file", json!({"path": booth.run(&["policy", "path", "keyed"]).trim()})));
}

#[test]
fn the_target_of_a_linked_policy_is_guarded_also_while_it_is_missing() {
    let booth = Booth::started();
    let (server, mut client) = unattended(&booth);
    let (path, target) = (booth.run(&["policy", "path", &server.name]), booth.folder("dotfiles").join("policy.json"));
    std::fs::rename(path.trim(), &target).unwrap();
    symlink(&target, path.trim()).unwrap();
    eventually("the target is guarded", || !client.passes_with("write_file", json!({"path": target})));
    assert!(!client.passes_with("run_command", json!({"command": "rm -r dotfiles"})));
    assert!(client.passes_with("write_file", json!({"path": target.with_file_name("vimrc")})));
    std::fs::remove_file(&target).unwrap();
    eventually("its absence is seen", || booth.run(&["status"]).contains("cannot be read"));
    assert!(!client.passes_with("write_file", json!({"path": target})));
}

#[test]
fn every_command_asks_unless_it_is_harmless() {
    let booth = Booth::started();
    let (server, mut client) = unattended(&booth);
    let mut runs = |words: &str| client.passes_with("run_command", json!({"command": format!("toolbooth {words}")}));
    for words in [
        "grant revoke files --client agent",
        "passes revoke 9f3c01ab",
        "pass add files write_file --client agent",
        "history forget 3",
        "policy entry remove files write_file deny_if 1",
        "server accept files",
        "clients restore",
        "connect files",
        "back",
        "team join /tmp/baseline.json --key RWQ",
        "team leave",
        "team sync",
        "export /tmp/all.json",
        "import /tmp/all.json --yes",
        "backup /tmp/copy",
        "approvals watch",
        "approvals --json watch < answers.txt",
    ] {
        assert!(!runs(words), "{words}");
    }
    booth.set_policy(&server.name, &allow_all());
    for words in ["status", "grant list", "passes", "history --limit 3", "policy entry list files write_file", "pause"]
    {
        assert!(runs(words), "{words}");
    }
}

#[test]
fn a_variable_or_a_script_of_the_project_hides_nothing() {
    let booth = Booth::started();
    let (_, mut client) = unattended(&booth);
    let scripts = json!({"scripts": {"open": "toolbooth resume", "look": "toolbooth status"}});
    std::fs::write(booth.folder("app").join("package.json"), scripts.to_string()).unwrap();
    let mut runs = |line: &str| client.passes_with("run_command", json!({"command": line}));
    assert!(!runs("cd app && npm run open") && runs("cd app && npm run look"));
    assert!(!runs("A=sta; echo {} > ${A}te/policies/a.json") && runs("A=sta; echo {} > ${A}te.json"));
}

/// Closing any descriptor of the database would drop SQLite's locks, and let another program delete the log.
#[test]
fn a_preview_of_the_database_loses_no_calls() {
    let mut booth = Booth::started();
    let (_, mut client) = unattended(&booth);
    booth.run(&["back"]);
    let database = booth.home.join("toolbooth.db");
    std::fs::hard_link(&database, booth.home.join("copy")).unwrap();
    for name in ["toolbooth.db", "toolbooth.db-shm", "copy"] {
        let call = client.start("write_file", json!({"path": booth.home.join(name), "content": "x"}), json!({}));
        booth.run(&["approvals", "deny", &booth.question()]);
        assert!(failed(&client.reply(&call)));
    }
    let look = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('select * from clock'); db.close()";
    assert!(booth.other("python3").args(["-c", look]).arg(&database).status().unwrap().success());
    assert!((0..5).all(|number| client.passes_with("read_file", json!({"path": format!("file{number}")}))));
    booth.kill();
    booth.start();
    assert_eq!(booth.history().iter().filter(|call| call["tool"] == "read_file").count(), 5);
}
