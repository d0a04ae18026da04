//! Setting and removing entries of JSON text in the style of their neighbours. Comments are kept
//! unless they lie inside what is removed.

use crate::diagnostic::Report;
use crate::read::{Node, Span, Value, encoding, json};

/// Valid JSON text. It is read afresh for each change, so no span is ever stale.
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
        let root = json::read(&encoding::without_lone_returns(&self.text), &mut Report::default())?;
        path.iter().try_fold(root, |node, key| match node.value {
            Value::Map(members) => members.into_iter().find(|member| member.key == *key).map(|member| member.node),
            _ => None,
        })
    }

    pub fn set(&mut self, path: &[&str], key: &str, value: &str) {
        let Some(object) = self.find(path) else { return };
        match object.get(key) {
            Some(old) => self.text.replace_range(old.span.clone(), value),
            None => self.insert(&object, &format!("{}: {value}", json::string(key)), path == ["tools"]),
        }
    }

    pub fn ensure_object(&mut self, path: &[&str], key: &str) {
        if !self.find(path).is_some_and(|parent| matches!(parent.get(key), Some(Node { value: Value::Map(_), .. }))) {
            self.set(path, key, "{}");
        }
    }

    /// Adds to a list, making the list if need be.
    pub fn append(&mut self, path: &[&str], key: &str, item: &str) {
        match self.find(&[path, &[key]].concat()) {
            Some(list) => self.insert(&list, item, false),
            None => self.set(path, key, &format!("[{item}]")),
        }
    }

    pub fn remove(&mut self, path: &[&str], key: &str) {
        let Some(object) = self.find(path) else { return };
        if let Some(index) = object.members().iter().position(|member| member.key == key) {
            self.delete(&object, index);
        }
    }

    pub fn remove_item(&mut self, path: &[&str], index: usize) {
        if let Some(list) = self.find(path) {
            self.delete(&list, index);
        }
    }

    pub fn remove_items(&mut self, path: &[&str], unwanted: impl Fn(&Node) -> bool) {
        while let Some(list) = self.find(path)
            && let Some(index) = list.items().iter().position(&unwanted)
        {
            self.delete(&list, index);
        }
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

    /// Adds a last entry. `spread` gives the first entry of an empty container a line of its own.
    fn insert(&mut self, container: &Node, entry: &str, spread: bool) {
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
            let (at, text) = if content.contains(['\n', '\r']) {
                (self.before(inside.end).trim_end().len(), format!("{newline}{indent}{step}{entry}"))
            } else if spread && !indent.is_empty() {
                (inside.end, format!("{newline}{indent}{step}{entry}{newline}{indent}"))
            } else if content.is_empty() && matches!(container.value, Value::Map(_)) {
                (inside.start, format!(" {entry} "))
            } else {
                (inside.start, entry.to_owned())
            };
            return self.text.insert_str(at, &text);
        };
        let comma = self.comma_after(&last);
        let (end, trailing) = comma.map_or((last.end, ""), |comma| (comma + 1, ","));
        let line_end = self.skip(end, true);
        match self.indent(last.start) {
            (indent, true) if self.after(line_end).starts_with(['\n', '\r']) => {
                self.text.insert_str(line_end, &format!("{newline}{indent}{entry}{trailing}"));
            }
            _ => self.text.insert_str(end, &format!(" {entry}{trailing}")),
        }
        if comma.is_none() {
            self.text.insert(last.end, ',');
        }
    }

    fn delete(&mut self, container: &Node, index: usize) {
        let all = entries(container);
        let Some(entry) = all.get(index).cloned() else { return };
        let previous = index.checked_sub(1).and_then(|index| all.get(index));
        let own_comma = self.comma_after(&entry);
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
        let end = container.span.end - gone.len() - usize::from(own_comma.is_some());
        self.text.replace_range(gone, "");
        if let Some(comma) = earlier_comma {
            self.text.remove(comma);
        }
        let inside = container.span.start + 1..end - 1;
        if all.len() == 1 && self.text.get(inside.clone()).is_some_and(|content| content.trim().is_empty()) {
            self.text.replace_range(inside, "");
        }
    }
}
