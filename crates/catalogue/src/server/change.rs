//! A definition that waits for review.

use std::sync::Arc;

use toolbooth_risk::diff;

use crate::tools::{Tool, size};

/// How the fingerprint of a server's instructions begins, where they are reviewed like a tool.
pub const OF_INSTRUCTIONS: &str = "instructions";

/// A definition that is not accepted.
#[derive(Clone)]
pub struct Change {
    /// The last accepted one, unless the tool is new.
    pub old: Option<Arc<Tool>>,
    pub new: Arc<Tool>,
}

impl Change {
    pub fn diff(&self) -> String {
        diff(&self.old.as_ref().map(|old| old.reviewable()).unwrap_or_default(), &self.new.reviewable())
    }

    pub fn is_instructions(&self) -> bool {
        self.new.fingerprint().starts_with(OF_INSTRUCTIONS)
    }
}

pub fn size_of_changes(changes: &[Change]) -> usize {
    size(changes.iter().flat_map(|change| change.old.iter().chain([&change.new])))
}
