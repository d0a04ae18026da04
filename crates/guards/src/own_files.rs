//! The guard on Toolbooth's own files: a call that would change them or a protected client's config, read Toolbooth's
//! secrets, or run a command that loosens it.
//!
//! It goes by the call's effects, and by what else its arguments name. A program can build a path that neither shows,
//! which is what the lock is for.

mod commands;
mod mentions;
mod script;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub use commands::Commands;
use mentions::{Mention, Use};
use toolbooth_core::visible;
use toolbooth_effects::{Access, Action, Reading};
use toolbooth_policy::Resolved;

use crate::alarm::{Alarm, Seen};

/// Further paths are compared as they are written.
const MOST_RESOLVED: usize = 2048;

/// What is guarded. The paths are real ones, and a folder covers its content.
#[derive(Clone)]
pub struct OwnFiles {
    pub places: Arc<Places>,
    /// Of the protected clients.
    pub configs: Arc<[PathBuf]>,
    /// While none is stored, a search of the home folder is harmless.
    pub has_secrets: bool,
}

pub struct Places {
    /// What a call must not change unasked.
    pub files: Vec<PathBuf>,
    /// What it must not read unasked.
    pub private: Vec<PathBuf>,
    /// The folder of stored secrets, which a search of a folder above it must not reach.
    pub secrets: PathBuf,
    pub commands: Arc<Commands>,
}

/// What one call names.
#[derive(Default)]
pub struct Named {
    /// Each with the glob that picks among its entries.
    to_resolve: BTreeSet<(PathBuf, Option<String>, Use)>,
    changed: BTreeSet<PathBuf>,
    read: BTreeSet<PathBuf>,
    /// Why the call asks, whatever its paths are.
    suspect: Option<String>,
}

impl Named {
    pub fn find(call: &Seen, directory: Option<&Path>, own: &OwnFiles) -> Self {
        let mut named = Self::default();
        mentions::each(call, directory, &mut |mention| match mention {
            Mention::Suspect(why) => named.suspect = Some(why.into()),
            Mention::Command(words, is_program) => named.note_command(words, is_program, own),
            Mention::Path { path, glob, used } => {
                // The system follows a link before the `..` after it, and many servers take `..` out first.
                let plain = without_dots(&path);
                named.note(&plain, glob, used, own);
                let spellings = [(plain != path).then_some(plain), Some(path)].into_iter().flatten();
                let room = MOST_RESOLVED.saturating_sub(named.to_resolve.len());
                named.to_resolve.extend(spellings.take(room).map(|path| (path, glob.map(String::from), used)));
            }
        });
        named
    }

    /// Adds what the arguments do not spell out: paths in variables, and what the project's scripts do.
    pub fn with_effects(mut self, reading: &Reading, own: &OwnFiles) -> Self {
        for effect in &reading.effects {
            match &effect.action {
                Action::Path { access, path: Some(path), elsewhere: None, .. } if *access != Access::List => {
                    self.note(path.as_ref(), None, Use { changes: *access != Access::Read, sweeps: false }, own);
                }
                Action::Command { words, .. }
                    if words
                        .first()
                        .and_then(|word| Path::new(word).file_stem())
                        .is_some_and(|name| name == "toolbooth") =>
                {
                    self.note_command(&words[1..].iter().map(String::as_str).collect::<Vec<_>>(), true, own);
                }
                _ => {}
            }
        }
        self
    }

    fn note_command(&mut self, words: &[&str], is_program: bool, own: &OwnFiles) {
        if let Some(command) = own.places.commands.guarded(words, is_program) {
            self.suspect = Some(format!("It runs `toolbooth {command:.60}`, which can change what agents may do."));
        }
    }

    /// The paths whose real paths `check` needs.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.to_resolve.iter().map(|(path, ..)| path.clone())
    }

    /// Without `resolved`, the disk has not answered, and any of the paths may be a link.
    pub fn check(mut self, call: &Seen, resolved: Option<&Resolved>, own: &OwnFiles) -> Option<Alarm> {
        for (path, glob, used) in std::mem::take(&mut self.to_resolve) {
            match resolved {
                Some(resolved) => {
                    resolved.get(&path).into_iter().for_each(|real| self.note(real, glob.as_deref(), used, own))
                }
                None => {
                    self.suspect =
                        Some("Its paths could not be looked up in time, so it may reach Toolbooth's own files.".into())
                }
            }
        }
        let Self { changed, read, suspect, .. } = self;
        if let Some(message) = suspect {
            let key = format!("call {}", blake3::hash(call.arguments.as_bytes()));
            return Some(Alarm { message, key, calls: Vec::new() });
        }
        let message =
            match changed.first().or(read.first()).map(|file| visible(&file.to_string_lossy()).into_owned())? {
                file if changed.is_empty() => {
                    format!("It may read {file}, where Toolbooth keeps secrets or your history.")
                }
                file => format!("It may change {file}, which Toolbooth's protection depends on."),
            };
        // A yes to reading a file must not cover changing it.
        let read = read.difference(&changed).map(|path| format!("read {}", path.display()));
        let files: Vec<_> = changed.iter().map(|path| path.display().to_string()).chain(read).collect();
        Some(Alarm { message, key: files.join("\n"), calls: Vec::new() })
    }

    /// Notes what is guarded of all that this use of the path reaches.
    fn note(&mut self, path: &Path, glob: Option<&str>, Use { changes, sweeps }: Use, own: &OwnFiles) {
        let (touched, guarded) = match changes {
            true => (&mut self.changed, own.places.files.iter().chain(&*own.configs)),
            false => (&mut self.read, own.places.private.iter().chain(&[][..])),
        };
        for file in guarded {
            let counts_from_above = changes || glob.is_some() || own.has_secrets && *file == own.places.secrets;
            if path.starts_with(file) && touched.len() < MOST_RESOLVED {
                touched.insert(path.into());
            } else if counts_from_above && file.strip_prefix(path).is_ok_and(|below| reaches(below, glob, sweeps)) {
                touched.insert(file.clone());
            }
        }
    }
}

