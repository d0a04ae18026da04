//! `host_in`: the host of a URL, where URL parsers agree on it.

use std::net::Ipv6Addr;

use url::{Host, Url};

use super::verdict::Verdict;

#[derive(Debug)]
pub(crate) enum HostPattern {
    Exact(Host),
    /// Holds the dot too: `.example.com`.
    Below(String),
}

impl HostPattern {
    pub fn parse(text: &str) -> Option<HostPattern> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return canonical(&format!("[{address}]")).map(HostPattern::Exact);
        }
        let (name, below) = text.strip_prefix("*.").map_or((text, false), |name| (name, true));
        match canonical(name).filter(|_| !name.contains('*') && !name.starts_with('.'))? {
            Host::Domain(domain) if below => Some(HostPattern::Below(format!(".{domain}"))),
            _ if below => None,
            host => Some(HostPattern::Exact(host)),
        }
    }
}

/// One spelling for each host: lower case, Punycode, no final dot, addresses as numbers.
fn canonical(text: &str) -> Option<Host> {
    Some(match Host::parse(text).ok()? {
        Host::Domain(domain) => Host::Domain(domain.trim_end_matches('.').to_owned()),
        Host::Ipv6(address) => address.to_ipv4_mapped().map_or(Host::Ipv6(address), Host::Ipv4),
        host => host,
    })
}

pub(crate) fn host_of(text: &str) -> Result<Host, &'static str> {
    const NO_URL: &str = "it is not a URL with a scheme and a host";
    let (scheme, rest) = text.split_once("://").ok_or(NO_URL)?;
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if authority.len() > 4096 {
        return Err(NO_URL);
    }
    let url = Url::parse(text).map_err(|_| NO_URL)?;
    // These schemes may name a host, but do not go to it.
    if authority.is_empty() || matches!(url.scheme(), "file" | "javascript" | "data" | "blob" | "about") {
        return Err(NO_URL);
    }
    // Browsers repair these and most libraries do not, so the two would reach different hosts.
    let written_host = authority.rsplit('@').next().unwrap_or_default();
    if !scheme.eq_ignore_ascii_case(url.scheme())
        || text.contains(char::is_control)
        || authority.contains(|c: char| c == '\\' || c.is_whitespace())
        || authority.matches('@').count() > 1
        || written_host.contains(['%', ',', ';'])
    {
        return Err("URL parsers disagree about its host");
    }
    url.host_str().and_then(canonical).ok_or(NO_URL)
}

pub(super) fn judge(text: &str, patterns: &[HostPattern]) -> Verdict {
    let host = match host_of(text) {
        Ok(host) => host,
        Err(why) => return Verdict::Unclear(why),
    };
    let matches = |pattern: &HostPattern| match (pattern, &host) {
        (HostPattern::Exact(listed), _) => *listed == host,
        (HostPattern::Below(suffix), Host::Domain(domain)) => domain.len() > suffix.len() && domain.ends_with(suffix),
        (HostPattern::Below(_), _) => false,
    };
    patterns.iter().any(matches).into()
}
