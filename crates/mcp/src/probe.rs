//! Asks a server what it is and which tools it has, on a connection of our own.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;
use toolbooth_core::aside;
use toolbooth_core::json::{self, Object};

use crate::frame::Incoming;
use crate::id::Id;
use crate::message::{self, CAPABILITIES_KEY, METHOD_NOT_FOUND, Message, VERSION_KEY};
use crate::upstream::{Event, Upstream};

pub const MAX_PAGES: usize = 200;
const MAX_TOOL_BYTES: usize = 64 << 20;

#[derive(Debug, Default)]
pub struct Findings {
    /// The server's `serverInfo`, as JSON text.
    pub info: Option<String>,
    /// Its `instructions`, as JSON text.
    pub instructions: Option<String>,
    /// Each tool's definition, as JSON text.
    pub tools: Vec<String>,
}

/// Fails with the cause and the fix. The server is ended either way. `log` gets whatever it writes beside its messages.
pub async fn probe(upstream: Upstream, patience: Duration, log: impl FnMut(&str)) -> Result<Findings, String> {
    let mut probe = Probe { upstream, log, noise: None };
    match tokio::time::timeout(patience, probe.run()).await {
        Ok(found) => found,
        Err(_) => Err(format!(
            "The server did not answer within {} s. Check that it is an MCP server, and allow it longer in the \
             settings if it is slow to start. In a terminal, run `toolbooth config set server.start SECONDS`.{}",
            patience.as_secs(),
            probe.noise.map(|line| format!(" It wrote a line that is not MCP:\n{line}")).unwrap_or_default()
        )),
    }
}

struct Probe<L> {
    upstream: Upstream,
    log: L,
    noise: Option<String>,
}

/// A result, or the server's error object.
type Answer = Result<String, String>;

impl<L: FnMut(&str)> Probe<L> {
    async fn run(&mut self) -> Result<Findings, String> {
        let (greeting, mut params) = self.greet().await?;
        let instructions = Object::parse(&greeting).and_then(|result| result.given("instructions")).map(String::from);
        let mut found = Findings { info: server_info(&greeting).map(String::from), instructions, tools: Vec::new() };
        let mut cursors = HashSet::new();
        while cursors.len() < MAX_PAGES && found.tools.iter().map(String::len).sum::<usize>() < MAX_TOOL_BYTES {
            let page = match self.request("tools/list", &params).await? {
                Ok(page) => page,
                Err(error) if code(&error) == Some(METHOD_NOT_FOUND) => break,
                Err(error) => return Err(format!("The server would not list its tools: {}", words(&error))),
            };
            let page = Object::parse(&page).unwrap_or_default();
            found.tools.extend(page.get("tools").and_then(json::items).into_iter().flatten().map(String::from));
            match page.given("nextCursor") {
                Some(cursor) if cursors.insert(cursor.to_owned()) => params = json::set(&params, &["cursor"], cursor),
                _ => break,
            }
        }
        Ok(found)
    }

    /// Returns what the server says of itself, and the parameters that its era wants on every request.
    /// The handshake comes first, since some older servers crash on a method that they do not know.
    async fn greet(&mut self) -> Result<(String, String), String> {
        let identity = json!({"name": "toolbooth", "version": env!("CARGO_PKG_VERSION")});
        // Some servers list a tool only to a client that could serve it, and we want to know of them all.
        let capabilities = json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": identity});
        let refusal = match self.request("initialize", &hello.to_string()).await? {
            Ok(result) => {
                self.upstream.outgoing.send(message::notification("notifications/initialized", "{}"));
                return Ok((result, "{}".into()));
            }
            Err(error) => error,
        };
        let params = json!({"_meta": {VERSION_KEY: "2026-07-28", CAPABILITIES_KEY: capabilities}}).to_string();
        match self.request("server/discover", &params).await? {
            Ok(result) => Ok((result, params)),
            Err(_) => Err(format!("The server refused the handshake: {}", words(&refusal))),
        }
    }

    async fn request(&mut self, method: &str, params: &str) -> Result<Answer, String> {
        let own = Id::own();
        self.upstream.outgoing.send(message::request(&own, method, params));
        loop {
            let frame = match self.upstream.events.recv().await.ok_or("The server ended.")? {
                Event::Closed(fault) | Event::Failed(_, fault) => return Err(fault.cause),
                Event::Message(Incoming::Discarded(lost)) => return Err(format!("The server's reply {}.", lost.limit)),
                Event::Message(Incoming::Frame(frame)) => frame,
                Event::Log(text) => {
                    (self.log)(&text);
                    continue;
                }
            };
            let is_own = |id: &Option<Id>| {
                let id = id.clone().or_else(|| aside(frame.text().len(), || Id::of_fraction(frame.text())));
                id.is_some_and(|id| id == own || id.retyped().as_ref() == Some(&own))
            };
            match aside(frame.text().len(), || Message::parse(frame.text())) {
                Ok(Message::Reply { id, result, error }) if is_own(&id) => {
                    return Ok(result.map(String::from).ok_or_else(|| error.unwrap_or("{}").into()));
                }
                Ok(Message::Request { id, method, .. }) if !self.upstream.outgoing.is_full() => {
                    self.upstream.outgoing.send(match &*method {
                        "ping" => message::result(&id, "{}"),
                        "roots/list" => message::result(&id, r#"{"roots":[]}"#),
                        _ => message::error(Some(&id), METHOD_NOT_FOUND, "Toolbooth only lists tools here."),
                    });
                }
                Ok(_) => {}
                Err(_) => {
                    self.noise = Some(crate::text::whole_words(frame.text(), 400).into());
                    (self.log)(crate::text::whole_words(frame.text(), 64 << 10));
                }
            }
        }
    }
}

/// From the result of `initialize` or of `server/discover`.
pub(crate) fn server_info(result: &str) -> Option<&str> {
    let result = Object::parse(result)?;
    result.given("serverInfo").or_else(|| result.object("_meta").given("io.modelcontextprotocol/serverInfo"))
}

pub(crate) fn code(error: &str) -> Option<i64> {
    Object::parse(error)?.get("code")?.parse().ok()
}

fn words(error: &str) -> String {
    let message = Object::parse(error).and_then(|error| error.string("message"));
    crate::text::whole_words(message.as_deref().unwrap_or("its reply could not be read."), 400).into()
}
