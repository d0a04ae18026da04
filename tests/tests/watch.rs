//! `approvals watch` and other questions, on a real terminal.

use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use toolbooth_tests::*;

const PROMPT: &str = "show or skip > ";

struct Terminal {
    process: Child,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen has been waited for.
    read: usize,
}

impl Terminal {
    fn watching(booth: &Booth) -> Self {
        Self::running(booth, &["approvals", "watch"])
    }

    fn running(booth: &Booth, words: &[&str]) -> Self {
        let mut command = booth.other("python3");
        command.args(["-c", "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"]);
        command.arg(program("toolbooth")).args(words).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut terminal = Self { process: command.spawn().unwrap(), screen: Arc::default(), read: 0 };
        let (output, screen) =
            (std::io::BufReader::new(terminal.process.stdout.take().unwrap()), terminal.screen.clone());
        std::thread::spawn(move || {
            output.bytes().map_while(Result::ok).for_each(|byte| screen.lock().unwrap().push(byte))
        });
        terminal
    }

    fn press(&mut self, keys: &str) {
        self.process.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// What has appeared since the last time, up to this text.
    #[track_caller]
    fn sees(&mut self, text: &str) -> String {
        let shown = until(text, || {
            let new = String::from_utf8(self.screen.lock().unwrap()[self.read..].to_vec()).ok()?;
            Some(new[..new.find(text)? + text.len()].to_owned())
        });
        self.read += shown.len();
        shown
    }

    #[track_caller]
    fn answers(&mut self, line: &str, reply: &str) {
        self.press(&format!("{line}\r"));
        self.sees(reply);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // That hangs the terminal up.
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("screen:\n{}", String::from_utf8_lossy(&self.screen.lock().unwrap()));
        }
    }
}

fn asking() -> (Booth, Script, Client) {
    let booth = Booth::started();
    let server = booth.add(&["deploy"], policy("ask", json!({})));
    let client = booth.connect(&server);
    (booth, server, client)
}

#[test]
fn it_asks_in_the_prompts_words_and_takes_scopes_durations_and_notes() {
    let (booth, server, mut client) = asking();
    let mut terminal = Terminal::watching(&booth);
    let call = client.start("deploy", json!({"to": "production"}), json!({}));
    let (shown, question) = (terminal.sees(PROMPT), booth.rows(&["approvals"]).remove(0));
    let scopes = question["scopes"].as_array().unwrap().iter().flat_map(|scope| [&scope["label"], &scope["covers"]]);
    for words in scopes.chain([&question["reasons"][0], &question["preview"]["headline"]]) {
        assert_has(&shown, words.as_str().unwrap());
    }
    for part in ["production", "15m: for 15 minutes", "connection: for this connection"] {
        assert_has(&shown, part);
    }
    for (line, fix) in
        [("", "no answer"), ("y", "whole word"), ("allow any", "both"), ("allow folder today", "not among")]
    {
        terminal.answers(line, fix);
    }
    terminal.answers("deny use staging", "needs a colon");
    terminal.answers("deny: Use staging: it is safe.", "Denied.");
    assert_has(&text(&client.reply(&call)), "Use staging: it is safe.");
    assert_eq!(server.ran(), 0);

    let calls = [0; 3].map(|_| client.start("deploy", json!({}), json!({})));
    eventually("all three wait", || booth.rows(&["approvals"]).first().is_some_and(|one| one["waiting"] == 3));
    terminal.sees(PROMPT);
    terminal.answers("show", PROMPT);
    terminal.answers("allow", "Allowed.");
    assert_has(&terminal.sees(PROMPT), "2 identical calls");
    terminal.answers("allow all", "Allowed.");
    assert!(calls.iter().all(|call| !failed(&client.reply(call))));

    client.start("deploy", json!({"to": "first"}), json!({}));
    terminal.sees(PROMPT);
    client.start("deploy", json!({"to": "second"}), json!({}));
    terminal.answers("skip", "second");
    terminal.sees(PROMPT);
    terminal.answers("no, use staging", "needs a colon");
    terminal.sees(PROMPT);
    terminal.answers("Allow any today", "Allowed.");
    eventually("the pass settles the skipped one too", || server.ran() == 5);
    assert!(client.passes_with("deploy", json!({"to": "third"})));
    terminal.press("\u{4}");
    assert!(terminal.process.wait().unwrap().success());
}

