//! The command line: what it says when something is wrong, and the demo.

use std::os::unix::fs::PermissionsExt;

use toolbooth_tests::*;

#[test]
fn bad_input_gets_its_cause_and_its_fix_and_disturbs_nobody() {
    let booth = Booth::started();
    let (good, broken) = (booth.add(&["a"], allow_all()), booth.script(&[], &[]));
    let mut bystander = booth.connect(&good);
    std::fs::write(broken.folder.join("broken"), "").unwrap();
    let file = booth.file(allow_all().to_string());
    booth.run(&["config", "set", "server.start", "2"]);
    for (words, cause, fix) in [
        (vec!["server", "add", "x", "--", "no-such-program"], "`no-such-program` was not found", "Check its spelling"),
        (vec!["server", "add", "x", "--", "npx -y server"], "was not found", "separate words"),
        (vec!["server", "add", "x", "--", &file], "may not be run", "Make it executable"),
        (
            [&["server", "add", "x", "--"], &broken.words()[..]].concat(),
            "the database is unreachable",
            "run its command in a terminal",
        ),
        (
            vec!["server", "add", "x", "--", "sh", "-c", "echo Usage; sleep 60"],
            "did not answer within 2 s",
            "server.start",
        ),
        (vec!["server", "add", &good.name, "--", "true"], "already exists", "another name"),
        (vec!["server", "add", " ", "--", "true"], "name must be", "1 to 512 bytes"),
        (vec!["connect", "sevrer0"], "no server named `sevrer0`", "Did you mean `server0`?"),
        (vec!["connect", "y", "--", "no-such-program"], "was not found", "Check its spelling"),
        (vec!["policy", "set", "sevrer0", &file], "no server or policy named", "Did you mean `server0`?"),
        (vec!["policy", "set", &good.name, "missing.json"], "missing.json cannot be read", "check the path"),
        (vec!["approvals", "allow", "999"], "No call waits", "approvals list"),
        (vec!["config", "set", "approval.hold", "-1"], "no value for approval.hold", "from 1 to 86400"),
        (vec!["config", "set", "hold", "1"], "no setting `hold`", "approval.hold"),
        (vec!["serve"], "already runs", "toolbooth stop"),
    ] {
        let message = booth.fail(&words);
        assert_has(&message, cause);
        assert_has(&message, fix);
    }
    assert!(booth.rows(&["server", "list"]).iter().all(|server| server["name"] != "x"));
    assert!(bystander.passes("a"));
}

#[test]
fn a_server_that_exits_at_start_tells_its_client_why() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    std::fs::write(server.folder.join("broken"), "").unwrap();
    let mut client = Client::spawn(&mut booth.connector(&server.name, "agent"), None);
    assert_has(&text(&client.request("initialize", json!({}))), "the database is unreachable");
    assert!(!client.process.wait().unwrap().success());
}

#[test]
fn removing_a_server_ends_its_connections_and_keeps_its_history() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    let pid = client.inspect("a")["pid"].as_u64().unwrap();
    booth.run(&["server", "remove", &server.name]);
    eventually("its process ends", || !is_alive(pid));
    assert_eq!((booth.rows(&["server", "list"]).len(), booth.history().len()), (0, 1));
}

#[test]
fn any_name_works_and_never_becomes_a_path() {
    let booth = Booth::started();
    let server = booth.script(&["a"], &[]);
    for name in ["../../escape", "--help", "名前 with \"quotes\""] {
        Client::spawn(booth.connector(name, "-x").arg("--").args(&server.command), None).initialize();
        let path = booth.run(&["policy", "path", "--", name]);
        assert_eq!(std::path::Path::new(&path).parent().unwrap(), booth.home.join("policies"));
    }
}

#[test]
fn text_from_an_agent_cannot_drive_the_terminal() {
    let booth = Booth::started();
    let mut client = booth.connect(&booth.add(&["a"], policy("ask", json!({}))));
    client.start("a\u{1b}[2J\nforged row", json!({"x": "\u{9b}31m\u{202e}"}), json!({}));
    let id = booth.question();
    for words in [&["approvals"][..], &["history"], &["history", "show", &id], &["history", "--json"]] {
        let shown = booth.run(words);
        assert!(
            shown.contains("forged")
                && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
                && !shown.contains("\nforged"),
            "{shown:?}"
        );
    }
}

#[test]
fn the_state_folder_is_its_owners_alone_and_connectors_cannot_control() {
    let booth = Booth::started();
    for folder in [booth.home.clone(), booth.home.join("run")] {
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
    let mut socket = std::os::unix::net::UnixStream::connect(booth.home.join("run/connect.sock")).unwrap();
    std::io::Write::write_all(&mut socket, b"{\"id\":1,\"method\":\"pause\",\"params\":{\"paused\":true}}\n").unwrap();
    assert_has(&std::io::read_to_string(socket).unwrap(), "{\"refused\":");
    assert_eq!(booth.rows(&["status"])[0]["paused"], false);
}

#[test]
fn the_demo_runs_unattended_and_leaves_nothing_behind() {
    let mut booth = Booth::stopped();
    let scratch = booth.folder("tmp");
    booth.env.insert("TMPDIR".into(), scratch.display().to_string());
    let shown = booth.run(&["demo"]);
    let count = |text: &str| {
        shown.lines().filter(|line| line.split_whitespace().collect::<Vec<_>>().join(" ").contains(text)).count()
    };
    let fates = ["fix_loop allowed ok", "fix_loop limited", "delete_note denied", "write_note unanswered"];
    assert_eq!(fates.map(count), [10, 1, 1, 1], "{shown}");
    assert_has(&shown, "Notes are never deleted by an agent. Nothing ran.");
    assert_eq!((scratch.read_dir().unwrap().count(), booth.home.exists()), (0, false));
}

#[test]
fn the_demo_server_stays_in_its_folder() {
    let booth = Booth::stopped();
    let outside = booth.file("kept");
    let mut client = Client::spawn(&mut booth.command(&["demo-server", "notes"]), None).initialize();
    std::os::unix::fs::symlink(&outside, booth.root.join("notes/link")).unwrap();
    for name in ["../file0", &outside, "link", "..", ""] {
        assert!(failed(&client.call("write_note", json!({"name": name, "text": "lost"}))), "{name}");
    }
    assert_eq!(std::fs::read_to_string(outside).unwrap(), "kept");
    assert_eq!(client.tools().len(), 8);
}
