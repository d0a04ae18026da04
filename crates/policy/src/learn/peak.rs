//! The busiest minute and the costliest day of a tool, and limits that leave room above them.
//!
//! A call that was refused then may run under the draft and take the room of one that did run, so a
//! limit also covers what was merely tried.

use std::collections::{BTreeMap, VecDeque};

use super::arguments::{Kind, kind_of};
use super::past::PastCall;
use crate::call::Raw;
use crate::number::{MAX_UNITS, UNIT, round_up};

const DAY: i64 = 86_400_000;
const MAX_AMOUNTS: usize = 8;

#[derive(Default)]
pub(super) struct Peak {
    /// By second: the calls that ran, and all that were tried.
    recent: VecDeque<(i64, [u64; 2])>,
    pub ran: u64,
    pub tried: u64,
}

impl Peak {
    pub fn add(&mut self, time: i64, ran: bool) {
        let second = time.div_euclid(1000);
        // A second more than the window, which rounds against the caller.
        self.recent.drain(..self.recent.partition_point(|(start, _)| *start < second - 61));
        if self.recent.back().is_none_or(|(start, _)| *start < second) {
            self.recent.push_back((second, [0, 0]));
        }
        if let Some((_, counts)) = self.recent.back_mut() {
            *counts = [counts[0] + u64::from(ran), counts[1] + 1];
        }
        if ran {
            let sum = |which: usize| self.recent.iter().map(|(_, counts)| counts[which]).sum::<u64>();
            (self.ran, self.tried) = (self.ran.max(sum(0)), self.tried.max(sum(1)));
        }
    }

    pub fn limit(&self) -> i128 {
        round_up((2 * self.ran).max(self.tried).max(10).into())
    }
}

#[derive(Default)]
pub(super) struct Amounts {
    by_name: BTreeMap<String, Spending>,
    /// The calls that ran and whose arguments are on record.
    calls: u64,
}

#[derive(Default)]
struct Spending {
    calls: u64,
    largest: i128,
    day: i64,
    /// On that day: what was spent, and what was tried.
    today: [i128; 2],
    most: [i128; 2],
}

impl Amounts {
    pub fn add(&mut self, past: &PastCall) {
        let (ran, day) = (past.fared.ran(), past.time.div_euclid(DAY));
        self.calls += u64::from(ran && past.lost.is_some());
        for (name, value) in Raw(past.call.arguments).members().map(|members| members.0).unwrap_or_default() {
            let Some((units, _)) = value.number().and_then(|number| number.units()) else { continue };
            let has_room = self.by_name.len() < MAX_AMOUNTS || self.by_name.contains_key(&*name);
            if kind_of(&name) != Some(Kind::Amount) || !has_room {
                continue;
            }
            let spending = self.by_name.entry(name.into_owned()).or_default();
            if spending.day != day {
                (spending.day, spending.today) = (day, [0, 0]);
            }
            if ran {
                spending.calls += 1;
                spending.largest = spending.largest.max(units);
                spending.today = spending.today.map(|sum| sum.saturating_add(units));
                spending.most = [0, 1].map(|which| spending.most[which].max(spending.today[which]));
            } else if units <= spending.largest {
                spending.today[1] = spending.today[1].saturating_add(units);
            }
        }
    }

    /// Each amount that every call gave, with the most spent in a day and a cap, in a counter's units.
    pub fn caps(&self) -> impl Iterator<Item = (&str, i128, i128)> {
        let usable = |spending: &Spending| spending.calls == self.calls && spending.most[1] < MAX_UNITS / 10;
        self.by_name.iter().filter(move |(_, spending)| spending.calls > 0 && usable(spending)).map(
            |(name, spending)| {
                let [spent, tried] = spending.most;
                (name.as_str(), spent, round_up(((2 * spent).max(tried) + UNIT - 1) / UNIT) * UNIT)
            },
        )
    }
}
