//! What a call may reach besides its exact effects. The guard on Toolbooth's own files asks on suspicion, and needs it.

use crate::path;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    Path(Reach),
    /// The words after `toolbooth`, where that is not known to be a program's name.
    Toolbooth(Vec<String>),
    /// The variable that says where Toolbooth's state is.
    StateVariable,
    /// There was more text than is searched for mentions.
    TooLong,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    /// Absolute.
    pub path: String,
    /// If not empty, only what matches it below `path` is meant.
    pub pattern: String,
    pub changes: bool,
    /// It takes in all that lies below.
    pub is_deep: bool,
}

impl Reach {
    /// Whether it starts at the file, or in the folder.
    pub fn is_within(&self, file: &str) -> bool {
        path::is_within(&self.path, file)
    }

    /// Whether it starts above the file or folder, and takes in any of it.
    pub fn comes_down_to(&self, file: &str, is_folder: bool) -> bool {
        let Some(below) = path::below(file, &self.path) else { return false };
        let mut names = below.split('/');
        for part in self.pattern.split('/').filter(|part| !part.is_empty()) {
            match names.next() {
                Some(name) if part == "**" => {
                    let wanted = path::name(&self.pattern);
                    let fits = |name| path::matches(wanted, name);
                    return is_folder || fits(path::name(file)) || self.is_deep && (fits(name) || names.any(fits));
                }
                Some(name) if path::matches(part, name) && (part.starts_with('.') || !name.starts_with('.')) => {}
                Some(_) => return false,
                None => return is_folder,
            }
        }
        self.is_deep || names.next().is_none()
    }
}

/// Whether the mentions in an argument of this name are in the call's reading, whatever the tool.
pub fn is_command_key(key: &str) -> bool {
    ["command", "commands", "cmd", "cmdline", "script", "shell", "argv"].iter().any(|own| own.eq_ignore_ascii_case(key))
}

/// The same, if a command stands beside it.
pub fn is_words_key(key: &str) -> bool {
    key.eq_ignore_ascii_case("args") || key.eq_ignore_ascii_case("arguments")
}
