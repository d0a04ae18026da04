//! The clients that have hooks.

use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Client {
    ClaudeCode,
    Codex,
    GeminiCli,
    Opencode,
    Cursor,
    CopilotCli,
    VsCode,
    Windsurf,
    Cline,
}

impl Client {
    pub const ALL: [Self; 9] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::GeminiCli,
        Self::Opencode,
        Self::Cursor,
        Self::CopilotCli,
        Self::VsCode,
        Self::Windsurf,
        Self::Cline,
    ];

    pub fn label(self) -> &'static str {
        ["claude-code", "codex", "gemini-cli", "opencode", "cursor", "copilot-cli", "vscode", "windsurf", "cline"]
            [self as usize]
    }

    /// After this the client stops waiting for a hook, and most clients then run the call. Where it can be set, it is
    /// what `clients protect` writes.
    pub fn timeout(self) -> Duration {
        Duration::from_secs(if matches!(self, Self::Windsurf | Self::Cline) { 30 } else { 600 })
    }

    /// By when a hook has denied a call that is still undecided.
    pub fn deadline(self) -> Duration {
        self.timeout() - self.margin()
    }

    /// The longest that a call can wait for the user.
    pub fn longest_hold(self) -> Duration {
        self.deadline() - self.margin()
    }

    fn margin(self) -> Duration {
        (self.timeout() / 6).min(Duration::from_secs(30))
    }

    /// An editor starts its hooks and its servers from different processes.
    pub fn is_editor(self) -> bool {
        matches!(self, Self::Cursor | Self::VsCode | Self::Windsurf | Self::Cline)
    }
}

impl FromStr for Client {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|client| client.label().eq_ignore_ascii_case(label.trim()));
        found.ok_or_else(|| format!("write one of {}", Self::ALL.map(Self::label).join(", ")))
    }
}
