//! What the client sends. Whatever cannot be read in one way only is refused here.

use toolbooth_core::aside;
use toolbooth_core::json::{self, Object, quote};

use super::state::{ABANDONED, Governed, Kind, MAX_IN_FLIGHT, Purpose, Question, Relay, Request, Stage};
use crate::checkpoint::{Ending, Report, Subject};
use crate::frame::{Discarded, Frame, Incoming};
use crate::id::Id;
use crate::message::{self, INVALID_PARAMS, INVALID_REQUEST, Malformed, Message, REFUSED, VERSION_KEY};
use crate::method::{Class, LISTEN, LONGEST_NAME, classify};
use crate::upstream::Fault;

/// The parameters that we read or rewrite.
const JUDGED_KEYS: [&str; 7] = ["name", "arguments", "uri", "_meta", "task", "requestState", "inputResponses"];

impl Relay {
    pub(super) fn on_client(&mut self, message: Incoming) {
        match message {
            // The server might read other characters there than were judged.
            Incoming::Frame(frame) if !frame.is_utf8() => {
                self.on_client(Incoming::Discarded(Discarded::not_utf8(&frame)))
            }
            Incoming::Frame(frame) => aside(frame.text().len(), || self.on_client_frame(frame, None)),
            Incoming::Discarded(Discarded { id: Some(id), has_method: false, limit }) => {
                self.fail_server_request(&id, &format!("The client's reply {limit}."));
            }
            Incoming::Discarded(Discarded { id, limit, .. }) => {
                self.reject(Malformed { id, code: INVALID_REQUEST, cause: format!("it {limit}") }, None);
            }
        }
    }

    pub(super) fn on_client_frame(&mut self, frame: Frame, batch: Option<u64>) {
        match Message::of(&frame) {
            Ok(Message::Request { id, method, params }) => match self.admit(&id, &method, params) {
                Ok((kind, stateless, question)) => {
                    let request =
                        Request { kind, stage: Stage::Queued, stateless, batch, call: None, is_watched: false };
                    self.requests.insert(id.clone(), request);
                    match question {
                        Some(question) => self.ask(question, Purpose::Request(id), frame),
                        None => self.send_unjudged(id, frame),
                    }
                }
                Err((code, cause)) => self.reject(Malformed { id: Some(id), code, cause }, batch),
            },
            Ok(Message::Notification { method, params }) => {
                let (method, params) = (method.into_owned(), params.map(String::from));
                self.on_client_notification(&method, params.as_deref(), frame);
                self.answer(batch, None);
            }
            Ok(Message::Reply { id, result, error }) => {
                match id {
                    Some(id) if self.facts.asked_for_roots(&id) => self.on_roots(result),
                    // Text that we could not parse might be a request to a more lenient server.
                    Some(id) if result.or(error).is_none() => {
                        self.fail_server_request(&id, "The client's reply is not valid JSON.");
                    }
                    Some(id) if self.server_requests.remove(&id) => self.server.notify(frame),
                    _ => {}
                }
                self.answer(batch, None);
            }
            Ok(Message::Batch(members)) if batch.is_none() => self.on_batch(&members),
            Ok(Message::Batch(_)) => {
                self.reject(
                    Malformed { id: None, code: INVALID_REQUEST, cause: "it is a batch in a batch".into() },
                    batch,
                );
            }
            Err(malformed) => self.reject(malformed, batch),
        }
    }

    fn reject(&mut self, Malformed { id, code, cause }: Malformed, batch: Option<u64>) {
        let text =
            format!("Toolbooth refused a message, and nothing ran: {cause}. Correct it before you send it again.");
        self.log(text.clone());
        // Under an id that is in flight, this would pass for the other request's reply.
        let id = id.filter(|id| !self.requests.contains_key(id));
        self.answer(batch, Some(message::error(id.as_ref(), code, &text)));
    }

    /// Returns what its reply will need, whether it is stateless, and what to ask the checkpoint.
    fn admit(
        &mut self,
        id: &Id,
        method: &str,
        params: Option<&str>,
    ) -> Result<(Kind, bool, Option<Question>), (i64, String)> {
        if self.requests.contains_key(id) || self.cancelled.contains(id) {
            return Err((INVALID_REQUEST, format!("its id {} belongs to an earlier request", id.as_json())));
        }
        if self.requests.len() >= MAX_IN_FLIGHT {
            return Err((REFUSED, "this connection is at its limit of 1,024 calls in flight".into()));
        }
        let object = params.and_then(Object::parse).unwrap_or_default();
        let meta = object.object("_meta");
        let stateless = meta.get(VERSION_KEY).is_some();
        if stateless {
            self.facts.note_stateless(&meta);
        }
        let subject = match classify(method) {
            Class::Housekeeping if method == LISTEN => {
                let (kind, question) = super::listen::read(&object).map_err(|cause| (INVALID_PARAMS, cause))?;
                return Ok((kind, stateless, question));
            }
            Class::Housekeeping => return Ok((housekeeping(method, params, &object), stateless, None)),
            Class::Lookalike(real) => {
                return Err((INVALID_REQUEST, format!("its method {:.80} only resembles {real}", quote(method))));
            }
            Class::Governed(Subject::Sampling) | Class::Unknown => Subject::Other,
            Class::Governed(subject) => subject,
        };
        let mut question = question(subject, method, params, &object).map_err(|cause| (INVALID_PARAMS, cause))?;
        let resumes = match object.given("requestState").filter(|_| subject != Subject::Other) {
            Some(state) => Some(self.rounds.resume(state, method, &object).ok_or((
                INVALID_PARAMS,
                "its requestState is unknown, used, expired or another call's; call again without it".into(),
            ))?),
            None => None,
        };
        question.resumes = resumes.as_ref().map(|resumed| resumed.call);
        let governed = Governed { subject, as_task: object.given("task").is_some(), resumes, sent: None };
        Ok((Kind::Governed(governed), stateless, Some(question)))
    }

