//! Replaces spans with markers, without breaking a character or, in JSON, an escape or the structure.

use serde::de::IgnoredAny;

use super::encodings::json_escape;
use super::span::Span;

pub(super) const MARKER: &str = "[redacted ";

/// `spans` are in order and apart.
pub(super) fn without(text: &str, spans: &[Span]) -> String {
    let is_json = serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}')).is_ok();
    let mut spans = spans.iter().peekable();
    let mut output = String::with_capacity(text.len());
    let (mut rest, mut in_string, mut marked) = (text, false, false);
    while let Some(first) = rest.chars().next() {
        let is_literal = is_json && !in_string && is_literal_part(first);
        let width = match first {
            '\\' if is_json => json_escape(rest.as_bytes()).map_or(1, |(_, width)| width),
            _ if is_literal => rest.find(|letter| !is_literal_part(letter)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let start = text.len() - rest.len();
        let Some((piece, after)) = rest.split_at_checked(width) else { break };
        while spans.next_if(|span| span.end <= start).is_some() {
            marked = false;
        }
        let is_structure = is_json && (first == '"' || !in_string && !is_literal);
        match spans.peek().filter(|span| span.start < start + width && !is_structure) {
            Some(span) if is_literal => output.extend(["\"", MARKER, span.kind, "]\""]),
            Some(_) if marked => {}
            Some(span) => {
                output.extend([MARKER, span.kind, "]"]);
                marked = true;
            }
            None => {
                output.push_str(piece);
                marked = false;
            }
        }
        in_string ^= first == '"';
        rest = after;
    }
    output
}

fn is_literal_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '+' | '-' | '.')
}
