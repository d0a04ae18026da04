//! Finds a message's id in constant memory, so that even one that is too large or malformed can be answered.

use toolbooth_core::json;

use crate::id::Id;

const LONGEST_TOKEN: usize = 1024;

#[derive(Default)]
pub struct Skimmer {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The top-level key or value being read.
    token: Vec<u8>,
    key: String,
    id: Vec<u8>,
    has_method: bool,
    is_reply: bool,
}

impl Skimmer {
    pub fn of(text: &str) -> Self {
        let mut skimmer = Self::default();
        skimmer.push(text.as_bytes());
        skimmer
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        while let Some((&byte, rest)) = bytes.split_first() {
            self.step(byte);
            bytes = rest;
            if self.in_string && !self.escaped && (self.depth != 1 || self.token.len() == LONGEST_TOKEN) {
                bytes = &rest[memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len())..];
            }
        }
    }

    fn step(&mut self, byte: u8) {
        if self.in_string {
            self.in_string = self.escaped || byte != b'"';
            self.escaped = !self.escaped && byte == b'\\';
            return self.keep(byte);
        }
        match byte {
            b'{' | b'[' => self.depth += 1,
            b':' if self.depth == 1 => {
                // A key may be spelled with escapes.
                self.key = str::from_utf8(&self.token).ok().and_then(json::string).unwrap_or_default().into();
                self.token.clear();
                self.has_method |= self.key == "method";
                self.is_reply |= self.key == "result" || self.key == "error";
            }
            b',' | b'}' | b']' => {
                if self.depth == 1 {
                    let (key, value) = (std::mem::take(&mut self.key), std::mem::take(&mut self.token));
                    if key == "id" {
                        self.id = value;
                    }
                }
                self.depth = self.depth.saturating_sub(usize::from(byte != b','));
            }
            _ if byte.is_ascii_whitespace() => {}
            _ => {
                self.in_string = byte == b'"';
                self.keep(byte);
            }
        }
    }

    fn keep(&mut self, byte: u8) {
        if self.depth == 1 && self.token.len() < LONGEST_TOKEN {
            self.token.push(byte);
        }
    }

    pub fn id(&self) -> Option<Id> {
        Id::parse(str::from_utf8(&self.id).ok()?)
    }

    pub fn has_method(&self) -> bool {
        self.has_method
    }

    pub fn is_reply(&self) -> bool {
        self.is_reply && !self.has_method
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_top_level_id_counts_however_the_text_is_cut() {
        let text = r#"{"result":{"id":1,"s":"\"id\":2\\","l":[{"method":3}]},"x":"\\\"}", "id" : "a\"b" }"#;
        for piece in 1..text.len() {
            let mut skimmer = Skimmer::default();
            text.as_bytes().chunks(piece).for_each(|chunk| skimmer.push(chunk));
            assert_eq!((skimmer.id().unwrap().as_json(), skimmer.is_reply()), (r#""a\"b""#, true));
        }
    }

    #[test]
    fn keys_count_however_they_are_spelled() {
        let request = Skimmer::of(r#"{"\u0069d": 3, "m\u0065thod": "ping"}"#);
        assert_eq!((request.id(), request.has_method()), (Id::parse("3"), true));
        assert!(Skimmer::of(r#"{"id": 3, "r\u0065sult": {}}"#).is_reply());
    }
}