#[test]
fn what_was_typed_before_a_question_appeared_never_answers_it() {
    let (booth, server, mut client) = asking();
    let mut terminal = Terminal::watching(&booth);
    terminal.sees("Waiting for questions.");
    // A whole line, and one that lacks only its Enter.
    terminal.press("allow\rallow");
    terminal.sees("allow\r\nallow");
    client.start("deploy", json!({"n": 1}), json!({}));
    terminal.sees(PROMPT);
    terminal.answers("", "no answer");

    // The user is typing a yes when its question makes way for the next.
    terminal.press("allow");
    terminal.sees("> allow");
    client.start("deploy", json!({"n": 2}), json!({}));
    client.start("deploy", json!({"n": 3}), json!({}));
    eventually("three are open", || booth.rows(&["approvals"]).len() == 3);
    booth.run(&["approvals", "deny", &booth.question()]);
    terminal.sees("answered elsewhere");
    terminal.sees(PROMPT);
    terminal.answers("", "no answer");
    assert_eq!(server.ran(), 0);

    terminal.press("allow\rallow\rallow\r");
    assert_has(&terminal.sees(r#"{"n":3}"#), "Allowed.");
    terminal.sees(PROMPT);
    terminal.answers("deny", "Denied.");
    eventually("only the second has run", || server.received(r#""n":2"#).len() == 1 && server.ran() == 1);
}

#[test]
fn an_agents_text_stays_text() {
    let booth = Booth::started();
    let forged = "\u{1b}[2J\u{1b}]52;c;eA==\u{7}\u{9b}1A\u{202e}\r\nAllowed.\r";
    let server = booth.add(&["run_command"], policy("ask", json!({})));
    let (mut client, mut terminal) = (booth.connect_as(&server, forged), Terminal::watching(&booth));
    client.start("run_command", json!({"command": format!("echo '{forged}'"), forged: "x".repeat(5000)}), json!({}));
    let short = terminal.sees(PROMPT);
    assert_has(&short, "Not all is shown.");
    terminal.press("show\r");
    let whole = terminal.sees(PROMPT);
    assert_has(&whole, &"x".repeat(5000));
    assert_has(&whole, "\\u{1b}[2J");
    for line in (short + &whole).split("\r\n") {
        assert!(!line.contains(|letter: char| letter.is_control() || letter == '\u{202e}'), "{line:?}");
        assert!(!line.trim_start().starts_with("Allowed."), "{line:?}");
    }
}

#[test]
fn under_the_lock_a_no_counts_and_a_yes_needs_the_app() {
    let (booth, server, mut client) = asking();
    booth.lock();
    let mut terminal = Terminal::watching(&booth);
    terminal.sees("The lock is on. A no counts from here");
    let call = client.start("deploy", json!({}), json!({}));
    terminal.sees(PROMPT);
    terminal.answers("allow", "Your answer did not count.");
    assert_has(&terminal.sees(PROMPT), "lock is on");
    terminal.answers("deny", "Denied.");
    assert!(failed(&client.reply(&call)) && server.ran() == 0);
}

#[test]
fn it_outlasts_a_restart_and_undoes_no_stop() {
    let (mut booth, server, mut client) = asking();
    let mut terminal = Terminal::watching(&booth);
    terminal.sees("Waiting for questions.");
    booth.stop();
    terminal.sees("The gateway has stopped.");
    booth.fail(&["status"]);
    booth.start();
    let call = client.start("deploy", json!({}), json!({}));
    terminal.sees(PROMPT);
    terminal.answers("yes", "Allowed.");
    assert!(!failed(&client.reply(&call)) && server.ran() == 1);
}

#[test]
fn it_is_not_for_scripts_or_agents() {
    let booth = Booth::started();
    assert_has(&booth.fail(&["approvals", "watch"]), "needs a terminal");
    let mut client = booth.connect(&booth.add(&["run_command"], allow_all()));
    booth.run(&["away"]);
    let mut runs = |line: &str| client.passes_with("run_command", json!({"command": line}));
    assert!(runs("toolbooth approvals list"));
    assert!(
        !runs("toolbooth approvals watch") && !runs("yes allow | script -qc 'toolbooth approvals watch' /dev/null")
    );
}

#[test]
fn an_import_shows_its_question_before_it_waits_for_the_answer() {
    let booth = Booth::started();
    let file = booth.file(json!({"toolbooth": 1, "settings": {"history.days": "1"}}).to_string());
    for (answer, reply, days) in [("", "Nothing was imported.", "90\n"), ("y", "Imported.", "1\n")] {
        let mut terminal = Terminal::running(&booth, &["import", &file]);
        assert_has(&terminal.sees("[y/N] "), "1, in place of 90");
        terminal.answers(answer, reply);
        assert_eq!(booth.run(&["config", "get", "history.days"]), days);
    }
}
