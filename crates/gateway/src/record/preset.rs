//! A new server's first policy.
//!
//! A server is registered before its tools are known, so revision 1 is the preset with no tools. The first complete
//! list replaces that revision and no other, which is what spares a policy that someone has set.

use std::sync::Arc;

use toolbooth_api::Result;
use toolbooth_mcp::lock;
use toolbooth_risk::{Preset, recommend};

use super::{PRESET, aside, size};
use crate::policies::{Active, Draft};
use crate::server::Server;
use crate::{Gateway, log};

impl Gateway {
    /// Notes that the server's policy only stands in for this preset.
    pub async fn await_tools(&self, server: &Server, preset: Preset) {
        *lock(&server.record.preset) = Some(preset);
        if let Err(error) = self.save_note(server, PRESET, &preset).await {
            log::note(&format!("The preset of `{}` could not be saved. {error}", server.name));
        }
    }

    /// Fits the preset to the server's tools, unless that was done or someone has set its policy.
    pub(super) async fn start_on_preset(&self, server: &Server) -> Result<()> {
        let Some(preset) = *lock(&server.record.preset) else { return Ok(()) };
        if self.stand_in(server).is_none() || server.tools().iter().len() == 0 {
            return Ok(());
        }
        let content = self.recommended(server, preset).await?.into_bytes();
        let turn = self.turn().await;
        // The watcher may have yet to see a save.
        if let Some(active) = self.stand_in(server) {
            self.apply_file(&turn, &active).await;
        }
        // A file with a mistake in it is someone's work in progress.
        let is_being_edited = |active: &Active| !active.problems().is_empty() && self.policy_path(&active.row).exists();
        if self.stand_in(server).is_some_and(|active| !is_being_edited(&active)) {
            self.activate(&turn, &server.name, Draft { content, label: &server.name, source: "first" }).await?;
        }
        Ok(())
    }

    fn stand_in(&self, server: &Server) -> Option<Arc<Active>> {
        self.registry().policies.get(&server.policy).filter(|active| active.row.revision == 1).cloned()
    }

    pub(super) async fn recommended(&self, server: &Server, preset: Preset) -> Result<String> {
        let tools = server.tools();
        let assessments = self.assessments(server, &tools).await?;
        aside(size(tools.iter()), move || {
            let definitions: Vec<_> = tools.iter().map(|tool| tool.value()).collect();
            recommend(preset, definitions.iter().zip(assessments.iter().map(Arc::as_ref)))
        })
        .await
    }
}
