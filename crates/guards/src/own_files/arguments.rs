//! What a call's arguments mention, whether or not an effect describes its tool. Commands are left to the effects.

use std::path::Path;
use std::sync::LazyLock;

use toolbooth_effects::{Mention, Place, Reach, is_command_key, is_words_key, mentions_in_text, mentions_of_path};
use toolbooth_risk::{Category, Trait};

use crate::alarm::Seen;
use crate::texts::{Text, texts};

const LONGEST_SCRIPT: usize = 256 * 1024;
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

static HOME: LazyLock<String> = LazyLock::new(|| Place::spell(&std::env::home_dir().unwrap_or_default()));

/// A browser's tools that only look at the page can still save what they see to a file.
pub fn may_change(call: &Seen) -> bool {
    call.assessment.category != Category::Read || call.assessment.has(Trait::DrivesBrowser)
}

pub fn each_mention(call: &Seen, directory: Option<&Path>, visit: &mut dyn FnMut(Mention)) {
    let has = |wanted| call.assessment.has(wanted);
    let (changes, runs) = (may_change(call), has(Trait::RunsFreeForm));
    let place = |folder: Option<&Path>| Place {
        folder: folder.map(Place::spell).unwrap_or_default(),
        home: HOME.clone(),
        ..Place::default()
    };
    // A relative path in a call to a hosted service is not on this disk.
    let is_hosted = has(Trait::SendsDataOut) && !runs && !has(Trait::DrivesBrowser);
    let has_command = runs && texts(call.arguments).any(|text| is_command_key(&text.key));
    let (mut script, mut previous) = (String::new(), Default::default());
    for Text { key, value } in texts(call.arguments) {
        // To a browser, `target` is an element of the page.
        if is_command_key(&key) || key == "target" && has(Trait::DrivesBrowser) {
            continue;
        }
        let is_folder = || is_among("cwd workdir working_directory workingDirectory", &key);
        if is_path(&key, &value) && !is_folder() {
            let path = value.trim().trim_matches(['"', '\'']);
            let mut place = place(directory.filter(|_| !is_hosted));
            if is_hosted && path.starts_with('.') {
                place.home.clear();
            }
            mentions_of_path(path, &place, changes, !runs && sweeps(call)).into_iter().for_each(&mut *visit);
        }
        if runs && !is_among("description explanation", &key) && !(has_command && (is_words_key(&key) || is_folder())) {
            if script.len() + value.len() > LONGEST_SCRIPT {
                return visit(Mention::TooLong);
            }
            match is_folder() {
                true => script.insert_str(0, &format!("cd {}\n", value.replace(' ', "\\ "))),
                // A list may hold one command's words.
                false => script.extend([if key == previous { " '" } else { "\n'" }, &value, "'"]),
            }
        }
        previous = key;
    }
    if !script.is_empty() {
        mentions_in_text(&script, &place(directory)).into_iter().for_each(|mention| match mention {
            Mention::Path(reach) => visit(Mention::Path(Reach { changes: changes && reach.changes, ..reach })),
            other => visit(other),
        });
    }
}

/// Whether the tool takes in all that lies below a folder.
fn sweeps(call: &Seen) -> bool {
    let tool = call.tool.to_ascii_lowercase();
    if !may_change(call) {
        return SEARCHING_TOOLS.iter().any(|verb| tool.contains(verb));
    }
    call.assessment.category == Category::Destructive && !tool.contains("git")
        || SWEEPING_TOOLS.iter().any(|verb| tool.contains(verb))
}

fn is_among(list: &str, key: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(key))
}

fn is_path(key: &str, value: &str) -> bool {
    let ends_with =
        |end: &str| key.get(key.len().saturating_sub(end.len())..).is_some_and(|k| k.eq_ignore_ascii_case(end));
    let is_spelled_so = matches!(
        value.as_bytes(),
        [b'/' | b'~', ..] | [b'.', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'/' | b'\\', ..]
    ) || value.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("file:"));
    !value.is_empty() && PATH_KEYS.into_iter().any(ends_with)
        || is_spelled_so && !value.contains('\n') && !is_among(CONTENT_KEYS, key)
}
