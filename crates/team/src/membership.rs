//! The team that this machine is in, the baseline in force, and every change to them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::timeout;
use toolbooth_api::{self as api, Error, ErrorCode, Result};
use toolbooth_catalogue::Catalogue;
use toolbooth_checkpoint::{Baseline, Team, TeamCounters};
use toolbooth_core::{Topic, lock};

use crate::limits::{self, Limits};
use crate::managed;
use crate::record::{Enrolment, Record, Taken};
use crate::signed::{Checked, public_key};
use crate::source::{Failure, Source};

/// How often the managed folder is looked at, on a machine that is in no team.
const WITHOUT_TEAM: Duration = Duration::from_secs(600);
/// Calls are refused meanwhile.
const WITHOUT_BASELINE: Duration = Duration::from_secs(30);
/// How long a start waits for a first baseline.
const FIRST_SYNC: Duration = Duration::from_secs(2);
const WARNING: &str = "team";
const DAMAGED: &str = "The record of which team you joined is damaged. Join it again, or leave it.";

pub struct Membership {
    catalogue: Arc<Catalogue>,
    /// Its lock is held for a lookup, and never across a wait.
    state: Mutex<Option<State>>,
    /// Held by whoever is changing the state. No call waits for it.
    turn: tokio::sync::Mutex<()>,
    /// The time to the next sync may have changed.
    replan: Notify,
}

#[derive(Clone)]
struct State {
    /// An error if it cannot be told which team this is.
    enrolment: Result<Enrolment, String>,
    is_managed: bool,
    baseline: Option<Arc<Checked>>,
    limits: Option<Arc<Limits>>,
    layer: Arc<Team>,
    synced: Option<i64>,
    /// Of the last sync.
    failure: Option<Failure>,
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn expired_on(baseline: &Checked) -> Option<String> {
    let expires = baseline.team.expires.filter(|expires| *expires < now())?;
    Some(Timestamp::from_millisecond(expires).ok()?.strftime("%Y-%m-%d").to_string())
}

/// Whether a baseline that is well signed may follow the one that was last taken for this team.
fn check_succession(new: &Checked, old: Option<&Taken>) -> Result<(), String> {
    let (name, serial) = (&new.team.name, new.team.serial);
    match old {
        Some(old) if old.signed().content == new.signed.content => return Ok(()),
        Some(old) if old.name != *name => return Err(format!("It is for the team `{name}`, not for `{}`.", old.name)),
        Some(old) if serial < old.serial => {
            return Err(format!(
                "Its serial is {serial}, and {} has been in force. An older one is never taken.",
                old.serial
            ));
        }
        _ => {}
    }
    let expired = |day| Err(format!("It expired on {day}. Check this machine's clock, or ask for a new one."));
    expired_on(new).map_or(Ok(()), expired)
}

impl State {
    /// Each with whether it calls for a warning.
    fn problems(&self) -> Vec<(String, bool)> {
        let failure = self.enrolment.clone().err().or(self.failure.as_ref().map(Failure::sentences));
        let Some(baseline) = &self.baseline else {
            let why = failure.unwrap_or_else(|| "It is being fetched.".into());
            return vec![(
                format!("Every call is refused until there is a good copy of the team's baseline. {why}"),
                true,
            )];
        };
        let (name, serial) = (&baseline.team.name, baseline.team.serial);
        let is_refused = matches!(self.failure, Some(Failure::Refused(_)));
        let failure = failure.map(|why| (format!("{why} Serial {serial} stays in force."), is_refused));
        let expired = expired_on(baseline).map(|day| {
            (
                format!(
                    "The baseline of the team `{name}` expired on {day}. It stays in force until there is a new one."
                ),
                true,
            )
        });
        failure.into_iter().chain(expired).collect()
    }
}

impl Membership {
    pub fn new(catalogue: Arc<Catalogue>) -> Arc<Self> {
        Arc::new(Self { catalogue, state: Mutex::default(), turn: Default::default(), replan: Notify::new() })
    }

