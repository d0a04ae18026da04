//! The loopback port to which the browser brings the issuer's answer.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

const MAX_VISITORS: usize = 64;
const VISIT: Duration = Duration::from_secs(90);

/// How the redirect URL names this machine. OAuth recommends the address, but some issuers take only the name.
#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallbackHost {
    #[default]
    Address,
    Localhost,
}

impl CallbackHost {
    pub const ALL: [Self; 2] = [Self::Address, Self::Localhost];

    pub fn parse(text: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|host| host.name().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| format!("A sign-in cannot return to {text:.80?}. Give `localhost` or `127.0.0.1`."))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Address => "127.0.0.1",
            Self::Localhost => "localhost",
        }
    }
}

pub struct Callback {
    listener: TcpListener,
    /// On `::1`, where a browser tries `localhost` first. Another program there would be handed the answer.
    second: Option<TcpListener>,
    host: CallbackHost,
    port: u16,
}

/// The browser's return, with the right `state`.
pub struct Return {
    pub query: HashMap<String, String>,
    /// Takes the text to show.
    pub page: oneshot::Sender<String>,
}

impl Callback {
    /// A port that was registered is never swapped for another, which the issuer would refuse.
    pub async fn bind(host: CallbackHost, port: Option<u16>) -> Result<Self, String> {
        let wanted = port.unwrap_or(0);
        let busy = |error| {
            format!(
                "Port {wanted}, which the sign-in returns to, cannot be used: {error}. Close the program that holds \
                 it, or register another port with the service and give that one. In a terminal, that is \
                 `--callback-port`."
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).await.map_err(busy)?;
        let port = listener.local_addr().map_err(busy)?.port();
        let second = match host {
            CallbackHost::Address => None,
            CallbackHost::Localhost => match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
                Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(busy(error)),
                // Any other failure means that this machine has no IPv6.
                bound => bound.ok(),
            },
        };
        Ok(Self { listener, second, host, port })
    }

    pub fn url(&self) -> String {
        format!("http://{}:{}/callback", self.host.name(), self.port)
    }

    async fn accept(&self) -> io::Result<TcpStream> {
        let accepted = tokio::select! {
            accepted = self.listener.accept() => accepted,
            Some(accepted) = async { Some(self.second.as_ref()?.accept().await) } => accepted,
        };
        Ok(accepted?.0)
    }

    /// Anyone can knock here, so a request without the `state` is turned away and the wait goes on.
    pub async fn wait(self, state: &str) -> Return {
        let (state, (sender, mut returns), mut visits) =
            (blake3::hash(state.as_bytes()), mpsc::channel(1), JoinSet::new());
        loop {
            tokio::select! {
                Some(answer) = returns.recv() => {
                    // The browser still waits for its page. Each visit ends by itself.
                    visits.detach_all();
                    return answer;
                }
                Some(_) = visits.join_next() => {}
                accepted = self.accept(), if visits.len() < MAX_VISITORS => {
                    let Ok(stream) = accepted else {
                        tokio::time::sleep(Duration::from_millis(100)).await;
                        continue;
                    };
                    let sender = sender.clone();
                    let service = hyper::service::service_fn(move |request| greet(request, state, sender.clone()));
                    let mut server = hyper::server::conn::http1::Builder::new();
                    let visit = server.keep_alive(false).serve_connection(TokioIo::new(stream), service);
                    visits.spawn(tokio::time::timeout(VISIT, visit));
                }
            }
        }
    }
}

async fn greet<B>(
    request: Request<B>,
    state: blake3::Hash,
    returns: mpsc::Sender<Return>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let query: HashMap<_, _> = query.into_owned().collect();
    let expected = query.get("state").is_some_and(|given| blake3::hash(given.as_bytes()) == state);
    let (page, text) = oneshot::channel();
    let taken = expected && returns.try_send(Return { query, page }).is_ok();
    let (status, text) = match if taken { text.await.ok() } else { None } {
        Some(text) => (StatusCode::OK, text),
        None => (StatusCode::BAD_REQUEST, "This is not the sign-in that Toolbooth is waiting for.".into()),
    };
    let mut response = Response::new(Full::from(text));
    *response.status_mut() = status;
    let headers =
        [(CONTENT_TYPE, "text/plain; charset=utf-8"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Ok(response)
}
