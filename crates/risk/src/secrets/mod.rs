//! Finds and redacts secrets: well-known key formats, private keys, labelled values and the user's own values.
//!
//! Each is also found under JSON escapes, URL encoding and base64. Time is linear in the text.

mod digests;
mod encodings;
mod entry;
mod formats;
mod labels;
mod names;
mod rewrite;
mod shorten;
mod span;
mod values;

use std::borrow::Cow;
use std::fmt;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use digests::Digests;
pub use digests::{Digest, Salt};
use encodings::Escape;
pub use encodings::unescape_json;
pub use encodings::{base64_texts, unescape};
pub use entry::in_entry;
use entry::{SHORTEST_KNOWN, credential};
pub use shorten::shorten_arguments;
use span::{Span, merged};

/// Rounds of unescaping: JSON inside JSON inside a URL is common, and more than four is not.
const ESCAPE_ROUNDS: usize = 4;
const BASE64_LAYERS: usize = 2;
const STORED: &str = "stored secret";
const SEEN: &str = "server secret";
/// Every format and label is recognised by so many of its first bytes, however it is escaped.
const PATTERN_REACH: usize = 4096;
/// A byte can take six, as `\u0041`.
const WIDEST_ESCAPE: usize = 6;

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
    /// Values from servers' entries. They are redacted, but stop no call.
    seen: Vec<AhoCorasick>,
    remembered: Option<Digests>,
    /// The length of the longest value of any of these.
    longest: usize,
    /// The length of the shortest one that is seen or remembered.
    shortest_seen: Option<usize>,
}

/// What a search looks for. Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Scope {
    /// Formats and stored values, which may stop a call.
    Guarded,
    Seen,
    Labelled,
}

impl Secrets {
    /// Values under eight bytes are left out. Of a header's value such as `Bearer abc…`, the credential counts.
    pub fn new(known: &[String]) -> Self {
        let values: Vec<&str> =
            known.iter().map(|value| credential(value)).filter(|value| value.len() >= SHORTEST_KNOWN).collect();
        let longest = values.iter().map(|value| value.len()).max().unwrap_or(0);
        Self { known: automata(&values), longest, ..Self::default() }
    }

    /// With these values from [`in_entry`].
    pub fn with_seen(self, values: &[&str]) -> Self {
        Self { seen: automata(values), ..self }.with_lengths(values.iter().map(|value| value.len()))
    }

    /// With the digests of such values that are no longer at hand.
    pub fn with_digests(self, salt: Salt, digests: Vec<Digest>) -> Self {
        let remembered = (!digests.is_empty()).then(|| Digests::new(salt, digests));
        let measured = self.with_lengths(remembered.iter().flat_map(Digests::lengths));
        Self { remembered, ..measured }
    }

    fn with_lengths(mut self, lengths: impl Iterator<Item = usize>) -> Self {
        for length in lengths {
            self.longest = self.longest.max(length);
            self.shortest_seen = Some(self.shortest_seen.map_or(length, |shortest| shortest.min(length)));
        }
        self
    }

    /// The first secret in `text`. Stock passwords, seen values and labelled ones are redacted but not reported here.
    pub fn find(&self, text: &str) -> Option<Secret> {
        let spans = self.spans(text, Scope::Guarded);
        spans.iter().filter(|span| span.certain).min_by_key(|span| span.start).map(|span| Secret { kind: span.kind })
    }

    /// The kind of every secret that `find` could report, each once, in alphabetical order.
    pub fn kinds(&self, text: &str) -> Vec<&'static str> {
        let spans = self.spans(text, Scope::Guarded);
        let mut kinds: Vec<_> = spans.iter().filter(|span| span.certain).map(|span| span.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    /// `text` with each secret replaced by `[redacted KIND]`. JSON stays valid JSON.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        without(text, self.spans(text, Scope::Labelled))
    }

