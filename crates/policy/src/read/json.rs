//! JSON with comments and trailing commas, and nothing looser.

use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

pub(crate) use super::quote::string;
use super::tree::{MAX_DEPTH, Member, Node, Value, refuse_depth, refuse_repeats};
use crate::diagnostic::Report;

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(crate) fn read(text: &str, report: &mut Report) -> Option<Node> {
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &OPTIONS) {
        Ok(parsed) => convert(parsed.value?, 0, report),
        Err(error) => {
            let start = text.floor_char_boundary(error.range().start);
            let span = start..text.ceil_char_boundary(error.range().end).max(start);
            let curly = text.get(start..).is_some_and(|rest| rest.starts_with(['“', '”', '‘', '’']));
            let help = match error.kind() {
                _ if curly => "replace the curly quotes with straight ones (\")",
                ParseErrorKind::UnterminatedArray | ParseErrorKind::UnterminatedObject => {
                    "add the closing bracket; the file may have been cut short"
                }
                ParseErrorKind::ExpectedComma => "add a comma",
                ParseErrorKind::String(_) => r"close the quotes, and write each backslash twice (\\)",
                ParseErrorKind::MultipleRootJsonValues => "remove what follows the policy's last brace",
                _ => "keys and text take double quotes, commas separate entries, and comments start with //",
            };
            report.error(&span, format!("this is not valid JSON: {}", error.kind().to_string().to_lowercase()), help);
            None
        }
    }
}

fn convert(value: ast::Value, depth: usize, report: &mut Report) -> Option<Node> {
    let span = value.start()..value.end();
    if depth > MAX_DEPTH {
        refuse_depth(&span, report);
        return None;
    }
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(literal) => Value::Bool(literal.value),
        ast::Value::NumberLit(literal) => Value::Number(literal.value.to_owned()),
        ast::Value::StringLit(literal) => Value::Text(literal.value.into_owned()),
        ast::Value::Array(array) => {
            Value::List(array.elements.into_iter().map(|item| convert(item, depth + 1, report)).collect::<Option<_>>()?)
        }
        ast::Value::Object(object) => {
            let mut members = Vec::new();
            for property in object.properties {
                let key_span = property.name.start()..property.name.end();
                let node = convert(property.value, depth + 1, report)?;
                members.push(Member { key: property.name.into_string(), key_span, node });
            }
            refuse_repeats(&members, report);
            Value::Map(members)
        }
    };
    Some(Node { span, value })
}

/// Whether valid JSON text holds a comment: outside its strings, nothing else has a slash.
pub(crate) fn has_comments(text: &str) -> bool {
    let (mut chars, mut in_string) = (text.chars(), false);
    while let Some(c) = chars.next() {
        match c {
            '"' => in_string = !in_string,
            '\\' => drop(chars.next()),
            '/' if !in_string => return true,
            _ => {}
        }
    }
    false
}
