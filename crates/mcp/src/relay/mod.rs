//! The relay between one client and one server.
//!
//! It is one task that never waits on a peer: each frame, server event and ruling changes its tables and queues
//! what follows. The server is sent only a `Cleared` frame, which takes a `Forward` verdict or a housekeeping method.

mod batch;
mod changes;
mod facts;
mod from_client;
mod from_server;
mod listen;
mod rounds;
mod state;
mod supervise;
mod tasks;
mod verdicts;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::checkpoint::{CallId, Ended, Ending, MAX_REPORTED_RESULT, RelayEnd, Report, Ruling, Subject};
use crate::frame::{Frame, Incoming};
use crate::id::Id;
use crate::message::{self, REFUSED, SERVER_FAILED};
use crate::queue::Outbox;
use crate::upstream::{Fault, Launcher};
pub use state::{ABANDONED, MAX_IN_FLIGHT};
use state::{Governed, Kind, Relay, Request, Server, Stage};

/// How long a client that has closed its output is still sent replies.
const CLOSING_TIME: Duration = Duration::from_secs(5);

/// The client has finished when `incoming` closes, and has left when `outgoing` does.
pub struct Client {
    pub incoming: mpsc::Receiver<Incoming>,
    pub outgoing: Outbox,
}

/// Relays until the client leaves or `stop` completes, and returns once the server is gone too.
/// Fails if the server never worked, or if the checkpoint closed the connection.
pub async fn run(
    client: Client,
    launcher: Launcher,
    checkpoint: RelayEnd,
    stop: impl Future<Output = ()>,
) -> Result<(), String> {
    let Client { mut incoming, outgoing } = client;
    let RelayEnd { reports, mut rulings } = checkpoint;
    let watched = outgoing.clone();
    let mut relay = Relay::new(outgoing, reports, launcher);
    // A set of one, which polls its member only when that is woken, and not for each frame.
    let mut over = FuturesUnordered::from_iter([async {
        tokio::select! {
            () = watched.closed() => {}
            () = stop => {}
        }
    }]);
    let mut alarm = std::pin::pin!(sleep_until(Instant::now()));
    relay.start_server();
    while !relay.is_done() {
        // A client that does not read gets no more, and so holds up only itself and its own server.
        let congested = watched.is_full();
        if let Some(time) = relay.alarm.filter(|&time| time != alarm.deadline()) {
            alarm.as_mut().reset(time);
        }
        // In this order, so that a cancellation or a departure is seen before a yes that came with it.
        tokio::select! {
            biased;
            _ = over.next() => break,
            message = incoming.recv(), if !congested && relay.closing_deadline.is_none() => match message {
                Some(message) => relay.on_client(message),
                None => relay.on_client_finished(),
            },
            ruling = rulings.recv(), if !congested => {
                relay.on_ruling(ruling.unwrap_or_else(|| Ruling::Close("Toolbooth is shutting down.".into())));
            }
            event = relay.server.next_event(), if !congested => relay.on_server(event),
            () = &mut alarm, if relay.alarm.is_some() => relay.on_alarm(),
            () = watched.room(), if congested => {}
        }
    }
    drop(over);
    relay.abandon();
    // A yes may have crossed the client's departure; its call must be recorded as not having run.
    while let Ok(ruling) = rulings.try_recv() {
        relay.on_ruling(ruling);
    }
    let failure = relay.failure.take().or_else(|| relay.startup_failure());
    let Relay { server, to_client, reports, .. } = relay;
    drop((to_client, reports, incoming));
    server.end().await;
    failure.map_or(Ok(()), Err)
}

impl Relay {
    fn new(to_client: Outbox, reports: mpsc::Sender<Report>, launcher: Launcher) -> Self {
        Self {
            to_client,
            reports,
            server: Server::new(launcher),
            requests: Default::default(),
            cancelled: VecDeque::new(),
            server_requests: HashSet::new(),
            waiting: BTreeMap::new(),
            next_number: 0,
            batches: Default::default(),
            facts: Default::default(),
            rounds: Default::default(),
            tasks: Default::default(),
            alarm: None,
            closing_deadline: None,
            failure: None,
        }
    }

