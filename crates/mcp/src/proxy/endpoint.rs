//! Streamable HTTP: what POST, GET and DELETE mean in each era.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming as Upload;
use hyper::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, Request, StatusCode};
use tokio::time::{Instant, timeout, timeout_at};
use toolbooth_core::{aside, lock};

use super::access::{Access, Host};
use super::headers::{self, VERSION, only};
use super::refusal::Refusal;
use super::response::{self, Response};
use super::router::{Delivery, Kind};
use super::session::{OpenResponse, Session, Sessions};
use super::spans;
use crate::frame::{Assembler, Discarded, Frame, Incoming};
use crate::id::Id;
use crate::message::{INVALID_REQUEST, MAX_BATCH, METHOD_NOT_FOUND, Malformed, Message, PARSE_ERROR, VERSION_KEY};

static SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const HANDSHAKE_REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const UPLOADING: Duration = Duration::from_secs(60);
/// A reply that takes longer than this is sent on a stream, so that the client sees signs of life meanwhile.
const QUICK: Duration = Duration::from_secs(3);
/// A greeting waits for the server to start, and the client chooses its era by the response's status.
const QUICK_GREETING: Duration = Duration::from_secs(45);

pub async fn serve(
    host: &Arc<dyn Host>,
    sessions: &Arc<Sessions>,
    port: u16,
    request: Request<Upload>,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let access = Access::of(&**host, port, &head)?;
    let exchange = Exchange { host, sessions, access, headers: &head.headers };
    match head.method {
        Method::POST => exchange.post(body).await,
        Method::GET if head.headers.contains_key(&SESSION) => exchange.listen(),
        Method::DELETE if head.headers.contains_key(&SESSION) => {
            exchange.session()?.end();
            Ok(response::empty(StatusCode::OK))
        }
        _ => Err(Refusal::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "This is a Streamable HTTP endpoint: POST each message. GET and DELETE need a session.",
        )),
    }
}

struct Exchange<'a> {
    host: &'a Arc<dyn Host>,
    sessions: &'a Arc<Sessions>,
    access: Access,
    headers: &'a HeaderMap,
}

struct Posted {
    session: Arc<Session>,
    messages: Vec<(Role, Frame)>,
    batch: bool,
}

/// What the router must know of a message.
enum Role {
    Request { id: Id, method: String },
    Cancellation(Id),
    Other,
}

