//! The strings and numbers in JSON text, found in one pass, without building a tree. The text may be cut anywhere.

use std::borrow::Cow;

use toolbooth_risk::secrets::unescape_json;

pub struct Text<'a> {
    /// The last key before it, which for a list's items is the list's.
    pub key: Cow<'a, str>,
    pub value: Cow<'a, str>,
}

/// Each string and number that is a value.
pub fn texts(json: &str) -> impl Iterator<Item = Text<'_>> {
    /// Each item of a list gets a copy of its key.
    const LONGEST_KEY: usize = 128;
    let mut key = Cow::Borrowed("");
    tokens(json).filter_map(move |(is_key, value)| {
        if is_key {
            key = if value.len() <= LONGEST_KEY { value } else { Cow::Borrowed("") };
            return None;
        }
        Some(Text { key: key.clone(), value })
    })
}

/// Each string and number, and whether it is a key.
pub fn tokens(json: &str) -> impl Iterator<Item = (bool, Cow<'_, str>)> {
    let mut rest = json;
    std::iter::from_fn(move || {
        rest = rest.get(rest.bytes().position(|byte| byte == b'"' || byte.is_ascii_digit())?..)?;
        let Some(inside) = rest.strip_prefix('"') else {
            let length = rest.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
            let (number, after) = rest.split_at_checked(length)?;
            rest = after;
            return Some((false, number.into()));
        };
        let mut end = 0;
        loop {
            match inside.as_bytes().get(end..).and_then(|tail| memchr::memchr2(b'"', b'\\', tail)) {
                Some(found) if inside.as_bytes().get(end + found) == Some(&b'\\') => end += found + 2,
                Some(found) => break end += found,
                None => break end = inside.len(),
            }
        }
        rest = inside.get(end + 1..).unwrap_or_default().trim_ascii_start();
        Some((rest.starts_with(':'), unescape_json(inside.get(..end)?)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_with_their_keys_and_a_cut_loses_only_what_follows_it() {
        let json = r#"{"p\u0061th" : "a\"é\\", "list": ["b\n", 1.5, true], "deep": {"n": "é"}}"#;
        let found: Vec<_> = texts(json).map(|text| format!("{}={}", text.key, text.value)).collect();
        assert_eq!(found, ["path=a\"é\\", "list=b\n", "list=1.5", "n=é"]);
        for (cut, _) in json.char_indices().skip(24) {
            assert_eq!(texts(&json[..cut]).next().unwrap().value, "a\"é\\", "{}", &json[..cut]);
        }
        assert_eq!(texts(r#"{"a": "cut he"#).next().unwrap().value, "cut he");
    }
}
