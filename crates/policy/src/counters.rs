//! What has been spent, by key and bucket of time. The caller keeps one `Counters`, applies each
//! allowed call's charges to it, and stores them.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::number::MAX_UNITS;

const MAX_BUCKETS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    /// The scope's owner, the counter's name and its window.
    pub key: String,
    /// When the bucket starts, in Unix milliseconds.
    pub bucket: i64,
    /// From this time on the bucket no longer counts.
    pub expires: i64,
    /// In units of 10^-12, so it can exceed 64 bits. Negative for a refund.
    pub amount: i128,
    /// Empty the key first.
    pub refill: bool,
}

impl Charge {
    /// The charge that takes this one back.
    pub fn refund(&self) -> Charge {
        Charge { amount: self.amount.saturating_neg(), refill: false, ..self.clone() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counters(HashMap<String, Counter>);

impl Counters {
    pub fn apply(&mut self, charge: &Charge) {
        match self.0.get_mut(&charge.key) {
            Some(counter) => counter.apply(charge),
            None => self.0.entry(charge.key.clone()).or_default().apply(charge),
        }
    }

    /// A copy of these counters alone, so that a call can be decided while the others go on being charged.
    pub fn only(&self, keys: &[String]) -> Counters {
        Counters(keys.iter().filter_map(|key| Some((key.clone(), self.0.get(key)?.clone()))).collect())
    }

    pub fn forget_expired(&mut self, now: i64) {
        self.0.retain(|_, counter| {
            counter.forget(now);
            !counter.buckets.is_empty()
        });
    }

    pub(crate) fn get(&self, key: &str) -> &Counter {
        static EMPTY: Counter = Counter { buckets: VecDeque::new(), forgotten: 0 };
        self.0.get(key).unwrap_or(&EMPTY)
    }
}

/// Buckets hold running totals, so the sum of any stretch is one subtraction. The totals may wrap;
/// their differences do not.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Counter {
    buckets: VecDeque<Bucket>,
    /// The running total before the first bucket.
    forgotten: i128,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bucket {
    start: i64,
    expires: i64,
    total: i128,
}

impl Counter {
    fn total_before(&self, index: usize) -> i128 {
        index.checked_sub(1).and_then(|index| self.buckets.get(index)).map_or(self.forgotten, |bucket| bucket.total)
    }

    fn apply(&mut self, charge: &Charge) {
        if charge.refill {
            *self = Counter::default();
        }
        self.forget(charge.bucket);
        let index = self.buckets.partition_point(|bucket| bucket.start < charge.bucket);
        let before = self.total_before(index);
        let held = match self.buckets.get(index) {
            Some(bucket) if bucket.start == charge.bucket => bucket.total.wrapping_sub(before),
            _ if charge.amount <= 0 => return,
            _ => {
                self.buckets.insert(index, Bucket { start: charge.bucket, expires: charge.expires, total: before });
                0
            }
        };
        // A refund takes no more than its bucket holds.
        let amount = charge.amount.min(MAX_UNITS).max(held.saturating_neg());
        self.buckets.range_mut(index..).for_each(|bucket| bucket.total = bucket.total.wrapping_add(amount));
        if self.buckets.len() > MAX_BUCKETS {
            // Its amount lives on in the next bucket's running total, and so expires later.
            self.buckets.pop_front();
        }
    }

    fn forget(&mut self, now: i64) {
        while let Some(bucket) = self.buckets.front().filter(|bucket| bucket.expires <= now) {
            self.forgotten = bucket.total;
            self.buckets.pop_front();
        }
    }

    /// `now`, unless the clock has gone back since the last charge.
    pub fn clock(&self, now: i64) -> i64 {
        self.buckets.back().map_or(now, |last| last.start.max(now))
    }

    pub fn spent(&self, now: i64) -> i128 {
        let live = self.buckets.partition_point(|bucket| bucket.expires <= now);
        self.total_before(self.buckets.len()).wrapping_sub(self.total_before(live))
    }

    /// When no more than `room` will be spent.
    pub fn falls_to(&self, room: i128) -> Option<i64> {
        let total = self.total_before(self.buckets.len());
        let index = self.buckets.partition_point(|bucket| total.wrapping_sub(bucket.total) > room);
        self.buckets.get(index).map(|bucket| bucket.expires)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Window {
    /// A UTC minute, hour or day.
    Calendar(u64),
    Sliding(u64),
}

impl Window {
    pub const NAMED: [(&str, Window); 3] =
        [("minute", Window::Calendar(60)), ("hour", Window::Calendar(3600)), ("day", Window::Calendar(86_400))];

    pub fn seconds(self) -> u64 {
        let (Window::Calendar(seconds) | Window::Sliding(seconds)) = self;
        seconds
    }

    /// As a policy writes it: `hour`, or `90`.
    pub fn name(self) -> String {
        let named = Window::NAMED.iter().find(|(_, window)| *window == self);
        named.map_or_else(|| self.seconds().to_string(), |(name, _)| (*name).to_owned())
    }

    /// In milliseconds: how wide a bucket is, and how long it counts after its end.
    pub fn buckets(self) -> (u64, u64) {
        let length = self.seconds() * 1000;
        match self {
            Window::Calendar(_) => (length, 0),
            // A window overlaps a part of one more bucket at each end. A charge counts as if it were
            // made at the end of its bucket, which rounds against the caller.
            Window::Sliding(_) => (length.div_ceil(MAX_BUCKETS as u64 - 2), length),
        }
    }

    /// The start and the expiry of the bucket that holds `now`.
    pub fn bucket(self, now: i64) -> (i64, i64) {
        let (width, lingers) = self.buckets();
        let start = now.saturating_sub(now.rem_euclid(width as i64));
        (start, start.saturating_add_unsigned(width + lingers))
    }
}
