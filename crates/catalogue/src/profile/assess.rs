//! Each tool's assessment, with the user's word over the classifier's.

use std::sync::Arc;

use toolbooth_api::Result;
use toolbooth_core::lock;
use toolbooth_risk::Assessment;
use toolbooth_risk::secrets::Secrets;

use crate::catalogue::Catalogue;
use crate::off_thread::off_thread;
use crate::server::Server;
use crate::tools::{Tool, Tools, size};

/// As it may be shown: its evidence quotes the server.
pub fn redacted(assessment: &Assessment, secrets: &Secrets) -> Assessment {
    let mut assessment = assessment.clone();
    for evidence in &mut assessment.evidence {
        // The last word of a quote that was cut may be the start of a secret.
        let cut = evidence.quote.strip_suffix('…').and_then(|start| start.rsplit_once(' '));
        let quote = cut.map_or_else(|| evidence.quote.clone(), |(words, _)| format!("{words} …"));
        evidence.quote = secrets.redact(&quote).into();
    }
    assessment
}

impl Catalogue {
    /// A definition is classified once, when it is first asked about. For a whole list, use `assessments`.
    pub fn assessment(&self, server: &Server, tool: &Tool) -> Arc<Assessment> {
        let classified = tool.classified();
        match lock(&server.profile.overruled).get(&tool.name) {
            Some(&category) => Arc::new(Assessment::clone(classified).overruled(category)),
            None => classified.clone(),
        }
    }

    /// In the list's order.
    pub async fn assessments(&self, server: &Server, tools: &Tools) -> Result<Vec<Arc<Assessment>>> {
        let new: Vec<_> = tools.iter().filter(|tool| !tool.is_classified()).cloned().collect();
        off_thread(size(&new), move || new.iter().for_each(|tool| _ = tool.classified())).await?;
        Ok(tools.iter().map(|tool| self.assessment(server, tool)).collect())
    }
}
