//! What the server sends. Each outcome is announced to the checkpoint before the client sees it.

use serde_json::value::RawValue;
use toolbooth_core::aside;
use toolbooth_core::json::{self, Object, looks_like};

use super::state::{Kind, MAX_IN_FLIGHT, Purpose, Question, Relay, Request, Stage};
use crate::checkpoint::{Ending, Report, Subject};
use crate::frame::{Discarded, Frame, Incoming, NOT_UTF8};
use crate::id::Id;
use crate::message::{self, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, Message, REFUSED};
use crate::method::{Class, classify};
use crate::probe;
use crate::skim::Skimmer;
use crate::upstream::{Event, Fault};

/// What to do with a reply, worked out while its text is still borrowed.
enum Next {
    Deliver,
    Review {
        first: bool,
        last: bool,
        tools: Box<RawValue>,
    },
    /// A handshake's reply, with its instructions.
    Introduce(Option<Box<RawValue>>),
    Fail(&'static str),
}

impl Relay {
    pub(super) fn on_server(&mut self, event: Event) {
        match event {
            Event::Message(Incoming::Frame(frame)) => aside(frame.text().len(), || {
                if frame.is_utf8() || self.passes_untouched(&frame) {
                    self.on_server_frame(frame, true);
                } else {
                    self.on_server(Event::Message(Incoming::Discarded(Discarded::not_utf8(&frame))));
                }
            }),
            Event::Message(Incoming::Discarded(Discarded { id, has_method, limit })) => match id {
                Some(id) if has_method => {
                    self.server.notify(message::error(Some(&id), INVALID_REQUEST, &format!("The request {limit}.")));
                }
                Some(id) => {
                    let fix =
                        if limit == NOT_UTF8 { "Set the server to write UTF-8." } else { "Ask for less at once." };
                    self.on_lost_reply(&id, &Fault::lost(format!("The server's reply {limit}. {fix}")));
                }
                None => self.log(format!("Toolbooth dropped a message from the server, which {limit}.")),
            },
            Event::Failed(id, fault) => {
                self.note_fault(&fault.cause);
                self.on_lost_reply(&id, &fault);
            }
            Event::Log(text) => self.log(text),
            Event::Closed(fault) => self.on_server_closed(&fault),
        }
    }

    /// Whether it is neither judged nor rewritten: a call's last reply, or a stray line that only goes to the log.
    fn passes_untouched(&self, frame: &Frame) -> bool {
        match Message::parse(frame.text()) {
            Ok(Message::Reply { id: Some(id), result, .. }) => {
                let result = result.and_then(Object::parse).unwrap_or_default();
                let is_call = |request: &Request| matches!(request.kind, Kind::Governed(_)) && request.batch.is_none();
                self.requests.get(&id).is_some_and(is_call)
                    && result.get("inputRequests").is_none()
                    && result.string("resultType").as_deref() != Some("input_required")
            }
            other => other.is_err(),
        }
    }

    fn on_lost_reply(&mut self, id: &Id, fault: &Fault) {
        if self.server.is_greeting(id) {
            self.on_server_closed(fault);
        } else if self.facts.asked_for_tools(id) {
            self.on_tools(None);
        } else if self.requests.get(id).is_some_and(|request| request.stage == Stage::Sent) {
            self.fail(id, fault);
        } else if let Some(meant) = self.meant_by(id) {
            self.on_lost_reply(&meant, fault);
        }
    }

    /// No request that the server has been sent has this id.
    fn on_stray_reply(&mut self, id: Id, reply: &Frame) {
        match self.meant_by(&id) {
            Some(meant) => self.on_reply_under(&meant, reply),
            None if self.cancelled.contains(&id) => self.cancelled.retain(|cancelled| *cancelled != id),
            None => self.cancelled.retain(|cancelled| Some(cancelled) != id.retyped().as_ref()),
        }
    }

    /// The open request whose id the server has given back as another type. A late reply is not taken for it.
    fn meant_by(&self, id: &Id) -> Option<Id> {
        let meant = id.retyped().filter(|_| !self.cancelled.contains(id))?;
        let is_sent = self.requests.get(&meant).is_some_and(|request| request.stage == Stage::Sent);
        (is_sent || self.server.is_greeting(&meant) || self.facts.asked_for_tools(&meant)).then_some(meant)
    }

    fn on_reply_under(&mut self, id: &Id, reply: &Frame) {
        let mended = Frame::new(json::set(reply.text(), &["id"], id.as_json()));
        // A reply that repeats its `id` could read as before, and come here without end.
        if matches!(Message::parse(mended.text()), Ok(Message::Reply { id: Some(read), .. }) if read == *id) {
            self.on_server_frame(mended, false);
        }
    }

