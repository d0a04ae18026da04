//! Saves files before each call that may change them, and notes the change when the call ends.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::{Notify, oneshot, watch};
use tokio::time::{sleep, timeout};
use toolbooth_api::{self as api, Extent, Topic, Undoable};
use toolbooth_catalogue::Catalogue;
use toolbooth_catalogue::settings::{DAYS, UNDO_DAYS, UNDO_FILE, UNDO_FREE, UNDO_MEGABYTES, UNDO_WAIT};
use toolbooth_checkpoint::{Call, Ending, Saved, home};
use toolbooth_core::{CallId, Outcome, lock};
use toolbooth_effects::Reading;
use toolbooth_undo::{Error, Limits, RecordId, Result, Scope, Store, Testimony};

use super::{outlook, scope};

/// How long a question waits to learn whether its call could be undone.
const OUTLOOK_PATIENCE: Duration = Duration::from_secs(2);
/// How long an entry holds a result back while the call's change is noted.
const END_PATIENCE: Duration = Duration::from_secs(10);
/// How long a call waits for its snapshot if it may not run without one. An entry gives a verdict 40 s.
const PROMISED_PATIENCE: Duration = Duration::from_secs(25);
/// How long a client may take to report that a call has ended.
const REPORTING: Duration = Duration::from_secs(1);
const NOTE_PATIENCE: Duration = Duration::from_secs(1);
const TIDY_SPACING: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);
const MAX_PROMISES: usize = 512;
const MAX_SKIPPED: usize = 10_000;
const OFF: &str = "undo was turned off";
const NO_PROJECT: &str = "it ran outside any project, and named no file";

pub struct Keeper {
    catalogue: Arc<Catalogue>,
    /// Opened when it is first needed.
    store: Mutex<Option<Arc<Store>>>,
    /// Held while an undo is planned or carried out.
    pub turn: tokio::sync::Mutex<()>,
    /// How many calls' ends are being noted.
    ending: watch::Sender<usize>,
    /// What questions have said of their calls.
    promises: Mutex<VecDeque<Promise>>,
    /// Calls that were not saved for, until the store can take a note of it.
    skipped: Mutex<Vec<Skipped>>,
    untidy: Notify,
    /// How many files each session changed, and when that was counted: how many of its calls had ended, and how many
    /// could no longer be undone. The app asks after every call.
    pub counts: Mutex<HashMap<String, ([usize; 2], usize)>>,
}

struct Promise {
    session: String,
    digest: String,
    extent: Extent,
}

#[derive(Clone)]
pub struct Skipped {
    pub call: CallId,
    pub session: String,
    pub why: String,
}

/// The files as they were before a call. If it is dropped, the call never ran.
struct Before {
    keeper: Arc<Keeper>,
    record: Option<RecordId>,
    /// Only then is its result the client's word, and not a server's.
    is_builtin: bool,
    runtime: Handle,
}

impl Keeper {
    pub fn new(catalogue: Arc<Catalogue>) -> Arc<Self> {
        Arc::new(Self {
            catalogue,
            store: Mutex::default(),
            turn: Default::default(),
            ending: watch::Sender::new(0),
            promises: Mutex::default(),
            skipped: Mutex::default(),
            untidy: Notify::new(),
            counts: Mutex::default(),
        })
    }

    fn folder(&self) -> PathBuf {
        self.catalogue.home.path().join("undo")
    }

    /// Whether anything was ever saved.
    pub fn is_used(&self) -> bool {
        lock(&self.store).is_some() || self.folder().exists()
    }

    pub fn limits(&self) -> Limits {
        let settings = &self.catalogue.settings;
        Limits {
            total: settings.get(&UNDO_MEGABYTES) << 20,
            file: settings.get(&UNDO_FILE) << 20,
            free: settings.get(&UNDO_FREE) << 20,
            // A call's files do not outlive its place in the history.
            age: HOUR * 24 * settings.get(&UNDO_DAYS).min(settings.get(&DAYS)) as u32,
        }
    }

    fn is_off(&self) -> bool {
        self.catalogue.settings.get(&UNDO_MEGABYTES) == 0
    }

