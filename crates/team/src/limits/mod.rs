//! Limits of the scope `team`. `count.lua` does the counting, `pool` runs it, and `wire` is one connection.

mod pool;
mod wire;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::{sleep, timeout};
use toolbooth_api::TeamRedis;
use toolbooth_catalogue::Catalogue;
use toolbooth_checkpoint::{Counting, Reserved, Shortfall, TeamCounters};
use toolbooth_core::{lock, random_id};
use toolbooth_policy::{SharedCounter, SharedLimit};

pub use pool::forget_passwords;
use pool::{Pool, Run, UNREADABLE, WRONG_PASSWORD};

/// For this long a charge can be told from its retry, and be given back.
const RECEIPT: Duration = Duration::from_secs(3600);
const BETWEEN_REFUNDS: Duration = Duration::from_secs(1);
/// How long a report waits for a fresh look at Redis.
const GLANCE: Duration = Duration::from_millis(500);
/// The totals of so many counters fit in one reply.
const READ_AT_ONCE: usize = 64;
const WARNING: &str = "team limits";

pub struct Limits {
    catalogue: Arc<Catalogue>,
    /// How the team's keys start.
    prefix: String,
    pool: Pool,
    problem: Mutex<Option<String>>,
    /// Another baseline has taken over, so its troubles are no news.
    is_retired: AtomicBool,
    /// Refunds go one at a time, so that those which wait for Redis leave the connections to calls.
    refunding: tokio::sync::Mutex<()>,
    /// Held while a report looks at Redis again.
    looking: Arc<tokio::sync::Mutex<()>>,
    /// A call may end on a thread that has no runtime.
    runtime: Handle,
}

/// A charge that Redis may have made. Dropping it gives that back.
struct Reservation {
    limits: Arc<Limits>,
    run: Run,
    /// How many runs may have charged it. With none, there is nothing to give back.
    reached: AtomicU32,
}

impl Limits {
    pub fn new(catalogue: Arc<Catalogue>, team: &str, address: &str) -> Arc<Self> {
        Arc::new(Self {
            pool: Pool::new(address, catalogue.vault.clone()),
            // The braces keep a team's keys on one shard, as a script needs.
            prefix: format!("toolbooth:{{{team}}}:"),
            problem: Mutex::default(),
            is_retired: AtomicBool::new(false),
            refunding: Default::default(),
            looking: Arc::default(),
            runtime: Handle::current(),
            catalogue,
        })
    }

    pub fn describe(&self) -> TeamRedis {
        let (vault, key) = (&self.catalogue.vault, &self.pool.vault_key);
        let (address, problem) = (self.pool.address.clone(), self.problem());
        TeamRedis { address, has_password: vault.has(key), problem, notice: vault.notice(key), usage: Vec::new() }
    }

    /// Without the way to Settings, for where the password is given.
    fn problem(&self) -> Option<String> {
        lock(&self.problem).as_ref().map(|problem| problem.replace(" in Settings", ""))
    }

    pub fn wrong_password(&self) -> Option<String> {
        self.problem().filter(|problem| problem.contains(WRONG_PASSWORD))
    }

    pub fn vault_key(&self) -> String {
        self.pool.vault_key.clone()
    }

    pub async fn set_password(&self, password: &str) -> Result<(), String> {
        if !password.is_empty() && self.pool.refuses(password).await {
            let address = &self.pool.address;
            return Err(format!("The team's Redis at {address} does not take that password, so nothing was changed."));
        }
        self.pool.set_password(password).await
    }

    /// A slow look goes on by itself, and its result is told as a change of the status.
    pub async fn look_again(self: &Arc<Self>) {
        // A mere report must not raise the keychain's prompt again and again.
        if lock(&self.problem).as_ref().is_none_or(|problem| problem == UNREADABLE) {
            return;
        }
        let (this, Ok(turn)) = (self.clone(), self.looking.clone().try_lock_owned()) else { return };
        let look = tokio::spawn(async move {
            let _turn = turn;
            let _ = this.try_out(&[]).await;
        });
        let _ = timeout(GLANCE, look).await;
    }

