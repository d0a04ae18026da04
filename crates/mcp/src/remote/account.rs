//! What the transport needs of whoever keeps a server's credentials.

use std::pin::Pin;

use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode};
use url::Url;

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// What it takes to send one request.
pub struct Access {
    pub client: Client,
    pub url: Url,
    pub headers: HeaderMap,
}

/// The user's standing with one server. Its errors are whole sentences: the cause, and the fix.
pub trait Account: Send + Sync {
    /// Asked before every request, since tokens change.
    fn access(&self) -> Pending<'_, Result<Access, String>>;

    /// The server answered 401, or 403 for lack of a scope. Succeeds if `access` now has something better, which
    /// it need not look for on the `last` try.
    fn on_refusal<'a>(&'a self, refusal: Refusal<'a>) -> Pending<'a, Result<(), String>>;

    fn on_acceptance(&self);

    /// No connection could be made. The next `access` should go by the proxy and the certificates of that moment.
    fn on_unreachable(&self, used: &Access);

    /// The text without the account's secrets, which a server's error may repeat.
    fn redact(&self, text: &str) -> String;
}

pub struct Refusal<'a> {
    pub used: &'a Access,
    pub status: StatusCode,
    /// The `WWW-Authenticate` header.
    pub challenge: &'a str,
    pub last: bool,
}
