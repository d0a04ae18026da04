//! The clients that have hooks, one row each. Places are written as in the table of clients.

pub(super) struct Agent {
    pub label: &'static str,
    /// The label that the hook is run with, where two clients share one file.
    pub runs_as: Option<&'static str>,
    /// Where the hooks go, each with the places that show that the client is in use there.
    pub sites: &'static [(&'static str, &'static [&'static str])],
    pub form: Form,
    /// The events before a call, which can stop it. No prompt's event is among them, so no prompt is ever blocked.
    pub before: &'static [&'static str],
    pub after: &'static [&'static str],
    pub switches: &'static [Switch],
    /// When it runs a call that was not checked.
    pub gaps: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    Windsurf,
    /// A JavaScript file of ours.
    Plugin,
    /// One executable for each event.
    Scripts,
}

/// A setting that switches hooks off.
pub(super) struct Switch {
    /// The user's and the system's files. `./` stands for the folder of the file with the hooks.
    pub places: &'static [&'static str],
    pub project_places: &'static [&'static str],
    /// Keys, joined by dots, with the value that means off. For a list, the item that does.
    pub settings: &'static [(&'static str, &'static str)],
}

const COPILOT_FILE: &str = "~/.copilot/hooks/toolbooth.json";
const COPILOT_AFTER: &[&str] = &["postToolUse", "postToolUseFailure"];

pub(super) static AGENTS: [Agent; 9] = [
    Agent {
        label: "claude-code",
        runs_as: None,
        sites: &[
            ("~/.claude/settings.json", &["~/.claude", "~/.claude.json"]),
            ("$CLAUDE_CONFIG_DIR/settings.json", &["$CLAUDE_CONFIG_DIR"]),
        ],
        form: Form::Claude,
        before: &["PreToolUse"],
        after: &["PostToolUse", "PostToolUseFailure"],
        switches: &[
            Switch {
                places: &["./settings.json"],
                project_places: &[".claude/settings.json", ".claude/settings.local.json"],
                settings: &[("disableAllHooks", "true")],
            },
            Switch {
                places: &["$CLAUDE_SYSTEM/managed-settings.json", "$CLAUDE_SYSTEM/managed-settings.d/*.json"],
                project_places: &[],
                settings: &[("disableAllHooks", "true"), ("allowManagedHooksOnly", "true")],
            },
        ],
        gaps: "`claude --bare` runs no hooks.",
    },
    Agent {
        label: "codex",
        runs_as: None,
        sites: &[("~/.codex/hooks.json", &["~/.codex"]), ("$CODEX_HOME/hooks.json", &["$CODEX_HOME"])],
        form: Form::Codex,
        before: &["PreToolUse"],
        after: &["PostToolUse"],
        switches: &[Switch {
            places: &["./config.toml", "$CODEX_SYSTEM/*.toml"],
            project_places: &[".codex/config.toml"],
            settings: &[
                ("features.hooks", "false"),
                ("features.codex_hooks", "false"),
                ("allow_managed_hooks_only", "true"),
            ],
        }],
        gaps: "What it types into a program that is already running reaches no hook.",
    },
    Agent {
        label: "gemini-cli",
        runs_as: None,
        sites: &[
            ("~/.gemini/settings.json", &["~/.gemini"]),
            ("$GEMINI_CLI_HOME/.gemini/settings.json", &["$GEMINI_CLI_HOME/.gemini"]),
        ],
        form: Form::Gemini,
        before: &["BeforeTool"],
        after: &["AfterTool"],
        switches: &[Switch {
            places: &["./settings.json", "$GEMINI_SYSTEM/settings.json", "$GEMINI_CLI_SYSTEM_SETTINGS_PATH"],
            project_places: &[".gemini/settings.json"],
            settings: &[("hooksConfig.enabled", "false"), ("hooksConfig.disabled", "toolbooth")],
        }],
        gaps: "It runs a call if the hook hangs for ten minutes, and runs no hooks in a folder that you have not trusted.",
    },
    Agent {
        label: "opencode",
        runs_as: None,
        sites: &[
            ("~/.config/opencode/plugins/toolbooth.js", &["~/.config/opencode", "~/.opencode"]),
            ("$XDG_CONFIG_HOME/opencode/plugins/toolbooth.js", &["$XDG_CONFIG_HOME/opencode"]),
        ],
        form: Form::Plugin,
        before: &[],
        after: &[],
        switches: &[],
        gaps: "`opencode run --pure` loads no plugins.",
    },
    Agent {
        label: "cursor",
        runs_as: None,
        sites: &[("~/.cursor/hooks.json", &["~/.cursor"])],
        form: Form::Cursor,
        before: &["preToolUse"],
        after: &["postToolUse", "postToolUseFailure"],
        switches: &[],
        gaps: "It runs a call if the hook hangs for ten minutes.",
    },
    Agent {
        label: "copilot-cli",
        runs_as: None,
        sites: &[
            (COPILOT_FILE, &["~/.copilot", "~/.copilot/config.json", "~/.copilot/mcp-config.json"]),
            ("$COPILOT_HOME/hooks/toolbooth.json", &["$COPILOT_HOME"]),
        ],
        form: Form::Copilot,
        before: &["preToolUse"],
        after: COPILOT_AFTER,
        switches: &[Switch {
            places: &["./toolbooth.json", "./../config.json", "./../settings.json"],
            project_places: &[".github/copilot/settings.json", ".github/copilot/settings.local.json"],
            settings: &[("disableAllHooks", "true")],
        }],
        gaps: "It runs a call if the hook hangs for ten minutes, and some versions do if the hook crashes.",
    },
    Agent {
        label: "vscode",
        runs_as: Some("copilot-cli"),
        sites: &[(COPILOT_FILE, &["$APP/Code/User", "$APP/Code - Insiders/User", "~/.vscode-server"])],
        form: Form::Copilot,
        before: &["preToolUse"],
        after: COPILOT_AFTER,
        switches: &[Switch {
            places: &["$APP/Code/User/settings.json", "$APP/Code - Insiders/User/settings.json"],
            project_places: &[".vscode/settings.json"],
            settings: &[("chat.useHooks", "false")],
        }],
        gaps: "It runs a call if the hook hangs for ten minutes.",
    },
    Agent {
        label: "windsurf",
        runs_as: None,
        sites: &[("~/.codeium/windsurf/hooks.json", &["~/.codeium/windsurf"])],
        form: Form::Windsurf,
        before: &["pre_run_command", "pre_read_code", "pre_write_code", "pre_mcp_tool_use"],
        after: &["post_run_command", "post_read_code", "post_write_code", "post_mcp_tool_use"],
        switches: &[],
        gaps: "Only its commands, reads, writes and MCP calls reach a hook, and it may run a call if the hook hangs.",
    },
    Agent {
        label: "cline",
        runs_as: None,
        sites: &[(
            "~/Documents/Cline/Hooks",
            &[
                "~/.cline",
                "~/Documents/Cline",
                "$CLINE_DIR",
                "$CLINE_DATA_DIR",
                "$APP/*/User/globalStorage/saoudrizwan.claude-dev",
            ],
        )],
        form: Form::Scripts,
        before: &["PreToolUse"],
        after: &["PostToolUse"],
        switches: &[Switch {
            places: &["~/.cline/data/globalState.json"],
            project_places: &[],
            settings: &[("hooksEnabled", "false")],
        }],
        gaps: "It runs a call if the hook hangs for 30 seconds, and `cline --yolo` runs no hooks.",
    },
];
