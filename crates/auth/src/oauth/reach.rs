//! Where signing in may send requests. A server names the addresses, and must not be able to aim the gateway, or
//! the browser, at anything nearer to the user than the server is itself.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolbooth_mcp::remote::http;
use url::{Host, Url};

const LOOKING_UP: Duration = Duration::from_secs(20);

/// From the nearest to the farthest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Eq, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Loopback,
    Private,
    Public,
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
}

/// Whether a token may travel to it.
pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && http::is_loopback(url)
}

/// None where only a proxy can look names up.
async fn addresses(url: &Url) -> Vec<SocketAddr> {
    let place = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(443));
    let found = tokio::time::timeout(LOOKING_UP, tokio::net::lookup_host(place)).await;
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
