//! What is kept of the `instructions` in a server's handshake.

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolbooth_risk::Finding;

use super::change::Change;
use crate::findings::alarms;
use crate::tools::Tool;

/// What stands for them where a tool's name is expected.
pub const NAME: &str = "(instructions)";
const MOST_RELEASED: usize = 32;

/// This is a stored format: a new field needs a default.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Instructions {
    /// Of those that the server gave last; empty if it gave none.
    pub fingerprint: String,
    pub findings: Vec<Finding>,
    /// Redacted, and kept only while they wait for review.
    pub text: String,
    /// The fingerprints that the user accepted, oldest first.
    released: Vec<String>,
}

impl Instructions {
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Why they are withheld, if they are.
    pub fn alarms(&self) -> Vec<String> {
        if self.has_released(&self.fingerprint) { Vec::new() } else { alarms(&self.findings) }
    }

    pub fn has_released(&self, fingerprint: &str) -> bool {
        self.released.iter().any(|released| released == fingerprint)
    }

    /// In the form of a new tool, so that they are reviewed like one.
    pub fn pending(&self) -> Option<Change> {
        self.alarms().first()?;
        let definition = json!({"instructions": self.text}).to_string();
        Some(Change { old: None, new: Tool::with_fingerprint(NAME.into(), definition, self.fingerprint.clone()) })
    }

    pub fn release(&mut self, change: &Change) {
        self.released.push(change.new.fingerprint().into());
        self.released.drain(..self.released.len().saturating_sub(MOST_RELEASED));
    }
}
