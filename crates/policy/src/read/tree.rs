//! The tree that every dialect is read into.

use std::collections::HashSet;
use std::ops::Range;

use super::quote::string;
use crate::diagnostic::{Report, quoted};

pub(crate) type Span = Range<usize>;

pub(super) const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    /// As JSON writes it, so that no digit is lost.
    Number(String),
    Text(String),
    List(Vec<Node>),
    Map(Vec<Member>),
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub key: String,
    pub key_span: Span,
    pub node: Node,
}

impl Member {
    /// A member that the file does not spell out.
    pub fn new(key: &str, node: Node) -> Member {
        Member { key: key.to_owned(), key_span: node.span.start..node.span.start, node }
    }
}

pub(crate) struct Comment {
    pub span: Span,
    pub text: String,
}

impl Node {
    pub fn new(span: &Span, value: Value) -> Node {
        Node { span: span.clone(), value }
    }

    pub fn members(&self) -> &[Member] {
        if let Value::Map(members) = &self.value { members } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().find(|member| member.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.member(key).map(|member| &member.node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// What this is, for a message.
    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "nothing",
            Value::Bool(_) => "true or false",
            Value::Number(_) => "a number",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "an object",
        }
    }

    /// As JSON, on one line.
    pub fn to_json(&self) -> String {
        match &self.value {
            Value::Null => "null".to_owned(),
            Value::Bool(value) => value.to_string(),
            Value::Number(number) => number.clone(),
            Value::Text(text) => string(text),
            Value::List(items) => format!("[{}]", items.iter().map(Node::to_json).collect::<Vec<_>>().join(", ")),
            Value::Map(members) if members.is_empty() => "{}".to_owned(),
            Value::Map(members) => {
                let pair = |member: &Member| format!("{}: {}", string(&member.key), member.node.to_json());
                format!("{{ {} }}", members.iter().map(pair).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Parsers disagree on which of two equal keys wins, so neither does.
pub(super) fn refuse_repeats(members: &[Member], report: &mut Report) {
    let mut seen = HashSet::new();
    for member in members.iter().filter(|member| !seen.insert(&member.key)) {
        let message = format!("duplicate key {}", quoted(&member.key));
        report.error(&member.key_span, message, "merge the two, or remove the one that you do not mean");
    }
}

pub(super) fn refuse_depth(span: &Span, report: &mut Report) {
    report.error(span, format!("the policy is nested more than {MAX_DEPTH} deep"), "look for a missing bracket");
}
