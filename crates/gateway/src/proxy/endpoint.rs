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
use toolbooth_mcp::frame::{Assembler, Frame, Incoming};
use toolbooth_mcp::lock;
use toolbooth_mcp::message::{INVALID_REQUEST, Id, METHOD_NOT_FOUND, Malformed, Message, PARSE_ERROR, VERSION_KEY};
use toolbooth_mcp::relay::MAX_IN_FLIGHT;

use super::door::{self, Access, only};
use super::mirror::{self, VERSION};
use super::response::{self, Refusal, Response};
use super::session::{self, Line, Session};
use super::spans;
use super::switchboard::{Kind, Parcel};
use crate::Gateway;

static SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const HANDSHAKE_REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const UPLOADING: Duration = Duration::from_secs(60);
/// A reply that takes longer than this is sent on a stream, so that the client sees signs of life meanwhile.
const QUICK: Duration = Duration::from_secs(3);
/// A greeting waits for the server to start, and the client chooses its era by the response's status.
const QUICK_GREETING: Duration = Duration::from_secs(45);

pub async fn serve(gateway: &Arc<Gateway>, port: u16, request: Request<Upload>) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let access = door::admit(gateway, port, &head)?;
    let exchange = Exchange { gateway, access, headers: &head.headers };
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
    gateway: &'a Arc<Gateway>,
    access: Access,
    headers: &'a HeaderMap,
}

