//! An HTTP client that sends exactly the headers and body that it is given.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use toolbooth_tests::*;

pub const VERSION: &str = "MCP-Protocol-Version";
pub const SESSION: &str = "Mcp-Session-Id";

#[derive(Clone)]
pub struct Http {
    pub address: String,
    pub path: String,
    pub token: String,
    pub headers: Vec<(String, String)>,
}

pub fn grant(booth: &Booth, script: &Script, client: &str) -> Http {
    Http::of(&booth.rows(&["grant", "add", &script.name, "--client", client])[0])
}

pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

pub fn notice(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

/// `act` tells the scripted server how to answer.
pub fn call(id: impl Into<Value>, tool: &str, act: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": {}, "_meta": {"act": act}}))
}

pub fn hello(revision: &str) -> Value {
    request(0, "initialize", json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t"}}))
}

impl Http {
    pub fn of(issued: &Value) -> Self {
        let url = issued["url"].as_str().unwrap().strip_prefix("http://").unwrap();
        let ((address, path), token) = (url.split_at(url.find('/').unwrap()), issued["token"].as_str().unwrap());
        Self { address: address.into(), path: path.into(), token: token.into(), headers: Vec::new() }
            .with("Host", address)
            .with("Authorization", &format!("Bearer {token}"))
            .with("Content-Type", "application/json")
            .with("Accept", "application/json, text/event-stream")
    }

    pub fn without(&self, name: &str) -> Self {
        let mut changed = self.clone();
        changed.headers.retain(|(other, _)| other != name);
        changed
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        self.without(name).and(name, value)
    }

    /// Keeps a header of the same name.
    pub fn and(&self, name: &str, value: &str) -> Self {
        let mut changed = self.clone();
        changed.headers.push((name.into(), value.into()));
        changed
    }

    /// Announces a body of that length, and sends none of it.
    pub fn head(&self, method: &str, length: usize) -> Sent {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let head = format!("{method} {} HTTP/1.1\r\n{headers}Content-Length: {length}\r\n\r\n", self.path);
        stream.write_all(head.as_bytes()).unwrap();
        Sent(stream)
    }

    pub fn start(&self, body: impl ToString) -> Sent {
        let body = body.to_string();
        self.head("POST", body.len()).finish(&body)
    }

    pub fn post(&self, body: impl ToString) -> Response {
        self.start(body).response()
    }

    pub fn bare(&self, method: &str) -> Response {
        self.head(method, 0).response()
    }

    pub fn session(&self) -> Self {
        self.session_in("2025-11-25")
    }

    pub fn session_in(&self, revision: &str) -> Self {
        let mut response = self.post(hello(revision));
        assert_eq!(response.reply()["result"]["protocolVersion"], revision);
        let session = self.with(SESSION, &response.headers["mcp-session-id"]).with(VERSION, revision);
        assert_eq!(session.post(notice("notifications/initialized", json!({}))).status, 202);
        session
    }

    /// The process id of the server behind this session.
    pub fn pid(&self) -> u64 {
        let reply = self.post(call("pid", "a", json!({"inspect": true}))).reply();
        serde_json::from_str::<Value>(&text(&reply)).unwrap()["pid"].as_u64().unwrap()
    }
}

/// Dropping it hangs up.
pub struct Sent(TcpStream);

impl Sent {
    pub fn finish(mut self, body: &str) -> Self {
        // A refusal may come, and the connection close, before the body is sent.
        let _ = self.0.write_all(body.as_bytes());
        self
    }

    pub fn response(self) -> Response {
        let mut response = Response { status: 0, headers: HashMap::new(), input: BufReader::new(self.0), ended: false };
        response.status = response.line().split(' ').nth(1).unwrap().parse().unwrap();
        while let Some((name, value)) = response.line().split_once(": ") {
            response.headers.insert(name.to_lowercase(), value.into());
        }
        response
    }
}

pub struct Response {
    pub status: u16,
    pub headers: HashMap<String, String>,
    input: BufReader<TcpStream>,
    ended: bool,
}

impl Response {
    fn line(&mut self) -> String {
        let mut line = String::new();
        self.input.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.input.read_exact(&mut bytes).unwrap();
        bytes
    }

    pub fn is_stream(&self) -> bool {
        self.headers["content-type"] == "text/event-stream"
    }

    /// The next event or comment. The gateway ends each with a chunk.
    pub fn event(&mut self) -> Option<String> {
        let mut event = Vec::new();
        while !self.ended && !event.ends_with(b"\n\n") {
            let length = usize::from_str_radix(&self.line(), 16).unwrap();
            event.extend(self.bytes(length));
            self.line();
            self.ended = length == 0;
        }
        (!self.ended).then(|| String::from_utf8(event).unwrap())
    }

    /// The next message's text, or nothing once the response has ended.
    pub fn raw(&mut self) -> Option<String> {
        if !self.is_stream() {
            let length = self.headers["content-length"].parse().unwrap();
            return (!std::mem::replace(&mut self.ended, true)).then(|| String::from_utf8(self.bytes(length)).unwrap());
        }
        // Keep-alives would otherwise hide that nothing comes.
        let event = std::iter::from_fn(|| self.event()).enumerate().find(|(comments, event)| {
            assert!(*comments < 6, "only keep-alives came");
            !event.starts_with(':')
        });
        Some(event?.1.strip_prefix("event: message\ndata: ").unwrap().trim_end().into())
    }

    pub fn message(&mut self) -> Option<Value> {
        self.raw().map(|text| serde_json::from_str(&text).unwrap())
    }

    pub fn rest(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.message()).collect()
    }

    /// Its last message.
    pub fn reply(&mut self) -> Value {
        self.rest().pop().unwrap()
    }

    pub fn refusal(mut self) -> (u16, i64) {
        (self.status, self.reply()["error"]["code"].as_i64().unwrap())
    }
}
