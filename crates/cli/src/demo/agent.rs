//! The demo's agent. It launches `connect` for its server and `hook` for its shell, as Claude Code would.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};
use toolbooth_api::Home;

use super::setup::{git, own_command};

const CLIENT: &str = "claude-code";

pub struct Agent {
    home: Home,
    project: PathBuf,
    connector: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    requests: u64,
}

impl Agent {
    pub async fn connect(home: &Home, project: &Path) -> Result<Self> {
        let mut connector = own_command()?
            .args(["connect", "demo", "--client", CLIENT])
            .current_dir(project)
            .env(Home::VARIABLE, home.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (input, output) =
            connector.stdin.take().zip(connector.stdout.take()).context("the connector has no pipes")?;
        let mut agent = Self {
            home: home.clone(),
            project: project.into(),
            connector,
            input,
            output: BufReader::new(output).lines(),
            requests: 0,
        };
        let identity = json!({"name": "demo-agent", "version": "1"});
        agent
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": identity}))
            .await?;
        agent.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await?;
        Ok(agent)
    }

    /// Whether the call succeeded, and what the model would read.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<(bool, String)> {
        if let Some(why) = self.hook("PreToolUse", &format!("mcp__demo__{tool}"), &arguments).await? {
            return Ok((false, why));
        }
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments})).await?;
        Ok((result["isError"] != true, result["content"][0]["text"].as_str().unwrap_or_default().into()))
    }

    /// As `call`, for git with these words in the agent's own shell.
    pub async fn git(&mut self, words: &str) -> Result<(bool, String)> {
        let arguments = json!({"command": format!("git {words}")});
        if let Some(why) = self.hook("PreToolUse", "Bash", &arguments).await? {
            return Ok((false, why));
        }
        let has_worked = git(&self.project, words).await;
        self.hook(if has_worked { "PostToolUse" } else { "PostToolUseFailure" }, "Bash", &arguments).await?;
        Ok((true, if has_worked { "Done." } else { "It failed." }.into()))
    }

    /// The reason, if the hook denies the call.
    async fn hook(&self, event: &str, tool: &str, arguments: &Value) -> Result<Option<String>> {
        let event = json!({
            "hook_event_name": event, "session_id": "demo", "cwd": self.project, "tool_name": tool, "tool_input": arguments,
        });
        let mut hook = own_command()?
            .args(["hook", CLIENT])
            .env(Home::VARIABLE, self.home.path())
            .env("CLAUDE_PROJECT_DIR", &self.project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        hook.stdin.take().context("the hook has no input")?.write_all(event.to_string().as_bytes()).await?;
        let done = hook.wait_with_output().await?;
        anyhow::ensure!(done.status.success(), "The hook failed.");
        let reply: Value = serde_json::from_slice(&done.stdout).unwrap_or_default();
        Ok(reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().map(Into::into))
    }

    pub async fn leave(mut self) -> Result<()> {
        drop(self.input);
        Ok(self.connector.wait().await.map(drop)?)
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params})).await?;
        loop {
            let mut message: Value =
                serde_json::from_str(&self.output.next_line().await?.context("The connector ended.")?)?;
            if message["id"] == self.requests {
                return message
                    .get_mut("result")
                    .map(Value::take)
                    .with_context(|| format!("{method} failed: {}", message["error"]));
            }
        }
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        Ok(self.input.write_all(format!("{message}\n").as_bytes()).await?)
    }
}
