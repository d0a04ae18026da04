//! Finds the entries that wrapping would break, or free from a restriction of their client's.

use std::path::{Path, PathBuf};

use crate::config::{Approval, Config, Remark};
use crate::disk;
use crate::document::Node;
use crate::entry::{Entry, Kind, transport};
use crate::machine::Machine;
use crate::platform::Platform;
use crate::secrets::has_placeholder;
use crate::table::Origin;

const ELSEWHERE: &str = "It runs on another machine, which Toolbooth's launcher is not on. Install Toolbooth there, or run \
    the server on this one.";

const HELPER: &str = "Codex refuses its whole config for `http_headers_helper` beside a command.";

/// A file of settings that bear on a client's servers.
pub(crate) struct Rules {
    pub path: PathBuf,
    pub project: Option<PathBuf>,
    pub root: Node,
}

/// One entry, with all that is around it.
struct Case<'a> {
    config: &'a Config,
    entry: &'a Entry,
    node: &'a Node,
    configs: &'a [Config],
    rules: &'a [Rules],
    /// The launcher is below it.
    state_folder: &'a Path,
}

pub(crate) fn remark_on(configs: &mut [Config], rules: &[Rules], machine: &Machine, state_folder: &Path) {
    let mut remarks = Vec::new();
    for config in configs.iter() {
        let of_entry = |entry: &Entry| {
            let case = Case { config, entry, node: config.node(entry)?, configs, rules, state_folder };
            Some((entry.keys.clone(), (!case.only_adjusts()).then(|| case.remark(machine))))
        };
        remarks.push(config.entries.iter().filter_map(of_entry).collect::<Vec<_>>());
    }
    for (config, remarks) in configs.iter_mut().zip(remarks) {
        config.remarks = remarks.into_iter().filter_map(|(keys, remark)| Some((keys, remark?))).collect();
        config.entries.retain(|entry| config.remarks.contains_key(&entry.keys));
    }
}

impl<'a> Case<'a> {
    fn remark(&self, machine: &Machine) -> Remark {
        let out_of_reach = match self.config.origin {
            Origin::Closed(reason) => Some(reason),
            _ => self.on_windows_from_wsl(machine),
        };
        let out_of_reach = out_of_reach.map(String::from);
        if self.entry.connect().is_some() {
            // An earlier version wrapped it, or its surroundings have changed since.
            let helper = self.node.get("http_headers_helper").map(|_| HELPER.into());
            let harm = helper.or_else(|| self.by_its_own_keys().or_else(|| self.by_geminis_check()).map(String::from));
            let harm = harm.or_else(|| self.denied_by_claude());
            return Remark {
                obstacle: out_of_reach,
                leak: self.twin().map(|twin| format!("{twin} Switch the plugin off, or protect its file too.")),
                harm: harm.map(|harm| format!("Restore this entry. {harm}")),
                ..Remark::default()
            };
        }
        let obstacle = out_of_reach.or_else(|| self.by_its_own_keys().map(String::from));
        let obstacle = obstacle.or_else(|| match self.config.client.label {
            "claude-code" => self.denied_by_claude().or_else(|| self.by_claudes_allowlist()).or_else(|| {
                self.twin()
                    .map(|twin| format!("{twin} Switch the plugin off or remove this entry, then protect again."))
            }),
            "codex" => self.by_codexs_requirements().or_else(|| self.by_layers()),
            "gemini-cli" => self.by_geminis_check().map(String::from),
            "goose" => {
                self.config.root()?.setting("GOOSE_ALLOWLIST").map(|_| allowed_by_command("Goose's `GOOSE_ALLOWLIST`"))
            }
            _ => None,
        });
        Remark {
            obstacle,
            price: self.price(machine).map(String::from),
            approval: self.approval(),
            ..Remark::default()
        }
    }

