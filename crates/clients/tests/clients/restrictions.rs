//! Wrapping never breaks an entry, or lifts a restriction of its client's.

use std::time::Duration;

use serde_json::json;
use toolbooth_clients::Reach;

use super::*;

const CLAUDE: &str = ".claude.json";
const CODEX: &str = ".codex/config.toml";
const VSCODE: &str = ".config/Code/User/mcp.json";
const GOOSE: &str = ".config/goose/config.yaml";
const LOCAL: &str = r#"{"mcpServers": {"a": {"command": "run", "args": ["db"]}}}"#;
const REMOTE: &str = r#"{"mcpServers": {"a": {"type": "http", "url": "https://db.example/mcp"}}}"#;
const CODEX_LOCAL: &str = "[mcp_servers.a]\ncommand = 'run'\nargs = ['db']\n";
const CODEX_REMOTE: &str = "[mcp_servers.a]\nurl = 'https://db.example'\n";
const PLUGIN: &str = ".claude/plugins/cache/shop/db/1/.mcp.json";
const SETTINGS: &str = ".claude/settings.json";
const MANAGED: &str = "system/etc/claude-code/managed-settings.json";
const PROFILE: &str = ".codex/work.config.toml";

fn with(files: &[(&str, &str)]) -> (Laptop, PathBuf) {
    let mut laptop = Laptop::new();
    laptop.work_in("shop");
    let mut paths: Vec<_> = files.iter().map(|(place, text)| laptop.write(place, text)).collect();
    (laptop, paths.swap_remove(0))
}

