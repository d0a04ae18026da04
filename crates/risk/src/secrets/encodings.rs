//! Undoes JSON escapes, URL encoding and base64, and maps what is found back to the original text.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::span::{Span, merged};

/// Tools wrap base64 at 60, 64 or 76 columns.
const WRAPPED_LINE: usize = 56;
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Copy)]
pub(super) enum Escape {
    Json,
    Url,
}

impl Escape {
    /// `None` when `text` holds no such escape.
    pub(super) fn decode(self, text: &[u8]) -> Option<Vec<u8>> {
        let mut decoded = Vec::new();
        let mut copied = 0;
        for (range, bytes, length) in self.escapes(text) {
            decoded.reserve(text.len() - copied);
            decoded.extend_from_slice(text.get(copied..range.start)?);
            decoded.extend_from_slice(bytes.get(..length)?);
            copied = range.end;
        }
        if copied == 0 {
            return None;
        }
        decoded.extend_from_slice(text.get(copied..)?);
        Some(decoded)
    }

    /// Moves spans of the decoded text onto `text`. Walking again costs less memory than a table of offsets.
    pub(super) fn locate(self, text: &[u8], spans: Vec<Span>) -> Vec<Span> {
        let mut spans = merged(spans);
        let mut escapes = self.escapes(text).peekable();
        let mut shift = 0;
        for offset in spans.iter_mut().flat_map(|span| [&mut span.start, &mut span.end]) {
            while let Some((range, _, length)) = escapes.next_if(|(range, ..)| range.start < *offset + shift) {
                shift += range.len() - length;
            }
            *offset += shift;
        }
        spans
    }

    /// Each escape's place, and the bytes that it stands for with their number.
    fn escapes(self, text: &[u8]) -> impl Iterator<Item = (Range<usize>, [u8; 4], usize)> {
        let mark = match self {
            Self::Json => b'\\',
            Self::Url => b'%',
        };
        let mut at = 0;
        std::iter::from_fn(move || {
            loop {
                let start = at + memchr::memchr(mark, text.get(at..)?)?;
                let rest = text.get(start..)?;
                let mut bytes = [0; 4];
                let found = match self {
                    Self::Json => {
                        json_escape(rest).map(|(letter, width)| (letter.encode_utf8(&mut bytes).len(), width))
                    }
                    Self::Url => rest.get(1..3).and_then(hex).map(|byte| {
                        bytes = byte.to_le_bytes();
                        (1, 3)
                    }),
                };
                at = start + found.map_or(1, |(_, width)| width);
                if let Some((length, _)) = found {
                    return Some((start..at, bytes, length));
                }
            }
        })
    }
}

/// The character that the escape at the start of `text` stands for, and the escape's width.
pub(super) fn json_escape(text: &[u8]) -> Option<(char, usize)> {
    let letter = match text.strip_prefix(b"\\")?.first()? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        same @ (b'"' | b'\\' | b'/') => char::from(*same),
        b'u' => {
            let high = hex(text.get(2..6)?)?;
            let low = text.get(6..12).and_then(|next| hex(next.strip_prefix(b"\\u")?));
            let (code, width) = match (high, low) {
                (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => (0x10000 + ((high - 0xD800) << 10) + low - 0xDC00, 12),
                _ => (high, 6),
            };
            return Some((char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), width));
        }
        _ => return None,
    };
    Some((letter, 2))
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, digit| Some(sum * 16 + char::from(*digit).to_digit(16)?))
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
}

/// Where the first `length` characters of base64 in a row begin. Looking from the far end skips most of prose.
fn first_stretch(text: &[u8], length: usize) -> Option<usize> {
    let mut start = 0;
    while let Some(other) = text.get(start..start + length)?.iter().rposition(|byte| !is_base64(*byte)) {
        start += other + 1;
    }
    Some(start)
}

/// Stretches of base64, in either alphabet and across wrapped lines, that could hold `shortest` bytes.
pub(super) fn base64_runs(text: &[u8], shortest: usize) -> impl Iterator<Item = Range<usize>> {
    let (mut at, least) = (0, shortest * 4 / 3);
    std::iter::from_fn(move || {
        loop {
            let start = at + first_stretch(text.get(at..)?, least.min(WRAPPED_LINE))?;
            at = start;
            loop {
                let line = text.get(at..)?.iter().take_while(|byte| is_base64(**byte)).count();
                at += line;
                match text.get(at..)? {
                    [b'\n', next, ..] if line >= WRAPPED_LINE && is_base64(*next) => at += 1,
                    [b'\r', b'\n', next, ..] if line >= WRAPPED_LINE && is_base64(*next) => at += 2,
                    _ => break,
                }
            }
            // Encoded text all but always mixes cases, which spares hashes, UUIDs and most paths the decoding.
            let run = text.get(start..at)?;
            if run.len() >= least && run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_lowercase) {
                at += text.get(at..)?.iter().take(2).take_while(|byte| **byte == b'=').count();
                return Some(start..at);
            }
        }
    })
}

/// A run decoded from each of its first four characters, since other text may be glued to its front.
pub(super) fn base64_readings(run: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let standard = |byte: &u8| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        b'=' | b'\r' | b'\n' => None,
        other => Some(*other),
    };
    let digits: Vec<u8> = run.iter().filter_map(standard).collect();
    (0..4).filter_map(move |skip| {
        let digits = digits.get(skip..)?;
        LENIENT.decode(digits.get(..digits.len() - usize::from(digits.len() % 4 == 1))?).ok()
    })
}

/// The inside of a JSON string as plain text.
pub fn unescape_json(text: &str) -> Cow<'_, str> {
    let decoded = Escape::Json.decode(text.as_bytes()).and_then(|decoded| String::from_utf8(decoded).ok());
    decoded.map_or(Cow::Borrowed(text), Cow::Owned)
}

/// Without one layer of URL encoding and one of JSON escapes.
pub fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    [Escape::Url, Escape::Json]
        .into_iter()
        .fold(text.into(), |text, escape| escape.decode(&text).map_or(text, Cow::Owned))
}

/// What the longer stretches of base64 in `text` stand for, where that is text too.
pub fn base64_texts(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let is_text = |decoded: &Vec<u8>| {
        // The start may be other text that was glued on, such as the path of a URL.
        let end = decoded.iter().rev().take(32);
        end.filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count() == 0
    };
    base64_runs(text, 32).filter_map(|run| text.get(run)).flat_map(base64_readings).filter(is_text)
}
