//! The clients that Toolbooth knows, one row each.
//!
//! A place starts with `~`, with `$APP` (the platform's folder for settings), with `$CONFIG` (`~/.config` or
//! `XDG_CONFIG_HOME`, on every platform), with another name that `Machine::roots` knows, or with a variable, and then is
//! passed over while that is unset. A `*` stands for part of a name, in a place as in a section, and a `#` for each item
//! of a list.

use std::time::Duration;

use self::Origin::{Closed, Own, System};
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
    /// How far above the folder that it works in it looks for those.
    pub climbs: Climb,
    /// Files that may bring servers along, apart from plugins'. A place that starts with `./` is below a project's folder.
    pub extras: &'static [(&'static str, Origin, Sections)],
    /// New servers go in the first.
    pub sections: Sections,
    pub style: Style,
    /// Seconds until it gives up on a call, unless the user has changed that.
    pub timeout: Option<u64>,
    /// The milliseconds in one unit of an entry's own timeout, if that is known.
    pub timeout_unit: Option<u64>,
    /// It expands or unescapes a `$` anywhere in a value, or may.
    pub reads_dollars: bool,
    /// What makes it read its file again.
    pub restart: &'static str,
}

/// Each is the keys that lead to some servers.
pub(crate) type Sections = &'static [&'static [&'static str]];

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Climb {
    No,
    ToRepository,
    ToRoot,
}

/// Whose a file is, which decides whether it may be rewritten.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The user's or a project's.
    Own,
    /// An administrator's.
    System,
    /// A plugin's or an extension's, which its next update replaces.
    Plugin,
    /// Nothing in it can be protected, for this reason.
    Closed(&'static str),
}

const USUAL: Sections = &[&["mcpServers"]];
/// A plugin's file may hold its servers with no key above them.
pub(crate) const BARE_OR_USUAL: Sections = &[&["mcpServers"], &[]];
const AGENT: Sections = &[&["mcpServers"], &["mcpServers", "#"], &["mcp_servers"]];
const CODEX: Sections = &[&["mcp_servers"]];
/// The second is for `mcp.serverCommand`.
const GEMINI: Sections = &[&["mcpServers"], &["mcp"]];
const OPENCODE: Sections = &[&["mcp"], &["mcp", "servers"]];
const VSCODE: Sections = &[&["servers"]];
const VSCODE_SETTINGS: Sections = &[&["mcp", "servers"], &["settings", "mcp", "servers"]];
const CONTAINER: Sections = &[&["customizations", "vscode", "mcp", "servers"]];

const IN_CONTAINER: Origin = Closed(
    "It runs inside a dev container, which Toolbooth's launcher is not in. Move it to your own list of servers in VS Code, \
     or install Toolbooth in the container.",
);
const IN_BUNDLE: Origin = Closed(
    "Claude Desktop starts an extension in its own way. Remove the extension, and add its server to Claude Desktop's \
     config instead.",
);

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
    climbs: Climb::No,
    extras: &[],
    sections: USUAL,
    style: Style::Json,
    timeout: None,
    timeout_unit: None,
    reads_dollars: true,
    restart: "Restart the client that reads this file.",
};

const KNOWN: Client = Client { reads_dollars: false, ..OTHER };

