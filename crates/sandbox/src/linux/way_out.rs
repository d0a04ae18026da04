//! Serves the sockets of a server's network from outside it: answers its lookups, carries the connections that are
//! allowed, and tells of the others.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use toolbooth_core::lock;

use super::dial::{Dialer, Refusal};
use super::names::Names;
use super::network::refused_address;
use crate::host::Host;

/// Each takes two of our descriptors. Further ones wait.
const MAX_CONNECTIONS: usize = 200;
/// A host is told of once in this time, and so many hosts at most.
const QUIET: Duration = Duration::from_secs(60);
const MAX_BLOCKED: usize = 50;

type Listener<T> = Box<dyn Fn(T) + Send + Sync>;

/// Dropping it ends every connection.
pub struct WayOut {
    shared: Arc<Shared>,
    _tasks: JoinSet<()>,
}

struct Shared {
    dialer: Dialer,
    names: Mutex<Names>,
    room: Arc<Semaphore>,
    blocked: Mutex<BTreeMap<Host, Instant>>,
    on_blocked: Listener<Host>,
    log: Listener<String>,
}

impl WayOut {
    /// `sockets` are in the order of `network::open`.
    pub(super) fn serve(
        sockets: Vec<OwnedFd>,
        dialer: Dialer,
        on_blocked: Listener<Host>,
        log: Listener<String>,
    ) -> io::Result<Self> {
        sockets.iter().try_for_each(|socket| rustix::io::ioctl_fionbio(socket, true))?;
        let (names, room) = (Names::new(&dialer.profile).into(), Semaphore::new(MAX_CONNECTIONS).into());
        let shared = Arc::new(Shared { dialer, names, room, blocked: Mutex::default(), on_blocked, log });
        let (mut tasks, mut sockets) = (JoinSet::new(), sockets.into_iter());
        let mut datagrams = || UdpSocket::from_std(sockets.next().ok_or(io::ErrorKind::UnexpectedEof)?.into());
        tasks.spawn(answer_lookups(shared.clone(), datagrams()?));
        tasks.spawn(watch_refusals(shared.clone(), datagrams()?));
        for socket in sockets {
            tasks.spawn(accept(shared.clone(), TcpListener::from_std(socket.into())?));
        }
        Ok(Self { shared, _tasks: tasks })
    }

    /// Those of late.
    pub fn blocked(&self) -> Vec<Host> {
        lock(&self.shared.blocked).keys().cloned().collect()
    }
}

impl Shared {
    fn block(&self, host: Host) {
        let mut blocked = lock(&self.blocked);
        blocked.retain(|_, when| when.elapsed() < QUIET);
        if blocked.len() < MAX_BLOCKED && !blocked.contains_key(&host) {
            blocked.insert(host.clone(), Instant::now());
            (self.on_blocked)(host);
        }
    }
}

async fn answer_lookups(shared: Arc<Shared>, socket: UdpSocket) {
    let mut query = [0; 512];
    while let Ok((length, asker)) = socket.recv_from(&mut query).await {
        let reply = lock(&shared.names).answer(&query[..length]);
        reply.map(|reply| socket.try_send_to(&reply, asker));
    }
}

async fn watch_refusals(shared: Arc<Shared>, socket: UdpSocket) {
    let mut packet = [0; 128];
    while let Ok(length) = socket.recv(&mut packet).await {
        let Some(address) = refused_address(&packet[..length]) else { continue };
        let name = lock(&shared.names).name(*address.ip());
        shared.block(Host::reached(&name, address.port()));
    }
}

async fn accept(shared: Arc<Shared>, listener: TcpListener) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((inside, _)) = listener.accept().await else {
            // We are out of descriptors, for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Ok(place) = shared.room.clone().acquire_owned().await else { return };
        while connections.try_join_next().is_some() {}
        let shared = shared.clone();
        connections.spawn(async move { drop((carry(&shared, inside).await, place)) });
    }
}

async fn carry(shared: &Shared, mut inside: TcpStream) -> io::Result<()> {
    let SocketAddr::V4(meant) = inside.local_addr()? else { return Ok(()) };
    let name = lock(&shared.names).name(*meant.ip());
    match shared.dialer.dial(&name, meant.port()).await {
        Ok(mut outside) => {
            inside.set_nodelay(true).and(outside.set_nodelay(true))?;
            if tokio::io::copy_bidirectional(&mut inside, &mut outside).await.is_ok() {
                return Ok(());
            }
        }
        Err(Refusal::Blocked(host)) => shared.block(host),
        Err(Refusal::Failed(error)) => (shared.log)(format!(
            "The sandbox allows {}, but it cannot be reached: {error}.",
            Host::reached(&name, meant.port())
        )),
    }
    // A reset, since a plain end would pass for an empty or a complete reply.
    Ok(rustix::net::sockopt::set_socket_linger(&inside, Some(Duration::ZERO))?)
}
