//! Equality as PolicyLayer has it: numbers by value, any other pair by how Go prints them.

use std::borrow::Cow;

use super::verdict::{Need, ROUNDING, Verdict};
use crate::call::Raw;
use crate::number::Number;
use crate::read::{Node, Value};

/// Deeper than any value in a policy.
const MAX_DEPTH: usize = 64;

/// A value in a policy.
#[derive(Debug)]
pub(crate) struct Literal {
    pub printed: String,
    pub number: Option<Number>,
    pub is_text: bool,
}

impl Literal {
    pub fn new(node: &Node) -> Literal {
        let json = node.to_json();
        let printed = match &node.value {
            // Go keeps a policy's whole numbers as integers, which never print with an exponent.
            Value::Number(text) if !text.contains(['.', 'e', 'E']) => text.clone(),
            _ => print(Raw(&json), 0).unwrap_or_default().into_owned(),
        };
        Literal { printed, number: Number::parse(&json), is_text: node.text().is_some() }
    }

    pub fn same(&self, other: &Literal) -> bool {
        self.printed == other.printed
            || self.number.as_ref().zip(other.number.as_ref()).is_some_and(|(a, b)| a.float == b.float)
    }
}

pub(super) fn one_of(value: Raw, literals: &[Literal]) -> Verdict {
    if let Some(number) = value.number() {
        return Need::Any.of(literals.iter().map(|literal| match &literal.number {
            Some(other) => {
                Verdict::from(number.compare(other).is_eq()).agreed((number.float == other.float).into(), ROUNDING)
            }
            None if number.printed() == literal.printed => Verdict::Yes,
            // Go prints a million as 1e+06, which would let it slip past a denial of "1000000".
            None if value.0 == literal.printed || number.float.to_string() == literal.printed => {
                Verdict::Unclear("it is a number where text is expected")
            }
            None => Verdict::No,
        }));
    }
    match print(value, 0) {
        Some(printed) => literals.iter().any(|literal| literal.printed == printed).into(),
        None => Verdict::Unclear("it is nested too deeply, or is not valid Unicode"),
    }
}

fn print(value: Raw<'_>, depth: usize) -> Option<Cow<'_, str>> {
    if depth > MAX_DEPTH {
        return None;
    }
    Some(match value.0.bytes().next()? {
        b'"' => value.text()?,
        b'n' => "<nil>".into(),
        b't' | b'f' => value.0.into(),
        b'[' => {
            let items = value.items()?.into_iter().map(|item| print(item, depth + 1));
            format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(" ")).into()
        }
        b'{' => {
            let mut members = value.members()?.0;
            members.sort_by(|one, other| one.0.cmp(&other.0));
            let pairs = members.iter().map(|(key, value)| Some(format!("{key}:{}", print(*value, depth + 1)?)));
            format!("map[{}]", pairs.collect::<Option<Vec<_>>>()?.join(" ")).into()
        }
        _ => value.number()?.printed().into(),
    })
}
