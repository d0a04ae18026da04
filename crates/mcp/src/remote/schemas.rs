//! Which arguments of which tools the stateless era wants repeated as headers. A client on stdio does not do that
//! itself, so the lists of tools are read as they pass.

use std::collections::HashMap;

use reqwest::header::HeaderName;
use serde_json::Value;
use toolbooth_core::json::{self, Object};

/// How the name of a header that repeats an argument starts.
pub const PARAM: &str = "mcp-param-";
const MARK: &str = "x-mcp-header";
const MAX_TOOLS: usize = 50_000;

#[derive(Default)]
pub struct Schemas {
    /// By the digest of each tool's name, which may be of any length.
    tools: HashMap<blake3::Hash, Vec<Marked>>,
    /// We have asked for the whole list since it last changed.
    pub fetched: bool,
}

#[derive(Debug, PartialEq)]
pub struct Marked {
    pub path: Vec<String>,
    pub header: HeaderName,
}

impl Schemas {
    /// Whether fetching the list would tell nothing new about this tool.
    pub fn is_settled(&self, tool: &str) -> bool {
        self.fetched || self.tools.contains_key(&blake3::hash(tool.as_bytes()))
    }

    pub fn marked(&self, tool: &str) -> &[Marked] {
        self.tools.get(&blake3::hash(tool.as_bytes())).map_or(&[], Vec::as_slice)
    }

    /// Reads one page of tools. If some have invalid marks, which the protocol says to drop them for, returns their
    /// names and the page without them.
    pub fn learn(&mut self, page: &str) -> Option<(Vec<String>, String)> {
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for text in json::items(page)? {
            let tool = Object::parse(text).unwrap_or_default();
            let name = tool.string("name").unwrap_or_default();
            let Some(marked) = marks(tool.get("inputSchema").unwrap_or("{}")) else {
                dropped.push(format!("{:.80}", json::quote(&name)));
                continue;
            };
            if self.tools.len() == MAX_TOOLS {
                *self = Self::default();
            }
            self.tools.insert(blake3::hash(name.as_bytes()), marked);
            kept.push(text);
        }
        (!dropped.is_empty()).then(|| (dropped, format!("[{}]", kept.join(","))))
    }
}

/// The arguments that an input schema wants repeated as headers. Nothing if a mark is invalid.
pub fn marks(schema: &str) -> Option<Vec<Marked>> {
    let mut found = Vec::new();
    if schema.contains(MARK) {
        // Parsing bounds the depth, and so the recursion.
        gather(&serde_json::from_str(schema).ok()?, Some(Vec::new()), &mut found)?;
    }
    Some(found)
}

/// `path` is absent once the way to this schema has led through anything but `properties`.
fn gather(schema: &Value, path: Option<Vec<String>>, found: &mut Vec<Marked>) -> Option<()> {
    if let Some(schemas) = schema.as_array() {
        return schemas.iter().try_for_each(|schema| gather(schema, None, found));
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            MARK => {
                let name = value.as_str().filter(|name| !name.is_empty() && is_scalar(&schema["type"]))?;
                let header = HeaderName::try_from(format!("{PARAM}{name}")).ok()?;
                let path = path.clone().filter(|path| !path.is_empty() && found.iter().all(|m| m.header != header))?;
                found.push(Marked { path, header });
            }
            "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
                for (name, inner) in value.as_object().into_iter().flatten() {
                    let way = path.as_ref().filter(|_| keyword == "properties");
                    gather(inner, way.map(|way| way.iter().chain([name]).cloned().collect()), found)?;
                }
            }
            "const" | "default" | "enum" | "examples" => {}
            _ => gather(value, None, found)?,
        }
    }
    Some(())
}

fn is_scalar(kind: &Value) -> bool {
    match kind {
        Value::Array(kinds) => kinds.iter().all(|kind| kind == "null" || is_scalar(kind)),
        kind => matches!(kind.as_str(), Some("string" | "integer" | "boolean")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_mark_counts_only_on_a_scalar_reached_through_properties() {
        let marked = |kind: &str, name: &str| json!({"type": kind, MARK: name});
        let nested =
            json!({"properties": {"a": {"properties": {"b": marked("integer", "B")}}, MARK: {"default": {MARK: 1}}}});
        let wanted = Marked { path: vec!["a".into(), "b".into()], header: HeaderName::from_static("mcp-param-b") };
        assert_eq!(marks(&nested.to_string()), Some(vec![wanted]));
        for invalid in [
            marked("string", "Root"),
            json!({"properties": {"a": marked("number", "A")}}),
            json!({"properties": {"a": marked("string", "")}}),
            json!({"properties": {"a": marked("string", "A: B")}}),
            json!({"properties": {"a": marked("string", "Same"), "b": marked("string", "same")}}),
            json!({"properties": {"a": {"items": marked("string", "A")}}}),
            json!({"anyOf": [{"properties": {"a": marked("string", "A")}}]}),
        ] {
            assert_eq!(marks(&invalid.to_string()), None, "{invalid}");
        }
    }
}
