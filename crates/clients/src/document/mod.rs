//! JSON, TOML and YAML as one tree whose nodes know their place in the text, so that an edit touches nothing else.

mod edit;
mod json;
mod toml;
mod yaml;

use std::ops::Range;
use std::path::Path;

pub(crate) use edit::{New, Splice};

use toolbooth_core::text::{self, Encoding};

const MAX_DEPTH: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    Toml,
    Yaml,
}

#[derive(Clone)]
pub(crate) struct Document {
    pub text: String,
    pub root: Node,
    pub format: Format,
    encoding: Encoding,
}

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
struct Mistake(usize, String);

impl Format {
    /// By the file's suffix. Any other than TOML's or YAML's stands for JSON.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            _ => Self::Json,
        }
    }
}

impl Document {
    pub fn read(bytes: &[u8], format: Format) -> Result<Self, String> {
        let (text, encoding) =
            text::decode(bytes).ok_or("It is neither UTF-8 nor UTF-16 with a byte order mark. Save it as UTF-8.")?;
        Self::parse(text, format, encoding)
    }

    fn parse(text: String, format: Format, encoding: Encoding) -> Result<Self, String> {
        let source = with_line_feeds(&text);
        let (name, root) = match format {
            Format::Json => ("JSON", json::parse(&source)),
            Format::Toml => ("TOML", toml::parse(&source)),
            Format::Yaml => ("YAML", yaml::parse(&source)),
        };
        let root = root.and_then(|root| match root.value {
            Value::Map(_) => Ok(root),
            _ => Err(Mistake(root.span.start, "expected keys and values".into())),
        });
        root.map(|root| Self { text, root, format, encoding }).map_err(|Mistake(at, cause)| {
            let before = source.get(..at).unwrap_or(&source);
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|letter| *letter != '\n').count() + 1;
            let cause = match source.lines().nth(line - 1).unwrap_or_default() {
                text if text.starts_with("```") => "this line is a Markdown code fence".into(),
                text if text.contains('\u{a0}') => {
                    "this line has a no-break space (U+00A0) in place of a plain one".into()
                }
                _ => cause.trim().trim_end_matches('.').replace('\n', "; "),
            };
            format!("It is not valid {name} at line {line}, column {column}: {cause}. Mend that and try again.")
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        text::encode(&self.text, self.encoding)
    }

    pub fn slice(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }
}

/// A lone carriage return ends a line too. Offsets stay the same.
fn with_line_feeds(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

fn too_deep(at: usize) -> Mistake {
    Mistake(at, format!("nested more than {MAX_DEPTH} deep"))
}

impl Node {
    fn empty() -> Self {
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

    pub fn at(&self, keys: &[String]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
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
