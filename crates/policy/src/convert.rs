//! A YAML policy as JSON. It prints the very tree that was compiled, so the decisions and the
//! counters are the same.

use std::collections::BTreeMap;

use crate::diagnostic::{Report, visible};
use crate::read::{self, Comment, Node, Value, json};
use crate::{Dialect, Parsed};

const WIDTH: usize = 110;

/// The policy in the JSON dialect. Each comment and rule name moves above the tool or the key that
/// it stood in or before.
pub fn to_json(parsed: &Parsed) -> String {
    let document = read::document(&parsed.text, &mut Report::default());
    let Some(mut document) = document.filter(|document| document.dialect == Dialect::Yaml) else {
        return parsed.text.clone();
    };
    let root = &document.root;
    let members = root.members().iter().chain(root.get("tools").map_or(&[][..], Node::members));
    let mut notes: BTreeMap<usize, Vec<String>> = members
        .filter(|member| !member.key_span.is_empty())
        .map(|member| (member.key_span.start, Vec::new()))
        .collect();
    let mut heading = Vec::new();
    document.comments.sort_by_key(|comment| comment.span.start);
    // An alias repeats its anchor's rule names.
    document.comments.dedup_by_key(|comment| comment.span.start);
    // Going backwards, `next` is where the first thing after a run of comments starts.
    let (mut next, mut run_start) = (0, usize::MAX);
    for Comment { span, text } in document.comments.iter().rev() {
        let after = parsed.text.len() - parsed.text.get(span.end..).unwrap_or_default().trim_start().len();
        if after != run_start {
            next = after;
        }
        run_start = span.start;
        let before = parsed.text.get(..span.start).unwrap_or_default().trim_end_matches([' ', '\t']);
        let leads = before.ends_with(['\n', '\r']) && notes.contains_key(&next);
        let is_heading = notes.first_key_value().is_none_or(|(first, _)| span.start < *first);
        let owner = notes.range_mut(..=if leads { next } else { span.start }).next_back().filter(|_| !is_heading);
        owner.map_or(&mut heading, |(_, lines)| lines).push(format!("//{}", visible(text.trim_end())));
    }
    let mut out: String = heading.iter().rev().map(|line| format!("{line}\n")).collect();
    print(root, 0, &mut notes, &mut out);
    out + "\n"
}

fn print(node: &Node, depth: usize, notes: &mut BTreeMap<usize, Vec<String>>, out: &mut String) {
    let line = node.to_json();
    let column = out.len() - out.rfind('\n').map_or(0, |end| end + 1);
    let is_noted = |start| notes.get(start).is_some_and(|lines: &Vec<String>| !lines.is_empty());
    let has_notes = node.members().iter().any(|member| is_noted(&member.key_span.start));
    let holds_tools = depth < 2 && node.members().iter().any(|member| matches!(member.node.value, Value::Map(_)));
    let count = node.members().len() + node.items().len();
    if count == 0 || (depth > 0 && column + line.len() < WIDTH && !has_notes && !holds_tools) {
        return out.push_str(&line);
    }
    let (open, close) = if node.items().is_empty() { ('{', '}') } else { ('[', ']') };
    let indent = "  ".repeat(depth);
    let members = node.members().iter().map(|member| (Some(member), &member.node));
    out.push(open);
    for (index, (member, inner)) in members.chain(node.items().iter().map(|item| (None, item))).enumerate() {
        out.push_str(if index == 0 { "\n" } else { ",\n" });
        if let Some(member) = member.filter(|member| !member.key_span.is_empty()) {
            for note in notes.remove(&member.key_span.start).unwrap_or_default().iter().rev() {
                *out += &format!("{indent}  {note}\n");
            }
        }
        *out += &format!("{indent}  {}", member.map(|member| json::string(&member.key) + ": ").unwrap_or_default());
        print(inner, depth + 1, notes, out);
    }
    *out += &format!("\n{indent}{close}");
}
