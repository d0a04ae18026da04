//! What each client's tools do.

use toolbooth_core::json;
use toolbooth_effects::Builtin::{
    self, Cmd, Delete, Fetch, List, Other, Patch, PowerShell, Read, Search, Shell, Write,
};

use crate::client::Client;
use crate::fields::Fields;

/// The arguments that a shell line comes in.
pub(crate) const COMMAND: &str = "command commands cmd command_line equivalent_command";
const PATCH: &str = "*** Begin Patch";

/// `Other` is for tools that touch nothing by themselves: plans, questions, waiting, and subagents, whose own calls
/// come here too.
fn table(client: Client) -> &'static [(Builtin, &'static str)] {
    match client {
        Client::ClaudeCode => &[
            (Shell, "Bash"),
            (PowerShell, "PowerShell"),
            (Read, "Read NotebookRead"),
            (Write, "Write Edit MultiEdit NotebookEdit"),
            (Search, "Grep"),
            (List, "Glob LS"),
            (Fetch, "WebFetch WebSearch"),
            (
                Other,
                "Agent Task TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell \
                 AskUserQuestion EnterPlanMode ExitPlanMode Skill SlashCommand ToolSearch SendMessage StructuredOutput \
                 Workflow ListAgents ReportFindings ScheduleWakeup CronCreate CronDelete CronList",
            ),
        ],
        Client::Codex => &[
            (Shell, "Bash"),
            (Read, "view_image"),
            (Patch, "apply_patch"),
            (Fetch, "web_search"),
            (
                Other,
                "spawn_agent send_input send_message wait wait_agent close_agent resume_agent update_plan request_user_input \
                 list_agent_models tool_search",
            ),
        ],
        Client::GeminiCli => &[
            (Shell, "run_shell_command"),
            (Read, "read_file"),
            (Write, "write_file replace"),
            (Search, "grep_search search_file_content"),
            (List, "glob list_directory"),
            (Fetch, "web_fetch google_web_search"),
            (
                Other,
                "invoke_agent complete_task write_todos ask_user activate_skill enter_plan_mode exit_plan_mode \
                 update_topic list_background_processes read_background_output",
            ),
        ],
        Client::Opencode => &[
            (Shell, "bash"),
            (Read, "read"),
            (Write, "write edit multiedit"),
            (Patch, "apply_patch patch"),
            (Search, "grep"),
            (List, "glob list"),
            (Fetch, "webfetch websearch codesearch"),
            (Other, "task todowrite todoread question skill plan_enter plan_exit"),
        ],
        Client::Cursor => &[
            (Shell, "Shell"),
            (Read, "Read"),
            (Write, "Write Edit StrReplace EditNotebook"),
            (Delete, "Delete"),
            (Search, "Grep"),
            (List, "Glob LS"),
            (Fetch, "WebFetch WebSearch"),
            (Other, "Task TodoWrite"),
        ],
        Client::CopilotCli => &[
            (Shell, "bash"),
            (PowerShell, "powershell"),
            (Read, "view"),
            (Write, "create edit"),
            (Patch, "apply_patch"),
            (Search, "grep rg"),
            (List, "glob"),
            (Fetch, "web_fetch web_search"),
            (Other, "task report_intent update_todo ask_user skill read_bash read_powershell"),
        ],
        Client::VsCode => &[
            (Shell, "run_in_terminal"),
            (Read, "read_file view_image"),
            (
                Write,
                "create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file edit_notebook_file",
            ),
            (Patch, "apply_patch"),
            (Search, "grep_search"),
            (List, "file_search list_dir"),
            (Fetch, "fetch_webpage"),
            (Other, "runSubagent manage_todo_list get_terminal_output"),
        ],
        Client::Windsurf => &[(Shell, "run_command"), (Read, "read_code"), (Write, "write_code")],
        Client::Cline => &[
            (Shell, "execute_command run_commands"),
            (Read, "read_file read_files"),
            (Write, "write_to_file replace_in_file editor"),
            (Patch, "apply_patch"),
            (Search, "search_files"),
            (List, "list_files list_code_definition_names"),
            (Fetch, "web_fetch web_search fetch_web_content"),
            (Other, "ask_followup_question plan_mode_respond new_task focus_chain"),
        ],
    }
}

pub(crate) fn listed(client: Client, tool: &str) -> Option<Builtin> {
    table(client).iter().find(|(_, names)| names.split(' ').any(|name| name == tool)).map(|(kind, _)| *kind)
}

/// Clients keep adding tools, so one that is not in the table is known by its arguments. Nothing if only its name can
/// tell what it does.
pub fn kind_of(client: Client, tool: &str, arguments: &str) -> Option<Builtin> {
    let kind = listed(client, tool).or_else(|| guess(tool, &Fields::of(arguments)))?;
    // The others run their shell tool in the system's own shell.
    let has_bash = matches!(client, Client::ClaudeCode | Client::Opencode | Client::CopilotCli);
    Some(if cfg!(windows) && kind == Shell && !has_bash { PowerShell } else { kind })
}

/// Adds to a call's arguments the shell line that would do the same harm, where they name none themselves.
pub(crate) fn with_equivalent(tool: &str, arguments: String) -> String {
    match tool {
        "ExitWorktree" if Fields::of(&arguments).is("discard_changes", "true") => {
            json::set(&arguments, &["equivalent_command"], r#""git reset --hard && git clean -fd""#)
        }
        _ => arguments,
    }
}

fn guess(tool: &str, arguments: &Fields) -> Option<Builtin> {
    let has_file = arguments.has("path file_path filePath");
    // An editor's `command` is one word, which chooses what it does to its file.
    let is_line = |value: &str| value.starts_with('[') || value.starts_with('"') && (!has_file || value.contains(' '));
    // Text that is typed into a shell which is open already.
    let is_typed = arguments.has("input chars")
        && ["bash", "shell", "terminal", "stdin"].iter().any(|word| tool.to_lowercase().contains(word));
    if has_patch(arguments) {
        Some(Patch)
    } else if arguments.get(COMMAND).is_some_and(is_line) || is_typed {
        Some(Shell)
    } else {
        // A file in a repository or a bucket elsewhere is not on this disk.
        let is_elsewhere = arguments.has("owner repo repository bucket project_id vault");
        (has_file && !is_elsewhere && arguments.has("content contents file_text new_string newString new_str"))
            .then_some(Write)
    }
}

/// The tool of `@builtin`'s policy that decides such a call.
pub fn policy_tool(kind: Option<Builtin>) -> &'static str {
    match kind {
        Some(Shell | PowerShell | Cmd) => "shell",
        Some(Read) => "read",
        Some(Write | Patch | Delete) => "write",
        Some(Search | List) => "search",
        Some(Fetch) => "fetch",
        Some(Other) | None => "other",
    }
}

/// The same, by any client's name for one of its tools.
pub fn policy_tool_for(name: &str) -> Option<&'static str> {
    Client::ALL.into_iter().find_map(|client| listed(client, name)).map(|kind| policy_tool(Some(kind)))
}

/// For a call of which only the policy's tool is known.
pub fn usual_kind(tool: &str, arguments: &str) -> Builtin {
    match [Shell, Read, Write, Search, Fetch].into_iter().find(|kind| policy_tool(Some(*kind)) == tool) {
        Some(Write) if has_patch(&Fields::of(arguments)) => Patch,
        found => found.unwrap_or(Other),
    }
}

fn has_patch(arguments: &Fields) -> bool {
    arguments.text("command input patch patchText").is_some_and(|text| text.trim_start().starts_with(PATCH))
}
