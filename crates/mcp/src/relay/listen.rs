//! `subscriptions/listen`, which takes the place of `resources/subscribe` in the stateless era. Each resource that it
//! names is judged and recorded as such a request, one after another, and it is sent only if all may be read.

use toolbooth_core::json::Object;

use super::state::{Kind, Purpose, Question, Relay, Request, Stage};
use crate::checkpoint::{Ending, Subject};
use crate::cleared::Clearance;
use crate::frame::Frame;
use crate::id::Id;
use crate::method::resources_listened_to;

/// Also returns the question about its first resource, if it names any.
pub fn read(params: &Object) -> Result<(Kind, Option<Question>), String> {
    let mut unjudged = resources_listened_to(params)?;
    unjudged.reverse();
    let first = unjudged.pop().map(question);
    let wants_tools = params.object("notifications").get("toolsListChanged") == Some("true");
    Ok((Kind::Listen { wants_tools, acknowledged: false, unjudged, calls: Vec::new() }, first))
}

fn question(uri: String) -> Question {
    Question::new(Subject::Resource, "resources/subscribe", &uri, "{}")
}

impl Relay {
    pub(super) fn forward_listen(&mut self, id: Id, frame: Frame, clearance: Clearance) {
        let Some(Request { kind: Kind::Listen { unjudged, calls, .. }, .. }) = self.requests.get_mut(&id) else {
            return;
        };
        calls.push(clearance.call());
        match unjudged.pop() {
            Some(uri) => self.ask(question(uri), Purpose::Request(id), frame),
            None => self.send_request(id, clearance.clear(frame)),
        }
    }

    /// Reports the outcome for each resource, once. Does nothing for another kind of request.
    pub(super) fn settle_subscriptions(&mut self, id: &Id, ending: Ending, text: &str) {
        self.requests.get(id).inspect(|request| self.end_subscriptions(request, ending, text));
        if let Some(Request { kind: Kind::Listen { calls, .. }, .. }) = self.requests.get_mut(id) {
            calls.clear();
        }
    }

    /// As `settle_subscriptions`, for a request that is off the table.
    pub(super) fn end_subscriptions(&self, request: &Request, ending: Ending, text: &str) {
        let Kind::Listen { calls, .. } = &request.kind else { return };
        let was_sent = request.stage == Stage::Sent;
        let ending = if was_sent { ending } else { Ending::Cancelled };
        calls.iter().for_each(|&call| self.report_outcome(call, ending, was_sent, text));
    }
}
