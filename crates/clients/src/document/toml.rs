//! Reads TOML. Its parser bounds the depth.

use toml_edit::{Item, TableLike};

use super::node::{Layout, Member, Mistake, Node, Value};

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let at = error.span().unwrap_or_default().start;
        Mistake(
            at,
            in_plain_words(error.message(), text.get(..at).unwrap_or_default(), text.get(at..).unwrap_or_default()),
        )
    })?;
    Ok(item(document.as_item(), text))
}

/// The parser takes a bare word for a misspelt number, date or boolean, and complains of that.
fn in_plain_words(message: &str, before: &str, after: &str) -> String {
    let value = before.rsplit('\n').next().and_then(|line| line.split_once('=')).map(|(_, value)| value);
    let start = value.and_then(|value| value.rsplit(['=', '[', ',']).next()).map(str::trim_start);
    let is_word = |letter: char| letter.is_alphanumeric() || "/~@.-".contains(letter);
    if start.is_some_and(|start| start.chars().chain(after.chars().take(1)).all(is_word)) && !after.is_empty() {
        r#"this value has no quotes. Put text in double quotes, as in command = "npx""#.into()
    } else if message.contains("escape") || message.contains("unicode") {
        r"a backslash in double quotes starts an escape. Write it twice (\\), or put the text in single quotes".into()
    } else {
        message.into()
    }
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
