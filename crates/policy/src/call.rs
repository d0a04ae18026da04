//! A call's arguments, read only as far as a rule looks.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::number::Number;

/// A value takes tens of bytes once it is read, and two in the call. So no more than this many are read at once.
pub(crate) const MAX_VALUES: usize = 250_000;
pub(crate) const NO_LIST: &str = "it is not a list, or holds more than 250,000 values";

pub struct Call<'a> {
    pub(crate) tool: &'a str,
    pub(crate) arguments: &'a str,
    members: OnceLock<Option<Members<'a>>>,
}

/// The text of one JSON value.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a>(pub &'a str);

/// What an argument path leads to.
#[derive(Clone, Copy)]
pub(crate) enum Found<'a> {
    Value(Raw<'a>),
    Absent,
    /// Something is there, but the server may read it differently than we would.
    Unclear(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Segment {
    Key(String),
    /// `*`: each item of a list.
    Items,
}

impl<'a> Call<'a> {
    /// `arguments` is the text of a JSON object. Empty text and `null` stand for no arguments.
    pub fn new(tool: &'a str, arguments: &'a str) -> Call<'a> {
        let arguments = match arguments.trim() {
            "" | "null" => "{}",
            arguments => arguments,
        };
        Call { tool, arguments, members: OnceLock::new() }
    }

    /// Shows `visit` each thing that `path` leads to, at least one, until it returns false.
    pub(crate) fn walk(&self, path: &[Segment], visit: &mut dyn FnMut(Found<'a>) -> bool) {
        match (self.members.get_or_init(|| serde_json::from_str(self.arguments).ok()), path) {
            (Some(members), [Segment::Key(key), rest @ ..]) => descend(members.find(key), rest, visit),
            _ => visit(Found::Unclear("the arguments are not a JSON object")),
        };
    }
}

fn descend<'a>(found: Found<'a>, path: &[Segment], visit: &mut dyn FnMut(Found<'a>) -> bool) -> bool {
    let (Found::Value(value), [first, rest @ ..]) = (found, path) else { return visit(found) };
    match first {
        Segment::Key(_) if !value.0.starts_with('{') => visit(Found::Absent),
        Segment::Key(key) => match value.members() {
            Some(members) => descend(members.find(key), rest, visit),
            None => visit(Found::Unclear("it is not valid JSON")),
        },
        Segment::Items => match value.items() {
            Some(items) if items.is_empty() => visit(Found::Absent),
            Some(items) => items.into_iter().all(|item| descend(Found::Value(item), rest, visit)),
            None => visit(Found::Unclear(NO_LIST)),
        },
    }
}

impl<'a> Raw<'a> {
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if inside.contains('\\') { serde_json::from_str(self.0).ok().map(Cow::Owned) } else { Some(inside.into()) }
    }

    pub fn number(self) -> Option<Number> {
        Number::parse(self.0)
    }

    pub fn items(self) -> Option<Vec<Raw<'a>>> {
        let items: Vec<&RawValue> =
            (self.0.starts_with('[') && !self.has_too_many_values()).then(|| serde_json::from_str(self.0).ok())??;
        Some(items.into_iter().map(|item| Raw(item.get())).collect())
    }

    /// Every value but the first follows a comma or an opening bracket.
    pub fn has_too_many_values(self) -> bool {
        if self.0.len() <= 2 * MAX_VALUES {
            return false;
        }
        let (mut bytes, mut in_string, mut values) = (self.0.bytes(), false, 0);
        while let Some(byte) = bytes.next().filter(|_| values <= MAX_VALUES) {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => drop(bytes.next()),
                b',' | b'[' | b'{' if !in_string => values += 1,
                _ => {}
            }
        }
        values > MAX_VALUES
    }

    pub fn members(self) -> Option<Members<'a>> {
        self.0.starts_with('{').then(|| serde_json::from_str(self.0).ok())?
    }
}

pub(crate) struct Members<'a>(pub Vec<(Cow<'a, str>, Raw<'a>)>);

impl<'a> Members<'a> {
    /// Go's decoder takes `Path` for `path`, so a key in another case leaves the value in doubt.
    fn find(&self, key: &str) -> Found<'a> {
        let mut alike = self.0.iter().filter(|(name, _)| same_but_for_case(name, key));
        match (alike.next(), alike.next()) {
            (None, _) => Found::Absent,
            (Some((name, value)), None) if name == key => Found::Value(*value),
            _ => Found::Unclear("its name is also given in another letter case"),
        }
    }
}

/// Covers Unicode's simple case folding, under which `ſ` is an `s` and the Kelvin sign a `k`.
pub(crate) fn same_but_for_case(one: &str, other: &str) -> bool {
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    fn folded(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase)
    }
    folded(one).eq(folded(other))
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members<'de>, A::Error> {
                let mut members = Vec::new();
                while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
                    members.push((key, Raw(value.get())));
                }
                Ok(Members(members))
            }
        }
        deserializer.deserialize_map(Collect)
    }
}
