//! The user's word on a server: accepting its changed tools, overruling a category, and disabling it.

use std::collections::HashSet;
use std::sync::atomic::Ordering::SeqCst;

use toolbooth_api::{Assessment, Error, ErrorCode, Result, ToolChange, Topic};
use toolbooth_core::lock;
use toolbooth_risk::{Category, Preset};

use super::assess;
use crate::catalogue::Catalogue;
use crate::names::near;
use crate::server::Server;
use crate::server::profile::{DISABLED, OVERRULED};

impl Catalogue {
    /// Accepts all of these definitions or none. Returns what still waits for review.
    pub async fn accept_changes(&self, server: &Server, fingerprints: &[String]) -> Result<Vec<ToolChange>> {
        let mut wanted: HashSet<_> = fingerprints.iter().map(String::as_str).collect();
        let mut chosen = self.pending_changes(server).await?;
        chosen.retain(|change| wanted.remove(change.new.fingerprint()));
        // A question may have been answered meanwhile.
        lock(&server.profile.accepted).fingerprints().for_each(|known| _ = wanted.remove(known));
        wanted.retain(|fingerprint| !lock(&server.profile.instructions).has_released(fingerprint));
        if !wanted.is_empty() {
            let message = format!(
                "The tools of `{}` have changed again since they were shown, so nothing was accepted. Review them again.",
                server.name
            );
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let instructions = chosen.extract_if(.., |change| change.is_instructions()).next();
        self.accept(server, &chosen);
        let mut saved = self.save_accepted(server).await;
        if let Some(instructions) = instructions {
            lock(&server.profile.instructions).release(&instructions);
            saved = saved.and(self.save_instructions(server).await);
        }
        saved.map_err(|error| Error::failed(format!("This holds only until the gateway stops. {error}")))?;
        self.tool_changes(server).await
    }

    /// No category gives the classifier's back.
    pub async fn overrule(&self, server: &Server, name: String, category: Option<Category>) -> Result<Assessment> {
        let tools = server.tools();
        let tool = tools.get(&name).ok_or_else(|| {
            let near = near(&name, tools.iter().map(|tool| &tool.name));
            let hint = near.map_or("In a terminal, `toolbooth server tools` lists them.".into(), |near| {
                format!("Did you mean `{near}`?")
            });
            Error::not_found(format!("`{}` has no tool named `{name}`. {hint}", server.name))
        })?;
        let _in_order = server.profile.saving.lock().await;
        let mut overruled = lock(&server.profile.overruled).clone();
        match category {
            Some(category) => overruled.insert(name, category),
            None => overruled.remove(&name),
        };
        self.save_note(server, OVERRULED, &overruled).await?;
        *lock(&server.profile.overruled) = overruled;
        self.feed.changed(Topic::Servers);
        Ok(assess::redacted(&self.assessment(server, tool), &self.vault.known()))
    }

    /// A preset's rules for the server's tools. No preset is the one that the settings name.
    pub async fn recommend(&self, server: &Server, preset: Option<Preset>) -> Result<String> {
        if server.tools().iter().len() == 0 {
            return Err(Error::invalid(format!(
                "No tools of `{}` are known yet. Connect a client to it, or refresh its tools. \
             In a terminal, run `toolbooth server refresh`.",
                server.name
            )));
        }
        self.recommended(server, preset.unwrap_or(self.settings.preset())).await
    }

    pub async fn set_disabled(&self, server: &Server, disabled: bool) -> Result<()> {
        let _in_order = server.profile.saving.lock().await;
        server.profile.disabled.store(disabled, SeqCst);
        self.rules_changed();
        let saved = self.save_note(server, DISABLED, &disabled).await;
        saved.map_err(|error| Error::failed(format!("This holds only until the gateway stops. {error}")))
    }

    pub(super) async fn save_note(
        &self,
        server: &Server,
        subject: &'static str,
        content: &impl serde::Serialize,
    ) -> Result<()> {
        let content = serde_json::to_string(content).map_err(Error::failed)?;
        self.store.put_note(server.id.clone(), subject, content).await.map_err(Error::failed)
    }
}
