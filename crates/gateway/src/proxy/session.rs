//! A session is one relay, and so one process or connection of the server. Each handshake starts its own; the
//! stateless era has one for each grant.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::StatusCode;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::time::{Instant, sleep};
use toolbooth_mcp::frame::{Frame, Incoming};
use toolbooth_mcp::message::Id;
use toolbooth_mcp::queue::{Inbox, queue};
use toolbooth_mcp::relay::{Client, MAX_IN_FLIGHT};
use toolbooth_mcp::{lock, random_id};

use super::door::Access;
use super::response::Refusal;
use super::switchboard::{BACKLOG_BYTES, Owed, Parcel, Sink, Switchboard};
use crate::checkpoint::Caller;
use crate::launch::Setting;
use crate::{Gateway, settings};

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
    pub board: Mutex<Switchboard>,
    /// How many responses are open, and when that last changed.
    usage: Mutex<(usize, Instant)>,
    ended: watch::Sender<bool>,
}

/// One open response. Dropping it is how the session learns that the client has hung up.
pub struct Line {
    /// Not a channel of Tokio's, which takes long to make for one reply.
    pub parcels: futures_channel::mpsc::UnboundedReceiver<Parcel>,
    /// Its requests, by the ids that the relay knows.
    pub requests: Vec<Id>,
    serial: u64,
    session: Arc<Session>,
}

impl Drop for Line {
    fn drop(&mut self) {
        let mut board = lock(&self.session.board);
        self.requests
            .iter()
            .filter_map(|key| board.hang_up(key, self.serial))
            .for_each(|frame| self.session.send(frame));
        let useless = board.is_useless();
        drop(board);
        if useless {
            self.session.end();
        }
        let mut usage = lock(&self.session.usage);
        *usage = (usage.0 - 1, Instant::now());
    }
}

impl Session {
    pub fn open_line(self: &Arc<Self>, streams: bool) -> (Line, Sink) {
        let ((sender, parcels), serial) = (futures_channel::mpsc::unbounded(), lock(&self.board).number());
        lock(&self.usage).0 += 1;
        (
            Line { parcels, requests: Vec::new(), serial, session: self.clone() },
            Sink { serial, parcels: sender, streams },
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
        lock(&self.board).listen(None);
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

    async fn until_idle(&self, gateway: &Gateway) {
        loop {
            let idle = self.idle_since().map_or(Duration::ZERO, |since| since.elapsed());
            match Duration::from_secs(gateway.settings.get(&settings::IDLE)).checked_sub(idle) {
                Some(left) => sleep(left.min(REVIEW)).await,
                None => return,
            }
        }
    }

    async fn run(&self, gateway: &Arc<Gateway>, caller: Caller, client: Client, frames: Inbox) {
        let stop = async {
            tokio::select! {
                () = self.until_ended() => {}
                () = self.until_idle(gateway) => {}
            }
            self.end();
        };
        // The relay has told the client and the server's record of any failure.
        let _ = tokio::join!(gateway.relay(caller, Setting::default(), client, stop), self.deliver(frames));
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
            let refusals = lock(&self.board).route(Owed { frame, _credit });
            refusals.into_iter().filter(|_| self.has_room_for(1)).for_each(|refusal| self.send(refusal));
        }
        self.ended.send_replace(true);
        lock(&self.board).close();
    }
}

/// By id, or in the stateless era by the hash of the grant's token.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<String, Arc<Session>>>);

impl Sessions {
    /// Another grant's session is as unknown as one that never was.
    pub fn find(&self, access: &Access, id: Option<&str>) -> Option<Arc<Session>> {
        let found = lock(&self.0).get(id.unwrap_or(&access.token_hash)).cloned();
        found.filter(|session| {
            session.token_hash == access.token_hash && session.id.as_deref() == id && session.is_live()
        })
    }

    pub fn end_all(&self, token_hash: &str) {
        lock(&self.0).values().filter(|session| session.token_hash == token_hash).for_each(|session| session.end());
    }

    /// Many clients never say that they are done, so at a limit the longest unused session gives way.
    fn make_room(&self, access: &Access) -> Result<(), Refusal> {
        let live: Vec<_> = lock(&self.0).values().filter(|session| session.is_live()).cloned().collect();
        let own: Vec<_> = live.iter().filter(|session| session.token_hash == access.token_hash).collect();
        if own.len() < MAX_OF_A_GRANT && live.len() < MAX_SESSIONS {
            return Ok(());
        }
        let crowd = if own.len() < MAX_OF_A_GRANT { live.iter().collect() } else { own };
        let idle = crowd.into_iter().filter_map(|session| Some((session.idle_since()?, session)));
        idle.min_by_key(|&(since, _)| since).map(|(_, session)| session.end()).ok_or_else(|| {
            let text = "The limit is 64 sessions a grant and 256 in all, and each is in use. Close one and try again.";
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, text)
        })
    }
}

pub fn start(gateway: &Arc<Gateway>, access: &Access, stateless: bool) -> Result<Arc<Session>, Refusal> {
    gateway.proxy.sessions.make_room(access)?;
    let ((sender, incoming), (outgoing, frames)) = (mpsc::channel(4 * MAX_IN_FLIGHT), queue());
    let session = Arc::new(Session {
        id: (!stateless).then(|| random_id(16)),
        token_hash: access.token_hash.clone(),
        incoming: sender,
        board: Mutex::new(Switchboard::new(stateless)),
        usage: Mutex::new((0, Instant::now())),
        ended: watch::Sender::new(false),
    });
    let key = session.id.clone().unwrap_or_else(|| access.token_hash.clone());
    lock(&gateway.proxy.sessions.0).insert(key, session.clone());
    let (server, client) = (access.server.clone(), access.client.clone());
    crate::clients::note_connection(gateway, &server, &client);
    let caller = Caller { server, client, connection: random_id(8), directory: None, stateless };
    let (gateway, running) = (gateway.clone(), session.clone());
    tokio::spawn(async move {
        running.run(&gateway, caller, Client { incoming, outgoing }, frames).await;
        lock(&gateway.proxy.sessions.0).retain(|_, other| !Arc::ptr_eq(other, &running));
    });
    Ok(session)
}
