//! Commands that wait, under the lock, for the user to confirm them in the app. Silence is a no.

use std::time::Duration;

use serde_json::value::RawValue;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use toolbooth_api::{ConfirmLockRequest, Error, ErrorCode, Event, ListLockRequests, LockRequest, Result, Topic};
use toolbooth_core::{lock, random_id};

use super::wording;
use crate::Gateway;
use crate::control::Context;

const WAIT: Duration = Duration::from_secs(120);
/// How long the app has to start.
const APP_START: Duration = Duration::from_secs(15);
const MAX_REQUESTS: usize = 5;

/// Takes the request off the list, also when its caller leaves.
struct Listed<'a> {
    gateway: &'a Gateway,
    request: String,
}

impl Gateway {
    /// Succeeds if the user confirms what the lock has refused. `on_waiting` runs once the app can ask them.
    pub async fn await_confirmation(
        &self,
        method: &str,
        params: &RawValue,
        refusal: Error,
        on_waiting: impl Future<Output = ()>,
    ) -> Result<()> {
        let failed = |why: &str| Error::new(ErrorCode::Locked, format!("{} {why}", refusal.message));
        if self.checkpoint.pauses.is_away() {
            return Err(failed("You are away, so nothing was asked or changed."));
        }
        if !self.find_app().await {
            return Err(failed("The app is not running, so nothing was changed. Open it and try again."));
        }
        let (headline, details) = wording::of(self, method, params, refusal.change.is_some())?;
        let (time, (sender, mut answer)) = (toolbooth_store::now(), oneshot::channel());
        let expires = time + WAIT.as_millis() as i64;
        let title = format!("A command wants to {headline}");
        let request = LockRequest {
            request: random_id(8),
            time,
            expires,
            headline,
            details,
            change: refusal.change.as_deref().cloned(),
        };
        let _listed = Listed { gateway: self, request: request.request.clone() };
        match lock(&self.lock_requests) {
            waiting if waiting.len() >= MAX_REQUESTS => {
                return Err(failed("Too many commands wait there already. Answer those first."));
            }
            mut waiting => waiting.push((request, sender)),
        }
        self.lock_requests_changed();
        self.catalogue
            .feed
            .publish(&Event::Notice { title, body: "The lock is on. Confirm it in Toolbooth's window.".into() });
        on_waiting.await;
        let answered = async {
            loop {
                match timeout(Duration::from_secs(1), &mut answer).await {
                    Ok(answer) => return answer,
                    // The app may have been quitting just as the request came.
                    Err(_) => self.app.summon(&self.catalogue),
                };
            }
        };
        match timeout(WAIT, answered).await {
            Ok(Ok(true)) => Ok(()),
            Ok(_) => Err(failed("It was refused there, so nothing was changed.")),
            Err(_) => Err(failed("Nobody answered within 2 minutes, so nothing was changed.")),
        }
    }

    /// Opens the app if need be. False if it does not come.
    async fn find_app(&self) -> bool {
        let arrived = async {
            while !self.app.is_listening() {
                sleep(Duration::from_millis(50)).await;
            }
        };
        self.app.summon(&self.catalogue) && timeout(APP_START, arrived).await.is_ok()
    }

    fn lock_requests_changed(&self) {
        self.catalogue.feed.changed(Topic::Approvals);
        self.catalogue.feed.changed(Topic::Status);
    }
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        lock(&self.gateway.lock_requests).retain(|(listed, _)| listed.request != self.request);
        self.gateway.lock_requests_changed();
    }
}

pub async fn list(gateway: Context, _: ListLockRequests) -> Result<Vec<LockRequest>> {
    Ok(lock(&gateway.lock_requests).iter().map(|(request, _)| request.clone()).collect())
}

pub async fn confirm(gateway: Context, ConfirmLockRequest { request, confirm }: ConfirmLockRequest) -> Result<()> {
    let gone = || Error::not_found("The command has stopped waiting, so nothing was changed. Run it again.");
    let taken = lock(&gateway.lock_requests).extract_if(.., |(listed, _)| listed.request == request).next();
    let (listed, answer) = taken.ok_or_else(gone)?;
    answer.send(confirm).map_err(|_| gone())?;
    gateway.note(format!("A request to {} was {}", listed.headline, if confirm { "confirmed" } else { "refused" }));
    Ok(())
}
