//! Every client, in its own place on each system: found, rewritten as it expects, and restored.

use toolbooth_clients::{approval_hold, snippets};

use super::*;

/// The file, and what it becomes. `LEAD` stands for the words from `connect` to the client's label.
type Sample = (&'static str, &'static str);

const USUAL: Sample = (
    r#"{"mcpServers": {"a": {"command": "npx", "args": ["-y", "${workspaceFolder}"], "env": {"K": "${env:K}"}}}}"#,
    r#"{"mcpServers": {"a": {"command": "TOOLBOOTH", "args": [LEAD, "--", "npx", "-y", "${workspaceFolder}"], "env": {"K": "${env:K}"}}}}"#,
);
const CLAUDE_CODE: Sample = (
    r#"{"tip": "\ud83d", "projects": {"/none": {"mcpServers": {"a": {"type": "http", "url": "https://a.example", "headers": {"K": "v"}}}}}}"#,
    r#"{"tip": "\ud83d", "projects": {"/none": {"mcpServers": {"a": {"type": "stdio", "command": "TOOLBOOTH", "args": [LEAD]}}}}}"#,
);
const VSCODE: Sample = (
    "// mine\n{\n\t\"servers\": {\n\t\t\"a\": {\n\t\t\t\"command\": \"run\",\n\t\t},\n\t},\n}",
    "// mine\n{\n\t\"servers\": {\n\t\t\"a\": {\n\t\t\t\"command\": \"TOOLBOOTH\",\n\t\t\t\"args\": [LEAD, \"--\", \"run\"],\n\t\t},\n\t},\n}",
);
const WINDSURF: Sample = (
    r#"{"mcpServers": {"a": {"serverUrl": "https://a.example"}}}"#,
    r#"{"mcpServers": {"a": {"command": "TOOLBOOTH", "args": [LEAD]}}}"#,
);
const ZED: Sample = (
    r#"{"context_servers": {"a": {"command": {"path": "run", "args": []}}}}"#,
    r#"{"context_servers": {"a": {"command": {"path": "TOOLBOOTH", "args": [LEAD, "--", "run"]}}}}"#,
);
const CODEX: Sample = (
    "[mcp_servers.a]\r\ncommand = 'C:\\run.exe' # mine\r\n\r\n[mcp_servers.a.env]\r\nK = 'v'\r\n",
    "[mcp_servers.a]\r\ncommand = \"TOOLBOOTH\" # mine\r\nargs = [LEAD, \"--\", 'C:\\run.exe']\r\n\r\n[mcp_servers.a.env]\r\nK = 'v'\r\n",
);
const CLINE: Sample = (
    r#"{"mcpServers": {"a": {"transport": {"type": "streamableHttp", "url": "https://a.example"}, "timeout": 60}}}"#,
    r#"{"mcpServers": {"a": {"transport": {"type": "stdio", "command": "TOOLBOOTH", "args": [LEAD]}, "timeout": 60}}}"#,
);
const OPENCODE: Sample = (
    r#"{"mcp": {"a": {"type": "local", "command": ["run", "{env:K}"]}}}"#,
    r#"{"mcp": {"a": {"type": "local", "command": ["TOOLBOOTH", LEAD, "--", "run", "{env:K}"]}}}"#,
);
const OPENCODE_2: Sample = (
    r#"{"mcp": {"servers": {"a": {"type": "remote", "url": "https://a.example", "oauth": false}}}}"#,
    r#"{"mcp": {"servers": {"a": {"type": "local", "command": ["TOOLBOOTH", LEAD]}}}}"#,
);
const GOOSE: Sample = (
    "extensions:\n  developer:\n    type: builtin\n  a:\n    type: stdio\n    cmd: run\n    args: [-y]\n",
    "extensions:\n  developer:\n    type: builtin\n  a:\n    type: stdio\n    cmd: \"TOOLBOOTH\"\n    args: [LEAD, \"--\", run, -y]\n",
);
const GOOSE_REMOTE: Sample = (
    "extensions:\n  a:\n    type: streamable_http\n    uri: https://a.example\n    headers:\n      K: v\n    timeout: 300\n",
    "extensions:\n  a:\n    type: \"stdio\"\n    cmd: \"TOOLBOOTH\"\n    args: [LEAD]\n    timeout: 300\n",
);

