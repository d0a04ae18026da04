//! A session is one relay, and so one process or connection of the server. Each handshake starts its own; the
//! stateless era has one for each grant.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;
use hyper::StatusCode;
use tokio::runtime::Handle;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::time::{Instant, sleep};
use toolbooth_core::{aside, lock, random_id, together};

use super::access::{Access, Host};
use super::refusal::Refusal;
use super::router::{BACKLOG_BYTES, Delivery, ResponseSender, Router, Unsent};
use crate::frame::{Frame, Incoming};
use crate::id::Id;
use crate::queue::{Inbox, queue};
use crate::relay::{Client, MAX_IN_FLIGHT};

const MAX_OF_A_GRANT: usize = 64;
const MAX_SESSIONS: usize = 256;
/// How many bytes a session's client may leave unread before its relay is held up.
const CREDIT: usize = 64 << 20;
/// A changed idle time reaches open sessions within this.
const REVIEW: Duration = Duration::from_secs(60);

pub struct Session {
    /// Its `Mcp-Session-Id`. Absent in the stateless era.
    pub id: Option<String>,
    token_hash: String,
    incoming: mpsc::Sender<Incoming>,
    pub router: Mutex<Router>,
    /// How many responses are open, and when that last changed.
    usage: Mutex<(usize, Instant)>,
    ended: watch::Sender<bool>,
}

/// One open response. Dropping it is how the session learns that the client has hung up.
pub struct OpenResponse {
    /// Not a channel of Tokio's, which takes long to make for one reply.
    pub deliveries: futures_channel::mpsc::UnboundedReceiver<Delivery>,
    /// Its requests, by the ids that the relay knows.
    pub requests: Vec<Id>,
    serial: u64,
    session: Arc<Session>,
}

impl Drop for OpenResponse {
    fn drop(&mut self) {
        let mut router = lock(&self.session.router);
        self.requests
            .iter()
            .filter_map(|key| router.hang_up(key, self.serial))
            .for_each(|frame| self.session.send(frame));
        let useless = router.is_useless();
        drop(router);
        if useless {
            self.session.end();
        }
        let mut usage = lock(&self.session.usage);
        *usage = (usage.0 - 1, Instant::now());
    }
}

impl Session {
    pub fn open_response(self: &Arc<Self>, streams: bool) -> (OpenResponse, ResponseSender) {
        let ((sender, deliveries), serial) = (futures_channel::mpsc::unbounded(), lock(&self.router).number());
        lock(&self.usage).0 += 1;
        (
            OpenResponse { deliveries, requests: Vec::new(), serial, session: self.clone() },
            ResponseSender { serial, deliveries: sender, streams },
        )
    }

    /// Leaves room for a cancellation of everything that is in flight.
    pub fn has_room_for(&self, messages: usize) -> bool {
        self.incoming.capacity() >= messages + 2 * MAX_IN_FLIGHT
    }

    pub fn send(&self, frame: Frame) {
        self.pass(Incoming::Frame(frame));
    }

    pub fn pass(&self, message: Incoming) {
        // A cancellation that is lost could let a call run for nobody.
        if let Err(TrySendError::Full(_)) = self.incoming.try_send(message) {
            self.ended.send_replace(true);
        }
    }

    /// The relay answers what is in flight, and ends the server.
    pub fn end(&self) {
        self.ended.send_replace(true);
        lock(&self.router).listen(None);
    }

    fn is_live(&self) -> bool {
        !*self.ended.borrow() && !self.incoming.is_closed()
    }

    fn idle_since(&self) -> Option<Instant> {
        let (open, since) = *lock(&self.usage);
        (open == 0).then_some(since)
    }

    async fn until_ended(&self) {
        let _ = self.ended.subscribe().wait_for(|&ended| ended).await;
    }

    async fn until_idle(&self, host: &dyn Host) {
        loop {
            let idle = self.idle_since().map_or(Duration::ZERO, |since| since.elapsed());
            match host.idle_limit().checked_sub(idle) {
                Some(left) => sleep(left.min(REVIEW)).await,
                None => return,
            }
        }
    }

    async fn until_stopped(self: Arc<Self>, host: Arc<dyn Host>) {
        tokio::select! {
            () = self.until_ended() => {}
            () = self.until_idle(&*host) => {}
        }
        self.end();
    }

