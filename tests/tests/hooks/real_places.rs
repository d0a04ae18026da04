//! Protected means protected: wherever a real agent finds a server, it is listed, and one that is called protected
//! cannot be reached during a pause. No hooks are installed here, since they would stop every call by themselves.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use toolbooth_tests::*;

use crate::agent::shop;
use crate::real_run::{Kind, Run, installed};

struct Places {
    booth: Booth,
    kind: Kind,
    /// Below the repository's root.
    project: PathBuf,
    servers: Vec<(&'static str, Script)>,
    /// The call that hands the work to a subagent.
    delegation: Option<(&'static str, Value)>,
}

impl Places {
    fn empty(kind: Kind) -> Self {
        let booth = Booth::started();
        Self { project: shop(&booth).join("src"), booth, kind, servers: Vec::new(), delegation: None }
    }

    /// With a server in the user's file, and one in the project's.
    fn new(kind: Kind) -> Self {
        let mut places = Self::empty(kind);
        places.add("user", kind.user_file());
        places.add("project", &format!("shop/src/{}", kind.project_file()));
        places
    }

    /// Writes a config with one new server, at this path in the home folder, or at this full path.
    fn add(&mut self, name: &'static str, file: &str) -> PathBuf {
        let (script, file) = (self.booth.script(&["query"], &[]), self.booth.root.join(file));
        self.kind.configure(&file, self.project.parent().unwrap(), &[(name, &script)]);
        self.servers.push((name, script));
        file
    }

    /// As `add`, for the manifest of a plugin or an extension.
    fn add_manifest(&mut self, name: &'static str, file: &str) {
        let file = self.add(name, file);
        let servers = serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["mcpServers"].take();
        fs::write(file, json!({"name": name, "version": "1.0.0", "mcpServers": servers}).to_string()).unwrap();
    }

    /// Writes the file of a subagent `clerk` that has a server `own`, from the lines that declare it.
    fn add_subagent(&mut self, file: &str, text: impl Fn(&Value, &Value) -> String) {
        let file = self.add("own", file);
        let command = &self.servers.last().unwrap().1.command;
        fs::write(file, text(&json!(command[0]), &json!(command[1..]))).unwrap();
    }

    /// Sets a variable for the agent and the user's commands, but not for the running gateway.
    fn point(&mut self, variable: &str, path: &str) {
        self.booth.env.insert(variable.into(), self.booth.root.join(path).display().to_string());
    }

    #[track_caller]
    fn run(&self, mut command: Command, words: &[&str]) -> String {
        let done = command.args(words).current_dir(&self.project).output().unwrap();
        assert!(done.status.success(), "{words:?}: {done:?}");
        String::from_utf8(done.stdout).unwrap()
    }

    fn entries(&self) -> Vec<Value> {
        let listed = self.run(self.booth.command(&[]), &["clients", "list", "--json"]);
        listed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn protect(&self, words: &[&str]) {
        self.run(self.booth.command(&["clients", "protect", "--no-hooks"]), words);
    }

    /// `left` are the servers that are protected only once the user names their files.
    fn check(self, flags: &[&str], left: &[&str]) {
        self.booth.run(&["config", "set", "preset", "observe"]);
        self.protect(&[]);
        self.only_these_escape(flags, left);
        if !left.is_empty() {
            // The last first, since a plugin's file keeps its twin from being protected.
            for entry in self.entries().iter().rev().filter(|entry| entry["protected"] == false) {
                self.protect(&["--file", entry["path"].as_str().unwrap()]);
            }
            self.only_these_escape(flags, &[]);
        }
    }

    /// They are the ones that are listed as unprotected, and the ones that the agent reaches during a pause.
    fn only_these_escape(&self, flags: &[&str], left: &[&str]) {
        let Self { booth, servers, .. } = self;
        let entries = self.entries();
        for (name, _) in servers {
            let entry = entries.iter().find(|entry| entry["name"] == *name);
            let state = entry.map(|entry| (entry["protected"] == true, entry["reason"].is_string()));
            assert_eq!(state, Some((!left.contains(name), left.contains(name))), "{name} in {entries:#?}");
        }

        let mut run = Run::start(booth, self.kind, &self.project, flags);
        if let Some((tool, arguments)) = &self.delegation {
            run.model.call(tool, arguments.clone());
        }
        let offered = run.model.tools();
        let mut reached = || {
            let before: Vec<_> = servers.iter().map(|(_, script)| script.ran()).collect();
            for tool in offered.iter().filter(|tool| tool.ends_with("query")) {
                run.model.call(tool, json!({}));
                run.model.told();
            }
            let ran = servers.iter().zip(before).filter(|((_, script), before)| script.ran() > *before);
            ran.map(|((name, _), _)| *name).collect::<Vec<_>>()
        };
        assert_eq!(reached(), Vec::from_iter(servers.iter().map(|(name, _)| *name)), "through {offered:?}");
        booth.run(&["pause"]);
        assert_eq!(reached(), left, "{entries:#?}");
        booth.run(&["resume"]);
    }
}

/// Runs the calling test again, as the administrator of an `/etc` that lasts for that run, and there returns true.
fn has_own_etc() -> bool {
    const INSIDE: &str = "HAS_OWN_ETC";
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let mut bwrap = Command::new("bwrap");
    bwrap.args(["--unshare-user", "--uid", "0"]);
    let own = ["/etc", "/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode"].map(PathBuf::from);
    let paths = ["/", "/etc"].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    for path in paths.map(|entry| entry.unwrap().path()).filter(|path| !own.contains(path)) {
        bwrap.arg("--dev-bind-try").args([&path, &path]);
    }
    bwrap.arg(std::env::current_exe().unwrap()).args(["--exact", std::thread::current().name().unwrap()]);
    let done = bwrap.env(INSIDE, "1").output().expect("bubblewrap is not installed: run scripts/test");
    let said = String::from_utf8_lossy(&done.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}{}", String::from_utf8_lossy(&done.stderr));
    false
}

#[test]
fn claude_code() {
    let mut places = Places::new(Kind::ClaudeCode);
    places.add("parent", "shop/.mcp.json");
    // This one is protected through a copy, which only a server that the user has approved gets.
    places.run(places.booth.other("git"), &["add", "../.mcp.json"]);
    fs::write(places.booth.folder(".claude").join("settings.json"), r#"{"enableAllProjectMcpServers": true}"#).unwrap();
    // The plugin also brings the user's server, which Claude Code hides only while the two commands are the same.
    let file = places.add("plugin", "market/kit/.mcp.json");
    let [(_, user), .., (_, plugin)] = &places.servers[..] else { unreachable!() };
    Kind::ClaudeCode.configure(&file, &places.project, &[("twin", user), ("plugin", plugin)]);
    let market = json!({"name": "market", "owner": {"name": "a"}, "plugins": [{"name": "kit", "source": "./kit"}]});
    fs::write(places.booth.folder("market/.claude-plugin").join("marketplace.json"), market.to_string()).unwrap();
    fs::write(places.booth.folder("market/kit/.claude-plugin").join("plugin.json"), r#"{"name": "kit"}"#).unwrap();
    let market = places.booth.root.join("market").display().to_string();
    for words in [&["plugin", "marketplace", "add", &market][..], &["plugin", "install", "kit@market"]] {
        let mut claude = installed(&places.booth, "claude");
        claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        places.run(claude, words);
    }
    places.add_manifest("skill", ".claude/skills/skill/.claude-plugin/plugin.json");
    places.add_manifest("given", "given/.claude-plugin/plugin.json");
    places.point("CLAUDE_CODE_PLUGIN_DIRS", "given");
    let allowed = "mcp__user mcp__project mcp__parent mcp__plugin_kit_plugin mcp__plugin_kit_twin \
        mcp__plugin_skill_skill mcp__plugin_given_given";
    places.check(&[allowed], &["user", "plugin", "skill", "given"]);
}

#[test]
fn claude_code_with_its_older_file_and_a_subagent() {
    let mut places = Places::empty(Kind::ClaudeCode);
    places.add("older", ".claude/.config.json");
    places.add_subagent(".claude/agents/clerk.md", |command, args| {
        format!("---\nname: clerk\ndescription: Asks\nmcpServers:\n  - own:\n      command: {command}\n      args: {args}\n---\nAsk.")
    });
    places.check(&["mcp__older", "mcp__own", "--agent", "clerk"], &[]);
}

#[test]
fn claude_code_in_a_moved_folder() {
    let mut places = Places::empty(Kind::ClaudeCode);
    places.add("moved", "elsewhere/.claude.json");
    places.point("CLAUDE_CONFIG_DIR", "elsewhere");
    places.check(&["mcp__moved"], &[]);
}

#[test]
fn claude_code_under_an_administrator() {
    if has_own_etc() {
        let mut places = Places::empty(Kind::ClaudeCode);
        places.add("system", "/etc/claude-code/managed-mcp.json");
        places.check(&["mcp__system"], &["system"]);
    }
}

#[test]
fn codex() {
    if has_own_etc() {
        let mut places = Places::new(Kind::Codex);
        places.add("parent", "shop/.codex/config.toml");
        places.add("profile", ".codex/work.config.toml");
        places.add("system", "/etc/codex/config.toml");
        places.check(&["--profile", "work"], &["system"]);
    }
}

#[test]
fn codex_in_a_moved_folder() {
    let mut places = Places::empty(Kind::Codex);
    places.add("moved", "elsewhere/config.toml");
    places.point("CODEX_HOME", "elsewhere");
    places.check(&[], &[]);
}

#[test]
fn gemini_cli() {
    let mut places = Places::new(Kind::GeminiCli);
    places.add_manifest("extension", ".gemini/extensions/extension/gemini-extension.json");
    places.check(&[], &["extension"]);
}

#[test]
fn gemini_cli_under_an_administrator_keeps_a_server_that_it_would_not_start_once_wrapped() {
    if has_own_etc() {
        let mut places = Places::new(Kind::GeminiCli);
        let file = places.add("system", "/etc/gemini-cli/settings.json");
        // Gemini CLI takes a program's path only if it is the administrator's, but any that it finds by its name.
        let folder = program("scripted-server").with_file_name("").display().to_string();
        let text = fs::read_to_string(&file).unwrap().replace(&folder, "");
        fs::write(&file, &text).unwrap();
        places.booth.env.entry("PATH".into()).and_modify(|path| *path += &format!(":{folder}"));
        places.booth.run(&["config", "set", "preset", "observe"]);
        places.protect(&[]);
        let said = places.booth.attempt(&["clients", "protect", "--file", file.to_str().unwrap()]);
        assert_has(&String::from_utf8_lossy(&said.stdout), "an administrator alone");
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
        places.only_these_escape(&[], &["system"]);
    }
}

#[test]
fn gemini_cli_in_a_moved_folder_with_a_subagent() {
    let mut places = Places::empty(Kind::GeminiCli);
    Kind::GeminiCli.configure(&places.booth.root.join("elsewhere/.gemini/settings.json"), &places.project, &[]);
    places.add_subagent("elsewhere/.gemini/agents/clerk.md", |command, args| {
        format!("---\nname: clerk\ndescription: Asks\nmcp_servers:\n  own:\n    command: {command}\n    args: {args}\n---\nAsk.")
    });
    places.point("GEMINI_CLI_HOME", "elsewhere");
    places.delegation = Some(("invoke_agent", json!({"agent_name": "clerk", "prompt": "Go"})));
    places.check(&[], &[]);
}

#[test]
fn opencode() {
    if has_own_etc() {
        let mut places = Places::new(Kind::Opencode);
        places.add("parent", "shop/opencode.json");
        places.add("dotted", ".opencode/opencode.json");
        places.add("moved", "elsewhere/opencode.json");
        places.point("OPENCODE_CONFIG_DIR", "elsewhere");
        places.add("named", "mine.json");
        places.point("OPENCODE_CONFIG", "mine.json");
        places.add("system", "/etc/opencode/opencode.json");
        places.check(&[], &["system"]);
    }
}
