//! What one session with a server remembers.

use reqwest::header::HeaderValue;
use tokio::task::AbortHandle;
use url::Url;

use super::cookies::Cookies;
use super::schemas::Schemas;

#[derive(Default)]
pub struct State {
    pub id: Option<HeaderValue>,
    /// What the handshake agreed on.
    pub revision: Option<String>,
    /// The parameters of the handshake that the server accepted.
    pub hello: Option<String>,
    /// The revision that the last stateless request named.
    pub stateless: Option<String>,
    /// Where to post, if the server speaks HTTP+SSE.
    pub endpoint: Option<Url>,
    /// The task that reads the session's own stream.
    pub listener: Option<AbortHandle>,
    pub schemas: Schemas,
    pub cookies: Cookies,
    /// The log level and subscriptions, by method and parameters.
    pub settings: Vec<(&'static str, String)>,
    /// A renewal was cut short, so the session that `id` names is not ready.
    pub unfinished: bool,
}
