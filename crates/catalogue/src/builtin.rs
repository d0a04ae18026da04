//! The server `@builtin`, which stands for every client's own tools. Nothing launches it, and only its policy is stored.

use std::collections::HashMap;

use serde_json::json;
use toolbooth_risk::Trait::{EditsFiles, ReadsPrivateData, RunsFreeForm, SendsDataOut, TakesUntrustedText};
use toolbooth_risk::{Assessment, Category, Confidence, Trait};
use toolbooth_store::{GrantRow, Launch, ServerRow};

use crate::reserved::BUILTIN;
use crate::server::Server;
use crate::tools::Tool;

const TOOLS: [(&str, &str, Category, &[Trait]); 6] = [
    (
        "shell",
        "Runs a command in the agent's own shell.",
        Category::Execute,
        &[RunsFreeForm, ReadsPrivateData, SendsDataOut],
    ),
    ("read", "Reads a file.", Category::Read, &[ReadsPrivateData]),
    ("write", "Writes, edits, patches or deletes files.", Category::Write, &[EditsFiles]),
    ("search", "Finds files by name or by content.", Category::Read, &[ReadsPrivateData]),
    ("fetch", "Fetches a web page, or searches the web.", Category::Read, &[TakesUntrustedText, SendsDataOut]),
    (
        "other",
        "Everything else: plans, subagents, and the tools of servers that are not protected.",
        Category::Other,
        &[],
    ),
];

pub fn server() -> Server {
    let launch = Launch::of_client(Vec::new(), false, None);
    let row =
        ServerRow { id: BUILTIN.id.into(), name: BUILTIN.name.into(), policy: BUILTIN.id.into(), launch, created: 0 };
    let tools = TOOLS.into_iter().map(|(name, description, category, traits)| {
        let mut definition = json!({"name": name, "description": description});
        // The other arguments have another name in each client, so rules go by effects.
        if name == "shell" {
            definition["inputSchema"] = json!({"type": "object", "properties": {"command": {"type": "string"}}});
        }
        let assessment = Assessment::new(category, Confidence::High, Vec::new(), traits.iter().copied().collect());
        Tool::assessed(name.into(), definition.to_string(), name, assessment)
    });
    Server::new(row, &HashMap::new()).with_tools(tools.collect())
}

/// Every client that has hooks has one from the start.
pub fn grants() -> impl Iterator<Item = GrantRow> {
    toolbooth_hooks::Client::ALL.into_iter().map(|client| GrantRow {
        server: BUILTIN.id.into(),
        client: client.label().into(),
        policy: None,
        token_hash: None,
        created: 0,
    })
}
