//! Shows what an edit changes, without the secrets that stand in or near the changed lines.

use std::ops::Range;
use std::time::Duration;

use crate::document::{Document, Format, New, Node, Splice, Value};
use crate::entry::{ENVIRONMENT_KEYS, HEADER_KEYS};
use crate::secrets::{HIDDEN, hide_value, is_placeholder, is_secret_name, without_secrets};

/// A unified diff, without the lines that name the file.
pub(crate) fn diff(before: &Document, after: &Document) -> String {
    diff_of_texts(&shown(before), &shown(after))
}

/// For texts that hold no secret.
pub(crate) fn diff_of_texts(before: &str, after: &str) -> String {
    let lines = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(before, after);
    lines.unified_diff().missing_newline_hint(false).to_string()
}

fn shown(document: &Document) -> String {
    let mut walk = Walk { document, splices: Vec::new(), data: Vec::new() };
    walk.node(&document.root, "", false);
    walk.comments();
    document.spliced(walk.splices).unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n")
}

struct Walk<'a> {
    document: &'a Document,
    splices: Vec<Splice>,
    /// The spans of keys and scalars.
    data: Vec<Range<usize>>,
}

impl Walk<'_> {
    /// Every variable and header is `private`, since a name does not always give a secret away.
    fn node(&mut self, node: &Node, key: &str, private: bool) {
        match &node.value {
            Value::Map(members) => {
                let private = private || ENVIRONMENT_KEYS.contains(&key) || HEADER_KEYS.contains(&key);
                for member in members {
                    self.data.push(member.key_span.clone());
                    // A server's name is no variable's.
                    let private = private && !member.node.is_map();
                    self.node(&member.node, &member.key, private);
                }
            }
            Value::List(items) => {
                let words: Vec<String> = items.iter().map(|item| item.scalar().unwrap_or_default().into()).collect();
                for (item, word) in items.iter().zip(without_secrets(&words)) {
                    match item.scalar() {
                        Some(_) if !private => self.scalar(item, &word),
                        _ => self.node(item, key, private),
                    }
                }
            }
            Value::Text(text) | Value::Literal(text) if private && !is_empty(text) && !is_placeholder(text) => {
                self.scalar(node, HIDDEN);
            }
            Value::Text(text) | Value::Literal(text) => {
                self.scalar(node, &without_secrets(&[hide_value(key, text)]).concat());
            }
        }
    }

    fn scalar(&mut self, node: &Node, shown: &str) {
        self.data.push(node.span.clone());
        if node.scalar() != Some(shown) {
            self.splices.push(self.document.replace(node, New::Text(shown)));
        }
    }

    /// An old key is often kept in a comment.
    fn comments(&mut self) {
        let end = self.document.text.len();
        self.data.push(end..end);
        self.data.sort_by_key(|span| span.start);
        let mut at = 0;
        for span in &self.data {
            for line in self.document.slice(at..span.start).split_inclusive(['\r', '\n']) {
                let opening = match self.document.format {
                    Format::Json => line.find(char::is_alphanumeric),
                    _ => line.find('#').map(|mark| mark + 1),
                };
                let comment = opening.and_then(|opening| line.get(opening..)).unwrap_or_default().trim_end();
                let named = comment.split([' ', '=', ':']).any(is_secret_name);
                if let Some(opening) = opening.filter(|_| named || hide_value("", comment) != comment) {
                    self.splices.push(Splice(at + opening..at + opening + comment.len(), HIDDEN.into()));
                }
                at += line.len();
            }
            at = at.max(span.end);
        }
    }
}

fn is_empty(text: &str) -> bool {
    ["", "null"].contains(&text)
}
