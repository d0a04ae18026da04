//! The checkpoint's state, and the two steps that change it: deciding a call, and recording the decision.

use std::sync::{Arc, Mutex};

use tokio::sync::{Semaphore, oneshot};
use toolbooth_core::{CallId, Decision, Feed, Guard, Reason, Subject, Topic, aside, lock};
use toolbooth_effects::Reading;
use toolbooth_guards::Trace;
use toolbooth_policy::{Charge, Counters};

use crate::call::{Call, Caller};
use crate::facts::{Facts, Round};
use crate::gather::{Case, gather, seen};
use crate::host::{Host, Ledger, Row, Standing};
use crate::judge::{Judgement, judge, shared_limits};
use crate::passes::{Pass, Passes};
use crate::pauses::Pauses;
use crate::permit::{Accounts, Permit};
use crate::questions::Questions;
use crate::ruling::{self, Next, Refusal, Ruling};
use crate::team::{Reserved, Shared};

/// For all the calls that wait for the user.
const MAX_WAITING_BYTES: usize = 256 << 20;
/// Arguments from this size on take too long to judge while every other call waits for the counters.
const JUDGED_UNLOCKED: usize = 64 << 10;
const UNLOCKED_TRIES: usize = 3;

pub struct Checkpoint<H: Host> {
    pub questions: Questions<H>,
    pub passes: Passes,
    pub pauses: Pauses,
    pub(crate) accounts: Arc<Accounts>,
    pub(crate) room_to_wait: Arc<Semaphore>,
    feed: Feed,
}

/// A judgement that has taken effect: its limits are charged, and its passes spent.
pub(crate) struct Decided {
    pub(crate) ruling: Ruling,
    pub(crate) next: Next,
    /// Of the definition that it was judged by.
    pub(crate) fingerprint: Option<Arc<str>>,
    pub(crate) reading: Arc<Reading>,
    /// What the guards will want with the result.
    pub(crate) trace: Option<Trace>,
    /// How often waiting calls had been reconsidered before it was judged.
    pub(crate) reconsidered: u64,
    /// It may run only once `charge_team` has charged these too.
    pub(crate) shared: Option<Box<Shared>>,
    reserved: Option<Box<dyn Reserved>>,
}

/// The charges of a call that may yet be refused or withdrawn. Dropping this takes them back.
struct Provisional<'a>(&'a Accounts, &'a [Charge]);

impl Drop for Provisional<'_> {
    fn drop(&mut self) {
        self.0.refund(self.1);
    }
}

impl From<ruling::Ruled> for Decided {
    fn from((ruling, next): ruling::Ruled) -> Self {
        Self {
            ruling,
            next,
            fingerprint: None,
            reading: Arc::default(),
            trace: None,
            reconsidered: 0,
            shared: None,
            reserved: None,
        }
    }
}

impl<H: Host> Checkpoint<H> {
    pub fn new(ledger: impl Ledger + 'static, counters: Counters, feed: Feed) -> Arc<Self> {
        let accounts =
            Accounts { ledger: Box::new(ledger), counters: Mutex::new(counters), memory: Default::default() };
        Arc::new(Self {
            questions: Questions::new(feed.clone()),
            passes: Passes::default(),
            pauses: Pauses::default(),
            accounts: accounts.into(),
            room_to_wait: Semaphore::new(MAX_WAITING_BYTES).into(),
            feed,
        })
    }

    /// The facts of a call that is only being tried, under policies of the caller's choice.
    pub async fn gather(&self, host: &H, call: &Arc<Call>, standing: Standing) -> Case {
        gather(host, call, standing, &self.passes, &self.accounts.memory, self.now()).await
    }

    /// What would refuse the caller's calls before any policy is looked at.
    pub fn barred(&self, caller: &Caller, standing: &Standing) -> Option<Reason> {
        let disabled = standing.is_disabled.then_some(Reason::Disabled);
        self.pauses.cover(caller).then_some(Reason::Paused).or(disabled)
    }

    pub fn now(&self) -> i64 {
        self.accounts.ledger.now()
    }

    pub fn ledger(&self) -> &dyn Ledger {
        &*self.accounts.ledger
    }

    /// Every call waits for this, so `read` must be quick.
    pub fn counters<T>(&self, read: impl FnOnce(&mut Counters) -> T) -> T {
        read(&mut lock(&self.accounts.counters))
    }

