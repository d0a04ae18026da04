//! Hooks: put in beside the user's own, run as their clients would, taken out again, and their state.

use serde_json::{Value, json};
use toolbooth_clients::{ClientHooks, HookState};

use super::*;

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";
const CLINE: &str = "Documents/Cline/Hooks/PreToolUse";
/// Each client, a file that shows that it is in use, and the file that gets its hooks.
const AGENTS: [(&str, &str, &str); 9] = [
    ("claude-code", ".claude.json", CLAUDE),
    ("codex", ".codex/auth.json", CODEX),
    ("gemini-cli", ".gemini/projects.json", GEMINI),
    ("opencode", ".config/opencode/opencode.json", ".config/opencode/plugins/toolbooth.js"),
    ("cursor", CURSOR, ".cursor/hooks.json"),
    ("copilot-cli", ".copilot/config.json", ".copilot/hooks/toolbooth.json"),
    ("vscode", ".config/Code/User/settings.json", ".copilot/hooks/toolbooth.json"),
    ("windsurf", ".codeium/windsurf/mcp_config.json", ".codeium/windsurf/hooks.json"),
    ("cline", ".cline/data/globalState.json", CLINE),
];

impl Laptop {
    fn install(&self) -> Vec<FileChange> {
        self.clients.launcher(self.launcher.as_ref(), Mode::Write).unwrap();
        self.clients.install_hooks(&Selection::default(), Mode::Write).unwrap()
    }

    fn hooks(&self) -> Vec<ClientHooks> {
        self.clients.hooks(&Selection::default()).unwrap().clients
    }

    fn states(&self) -> Vec<HookState> {
        self.hooks().iter().map(|hooks| hooks.state).collect()
    }

    fn json(&self, place: &str) -> Value {
        self.read(&self.path(place)).parse().unwrap()
    }

    /// Every path in the home folder, but for Toolbooth's own.
    fn tree(&self) -> Vec<PathBuf> {
        let (mut found, mut folders) = (Vec::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            let children = folder.read_dir().into_iter().flatten().map(|child| child.unwrap().path());
            let children: Vec<_> = children.filter(|path| *path != self.clients.state_folder).collect();
            folders.extend(children.clone());
            found.extend(children);
        }
        found.sort();
        found
    }
}

#[test]
fn each_client_in_use_gets_hooks_and_nothing_is_left_of_them() {
    for (client, sign, place) in AGENTS {
        let laptop = Laptop::new();
        laptop.write(sign, "{}");
        let before = laptop.tree();
        let preview = laptop.clients.install_hooks(&Selection::default(), Mode::DryRun).unwrap();
        assert!(preview[0].diff.contains("toolbooth") && laptop.tree() == before, "{client}");
        assert_eq!(laptop.states(), [HookState::NotInstalled], "{client}");

        assert_complete(&laptop.install());
        let hooks = laptop.hooks();
        let state = if client == "codex" { HookState::WaitingForTrust } else { HookState::Active };
        assert_eq!(Vec::from_iter(hooks.iter().map(|own| (own.client.as_str(), own.state))), [(client, state)]);
        assert!(!laptop.read(&laptop.path(place)).to_lowercase().contains("prompt"), "{client} could lose a prompt");
        assert_eq!(laptop.install(), [], "{client} got them twice");

        assert_complete(&laptop.restore());
        assert_eq!(laptop.tree(), before, "{client}");
    }
}

#[test]
fn a_file_comes_back_to_the_byte_whatever_its_layout() {
    let own = r#"{"hooks": [{"type": "command", "command": "toolbooth hook mine"}]}"#;
    for text in [
        String::new(),
        "{}".into(),
        "{\n}\n".into(),
        "\u{feff}{\r\n\t\"a\": 1.50\r\n}".into(),
        "// mine\n{\"hooks\": { }, /* last */}".into(),
        format!(
            "{{\n    \"hooks\": {{\n        \"BeforeTool\": [\n            {own}, // mine\n        ],\n        \"AfterTool\": []\n    }}\n}}\n"
        ),
    ] {
        let laptop = Laptop::new();
        let path = laptop.write(GEMINI, &text);
        assert_complete(&laptop.install());
        assert_eq!(laptop.states(), [HookState::Active], "{text}");
        assert_eq!(laptop.read(&path).matches("mine").count(), text.matches("mine").count());
        assert_complete(&laptop.restore());
        assert_eq!(laptop.read(&path), text);
    }
}

