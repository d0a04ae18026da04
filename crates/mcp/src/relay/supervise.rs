//! Keeps a server behind the connection: one that has ended is started again for the next request, after a
//! backoff, and is given the client's handshake first. No request is ever sent twice.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::state::{Handshake, Kind, Relay, Running, Server, Stage};
use crate::checkpoint::Report;
use crate::cleared::{Cleared, Settings, ToServer};
use crate::frame::Frame;
use crate::id::Id;
use crate::message::{self};
use crate::upstream::{Event, Fault, Launcher, Upstream};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A request waits out a backoff this short, and is refused at once otherwise.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const GREETING_PATIENCE: Duration = Duration::from_secs(60);
/// How long a server has to fail at start, when its client leaves without a word.
const PROVING: Duration = Duration::from_millis(500);

impl Server {
    pub fn new(launcher: Launcher) -> Self {
        Self {
            launcher,
            running: None,
            tasks: Vec::new(),
            backlog: VecDeque::new(),
            handshake: None,
            backoff: FIRST_BACKOFF,
            next_start: Instant::now(),
            ever_answered: false,
            fault: None,
        }
    }

    /// Never completes while the server is down. Safe to cancel.
    pub async fn next_event(&mut self) -> Event {
        let Some(running) = &mut self.running else { return std::future::pending().await };
        running.events.recv().await.unwrap_or_else(|| Event::Closed(Fault::lost("The server ended.")))
    }

    fn ready(&self) -> Option<&ToServer> {
        self.running.as_ref().filter(|running| running.greeting.is_none())?.outgoing.as_ref()
    }

    /// Sends a reply or a notification that needs no verdict. Anything else is dropped.
    pub fn notify(&self, frame: Frame) {
        Cleared::unjudged(frame).into_iter().for_each(|frame| self.send_if_running(frame));
    }

    /// Sends what expects no reply. It meant something only to the running server, so it starts none.
    pub fn send_if_running(&self, frame: Cleared) {
        let outgoing = self.running.as_ref().and_then(|running| running.outgoing.as_ref());
        // Short ones go even to a server that is behind, since a cancellation must not be lost.
        if let Some(outgoing) = outgoing.filter(|outgoing| outgoing.has_room_for(&frame)) {
            outgoing.send(frame);
        }
    }

    pub fn notify_initialized(&mut self, frame: Frame) {
        if let Some(handshake) = &mut self.handshake {
            handshake.initialized = true;
        }
        self.notify(frame);
    }

    pub fn remember_handshake(&mut self, params: String, revision: Option<String>) {
        self.handshake = Some(Handshake { params, revision, initialized: false, settings: Settings::default() });
    }

    pub fn revision(&self) -> Option<&str> {
        self.handshake.as_ref()?.revision.as_deref()
    }

    pub fn is_initialized(&self) -> bool {
        self.handshake.is_some()
    }

    pub fn is_greeting(&self, id: &Id) -> bool {
        self.running.as_ref().and_then(|running| running.greeting.as_ref()).is_some_and(|(own, _)| own == id)
    }

    pub fn is_unproven(&self) -> bool {
        !self.ever_answered && self.running.as_ref().is_some_and(|running| running.started.elapsed() < PROVING)
    }

    pub fn unqueue(&mut self, id: &Id) {
        self.backlog.retain(|(queued, _)| queued != id);
    }

    pub fn close_input(&mut self) {
        if let Some(running) = self.running.as_mut().filter(|_| self.backlog.is_empty()) {
            running.outgoing = None;
        }
    }

    pub async fn end(self) {
        drop(self.running);
        for task in self.tasks {
            let _ = task.await;
        }
    }
}

impl Relay {
    pub(super) fn start_server(&mut self) {
        let Upstream { outgoing, events, task } = (self.server.launcher)();
        let outgoing = ToServer::new(outgoing);
        let greeting = self.server.handshake.as_ref().map(|handshake| handshake.params.clone()).map(|params| {
            let id = Id::own();
            Cleared::unjudged(message::request(&id, "initialize", &params))
                .into_iter()
                .for_each(|hello| outgoing.send(hello));
            (id, self.wake_in(GREETING_PATIENCE))
        });
        self.server.running = Some(Running { outgoing: Some(outgoing), events, greeting, started: Instant::now() });
        self.server.tasks.retain(|task| !task.is_finished());
        self.server.tasks.push(task);
        self.wake_in(PROVING);
        self.send_backlog();
    }

    /// Sends a housekeeping request.
    pub(super) fn send_unjudged(&mut self, id: Id, frame: Frame) {
        match Cleared::unjudged(frame) {
            Some(frame) => self.send_request(id, frame),
            None => self.fail_unsent(&id, "Toolbooth did not check this request, so it was not sent."),
        }
    }

