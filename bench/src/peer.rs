//! The proxy that Toolbooth is compared with: `mcp-proxy`, which has no policy and keeps no history.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::json;
use tempfile::TempDir;

use crate::http::Session;

pub struct Peer {
    process: Child,
    port: u16,
    _scratch: TempDir,
}

impl Peer {
    pub fn start(program: &Path) -> Result<Self> {
        // It cannot choose a port and report it, so it gets one that was free a moment ago.
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let server = json!(std::env::current_exe()?);
        let settings = format!(
            r#"
            [proxy]
            name = "bench"
            [proxy.listen]
            host = "127.0.0.1"
            port = {port}
            [[backends]]
            name = "server"
            transport = "stdio"
            command = {server}
            args = ["--echo"]
            [observability]
            audit = false
            log_level = "error"
            "#
        );
        let scratch = tempfile::tempdir()?;
        let file = scratch.path().join("peer.toml");
        std::fs::write(&file, settings)?;
        let process = Command::new(program).arg("--config").arg(file).stdin(Stdio::null()).spawn();
        let process = process.with_context(|| format!("{} cannot be started", program.display()))?;
        Ok(Self { process, port, _scratch: scratch })
    }

    /// Waits for the peer to listen.
    pub fn session(&self) -> Result<Session> {
        let start = Instant::now();
        loop {
            match Session::open(&format!("http://127.0.0.1:{}/", self.port), None) {
                Ok(session) => return Ok(session),
                Err(error) if start.elapsed() > Duration::from_secs(20) => bail!("The peer does not answer. {error}"),
                Err(_) => std::thread::sleep(Duration::from_millis(50)),
            }
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Its server ends with its input.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
