//! Adds whole values to a JSON file, laid out like the text around them.

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::{Document, Layout, Node, Splice};

impl Document {
    /// Adds `item` to the end of the list under these keys. What is missing on the way is made.
    pub fn with_item(&self, keys: &[&str], item: Value) -> Option<Self> {
        match keys.iter().try_fold(&self.root, |node, key| node.get(key)) {
            Some(list) => self.edited(vec![self.append(list.items().map(|_| list)?, None, &item)?]),
            None => self.with_value(keys, Value::Array(vec![item])),
        }
    }

    /// Sets what stands under these keys. Absent if something other than a map is in the way.
    pub fn with_value(&self, keys: &[&str], value: Value) -> Option<Self> {
        if self.root.layout == Layout::Lines {
            // The file is empty, or holds only comments.
            let (end, gap) = (self.text.len(), if self.text.trim().is_empty() { "" } else { "\n" });
            return self.edited(vec![Splice(end..end, format!("{gap}{{}}\n"))])?.with_value(keys, value);
        }
        let (mut node, mut rest) = (&self.root, keys);
        while let Some((key, below)) = rest.split_first() {
            let Some(inner) = node.get(key) else {
                let nested = below.iter().rfold(value, |value, key| serde_json::json!({ *key: value }));
                return self.edited(vec![self.append(node.is_map().then_some(node)?, Some(key), &nested)?]);
            };
            (node, rest) = (inner, below);
        }
        self.with_node(node, &value)
    }

    pub fn with_node(&self, node: &Node, value: &Value) -> Option<Self> {
        let is_spread = self.slice(node.span.clone()).contains('\n');
        let text = if is_spread { self.spread(value, &self.lead_of(node))? } else { value.to_string() };
        self.edited(vec![Splice(node.span.clone(), text)])
    }

    fn append(&self, container: &Node, key: Option<&str>, value: &Value) -> Option<Splice> {
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let member = container.members().last().map(|member| member.key_span.start..member.node.span.end);
        if let Some(last) = member.or_else(|| Some(container.items()?.last()?.span.clone())) {
            let text = match self.own_line(last.start) {
                Some(lead) => format!(",{lead}{key}{}", self.spread(value, &lead)?),
                None => format!(", {key}{value}"),
            };
            return Some(Splice(last.end..last.end, text));
        }
        let inside = container.span.start + 1;
        let outer = self.lead_of(container);
        let lead = outer.clone() + &self.indent();
        let closing = if self.slice(container.span.clone()).contains('\n') { "" } else { &outer };
        Some(Splice(inside..inside, format!("{lead}{key}{}{closing}", self.spread(value, &lead)?)))
    }

    /// The value over several lines, each after the first starting with `lead`.
    fn spread(&self, value: &Value, lead: &str) -> Option<String> {
        let (mut bytes, indent) = (Vec::new(), self.indent());
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)).ok()?;
        Some(String::from_utf8(bytes).ok()?.replace('\n', lead))
    }

    /// A line break, and the indentation of the line that the node starts on.
    fn lead_of(&self, node: &Node) -> String {
        let line = self.slice(self.line_start(node.span.start)..node.span.start);
        let line_break = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        line_break.chars().chain(line.chars().take_while(|letter| " \t".contains(*letter))).collect()
    }

    fn indent(&self) -> String {
        let lead = self.root.members().first().and_then(|first| self.own_line(first.key_span.start));
        lead.map_or("  ".into(), |lead| lead.trim_start_matches(['\r', '\n']).into())
    }
}
