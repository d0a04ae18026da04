//! The host that a URL or an address names.

use crate::names::among;
use crate::word::is_mark;

pub fn host_of(address: &str) -> Option<String> {
    // Browsers and most libraries take any number of slashes of either kind after `https:`.
    let rest = match address.split_once(':') {
        Some((scheme, rest)) if among(&scheme.to_lowercase(), "http https") => rest.trim_start_matches(['/', '\\']),
        Some((scheme, rest)) if !scheme.contains('/') => rest.strip_prefix("//").unwrap_or(address),
        _ => address,
    };
    let authority = rest.split(['/', '?', '#', '\\']).next()?.rsplit('@').next()?;
    let host = authority.find(']').map_or(authority.split(':').next()?, |end| &authority[..=end]);
    (!host.is_empty() && !host.contains(is_mark)).then(|| host.trim_end_matches('.').to_lowercase())
}
