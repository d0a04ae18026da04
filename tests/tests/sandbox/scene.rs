//! A scratch home, with a server that tries what it is told to.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use toolbooth_tests::{Booth, Client, Value, in_tests, json, text, without_hazards};

/// Every user can run it, unlike one that a version manager keeps in a home.
pub const PYTHON: &str = "/usr/bin/python3";

pub struct Scene {
    pub booth: Booth,
}

impl Deref for Scene {
    type Target = Booth;

    fn deref(&self) -> &Booth {
        &self.booth
    }
}

impl Scene {
    pub fn new() -> Self {
        Self { booth: Booth::stopped() }
    }

    pub fn path(&self, name: &str) -> String {
        self.root.join(name).display().to_string()
    }

    pub fn write(&self, name: &str, content: &str) -> String {
        let path = PathBuf::from(self.path(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self.path(name)
    }

    /// The output of a command that must succeed, and then its warnings.
    #[track_caller]
    pub fn run(&self, words: &[&str]) -> String {
        let done = self.attempt(words);
        assert!(done.status.success(), "{words:?}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8([done.stdout, done.stderr].concat()).unwrap()
    }

    /// The output of a command that must fail, and then its warnings.
    #[track_caller]
    pub fn refused(&self, words: &[&str]) -> String {
        let done = self.attempt(words);
        assert!(!done.status.success(), "{words:?} succeeded");
        String::from_utf8([done.stdout, done.stderr].concat()).unwrap()
    }

    #[track_caller]
    pub fn add(&self, name: &str, words: &[&str]) {
        self.run(&[&["server", "add", name], words].concat());
        self.run(&["policy", "set", name, &self.file(without_hazards().to_string())]);
    }

    /// Adds `probe.py` as the server `probe`, with these options. Returns its command.
    pub fn add_probe(&self, options: &[&str]) -> [String; 3] {
        let script = self.write("probe.py", &std::fs::read_to_string(in_tests("tests/sandbox/probe.py")).unwrap());
        self.add("probe", &[options, &["--", PYTHON, "-S", &script]].concat());
        [PYTHON.into(), "-S".into(), script]
    }

    #[track_caller]
    pub fn sandbox(&self, server: &str, options: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[&["--json", "server", "sandbox", server], options].concat())).unwrap()
    }

    /// As `server list` gives it.
    pub fn state(&self, server: &str) -> String {
        let listed = self.run(&["--json", "server", "list"]);
        let mut rows = listed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        rows.find(|row| row["name"] == server).unwrap()["sandbox"].as_str().unwrap().into()
    }

    pub fn blocked(&self, server: &str) -> Vec<String> {
        let sandbox = self.sandbox(server, &["--show"]);
        sandbox["blocked"].as_array().unwrap().iter().map(|one| one["host"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn client(&self, server: &str) -> Client {
        Client::spawn(&mut self.connector(server, "agent"), None).initialize()
    }
}

/// What `probe.py` says of it.
#[track_caller]
pub fn attempt(client: &mut Client, words: &[&str]) -> String {
    // Calls that look alike would be stopped as a loop.
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    text(&client.act("run_task", json!({"number": CALLS.fetch_add(1, SeqCst)}), json!(words)))
}

#[track_caller]
pub fn works(client: &mut Client, words: &[&str]) -> bool {
    let said = attempt(client, words);
    assert!(said.starts_with("worked") || said.starts_with("failed"), "{words:?} never ran: {said}");
    said.starts_with("worked")
}

/// Each as its kind and its value.
pub fn permissions(sandbox: &Value) -> Vec<String> {
    let show = |one: &Value| format!("{} {}", one["kind"].as_str().unwrap(), one["value"].as_str().unwrap());
    sandbox["permissions"].as_array().unwrap().iter().map(show).collect()
}
