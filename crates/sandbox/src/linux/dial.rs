//! Decides whether a confined server may have a connection, and makes it. What is sent on it is left alone, TLS too.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, lookup_host};
use url::Url;

use crate::host::{Host, is_local, is_localhost, is_public};
use crate::profile::Profile;

/// For each address of a name.
const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_PROXY_REPLY: usize = 16 << 10;

pub struct Dialer {
    pub profile: Profile,
    /// The user's proxy for HTTPS, with the names that go around it.
    proxy: Option<(Url, Vec<String>)>,
}

pub enum Refusal {
    /// Allowing this host would let it through.
    Blocked(Host),
    Failed(io::Error),
}

impl Dialer {
    pub fn new(profile: Profile, environment: &BTreeMap<String, String>) -> Self {
        let variable =
            |name: &str| environment.get(name).or(environment.get(&name.to_uppercase())).map(|value| value.trim());
        let whole = |proxy: &str| {
            Url::parse(&if proxy.contains("://") { proxy.into() } else { format!("http://{proxy}") }).ok()
        };
        let proxy = variable("https_proxy").and_then(whole).filter(|url| url.scheme() == "http");
        let direct = variable("no_proxy").unwrap_or_default().split(',');
        let direct = direct.map(|name| name.trim().trim_start_matches("*.").trim_start_matches('.').to_lowercase());
        Self { profile, proxy: proxy.map(|proxy| (proxy, direct.collect())) }
    }

    pub async fn dial(&self, name: &str, port: u16) -> Result<TcpStream, Refusal> {
        if !self.profile.hosts.iter().any(|host| host.matches(name, port)) {
            return Err(Refusal::Blocked(Host::reached(name, port)));
        }
        if let Some(proxy) = self.proxy_for(name, port) {
            return patiently(tunnel(proxy, name, port)).await.map_err(Refusal::Failed);
        }
        let addresses: Vec<SocketAddr> = match is_localhost(name) {
            true => vec![(Ipv4Addr::LOCALHOST, port).into(), (std::net::Ipv6Addr::LOCALHOST, port).into()],
            false => patiently(lookup_host((name, port))).await.map_err(Refusal::Failed)?.collect(),
        };
        let mut refusal = Refusal::Failed(io::ErrorKind::NotFound.into());
        // Only an address that was checked is dialled, so a second lookup cannot swap it.
        for address in addresses {
            refusal = match self.lacks(name, address) {
                Some(host) => Refusal::Blocked(host),
                None => match patiently(TcpStream::connect(address)).await {
                    Ok(stream) => return Ok(stream),
                    Err(error) => Refusal::Failed(error),
                },
            };
        }
        Err(refusal)
    }

    /// Whoever owns a name decides where it leads. So an address on this computer must be allowed by itself, and one on
    /// a private network needs the name in full.
    fn lacks(&self, name: &str, address: SocketAddr) -> Option<Host> {
        let port = address.port();
        let is_named =
            |name: &str| self.profile.hosts.iter().any(|host| !host.is_pattern() && host.matches(name, port));
        let (local, is_open) = match address.ip().to_canonical() {
            _ if is_localhost(name) => return None,
            IpAddr::V4(ip) => (is_local(ip).then_some(ip), is_public(ip)),
            IpAddr::V6(ip) => {
                let is_local = ip.is_loopback() || ip.is_unspecified() || ip.is_unicast_link_local();
                (is_local.then_some(Ipv4Addr::LOCALHOST), !ip.is_unique_local())
            }
        };
        match local.map(|ip| ip.to_string()) {
            Some(ip) => (!is_named(&ip)).then(|| Host::reached(&ip, port)),
            None => (!is_open && !is_named(name)).then(|| Host::reached(name, port)),
        }
    }

    fn proxy_for(&self, name: &str, port: u16) -> Option<&Url> {
        let (proxy, direct) = self.proxy.as_ref()?;
        let is_listed = |end: &String| end == "*" || name == end || name.ends_with(&format!(".{end}"));
        let is_near = is_localhost(name) || name.parse().is_ok_and(|address| !is_public(address));
        (port == 443 && !is_near && !direct.iter().any(is_listed)).then_some(proxy)
    }
}

async fn patiently<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    tokio::time::timeout(PATIENCE, work).await?
}

async fn tunnel(proxy: &Url, name: &str, port: u16) -> io::Result<TcpStream> {
    let address = format!("{}:{}", proxy.host_str().unwrap_or_default(), proxy.port().unwrap_or(80));
    let mut stream = TcpStream::connect(address).await?;
    let mut request = format!("CONNECT {name}:{port} HTTP/1.1\r\nHost: {name}:{port}\r\n");
    if !proxy.username().is_empty() {
        let login = format!("{}:{}", proxy.username(), proxy.password().unwrap_or_default());
        let login: Vec<u8> = percent_encoding::percent_decode_str(&login).collect();
        request += &format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(login));
    }
    stream.write_all((request + "\r\n").as_bytes()).await?;
    let mut reply = Vec::new();
    // Byte by byte, since what follows the reply is the server's.
    while !reply.ends_with(b"\r\n\r\n") && reply.len() < LONGEST_PROXY_REPLY {
        reply.push(stream.read_u8().await?);
    }
    match String::from_utf8_lossy(&reply).split_whitespace().nth(1) {
        Some("200") => Ok(stream),
        status => Err(io::Error::other(format!("your proxy answered {:.3}", status.unwrap_or_default()))),
    }
}

#[test]
fn a_name_does_not_lead_to_this_computer_nor_a_pattern_to_a_private_network() {
    let hosts = ["db.example", "*.cdn.example", "127.0.0.1:80"].map(|host| host.parse().unwrap());
    let dialer = Dialer::new(Profile { hosts: hosts.into(), ..Profile::default() }, &BTreeMap::new());
    for (name, address, lacking) in [
        ("db.example", "10.0.0.5:443", None),
        ("db.example", "127.0.0.1:443", Some("127.0.0.1:443")),
        ("db.example", "[::ffff:127.0.0.1]:443", Some("127.0.0.1:443")),
        ("db.example", "[::1]:443", Some("127.0.0.1:443")),
        ("db.example", "127.0.0.1:80", None),
        ("db.example", "169.254.7.7:80", Some("169.254.7.7:80")),
        ("a.cdn.example", "192.0.2.1:443", None),
        ("a.cdn.example", "10.0.0.5:443", Some("a.cdn.example")),
        ("a.cdn.example", "[fd00::1]:443", Some("a.cdn.example")),
    ] {
        let found = dialer.lacks(name, address.parse().unwrap()).map(String::from);
        assert_eq!(found.as_deref(), lacking, "{name} at {address}");
    }
}