#[test]
fn after_the_users_edit_or_with_no_state_only_ours_are_taken_out() {
    let text = "{\n  \"model\": \"a\",\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\"hooks\": [{\"command\": \"lint\"}]}\n    ]\n  }\n}\n";
    for loses_state in [false, true] {
        let laptop = Laptop::new();
        let path = laptop.write(CLAUDE, text);
        laptop.install();
        laptop.edit(&path, "\"a\"", "\"b\"");
        if loses_state {
            laptop.lose_state();
        }
        assert_complete(&laptop.restore());
        assert_eq!(laptop.read(&path), text.replace("\"a\"", "\"b\""));
    }

    // The user puts a hook into our own group, in a file that we made.
    let laptop = Laptop::new();
    laptop.write(".claude.json", "{}");
    laptop.install();
    laptop.edit(&laptop.path(CLAUDE), "\"hooks\": [", "\"hooks\": [{\"command\": \"lint\"},");
    laptop.restore();
    assert_eq!(laptop.json(CLAUDE), json!({"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}}));
}

#[test]
fn a_file_with_servers_and_hooks_comes_back_in_either_order() {
    let text = "{\"mcpServers\": {\"a\": {\n  \"headers\": {\"K\":\"v\"},   \"url\": \"https://a.example\"}}}";
    for hooks_first in [false, true] {
        let laptop = Laptop::new();
        let path = laptop.write(GEMINI, text);
        let steps = if hooks_first { [Laptop::install, Laptop::protect] } else { [Laptop::protect, Laptop::install] };
        steps.iter().for_each(|step| assert_eq!(step(&laptop).len(), 1));
        assert_complete(&laptop.restore());
        assert_eq!(laptop.read(&path), text);
    }
}

#[test]
fn naming_a_file_or_a_server_leaves_the_hooks_as_they_are() {
    let laptop = Laptop::new();
    let path = laptop.write(GEMINI, servers(r#""a": {"command": "run"}"#));
    let no_hooks = Selection { only: Some(toolbooth_clients::Part::Servers), ..Selection::default() };
    let narrow = [file(&path), only("a"), no_hooks];
    narrow.iter().for_each(|selection| assert_eq!(laptop.clients.install_hooks(selection, Mode::Write).unwrap(), []));
    laptop.install();
    narrow.iter().for_each(|selection| {
        assert_eq!(laptop.clients.restore(selection, &Default::default(), Mode::Write).unwrap(), [])
    });
    assert_eq!(laptop.states(), [HookState::Active]);
}

#[test]
fn a_file_that_its_client_would_not_read_is_named_and_left() {
    for (place, text, cause) in [
        (CLAUDE, "{\"hooks\": ", "not valid JSON"),
        (CODEX, "{} // mine", "a comment or a trailing comma"),
        (GEMINI, "{\"hooks\": {\"BeforeTool\": \"lint\"}}", "a list of hooks"),
        (".config/opencode/plugins/toolbooth.js", "mine", "A file of your own"),
    ] {
        let laptop = Laptop::new();
        let path = laptop.write(place, text);
        let problem = laptop.install().remove(0).problem.unwrap();
        assert!(problem.contains(cause), "{problem}");
        assert_eq!((laptop.read(&path), laptop.states()), (text.into(), vec![HookState::NotInstalled]));
    }
}

#[test]
fn a_setting_that_switches_them_off_is_named() {
    for (place, text, by_project) in [
        ("shop/.claude/settings.local.json", r#"{"disableAllHooks": true}"#, true),
        ("shop/.codex/config.toml", "[features]\nhooks = false", true),
        ("shop/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, true),
        ("shop/.gemini/settings.json", r#"{"hooksConfig": {"disabled": ["toolbooth"]}}"#, true),
        ("shop/.vscode/settings.json", r#"{"chat.useHooks": false}"#, true),
        ("system/etc/claude-code/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#, false),
        (".codex/config.toml", "features.hooks = false", false),
    ] {
        let laptop = Laptop::new();
        AGENTS.iter().for_each(|(_, sign, _)| drop(laptop.write(sign, "{}")));
        laptop.install();
        let path = laptop.write(place, text);
        laptop.write("shop/README", "");
        laptop.clients.add_project(&laptop.path("shop")).unwrap();
        let off: Vec<_> = laptop.hooks().into_iter().filter(|own| own.state == HookState::SwitchedOff).collect();
        assert_eq!(off.len(), 1, "{place}");
        assert!(off[0].detail.as_ref().unwrap().contains(path.to_str().unwrap()), "{off:?}");
        assert_eq!(off[0].projects.len(), usize::from(by_project), "{place}");
    }
}

#[test]
fn hooks_that_something_else_changed_are_lost_until_they_are_installed_again() {
    for (from, to) in [("600", "1"), ("\"hooks\": [", "\"matcher\": \"Read\", \"hooks\": ["), ("PreToolUse", "Other")] {
        let laptop = Laptop::new();
        let path = laptop.write(CLAUDE, "{}");
        laptop.install();
        laptop.edit(&path, from, to);
        assert!(laptop.clients.drift().unwrap().hooks.clients[0].lost, "{to}");
        laptop.install();
        assert_eq!(laptop.states(), [HookState::Active]);
        laptop.restore();
        assert_eq!(laptop.json(CLAUDE), json!({}));
    }
}

#[test]
fn codex_keeps_the_place_of_the_users_trusted_hooks_and_its_trust_is_never_written() {
    let laptop = Laptop::new();
    let config = laptop.write(".codex/config.toml", "");
    let own = json!({"hooks": [{"type": "command", "command": "lint"}]});
    let path = laptop.write(CODEX, json!({"hooks": {"PreToolUse": [own]}}).to_string());
    assert!(laptop.install()[0].step.as_ref().unwrap().contains("/hooks"));
    assert_eq!(laptop.read(&config), "");

    let mut hooks = laptop.json(CODEX);
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(own.clone());
    laptop.write(CODEX, hooks.to_string());
    let trust = |position| format!("[hooks.state.'{}:{position}']\ntrusted_hash = 'sha256:00'\n", path.display());
    laptop
        .write(".codex/config.toml", ["pre_tool_use:1:0", "post_tool_use:0:0", "pre_tool_use:2:0"].map(trust).concat());
    assert_eq!(laptop.states(), [HookState::WaitingForTrust], "the trust is for another hook");
    laptop.restore();
    assert_eq!(laptop.json(CODEX), json!({"hooks": {"PreToolUse": [own, {"hooks": []}, own]}}));
}

#[test]
fn only_those_who_protected_clients_before_there_were_hooks_are_offered_them() {
    let laptop = Laptop::new();
    laptop.write(CURSOR, servers(r#""a": {"command": "run"}"#));
    laptop.protect();
    let is_offered = || laptop.clients.hooks(&Selection::default()).unwrap().offer;
    assert!(!is_offered());
    laptop.edit(&laptop.path("state/clients/state.json"), ",\n  \"hooks_chosen\": true", "");
    assert!(is_offered());
    laptop.clients.decline_hooks().unwrap();
    assert!(!is_offered());
}

#[cfg(unix)]
mod in_a_shell {
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Stdio};

    use super::*;

    fn script(path: &Path, body: &str) {
        fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn run(line: &str) -> (Option<i32>, String) {
        let done = Command::new("sh").args(["-c", line]).stdin(Stdio::null()).output().unwrap();
        (done.status.code(), String::from_utf8(done.stdout).unwrap())
    }

    #[test]
    fn a_failure_blocks_only_before_a_call_and_only_while_toolbooth_is_there() {
        let mut laptop = Laptop::new();
        laptop.clients.state_folder = laptop.path("Zoë's $state");
        AGENTS.iter().for_each(|(_, sign, _)| drop(laptop.write(sign, "{}")));
        laptop.install();
        let lines = [
            (CLAUDE, "/hooks/PreToolUse/0/hooks/0/command", "/hooks/PostToolUse/0/hooks/0/command"),
            (CODEX, "/hooks/PreToolUse/0/hooks/0/command", "/hooks/PostToolUse/0/hooks/0/command"),
            (GEMINI, "/hooks/BeforeTool/0/hooks/0/command", "/hooks/AfterTool/0/hooks/0/command"),
            (".cursor/hooks.json", "/hooks/preToolUse/0/command", "/hooks/postToolUse/0/command"),
            (".copilot/hooks/toolbooth.json", "/hooks/preToolUse/0/bash", "/hooks/postToolUse/0/bash"),
            (".codeium/windsurf/hooks.json", "/hooks/pre_write_code/0/command", "/hooks/post_write_code/0/command"),
        ];
        let expect = |before: i32| {
            for (place, first, second) in lines {
                let status = |pointer| run(laptop.json(place).pointer(pointer).unwrap().as_str().unwrap()).0;
                assert_eq!((status(first), status(second)), (Some(before), Some(0)), "{place}");
            }
            let reply: Value = run(laptop.path(CLINE).to_str().unwrap()).1.parse().unwrap();
            assert_eq!(reply["cancel"], before != 0);
        };
        let launcher = laptop.clients.state_folder.join("bin/toolbooth");
        script(&launcher, r#"test -d "$2/bin" && test "$1 $3" = "--home hook""#);
        expect(0);
        script(&launcher, "kill -9 $$");
        expect(2);
        fs::remove_file(&launcher).unwrap();
        expect(2);
        assert!(laptop.hooks().iter().all(|own| own.lost));
        laptop.lose_state();
        expect(0);
    }

    #[test]
    fn clines_one_file_for_an_event_runs_the_users_own_too() {
        let laptop = Laptop::new();
        let path = laptop.write(CLINE, "");
        script(&path, "echo \"mine: $(cat)\"");
        let own = laptop.read(&path);
        assert_complete(&laptop.install());
        let (launcher, line) = (laptop.path("state/bin/toolbooth"), format!("echo event | {}", path.display()));
        script(&launcher, "cat >/dev/null");
        assert_eq!(run(&line).1, "mine: event\n");
        script(&launcher, r#"echo '{"cancel":true}'"#);
        assert_eq!(run(&line).1, "{\"cancel\":true}\n");
        assert_complete(&laptop.restore());
        assert_eq!((laptop.read(&path), path.parent().unwrap().read_dir().unwrap().count()), (own, 1));
    }
}
