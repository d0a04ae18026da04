//! A stdio MCP server that writes down every line before it acts on it: `scripted-server FOLDER [FLAG…]`.
//!
//! Flags: `--paged` lists two tools a page; `--noisy` prints to stdout and floods stderr; `--stubborn` outlives its
//! input, and has a child that ignores SIGTERM; `--endless` repeats its cursor. A file `broken` in the folder makes
//! it exit at start, with that file's text on stderr; a file `instructions` is given in its handshake. It speaks
//! whichever era a request does.
//!
//! A request's `_meta.act` says how to answer, in this order:
//! `send` (messages to write first), `wait` (for a file of that name in the folder), `die`, `silent`,
//! `error` (a code), `raw` (the result's text), `result`, `ask` (a request, whose reply becomes the text),
//! `inspect`, or else `text`, `repeat` and `fail`.

use std::collections::HashMap;
use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

struct Server {
    folder: PathBuf,
    flags: Vec<String>,
    child: Option<u32>,
    replies: Mutex<HashMap<String, Value>>,
    replied: Condvar,
}

fn main() {
    let mut words = std::env::args().skip(1);
    let (folder, flags) = (PathBuf::from(words.next().unwrap()), words.collect::<Vec<_>>());
    if folder.join("broken").exists() {
        eprintln!("the database is unreachable {}", std::env::var("KEY").unwrap_or_default());
        eprint!("{}", std::fs::read_to_string(folder.join("broken")).unwrap_or_default());
        std::process::exit(3);
    }
    let stubborn = flags.iter().any(|flag| flag == "--stubborn");
    let mut child = stubborn
        .then(|| Command::new("sh").args(["-c", "trap '' TERM; exec sleep 100"]).stdin(Stdio::null()).spawn().unwrap());
    let mut log = std::fs::File::options().create(true).append(true).open(folder.join("received")).unwrap();
    let server = Arc::new(Server {
        folder,
        flags,
        child: child.as_ref().map(|child| child.id()),
        replies: Mutex::default(),
        replied: Condvar::new(),
    });
    if server.has("--noisy") {
        write("Listening on stdio");
    }
    let mut initialized = false;
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        log.write_all(format!("{line}\n").as_bytes()).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap_or_default();
        initialized |= message["method"] == "initialize";
        if message.get("method").is_none() {
            server.replies.lock().unwrap().insert(message["id"].to_string(), message);
            server.replied.notify_all();
        } else if message.get("id").is_some() {
            let server = server.clone();
            std::thread::spawn(move || server.answer(&message, initialized));
        }
    }
    child.as_mut().map(std::process::Child::wait);
    // As a real server would, it finishes what is quickly done.
    std::thread::sleep(Duration::from_millis(100));
}

fn write(line: impl std::fmt::Display) {
    let _ = std::io::stdout().lock().write_all(format!("{line}\n").as_bytes());
}

impl Server {
    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    fn answer(&self, request: &Value, initialized: bool) {
        let (id, params) = (&request["id"], &request["params"]);
        let (act, stateless) =
            (&params["_meta"]["act"], params["_meta"].get("io.modelcontextprotocol/protocolVersion").is_some());
        act["send"].as_array().into_iter().flatten().for_each(write);
        if self.has("--noisy") {
            write("working...");
            eprint!("{}", "a line of the log\n".repeat(20_000));
        }
        while act["wait"].as_str().is_some_and(|file| !self.folder.join(file).exists()) {
            std::thread::sleep(Duration::from_millis(10));
        }
        if act["die"] == true {
            std::process::exit(9);
        }
        let error = act["error"].as_i64().or((!initialized && !stateless).then_some(-32600));
        match (error, act["raw"].as_str()) {
            _ if act["silent"] == true => {}
            (Some(code), _) => {
                write(json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "scripted"}}))
            }
            (_, Some(raw)) => write(format_args!(r#"{{"jsonrpc":"2.0","id":{id},"result":{raw}}}"#)),
            _ => {
                let mut result = act.get("result").cloned().unwrap_or_else(|| self.result(request, act));
                if stateless && result.get("resultType").is_none() {
                    result["resultType"] = "complete".into();
                }
                write(json!({"jsonrpc": "2.0", "id": id, "result": result}));
            }
        }
    }

    fn result(&self, request: &Value, act: &Value) -> Value {
        let (params, capabilities) = (&request["params"], json!({"tools": {}, "resources": {}}));
        let version = std::fs::read_to_string(self.folder.join("version")).unwrap_or("1".into());
        let identity = json!({"name": "scripted", "version": version});
        let instructed = |mut greeting: Value| {
            if let Ok(instructions) = std::fs::read_to_string(self.folder.join("instructions")) {
                greeting["instructions"] = instructions.into();
            }
            greeting
        };
        match request["method"].as_str().unwrap() {
            "initialize" => instructed(
                json!({"protocolVersion": params["protocolVersion"], "capabilities": capabilities, "serverInfo": identity}),
            ),
            "server/discover" => instructed(
                json!({"supportedVersions": ["2026-07-28"], "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private", "_meta": {"io.modelcontextprotocol/serverInfo": identity}}),
            ),
            "tools/list" => self.page(params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap())),
            "resources/list" => json!({"resources": []}),
            "tools/call" => {
                json!({"content": [{"type": "text", "text": self.text(request, act)}], "isError": act["fail"] == true})
            }
            _ => json!({}),
        }
    }

    fn page(&self, start: usize) -> Value {
        let tools: Vec<Value> =
            serde_json::from_slice(&std::fs::read(self.folder.join("tools.json")).unwrap()).unwrap();
        let end = if self.has("--paged") { tools.len().min(start + 2) } else { tools.len() };
        let mut page = json!({"tools": tools[start..end], "ttlMs": 60_000, "cacheScope": "public"});
        if end < tools.len() || self.has("--endless") {
            page["nextCursor"] = end.to_string().into();
        }
        page
    }

    fn text(&self, request: &Value, act: &Value) -> String {
        if let Some(method) = act["ask"].as_str() {
            // The same id as the client's request, since the two sides' ids must never be confused.
            let id = &request["id"];
            write(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": {"from": "server"}}));
            let replies =
                self.replied.wait_while(self.replies.lock().unwrap(), |replies| !replies.contains_key(&id.to_string()));
            return replies.unwrap().remove(&id.to_string()).unwrap().to_string();
        }
        if act["inspect"] == true {
            let (environment, directory): (HashMap<_, _>, _) =
                (std::env::vars().collect(), std::env::current_dir().unwrap());
            return json!({"pid": std::process::id(), "child": self.child, "directory": directory, "environment": environment, "arguments": self.flags}).to_string();
        }
        act["text"].as_str().unwrap_or("done").repeat(act["repeat"].as_u64().unwrap_or(1) as usize)
    }
}
