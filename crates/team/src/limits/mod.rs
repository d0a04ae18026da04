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
use toolbooth_policy::SharedLimit;

pub use pool::store_password;
use pool::{Pool, Run};

/// For this long a charge can be told from its retry, and be given back.
const RECEIPT: Duration = Duration::from_secs(3600);
const BETWEEN_REFUNDS: Duration = Duration::from_secs(1);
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
    pub fn new(catalogue: Arc<Catalogue>, team: &str, address: &str, vault_key: String) -> Arc<Self> {
        Arc::new(Self {
            pool: Pool::new(address, catalogue.vault.clone(), vault_key),
            // The braces keep a team's keys on one shard, as a script needs.
            prefix: format!("toolbooth:{{{team}}}:"),
            problem: Mutex::default(),
            is_retired: AtomicBool::new(false),
            refunding: Default::default(),
            runtime: Handle::current(),
            catalogue,
        })
    }

    pub fn describe(&self) -> TeamRedis {
        let (vault, key) = (&self.catalogue.vault, &self.pool.vault_key);
        let (address, problem) = (self.pool.address.clone(), lock(&self.problem).clone());
        TeamRedis { address, has_password: vault.has(key), problem, notice: vault.notice(key) }
    }

    /// The next call signs in afresh.
    pub fn reconnect(&self) {
        self.pool.close_kept();
    }

    pub fn retire(&self) {
        self.is_retired.store(true, SeqCst);
        self.catalogue.warn(WARNING, None);
    }

    fn run_for(&self, limits: &[SharedLimit]) -> Run {
        let receipt = format!("{}call:{}", self.prefix, random_id(16));
        let counters = limits.iter().map(|limit| format!("{}count:{}", self.prefix, limit.key));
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
            let (index, wait) = reply.strip_prefix("spent ")?.split_once(' ')?;
            Some(Shortfall::Spent {
                index: index.parse().ok()?,
                retry_after: Duration::from_millis(wait.parse().ok()?),
            })
        };
        let counted = match self.pool.run(mode, run, reached).await {
            Ok(reply) if reply == "ok" => Ok(()),
            Ok(reply) => Err(spent(&reply).unwrap_or(Shortfall::Unreachable("Its Redis gave a wrong answer.".into()))),
            Err(why) => Err(Shortfall::Unreachable(why)),
        };
        let problem = if let Err(Shortfall::Unreachable(why)) = &counted { Some(why.clone()) } else { None };
        if std::mem::replace(&mut *lock(&self.problem), problem.clone()) != problem && !self.is_retired.load(SeqCst) {
            self.catalogue
                .warn(WARNING, problem.map(|why| format!("Calls under the team's shared limits are refused. {why}")));
        }
        counted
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
