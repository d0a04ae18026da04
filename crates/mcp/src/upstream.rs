//! A server as the relay sees it, whatever the transport.

use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::frame::Incoming;
use crate::id::Id;
use crate::queue::{Inbox, Outbox, queue};

/// One process of a local server, or one session with a remote one.
pub struct Upstream {
    /// Dropping it tells the server that nothing more will come.
    pub outgoing: Outbox,
    /// Dropping it ends the server.
    pub events: mpsc::Receiver<Event>,
    /// Finishes once nothing of the server is left.
    pub task: JoinHandle<()>,
}

/// Starts the server, and starts it again after it has closed. A failure to start arrives as `Closed`.
pub type Launcher = Box<dyn FnMut() -> Upstream + Send + Sync>;

#[derive(Debug)]
pub enum Event {
    Message(Incoming),
    /// One request will get no reply; the rest go on.
    Failed(Id, Fault),
    /// Whole lines for the server's log.
    Log(String),
    /// The last event. No request in flight will get a reply.
    Closed(Fault),
}

#[derive(Debug, Clone)]
pub struct Fault {
    /// Whole sentences: the cause, and the fix.
    pub cause: String,
    /// False only when the server cannot have acted on what was sent.
    pub reached: bool,
    /// The server itself saw nothing wrong in ending.
    pub orderly: bool,
}

impl Upstream {
    /// Runs a transport, which takes frames for the server and tells what happens.
    pub fn spawn<F>(transport: impl FnOnce(Inbox, mpsc::Sender<Event>) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let ((outgoing, frames), (sender, events)) = (queue(), mpsc::channel(32));
        Self { outgoing, events, task: tokio::spawn(transport(frames, sender)) }
    }
}

/// Passes lines on as `Event::Log`, and drops those for which there is no room.
pub fn logger(events: &mpsc::Sender<Event>) -> impl Fn(String) + Send + use<> {
    let events = events.clone();
    move |lines| drop(events.try_send(Event::Log(lines)))
}

impl Fault {
    pub fn unreached(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), reached: false, orderly: false }
    }

    pub fn lost(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), reached: true, orderly: false }
    }
}