    fn on_server_frame(&mut self, frame: Frame, may_be_batch: bool) {
        match Message::parse(frame.text()) {
            Ok(Message::Reply { id: Some(id), result, .. }) if self.server.is_greeting(&id) => {
                self.on_greeted(result.is_some());
            }
            Ok(Message::Reply { id: Some(id), result, .. }) if self.facts.asked_for_tools(&id) => self.on_tools(result),
            Ok(Message::Reply { id: Some(id), result, error }) => {
                if !self.requests.get(&id).is_some_and(|request| request.stage == Stage::Sent) {
                    return self.on_stray_reply(id, &frame);
                }
                self.note_answer();
                let object = result.and_then(Object::parse).unwrap_or_default();
                let (next, rewritten) = self.on_reply(&id, frame.text(), (result, &object), error);
                let sampling = self.sampling_in(&object);
                drop(object);
                let frame = rewritten.map_or(frame, Frame::new);
                match (next, sampling) {
                    (Next::Deliver, Some(question)) => self.ask(question, Purpose::Carrier(Some(id)), frame),
                    (Next::Deliver, None) => self.deliver_when_noted(id, frame),
                    (Next::Review { first, last, tools }, _) => self.review_list(id, frame, first, last, tools),
                    (Next::Introduce(_), Some(_)) => {
                        self.fail(&id, &Fault::lost("The server asked to use your model in its handshake."));
                    }
                    (Next::Introduce(instructions), None) => self.review_instructions(id, frame, instructions),
                    (Next::Fail(cause), _) => self.fail(&id, &Fault::lost(cause)),
                }
            }
            Ok(Message::Reply { id: None, .. }) if Id::of_fraction(frame.text()).is_some() => {
                Id::of_fraction(frame.text()).into_iter().for_each(|id| self.on_reply_under(&id, &frame));
            }
            Ok(Message::Reply { id: None, error: Some(_), .. }) => self.to_client.send(frame),
            Ok(Message::Request { id, method, params }) => {
                let question = Question::sampling(params.unwrap_or("{}"));
                match classify(&method) {
                    _ if self.server_requests.len() >= MAX_IN_FLIGHT => {
                        self.server.notify(message::error(
                            Some(&id),
                            REFUSED,
                            "1,024 requests already wait for the client.",
                        ));
                    }
                    Class::Governed(Subject::Sampling) => self.ask(question, Purpose::Sampling(id), frame),
                    Class::Lookalike(_) => {
                        self.server.notify(message::error(Some(&id), METHOD_NOT_FOUND, "Method not found"))
                    }
                    _ => {
                        self.server_requests.insert(id);
                        self.to_client.send(frame);
                    }
                }
            }
            Ok(Message::Notification { method, params }) => {
                if matches!(classify(&method), Class::Governed(_) | Class::Lookalike(_)) {
                    return self
                        .log(format!("Toolbooth dropped the server's {:.80}, which has no id.", json::quote(&method)));
                }
                let params = params.and_then(Object::parse).unwrap_or_default();
                let rewritten = self.on_server_notification(&method, &params, frame.text());
                let sampling = self.sampling_in(&params);
                drop(params);
                let frame = rewritten.map_or(frame, Frame::new);
                match sampling {
                    Some(question) => self.ask(question, Purpose::Carrier(None), frame),
                    None => self.to_client.send(frame),
                }
            }
            Ok(Message::Batch(members)) if may_be_batch => {
                members.into_iter().for_each(|text| self.on_server_frame(Frame::new(text.into()), false));
            }
            other => {
                if let Err(message::Malformed { id: Some(id), code, cause }) = other {
                    let skimmed = Skimmer::of(frame.text());
                    if skimmed.is_reply() {
                        self.on_lost_reply(&id, &Fault::lost(format!("The server's reply cannot be read: {cause}.")));
                    } else if skimmed.has_method() {
                        self.server.notify(message::error(
                            Some(&id),
                            code,
                            &format!("The request cannot be read: {cause}."),
                        ));
                    }
                }
                // Banners and stray prints would break the client's parser.
                self.log(format!("(stdout) {}", crate::text::whole_words(frame.text(), 64 << 10)));
            }
        }
    }

