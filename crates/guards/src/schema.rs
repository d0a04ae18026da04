//! The schema guard: arguments that do not fit what the tool declares.

use toolbooth_policy::{ArgumentSchema, Call};

use crate::alarm::Alarm;

pub fn check(schema: &ArgumentSchema, call: &Call) -> Option<Alarm> {
    schema.check(call).map(|message| Alarm { message, key: String::new(), calls: Vec::new() })
}