/// The client, then its file on Linux, macOS and Windows. `APP` is each one's folder for settings.
const PLACES: [(&str, [&str; 3], Sample); 16] = [
    ("claude-desktop", ["APP/Claude/claude_desktop_config.json"; 3], USUAL),
    ("claude-code", [".claude.json"; 3], CLAUDE_CODE),
    ("cursor", [".cursor/mcp.json"; 3], USUAL),
    ("vscode", ["APP/Code/User/mcp.json"; 3], VSCODE),
    ("vscode", ["APP/Code/User/profiles/-5c1/mcp.json"; 3], VSCODE),
    ("windsurf", [".codeium/windsurf/mcp_config.json"; 3], WINDSURF),
    (
        "windsurf",
        [".config/devin/mcp_config.json", ".config/devin/mcp_config.json", "APP/devin/mcp_config.json"],
        USUAL,
    ),
    ("zed", [".config/zed/settings.json", ".config/zed/settings.json", "APP/Zed/settings.json"], ZED),
    ("codex", [".codex/config.toml"; 3], CODEX),
    ("gemini-cli", [".gemini/settings.json"; 3], USUAL),
    ("cline", [".cline/data/settings/cline_mcp_settings.json"; 3], CLINE),
    ("cline", ["APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"; 3], USUAL),
    ("opencode", [".config/opencode/opencode.json"; 3], OPENCODE),
    ("opencode", [".config/opencode/opencode.jsonc"; 3], OPENCODE_2),
    ("goose", GOOSE_PLACES, GOOSE),
    ("goose", GOOSE_PLACES, GOOSE_REMOTE),
];
const GOOSE_PLACES: [&str; 3] =
    [".config/goose/config.yaml", ".config/goose/config.yaml", "APP/Block/goose/config/config.yaml"];

