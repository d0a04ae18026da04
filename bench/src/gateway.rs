//! The gateway that is measured: in a scratch home, with the echo server under a policy that has work to do.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::http::Session;
use crate::route::{Route, request};
use crate::stdio::Launched;

pub struct Gateway {
    program: PathBuf,
    process: Child,
    scratch: TempDir,
}

impl Gateway {
    pub fn start(program: &Path) -> Result<Self> {
        let program = program.canonicalize().with_context(|| format!("{} cannot be found", program.display()))?;
        let scratch = tempfile::tempdir()?;
        let process = command(&program, &scratch, &["serve", "--port", "0"]).stderr(Stdio::null()).spawn()?;
        let gateway = Self { program, process, scratch };
        let start = Instant::now();
        while let Err(error) = gateway.run(&["status"]) {
            ensure!(start.elapsed() < Duration::from_secs(60), "The gateway did not start. {error}");
            std::thread::sleep(Duration::from_millis(50));
        }
        gateway.run(&["server", "add", "echo", "--", &std::env::current_exe()?.to_string_lossy(), "--echo"])?;
        std::fs::write(gateway.scratch.path().join("policy.json"), policy().to_string())?;
        gateway.run(&["policy", "set", "echo", "policy.json"])?;

        let forbidden = request("tools/call", json!({"name": "echo", "arguments": {"text": "forbidden"}}));
        ensure!(gateway.connect()?.result(&forbidden)?["isError"] == true, "The policy is not in force.");
        Ok(gateway)
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn connect(&self) -> Result<Launched> {
        Launched::open(command(&self.program, &self.scratch, &["connect", "echo", "--client", "bench"]))
    }

    pub fn session(&self) -> Result<Session> {
        let grant: Value = serde_json::from_str(&self.run(&["--json", "grant", "add", "echo", "--client", "web"])?)?;
        Session::open(grant["url"].as_str().context("No URL.")?, grant["token"].as_str())
    }

    /// Waits until the history's tables have caught up with the log, as any query does.
    pub fn settle(&self) -> Result<()> {
        ensure!(!self.run(&["--json", "history", "--limit", "1"])?.is_empty(), "The history is empty.");
        Ok(())
    }

    /// The user's home folder.
    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn command(&self, words: &[&str]) -> Command {
        command(&self.program, &self.scratch, words)
    }

    pub fn run(&self, words: &[&str]) -> Result<String> {
        let done = self.command(words).output()?;
        ensure!(done.status.success(), "`{}` failed: {}", words.join(" "), String::from_utf8_lossy(&done.stderr));
        Ok(String::from_utf8(done.stdout)?)
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        if self.run(&["stop"]).is_err() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

/// It gets no display and no session bus, so it opens no app and no keychain.
fn command(program: &Path, scratch: &TempDir, words: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(words).current_dir(scratch).stdin(Stdio::null()).env_clear();
    command.envs(["PATH", "SystemRoot"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.env("HOME", scratch.path()).env("TOOLBOOTH_HOME", scratch.path().join("state"));
    command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", scratch.path().display()));
    command
}

fn policy() -> Value {
    let rule = json!({
        "deny_if": [{"conditions": [{"path": "args.text", "op": "regex", "value": "^forbidden"}]}],
        "rate_limit": {"max": 100_000_000, "window": 60},
    });
    json!({
        "version": "1",
        "default": "deny",
        "guards": {"schema": "deny", "changed_tool": "deny", "loop": "deny", "secrets": "deny", "flow": "deny"},
        "tools": {"echo": rule, "read_report": rule},
    })
}
