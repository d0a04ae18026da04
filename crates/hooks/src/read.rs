//! Reads a hook's input. Whatever may be a call that is about to run is judged or blocked, and nothing else ever is.

use toolbooth_core::{json, text};

use crate::client::Client;
use crate::ending::{RESULT, ended};
use crate::event::{Event, Stage};
use crate::fields::Fields;
use crate::tools::{self, COMMAND};

/// In bytes.
pub const MAX_EVENT: usize = 32 << 20;
const LONGEST_NAME: usize = 512;

const TOOL: &str = "tool_name toolName";
const ARGUMENTS: &str = "tool_input toolArgs toolInput parameters";
/// In lower case, and without underscores.
const BEFORE: &str = "pretooluse beforetool toolcall preruncommand prereadcode prewritecode premcptooluse";
const AFTER: &str =
    "posttooluse posttoolusefailure aftertool toolresult postruncommand postreadcode postwritecode postmcptooluse";
/// These name a tool whose call has an event of its own too.
const ASIDES: &str = "permissionrequest permissiondenied notification";

#[derive(Debug, PartialEq)]
pub enum Heard {
    /// With `is_known`, it is of a kind whose denial the client reads.
    Event { event: Box<Event>, is_known: bool },
    /// It is not about a call, as the user's prompt is not.
    Nothing,
    /// It may be about a call that would run, and this is why it cannot be judged.
    Unreadable(Client, String),
}

/// `own_folder` is where the hook was started, and `project` the one that its environment names.
pub fn read(via: Client, input: &[u8], own_folder: Option<String>, project: Option<String>) -> Heard {
    let text = text::decode(input).map_or_else(|| String::from_utf8_lossy(input), |(text, _)| text.into());
    let fields = Fields::of(text.trim_start_matches('\u{feff}'));
    let client = sender(via, &fields);
    let nested = fields.object("preToolUse postToolUse tool_info");
    let call = if nested.is_whole { &nested } else { &fields };
    let given_name = fields.text("hook_event_name hookEventName agent_action_name hookName").unwrap_or_default();
    let name = given_name.replace('_', "").to_lowercase();
    let is_among = |names: &str| names.split(' ').any(|known| known == name);

    let is_after = is_among(AFTER) || name.is_empty() && (call.has(RESULT) || call.has("error"));
    let is_known = is_among(BEFORE) || name.is_empty() && client == Client::CopilotCli;
    let is_prompt = call.has("prompt user_prompt initialPrompt");
    let is_about_tool =
        call.has(TOOL) || call.has(ARGUMENTS) || call.has("preToolUse") || call.has(COMMAND) && !is_prompt;
    let is_past = name.starts_with("post") || name.starts_with("after") || is_among(ASIDES);
    // With no name and no prompt, input that is empty or cut may have been anything.
    let is_doubtful = name.is_empty() && !is_prompt && !fields.is_whole;
    if !(is_after || is_among(BEFORE) || is_about_tool && !is_past || is_doubtful) {
        return Heard::Nothing;
    }
    let unreadable = |cause: &str| if is_after { Heard::Nothing } else { Heard::Unreadable(client, cause.into()) };
    if !is_after && input.len() > MAX_EVENT {
        return unreadable(&format!("The call is larger than {} MiB. Do it in smaller parts.", MAX_EVENT >> 20));
    }
    if !is_after && !fields.is_whole {
        return unreadable("The hook's input is cut off, or is not a JSON object.");
    }
    let Some((tool, arguments)) = tool_of(client, &given_name, call) else {
        return unreadable("The hook's input names no tool.");
    };
    let checked = json::check_strictly(&arguments);
    let digest = if checked.is_ok() { json::digest(&arguments).to_string() } else { String::new() };
    let server = server_of(client, &tool, call, &Fields::of(&arguments));
    let stage = match checked {
        _ if is_after => Stage::After(ended(&name, call)),
        Err(error) => return unreadable(&format!("The call's arguments cannot be read: {error}.")),
        Ok(())
            if tools::policy_tool(tools::listed(client, &tool)) == "shell"
                && Fields::of(&arguments).get(COMMAND).is_none() =>
        {
            return unreadable("The call names no command.");
        }
        Ok(()) => Stage::Before(arguments),
    };
    let directory = call.text("cwd").or(fields.text("cwd"));
    // `cwd` follows the agent about, so it tells where the run began only if nothing else does.
    let began = match client {
        Client::ClaudeCode => project,
        Client::Codex | Client::Windsurf => own_folder.clone(),
        _ => root_of(&fields, directory.as_deref()),
    };
    let short = |names| fields.text(names).map(shortened);
    let event = Event {
        client,
        via,
        session: short("conversation_id session_id sessionId trajectory_id taskId"),
        process: None,
        began: began.or(directory.clone()).or(own_folder),
        directory,
        subagent: short("agent_id"),
        turn: short("prompt_id turn_id generation_id execution_id"),
        id: short("tool_use_id toolUseId toolCallId"),
        parent: short("parent_tool_use_id"),
        tool: shortened(tool),
        server: server.map(shortened),
        digest,
        stage,
    };
    Heard::Event { event: event.into(), is_known }
}

