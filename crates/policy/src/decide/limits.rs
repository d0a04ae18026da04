//! The evaluator's step for limits: what a call counts, whether it fits, and when it would.

use std::time::Duration;

use super::{Decision, Facts, Ground, Judge, rule};
use crate::call::{Call, Found};
use crate::caller::Owners;
use crate::counters::{Charge, Window};
use crate::diagnostic::{clip, quoted};
use crate::model::{Limit, Policy, Scope};
use crate::number::{MAX_UNITS, UNIT, decimal};

/// What one call would spend of one counter of the scope `team`. Amounts are in units of 10^-12.
#[derive(Clone, Debug, PartialEq)]
pub struct SharedLimit {
    pub key: String,
    pub amount: i128,
    pub max: i128,
    /// How many milliseconds a bucket of time covers. Buckets start at multiples of this.
    pub width: u64,
    /// For how many milliseconds after its end a bucket still counts.
    pub lingers: u64,
    /// The refusal, if the call does not fit.
    pub ground: Ground,
}

/// A limit of the scope `team`, apart from any call.
pub struct SharedCounter {
    pub key: String,
    max: i128,
    whose: String,
    terms: String,
}

impl SharedLimit {
    /// For a refusal, if a smaller call would still fit.
    pub fn remainder(&self, used: i128) -> Option<String> {
        remainder(self.max, used, self.amount)
    }
}

impl SharedCounter {
    pub fn in_words(&self, used: i128) -> String {
        let used = used.max(0);
        let left = decimal((self.max - used).max(0));
        format!("{}: {} used and {left} left, of {}", self.whose, decimal(used), self.terms)
    }
}

fn remainder(max: i128, used: i128, amount: i128) -> Option<String> {
    let left = max - used.max(0);
    (left > 0).then(|| format!("It counts {}, and the limit has {} left.", decimal(amount), decimal(left)))
}

impl Policy {
    pub fn shared_counters(&self) -> Vec<SharedCounter> {
        let mut tools: Vec<_> = self.tools.iter().map(|(name, rules)| (quoted(name), rules)).collect();
        tools.sort_by(|(one, _), (other, _)| one.cmp(other));
        tools.push(("All tools together".into(), &self.all_tools));
        let nobody = Owners { session: "", grant: "", policy: "", server: "" };
        let limits = tools.iter().flat_map(|(whose, rules)| rules.limits.iter().map(move |limit| (whose, limit)));
        let shared = limits.filter(|(_, limit)| limit.counter.scope == Scope::Team);
        shared
            .map(|(whose, limit)| SharedCounter {
                key: limit.counter.key(nobody),
                max: limit.max,
                whose: whose.clone(),
                terms: limit.describe(),
            })
            .collect()
    }

    /// What a call that this policy lets through would spend of the team's counters, each once.
    pub fn shared_limits(&self, call: &Call, owners: Owners) -> Vec<SharedLimit> {
        let limits = self.rules_for(call.tool).flat_map(|rules| &rules.limits);
        let mut shared = Vec::<SharedLimit>::new();
        for limit in limits.filter(|limit| limit.counter.scope == Scope::Team) {
            let (key, (width, lingers)) = (limit.counter.key(owners), limit.counter.window.buckets());
            // `decide` has denied a call whose amount cannot be counted.
            let amount = limit.amount(call).unwrap_or(MAX_UNITS);
            let new = SharedLimit { key, amount, max: limit.max, width, lingers, ground: limit.refusal(call) };
            match shared.iter_mut().find(|known| known.key == new.key) {
                Some(known) if known.max <= new.max => known.amount = known.amount.max(amount),
                Some(known) => *known = SharedLimit { amount: known.amount.max(amount), ..new },
                None => shared.push(new),
            }
        }
        shared
    }
}

