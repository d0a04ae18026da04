//! Saves files before each call that may change them, and notes the change when the call ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::timeout;
use toolbooth_api::{Extent, Topic};
use toolbooth_catalogue::settings::UNDO_WAIT;
use toolbooth_checkpoint::{Call, Ending, Saved};
use toolbooth_core::{CallId, Outcome, lock};
use toolbooth_effects::Reading;
use toolbooth_undo::{Error, RecordId, Result, Scope, Store, Testimony, foresee};

use super::keeper::{Keeper, Skipped};

/// How long an entry holds a result back while the call's change is noted.
const END_PATIENCE: Duration = Duration::from_secs(10);
/// How long a call waits for its snapshot if it may not run without one. An entry gives a verdict 40 s.
const PROMISED_PATIENCE: Duration = Duration::from_secs(25);
/// How long a client may take to report that a call has ended.
const REPORTING: Duration = Duration::from_secs(1);
const NOTE_PATIENCE: Duration = Duration::from_secs(1);
const MAX_SKIPPED: usize = 10_000;
const OFF: &str = "undo was turned off";
const NO_PROJECT: &str = "it ran outside any project, and named no file";

/// The files as they were before a call. If it is dropped, the call never ran.
struct Before {
    keeper: Arc<Keeper>,
    record: Option<RecordId>,
    /// Only then is its result the client's word, and not a server's.
    is_builtin: bool,
    runtime: Handle,
}

impl Keeper {
    /// Fails only if the user was told that the call could be undone, and that is no longer so.
    pub async fn save(
        self: &Arc<Self>,
        id: CallId,
        call: &Call,
        reading: &Arc<Reading>,
        is_for_reading: impl FnOnce() -> bool,
    ) -> Result<Option<Box<dyn Saved>>, String> {
        let Some(scope) = foresee::scope(reading, &call.arguments, is_for_reading) else { return Ok(None) };
        let (promised, session) = (self.promises.take(call), toolbooth_store::session_id(&call.session.id));
        let saved = match () {
            () if self.is_off() => Err(OFF.into()),
            () if scope.targets.is_empty() => Err(NO_PROJECT.into()),
            () => {
                Box::pin(self.begin(id, session.clone(), scope, promised.map(|extent| (extent, reading.clone())))).await
            }
        };
        match saved {
            Ok(mut before) => {
                before.is_builtin = call.builtin.is_some();
                Ok(Some(Box::new(before)))
            }
            Err(why) if promised.is_some() => Err(format!(
                "The user allowed this call on the understanding that it could be undone, but {why}. Nothing ran. \
                 Try again, and the user will be asked afresh."
            )),
            Err(why) => {
                Box::pin(self.skip(Skipped { call: id, session, why })).await;
                Ok(None)
            }
        }
    }

    /// Without such a note, an undo of the call's session would pass for complete.
    async fn skip(self: &Arc<Self>, call: Skipped) {
        if lock(&self.skipped).len() < MAX_SKIPPED {
            lock(&self.skipped).push(call);
        }
        self.untidy.notify_one();
        if !self.is_off() {
            let keeper = self.clone();
            let _ = timeout(NOTE_PATIENCE, self.with(move |store, _| keeper.store_skipped(store))).await;
        }
    }

    pub(super) fn store_skipped(&self, store: &Store) -> Result<()> {
        for Skipped { call, session, why } in self.skipped() {
            store.skip(call, &session, &why)?;
            lock(&self.skipped).retain(|other| other.call != call);
        }
        Ok(())
    }

