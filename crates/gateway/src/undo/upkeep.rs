//! Finishes what a killed gateway left open, and removes saved files.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tokio::time::sleep;
use toolbooth_api::{self as api, Topic};
use toolbooth_core::{CallId, lock};
use toolbooth_undo::{Store, Testimony};

use super::keeper::Keeper;

const FORGET_PATIENCE: Duration = Duration::from_secs(10);
const TIDY_SPACING: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);

impl Keeper {
    /// Removes what was saved for the call. If a snapshot is under way, that is finished in the background.
    pub async fn forget(self: &Arc<Self>, call: CallId) -> api::Result<()> {
        if !self.is_used() {
            return Ok(());
        }
        let _turn = self.turn.lock().await;
        let failed =
            |error| api::Error::failed(format!("The files that were saved for it cannot be removed: {error}."));
        self.with(move |store, _| store.forget(call)).await.map_err(failed)?;
        let started = Instant::now();
        while !self.with(Store::tidy).await.map_err(failed)? && started.elapsed() < FORGET_PATIENCE {
            sleep(TIDY_SPACING / 10).await;
        }
        self.untidy.notify_one();
        Ok(())
    }

    /// Finishes what an earlier gateway left open, and then keeps the store within its limits.
    pub async fn start(self: &Arc<Self>) {
        let (keeper, (started, has_started)) = (self.clone(), oneshot::channel());
        let since = toolbooth_store::now();
        tokio::spawn(async move {
            let turn = keeper.turn.lock().await;
            let _ = started.send(());
            if keeper.is_used() {
                keeper.recover(since).await;
            }
            drop(turn);
            keeper.keep_tidy().await;
        });
        let _ = has_started.await;
    }

    async fn recover(self: &Arc<Self>, since: i64) {
        let keeper = self.clone();
        let recovering = self.with(move |store, limits| {
            for record in store.open_records()?.into_iter().filter(|record| record.started <= since) {
                match record.call {
                    Some(_) => keeper.end(record.id, Testimony::default(), || false),
                    None => drop(store.finish(record.id, limits)?),
                }
            }
            Ok(())
        });
        if let Err(error) = recovering.await {
            tracing::warn!("The files that were saved for undo cannot be used: {error}.");
        }
    }

    async fn keep_tidy(self: &Arc<Self>) {
        let settings = self.catalogue.feed.subscribe_to(Topic::Status);
        loop {
            if self.is_used() || !lock(&self.skipped).is_empty() {
                let keeper = self.clone();
                let tidied = self.with(move |store, limits| {
                    let is_done = store.tidy(limits)?;
                    keeper.store_skipped(store).map(|()| is_done)
                });
                let tidied = tidied.await;
                if matches!(tidied, Ok(false)) {
                    self.untidy.notify_one();
                }
                let trouble =
                    tidied.err().map(|error| format!("Files cannot be saved for undo, or old ones removed: {error}."));
                self.catalogue.warn("undo", trouble);
            }
            sleep(TIDY_SPACING).await;
            tokio::select! {
                () = self.untidy.notified() => {}
                _ = settings.next() => {}
                () = sleep(HOUR) => {}
            }
        }
    }
}