impl Exchange<'_> {
    /// For JSON, or for a stream of events.
    fn accepts(&self, media_type: &str) -> bool {
        // What nearly every client sends.
        if only(self.headers, ACCEPT) == Some("application/json, text/event-stream") {
            return true;
        }
        let lists = self.headers.get_all(ACCEPT).into_iter().filter_map(|value| value.to_str().ok());
        let covers = |range: &str| {
            let family = range.strip_suffix('*').is_some_and(|family| family == "*/" || media_type.starts_with(family));
            family || range.eq_ignore_ascii_case(media_type)
        };
        !self.headers.contains_key(ACCEPT) || lists.flat_map(|list| list.split(',')).map(essence).any(covers)
    }

    fn session(&self) -> Result<Arc<Session>, Refusal> {
        let id = only(self.headers, &SESSION).ok_or_else(|| {
            Refusal::bad(INVALID_REQUEST, "It has no Mcp-Session-Id header. Begin a session with `initialize`.")
        })?;
        let session = self.sessions.find(&self.access, id).ok_or_else(|| {
            Refusal::new(StatusCode::NOT_FOUND, "This session has ended. Begin another with `initialize`.")
        })?;
        if self.names_later_revision() && lock(&session.router).revision.as_deref() != only(self.headers, &VERSION) {
            return Err(Refusal::bad(INVALID_REQUEST, "Its MCP-Protocol-Version is not this session's revision."));
        }
        Ok(session)
    }

    fn names_later_revision(&self) -> bool {
        self.headers.contains_key(&VERSION)
            && only(self.headers, &VERSION).is_none_or(|version| !HANDSHAKE_REVISIONS.contains(&version))
    }

    fn listen(&self) -> Result<Response, Refusal> {
        if !self.accepts("text/event-stream") {
            return Err(Refusal::new(StatusCode::NOT_ACCEPTABLE, "A GET must accept text/event-stream."));
        }
        let session = self.session()?;
        let (open, response) = session.open_response(true);
        lock(&session.router).listen(Some(response));
        Ok(response::events(Vec::new(), open))
    }

    async fn post(&self, body: Upload) -> Result<Response, Refusal> {
        if only(self.headers, CONTENT_TYPE).is_none_or(|given| !essence(given).eq_ignore_ascii_case("application/json"))
        {
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Send it as application/json."));
        }
        let (plain, streams) = (self.accepts("application/json"), self.accepts("text/event-stream"));
        if !plain && !streams {
            return Err(Refusal::new(StatusCode::NOT_ACCEPTABLE, "Accept application/json and text/event-stream."));
        }
        let frame = self.read(body).await?;
        // A grant may be revoked while a body is still arriving.
        self.access.confirm(&**self.host)?;
        let size = frame.text().len();
        let Some(Posted { session, messages, batch }) = aside(size, || self.parse(frame))? else {
            return Ok(response::empty(StatusCode::ACCEPTED));
        };
        let first = messages.first().and_then(|(role, _)| role.method()).filter(|_| !batch);
        let (opens, probes) = (first == Some("initialize"), first == Some("server/discover"));
        let open = aside(size, || submit(&session, messages, streams))?;
        if open.requests.is_empty() {
            return Ok(response::empty(StatusCode::ACCEPTED));
        }
        let deadline = streams.then(|| Instant::now() + if opens || probes { QUICK_GREETING } else { QUICK });
        let mut failed = false;
        let mut response = match gather(open, deadline, plain).await {
            Gathered::Begun(early, open) => response::events(early, open),
            Gathered::Nothing => response::empty(StatusCode::ACCEPTED),
            Gathered::Replies(replies) if batch => response::json(StatusCode::OK, array(replies)),
            Gathered::Replies(mut replies) => {
                let Delivery { parts, kind } = replies.remove(0);
                failed = kind != Kind::Result;
                response::json(
                    if session.id.is_none() { stateless_status(kind, probes) } else { StatusCode::OK },
                    parts,
                )
            }
        };
        if let Some(id) = session.id.as_ref().filter(|_| opens && !failed).and_then(|id| HeaderValue::from_str(id).ok())
        {
            response.headers_mut().insert(&SESSION, id);
        }
        Ok(response)
    }

    async fn read(&self, mut body: Upload) -> Result<Frame, Refusal> {
        let mut assembler = Assembler::default();
        let upload = async {
            while let Some(piece) = body.frame().await {
                piece.ok()?.data_ref().into_iter().for_each(|data| assembler.push(data));
            }
            Some(())
        };
        if !matches!(timeout(UPLOADING, upload).await, Ok(Some(()))) {
            return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "Its body did not arrive whole within a minute."));
        }
        match assembler.finish().ok_or_else(|| Refusal::bad(PARSE_ERROR, "It has no body. Send a JSON-RPC message."))? {
            Incoming::Frame(frame) if frame.is_utf8() => Ok(frame),
            Incoming::Frame(frame) => Err(self.discard(StatusCode::BAD_REQUEST, Discarded::not_utf8(&frame))),
            Incoming::Discarded(discarded) => Err(self.discard(StatusCode::PAYLOAD_TOO_LARGE, discarded)),
        }
    }

    fn discard(&self, status: StatusCode, discarded: Discarded) -> Refusal {
        let refusal = Refusal::new(status, format!("The message {}.", discarded.limit));
        if discarded.has_method {
            return refusal.of(discarded.id.as_ref());
        }
        // The server waits for this reply, and must learn that it was lost.
        if let Ok(session) = self.session() {
            session.pass(Incoming::Discarded(discarded));
        }
        refusal
    }

    /// Finds a body's session and messages. Nothing for a message that is to be dropped.
    fn parse(&self, mut frame: Frame) -> Result<Option<Posted>, Refusal> {
        match Message::parse(frame.text()).map_err(|fault| self.malformed(fault))? {
            Message::Batch(members) => {
                let session = self.session()?;
                let messages = self.split(&session, &members)?;
                Ok(Some(Posted { session, messages, batch: true }))
            }
            message => {
                let id = if let Message::Request { id, .. } = &message { Some(id) } else { None };
                let session = self.session_for(&message).map_err(|refusal| refusal.of(id))?;
                let (parts, role) = (message.parts_in(frame.text()), role_of(message));
                frame.request = parts;
                Ok(session.map(|session| Posted { session, messages: vec![(role, frame)], batch: false }))
            }
        }
    }

    /// The relay would refuse it too, but often under no id, which would not find its way back to this response.
    fn malformed(&self, Malformed { id, code, cause }: Malformed) -> Refusal {
        self.host.log(&self.access, &format!("Toolbooth refused a message, and nothing ran: {cause}."));
        Refusal::bad(code, format!("It cannot be read in one way only: {cause}.")).of(id.as_ref())
    }

    /// Nothing for a message that is to be dropped.
    fn session_for(&self, message: &Message) -> Result<Option<Arc<Session>>, Refusal> {
        let (method, params) = match message {
            Message::Request { method, params, .. } | Message::Notification { method, params } => (method, *params),
            Message::Reply { .. } | Message::Batch(_) => return self.session().map(Some),
        };
        let is_request = matches!(message, Message::Request { .. });
        let opens = is_request && method == "initialize";
        let stateless = spans::at(params, &["_meta", VERSION_KEY]).is_some()
            || !opens && !self.headers.contains_key(&SESSION) && self.names_later_revision();
        if stateless && is_request {
            headers::check_stateless(self.headers, method, params)?;
        } else {
            headers::check_names(self.headers, method, params, false)?;
        }
        match (stateless, &**method) {
            (false, _) if opens => return self.sessions.open(self.host, &self.access, false).map(Some),
            (false, _) => return self.session().map(Some),
            // The era has dropped these, and each would leave one caller's state in the relay that all of them share.
            (true, "initialize" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe") => {
                let refusal = Refusal::new(StatusCode::NOT_FOUND, format!("This revision of MCP has no `{method}`."));
                return Err(Refusal { code: METHOD_NOT_FOUND, ..refusal });
            }
            // Its id could be any caller's. Here a request is cancelled by closing its response.
            (true, "notifications/cancelled") if !is_request => return Ok(None),
            (true, "tools/call") => {
                let schema_of = |tool: &str| self.host.input_schema(&self.access, tool);
                headers::check_arguments(self.headers, params.unwrap_or_default(), schema_of)?;
            }
            (true, _) => {}
        }
        self.sessions.open(self.host, &self.access, true).map(Some)
    }

    /// A batch's members go to the relay one by one, so that each reply can be sent when it is ready.
    fn split(&self, session: &Session, members: &[&str]) -> Result<Vec<(Role, Frame)>, Refusal> {
        let refuse = |text| Refusal::bad(INVALID_REQUEST, text);
        if lock(&session.router).revision.as_deref() != Some("2025-03-26") {
            return Err(refuse("This revision of MCP has no batches. Send each message by itself."));
        }
        if !(1..=MAX_BATCH).contains(&members.len()) {
            return Err(refuse("A batch holds from 1 to 1,024 messages."));
        }
        let read = |&text: &&str| {
            let message = Message::parse(text).map_err(|fault| self.malformed(fault).of(None))?;
            match &message {
                Message::Batch(_) => return Err(refuse("A batch cannot hold a batch.")),
                Message::Request { method, params, .. } => headers::check_names(self.headers, method, *params, false)?,
                _ => {}
            }
            Ok((role_of(message), Frame::new(text.into())))
        };
        members.iter().map(read).collect()
    }
}

