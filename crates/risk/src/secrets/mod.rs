//! Finds and redacts secrets: well-known key formats, private keys, passwords in URLs and the user's own values.
//!
//! Each is also found under JSON escapes, URL encoding and base64. Time is linear in the text.

mod encodings;
mod formats;
mod rewrite;

use std::borrow::Cow;
use std::fmt;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use encodings::Escape;
pub(crate) use encodings::{base64_texts, unescape, unescape_json};

/// A shorter stored value, such as `true` or `8080`, would be found in ordinary text.
const SHORTEST_KNOWN: usize = 8;
/// Rounds of unescaping: JSON inside JSON inside a URL is common, and more than four is not.
const ESCAPE_ROUNDS: usize = 4;
const BASE64_LAYERS: usize = 2;
const STORED: &str = "stored secret";

/// A secret that was found. It never holds the value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Secret {
    /// What it is, for a person: `GitHub token`.
    pub kind: &'static str,
}

/// The first secret of a well-known format in `text`.
pub fn find(text: &str) -> Option<Secret> {
    Secrets::default().find(text)
}

/// `text` with each secret of a well-known format replaced by `[redacted KIND]`. JSON stays valid JSON.
pub fn redact(text: &str) -> Cow<'_, str> {
    Secrets::default().redact(text)
}

/// The well-known formats together with the user's own stored values.
#[derive(Clone, Default)]
pub struct Secrets {
    known: Vec<AhoCorasick>,
}

#[derive(Debug, Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
    kind: &'static str,
    /// False for what is worth keeping out of the history but not worth stopping a call for.
    certain: bool,
}

impl Secrets {
    /// Values under eight bytes are left out. Of a header's value such as `Bearer abc…`, the credential counts.
    pub fn new(known: &[String]) -> Self {
        let values: Vec<&str> =
            known.iter().map(|value| credential(value)).filter(|value| value.len() >= SHORTEST_KNOWN).collect();
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
        // Building fails only past 2^31 states, which batches of keychain entries do not reach.
        Self { known: values.chunks(256).filter_map(|batch| builder.build(batch).ok()).collect() }
    }

    /// The first secret in `text`. Stock passwords and plain `"password"` fields are redacted but not reported here.
    pub fn find(&self, text: &str) -> Option<Secret> {
        let spans = self.spans(text);
        spans.iter().filter(|span| span.certain).min_by_key(|span| span.start).map(|span| Secret { kind: span.kind })
    }

    /// The kind of every secret that `find` could report, each once, in alphabetical order.
    pub fn kinds(&self, text: &str) -> Vec<&'static str> {
        let mut kinds: Vec<_> = self.spans(text).iter().filter(|span| span.certain).map(|span| span.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    /// `text` with each secret replaced by `[redacted KIND]`. JSON stays valid JSON.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let spans = merged(self.spans(text));
        if spans.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(rewrite::without(text, &spans)) }
    }

    fn spans(&self, text: &str) -> Vec<Span> {
        self.search(text.as_bytes(), 0, 0)
    }

    /// Searches `text` as it stands, then under the next encoding that it shows. `step` counts the escapes tried.
    fn search(&self, text: &[u8], step: usize, layer: usize) -> Vec<Span> {
        let mut spans = formats::search(text, layer > 0);
        for found in self.known.iter().flat_map(|known| known.find_iter(text)) {
            spans.push(Span { start: found.start(), end: found.end(), kind: STORED, certain: true });
        }
        // After two steps that change nothing, later ones cannot either.
        for step in (step..ESCAPE_ROUNDS * 2).take(2) {
            let escape = if step % 2 == 0 { Escape::Json } else { Escape::Url };
            if let Some(decoded) = escape.decode(text) {
                spans.extend(escape.locate(text, self.search(&decoded, step + 1, layer)));
                return spans;
            }
        }
        if layer < BASE64_LAYERS {
            let shortest = if self.known.is_empty() { formats::SHORTEST } else { SHORTEST_KNOWN };
            for run in encodings::base64_runs(text, shortest) {
                let readings = encodings::base64_readings(text.get(run.clone()).unwrap_or_default());
                let inside = readings.flat_map(|decoded| self.search(&decoded, 0, layer + 1));
                if let Some(found) = inside.max_by_key(|span| span.certain) {
                    spans.push(Span { start: run.start, end: run.end, ..found });
                }
            }
        }
        spans
    }
}

impl fmt::Debug for Secrets {
    /// The automaton's own output would spell the values.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Secrets").finish_non_exhaustive()
    }
}

fn credential(value: &str) -> &str {
    match value.trim().split_once(' ') {
        Some((scheme, rest)) if ["bearer", "basic", "token", "bot"].iter().any(|s| scheme.eq_ignore_ascii_case(s)) => {
            rest.trim()
        }
        _ => value.trim(),
    }
}

/// In order, with overlapping spans joined.
fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| (span.start, !span.certain));
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
            kept.certain |= next.certain;
        }
        overlaps
    });
    spans
}
