//! Stored secrets: in a real gnome-keyring on a bus of the test's own, and in files where there is no keychain.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use rustix::process::Signal;
use toolbooth_tests::*;

const TOKEN: &str = "planted-token-of-the-user";

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The bus's socket does not exist until `bus` is called.
fn booth() -> Booth {
    let mut booth = Booth::stopped();
    booth.env.insert("DBUS_SESSION_BUS_ADDRESS".into(), format!("unix:path={}/bus", booth.root.display()));
    booth.env.insert("XDG_RUNTIME_DIR".into(), booth.folder("run").display().to_string());
    booth.start();
    booth
}

/// It starts no services, so nothing can prompt for a password.
fn bus(booth: &Booth) -> Daemon {
    let rules = r#"<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>"#;
    let config =
        booth.file(format!("<busconfig><listen>{}</listen>{rules}</busconfig>", booth.env["DBUS_SESSION_BUS_ADDRESS"]));
    let bus = Daemon(
        booth.other("dbus-daemon").args(["--nofork", "--config-file", &config]).stderr(Stdio::null()).spawn().unwrap(),
    );
    eventually("the bus starts", || booth.root.join("bus").exists());
    bus
}

/// With a password, the login keyring is made or unlocked.
fn keyring(booth: &Booth, password: Option<&str>) -> Daemon {
    let mut command = booth.other("gnome-keyring-daemon");
    command.args(["--foreground", "--components=secrets"]).args(password.map(|_| "--unlock"));
    let mut daemon = Daemon(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    daemon.0.stdin.take().unwrap().write_all(password.unwrap_or_default().as_bytes()).unwrap();
    eventually("the keyring starts", || search(booth).is_some());
    daemon
}

fn search(booth: &Booth) -> Option<usize> {
    let words = "--session --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets \
                 org.freedesktop.Secret.Service.SearchItems dict:string:string:service,Toolbooth";
    let found = booth.other("dbus-send").args(words.split(' ')).output().unwrap();
    found.status.success().then(|| String::from_utf8_lossy(&found.stdout).matches("object path").count())
}

fn add_with_token(booth: &Booth) -> Script {
    let script = booth.script(&["a"], &[]);
    let variable = format!("TOKEN={TOKEN}");
    booth.run(&[&["server", "add", &script.name, "--env", &variable, "--"], &script.words()[..]].concat());
    booth.set_policy(&script.name, &allow_all());
    script
}

#[track_caller]
fn assert_has_token(booth: &Booth, script: &Script) {
    assert_has(&booth.connect(script).inspect("a")["environment"].to_string(), TOKEN);
}

/// The client has asked, and has not waited for the answer.
fn greet(booth: &Booth, script: &Script) -> (Client, Value) {
    let mut client = Client::spawn(&mut booth.connector(&script.name, "agent"), None);
    let id = client.send("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}}));
    (client, id)
}

#[test]
fn secrets_live_in_the_keychain_alone_and_go_with_their_server() {
    let mut booth = booth();
    let _daemons = (bus(&booth), keyring(&booth, Some("password")));
    let script = add_with_token(&booth);
    assert_eq!(search(&booth), Some(1));
    booth.stop();
    booth.start();
    assert_has_token(&booth, &script);
    booth.recorded("outcome", "ok");
    assert_eq!(booth.files_holding(TOKEN), [""; 0]);
    assert_has(&booth.run(&["status"]), "in the system keychain");
    let edited =
        booth.attempt(&[&["server", "edit", &script.name, "--keep", "TOKEN", "--"], &script.words()[..]].concat());
    assert_eq!((edited.status.success(), edited.stderr, search(&booth)), (true, vec![], Some(1)));
    assert_has_token(&booth, &script);
    booth.run(&["server", "remove", &script.name]);
    assert_eq!(search(&booth), Some(0));
}

#[test]
fn an_edit_while_the_keychain_is_away_changes_nothing_and_moves_no_secret_to_the_disk() {
    let booth = booth();
    let _bus = bus(&booth);
    let first = keyring(&booth, Some("password"));
    let script = add_with_token(&booth);
    drop(first);
    eventually("the keyring ends", || search(&booth).is_none());
    let edit = [&["server", "edit", &script.name, "--keep", "TOKEN", "--"], &script.words()[..]].concat();
    assert_has(&booth.fail(&edit), "cannot be reached");
    assert_eq!(booth.files_holding(TOKEN), [""; 0]);
    assert_has_token(&booth, &script);
}

#[test]
fn uninstalling_empties_the_keychain_and_keeps_the_data_until_it_can() {
    let mut booth = booth();
    let _bus = bus(&booth);
    let first = keyring(&booth, Some("password"));
    add_with_token(&booth);
    booth.stop();
    drop(first);
    eventually("the keyring ends", || search(&booth).is_none());
    assert_has(&booth.fail(&["uninstall", "--delete-data"]), "a stored secret cannot be deleted");
    assert!(booth.home.join("toolbooth.db").exists());

    let _again = keyring(&booth, Some("password"));
    assert_eq!(search(&booth), Some(1));
    booth.run(&["uninstall", "--delete-data"]);
    assert_eq!((search(&booth), booth.home.exists()), (Some(0), false));
}

#[test]
fn without_a_keychain_an_owner_only_file_serves_and_status_says_so() {
    let mut booth = booth();
    let script = add_with_token(&booth);
    // A keychain with nowhere to keep anything counts as none.
    let _daemons = (bus(&booth), keyring(&booth, None));
    add_with_token(&booth);
    booth.stop();
    booth.start();
    assert_has_token(&booth, &script);
    assert_has(&booth.run(&["status"]), "owner-only files");
    let files = booth.files_holding(TOKEN);
    let modes: Vec<_> =
        files.iter().map(|file| std::fs::metadata(file).unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600; 2], "{files:?}");

    files.iter().for_each(|file| std::fs::write(file, "{").unwrap());
    booth.stop();
    booth.start();
    assert_has(&booth.fail(&["server", "refresh", &script.name]), "is damaged");
}

#[test]
fn a_keychain_that_is_gone_or_locked_is_not_taken_for_an_empty_one() {
    let mut booth = booth();
    let _bus = bus(&booth);
    let unlocked = keyring(&booth, Some("password"));
    let script = add_with_token(&booth);
    drop(unlocked);
    booth.stop();
    booth.start();
    assert_has(&booth.fail(&["server", "refresh", &script.name]), "cannot be reached");
    // The secret cannot be read now, and still stays out of the history.
    assert!(booth.connect(&booth.add(&["a"], allow_all())).passes_with("a", json!({"note": TOKEN})));
    booth.recorded("outcome", "ok");

    let locked = keyring(&booth, None);
    let (mut client, id) = greet(&booth, &script);
    assert_has(&text(&client.reply(&id)), "Unlock it");
    let variable = format!("TOKEN={TOKEN}");
    assert_has(
        &booth.fail(&[&["server", "add", "new", "--env", &variable, "--"], &script.words()[..]].concat()),
        "Unlock it",
    );
    assert_eq!(booth.files_holding(TOKEN), [""; 0]);

    drop(locked);
    eventually("the keyring is gone", || search(&booth).is_none());
    let _unlocked = keyring(&booth, Some("password"));
    assert_has_token(&booth, &script);
}

#[test]
fn a_keychain_that_keeps_us_waiting_delays_only_its_server() {
    let mut booth = booth();
    let (_bus, keyring) = (bus(&booth), keyring(&booth, Some("password")));
    let (needy, plain) = (add_with_token(&booth), booth.add(&["a"], allow_all()));
    booth.stop();
    // As silent as behind a prompt that nobody answers.
    signal(keyring.0.id().into(), Signal::STOP);
    booth.start();
    let (mut client, id) = greet(&booth, &needy);
    assert!(booth.connect(&plain).passes("a"));
    booth.run(&["server", "refresh", &plain.name]);
    assert_has(&text(&client.reply(&id)), "may be locked");
    signal(keyring.0.id().into(), Signal::CONT);
    assert_has_token(&booth, &needy);
}
