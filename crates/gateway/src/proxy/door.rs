//! Who may come in. All of it is decided from a request's head, before any of its body is read.

use std::sync::Arc;

use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, AsHeaderName, HOST, HeaderMap, ORIGIN};
use hyper::http::request::Parts;

use super::response::Refusal;
use crate::Gateway;
use crate::server::Server;

/// What a server's id follows in its URL.
pub const PATH: &str = "/mcp/";

/// A grant whose token was shown.
pub struct Access {
    pub server: Arc<Server>,
    pub client: String,
    pub token_hash: String,
}

impl Access {
    /// A grant may be revoked while a body is still arriving.
    pub fn confirm(&self, gateway: &Gateway) -> Result<(), Refusal> {
        let registry = gateway.registry();
        let hash = registry.grant(&self.server.id, &self.client).and_then(|grant| grant.token_hash.as_ref());
        (hash == Some(&self.token_hash)).then_some(()).ok_or_else(unauthorized)
    }
}

/// A token is 256 random bits, so a fast hash suffices, and comparing hashes reveals nothing of it.
pub fn hash(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().as_str().into()
}

pub fn admit(gateway: &Gateway, port: u16, head: &Parts) -> Result<Access, Refusal> {
    // A web page can reach this port, under its own name too if it controls that name's DNS.
    let is_own = |authority: &str| {
        let (host, given) = authority.split_once(':').unwrap_or((authority, "80"));
        (host == "127.0.0.1" || host.eq_ignore_ascii_case("localhost")) && given.parse() == Ok(port)
    };
    let own_host = only(&head.headers, HOST).is_some_and(is_own)
        && head.uri.authority().is_none_or(|authority| is_own(authority.as_str()));
    let own_origin = !head.headers.contains_key(ORIGIN)
        || only(&head.headers, ORIGIN).and_then(|origin| origin.strip_prefix("http://")).is_some_and(is_own);
    if !own_host || !own_origin {
        let text = format!("Only programs on this machine are served, at 127.0.0.1:{port}, and no web page is.");
        return Err(Refusal::new(StatusCode::FORBIDDEN, text));
    }
    let server_id = head.uri.path().strip_prefix(PATH).map(|id| id.trim_end_matches('/')).ok_or_else(|| {
        Refusal::new(StatusCode::NOT_FOUND, "Nothing is at this path. `toolbooth grant list` shows each server's URL.")
    })?;
    let credentials = only(&head.headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
    let (_, token) =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(unauthorized)?;
    let (token_hash, registry) = (hash(token.trim()), gateway.registry());
    let grant = registry.grants_of(server_id).find(|grant| grant.token_hash.as_ref() == Some(&token_hash));
    let (grant, server) = grant.zip(registry.servers.get(server_id)).ok_or_else(unauthorized)?;
    Ok(Access { server: server.clone(), client: grant.client.clone(), token_hash })
}

fn unauthorized() -> Refusal {
    let text = "This URL needs the header `Authorization: Bearer TOKEN`, with a token that was granted for it.";
    Refusal::new(StatusCode::UNAUTHORIZED, text)
}

/// The header's text, unless it is absent, repeated or not ASCII.
pub fn only(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
