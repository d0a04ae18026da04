//! Which HTTP response each of the relay's frames belongs on.
//!
//! Callers in the stateless era share a relay and know nothing of each other's ids. There, each request goes in under
//! a number of ours, as its id and as its progress token, and whatever names that number is changed back.

use std::collections::VecDeque;

use bytes::Bytes;
use foldhash::HashMap;
use futures_channel::mpsc;
use tokio::sync::OwnedSemaphorePermit;
use toolbooth_core::json;

use super::spans::{self, Edits, Piece};
use crate::frame::Frame;
use crate::id::Id;
use crate::message::{self, REFUSED, SERVER_FAILED, SUBSCRIPTION_KEY};
use crate::relay::ABANDONED;

const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
/// What may wait for a stream to open.
pub const BACKLOG_BYTES: usize = 8 << 20;
const BACKLOG_MESSAGES: usize = 256;

/// One message for the client.
pub struct Delivery {
    pub parts: Vec<Bytes>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Result,
    Error(i64),
    /// A notification, or a request of the server's.
    Other,
}

/// The way to one response, which ends once nothing holds this. Its session's credit bounds it.
#[derive(Clone)]
pub struct ResponseSender {
    pub serial: u64,
    pub deliveries: mpsc::UnboundedSender<Delivery>,
    /// Its client accepts an event stream.
    pub streams: bool,
}

struct Waiter {
    response: ResponseSender,
    /// The client's own id and progress token.
    id: Id,
    token: Option<Id>,
    purpose: Purpose,
    wants_logs: bool,
}

#[derive(PartialEq)]
enum Purpose {
    Greeting,
    Listening,
    Other,
}

/// A frame, which counts against its session's credit until the socket has taken the last of it.
pub struct Unsent {
    pub frame: Frame,
    pub _credit: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        self.frame.bytes()
    }
}

impl Unsent {
    fn delivery(self, edits: Edits, kind: Kind) -> Delivery {
        let (whole, mut parts) = (Bytes::from_owner(self), Vec::new());
        edits.pieces(whole.len(), |piece| match piece {
            Piece::Kept(range) => parts.push(whole.slice(range)),
            Piece::New(new) => parts.push(new.into()),
        });
        Delivery { parts, kind }
    }
}

#[derive(Default)]
pub struct Router {
    stateless: bool,
    /// By the id that the relay knows.
    waiters: HashMap<Id, Waiter>,
    /// The GET stream.
    listener: Option<ResponseSender>,
    /// Each with its id, if it is a request.
    backlog: VecDeque<(Unsent, Option<Id>)>,
    numbers: u64,
    /// What the handshake agreed on.
    pub revision: Option<String>,
    /// Some request has succeeded.
    has_succeeded: bool,
    /// A greeting has failed, or its sender has left.
    greeting_failed: bool,
}

impl Router {
    pub fn new(stateless: bool) -> Self {
        Self { stateless, ..Self::default() }
    }

    pub fn number(&mut self) -> u64 {
        self.numbers += 1;
        self.numbers
    }

    /// Nobody will come back to it: its handshake failed, or it was only a probe for an era that the server lacks.
    pub fn is_useless(&self) -> bool {
        self.greeting_failed && !self.has_succeeded && (self.waiters.is_empty() || !self.stateless)
    }

    pub fn is_taken(&self, id: &Id) -> bool {
        !self.stateless && self.waiters.contains_key(id)
    }

