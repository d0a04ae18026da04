//! From a file's bytes to a tree that remembers where each value was written. What the values
//! mean is left to `compile`.

pub(crate) mod intercept;
pub(crate) mod json;
pub(crate) mod quote;
mod tree;
mod yaml;

use std::borrow::Cow;

use crate::diagnostic::{Report, quoted};
pub(crate) use tree::{Comment, Member, Node, Span, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Json,
    /// Anything that `edit` needs converted first: YAML's syntax, or tools that have `rules`.
    Yaml,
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
