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

    pub fn as_json(&self) -> &str {
        &self.0
    }
}
