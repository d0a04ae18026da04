//! `server edit`, `server disable` and `server enable`.

use super::*;

#[test]
fn a_disabled_server_has_no_tools_and_gets_no_calls_even_when_observed() {
    let mut booth = Booth::started();
    let script = booth.add(&["a"], json!({"version": "1", "default": "allow", "mode": "observe"}));
    let mut client = booth.connect(&script);
    assert_eq!(client.tools(), ["a"]);
    booth.run(&["server", "disable", &script.name]);
    client.incoming("notifications/tools/list_changed");
    assert!(client.tools().is_empty() && !client.passes("a"));
    drop(client);
    booth.kill();
    booth.start();
    let mut client = booth.connect(&script);
    assert!(!client.passes("a"));
    booth.run(&["server", "enable", &script.name]);
    assert!(client.tools() == ["a"] && client.passes("a"));
}

#[test]
fn an_edit_changes_the_launch_and_keeps_the_policy_and_the_named_secrets() {
    let mut booth = Booth::started();
    let (old, new) = (booth.script(&["a"], &[]), booth.script(&["a", "b"], &[]));
    add(&booth, &old, &["--env", "KEPT=1", "--env", "DROPPED=2"]);
    booth.set_policy(&old.name, &json!({"version": "1", "default": "allow", "guards": {"changed_tool": "deny"}}));
    let mut client = booth.connect(&old);
    let edit = |flags: &[&'static str]| [&["server", "edit", &old.name], flags, &["--"], &new.words()[..]].concat();
    assert_has(&booth.fail(&edit(&["--keep", "MISSPELT"])), "MISSPELT");
    let pid = client.inspect("a")["pid"].as_u64().unwrap();

    booth.run(&edit(&["--keep", "KEPT", "--env", "ADDED=3"]));
    eventually("the old process ends", || !is_alive(pid));
    drop(client);
    booth.kill();
    booth.start();
    let mut client = Client::spawn(&mut booth.connector(&old.name, "agent"), Some(&new)).initialize();
    let environment = &client.inspect("a")["environment"];
    assert_eq!(json!([environment["KEPT"], environment["DROPPED"], environment["ADDED"]]), json!(["1", null, "3"]));
    assert_eq!((new.ran(), client.passes("b")), (1, false));
}

#[test]
fn a_hidden_part_of_a_command_survives_an_edit_or_is_asked_for() {
    let booth = Booth::started();
    let script = booth.register(booth.script(&["a"], &["--api-key", "correct-horse-battery"]), allow_all());
    let shown = booth.rows(&["server", "list"]).remove(0);
    let shown: Vec<_> =
        shown["launch"]["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let edit = [&["server", "edit", &script.name, "--env", "A=1", "--"], &shown[..]].concat();
    assert_has(&booth.fail(&[&edit[..], &["--more"]].concat()), "placeholder");
    booth.run(&edit);
    assert_eq!(booth.connect(&script).inspect("a")["arguments"][1], "correct-horse-battery");
}

#[test]
fn a_stored_header_does_not_follow_an_edit_to_another_address() {
    let booth = Booth::started();
    // Ports of our own, so that whatever was sent would show.
    let [one, other] = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [old, new] = [&one, &other].map(|port| format!("http://{}/mcp", port.local_addr().unwrap()));
    booth.run(&["server", "add", "far", "--no-check", "--url", &old, "--header", "X-Key: 12345678"]);
    assert_has(&booth.fail(&["server", "edit", "far", "--keep", "X-Key", "--url", &new]), "Give its value");
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
    assert_eq!(
        booth.rows(&["server", "list"])[0]["launch"],
        json!({"kind": "remote", "url": old, "headers": ["X-Key"]})
    );
}
