//! A change that is cut short leaves the old state or the new one, and a server never starts without its secrets.

use std::process::Stdio;

use rustix::process::Signal;

use super::*;

/// Kills the gateway while the command waits for the database, once `has_begun`, and starts another.
fn cut_short(booth: &mut Booth, words: &[&str], has_begun: impl Fn(&Booth) -> bool) {
    let other = rusqlite::Connection::open(booth.home.join("toolbooth.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut command = booth.command(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the change begins", || has_begun(booth) || command.try_wait().unwrap().is_some());
    booth.kill();
    assert!(!command.wait().unwrap().success());
    drop(other);
    booth.start();
}

fn secret_files(booth: &Booth, text: &str) -> Vec<String> {
    booth.files_holding(text).into_iter().filter(|file| file.contains("/secrets/")).collect()
}

fn token(booth: &Booth, script: &Script) -> Value {
    connect(booth, "db", script).inspect("a")["environment"]["TOKEN"].take()
}

#[test]
fn an_edit_leaves_the_old_secrets_with_the_old_command_or_the_new_with_the_new() {
    let mut booth = booth();
    let [old, new] = [(); 2].map(|()| booth.script(&["a"], &[]));
    assert_has(&add(&booth, "db", &old, &["--env", "TOKEN=old-token"]), "No keychain was found");
    booth.set_policy("db", &allow_all());
    let edit = [&["server", "edit", "db", "--env", "TOKEN=new-token", "--"], &new.words()[..]].concat();
    cut_short(&mut booth, &edit, |booth| !secret_files(booth, "new-token").is_empty());
    assert_eq!((token(&booth, &old), old.ran()), ("old-token".into(), 1));
    eventually("the new secrets go", || secret_files(&booth, "new-token").is_empty());

    // As if it were killed one step later, before the old secrets were removed.
    let file = secret_files(&booth, "old-token").remove(0);
    let content = fs::read(&file).unwrap();
    assert_has(&warnings(&booth, &edit), "No keychain was found");
    assert_eq!(secret_files(&booth, "old-token"), [""; 0]);
    booth.kill();
    fs::write(booth.home.join("secrets/.tmpDRAFT"), &content).unwrap();
    fs::write(&file, content).unwrap();
    booth.start();
    assert_eq!((token(&booth, &new), new.ran()), ("new-token".into(), 1));
    eventually("the old secrets go", || secret_files(&booth, "old-token").is_empty());
}

#[test]
fn entries_are_put_back_if_their_server_did_not_change() {
    let mut booth = booth();
    let [db, copy] = [(); 2].map(|()| booth.script(&["a"], &[]));
    let servers = json!({"db": entry(&db, json!({})), "copy": entry(&copy, json!({}))});
    let files = [CURSOR, GEMINI].map(|place| write(&booth, place, servers.clone()));
    let direct = read(&files[0]);
    booth.run(&["clients", "protect"]);
    let (before, listed) = (files.each_ref().map(|file| read(file)), booth.rows(&["server", "list"]));
    let edit = [&["server", "edit", "copy", "--"], &db.words()[..]].concat();
    for words in [&edit[..], &["server", "remove", "copy"], &["clients", "merge", "copy", "db"]] {
        cut_short(&mut booth, words, |_| read(&files[0]) != before[0]);
        assert_eq!(files.each_ref().map(|file| read(file)), before, "{words:?}");
        assert_eq!(booth.rows(&["server", "list"]), listed, "{words:?}");
    }
    booth.run(&["clients", "restore"]);
    assert_eq!(read(&files[0]), direct);
}

#[test]
fn an_add_that_is_cut_short_leaves_neither_a_server_nor_a_policy() {
    let mut booth = booth();
    let script = booth.script(&["a"], &[]);
    let words = [&["server", "add", "db", "--"], &script.words()[..]].concat();
    cut_short(&mut booth, &words, |booth| booth.home.join("policies").read_dir().unwrap().count() > 2);
    assert_eq!(
        (booth.rows(&["server", "list"]), booth.rows(&["policy", "list"]).len()),
        (vec![], 2),
        "only `@all` and `@builtin` are left"
    );
}

#[test]
fn protecting_that_was_cut_short_is_finished_without_a_twin() {
    let mut booth = booth();
    let (script, silent) = (booth.script(&["a"], &[]), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/mcp", silent.local_addr().unwrap());
    let path = write(&booth, CURSOR, json!({"db": entry(&script, json!({"URL": "test"})), "web": {"url": url}}));
    let before = read(&path);
    let mut command = booth.command(&["clients", "protect"]).stderr(Stdio::null()).spawn().unwrap();
    eventually("the local server is registered", || server(&booth, "db").is_object());
    booth.kill();
    command.wait().unwrap();
    drop(silent);
    booth.start();
    assert_eq!((read(&path), &server(&booth, "db")["bypassed_by"]), (before, &json!(["Cursor"])));
    booth.run(&["clients", "protect"]);
    assert_eq!((booth.rows(&["server", "list"]).len(), &entries_in(&path)["db"]["args"][1]), (1, &json!("db")));
}

#[test]
fn ctrl_c_calls_an_add_off() {
    let booth = booth();
    let script = booth.script(&["a"], &[]);
    let wait = r#"echo $$ > pid.new; mv pid.new pid; until [ -e go ]; do sleep 0.1; done; exec "$@""#;
    let words =
        [&["server", "add", "db", "--env", "TOKEN=planted-token", "--", "sh", "-c", wait, "sh"], &script.words()[..]];
    let command = booth.command(&words.concat()).stderr(Stdio::piped()).spawn().unwrap();
    let pid: u64 = until("the server starts", || fs::read_to_string(booth.root.join("pid")).ok()?.trim().parse().ok());
    signal(command.id().into(), Signal::INT);
    assert_has(&String::from_utf8(command.wait_with_output().unwrap().stderr).unwrap(), "cancelled");
    fs::write(booth.root.join("go"), "").unwrap();
    eventually("the server ends", || !is_alive(pid));
    assert_eq!((booth.rows(&["server", "list"]), booth.files_holding("planted-token")), (vec![], vec![]));
}

#[test]
fn a_server_whose_secrets_are_missing_does_not_start_until_they_are_given_again() {
    let mut booth = booth();
    let (script, port) = (booth.script(&["a"], &[]), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/mcp", port.local_addr().unwrap());
    add(&booth, "db", &script, &["--no-check", "--env", "TOKEN=first-token"]);
    booth.set_policy("db", &allow_all());
    booth.run(&["server", "add", "web", "--no-check", "--url", &url, "--header", "X-Key: first-token"]);
    booth.run(&["server", "add", "keyed", "--no-check", "--url", &format!("{url}?apiKey=first-token")]);
    booth.stop();
    secret_files(&booth, "first-token").iter().for_each(|file| fs::remove_file(file).unwrap());
    booth.start();
    for (name, missing) in [("db", "`TOKEN`"), ("web", "`X-Key`"), ("keyed", "the key in its URL")] {
        assert_has(&refusal(&booth, name), &format!("are missing: {missing}"));
        assert_has(&booth.fail(&["server", "refresh", name]), "are missing");
    }
    port.set_nonblocking(true).unwrap();
    assert!(port.accept().is_err() && script.received("").is_empty());

    let edit = [&["server", "edit", "db", "--env", "TOKEN=second-token", "--"], &script.words()[..]].concat();
    booth.run(&edit);
    booth.stop();
    fs::write(secret_files(&booth, "second-token").remove(0), "{").unwrap();
    booth.start();
    assert_has(&refusal(&booth, "db"), "is damaged");
    booth.run(&edit);
    assert_eq!(token(&booth, &script), "second-token");
}
