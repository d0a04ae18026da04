//! One message's way to the server, and the way of everything that comes back.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use tokio::sync::oneshot;
use tokio::time::timeout;
use toolbooth_core::json::{self, Object};
use toolbooth_core::{aside, lock};

use super::account::{Pending, Refusal};
use super::outgoing::Outgoing;
use super::refusal::{HEADER_MISMATCH, Rejection};
use super::schemas::Schemas;
use super::session::{Lesson, Session, Waiter};
use super::streams::Outcome;
use super::{headers, http};
use crate::frame::{Assembler, Discarded, Frame, Incoming};
use crate::id::Id;
use crate::message::{self, METHOD_NOT_FOUND, Message};
use crate::upstream::{Event, Fault};

/// For a notification or a reply, which the server only has to acknowledge.
const ACKNOWLEDGING: Duration = Duration::from_secs(30);
/// For a reply that the server did not put in its response, but may send on the session's stream.
const DETOUR: Duration = Duration::from_secs(60);

/// Takes a request off the table, however its task ends.
struct Waiting<'a>(&'a Session, &'a Id);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        lock(&self.0.waiting).remove(self.1);
    }
}

impl Session {
    /// Sends one of the relay's messages, and tells it if that fails.
    pub(super) async fn carry(self: &Arc<Self>, message: &Outgoing) {
        let Some(id) = &message.request else {
            if let Err(fault) = self.notify(message).await {
                let what = message.method.as_deref().unwrap_or("A reply");
                self.log(format!("{what:.80} was not delivered. {}", fault.cause)).await;
            }
            return;
        };
        self.remember_setting(message);
        if let Err(fault) = self.request(id, message).await
            && !message.is_cancelled()
        {
            let fault = Fault { cause: self.account.redact(&fault.cause), ..fault };
            let _ = self.events.send(Event::Failed(id.clone(), fault)).await;
        }
    }

    pub(super) async fn notify(self: &Arc<Self>, message: &Outgoing) -> Result<(), Fault> {
        let headers = self.headers_for(message);
        let sent = timeout(ACKNOWLEDGING, self.send(Method::POST, headers, Some(message))).await;
        let response = sent.map_err(|_| Fault::lost("The server did not acknowledge it."))??;
        if !response.status().is_success() {
            return Err(Rejection::read(response).await.fault());
        }
        if message.is("notifications/initialized") {
            self.start_listening().await;
        }
        Ok(())
    }