    /// As `redact`, but a label hides nothing. It is for a server's text under review, where the server could
    /// otherwise keep a sentence from the reviewer by calling it a password.
    pub fn redact_for_review<'a>(&self, text: &'a str) -> Cow<'a, str> {
        without(text, self.spans(text, Scope::Seen))
    }

    /// At most `limit` bytes of the redacted text, with no part of a secret that lies across the cut. If `text` is
    /// itself only the start of something, its end is left out, since a secret that was cut there goes unrecognised.
    pub fn redact_start(&self, text: &str, limit: usize, is_whole: bool) -> String {
        let reach = PATTERN_REACH.max(self.longest.saturating_mul(WIDEST_ESCAPE));
        let searched = &text[..text.floor_char_boundary(limit.saturating_add(reach))];
        let end = if is_whole { limit } else { limit.min(text.len().saturating_sub(reach)) };
        let start = &text[..text.floor_char_boundary(end)];
        let mut kept = without(start, self.spans(searched, Scope::Labelled)).into_owned();
        kept.truncate(kept.floor_char_boundary(limit));
        kept
    }

    fn spans(&self, text: &str, scope: Scope) -> Vec<Span> {
        self.search(text.as_bytes(), scope, 0, 0)
    }

    fn seen_in(&self, text: &[u8]) -> impl Iterator<Item = Span> {
        let is_letter = |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(u8::is_ascii_alphanumeric);
        let found = self.seen.iter().flat_map(move |seen| seen.find_iter(text)).map(|found| found.range());
        // A short value counts only as a whole word.
        let found = found.filter(move |found| {
            found.len() >= SHORTEST_KNOWN || !is_letter(found.start.checked_sub(1)) && !is_letter(Some(found.end))
        });
        let found = found.chain(self.remembered.iter().flat_map(|digests| digests.search(text)));
        found.map(|found| Span { start: found.start, end: found.end, kind: SEEN, certain: false })
    }

    /// Searches `text` as it stands, then under the next encoding that it shows. `step` counts the escapes tried.
    fn search(&self, text: &[u8], scope: Scope, step: usize, layer: usize) -> Vec<Span> {
        let mut spans = formats::search(text, layer > 0);
        for found in self.known.iter().flat_map(|known| known.find_iter(text)) {
            spans.push(Span { start: found.start(), end: found.end(), kind: STORED, certain: true });
        }
        if scope >= Scope::Seen {
            spans.extend(self.seen_in(text));
        }
        if scope >= Scope::Labelled {
            spans.extend(labels::search(text));
        }
        // After two steps that change nothing, later ones cannot either.
        for step in (step..ESCAPE_ROUNDS * 2).take(2) {
            let escape = if step % 2 == 0 { Escape::Json } else { Escape::Url };
            if let Some(decoded) = escape.decode(text) {
                spans.extend(escape.locate(text, self.search(&decoded, scope, step + 1, layer)));
                return spans;
            }
        }
        if layer < BASE64_LAYERS {
            let shortest = if self.known.is_empty() { formats::SHORTEST } else { SHORTEST_KNOWN };
            let seen = self.shortest_seen.filter(|_| scope >= Scope::Seen);
            for run in encodings::base64_runs(text, seen.map_or(shortest, |seen| seen.clamp(SHORTEST_KNOWN, shortest)))
            {
                let readings = encodings::base64_readings(text.get(run.clone()).unwrap_or_default());
                let inside = readings.flat_map(|decoded| self.search(&decoded, scope, 0, layer + 1));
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

fn automata(values: &[&str]) -> Vec<AhoCorasick> {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    // Building fails only past 2^31 states, which batches of keychain entries do not reach.
    values.chunks(256).filter_map(|batch| builder.build(batch).ok()).collect()
}

fn without(text: &str, spans: Vec<Span>) -> Cow<'_, str> {
    if spans.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(rewrite::without(text, &merged(spans))) }
}
