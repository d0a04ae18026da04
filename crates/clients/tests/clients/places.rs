//! Every place from which a client loads servers: found, and protected or left with the reason.

use serde_json::json;

use super::*;

const USUAL: &str = r#"{"mcpServers": {"a": {"command": "run"}}}"#;
const BARE: &str = r#"{"a": {"command": "run"}}"#;
const TOML: &str = "[mcp_servers.a]\ncommand = 'run'\n";
const OPENCODE: &str = r#"{"mcp": {"a": {"type": "local", "command": ["run"]}}}"#;
const VSCODE: &str = r#"{"servers": {"a": {"command": "run"}}}"#;
const VSCODE_SETTINGS: &str = r#"{"mcp": {"servers": {"a": {"command": "run"}}}}"#;
const ZED: &str = r#"{"context_servers": {"a": {"command": "run"}}}"#;
const GOOSE: &str = "extensions:\n  a:\n    cmd: run\n";
const CLAUDE_AGENT: &str =
    "---\nname: x\nmcpServers:\n  - github\n  - a:\n      command: run\n      args: [-y]\n---\n\nBe: [brief\n---\n";
const GEMINI_AGENT: &str = "---\r\nname: x\r\nmcp_servers:\r\n  a:\r\n    command: run\r\n---\r\nBe brief.";

/// The command runs in `code/shop/api/src`, in the repository `code/shop`. Each variable leads to a folder of its name.
fn laptop() -> Laptop {
    let mut laptop = Laptop::new();
    laptop.work_in("code/shop/api/src");
    laptop.track("code/shop");
    for name in toolbooth_clients::MOVING_VARIABLES {
        laptop.clients.machine.variables.insert(name.into(), laptop.path(name).to_str().unwrap().into());
    }
    laptop
}

fn only_file(laptop: &Laptop) -> toolbooth_clients::ClientFile {
    let mut files = laptop.clients.list(&Selection::default()).unwrap();
    files.retain(|file| !file.entries.is_empty());
    assert_eq!(
        Vec::from_iter(files.iter().flat_map(|file| &file.entries).map(|entry| &entry.name)),
        ["a"],
        "{files:#?}"
    );
    files.remove(0)
}

