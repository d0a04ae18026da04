//! The lock, from the side of an agent with a shell. The desktop tests cover the app's side.

use std::path::PathBuf;

use toolbooth_tests::*;

/// The lock trusts a program by its path, so a copy of the command line under the app's name stands in for the app.
struct Locked {
    booth: Booth,
    app: PathBuf,
    server: Script,
}

impl Locked {
    fn new() -> Self {
        let booth = Booth::started();
        let server =
            booth.add(&["read", "deploy", "drop"], policy("deny", json!({"read": {}, "deploy": {"action": "ask"}})));
        let app = booth.folder("installed").join("toolbooth-desktop");
        assert!(booth.other("cp").arg(program("toolbooth")).arg(&app).status().unwrap().success());
        let locked = Self { booth, app, server };
        locked.in_app(&["lock", "on"]);
        locked
    }

    #[track_caller]
    fn in_app(&self, words: &[&str]) {
        let done = self.booth.other(&self.app).args(words).output().unwrap();
        assert!(done.status.success(), "{done:?}");
    }

    fn held(&self) -> Vec<Value> {
        self.booth.rows(&["lock"])[0]["changes"].as_array().unwrap().clone()
    }
}

#[test]
fn only_the_app_can_say_yes_or_loosen() {
    let locked = Locked::new();
    let Locked { booth, server, .. } = &locked;
    let mut client = booth.connect(server);
    let call = client.start("deploy", json!({}), json!({}));
    let (question, name, open) = (booth.question(), server.name.as_str(), booth.file(allow_all().to_string()));
    booth.run(&["pause", "--client", "agent"]);
    for words in [
        &["approvals", "allow", &question][..],
        &["history", "forget", &question],
        &["grant", "revoke", name, "--client", "agent"],
        &["lock", "off"],
        &["resume"],
        &["passes", "add", name, "deploy", "--client", "agent"],
        &["policy", "rule", name, "drop", "allow"],
        &["policy", "set", name, &open],
        &["policy", "set", "a new one", &open],
        &["server", "remove", name],
        &["server", "add", "twin", "--", "true"],
        &["grant", "add", name, "--client", "agent"],
        &["config", "set", "preset", "observe"],
    ] {
        assert_has(&booth.fail(words), "lock is on");
    }
    assert_eq!(server.ran(), 0);

    locked.in_app(&["resume"]);
    assert!(!client.passes("drop"));
    locked.in_app(&["approvals", "allow", &question]);
    assert_eq!(text(&client.reply(&call)), "done");
    locked.in_app(&["policy", "rule", name, "drop", "allow"]);
    assert!(client.passes("drop"));
}

#[test]
fn anyone_can_say_no_or_tighten() {
    let Locked { booth, server, .. } = &Locked::new();
    let mut client = booth.connect(server);
    let call = client.start("deploy", json!({}), json!({}));
    booth.run(&["approvals", "deny", &booth.question()]);
    assert!(failed(&client.reply(&call)));
    booth.run(&["policy", "rule", &server.name, "read", "limit", "--max", "1", "--window", "3600"]);
    assert_eq!([client.passes("read"), client.passes("read")], [true, false]);
    std::fs::write(booth.run(&["policy", "path", &server.name]).trim(), policy("deny", json!({})).to_string()).unwrap();
    eventually("the stricter file applies", || {
        booth.run(&["policy", "explain", &server.name, "deploy"]).contains("Decision: deny")
    });
}

#[test]
fn a_looser_file_waits_as_a_diff_also_across_a_restart() {
    let mut locked = Locked::new();
    let path = locked.booth.run(&["policy", "path", &locked.server.name]);
    std::fs::write(path.trim(), format!("{:#}", allow_all())).unwrap();
    assert_has(until("it is held", || locked.held().pop())["diff"].as_str().unwrap(), "+  \"default\": \"allow\"");
    locked.booth.stop();
    locked.booth.start();
    let mut client = locked.booth.connect(&locked.server);
    assert!(!client.passes("drop"));
    assert_has(&locked.booth.run(&["status"]), "waits in the app");

    // A tightening must not carry the waiting edit in with it.
    locked.booth.run(&["policy", "rule", &locked.server.name, "read", "deny"]);
    assert_eq!((client.passes("read"), client.passes("drop"), locked.held().len()), (false, false, 0));
}

#[test]
fn neither_a_gateway_started_elsewhere_nor_revoking_a_no_gets_round_it() {
    let Locked { booth, server, .. } = &mut Locked::new();
    let mut client = booth.connect(server);
    client.start("deploy", json!({}), json!({}));
    booth.run(&["approvals", "deny", &booth.question(), "--remember", "any"]);
    assert_has(&booth.fail(&["passes", "revoke", booth.rows(&["passes"])[0]["id"].as_str().unwrap()]), "lock is on");

    booth.stop();
    let copies = ["toolbooth", "toolbooth-desktop"].map(|name| booth.folder("elsewhere").join(name));
    for copy in &copies {
        assert!(booth.other("cp").arg(program("toolbooth")).arg(copy).status().unwrap().success());
    }
    assert!(booth.other(&copies[0]).args(["server", "list"]).output().unwrap().status.success());
    let refused = booth.other(&copies[1]).args(["lock", "off"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&refused.stderr), "lock is on");
}

#[test]
#[cfg(target_os = "linux")]
fn turning_it_on_without_a_display_says_what_that_means() {
    for (display, is_warned) in [("", true), (":99", false)] {
        let booth = Booth::started();
        let app = booth.folder("installed").join("toolbooth-desktop");
        assert!(booth.other("cp").arg(program("toolbooth")).arg(&app).status().unwrap().success());
        let variables = (!display.is_empty()).then_some(("DISPLAY", display));
        let done = booth.other(&app).args(["lock", "on"]).envs(variables).output().unwrap();
        assert!(done.status.success());
        assert_eq!(String::from_utf8_lossy(&done.stderr).contains("No display is known"), is_warned);
    }
}