impl Role {
    fn method(&self) -> Option<&str> {
        if let Self::Request { method, .. } = self { Some(method) } else { None }
    }
}

fn role_of(message: Message) -> Role {
    match message {
        Message::Request { id, method, .. } => Role::Request { id, method: method.into() },
        Message::Notification { method, params } if method == "notifications/cancelled" => {
            spans::at(params, &["requestId"]).and_then(Id::parse).map_or(Role::Other, Role::Cancellation)
        }
        _ => Role::Other,
    }
}

/// Hands the relay all of the messages, or none.
fn submit(session: &Arc<Session>, messages: Vec<(Role, Frame)>, streams: bool) -> Result<OpenResponse, Refusal> {
    if !session.has_room_for(messages.len()) {
        let text = "Too much of what this session was sent is unread. Read the open responses, then try again.";
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, text));
    }
    let (mut open, response) = session.open_response(streams);
    let (mut router, mut seen) = (lock(&session.router), HashSet::new());
    for (role, _) in &messages {
        if let Role::Request { id, .. } = role
            && (router.is_taken(id) || messages.len() > 1 && !seen.insert(id))
        {
            // Under that id, this would pass for the other request's reply.
            return Err(Refusal::bad(INVALID_REQUEST, format!("Its id {} belongs to another request.", id.as_json())));
        }
    }
    for (role, mut frame) in messages {
        match role {
            Role::Request { id, method } => {
                let key;
                (key, frame) = router.expect(frame, id, &method, &response);
                open.requests.push(key);
            }
            Role::Cancellation(id) => router.forget(&id),
            Role::Other => {}
        }
        session.send(frame);
    }
    drop(router);
    Ok(open)
}

