//! Splits text into the words that search knows. What is stored and what the user types go through the same steps,
//! and only letters and digits come out.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Bytes of a word that count. Longer ones are hashes and encoded files.
const LONGEST: usize = 32;
const MAX_WANTED: usize = 64;
/// A shorter beginning fits too many words to look up.
const SHORTEST_BEGINNING: usize = 3;

/// Adds the text's words, each with a space after it.
pub fn add(text: &str, words: &mut String) {
    let start = words.len();
    split(text, |word| {
        words.push_str(word);
        words.push(' ');
    });
    words[start..].make_ascii_lowercase();
}

/// What the words that the user typed must begin. A whole one ends in its space; the last may be unfinished.
pub fn wanted(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    split(text, |word| {
        if words.len() < MAX_WANTED {
            words.push(word.to_ascii_lowercase() + " ");
        }
    });
    if let Some(last) = words.last_mut()
        && text.ends_with(char::is_alphanumeric)
        && last.chars().count() > SHORTEST_BEGINNING
    {
        last.pop();
    }
    words
}

/// ASCII letters may come out in upper case.
fn split(text: &str, mut each: impl FnMut(&str)) {
    // Folding is slow, and most words need none, even in a text that has some that do.
    let mut start = 0;
    for run in text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
        if !run.is_ascii() {
            split_folded(&fold(&text[start..start + run.len()]), &mut each);
        } else if !run.is_empty() {
            each(&text[start..start + run.len().min(LONGEST)]);
        }
        start += run.len() + 1;
    }
}

fn split_folded(text: &str, mut each: impl FnMut(&str)) {
    // Where the word being read starts, and where the previous character does if its script has no spaces.
    let (mut word, mut unspaced) = (None, None);
    for (place, letter) in text.char_indices().chain([(text.len(), ' ')]) {
        let is_letter = letter.is_alphanumeric();
        if is_letter && !is_unspaced(letter) {
            (word, unspaced) = (word.or(Some(place)), None);
            continue;
        }
        if let Some(word) = word.take().map(|start| &text[start..place]) {
            each(&word[..word.floor_char_boundary(LONGEST)]);
        }
        // With no telling where such words end, each character and each pair of them is one.
        if is_letter {
            [unspaced, Some(place)]
                .into_iter()
                .flatten()
                .for_each(|start| each(&text[start..place + letter.len_utf8()]));
        }
        unspaced = is_letter.then_some(place);
    }
}

/// Lower case, without accents, and in one of the forms that Unicode has for the same text.
fn fold(text: &str) -> String {
    text.nfkd().flat_map(char::to_lowercase).filter(|letter| !('\u{300}'..='\u{36f}').contains(letter)).nfc().collect()
}

/// Thai, Lao, Burmese, Khmer, kana, Han, and Hangul, whose words carry their endings.
fn is_unspaced(letter: char) -> bool {
    matches!(
        u32::from(letter),
        0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3000..=0x9fff | 0xac00..=0xd7af | 0xf900..=0xfaff
            | 0x20000..=0x3ffff
    )
}

/// JSON text, which may be cut anywhere, with `\u` escapes read and the others as spaces.
pub fn unescape(json: &str) -> Cow<'_, str> {
    if !json.contains('\\') {
        return json.into();
    }
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut plain, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(place) = rest.find('\\') {
        plain.push_str(&rest[..place]);
        rest = &rest[place..];
        if unit(rest).is_none() {
            plain.push(' ');
            rest = rest.get(2..).unwrap_or(&rest[1..]);
            continue;
        }
        let units = std::iter::from_fn(|| unit(rest).inspect(|_| rest = &rest[6..]));
        plain.extend(char::decode_utf16(units).map(|letter| letter.unwrap_or(' ')));
    }
    (plain + rest).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_json_becomes_folded_words() {
        for (json, expected) in [
            (r#"{"path":"/Src/cart_total.ts"}"#, "path src cart total ts "),
            (r#""one\ntwo C:\\new\\table""#, "one two c new table "),
            ("Caf\u{e9} cafe\u{301} ＡＢ", "cafe cafe ab "),
            (r#"a\u65e5\u672cb \ud840\udc00"#, "a 日 日本 本 b 𠀀 "),
            (r#"cut\u65"#, "cut 65 "),
            (r#"\ud800x \é \"#, "x e "),
        ] {
            let mut words = String::new();
            add(&unescape(json), &mut words);
            assert_eq!(words, expected, "{json}");
        }
    }

    #[test]
    fn folding_word_by_word_gives_what_folding_the_whole_text_does() {
        let parts = ["X", "É", "\u{301}", "設計", "ｶ", "\u{3099}", "…", "Я", &"Long".repeat(20)];
        let text = String::from_iter((0..128u8).flat_map(|byte| parts.map(|part| format!("{part}{}", byte as char))));
        let (mut quick, mut whole) = (String::new(), String::new());
        add(&text, &mut quick);
        split_folded(&fold(&text), |word| whole += &format!("{word} "));
        assert_eq!(quick, whole);
    }
}
