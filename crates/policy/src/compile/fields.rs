//! Taking typed values out of the tree. Each helper reports what is wrong and returns nothing, so
//! that the pass goes on.

use super::compiler::Compiler;
use crate::diagnostic::{choose, quoted, suggest};
use crate::number::Number;
use crate::read::{Member, Node, Value};

impl Compiler<'_> {
    pub fn mistyped<T>(&mut self, node: &Node, what: &str, wanted: &str, help: &str) -> Option<T> {
        self.report.error(&node.span, format!("{what} must be {wanted}, not {}", node.kind()), help);
        None
    }

    pub fn map<'n>(&mut self, node: &'n Node, what: &str) -> Option<&'n [Member]> {
        match &node.value {
            Value::Map(members) => Some(members),
            _ => self.mistyped(node, what, "an object", "write keys with values, as in { \"key\": … }"),
        }
    }

    /// An object with no other keys than `known`.
    pub fn object(&mut self, node: &Node, what: &str, known: &[&str]) -> Option<()> {
        for member in self.map(node, what)? {
            if !known.contains(&member.key.as_str()) && self.report.takes_errors() {
                let message = format!("unknown key {} in {what}", quoted(&member.key));
                self.report.error(&member.key_span, message, choose(&member.key, known));
            }
        }
        Some(())
    }

    pub fn required<'n>(&mut self, object: &'n Node, key: &str, help: &str) -> Option<&'n Node> {
        let node = object.get(key);
        // A misspelling of the key has been reported already, with its fix.
        let misspelt = || object.members().iter().any(|member| suggest(&member.key, [key]).is_some());
        if node.is_none() && !(self.report.failed() && misspelt()) {
            self.report.error(&object.span, format!("`{key}` is missing"), help);
        }
        node
    }

    pub fn text<'n>(&mut self, node: &'n Node, what: &str) -> Option<&'n str> {
        node.text().or_else(|| self.mistyped(node, what, "text", "put it in quotes"))
    }

    pub fn text_at<'n>(&mut self, object: &'n Node, key: &str) -> Option<&'n str> {
        self.text(object.get(key)?, &format!("`{key}`"))
    }

    pub fn number(&mut self, node: &Node, what: &str) -> Option<Number> {
        let number = if let Value::Number(text) = &node.value { Number::parse(text) } else { None };
        number.or_else(|| self.mistyped(node, what, "a number", "write digits, without quotes"))
    }

    pub fn list<'n>(&mut self, node: &'n Node, what: &str) -> Option<&'n [Node]> {
        match &node.value {
            Value::List(items) => Some(items),
            _ => self.mistyped(node, what, "a list", "put it in square brackets"),
        }
    }

    pub fn list_at<'n>(&mut self, object: &'n Node, key: &str) -> &'n [Node] {
        object.get(key).and_then(|node| self.list(node, &format!("`{key}`"))).unwrap_or_default()
    }

    /// One of a fixed set of words.
    pub fn word<T: Copy>(&mut self, node: &Node, what: &str, named: &[(&str, T)]) -> Option<T> {
        if let Some((_, value)) = named.iter().find(|(name, _)| node.text() == Some(name)) {
            return Some(*value);
        }
        let found = node.text().map_or_else(|| node.to_json(), str::to_owned);
        let names: Vec<&str> = named.iter().map(|(name, _)| *name).collect();
        self.report.error(&node.span, format!("unknown value {} for {what}", quoted(&found)), choose(&found, &names));
        None
    }

    pub fn word_at<T: Copy>(&mut self, object: &Node, key: &str, named: &[(&str, T)]) -> Option<T> {
        self.word(object.get(key)?, &format!("`{key}`"), named)
    }

    /// `on_deny` or `reason`, which mean the same.
    pub fn message(&mut self, object: &Node) -> Option<String> {
        if let (Some(_), Some(reason)) = (object.get("on_deny"), object.member("reason")) {
            self.report.error(&reason.key_span, "`reason` and `on_deny` mean the same", "keep one of them");
        }
        let message = self.text_at(object, "on_deny").or_else(|| self.text_at(object, "reason"));
        message.filter(|text| !text.trim().is_empty()).map(str::to_owned)
    }
}
