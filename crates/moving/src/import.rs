//! Shows what a file would change, and makes those very changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use toolbooth_api::{Error, ErrorCode, ImportChange, ImportPlan, Result};
use toolbooth_catalogue::Catalogue;
use toolbooth_sandbox::Site;

use crate::check;
use crate::plan::plan;

pub async fn preview(catalogue: Arc<Catalogue>, site: Site, text: String) -> Result<ImportPlan> {
    blocking(move || {
        let (setup, policies) = check::read(&catalogue, &site, &text)?;
        Ok(plan(&catalogue, &setup, policies)?.0)
    })
    .await
}

/// Fails unless the changes are still those that were `shown`.
pub async fn import(catalogue: Arc<Catalogue>, site: Site, text: String, shown: Vec<ImportChange>) -> Result<()> {
    let shared = catalogue.clone();
    let (setup, policies) = blocking(move || check::read(&shared, &site, &text)).await?;
    let mut policy_turns = Vec::new();
    // In order, so that two imports cannot wait for each other.
    for name in policies.iter().map(|(name, _)| name).collect::<BTreeSet<_>>() {
        policy_turns.push(catalogue.policy_turn(name).await);
    }
    let (turn, shared) = (catalogue.turn().await, catalogue.clone());
    let (plan, wanted) = blocking(move || plan(&shared, &setup, policies)).await?;
    if plan.changes != shown {
        let message = "Something here has changed since the import was shown, so nothing was imported. Run it again.";
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    catalogue.change_together(&policy_turns, &turn, wanted).await
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::failed)?
}
