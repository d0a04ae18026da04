//! What is timed, whichever way the calls travel. Every reply is checked, so a refusal cannot pass for speed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::echo;

pub const IN_FLIGHT: usize = 16;

/// One connection to the echo server.
pub trait Route {
    /// What a proxy puts before the names of the server's tools.
    fn prefix(&self) -> &str {
        ""
    }

    /// Sends a message that has no reply.
    fn notify(&mut self, message: &str) -> Result<()>;

    /// Sends a request, and returns its reply unparsed.
    fn exchange(&mut self, request: &str) -> Result<Vec<u8>>;

    /// Makes this many calls, `IN_FLIGHT` at a time.
    fn flood(&mut self, calls: usize) -> Result<()>;

    /// Returns the list of tools.
    fn shake_hands(&mut self) -> Result<Value> {
        let client = json!({"name": "bench", "version": "1"});
        let params = json!({"protocolVersion": echo::REVISION, "capabilities": {}, "clientInfo": client});
        self.result(&request("initialize", params))?;
        self.notify(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string())?;
        self.result(&request("tools/list", json!({})))
    }

    fn result(&mut self, request: &str) -> Result<Value> {
        result(&self.exchange(request)?)
    }

    fn round_trip(&mut self, tool: &str) -> Result<Duration> {
        let call = call(&format!("{}{tool}", self.prefix()));
        let start = Instant::now();
        let reply = self.exchange(&call)?;
        let took = start.elapsed();
        let length = succeeded(&reply)?;
        ensure!(tool == "echo" || length == echo::LARGE_BYTES, "The large result had {length} bytes.");
        Ok(took)
    }

    fn calls_a_second(&mut self, calls: usize) -> Result<f64> {
        let start = Instant::now();
        self.flood(calls)?;
        Ok(calls as f64 / start.elapsed().as_secs_f64())
    }
}

fn next_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn request(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": next_number(), "method": method, "params": params}).to_string()
}

/// No two are alike, or the loop guard would rightly stop them.
pub fn call(tool: &str) -> String {
    let text = format!("Note {} about the orders of this week", next_number());
    request("tools/call", json!({"name": tool, "arguments": {"text": text}}))
}

fn result(reply: &[u8]) -> Result<Value> {
    let mut reply: Value = serde_json::from_slice(reply)?;
    ensure!(reply["result"].is_object(), "A request failed: {reply}");
    Ok(reply["result"].take())
}

/// The length of the text that a call returned.
pub fn succeeded(reply: &[u8]) -> Result<usize> {
    let result = result(reply)?;
    ensure!(result["isError"] != true, "A call was refused: {result}");
    Ok(result["content"][0]["text"].as_str().map_or(0, str::len))
}
