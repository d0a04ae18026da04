//! Configures and runs the real Claude Code, Codex, Gemini CLI and opencode, on a mock model.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process_group};
use toolbooth_tests::*;

use crate::model::Model;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    ClaudeCode,
    Codex,
    GeminiCli,
    Opencode,
}

pub struct Run {
    kind: Kind,
    pub model: Model,
    child: Child,
    log: std::path::PathBuf,
}

impl Kind {
    /// The user's own config, in the home folder.
    pub fn user_file(self) -> &'static str {
        [".claude.json", ".codex/config.toml", ".gemini/settings.json", ".config/opencode/opencode.json"][self as usize]
    }

    pub fn project_file(self) -> &'static str {
        [".mcp.json", ".codex/config.toml", ".gemini/settings.json", "opencode.json"][self as usize]
    }

    /// Writes a config that has these servers, and keeps the agent from calling home.
    pub fn configure(self, file: &Path, project: &Path, servers: &[(&str, &Script)]) {
        let entries = |entry: fn(&[String]) -> Value| -> serde_json::Map<_, _> {
            servers.iter().map(|(name, script)| (name.to_string(), entry(&script.command))).collect()
        };
        let usual = entries(|command| json!({"command": command[0], "args": command[1..]}));
        let text = match self {
            Self::ClaudeCode => json!({"mcpServers": usual}).to_string(),
            Self::GeminiCli => {
                let general = json!({"enableAutoUpdate": false, "enableAutoUpdateNotification": false});
                json!({"mcpServers": usual, "privacy": {"usageStatisticsEnabled": false}, "general": general})
                    .to_string()
            }
            Self::Opencode => {
                json!({"mcp": entries(|command| json!({"type": "local", "command": command}))}).to_string()
            }
            Self::Codex => {
                let table = |(name, entry): (&String, &Value)| {
                    format!(
                        "[mcp_servers.{name}]\ncommand = {}\nargs = {}\nrequired = true\n",
                        entry["command"], entry["args"]
                    )
                };
                format!("[projects.{project:?}]\ntrust_level = \"trusted\"\n")
                    + &usual.iter().map(table).collect::<String>()
            }
        };
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }

    /// Its command line, with its own prompts off, and its variables. Further words name the tools that Claude Code may
    /// use, since it refuses root the mode without prompts.
    fn launch(self, url: &str) -> (String, Vec<(&'static str, String)>) {
        let set = |names: &'static str, value: &str| {
            names.split(' ').map(|name| (name, value.to_owned())).collect::<Vec<_>>()
        };
        match self {
            Self::ClaudeCode => (
                "claude -p Go --permission-mode default --allowedTools Bash".into(),
                [
                    set("ANTHROPIC_BASE_URL", url),
                    set("ANTHROPIC_API_KEY CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER", "1"),
                    set("ENABLE_TOOL_SEARCH", "false"),
                ]
                .concat(),
            ),
            // The second flag stands in for the trust that a user gives with `/hooks`.
            Self::Codex => (
                format!(
                    "codex exec --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust -cmodel=mock \
                     -cmodel_provider=mock -cmodel_providers.mock.name=mock -cmodel_providers.mock.base_url={url} \
                     -canalytics.enabled=false -ccheck_for_update_on_startup=false -cfeatures.plugins=false -cfeatures.apps=false Go"
                ),
                Vec::new(),
            ),
            Self::GeminiCli => (
                "gemini --yolo --model mock -p Go".into(),
                [
                    set("GOOGLE_VERTEX_BASE_URL", url),
                    set("GOOGLE_GENAI_USE_VERTEXAI GOOGLE_API_KEY GEMINI_CLI_TRUST_WORKSPACE", "true"),
                ]
                .concat(),
            ),
            Self::Opencode => {
                let provider = json!({"anthropic": {"options": {"baseURL": format!("{url}/v1"), "apiKey": "1"}, "models": {"mock": {}}}});
                let offline = "OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_LSP_DOWNLOAD \
                    OPENCODE_DISABLE_DEFAULT_PLUGINS npm_config_offline";
                let config = json!({"provider": provider, "share": "disabled", "snapshot": false}).to_string();
                (
                    "opencode run --auto --title Go --model anthropic/mock Go".into(),
                    [set("OPENCODE_CONFIG_CONTENT", &config), set(offline, "true")].concat(),
                )
            }
        }
    }
}

pub fn installed(booth: &Booth, agent: &str) -> Command {
    booth.other(in_tests("agents/node_modules/.bin").join(agent))
}

impl Run {
    pub fn start(booth: &Booth, kind: Kind, project: &Path, flags: &[&str]) -> Self {
        let model = Model::start();
        let (line, variables) = kind.launch(&model.url);
        let mut words = line.split(' ');
        let log = booth.root.join("agent.log");
        let output = std::fs::File::create(&log).unwrap();
        let mut command = installed(booth, words.next().unwrap());
        command.args(words).args(flags).envs(variables).current_dir(project).process_group(0);
        let child = command.stdout(output.try_clone().unwrap()).stderr(output).spawn();
        Self { kind, model, child: child.expect("the agent is not installed: run scripts/test"), log }
    }

    pub fn shell(&mut self, line: &str) {
        let described = json!({"command": line, "description": "Run it"});
        match self.kind {
            Kind::ClaudeCode => self.model.call("Bash", described),
            Kind::Codex => self.model.call("exec_command", json!({"cmd": line})),
            Kind::GeminiCli => self.model.call("run_shell_command", described),
            Kind::Opencode => self.model.call("bash", described),
        }
    }

    /// Returns what the model is told.
    pub fn query(&mut self, server: &str) -> String {
        let [before, between] = [["mcp__", "__"], ["mcp__", "/"], ["mcp_", "_"], ["", "_"]][self.kind as usize];
        self.model.call(&format!("{before}{server}{between}query"), json!({}));
        self.model.told()
    }

    pub fn finish(mut self) {
        self.model.finish();
        until("the agent exits", || self.child.try_wait().unwrap());
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("agent's output:\n{}", std::fs::read_to_string(&self.log).unwrap_or_default());
        }
    }
}