    fn on_windows_from_wsl(&self, machine: &Machine) -> Option<&'static str> {
        (machine.platform == Platform::Linux && is_on_windows(&self.config.real)).then_some(
            "It belongs to a client on Windows, which cannot start a program by its path inside WSL. \
             Protect the client's copy inside WSL instead.",
        )
    }

    fn by_its_own_keys(&self) -> Option<&'static str> {
        let setting = |key| self.node.setting(key).filter(|value| *value != "null");
        let environment = setting("experimental_environment").or(setting("environment_id"));
        if setting("sandboxEnabled") == Some("true") {
            Some(
                "It runs in VS Code's sandbox, from which it could not reach Toolbooth. Keep the sandbox, or take \
                 `sandboxEnabled` out and protect again.",
            )
        } else if self.node.below("dev.debug").is_some_and(Node::is_map) {
            Some(
                "VS Code debugs a server only if its command is `node` or `python`. Take `dev.debug` out when you have \
                 finished debugging, then protect again.",
            )
        } else if setting("remote") == Some("true") || environment.is_some_and(|name| name != "local") {
            Some(ELSEWHERE)
        } else {
            None
        }
    }

    /// The versions that make this check ignore a system's file that anyone else could change.
    fn by_geminis_check(&self) -> Option<&'static str> {
        let Config { client, origin, real, .. } = self.config;
        (client.label == "gemini-cli" && *origin == Origin::System && disk::is_administrators(real)).then_some(
            "From the system's settings Gemini CLI starts only programs that an administrator alone can change, and \
             Toolbooth's launcher is yours. Have the entry moved to your own settings.",
        )
    }

    fn price(&self, machine: &Machine) -> Option<&'static str> {
        let program = self.entry.command().first().map_or("", |program| program.trim());
        match self.config.client.label {
            "goose" if program.ends_with("npx") || program.ends_with("uvx") => Some(
                "Goose checks a package against a list of malware only when it starts `npx` or `uvx` itself, so it does \
                 not behind Toolbooth.",
            ),
            "cline"
                if machine.platform == Platform::Windows
                    && self.state_folder.to_string_lossy().contains(' ')
                    && !self.config.key().contains("globalStorage") =>
            {
                Some(
                    "On Windows, some versions of Cline's command line cannot start a program with a space in its path, \
                 as Toolbooth's has. Cline's editor extension can.",
                )
            }
            _ => None,
        }
    }

    /// A project's settings hold for the user's own entries too, while Claude Code works there.
    fn claudes_settings(&self) -> impl Iterator<Item = &'a Rules> {
        let project = self.config.project_of(self.entry);
        self.rules.iter().filter(move |rules| match (&rules.project, &project) {
            (Some(theirs), Some(own)) => theirs.starts_with(own),
            _ => true,
        })
    }

    fn denied_by_claude(&self) -> Option<String> {
        let own = self.entry.command();
        let is_alike =
            |(theirs, own): (&str, &String)| theirs == own || has_placeholder(theirs) || has_placeholder(own);
        let denies = |item: &Node| match &self.entry.kind {
            Kind::Remote(remote) => item.setting("serverUrl").is_some_and(|pattern| may_match(pattern, &remote.url)),
            _ => {
                !own.is_empty()
                    && item.listed("serverCommand").count() == own.len()
                    && item.listed("serverCommand").zip(own).all(is_alike)
            }
        };
        let path = self.claudes_list_with("deniedMcpServers", denies)?.display();
        Some(format!(
            "`deniedMcpServers` in {path} blocks it, but does not know it behind Toolbooth. Leave it blocked, or remove \
             the entry."
        ))
    }

    fn by_claudes_allowlist(&self) -> Option<String> {
        let is_remote = matches!(self.entry.kind, Kind::Remote(_));
        let is_by_target =
            |item: &Node| item.get("serverCommand").is_some() || (is_remote && item.get("serverUrl").is_some());
        let path = self.claudes_list_with("allowedMcpServers", is_by_target)?.display();
        Some(allowed_by_command(&format!("`allowedMcpServers` in {path}")))
    }

    /// The file in which this list has such an item.
    fn claudes_list_with(&self, list: &str, is_it: impl Fn(&Node) -> bool) -> Option<&'a Path> {
        let has_it = |rules: &&Rules| rules.root.get(list).and_then(Node::items).unwrap_or_default().iter().any(&is_it);
        self.claudes_settings()
            .find(has_it)
            .filter(|_| self.config.client.label == "claude-code")
            .map(|rules| rules.path.as_path())
    }

    /// Claude Code hides a plugin's server only for as long as another entry has the very same command or URL.
    fn twin(&self) -> Option<String> {
        let is_claudes = |config: &Config| config.client.label == "claude-code";
        if !is_claudes(self.config) || self.config.origin == Origin::Plugin {
            return None;
        }
        let is_twin = |other: &Entry| match (&other.kind, &self.entry.kind) {
            (Kind::Local(theirs), _) => theirs == self.entry.command(),
            (Kind::Remote(theirs), Kind::Remote(own)) => {
                theirs.url.trim_end_matches('/') == own.url.trim_end_matches('/')
            }
            _ => false,
        };
        let mut plugins = self.configs.iter().filter(|config| is_claudes(config) && config.origin == Origin::Plugin);
        let plugin = plugins.find(|plugin| plugin.entries.iter().any(is_twin) && !self.is_switched_off(plugin))?;
        Some(format!(
            "A plugin brings the same server, in {}. Beside a protected entry, Claude Code starts that one directly.",
            plugin.path.display()
        ))
    }

    /// By its name, which is that of one of its folders.
    fn is_switched_off(&self, plugin: &Config) -> bool {
        let is_named =
            |key: &str| key.split('@').next().is_some_and(|name| plugin.path.iter().any(|part| part == name));
        let all = self.rules.iter().filter_map(|rules| rules.root.get("enabledPlugins")).flat_map(Node::members);
        let mut values = all.filter(|member| is_named(&member.key)).map(|member| member.node.scalar()).peekable();
        values.peek().is_some() && values.all(|value| value == Some("false"))
    }

    fn approval(&self) -> Approval {
        let Some(project) = self.config.project.as_ref().filter(|_| self.config.path.ends_with(".mcp.json")) else {
            return Approval::Pending;
        };
        let noted = self.configs.iter().filter_map(|config| config.root()?.get("projects")?.get(&project_key(project)));
        // The repository's own shared settings cannot speak for the user.
        let is_users = |rules: &&Rules| rules.project.is_none() || rules.path.ends_with("settings.local.json");
        let own: Vec<_> = noted.chain(self.claudes_settings().filter(is_users).map(|rules| &rules.root)).collect();
        let is_trusted = own.iter().any(|node| node.setting("hasTrustDialogAccepted") == Some("true"));
        let shared: Vec<_> =
            self.claudes_settings().filter(|rules| !is_users(rules)).map(|rules| &rules.root).collect();
        let lists = |node: &Node, key| node.listed(key).any(|name| name == self.entry.name());
        let approves = |node: &&Node| {
            lists(node, "enabledMcpjsonServers") || node.setting("enableAllProjectMcpServers") == Some("true")
        };
        if own.iter().chain(&shared).any(|node| lists(node, "disabledMcpjsonServers")) {
            Approval::Refused
        } else if own.iter().any(approves) || (is_trusted && shared.iter().any(approves)) {
            Approval::Given
        } else {
            Approval::Pending
        }
    }

    fn by_codexs_requirements(&self) -> Option<String> {
        let rules = self
            .rules
            .iter()
            .find(|rules| rules.path.ends_with("requirements.toml") && rules.root.get("mcp_servers").is_some())?;
        Some(allowed_by_command(&rules.path.to_string_lossy()))
    }

    /// The entries of this name in the files that the client merges with this one, key by key.
    fn namesakes(&self) -> impl Iterator<Item = (&'a Config, &'a Entry, &'a Node)> {
        let (own, keys) = (self.config, &self.entry.keys);
        let is_profile = |config: &Config| config.key().ends_with(".config.toml");
        let merges = move |other: &&Config| {
            let is_layered = match (&own.project, &other.project) {
                (Some(one), Some(other)) => one.starts_with(other) || other.starts_with(one),
                (None, None) if own.origin == other.origin && own.client.label == "codex" => {
                    own.path.parent() == other.path.parent() && !(is_profile(own) && is_profile(other))
                }
                _ => true,
            };
            is_layered && other.client.label == own.client.label && other.real != own.real
        };
        self.configs.iter().filter(merges).filter_map(move |config| {
            let entry = config.entries.iter().find(|entry| entry.keys == *keys)?;
            Some((config, entry, config.node(entry)?))
        })
    }

    /// It only changes a setting, such as `enabled`, of a server that another file defines.
    fn only_adjusts(&self) -> bool {
        let is_server = |entry: &Entry| !matches!(entry.kind, Kind::Unsupported(_));
        ["codex", "opencode"].contains(&self.config.client.label)
            && !is_server(self.entry)
            && ["command", "url", "args"].iter().all(|key| self.node.get(key).is_none())
            && self.namesakes().any(|(_, entry, _)| is_server(entry))
    }

    fn by_layers(&self) -> Option<String> {
        let has = |node: &Node, key| transport(node).get(key).is_some();
        let (config, ..) = self.namesakes().find(|(_, _, other)| match self.entry.kind {
            // Codex refuses its whole config if one server has both a command and something of a URL's.
            Kind::Remote(_) => other
                .members()
                .iter()
                .any(|member| ["url", "http_", "bearer", "oauth"].iter().any(|part| member.key.contains(part))),
            // One would take the other's arguments, or give it its own.
            _ => {
                has(other, "args") && !has(other, "command")
                    || has(other, "command") && has(other, "args") != has(self.node, "args")
            }
        })?;
        Some(format!(
            "Codex merges it with the entry of the same name in {}, and the two would no longer fit together. Give \
             each a name of its own, then protect again.",
            config.path.display()
        ))
    }
}