fn round_trip(laptop: &Laptop, client: &str, place: &str, (before, after): Sample) {
    let path = laptop.write(place, before);
    let protected = || laptop.entries().iter().map(|entry| entry.protected).collect::<Vec<_>>();
    assert_eq!(protected(), [false], "{place}");

    assert_complete(&laptop.protect());
    let after = after.replace("LEAD", &format!(r#""connect", "a", "--client", "{client}""#));
    assert_eq!(laptop.read(&path), after, "{place}");
    assert_eq!(protected(), [true], "{place}");
    assert_eq!(laptop.protect(), [], "{place} was wrapped twice");

    assert_complete(&laptop.restore());
    assert_eq!(laptop.read(&path), before, "{place}");
    fs::remove_file(path).unwrap();
}

#[test]
fn every_client_on_every_system() {
    let systems = [
        (Platform::Linux, ".config"),
        (Platform::MacOs, "Library/Application Support"),
        (Platform::Windows, "AppData/Roaming"),
    ];
    for (client, places, sample) in PLACES {
        for ((platform, settings), place) in systems.into_iter().zip(places) {
            round_trip(&Laptop::on(platform), client, &place.replace("APP", settings), sample);
        }
    }
}

#[test]
fn every_projects_file() {
    for (client, place, sample) in [
        ("claude-code", ".mcp.json", USUAL),
        ("cursor", ".cursor/mcp.json", USUAL),
        ("vscode", ".vscode/mcp.json", VSCODE),
        ("windsurf", ".devin/mcp_config.json", USUAL),
        ("zed", ".zed/settings.json", ZED),
        ("codex", ".codex/config.toml", CODEX),
        ("gemini-cli", ".gemini/settings.json", USUAL),
        ("opencode", "opencode.json", OPENCODE),
    ] {
        let laptop = Laptop::new();
        fs::create_dir(laptop.path("shop")).unwrap();
        laptop.clients.add_project(&laptop.path("shop")).unwrap();
        round_trip(&laptop, client, &format!("shop/{place}"), sample);
    }
}

#[test]
fn projects_that_clients_know_are_searched_and_the_home_folder_counts_once() {
    let laptop = Laptop::new();
    let (home, shop, blog) = (laptop.path(""), laptop.path("shop"), laptop.path("blog"));
    laptop.write(".claude.json", format!("{{\"projects\": {{{shop:?}: {{}}, {home:?}: {{}}}}}}"));
    laptop.write(".codex/config.toml", format!("[projects.{blog:?}]\ntrust_level = 'trusted'\n"));
    for place in [CURSOR, "shop/.cursor/mcp.json", "blog/.mcp.json", "unknown/.mcp.json"] {
        laptop.write(place, USUAL.0);
    }
    let projects: Vec<_> = laptop.entries().into_iter().map(|entry| entry.project.map(PathBuf::from)).collect();
    assert_eq!(projects, [None, Some(blog), Some(shop.clone())]);

    laptop.protect_some(&Selection { project: shop.to_str().map(String::from), ..Selection::default() }, Mode::Write);
    assert_eq!(laptop.entries().iter().map(|entry| entry.protected).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn the_copy_that_a_packaged_windows_client_reads_is_edited() {
    let place = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    round_trip(&Laptop::on(Platform::Windows), "claude-desktop", place, USUAL);
}

#[test]
fn variables_move_files() {
    for (variable, value, client, place, sample) in [
        ("CLAUDE_CONFIG_DIR", "moved", "claude-code", "moved/.claude.json", CLAUDE_CODE),
        ("CODEX_HOME", "moved", "codex", "moved/config.toml", CODEX),
        ("XDG_CONFIG_HOME", "moved", "zed", "moved/zed/settings.json", ZED),
        ("CLINE_MCP_SETTINGS_PATH", "cline.json", "cline", "cline.json", CLINE),
    ] {
        let mut laptop = Laptop::new();
        let value = laptop.path(value).to_str().unwrap().into();
        laptop.clients.machine.variables.insert(variable.into(), value);
        round_trip(&laptop, client, place, sample);
    }
}

#[test]
fn a_named_file_is_read_by_its_suffix_and_remembered() {
    for (client, (before, after), names) in [
        ("other", USUAL, ["servers", "servers.json"]),
        ("vscode", VSCODE, ["servers.jsonc", "servers.txt"]),
        ("codex", CODEX, ["servers.toml", "servers.TOML"]),
        ("goose", GOOSE, ["servers.yaml", "servers.yml"]),
    ] {
        for name in names {
            let laptop = Laptop::new();
            let path = laptop.write(name, before);
            assert_complete(&laptop.protect_some(&file(&path), Mode::Write));
            assert_eq!(
                laptop.read(&path),
                after.replace("LEAD", &format!(r#""connect", "a", "--client", "{client}""#))
            );
            laptop.restore();
            assert_eq!(laptop.read(&path), before);
        }
    }
}

#[test]
fn each_snippet_is_a_protected_entry_in_its_clients_file() {
    let laptop = Laptop::on(Platform::THIS);
    let snippets = snippets(&[laptop.launcher.clone(), "--home".into(), "/x y".into()], "-my \"db\"");
    for snippet in &snippets {
        laptop.write(snippet.place.trim_start_matches("~/"), &snippet.text);
    }
    let files = laptop.clients.list(&Selection::default()).unwrap();
    assert_eq!(files.len(), 12);
    for (file, snippet) in files.iter().zip(snippets) {
        assert_eq!((&file.client_name, file.entries[0].server.as_deref()), (&snippet.client, Some("-my \"db\"")));
    }
}

#[test]
fn approvals_end_before_the_client_gives_up() {
    let seconds = ["cursor", "codex", "windsurf", "agent"].map(|label| approval_hold(label).map(|hold| hold.as_secs()));
    assert_eq!(seconds, [Some(50), Some(290), None, None]);
}
