//! Writing text into JSON.

/// `text` as a JSON string in which an editor shows every character, and a terminal obeys none.
pub(crate) fn string(text: &str) -> String {
    escape_hidden(&serde_json::Value::from(text).to_string())
}

/// JSON that means the same, with an escape for each hidden character. Line ends stay.
pub fn escape_hidden(json: &str) -> String {
    let (mut escaped, mut copied) = (String::with_capacity(json.len()), 0);
    for (at, letter) in toolbooth_core::hidden::hidden(json).filter(|(_, letter)| !letter.is_ascii_whitespace()) {
        escaped += json.get(copied..at).unwrap_or_default();
        escaped.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        copied = at + letter.len_utf8();
    }
    escaped + json.get(copied..).unwrap_or_default()
}
