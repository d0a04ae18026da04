//! Reads TOML. Its parser bounds the depth.

use toml_edit::{Item, TableLike};

use super::{Layout, Member, Mistake, Node, Value};

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let document = toml_edit::Document::parse(text)
        .map_err(|error| Mistake(error.span().unwrap_or_default().start, error.message().into()))?;
    Ok(item(document.as_item(), text))
}

fn item(item: &Item, text: &str) -> Node {
    let in_lines = |span: Option<_>, value| Node { span: span.unwrap_or_default(), value, layout: Layout::Lines };
    let table = |table: &toml_edit::Table| in_lines(table.span(), members(table, text));
    match item {
        Item::Value(inner) => value(inner, text),
        Item::Table(inner) => table(inner),
        Item::ArrayOfTables(tables) => in_lines(tables.span(), Value::List(tables.iter().map(table).collect())),
        Item::None => Node::empty(),
    }
}

fn value(inner: &toml_edit::Value, text: &str) -> Node {
    let span = inner.span().unwrap_or_default();
    let value = match inner {
        toml_edit::Value::String(string) => Value::Text(string.value().clone()),
        toml_edit::Value::Array(items) => Value::List(items.iter().map(|item| value(item, text)).collect()),
        toml_edit::Value::InlineTable(table) => members(table, text),
        _ => Value::Literal(text.get(span.clone()).unwrap_or_default().into()),
    };
    Node { span, value, layout: Layout::Inline }
}

fn members(table: &dyn TableLike, text: &str) -> Value {
    let member = |(key, inner): (&str, &Item)| Member {
        key: key.into(),
        key_span: table.key(key).and_then(toml_edit::Key::span).unwrap_or_default(),
        node: item(inner, text),
    };
    Value::Map(table.iter().map(member).collect())
}
