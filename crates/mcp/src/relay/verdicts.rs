//! Asking the checkpoint, and acting on its verdicts. Silence is a refusal.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::value::RawValue;
use tokio::time::Instant;
use toolbooth_core::aside;
use toolbooth_core::json::{self, Object};

use super::state::{Kind, MAX_IN_FLIGHT, Purpose, Question, Relay, Stage, Wait, Waiting};
use crate::checkpoint::{Ask, Ending, Fact, Report, Ruling, Subject, Ticket, Verdict};
use crate::cleared::Clearance;
use crate::frame::Frame;
use crate::id::Id;
use crate::message::{self, INVALID_PARAMS, REFUSED};

/// Room for a gateway to start.
const PATIENCE: Duration = Duration::from_secs(40);
/// The call has run, so its result is not kept from the client for long.
const NOTING: Duration = Duration::from_secs(10);
const LONGEST_HOLD: u64 = 24 * 3600;
const UNDECIDED: &str = "Toolbooth could not decide in time, so nothing ran. You may retry shortly.";

impl Question {
    pub fn new(subject: Subject, method: &str, name: &str, arguments: &str) -> Self {
        let arguments = Frame::new(arguments.into()).into();
        Self { subject, method: method.into(), name: name.into(), arguments, resumes: None }
    }

    pub fn sampling(params: &str) -> Self {
        Self::new(Subject::Sampling, "sampling/createMessage", "sampling/createMessage", params)
    }
}

impl Relay {
    pub(super) fn ask(&mut self, question: Question, purpose: Purpose, frame: Frame) {
        let ticket = self.start_waiting(purpose, frame, Some(question));
        self.send_question(ticket);
    }

    /// Shows the checkpoint a page of tools, and holds the server's reply until it has said which to hide.
    pub(super) fn review_list(&mut self, id: Id, reply: Frame, first: bool, last: bool, tools: Box<RawValue>) {
        let ticket = self.start_waiting(Purpose::List(id), reply, None);
        if !self.report(Report::Listed { ticket, first, last, tools }) {
            self.refuse(ticket, UNDECIDED);
        }
    }

    /// Holds a handshake's reply until the checkpoint has seen its instructions. One without any does not wait.
    pub(super) fn review_instructions(&mut self, id: Id, reply: Frame, given: Option<Box<RawValue>>) {
        let ticket = if given.is_some() {
            self.start_waiting(Purpose::Instructions(id), reply, None)
        } else {
            self.deliver(&id, reply);
            self.number()
        };
        let text = given.or_else(|| RawValue::from_string(json::quote("")).ok()).unwrap_or_default();
        if !self.report(Report::Instructions { ticket, text }) {
            self.refuse(ticket, UNDECIDED);
        }
    }

    pub(super) fn deliver_when_noted(&mut self, id: Id, reply: Frame) {
        let Some(request) = self.requests.get_mut(&id).filter(|request| request.is_watched) else {
            return self.deliver(&id, reply);
        };
        // Its outcome is reported, and a cancellation must not replace that.
        request.call = None;
        let ticket = self.start_waiting(Purpose::Result(id), reply, None);
        if !self.report(Report::Holding(ticket)) {
            self.refuse(ticket, UNDECIDED);
        }
    }

    fn start_waiting(&mut self, purpose: Purpose, frame: Frame, question: Option<Question>) -> Ticket {
        let ticket = self.number();
        let staged = match &purpose {
            Purpose::Request(id) => Some((id, Stage::Asking(ticket))),
            Purpose::List(id) | Purpose::Instructions(id) | Purpose::Result(id) | Purpose::Carrier(Some(id)) => {
                Some((id, Stage::Reviewing(ticket)))
            }
            _ => None,
        };
        if let Some((request, stage)) = staged.and_then(|(id, stage)| Some((self.requests.get_mut(id)?, stage))) {
            request.stage = stage;
        }
        let deadline = self.wake_in(if matches!(purpose, Purpose::Result(_)) { NOTING } else { PATIENCE });
        self.waiting.insert(ticket, Waiting { purpose, frame, question, wait: Wait::Verdict, deadline });
        ticket
    }

    fn send_question(&mut self, ticket: Ticket) {
        let crowded = self.waiting.len() > 2 * MAX_IN_FLIGHT;
        let ask = self.waiting.get(&ticket).and_then(|entry| entry.question.clone()).and_then(|question| {
            let Question { subject, method, name, arguments, resumes } = question;
            let arguments = aside(arguments.text().len(), || RawValue::from_string(arguments.text().into())).ok()?;
            Some(Ask { ticket, subject, method, name, arguments, resumes, unknown: self.unknown_facts() })
        });
        if crowded || !ask.is_some_and(|ask| self.report(Report::Ask(ask))) {
            self.refuse(ticket, UNDECIDED);
        }
    }

