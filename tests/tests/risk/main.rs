//! Risk records, first policies and changed tools, through the real binaries.

mod changes;
mod classify;
mod editing;
#[expect(dead_code, reason = "only part of the proxy's client is needed here")]
#[path = "../proxy/http.rs"]
mod http;
mod own_calls;
mod presets;
mod record;
mod redaction;
mod upgrades;
mod withheld;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use toolbooth_tests::*;

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

/// One tool of each category but Other.
fn shop() -> Value {
    json!([
        tool("list_orders", "Lists orders."),
        tool("create_order_draft", "Creates a draft."),
        tool("start_job", "Starts a job."),
        tool("delete_project", "Deletes a project for good."),
        tool("refund_payment", "Refunds a payment."),
    ])
}

/// A server that offers these tools, and is not registered.
fn offering(booth: &Booth, tools: Value) -> Script {
    let script = booth.script(&[], &[]);
    script.offer(tools);
    script
}

fn add(booth: &Booth, script: &Script, flags: &[&str]) {
    booth.run(&[&["server", "add", &script.name], flags, &["--"], &script.words()[..]].concat());
}

fn record_of(booth: &Booth, server: &str) -> Value {
    booth.rows(&["server", "show", server]).remove(0)
}

/// That field of each item.
fn each(items: &Value, field: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// The control socket, as the app uses it.
struct App {
    socket: BufReader<UnixStream>,
    notices: Vec<Value>,
}

impl App {
    fn subscribed(booth: &Booth) -> Self {
        let socket = UnixStream::connect(booth.home.join("run/control.sock")).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut app = Self { socket: BufReader::new(socket), notices: Vec::new() };
        app.call("subscribe", json!({}));
        app
    }

    /// The reply or the failure.
    fn call(&mut self, method: &str, params: Value) -> Value {
        writeln!(self.socket.get_mut(), "{}", json!({"id": 1, "method": method, "params": params})).unwrap();
        std::iter::repeat_with(|| self.read()).find(|message| message.get("event").is_none()).unwrap()
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.socket.read_line(&mut line).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap();
        self.notices.extend(message.get("event").filter(|event| event["kind"] == "notice").cloned());
        message
    }

    /// The body of each notice so far, once there is one that holds this text.
    fn notices_until(&mut self, text: &str) -> Vec<Value> {
        while !self.notices.iter().any(|notice| notice.to_string().contains(text)) {
            self.read();
        }
        self.notices.iter().map(|notice| notice["body"].clone()).collect()
    }
}
