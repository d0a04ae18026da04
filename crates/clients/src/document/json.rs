//! Reads JSON, with comments and trailing commas.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, ast, parse_to_ast};

use super::mistakes::is_odd_space;
use super::node::{Layout, MAX_DEPTH, Member, Mistake, Node, Value, too_deep};

/// What the most lenient client accepts. A file that its client cannot read should be reported, not edited.
const JSONC: ParseOptions = ParseOptions {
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

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let text = without_lone_surrogates(text);
    let parsed = parse_to_ast(&text, &CollectOptions::default(), &JSONC)
        .map_err(|error| Mistake(error.range().start, error.kind().to_string().to_lowercase()))?;
    if let Some(at) = odd_space(&text) {
        return Err(Mistake(at, "this is not a plain space".into()));
    }
    parsed.value.map_or(Ok(Node::empty()), |value| node(&value, &text, 0))
}

/// The parser takes any Unicode space between tokens, and the clients' parsers do not.
fn odd_space(text: &str) -> Option<usize> {
    text.contains(is_odd_space).then_some(())?;
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut end = 0;
    loop {
        let is_last = scanner.scan().ok()?.is_none();
        let gap = text.get(end..if is_last { text.len() } else { scanner.token_start() })?;
        match gap.find(is_odd_space) {
            None if !is_last => end = scanner.token_end(),
            found => return found.map(|at| end + at),
        }
    }
}

fn node(value: &ast::Value, text: &str, depth: usize) -> Result<Node, Mistake> {
    let span = value.start()..value.end();
    if depth > MAX_DEPTH {
        return Err(too_deep(span.start));
    }
    let member = |property: &ast::ObjectProp| {
        Ok(Member {
            key: property.name.as_str().into(),
            key_span: property.name.start()..property.name.end(),
            node: node(&property.value, text, depth + 1)?,
        })
    };
    let value = match value {
        ast::Value::StringLit(string) => Value::Text(string.value.to_string()),
        ast::Value::Object(object) => Value::Map(object.properties.iter().map(member).collect::<Result<_, _>>()?),
        ast::Value::Array(array) => {
            Value::List(array.elements.iter().map(|item| node(item, text, depth + 1)).collect::<Result<_, _>>()?)
        }
        _ => Value::Literal(text.get(span.clone()).unwrap_or_default().into()),
    };
    Ok(Node { span, value, layout: Layout::Inline })
}

/// JavaScript writes half an emoji when it cuts a string short, and reads it back. Offsets stay the same.
fn without_lone_surrogates(text: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = text.to_owned();
    let mut next = 0;
    for (at, _) in text.match_indices('\\') {
        if at < next {
            continue;
        }
        next = match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at + 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.replace_range(at..at + 6, "\\uFFFD");
                at + 6
            }
            _ => at + 2,
        };
    }
    mended
}