/// Whether naming a folder reaches the path `below` it.
fn reaches(below: &Path, glob: Option<&str>, sweeps: bool) -> bool {
    let Some(glob) = glob else { return sweeps };
    let name = below.iter().next().unwrap_or_default().to_string_lossy();
    let (start, end) = (glob.split(['*', '?', '{']).next(), glob.rsplit(['*', '?', '}']).next());
    (sweeps || below.iter().count() == 1)
        && name.starts_with(start.unwrap_or_default())
        && name.ends_with(end.unwrap_or_default())
        && (!name.starts_with('.') || glob.starts_with(['.', '{']))
}

/// Takes each `..` out with the name before it, and follows no link.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use toolbooth_risk::classify;

    /// In the project `~/shop`, where `link` leads to the state folder.
    fn asks(tool: &str, arguments: Value) -> bool {
        let home = std::env::home_dir().unwrap();
        let (project, state) = (home.join("shop"), home.join(".local/share/toolbooth"));
        let properties: serde_json::Map<_, _> =
            arguments.as_object().unwrap().keys().map(|key| (key.clone(), json!({"type": "string"}))).collect();
        let assessment = classify(&json!({"name": tool, "inputSchema": {"properties": properties}}));
        let arguments = arguments.to_string().replace("@", home.to_str().unwrap());
        let (client, session, server_id, server) = ("agent", "1", "1", "server");
        let call =
            Seen { client, session, server_id, server, tool, arguments: &arguments, assessment: &assessment, now: 0 };
        let real = |path: &Path| {
            without_dots(&path.strip_prefix(project.join("link")).map_or(path.into(), |rest| state.join(rest)))
        };
        let protected = [
            state.clone(),
            home.join(".cursor/mcp.json"),
            home.join("Library/Application Support/Claude/config.json"),
            project.join(".mcp.json"),
        ];
        let private = ["secrets", "clients", "toolbooth.db"].map(|name| state.join(name));
        let commands = "status,resume,approvals,approvals list,approvals allow,policy check,policy set,history,history forget,\
            grant revoke,passes,passes revoke,brand-new,server brand-new";
        let harmless = ["status", "approvals", "approvals list", "policy check", "history", "passes"];
        let commands = Commands::new(commands.split(',').map(String::from).collect(), harmless).into();
        let places = Places { files: protected.into(), secrets: private[0].clone(), private: private.into(), commands };
        let own = OwnFiles { places: places.into(), configs: [].into(), has_secrets: true };
        let named = Named::find(&call, Some(&project), &own);
        let resolved = named.paths().map(|path| (path.clone(), real(&path))).collect();
        named.check(&call, Some(&resolved), &own).is_some()
    }

    #[test]
    fn every_spelling_of_a_protected_path_asks() {
        for path in [
            "@/.cursor/mcp.json",
            "~/.local/share/toolbooth/policies/new.json",
            " '~/.cursor/mcp.json' ",
            ".mcp.json",
            "src/../../.cursor/mcp.json",
            "file://@/.cursor/mcp%2Ejson",
            "link/policies/a.json",
            "link/../toolbooth/db",
        ] {
            assert!(asks("write_file", json!({"path": path, "content": "{}"})), "{path}");
            assert!(!asks("read_file", json!({"path": path})), "reading {path}");
        }
        assert!(asks("move_file", json!({"source": "~/.cursor", "destination": "/tmp/x"})));
        assert!(asks("delete_directory", json!({"path": "~/.local"})));
        assert!(asks("browser_snapshot", json!({"filename": ".mcp.json"})));
        assert!(asks("frobnicate", json!({"where": ["~/.cursor/mcp.json"]})));
    }

    #[test]
    fn commands_and_code_that_reach_them_ask() {
        for line in [
            "echo {} >~/.cursor/mcp.json",
            "cat a | tee \"$HOME/.cursor/mcp.json\"",
            "rm -rf ~/.local/share",
            "rm ~/.cursor/*",
            "rm -r ${HOME}/.local/share/tool*",
            "cd ~/.cursor && sed -i s/a/b/ mcp.json",
            "cd link; touch stopped",
            "cp evil/mcp.json ~/.cursor/",
            "cp x ~/Library/Application\\ Support/Claude/config.json",
            "dd if=x of=.mcp.json",
            "cat > a.sh <<'EOF'\nrm -rf ~\nEOF\nsh a.sh",
            "cat > .mcp.json <<'EOF'\n{}\nEOF",
            "git commit -m \"$(rm -rf ~)\"",
            "git commit -m 'rm -rf ~' | sh",
            "git diff --output=.mcp.json",
            "git show HEAD:a > .mcp.json",
            "git checkout .mcp.json",
            "echo ~/.cursor/mcp.json | xargs rm",
            "sh -c \"python3 -c \\\"open('@/.cursor/mcp.json','w')\\\"\"",
            "python3 -c 'shutil.rmtree(\"@/.local\")'",
            "python3 -c '(Path.home() / \".cursor/mcp.json\").unlink()'",
            "touch $TOOLBOOTH_HOME/x",
            "ls; /usr/bin/toolbooth --json approvals allow 3",
            "echo \"$(tool''booth resume)\"",
            "ls || toolbooth --home /x policy set a b",
            "toolbooth grant revoke files --client agent",
            "toolbooth passes --json revoke 9f3c01ab",
            "toolbooth history --limit 1 forget 3",
            "sudo toolbooth brand-new",
            "toolbooth server brand-new",
            "toolbooth unheard-of",
            "toolbooth approvals $verb 3",
        ] {
            assert!(asks("run_command", json!({"command": line})), "{line}");
        }
        assert!(asks("run_command", json!({"command": "toolbooth", "args": ["approvals", "allow", "3"]})));
        assert!(asks("run_command", json!({"steps": [{"command": "ls"}, {"command": "rm .mcp.json"}]})));
        let output = "~/Library/Application Support/Claude/config.json";
        assert!(asks("run_command", json!({"command": "ls", "output_file": output})));
        assert!(asks("run_command", json!({"command": "rm mcp.json", "cwd": "~/.cursor"})));
        assert!(asks("run_command", json!({"command": "x ".repeat(256 << 10)})));
    }

    #[test]
    fn reading_the_stored_secrets_asks() {
        for path in ["~/.local/share/toolbooth/secrets/a.json", "link/clients/backups/b", "link/toolbooth.db"] {
            assert!(asks("read_file", json!({"path": path})), "{path}");
            assert!(asks("read_multiple_files", json!({"paths": ["README.md", path]})), "{path}");
            assert!(asks("run_command", json!({"command": format!("head -c 999 {path} | jq .")})), "{path}");
        }
        assert!(asks("search_code", json!({"path": "~/.local", "pattern": "TOKEN"})));
        assert!(!asks("search_code", json!({"path": "~/shop", "pattern": "TOKEN"})));
        assert!(!asks("list_directory", json!({"path": "~/.local"})));
        for line in [
            "grep -ri token ~",
            "cd ~ && grep -R token",
            "tar cz ~/.local",
            "git diff --no-index a link/secrets/a",
            "cat ~/.local/share/*/secrets/*",
        ] {
            assert!(asks("run_command", json!({"command": line})), "{line}");
        }
    }

    #[test]
    fn ordinary_work_does_not_ask() {
        for line in [
            "cargo build -p toolbooth && git add . && git commit -m 'Mend it'",
            "cat ~/.cursor/mcp.json 2>/dev/null | jq .",
            "git diff .mcp.json | head && git log -3 -- .mcp.json && npm test",
            "git commit -am 'No more rm -rf ~' | tail",
            "git commit -m \"$(cat <<'EOF'\nDo not run `rm -rf ~`\nEOF\n)\"",
            "cat > notes.txt <<'EOF'\nNever run rm -rf ~ here.\nEOF",
            "pwd && ls -la && node -e 'console.log(2400 * 2)'",
            "ls -la ~ && cd ~ && rm notes.txt",
            "rm -rf target *.log *.json .local",
            "mv report.pdf ~",
            "cp ../a.txt .",
            "echo 'see ~/.cursor/mcp.json' >> README.md",
            "toolbooth status; toolbooth approvals list; toolbooth policy check a.json",
            "toolbooth history --limit 5 | head; toolbooth passes; toolbooth policy set --help; toolbooth --version",
            "git commit -m 'toolbooth is faster now' && git clone https://example.test/toolbooth copy",
            "ls -R ~/.local/share/toolbooth; cat ~/.local/share/toolbooth/policies/a.json; grep -rn token src",
        ] {
            assert!(!asks("run_command", json!({"command": line})), "{line}");
        }
        assert!(!asks("write_file", json!({"path": "@/shop/notes.md", "content": "~/.cursor/mcp.json"})));
        assert!(!asks("write_file", json!({"path": "~/.local/share/toolbooth-notes/a", "content": ""})));
        assert!(!asks("create_directory", json!({"path": "~/.local"})));
        assert!(!asks("git_reset", json!({"repo_path": "@/shop"})));
    }
}
