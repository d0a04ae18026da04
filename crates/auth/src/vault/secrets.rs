//! What is stored for one server.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::oauth::tokens::Login;

/// Not `Debug`, so that it cannot reach a log.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Secrets {
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    /// The real command, where the stored one is redacted.
    pub command: Option<Vec<String>>,
    /// The real URL, where the stored one is redacted.
    pub url: Option<String>,
    pub login: Option<Login>,
}

impl Secrets {
    /// The values among them that must stay out of the history.
    pub(super) fn to_redact(&self) -> Vec<String> {
        let named = self.env.iter().chain(&self.headers).map(|(name, value)| (name.as_str(), value.as_str()));
        let words: Vec<_> = self.command.iter().flatten().chain(&self.url).cloned().collect();
        toolbooth_risk::secrets::in_entry(named, &words)
    }
}
