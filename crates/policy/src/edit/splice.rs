//! Setting and removing entries of JSON text in the style of their neighbours. Comments are kept
//! unless they lie inside what is removed.

use std::collections::HashMap;

use crate::diagnostic::Report;
use crate::read::{Node, Span, Value, json, without_lone_returns};

/// Valid JSON text. Each method reads it afresh, so no span is ever stale; one that makes many changes reads it once.
pub(super) struct Source {
    pub text: String,
    newline: &'static str,
}

fn entries(container: &Node) -> Vec<Span> {
    let members = container.members().iter().map(|member| member.key_span.start..member.node.span.end);
    members.chain(container.items().iter().map(|item| item.span.clone())).collect()
}

impl Source {
    pub fn new(text: String) -> Source {
        let newline = ["\r\n", "\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
        Source { text, newline }
    }

    pub fn find(&self, path: &[&str]) -> Option<Node> {
        let root = json::read(&without_lone_returns(&self.text), &mut Report::default())?;
        path.iter().try_fold(root, |node, key| match node.value {
            Value::Map(members) => members.into_iter().find(|member| member.key == *key).map(|member| member.node),
            _ => None,
        })
    }

    pub fn set(&mut self, path: &[&str], key: &str, value: &str) {
        let Some(object) = self.find(path) else { return };
        match object.get(key) {
            Some(old) => self.text.replace_range(old.span.clone(), value),
            None => self.add(path, &[key], value),
        }
    }

    /// Adds members that the object lacks, all with the same value.
    pub fn add(&mut self, path: &[&str], keys: &[&str], value: &str) {
        let Some(object) = self.find(path) else { return };
        let members: Vec<_> = keys.iter().map(|key| format!("{}: {value}", json::string(key))).collect();
        self.insert(&object, &members, path == ["tools"]);
    }

    /// Hands `change` the value of each member that `wanted` names, as a text of its own that is quick to read again.
    pub fn change_members<T>(&mut self, path: &[&str], wanted: &HashMap<&str, T>, change: impl Fn(&mut Source, &T)) {
        let Some(object) = self.find(path) else { return };
        // From the back, so that the spans still to come stay true.
        for member in object.members().iter().rev() {
            let span = member.node.span.clone();
            let Some((how, value)) = wanted.get(member.key.as_str()).zip(self.text.get(span.clone())) else { continue };
            let (indent, _) = self.indent(span.start);
            let mut part = Source { text: format!("{indent}{value}"), newline: self.newline };
            change(&mut part, how);
            self.text.replace_range(span, part.after(indent.len()));
        }
    }

    pub fn ensure_object(&mut self, path: &[&str], key: &str) {
        if !self.find(path).is_some_and(|parent| matches!(parent.get(key), Some(Node { value: Value::Map(_), .. }))) {
            self.set(path, key, "{}");
        }
    }

    /// Adds to a list, making the list if need be.
    pub fn append(&mut self, path: &[&str], key: &str, items: &[String]) {
        match self.find(&[path, &[key]].concat()) {
            Some(list) => self.insert(&list, items, false),
            None => self.set(path, key, &format!("[{}]", items.join(", "))),
        }
    }

    pub fn remove(&mut self, path: &[&str], key: &str) {
        self.remove_members(path, |other| other == key);
    }

    pub fn remove_members(&mut self, path: &[&str], unwanted: impl Fn(&str) -> bool) {
        let Some(object) = self.find(path) else { return };
        self.delete(&object, |index| object.members().get(index).is_some_and(|member| unwanted(&member.key)));
    }

    /// Replaces a value that the first item of a list has.
    pub fn set_in_first(&mut self, path: &[&str], key: &str, value: &str) {
        let Some(span) = self.find(path).and_then(|list| Some(list.items().first()?.get(key)?.span.clone())) else {
            return;
        };
        self.text.replace_range(span, value);
    }

    pub fn remove_item(&mut self, path: &[&str], unwanted: usize) {
        let Some(list) = self.find(path) else { return };
        self.delete(&list, |index| index == unwanted);
    }

    pub fn remove_items(&mut self, path: &[&str], unwanted: impl Fn(&Node) -> bool) {
        let Some(list) = self.find(path) else { return };
        self.delete(&list, |index| list.items().get(index).is_some_and(&unwanted));
    }

    fn before(&self, at: usize) -> &str {
        self.text.get(..at).unwrap_or_default()
    }

    fn after(&self, at: usize) -> &str {
        self.text.get(at..).unwrap_or_default()
    }

    /// The indentation of the line that holds `at`, and whether nothing else precedes `at` there.
    fn indent(&self, at: usize) -> (String, bool) {
        let line = self.before(at).rsplit(['\n', '\r']).next().unwrap_or_default();
        let indent: String = line.chars().take_while(|c| c.is_whitespace()).collect();
        let is_first = indent.len() == line.len();
        (indent, is_first)
    }

    /// Skips comments and spaces from `at`, stopping at a line end if asked to.
    fn skip(&self, at: usize, within_line: bool) -> usize {
        let mut rest = self.after(at);
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() && !(within_line && matches!(c, '\n' | '\r')));
            rest = if let Some(comment) = rest.strip_prefix("/*") {
                comment.split_once("*/").map_or("", |(_, rest)| rest)
            } else if rest.starts_with("//") {
                rest.trim_start_matches(|c| !matches!(c, '\n' | '\r'))
            } else {
                return self.text.len() - rest.len();
            };
        }
    }

    fn comma_after(&self, entry: &Span) -> Option<usize> {
        Some(self.skip(entry.end, false)).filter(|at| self.after(*at).starts_with(','))
    }

    /// Adds entries at the end. `spread` gives those of an empty container a line each.
    fn insert(&mut self, container: &Node, new: &[String], spread: bool) {
        let each_after = |gap: &str| new.iter().map(|entry| format!("{gap}{entry}")).collect::<Vec<_>>().join(",");
        let (newline, inside) = (self.newline, container.span.start + 1..container.span.end - 1);
        let Some(last) = entries(container).pop() else {
            let (indent, _) = self.indent(container.span.start);
            let content = self.text.get(inside.clone()).unwrap_or_default();
            let step = if indent.contains('\t') {
                "\t"
            } else if indent.len() == 4 && spread {
                "    "
            } else {
                "  "
            };
            let lines = each_after(&format!("{newline}{indent}{step}"));
            let (at, text) = if content.contains(['\n', '\r']) {
                (self.before(inside.end).trim_end().len(), lines)
            } else if spread && !indent.is_empty() {
                (inside.end, format!("{lines}{newline}{indent}"))
            } else if content.is_empty() && matches!(container.value, Value::Map(_)) {
                (inside.start, each_after(" ") + " ")
            } else {
                (inside.start, new.join(", "))
            };
            return self.text.insert_str(at, &text);
        };
        let comma = self.comma_after(&last);
        let (end, trailing) = comma.map_or((last.end, ""), |comma| (comma + 1, ","));
        let line_end = self.skip(end, true);
        match self.indent(last.start) {
            (indent, true) if self.after(line_end).starts_with(['\n', '\r']) => {
                self.text.insert_str(line_end, &(each_after(&format!("{newline}{indent}")) + trailing));
            }
            _ => self.text.insert_str(end, &(each_after(" ") + trailing)),
        }
        if comma.is_none() {
            self.text.insert(last.end, ',');
        }
    }

    fn delete(&mut self, container: &Node, unwanted: impl Fn(usize) -> bool) {
        let (all, following) = (entries(container), self.after(container.span.end).len());
        let mut deleted = false;
        // From the back, so that the spans still to come stay true.
        for (index, entry) in all.iter().enumerate().rev().filter(|(index, _)| unwanted(*index)) {
            self.delete_entry(entry, index.checked_sub(1).and_then(|index| all.get(index)));
            deleted = true;
        }
        let inside = container.span.start + 1..self.text.len() - following - 1;
        if deleted && self.text.get(inside.clone()).is_some_and(|content| content.trim().is_empty()) {
            self.text.replace_range(inside, "");
        }
    }

    fn delete_entry(&mut self, entry: &Span, previous: Option<&Span>) {
        let own_comma = self.comma_after(entry);
        // A last entry without a comma takes the one before it.
        let earlier_comma = previous.filter(|_| own_comma.is_none()).and_then(|previous| self.comma_after(previous));
        if let Some(comma) = own_comma {
            self.text.remove(comma);
        }
        let blank = [' ', '\t'];
        let (before, after) =
            (self.before(entry.start).trim_end_matches(blank), self.after(entry.end).trim_start_matches(blank));
        let (blank_start, blank_end) = (before.len(), self.text.len() - after.len());
        let line_break = ["\r\n", "\n", "\r"].into_iter().find(|end| before.ends_with(end));
        let gone = match line_break {
            Some(line_break) if after.starts_with(['\n', '\r']) => blank_start - line_break.len()..blank_end,
            None if previous.is_some() => blank_start..entry.end,
            _ => entry.start..blank_end,
        };
        self.text.replace_range(gone, "");
        if let Some(comma) = earlier_comma {
            self.text.remove(comma);
        }
    }
}
