//! Event streams: a request's own, the session's, and the one on which an HTTP+SSE server says everything.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Method, Response};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};
use toolbooth_core::lock;

use super::outgoing::Outgoing;
use super::session::Session;
use super::{headers, http, sse};
use crate::frame::Incoming;
use crate::id::Id;
use crate::upstream::{Event, Fault};

/// The event in which an HTTP+SSE server says where to post.
const ENDPOINT: &str = "endpoint";
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const USUAL_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How often in a row a request's stream may fail to reopen, or reopen and bring nothing.
const MAX_FAILURES: u32 = 4;
const MAX_EMPTY: u32 = 100;
/// Reading a response to its end lets its connection be used again.
const DRAINING: Duration = Duration::from_secs(1);
/// A server drops what it has to say while no stream is open, so the next request gives the stream time to open.
/// Not much, since some servers send no headers before their first event.
const OPENING: Duration = Duration::from_millis(250);
const NAMING_ENDPOINT: Duration = Duration::from_secs(10);

/// What became of a request's own response.
#[derive(PartialEq)]
pub enum Outcome {
    Read,
    /// The server only accepted the request, and leaves its reply for another stream.
    Accepted,
    /// It did not read the greeting, but opened an HTTP+SSE stream as it would for a GET.
    OlderTransport,
}

enum Reopened {
    Stream(Response),
    /// It may work later.
    NotNow,
    Never,
}

impl Session {
    /// Reads a request's stream up to its reply. A stream that breaks is resumed; the request is not sent again.
    pub(super) async fn follow(
        self: &Arc<Self>,
        id: &Id,
        request: &Outgoing,
        mut first: Response,
    ) -> Result<Outcome, Fault> {
        let headers = headers::of_session(&lock(&self.state));
        let mut parser = sse::Parser::default();
        if request.is_greeting() {
            let events = first_events(&mut first, &mut parser).await;
            if events.iter().any(|event| event.name == ENDPOINT) {
                return Ok(Outcome::OlderTransport);
            }
            self.receive_events(events).await;
        }
        let mut next = Reopened::Stream(first);
        let (mut failures, mut empty) = (0, 0);
        loop {
            match next {
                Reopened::Stream(mut response) => {
                    let before = parser.last_id.clone();
                    self.read(&mut response, &mut parser, Some(id)).await;
                    if !self.awaits(id) {
                        let session = self.clone();
                        self.spawn(async move {
                            let _ = timeout(DRAINING, session.read(&mut response, &mut parser, None)).await;
                        });
                        return Ok(Outcome::Read);
                    }
                    (failures, empty) = (0, if parser.last_id == before { empty + 1 } else { 0 });
                }
                Reopened::NotNow => failures += 1,
                Reopened::Never => break,
            }
            if request.stateless.is_some() || parser.last_id.is_none() || failures == MAX_FAILURES || empty == MAX_EMPTY
            {
                break;
            }
            sleep(pause(&parser, failures)).await;
            next = self.reopen(headers.clone(), &mut parser).await;
        }
        Err(Fault::lost("The server's stream ended before its reply."))
    }

    /// Opens the session's stream, for what the server says of its own accord.
    pub(super) async fn start_listening(self: &Arc<Self>) {
        let (opened, opening) = oneshot::channel();
        {
            let mut state = lock(&self.state);
            if state.endpoint.is_some() || state.hello.is_none() {
                return;
            }
            let listener = self.spawn(self.clone().listen(headers::of_session(&state), opened));
            state.listener.replace(listener).inspect(|old| old.abort());
        }
        let _ = timeout(OPENING, opening).await;
    }

    async fn listen(self: Arc<Self>, headers: HeaderMap, opened: oneshot::Sender<()>) {
        let (mut parser, mut opened, mut failures) = (sse::Parser::default(), Some(opened), 0u32);
        loop {
            let (next, started) = (self.reopen(headers.clone(), &mut parser).await, Instant::now());
            drop(opened.take());
            match next {
                Reopened::Stream(mut response) => self.read(&mut response, &mut parser, None).await,
                // The server may only have forgotten the place to resume from.
                Reopened::Never if parser.last_id.take().is_none() => return,
                Reopened::Never | Reopened::NotNow => {}
            }
            failures = if started.elapsed() > USUAL_PAUSE { 0 } else { failures.saturating_add(1) };
            sleep(pause(&parser, failures.saturating_sub(1))).await;
        }
    }

