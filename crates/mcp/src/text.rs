//! Shortens text from a server for a message.

/// At most `limit` bytes of the text. It is cut between words, since half a secret would not be redacted.
pub fn whole_words(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let start = &text[..text.floor_char_boundary(limit)];
    &start[..start.rfind([' ', '\n']).unwrap_or(0)]
}
