//! The definitions that a server is trusted with: those seen first, those the user accepted, and harmless updates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolbooth_risk::secrets::Secrets;

use crate::tools::{MAX_BYTES, MAX_TOOLS, Tool};

const FINGERPRINTS_A_TOOL: usize = 32;
const VERSIONS: usize = 64;
const UPDATES: usize = 100;

/// This is a stored format: a new field needs a default.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Accepted {
    /// A whole list has been seen, so an unknown name is a new tool from now on.
    pub complete: bool,
    /// By name.
    pub tools: BTreeMap<String, Entry>,
    /// The server's versions that have given a whole list, oldest first.
    pub versions: Vec<String>,
    /// The fingerprints of changes that were held. They raise no second notice, and no later version excuses them.
    pub held: BTreeSet<String>,
    /// Changes that were let through, oldest first.
    pub updates: Vec<Update>,
    #[serde(skip)]
    pub unsaved: bool,
    /// The size of the definitions in `tools`.
    #[serde(skip)]
    bytes: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Oldest first.
    fingerprints: Vec<String>,
    /// The definition that was accepted last.
    #[serde(with = "as_text")]
    pub last: Arc<Tool>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Update {
    pub time: i64,
    pub version: String,
    pub tool: String,
    pub diff: String,
}

impl Accepted {
    /// If the note cannot be read, every tool waits for review.
    pub fn read(note: &str) -> Self {
        let read: Self = serde_json::from_str(note).unwrap_or_else(|_| Self { complete: true, ..Self::default() });
        Self { bytes: read.tools.values().map(|entry| entry.last.definition.len()).sum(), ..read }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn last(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name).map(|entry| &entry.last)
    }

    pub fn fingerprints(&self) -> impl Iterator<Item = &str> {
        self.tools.values().flat_map(|entry| &entry.fingerprints).map(String::as_str)
    }

    /// The usual case, which needs no fingerprint.
    pub fn is_unchanged(&self, tool: &Tool) -> bool {
        self.last(&tool.name).is_some_and(|last| std::ptr::eq(&**last, tool) || **last == *tool)
    }

    pub fn has(&self, tool: &Tool) -> bool {
        let knows = |entry: &Entry| entry.fingerprints.iter().any(|known| known == tool.fingerprint());
        self.is_unchanged(tool) || self.tools.get(&tool.name).is_some_and(knows)
    }

    /// Whether it may be added without the user, which a server must not be able to bring about without end.
    pub fn has_room_for(&self, tool: &Tool) -> bool {
        self.tools.len() < MAX_TOOLS && self.bytes + tool.definition.len() <= MAX_BYTES
    }

    pub fn add(&mut self, tool: &Arc<Tool>) {
        let mut fingerprints = self.tools.remove(&tool.name).map_or_else(Vec::new, |old| {
            self.bytes -= old.last.definition.len();
            old.fingerprints
        });
        push_newest(&mut fingerprints, tool.fingerprint().into(), FINGERPRINTS_A_TOOL);
        self.tools.insert(tool.name.clone(), Entry { fingerprints, last: tool.clone() });
        self.bytes += tool.definition.len();
        self.held.remove(tool.fingerprint());
        self.unsaved = true;
    }

    /// Returns whether this is news.
    pub fn hold(&mut self, tool: &Tool) -> bool {
        let is_news = self.held.len() < MAX_TOOLS && self.held.insert(tool.fingerprint().into());
        self.unsaved |= is_news;
        is_news
    }

    pub fn add_update(&mut self, update: Update) {
        push_newest(&mut self.updates, update, UPDATES);
    }

    pub fn is_new_version(&self, version: &str) -> bool {
        !self.versions.is_empty() && !self.versions.iter().any(|known| known == version)
    }

    pub fn note_whole_list(&mut self, version: Option<&str>) {
        if !self.complete && !self.tools.is_empty() {
            (self.complete, self.unsaved) = (true, true);
        }
        if let Some(version) = version.filter(|version| !self.versions.iter().any(|known| known == version)) {
            push_newest(&mut self.versions, version.into(), VERSIONS);
            self.unsaved = true;
        }
    }

    /// As it may be stored. Some servers repeat a secret of theirs in a description.
    pub fn redacted(mut self, secrets: &Secrets) -> Self {
        for entry in self.tools.values_mut() {
            let definition = secrets.redact(&entry.last.definition);
            if definition != entry.last.definition {
                entry.last = Tool::new(entry.last.name.clone(), definition.into());
            }
        }
        self
    }
}

fn push_newest<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}

/// A definition is stored as a string, so that it comes back exactly as the server wrote it.
mod as_text {
    use serde::{Deserializer, Serializer};
    use toolbooth_mcp::json::Object;

    use super::*;

    pub fn serialize<S: Serializer>(tool: &Arc<Tool>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&tool.definition)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Tool>, D::Error> {
        let definition = String::deserialize(deserializer)?;
        let name = Object::parse(&definition).and_then(|tool| tool.string("name")).unwrap_or_default().into();
        Ok(Tool::new(name, definition))
    }
}
