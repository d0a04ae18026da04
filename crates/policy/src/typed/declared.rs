//! What a tool's input schema says that an argument holds.

use serde_json::Value;

/// A schema may refer to itself.
const MAX_STEPS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Number,
    Boolean,
    Text,
    Unknown,
}

/// The schemas that the argument at `path`, such as `args.files.*.size`, may follow, leaving out `null`.
fn variants<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    let names: Vec<&str> = path.strip_prefix("args.").unwrap_or(path).split('.').collect();
    let (mut open, mut found) = (vec![(root, 0)], Vec::new());
    for _ in 0..MAX_STEPS {
        let Some((schema, depth)) = open.pop() else { return found };
        let referred = schema.get("$ref").and_then(|target| root.pointer(target.as_str()?.strip_prefix('#')?));
        let unions = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema.get(key)?.as_array()).flatten();
        let others: Vec<_> = referred.into_iter().chain(unions).map(|other| (other, depth)).collect();
        match names.get(depth) {
            Some(&"*") => open.extend(schema.get("items").map(|inner| (inner, depth + 1))),
            Some(name) => {
                open.extend(schema.get("properties").and_then(|all| all.get(name)).map(|inner| (inner, depth + 1)))
            }
            None if others.is_empty() && schema["type"] != "null" => found.push(schema),
            None => {}
        }
        open.extend(others);
    }
    Vec::new()
}

pub(crate) fn kind(root: &Value, path: &str) -> Kind {
    let types = variants(root, path).into_iter().flat_map(|schema| match &schema["type"] {
        Value::Array(types) => types.as_slice(),
        one => std::slice::from_ref(one),
    });
    let kinds = types.filter(|name| *name != "null").map(|name| match name.as_str() {
        Some("number" | "integer") => Kind::Number,
        Some("boolean") => Kind::Boolean,
        Some("string") => Kind::Text,
        _ => Kind::Unknown,
    });
    kinds.reduce(|one, other| if one == other { one } else { Kind::Unknown }).unwrap_or(Kind::Unknown)
}

/// The only texts that the argument can be, if its schema lists them.
pub(crate) fn choices<'a>(root: &'a Value, path: &str) -> Option<Vec<&'a str>> {
    let lists: Option<Vec<_>> = variants(root, path).into_iter().map(|schema| schema.get("enum")?.as_array()).collect();
    let listed = lists.filter(|lists| !lists.is_empty())?.into_iter().flatten();
    listed.filter(|choice| !choice.is_null()).map(Value::as_str).collect()
}
