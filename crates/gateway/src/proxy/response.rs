//! Responses: a refusal at the door, a plain JSON reply, or a stream of events.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures_core::Stream;
use hyper::StatusCode;
use hyper::body::{Frame, SizeHint};
use hyper::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use toolbooth_mcp::message::{self, INVALID_REQUEST, Id};

use super::session::Line;
use super::switchboard::Parcel;

const KEEP_ALIVE: Duration = Duration::from_secs(10);

pub type Response = hyper::Response<Body>;

/// A request that never reached the relay.
pub struct Refusal {
    pub status: StatusCode,
    pub code: i64,
    pub id: Option<Id>,
    pub text: String,
}

impl Refusal {
    pub fn new(status: StatusCode, text: impl Into<String>) -> Self {
        Self { status, code: INVALID_REQUEST, id: None, text: text.into() }
    }

    pub fn bad(code: i64, text: impl Into<String>) -> Self {
        Self { code, ..Self::new(StatusCode::BAD_REQUEST, text) }
    }

    pub fn of(self, id: Option<&Id>) -> Self {
        Self { id: id.cloned(), ..self }
    }

    pub fn into_response(self) -> Response {
        let text = format!("Toolbooth refused a request, and nothing ran. {}", self.text);
        let mut response = json(self.status, [message::error(self.id.as_ref(), self.code, &text).into_text().into()]);
        response.headers_mut().extend(match self.status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::METHOD_NOT_ALLOWED => Some((ALLOW, HeaderValue::from_static("POST, GET, DELETE"))),
            _ => None,
        });
        response
    }
}

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

pub fn json(status: StatusCode, parts: impl Into<VecDeque<Bytes>>) -> Response {
    let mut response = empty(status);
    response.body_mut().ready = parts.into();
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// What has already come on the line, and then the rest.
pub fn events(early: Vec<Parcel>, line: Line) -> Response {
    let mut keep_alive = interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
    keep_alive.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut body = Body { ready: VecDeque::new(), more: Some((line, keep_alive)) };
    // Some clients do not hand over a response until its body has begun.
    body.ready.extend(early.is_empty().then(comment));
    early.into_iter().for_each(|parcel| body.push_event(parcel));
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}

fn comment() -> Bytes {
    Bytes::from_static(b":\n\n")
}

#[derive(Default)]
pub struct Body {
    ready: VecDeque<Bytes>,
    more: Option<(Line, Interval)>,
}

impl Body {
    /// A frame has no line breaks, so it is one `data` line.
    fn push_event(&mut self, parcel: Parcel) {
        self.ready.push_back(Bytes::from_static(b"event: message\ndata: "));
        self.ready.extend(parcel.parts);
        self.ready.push_back(Bytes::from_static(b"\n\n"));
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        loop {
            if let Some(part) = self.ready.pop_front() {
                return Poll::Ready(Some(Ok(Frame::data(part))));
            }
            let Some((line, keep_alive)) = &mut self.more else { return Poll::Ready(None) };
            match Pin::new(&mut line.parcels).poll_next(task) {
                Poll::Ready(Some(parcel)) => self.push_event(parcel),
                Poll::Ready(None) => self.more = None,
                Poll::Pending => {
                    ready!(keep_alive.poll_tick(task));
                    self.ready.push_back(comment());
                }
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.ready.is_empty() && self.more.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        match self.more {
            Some(_) => SizeHint::new(),
            None => SizeHint::with_exact(self.ready.iter().map(|part| part.len() as u64).sum()),
        }
    }
}
