//! Each client's input as an event, and each denial in its client's form.

use serde_json::{Value, json};
use toolbooth_core::Outcome;
use toolbooth_hooks::Client::{self, *};
use toolbooth_hooks::{Event, Heard, MAX_EVENT, Reply, Stage, kind_of, policy_tool, read};

fn hear(via: Client, input: impl AsRef<[u8]>) -> Heard {
    read(via, input.as_ref(), Some("/own".into()), None)
}

#[track_caller]
fn event(via: Client, input: &Value) -> Event {
    match hear(via, input.to_string()) {
        Heard::Event { event, .. } => *event,
        other => panic!("{input} gave {other:?}"),
    }
}

fn claude(name: &str, tool: &str, input: Value) -> Value {
    json!({"session_id": "run", "cwd": "/shop", "permission_mode": "default", "hook_event_name": name, "tool_name": tool, "tool_input": input, "tool_use_id": "1"})
}

fn with(mut event: Value, more: Value) -> Value {
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    event
}

#[test]
fn every_clients_shell_line_is_the_same_call() {
    let line = json!({"command": "ls"});
    let cursor = json!({"conversation_id": "run", "cursor_version": "2", "workspace_roots": ["/shop"], "cwd": "", "hook_event_name": "preToolUse", "tool_name": "Shell", "tool_input": line});
    let vscode = json!({"timestamp": "t", "session_id": "run", "cwd": "/shop", "hook_event_name": "PreToolUse", "tool_name": "run_in_terminal", "tool_input": line, "tool_use_id": "1"});
    let copilot =
        json!({"timestamp": 1, "sessionId": "run", "cwd": "/shop", "toolName": "bash", "toolArgs": line.to_string()});
    for (via, client, began, input) in [
        (ClaudeCode, ClaudeCode, "/shop", claude("PreToolUse", "Bash", line.clone())),
        (ClaudeCode, ClaudeCode, "/shop", claude("PreToolUse", "Monitor", line.clone())),
        (Codex, Codex, "/own", claude("PreToolUse", "Bash", line.clone())),
        (GeminiCli, GeminiCli, "/shop", claude("BeforeTool", "run_shell_command", line.clone())),
        (Opencode, Opencode, "/shop", claude("PreToolUse", "bash", line.clone())),
        (Cursor, Cursor, "/shop", cursor.clone()),
        (ClaudeCode, Cursor, "/shop", cursor),
        (CopilotCli, CopilotCli, "/shop", copilot.clone()),
        (ClaudeCode, CopilotCli, "/shop", copilot),
        (VsCode, VsCode, "/shop", vscode.clone()),
        (CopilotCli, VsCode, "/shop", vscode.clone()),
        (ClaudeCode, VsCode, "/shop", vscode),
        (
            Windsurf,
            Windsurf,
            "/own",
            json!({"agent_action_name": "pre_run_command", "trajectory_id": "run", "tool_info": {"command_line": "ls", "cwd": "/shop"}}),
        ),
        (
            Cline,
            Cline,
            "/shop",
            json!({"hookName": "PreToolUse", "taskId": "run", "workspaceRoots": ["/shop"], "preToolUse": {"toolName": "execute_command", "parameters": line}}),
        ),
    ] {
        let read = event(via, &input);
        assert_eq!(
            (read.client, read.session.as_deref(), read.began.as_deref()),
            (client, Some("run"), Some(began)),
            "{input}"
        );
        assert_eq!(read.stage, Stage::Before(line.to_string()), "{input}");
        assert_eq!(
            (policy_tool(kind_of(client, &read.tool, &line.to_string())), read.server),
            ("shell", None),
            "{input}"
        );
    }
}

