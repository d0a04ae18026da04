//! The encodings that editors save in, read and written back unchanged.

use std::borrow::Cow;

#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    /// Bytes in a code unit: 1, 2 or 4.
    unit: usize,
    big_endian: bool,
    mark: bool,
}

/// The text as far as it can be shown, and where it stops making sense.
pub(crate) struct Undecodable {
    pub text: String,
    pub at: usize,
    pub encoding: &'static str,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<(String, Encoding), Undecodable> {
    // Without a byte-order mark the zero bytes tell, since a policy starts with ASCII.
    let (unit, big_endian) = match bytes {
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..=255, ..] => (4, true),
        [0xff, 0xfe, 0, 0, ..] | [1..=255, 0, 0, 0, ..] => (4, false),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => (2, true),
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => (2, false),
        _ => (1, false),
    };
    let (mut text, mut fault) = (String::new(), None);
    let mut push = |piece: Option<&str>| {
        if piece.is_none() {
            fault.get_or_insert(text.len());
        }
        text.push_str(piece.unwrap_or("\u{fffd}"));
    };
    if unit == 1 {
        for chunk in bytes.utf8_chunks() {
            push(Some(chunk.valid()));
            if !chunk.invalid().is_empty() {
                push(None);
            }
        }
    } else {
        let units = bytes.chunks_exact(unit).map(|bytes| {
            let join = |number: u32, byte: &u8| number << 8 | u32::from(*byte);
            if big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rev().fold(0, join) }
        });
        let mut push_char = |c: Option<char>| push(c.map(String::from).as_deref());
        match unit {
            2 => char::decode_utf16(units.map(|unit| unit as u16)).for_each(|c| push_char(c.ok())),
            _ => units.for_each(|unit| push_char(char::from_u32(unit))),
        }
        if !bytes.len().is_multiple_of(unit) {
            push(None);
        }
    }
    let mark = text.starts_with('\u{feff}');
    let skipped = if mark { text.remove(0).len_utf8() } else { 0 };
    let encoding = match unit {
        1 => "UTF-8",
        2 => "UTF-16",
        _ => "UTF-32",
    };
    match fault {
        Some(at) => Err(Undecodable { text, at: at.saturating_sub(skipped), encoding }),
        None => Ok((text, Encoding { unit, big_endian, mark })),
    }
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = if self.mark { format!("\u{feff}{text}") } else { text.to_owned() };
        match (self.unit, self.big_endian) {
            (2, true) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            (2, false) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            (4, true) => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            (4, false) => text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            _ => text.into_bytes(),
        }
    }
}

/// Turns a lone CR into LF, so that it ends a comment. Every offset stays as it was.
pub(crate) fn without_lone_returns(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n"))
}