    /// Expects a reply to a request that has been read strictly. Returns its id and text as the relay is to get them.
    pub fn expect(&mut self, request: Frame, id: Id, method: &str, response: &ResponseSender) -> (Id, Frame) {
        let text = request.text();
        let [id_text, params] = spans::members(text, ["id", "params"]);
        let meta = spans::at(params, &["_meta"]).unwrap_or_default();
        let [token_text, level] = spans::members(meta, ["progressToken", LOG_LEVEL_KEY]);
        let purpose = match method {
            "initialize" | "server/discover" => Purpose::Greeting,
            "subscriptions/listen" => Purpose::Listening,
            _ => Purpose::Other,
        };
        let (token, wants_logs) = (token_text.and_then(Id::parse), level.is_some() || !self.stateless);
        let own = self.stateless.then(|| self.number().to_string()).and_then(|number| Id::parse(&number));
        let renumbered = own.as_ref().map(|own| {
            let mut edits = Edits::default();
            for old in [id_text, token_text.filter(|_| token.is_some())].into_iter().flatten() {
                edits.replace(text, old, own.as_json());
            }
            Frame::new(edits.apply(text))
        });
        let key = own.unwrap_or_else(|| id.clone());
        self.waiters.insert(key.clone(), Waiter { response: response.clone(), id, token, purpose, wants_logs });
        self.flush(response);
        (key, renumbered.unwrap_or(request))
    }

    /// A new stream takes the place of the old, whose client may have lost it without our knowing.
    pub fn listen(&mut self, response: Option<ResponseSender>) {
        response.iter().for_each(|response| self.flush(response));
        self.listener = response;
    }

    fn flush(&mut self, response: &ResponseSender) {
        while let Some((unsent, _)) = response.streams.then(|| self.backlog.pop_front()).flatten() {
            let _ = response.deliveries.unbounded_send(unsent.delivery(Edits::default(), Kind::Other));
        }
    }

    /// The client has cancelled it, so no reply will come.
    pub fn forget(&mut self, id: &Id) {
        self.waiters.remove(id);
    }

    /// The response to this request is gone. Returns what to tell the relay.
    pub fn hang_up(&mut self, key: &Id, serial: u64) -> Option<Frame> {
        let waiter = self.waiters.get(key).filter(|waiter| waiter.response.serial == serial)?;
        self.greeting_failed |= waiter.purpose == Purpose::Greeting && !self.stateless;
        if self.stateless {
            self.forget(key);
            return Some(message::cancellation(key, "The client closed the request."));
        }
        // Here a hang-up does not cancel. But a call that has yet to be sent must not run for nobody.
        Some(message::notification(ABANDONED, &json::object_of([("requestId", key.as_json())])))
    }

    /// Answers what the relay never took in.
    pub fn close(&mut self) {
        for (_, Waiter { response, id, .. }) in self.waiters.drain() {
            let reply = message::error(Some(&id), SERVER_FAILED, "The connection was closed first, so nothing ran.");
            let reply = Unsent { frame: reply, _credit: None };
            let _ = response.deliveries.unbounded_send(reply.delivery(Edits::default(), Kind::Error(SERVER_FAILED)));
        }
        (self.listener, self.backlog) = Default::default();
    }

    /// Returns the replies to those of the server's requests that cannot be delivered.
    pub fn route(&mut self, unsent: Unsent) -> Vec<Frame> {
        let (text, mut edits) = (unsent.frame.text(), Edits::default());
        let [id, method, params, result, error] = spans::members(text, ["id", "method", "params", "result", "error"]);
        let key = id.and_then(Id::parse);
        let (response, kind) = match (method.and_then(json::string), &key) {
            (None, Some(key)) => {
                let Some(waiter) = self.waiters.remove(key) else { return Vec::new() };
                let code = error.map(|_| spans::at(error, &["code"]).and_then(|code| code.parse().ok()).unwrap_or(0));
                self.has_succeeded |= code.is_none();
                if waiter.purpose == Purpose::Greeting {
                    self.greeting_failed |= code.is_some();
                    let agreed = spans::at(result, &["protocolVersion"]).and_then(json::string);
                    self.revision = self.revision.take().or(agreed.map(Into::into));
                }
                let ended = result.filter(|_| waiter.purpose == Purpose::Listening);
                for old in [id, spans::at(ended, &["_meta", SUBSCRIPTION_KEY])].into_iter().flatten() {
                    self.restore(&mut edits, text, old, &waiter.id);
                }
                (Some(waiter.response), code.map_or(Kind::Result, Kind::Error))
            }
            (Some(_), Some(key)) if self.stateless => {
                return vec![message::error(Some(key), REFUSED, "In this revision of MCP a server sends no requests.")];
            }
            (method, _) => {
                let method = method.unwrap_or_default();
                match self.addressee(&method, text, params, &mut edits) {
                    Some(response) => (response.filter(|response| response.streams), Kind::Other),
                    None => match self.any_stream(&method) {
                        None if !self.stateless => return self.keep(unsent, key),
                        response => (response, Kind::Other),
                    },
                }
            }
        };
        response.map(|response| response.deliveries.unbounded_send(unsent.delivery(edits, kind)));
        Vec::new()
    }