    async fn reopen(&self, mut headers: HeaderMap, parser: &mut sse::Parser) -> Reopened {
        parser.restart();
        headers.extend(parser.last_id.clone().map(|id| (HeaderName::from_static(headers::LAST_EVENT), id)));
        let Ok(response) = self.send(Method::GET, headers, None).await else { return Reopened::NotNow };
        match response.status().as_u16() {
            200 if http::media_type(&response) == "text/event-stream" => Reopened::Stream(response),
            408 | 409 | 429 | 500 | 502.. => Reopened::NotNow,
            _ => Reopened::Never,
        }
    }

    /// Hands on a stream's messages until it ends, or the request has its reply.
    async fn read(&self, response: &mut Response, parser: &mut sse::Parser, request: Option<&Id>) {
        while request.is_none_or(|id| self.awaits(id))
            && let Ok(Some(piece)) = http::next_piece(response).await
        {
            self.receive_events(parser.push(&piece)).await;
        }
    }

    async fn receive_events(&self, events: Vec<sse::Event>) {
        for event in events.into_iter().filter(|event| event.name == "message") {
            self.receive(Some(event.data)).await;
        }
    }

    /// Returns whether the server speaks HTTP+SSE. Such a session lasts as long as its stream.
    pub(super) async fn open_older_transport(self: &Arc<Self>) -> Result<bool, Fault> {
        if lock(&self.state).endpoint.is_some() {
            return Ok(false);
        }
        let (mut parser, headers) = (sse::Parser::default(), headers::of_session(&Default::default()));
        let opening = async {
            let mut response = self.send(Method::GET, headers, None).await?;
            if !response.status().is_success() || http::media_type(&response) != "text/event-stream" {
                return Ok(None);
            }
            let mut events =
                first_events(&mut response, &mut parser).await.into_iter().skip_while(|event| event.name != ENDPOINT);
            match events.next().map(|event| event.data) {
                Some(Incoming::Frame(place)) => Ok::<_, Fault>(Some((response, place, events.collect()))),
                _ => Ok(None),
            }
        };
        let opened = timeout(NAMING_ENDPOINT, opening).await.unwrap_or(Ok(None))?;
        let Some((mut response, place, early)) = opened else { return Ok(false) };
        let url = self.account.access().await.map_err(Fault::unreached)?.url;
        let endpoint = url.join(place.text().trim()).ok().filter(|endpoint| endpoint.origin() == url.origin());
        lock(&self.state).endpoint = Some(endpoint.ok_or_else(|| {
            Fault::unreached(
                "The server asks for messages at another origin than its own, where its credentials must not go. \
                 Add it under the URL that it takes for its own.",
            )
        })?);
        let session = self.clone();
        self.spawn(async move {
            session.receive_events(early).await;
            session.read(&mut response, &mut parser, None).await;
            let _ = session.events.send(Event::Closed(Fault::lost("The server closed its event stream."))).await;
        });
        Ok(true)
    }
}

/// Reads up to the first message or endpoint, and returns the events that came with it. Empty if the stream ends first.
async fn first_events(response: &mut Response, parser: &mut sse::Parser) -> Vec<sse::Event> {
    while let Ok(Some(piece)) = http::next_piece(response).await {
        let events = parser.push(&piece);
        if events.iter().any(|event| event.name == "message" || event.name == ENDPOINT) {
            return events;
        }
    }
    Vec::new()
}

fn pause(parser: &sse::Parser, failures: u32) -> Duration {
    let asked = parser.retry.unwrap_or(USUAL_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
    (asked * (1 << failures.min(9))).min(LONGEST_PAUSE)
}
