//! Reads YAML's first document. Aliases are not followed, so a small file stays small.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarKind, StructureStyle};

use super::node::{Layout, MAX_DEPTH, Member, Mistake, Node, Value, too_deep};

type Events<'a> = dyn Iterator<Item = Result<(Event<'a>, Range<usize>), Mistake>> + 'a;

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let mut events = Parser::new_from_str(text).map(|next| match next {
        Ok((event, span)) => Ok((event, span.byte_range().unwrap_or_default())),
        Err(error) => {
            let at = text.char_indices().nth(error.marker().index()).map_or(text.len(), |(at, _)| at);
            let is_star = text.get(at..).is_some_and(|rest| rest.starts_with('*'));
            let cause = is_star.then(|| "text that starts with * needs quotes around it".into());
            Err(Mistake(at, cause.unwrap_or_else(|| error.info())))
        }
    });
    let root = node(&mut events, text, 0)?;
    match (root, node(&mut events, text, 0)?) {
        (_, Some(second)) => Err(Mistake(second.span.start, "a second document starts".into())),
        (root, None) => Ok(root.unwrap_or_else(Node::empty)),
    }
}

fn node<'a>(events: &mut Events<'a>, text: &str, depth: usize) -> Result<Option<Node>, Mistake> {
    Ok(node_or_end(events, text, depth)?.ok())
}

/// The next node, or else where the list or map around it ends.
fn node_or_end<'a>(events: &mut Events<'a>, text: &str, depth: usize) -> Result<Result<Node, usize>, Mistake> {
    while let Some((event, span)) = events.next().transpose()? {
        let (is_map, style, marked) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let movable = !matches!(style.kind(), ScalarKind::Literal | ScalarKind::Folded);
                let layout = if movable && anchor_id == 0 && tag.is_none() { Layout::Inline } else { Layout::Fixed };
                let is_null = style.is_plain() && ["", "~", "null"].contains(&&*value);
                let value = if is_null { Value::Literal("null".into()) } else { Value::Text(value.into()) };
                return Ok(Ok(Node { span, value, layout }));
            }
            Event::Alias { .. } => {
                let value = Value::Literal(text.get(span.clone()).unwrap_or_default().into());
                return Ok(Ok(Node { span, value, layout: Layout::Fixed }));
            }
            Event::SequenceStart { style, anchor_id, tag, .. } => (false, style, anchor_id != 0 || tag.is_some()),
            Event::MappingStart { style, anchor_id, tag, .. } => (true, style, anchor_id != 0 || tag.is_some()),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(Err(span.end)),
            _ => continue,
        };
        if depth > MAX_DEPTH {
            return Err(too_deep(span.start));
        }
        let mut children = Vec::new();
        let closing = loop {
            match node_or_end(events, text, depth + 1)? {
                Ok(child) => children.push(child),
                Err(end) => break end,
            }
        };
        // A block's end event lies where the next thing starts, past blank lines and comments.
        let (layout, end) = match style {
            StructureStyle::Flow => (Layout::Inline, closing),
            _ => (Layout::Lines, children.last().map_or(span.start, |last| last.span.end)),
        };
        let value = if is_map { Value::Map(pairs(children)) } else { Value::List(children) };
        return Ok(Ok(Node { span: span.start..end, value, layout: if marked { Layout::Fixed } else { layout } }));
    }
    Ok(Err(text.len()))
}

fn pairs(children: Vec<Node>) -> Vec<Member> {
    let mut children = children.into_iter();
    let pair = || {
        let (key, node) = (children.next()?, children.next()?);
        Some(Member { key: key.scalar().unwrap_or_default().into(), key_span: key.span, node })
    };
    std::iter::from_fn(pair).collect()
}