    /// Asks again about everything that waited for the fact.
    pub(super) fn ask_again(&mut self, fact: Fact) {
        let waiting = self.waiting.iter_mut().filter(|(_, entry)| entry.wait == Wait::Fact(fact));
        let tickets: Vec<_> = waiting
            .map(|(&ticket, entry)| {
                entry.wait = Wait::Verdict;
                ticket
            })
            .collect();
        tickets.into_iter().for_each(|ticket| self.send_question(ticket));
    }

    pub(super) fn on_ruling(&mut self, ruling: Ruling) {
        let waiting = if let Ruling::On(ticket, _) = &ruling { self.waiting.get(ticket) } else { None };
        aside(waiting.map_or(0, |entry| entry.frame.text().len()), || self.follow(ruling));
    }

    fn follow(&mut self, ruling: Ruling) {
        match ruling {
            Ruling::On(ticket, verdict @ (Verdict::Forward(_) | Verdict::Watch(_))) => {
                let is_watched = matches!(verdict, Verdict::Watch(_));
                Clearance::of(&verdict).into_iter().for_each(|clearance| self.forward(ticket, clearance, is_watched));
            }
            Ruling::On(ticket, Verdict::Held(seconds)) => self.hold(ticket, seconds),
            Ruling::On(ticket, Verdict::Refuse(text)) => self.refuse(ticket, &text),
            Ruling::On(ticket, Verdict::NoSuchTool) => {
                if let Some(Waiting { purpose: Purpose::Request(id), question: Some(question), .. }) =
                    self.waiting.remove(&ticket)
                {
                    self.deliver(
                        &id,
                        message::error(Some(&id), INVALID_PARAMS, &format!("Unknown tool: {}", question.name)),
                    );
                }
            }
            Ruling::On(ticket, Verdict::Need(fact)) => {
                if let Some(entry) = self.waiting.get_mut(&ticket) {
                    entry.wait = Wait::Fact(fact);
                    self.find_out(fact);
                }
            }
            Ruling::On(ticket, Verdict::Review { hide, instead }) => match self.waiting.remove(&ticket) {
                Some(Waiting { purpose: Purpose::List(id), frame, .. }) => {
                    let stateless = self.requests.get(&id).is_some_and(|request| request.stateless);
                    self.deliver(&id, reviewed(frame, &hide, &instead, stateless));
                }
                Some(Waiting { purpose: Purpose::Instructions(id) | Purpose::Result(id), frame, .. }) => {
                    self.deliver(&id, frame)
                }
                _ => {}
            },
            Ruling::Sync(number) => drop(self.report(Report::Synced(number))),
            Ruling::ToolsChanged if self.failure.is_some() => {}
            Ruling::ToolsChanged => self.announce_tool_change(),
            Ruling::Restart => self.restart_server(),
            Ruling::Close(cause) => self.failure = Some(cause),
        }
    }

    /// Sends on what the checkpoint has recorded. Taking it off the table is what makes this happen once.
    fn forward(&mut self, ticket: Ticket, clearance: Clearance, is_watched: bool) {
        let call = clearance.call();
        let Some(Waiting { purpose, frame, .. }) = self.waiting.remove(&ticket) else {
            return self.report_outcome(call, Ending::Cancelled, false, "");
        };
        match purpose {
            Purpose::Request(id) => {
                let Some(request) = self.requests.get_mut(&id) else { return };
                if let Kind::Listen { .. } = request.kind {
                    return self.forward_listen(id, frame, clearance);
                }
                (request.call, request.is_watched) = (Some(call), is_watched);
                let frame = match &mut request.kind {
                    Kind::Governed(governed) => governed.prepare(frame, request.stateless),
                    _ => frame,
                };
                self.send_request(id, clearance.clear(frame));
            }
            Purpose::Notification => {
                self.report_outcome(call, Ending::Unknown, true, "");
                self.server.send_if_running(clearance.clear(frame));
            }
            // What the client's model answers is the client's to record; ours ends with the handing over.
            Purpose::Sampling(id) => {
                self.report_outcome(call, Ending::Ok, true, "");
                self.server_requests.insert(id);
                self.to_client.send(frame);
            }
            Purpose::Carrier(id) => {
                self.report_outcome(call, Ending::Ok, true, "");
                self.tasks.note_sampling_allowed(frame.text());
                match id {
                    Some(id) => self.deliver(&id, frame),
                    None => self.to_client.send(frame),
                }
            }
            Purpose::List(id) | Purpose::Instructions(id) => self.deliver_refusal(&id, UNDECIDED),
            Purpose::Result(id) => self.deliver(&id, frame),
        }
    }