impl<'a> Judge<'a, '_> {
    /// The call's charges and the spent limits that ask, or else the refusal.
    pub(super) fn limits(
        &mut self,
        limits: impl Iterator<Item = &'a Limit> + Clone,
    ) -> Result<(Vec<Charge>, Vec<Ground>), Decision> {
        let Facts { counters, owners, now, .. } = *self.facts;
        let (mut charges, mut questions) = (Vec::<Charge>::new(), Vec::new());
        let mut refusal: Option<(Ground, Option<Duration>)> = None;
        for limit in limits.clone() {
            // A call counts once on a counter, however many of its limits name that counter.
            let mut amount = 0;
            for sharing in limits.clone().filter(|other| other.counter == limit.counter) {
                amount = amount.max(self.amount(sharing)?);
            }
            if limit.counter.scope == Scope::Team && amount <= limit.max {
                let text = || {
                    format!("{} more is within the team's {}, which Redis counts", decimal(amount), limit.describe())
                };
                self.note(None, || (rule(&limit.id), text()));
                continue;
            }
            let key = limit.counter.key(owners);
            let counter = counters.get(&key);
            let spent = counter.spent(now);
            let fits = spent.saturating_add(amount) <= limit.max;
            self.note(Some(fits), || {
                let (spent, amount) = (decimal(spent), decimal(amount));
                (rule(&limit.id), format!("{spent} spent and {amount} more is within {}", limit.describe()))
            });
            if !fits && limit.counter.asks {
                let message = format!("your limit of {} for {}", limit.describe(), clip(self.call.tool, 80));
                questions.push(Ground { rule: rule(&limit.id), message });
            } else if !fits {
                let free_at = counter.falls_to(limit.max - amount).filter(|_| amount <= limit.max);
                let wait = free_at.map(|at| Duration::from_millis(at.abs_diff(now)));
                // The limit that holds the call longest is the one to tell of.
                let longest = |wait: Option<Duration>| wait.unwrap_or(Duration::MAX);
                if refusal.as_ref().is_none_or(|(_, known)| longest(wait) > longest(*known)) {
                    let mut ground = limit.refusal(self.call);
                    // The user's own message reaches the agent as it was written.
                    if let Some(left) = remainder(limit.max, spent, amount).filter(|_| limit.message.is_none()) {
                        ground.message = format!("{} {left}", ground.message);
                    }
                    refusal = Some((ground, wait));
                }
            }
            let (bucket, expires) = limit.counter.window.bucket(counter.clock(now));
            match charges.iter_mut().find(|charge| charge.key == key) {
                Some(charge) => charge.refill |= !fits,
                None => charges.push(Charge { key, bucket, expires, amount, refill: !fits }),
            }
        }
        match refusal {
            Some((ground, retry_after)) => Err(Decision::Limited { ground, retry_after }),
            None => Ok((charges, questions)),
        }
    }

    fn amount(&mut self, limit: &Limit) -> Result<i128, Decision> {
        limit.amount(self.call).ok_or_else(|| {
            let name = quoted(limit.increment_from.as_ref().map_or("", |subject| subject.name()));
            self.note(Some(false), || (rule(&limit.id), format!("{name} is an amount that can be counted")));
            let message =
                format!("{name} is counted against a limit, so it must be given, as a number from 0 to 1e24.");
            Decision::Deny(Ground { rule: rule(&limit.id), message })
        })
    }
}

impl Limit {
    /// Nothing if the call's amount cannot be counted.
    fn amount(&self, call: &Call) -> Option<i128> {
        let Some(subject) = &self.increment_from else { return Some(self.increment) };
        let mut sum = Some(0i128);
        call.walk(&subject.segments, &mut |found| {
            let units = if let Found::Value(value) = found { value.number().and_then(|n| n.units()) } else { None };
            sum = sum.zip(units).and_then(|(sum, (units, _))| sum.checked_add(units));
            sum.is_some()
        });
        sum.filter(|sum| *sum <= MAX_UNITS)
    }

    fn refusal(&self, call: &Call) -> Ground {
        let usual = || format!("This call to {} would exceed the limit of {}.", quoted(call.tool), self.describe());
        Ground { rule: rule(&self.id), message: self.message.clone().unwrap_or_else(usual) }
    }

    /// "10 calls per minute", "500 of `amount` per day".
    pub(crate) fn describe(&self) -> String {
        let what = match &self.increment_from {
            Some(subject) => format!(" of {}", quoted(subject.name())),
            None if self.increment != UNIT => String::new(),
            None if self.max == UNIT => " call".to_owned(),
            None => " calls".to_owned(),
        };
        let window = match Window::NAMED.iter().find(|(_, named)| named.seconds() == self.counter.window.seconds()) {
            Some((name, _)) => (*name).to_owned(),
            None if self.counter.window.seconds() == 1 => "second".to_owned(),
            None => format!("{} seconds", self.counter.window.seconds()),
        };
        format!("{}{what} per {window}", decimal(self.max))
    }
}
