//! Values in a file that are valid but surely not meant so: `"curl, wget"` as one command, `"1,000"` as text. Each gets
//! a warning. It is also read as it was meant wherever that stops more calls, and never where it would let more run.

use std::sync::Arc;

use super::compiler::Compiler;
use crate::diagnostic::{Report, quoted};
use crate::model::Condition;
use crate::read::{Node, Value, json};
use crate::typed::{lists, numbers};

impl Compiler<'_> {
    /// `permits`: a call that meets the condition may run.
    pub(super) fn mend_slips(&mut self, condition: &mut Condition, value: &Node, permits: bool) {
        let (op, written) = match condition.op {
            "eq" => ("in", std::slice::from_ref(value)),
            "neq" => ("not_in", std::slice::from_ref(value)),
            op @ ("in" | "not_in" | "command_is" | "host_in" | "path_within" | "path_matches") => (op, value.items()),
            _ => return,
        };
        let (mut meant, mut slipped) = (Vec::new(), false);
        for item in written {
            let read = item.text().and_then(|text| self.slip(op, item, text, written));
            slipped |= read.is_some();
            meant.extend(read.map_or_else(
                || vec![item.clone()],
                |all| all.into_iter().map(|one| Node::new(&item.span, one)).collect(),
            ));
        }
        if !slipped || permits != (op == "not_in") {
            return;
        }
        let (meant, mut report) = (Node::new(&value.span, Value::List(meant)), Report::default());
        let test = Compiler { relative_to: self.relative_to.clone(), ..Compiler::new(&mut report) }.test(op, &meant);
        if let Some(test) = test.filter(|_| !report.failed()) {
            condition.test = Arc::new(test);
            condition.values = meant.items().iter().map(Node::to_json).collect();
            condition.values.sort_unstable();
        }
    }

    /// The values that the item stands for, if that is not just itself.
    fn slip(&mut self, op: &str, item: &Node, text: &str, written: &[Node]) -> Option<Vec<Value>> {
        let whole = Value::Text(text.into());
        if matches!(op, "in" | "not_in") {
            if written.len() == 1 && lists::looks_like_several(text) {
                let message = format!("{} is one value, commas and all", quoted(text));
                self.report.warn(
                    &item.span,
                    message,
                    "for several, give `in` or `not_in` a list with an item for each",
                );
            }
            let is_listed = |number: &String| written.iter().any(|other| other.to_json() == *number);
            let number = numbers::grouped(text).filter(|number| !is_listed(number))?;
            let message = format!("{} is text, not a number", quoted(text));
            self.report.warn(&item.span, message, format!("write {number}, without quotes"));
            return Some(vec![whole, Value::Number(number)]);
        }
        let pieces = lists::items(op, text);
        if pieces.is_empty() || pieces == [text] || (op == "command_is" && pieces == [text.trim()]) {
            return None;
        }
        let list = pieces.iter().map(|piece| json::string(piece)).collect::<Vec<_>>().join(", ");
        let message = format!("{} is written as one item, with its commas and spaces", quoted(text));
        self.report.warn(&item.span, message, format!("write {}", crate::diagnostic::clip(&list, 200)));
        // No program or host has a comma in its name, but a file or a command's argument may.
        let is_nothing =
            matches!(op, "command_is" | "host_in") && text.split(' ').next().is_some_and(|name| name.contains(','));
        let pieces = pieces.into_iter().map(|piece| Value::Text(piece.into()));
        Some(pieces.chain((!is_nothing).then_some(whole)).collect())
    }
}
