//! The tree that all three formats are read into.

use std::ops::Range;

pub(super) const MAX_DEPTH: usize = 128;

#[derive(Clone)]
pub(crate) struct Node {
    pub span: Range<usize>,
    pub value: Value,
    pub layout: Layout,
}

#[derive(Clone)]
pub(crate) enum Value {
    Text(String),
    /// A number, a boolean or the like, as written.
    Literal(String),
    List(Vec<Node>),
    Map(Vec<Member>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// A scalar, or items between brackets.
    Inline,
    /// One item a line, without commas: a TOML table or a YAML block.
    Lines,
    /// A YAML anchor, alias, tag or block scalar, whose text cannot move without changing what the file means.
    Fixed,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub key: String,
    pub key_span: Range<usize>,
    pub node: Node,
}

/// Where parsing stopped, in bytes, and why. It never quotes the file, which may hold secrets.
pub(super) struct Mistake(pub usize, pub String);

pub(super) fn too_deep(at: usize) -> Mistake {
    Mistake(at, format!("nested more than {MAX_DEPTH} deep"))
}

impl Node {
    pub(super) fn empty() -> Self {
        Self { span: 0..0, value: Value::Map(Vec::new()), layout: Layout::Lines }
    }

    pub fn members(&self) -> &[Member] {
        if let Value::Map(members) = &self.value { members } else { &[] }
    }

    /// Of repeated keys the last counts, as it does for the clients.
    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().rfind(|member| member.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.member(key).map(|member| &member.node)
    }

    /// In a list, a key is an item's number.
    pub fn at(&self, keys: &[String]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key).or_else(|| node.items()?.get(key.parse::<usize>().ok()?)))
    }

    /// The scalar under keys that are joined by dots.
    pub fn setting(&self, keys: &str) -> Option<&str> {
        self.below(keys)?.scalar()
    }

    /// The scalars in the list under keys that are joined by dots.
    pub fn listed(&self, keys: &str) -> impl Iterator<Item = &str> {
        self.below(keys).and_then(Self::items).unwrap_or_default().iter().filter_map(Self::scalar)
    }

    /// VS Code writes the dots in one key.
    pub fn below(&self, keys: &str) -> Option<&Self> {
        self.get(keys).or_else(|| keys.split('.').try_fold(self, |node, key| node.get(key)))
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// Some clients write `null` for what an entry does not have.
    pub fn given(&self, key: &str) -> Option<&Member> {
        self.member(key).filter(|member| !matches!(&member.node.value, Value::Literal(literal) if literal == "null"))
    }

    pub fn scalar(&self) -> Option<&str> {
        if let Value::Text(text) | Value::Literal(text) = &self.value { Some(text) } else { None }
    }

    /// For a node of a JSON file, with its numbers and booleans.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Text(text) => text.as_str().into(),
            Value::Literal(text) => text.parse().unwrap_or_default(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(members) => members.iter().map(|member| (member.key.as_str(), member.node.to_json())).collect(),
        }
    }

    /// What it means, without its layout or the order of its keys. Every scalar is a string.
    pub fn meaning(&self) -> serde_json::Value {
        match &self.value {
            Value::Text(text) | Value::Literal(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::meaning).collect(),
            Value::Map(members) => {
                let sorted: std::collections::BTreeMap<_, _> =
                    members.iter().map(|member| (member.key.as_str(), member.node.meaning())).collect();
                sorted.into_iter().collect()
            }
        }
    }
}
