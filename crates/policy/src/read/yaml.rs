//! One YAML document, with anchors and merge keys, within a budget.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::tree::{Comment, MAX_DEPTH, Member, Node, Span, Value, refuse_depth, refuse_repeats};
use crate::MAX_POLICY_BYTES;
use crate::diagnostic::{Report, quoted};
use crate::number::Number;

/// What a node costs of the budget besides its text: about its size in JSON.
const NODE_COST: usize = 8;

pub(super) fn read(text: &str, comments: &mut Vec<Comment>, report: &mut Report) -> Option<Node> {
    let parser = Parser::new_from_str(text);
    let mut reader = Reader { text, parser, anchors: HashMap::new(), copied: 0, comments, report };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => return root,
            (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
            (event, span) => match reader.node(event, span, 0)? {
                Node { value: Value::Null, .. } => {}
                node if root.is_none() => root = Some(node),
                node => {
                    return reader.fail(&node.span, "the file holds a second YAML document", "keep one policy a file");
                }
            },
        }
    }
}

/// The parser's "while parsing a block mapping, …" says what it was doing, not what is wrong.
fn without_context(message: &str) -> &str {
    message.strip_prefix("while ").and_then(|rest| rest.split_once(", ")).map_or(message, |(_, cause)| cause)
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    /// The size of everything that anchors and aliases have copied.
    copied: usize,
    comments: &'a mut Vec<Comment>,
    report: &'a mut Report,
}

