//! A host that a server may reach.

use std::fmt;
use std::net::Ipv4Addr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

/// What a host without a port stands for.
const WEB_PORTS: [u16; 2] = [80, 443];
const LONGEST_NAME: usize = 253;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Host {
    /// A name in lower case, an IPv4 address, `*.` and a name, or `*`.
    name: String,
    port: Option<u16>,
}

impl Host {
    /// What would have to be allowed for a connection. The web's ports are left out of a name, as people write it.
    pub fn reached(name: &str, port: u16) -> Self {
        let is_usual = WEB_PORTS.contains(&port) && name.parse::<Ipv4Addr>().is_err() && !is_localhost(name);
        Self { name: name.into(), port: (!is_usual).then_some(port) }
    }

    /// The host of a URL, and never its user or password.
    pub fn of_url(text: &str) -> Option<Self> {
        let url = Url::parse(text.strip_prefix("jdbc:").unwrap_or(text)).ok()?;
        let usual = match url.scheme().split('+').next()? {
            "postgres" | "postgresql" => Some(5432),
            "mysql" | "mariadb" => Some(3306),
            "redis" | "rediss" => Some(6379),
            "mongodb" => Some(27017),
            "bolt" | "neo4j" => Some(7687),
            "amqp" => Some(5672),
            "amqps" => Some(5671),
            "ssh" => Some(22),
            "git" if url.scheme().ends_with("ssh") => Some(22),
            "git" if url.scheme().ends_with("https") => Some(443),
            _ => None,
        };
        Some(Self::reached(&read_name(url.host_str()?)?, url.port_or_known_default().or(usual)?))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn ports(&self) -> &[u16] {
        if self.port.is_some() { self.port.as_slice() } else { &WEB_PORTS }
    }

    pub fn is_pattern(&self) -> bool {
        self.name.starts_with('*')
    }

    pub fn matches(&self, name: &str, port: u16) -> bool {
        let is_named = match self.name.strip_prefix('*') {
            // Nothing on this computer or its network is meant by "any host".
            Some("") => !is_localhost(name) && name.parse().ok().is_none_or(is_public),
            Some(suffix) => name.ends_with(suffix),
            None => same_name(&self.name) == same_name(name),
        };
        is_named && self.ports().contains(&port)
    }

    /// Whether all that `other` allows, this does too. A name that is given in full may lead to a private address,
    /// which a pattern may not, so no pattern includes one.
    pub fn includes(&self, other: &Self) -> bool {
        self.is_pattern() == other.is_pattern() && other.ports().iter().all(|&port| self.matches(&other.name, port))
    }
}

fn same_name(name: &str) -> &str {
    if name == "localhost" { "127.0.0.1" } else { name }
}

/// These always mean this computer (RFC 6761).
pub fn is_localhost(name: &str) -> bool {
    name == "localhost" || name.ends_with(".localhost")
}

/// This computer itself, or its link, where clouds keep a machine's credentials.
pub fn is_local(address: Ipv4Addr) -> bool {
    address.is_loopback() || address.is_link_local() || address.octets()[0] == 0
}

pub fn is_public(address: Ipv4Addr) -> bool {
    let is_shared = matches!(address.octets(), [100, 64..128, ..]);
    !(is_local(address) || address.is_private() || is_shared || address.is_multicast() || address.is_broadcast())
}

/// In the one form that lookups have: lower case, Punycode, and no final dot.
pub fn read_name(text: &str) -> Option<String> {
    match url::Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()? {
        url::Host::Domain(name) => {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
            let is_label = |label: &str| !label.is_empty() && label.bytes().all(is_plain);
            (name.len() <= LONGEST_NAME && name.split('.').all(is_label)).then_some(name)
        }
        url::Host::Ipv4(address) if address.is_unspecified() => Some(Ipv4Addr::LOCALHOST.to_string()),
        url::Host::Ipv4(address) => (!address.is_multicast() && !address.is_broadcast()).then(|| address.to_string()),
        url::Host::Ipv6(address) => address.is_loopback().then(|| "localhost".into()),
    }
}

impl FromStr for Host {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.trim();
        // What was typed is not repeated if it may hold a password.
        let shown = if text.contains('@') { "That".into() } else { format!("`{text:.100}`") };
        let wrong = || {
            format!(
                "{shown} is not a host. Write a name or an IPv4 address, with a port unless that is 80 or 443: \
                 api.example.com, *.example.com or localhost:5432."
            )
        };
        if text.contains("://") && !text.contains('*') {
            return Self::of_url(text).ok_or_else(wrong);
        }
        let text = text.rsplit_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().ok().filter(|&port| port > 0).ok_or_else(wrong)?)),
            None => (text, None),
        };
        let name = match name.strip_prefix("*.") {
            _ if name == "*" => Some(name.into()),
            Some(rest) => {
                read_name(rest).filter(|rest| rest.parse::<Ipv4Addr>().is_err()).map(|rest| format!("*.{rest}"))
            }
            None => read_name(name),
        };
        Ok(Self { name: name.ok_or_else(wrong)?, port })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

impl From<Host> for String {
    fn from(host: Host) -> Self {
        host.to_string()
    }
}

impl TryFrom<String> for Host {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