    fn is_done(&mut self) -> bool {
        let Some(closing_deadline) = self.closing_deadline else { return self.failure.is_some() };
        if self.waiting.is_empty() {
            self.server.close_input();
        }
        // A server that has said nothing yet may be about to tell why.
        let settled = self.requests.is_empty() && self.waiting.is_empty() && !self.server.is_unproven();
        self.failure.is_some() || settled || Instant::now() >= closing_deadline
    }

    fn on_client_finished(&mut self) {
        self.closing_deadline = Some(self.wake_in(CLOSING_TIME));
        self.withdraw_held();
    }

    fn on_alarm(&mut self) {
        let now = Instant::now();
        self.alarm = None;
        let next = [self.expire_waiting(now), self.expire_facts(now), self.expire_rounds(now), self.tend_server(now)];
        self.alarm = next.into_iter().chain([self.alarm, self.closing_deadline]).flatten().min();
    }

    /// The time that far from now, by which `on_alarm` will have run.
    fn wake_in(&mut self, delay: Duration) -> Instant {
        let time = Instant::now() + delay;
        self.alarm = Some(self.alarm.map_or(time, |alarm| alarm.min(time)));
        time
    }

    fn number(&mut self) -> u64 {
        self.next_number += 1;
        self.next_number
    }

    /// False if the checkpoint is gone or hopelessly behind.
    fn report(&self, report: Report) -> bool {
        self.reports.try_send(report).is_ok()
    }

    /// Log lines give way to what matters more.
    fn log(&self, text: String) {
        if self.reports.max_capacity() - self.reports.capacity() < 256 {
            self.report(Report::Log(text));
        }
    }

    fn report_outcome(&self, call: CallId, ending: Ending, ran: bool, result: &str) {
        let result = result[..result.floor_char_boundary(MAX_REPORTED_RESULT)].into();
        self.report(Report::Ended(Ended { call, ending, ran, result }));
    }

    /// Takes the request off the table and sends the client its reply.
    fn deliver(&mut self, id: &Id, reply: Frame) {
        if let Some(request) = self.requests.remove(id) {
            self.answer(request.batch, Some(reply));
        }
    }

    /// Answers a request in the server's place, in a form whose text the model will see.
    fn deliver_failure(&mut self, id: &Id, code: i64, text: &str) {
        self.settle_subscriptions(id, Ending::Error, text);
        let reply = match self.requests.get(id) {
            Some(Request {
                kind: Kind::Governed(Governed { subject: Subject::Tool, as_task: false, .. }),
                stateless,
                ..
            }) => message::tool_error(id, text, *stateless),
            _ => message::error(Some(id), code, text),
        };
        self.deliver(id, reply);
    }

    /// Answers a request that the server will not answer. It is never sent again.
    fn fail(&mut self, id: &Id, fault: &Fault) {
        let Some(request) = self.requests.get(id) else { return };
        let reached = fault.reached && request.stage == Stage::Sent;
        let text = match (&request.kind, reached) {
            (Kind::Governed(_), true) => {
                format!(
                    "The result of this call was lost, and it may have run: check before you retry. {}",
                    fault.cause
                )
            }
            (Kind::Governed(_), false) => format!("This call was not sent, so nothing ran. {}", fault.cause),
            _ => fault.cause.clone(),
        };
        if let Some(call) = request.call {
            let ending = if reached { Ending::Unknown } else { Ending::Error };
            self.report_outcome(call, ending, reached || request.is_resumed(), &text);
        }
        self.deliver_failure(id, SERVER_FAILED, &text);
    }

    /// Settles everything that is still open, as the connection ends.
    fn abandon(&mut self) {
        let cause = self.failure.clone().unwrap_or_else(|| "The connection was closed.".into());
        for ticket in self.waiting.keys().copied().collect::<Vec<_>>() {
            self.report(Report::Withdraw(ticket));
            self.refuse(ticket, &format!("Nothing ran. {cause}"));
        }
        for id in self.requests.keys().cloned().collect::<Vec<_>>() {
            self.fail(&id, &Fault::lost(&cause));
        }
    }

    fn deliver_refusal(&mut self, id: &Id, text: &str) {
        self.deliver_failure(id, REFUSED, text);
    }
}

impl Request {
    fn is_resumed(&self) -> bool {
        matches!(self.kind, Kind::Governed(Governed { resumes: Some(_), .. }))
    }
}