    /// Nothing unless this machine is in a team.
    pub fn layer(&self) -> Option<Arc<Team>> {
        lock(&self.state).as_ref().map(|state| state.layer.clone())
    }

    /// Puts the stored baseline in force, and keeps it up to date from then on.
    pub async fn start(self: &Arc<Self>) {
        let state = self.enrol().await;
        if let Some(key) = self.limits().map(|limits| limits.vault_key()) {
            let vault = self.catalogue.vault.clone();
            tokio::spawn(async move { vault.learn(vec![key]).await });
        }
        let (this, (done, first_sync)) = (self.clone(), tokio::sync::oneshot::channel());
        let is_in_team = state.is_some();
        tokio::spawn(async move {
            if is_in_team {
                let _ = done.send(this.sync().await);
            }
            loop {
                if timeout(this.pause(), this.replan.notified()).await.is_err() {
                    let _ = this.sync().await;
                }
            }
        });
        if state.is_some_and(|state| state.baseline.is_none()) {
            let _ = timeout(FIRST_SYNC, first_sync).await;
        }
    }

    fn pause(&self) -> Duration {
        let refresh = |baseline: &Arc<Checked>| Duration::from_secs(baseline.team.refresh);
        self.state().map_or(WITHOUT_TEAM, |state| state.baseline.as_ref().map_or(WITHOUT_BASELINE, refresh))
    }

    /// Without the baseline's rules, which are the caller's to word.
    pub fn describe(&self) -> Option<api::Team> {
        let state = self.state()?;
        let redact = |text: &str| self.catalogue.redact(text);
        Some(api::Team {
            source: state.enrolment.as_ref().map(|enrolment| redact(&enrolment.source)).unwrap_or_default(),
            managed_by: state.is_managed.then(|| managed::FILE.into()),
            baseline: state.baseline.as_ref().map(|baseline| api::Baseline {
                name: baseline.team.name.clone(),
                serial: baseline.team.serial,
                expires: baseline.team.expires,
                observing: baseline.policy.observes(),
                rules: Vec::new(),
            }),
            synced: state.synced,
            problems: state.problems().iter().map(|(problem, _)| redact(problem)).collect(),
            redis: state.limits.map(|limits| limits.describe()),
        })
    }

    /// If Redis could not be used the last time, tries it again, so that no past trouble is reported.
    pub async fn look_again(&self) {
        if let Some(limits) = self.limits() {
            limits.look_again().await;
        }
    }

    /// How much of each shared limit is used, in words. Nothing while Redis cannot be used.
    pub async fn usage(&self) -> Vec<String> {
        let Some(State { baseline: Some(baseline), limits: Some(limits), .. }) = self.state() else {
            return Vec::new();
        };
        limits.look_again().await;
        limits.usage(&baseline.policy.shared_counters()).await
    }

    pub async fn join(&self, source: &str, key: &str) -> Result<()> {
        let source = Source::parse(source).map_err(Error::invalid)?.text();
        let enrolment = Enrolment { source, keys: vec![public_key(key).map_err(Error::invalid)?] };
        let turn = self.turn.lock().await;
        let before = self.enrol().await;
        check_unmanaged(before.as_ref())?;
        let old = Record::load(&self.catalogue).unwrap_or_default();
        // Joining once more, at whatever address, must not be a way back to an older baseline.
        let has_same_key = old.joined.as_ref().is_some_and(|joined| joined.keys == enrolment.keys);
        let taken = old.taken.as_ref().filter(|_| has_same_key);
        let in_force = before.and_then(|state| state.baseline).filter(|_| taken.is_some());
        let fetched = self.fetch(&enrolment, taken, in_force.as_ref()).await;
        let baseline =
            fetched.map_err(|failure| Error::invalid(format!("{} Nothing has changed.", failure.sentences())))?;
        let taken = Some(Taken::new(&enrolment.source, &baseline));
        self.replace(&old, &Record { joined: Some(enrolment.clone()), taken }).await?;
        self.put(Some(State { synced: Some(now()), ..self.with_baseline(Ok(enrolment), false, Some(baseline)) }));
        let _ = self.forget_other_passwords().await;
        drop(turn);
        self.try_limits().await;
        Ok(())
    }

