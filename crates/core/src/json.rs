//! Looks into JSON text without rewriting it, so that numbers and unknown fields stay as they were written.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

pub const MAX_DEPTH: usize = 128;

/// An object's members in order, each value as its own text.
#[derive(Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// Of a repeated key the last counts, as it does for most readers.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|&(_, value)| value)
    }

    /// As `get`, with null counting as absent.
    pub fn given(&self, key: &str) -> Option<&'a str> {
        self.get(key).filter(|&value| value != "null")
    }

    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        string(self.get(key)?)
    }

    /// Empty if the member is absent or is no object.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).and_then(Self::parse).unwrap_or_default()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), *value))
    }

    /// The object's text with one member set, or removed.
    pub fn with(&self, key: &str, value: Option<&str>) -> String {
        let mut new = value;
        let mut members = Vec::new();
        for (name, old) in self.members() {
            members.extend(if name == key { new.take() } else { Some(old) }.map(|value| (name, value)));
        }
        members.extend(new.map(|value| (key, value)));
        object_of(members)
    }

    /// A key that a lenient reader could take for one of `keys`, which is not the one that we read.
    pub fn lookalike(&self, keys: &[&str]) -> Option<&str> {
        self.members().map(|(key, _)| key).find(|key| !keys.contains(key) && keys.iter().any(|k| looks_like(key, k)))
    }
}

/// The text of an object with these members, whose values are JSON text.
pub fn object_of<'a>(members: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut text = String::from("{");
    for (key, value) in members {
        text.extend([if text.len() > 1 { "," } else { "" }, &quote(key), ":", value]);
    }
    text + "}"
}

/// The object's text with the member at the end of `path` set. Objects on the way are made if they are missing.
pub fn set(text: &str, path: &[&str], value: &str) -> String {
    let Some((key, rest)) = path.split_first() else { return value.into() };
    let object = Object::parse(text).unwrap_or_default();
    object.with(key, Some(&set(object.get(key).unwrap_or("{}"), rest, value)))
}

pub fn items(text: &str) -> Option<Vec<&str>> {
    Some(serde_json::from_str::<Vec<&RawValue>>(text).ok()?.into_iter().map(RawValue::get).collect())
}

/// As `items`, without a list of them, which could be many times the size of the text.
pub fn each_item<'a>(text: &'a str, visit: impl FnMut(&'a str)) {
    struct Each<F>(F);
    impl<'de, F: FnMut(&'de str)> Visitor<'de> for Each<F> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
            while let Some(item) = items.next_element::<&RawValue>()? {
                self.0(item.get());
            }
            Ok(())
        }
    }
    let _ = serde_json::Deserializer::from_str(text).deserialize_seq(Each(visit));
}

pub fn string(text: &str) -> Option<Cow<'_, str>> {
    let is_plain = |inside: &&str| inside.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\');
    let plain = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(is_plain);
    plain.map(Cow::Borrowed).or_else(|| serde_json::from_str::<Text>(text).ok().map(|text| text.0))
}

pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Whether `text` is the ASCII `word`, but for case, spaces and characters that show as nothing.
pub fn looks_like(text: &str, word: &str) -> bool {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.eq_ignore_ascii_case(word);
    }
    // Through upper case, since that is how `ſ` becomes `s`.
    let folded = text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    folded.filter(char::is_ascii_graphic).eq(word.chars().map(|letter| letter.to_ascii_lowercase()))
}

/// The same for two values that differ only in spacing, escapes and the order of keys.
pub fn digest(text: &str) -> blake3::Hash {
    fn write(text: &str, depth: usize, hasher: &mut blake3::Hasher) {
        let mut scalar = |kind: &[u8], text: &str| {
            hasher.update(kind).update(&text.len().to_le_bytes()).update(text.as_bytes());
        };
        if depth < MAX_DEPTH
            && text.starts_with('{')
            && let Some(Object(mut members)) = Object::parse(text)
        {
            members.sort();
            hasher.update(b"{");
            for (key, value) in members {
                hasher.update(&key.len().to_le_bytes()).update(key.as_bytes());
                write(value, depth + 1, hasher);
            }
            hasher.update(b"}");
        } else if depth < MAX_DEPTH && text.starts_with('[') {
            hasher.update(b"[");
            each_item(text, |item| write(item, depth + 1, hasher));
            hasher.update(b"]");
        } else if let Some(text) = string(text) {
            scalar(b"s", &text);
        } else {
            scalar(b"v", text);
        }
    }
    let mut hasher = blake3::Hasher::new();
    write(text.trim(), 0, &mut hasher);
    hasher.finalize()
}

/// Refuses what two parsers could read differently: repeated keys, lone surrogates and deep nesting.
pub fn check_strictly(text: &str) -> Result<(), serde_json::Error> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    Strict { depth: 0 }.deserialize(&mut parser)?;
    parser.end()
}

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object::default())
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Text(key), value)) = map.next_entry::<Text, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}

#[derive(Clone, Copy)]
struct Strict {
    depth: usize,
}

impl Strict {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom("it is nested deeper than the limit of 128 levels"));
        }
        Ok(Self { depth: self.depth + 1 })
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $value)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Strict {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let inner = self.deeper()?;
        while items.next_element_seed(inner)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (inner, mut keys) = (self.deeper()?, Vec::new());
        while let Some(Text(key)) = map.next_key()? {
            map.next_value_seed(inner)?;
            keys.push(key);
        }
        keys.sort_unstable();
        match keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(de::Error::custom(format_args!("the key {:.80} is repeated", quote(&pair[0])))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_text_of_everything_else() {
        let text = r#"{"z":123456789012345678901234567890,"p":{"a":1.10,"k":0,"k":1}}"#;
        assert_eq!(set(text, &["p", "k"], "2"), r#"{"z":123456789012345678901234567890,"p":{"a":1.10,"k":2}}"#);
        assert_eq!(set("{}", &["p", "k"], "2"), r#"{"p":{"k":2}}"#);
    }

    #[test]
    fn what_parsers_disagree_on_is_refused() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(check_strictly(&nested(128)).is_ok());
        for text in [r#"{"a":{"k":1,"\u006b":2}}"#, r#"["\ud800"]"#, "{} {}", &nested(129), &nested(100_000)] {
            assert!(check_strictly(text).is_err(), "{text:.40}");
        }
    }

    #[test]
    fn lookalikes_differ_by_case_or_by_what_cannot_be_seen() {
        for key in ["Params", "param\u{17F}", "par\u{200B}ams", " params"] {
            assert!(looks_like(key, "params"), "{key}");
        }
        assert!(!looks_like("param", "params"));
    }

    #[test]
    fn digests_ignore_layout_and_nothing_else() {
        assert_eq!(digest(r#"{"a":[1,"é"],"b":{}}"#), digest(r#"{ "b": {}, "a": [1, "\u00e9"] }"#));
        assert_ne!(digest(r#"{"a":10000000000000000001}"#), digest(r#"{"a":10000000000000000002}"#));
        assert_ne!(digest(r#"{"a":"1"}"#), digest(r#"{"a":1}"#));
    }
}