pub(crate) static CLIENTS: [Client; 12] = [
    Client {
        label: "claude-desktop",
        name: "Claude Desktop",
        places: &[
            (ALL, "$APP/Claude/claude_desktop_config.json"),
            (WINDOWS, "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"),
        ],
        extras: &[
            ("$APP/Claude/Claude Extensions/*/manifest.json", IN_BUNDLE, &[&["server"]]),
            (
                "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/Claude Extensions/*/manifest.json",
                IN_BUNDLE,
                &[&["server"]],
            ),
        ],
        timeout: Some(60),
        restart: "Quit Claude Desktop fully and open it again. It can write its old settings back as it quits, \
                  so check afterwards.",
        ..KNOWN
    },
    Client {
        label: "claude-code",
        name: "Claude Code",
        places: &[(ALL, "~/.claude.json"), (ALL, "$CLAUDE_CONFIG_DIR/.claude.json"), (ALL, "$CLAUDE/.config.json")],
        project_places: &[".mcp.json"],
        climbs: Climb::ToRoot,
        extras: &[
            ("$CLAUDE_SYSTEM/managed-mcp.json", System, USUAL),
            ("$CLAUDE_SYSTEM/.claude/agents/*.md", System, AGENT),
            ("$CLAUDE/agents/*.md", Own, AGENT),
            ("$CLAUDE/agents/*/*.md", Own, AGENT),
            ("./.claude/agents/*.md", Own, AGENT),
            ("./.claude/agents/*/*.md", Own, AGENT),
        ],
        sections: &[&["mcpServers"], &["projects", "*", "mcpServers"]],
        style: Style::JsonWithType,
        timeout: Some(300),
        timeout_unit: Some(1),
        reads_dollars: false,
        restart: "Start a new Claude Code session.",
    },
    Client {
        label: "cursor",
        name: "Cursor",
        places: &[(ALL, "~/.cursor/mcp.json")],
        project_places: &[".cursor/mcp.json"],
        timeout: Some(60),
        restart: "Restart Cursor.",
        ..KNOWN
    },
    Client {
        label: "vscode",
        name: "VS Code",
        places: &[
            (ALL, "$APP/Code/User/mcp.json"),
            (ALL, "$APP/Code/User/profiles/*/mcp.json"),
            (ALL, "$APP/Code - Insiders/User/mcp.json"),
            (ALL, "$APP/Code - Insiders/User/profiles/*/mcp.json"),
            (ALL, "$APP/VSCodium/User/mcp.json"),
            (ALL, "$APP/VSCodium/User/profiles/*/mcp.json"),
            (ALL, "$VSCODE_PORTABLE/user-data/User/mcp.json"),
            (ALL, "$VSCODE_PORTABLE/user-data/User/profiles/*/mcp.json"),
            (ALL, "$VSCODE_APPDATA/Code/User/mcp.json"),
            (ALL, "$VSCODE_APPDATA/Code/User/profiles/*/mcp.json"),
            (UNIX, "~/.var/app/com.visualstudio.code/config/Code/User/mcp.json"),
            (UNIX, "~/.var/app/com.visualstudio.code/config/Code/User/profiles/*/mcp.json"),
            (ALL, "~/.vscode-server/data/User/mcp.json"),
            (ALL, "~/.vscode-server-insiders/data/User/mcp.json"),
        ],
        project_places: &[".vscode/mcp.json"],
        extras: &[
            ("$APP/Code/User/settings.json", Own, VSCODE_SETTINGS),
            ("~/.vscode-server/data/Machine/settings.json", Own, VSCODE_SETTINGS),
            ("~/.vscode-server/data/Machine/mcp.json", Own, VSCODE),
            ("./.vscode/settings.json", Own, VSCODE_SETTINGS),
            ("./*.code-workspace", Own, VSCODE_SETTINGS),
            ("./.devcontainer.json", IN_CONTAINER, CONTAINER),
            ("./.devcontainer/devcontainer.json", IN_CONTAINER, CONTAINER),
            ("./.devcontainer/*/devcontainer.json", IN_CONTAINER, CONTAINER),
        ],
        sections: VSCODE,
        style: Style::JsonWithType,
        // It never gives up, but a question should not wait for ever.
        timeout: Some(LONGEST_SECONDS),
        restart: "Reload VS Code's windows.",
        ..KNOWN
    },
    Client {
        label: "copilot-cli",
        name: "Copilot CLI",
        places: &[(ALL, "~/.copilot/mcp-config.json"), (ALL, "$COPILOT_HOME/mcp-config.json")],
        extras: &[("./.github/mcp.json", Own, USUAL)],
        style: Style::JsonWithType,
        timeout_unit: Some(1),
        reads_dollars: true,
        restart: "Start a new Copilot CLI session, and reload VS Code's windows.",
        ..KNOWN
    },
    Client {
        label: "windsurf",
        name: "Windsurf",
        places: &[
            (ALL, "~/.codeium/windsurf/mcp_config.json"),
            (UNIX, "$CONFIG/devin/mcp_config.json"),
            (WINDOWS, "$APP/devin/mcp_config.json"),
        ],
        project_places: &[".devin/mcp_config.json", ".devin/mcp_config.local.json"],
        restart: "Restart Windsurf.",
        ..KNOWN
    },
    Client {
        label: "zed",
        name: "Zed",
        places: &[
            (UNIX, "$CONFIG/zed/settings.json"),
            (WINDOWS, "$APP/Zed/settings.json"),
            (UNIX, "~/.var/app/dev.zed.Zed*/config/zed/settings.json"),
        ],
        project_places: &[".zed/settings.json"],
        sections: &[&["context_servers"]],
        timeout: Some(60),
        timeout_unit: Some(1000),
        restart: "Restart Zed.",
        ..KNOWN
    },
    Client {
        label: "codex",
        name: "Codex",
        places: &[(ALL, "~/.codex/config.toml"), (ALL, "$CODEX_HOME/config.toml")],
        project_places: &[".codex/config.toml"],
        climbs: Climb::ToRepository,
        extras: &[
            ("$CODEX/*.config.toml", Own, CODEX),
            ("$CODEX/agents/*.toml", Own, CODEX),
            ("./.codex/agents/*.toml", Own, CODEX),
            ("$CODEX_SYSTEM/config.toml", System, CODEX),
            ("$CODEX_SYSTEM/managed_config.toml", System, CODEX),
        ],
        sections: CODEX,
        style: Style::Toml,
        timeout: Some(300),
        timeout_unit: Some(1000),
        reads_dollars: false,
        restart: "Start a new Codex session.",
    },
    Client {
        label: "gemini-cli",
        name: "Gemini CLI",
        places: &[(ALL, "~/.gemini/settings.json"), (ALL, "$GEMINI_CLI_HOME/.gemini/settings.json")],
        project_places: &[".gemini/settings.json"],
        extras: &[
            ("$GEMINI_SYSTEM/settings.json", System, GEMINI),
            ("$GEMINI_SYSTEM/system-defaults.json", System, GEMINI),
            ("$GEMINI_CLI_SYSTEM_SETTINGS_PATH", System, GEMINI),
            ("$GEMINI_CLI_SYSTEM_DEFAULTS_PATH", System, GEMINI),
            ("$GEMINI/.gemini/agents/*.md", Own, AGENT),
            ("./.gemini/agents/*.md", Own, AGENT),
        ],
        sections: GEMINI,
        timeout: Some(600),
        timeout_unit: Some(1),
        reads_dollars: true,
        restart: "Start a new Gemini CLI session.",
        ..KNOWN
    },
    Client {
        label: "cline",
        name: "Cline",
        places: &[
            (ALL, "~/.cline/data/settings/cline_mcp_settings.json"),
            (ALL, "$CLINE_MCP_SETTINGS_PATH"),
            (ALL, "$CLINE_DATA_DIR/settings/cline_mcp_settings.json"),
            (ALL, "$CLINE_DIR/data/settings/cline_mcp_settings.json"),
            (ALL, "$APP/*/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
            (ALL, "~/.vscode-server/data/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
        ],
        timeout: Some(60),
        timeout_unit: Some(1000),
        restart: "Restart Cline, or the editor that runs it.",
        ..KNOWN
    },
    Client {
        label: "opencode",
        name: "opencode",
        places: &[
            (ALL, "$CONFIG/opencode/opencode.json"),
            (ALL, "$CONFIG/opencode/opencode.jsonc"),
            (ALL, "$CONFIG/opencode/config.json"),
            (ALL, "~/.opencode/opencode.json"),
            (ALL, "~/.opencode/opencode.jsonc"),
            (ALL, "$OPENCODE_CONFIG"),
            (ALL, "$OPENCODE_CONFIG_DIR/opencode.json"),
            (ALL, "$OPENCODE_CONFIG_DIR/opencode.jsonc"),
        ],
        project_places: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
        // Outside a repository it goes on to the root.
        climbs: Climb::ToRoot,
        extras: &[
            ("$OPENCODE_SYSTEM/opencode.json", System, OPENCODE),
            ("$OPENCODE_SYSTEM/opencode.jsonc", System, OPENCODE),
        ],
        sections: OPENCODE,
        style: Style::Opencode,
        timeout: Some(60),
        timeout_unit: Some(1),
        reads_dollars: false,
        restart: "Start a new opencode session.",
    },
    Client {
        label: "goose",
        name: "Goose",
        places: &[
            (UNIX, "$CONFIG/goose/config.yaml"),
            (WINDOWS, "$APP/Block/goose/config/config.yaml"),
            (ALL, "$GOOSE_PATH_ROOT/config/config.yaml"),
            (UNIX, "~/.var/app/*/config/goose/config.yaml"),
        ],
        sections: &[&["extensions"]],
        style: Style::Goose,
        timeout: Some(300),
        timeout_unit: Some(1000),
        restart: "Start a new Goose session.",
        ..KNOWN
    },
];

/// Leaves time for "nothing ran" to reach the client before it gives up.
const MARGIN_SECONDS: u64 = 10;
const LONGEST_SECONDS: u64 = 600;

pub(crate) fn client(label: &str) -> Option<&'static Client> {
    CLIENTS.iter().find(|client| client.label == label)
}

/// What people call the client that goes by this label.
pub fn display_name(client_label: &str) -> Option<&'static str> {
    client(client_label).map(|client| client.name)
}

/// How long a question may wait for the user, if the client's own timeout is known.
pub fn approval_hold(client_label: &str) -> Option<Duration> {
    Some(hold_within(Duration::from_secs(client(client_label)?.timeout?)))
}

pub(crate) fn hold_within(timeout: Duration) -> Duration {
    let timeout = timeout.min(Duration::from_secs(LONGEST_SECONDS));
    timeout - Duration::from_secs(MARGIN_SECONDS).min(timeout / 4)
}