    /// It blocks.
    fn store(&self) -> Result<Arc<Store>> {
        let mut store = lock(&self.store);
        match &*store {
            Some(store) => Ok(store.clone()),
            None => Ok(store.insert(Store::open(&self.folder(), home())?.into()).clone()),
        }
    }

    /// Runs the work on another thread, where it goes on even if nobody waits for it.
    pub fn with<T: Send + 'static, F: FnOnce(&Store, &Limits) -> Result<T> + Send + 'static>(
        self: &Arc<Self>,
        work: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let keeper = self.clone();
        let working = tokio::task::spawn_blocking(move || work(&*keeper.store()?, &keeper.limits()));
        async { working.await.unwrap_or_else(|error| Err(std::io::Error::other(error).into())) }
    }

    /// What could be said of the call if its files were saved now.
    async fn survey(self: &Arc<Self>, scope: Scope, reading: Arc<Reading>) -> Undoable {
        let surveying = self.with(move |store, limits| {
            outlook::of(store, &reading, &scope, &store.survey(&scope, limits, OUTLOOK_PATIENCE)?)
        });
        match timeout(OUTLOOK_PATIENCE, surveying).await.unwrap_or(Err(Error::TooSlow)) {
            Ok(outlook) => outlook,
            Err(Error::TooSlow) => Undoable {
                headline: "May not be undone".into(),
                ..outlook::nothing("The files could not be looked through in time.")
            },
            Err(error) => outlook::nothing(&format!("The files cannot be saved: {error}.")),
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
        let outlook = match (outlook::beyond_files(reading), scope::of(reading, || is_for_reading).filter(|_| own_disk))
        {
            _ if reading.only_reads => return None,
            (Some(why), _) => outlook::nothing(why),
            (None, None) if is_for_reading => return None,
            (None, None) => outlook::nothing("Only changes to files on this computer can be taken back."),
            _ if self.is_off() => outlook::nothing("Undo is turned off."),
            (None, Some(scope)) if scope.targets.is_empty() => outlook::nothing("It runs outside any project."),
            (None, Some(scope)) if scope.targets.iter().any(|target| toolbooth_disk::is_shared(&target.path)) => {
                outlook::nothing("It changes files on a network share.")
            }
            (None, Some(scope)) => {
                self.survey(Scope { remark: outlook::remark(reading, &call.arguments), ..scope }, reading.clone()).await
            }
        };
        self.take_promise(call);
        if outlook.extent > Extent::Nothing {
            let mut promises = lock(&self.promises);
            promises.truncate(MAX_PROMISES);
            let (session, digest) = (call.session.id.clone(), call.digest().into());
            promises.push_front(Promise { session, digest, extent: outlook.extent });
        }
        Some(Undoable { detail: outlook.detail.map(|detail| self.catalogue.redact(&detail)), ..outlook })
    }

    fn take_promise(&self, call: &Call) -> Option<Extent> {
        let is_near = lock(&self.promises).iter().any(|promise| promise.session == call.session.id);
        let digest = is_near.then(|| call.digest())?;
        let mut promises = lock(&self.promises);
        let at = promises.iter().position(|promise| promise.session == call.session.id && promise.digest == digest)?;
        promises.remove(at).map(|promise| promise.extent)
    }

    /// Fails only if the user was told that the call could be undone, and that is no longer so.
    pub async fn save(
        self: &Arc<Self>,
        id: CallId,
        call: &Call,
        reading: &Arc<Reading>,
        is_for_reading: impl FnOnce() -> bool,
    ) -> Result<Option<Box<dyn Saved>>, String> {
        let Some(scope) = scope::of(reading, is_for_reading) else { return Ok(None) };
        let scope = Scope { remark: outlook::remark(reading, &call.arguments), ..scope };
        let (promised, session) = (self.take_promise(call), toolbooth_store::session_id(&call.session.id));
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

    fn store_skipped(&self, store: &Store) -> Result<()> {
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
            let outlook = reading.map(|reading| outlook::of(store, &reading, &scope, &saved.survey)).transpose()?;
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
    fn end(&self, record: RecordId, told: Testimony, is_sure: impl FnOnce() -> bool) {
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
        while !self.with(Store::tidy).await.map_err(failed)? && started.elapsed() < END_PATIENCE {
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
