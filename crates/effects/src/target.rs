//! What a hazard acts on. An answer is remembered for one hazard on one target.

use serde::{Deserialize, Serialize};

use crate::word::shown;
use crate::{Hazard, Place, path};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// To be stored. It is the same whichever tool or server acts: `folder:/home/ann/notes`, `command:npm publish`.
    pub key: String,
    pub words: String,
}

impl Target {
    /// From what a user types: a path, a database's name or URL, the first words of a command, or a key.
    pub fn typed(text: &str, place: &Place) -> Self {
        let text = text.trim();
        let kinds = ["file", "folder", "repository", "database", "command", "call", "words"];
        if let Some((kind, name)) =
            text.split_once(':').filter(|(kind, name)| kinds.contains(kind) && !name.starts_with("//"))
        {
            return Self::new(kind, name, name);
        }
        if let Some(database) = crate::sql::Database::at_url(text) {
            return database.target();
        }
        let located = path::with_home(&text.replace('\\', "/"), &place.home);
        if path::is_absolute(&located) || text.starts_with('.') {
            return Self::new("folder", &path::normal(&path::join(&place.folder, &located)), text);
        }
        Self::new("words", &text.split_whitespace().collect::<Vec<_>>().join(" "), text)
    }

    /// Whether an answer for this target is also one for `other`.
    pub fn covers(&self, other: &Target) -> bool {
        match (self.parts(), other.parts()) {
            (ours, theirs) if ours == theirs => true,
            (("folder", folder), ("folder" | "file" | "repository" | "database", inner)) => {
                path::is_within(inner, folder)
            }
            (("folder", folder), ("command", command)) => {
                command.find(" in /").is_some_and(|at| path::is_within(&command[at + " in ".len()..], folder))
            }
            (("words", name), ("database", database)) => database == name || path::name(database) == name,
            (("words", typed), ("command", command)) => {
                let mut words = command.split(' ');
                typed.split(' ').next() == command.split(' ').next()
                    && typed.split(' ').all(|wanted| words.any(|word| word == wanted))
            }
            _ => false,
        }
    }

    /// What an answer for that hazard on this target covers, in words.
    pub fn remembered(&self, hazard: Hazard) -> String {
        match self.parts().0 {
            "command" | "call" => format!("running {}", self.words),
            "words" => format!("{} with {}", hazard.doing(), self.words),
            _ => format!("{} in {}", hazard.doing(), self.words),
        }
    }

    pub fn is_folder(&self) -> bool {
        self.parts().0 == "folder"
    }

    pub(crate) fn new(kind: &str, name: &str, words: &str) -> Self {
        Self { key: format!("{kind}:{name}"), words: shown(words) }
    }

    /// For what has no name that a later call could share: only the very same text matches.
    pub(crate) fn call(text: &str) -> Self {
        Self::new("call", &blake3::hash(text.as_bytes()).to_hex(), "exactly this")
    }

    /// Whether it is the same thing from whichever machine it is reached.
    pub(crate) fn names_its_host(&self) -> bool {
        let (kind, name) = self.parts();
        kind == "database" && !path::is_absolute(name) && !name.starts_with("localhost/") && !name.starts_with("of//")
    }

    fn parts(&self) -> (&str, &str) {
        self.key.split_once(':').unwrap_or(("", &self.key))
    }
}
