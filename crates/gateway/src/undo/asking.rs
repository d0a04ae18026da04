//! Tells a question whether its call could be undone.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use toolbooth_api::Undoable;
use toolbooth_checkpoint::Call;
use toolbooth_effects::Reading;
use toolbooth_undo::foresee::{self, cannot_be_undone};
use toolbooth_undo::{Error, Scope};

use super::keeper::Keeper;

/// How long a question waits to learn that.
const PATIENCE: Duration = Duration::from_secs(2);

impl Keeper {
    /// What could be said of the call if its files were saved now.
    async fn survey(self: &Arc<Self>, scope: Scope, reading: Arc<Reading>) -> Undoable {
        let surveying = self.with(move |store, limits| {
            foresee::outlook(store, &reading, &scope, &store.survey(&scope, limits, PATIENCE)?)
        });
        match timeout(PATIENCE, surveying).await.unwrap_or(Err(Error::TooSlow)) {
            Ok(outlook) => outlook,
            Err(Error::TooSlow) => Undoable {
                headline: "May not be undone".into(),
                ..cannot_be_undone("The files could not be looked through in time.")
            },
            Err(error) => cannot_be_undone(&format!("The files cannot be saved: {error}.")),
        }
    }

    /// What a question says of its call. Nothing if the call changes nothing.
    pub async fn outlook(
        self: &Arc<Self>,
        call: &Call,
        reading: &Arc<Reading>,
        own_disk: bool,
        is_for_reading: bool,
    ) -> Option<Undoable> {
        let scope = foresee::scope(reading, &call.arguments, || is_for_reading).filter(|_| own_disk);
        let outlook = match (foresee::beyond_files(reading), scope) {
            _ if reading.only_reads => return None,
            (Some(why), _) => cannot_be_undone(why),
            (None, None) if is_for_reading => return None,
            (None, None) => cannot_be_undone("Only changes to files on this computer can be taken back."),
            _ if self.is_off() => cannot_be_undone("Undo is turned off."),
            (None, Some(scope)) if scope.targets.is_empty() => cannot_be_undone("It runs outside any project."),
            (None, Some(scope)) if scope.targets.iter().any(|target| toolbooth_disk::is_shared(&target.path)) => {
                cannot_be_undone("It changes files on a network share.")
            }
            (None, Some(scope)) => self.survey(scope, reading.clone()).await,
        };
        self.promises.make(call, outlook.extent);
        Some(Undoable { detail: outlook.detail.map(|detail| self.catalogue.redact(&detail)), ..outlook })
    }
}