fn allowed_by_command(list: &str) -> String {
    format!(
        "{list} allows servers by their command or URL, which protecting changes. Add the server to Toolbooth, have \
         that list allow the command in its snippet, and paste the snippet in place of this entry."
    )
}

/// How Claude Code spells a project's folder, also on Windows.
pub(crate) fn project_key(folder: &Path) -> String {
    let text = folder.to_string_lossy();
    if cfg!(windows) { text.trim_start_matches(r"\\?\").replace('\\', "/") } else { text.into() }
}

/// A `*` stands for anything, and a pattern without a path for every path. It errs towards yes.
fn may_match(pattern: &str, url: &str) -> bool {
    let (pattern, url) = (pattern.to_lowercase(), url.to_lowercase());
    let mut parts = pattern.trim_end_matches(['/', '*']).split('*');
    parts.try_fold(url.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some() || has_placeholder(&url)
}

fn is_on_windows(real: &Path) -> bool {
    let real = real.to_string_lossy();
    let parts: Vec<_> = real.split('/').take(6).collect();
    matches!(parts.as_slice(), ["", "mnt", drive, "Users", _, inside]
        if drive.len() == 1 && (*inside == "AppData" || inside.starts_with('.')))
}

#[test]
fn a_windows_clients_file_is_told_from_inside_wsl() {
    for (path, is_foreign) in [
        ("/mnt/c/Users/me/AppData/Roaming/Claude/claude_desktop_config.json", true),
        ("/mnt/c/Users/me/.cursor/mcp.json", true),
        ("/mnt/c/Users/me/code/shop/.mcp.json", false),
        ("/home/me/.cursor/mcp.json", false),
    ] {
        assert_eq!(is_on_windows(path.as_ref()), is_foreign, "{path}");
    }
}
