//! The `instructions` of a server's handshake, which its clients give to the model. They are scanned like a tool's
//! description, and with a High finding they are left out until the user has accepted them.

use serde_json::json;
use toolbooth_api::{Result, Topic};
use toolbooth_core::lock;
use toolbooth_risk::Finding;
use toolbooth_risk::secrets::{Secrets, unescape_json};

use crate::catalogue::Catalogue;
use crate::findings::{alarms, findings_of};
use crate::off_thread::off_thread;
use crate::server::instructions::NAME;
use crate::server::profile::INSTRUCTIONS;
use crate::server::{OF_INSTRUCTIONS, Server};
use crate::tools::Tool;

const LONGEST_KEPT: usize = 1 << 20;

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

impl Catalogue {
    /// Takes in a server's instructions, as JSON text; an empty string is none. Returns whether they are withheld.
    pub async fn take_in_instructions(&self, server: &Server, given: &str) -> bool {
        let state = &server.profile.instructions;
        let is_absent = given == "\"\"";
        let fingerprint =
            if is_absent { String::new() } else { format!("{OF_INSTRUCTIONS}:{}", blake3::hash(given.as_bytes())) };
        if let Some(same) = Some(lock(state)).filter(|known| known.fingerprint == fingerprint) {
            return !same.alarms().is_empty();
        }
        let (given, secrets) = (given.to_owned(), self.vault.known());
        // However short they are, the first scan compiles its patterns.
        let Ok((findings, text)) = off_thread(usize::MAX, move || examine(&given, &secrets)).await else { return true };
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
            tracing::warn!("The instructions of `{}` could not be saved. {error}", server.name);
        }
        alarm.is_some()
    }

    pub(super) async fn save_instructions(&self, server: &Server) -> Result<()> {
        self.feed.changed(Topic::Servers);
        self.feed.changed(Topic::Status);
        let _in_order = server.profile.saving.lock().await;
        let instructions = lock(&server.profile.instructions).clone();
        self.save_note(server, INSTRUCTIONS, &instructions).await
    }
}
