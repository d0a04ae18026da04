//! Tells subscribers what changed. A change only sets a flag, so a flood of calls costs a slow window nothing.

use std::sync::{Arc, Mutex, Weak};

use tokio::sync::Notify;
use toolbooth_api::{Event, Topic};
use toolbooth_mcp::lock;

const MAX_PENDING: usize = 32;

#[derive(Default)]
pub struct Events(Mutex<Vec<Weak<Subscriber>>>);

#[derive(Default)]
pub struct Subscriber {
    pending: Mutex<Vec<Event>>,
    arrived: Notify,
    is_app: bool,
}

impl Events {
    pub fn subscribe(&self) -> Arc<Subscriber> {
        self.subscribe_peer(false)
    }

    pub fn subscribe_peer(&self, is_app: bool) -> Arc<Subscriber> {
        let subscriber = Arc::new(Subscriber { is_app, ..Default::default() });
        lock(&self.0).push(Arc::downgrade(&subscriber));
        subscriber
    }

    pub fn reach_the_app(&self) -> bool {
        lock(&self.0).iter().filter_map(Weak::upgrade).any(|subscriber| subscriber.is_app)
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
