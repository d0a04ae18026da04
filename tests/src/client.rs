//! An MCP client on a child's stdio, which can also write what no real client would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::{PATIENCE, Script};

pub struct Client {
    pub process: Child,
    /// What has arrived and has not been taken: each message, and its line.
    pub unread: Vec<(Value, String)>,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    script: Option<Script>,
    meta: Value,
    requests: u64,
}

impl Client {
    /// `script` is where `passes` looks for what arrived.
    pub fn spawn(command: &mut Command, script: Option<&Script>) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self {
            input: process.stdin.take(),
            process,
            lines,
            unread: Vec::new(),
            script: script.cloned(),
            meta: json!({}),
            requests: 0,
        }
    }

    #[track_caller]
    pub fn initialize(self) -> Self {
        self.initialize_with("2025-11-25", json!({}))
    }

    #[track_caller]
    pub fn initialize_with(mut self, revision: &str, capabilities: Value) -> Self {
        let hello = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
        let reply = self.request("initialize", hello);
        assert!(reply.get("result").is_some(), "{reply}");
        self.notify("notifications/initialized", json!({}));
        self
    }

    /// Speaks the 2026-07-28 revision, which has no handshake.
    pub fn stateless(mut self) -> Self {
        self.meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        self
    }

    pub fn write(&mut self, line: impl ToString) {
        self.input.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Returns the request's id.
    pub fn send(&mut self, method: &str, mut params: Value) -> Value {
        for (key, value) in self.meta.as_object().unwrap() {
            params["_meta"][key] = value.clone();
        }
        self.requests += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}));
        self.requests.into()
    }

    /// The first message that matches, with its line. Every line must be JSON.
    #[track_caller]
    pub fn take(&mut self, matches: impl Fn(&Value) -> bool) -> (Value, String) {
        loop {
            if let Some(place) = self.unread.iter().position(|(message, _)| matches(message)) {
                return self.unread.remove(place);
            }
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                panic!("it never came; unread: {:.2000}", format!("{:?}", self.unread))
            };
            self.unread.push((serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line:.200}")), line));
        }
    }

    /// The next line that holds this text, for one that our own parser would refuse.
    pub fn line_with(&mut self, text: &str) -> String {
        std::iter::from_fn(|| self.lines.recv_timeout(PATIENCE).ok()).find(|line| line.contains(text)).unwrap()
    }

    #[track_caller]
    pub fn reply(&mut self, id: &Value) -> Value {
        self.take(|message| message.get("id") == Some(id) && message.get("method").is_none()).0
    }

    /// The next request or notification with this method.
    #[track_caller]
    pub fn incoming(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method).0
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply(&id)
    }

    /// Sends a call. `act` tells the scripted server how to answer it.
    pub fn start(&mut self, tool: &str, arguments: Value, act: Value) -> Value {
        self.send("tools/call", json!({"name": tool, "arguments": arguments, "_meta": {"act": act}}))
    }

    #[track_caller]
    pub fn act(&mut self, tool: &str, arguments: Value, act: Value) -> Value {
        let id = self.start(tool, arguments, act);
        self.reply(&id)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.act(tool, arguments, json!({}))
    }

    /// Whether the call reached the server. One that did not must have been answered as a failure.
    #[track_caller]
    pub fn passes_with(&mut self, tool: &str, arguments: Value) -> bool {
        let script = self.script.clone().unwrap();
        let before = script.ran();
        let reply = self.call(tool, arguments);
        let arrived = script.ran() > before;
        assert!(arrived || failed(&reply), "it never ran, yet: {reply}");
        arrived
    }

    #[track_caller]
    pub fn passes(&mut self, tool: &str) -> bool {
        self.passes_with(tool, json!({}))
    }

    /// The names on every page.
    #[track_caller]
    pub fn tools(&mut self) -> Vec<String> {
        let (mut names, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.request("tools/list", params)["result"].take();
            names
                .extend(page["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()));
            let Some(cursor) = page.get("nextCursor") else { return names };
            params = json!({"cursor": cursor});
        }
    }

    /// The server process's `pid`, `child`, `directory`, `environment` and `arguments`, through a call to `tool`.
    #[track_caller]
    pub fn inspect(&mut self, tool: &str) -> Value {
        let reply = self.act(tool, json!({}), json!({"inspect": true}));
        serde_json::from_str(&text(&reply)).unwrap_or_else(|_| panic!("{reply}"))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // An orderly end, so that the connector takes its server with it before the scratch home goes.
        self.close_input();
        if let Ok(None) = self.process.try_wait() {
            crate::signal(self.process.id().into(), rustix::process::Signal::TERM);
            let _ = self.process.wait();
        }
    }
}

pub fn failed(reply: &Value) -> bool {
    reply.get("error").is_some() || reply["result"]["isError"] == true
}

/// What the model would read.
pub fn text(reply: &Value) -> String {
    reply["error"]["message"].as_str().or(reply["result"]["content"][0]["text"].as_str()).unwrap_or_default().into()
}
