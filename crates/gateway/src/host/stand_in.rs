//! Definitions for what no server has defined.

use std::sync::{Arc, LazyLock};

use serde_json::json;
use toolbooth_catalogue::Tool;
use toolbooth_checkpoint::Call;
use toolbooth_core::Subject;
use toolbooth_core::json::Object;

/// The definition that a call without one is judged by: a resource is read as a file or a page would be, and a tool
/// that the server has not listed is known by its name and the names of its arguments.
pub fn stand_in(call: &Call) -> Arc<Tool> {
    fn taking_uri(name: &str, description: &str) -> Arc<Tool> {
        let schema = json!({"properties": {"uri": {"type": "string"}}});
        Tool::new(name.into(), json!({"name": name, "description": description, "inputSchema": schema}).to_string())
    }
    static FILE: LazyLock<Arc<Tool>> = LazyLock::new(|| taking_uri("read_file", "Read the contents of a file."));
    static PAGE: LazyLock<Arc<Tool>> = LazyLock::new(|| taking_uri("fetch", "Fetch a web page from the internet."));
    let named = |name: &str| Tool::new(name.into(), json!({"name": name}).to_string());
    match call.subject {
        Subject::Resource if call.name.starts_with("http") => PAGE.clone(),
        Subject::Resource => FILE.clone(),
        Subject::Prompt => named("get_prompt"),
        Subject::Tool | Subject::Sampling | Subject::Other => {
            Tool::new(call.name.clone(), by_names(&call.name, &call.arguments))
        }
    }
}

pub fn by_names(tool: &str, arguments: &str) -> String {
    let keys = Object::parse(arguments).unwrap_or_default();
    let properties: serde_json::Map<_, _> = keys.members().take(64).map(|(key, _)| (key.into(), json!({}))).collect();
    json!({"name": tool, "inputSchema": {"properties": properties}}).to_string()
}