    /// Also returns the reply's new text, if it must change.
    fn on_reply(
        &mut self,
        id: &Id,
        text: &str,
        (result, object): (Option<&str>, &Object),
        error: Option<&str>,
    ) -> (Next, Option<String>) {
        let Some(request) = self.requests.get(id) else { return (Next::Deliver, None) };
        let failed = error.is_some() || object.get("isError") == Some("true");
        let ending = if failed { Ending::Error } else { Ending::Ok };
        let shown = error.or(result).unwrap_or(text);
        let instructions = || object.given("instructions").and_then(|given| RawValue::from_string(given.into()).ok());
        let mut rewritten = None;
        match (&request.kind, request.call) {
            (Kind::Governed(governed), Some(call)) => {
                let continues = governed.subject != Subject::Other;
                if continues && object.string("resultType").as_deref() == Some("input_required") {
                    let Some(handle) = self.open_round(id, object) else {
                        return (Next::Fail("The server asked for more input too many times."), None);
                    };
                    rewritten = Some(json::set(text, &["result", "requestState"], &json::quote(&handle)));
                } else if let Some(task) = super::tasks::handle_in(object) {
                    self.open_task(task, call, object);
                } else {
                    let code = error.and_then(probe::code);
                    let rejected = matches!(code, Some(INVALID_REQUEST | METHOD_NOT_FOUND | INVALID_PARAMS));
                    self.report_outcome(call, ending, !rejected || request.is_resumed(), shown);
                }
            }
            (Kind::ListTools { first }, _) if result.is_some() || error.is_none() => {
                let Some(tools) = object.get("tools").and_then(|tools| RawValue::from_string(tools.into()).ok()) else {
                    return (Next::Fail("The server's list of tools cannot be read."), None);
                };
                let (first, last) = (*first, object.given("nextCursor").is_none());
                self.facts.note_page(first, last);
                return (Next::Review { first, last, tools }, None);
            }
            (Kind::Initialize { params }, _) if !failed => {
                let params = params.clone();
                self.facts.note_capabilities(&params);
                self.server.remember_handshake(params, object.string("protocolVersion").map(Into::into));
                self.introduce(result);
                return (Next::Introduce(instructions()), super::changes::advertise(text, object));
            }
            (Kind::Initialize { .. } | Kind::Discover, _) if result.is_some() => {
                self.introduce(result);
                return (Next::Introduce(instructions()), super::changes::advertise(text, object));
            }
            (Kind::Listen { .. }, _) => self.settle_subscriptions(id, ending, shown),
            (Kind::Task { result_of: Some(task) }, _) => self.close_task(&task.clone(), ending, shown),
            (Kind::Task { result_of: None }, _) => self.note_task(object, shown),
            _ => {}
        }
        (Next::Deliver, rewritten)
    }

    /// Returns the notification's new text, if it must change.
    fn on_server_notification(&mut self, method: &str, params: &Object, text: &str) -> Option<String> {
        match method {
            "notifications/tools/list_changed" => self.on_tools_changed(),
            "notifications/tasks" | "notifications/tasks/status" => self.note_task(params, text),
            "notifications/subscriptions/acknowledged" => return self.on_acknowledged(params, text),
            "notifications/cancelled" => {
                let id = params.get("requestId").and_then(Id::parse)?;
                self.withdraw_sampling(Some(&id));
                // This is also how a server may end a subscription.
                let listens = self.requests.get(&id).is_some_and(|request| matches!(request.kind, Kind::Listen { .. }));
                if !self.server_requests.remove(&id) && listens {
                    let request = self.requests.remove(&id)?;
                    self.end_subscriptions(&request, Ending::Error, text);
                }
            }
            _ => {}
        }
        None
    }

    /// The stateless era and tasks ask for sampling inside a result or a notification.
    fn sampling_in(&self, carrier: &Object) -> Option<Question> {
        let requests = carrier.object("inputRequests");
        let is_sampling = |request: &str| {
            let method = Object::parse(request).and_then(|request| request.string("method"));
            method.is_none_or(|method| looks_like(&method, "sampling/createMessage"))
        };
        let sampling: Vec<_> = requests.members().filter(|(_, request)| is_sampling(request)).collect();
        let wanted = !sampling.is_empty() && !self.tasks.sampling_was_allowed(carrier);
        wanted.then(|| Question::sampling(&json::object_of(sampling)))
    }

    fn introduce(&self, result: Option<&str>) {
        let info = result.and_then(probe::server_info).filter(|info| info.len() < 64 << 10);
        if let Some(info) = info.and_then(|info| RawValue::from_string(info.into()).ok()) {
            self.report(Report::Introduced(info));
        }
    }
}
