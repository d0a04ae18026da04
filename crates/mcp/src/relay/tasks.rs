//! Tasks, in both designs. A task is decided at its call; here its outcome is picked out of whichever poll or
//! notice brings it.

use toolbooth_core::json::{self, Object};

use super::state::{MAX_IN_FLIGHT, Relay, Task, Tasks};
use crate::checkpoint::{CallId, Ending};

/// The task's id, if a call's result is a task's handle.
pub fn handle_in(result: &Object) -> Option<String> {
    let id = match result.string("resultType").as_deref() {
        Some("task") => result.string("taskId"),
        _ => result.object("task").string("taskId"),
    };
    id.filter(|id| id.len() <= 1024).map(Into::into)
}

impl Tasks {
    fn position(&self, state: &Object) -> Option<usize> {
        let id = state.string("taskId")?;
        self.0.iter().position(|task| task.id == id)
    }

    pub fn sampling_was_allowed(&self, state: &Object) -> bool {
        let allowed = self.position(state).and_then(|position| self.0[position].allowed_input);
        allowed.is_some() && allowed == state.get("inputRequests").map(json::digest)
    }

    pub fn note_sampling_allowed(&mut self, message: &str) {
        let message = Object::parse(message).unwrap_or_default();
        let state = message.object(if message.get("result").is_some() { "result" } else { "params" });
        if let Some(position) = self.position(&state) {
            self.0[position].allowed_input = state.get("inputRequests").map(json::digest);
        }
    }
}

impl Relay {
    pub(super) fn open_task(&mut self, id: String, call: CallId, result: &Object) {
        if self.tasks.0.len() >= MAX_IN_FLIGHT
            && let Some(Task { call, ended: false, .. }) = self.tasks.0.pop_front()
        {
            self.report_outcome(call, Ending::Unknown, true, "");
        }
        self.tasks.0.push_back(Task { id, call, ended: false, allowed_input: None });
        // A task may be over by the time that its handle is sent.
        self.note_task(result, "");
        self.note_task(&result.object("task"), "");
    }

    /// Looks at a task's state, as a poll or a notice gives it.
    pub(super) fn note_task(&mut self, state: &Object, text: &str) {
        let Some(position) = self.tasks.position(state).filter(|&position| !self.tasks.0[position].ended) else {
            return;
        };
        let ending = match state.string("status").as_deref() {
            Some("completed") if state.object("result").get("isError") != Some("true") => Ending::Ok,
            Some("completed" | "failed") => Ending::Error,
            Some("cancelled") => Ending::Cancelled,
            _ => return,
        };
        self.tasks.0[position].ended = true;
        self.report_outcome(
            self.tasks.0[position].call,
            ending,
            true,
            state.given("result").or(state.given("error")).unwrap_or(text),
        );
    }

    pub(super) fn close_task(&mut self, id: &str, ending: Ending, result: &str) {
        let position = self.tasks.0.iter().position(|task| task.id == id);
        if let Some(task) = position.and_then(|position| self.tasks.0.remove(position)) {
            self.report_outcome(task.call, ending, true, result);
        }
    }
}
