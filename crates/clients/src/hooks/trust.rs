//! Reads whether the user has trusted a hook in Codex. Toolbooth never writes that trust.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::settings::Found;
use crate::disk;
use crate::document::{Document, Format, Node};

pub(super) const STEP: &str = "Codex runs a hook only once you trust it. Start Codex, type `/hooks`, and trust \
    both of Toolbooth's. Until then its built-in tools are not checked.";

/// What Codex has noted of the hooks in one file.
pub(super) struct Trust {
    /// By event and position, as in `pre_tool_use:0:0`.
    notes: BTreeMap<String, Node>,
}

impl Trust {
    pub fn of(hooks_file: &Path) -> Self {
        let bytes = disk::read(&hooks_file.with_file_name("config.toml")).unwrap_or_default();
        let config = Document::read(&bytes, Format::Toml).ok();
        let members = config.as_ref().and_then(|config| config.root.below("hooks.state")).map(Node::members);
        let notes = members.unwrap_or_default().iter().filter_map(|member| {
            let (folder, position) = member.key.rsplit_once("hooks.json:")?;
            let is_this_file = disk::same_place(&Path::new(folder).join("hooks.json"), hooks_file);
            is_this_file.then(|| (position.to_owned(), member.node.clone()))
        });
        Self { notes: notes.collect() }
    }

    pub fn is_given(&self, hook: &Found, handler: &Value) -> bool {
        self.note(hook).and_then(|note| note.setting("trusted_hash")) == Some(&hash(hook.event, handler))
    }

    pub fn is_disabled(&self, hook: &Found) -> bool {
        self.note(hook).and_then(|note| note.setting("enabled")) == Some("false")
    }

    /// Whether a trusted hook comes after this one. It would lose its trust if it moved up.
    pub fn covers_later(&self, hook: &Found) -> bool {
        let event = snake_case(hook.event);
        let group = |key: &String| key.strip_prefix(&event)?.split(':').nth(1)?.parse::<usize>().ok();
        self.notes.keys().filter_map(group).any(|group| group > hook.position.0)
    }

    fn note(&self, hook: &Found) -> Option<&Node> {
        self.notes.get(&format!("{}:{}:{}", snake_case(hook.event), hook.position.0, hook.position.1))
    }
}

/// As Codex 0.177 computes it: over the hook with its defaults filled in, as JSON with sorted keys.
fn hash(event: &str, handler: &Value) -> String {
    let mut sorted: BTreeMap<_, _> = handler.as_object().cloned().unwrap_or_default().into_iter().collect();
    sorted.insert("async".into(), json!(false));
    let identity = json!({ "event_name": snake_case(event), "hooks": [sorted] }).to_string();
    let digest = ring::digest::digest(&ring::digest::SHA256, identity.as_bytes());
    digest.as_ref().iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

fn snake_case(event: &str) -> String {
    let parted = event.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter]));
    parted.collect::<String>().trim_start_matches('_').to_lowercase()
}

#[test]
fn the_hash_is_the_one_that_codex_lists() {
    let handler = json!({ "type": "command", "command": "a é b", "timeout": 600, "onFailure": "block" });
    assert_eq!(hash("PreToolUse", &handler), "sha256:237c37ddd9177863915545859f8dc655a2def3aba46fb925ba2a023ac847ad6a");
}
