//! Where signing in may send requests. A server names the addresses, and must not be able to aim the gateway, or
//! the browser, at anything nearer to the user than the server is itself.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use reqwest::header::{ACCEPT, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_mcp::remote::http::{self, Route};
use url::{Host, Url};

const PATIENCE: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 3;

/// From the nearest to the farthest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Eq, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Loopback,
    Private,
    Public,
}

pub struct Answer {
    pub status: StatusCode,
    /// Null unless it is JSON.
    pub body: Value,
    location: Option<String>,
}

impl Reach {
    /// `peer` is the address that answered. In doubt, a server is public.
    pub async fn of_server(url: &Url, peer: Option<SocketAddr>) -> Self {
        if http::is_loopback(url) {
            return Self::Loopback;
        }
        let addresses = addresses(url).await;
        let near = addresses.iter().chain(&peer).all(|address| Self::of(address.ip()) < Self::Public);
        if near && !addresses.is_empty() { Self::Private } else { Self::Public }
    }

    fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            address if address.is_loopback() || address.is_unspecified() => Self::Loopback,
            IpAddr::V4(address) => match address.octets() {
                [0, ..] => Self::Loopback,
                [100, 64..128, ..] | [192, 0, 0, _] | [224..=255, ..] => Self::Private,
                _ if address.is_private() || address.is_link_local() => Self::Private,
                _ => Self::Public,
            },
            IpAddr::V6(address) => match address.segments() {
                // These carry an IPv4 address: NAT64 and 6to4.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                    Self::of(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
                }
                [0x2000..0x4000, ..] => Self::Public,
                _ => Self::Private,
            },
        }
    }

    /// Judges what can be told without a look-up.
    pub fn url(self, text: &str) -> Result<Url, String> {
        let url =
            Url::parse(text).map_err(|_| format!("The server names {text:.200?} for signing in, which is no URL."))?;
        if !is_confidential(&url) {
            return Err(format!(
                "The server names {text:.200?} for signing in, which is not HTTPS, so it is not used."
            ));
        }
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => Self::of(address.into()),
            Some(Host::Ipv6(address)) => Self::of(address.into()),
            _ if http::is_loopback(&url) => Self::Loopback,
            _ => Self::Public,
        };
        if literal < self { Err(too_near(&url)) } else { Ok(url) }
    }

    /// The addresses that the URL's host has now, if none is too near.
    pub async fn admit(self, url: &Url) -> Result<Vec<SocketAddr>, String> {
        let addresses = addresses(url).await;
        let near = addresses.iter().any(|address| Self::of(address.ip()) < self);
        if near { Err(too_near(url)) } else { Ok(addresses) }
    }

    pub async fn get(self, url: &str) -> Result<Answer, String> {
        let mut url = self.url(url)?;
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send(&url, |client| client.get(url.clone())).await?;
            match answer.location.as_ref().filter(|_| answer.status.is_redirection()).map(|next| url.join(next)) {
                Some(Ok(next)) => url = self.url(next.as_str())?,
                _ => return Ok(answer),
            }
        }
        Err(format!("{} redirects too many times.", url.origin().ascii_serialization()))
    }

    /// Follows no redirect, since the body holds secrets.
    pub async fn post(self, url: &str, fill: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Result<Answer, String> {
        let url = self.url(url)?;
        self.send(&url, |client| fill(client.post(url.clone()))).await
    }

    async fn send(self, url: &Url, request: impl FnOnce(Client) -> RequestBuilder) -> Result<Answer, String> {
        // The client is held to the addresses that were judged, since a second look-up could give others.
        let (host, addresses) = (url.host_str().unwrap_or_default().to_owned(), self.admit(url).await?);
        let client =
            Route::to(url).client(move |client| client.redirect(Policy::none()).resolve_to_addrs(&host, &addresses));
        let request = request(client.await?).header(ACCEPT, "application/json").timeout(PATIENCE);
        let mut response = request.send().await.map_err(|error| http::explain(url, &error))?;
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok()).map(String::from);
        let body = serde_json::from_str(&http::short_body(&mut response, PATIENCE).await).unwrap_or_default();
        Ok(Answer { status: response.status(), body, location })
    }
}

impl Answer {
    pub fn text(&self, key: &str) -> Option<String> {
        self.body[key].as_str().filter(|text| !text.is_empty()).map(String::from)
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.body[key].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
    }

    /// What an OAuth error says.
    pub fn complaint(&self) -> String {
        let words: Vec<_> = ["error", "error_description"].iter().filter_map(|key| self.text(key)).collect();
        if words.is_empty() { format!("HTTP {}", self.status) } else { words.join(": ").chars().take(400).collect() }
    }
}

/// Whether a token may travel to it.
pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && http::is_loopback(url)
}

/// None where only a proxy can look names up.
async fn addresses(url: &Url) -> Vec<SocketAddr> {
    let place = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(443));
    let found = tokio::time::timeout(PATIENCE, tokio::net::lookup_host(place)).await;
    found.ok().and_then(Result::ok).into_iter().flatten().collect()
}

fn too_near(url: &Url) -> String {
    let origin = url.origin().ascii_serialization();
    format!("The server names {origin} for signing in, a private address outside its own network, so it is not used.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_name_what_is_nearer_than_itself() {
        let loopback = "http://localhost:8/ http://127.0.0.1/ https://2130706433/ https://[::1]/ https://0.0.0.0/ \
                        https://[::ffff:127.0.0.1]/ https://[64:ff9b::7f00:1]/";
        let private = "https://10.0.0.1/ https://172.16.0.1/ https://192.168.1.1/ https://169.254.0.1/ \
                       https://100.64.0.1/ https://[fd00::1]/ https://[fe80::1]/ https://[2002:a00:1::]/";
        let public = "https://id.example/ https://203.0.113.5/ https://[2001:db8::1]/";
        for (urls, place) in [(loopback, Reach::Loopback), (private, Reach::Private), (public, Reach::Public)] {
            for url in urls.split(' ') {
                for server in [Reach::Loopback, Reach::Private, Reach::Public] {
                    assert_eq!(server.url(url).is_ok(), server <= place, "{url} named by a {server:?} server");
                }
            }
        }
    }

    #[test]
    fn only_https_and_loopback_http_are_used() {
        for url in [
            "http://id.example/",
            "http://localhost@id.example/",
            "file:///x",
            "javascript:1",
            "app://localhost/",
            "-x",
        ] {
            assert!(Reach::Loopback.url(url).is_err(), "{url}");
        }
    }
}