    /// The error goes on from "since".
    async fn begin(
        self: &Arc<Self>,
        call: CallId,
        session: String,
        scope: Scope,
        promised: Option<(Extent, Arc<Reading>)>,
    ) -> Result<Before, String> {
        let (extent, reading) = promised.unzip();
        let usual = Duration::from_secs(self.catalogue.settings.get(&UNDO_WAIT));
        let patience = if extent.is_some() { PROMISED_PATIENCE } else { usual };
        // A snapshot that takes too long is finished all the same, which makes the next one quick.
        let saving = self.with(move |store, limits| {
            let saved = store.snapshot(&scope, limits, patience)?;
            let outlook =
                reading.map(|reading| foresee::outlook(store, &reading, &scope, &saved.survey)).transpose()?;
            Ok((saved, outlook))
        });
        let saved = timeout(patience, saving).await.unwrap_or(Err(Error::TooSlow));
        self.untidy.notify_one();
        let (snapshot, outlook) = saved.map_err(failure)?;
        if let Some(outlook) = outlook.filter(|outlook| Some(outlook.extent) < extent) {
            let detail = self.catalogue.redact(&outlook.detail.unwrap_or_default());
            return Err(format!("that has changed: {}", detail.trim_end_matches('.')));
        }
        let (keeper, runtime) = (self.clone(), Handle::current());
        self.with(move |store, _| {
            Ok(Before { record: Some(store.begin(call, &session, &snapshot)?), is_builtin: false, keeper, runtime })
        })
        .await
        .map_err(failure)
    }

    /// It blocks.
    pub(super) fn end(&self, record: RecordId, told: Testimony, is_sure: impl FnOnce() -> bool) {
        let Ok(store) = self.store() else { return };
        let changed = store.end(record, &self.limits(), told, is_sure).or_else(|error| {
            tracing::warn!("What a call changed cannot be noted: {error}.");
            store.give_up(record, &format!("what it changed could not be noted: {error}")).map(|()| true)
        });
        if !matches!(changed, Ok(false)) {
            self.catalogue.feed.changed(Topic::History);
            self.untidy.notify_one();
        }
    }

    /// Completes once the changes of the calls that have ended are noted, or that has taken too long.
    pub async fn settled(&self) {
        let _ = timeout(END_PATIENCE, self.ending.subscribe().wait_for(|&ending| ending == 0)).await;
    }

    /// Those that the store has no note of yet. Ask for these before asking the store.
    pub fn skipped(&self) -> Vec<Skipped> {
        lock(&self.skipped).clone()
    }
}

fn failure(error: Error) -> String {
    match error {
        Error::DiskFull | Error::TooManyFiles | Error::TooSlow => error.to_string(),
        _ => format!("the files could not be saved: {error}"),
    }
}

impl Saved for Before {
    fn end(mut self: Box<Self>, ending: Ending) -> oneshot::Receiver<()> {
        let (done, noted) = oneshot::channel();
        if let Some(record) = self.record.take_if(|_| ending.ran) {
            let (keeper, ended, is_seen) = (self.keeper.clone(), Instant::now(), ending.outcome != Outcome::Unknown);
            let ago = |took: Duration| took.saturating_add(REPORTING).as_millis().try_into().unwrap_or(i64::MAX);
            let result = toolbooth_core::json::Object::parse(ending.result).filter(|_| self.is_builtin);
            let told = Testimony {
                began: ending.took.map(|took| toolbooth_store::now().saturating_sub(ago(took))),
                original: result
                    .and_then(|result| toolbooth_core::json::string(result.get("originalFile")?).map(Into::into)),
            };
            keeper.ending.send_modify(|ending| *ending += 1);
            self.runtime.spawn_blocking(move || {
                // Past that time the agent has gone on, and its next steps would count as this call's.
                keeper.end(record, told, || is_seen && ended.elapsed() < END_PATIENCE);
                keeper.ending.send_modify(|ending| *ending -= 1);
                let _ = done.send(());
            });
        }
        noted
    }
}

impl Drop for Before {
    fn drop(&mut self) {
        if let Some(record) = self.record {
            let keeper = self.keeper.clone();
            self.runtime.spawn_blocking(move || keeper.store().and_then(|store| store.cancel(record)));
        }
    }
}
