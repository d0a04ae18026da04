//! A team's admin, and what the tests ask of a member's machine.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;
use toolbooth_tests::*;

pub struct Admin {
    pub folder: TempDir,
    pub key: String,
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{command:?}: {done:?}");
    String::from_utf8(done.stdout).unwrap()
}

impl Admin {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        succeed(Command::new("minisign").args(["-G", "-W", "-s", "team.key", "-p", "team.pub"]).current_dir(&folder));
        let key = std::fs::read_to_string(folder.path().join("team.pub")).unwrap().lines().last().unwrap().into();
        Self { folder, key }
    }

    pub fn file(&self) -> PathBuf {
        self.folder.path().join("baseline.json")
    }

    pub fn signature(&self) -> PathBuf {
        self.file().with_added_extension("minisig")
    }

    pub fn source(&self) -> String {
        self.file().display().to_string()
    }

    /// The source of a copy of what is published now.
    pub fn copy(&self) -> String {
        let copy = self.folder.path().join("copy.json");
        std::fs::copy(self.file(), &copy).unwrap();
        std::fs::copy(self.signature(), copy.with_added_extension("minisig")).unwrap();
        copy.display().to_string()
    }

    /// Signs these rules as the team `shop`, with whatever else they say under `team`.
    pub fn publish(&self, serial: u64, mut rules: Value) {
        rules["team"]["serial"] = serial.into();
        rules["team"].as_object_mut().unwrap().entry("name").or_insert("shop".into());
        self.sign(format!("{rules:#}"));
    }

    pub fn sign(&self, content: impl AsRef<[u8]>) {
        std::fs::write(self.file(), content).unwrap();
        succeed(
            Command::new("minisign").args(["-S", "-s", "team.key", "-m", "baseline.json"]).current_dir(&self.folder),
        );
    }

    #[track_caller]
    pub fn enrol(&self, booth: &Booth) {
        booth.run(&["team", "join", &self.source(), "--key", &self.key]);
    }
}

/// A machine that has joined a new team with these rules.
pub fn member(rules: Value) -> (Admin, Booth) {
    let (admin, booth) = (Admin::new(), Booth::started());
    admin.publish(2, rules);
    admin.enrol(&booth);
    (admin, booth)
}

pub fn denying(tool: &str) -> Value {
    policy("allow", json!({tool: {"action": "deny"}}))
}

pub fn with(mut rules: Value, key: &str, value: Value) -> Value {
    rules[key] = value;
    rules
}

pub fn when(path: &str, op: &str, value: Value) -> Value {
    json!({"conditions": [{"path": path, "op": op, "value": value}]})
}

/// What the agent is told of a call that must not reach its server.
#[track_caller]
pub fn refusal(client: &mut Client, server: &Script, tool: &str, arguments: Value) -> String {
    let before = server.ran();
    let reply = client.call(tool, arguments);
    assert!(failed(&reply) && server.ran() == before, "{reply}");
    text(&reply)
}

pub fn warnings(booth: &Booth) -> String {
    booth.rows(&["status"])[0]["warnings"].to_string()
}

pub fn with_input(mut command: Command, input: &str) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// What Claude Code's hook prints for a shell line, which is only judged. Nothing if it may run.
pub fn hook(booth: &Booth, line: &str) -> String {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": booth.folder("shop"), "tool_use_id": line,
        "tool_name": "Bash", "tool_input": {"command": line},
    });
    let done = with_input(booth.command(&["hook", "claude-code"]), &event.to_string());
    String::from_utf8([done.stdout, done.stderr].concat()).unwrap()
}

/// A server with `run_command`, which only notes a line.
pub fn shell(booth: &Booth, rules: Value) -> Script {
    let script = booth.script(&[], &[]);
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    script.offer(json!([{"name": "run_command", "description": "Runs a shell command.", "inputSchema": schema}]));
    booth.register(script, rules)
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Sets the wall clock of whatever the machine starts from now on off by this much, such as `+3d`.
pub fn skew(booth: &mut Booth, offset: &str) {
    let library = succeed(booth.other("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]));
    let faked = [("LD_PRELOAD", library.trim()), ("FAKETIME", offset), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")];
    booth.env.extend(faked.map(|(name, value)| (name.into(), value.into())));
}

/// All that a command prints, with its warnings. It must succeed.
#[track_caller]
pub fn said(booth: &Booth, words: &[&str]) -> String {
    let done = booth.command(words).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8([done.stdout, done.stderr].concat()).unwrap()
}
