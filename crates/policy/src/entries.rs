//! A tool's `require`, `deny_if`, `ask_if` and `allow_if` entries as data, for a rule builder.

use crate::diagnostic::Report;
use crate::model::{Policy, Predicate, Rules};
use crate::operators::Need;
use crate::read::{self, Node, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum List {
    Require,
    DenyIf,
    AskIf,
    AllowIf,
}

impl List {
    pub(crate) const ALL: [List; 4] = [List::Require, List::DenyIf, List::AskIf, List::AllowIf];

    /// Its key in a tool's rules.
    pub fn name(self) -> &'static str {
        ["require", "deny_if", "ask_if", "allow_if"][self as usize]
    }

    pub(crate) fn need(self) -> Need {
        if matches!(self, List::Require | List::AllowIf) { Need::All } else { Need::Any }
    }

    pub(crate) fn of(self, rules: &Rules) -> &[Predicate] {
        [&rules.require, &rules.deny_if, &rules.ask_if, &rules.allow_if][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub conditions: Vec<EntryCondition>,
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryCondition {
    pub path: String,
    pub op: String,
    /// JSON text, so that a number keeps every digit.
    pub value: String,
}

/// An entry and its place in a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedEntry {
    pub list: List,
    pub index: usize,
    pub entry: Entry,
    /// It has conditions, none on a counter and each with a plain value or a list of them, and no comment
    /// inside. A form can show all of such an entry, and only such an entry can be replaced.
    pub plain: bool,
    /// As the file has it; for YAML, as JSON.
    pub code: String,
    /// What it does, as one sentence.
    pub words: String,
}

impl Policy {
    /// The entries of one tool, or with no name those of `all_tools`, in the order in which they are judged.
    pub fn entries(&self, tool: Option<&str>) -> Vec<ListedEntry> {
        let Some(document) =
            stacker::maybe_grow(4 << 20, 8 << 20, || read::document(&self.text, &mut Report::default()))
        else {
            return Vec::new();
        };
        let rules = match tool {
            Some(tool) => document.root.get("tools").and_then(|tools| tools.get(tool)),
            None => document.root.get("all_tools"),
        };
        let compiled = tool.map_or(Some(&self.all_tools), |tool| self.tools.get(tool));
        let mut entries = Vec::new();
        for list in List::ALL {
            let nodes = rules.and_then(|rules| rules.get(list.name())).map_or(&[][..], Node::items);
            for (index, node) in nodes.iter().enumerate() {
                let written = self.text.get(node.span.clone()).filter(|_| document.dialect == crate::Dialect::Json);
                let code = written.map_or_else(|| node.to_json(), str::to_owned);
                let plain = is_plain(node) && !json::has_comments(&code);
                let words = compiled.and_then(|rules| list.of(rules).get(index)).map(|entry| entry.sentence(list));
                let words = words.unwrap_or_default();
                entries.push(ListedEntry { list, index, entry: Entry::of(node), plain, code, words });
            }
        }
        entries
    }
}

fn conditions(entry: &Node) -> &[Node] {
    entry.get("conditions").map_or(&[], Node::items)
}

fn is_plain(entry: &Node) -> bool {
    let scalar = |node: &Node| matches!(node.value, Value::Bool(_) | Value::Number(_) | Value::Text(_));
    let plain = |condition: &Node| {
        let compares_whole = matches!(condition.get("op").and_then(Node::text), Some("eq" | "neq" | "contains"));
        condition.get("path").and_then(Node::text).is_some_and(|path| !path.starts_with("state."))
            && condition.get("value").is_some_and(|value| match &value.value {
                Value::List(items) => !compares_whole && items.iter().all(scalar),
                _ => scalar(value),
            })
    };
    !conditions(entry).is_empty() && conditions(entry).iter().all(plain)
}

impl Entry {
    /// The same for two entries that read the same, wherever they stand and however they are laid out.
    pub fn key(&self) -> String {
        let conditions: Vec<_> = self.conditions.iter().map(|one| [&one.path, &one.op, &one.value]).collect();
        serde_json::json!([conditions, self.message]).to_string()
    }

    fn of(node: &Node) -> Entry {
        let text = |node: &Node, key| node.get(key).and_then(Node::text).map(str::to_owned);
        let condition = |node: &Node| EntryCondition {
            path: text(node, "path").unwrap_or_default(),
            op: text(node, "op").unwrap_or_default(),
            value: node.get("value").map(Node::to_json).unwrap_or_default(),
        };
        Entry {
            conditions: conditions(node).iter().map(condition).map(EntryCondition::for_builder).collect(),
            message: text(node, "on_deny").or_else(|| text(node, "reason")),
        }
    }
}