/// Cursor, VS Code and Copilot CLI also run the hooks in Claude Code's settings, and the last two share a folder.
fn sender(via: Client, fields: &Fields) -> Client {
    let is_named = fields.has("hook_event_name hookEventName");
    let is_copilots = fields.has("timestamp") && !fields.has("permission_mode");
    match via {
        Client::ClaudeCode if fields.has("cursor_version") => Client::Cursor,
        Client::ClaudeCode if !is_copilots => via,
        Client::ClaudeCode | Client::CopilotCli | Client::VsCode if is_named && fields.has("tool_use_id") => {
            Client::VsCode
        }
        Client::ClaudeCode | Client::VsCode if !is_named && fields.has("toolName") => Client::CopilotCli,
        Client::ClaudeCode => Client::CopilotCli,
        _ => via,
    }
}

/// The tool's name and its arguments.
fn tool_of(client: Client, event: &str, call: &Fields) -> Option<(String, String)> {
    if let Some(tool) = call.text("mcp_tool_name") {
        let server = call.text("mcp_server_name").unwrap_or_default();
        return Some((format!("mcp__{server}__{tool}"), as_object(call.get("mcp_tool_arguments"))));
    }
    if let Some(tool) = call.text(TOOL) {
        let arguments = tools::with_equivalent(&tool, as_object(call.get(ARGUMENTS)));
        return Some((tool, arguments));
    }
    // The event is named after the tool, and its members are the arguments.
    let tool = match client {
        Client::Windsurf => event.split_once('_')?.1,
        _ if call.has(COMMAND) && !event.is_empty() => event,
        _ => return None,
    };
    let members = call.members().filter(|(key, _)| client == Client::Windsurf || *key == "command");
    let arguments = members
        .filter(|(key, _)| *key != "cwd")
        .map(|(key, value)| (if key == "command_line" { "command" } else { key }, value));
    Some((tool.into(), json::object_of(arguments)))
}

/// Some clients give the object inside a string, and some tools take bare text.
fn as_object(given: Option<&str>) -> String {
    let Some(given) = given else { return "{}".into() };
    match json::string(given) {
        Some(inner) if Fields::of(&inner).is_whole => inner.trim().into(),
        _ if given.starts_with('{') => given.into(),
        _ => json::object_of([("input", given)]),
    }
}

/// For a tool of an MCP server, what the client calls that server.
fn server_of(client: Client, tool: &str, call: &Fields, arguments: &Fields) -> Option<String> {
    let before = |name: &str, mark| name.split_once(mark).map(|(server, _): (&str, _)| server.to_owned());
    if let Some(named) = call.object("mcp_server mcp_context").text("name server_name") {
        return Some(named);
    }
    match tool {
        "ReadMcpResourceTool" | "read_mcp_resource" | "use_mcp_tool" | "access_mcp_resource" => {
            arguments.text("server server_name")
        }
        _ if tools::listed(client, tool).is_some() => None,
        _ if tool.starts_with("MCP:") => Some(String::new()),
        _ if tool.starts_with("mcp__") => before(&tool["mcp__".len()..], "__"),
        _ if tool.starts_with("mcp_") => before(&tool["mcp_".len()..], "_"),
        _ => match client {
            Client::Opencode => before(tool, "_"),
            Client::CopilotCli => before(tool, "-"),
            Client::Cline => before(tool, "__"),
            _ => None,
        },
    }
}

/// Of an editor's folders, the one that the call is in, or else the first.
fn root_of(fields: &Fields, directory: Option<&str>) -> Option<String> {
    let roots: Vec<String> = serde_json::from_str(fields.get("workspace_roots workspaceRoots")?).ok()?;
    let holds_it =
        |root: &&String| directory.is_some_and(|directory| std::path::Path::new(directory).starts_with(root));
    roots.iter().find(holds_it).or(roots.first()).cloned()
}

fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(LONGEST_NAME));
    text
}
