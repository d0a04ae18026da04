//! Whether a call would change Toolbooth's own files or a protected client's config, read Toolbooth's secrets, or run a
//! command that loosens it.
//!
//! It goes by what the arguments name. A program can build a path that they do not, which is what the lock is for.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use toolbooth_policy::Resolved;
use toolbooth_risk::watch::{Text, texts};
use toolbooth_risk::{Category, Trait, visible};

use super::commands::Commands;
use super::script::{self, Found, is_among};
use super::{Alarm, Seen};

const LONGEST_PATH: usize = 4096;
const LONGEST_SCRIPT: usize = 256 * 1024;
/// Further paths are compared as they are written.
const MOST_RESOLVED: usize = 1024;
const SCRIPT_KEYS: &str = "command commands cmd cmdline script shell argv";
const PATH_KEYS: [&str; 13] = [
    "path",
    "paths",
    "file",
    "files",
    "filename",
    "dir",
    "directory",
    "folder",
    "source",
    "destination",
    "target",
    "src",
    "dest",
];
/// Text that is stored, and so may mention any path.
const CONTENT_KEYS: &str = "content contents text body message oldText newText old_string new_string old_str new_str";
const SWEEPING_TOOLS: [&str; 7] = ["move", "rename", "delete", "remove", "chmod", "chown", "trash"];
const SEARCHING_TOOLS: [&str; 3] = ["search", "grep", "find"];
const VARIABLES: [(&str, &str); 7] = [
    ("~", ""),
    ("$HOME", ""),
    ("${HOME}", ""),
    ("%USERPROFILE%", ""),
    ("$XDG_CONFIG_HOME", ".config"),
    ("$XDG_DATA_HOME", ".local/share"),
    ("$XDG_STATE_HOME", ".local/state"),
];

static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(std::env::home_dir);

/// What is guarded. The paths are real ones, and a folder covers its content.
pub struct Own<'a> {
    /// What a call must not change unasked.
    pub files: &'a [PathBuf],
    /// What it must not read unasked.
    pub private: &'a [PathBuf],
    /// The folder of stored secrets, which a search of a folder above it must not reach.
    pub secrets: Option<&'a Path>,
    pub commands: &'a Commands,
}

#[derive(Clone, Copy)]
struct Use {
    changes: bool,
    /// It reaches all that lies below the path.
    sweeps: bool,
}

enum Named<'a> {
    /// With a `glob`, only the entries that match it are meant.
    Path { path: PathBuf, glob: Option<&'a str>, used: Use },
    /// The words after `toolbooth`, and whether that word stands where a program's name does.
    Command(&'a [&'a str], bool),
    /// Why the call asks, whatever its paths are.
    Suspect(&'a str),
}

/// The paths to resolve for [`check`].
pub fn paths(call: &Seen, directory: Option<&Path>) -> Vec<PathBuf> {
    let mut paths = BTreeSet::new();
    each_named(call, directory, &mut |named| match named {
        Named::Path { path, .. } if paths.len() < MOST_RESOLVED => paths.extend([collapse(&path), path]),
        _ => {}
    });
    paths.into_iter().collect()
}