    fn hold(&mut self, ticket: Ticket, seconds: u64) {
        let deadline = self.wake_in(PATIENCE + Duration::from_secs(seconds.min(LONGEST_HOLD)));
        if let Some(entry) = self.waiting.get_mut(&ticket) {
            (entry.wait, entry.deadline) = (Wait::User, deadline);
        }
        if self.closing_deadline.is_some() {
            self.withdraw_held();
        }
    }

    pub(super) fn withdraw_held(&mut self) {
        let text = "This call needs the user's approval, and the connection was closed first. Nothing ran.";
        self.withdraw(text, |entry| entry.wait == Wait::User);
    }

    /// The server no longer waits for that request of its own; or, given none, for any.
    pub(super) fn withdraw_sampling(&mut self, id: Option<&Id>) {
        self.waiting.retain(|&ticket, entry| {
            let withdrawn = matches!(&entry.purpose, Purpose::Sampling(own) if id.is_none_or(|id| id == own));
            if withdrawn {
                let _ = self.reports.try_send(Report::Withdraw(ticket));
            }
            !withdrawn
        });
    }

    pub(super) fn expire_waiting(&mut self, now: Instant) -> Option<Instant> {
        self.withdraw(UNDECIDED, |entry| entry.deadline <= now);
        self.waiting.values().map(|entry| entry.deadline).min()
    }

    fn withdraw(&mut self, text: &str, chosen: impl Fn(&Waiting) -> bool) {
        let tickets: Vec<_> =
            self.waiting.iter().filter(|(_, entry)| chosen(entry)).map(|(&ticket, _)| ticket).collect();
        for ticket in tickets {
            self.report(Report::Withdraw(ticket));
            self.refuse(ticket, text);
        }
    }

    pub(super) fn refuse(&mut self, ticket: Ticket, text: &str) {
        let Some(Waiting { purpose, question, frame, .. }) = self.waiting.remove(&ticket) else { return };
        if let Some(call) = question.and_then(|question| question.resumes) {
            self.report_outcome(call, Ending::Cancelled, true, text);
        }
        match purpose {
            Purpose::Request(id) | Purpose::List(id) => self.deliver_refusal(&id, text),
            Purpose::Result(id) => self.deliver(&id, frame),
            Purpose::Instructions(id) => {
                let stateless = self.requests.get(&id).is_some_and(|request| request.stateless);
                let result =
                    Object::parse(frame.text()).unwrap_or_default().object("result").with("instructions", None);
                self.deliver(&id, altered(json::set(frame.text(), &["result"], &result), stateless));
            }
            Purpose::Carrier(Some(id)) => {
                let text = format!("The server started on this call and then asked to use your model. {text}");
                if let Some(call) = self.requests.get(&id).and_then(|request| request.call) {
                    self.rounds.drop_call(call);
                    self.report_outcome(call, Ending::Error, true, &text);
                }
                self.deliver_refusal(&id, &text);
            }
            Purpose::Sampling(id) => self.server.notify(message::error(Some(&id), REFUSED, text)),
            Purpose::Notification | Purpose::Carrier(None) => {}
        }
    }
}

/// The page as the client may see it. Its cursor stays, even if nothing else does.
fn reviewed(reply: Frame, hide: &[String], instead: &[(String, String)], stateless: bool) -> Frame {
    if hide.is_empty() && instead.is_empty() {
        // Another grant may be shown fewer, and this one fewer in a moment, so a whole list is no more fit to cache.
        return if stateless { altered(reply.into_text(), true) } else { reply };
    }
    let hidden = hide.iter().map(|name| (name.as_str(), None));
    let changes: HashMap<_, _> =
        instead.iter().map(|(name, shown)| (name.as_str(), Some(shown.as_str()))).chain(hidden).collect();
    let result = Object::parse(reply.text()).unwrap_or_default().object("result");
    let tools = result.get("tools").and_then(json::items).unwrap_or_default();
    let shown = tools.into_iter().filter_map(|tool| {
        let name = Object::parse(tool)?.string("name")?;
        changes.get(&*name).copied().unwrap_or(Some(tool))
    });
    let tools = format!("[{}]", shown.collect::<Vec<_>>().join(","));
    altered(json::set(reply.text(), &["result", "tools"], &tools), stateless)
}

/// A reply that now depends on one grant's policy or on the user's review, which may change at any moment.
fn altered(mut text: String, stateless: bool) -> Frame {
    if stateless {
        text = json::set(&json::set(&text, &["result", "ttlMs"], "0"), &["result", "cacheScope"], "\"private\"");
    }
    Frame::new(text)
}
