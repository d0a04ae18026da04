//! From a file's bytes to a tree that remembers where each value was written. What the values
//! mean is left to `compile`.

pub(crate) mod intercept;
pub(crate) mod json;
mod yaml;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use crate::Dialect;
use crate::diagnostic::{Report, quoted};

pub(crate) type Span = Range<usize>;

const MAX_DEPTH: usize = 64;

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

/// A policy in the shape of the JSON dialect, whichever dialect it was written in.
pub(crate) struct Document {
    pub root: Node,
    pub dialect: Dialect,
    /// Only a YAML file's, which a conversion carries over.
    pub comments: Vec<Comment>,
}

pub(crate) fn document(text: &str, report: &mut Report) -> Option<Document> {
    let text = without_lone_returns(text);
    if text.trim_start().starts_with("```") {
        let start = text.len() - text.trim_start().len();
        report.error(&(start..start + 3), "the policy is inside a Markdown code fence", "remove the lines with ```");
        return None;
    }
    let is_json = text.trim_start().starts_with(['{', '[', '/']);
    if !is_json && let Some(stray) = stray_start(&text) {
        let message = format!("this is not valid JSON: {} stands before the policy", quoted(&text[stray.clone()]));
        report.error(&stray, message, "remove it; a JSON policy starts with { or with a // comment");
        return None;
    }
    let mut comments = Vec::new();
    let root = if is_json { json::read(&text, report) } else { yaml::read(&text, &mut comments, report) };
    let Some(root) = root else {
        if !report.failed() {
            report.error(&(0..0), "the policy is empty", r#"the shortest is { "version": "1", "default": "ask" }"#);
        }
        return None;
    };
    if is_json && !intercept::has_rules(&root) {
        return Some(Document { root, dialect: Dialect::Json, comments });
    }
    let root = intercept::lower(root, &mut comments, report);
    Some(Document { root, dialect: Dialect::Yaml, comments })
}

/// Turns a lone CR into LF, so that it ends a comment. Every offset stays as it was.
pub(crate) fn without_lone_returns(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n"))
}

/// What precedes a whole JSON object in a file that makes no sense as YAML either, such as a key pressed by accident.
fn stray_start(text: &str) -> Option<Span> {
    let json_start = ["{", "//", "/*"].into_iter().filter_map(|start| text.find(start)).min()?;
    let (before, rest) = text.split_at(json_start);
    let span = before.len() - before.trim_start().len()..before.trim_end().len();
    let is_object = |root: Option<Node>| matches!(root, Some(Node { value: Value::Map(_), .. }));
    let is_stray = !span.is_empty()
        && !before.trim_start_matches(':').contains(':')
        && is_object(json::read(rest, &mut Report::default()))
        && !is_object(yaml::read(text, &mut Vec::new(), &mut Report::default()));
    is_stray.then_some(span)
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
            Value::Text(text) => json::string(text),
            Value::List(items) => format!("[{}]", items.iter().map(Node::to_json).collect::<Vec<_>>().join(", ")),
            Value::Map(members) if members.is_empty() => "{}".to_owned(),
            Value::Map(members) => {
                let pair = |member: &Member| format!("{}: {}", json::string(&member.key), member.node.to_json());
                format!("{{ {} }}", members.iter().map(pair).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Parsers disagree on which of two equal keys wins, so neither does.
fn refuse_repeats(members: &[Member], report: &mut Report) {
    let mut seen = HashSet::new();
    for member in members.iter().filter(|member| !seen.insert(&member.key)) {
        let message = format!("duplicate key {}", quoted(&member.key));
        report.error(&member.key_span, message, "merge the two, or remove the one that you do not mean");
    }
}

fn refuse_depth(span: &Span, report: &mut Report) {
    report.error(span, format!("the policy is nested more than {MAX_DEPTH} deep"), "look for a missing bracket");
}