    /// Puts a pass in force, and lets it answer the calls that wait. False if there are too many already.
    pub fn add_pass(&self, pass: Arc<Pass>) -> bool {
        self.passes.list(self.now());
        let is_added = self.passes.add(pass);
        self.questions.reconsider();
        self.feed.changed(Topic::Approvals);
        is_added
    }

    /// Ends the passes and the pause that were for this caller alone. Returns those passes, and whether it had a pause.
    pub fn end_caller(&self, caller: &Caller) -> (Vec<Arc<Pass>>, bool) {
        let is_its = |connection: &Option<String>| connection.as_ref() == Some(&caller.id);
        let passes = self.passes.remove(|pass| is_its(&pass.connection));
        if !passes.is_empty() {
            self.feed.changed(Topic::Approvals);
        }
        let pauses = self.pauses.change(|pauses| pauses.extract_if(.., |pause| is_its(&pause.connection)).count());
        self.accounts.memory.forget(&caller.id);
        (passes, pauses > 0)
    }

    /// Drops the late questions that a retry would no longer raise.
    pub async fn drop_needless_questions(&self) {
        let mut needless = Vec::new();
        for late in self.questions.list(self.now()).into_iter().filter(|listed| listed.waiting == 0) {
            let (host, call) = (&*late.question.host, &late.question.call);
            let asks = match self.gather_in_force(host, call).await {
                Some(case) => matches!(self.try_out(call, &case, None).next, Next::Ask { .. }),
                None => false,
            };
            needless.extend((!asks).then_some(late.id));
        }
        if !needless.is_empty() {
            self.questions.drop_late(|id, _| needless.contains(&id));
        }
    }

    /// Judges a call as if the user were at hand, and charges nothing.
    pub fn try_out(&self, call: &Call, case: &Case, barred: Option<&Reason>) -> Judgement {
        let counters = self.counters_of(call, case);
        aside(call.arguments.len(), || {
            judge(&case.standing.layers, call, &Facts { barred, ..case.facts(&counters, self.now()) })
        })
    }

    /// A copy of the counters that the call's policies may read.
    pub fn counters_of(&self, call: &Call, case: &Case) -> Counters {
        lock(&self.accounts.counters).only(&counter_keys(call, case))
    }

    async fn gather_in_force(&self, host: &H, call: &Arc<Call>) -> Option<Case> {
        loop {
            let case = self.gather(host, call, host.standing(call)?).await;
            // A policy is in force from the moment that it is set, also for a call that was waiting on the disk.
            if host.is_current(&case.standing.layers) {
                return Some(case);
            }
        }
    }

    pub(crate) async fn decide(&self, host: &H, call: &Arc<Call>, round: Round<'_>) -> Decided {
        let reconsidered = self.questions.reconsidered();
        let Some(case) = self.gather_in_force(host, call).await else {
            return ruling::barred(Reason::Removed, 0).into();
        };
        let Judgement { ruling, next, .. } = aside(call.arguments.len(), || self.judge_and_charge(call, &case, round));
        if ruling.charges.iter().any(|charge| charge.refill) {
            self.questions.reconsider();
        }
        let is_watched = next == Next::Run && !matches!(round, Round::Resumed) && call.subject != Subject::Sampling;
        let shared = is_watched.then(|| aside(call.arguments.len(), || shared_limits(&case.standing.layers, call)));
        let trace = is_watched.then(|| {
            // The user has seen the loop and wants it to go on, so it is counted afresh.
            if ruling.decision == Decision::Approved
                && case.alarms.raised.iter().any(|(guard, _)| *guard == Guard::Loop)
            {
                self.accounts.memory.forget(&call.session.id);
            }
            call.session.note_made(&case.reading);
            let text = call.text();
            aside(text.len(), || self.accounts.memory.started(&seen(call, &text, &case.standing, self.now())))
        });
        Decided {
            ruling,
            next,
            fingerprint: case.standing.tool.fingerprint,
            reading: case.reading,
            trace,
            reconsidered,
            shared: shared.flatten().map(Box::new),
            reserved: None,
        }
    }

