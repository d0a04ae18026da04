//! Hashes a result without its timestamps and durations, which differ each time and so would hide a loop.

use std::hash::{BuildHasher, Hasher};

const UNITS: [&str; 17] = [
    "ns",
    "us",
    "µs",
    "ms",
    "s",
    "m",
    "h",
    "sec",
    "secs",
    "second",
    "seconds",
    "millis",
    "milliseconds",
    "min",
    "mins",
    "minute",
    "minutes",
];
/// The ends of words that announce a time.
const LABELS: [&str; 10] =
    ["time", "timestamp", "duration", "elapsed", "took", "latency", "_ms", "seconds", "millis", "_at"];

pub fn hash_without_clocks(text: &str) -> u64 {
    let mut hasher = crate::recent::HASHER.build_hasher();
    let (bytes, mut kept, mut at) = (text.as_bytes(), 0, 0);
    while let Some(skipped) = bytes.get(at..).and_then(|rest| rest.iter().position(u8::is_ascii_digit)) {
        let start = at + skipped;
        let (before, rest) = bytes.split_at(start);
        let length = rest.iter().take_while(|byte| byte.is_ascii_digit() || b".:-+/TZ".contains(byte)).count();
        let (number, after) = rest.split_at(length);
        at = start + length;
        let unit = unit(after);
        if unit.is_some() || is_moment(before, number) || is_labelled(before) {
            hasher.write(before.get(kept..).unwrap_or_default());
            at += unit.unwrap_or(0);
            kept = at;
        }
    }
    hasher.write(bytes.get(kept..).unwrap_or_default());
    hasher.finish()
}

/// The length of the unit of time that `after` starts with.
fn unit(after: &[u8]) -> Option<usize> {
    let word = after.strip_prefix(b" ").unwrap_or(after);
    let length = word.iter().take(16).take_while(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()).count();
    let is_unit = UNITS.iter().any(|unit| word.get(..length) == Some(unit.as_bytes()));
    is_unit.then_some(after.len() - word.len() + length)
}

/// A date, a time of day, or Unix time in seconds or a thousandth part of them.
fn is_moment(before: &[u8], number: &[u8]) -> bool {
    let digits = number.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match number {
        [b'1' | b'2', _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _, ..] => true,
        // Not `main.rs:12:34`.
        [_, _, b':', _, _, ..] | [_, b':', _, _, b':', ..] => before.last() != Some(&b':') || number.len() >= 8,
        [b'1', b'6'..=b'9', ..] => matches!(digits, 10 | 13 | 16 | 19),
        _ => false,
    }
}

fn is_labelled(before: &[u8]) -> bool {
    let gap = before.iter().rev().take(8).take_while(|byte| b"\"\\:= ".contains(byte)).count();
    let word = before.get(..before.len() - gap).unwrap_or_default();
    let ends_with = |label: &str| {
        let start = word.len().checked_sub(label.len());
        start.and_then(|start| word.get(start..)).is_some_and(|end| end.eq_ignore_ascii_case(label.as_bytes()))
    };
    gap > 0 && (word.ends_with(b"Ms") || LABELS.into_iter().any(ends_with))
}

#[cfg(test)]
mod tests {
    use super::hash_without_clocks as hash;

    #[test]
    fn clocks_are_left_out_and_progress_is_not() {
        for (one, other) in [
            ("1 failed in 0.52s", "1 failed in 980 ms"),
            ("[2026-03-01T10:00:59.120Z] down", "[2026-03-02T00:01:07Z] down"),
            ("Mon 9:05:01 error", "Mon 10:15:44 error"),
            (r#"{\"durationMs\": 12, \"at\": 1790000000123}"#, r#"{\"durationMs\": 340, \"at\": 1790000004567}"#),
            ("real 0m1.204s", "real 1m13.9s"),
            ("page-2026-03-01T10-00-59-120Z.yml", "page-2026-03-01T10-01-03-007Z.yml"),
            ("# duration_ms 41.5", "# duration_ms 39.25"),
        ] {
            assert_eq!(hash(one), hash(other), "{one}");
        }
        for (one, other) in [
            ("10% done", "11% done"),
            ("3 failed in 1s", "2 failed in 1s"),
            ("main.rs:12:34", "main.rs:15:34"),
            ("7 steps", "8 steps"),
            ("items: 4", "items: 5"),
            ("3/10", "4/10"),
        ] {
            assert_ne!(hash(one), hash(other), "{one}");
        }
    }
}
