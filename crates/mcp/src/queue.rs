//! Frames on their way to one peer. Sending never waits, so one slow reader cannot hold up the other direction;
//! the sender asks whether the queue is full, and stops taking in more.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::sync::{Notify, mpsc};

use crate::frame::Frame;

const FULL: usize = 8 << 20;
const BRIMMING: usize = 96 << 20;

#[derive(Default)]
struct Level {
    bytes: AtomicUsize,
    fell: Notify,
}

#[derive(Clone)]
pub struct Outbox {
    frames: mpsc::UnboundedSender<Frame>,
    level: Arc<Level>,
}

pub struct Inbox {
    frames: mpsc::UnboundedReceiver<Frame>,
    level: Arc<Level>,
}

pub fn queue() -> (Outbox, Inbox) {
    let ((sender, receiver), level) = (mpsc::unbounded_channel(), Arc::new(Level::default()));
    (Outbox { frames: sender, level: level.clone() }, Inbox { frames: receiver, level })
}

impl Outbox {
    /// A frame for a peer that has left is dropped.
    pub fn send(&self, frame: Frame) {
        self.level.bytes.fetch_add(frame.text().len(), Relaxed);
        let _ = self.frames.send(frame);
    }

    pub fn is_full(&self) -> bool {
        self.level.bytes.load(Relaxed) >= FULL
    }

    /// For a sender that cannot stop taking in more, and must refuse instead. Short frames are given more slack.
    pub fn has_room_for(&self, frame: &Frame) -> bool {
        self.level.bytes.load(Relaxed) < if frame.text().len() < 1024 { BRIMMING + FULL } else { BRIMMING }
    }

    /// For one waiter at a time.
    pub async fn room(&self) {
        while self.is_full() {
            self.level.fell.notified().await;
        }
    }

    pub async fn closed(&self) {
        self.frames.closed().await;
    }
}

impl Inbox {
    /// Nothing once every sender is gone. Safe to cancel.
    pub async fn recv(&mut self) -> Option<Frame> {
        let frame = self.frames.recv().await?;
        if self.level.bytes.fetch_sub(frame.text().len(), Relaxed) >= FULL {
            self.level.fell.notify_one();
        }
        Some(frame)
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }
}