    pub async fn leave(&self) -> Result<()> {
        let _turn = self.turn.lock().await;
        check_unmanaged(Some(&self.enrol().await.ok_or_else(in_no_team)?))?;
        let old = Record::load(&self.catalogue).unwrap_or_default();
        self.replace(&old, &Record::default()).await?;
        self.put(None);
        let stays =
            |why| Error::failed(format!("You have left the team, but its Redis password is still stored. {why}"));
        self.forget_other_passwords().await.map_err(stays)
    }

    /// If it fails, the baseline in force stays.
    pub async fn sync(&self) -> Result<()> {
        let synced = self.take_newer().await;
        self.try_limits().await;
        synced
    }

    /// An empty one removes it.
    pub async fn set_password(&self, password: &str) -> Result<()> {
        let turn = self.turn.lock().await;
        let limits = self.state().ok_or_else(in_no_team)?.limits.ok_or_else(|| {
            Error::invalid(
                "No baseline in force names a Redis, so there is nothing to give a password for. Sync first.",
            )
        })?;
        limits.set_password(password).await.map_err(Error::failed)?;
        drop(turn);
        self.try_limits().await;
        self.catalogue.feed.changed(Topic::Status);
        limits.wrong_password().map_or(Ok(()), |why| Err(Error::invalid(why)))
    }

    async fn take_newer(&self) -> Result<()> {
        let _turn = self.turn.lock().await;
        let state = self.enrol().await.ok_or_else(in_no_team)?;
        let enrolment = state.enrolment.clone().map_err(Error::invalid)?;
        let record = Record::load(&self.catalogue).unwrap_or_default();
        let taken = record.taken.as_ref().filter(|taken| taken.source == enrolment.source || state.baseline.is_some());
        let baseline = match self.fetch(&enrolment, taken, state.baseline.as_ref().filter(|_| taken.is_some())).await {
            Ok(baseline) => baseline,
            Err(failure) => {
                let state = State { failure: Some(failure), ..state };
                let problem = self.catalogue.redact(&state.problems().remove(0).0);
                self.put(Some(state));
                return Err(Error::invalid(problem));
            }
        };
        let new = Record { taken: Some(Taken::new(&enrolment.source, &baseline)), ..record.clone() };
        let state = match &state.baseline {
            Some(old) if old.signed.content == baseline.signed.content => state,
            _ => self.with_baseline(Ok(enrolment), state.is_managed, Some(baseline)),
        };
        // A new baseline is in force even if the disk is full.
        self.put(Some(State { synced: Some(now()), failure: None, ..state }));
        if new != record {
            new.save(&self.catalogue).await?;
            let _ = self.forget_other_passwords().await;
        }
        Ok(())
    }

    /// `taken` and `in_force` are the new one's predecessor if they have its source or its name.
    async fn fetch(
        &self,
        enrolment: &Enrolment,
        taken: Option<&Taken>,
        in_force: Option<&Arc<Checked>>,
    ) -> Result<Arc<Checked>, Failure> {
        let signed = Source::parse(&enrolment.source).map_err(Failure::Refused)?.fetch(&self.catalogue.home).await?;
        if let Some(same) = in_force.filter(|old| old.signed == signed) {
            return Ok(same.clone());
        }
        let new = signed.check(&enrolment.keys).await.map_err(Failure::Refused)?;
        let taken = taken.filter(|old| old.source == enrolment.source || old.name == new.team.name);
        let in_force = in_force.filter(|_| taken.is_some());
        check_succession(&new, taken).map_err(Failure::Refused)?;
        let serial = new.team.serial;
        if in_force.is_some_and(|old| old.team.serial == serial && old.signed.content != new.signed.content) {
            let why =
                format!("It has changed, but its serial is still {serial}. Whoever publishes it must raise that.");
            return Err(Failure::Refused(why));
        }
        Ok(new.into())
    }

