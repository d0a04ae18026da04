//! Responses: a refusal, a plain JSON reply, or a stream of events.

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

use super::refusal::Refusal;
use super::router::Delivery;
use super::session::OpenResponse;
use crate::message;

const KEEP_ALIVE: Duration = Duration::from_secs(10);

pub type Response = hyper::Response<Body>;

pub fn refused(refusal: Refusal) -> Response {
    let text = format!("Toolbooth refused a request, and nothing ran. {}", refusal.text);
    let mut response =
        json(refusal.status, [message::error(refusal.id.as_ref(), refusal.code, &text).into_text().into()]);
    response.headers_mut().extend(match refusal.status {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
        StatusCode::METHOD_NOT_ALLOWED => Some((ALLOW, HeaderValue::from_static("POST, GET, DELETE"))),
        _ => None,
    });
    response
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

/// What has already come, and then the rest.
pub fn events(early: Vec<Delivery>, open: OpenResponse) -> Response {
    let mut keep_alive = interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
    keep_alive.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut body = Body { ready: VecDeque::new(), more: Some((open, keep_alive)) };
    // Some clients do not hand over a response until its body has begun.
    body.ready.extend(early.is_empty().then(comment));
    early.into_iter().for_each(|delivery| body.push_event(delivery));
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
    more: Option<(OpenResponse, Interval)>,
}

impl Body {
    /// A frame has no line breaks, so it is one `data` line.
    fn push_event(&mut self, delivery: Delivery) {
        self.ready.push_back(Bytes::from_static(b"event: message\ndata: "));
        self.ready.extend(delivery.parts);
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
            let Some((open, keep_alive)) = &mut self.more else { return Poll::Ready(None) };
            match Pin::new(&mut open.deliveries).poll_next(task) {
                Poll::Ready(Some(delivery)) => self.push_event(delivery),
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
