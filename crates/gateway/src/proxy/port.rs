//! The port: choosing it once, keeping it, and taking connections on it.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::sleep;
use toolbooth_mcp::lock;

use super::endpoint;
use super::response::Refusal;
use crate::{Gateway, log};

const SETTING: &str = "proxy.port";
/// Below the ports that systems lend to outgoing connections, one of which could have ours after a reboot.
const CHOICE: Range<u16> = 20_000..32_000;
const RETRY: Duration = Duration::from_secs(2);
const MAX_CONNECTIONS: usize = 2048;
const MAX_HEAD: usize = 64 << 10;
/// Also how long an unused connection is kept, so it outlasts clients' own pools.
const HEAD_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Default)]
pub struct State {
    /// The one in the URLs, whether or not it is open.
    pub number: u16,
    /// Why it is not open, and what to do.
    pub fault: Option<String>,
}

/// Without `asked` it is the remembered port. With 0 that is only preferred, and any free one will do.
pub async fn start(gateway: &Arc<Gateway>, asked: Option<u16>) {
    let remembered = gateway.settings.text(SETTING).and_then(|port| port.parse().ok());
    let (mut number, movable) = match asked.or(remembered) {
        None | Some(0) => (remembered.unwrap_or_else(random), true),
        Some(number) => (number, false),
    };
    let mut opened = bind(number);
    for _ in 0..if movable { 100 } else { 0 } {
        if opened.is_err() {
            number = random();
            opened = bind(number);
        }
    }
    note(gateway, number, &opened).await;
    let (gateway, mut stopping) = (gateway.clone(), gateway.stopping.subscribe());
    tokio::spawn(async move {
        tokio::select! {
            () = listen(&gateway, number, opened) => {}
            _ = stopping.wait_for(|&stopping| stopping) => {}
        }
    });
}

fn random() -> u16 {
    CHOICE.start + getrandom::u32().unwrap_or_default() as u16 % (CHOICE.end - CHOICE.start)
}

fn bind(number: u16) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, number).into())?;
    socket.listen(1024)
}

async fn note(gateway: &Gateway, number: u16, opened: &io::Result<TcpListener>) {
    let fault = opened.as_ref().err().map(|error| {
        format!(
            "The proxy URL's port {number} cannot be opened: {error}. Clients that use `connect` still work. \
             Close the program that has the port. In a terminal, you can instead run `toolbooth stop` and \
             `toolbooth serve --port 0`, and give each client its new URL from `toolbooth grant list`."
        )
    });
    *lock(&gateway.proxy.port) = State { number, fault: fault.clone() };
    gateway.warn("port", fault);
    let text = Some(number.to_string());
    if opened.is_ok()
        && gateway.settings.text(SETTING) != text
        && let Err(error) = gateway.put_setting(SETTING, text).await
    {
        log::note(&format!("The proxy URL's port is {number}. {error}"));
    }
}

async fn listen(gateway: &Arc<Gateway>, number: u16, mut opened: io::Result<TcpListener>) {
    let listener = loop {
        if let Ok(listener) = opened {
            break listener;
        }
        sleep(RETRY).await;
        opened = bind(number);
        note(gateway, number, &opened).await;
    };
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let gateway = gateway.clone();
                tokio::spawn(async move { (serve(&gateway, number, stream).await, slot) });
            }
            Err(error) => {
                log::note(&format!("A connection to the proxy URL could not be accepted: {error}."));
                sleep(RETRY).await;
            }
        }
    }
}

async fn serve(gateway: &Arc<Gateway>, port: u16, stream: TcpStream) {
    let _ = stream.set_nodelay(true);
    // A client that reads nothing for two minutes loses its connection, which frees what it was being sent.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, 120_000);
    let service = service_fn(|request| async move {
        Ok::<_, Infallible>(endpoint::serve(gateway, port, request).await.unwrap_or_else(Refusal::into_response))
    });
    // A hang-up drops the service's future or the response's body, and so the request's line.
    let _ = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_PATIENCE)
        .max_header_size(MAX_HEAD)
        .serve_connection(TokioIo::new(stream), service)
        .await;
}
