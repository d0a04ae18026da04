//! What a condition asks of one value. Every operator can also answer that it cannot tell, which
//! counts against the call.

pub(crate) mod equal;
pub(crate) mod host;
mod options;
pub(crate) mod path;
pub(crate) mod pattern;
pub(crate) mod shell;
pub(crate) mod sql;
mod verdict;

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::call::{Found, NO_LIST, Raw};
use crate::number::Number;
use equal::Literal;
use verdict::ROUNDING;
pub(crate) use verdict::{Need, Verdict};

#[derive(Debug)]
pub(crate) enum Test {
    /// `eq` and `in`.
    OneOf(Vec<Literal>),
    /// `neq` and `not_in`.
    NoneOf(Vec<Literal>),
    Compare {
        bound: Number,
        side: Ordering,
        or_equal: bool,
    },
    Regex(pattern::Pattern),
    Contains(Literal),
    Exists(bool),
    Path(path::PathTest),
    Host(Vec<host::HostPattern>),
    Sql(Vec<sql::SqlKind>),
    Command(Vec<Vec<String>>),
}

/// How much SQL or shell a condition reads of one argument, however many items it is spread over.
/// It is counted for each condition afresh, so that no rule's verdict depends on the rules before it.
pub(crate) const MAX_PARSED_BYTES: usize = 64 * 1024;
/// What even the shortest item counts.
pub(crate) const MIN_PARSE_COST: usize = 64;
const MAX_PATHS: usize = 4096;

type Reading<T> = Result<Vec<T>, &'static str>;

/// What the parsers made of a call's texts, so that each is parsed once however many conditions ask.
#[derive(Default)]
pub(crate) struct Readings {
    sql: HashMap<String, Reading<sql::SqlKind>>,
    shell: HashMap<String, Reading<Vec<String>>>,
}

impl Test {
    /// Takes one more item out of `room`, which starts at [`MAX_PARSED_BYTES`]. False if it does not fit.
    pub fn has_room(&self, found: Found, room: &mut usize) -> bool {
        let cost = match (self, found) {
            (Test::Path(_), _) => MAX_PARSED_BYTES / MAX_PATHS,
            (Test::Sql(_) | Test::Command(_), Found::Value(value)) => value.0.len().max(MIN_PARSE_COST),
            _ => 0,
        };
        room.checked_sub(cost).map(|left| *room = left).is_some()
    }

    pub fn judge(&self, found: Found, need: Need, files: &path::Files, readings: &mut Readings) -> Verdict {
        let value = match found {
            Found::Value(value) => value,
            Found::Absent => return matches!(self, Test::Exists(false)).into(),
            Found::Unclear(why) => return Verdict::Unclear(why),
        };
        let as_text = |judge: &mut dyn FnMut(&str) -> Verdict| match value.text() {
            Some(text) => judge(&text),
            None => Verdict::Unclear("it is not text"),
        };
        match self {
            Test::Exists(wanted) => ((value.0 != "null") == *wanted).into(),
            Test::OneOf(literals) => equal::one_of(value, literals),
            Test::NoneOf(literals) => match equal::one_of(value, literals) {
                Verdict::Yes => Verdict::No,
                Verdict::No => Verdict::Yes,
                unclear => unclear,
            },
            Test::Compare { bound, side, or_equal } => {
                let Some(number) = value.number() else { return Verdict::Unclear("it is not a number") };
                let holds = |order: Ordering| Verdict::from(order == *side || (*or_equal && order.is_eq()));
                let rounded = number.float.partial_cmp(&bound.float).map_or(Verdict::No, holds);
                holds(number.compare(bound)).agreed(rounded, ROUNDING)
            }
            Test::Contains(literal) => contains(value, literal),
            Test::Regex(pattern) => as_text(&mut |text| pattern.judge(text)),
            Test::Path(test) => as_text(&mut |text| test.judge(text, files)),
            Test::Host(patterns) => as_text(&mut |text| host::judge(text, patterns)),
            Test::Sql(listed) => {
                as_text(&mut |text| match readings.sql.entry(text.into()).or_insert_with(|| sql::sql_kinds(text)) {
                    Ok(kinds) => need.of(kinds.iter().map(|kind| listed.contains(kind).into())),
                    Err(why) => Verdict::Unclear(why),
                })
            }
            Test::Command(listed) => as_text(&mut |text| match readings
                .shell
                .entry(text.into())
                .or_insert_with(|| toolbooth_effects::shell_commands(text))
            {
                Ok(commands) => need.of(commands.iter().map(|words| shell::judge(words, listed))),
                Err(why) => Verdict::Unclear(why),
            }),
        }
    }
}

fn contains(value: Raw, literal: &Literal) -> Verdict {
    if let Some(items) = value.items() {
        return Need::Any.of(items.into_iter().map(|item| equal::one_of(item, std::slice::from_ref(literal))));
    }
    match value.text() {
        Some(text) if literal.is_text => text.contains(&literal.printed).into(),
        _ if literal.is_text => Verdict::Unclear("it is neither text nor a list that can be read"),
        _ => Verdict::Unclear(NO_LIST),
    }
}
