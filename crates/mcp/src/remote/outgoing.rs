//! A message on its way to the server, with the little that carrying it needs to know.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use tokio::time::Instant;
use toolbooth_core::json::Object;
use toolbooth_core::{aside, lock};

use crate::frame::Frame;
use crate::id::Id;
use crate::message::{self, VERSION_KEY};

pub struct Outgoing {
    frame: Arc<Frame>,
    /// Its id, if it expects a reply.
    pub request: Option<Id>,
    pub method: Option<String>,
    /// The revision that it names, if it belongs to the stateless era.
    pub stateless: Option<String>,
    pub cancels: Option<Id>,
    /// The transport asks for itself, so the reply goes no further.
    pub own: bool,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    sent: Option<Instant>,
    cancelled: bool,
}

struct Body(Arc<Frame>);

impl AsRef<[u8]> for Body {
    fn as_ref(&self) -> &[u8] {
        self.0.text().as_bytes()
    }
}

impl Outgoing {
    pub fn read(frame: Frame) -> Self {
        aside(frame.text().len(), || Self::parse(frame))
    }

    fn parse(frame: Frame) -> Self {
        let object = Object::parse(frame.text()).unwrap_or_default();
        let (method, params) = (object.string("method").map(String::from), object.object("params"));
        let request = object.get("id").and_then(Id::parse).filter(|_| method.is_some());
        let stateless = params.object("_meta").string(VERSION_KEY).map(String::from);
        let cancelling = method.as_deref() == Some("notifications/cancelled") && request.is_none();
        let cancels = params.get("requestId").and_then(Id::parse).filter(|_| cancelling);
        Self { frame: Arc::new(frame), request, method, stateless, cancels, own: false, progress: Mutex::default() }
    }

    pub fn own(method: &str, params: &str) -> Self {
        Self { own: true, ..Self::read(message::request(&Id::own(), method, params)) }
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub fn opens_session(&self) -> bool {
        self.is("initialize") && self.stateless.is_none()
    }

    /// It is the first request of its era.
    pub fn is_greeting(&self) -> bool {
        self.opens_session() || self.is("server/discover")
    }

    pub fn size(&self) -> usize {
        self.frame.text().len()
    }

    pub fn params(&self) -> &str {
        aside(self.size(), || Object::parse(self.frame.text()))
            .and_then(|object| object.given("params"))
            .unwrap_or("{}")
    }

    /// The body for one attempt to send it. Nothing once it is cancelled, since it must then never run.
    pub fn depart(&self) -> Option<Bytes> {
        let mut progress = lock(&self.progress);
        (!progress.cancelled).then(|| {
            progress.sent = Some(Instant::now());
            Bytes::from_owner(Body(self.frame.clone()))
        })
    }

    /// Returns when it was sent, if it was.
    pub fn cancel(&self) -> Option<Instant> {
        let mut progress = lock(&self.progress);
        progress.cancelled = true;
        progress.sent
    }

    pub fn is_cancelled(&self) -> bool {
        lock(&self.progress).cancelled
    }
}
