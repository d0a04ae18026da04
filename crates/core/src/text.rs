//! Turning a file's bytes into text and back: UTF-8, or UTF-16 with its byte order mark.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// How a file was saved, so that it can be written back in the same way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    /// Absent is UTF-8 without a mark.
    marked: Option<&'static encoding_rs::Encoding>,
}

/// The text without its mark, or nothing if the file is in another encoding. UTF-32, and UTF-16 without a mark, show
/// as NUL characters, which no file of ours holds.
pub fn decode(bytes: &[u8]) -> Option<(String, Encoding)> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    let marked = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    (!is_malformed && !text.contains('\0')).then(|| (text.into_owned(), Encoding { marked }))
}

pub fn encode(text: &str, Encoding { marked }: Encoding) -> Vec<u8> {
    let text = if marked.is_some() { format!("\u{feff}{text}") } else { text.to_owned() };
    match marked {
        Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

#[test]
fn a_file_is_written_back_as_it_was_saved_and_other_encodings_are_refused() {
    for bytes in [&b"Zo\xc3\xab"[..], b"\xef\xbb\xbfZo\xc3\xab", b"\xff\xfeZ\0o\0\xeb\0", b"\xfe\xff\0Z\0o\0\xeb"] {
        let (text, encoding) = decode(bytes).unwrap();
        assert_eq!((text.as_str(), encode(&text, encoding).as_slice()), ("Zoë", bytes));
    }
    for bytes in [&b"Zo\xeb"[..], b"Z\0o\0", b"\xff\xfe\0\0Z\0\0\0"] {
        assert_eq!(decode(bytes), None);
    }
}