impl<'a> Reader<'a> {
    fn fail<T>(&mut self, span: &Span, message: &str, help: &str) -> Option<T> {
        self.report.error(span, message, help);
        None
    }

    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        loop {
            match self.parser.next_event()? {
                Ok((Event::Comment { value, .. }, span)) => {
                    self.comments.push(Comment { span: span.byte_range().unwrap_or(0..0), text: value.into_owned() });
                }
                Ok((Event::Anchor { .. }, _)) => {}
                Ok((event, span)) => return Some((event, span.byte_range().unwrap_or(0..0))),
                Err(error) => {
                    let at = self.text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
                    if self.text.get(at..).is_some_and(|rest| rest.starts_with('*')) {
                        let message = "this is not valid YAML: a `*` without quotes refers to an anchor, and there is no such anchor";
                        return self.fail(
                            &(at..at + 1),
                            message,
                            r#"put the text in quotes, as in "*": for every tool"#,
                        );
                    }
                    let help = match self.text.contains('\u{a0}') {
                        true => "replace the no-break spaces (U+00A0) with plain ones, and indent with spaces",
                        false => {
                            "indent with spaces, and quote text that holds `: ` or starts with `*`, `&` or a bracket"
                        }
                    };
                    return self.fail(
                        &(at..at),
                        &format!("this is not valid YAML: {}", without_context(&error.info())),
                        help,
                    );
                }
            }
        }
    }

    fn node(&mut self, event: Event, mut span: Span, depth: usize) -> Option<Node> {
        if depth > MAX_DEPTH {
            refuse_depth(&span, self.report);
            return None;
        }
        if event
            .tag()
            .is_some_and(|tag| !matches!(tag.core_suffix(), Some("str" | "int" | "float" | "bool" | "seq" | "map")))
        {
            return self.fail(
                &span,
                "a policy takes no YAML tags",
                "remove the tag, or quote text that starts with `!`",
            );
        }
        let is_text = event.tag().is_some_and(|tag| tag.core_suffix() == Some("str"));
        let anchor = event.anchor_id();
        let value = match event {
            Event::Alias { anchor_id, .. } => {
                let Some(node) = self.anchors.get(&anchor_id).cloned() else {
                    return self.fail(&span, "this alias refers to itself", "write the value out");
                };
                self.charge(&node, &span, depth)?;
                return Some(node);
            }
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if !is_text => self.plain(&value, &span),
            Event::Scalar { value, .. } => Value::Text(value.into_owned()),
            Event::SequenceStart { .. } => {
                let mut items = Vec::new();
                loop {
                    match self.next()? {
                        (Event::SequenceEnd { .. }, _) => break,
                        (event, span) => items.push(self.node(event, span, depth + 1)?),
                    }
                }
                span.end = items.last().map_or(0, |item| item.span.end).max(span.end);
                Value::List(items)
            }
            Event::MappingStart { .. } => {
                let members = self.members(depth)?;
                span.end = members.last().map_or(0, |member| member.node.span.end).max(span.end);
                Value::Map(members)
            }
            _ => return self.fail(&span, "this is not valid YAML: a value is missing", "write the value out"),
        };
        let node = Node { span, value };
        if let Some(anchor) = anchor {
            self.charge(&node, &node.span, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Some(node)
    }

    fn members(&mut self, depth: usize) -> Option<Vec<Member>> {
        let (mut members, mut merged) = (Vec::new(), Vec::new());
        loop {
            let (event, key_span) = self.next()?;
            let (key, plain) = match event {
                Event::MappingEnd { .. } => break,
                Event::Scalar { value, style, .. } => (value.into_owned(), matches!(style, ScalarStyle::Plain { .. })),
                _ => return self.fail(&key_span, "a key must be text", "put it in quotes"),
            };
            let (event, span) = self.next()?;
            let node = self.node(event, span, depth + 1)?;
            if !(plain && key == "<<") {
                members.push(Member { key, key_span, node });
                continue;
            }
            for source in if let Value::List(items) = node.value { items } else { vec![node] } {
                let Value::Map(more) = source.value else {
                    return self.fail(&key_span, "`<<` merges objects only", "give it the alias of an object");
                };
                merged.extend(more);
            }
        }
        refuse_repeats(&members, self.report);
        if !merged.is_empty() {
            let mut taken: HashSet<String> = members.iter().map(|member| member.key.clone()).collect();
            members.extend(merged.into_iter().filter(|member| taken.insert(member.key.clone())));
        }
        Some(members)
    }

    /// Counts a copy of `node`, placed at `depth`, against the budget.
    fn charge(&mut self, node: &Node, at: &Span, depth: usize) -> Option<()> {
        self.copied += NODE_COST;
        if let Value::Text(text) | Value::Number(text) = &node.value {
            self.copied += text.len();
        }
        if self.copied > MAX_POLICY_BYTES || depth > MAX_DEPTH {
            return self.fail(
                at,
                "the YAML aliases expand past the size limit of a policy",
                "use fewer nested aliases",
            );
        }
        for member in node.members() {
            self.copied += member.key.len();
            self.charge(&member.node, at, depth + 1)?;
        }
        node.items().iter().try_for_each(|item| self.charge(item, at, depth + 1))
    }

    /// An unquoted value, by YAML's core schema.
    fn plain(&mut self, text: &str, span: &Span) -> Value {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => return Value::Null,
            "true" | "True" | "TRUE" => return Value::Bool(true),
            "false" | "False" | "FALSE" => return Value::Bool(false),
            _ => {}
        }
        let sign = if text.starts_with('-') { "-" } else { "" };
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return Value::Text(text.to_owned());
        }
        let digits = unsigned.replace('_', "");
        for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
            if let Some(number) = digits.strip_prefix(prefix).and_then(|rest| u64::from_str_radix(rest, radix).ok()) {
                return Value::Number(format!("{sign}{number}"));
            }
        }
        if digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            let message = format!("{} is octal to some YAML readers and decimal to others", quoted(text));
            self.report.error(span, message, "drop the leading zero, or put it in quotes");
        }
        let (mantissa, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let json = format!(
            "{sign}{}{}{fraction}{exponent}",
            Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0"),
            if fraction.is_empty() { "" } else { "." }
        );
        match Number::parse(&json) {
            Some(_) if mantissa != "." => Value::Number(json),
            _ => Value::Text(text.to_owned()),
        }
    }
}
