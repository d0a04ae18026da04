//! The id of a JSON-RPC request.

use toolbooth_core::json::{self, quote};

const LONGEST_ID: usize = 1024;

/// A string or an integer, as JSON text with one spelling. `1` and `"1"` differ.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Id(String);

impl Id {
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if text.len() >= LONGEST_ID || digits.is_empty() {
            None
        } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            (digits == "0" || !digits.starts_with('0')).then(|| Self(text.into()))
        } else {
            json::string(text).map(|text| Self::text(&text))
        }
    }

    pub fn text(text: &str) -> Self {
        Self(quote(text))
    }

    /// For a request of our own. It is an integer that fits in 31 bits, since some servers take no other id, and
    /// random, so that it meets none of a client's.
    pub fn own() -> Self {
        let random = u32::from_str_radix(&toolbooth_core::random_id(4), 16).unwrap_or_default();
        Self((random >> 2 | 1 << 30).to_string())
    }

    /// `"1"` for `1`, and `1` for `"1"`. Some servers give an id back as the other type.
    pub fn retyped(&self) -> Option<Self> {
        match json::string(&self.0) {
            Some(text) => Self::parse(&text).filter(|number| !number.0.starts_with('"')),
            None => Some(Self::text(&self.0)),
        }
    }

    /// The integer id of a reply that spells it as a fraction, such as `1.0`.
    pub fn of_fraction(reply: &str) -> Option<Self> {
        Self::parse(&json::Object::parse(reply)?.get("id")?.parse::<f64>().ok()?.to_string())
    }

    pub fn as_json(&self) -> &str {
        &self.0
    }
}