    pub async fn usage(&self, counters: &[SharedCounter]) -> Vec<String> {
        let mut lines = Vec::new();
        for counters in counters.chunks(READ_AT_ONCE) {
            if lock(&self.problem).is_some() {
                break;
            }
            let keys = counters.iter().map(|counter| self.counter(&counter.key)).collect();
            let reply = self.pool.run("read", &Run { keys, arguments: Vec::new() }, &AtomicU32::new(0)).await;
            self.note_problem(reply.as_ref().err().cloned());
            let totals = reply.iter().flat_map(|reply| reply.split(' ')).map_while(|total| total.parse().ok());
            lines.extend(counters.iter().zip(totals).map(|(counter, used)| counter.in_words(used)));
        }
        lines
    }

    pub fn retire(&self) {
        self.is_retired.store(true, SeqCst);
        self.catalogue.warn(WARNING, None);
    }

    fn counter(&self, key: &str) -> String {
        format!("{}count:{key}", self.prefix)
    }

    fn run_for(&self, limits: &[SharedLimit]) -> Run {
        let receipt = format!("{}call:{}", self.prefix, random_id(16));
        let counters = limits.iter().map(|limit| self.counter(&limit.key));
        let terms = |SharedLimit { amount, max, width, lingers, .. }: &SharedLimit| {
            [format!("{amount:039}"), format!("{max:039}"), width.to_string(), lingers.to_string()]
        };
        Run {
            keys: [receipt].into_iter().chain(counters).collect(),
            arguments: [RECEIPT.as_secs().to_string()].into_iter().chain(limits.iter().flat_map(terms)).collect(),
        }
    }

    async fn count(&self, mode: &str, run: &Run, reached: &AtomicU32) -> Result<(), Shortfall> {
        let spent = |reply: &str| {
            let mut words = reply.strip_prefix("spent ")?.split(' ');
            Some(Shortfall::Spent {
                index: words.next()?.parse().ok()?,
                retry_after: Duration::from_millis(words.next()?.parse().ok()?),
                used: words.next()?.parse().ok()?,
            })
        };
        let counted = match self.pool.run(mode, run, reached).await {
            Ok(reply) if reply == "ok" => Ok(()),
            Ok(reply) => Err(spent(&reply).unwrap_or(Shortfall::Unreachable("Its Redis gave a wrong answer.".into()))),
            Err(why) => Err(Shortfall::Unreachable(why)),
        };
        self.note_problem(if let Err(Shortfall::Unreachable(why)) = &counted { Some(why.clone()) } else { None });
        counted
    }

    fn note_problem(&self, problem: Option<String>) {
        if std::mem::replace(&mut *lock(&self.problem), problem.clone()) != problem && !self.is_retired.load(SeqCst) {
            self.catalogue
                .warn(WARNING, problem.map(|why| format!("Calls under the team's shared limits are refused. {why}")));
        }
    }

    async fn refund(&self, run: &Run) {
        let _turn = self.refunding.lock().await;
        while self.pool.run("refund", run, &AtomicU32::new(0)).await.is_err() {
            sleep(BETWEEN_REFUNDS).await;
        }
    }
}

impl TeamCounters for Limits {
    fn charge(self: Arc<Self>, limits: &[SharedLimit]) -> Counting<'_, Box<dyn Reserved>> {
        Box::pin(async move {
            let mut reservation = Box::new(Reservation { run: self.run_for(limits), limits: self, reached: 0.into() });
            let counted = reservation.limits.count("charge", &reservation.run, &reservation.reached).await;
            if let Err(Shortfall::Spent { .. }) = counted {
                // That run charged nothing. An earlier one, whose answer was lost, may yet arrive.
                *reservation.reached.get_mut() -= 1;
            }
            counted.map(|()| reservation as Box<dyn Reserved>)
        })
    }

    fn try_out<'a>(&'a self, limits: &'a [SharedLimit]) -> Counting<'a, ()> {
        Box::pin(async move { self.count("try", &self.run_for(limits), &AtomicU32::new(0)).await })
    }
}

impl Reserved for Reservation {
    fn keep(mut self: Box<Self>) {
        *self.reached.get_mut() = 0;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if *self.reached.get_mut() > 0 {
            let (limits, run) = (self.limits.clone(), std::mem::take(&mut self.run));
            self.limits.runtime.spawn(async move { timeout(RECEIPT, limits.refund(&run)).await });
        }
    }
}
