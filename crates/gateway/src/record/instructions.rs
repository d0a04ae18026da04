//! The `instructions` of a server's handshake, which its clients give to the model. They are scanned like a tool's
//! description, and with a High finding they are left out until the user has accepted them.

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolbooth_api::{Result, Topic};
use toolbooth_mcp::lock;
use toolbooth_risk::Finding;
use toolbooth_risk::secrets::{Secrets, unescape_json};

use super::changes::Change;
use super::withheld::{alarms, findings_of};
use super::{INSTRUCTIONS, aside};
use crate::server::Server;
use crate::tools::Tool;
use crate::{Gateway, log};

/// What stands for them where a tool's name is expected.
const NAME: &str = "(instructions)";
const LONGEST_KEPT: usize = 1 << 20;
const MOST_RELEASED: usize = 32;

/// This is a stored format: a new field needs a default.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Instructions {
    /// Of those that the server gave last; empty if it gave none.
    fingerprint: String,
    findings: Vec<Finding>,
    /// Redacted, and kept only while they wait for review.
    text: String,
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

impl Change {
    pub fn is_instructions(&self) -> bool {
        self.new.fingerprint().starts_with(INSTRUCTIONS)
    }
}

/// Their findings, and the text to show if one is High. What is no string is read as it is written.
fn examine(given: &str, secrets: &Secrets) -> (Vec<Finding>, String) {
    let text = unescape_json(given.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(given));
    let as_tool = Tool::new(NAME.into(), json!({"name": NAME, "description": text}).to_string());
    let findings = findings_of(&[as_tool], &[], secrets);
    if alarms(&findings).is_empty() {
        return (findings, String::new());
    }
    let text = secrets.redact_for_review(&text);
    let (kept, rest) = text.split_at(text.floor_char_boundary(LONGEST_KEPT));
    (findings, if rest.is_empty() { kept.into() } else { format!("{kept}… and {} more bytes", rest.len()) })
}

impl Gateway {
    /// Takes in a server's instructions, as JSON text; an empty string is none. Returns whether they are withheld.
    pub async fn take_in_instructions(&self, server: &Server, given: &str) -> bool {
        let state = &server.record.instructions;
        let is_absent = given == "\"\"";
        let fingerprint =
            if is_absent { String::new() } else { format!("{INSTRUCTIONS}:{}", blake3::hash(given.as_bytes())) };
        if let Some(same) = Some(lock(state)).filter(|known| known.fingerprint == fingerprint) {
            return !same.alarms().is_empty();
        }
        let (given, secrets) = (given.to_owned(), self.vault.known());
        // However short they are, the first scan compiles its patterns.
        let Ok((findings, text)) = aside(usize::MAX, move || examine(&given, &secrets)).await else { return true };
        let (is_news, alarm) = {
            let mut known = lock(state);
            let is_news = known.fingerprint != fingerprint;
            (known.fingerprint, known.findings, known.text) = (fingerprint, findings, text);
            (is_news, known.alarms().into_iter().next())
        };
        if is_news && alarm.is_some() {
            self.announce_withheld(server, "its instructions", alarm.as_ref());
        }
        if let Err(error) = self.save_instructions(server).await {
            log::note(&format!("The instructions of `{}` could not be saved. {error}", server.name));
        }
        alarm.is_some()
    }

    pub(super) async fn save_instructions(&self, server: &Server) -> Result<()> {
        self.events.changed(Topic::Servers);
        self.events.changed(Topic::Status);
        let _in_order = server.record.saving.lock().await;
        let instructions = lock(&server.record.instructions).clone();
        self.save_note(server, INSTRUCTIONS, &instructions).await
    }
}