    /// A request of our own, and its result. Boxed, since one request may need another first.
    pub(super) fn ask<'a>(self: &'a Arc<Self>, method: &'a str, params: &'a str) -> Pending<'a, Result<String, Fault>> {
        Box::pin(async move {
            let message = Outgoing::own(method, params);
            let Some(id) = &message.request else { return Err(Fault::unreached("The request has no id.")) };
            let reply = self.request(id, &message).await?;
            let reply = reply.as_ref().and_then(|reply| Object::parse(reply.text())).unwrap_or_default();
            reply.get("result").map(String::from).ok_or_else(|| {
                let words = reply.object("error").string("message").unwrap_or_default();
                Fault::lost(format!("It refused `{method}`: {:.300}", json::quote(&words)))
            })
        })
    }

    async fn request(self: &Arc<Self>, id: &Id, message: &Outgoing) -> Result<Option<Frame>, Fault> {
        let lesson = match message.stateless {
            None if message.is("initialize") => Lesson::Handshake(message.params().into()),
            Some(_) if message.is("tools/list") => Lesson::Tools,
            _ => Lesson::Nothing,
        };
        let (answered, mut answer) = oneshot::channel();
        lock(&self.waiting).insert(id.clone(), Waiter { own: message.own, lesson, answered });
        let _waiting = Waiting(self, id);
        let mut outcome = self.exchange(id, message).await?;
        if outcome == Outcome::OlderTransport && message.opens_session() && self.open_older_transport().await? {
            outcome = self.exchange(id, message).await?;
        } else if outcome == Outcome::OlderTransport && message.is("server/discover") {
            // This is the client's cue to try the handshake.
            let refusal = message::error(Some(id), METHOD_NOT_FOUND, "The server speaks HTTP+SSE.");
            self.receive(Some(Incoming::Frame(refusal))).await;
        }
        let (older, listening) = {
            let state = lock(&self.state);
            (state.endpoint.is_some(), state.listener.as_ref().is_some_and(|listener| !listener.is_finished()))
        };
        let reply = if older || !self.awaits(id) {
            answer.await.ok()
        } else if outcome == Outcome::Accepted && listening {
            timeout(DETOUR, answer).await.ok().and_then(Result::ok)
        } else {
            answer.try_recv().ok()
        };
        reply.ok_or_else(|| Fault::lost("The server's response held no reply. Check that its URL is an MCP endpoint."))
    }

    async fn exchange(self: &Arc<Self>, id: &Id, message: &Outgoing) -> Result<Outcome, Fault> {
        let rejection = match self.post(message).await? {
            Ok(response) => return self.read_response(id, message, response).await,
            Err(rejection) => rejection,
        };
        let reply = rejection.reply(id, message).ok_or_else(|| rejection.fault())?;
        let mut assembler = Assembler::default();
        assembler.push(self.account.redact(&reply).as_bytes());
        self.receive(assembler.finish()).await;
        Ok(Outcome::Read)
    }

    pub(super) fn awaits(&self, id: &Id) -> bool {
        lock(&self.waiting).contains_key(id)
    }

    /// Posts a request, and once more if the server turns it away for something that can be mended.
    async fn post(self: &Arc<Self>, message: &Outgoing) -> Result<Result<Response, Rejection>, Fault> {
        let mirrors = message.stateless.is_some() && message.is("tools/call");
        if mirrors {
            self.know_schema(message).await;
        } else if !message.own && message.stateless.is_none() {
            self.ready().await?;
        }
        let headers = self.headers_for(message);
        let rejection = match self.attempt(headers.clone(), message).await? {
            Err(rejection) => rejection,
            response => return Ok(response),
        };
        let session = headers.get(headers::SESSION).filter(|_| !message.own);
        let mended = if mirrors && rejection.code() == Some(HEADER_MISMATCH) {
            lock(&self.state).schemas = Schemas::default();
            self.know_schema(message).await;
            self.headers_for(message) != headers
        } else if message.opens_session() && rejection.suggests_older_transport() {
            self.open_older_transport().await?
        } else if session.is_some() && self.has_expired(&rejection, &headers).await {
            self.renew(session).await?;
            true
        } else {
            false
        };
        if !mended {
            return Ok(Err(rejection));
        }
        let headers = self.headers_for(message);
        self.attempt(headers, message).await
    }

    /// Some headers repeat arguments, which must be read for that.
    fn headers_for(&self, message: &Outgoing) -> HeaderMap {
        aside(message.size(), || headers::of_message(message, &lock(&self.state)))
    }

    async fn attempt(&self, headers: HeaderMap, message: &Outgoing) -> Result<Result<Response, Rejection>, Fault> {
        let response = self.send(Method::POST, headers, Some(message)).await?;
        Ok(if response.status().is_success() { Ok(response) } else { Err(Rejection::read(response).await) })
    }

    /// The protocol says so with 404, but many servers answer 400. That could also be a tool's own failure, so it
    /// counts only if a ping gets the very same answer.
    async fn has_expired(&self, rejection: &Rejection, headers: &HeaderMap) -> bool {
        if rejection.is_unknown_session() {
            return true;
        }
        let ping = Outgoing::own("ping", "{}");
        rejection.blames_session()
            && matches!(
                timeout(ACKNOWLEDGING, self.attempt(headers.clone(), &ping)).await,
                Ok(Ok(Err(second))) if second.repeats(rejection)
            )
    }

    /// One HTTP request with the account's credentials, and a second if they were refused and could be renewed.
    pub(super) async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        message: Option<&Outgoing>,
    ) -> Result<Response, Fault> {
        let mut last = false;
        loop {
            let access = self.account.access().await.map_err(Fault::unreached)?;
            let mut all_headers = access.headers.clone();
            all_headers.extend(headers.clone());
            // Servers that compress a stream tend to hold its events back. What is compressed anyway is inflated.
            all_headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            let endpoint = {
                let state = lock(&self.state);
                state.cookies.add_to(&mut all_headers);
                state.endpoint.clone().filter(|_| message.is_some())
            };
            let url = endpoint.unwrap_or_else(|| access.url.clone());
            let mut request = access.client.request(method.clone(), url).headers(all_headers);
            if let Some(message) = message {
                request = request.body(message.depart().ok_or_else(|| Fault::unreached("It was cancelled."))?);
            }
            let response = request.send().await.map_err(|error| {
                if error.is_connect() {
                    self.account.on_unreachable(&access);
                }
                let cause = http::explain(&access.url, &error);
                if error.is_connect() || error.is_builder() { Fault::unreached(cause) } else { Fault::lost(cause) }
            })?;
            lock(&self.state).cookies.keep(response.headers());
            let (status, challenge) = (response.status(), http::challenge(&response));
            let lacks_scope = status == StatusCode::FORBIDDEN && challenge.contains("insufficient_scope");
            // Some servers refuse the optional stream to everyone, which says nothing about the account.
            let optional = message.is_none() && (last || lacks_scope);
            if status != StatusCode::UNAUTHORIZED && !lacks_scope || optional {
                if status.is_success() && message.is_some() {
                    self.account.on_acceptance();
                }
                return Ok(response);
            }
            let refusal = Refusal { used: &access, status, challenge: &challenge, last };
            self.account.on_refusal(refusal).await.map_err(Fault::unreached)?;
            if std::mem::replace(&mut last, true) {
                return Ok(response);
            }
        }
    }

    async fn read_response(
        self: &Arc<Self>,
        id: &Id,
        message: &Outgoing,
        mut response: Response,
    ) -> Result<Outcome, Fault> {
        let older = lock(&self.state).endpoint.is_some();
        if message.opens_session() {
            lock(&self.state).id = response.headers().get(headers::SESSION).cloned();
        }
        let (status, kind) = (response.status(), http::media_type(&response));
        if older || status == StatusCode::ACCEPTED && kind != "application/json" {
            return Ok(Outcome::Accepted);
        }
        // The HTTP client takes this header away once it inflates the body.
        if let Some(coding) = response.headers().get(CONTENT_ENCODING).and_then(|coding| coding.to_str().ok())
            && ["br", "zstd", "compress"].contains(&coding)
        {
            return Err(Fault::lost(format!(
                "The server compressed its reply with `{coding}`, unasked. Set it to use gzip, or no compression."
            )));
        }
        if kind == "text/event-stream" {
            return self.follow(id, message, response).await;
        }
        if kind == "text/html" {
            return Err(Rejection::read(response).await.fault());
        }
        let mut assembler = Assembler::default();
        let url = response.url().clone();
        let broken = |error| Fault::lost(http::explain(&url, &error));
        while let Some(piece) = http::next_piece(&mut response).await.map_err(broken)? {
            assembler.push(&piece);
        }
        self.receive(assembler.finish().map(|body| address(body, id))).await;
        Ok(if status == StatusCode::ACCEPTED { Outcome::Accepted } else { Outcome::Read })
    }

    /// Hands on whatever the server sent, on any stream.
    pub(super) async fn receive(&self, incoming: Option<Incoming>) {
        if let Some(Incoming::Frame(frame)) = &incoming
            && frame.text().starts_with('[')
            && frame.is_utf8()
            && let Some(members) = aside(frame.text().len(), || message::batch_members(frame.text()))
        {
            for member in members {
                self.receive_one(Incoming::Frame(aside(member.len(), || Frame::new(member.into())))).await;
            }
        } else if let Some(incoming) = incoming {
            self.receive_one(incoming).await;
        }
    }

    async fn receive_one(&self, mut incoming: Incoming) {
        let id = match &incoming {
            Incoming::Discarded(Discarded { id, has_method, .. }) => id.clone().filter(|_| !has_method),
            Incoming::Frame(frame) => match aside(frame.text().len(), || Message::parse(frame.text())) {
                Ok(Message::Reply { id, .. }) => {
                    id.or_else(|| aside(frame.text().len(), || Id::of_fraction(frame.text())))
                }
                Ok(Message::Notification { method, .. }) if method == "notifications/tools/list_changed" => {
                    lock(&self.state).schemas = Schemas::default();
                    None
                }
                _ => None,
            },
        };
        // The relay mends an id that comes back as another type.
        let take = |id: Id| {
            let mut waiting = lock(&self.waiting);
            waiting.remove(&id).or_else(|| waiting.remove(&id.retyped()?))
        };
        let Some(waiter) = id.and_then(take) else {
            return drop(self.events.send(Event::Message(incoming)).await);
        };
        if let Incoming::Frame(frame) = &mut incoming
            && frame.is_utf8()
            && let Some((dropped, rest)) = aside(frame.text().len(), || self.learn(waiter.lesson, frame.text()))
        {
            *frame = aside(rest.len(), || Frame::new(json::set(frame.text(), &["result", "tools"], &rest)));
            self.log(format!("Toolbooth left out {:.2000} for an invalid `x-mcp-header`.", dropped.join(", "))).await;
        }
        let _ = waiter.answered.send(match incoming {
            Incoming::Frame(frame) if waiter.own => Some(frame),
            _ if waiter.own => None,
            incoming => self.events.send(Event::Message(incoming)).await.ok().and(None),
        });
    }

    /// Returns what `Schemas::learn` does.
    fn learn(&self, lesson: Lesson, reply: &str) -> Option<(Vec<String>, String)> {
        let result = || Object::parse(Object::parse(reply)?.get("result")?);
        match lesson {
            Lesson::Nothing => None,
            Lesson::Tools => lock(&self.state).schemas.learn(result()?.get("tools")?),
            Lesson::Handshake(hello) => {
                let (revision, mut state) = (result()?.string("protocolVersion").map(String::from), lock(&self.state));
                (state.revision, state.hello) = (revision, Some(hello));
                None
            }
        }
    }
}

/// A response's whole body belongs to its request, even an error or an oversized reply that does not name it.
fn address(body: Incoming, id: &Id) -> Incoming {
    match body {
        Incoming::Discarded(lost) if lost.id.is_none() => {
            Incoming::Discarded(Discarded { id: Some(id.clone()), ..lost })
        }
        Incoming::Frame(frame) if frame.text().len() < 64 << 10 && frame.is_utf8() => {
            match Message::parse(frame.text()) {
                Ok(Message::Reply { id: None, error: Some(error), .. }) if crate::probe::code(error).is_some() => {
                    Incoming::Frame(Frame::new(json::set(frame.text(), &["id"], id.as_json())))
                }
                _ => Incoming::Frame(frame),
            }
        }
        body => body,
    }
}
