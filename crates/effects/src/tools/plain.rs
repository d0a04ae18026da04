//! Calls that have no effect to read, told in one pass over their text. Most calls to most tools are of this kind.

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::definition::{Role, Tool};
use crate::mention::is_command_key;

/// The names of the arguments that are given, if none could be a path, a URL or anything else with an effect.
pub fn arguments(tool: &Tool, text: &str) -> Option<Vec<String>> {
    if tool.needs_disk() || tool.is_named_for_sql || tool.is_hosted {
        return None;
    }
    let mut parser = serde_json::Deserializer::from_str(text);
    let names = parser.deserialize_map(Plain(tool)).ok()?;
    parser.end().ok().map(|()| names)
}

struct Plain<'a>(&'a Tool);

impl<'de> Visitor<'de> for Plain<'_> {
    type Value = Vec<String>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Vec<String>, A::Error> {
        let mut names = Vec::new();
        while let Some((key, value)) = object.next_entry::<&str, &RawValue>()? {
            let is_plain = match self.0.declared_role(key) {
                Some(Role::Content) => true,
                // A path or a URL has a slash, which an escape may spell.
                Some(Role::Other) => !value.get().contains(['/', '\\']),
                _ => false,
            };
            if !is_plain || value.get().starts_with(['[', '{']) || is_command_key(key) {
                return Err(A::Error::custom("it may have an effect"));
            }
            names.extend((value.get() != "null").then(|| key.to_owned()));
        }
        Ok(names)
    }
}
