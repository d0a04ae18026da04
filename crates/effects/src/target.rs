//! What a hazard acts on. An answer is remembered for one hazard on one target.

use serde::{Deserialize, Serialize};

use crate::sql::Database;
use crate::word::shown;
use crate::{Hazard, Place, path};

/// In a key, it comes before what narrows the target: one deed on a file, or some files of a repository.
const ONLY: char = '\0';

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// To be stored. It is the same whichever tool or server acts: `folder:/home/ann/notes`, `command:npm publish`.
    pub key: String,
    pub words: String,
}

impl Target {
    /// From what a user types: a path, a database's name or URL, the first words of a command, or a key.
    pub fn typed(text: &str, hazard: Hazard, place: &Place) -> Self {
        let text = text.trim();
        let kinds = ["file", "folder", "repository", "database", "command", "call", "words"];
        if let Some((kind, name)) =
            text.split_once(':').filter(|(kind, name)| kinds.contains(kind) && !name.starts_with("//"))
        {
            return Self::new(kind, name, name);
        }
        if let Some(database) = Database::at_url(text) {
            return Self::database(&database);
        }
        let located = path::with_home(&text.replace('\\', "/"), &place.home);
        let is_about_files =
            matches!(hazard, Hazard::SecretFile | Hazard::StartupFile | Hazard::OutsideProject | Hazard::LoseWork);
        if path::is_absolute(&located) || text.starts_with('.') || is_about_files && !text.contains(' ') {
            return Self::new("folder", &path::normal(&path::join(&place.folder, &located)), text);
        }
        Self::new("words", &text.split_whitespace().collect::<Vec<_>>().join(" "), text)
    }

    /// Whether an answer for this target is also one for `other`.
    pub fn covers(&self, other: &Target) -> bool {
        match (self.parts(), other.parts()) {
            _ if self.key.contains(ONLY) => self.key == other.key,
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
        let deed = self.key.split_once(ONLY).map(|(_, deed)| deed);
        match self.parts().0 {
            "file" if deed.is_some() => format!("any call that {} {}", deed.unwrap_or_default(), self.words),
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

    pub(crate) fn database(database: &Database) -> Self {
        let (key, words) = match database {
            Database::File(file) => (file.clone(), format!("the database {}", path::name(file))),
            Database::Served { host, name } => {
                let key = format!("{}/{}", host.as_deref().unwrap_or("localhost"), name.as_deref().unwrap_or_default());
                let name = name.as_ref().map_or("the default database".into(), |name| format!("the database {name}"));
                (key, host.as_ref().map_or(name.clone(), |host| format!("{name} on {host}")))
            }
            Database::Behind(owner) => (format!("of/{owner}"), format!("the database of {}", path::name(owner))),
            Database::Memory => ("memory".into(), "a database in memory".into()),
        };
        Self::new("database", &key, &words)
    }

    /// An answer for it then covers no other part.
    pub(crate) fn only(self, part: &str) -> Self {
        Self { key: format!("{}{ONLY}{part}", self.key), ..self }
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
        let whole = self.key.split(ONLY).next().unwrap_or_default();
        whole.split_once(':').unwrap_or(("", whole))
    }
}
