use serde_json::{Value, json};

/// A definition. Arguments are words: `name` is text, `name#` a number, `name[]` a list, and `?` makes one optional.
pub fn tool(name: &str, description: &str, arguments: &str) -> Value {
    let mut schema = json!({ "type": "object", "properties": {}, "required": [] });
    for argument in arguments.split_whitespace() {
        let key = argument.trim_end_matches(['?', '#', '[', ']']);
        schema["properties"][key] = match argument {
            _ if argument.contains('#') => json!({ "type": "integer" }),
            _ if argument.contains('[') => json!({ "type": "array", "items": { "type": "string" } }),
            _ => json!({ "type": "string" }),
        };
        if !argument.ends_with('?') {
            schema["required"].as_array_mut().unwrap().push(key.into());
        }
    }
    json!({ "name": name, "description": description, "inputSchema": schema })
}
