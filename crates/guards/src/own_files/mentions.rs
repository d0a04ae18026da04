//! Finds the paths and the `toolbooth` commands that a call's arguments mention.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use toolbooth_risk::{Category, Trait};

use super::script::{self, Found, is_among};
use crate::alarm::Seen;
use crate::texts::{Text, texts};

const LONGEST_PATH: usize = 4096;
const LONGEST_SCRIPT: usize = 256 * 1024;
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub changes: bool,
    /// It reaches all that lies below the path.
    pub sweeps: bool,
}

pub enum Mention<'a> {
    /// With a `glob`, only the entries that match it are meant.
    Path { path: PathBuf, glob: Option<&'a str>, used: Use },
    /// The words after `toolbooth`, and whether that word stands where a program's name does.
    Command(&'a [&'a str], bool),
    /// Why the call asks, whatever its paths are.
    Suspect(&'a str),
}

pub fn each(call: &Seen, directory: Option<&Path>, visit: &mut dyn FnMut(Mention)) {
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
                return visit(Mention::Suspect(
                    "This script is so long that Toolbooth cannot tell whether it changes Toolbooth's own files.",
                ));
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
            base.iter().for_each(|path| visit(Mention::Path { path: path.clone(), glob: None, used }));
        }
        Found::Path(path, _) | Found::Read(path, _) if path.contains("TOOLBOOTH_HOME") => {
            visit(Mention::Suspect("It may read or change Toolbooth's own files."));
        }
        Found::Path(path, sweeps) => name(path, base.as_deref(), Use { changes, sweeps }, visit),
        Found::Read(path, sweeps) => name(path, base.as_deref(), Use { changes: false, sweeps }, visit),
        Found::Command(words, is_program) => visit(Mention::Command(words, is_program)),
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

fn name(text: &str, base: Option<&Path>, Use { changes, sweeps }: Use, visit: &mut dyn FnMut(Mention)) {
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
        .for_each(|path| visit(Mention::Path { path, glob, used: Use { changes, sweeps } }));
    // Code joins such a path to the home folder, and a server may start from there too.
    if glob.is_none() && text.starts_with('.') && !text.starts_with("./") && !text.starts_with("..") {
        HOME.iter().for_each(|home| {
            visit(Mention::Path { path: home.join(text), glob, used: Use { changes, sweeps: false } })
        });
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
