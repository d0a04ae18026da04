//! Protected means protected: wherever a real agent finds a server, it is listed, and one that is called protected
//! cannot be reached during a pause. No hooks are installed here, since they would stop every call by themselves.

use std::fs;
use std::path::PathBuf;

use toolbooth_tests::*;

use crate::agent::shop;
use crate::real_run::{Kind, Run, installed};

struct Places {
    booth: Booth,
    kind: Kind,
    /// Below the repository's root.
    project: PathBuf,
    servers: Vec<(&'static str, Script)>,
}

impl Places {
    /// With a server in the user's file, and one in the project's.
    fn new(kind: Kind) -> Self {
        let booth = Booth::started();
        let mut places = Self { project: shop(&booth).join("src"), booth, kind, servers: Vec::new() };
        places.add("user", kind.user_file());
        places.add("project", &format!("shop/src/{}", kind.project_file()));
        places
    }

    /// Writes a config with one new server, at this path in the home folder.
    fn add(&mut self, name: &'static str, file: &str) -> PathBuf {
        let (script, file) = (self.booth.script(&["query"], &[]), self.booth.root.join(file));
        self.kind.configure(&file, self.project.parent().unwrap(), &[(name, &script)]);
        self.servers.push((name, script));
        file
    }

    #[track_caller]
    fn run(&self, mut command: std::process::Command, words: &[&str]) -> String {
        let done = command.args(words).current_dir(&self.project).output().unwrap();
        assert!(done.status.success(), "{words:?}: {done:?}");
        String::from_utf8(done.stdout).unwrap()
    }

    /// `surely` are the servers that must be called protected.
    fn check(self, flags: &[&str], surely: &[&str]) {
        let Self { booth, servers, .. } = &self;
        booth.run(&["config", "set", "preset", "observe"]);
        self.run(booth.command(&[]), &["clients", "protect", "--no-hooks"]);
        let listed = self.run(booth.command(&[]), &["clients", "list", "--json"]);
        let entries: Vec<Value> = listed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let entries_of = |name: &str| entries.iter().filter(|entry| entry["name"] == name).collect::<Vec<_>>();
        let is_protected = |name: &str| entries_of(name).iter().any(|entry| entry["protected"] == true);
        for (name, _) in servers {
            let has_reason = entries_of(name).iter().any(|entry| entry["reason"].is_string());
            assert!(is_protected(name) || has_reason && !surely.contains(name), "{name} in {listed}");
        }

        let mut run = Run::start(booth, self.kind, &self.project, flags);
        let tools: Vec<_> = run.model.tools().into_iter().filter(|tool| tool.ends_with("query")).collect();
        let mut call_all = || {
            for tool in &tools {
                run.model.call(tool, json!({}));
                run.model.told();
            }
            servers.iter().map(|(_, script)| script.ran()).collect::<Vec<_>>()
        };
        let before = call_all();
        assert!(!before.contains(&0), "the agent did not reach every server: {before:?}, through {tools:?}");
        booth.run(&["pause"]);
        let after = call_all();
        let reached = servers.iter().zip(before.iter().zip(&after)).filter(|(_, (before, after))| before != after);
        let escaped: Vec<_> = reached.map(|((name, _), _)| *name).filter(|name| is_protected(name)).collect();
        assert_eq!(escaped, [""; 0], "{listed}");
        run.finish();
    }
}

#[test]
fn claude_code() {
    let mut places = Places::new(Kind::ClaudeCode);
    places.add("parent", "shop/.mcp.json");
    places.run(places.booth.other("git"), &["add", ".mcp.json"]);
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
    let allowed = ["mcp__user", "mcp__project", "mcp__parent", "mcp__plugin_kit_plugin", "mcp__plugin_kit_twin"];
    places.check(&allowed, &["project", "parent"]);
}

#[test]
fn codex() {
    let mut places = Places::new(Kind::Codex);
    places.add("parent", "shop/.codex/config.toml");
    places.add("profile", ".codex/work.config.toml");
    places.check(&["--profile", "work"], &["user", "project", "parent", "profile"]);
}

#[test]
fn gemini_cli() {
    let mut places = Places::new(Kind::GeminiCli);
    let file = places.add("extension", ".gemini/extensions/kit/gemini-extension.json");
    let servers = serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["mcpServers"].take();
    fs::write(file, json!({"name": "kit", "version": "1.0.0", "mcpServers": servers}).to_string()).unwrap();
    places.check(&[], &["user", "project"]);
}

#[test]
fn opencode() {
    let mut places = Places::new(Kind::Opencode);
    places.add("parent", "shop/opencode.json");
    places.add("dotted", ".opencode/opencode.json");
    let moved = places.add("moved", "elsewhere/opencode.json");
    places.booth.env.insert("OPENCODE_CONFIG_DIR".into(), moved.parent().unwrap().display().to_string());
    places.check(&[], &["user", "project", "parent", "dotted", "moved"]);
}
