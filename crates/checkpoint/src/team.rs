//! A team's part in a call: its baseline, and the limits that are counted away from this machine.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use toolbooth_core::{Decision, Reason};
use toolbooth_policy::{Ground, Policy, SharedLimit, Step};

use crate::ruling::{self, Ruled, Stop};

pub type Counting<'a, T> = Pin<Box<dyn Future<Output = Result<T, Shortfall>> + Send + 'a>>;

/// The layer `@team`.
pub enum Team {
    Baseline(Baseline),
    /// This machine is in a team, and has no good copy of its baseline. Every call is refused.
    Missing,
}

pub struct Baseline {
    pub name: String,
    pub policy: Arc<Policy>,
    /// There are some whenever the policy has a limit of the scope `team`.
    pub counters: Option<Arc<dyn TeamCounters>>,
}

/// The counters that all members share.
pub trait TeamCounters: Send + Sync {
    /// Charges all of the limits or none. If the future is dropped, whatever it may have charged is given back.
    fn charge(self: Arc<Self>, limits: &[SharedLimit]) -> Counting<'_, Box<dyn Reserved>>;

    /// Tells whether `charge` would succeed now.
    fn try_out<'a>(&'a self, limits: &'a [SharedLimit]) -> Counting<'a, ()>;
}

/// What a call was charged. Dropping this gives it back, and does not block.
pub trait Reserved: Send + Sync {
    /// The call has run, or may have.
    fn keep(self: Box<Self>);
}

pub enum Shortfall {
    /// The limit at this index has no room.
    Spent { index: usize, retry_after: Duration, used: i128 },
    /// Why the counters cannot be read, as a sentence.
    Unreachable(String),
}

/// The shared limits that a call must still get past, after it has been judged.
pub struct Shared {
    pub(crate) team: String,
    pub(crate) counters: Arc<dyn TeamCounters>,
    /// Never empty.
    pub(crate) limits: Vec<SharedLimit>,
}

impl Baseline {
    /// Its refusal, which says whose it is.
    pub(crate) fn denial(&self, Ground { rule, message }: Ground) -> Ground {
        Ground { rule: Reason::Team(rule.into()), message: said_by(&self.name, &message) }
    }

    /// Its reason to ask. A guard's finding is a sentence about the call, and the others are phrases about the rule.
    pub(crate) fn question(&self, reason: &Reason, message: String) -> String {
        match message.strip_prefix("your ") {
            _ if reason.is_guard() => message,
            Some(rest) => format!("the team `{}`'s {}", self.name, rest.trim_start_matches("policy's ")),
            None => format!("{message} (a rule of the team `{}`)", self.name),
        }
    }
}

fn said_by(team: &str, message: &str) -> String {
    format!("The baseline of the team `{team}` does not allow it. {message}")
}

impl Shared {
    pub(crate) async fn charge(&self, revision: i64) -> Result<Box<dyn Reserved>, Ruled> {
        self.counters.clone().charge(&self.limits).await.map_err(|shortfall| self.refusal(shortfall, revision))
    }

    /// What would refuse the call now. It charges nothing, and marks in `steps` whether each limit has room.
    pub async fn try_out(&self, revision: i64, steps: &mut [Step]) -> Option<Ruled> {
        let shortfall = self.counters.try_out(&self.limits).await.err();
        for limit in &self.limits {
            let fits = match &shortfall {
                None => true,
                Some(Shortfall::Unreachable(_)) => break,
                Some(Shortfall::Spent { .. }) => match self.counters.try_out(std::slice::from_ref(limit)).await {
                    Err(Shortfall::Unreachable(_)) => break,
                    tried => tried.is_ok(),
                },
            };
            let rule = Reason::Team(limit.ground.rule.clone().into());
            steps.iter_mut().filter(|step| step.rule == rule).for_each(|step| step.held = step.held.or(Some(fits)));
        }
        shortfall.map(|shortfall| self.refusal(shortfall, revision))
    }

    /// Whether one of these limits is what a stored reason names.
    pub fn has(&self, reason: &Reason) -> bool {
        matches!(reason, Reason::Team(rule) if self.limits.iter().any(|limit| limit.ground.rule == **rule))
    }

    fn refusal(&self, shortfall: Shortfall, revision: i64) -> Ruled {
        let limit = |index: usize| self.limits.get(index).unwrap_or(&self.limits[0]);
        let rule = |index| Reason::Team(limit(index).ground.rule.clone().into());
        match shortfall {
            Shortfall::Spent { index, retry_after, used } => {
                let mut message = said_by(&self.team, &limit(index).ground.message);
                if let Some(left) = limit(index).remainder(used) {
                    message = format!("{} {left}", ruling::sentence(&message));
                }
                let ground = Ground { rule: rule(index), message };
                ruling::of_refusal(Stop::Limited { ground, retry_after: Some(retry_after) }, revision)
            }
            Shortfall::Unreachable(why) => {
                let message =
                    format!("It is under a limit that the team `{}` shares, and cannot be counted. {why}", self.team);
                ruling::refusal(Decision::Limited, rule(0), &message, "Tell the user, and retry later.", revision)
            }
        }
    }
}