#[test]
fn these_stay_as_they_are_even_if_their_file_is_named() {
    let denied = r#"{"deniedMcpServers": [{"serverCommand": ["run", "db"]}]}"#;
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[(CLAUDE, LOCAL), (PLUGIN, LOCAL)], "A plugin brings the same server"),
        (&[(CLAUDE, REMOTE), (PLUGIN, REMOTE)], "A plugin brings the same server"),
        (&[(CLAUDE, LOCAL), (SETTINGS, denied)], "deniedMcpServers"),
        (&[(CLAUDE, LOCAL), (MANAGED, denied)], "deniedMcpServers"),
        (&[(CLAUDE, LOCAL), ("shop/.claude/settings.local.json", denied)], "deniedMcpServers"),
        (
            &[(CLAUDE, REMOTE), (MANAGED, r#"{"deniedMcpServers": [{"serverUrl": "https://*.example/*"}]}"#)],
            "deniedMcpServers",
        ),
        (
            &[(CLAUDE, LOCAL), (MANAGED, r#"{"allowedMcpServers": [{"serverCommand": ["run", "db"]}]}"#)],
            "allowedMcpServers",
        ),
        (
            &[(CLAUDE, REMOTE), (SETTINGS, r#"{"allowedMcpServers": [{"serverUrl": "https://other.test"}]}"#)],
            "allowedMcpServers",
        ),
        (&[(CODEX, "[mcp_servers.a]\nurl = 'https://db.example'\nhttp_headers_helper = 'get'")], "Only the client"),
        (&[(CODEX, "[mcp_servers.a]\ncommand = 'run'\nexperimental_environment = 'remote'")], "another machine"),
        (&[(CODEX, "[mcp_servers.a]\ncommand = 'run'\nenvironment_id = 'box'")], "another machine"),
        (
            &[
                (CODEX, CODEX_LOCAL),
                ("system/etc/codex/requirements.toml", "[mcp_servers.a.identity]\ncommand = 'run'"),
            ],
            "requirements.toml",
        ),
        (&[(CODEX, CODEX_LOCAL), (PROFILE, "[mcp_servers.a]\nargs = ['test']")], "Codex merges it"),
        (&[(PROFILE, "[mcp_servers.a]\ncommand = 'other'"), (CODEX, CODEX_LOCAL)], "Codex merges it"),
        (
            &[(CODEX, CODEX_REMOTE), ("shop/.codex/config.toml", "[mcp_servers.a.http_headers]\nK = 'v'")],
            "Codex merges it",
        ),
        (&[(CODEX, CODEX_REMOTE), ("shop/.codex/config.toml", CODEX_REMOTE)], "Codex merges it"),
        (&[(VSCODE, r#"{"servers": {"a": {"command": "run", "sandboxEnabled": true}}}"#)], "sandbox"),
        (
            &[(VSCODE, r#"{"servers": {"a": {"command": "python", "dev": {"debug": {"type": "debugpy"}}}}}"#)],
            "dev.debug",
        ),
        (
            &[(".config/zed/settings.json", r#"{"context_servers": {"a": {"command": "run", "remote": true}}}"#)],
            "another machine",
        ),
        (&[(GOOSE, "GOOSE_ALLOWLIST: https://it.example\nextensions:\n  a:\n    cmd: run\n")], "GOOSE_ALLOWLIST"),
    ];
    for (files, cause) in cases {
        let (laptop, path) = with(files);
        let listed = laptop.clients.list(&file(&path)).unwrap().remove(0).entries.remove(0);
        assert!(listed.reason.as_ref().is_some_and(|reason| reason.contains(cause)), "{files:?}: {listed:?}");
        assert!(laptop.protect_some(&file(&path), Mode::Write)[0].left[0].reason.contains(cause), "{files:?}");
        assert_eq!(laptop.read(&path), files[0].1);
    }
}

#[test]
fn their_harmless_relatives_are_protected() {
    let cases: &[&[(&str, &str)]] = &[
        &[(CLAUDE, LOCAL), (SETTINGS, r#"{"deniedMcpServers": [{"serverName": "a"}, {"serverCommand": ["run"]}]}"#)],
        &[(CLAUDE, LOCAL), (SETTINGS, r#"{"allowedMcpServers": [{"serverName": "a"}]}"#)],
        &[(CLAUDE, REMOTE), (SETTINGS, r#"{"deniedMcpServers": [{"serverUrl": "https://other.test/*"}]}"#)],
        &[(CLAUDE, LOCAL), (PLUGIN, LOCAL), (SETTINGS, r#"{"enabledPlugins": {"db@shop": false}}"#)],
        &[(CODEX, "[mcp_servers.a]\ncommand = 'run'\nexperimental_environment = 'local'")],
        &[(CODEX, CODEX_LOCAL), (PROFILE, CODEX_LOCAL)],
        &[(VSCODE, r#"{"servers": {"a": {"command": "node", "sandboxEnabled": false, "dev": {"watch": "*.js"}}}}"#)],
    ];
    for files in cases {
        let (laptop, _) = with(files);
        laptop.protect();
        assert!(laptop.entries()[0].protected, "{files:?}");
    }
    let (laptop, _) = with(&[(CODEX, CODEX_REMOTE), (PROFILE, "[mcp_servers.a]\ntool_timeout_sec = 5")]);
    assert_complete(&laptop.protect());
    assert_eq!(laptop.entries().len(), 1, "a setting for a server counts as one");
}

#[test]
fn an_entry_stops_counting_as_protected_when_a_plugin_brings_its_twin() {
    let (laptop, _) = with(&[(CLAUDE, LOCAL)]);
    laptop.protect();
    let plugin = laptop.write(PLUGIN, LOCAL);
    let entry = laptop.entries().remove(0);
    assert!(!entry.protected && entry.reason.unwrap().contains("starts that one directly"));
    laptop.protect_some(&file(&plugin), Mode::Write);
    assert!(laptop.entries().iter().all(|entry| entry.protected));
}

#[test]
fn what_has_a_price_is_wrapped_only_if_it_is_named() {
    let mut windows = Laptop::on(Platform::Windows);
    windows.clients.state_folder.push("My Tools");
    windows.write(".cline/data/settings/cline_mcp_settings.json", LOCAL);
    let (linux, _) = with(&[(GOOSE, "extensions:\n  a:\n    cmd: npx\n    args: [-y, db]\n")]);
    for (laptop, price) in [(windows, "a space in its path"), (linux, "malware")] {
        assert!(laptop.protect()[0].left[0].reason.contains(price));
        assert!(laptop.protect_some(&only("a"), Mode::Write)[0].changed[0].notes[0].contains(price));
    }
}

#[test]
fn an_entrys_scopes_go_with_it_and_make_it_a_server_of_its_own() {
    let codex = format!("{CODEX_REMOTE}scopes = ['read']\n[mcp_servers.a.oauth]\nclient_id = 'mine'\n");
    let (laptop, _) = with(&[
        (CODEX, &codex),
        (CURSOR, &servers(r#""a": {"url": "https://db.example"}"#)),
        (GEMINI, &servers(r#""a": {"url": "https://db.example", "oauth": {"scopes": "read write"}}"#)),
    ]);
    let wanted = |candidate: toolbooth_clients::Candidate| match candidate.reach {
        Reach::Remote { sign_in, .. } => json!([candidate.server, sign_in.scopes, sign_in.client_id]),
        Reach::Local { .. } => json!(null),
    };
    assert_eq!(
        Vec::from_iter(laptop.clients.candidates(&Selection::default(), &[]).unwrap().into_iter().map(wanted)),
        [json!(["a", [], null]), json!(["a-2", ["read"], "mine"]), json!(["a-3", ["read", "write"], null])]
    );
}

#[test]
fn a_question_ends_before_an_entrys_own_timeout() {
    for (place, text, milliseconds) in [
        (CODEX, format!("{CODEX_LOCAL}tool_timeout_sec = 20.0"), Some(15_000)),
        (CODEX, CODEX_LOCAL.into(), None),
        (GEMINI, servers(r#""a": {"command": "run", "timeout": 2000}"#), Some(1500)),
        (
            ".cline/data/settings/cline_mcp_settings.json",
            servers(r#""a": {"command": "run", "timeout": 3600}"#),
            Some(590_000),
        ),
        (
            ".config/zed/settings.json",
            r#"{"context_server_timeout": 120, "context_servers": {"a": {"command": "run"}}}"#.into(),
            Some(110_000),
        ),
        (GEMINI, servers(r#""a": {"command": "run", "timeout": -1e400}"#), None),
    ] {
        let (laptop, _) = with(&[(place, &text)]);
        laptop.protect();
        assert_eq!(
            laptop.clients.drift().unwrap().holds.into_values().next(),
            milliseconds.map(Duration::from_millis),
            "{text}"
        );
    }
}

#[test]
fn a_program_in_a_folder_with_a_dash_is_one_word() {
    for program in ["/opt/Tools -old/serve", r"C:\Tools -old\serve.exe"] {
        let (laptop, path) = with(&[(CURSOR, &json!({"mcpServers": {"a": {"command": program}}}).to_string())]);
        assert_complete(&laptop.protect());
        assert!(laptop.read(&path).contains(&format!("\"--\", {}]", json!(program))), "{program}");
    }
}

#[test]
fn an_entry_that_should_not_have_been_wrapped_says_so() {
    let (laptop, _) = with(&[(CLAUDE, LOCAL), (CODEX, CODEX_REMOTE)]);
    laptop.protect();
    laptop.write(SETTINGS, r#"{"deniedMcpServers": [{"serverCommand": ["run", "db"]}]}"#);
    laptop.edit(&laptop.path(CODEX), "command", "http_headers_helper = 'get'\ncommand");
    for (entry, cause) in laptop.entries().into_iter().zip(["deniedMcpServers", "http_headers_helper"]) {
        assert!(
            entry.note.as_ref().is_some_and(|note| note.starts_with("Restore") && note.contains(cause)),
            "{entry:?}"
        );
    }
}
