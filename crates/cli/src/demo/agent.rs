//! The demo's MCP client, which launches `connect` as any client would.

use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};
use toolbooth_api::Home;

pub struct Agent {
    connector: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    requests: u64,
}

impl Agent {
    pub async fn connect(home: &Home) -> Result<Self> {
        let mut connector = super::own_command()?
            .args(["connect", "demo", "--client", "demo-agent"])
            .env(Home::VARIABLE, home.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (input, output) =
            connector.stdin.take().zip(connector.stdout.take()).context("the connector has no pipes")?;
        let mut agent = Self { connector, input, output: BufReader::new(output).lines(), requests: 0 };
        let identity = json!({"name": "demo-agent", "version": "1"});
        agent
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": identity}))
            .await?;
        agent.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await?;
        Ok(agent)
    }

    /// Whether the call succeeded, and what the model would read.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<(bool, String)> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments})).await?;
        Ok((result["isError"] != true, result["content"][0]["text"].as_str().unwrap_or_default().into()))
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
