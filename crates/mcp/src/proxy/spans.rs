//! Finding and replacing a message's ids in place. The rest of its text is neither decoded nor rewritten, so a large
//! result costs one quick pass, and a fault in a request stays there for the relay to refuse.
//!
//! With `json::Object` in its place, the round trip of a 5 MB result over HTTP is 14% longer.

use std::ops::Range;

use toolbooth_core::json;

/// The text of the object's members with these keys. Of a repeated key the last counts, as it does in the relay.
pub fn members<'a, const N: usize>(object: &'a str, keys: [&str; N]) -> [Option<&'a str>; N] {
    let (bytes, mut found) = (object.as_bytes(), [None; N]);
    let (mut at, mut depth, mut start, mut key) = (0, 0_usize, 0, None);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = closing_quote(bytes, at),
            b'{' | b'[' => {
                depth += 1;
                start = if depth == 1 { at + 1 } else { start };
            }
            b':' if depth == 1 => (key, start) = (object.get(start..at).and_then(json::string), at + 1),
            b',' | b'}' | b']' => {
                if depth == 1 {
                    let place = key.take().and_then(|key| keys.iter().position(|wanted| *wanted == key));
                    if let Some(slot) = place.and_then(|place| found.get_mut(place)) {
                        *slot = object.get(start..at).map(str::trim_ascii).filter(|&value| value != "null");
                    }
                    start = at + 1;
                }
                depth = depth.saturating_sub(usize::from(byte != b','));
            }
            _ => {}
        }
        at += 1;
    }
    found
}

/// The member at the end of a path through objects.
pub fn at<'a>(object: Option<&'a str>, path: &[&str]) -> Option<&'a str> {
    path.iter().try_fold(object?, |object, key| {
        let [member] = members(object, [key]);
        member
    })
}

fn closing_quote(bytes: &[u8], opening: usize) -> usize {
    let rest = bytes.get(opening + 1..).unwrap_or_default();
    let is_escaped = |quote: usize| rest[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    opening + 1 + memchr::memchr_iter(b'"', rest).find(|&quote| !is_escaped(quote)).unwrap_or(rest.len())
}

/// Replacements in one text, in order.
#[derive(Default)]
pub struct Edits(Vec<(Range<usize>, String)>);

pub enum Piece {
    Kept(Range<usize>),
    New(String),
}

impl Edits {
    /// `old` is a slice of `text`, and overlaps no other.
    pub fn replace(&mut self, text: &str, old: &str, new: &str) {
        let start = old.as_ptr().addr() - text.as_ptr().addr();
        self.0.push((start..start + old.len(), new.into()));
        self.0.sort_by_key(|(range, _)| range.start);
    }

    pub fn pieces(self, length: usize, mut take: impl FnMut(Piece)) {
        let mut from = 0;
        for (range, new) in self.0 {
            take(Piece::Kept(from..range.start));
            take(Piece::New(new));
            from = range.end;
        }
        take(Piece::Kept(from..length));
    }

    pub fn apply(self, text: &str) -> String {
        let mut edited = String::with_capacity(text.len() + 32);
        self.pieces(text.len(), |piece| match piece {
            Piece::Kept(range) => edited += &text[range],
            Piece::New(new) => edited += &new,
        });
        edited
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_top_level_members_count_and_the_last_of_each() {
        let text = r#" { "id":0, "result" : {"id":1,"s":"\",\"id\":2\\","l":[{"error":3}]}, "error":null, "\u0069d" : "a,b" }"#;
        let result = r#"{"id":1,"s":"\",\"id\":2\\","l":[{"error":3}]}"#;
        assert_eq!(members(text, ["id", "result", "error"]), [Some(r#""a,b""#), Some(result), None]);
        assert_eq!(at(Some(text), &["result", "id"]), Some("1"));
        for end in 0..text.len() - 1 {
            assert_ne!(at(Some(&text[..end]), &["id"]), Some(r#""a,b""#));
        }
    }

    #[test]
    fn an_edit_repairs_nothing() {
        let (text, mut edits) = (r#"{"p":{"t":"é","k":1,"k":1.10},"id":7,"ID":8}"#, Edits::default());
        edits.replace(text, at(Some(text), &["id"]).unwrap(), "100");
        edits.replace(text, at(Some(text), &["p", "t"]).unwrap(), "2");
        assert_eq!(edits.apply(text), r#"{"p":{"t":2,"k":1,"k":1.10},"id":100,"ID":8}"#);
    }
}
