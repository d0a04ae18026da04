//! Turns a file's bytes into text and back, so that every byte that an edit did not touch returns as it was.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Encoding {
    charset: Charset,
    mark: &'static [u8],
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Charset {
    Utf8,
    /// UTF-16 or UTF-32, by the bytes in a unit.
    Wide {
        unit: usize,
        big_endian: bool,
    },
    /// Stands for every legacy code page: each byte is one character, so none is lost.
    Windows1252,
}

const WINDOWS_1252_FROM_0X80: &str = "€\u{e081}‚ƒ„…†‡ˆ‰Š‹Œ\u{e08d}Ž\u{e08f}\u{e090}‘’“”•–—˜™š›œ\u{e09d}žŸ";

impl Encoding {
    /// Absent for UTF-16 or UTF-32 that is cut short or holds what is no character.
    pub fn decode(bytes: &[u8]) -> Option<(Self, String)> {
        let wide = |unit, big_endian| Charset::Wide { unit, big_endian };
        // Without a mark, the zeros around the first character tell: it is ASCII in all three formats.
        let (charset, mark): (_, &'static [u8]) = match bytes {
            [0xEF, 0xBB, 0xBF, ..] => (Charset::Utf8, b"\xEF\xBB\xBF"),
            [0xFF, 0xFE, 0, 0, ..] => (wide(4, false), b"\xFF\xFE\0\0"),
            [0, 0, 0xFE, 0xFF, ..] => (wide(4, true), b"\0\0\xFE\xFF"),
            [0xFF, 0xFE, ..] => (wide(2, false), b"\xFF\xFE"),
            [0xFE, 0xFF, ..] => (wide(2, true), b"\xFE\xFF"),
            [1..=255, 0, 0, 0, ..] => (wide(4, false), b""),
            [0, 0, 0, 1..=255, ..] => (wide(4, true), b""),
            [1..=255, 0, ..] => (wide(2, false), b""),
            [0, 1..=255, ..] => (wide(2, true), b""),
            _ => (Charset::Utf8, b""),
        };
        let body = bytes.strip_prefix(mark)?;
        let Charset::Wide { unit, big_endian } = charset else {
            return Some(match std::str::from_utf8(body) {
                Ok(text) => (Self { charset, mark }, text.into()),
                Err(_) => (Self { charset: Charset::Windows1252, mark }, body.iter().map(legacy_character).collect()),
            });
        };
        if body.len() % unit != 0 {
            return None;
        }
        let push = |number: u32, byte: &u8| number << 8 | u32::from(*byte);
        let units = body
            .chunks(unit)
            .map(|unit| if big_endian { unit.iter().fold(0, push) } else { unit.iter().rfold(0, push) });
        let text: Option<String> = match unit {
            2 => char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok).collect(),
            _ => units.map(char::from_u32).collect(),
        };
        Some((Self { charset, mark }, text?))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark.to_vec();
        match self.charset {
            Charset::Utf8 => bytes.extend(text.as_bytes()),
            Charset::Wide { unit: 2, big_endian: true } => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Charset::Wide { unit: 2, .. } => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Charset::Wide { big_endian: true, .. } => {
                bytes.extend(text.chars().map(u32::from).flat_map(u32::to_be_bytes));
            }
            Charset::Wide { .. } => bytes.extend(text.chars().map(u32::from).flat_map(u32::to_le_bytes)),
            Charset::Windows1252 => bytes.extend(text.chars().map(legacy_byte)),
        }
        bytes
    }

    /// Where this is false, new text must be ASCII.
    pub fn is_unicode(self) -> bool {
        self.charset != Charset::Windows1252
    }
}

fn legacy_character(byte: &u8) -> char {
    let special = byte.checked_sub(0x80).and_then(|index| WINDOWS_1252_FROM_0X80.chars().nth(index.into()));
    special.unwrap_or(char::from(*byte))
}

fn legacy_byte(character: char) -> u8 {
    let special = || WINDOWS_1252_FROM_0X80.chars().zip(0x80..=0x9F).find(|(known, _)| *known == character);
    u8::try_from(character).ok().or_else(|| special().map(|(_, byte)| byte)).unwrap_or(b'?')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_that_decode_come_back_the_same() {
        let mut random = fastrand::Rng::with_seed(1);
        let marks: [&[u8]; 6] = [b"", b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF", b"{\0", b"\xFF\xFE\0\0"];
        let mut decoded = 0;
        for mark in marks.iter().cycle().take(3000) {
            let bytes: Vec<u8> = mark.iter().copied().chain((0..random.usize(..12)).map(|_| random.u8(..))).collect();
            if let Some((encoding, text)) = Encoding::decode(&bytes) {
                assert_eq!(encoding.encode(&text), bytes);
                decoded += 1;
            }
        }
        assert!(decoded > 1500, "only {decoded} were decoded");
    }
}
