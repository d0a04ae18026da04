//! The change feed: tells the app, the command line and the gateway's own parts what is stale.
//!
//! A change only sets a flag, so a flood of calls costs a slow subscriber nothing.

use std::sync::{Arc, Mutex, Weak};

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use ts_rs::TS;

use crate::lock;

const MAX_PENDING: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// What was fetched about the topic is stale. Changes in quick succession share one event.
    Changed { topic: Topic },
    /// Worth a system notification.
    Notice { title: String, body: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Status,
    /// Anything that is shown of servers, their tools, their grants and their policies.
    Servers,
    /// What decides calls: which servers there are, their policies, their grants and their accepted tools.
    Rules,
    /// Questions, passes and what waits under the lock.
    Approvals,
    History,
    Clients,
}

impl Topic {
    pub const ALL: [Self; 6] =
        [Self::Status, Self::Servers, Self::Rules, Self::Approvals, Self::History, Self::Clients];
}

/// Its clones are the same feed.
#[derive(Clone, Default)]
pub struct Feed(Arc<Mutex<Vec<Weak<Subscriber>>>>);

pub struct Subscriber {
    /// Absent is every event.
    only: Option<Topic>,
    pending: Mutex<Vec<Event>>,
    arrived: Notify,
}

impl Feed {
    pub fn subscribe(&self) -> Arc<Subscriber> {
        self.add(None)
    }

    /// Wakes for this topic alone.
    pub fn subscribe_to(&self, topic: Topic) -> Arc<Subscriber> {
        self.add(Some(topic))
    }

    fn add(&self, only: Option<Topic>) -> Arc<Subscriber> {
        let subscriber = Arc::new(Subscriber { only, pending: Mutex::default(), arrived: Notify::new() });
        lock(&self.0).push(Arc::downgrade(&subscriber));
        subscriber
    }

    pub fn changed(&self, topic: Topic) {
        self.publish(&Event::Changed { topic });
    }

    pub fn publish(&self, event: &Event) {
        lock(&self.0).retain(|subscriber| subscriber.upgrade().inspect(|subscriber| subscriber.add(event)).is_some());
    }
}

impl Subscriber {
    fn add(&self, event: &Event) {
        if self.only.is_some_and(|topic| *event != Event::Changed { topic }) {
            return;
        }
        let mut pending = lock(&self.pending);
        if !pending.contains(event) && (pending.len() < MAX_PENDING || matches!(event, Event::Changed { .. })) {
            pending.push(event.clone());
            self.arrived.notify_one();
        }
    }

    /// Everything since the last time, each event once.
    pub async fn next(&self) -> Vec<Event> {
        self.arrived.notified().await;
        std::mem::take(&mut lock(&self.pending))
    }
}
