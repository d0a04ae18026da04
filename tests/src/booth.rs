//! A gateway in a scratch home, with no display and no keychain unless a test provides them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Client, Script, eventually, program, until};

pub struct Booth {
    /// The user's home folder.
    pub root: PathBuf,
    /// The state folder.
    pub home: PathBuf,
    /// The whole environment of every process that it starts.
    pub env: BTreeMap<String, String>,
    gateway: Option<Child>,
    names: Cell<usize>,
    _scratch: TempDir,
}

impl Booth {
    pub fn started() -> Self {
        let mut booth = Self::stopped();
        booth.start();
        booth
    }

    pub fn stopped() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let home = root.join("state");
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            // Without this, a gateway would find the keychain of whoever runs the tests.
            ("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", root.display())),
            ("HOME", root.display().to_string()),
            ("TOOLBOOTH_HOME", home.display().to_string()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self { root, home, env, gateway: None, names: Cell::new(0), _scratch: scratch }
    }

    pub fn start(&mut self) {
        self.start_with(&["--port", "0"]);
    }

    pub fn start_with(&mut self, flags: &[&str]) {
        let log = std::fs::File::options().create(true).append(true).open(self.root.join("gateway.log")).unwrap();
        self.gateway = Some(self.command(&["serve"]).args(flags).stderr(log).spawn().unwrap());
        eventually("the gateway starts", || self.attempt(&["status"]).status.success());
    }

    pub fn stop(&mut self) {
        self.run(&["stop"]);
        self.gateway.take().map(|mut gateway| gateway.wait());
    }

    /// `kill -9`, of the gateway that `start` started.
    pub fn kill(&mut self) {
        let mut gateway = self.gateway.take().unwrap();
        gateway.kill().unwrap();
        gateway.wait().unwrap();
    }

    /// `toolbooth`, with these words.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = self.other(program("toolbooth"));
        command.args(words);
        command
    }

    /// Any program, in the same surroundings.
    pub fn other(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    pub fn attempt(&self, words: &[&str]) -> Output {
        self.command(words).output().unwrap()
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, words: &[&str]) -> String {
        let done = self.attempt(words);
        assert!(done.status.success(), "{words:?}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    /// The message of a command that must fail.
    #[track_caller]
    pub fn fail(&self, words: &[&str]) -> String {
        let done = self.attempt(words);
        assert_eq!(done.status.code(), Some(1), "{words:?}: {done:?}");
        String::from_utf8(done.stderr).unwrap()
    }

    #[track_caller]
    pub fn rows(&self, words: &[&str]) -> Vec<Value> {
        self.run(&[&["--json"], words].concat()).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn fresh(&self, stem: &str) -> String {
        format!("{stem}{}", self.names.replace(self.names.get() + 1))
    }

    /// A new file's path.
    pub fn file(&self, content: impl AsRef<[u8]>) -> String {
        let path = self.root.join(self.fresh("file"));
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        std::fs::create_dir_all(self.root.join(name)).unwrap();
        self.root.join(name)
    }

    /// A scripted server that is not registered. See `src/bin/scripted-server.rs` for its flags.
    pub fn script(&self, tools: &[&str], flags: &[&str]) -> Script {
        let name = self.fresh("server");
        Script::new(name.clone(), self.folder(&name), tools, flags)
    }

    /// A scripted server, registered under this policy.
    #[track_caller]
    pub fn add(&self, tools: &[&str], policy: Value) -> Script {
        self.register(self.script(tools, &[]), policy)
    }

    #[track_caller]
    pub fn register(&self, script: Script, policy: Value) -> Script {
        self.run(&[&["server", "add", &script.name, "--"], &script.words()[..]].concat());
        self.set_policy(&script.name, &policy);
        script
    }

    #[track_caller]
    pub fn set_policy(&self, name: &str, policy: &Value) {
        self.run(&["policy", "set", name, &self.file(format!("{policy:#}"))]);
    }

    /// Turns the lock on. It trusts a program by its path, so a copy of the command line stands in for the app.
    pub fn lock(&self) -> PathBuf {
        let app = self.folder("installed").join("toolbooth-desktop");
        assert!(self.other("cp").arg(program("toolbooth")).arg(&app).status().unwrap().success());
        assert!(self.other(&app).args(["lock", "on"]).output().unwrap().status.success());
        app
    }

    /// `connect`, for a test that sets more on it.
    pub fn connector(&self, server: &str, client: &str) -> Command {
        self.command(&["connect", server, "--client", client])
    }

    /// A client that has shaken hands with the script through `connect`.
    #[track_caller]
    pub fn connect(&self, script: &Script) -> Client {
        self.connect_as(script, "agent")
    }

    #[track_caller]
    pub fn connect_as(&self, script: &Script, client: &str) -> Client {
        Client::spawn(&mut self.connector(&script.name, client), Some(script)).initialize()
    }

    /// The id of the oldest question, once there is one.
    #[track_caller]
    pub fn question(&self) -> String {
        until("a question is asked", || self.rows(&["approvals", "list"]).first().map(|row| row["id"].to_string()))
    }

    /// Newest first.
    pub fn history(&self) -> Vec<Value> {
        self.rows(&["history", "--limit", "100000"])
    }

    /// Waits until the newest call has this value in that field.
    #[track_caller]
    pub fn recorded(&self, field: &str, value: &str) {
        eventually(&format!("the newest call's {field} is {value}"), || {
            self.history().first().is_some_and(|call| call[field] == value)
        });
    }

    /// The names of the state files and logs that hold this text.
    pub fn files_holding(&self, text: &str) -> Vec<String> {
        let found = self
            .other("grep")
            .args(["-rlaF", "-D", "skip", "--", text])
            .arg(&self.home)
            .arg(self.root.join("gateway.log"))
            .output()
            .unwrap();
        // It exits with 1 if it finds nothing. A file that goes while it looks, as a draft does, holds nothing.
        let complaints = String::from_utf8_lossy(&found.stderr);
        let has_looked =
            self.home.is_dir() && complaints.lines().all(|line| line.ends_with("No such file or directory"));
        assert!(found.status.code().is_some() && has_looked, "grep failed: {complaints}");
        String::from_utf8(found.stdout).unwrap().lines().map(String::from).collect()
    }
}

impl Drop for Booth {
    fn drop(&mut self) {
        // This also reaches a gateway that a connector or a command started.
        self.attempt(&["stop"]);
        if self.gateway.is_some() {
            self.kill();
        }
        if std::thread::panicking() {
            eprintln!("gateway log:\n{}", std::fs::read_to_string(self.root.join("gateway.log")).unwrap_or_default());
        }
    }
}
