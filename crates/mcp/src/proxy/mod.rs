//! The HTTP server behind the proxy URL: Streamable HTTP on loopback, with one endpoint for each server.
//!
//! It only translates between HTTP and a relay, which parses, asks the checkpoint and supervises the server.
//! A request passes `access` and `endpoint` to its `session`. The session's `router` puts what the relay sends on the
//! right `response`.

mod access;
mod endpoint;
mod headers;
mod refusal;
mod response;
mod router;
mod session;
mod spans;

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::Semaphore;

pub use access::{Access, Host, PATH, Task, hash_token};
use session::Sessions;

const MAX_CONNECTIONS: usize = 2048;
const MAX_HEAD: usize = 64 << 10;
/// Also how long an unused connection is kept, so it outlasts clients' own pools.
const HEAD_TIMEOUT: Duration = Duration::from_secs(120);
/// These are served on the relays' own thread, which spares each call two changes of thread.
const FEW_CONNECTIONS: usize = 3;

/// It reads and writes for the further connections. With 16 calls in flight, that carries about 10% more a second.
static SECOND_THREAD: LazyLock<Option<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().ok());

/// The open sessions. Its clones share them.
#[derive(Clone)]
pub struct Proxy {
    sessions: Arc<Sessions>,
    connections: Arc<Semaphore>,
}

impl Default for Proxy {
    fn default() -> Self {
        Self {
            sessions: Arc::new(Sessions::on(Handle::current())),
            connections: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
        }
    }
}

/// Opens the port, on loopback only.
pub fn bind(port: u16) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(1024)
}

impl Proxy {
    /// Takes one connection, and serves it in a task of its own.
    pub async fn accept(&self, listener: &TcpListener, host: &Arc<dyn Host>) -> io::Result<()> {
        let slot = self.connections.clone().acquire_owned().await;
        let (stream, _) = listener.accept().await?;
        let serving = serve(stream.into_std()?, listener.local_addr()?.port(), host.clone(), self.sessions.clone());
        let is_crowded = MAX_CONNECTIONS - self.connections.available_permits() > FEW_CONNECTIONS;
        let second = if is_crowded { SECOND_THREAD.as_ref() } else { None };
        second
            .map_or_else(Handle::current, |second| second.handle().clone())
            .spawn(async move { (serving.await, slot) });
        Ok(())
    }

    /// Ends the sessions of a token that is no longer granted.
    pub fn end_sessions(&self, token_hash: &str) {
        self.sessions.end_all(token_hash);
    }
}

async fn serve(stream: std::net::TcpStream, port: u16, host: Arc<dyn Host>, sessions: Arc<Sessions>) {
    let Ok(stream) = TcpStream::from_std(stream) else { return };
    let _ = stream.set_nodelay(true);
    // A client that reads nothing for two minutes loses its connection, which frees what it was being sent.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, 120_000);
    let (host, sessions) = (&host, &sessions);
    let service = service_fn(|request| async move {
        Ok::<_, Infallible>(endpoint::serve(host, sessions, port, request).await.unwrap_or_else(response::refused))
    });
    // A hang-up drops the service's future or the response's body, and with it the `OpenResponse`.
    let _ = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_header_size(MAX_HEAD)
        .serve_connection(TokioIo::new(stream), service)
        .await;
}
