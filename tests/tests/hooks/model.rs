//! A model on loopback that the test speaks for: it calls the tool that it is told to, and shows what came back.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};

use toolbooth_tests::*;

pub struct Model {
    pub url: String,
    turns: Receiver<Request>,
    /// The request that waits for a reply.
    open: Option<Request>,
    calls: usize,
}

struct Request {
    path: String,
    body: Value,
    stream: TcpStream,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, turns) = channel();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let sender = sender.clone();
                std::thread::spawn(move || receive(stream, &sender));
            }
        });
        Self { url, turns, open: None, calls: 0 }
    }

    pub fn call(&mut self, tool: &str, arguments: Value) {
        self.calls += 1;
        let id = format!("call_{}", self.calls);
        self.turn().reply(Some((&id, tool, &arguments)));
    }

    /// The end of the conversation, which holds the last call's result.
    pub fn told(&mut self) -> String {
        let request = self.turn();
        let messages = ["messages", "input", "contents"].iter().find_map(|key| request.body[key].as_array()).unwrap();
        let is_result = |message: &String| message.contains(&format!("call_{}", self.calls));
        let told = messages.iter().map(Value::to_string).rfind(is_result).unwrap();
        self.open = Some(request);
        told
    }

    /// Those that the agent offers, as `call` takes them.
    pub fn tools(&mut self) -> Vec<String> {
        let request = self.turn();
        let name = |tool: &Value| tool["name"].as_str().unwrap_or_default().to_owned();
        let mut names = Vec::new();
        for tool in request.body["tools"].as_array().unwrap() {
            let inner = |key: &str| tool[key].as_array().into_iter().flatten().map(name);
            names.extend(inner("tools").map(|inner| format!("{}/{inner}", name(tool))));
            names.extend(inner("functionDeclarations").chain([name(tool)]));
        }
        self.open = Some(request);
        names
    }

    pub fn finish(&mut self) {
        self.turn().reply(None);
    }

    fn turn(&mut self) -> Request {
        self.open.take().unwrap_or_else(|| self.turns.recv_timeout(PATIENCE * 4).expect("the agent asks the model"))
    }
}

fn receive(mut stream: TcpStream, turns: &Sender<Request>) -> Option<()> {
    let mut input = BufReader::new(&stream);
    let head: Vec<_> = (&mut input).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let body: Value = serde_json::from_reader(input.take(length.unwrap_or(0))).unwrap_or_default();
    let path = head.first()?.split([' ', '?']).nth(1)?.to_owned();
    if !["/messages", "/responses", ":streamGenerateContent"].iter().any(|end| path.ends_with(end)) {
        return stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").ok();
    }
    // Without tools, the agent only wants a title or the like.
    let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let request = Request { path, body, stream };
    if has_tools {
        drop(turns.send(request))
    } else {
        request.reply(None)
    }
    Some(())
}

/// Its id, its tool and its arguments.
type Call<'a> = Option<(&'a str, &'a str, &'a Value)>;

impl Request {
    fn reply(mut self, call: Call) {
        let events = match self.path.rsplit('/').next() {
            Some("messages") => anthropic(call),
            Some("responses") => openai(call),
            _ => google(call),
        };
        let mut text = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n".to_owned();
        for event in events.as_array().unwrap() {
            text.extend(event["type"].as_str().map(|name| format!("event: {name}\n")));
            text += &format!("data: {event}\n\n");
        }
        let _ = self.stream.write_all(text.as_bytes());
    }
}

fn anthropic(call: Call) -> Value {
    let (block, delta, stop) = match call {
        Some((id, name, arguments)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
        None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn"),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let id = call.map_or("last", |(id, ..)| id).replace("call", "message");
    json!([
        {"type": "message_start", "message": {"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ])
}

/// A server's tool is written `NAMESPACE/TOOL`.
fn openai(call: Call) -> Value {
    let item = match call {
        Some((id, name, arguments)) => {
            let (namespace, name) = name.split_once('/').map_or((None, name), |(space, name)| (Some(space), name));
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": arguments.to_string()})
        }
        None => json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}),
    };
    json!([{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": {"id": "response"}}])
}

fn google(call: Call) -> Value {
    let part = call.map_or(
        json!({"text": "Done."}),
        |(id, name, args)| json!({"functionCall": {"id": id, "name": name, "args": args}}),
    );
    json!([{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}])
}
