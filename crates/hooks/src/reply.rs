//! A hook's reply, in the form that its client reads.

use serde_json::json;

use crate::client::Client;

/// Every client but Cline blocks a call whose hook exits with this and says why.
const BLOCK: u8 = 2;

/// The default is no opinion, in every client.
#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
}

impl Reply {
    /// Each form has only its own keys, since Claude Code and Codex run a call whose denial has others.
    pub fn deny(client: Client, why: &str) -> Self {
        let said = match client {
            Client::ClaudeCode | Client::Codex | Client::VsCode => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": why,
            }}),
            Client::GeminiCli => json!({"decision": "deny", "reason": why}),
            Client::Cursor => json!({"permission": "deny", "user_message": why, "agent_message": why}),
            Client::CopilotCli => json!({"permissionDecision": "deny", "permissionDecisionReason": why}),
            Client::Cline => json!({"cancel": true, "errorMessage": why}),
            Client::Opencode | Client::Windsurf => return Self::block(client, why),
        };
        Self { stdout: format!("{said}\n"), ..Self::default() }
    }

    /// For an event whose kind is in doubt, so that the client might not read a denial.
    pub fn block(client: Client, why: &str) -> Self {
        match client {
            Client::CopilotCli | Client::Cline => Self::deny(client, why),
            _ => Self { stderr: format!("{why}\n"), code: BLOCK, ..Self::default() },
        }
    }
}