    fn on_client_notification(&mut self, method: &str, params: Option<&str>, frame: Frame) {
        let object = params.and_then(Object::parse).unwrap_or_default();
        match (method, classify(method)) {
            ("notifications/cancelled", _) => match object.get("requestId").and_then(Id::parse) {
                Some(id) if self.requests.contains_key(&id) => self.cancel(&id, frame),
                _ => self.server.notify(frame),
            },
            (ABANDONED, _) => object.get("requestId").and_then(Id::parse).iter().for_each(|id| self.on_abandoned(id)),
            ("notifications/initialized", _) => self.server.notify_initialized(frame),
            (_, Class::Governed(_) | Class::Lookalike(_)) => {
                self.log(format!("Toolbooth dropped {:.80}, since it came without an id.", quote(method)));
            }
            // A server runs a method whether or not it has to reply.
            (_, Class::Unknown) if !method.starts_with("notifications/") => {
                let question = json::check_strictly(frame.text())
                    .map_err(|error| error.to_string())
                    .and_then(|()| question(Subject::Other, method, params, &object));
                match question {
                    Ok(question) => self.ask(question, Purpose::Notification, frame),
                    Err(cause) => self.log(format!("Toolbooth dropped {:.80}: {cause}.", quote(method))),
                }
            }
            _ => {
                if method == "notifications/roots/list_changed" {
                    self.facts.forget_roots();
                }
                self.server.notify(frame);
            }
        }
    }

    fn cancel(&mut self, id: &Id, notice: Frame) {
        let Some(request) = self.requests.remove(id) else { return };
        match request.stage {
            Stage::Asking(ticket) | Stage::Reviewing(ticket) => {
                self.waiting.remove(&ticket);
                self.report(Report::Withdraw(ticket));
            }
            Stage::Queued => self.server.unqueue(id),
            Stage::Sent => {
                self.server.notify(notice);
                if self.cancelled.len() == MAX_IN_FLIGHT {
                    self.cancelled.pop_front();
                }
                self.cancelled.push_back(id.clone());
            }
        }
        if let Some(call) = request.call {
            self.report_outcome(call, Ending::Cancelled, request.stage != Stage::Queued || request.is_resumed(), "");
        }
        self.end_subscriptions(&request, Ending::Cancelled, "");
        self.answer(request.batch, None);
    }

    fn on_abandoned(&mut self, id: &Id) {
        match self.requests.get(id).map(|request| request.stage) {
            Some(Stage::Asking(ticket)) => {
                self.report(Report::Withdraw(ticket));
                self.refuse(ticket, "The caller left, so nothing ran.");
            }
            Some(Stage::Queued) => {
                self.server.unqueue(id);
                self.fail(id, &Fault::unreached("The caller left."));
            }
            _ => {}
        }
    }

    fn fail_server_request(&mut self, id: &Id, cause: &str) {
        if self.server_requests.remove(id) {
            self.server.notify(message::error(Some(id), REFUSED, cause));
        }
    }
}

fn housekeeping(method: &str, params: Option<&str>, object: &Object) -> Kind {
    match method {
        "initialize" => Kind::Initialize { params: params.unwrap_or("{}").into() },
        "server/discover" => Kind::Discover,
        "tools/list" => Kind::ListTools { first: object.given("cursor").is_none() },
        "tasks/result" => Kind::Task { result_of: object.string("taskId").map(Into::into) },
        "tasks/get" | "tasks/cancel" | "tasks/update" => Kind::Task { result_of: None },
        _ => Kind::Plain,
    }
}

fn question(subject: Subject, method: &str, params: Option<&str>, object: &Object) -> Result<Question, String> {
    let named = |key: &str| object.string(key).ok_or_else(|| format!("its parameter `{key}` is not a string"));
    if let Some(key) = object.lookalike(&JUDGED_KEYS).filter(|_| subject != Subject::Other) {
        return Err(format!("its parameter {:.80} only resembles one of MCP's", quote(key)));
    }
    let (name, arguments) = match subject {
        Subject::Tool => (named("name")?, object.given("arguments")),
        Subject::Prompt => (named("name")?, object.given("arguments")),
        Subject::Resource => (named("uri")?, None),
        Subject::Sampling | Subject::Other => (method.into(), params),
    };
    if name.len() > LONGEST_NAME {
        return Err("its name is longer than the limit of 8 KiB".into());
    }
    if subject == Subject::Tool && arguments.is_some_and(|arguments| !arguments.starts_with('{')) {
        return Err("its parameter `arguments` is not an object".into());
    }
    Ok(Question::new(subject, method, &name, arguments.unwrap_or("{}")))
}
