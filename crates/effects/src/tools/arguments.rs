//! A call's values, each with its role.

use std::collections::HashMap;

use serde_json::Value;

use super::definition::{Role, Tool};

const MAX_DEPTH: usize = 24;
const LONGEST_KEY: usize = 200;

/// A string, number or truth value among the arguments.
pub struct Given<'a> {
    pub pointer: String,
    /// The argument that it is, or is in.
    pub top: &'a str,
    pub key: &'a str,
    pub role: Role,
    pub value: &'a Value,
    pub is_listed: bool,
}

impl Given<'_> {
    pub fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }

    pub fn plain(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), Into::into)
    }
}

pub struct Arguments<'a> {
    pub tool: &'a Tool,
    pub given: Vec<Given<'a>>,
    roles: HashMap<&'a str, Role>,
    pub is_whole: bool,
}

impl<'a> Arguments<'a> {
    pub fn new(tool: &'a Tool, value: &'a Value) -> Self {
        let mut arguments = Self { tool, given: Vec::new(), roles: HashMap::new(), is_whole: true };
        arguments
            .gather(Given { pointer: String::new(), top: "", key: "", role: Role::Other, value, is_listed: false }, 0);
        arguments
    }

    fn gather(&mut self, at: Given<'a>, depth: usize) {
        match at.value {
            Value::Null => {}
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => self.is_whole = false,
            // A vector of numbers holds nothing to judge.
            Value::Array(items)
                if items.first().is_some_and(Value::is_number) && items.iter().all(Value::is_number) => {}
            Value::Array(items) => {
                for (index, value) in items.iter().enumerate() {
                    self.gather(
                        Given { pointer: format!("{}/{index}", at.pointer), value, is_listed: true, ..at },
                        depth + 1,
                    );
                }
            }
            Value::Object(fields) => {
                for (key, value) in fields {
                    self.is_whole &= key.len() <= LONGEST_KEY;
                    let key = &key[..key.floor_char_boundary(LONGEST_KEY)];
                    let role = match at.role {
                        Role::Variables | Role::To | Role::Cc | Role::Bcc => at.role,
                        _ => *self.roles.entry(key).or_insert_with(|| self.tool.role(key)),
                    };
                    let pointer = format!("{}/{}", at.pointer, key.replace('~', "~0").replace('/', "~1"));
                    self.gather(
                        Given {
                            pointer,
                            top: if depth == 0 { key } else { at.top },
                            key,
                            role,
                            value,
                            is_listed: false,
                        },
                        depth + 1,
                    );
                }
            }
            _ => self.given.push(at),
        }
    }

    pub fn all(&self, role: Role) -> impl Iterator<Item = &Given<'a>> {
        self.given.iter().filter(move |given| given.role == role && !given.value.is_boolean())
    }

    pub fn first(&self, role: Role) -> Option<&str> {
        self.all(role).map(Given::text).find(|text| !text.is_empty())
    }

    pub fn is_on(&self, keys: &str) -> bool {
        self.given.iter().any(|given| {
            *given.value == Value::Bool(true)
                && crate::names::among(&given.key.to_lowercase().replace(['_', '-'], ""), keys)
        })
    }
}