    /// Sends a request, or keeps it until the server is back.
    pub(super) fn send_request(&mut self, id: Id, frame: Cleared) {
        let request = self.requests.get_mut(&id);
        let sets = request.as_ref().is_some_and(|request| match &request.kind {
            Kind::Governed(governed) => governed.subject == crate::checkpoint::Subject::Resource,
            kind => matches!(kind, Kind::Plain),
        });
        let outgoing = self.server.ready();
        let sendable = outgoing.filter(|outgoing| outgoing.has_room_for(&frame)).cloned();
        if let Some(request) = request {
            request.stage = if sendable.is_some() { Stage::Sent } else { Stage::Queued };
        }
        if let Some(outgoing) = sendable {
            if let Some(handshake) = self.server.handshake.as_mut().filter(|_| sets) {
                handshake.settings.remember(&frame);
            }
            return outgoing.send(frame);
        }
        let wait = self.server.next_start.saturating_duration_since(Instant::now());
        if outgoing.is_some() {
            self.fail_unsent(&id, "The server is not reading its input. Retry once earlier calls have been answered.");
        } else if self.server.running.is_none() && wait > LONGEST_WAIT {
            let cause = self.server.fault.clone().flatten().unwrap_or_default();
            self.fail_unsent(&id, &format!("The server keeps failing; retry in {} s. {cause}", wait.as_secs() + 1));
        } else {
            self.server.backlog.push_back((id, frame));
            self.wake_in(wait);
        }
    }

    fn fail_unsent(&mut self, id: &Id, cause: &str) {
        if self.facts.asked_for_tools(id) {
            self.on_tools(None);
        }
        self.fail(id, &Fault::unreached(cause));
    }

    fn send_backlog(&mut self) {
        while self.server.ready().is_some()
            && let Some((id, frame)) = self.server.backlog.pop_front()
        {
            self.send_request(id, frame);
        }
    }

    pub(super) fn tend_server(&mut self, now: Instant) -> Option<Instant> {
        match &self.server.running {
            None if self.server.backlog.is_empty() => return None,
            None if now < self.server.next_start => return Some(self.server.next_start),
            None => self.start_server(),
            Some(Running { greeting: Some((_, deadline)), .. }) if *deadline <= now => {
                self.on_server_closed(&Fault::lost("The server did not answer its handshake within a minute."));
            }
            Some(_) => {}
        }
        let running = self.server.running.as_ref()?;
        let proving = Some(running.started + PROVING).filter(|&end| end > now);
        proving.or(running.greeting.as_ref().map(|greeting| greeting.1))
    }

    pub(super) fn on_greeted(&mut self, accepted: bool) {
        if !accepted {
            return self
                .on_server_closed(&Fault::lost("The server refused the handshake that it had accepted before."));
        }
        let Some((running, handshake)) = self.server.running.as_mut().zip(self.server.handshake.as_ref()) else {
            return;
        };
        running.greeting = None;
        if handshake.initialized {
            self.server.notify(message::notification("notifications/initialized", "{}"));
        }
        let settings = self.server.handshake.iter().flat_map(|handshake| handshake.settings.requests());
        settings.for_each(|request| self.server.send_if_running(request));
        self.send_backlog();
    }

    pub(super) fn note_answer(&mut self) {
        (self.server.ever_answered, self.server.backoff) = (true, FIRST_BACKOFF);
        if self.server.fault != Some(None) {
            self.server.fault = Some(None);
            self.report(Report::Health(None));
        }
    }

    pub(super) fn note_fault(&mut self, cause: &str) {
        self.server.fault = Some(Some(cause.into()));
        self.report(Report::Health(Some(cause.into())));
    }

    pub(super) fn restart_server(&mut self) {
        let Some(running) = &mut self.server.running else { return };
        running.outgoing = None;
        self.on_server_closed(&Fault { orderly: true, ..Fault::lost("The user restarted the server.") });
    }

    pub(super) fn on_server_closed(&mut self, fault: &Fault) {
        let expected = self.server.running.take().is_some_and(|running| running.outgoing.is_none());
        self.server.next_start = Instant::now() + self.server.backoff;
        self.server.backoff = (self.server.backoff * 2).min(LONGEST_BACKOFF);
        self.server.backlog.clear();
        self.cancelled.clear();
        self.withdraw_sampling(None);
        for id in std::mem::take(&mut self.server_requests) {
            self.to_client.send(message::cancellation(&id, "The server ended."));
        }
        let orphaned = self.requests.iter().filter(|(_, request)| matches!(request.stage, Stage::Sent | Stage::Queued));
        let orphaned: Vec<_> =
            orphaned.map(|(id, request)| (id.clone(), matches!(request.kind, Kind::Discover))).collect();
        if !expected || !orphaned.is_empty() || !self.server.ever_answered && !fault.orderly {
            self.note_fault(&fault.cause);
            // A server that never worked ends the connection, as it would have without us. But one that only choked
            // on the client's probe for the stateless era may well accept the handshake that follows.
            if !self.server.ever_answered && orphaned.iter().any(|(_, probe)| !probe) {
                self.failure = Some(fault.cause.clone());
            }
        }
        orphaned.iter().for_each(|(id, _)| self.fail(id, fault));
        self.on_tools(None);
        self.facts.forget_tools();
    }

    /// Why the server never worked, if it did not.
    pub(super) fn startup_failure(&self) -> Option<String> {
        self.server.fault.clone().flatten().filter(|_| !self.server.ever_answered)
    }
}
