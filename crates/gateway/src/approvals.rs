//! The questions that wait for the user. Taking one off the list is what settles it, so it is settled once.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tokio::sync::oneshot;
use toolbooth_api::{Approval, Error, Result, Topic};
use toolbooth_mcp::lock;

use crate::Gateway;

#[derive(Default)]
pub struct Approvals(Mutex<BTreeMap<i64, (Approval, oneshot::Sender<Answer>)>>);

pub struct Answer {
    pub allow: bool,
    /// The program that gave it.
    pub by: Option<String>,
}

/// A question on the list, until this is dropped.
pub struct Listed<'a> {
    gateway: &'a Gateway,
    id: i64,
    pub answer: oneshot::Receiver<Answer>,
}

impl Approvals {
    pub fn list(&self) -> Vec<Approval> {
        lock(&self.0).values().map(|(approval, _)| approval.clone()).collect()
    }

    pub fn count(&self) -> usize {
        lock(&self.0).len()
    }

    pub fn is_waiting(&self, id: i64) -> bool {
        lock(&self.0).contains_key(&id)
    }

    pub fn answer(&self, id: i64, answer: Answer) -> Result<()> {
        let waiting = lock(&self.0).remove(&id);
        waiting.and_then(|(_, call)| call.send(answer).ok()).ok_or_else(|| {
            Error::not_found(format!(
                "No call waits under the id {id}: it was answered, cancelled or has stopped waiting. \
                 `toolbooth approvals list` shows those that do."
            ))
        })
    }
}

impl Gateway {
    pub fn ask_user(&self, approval: Approval) -> Listed<'_> {
        let (id, (sender, answer)) = (approval.id, oneshot::channel());
        lock(&self.approvals.0).insert(id, (approval, sender));
        self.approvals_changed();
        Listed { gateway: self, id, answer }
    }

    fn approvals_changed(&self) {
        [Topic::Approvals, Topic::Status, Topic::History].into_iter().for_each(|topic| self.events.changed(topic));
    }
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        lock(&self.gateway.approvals.0).remove(&self.id);
        self.gateway.approvals_changed();
    }
}
