//! The definitions that a server is trusted with: those seen first, those the user accepted, and harmless updates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolbooth_risk::UNORDERED;
use toolbooth_risk::secrets::Secrets;

use crate::tools::{MAX_BYTES, MAX_TOOLS, Tool};

/// Two for each version.
const FINGERPRINTS_A_TOOL: usize = 64;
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
    /// By fingerprint, what waits for the user whatever the policy says of changed tools.
    pub withheld: BTreeMap<String, Concerns>,
    /// The fingerprints that were withheld, and that the user then accepted.
    pub released: BTreeSet<String>,
    /// The definitions in `tools` have been searched for High findings.
    pub scanned: bool,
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

/// Why a definition is withheld, in sentences.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Concerns {
    pub findings: Vec<String>,
    pub lifts: Vec<String>,
}

impl Concerns {
    pub fn sentences(&self) -> impl Iterator<Item = &String> {
        self.findings.iter().chain(&self.lifts)
    }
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

    /// No tool has been seen.
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.withheld.is_empty()
    }

    pub fn last(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name).map(|entry| &entry.last)
    }

    /// The last accepted one of each tool.
    pub fn definitions(&self) -> Vec<Arc<Tool>> {
        self.tools.values().map(|entry| entry.last.clone()).collect()
    }

    pub fn fingerprints(&self) -> impl Iterator<Item = &str> {
        self.tools.values().flat_map(|entry| &entry.fingerprints).map(String::as_str)
    }

    /// The usual case, which needs no fingerprint.
    pub fn is_unchanged(&self, tool: &Tool) -> bool {
        self.last(&tool.name).is_some_and(|last| std::ptr::eq(&**last, tool) || **last == *tool)
    }

    pub fn has(&self, tool: &Tool) -> bool {
        let own =
            |known: &str| if known.starts_with(UNORDERED) { tool.unordered_fingerprint() } else { tool.fingerprint() };
        let knows = |entry: &Entry| entry.fingerprints.iter().any(|known| known == own(known));
        self.is_unchanged(tool) || self.concerns(tool).is_none() && self.tools.get(&tool.name).is_some_and(knows)
    }

    /// Present if it is withheld.
    pub fn concerns(&self, tool: &Tool) -> Option<&Concerns> {
        if self.withheld.is_empty() || self.is_unchanged(tool) { None } else { self.withheld.get(tool.fingerprint()) }
    }

    /// Returns those that were not withheld before. One that was accepted no longer is.
    pub fn withhold(&mut self, mut found: Vec<(Arc<Tool>, Concerns)>) -> Vec<(Arc<Tool>, Concerns)> {
        // Each is examined again when it is next listed, so a server that never stops changing gains nothing.
        if self.withheld.len() >= MAX_TOOLS {
            self.withheld.clear();
            self.held.clear();
        }
        found.retain(|(tool, concerns)| {
            !self.released.contains(tool.fingerprint())
                && self.withheld.insert(tool.fingerprint().into(), concerns.clone()).is_none()
        });
        for (tool, _) in &found {
            if self.is_unchanged(tool) {
                self.tools.remove(&tool.name);
                self.bytes -= tool.definition.len();
            }
            self.unsaved = true;
        }
        found
    }

    /// Whether it may be added without the user, which a server must not be able to bring about without end.
    pub fn has_room_for(&self, tool: &Tool) -> bool {
        self.tools.len() < MAX_TOOLS && self.bytes + tool.definition.len() <= MAX_BYTES
    }

    pub fn add(&mut self, tool: &Arc<Tool>) {
        let mut fingerprints = self.tools.remove(&tool.name).map_or_else(Vec::new, |mut old| {
            self.bytes -= old.last.definition.len();
            // Another client may still run that version, and list it in any order.
            push_newest(&mut old.fingerprints, old.last.unordered_fingerprint().into(), FINGERPRINTS_A_TOOL);
            old.fingerprints
        });
        push_newest(&mut fingerprints, tool.fingerprint().into(), FINGERPRINTS_A_TOOL);
        self.tools.insert(tool.name.clone(), Entry { fingerprints, last: tool.clone() });
        self.bytes += tool.definition.len();
        self.held.remove(tool.fingerprint());
        self.released.extend(self.withheld.remove_entry(tool.fingerprint()).map(|(fingerprint, _)| fingerprint));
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
        if !self.complete && !self.is_empty() {
            (self.complete, self.unsaved) = (true, true);
        }
        if let Some(version) = version.filter(|version| !self.versions.iter().any(|known| known == version)) {
            push_newest(&mut self.versions, version.into(), VERSIONS);
            self.unsaved = true;
        }
    }

    /// The tools that repeat a secret in their definition, as they may be stored.
    pub fn redacted(tools: &[Arc<Tool>], secrets: &Secrets) -> Vec<(Arc<Tool>, Arc<Tool>)> {
        let redact = |tool: &Arc<Tool>| {
            let definition = Some(secrets.redact(&tool.definition)).filter(|text| *text != tool.definition)?;
            let stored = Tool::new(tool.name.clone(), definition.into());
            stored.fingerprint();
            Some((tool.clone(), stored))
        };
        tools.iter().filter_map(redact).collect()
    }

    /// A copy to store. The server's last list is stored redacted too, perhaps with other secrets known, so each
    /// redacted form counts from now on as what it stands for.
    pub fn redacted_copy(&mut self, redacted: &[(Arc<Tool>, Arc<Tool>)]) -> Self {
        for (tool, stored) in redacted {
            if let Some(concerns) = self.concerns(tool).cloned() {
                self.withheld.insert(stored.fingerprint().into(), concerns);
            } else if self.has(tool)
                && let Some(entry) = self.tools.get_mut(&tool.name)
            {
                for form in [stored.fingerprint(), tool.fingerprint()] {
                    entry.fingerprints.retain(|known| known != form);
                    push_newest(&mut entry.fingerprints, form.into(), FINGERPRINTS_A_TOOL);
                }
            }
        }
        let mut copy = self.clone();
        for (tool, stored) in redacted.iter().filter(|(tool, _)| self.is_unchanged(tool)) {
            copy.tools.entry(tool.name.clone()).and_modify(|entry| entry.last = stored.clone());
        }
        copy
    }
}

fn push_newest<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}

/// A definition is stored as a string, so that it comes back exactly as the server wrote it.
mod as_text {
    use serde::{Deserializer, Serializer};
    use toolbooth_core::json::Object;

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
