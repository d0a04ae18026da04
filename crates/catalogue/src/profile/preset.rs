//! A new server's first policy.
//!
//! A server is registered before its tools are known, so revision 1 is a placeholder: the preset with no tools. The
//! first complete list replaces that revision and no other, which is what spares a policy that someone has set.

use std::sync::Arc;

use toolbooth_api::{Error, Result};
use toolbooth_core::lock;
use toolbooth_risk::{Preset, recommend};

use crate::active::Active;
use crate::catalogue::Catalogue;
use crate::off_thread::off_thread;
use crate::policies::Draft;
use crate::server::profile::{DISABLED, PRESET, SANDBOX};
use crate::server::{INHERITED_NOTE, Inherited, Server};
use crate::tools::size;

type Notes = Vec<(&'static str, String)>;

impl Catalogue {
    /// A new server's revision 1, and the notes that say what it stands in for.
    pub(crate) async fn placeholder(&self, preset: Preset, inherited: &Inherited) -> Result<(Vec<u8>, Notes)> {
        let mut notes = vec![(PRESET, serde_json::to_string(&preset).map_err(Error::failed)?)];
        if inherited.origin().is_some() {
            notes.push((INHERITED_NOTE, serde_json::to_string(inherited).map_err(Error::failed)?));
        }
        notes.extend(inherited.disabled.then(|| (DISABLED, "true".into())));
        notes.extend(inherited.sandbox.clone().map(|profile| (SANDBOX, profile)));
        let others = inherited.presets.iter().map(|&preset| recommend(preset, [])).collect();
        Ok((joined(inherited, recommend(preset, []), others).await?, notes))
    }

    /// The preset that the server's policy still only stands in for.
    pub fn awaited_preset(&self, server: &Server) -> Option<Preset> {
        self.stand_in(server).and(*lock(&server.profile.preset))
    }

    /// Fits the preset to the server's tools, unless that was done or someone has set its policy.
    pub(super) async fn start_on_preset(&self, server: &Server) -> Result<()> {
        let Some(preset) = self.awaited_preset(server).filter(|_| server.tools().iter().len() > 0) else {
            return Ok(());
        };
        let content = self.fitted(server, preset).await?;
        let turn = self.policy_turn(&server.name).await;
        // The watcher may have yet to see a save.
        if let Some(active) = self.stand_in(server) {
            self.apply_file(&turn, &active).await;
        }
        let Some(active) = self.stand_in(server) else { return Ok(()) };
        // A file that says something else is someone's work in progress.
        if !self.read_policy_file(&active.row).await.is_ok_and(|saved| saved != active.content) {
            self.activate(&turn, &server.name, Draft { content, label: &server.name, source: "first" }).await?;
        }
        Ok(())
    }

    /// The rules that a revision stood in for, if it is a placeholder and the tools are known by now.
    pub async fn first_rules(&self, active: &Active, revision: i64) -> Result<Option<Vec<u8>>> {
        let server = self.registry().servers.values().find(|server| server.policy == active.row.id).cloned();
        let Some(server) = server.filter(|server| revision == 1 && server.tools().iter().len() > 0) else {
            return Ok(None);
        };
        let Some(preset) = *lock(&server.profile.preset) else { return Ok(None) };
        match self.store.fitted_revision(active.row.id.clone()).await.map_err(Error::failed)? {
            Some(content) => Ok(Some(content)),
            None => self.fitted(&server, preset).await.map(Some),
        }
    }

    fn stand_in(&self, server: &Server) -> Option<Arc<Active>> {
        self.registry().policies.get(&server.policy).filter(|active| active.row.revision == 1).cloned()
    }

    pub(crate) async fn fitted(&self, server: &Server, preset: Preset) -> Result<Vec<u8>> {
        let mut others = Vec::new();
        for &other in &server.inherited.presets {
            others.push(self.recommended(server, other).await?);
        }
        joined(&server.inherited, self.recommended(server, preset).await?, others).await
    }

    pub(super) async fn recommended(&self, server: &Server, preset: Preset) -> Result<String> {
        if server.is_builtin() {
            return Ok(crate::reserved::builtin_preset(preset));
        }
        let tools = server.tools();
        let assessments = self.assessments(server, &tools).await?;
        off_thread(size(tools.iter()), move || {
            let definitions: Vec<_> = tools.iter().map(|tool| tool.value()).collect();
            recommend(preset, definitions.iter().zip(assessments.iter().map(Arc::as_ref)))
        })
        .await
    }
}

async fn joined(inherited: &Inherited, preset: String, others: Vec<String>) -> Result<Vec<u8>> {
    let inherited = inherited.clone();
    let joining = tokio::task::spawn_blocking(move || inherited.applied_to(preset, &others).into_bytes());
    joining.await.map_err(Error::failed)
}