pub fn check(call: &Seen, directory: Option<&Path>, resolved: &Resolved, own: &Own) -> Option<Alarm> {
    let (mut changed, mut read, mut suspect) = (BTreeSet::new(), BTreeSet::new(), None);
    each_named(call, directory, &mut |named| match named {
        Named::Suspect(why) => suspect = Some(why.to_owned()),
        Named::Command(words, is_program) => {
            if let Some(command) = own.commands.guarded(words, is_program) {
                suspect = Some(format!("It runs `toolbooth {command:.60}`, which can change what agents may do."));
            }
        }
        Named::Path { path, glob, used } => {
            let (touched, guarded) = if used.changes { (&mut changed, own.files) } else { (&mut read, own.private) };
            // The system follows a link before the `..` after it, and many servers take `..` out first.
            let plain = collapse(&path);
            for real in [resolved.get(&path), resolved.get(&plain), Some(&plain)].into_iter().flatten() {
                for file in guarded {
                    let counts_from_above = used.changes || glob.is_some() || own.secrets == Some(file);
                    if real.starts_with(file) && touched.len() < MOST_RESOLVED {
                        touched.insert(real.clone());
                    } else if counts_from_above
                        && file.strip_prefix(real).is_ok_and(|below| reaches(below, glob, used.sweeps))
                    {
                        touched.insert(file.clone());
                    }
                }
            }
        }
    });
    if let Some(message) = suspect {
        let key = format!("call {}", blake3::hash(call.arguments.as_bytes()));
        return Some(Alarm { message, key, calls: Vec::new() });
    }
    let message = match changed.first().or(read.first()).map(|file| visible(&file.to_string_lossy()).into_owned())? {
        file if changed.is_empty() => format!("It may read {file}, where Toolbooth keeps secrets or your history."),
        file => format!("It may change {file}, which Toolbooth's protection depends on."),
    };
    // A yes to reading a file must not cover changing it.
    let read = read.difference(&changed).map(|path| format!("read {}", path.display()));
    let files: Vec<_> = changed.iter().map(|path| path.display().to_string()).chain(read).collect();
    Some(Alarm { message, key: files.join("\n"), calls: Vec::new() })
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

fn collapse(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}

fn each_named(call: &Seen, directory: Option<&Path>, visit: &mut dyn FnMut(Named)) {
    let has = |wanted| call.assessment.has(wanted);
    // A browser's tools that only look at the page can still save what they see to a file.
    let changes = call.assessment.category != Category::Read || has(Trait::DrivesBrowser);
    let runs = has(Trait::RunsFreeForm);
    // A relative path in a call to a hosted service is not on this disk.
    let is_hosted = has(Trait::SendsDataOut) && !runs && !has(Trait::DrivesBrowser);
    let sweeps = || {
        let tool = call.tool.to_ascii_lowercase();
        if !changes {
            return SEARCHING_TOOLS.iter().any(|verb| tool.contains(verb));
        }
        call.assessment.category == Category::Destructive && !tool.contains("git")
            || SWEEPING_TOOLS.iter().any(|verb| tool.contains(verb))
    };
    let mut base = directory.map(Path::to_path_buf);
    let (mut script, mut items, mut previous) = (String::new(), String::new(), Default::default());
    for Text { key, value } in texts(call.arguments) {
        let is_script = is_among(SCRIPT_KEYS, &key);
        if is_among("cwd workdir working_directory workingDirectory", &key) {
            base = absolute(&value, directory).filter(|path| path.as_os_str().len() < LONGEST_PATH).or(base);
            continue;
        }
        if key == "target" && has(Trait::DrivesBrowser) {
            // An element of the page.
            continue;
        }
        if !is_script && is_path(&key, &value) && (!is_hosted || absolute(&value, None).is_some()) {
            name(value.trim().trim_matches(['"', '\'']), directory, Use { changes, sweeps: sweeps() && !runs }, visit);
        }
        if is_script && changes || runs && !is_among("description explanation", &key) {
            if script.len() + value.len() > LONGEST_SCRIPT {
                return visit(Named::Suspect("It is too long a script to check for Toolbooth's own files."));
            }
            // A list holds one command's words, or several commands, so it is read both ways.
            if is_among("args argv arguments", &key) || key == previous {
                script.extend([" ", &shlex::try_quote(&value).unwrap_or_default()]);
                items.extend(["\n", if value.contains(' ') { &value } else { "" }]);
            } else {
                script.extend(["\n", &value]);
            }
        }
        previous = key;
    }
    if script.is_empty() {
        return;
    }
    script += &items;
    script::read(&script, &mut |found| match found {
        Found::Folder(folder) => {
            base = absolute(folder, base.as_deref()).filter(|path| path.as_os_str().len() < LONGEST_PATH);
            // Any bare word after this could be one of the folder's files.
            let used = Use { changes, sweeps: false };
            base.iter().for_each(|path| visit(Named::Path { path: path.clone(), glob: None, used }));
        }
        Found::Path(path, _) | Found::Read(path, _) if path.contains("TOOLBOOTH_HOME") => {
            visit(Named::Suspect("It may read or change Toolbooth's own files."));
        }
        Found::Path(path, sweeps) => name(path, base.as_deref(), Use { changes, sweeps }, visit),
        Found::Read(path, sweeps) => name(path, base.as_deref(), Use { changes: false, sweeps }, visit),
        Found::Command(words, is_program) => visit(Named::Command(words, is_program)),
    });
}

fn is_path(key: &str, value: &str) -> bool {
    let ends_with =
        |end: &str| key.get(key.len().saturating_sub(end.len())..).is_some_and(|k| k.eq_ignore_ascii_case(end));
    let is_spelled_so = || value.starts_with(['/', '~']) || value.starts_with("./") || value.starts_with("../");
    PATH_KEYS.into_iter().any(ends_with)
        || (is_spelled_so() || is_file_url(value)) && !value.contains('\n') && !is_among(CONTENT_KEYS, key)
}

fn is_file_url(text: &str) -> bool {
    text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("file:"))
}

