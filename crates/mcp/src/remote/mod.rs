//! A remote server, over Streamable HTTP in either era or over the older HTTP+SSE.
//!
//! Each message is carried by a task of its own, so none waits behind a slow call. A request is sent a second time
//! only after the server has turned it away unread: for its token, its session or its headers.
//! Where credentials come from is the `Account`'s business.

mod account;
mod cookies;
mod exchange;
mod headers;
pub mod http;
mod listing;
mod outgoing;
mod refusal;
mod schemas;
mod session;
mod sse;
mod state;
mod streams;
#[cfg(target_os = "linux")]
mod trust;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep_until, timeout};
use toolbooth_core::lock;

use crate::frame::Frame;
use crate::id::Id;
use crate::queue::Inbox;
use crate::upstream::{Event, Fault};
use outgoing::Outgoing;
use session::Session;

pub use account::{Access, Account, Pending, Refusal};
pub use headers::{is_reserved, plain};
pub use schemas::{Marked, marks};

/// More than the relay lets be in flight, so that its cancellations still find room.
const MAX_TASKS: usize = 4096;
/// A cancellation travels on another connection than its request, and means nothing if it arrives first.
const HEAD_START: Duration = Duration::from_millis(100);
const FAREWELL: Duration = Duration::from_secs(2);

/// The transport for `Upstream::spawn`: one session.
pub async fn run(account: Arc<dyn Account>, mut frames: Inbox, events: mpsc::Sender<Event>) {
    let session = Arc::new(Session::new(account, events.clone()));
    let mut carriers = Carriers::new(session.clone());
    let mut open = true;
    while open || !carriers.tasks.is_empty() {
        tokio::select! {
            biased;
            () = events.closed() => break,
            Some(_) = carriers.tasks.join_next() => {}
            frame = frames.recv(), if open && carriers.tasks.len() < MAX_TASKS => match frame {
                Some(frame) => carriers.carry(frame),
                None => open = false,
            },
        }
    }
    carriers.tasks.shutdown().await;
    let _ = timeout(FAREWELL, session.end()).await;
    let ended = Fault { cause: "The session with the server has ended.".into(), reached: true, orderly: true };
    let _ = events.send(Event::Closed(ended)).await;
}

/// Opens when its sender is dropped.
type Gate = watch::Receiver<()>;

struct Carriers {
    session: Arc<Session>,
    tasks: JoinSet<()>,
    /// How to hand each request's task its cancellation.
    cancellers: HashMap<Id, oneshot::Sender<Outgoing>>,
    /// A pipe would keep the handshake ahead of what follows it. Over HTTP, that must wait.
    handshake: Gate,
    notifications: Gate,
}

impl Carriers {
    fn new(session: Arc<Session>) -> Self {
        let (tasks, open) = (JoinSet::new(), watch::channel(()).1);
        Self { session, tasks, cancellers: HashMap::new(), handshake: open.clone(), notifications: open }
    }

    fn carry(&mut self, frame: Frame) {
        let (session, message) = (self.session.clone(), Outgoing::read(frame));
        if let Some(id) = &message.cancels {
            // With no such request in flight, there is nothing to tell the server.
            if let Some(canceller) = self.cancellers.remove(id) {
                let _ = canceller.send(message);
            }
            return;
        }
        if message.stateless.is_some() {
            lock(&session.state).stateless.clone_from(&message.stateless);
        }
        // The server may want its reply before it finishes the handshake.
        let mut gates = if message.method.is_some() { vec![self.handshake.clone()] } else { Vec::new() };
        let (done, gate) = watch::channel(());
        if message.is("initialize") || message.is("notifications/initialized") {
            self.handshake = gate;
        } else if message.request.is_none() && message.method.is_some() {
            gates.push(std::mem::replace(&mut self.notifications, gate));
        }
        let (canceller, cancellation) = oneshot::channel();
        if let Some(id) = &message.request {
            self.cancellers.retain(|_, canceller| !canceller.is_closed());
            self.cancellers.insert(id.clone(), canceller);
        }
        self.tasks.spawn(async move {
            let mut work = pin!(async {
                for mut gate in gates {
                    let _ = gate.changed().await;
                }
                session.carry(&message).await;
            });
            let notice = tokio::select! {
                biased;
                Ok(notice) = cancellation => notice,
                () = &mut work => return drop(done),
            };
            // In the stateless era, hanging up is the cancellation.
            if let Some(sent) = message.cancel().filter(|_| message.stateless.is_none()) {
                tokio::select! {
                    () = work => {}
                    () = sleep_until(sent + HEAD_START) => {}
                }
                session.carry(&notice).await;
            }
        });
    }
}
