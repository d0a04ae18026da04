//! Arguments as a tree of bounded size. A value takes many times the memory of its text.

use std::borrow::Cow;
use std::cell::Cell;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

const MAX_VALUES: usize = 50_000;
/// Further numbers in a list are data, such as a vector, and are left out.
const LISTED_NUMBERS: usize = 16;

/// Nothing if the text is not JSON, or holds too much.
pub fn parse(text: &str) -> Option<Value> {
    let text = without_long_numbers(if text.trim().is_empty() { "{}" } else { text });
    let mut parser = serde_json::Deserializer::from_str(&text);
    let value = Room(&Cell::new(MAX_VALUES)).deserialize(&mut parser).ok()?;
    parser.end().ok().map(|()| value)
}

/// Cuts the middle out of each very long run of numbers, which is much quicker than parsing it.
fn without_long_numbers(text: &str) -> Cow<'_, str> {
    let (bytes, mut kept, mut from) = (text.as_bytes(), String::new(), 0);
    let (mut at, mut is_inside, mut first, mut last, mut commas) = (0, false, 0, 0, 0);
    while at < bytes.len() && bytes.len() > 2 * MAX_VALUES {
        match bytes[at] {
            b'\\' => at += 1,
            b',' if !is_inside => (first, last, commas) = (if commas == 0 { at } else { first }, at, commas + 1),
            b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E' | b' ' | b'\n' | b'\r' | b'\t' => {}
            byte => {
                if commas > MAX_VALUES {
                    kept.push_str(&text[from..first]);
                    from = last;
                }
                (is_inside, commas) = (is_inside != (byte == b'"'), 0);
            }
        }
        at += 1;
    }
    if from == 0 { text.into() } else { (kept + &text[from..]).into() }
}

/// How many more values may be kept.
#[derive(Clone, Copy)]
struct Room<'a>(&'a Cell<usize>);

impl Room<'_> {
    fn take<E: Error>(self, values: usize) -> Result<(), E> {
        self.0.set(self.0.get().checked_sub(values).ok_or_else(|| E::custom("too many values"))?);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Room<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident: $kind:ty),*) => {$(
        fn $visit<E>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Room<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let (mut items, mut length) = (Vec::new(), 0);
        while let Some(item) = list.next_element_seed(self)? {
            length += 1;
            if length <= LISTED_NUMBERS || !item.is_number() {
                // Each item keeps its index.
                self.take(length - items.len())?;
                items.resize(length - 1, Value::Null);
                items.push(item);
            }
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = object.next_key()? {
            self.take(1)?;
            fields.insert(key, object.next_value_seed(self)?);
        }
        Ok(fields.into())
    }
}