    /// Charges the team's shared limits, or turns the decision into a refusal. It waits for the network, so its caller
    /// must hold no lock and no turn.
    pub(crate) async fn charge_team(&self, mut decided: Decided) -> Decided {
        let Some(shared) = decided.shared.take() else { return decided };
        let local = Provisional(&self.accounts, &decided.ruling.charges);
        match shared.charge(decided.ruling.revision).await {
            Ok(reserved) => {
                std::mem::forget(local);
                Decided { reserved: Some(reserved), ..decided }
            }
            Err(refused) => {
                drop(local);
                Decided { reading: decided.reading, ..refused.into() }
            }
        }
    }

    /// Reading the counters and charging them in one step is what makes a limit hold across callers, and a pass for
    /// one call serve only one.
    fn judge_and_charge(&self, call: &Call, case: &Case, round: Round) -> Judgement {
        let barred = self.barred(&call.caller, &case.standing);
        let judge_with = |counters: &Counters| {
            let passes = self.passes.still_valid(&case.passes);
            let facts = Facts {
                barred: barred.as_ref(),
                passes: &passes,
                is_away: self.pauses.is_away(),
                round,
                ..case.facts(counters, self.now())
            };
            judge(&case.standing.layers, call, &facts)
        };
        let take_effect = |judgement: Judgement, counters: &mut Counters| {
            judgement.ruling.charges.iter().for_each(|charge| counters.apply(charge));
            if judgement.passes.iter().any(|pass| pass.once) {
                self.passes.remove(|pass| pass.once && judgement.passes.iter().any(|used| used.id == pass.id));
                self.feed.changed(Topic::Approvals);
            }
            judgement
        };
        // A large call is judged on a copy, and that counts if nothing that it read has changed meanwhile.
        for _ in 0..if call.arguments.len() < JUDGED_UNLOCKED { 0 } else { UNLOCKED_TRIES } {
            let copy = self.counters_of(call, case);
            let judgement = judge_with(&copy);
            let mut counters = lock(&self.accounts.counters);
            let are_passes_valid = self.passes.still_valid(&judgement.passes).len() == judgement.passes.len();
            if are_passes_valid && counters.only(&counter_keys(call, case)) == copy {
                return take_effect(judgement, &mut counters);
            }
        }
        let mut counters = lock(&self.accounts.counters);
        take_effect(judge_with(&counters), &mut counters)
    }

    /// Hands the row to the ledger at once, so that rows keep their order. The result comes once it is committed.
    pub(crate) fn record(
        &self,
        Decided { ruling, next, trace, reading, reserved, .. }: Decided,
        entry: Entry,
    ) -> Recorded {
        let call = if let Entry::Answer { call, .. } = entry { Some(call) } else { None };
        let (sender, recorded) = oneshot::channel();
        let accounts = self.accounts.clone();
        let charges = ruling.charges.clone();
        let then = move |committed: Result<CallId, String>| {
            let admitted = match (next, committed) {
                (Next::Refuse(refusal), _) => Err(refusal),
                (Next::Run, Ok(row)) => Ok(Permit::new(call.unwrap_or(row), accounts, charges, reserved, trace)),
                (_, committed) => {
                    accounts.refund(&charges);
                    Err(ruling::unrecorded(&committed.err().unwrap_or_default()))
                }
            };
            drop(sender.send(admitted));
        };
        let row = match entry {
            Entry::Call(call) => Row::Call(call, &reading, ruling),
            Entry::Answer { call, by } => Row::Answer { call, ruling, by },
        };
        self.accounts.ledger.write(row, Box::new(then));
        Recorded(recorded)
    }
}

fn counter_keys(call: &Call, case: &Case) -> Vec<String> {
    case.standing
        .layers
        .policies()
        .flat_map(|(id, policy)| policy.counter_keys(&call.name, call.caller.owners(id)))
        .collect()
}

/// What a decision is recorded as.
pub(crate) enum Entry<'a> {
    Call(&'a Call),
    Answer { call: CallId, by: Option<String> },
}

/// What follows from a row, once it is committed.
pub(crate) struct Recorded(oneshot::Receiver<Result<Permit, Refusal>>);

impl Recorded {
    pub(crate) async fn committed(self) -> Result<Permit, Refusal> {
        self.0.await.unwrap_or_else(|_| Err(ruling::unrecorded("The history does not answer.")))
    }
}