    async fn deliver(&self, mut frames: Inbox) {
        let credit = Arc::new(Semaphore::new(CREDIT));
        while let Some(frame) = frames.recv().await {
            // No frame needs the credit that the backlog may be holding.
            let cost = frame.text().len().min(CREDIT - BACKLOG_BYTES) as u32;
            let _credit = tokio::select! {
                biased;
                permit = credit.clone().acquire_many_owned(cost) => permit.ok(),
                () = self.incoming.closed() => None,
            };
            let refusals = aside(frame.text().len(), || lock(&self.router).route(Unsent { frame, _credit }));
            refusals.into_iter().filter(|_| self.has_room_for(1)).for_each(|refusal| self.send(refusal));
        }
        self.ended.send_replace(true);
        lock(&self.router).close();
    }
}

pub struct Sessions {
    /// By id, or in the stateless era by the hash of the grant's token.
    all: Mutex<HashMap<String, Arc<Session>>>,
    /// Where their relays run, whichever thread a request comes on.
    runtime: Handle,
}

impl Sessions {
    pub fn on(runtime: Handle) -> Self {
        Self { all: Mutex::default(), runtime }
    }

    /// Another grant's session is as unknown as one that never was.
    pub fn find(&self, access: &Access, id: &str) -> Option<Arc<Session>> {
        let found = lock(&self.all).get(id).cloned();
        found.filter(|session| session.token_hash == access.token_hash && session.id.is_some() && session.is_live())
    }

    pub fn end_all(&self, token_hash: &str) {
        lock(&self.all).values().filter(|session| session.token_hash == token_hash).for_each(|session| session.end());
    }

    /// Starts a session, or in the stateless era joins the grant's.
    pub fn open(
        self: &Arc<Self>,
        host: &Arc<dyn Host>,
        access: &Access,
        stateless: bool,
    ) -> Result<Arc<Session>, Refusal> {
        // Held throughout, so that two first requests at once share a session.
        let mut sessions = lock(&self.all);
        if let Some(shared) = sessions.get(&access.token_hash).filter(|shared| stateless && shared.is_live()) {
            return Ok(shared.clone());
        }
        make_room(&sessions, access)?;
        let (sender, incoming) = mpsc::channel(4 * MAX_IN_FLIGHT);
        let (outgoing, frames) = queue();
        let session = Arc::new(Session {
            id: (!stateless).then(|| random_id(16)),
            token_hash: access.token_hash.clone(),
            incoming: sender,
            router: Mutex::new(Router::new(stateless)),
            usage: Mutex::new((0, Instant::now())),
            ended: watch::Sender::new(false),
        });
        sessions.insert(session.id.clone().unwrap_or_else(|| access.token_hash.clone()), session.clone());
        drop(sessions);
        let stop = Box::pin(session.clone().until_stopped(host.clone()));
        let relay = host.clone().relay(access.clone(), stateless, Client { incoming, outgoing }, stop);
        let sessions = self.clone();
        let running = session.clone();
        self.runtime.spawn(async move {
            together(relay, running.deliver(frames)).await;
            lock(&sessions.all).retain(|_, other| !Arc::ptr_eq(other, &running));
        });
        Ok(session)
    }
}

/// Many clients never say that they are done, so at a limit the longest unused session gives way.
fn make_room(sessions: &HashMap<String, Arc<Session>>, access: &Access) -> Result<(), Refusal> {
    let live: Vec<_> = sessions.values().filter(|session| session.is_live()).collect();
    let own: Vec<_> = live.iter().copied().filter(|session| session.token_hash == access.token_hash).collect();
    if own.len() < MAX_OF_A_GRANT && live.len() < MAX_SESSIONS {
        return Ok(());
    }
    let candidates = if own.len() < MAX_OF_A_GRANT { live } else { own };
    let idle = candidates.into_iter().filter_map(|session| Some((session.idle_since()?, session)));
    idle.min_by_key(|&(since, _)| since).map(|(_, session)| session.end()).ok_or_else(|| {
        let text = "The limit is 64 sessions a grant and 256 in all, and each is in use. Close one and try again.";
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, text)
    })
}
