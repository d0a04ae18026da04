//! Who may make a request. All of it is decided from the request's head, before any of its body is read.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::request::Parts;

use super::headers::only;
use super::refusal::Refusal;
use crate::relay::Client;

/// What a server's id follows in its URL.
pub const PATH: &str = "/mcp/";

pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// What the HTTP server needs of the program that runs it.
pub trait Host: Send + Sync + 'static {
    /// Whether that token is granted for that server, now.
    fn is_granted(&self, access: &Access) -> bool;
    /// A tool's input schema, as JSON text. Nothing if the tool is unknown, or hidden from this grant.
    fn input_schema(&self, access: &Access, tool: &str) -> Option<String>;
    /// Adds a line to the server's log.
    fn log(&self, access: &Access, line: &str);
    /// How long an unused session is kept.
    fn idle_limit(&self) -> Duration;
    /// Relays a new session to its server, until the client leaves or `stop` completes.
    fn relay(self: Arc<Self>, access: Access, stateless: bool, client: Client, stop: Task) -> Task;
}

/// The server that a request names, and the token that it shows.
#[derive(Clone, PartialEq)]
pub struct Access {
    pub server_id: String,
    pub token_hash: String,
}

/// A token is 256 random bits, so a fast hash suffices, and comparing hashes reveals nothing of it.
pub fn hash_token(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().as_str().into()
}

impl Access {
    /// Refuses a request that comes from a web page, or whose token is not granted.
    pub(super) fn of(host: &dyn Host, port: u16, head: &Parts) -> Result<Self, Refusal> {
        check_origin(port, head)?;
        let server_id = head.uri.path().strip_prefix(PATH).ok_or_else(|| {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "Nothing is at this path. `toolbooth grant list` shows each server's URL.",
            )
        })?;
        let credentials = only(&head.headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let (_, token) =
            credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(unauthorized)?;
        let access = Self { server_id: server_id.trim_end_matches('/').into(), token_hash: hash_token(token.trim()) };
        access.confirm(host).map(|()| access)
    }

    pub(super) fn confirm(&self, host: &dyn Host) -> Result<(), Refusal> {
        host.is_granted(self).then_some(()).ok_or_else(unauthorized)
    }
}

/// A web page can reach this port, under its own name too if it controls that name's DNS.
fn check_origin(port: u16, head: &Parts) -> Result<(), Refusal> {
    let is_own = |authority: &str| {
        let (host, given) = authority.split_once(':').unwrap_or((authority, "80"));
        (host == "127.0.0.1" || host.eq_ignore_ascii_case("localhost")) && given.parse() == Ok(port)
    };
    let own_host = only(&head.headers, HOST).is_some_and(is_own)
        && head.uri.authority().is_none_or(|authority| is_own(authority.as_str()));
    let own_origin = !head.headers.contains_key(ORIGIN)
        || only(&head.headers, ORIGIN).and_then(|origin| origin.strip_prefix("http://")).is_some_and(is_own);
    if own_host && own_origin {
        return Ok(());
    }
    let text = format!("Only programs on this machine are served, at 127.0.0.1:{port}, and no web page is.");
    Err(Refusal::new(StatusCode::FORBIDDEN, text))
}

fn unauthorized() -> Refusal {
    let text = "This URL needs the header `Authorization: Bearer TOKEN`, with a token that was granted for it.";
    Refusal::new(StatusCode::UNAUTHORIZED, text)
}
