//! The numbers that stand for connections and sessions in the indexes, and the id that users see of a session.

use std::ops::RangeInclusive;

const DIGITS: usize = 16;

/// Of a connection's id or a session's name. A call without a session thus has its connection for one.
pub fn key(name: &str) -> i64 {
    i64::from_le_bytes(*blake3::hash(name.as_bytes()).as_bytes().first_chunk().expect("it has 32 bytes"))
}

/// The id of the session with this name. Clients choose the names, which can be long or begin alike.
pub fn session_id(name: &str) -> String {
    id_of(key(name))
}

pub fn id_of(key: i64) -> String {
    format!("{key:0DIGITS$x}")
}

pub fn key_of(id: &str) -> Option<i64> {
    beginning_with(id).filter(|_| id.len() == DIGITS).map(|keys| *keys.start())
}

/// The keys of the ids that begin so. The first digit fixes the sign, so they are one range.
pub fn beginning_with(start: &str) -> Option<RangeInclusive<i64>> {
    if start.is_empty() || start.len() > DIGITS || !start.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let key = |id: String| u64::from_str_radix(&id, 16).ok().map(u64::cast_signed);
    Some(key(format!("{start:0<DIGITS$}"))?..=key(format!("{start:f<DIGITS$}"))?)
}