    fn restore(&self, edits: &mut Edits, text: &str, old: &str, original: &Id) {
        if self.stateless {
            edits.replace(text, old, original.as_json());
        }
    }

    /// For a notification that names a request: that request's response, if it is still open.
    fn addressee(
        &mut self,
        method: &str,
        text: &str,
        params: Option<&str>,
        edits: &mut Edits,
    ) -> Option<Option<ResponseSender>> {
        if method == "notifications/progress" {
            let old = spans::at(params, &["progressToken"])?;
            let token = Id::parse(old);
            let waiter = match &token {
                Some(key) if self.stateless => self.waiters.get(key),
                _ => self.waiters.values().find(|waiter| waiter.token == token),
            };
            let Some((response, original)) = waiter.and_then(|waiter| Some((&waiter.response, waiter.token.as_ref()?)))
            else {
                // A task reports progress after its request has been answered.
                return self.stateless.then_some(None);
            };
            self.restore(edits, text, old, original);
            return Some(Some(response.clone()));
        }
        let ends = method == "notifications/cancelled" && self.stateless;
        let named =
            [spans::at(params, &["_meta", SUBSCRIPTION_KEY]), spans::at(params, &["requestId"]).filter(|_| ends)];
        let key = Id::parse(named.into_iter().flatten().next()?)?;
        let Some(waiter) = self.waiters.get(&key) else { return Some(None) };
        named.into_iter().flatten().for_each(|old| self.restore(edits, text, old, &waiter.id));
        let response = waiter.response.clone();
        if ends && waiter.purpose == Purpose::Listening {
            self.forget(&key);
        }
        Some(Some(response))
    }

    /// Nothing in a log line or a server's request says which call it is about. On the newest call's stream it at
    /// least comes before that call's result. News of a change is about no call, and prefers the GET stream.
    fn any_stream(&self, method: &str) -> Option<ResponseSender> {
        let is_open = |response: &&ResponseSender| response.streams && !response.deliveries.is_closed();
        let fits = |waiter: &&Waiter| {
            waiter.purpose == Purpose::Other && (waiter.wants_logs || method != "notifications/message")
        };
        let calls = self.waiters.values().filter(fits).map(|waiter| &waiter.response);
        let (call, listener) =
            (calls.filter(is_open).max_by_key(|response| response.serial), self.listener.iter().find(is_open));
        let is_news = method.ends_with("/list_changed") || method == "notifications/resources/updated";
        match is_news {
            true if self.stateless => None,
            true => listener.or(call).cloned(),
            false => call.or(listener).cloned(),
        }
    }

    fn keep(&mut self, unsent: Unsent, id: Option<Id>) -> Vec<Frame> {
        self.backlog.push_back((unsent, id));
        let mut refusals = Vec::new();
        while self.backlog.len() > BACKLOG_MESSAGES
            || self.backlog.iter().map(|(unsent, _)| unsent.as_ref().len()).sum::<usize>() > BACKLOG_BYTES
        {
            let request = self.backlog.pop_front().and_then(|(_, id)| id);
            refusals.extend(request.map(|id| message::error(Some(&id), REFUSED, "The client is not listening.")));
        }
        refusals
    }
}
