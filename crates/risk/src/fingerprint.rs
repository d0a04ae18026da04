//! Tells whether a definition has changed, and shows how.

use std::fmt::Write;

use serde_json::{Number, Value};
use similar::TextDiff;
use toolbooth_core::visible;

/// How an [`unordered_fingerprint`] starts.
pub const UNORDERED: &str = "u1:";

/// A digest of the whole definition, such as `v1:3f9a…`. The order of keys and the spelling of numbers do not count.
///
/// Fingerprints are stored, so `v1` must never change its meaning: a new encoding takes a new prefix.
pub fn fingerprint(definition: &Value) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut feed = |tag: u8, length: usize, text: &str| {
        hasher.update(&[tag]).update(&(length as u64).to_le_bytes()).update(text.as_bytes());
    };
    let mut pending = vec![(None::<&String>, definition)];
    while let Some((key, value)) = pending.pop() {
        if let Some(key) = key {
            feed(b'k', key.len(), key);
        }
        match value {
            Value::Null => feed(b'0', 0, ""),
            Value::Bool(flag) => feed(b'b', usize::from(*flag), ""),
            Value::Number(number) => {
                let text = spelled(number);
                feed(b'n', text.len(), &text);
            }
            Value::String(text) => feed(b's', text.len(), text),
            Value::Array(items) => {
                feed(b'a', items.len(), "");
                pending.extend(items.iter().rev().map(|item| (None, item)));
            }
            Value::Object(fields) => {
                feed(b'o', fields.len(), "");
                pending.extend(sorted(fields).into_iter().rev().map(|(key, value)| (Some(key), value)));
            }
        }
    }
    format!("v1:{}", hasher.finalize().to_hex())
}

/// As [`fingerprint`], but the order of a list that JSON Schema reads as a set does not count either. Servers often
/// make those from a hash set, in another order at each start. It is stored too, under the prefix [`UNORDERED`].
pub fn unordered_fingerprint(definition: &Value) -> String {
    format!("{UNORDERED}{}", unordered(definition, Part::Definition).to_hex())
}

/// What a value is to its definition.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Definition,
    Schema,
    /// An object whose values are schemas, whatever their keys.
    Schemas,
    SetOfSchemas,
    Set,
    /// An object whose values are sets.
    Sets,
    Data,
}

impl Part {
    fn under(self, key: &str) -> Self {
        match (self, key) {
            (Self::Definition, "inputSchema" | "outputSchema") | (Self::Schemas, _) => Self::Schema,
            (Self::Sets, _) | (Self::Schema, "required" | "enum" | "type") => Self::Set,
            (Self::Schema, "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions") => {
                Self::Schemas
            }
            (Self::Schema, "anyOf" | "oneOf" | "allOf") => Self::SetOfSchemas,
            (Self::Schema, "dependentRequired") => Self::Sets,
            (Self::Schema, "const" | "default" | "examples") => Self::Data,
            (Self::Schema, _) => Self::Schema,
            _ => Self::Data,
        }
    }
}

/// Parsing bounds the depth, and so the recursion.
fn unordered(value: &Value, part: Part) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    match value {
        Value::Array(items) => {
            let inner = if matches!(part, Part::Schema | Part::SetOfSchemas) { Part::Schema } else { Part::Data };
            let mut digests: Vec<_> = items.iter().map(|item| *unordered(item, inner).as_bytes()).collect();
            if matches!(part, Part::Set | Part::SetOfSchemas) {
                digests.sort_unstable();
            }
            hasher.update(b"a").update(digests.as_flattened());
        }
        Value::Object(fields) => {
            hasher.update(b"o");
            for (key, value) in sorted(fields) {
                hasher
                    .update(blake3::hash(key.as_bytes()).as_bytes())
                    .update(unordered(value, part.under(key)).as_bytes());
            }
        }
        Value::Number(number) => _ = hasher.update(b"n").update(spelled(number).as_bytes()),
        plain => _ = hasher.update(b"p").update(plain.to_string().as_bytes()),
    }
    hasher.finalize()
}

/// What changed, as lines such as `- description: "Adds."` and `+ description: "Adds, and more."`.
///
/// It is empty when the fingerprints are equal. Hidden characters are shown as escapes. For a new tool, `old` is null.
pub fn diff(old: &Value, new: &Value) -> String {
    let (old, new) = (lines(old), lines(new));
    let (old, new): (Vec<_>, Vec<_>) =
        (old.iter().map(String::as_str).collect(), new.iter().map(String::as_str).collect());
    // Past the deadline the diff is coarser, not wrong.
    let changes = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_slices(&old, &new);
    let changed = changes.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
    changed.map(|change| format!("{} {}\n", change.tag(), change.value())).collect()
}

/// One line for each plain value, and for each line of a text, under its path.
fn lines(definition: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    let mut pending = Vec::from_iter((!definition.is_null()).then_some((String::new(), definition)));
    while let Some((path, value)) = pending.pop() {
        let mut add = |text: &str| lines.push(visible(&format!("{path}: {text}")).into_owned());
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                pending.extend(sorted(fields).into_iter().rev().map(|(key, value)| (child(&path, key), value)));
            }
            Value::Array(items) if !items.is_empty() => {
                pending.extend(items.iter().enumerate().rev().map(|(index, item)| (format!("{path}[{index}]"), item)));
            }
            Value::String(text) if !text.is_empty() => {
                text.split_inclusive('\n').for_each(|line| add(&Value::from(line).to_string()));
            }
            Value::Number(number) => add(&spelled(number)),
            other => add(&other.to_string()),
        }
    }
    lines
}

fn child(path: &str, key: &str) -> String {
    // Every line repeats its path, so a long one would multiply the definition's size.
    const LONGEST_PATH: usize = 400;
    let mut path = path.to_owned();
    if path.len() > LONGEST_PATH {
        path = format!("…{}", blake3::hash(path.as_bytes()).to_hex().get(..12).unwrap_or_default());
    }
    if !key.is_empty() && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-$".contains(letter)) {
        path.extend([if path.is_empty() { "" } else { "." }, key]);
    } else {
        let _ = write!(path, "[{}]", Value::from(key));
    }
    path
}

fn sorted(fields: &serde_json::Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_unstable_by_key(|(key, _)| *key);
    fields
}

/// `1.0` and `1` are the same number.
fn spelled(number: &Number) -> String {
    number.as_f64().filter(|_| number.is_f64()).map_or_else(|| number.to_string(), |float| float.to_string())
}
