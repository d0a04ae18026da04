//! A call that waits for the user. It runs only on a yes that arrives while its caller still waits.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;
use toolbooth_api::Decision;
use toolbooth_catalogue::settings::HOLD;
use toolbooth_core::lock;
use toolbooth_mcp::checkpoint::{Ask, Subject, Verdict};
use toolbooth_mcp::frame::Room;
use toolbooth_policy::Stage;
use toolbooth_store::{Event, Record, Ruling};

use super::Connection;
use super::record::unrecorded;
use super::ruling::{Judged, Next, ground};
use crate::approvals::{Cause, Pending, Word};

struct Hold {
    pending: Arc<Pending>,
    call: i64,
    asked: Ruling,
    deadline: Instant,
    withdrawn: oneshot::Receiver<()>,
}

impl Connection {
    pub(super) fn hold(self: &Arc<Self>, ask: Ask, asked: Ruling, causes: Vec<Cause>, by_limit: bool) {
        // Twice, for the copy that the user is shown.
        let Some(room) = Room::reserve(2 * ask.arguments.get().len()) else {
            let full = ground("(memory)", "It does not fit in the 256 MiB that all waiting calls share.");
            return self.record_call(
                &ask,
                Judged::refusal(Decision::Denied, full, "Retry once earlier calls are answered.", asked.revision),
            );
        };
        let ((waits, withdrawn), (sender, recorded)) = (oneshot::channel(), oneshot::channel());
        let (ticket, time) = (ask.ticket, self.hold_time());
        lock(&self.held).insert(ticket, waits);
        self.gateway.catalogue.store.append(self.call_event(&ask, asked.clone()), |call| drop(sender.send(call)));
        let tool = if ask.subject == Subject::Tool { self.tool(&ask.name) } else { None };
        let (connection, pending) =
            (self.clone(), Arc::new(Pending { connection: self.clone(), ask, tool, _room: room }));
        tokio::spawn(async move {
            match recorded.await.unwrap_or(Err(toolbooth_store::Error::Busy)) {
                Ok(call) => {
                    connection.rule(ticket, Verdict::Held(time.as_secs()));
                    Hold { pending, call, asked, deadline: Instant::now() + time, withdrawn }
                        .run(causes, by_limit)
                        .await;
                }
                Err(error) => connection.rule(ticket, unrecorded(&connection.gateway, &error)),
            }
            lock(&connection.held).remove(&ticket);
        });
    }

    fn hold_time(&self) -> Duration {
        let settings = &self.gateway.catalogue.settings;
        let known = toolbooth_clients::approval_hold(&self.client).filter(|_| settings.chosen(&HOLD).is_none());
        known.unwrap_or_else(|| Duration::from_secs(settings.get(&HOLD)))
    }
}

impl Hold {
    async fn run(mut self, causes: Vec<Cause>, by_limit: bool) {
        let (mut judged, mut by) = (Judged::question(causes, by_limit, self.asked.revision), None);
        while let Next::Ask { causes, by_limit } = judged.next {
            (judged, by) = self.wait(causes, by_limit).await;
        }
        let Judged { mut ruling, next } = judged;
        if matches!(next, Next::Forward { .. }) {
            ruling.decision = if ruling.decision == Decision::Allowed { Decision::Approved } else { ruling.decision };
            ruling.rule = ruling.rule.or(self.asked.rule);
            ruling.message = ruling.message.or(self.asked.message);
        }
        let (connection, charges) = (&self.pending.connection, ruling.charges.clone());
        let record = Record::Answer { call: self.call, ruling: connection.redacted(ruling), by };
        connection.record(Event { record, payload: None }, Some(self.call), self.pending.ask.ticket, charges, next);
    }

    /// Waits at one question. Returns what follows, which may be another question, and the program that answered.
    async fn wait(&mut self, causes: Vec<Cause>, by_limit: bool) -> (Judged, Option<String>) {
        let pending = self.pending.clone();
        let (connection, ask, gateway) = (&pending.connection, &pending.ask, &pending.connection.gateway);
        let (rule, revision) = (self.asked.rule.clone().unwrap_or_default(), self.asked.revision);
        let unasked = |why, retry| (Judged::unasked(&rule, why, &causes, retry, revision), None);

        let (key, changes) = (pending.key(&causes), gateway.approvals.changes());
        let question = match gateway.approvals.open(key) {
            Some(question) => Some(question),
            None if gateway.approvals.is_flooded(connection) => None,
            None => Some(pending.question(causes.clone(), by_limit).await.into()),
        };
        let expires = gateway.catalogue.store.clock()
            + self.deadline.saturating_duration_since(Instant::now()).as_millis() as i64;
        let Some(mut seat) = question.and_then(|question| gateway.take_seat(self.call, expires, key, question)) else {
            return unasked(
                "It needs the user's approval, and too many of your calls already wait for that.",
                "Wait for those answers before you retry.",
            );
        };
        // A pass may have been given while the question was being prepared.
        if gateway.approvals.changes() != changes {
            gateway.approvals.reconsider();
        }
        loop {
            let word = tokio::select! {
                biased;
                _ = &mut self.withdrawn => return unasked("The client stopped waiting before the user answered.", ""),
                word = seat.words.recv() => word,
                () = tokio::time::sleep_until(self.deadline) => {
                    seat.lapse(gateway);
                    let retry = "The question stays open for 15 minutes. Tell the user; once they agree, repeat exactly the same call.";
                    return unasked("It needs the user's approval. The user has been asked, and has not answered yet.", retry);
                }
            };
            match word {
                Some(Word::No { by, note }) => {
                    return (Judged::declined(&rule, &causes, note.as_deref(), revision), by);
                }
                // The yes was for the tool as it was described.
                Some(Word::Yes { by }) if pending.tool.is_some() && connection.tool(&ask.name) != pending.tool => {
                    let changed = ground(&rule, "The tool's definition changed while the call waited.");
                    return (Judged::refusal(Decision::Denied, changed, "You may retry.", revision), by);
                }
                // The policy and the counters may have moved on meanwhile.
                Some(Word::Yes { by }) => return (connection.judge(ask, Stage::Approved, &causes).await, by),
                Some(Word::Reconsider) | None => {
                    let judged = connection.judge(ask, Stage::First, &[]).await;
                    let is_same = matches!(&judged.next, Next::Ask { causes, .. } if pending.key(causes) == key);
                    if !is_same || word.is_none() {
                        return (judged, None);
                    }
                }
            }
        }
    }
}
