//! A stdio server that does as little as it can, so that what is measured is the way to it.

use std::io::{BufRead, Write};

use anyhow::Result;
use serde_json::{Value, json};

pub const REVISION: &str = "2025-11-25";
pub const LARGE_BYTES: usize = 5_000_000;

pub fn serve() -> Result<()> {
    let mut output = std::io::stdout().lock();
    let mut large = None;
    for line in std::io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let (Some(id), params) = (request.get("id"), &request["params"]) else { continue };
        let small;
        let result = match (request["method"].as_str(), params["name"].as_str()) {
            (Some("tools/call"), Some("read_report")) => large.get_or_insert_with(|| content(&report()).to_string()),
            (method, _) => {
                small = answer(method, params).to_string();
                &small
            }
        };
        output.write_all(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{result}}}\n").as_bytes())?;
    }
    Ok(())
}

fn answer(method: Option<&str>, params: &Value) -> Value {
    let tool = |name: &str, description: &str| {
        let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]});
        json!({"name": name, "description": description, "inputSchema": schema})
    };
    match method {
        Some("initialize") => json!({
            "protocolVersion": REVISION,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "echo", "version": "1"},
        }),
        Some("tools/list") => {
            json!({"tools": [tool("echo", "Returns the text."), tool("read_report", "Reads a long report.")]})
        }
        Some("tools/call") => content(params["arguments"]["text"].as_str().unwrap_or_default()),
        _ => json!({}),
    }
}

fn content(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// Lines that differ and need escapes, as a real file's do.
fn report() -> String {
    let lines = (0u64..).map(|row| format!("Order {row} of \"{}\" left the warehouse on time.\n", row * 7919 % 10_007));
    lines.flat_map(String::into_bytes).take(LARGE_BYTES).map(char::from).collect()
}
