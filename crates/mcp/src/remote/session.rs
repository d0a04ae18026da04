//! One session with a server: how it is renewed when the server forgets it, and how it ends.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderValue;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{AbortHandle, JoinSet};
use toolbooth_core::json::{self, Object};
use toolbooth_core::lock;

use super::account::Account;
use super::headers;
use super::outgoing::Outgoing;
use super::state::State;
use crate::frame::Frame;
use crate::id::Id;
use crate::message::{self};
use crate::upstream::{Event, Fault};

const RENEWING: Duration = Duration::from_secs(60);
const MAX_SETTINGS: usize = 1024;

pub struct Session {
    pub account: Arc<dyn Account>,
    pub events: mpsc::Sender<Event>,
    pub state: Mutex<State>,
    /// The requests that have no reply yet. It may come on any stream.
    pub waiting: Mutex<HashMap<Id, Waiter>>,
    /// Written while the session is renewed, so that no request overtakes the new handshake.
    pub renewal: tokio::sync::RwLock<()>,
    pub listing: tokio::sync::Mutex<()>,
    streams: Mutex<JoinSet<()>>,
}

/// A request that has no reply yet.
pub struct Waiter {
    pub own: bool,
    pub lesson: Lesson,
    /// Gets the reply to a request of our own. The others' go straight to the relay, in the order of their stream.
    pub answered: oneshot::Sender<Option<Frame>>,
}

/// What the session learns from a result.
pub enum Lesson {
    Handshake(String),
    Tools,
    Nothing,
}

impl Session {
    pub fn new(account: Arc<dyn Account>, events: mpsc::Sender<Event>) -> Self {
        Self {
            account,
            events,
            state: Mutex::default(),
            waiting: Mutex::default(),
            renewal: Default::default(),
            listing: Default::default(),
            streams: Mutex::default(),
        }
    }

    /// Runs a stream's reader until the session ends.
    pub fn spawn(&self, reader: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        let mut streams = lock(&self.streams);
        while streams.try_join_next().is_some() {}
        streams.spawn(reader)
    }

    pub async fn log(&self, text: String) {
        let _ = self.events.send(Event::Log(self.account.redact(&text))).await;
    }

    /// Keeps what a renewed session would not know of.
    pub fn remember_setting(&self, request: &Outgoing) -> Option<()> {
        let (method, key) = match request.method.as_deref()? {
            "logging/setLevel" => ("logging/setLevel", "level"),
            "resources/subscribe" | "resources/unsubscribe" => ("resources/subscribe", "uri"),
            _ => return None,
        };
        let params = json::object_of([(key, Object::parse(request.params())?.get(key)?)]);
        let settings = &mut lock(&self.state).settings;
        settings.retain(|(old_method, old)| if key == "level" { *old_method != method } else { *old != params });
        if request.is(method) && settings.len() < MAX_SETTINGS {
            settings.push((method, params));
        }
        Some(())
    }

    /// Waits for a renewal that is under way, and finishes one whose request was cancelled.
    pub async fn ready(self: &Arc<Self>) -> Result<(), Fault> {
        let unfinished = {
            let _settled = self.renewal.read().await;
            lock(&self.state).unfinished
        };
        if unfinished { self.renew(None).await } else { Ok(()) }
    }

    /// Opens a new session in place of `expired`, unless another request already has.
    pub async fn renew(self: &Arc<Self>, expired: Option<&HeaderValue>) -> Result<(), Fault> {
        let _alone = self.renewal.write().await;
        let (hello, settings) = {
            let mut state = lock(&self.state);
            if !state.unfinished && (expired.is_none() || state.id.as_ref() != expired) {
                return Ok(());
            }
            state.unfinished = true;
            (state.hello.clone().unwrap_or_else(|| "{}".into()), state.settings.clone())
        };
        let renewal = async {
            self.ask("initialize", &hello).await?;
            let mut initialized = Outgoing::read(message::notification("notifications/initialized", "{}"));
            initialized.own = true;
            self.notify(&initialized).await?;
            for (method, params) in settings {
                let _ = self.ask(method, &params).await;
            }
            Ok(())
        };
        let renewed = tokio::time::timeout(RENEWING, renewal).await;
        renewed.unwrap_or_else(|_| Err(Fault::lost("It did not answer within a minute."))).map_err(|fault| {
            Fault::unreached(format!("The server ended the session, and no new one could be opened. {}", fault.cause))
        })?;
        lock(&self.state).unfinished = false;
        self.log("The server had ended the session, so Toolbooth opened a new one.".into()).await;
        Ok(())
    }

    pub async fn end(&self) {
        let mut streams = std::mem::take(&mut *lock(&self.streams));
        streams.shutdown().await;
        let headers = headers::of_session(&lock(&self.state));
        if headers.contains_key(headers::SESSION) {
            let _ = self.send(Method::DELETE, headers, None).await;
        }
    }
}