#[test]
fn a_tool_of_a_server_is_told_from_the_clients_own() {
    for (client, tool, server) in [
        (ClaudeCode, "mcp__my_db__query", Some("my_db")),
        (GeminiCli, "mcp_db_query", Some("db")),
        (Opencode, "db_query", Some("db")),
        (Opencode, "apply_patch", None),
        (CopilotCli, "db-query", Some("db")),
        (Cursor, "MCP:query", Some("")),
        (Codex, "a_new_tool", None),
    ] {
        let input = json!({"hook_event_name": "PreToolUse", "tool_name": tool});
        assert_eq!(event(client, &input).server.as_deref(), server, "{tool}");
    }
    let windsurf = json!({"agent_action_name": "pre_mcp_tool_use", "tool_info": {"mcp_server_name": "db", "mcp_tool_name": "query", "mcp_tool_arguments": {"sql": "x"}}});
    let read = event(Windsurf, &windsurf);
    assert_eq!((read.tool.as_str(), read.server.as_deref()), ("mcp__db__query", Some("db")));
    assert_eq!(read.stage, Stage::Before(r#"{"sql":"x"}"#.into()));
}

#[test]
fn each_client_says_how_a_call_ended() {
    use Outcome::{Cancelled, Error, Ok};
    let after = |name, more| with(claude(name, "Bash", json!({})), more);
    let gemini = |text: &str| after("AfterTool", json!({"tool_response": {"llmContent": text}}));
    let copilot = |kind: &str| json!({"toolName": "bash", "toolArgs": "{}", "toolResult": {"resultType": kind}});
    for (client, input, outcome) in [
        (ClaudeCode, after("PostToolUse", json!({"tool_response": {"stdout": "error"}})), Ok),
        (ClaudeCode, after("PostToolUseFailure", json!({"error": "Exit code 2"})), Error),
        (ClaudeCode, after("PostToolUseFailure", json!({"error": "", "is_interrupt": true})), Cancelled),
        (GeminiCli, gemini("Output: a\nExit Code: 2\nProcess Group PGID: 7\n"), Error),
        (GeminiCli, gemini("Output: a\nExit Code: 2\nb\nProcess Group PGID: 7\n"), Ok),
        (Opencode, after("PostToolUse", json!({"tool_response": {"metadata": {"exit": 2}}})), Error),
        (Opencode, after("PostToolUse", json!({"tool_response": {"metadata": {"exit": 0}}})), Ok),
        (Cursor, after("postToolUse", json!({"tool_output": "{\"exitCode\":1}"})), Error),
        (Cursor, after("postToolUseFailure", json!({"failure_type": "permission_denied"})), Cancelled),
        (CopilotCli, copilot("success"), Ok),
        (CopilotCli, copilot("failure"), Error),
        (
            Cline,
            json!({"hookName": "PostToolUse", "postToolUse": {"toolName": "read_file", "result": "no", "success": false}}),
            Error,
        ),
        (Windsurf, json!({"agent_action_name": "post_write_code", "tool_info": {"file_path": "/a"}}), Ok),
    ] {
        let Stage::After(ended) = event(client, &input).stage else { panic!("{input}") };
        assert_eq!(ended.outcome, outcome, "{input}");
        assert!(!ended.result.contains("PGID"), "{input}");
    }
}

#[test]
fn wherever_it_is_cut_a_call_is_blocked_and_a_named_prompt_is_not() {
    let call =
        claude("PreToolUse", "Bash", json!({"hook_event_name": "Stop", "prompt": "", "command": "é"})).to_string();
    for length in 0..call.len() {
        assert!(matches!(hear(ClaudeCode, &call.as_bytes()[..length]), Heard::Unreadable(..)), "cut at {length}");
    }
    for (name, rest) in [("UserPromptSubmit", r#""prompt":"Tidy up."}"#), ("SessionStart", r#""source":"startup"}"#)] {
        let start = format!(r#"{{"session_id":"run","hook_event_name":"{name}","#);
        for length in 0..=rest.len() {
            assert_eq!(hear(ClaudeCode, format!("{start}{}", &rest[..length])), Heard::Nothing, "cut at {length}");
        }
    }
}

#[test]
fn only_what_may_be_a_call_about_to_run_is_ever_blocked() {
    let line = json!({"command": "ls"});
    let huge = "a".repeat(MAX_EVENT);
    for input in [
        json!({"hook_event_name": "BeforeAgent", "prompt": huge}),
        json!({"agent_action_name": "pre_user_prompt", "tool_info": {"user_prompt": "Hi"}}),
        json!({"timestamp": 1, "prompt": "Hi"}),
        json!({"hook_event_name": "UserPromptExpansion", "prompt": "Hi", "command": "/review"}),
        claude("PermissionRequest", "Bash", line.clone()),
        claude("PostToolBatch", "Bash", line.clone()),
    ] {
        Client::ALL.into_iter().take(if input["prompt"] == huge { 1 } else { 9 }).for_each(|client| {
            assert_eq!(hear(client, input.to_string()), Heard::Nothing);
        });
    }
    for input in [
        claude("PreToolUse", "Write", json!({"content": huge})).to_string(),
        claude("PreToolUse", "Bash", json!({"line": "ls"})).to_string(),
        r#"{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls","command":"rm"}}"#.into(),
        r#"{"hook_event_name":"PreToolUse"}"#.into(),
        "[]".into(),
    ] {
        assert!(matches!(hear(ClaudeCode, &input), Heard::Unreadable(..)), "{input:.200}");
    }
    for input in
        [claude("PreToolRun", "Bash", line), json!({"hook_event_name": "beforeShellExecution", "command": "ls"})]
    {
        let Heard::Event { event, is_known: false } = hear(Cursor, input.to_string()) else { panic!("{input}") };
        assert_eq!(event.stage, Stage::Before(r#"{"command":"ls"}"#.into()));
    }
}

#[test]
fn a_byte_order_mark_utf_16_and_line_breaks_change_nothing() {
    let input = claude("PreToolUse", "Bash", json!({"command": "echo é"}));
    let pretty = format!("\u{feff}{input:#}\n").replace('\n', "\r\n");
    for bytes in [pretty.clone().into_bytes(), pretty.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let Heard::Event { event: read, .. } = hear(ClaudeCode, bytes) else { panic!() };
        assert_eq!(read.digest, event(ClaudeCode, &input).digest);
    }
}

#[test]
fn a_denial_has_its_clients_form_and_no_other_key() {
    let nested = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "No"}});
    for (client, said) in [
        (ClaudeCode, nested.clone()),
        (Codex, nested.clone()),
        (VsCode, nested),
        (GeminiCli, json!({"decision": "deny", "reason": "No"})),
        (Cursor, json!({"permission": "deny", "user_message": "No", "agent_message": "No"})),
        (CopilotCli, json!({"permissionDecision": "deny", "permissionDecisionReason": "No"})),
        (Cline, json!({"cancel": true, "errorMessage": "No"})),
    ] {
        assert_eq!(Reply::deny(client, "No"), Reply { stdout: format!("{said}\n"), ..Reply::default() });
    }
    for client in [Opencode, Windsurf] {
        assert_eq!(Reply::deny(client, "No"), Reply { stdout: String::new(), stderr: "No\n".into(), code: 2 });
    }
    let seconds =
        |client: Client| [client.longest_hold(), client.deadline(), client.timeout()].map(|time| time.as_secs());
    assert_eq!([seconds(Codex), seconds(Cline)], [[540, 570, 600], [20, 25, 30]]);
}
