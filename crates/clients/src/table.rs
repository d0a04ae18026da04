//! The clients that Toolbooth knows, one row each.
//!
//! A place starts with `~`, with `$APP` (the platform's folder for settings), with `$CONFIG` (`~/.config` or
//! `XDG_CONFIG_HOME`, on every platform) or with another variable, and is passed over while that is unset.
//! A `*` stands for the rest of a name, in a place as in a section.

use std::time::Duration;

use crate::platform::Platform::{self, Linux, MacOs, Windows};

#[derive(Debug)]
pub(crate) struct Client {
    /// The word after `--client`. Entries in users' files hold it, so it never changes.
    pub label: &'static str,
    pub name: &'static str,
    /// The usual file of each platform comes first.
    pub places: &'static [(&'static [Platform], &'static str)],
    /// Files below a project's folder.
    pub project_places: &'static [&'static str],
    /// The keys that lead to its servers. New ones go in the first.
    pub sections: &'static [&'static [&'static str]],
    pub style: Style,
    /// Seconds until it gives up on a call, unless the user has changed that.
    pub timeout: Option<u64>,
    /// What makes it read its file again.
    pub restart: &'static str,
}

/// How a new entry is written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Json,
    JsonWithType,
    Opencode,
    Toml,
    Goose,
}

const ALL: &[Platform] = &[Linux, MacOs, Windows];
const UNIX: &[Platform] = &[Linux, MacOs];
const WINDOWS: &[Platform] = &[Windows];

/// Stands for whichever client reads a file that the user named.
pub(crate) static OTHER: Client = Client {
    label: "other",
    name: "Other client",
    places: &[],
    project_places: &[],
    sections: &[&["mcpServers"]],
    style: Style::Json,
    timeout: None,
    restart: "Restart the client that reads this file.",
};

pub(crate) static CLIENTS: [Client; 12] = [
    Client {
        label: "claude-desktop",
        name: "Claude Desktop",
        places: &[
            (ALL, "$APP/Claude/claude_desktop_config.json"),
            (WINDOWS, "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"),
        ],
        timeout: Some(60),
        restart: "Quit Claude Desktop fully and open it again. It can write its old settings back as it quits, \
                  so check afterwards.",
        ..OTHER
    },
    Client {
        label: "claude-code",
        name: "Claude Code",
        places: &[(ALL, "~/.claude.json"), (ALL, "$CLAUDE_CONFIG_DIR/.claude.json")],
        project_places: &[".mcp.json"],
        sections: &[&["mcpServers"], &["projects", "*", "mcpServers"]],
        style: Style::JsonWithType,
        timeout: Some(300),
        restart: "Start a new Claude Code session.",
    },
    Client {
        label: "cursor",
        name: "Cursor",
        places: &[(ALL, "~/.cursor/mcp.json")],
        project_places: &[".cursor/mcp.json"],
        timeout: Some(60),
        restart: "Restart Cursor.",
        ..OTHER
    },
    Client {
        label: "vscode",
        name: "VS Code",
        places: &[
            (ALL, "$APP/Code/User/mcp.json"),
            (ALL, "$APP/Code/User/profiles/*/mcp.json"),
            (ALL, "$APP/Code - Insiders/User/mcp.json"),
            (ALL, "$APP/Code - Insiders/User/profiles/*/mcp.json"),
        ],
        project_places: &[".vscode/mcp.json"],
        sections: &[&["servers"]],
        style: Style::JsonWithType,
        // It never gives up, but a question should not wait for ever.
        timeout: Some(600),
        restart: "Reload VS Code's windows.",
    },
    Client {
        label: "copilot-cli",
        name: "Copilot CLI",
        places: &[(ALL, "~/.copilot/mcp-config.json"), (ALL, "$COPILOT_HOME/mcp-config.json")],
        style: Style::JsonWithType,
        restart: "Start a new Copilot CLI session, and reload VS Code's windows.",
        ..OTHER
    },
    Client {
        label: "windsurf",
        name: "Windsurf",
        places: &[
            (ALL, "~/.codeium/windsurf/mcp_config.json"),
            (UNIX, "$CONFIG/devin/mcp_config.json"),
            (WINDOWS, "$APP/devin/mcp_config.json"),
        ],
        project_places: &[".devin/mcp_config.json"],
        restart: "Restart Windsurf.",
        ..OTHER
    },
    Client {
        label: "zed",
        name: "Zed",
        places: &[(UNIX, "$CONFIG/zed/settings.json"), (WINDOWS, "$APP/Zed/settings.json")],
        project_places: &[".zed/settings.json"],
        sections: &[&["context_servers"]],
        timeout: Some(60),
        restart: "Restart Zed.",
        ..OTHER
    },
    Client {
        label: "codex",
        name: "Codex",
        places: &[(ALL, "~/.codex/config.toml"), (ALL, "$CODEX_HOME/config.toml")],
        project_places: &[".codex/config.toml"],
        sections: &[&["mcp_servers"]],
        style: Style::Toml,
        timeout: Some(300),
        restart: "Start a new Codex session.",
    },
    Client {
        label: "gemini-cli",
        name: "Gemini CLI",
        places: &[(ALL, "~/.gemini/settings.json"), (ALL, "$GEMINI_CLI_HOME/.gemini/settings.json")],
        project_places: &[".gemini/settings.json"],
        timeout: Some(600),
        restart: "Start a new Gemini CLI session.",
        ..OTHER
    },
    Client {
        label: "cline",
        name: "Cline",
        places: &[
            (ALL, "~/.cline/data/settings/cline_mcp_settings.json"),
            (ALL, "$CLINE_MCP_SETTINGS_PATH"),
            (ALL, "$APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
        ],
        timeout: Some(60),
        restart: "Restart Cline, or the editor that runs it.",
        ..OTHER
    },
    Client {
        label: "opencode",
        name: "opencode",
        places: &[
            (ALL, "$CONFIG/opencode/opencode.json"),
            (ALL, "$CONFIG/opencode/opencode.jsonc"),
            (ALL, "$CONFIG/opencode/config.json"),
            (ALL, "$OPENCODE_CONFIG"),
        ],
        project_places: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
        sections: &[&["mcp"], &["mcp", "servers"]],
        style: Style::Opencode,
        timeout: Some(60),
        restart: "Start a new opencode session.",
    },
    Client {
        label: "goose",
        name: "Goose",
        places: &[(UNIX, "$CONFIG/goose/config.yaml"), (WINDOWS, "$APP/Block/goose/config/config.yaml")],
        sections: &[&["extensions"]],
        style: Style::Goose,
        timeout: Some(300),
        restart: "Start a new Goose session.",
        ..OTHER
    },
];

/// Leaves time for "nothing ran" to reach the client before it gives up.
const MARGIN_SECONDS: u64 = 10;

pub(crate) fn client(label: &str) -> Option<&'static Client> {
    CLIENTS.iter().find(|client| client.label == label)
}

/// What people call the client that goes by this label.
pub fn display_name(client_label: &str) -> Option<&'static str> {
    client(client_label).map(|client| client.name)
}

/// How long a question may wait for the user, if the client's own timeout is known.
pub fn approval_hold(client_label: &str) -> Option<Duration> {
    Some(Duration::from_secs(client(client_label)?.timeout?.saturating_sub(MARGIN_SECONDS)))
}