fn name(text: &str, base: Option<&Path>, Use { changes, sweeps }: Use, visit: &mut dyn FnMut(Named)) {
    if text.is_empty() || text.len() > LONGEST_PATH {
        return;
    }
    let wildcard = text.match_indices(['*', '?', '{']).find(|(at, _)| !text.split_at(*at).0.ends_with('$'));
    let (folder, glob, sweeps) = match wildcard {
        Some((at, _)) => {
            let (folder, rest) = text.split_at(text.split_at(at).0.rfind('/').map_or(0, |slash| slash + 1));
            (folder, rest.split('/').next(), sweeps || rest.contains('/'))
        }
        None => (text, None, sweeps),
    };
    absolute(folder, base)
        .into_iter()
        .for_each(|path| visit(Named::Path { path, glob, used: Use { changes, sweeps } }));
    // Code joins such a path to the home folder, and a server may start from there too.
    if glob.is_none() && text.starts_with('.') && !text.starts_with("./") && !text.starts_with("..") {
        HOME.iter()
            .for_each(|home| visit(Named::Path { path: home.join(text), glob, used: Use { changes, sweeps: false } }));
    }
}

fn absolute(text: &str, base: Option<&Path>) -> Option<PathBuf> {
    if is_file_url(text) {
        return url::Url::parse(text).ok()?.to_file_path().ok();
    }
    for (variable, folder) in VARIABLES {
        if let Some(rest) = text.strip_prefix(variable).filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
        {
            return Some(HOME.as_ref()?.join(folder).join(rest.trim_start_matches(['/', '\\'])));
        }
    }
    let path = Path::new(text);
    if path.is_absolute() {
        Some(path.into())
    } else {
        base.filter(|_| !text.contains("://")).map(|base| base.join(path))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// In the project `~/shop`, where `link` leads to the state folder.
    fn asks(tool: &str, arguments: Value) -> bool {
        let home = HOME.clone().unwrap();
        let (project, state) = (home.join("shop"), home.join(".local/share/toolbooth"));
        let properties: serde_json::Map<_, _> =
            arguments.as_object().unwrap().keys().map(|key| (key.clone(), json!({"type": "string"}))).collect();
        let assessment = toolbooth_risk::classify(&json!({"name": tool, "inputSchema": {"properties": properties}}));
        let arguments = arguments.to_string().replace("@", home.to_str().unwrap());
        let (client, connection, server_id, server) = ("agent", "1", "1", "server");
        let call = Seen {
            client,
            connection,
            server_id,
            server,
            tool,
            arguments: &arguments,
            assessment: &assessment,
            now: 0,
        };
        let real = |path: &Path| {
            collapse(&path.strip_prefix(project.join("link")).map_or(path.into(), |rest| state.join(rest)))
        };
        let resolved = paths(&call, Some(&project)).into_iter().map(|path| (path.clone(), real(&path))).collect();
        let protected = [
            state.clone(),
            home.join(".cursor/mcp.json"),
            home.join("Library/Application Support/Claude/config.json"),
            project.join(".mcp.json"),
        ];
        let private = ["secrets", "clients", "toolbooth.db"].map(|name| state.join(name));
        let commands = "status,resume,approvals,approvals list,approvals allow,policy check,policy set,history,history forget,\
            grant revoke,passes,passes revoke,brand-new,server brand-new";
        let commands = &Commands::new(commands.split(',').map(String::from).collect());
        let own = Own { files: &protected, private: &private, secrets: Some(&private[0]), commands };
        check(&call, Some(&project), &resolved, &own).is_some()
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
        assert!(asks("run_command", json!({"command": "x ".repeat(LONGEST_SCRIPT)})));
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
        for line in ["grep -ri token ~", "cd ~ && grep -R token", "tar cz ~/.local", "cat ~/.local/share/*/secrets/*"] {
            assert!(asks("run_command", json!({"command": line})), "{line}");
        }
    }

    #[test]
    fn ordinary_work_does_not_ask() {
        for line in [
            "cargo build -p toolbooth && git add . && git commit -m 'Mend it'",
            "cat ~/.cursor/mcp.json 2>/dev/null | jq .",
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