#[test]
fn the_users_and_the_projects_files_are_protected() {
    for (client, place, text) in [
        ("claude-code", ".claude/.config.json", USUAL),
        ("claude-code", "CLAUDE_CONFIG_DIR/.config.json", USUAL),
        ("claude-code", "code/.mcp.json", USUAL),
        ("claude-code", ".mcp.json", USUAL),
        ("claude-code", ".claude/agents/x.md", CLAUDE_AGENT),
        ("claude-code", "code/shop/api/.claude/agents/team/x.md", CLAUDE_AGENT),
        ("opencode", "code/opencode.json", OPENCODE),
        ("codex", ".codex/work.config.toml", TOML),
        ("codex", "CODEX_HOME/work.config.toml", TOML),
        ("codex", ".codex/agents/x.toml", TOML),
        ("codex", "code/shop/api/.codex/config.toml", TOML),
        ("opencode", ".opencode/opencode.json", OPENCODE),
        ("opencode", "OPENCODE_CONFIG_DIR/opencode.jsonc", OPENCODE),
        ("opencode", "code/shop/api/.opencode/opencode.json", OPENCODE),
        ("gemini-cli", ".gemini/agents/x.md", GEMINI_AGENT),
        ("gemini-cli", "code/shop/.gemini/agents/x.md", GEMINI_AGENT),
        ("copilot-cli", ".copilot/mcp-config.json", USUAL),
        ("copilot-cli", "COPILOT_HOME/mcp-config.json", USUAL),
        ("vscode", ".vscode-server/data/User/mcp.json", VSCODE),
        ("vscode", ".config/VSCodium/User/profiles/work/mcp.json", VSCODE),
        ("vscode", ".vscode-server/data/Machine/settings.json", VSCODE_SETTINGS),
        ("vscode", "code/shop/shop.code-workspace", r#"{"settings": {"mcp": {"servers": {"a": {"command": "run"}}}}}"#),
        ("windsurf", "code/shop/.devin/mcp_config.local.json", USUAL),
        ("cursor", "code/shop/api/src/.cursor/mcp.json", USUAL),
        ("cursor", "code/shop/.cursor/mcp.json", USUAL),
        ("cline", "CLINE_DATA_DIR/settings/cline_mcp_settings.json", USUAL),
        ("cline", "CLINE_DIR/data/settings/cline_mcp_settings.json", USUAL),
        ("cline", ".config/Cursor/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json", USUAL),
        ("goose", "GOOSE_PATH_ROOT/config/config.yaml", GOOSE),
        ("zed", ".var/app/dev.zed.Zed/config/zed/settings.json", ZED),
    ] {
        let mut laptop = laptop();
        let path = laptop.write(place, text);
        assert_eq!(only_file(&laptop).client, client, "{place}");
        assert_complete(&laptop.protect());
        // Nothing but the record leads to it now.
        laptop.clients.machine.variables.clear();
        assert!(only_file(&laptop).entries[0].protected, "{place}");
        assert_complete(&laptop.restore());
        assert_eq!(laptop.read(&path), text, "{place}");
    }
}

#[test]
fn the_systems_and_plugins_files_are_rewritten_only_if_they_are_named() {
    for (client, place, text, cause) in [
        ("claude-code", "system/etc/claude-code/managed-mcp.json", USUAL, "the system's"),
        ("codex", "system/etc/codex/config.toml", TOML, "the system's"),
        ("opencode", "system/etc/opencode/opencode.json", OPENCODE, "the system's"),
        ("gemini-cli", "system/etc/gemini-cli/settings.json", USUAL, "the system's"),
        ("gemini-cli", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", USUAL, "the system's"),
        ("claude-code", ".claude/plugins/cache/shop/db/1.0/.mcp.json", BARE, "A plugin"),
        ("claude-code", ".claude/plugins/cache/shop/db/1.0/.claude-plugin/plugin.json", USUAL, "A plugin"),
        ("codex", ".codex/plugins/cache/shop/db/1.0/.mcp.json", USUAL, "A plugin"),
        ("gemini-cli", ".gemini/extensions/db/gemini-extension.json", USUAL, "A plugin"),
        ("claude-code", ".claude/skills/db/.claude-plugin/plugin.json", USUAL, "A plugin"),
        ("claude-code", "code/shop/.claude/skills/db/.claude-plugin/plugin.json", USUAL, "A plugin"),
        ("claude-code", ".claude/plugins/synced/team/db/.claude-plugin/plugin.json", USUAL, "A plugin"),
        ("claude-code", "CLAUDE_CODE_PLUGIN_DIRS/.mcp.json", USUAL, "A plugin"),
        ("claude-code", "CLAUDE_CODE_PLUGIN_DIRS/db/.claude-plugin/plugin.json", USUAL, "A plugin"),
        ("claude-code", "CLAUDE_CODE_PLUGIN_SEED_DIR/cache/shop/db/1.0/.mcp.json", USUAL, "A plugin"),
        ("codex", ".codex/plugins/cache/shop/db/1.0/mcp.json", USUAL, "A plugin"),
        ("codex", ".codex/plugins/cache/shop/db/1.0/.codex-plugin/plugin.json", USUAL, "A plugin"),
        ("cursor", ".cursor/plugins/cache/shop/db/1.0/mcp.json", BARE, "A plugin"),
        ("cursor", ".cursor/plugins/local/db/.cursor-plugin/plugin.json", USUAL, "A plugin"),
        ("copilot-cli", ".copilot/installed-plugins/shop/db/.mcp.json", USUAL, "A plugin"),
        ("copilot-cli", "COPILOT_HOME/installed-plugins/shop/db/plugin.json", USUAL, "A plugin"),
    ] {
        let laptop = laptop();
        let path = laptop.write(place, text);
        let listed = only_file(&laptop);
        assert!(listed.client == client && listed.entries[0].reason.as_ref().unwrap().contains(cause), "{listed:?}");
        assert!(laptop.protect()[0].left[0].reason.contains(cause) && laptop.read(&path) == text, "{place}");
        assert!(laptop.protect_some(&file(&path), Mode::Write)[0].changed[0].notes[0].contains(cause));
        assert!(only_file(&laptop).entries[0].protected, "{place}");
        assert_complete(&laptop.restore());
        assert_eq!(laptop.read(&path), text, "{place}");
    }
}

#[test]
fn what_cannot_be_wrapped_is_listed_with_the_reason() {
    for (place, text, cause) in [
        (
            "code/shop/.devcontainer/devcontainer.json",
            format!(r#"{{"customizations": {{"vscode": {VSCODE_SETTINGS}}}}}"#),
            "dev container",
        ),
        (
            ".config/Claude/Claude Extensions/x/manifest.json",
            r#"{"name": "a", "server": {"type": "node", "mcp_config": {"command": "node"}}}"#.into(),
            "an extension",
        ),
    ] {
        let laptop = laptop();
        let path = laptop.write(place, &text);
        assert!(only_file(&laptop).entries[0].reason.as_ref().unwrap().contains(cause), "{place}");
        assert!(laptop.protect_some(&file(&path), Mode::Write)[0].left[0].reason.contains(cause));
        assert_eq!(laptop.read(&path), text);
    }
}

#[test]
fn a_server_that_gemini_cli_starts_from_a_setting_is_listed_with_the_reason() {
    let laptop = laptop();
    laptop.write(GEMINI, r#"{"mcp": {"serverCommand": "run db", "allowed": ["mcp"]}}"#);
    let [entry] = &laptop.entries()[..] else { panic!("{:?}", laptop.entries()) };
    assert!(!entry.protected && entry.reason.as_ref().unwrap().contains("under `mcpServers`"), "{entry:?}");
    laptop.write(GEMINI, r#"{"mcp": {"serverCommand": "", "allowed": ["mcp"]}}"#);
    assert_eq!(laptop.entries(), []);
}

#[test]
fn files_that_other_files_point_to_are_found() {
    let found = |files: &dyn Fn(&Laptop) -> PathBuf| {
        let laptop = Laptop::new();
        let path = files(&laptop);
        assert_eq!(Path::new(&only_file(&laptop).path), path);
    };
    found(&|laptop| {
        laptop.write(
            ".gemini/projects.json",
            json!({"projects": {laptop.path("blog").to_str().unwrap(): "blog"}}).to_string(),
        );
        laptop.write("blog/.gemini/settings.json", USUAL)
    });
    found(&|laptop| {
        let link = json!({"type": "link", "source": laptop.path("mine")});
        laptop.write(".gemini/extensions/db/.gemini-extension-install.json", link.to_string());
        laptop.write("mine/gemini-extension.json", USUAL)
    });
    found(&|laptop| {
        laptop.write(".claude/settings.json", r#"{"env": {"CLAUDE_CODE_PLUGIN_DIRS": "~/mine"}}"#);
        laptop.write("mine/.mcp.json", USUAL)
    });
    found(&|laptop| {
        laptop.write(".codex/plugins/cache/shop/db/1/.codex-plugin/plugin.json", r#"{"mcpServers": "./db.json"}"#);
        laptop.write(".codex/plugins/cache/shop/db/1/db.json", BARE)
    });
    let install = |laptop: &Laptop, source: &str| {
        let installed = json!({"plugins": {"db@shop": [{"installPath": laptop.path("copy")}]}});
        let known = json!({"shop": {"source": {"source": source}, "installLocation": laptop.path("shop")}});
        laptop.write(".claude/plugins/installed_plugins.json", installed.to_string());
        laptop.write(".claude/plugins/known_marketplaces.json", known.to_string());
        laptop.write(".claude/plugins/cache/shop/db/older/.mcp.json", USUAL);
        laptop.write("shop/.claude-plugin/marketplace.json", r#"{"plugins": [{"name": "db", "source": "./db"}]}"#);
        laptop.write("copy/.claude-plugin/plugin.json", r#"{"mcpServers": "./servers.json"}"#);
        [laptop.write("copy/servers.json", BARE), laptop.write("shop/db/.mcp.json", USUAL)]
    };
    found(&|laptop| install(laptop, "github")[0].clone());
    found(&|laptop| install(laptop, "directory")[1].clone());
}

#[test]
fn files_that_no_client_loads_or_that_hold_no_servers_are_passed_over() {
    let laptop = laptop();
    laptop.write("code/.codex/config.toml", TOML);
    laptop.write("code/.cursor/mcp.json", USUAL);
    laptop.write(".claude/skills/db/.mcp.json", USUAL);
    laptop.write(".claude/agents/x.md", "---\ndescription: Use it when: [asked\n---\n");
    laptop.write(".claude/agents/y.md", "No front matter, and a word on mcpServers: [");
    laptop.write("code/shop/.vscode/settings.json", "{");
    assert_eq!(laptop.clients.list(&Selection::default()).unwrap(), []);
}

#[test]
fn variables_are_remembered_for_those_who_lack_them() {
    let mut laptop = laptop();
    laptop.write("CODEX_HOME/config.toml", TOML);
    laptop.clients.remember_variables().unwrap();
    laptop.clients.machine.variables.clear();
    assert_eq!(only_file(&laptop).client, "codex");
}

#[test]
fn a_config_that_cannot_be_read_has_its_cause_named() {
    for (place, text, cause) in [
        (CURSOR, "```json\n{}\n```", "line 1, column 1: this line is a Markdown code fence"),
        (CURSOR, "Paste this:\n  ~~~\n{}", "line 2 is a Markdown code fence"),
        (CURSOR, "{\n\u{a0}\"mcpServers\": {}}", "line 2, column 1: this line has a no-break space (U+00A0)"),
        (CURSOR, "{\"mcpServers\":\u{2003}{}}", "looks like a space (U+2003)"),
        (CURSOR, "{}\u{3000}", "looks like a space (U+3000)"),
        (CURSOR, "{\u{200b}\"mcpServers\": {}}", "an invisible character (U+200B)"),
        (CURSOR, "{“mcpServers”: {}}", "a curly quote (U+201C)"),
        (CURSOR, "{\"mcpServers\"：{}}", "full-width"),
        (CURSOR, "{'mcpServers': {}}", "double quotes"),
        (CURSOR, r#"{"command": "C:\Users\me"}"#, "write it twice"),
        (CURSOR, "{\n<<<<<<< HEAD\n}", "line 2 starts a merge conflict"),
        (CURSOR, "{\"a\": \"\u{a0}\" \"b\": 1}", "comma"),
        (".codex/config.toml", "model\u{202f}= 'a'", "a no-break space (U+202F)"),
        (".codex/config.toml", "model = “a”", "a curly quote"),
        (".config/goose/config.yaml", "```yaml\nextensions: {}\n```", "fence"),
    ] {
        let laptop = Laptop::new();
        laptop.write(place, text);
        let problem = laptop.protect().pop().and_then(|change| change.problem).unwrap_or_default();
        assert!(problem.contains(cause), "{text}: {problem}");
    }
    let laptop = Laptop::new();
    laptop.write(CURSOR, "// a\u{a0}comment\n{\"mcpServers\": {\"a\u{a0}b\": {\"command\": \"run\"}}}");
    assert_complete(&laptop.protect());
}