/// What the switchboard must know of a message.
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
        let session = self.gateway.proxy.sessions.find(&self.access, Some(id)).ok_or_else(|| {
            Refusal::new(StatusCode::NOT_FOUND, "This session has ended. Begin another with `initialize`.")
        })?;
        if self.names_later_revision() && lock(&session.board).revision.as_deref() != only(self.headers, &VERSION) {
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
        let (line, sink) = session.open_line(true);
        lock(&session.board).listen(Some(sink));
        Ok(response::events(Vec::new(), line))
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
        // Nothing waits between here and the relay, so a grant that is good now cannot start a session too late.
        self.access.confirm(self.gateway)?;
        let (session, messages, batch) = match Message::parse(frame.text()).map_err(|fault| self.malformed(fault))? {
            Message::Batch(members) => {
                let session = self.session()?;
                let messages = self.split(&session, &members)?;
                (session, messages, true)
            }
            message => {
                let id = if let Message::Request { id, .. } = &message { Some(id) } else { None };
                let Some(session) = self.session_for(&message).map_err(|refusal| refusal.of(id))? else {
                    return Ok(response::empty(StatusCode::ACCEPTED));
                };
                let role = role_of(message);
                (session, vec![(role, frame)], false)
            }
        };
        let first = messages.first().and_then(|(role, _)| role.method()).filter(|_| !batch);
        let (opens, probes) = (first == Some("initialize"), first == Some("server/discover"));
        let line = submit(&session, messages, streams)?;
        if line.requests.is_empty() {
            return Ok(response::empty(StatusCode::ACCEPTED));
        }
        let deadline = streams.then(|| Instant::now() + if opens || probes { QUICK_GREETING } else { QUICK });
        let mut failed = false;
        let mut response = match gather(line, deadline, plain).await {
            Gathered::Begun(early, line) => response::events(early, line),
            Gathered::Nothing => response::empty(StatusCode::ACCEPTED),
            Gathered::Replies(replies) if batch => response::json(StatusCode::OK, array(replies)),
            Gathered::Replies(mut replies) => {
                let Parcel { parts, kind } = replies.remove(0);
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
            Incoming::Frame(frame) => Ok(frame),
            Incoming::Discarded(discarded) => {
                let refusal = Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("The message {}.", discarded.limit));
                if discarded.has_method {
                    return Err(refusal.of(discarded.id.as_ref()));
                }
                // The server waits for this reply, and must learn that it was lost.
                if let Ok(session) = self.session() {
                    session.pass(Incoming::Discarded(discarded));
                }
                Err(refusal)
            }
        }
    }

    /// The relay would refuse it too, but often under no id, which would not find its way back to this response.
    fn malformed(&self, Malformed { id, code, cause }: Malformed) -> Refusal {
        self.access.server.add_to_log(&format!("Toolbooth refused a message, and nothing ran: {cause}."));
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
            mirror::check_stateless(self.headers, method, params)?;
        } else {
            mirror::check_names(self.headers, method, params, false)?;
        }
        match (stateless, &**method) {
            (false, _) if opens => return session::start(self.gateway, &self.access, false).map(Some),
            (false, _) => return self.session().map(Some),
            // The era has dropped these, and each would leave one caller's state in the relay that all of them share.
            (true, "initialize" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe") => {
                let refusal = Refusal::new(StatusCode::NOT_FOUND, format!("This revision of MCP has no `{method}`."));
                return Err(Refusal { code: METHOD_NOT_FOUND, ..refusal });
            }
            // Its id could be any caller's. Here a request is cancelled by closing its response.
            (true, "notifications/cancelled") if !is_request => return Ok(None),
            (true, "tools/call") => {
                mirror::check_arguments(self.gateway, &self.access, self.headers, params.unwrap_or_default())?;
            }
            (true, _) => {}
        }
        let shared = self.gateway.proxy.sessions.find(&self.access, None);
        shared.map_or_else(|| session::start(self.gateway, &self.access, true), Ok).map(Some)
    }

    /// A batch's members go to the relay one by one, so that each reply can be sent when it is ready.
    fn split(&self, session: &Session, members: &[&str]) -> Result<Vec<(Role, Frame)>, Refusal> {
        let refuse = |text| Refusal::bad(INVALID_REQUEST, text);
        if lock(&session.board).revision.as_deref() != Some("2025-03-26") {
            return Err(refuse("This revision of MCP has no batches. Send each message by itself."));
        }
        if !(1..=MAX_IN_FLIGHT).contains(&members.len()) {
            return Err(refuse("A batch holds from 1 to 1,024 messages."));
        }
        let read = |&text: &&str| {
            let message = Message::parse(text).map_err(|fault| self.malformed(fault).of(None))?;
            match &message {
                Message::Batch(_) => return Err(refuse("A batch cannot hold a batch.")),
                Message::Request { method, params, .. } => mirror::check_names(self.headers, method, *params, false)?,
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
fn submit(session: &Arc<Session>, messages: Vec<(Role, Frame)>, streams: bool) -> Result<Line, Refusal> {
    if !session.has_room_for(messages.len()) {
        let text = "Too much of what this session was sent is unread. Read the open responses, then try again.";
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, text));
    }
    let (mut line, sink) = session.open_line(streams);
    let (mut board, mut seen) = (lock(&session.board), HashSet::new());
    for (role, _) in &messages {
        if let Role::Request { id, .. } = role
            && (board.is_taken(id) || messages.len() > 1 && !seen.insert(id))
        {
            // Under that id, this would pass for the other request's reply.
            return Err(Refusal::bad(INVALID_REQUEST, format!("Its id {} belongs to another request.", id.as_json())));
        }
    }
    for (role, mut frame) in messages {
        match role {
            Role::Request { id, method } => {
                let key;
                (key, frame) = board.expect(frame, id, &method, &sink);
                line.requests.push(key);
            }
            Role::Cancellation(id) => board.forget(&id),
            Role::Other => {}
        }
        session.send(frame);
    }
    drop(board);
    Ok(line)
}

enum Gathered {
    /// At least one, and nothing else came.
    Replies(Vec<Parcel>),
    /// Something else came first, or it is taking a while.
    Begun(Vec<Parcel>, Line),
    /// It was cancelled, and its client takes no stream.
    Nothing,
}

/// `deadline` is absent for a client that takes no stream, and `plain` is false for one that takes nothing else.
async fn gather(mut line: Line, deadline: Option<Instant>, plain: bool) -> Gathered {
    let mut early = Vec::new();
    while early.len() < line.requests.len() {
        let next = match deadline {
            Some(deadline) => timeout_at(deadline, line.parcels.recv()).await.ok().and_then(Result::ok),
            None => line.parcels.recv().await.ok(),
        };
        match next {
            Some(reply) if reply.kind != Kind::Aside && plain => {
                // A copy gives its credit back, which the rest of a batch may need.
                let waits = early.len() + 1 < line.requests.len();
                early.push(if waits { Parcel { parts: vec![reply.parts.concat().into()], ..reply } } else { reply });
            }
            other if deadline.is_some() => {
                early.extend(other);
                return Gathered::Begun(early, line);
            }
            _ => break,
        }
    }
    if early.is_empty() { Gathered::Nothing } else { Gathered::Replies(early) }
}

fn array(replies: Vec<Parcel>) -> VecDeque<Bytes> {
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
