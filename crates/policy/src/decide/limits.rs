//! The evaluator's step for limits: what a call counts, whether it fits, and when it would.

use std::time::Duration;

use super::{Decision, Facts, Ground, Judge, rule};
use crate::call::Found;
use crate::counters::{Charge, Window};
use crate::diagnostic::{clip, quoted};
use crate::model::Limit;
use crate::number::{MAX_UNITS, UNIT, decimal};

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
                    let message = limit.message.clone().unwrap_or_else(|| {
                        format!(
                            "This call to {} would exceed the limit of {}.",
                            quoted(self.call.tool),
                            limit.describe()
                        )
                    });
                    refusal = Some((Ground { rule: rule(&limit.id), message }, wait));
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
        let Some(subject) = &limit.increment_from else { return Ok(limit.increment) };
        let mut sum = Some(0i128);
        self.call.walk(&subject.segments, &mut |found| {
            let units = if let Found::Value(value) = found { value.number().and_then(|n| n.units()) } else { None };
            sum = sum.zip(units).and_then(|(sum, (units, _))| sum.checked_add(units));
            sum.is_some()
        });
        sum.filter(|sum| *sum <= MAX_UNITS).ok_or_else(|| {
            let name = quoted(subject.name());
            self.note(Some(false), || (rule(&limit.id), format!("{name} is an amount that can be counted")));
            let message =
                format!("{name} is counted against a limit, so it must be given, as a number from 0 to 1e24.");
            Decision::Deny(Ground { rule: rule(&limit.id), message })
        })
    }
}

impl Limit {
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