enum Gathered {
    /// At least one, and nothing else came.
    Replies(Vec<Delivery>),
    /// Something else came first, or it is taking a while.
    Begun(Vec<Delivery>, OpenResponse),
    /// It was cancelled, and its client takes no stream.
    Nothing,
}

/// `deadline` is absent for a client that takes no stream, and `plain` is false for one that takes nothing else.
async fn gather(mut open: OpenResponse, deadline: Option<Instant>, plain: bool) -> Gathered {
    let mut early = Vec::new();
    while early.len() < open.requests.len() {
        let next = match deadline {
            Some(deadline) => timeout_at(deadline, open.deliveries.recv()).await.ok().and_then(Result::ok),
            None => open.deliveries.recv().await.ok(),
        };
        match next {
            Some(reply) if reply.kind != Kind::Other && plain => {
                // A copy gives its credit back, which the rest of a batch may need.
                let waits = early.len() + 1 < open.requests.len();
                early.push(if waits { Delivery { parts: vec![reply.parts.concat().into()], ..reply } } else { reply });
            }
            other if deadline.is_some() => {
                early.extend(other);
                return Gathered::Begun(early, open);
            }
            _ => break,
        }
    }
    if early.is_empty() { Gathered::Nothing } else { Gathered::Replies(early) }
}

fn array(replies: Vec<Delivery>) -> VecDeque<Bytes> {
    let mut parts = VecDeque::new();
    for reply in replies {
        parts.push_back(Bytes::from_static(if parts.is_empty() { b"[" } else { b"," }));
        parts.extend(reply.parts);
    }
    parts.push_back(Bytes::from_static(b"]"));
    parts
}

/// A server of the older era refuses `server/discover` in any way it likes. A 400 is the cue to try the handshake.
fn stateless_status(kind: Kind, probes: bool) -> StatusCode {
    match kind {
        Kind::Error(-32768..=0) if probes => StatusCode::BAD_REQUEST,
        Kind::Error(-32022..=-32020 | PARSE_ERROR | INVALID_REQUEST) => StatusCode::BAD_REQUEST,
        Kind::Error(METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    }
}

/// A media type without its parameters.
fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}