    /// Finds out which team this machine is in. If that has changed, the stored baseline is checked afresh.
    async fn enrol(&self) -> Option<State> {
        let (managed, record) = (managed::enrolment().await, Record::load(&self.catalogue));
        let is_managed = managed.is_some();
        let joined = record.as_ref().map_or_else(|| Some(Err(DAMAGED.into())), |record| record.joined.clone().map(Ok));
        let (enrolment, before) = (managed.or(joined), self.state());
        if before.as_ref().map(|state| (&state.enrolment, state.is_managed))
            == enrolment.as_ref().map(|new| (new, is_managed))
        {
            return before;
        }
        let stored = match (&enrolment, record.and_then(|record| record.taken)) {
            (Some(Ok(enrolment)), Some(taken)) => {
                let checked = taken.signed().check(&enrolment.keys).await.ok();
                checked.filter(|checked| (&checked.team.name, checked.team.serial) == (&taken.name, taken.serial))
            }
            _ => None,
        };
        let state = enrolment.map(|enrolment| self.with_baseline(enrolment, is_managed, stored.map(Into::into)));
        self.put(state.clone());
        state
    }

    fn with_baseline(
        &self,
        enrolment: Result<Enrolment, String>,
        is_managed: bool,
        baseline: Option<Arc<Checked>>,
    ) -> State {
        let limits = baseline.as_ref().and_then(|baseline| {
            let address = baseline.team.redis.as_ref()?;
            Some(Limits::new(self.catalogue.clone(), &baseline.team.name, address))
        });
        let layer = baseline.as_ref().map_or(Team::Missing, |baseline| {
            let counters = limits.clone().map(|limits| limits as Arc<dyn TeamCounters>);
            Team::Baseline(Baseline { name: baseline.team.name.clone(), policy: baseline.policy.clone(), counters })
        });
        State { enrolment, is_managed, baseline, limits, layer: layer.into(), synced: None, failure: None }
    }

    fn state(&self) -> Option<State> {
        lock(&self.state).clone()
    }

    fn limits(&self) -> Option<Arc<Limits>> {
        self.state()?.limits
    }

    /// Only the password of the Redis that is in use stays.
    async fn forget_other_passwords(&self) -> Result<(), String> {
        limits::forget_passwords(&self.catalogue.vault, self.limits().map(|limits| limits.vault_key())).await
    }

    fn put(&self, new: Option<State>) {
        let old = std::mem::replace(&mut *lock(&self.state), new.clone());
        if old.as_ref().map(|state| Arc::as_ptr(&state.layer)) != new.as_ref().map(|state| Arc::as_ptr(&state.layer)) {
            old.and_then(|state| state.limits).inspect(|limits| limits.retire());
            let baseline = new.as_ref().and_then(|state| state.baseline.as_ref());
            self.catalogue.set_baseline(baseline.map(|baseline| baseline.policy.clone()));
            self.replan.notify_one();
        }
        let problems = new.iter().flat_map(State::problems).filter(|(_, warns)| *warns);
        let warning =
            problems.map(|(problem, _)| self.catalogue.redact(&problem)).reduce(|all, next| all + " " + &next);
        self.catalogue.warn(WARNING, warning);
        self.catalogue.feed.changed(Topic::Status);
    }

    /// A setting holds in memory even if it cannot be stored, so the old one is put back.
    async fn replace(&self, old: &Record, new: &Record) -> Result<()> {
        if new.save(&self.catalogue).await.is_ok() {
            return Ok(());
        }
        let _ = old.save(&self.catalogue).await;
        Err(Error::failed("The database cannot be written, so nothing has changed. Check the disk's free space."))
    }

    /// So that the user hears of a wrong password before a call does.
    async fn try_limits(&self) {
        if let Some(limits) = self.limits() {
            let _ = limits.try_out(&[]).await;
        }
    }
}

fn in_no_team() -> Error {
    Error::not_found("This machine is in no team. In a terminal, `toolbooth team join SOURCE --key KEY` joins one.")
}

fn check_unmanaged(state: Option<&State>) -> Result<()> {
    if state.is_some_and(|state| state.is_managed) {
        let message =
            format!("This machine's administrator has set its team in {}, so only they can change it.", managed::FILE);
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    Ok(())
}
