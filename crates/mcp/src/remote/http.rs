//! HTTP clients with the system's certificates and proxy settings, and their failures in plain words.

use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Response, StatusCode};
use url::{Host, Url};

const CONNECTING: Duration = Duration::from_secs(20);
/// Many servers close a connection after five idle seconds. A call sent at that moment would be lost for good.
const IDLE: Duration = Duration::from_secs(4);
const MAX_REDIRECTS: usize = 5;

/// URLs with the same route can share a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    loopback: bool,
    tls: bool,
}

impl Route {
    pub fn to(url: &Url) -> Self {
        Self { loopback: is_loopback(url), tls: url.scheme() == "https" }
    }

    /// Reads the system's certificates, on another thread. `adjust` may touch the disk too. It has the last word on the
    /// settings, except that loopback is never reached through a proxy.
    pub async fn client(
        self,
        adjust: impl Fn(ClientBuilder) -> ClientBuilder + Send + 'static,
    ) -> Result<Client, String> {
        let build = move || {
            #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds without CMake")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            let builder = || if self.loopback { adjust(usual()).no_proxy() } else { adjust(usual()) };
            let without_certificates = || builder().tls_certs_only([]).build();
            match self {
                Self { tls: true, .. } => with_certificates(builder()),
                Self { loopback: true, .. } => without_certificates(),
                // Only a proxy could need them.
                _ => with_certificates(builder()).or_else(|_| without_certificates()),
            }
        };
        let built = tokio::task::spawn_blocking(build).await.map_err(|error| error.to_string())?;
        built.map_err(|error| {
            format!("HTTPS cannot be set up ({}). Check the system's certificates and proxy settings.", root(&error))
        })
    }
}

fn with_certificates(builder: ClientBuilder) -> reqwest::Result<Client> {
    #[cfg(target_os = "linux")]
    if let Some(config) = super::trust::config() {
        return builder.tls_backend_preconfigured(config).build();
    }
    builder.build()
}

fn usual() -> ClientBuilder {
    // Headers and body follow a redirect, so it must stay with the same server and keep the method.
    let redirects = Policy::custom(|attempt| {
        let kept = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let same = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
        if kept && same && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
    });
    Client::builder()
        .user_agent(concat!("toolbooth/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .referer(false)
        .connect_timeout(CONNECTING)
        .pool_idle_timeout(IDLE)
        .tcp_keepalive(Duration::from_secs(15))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// Names the server by its origin alone, since the rest of a URL may be secret.
pub fn explain(url: &Url, error: &reqwest::Error) -> String {
    let (server, cause) = (url.origin().ascii_serialization(), root(error));
    if cause.contains("certificate expired") || cause.contains("certificate not valid") {
        format!("{server} is not trusted ({cause}). Check the URL and the clock, or give the server a new certificate.")
    } else if cause.contains("certificate") {
        let cause = if cause.contains("CaUsedAsEndEntity") { "its certificate is self-signed" } else { &cause };
        let other_way = if cfg!(target_os = "linux") {
            " In a terminal, you can instead run `toolbooth stop`, then try again with `SSL_CERT_FILE` set to its file."
        } else {
            ""
        };
        format!(
            "{server} is not trusted ({cause}). If its certificate is your own, add it to the system's store.{other_way}"
        )
    } else if error.is_connect() {
        let way = if is_loopback(url) { "" } else { " the network, your proxy if you use one," };
        format!("{server} cannot be reached ({cause}). Check the URL,{way} and that the server is running.")
    } else {
        format!("The connection to {server} broke ({cause}).")
    }
}

fn root(error: &reqwest::Error) -> String {
    // The outermost error spells out the URL.
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| "no cause given".into(), ToString::to_string)
}

/// In lower case, without parameters.
pub(super) fn media_type(response: &Response) -> String {
    let header = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    header.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// The next piece of a body. One piece from the network may inflate to thousands, so other tasks get their turn.
pub(super) async fn next_piece(response: &mut Response) -> reqwest::Result<Option<Bytes>> {
    tokio::task::coop::consume_budget().await;
    response.chunk().await
}

/// As much of a short body as arrives within the limits.
pub async fn short_body(response: &mut Response, patience: Duration) -> String {
    const LIMIT: usize = 1 << 20;
    let mut body = Vec::new();
    let read = async {
        while let Ok(Some(piece)) = response.chunk().await
            && body.len() + piece.len() <= LIMIT
        {
            body.extend_from_slice(&piece);
        }
    };
    let _ = tokio::time::timeout(patience, read).await;
    String::from_utf8_lossy(&body).trim_start_matches('\u{FEFF}').trim().into()
}

/// Every `WWW-Authenticate` header, as one.
pub fn challenge(response: &Response) -> String {
    let values = response.headers().get_all(reqwest::header::WWW_AUTHENTICATE);
    values.iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect::<Vec<_>>().join(", ")
}
