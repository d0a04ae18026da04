//! Drafting a policy from past calls. The calls stream through, and only a bounded summary is kept.
//!
//! `arguments` and `folders` sum up what the calls named, `peak` how often they came, and `print`
//! writes the draft.

mod arguments;
mod folders;
mod past;
mod peak;
mod print;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use crate::counters::Counters;
use crate::decide::{Decision, Facts, Stage};
use crate::entries::List;
use crate::model::{Action, Feature, Policy, Predicate};
use arguments::Arguments;
use past::Resolve;
pub use past::{Fared, PastCall};
use peak::{Amounts, Peak};

const MAX_TOOLS: usize = 5000;
/// How many declined calls are kept, to make sure that the draft would not let them through.
const MAX_DECLINED: usize = 1000;

pub struct Learner<'a> {
    /// Its guards stay, and so do those of its restrictions that the past calls kept to.
    current: &'a Policy,
    resolve: Resolve<'a>,
    counters: Counters,
    tools: BTreeMap<String, Use>,
    features: [Action; 3],
    /// The ids of the current entries and limits that would have stopped a call that ran.
    broken: HashSet<String>,
    declined_kept: usize,
}

/// How one tool was used.
#[derive(Default)]
struct Use {
    /// By `Fared`.
    counts: [u64; 5],
    ran: Arguments,
    unasked: Arguments,
    /// A call ran unasked that the tool's current `allow_if` entries do not cover.
    beyond_exceptions: bool,
    declined: Vec<Declined>,
    rate: Peak,
    amounts: Amounts,
}

struct Declined {
    arguments: String,
    project: Vec<PathBuf>,
    home: Option<PathBuf>,
}

impl Use {
    fn count(&self, fared: Fared) -> u64 {
        self.counts[fared as usize]
    }

    fn runs(&self) -> u64 {
        self.count(Fared::Allowed) + self.count(Fared::Approved)
    }
}

impl<'a> Learner<'a> {
    pub fn new(current: &'a Policy, resolve: Resolve<'a>) -> Learner<'a> {
        Learner {
            current,
            resolve,
            counters: Counters::default(),
            tools: BTreeMap::new(),
            features: [Action::Deny; 3],
            broken: HashSet::new(),
            declined_kept: 0,
        }
    }

    pub fn see_feature(&mut self, feature: Feature, fared: Fared) {
        let action = &mut self.features[feature as usize];
        match fared {
            Fared::Allowed => *action = Action::Allow,
            Fared::Approved if *action == Action::Deny => *action = Action::Ask,
            _ => {}
        }
    }

    /// Calls come oldest first.
    pub fn see(&mut self, past: &PastCall) {
        let tool = past.call.tool;
        if tool.trim().is_empty() || (self.tools.len() >= MAX_TOOLS && !self.tools.contains_key(tool)) {
            return;
        }
        let is_excepted = self.try_current(past);
        let used = self.tools.entry(tool.to_owned()).or_default();
        used.counts[past.fared as usize] += 1;
        used.rate.add(past.time, past.fared.ran());
        used.amounts.add(past);
        if past.fared.ran() && past.lost.is_some() {
            let values = arguments::read(past, self.current.relative_to.as_ref(), self.resolve);
            used.ran.add(&values, past.fared);
            if past.fared == Fared::Allowed {
                used.unasked.add(&values, past.fared);
                used.beyond_exceptions |= !is_excepted;
            }
        }
        if past.fared == Fared::Declined && past.lost.is_some() && self.declined_kept < MAX_DECLINED {
            self.declined_kept += 1;
            used.declined.push(Declined {
                arguments: past.call.arguments.to_owned(),
                project: past.place.project.to_vec(),
                home: past.place.home.map(PathBuf::from),
            });
        }
    }

    /// Notes which current rules the call breaks. Returns whether one of its tool's `allow_if` entries holds.
    fn try_current(&mut self, past: &PastCall) -> bool {
        let (policy, call) = (self.current, past.call);
        let resolved = (self.resolve)(policy.paths(call, past.place));
        let facts = Facts {
            now: past.time,
            owners: past.owners,
            counters: &self.counters,
            place: past.place,
            resolved: &resolved,
            findings: &[],
            reading: &Default::default(),
            about: Default::default(),
            stage: if past.fared == Fared::Approved { Stage::Approved } else { Stage::First },
        };
        let is_intact = |entry: &&Predicate| {
            entry.conditions.iter().filter_map(|one| one.subject.argument()).all(|name| !past.has_lost(name))
        };
        let lists: &[List] = match past.fared {
            Fared::Allowed => &[List::Require, List::DenyIf, List::AskIf],
            Fared::Approved => &[List::Require, List::DenyIf],
            _ => &[],
        };
        for (rules, list) in policy.rules_for(call.tool).flat_map(|rules| lists.iter().map(move |list| (rules, *list)))
        {
            let stops = |entry: &&Predicate| policy.holds(list, entry, call, &facts) != (list == List::Require);
            self.broken.extend(list.of(rules).iter().filter(is_intact).filter(stops).map(|entry| entry.id.clone()));
        }
        let mut exceptions = policy.tools.get(call.tool).into_iter().flat_map(|own| &own.allow_if);
        let is_excepted = exceptions.any(|entry| policy.holds(List::AllowIf, entry, call, &facts));

        let is_whole = policy.reads(call.tool).iter().all(|name| !past.has_lost(name));
        match policy.decide(call, &facts) {
            Decision::Allow { charges } if is_whole => charges.iter().for_each(|charge| self.counters.apply(charge)),
            // It was not counted, so nothing says that these limits had room for it.
            _ if past.fared.ran() && is_whole => {
                let limited = policy.rules_for(call.tool).flat_map(|rules| &rules.limits);
                self.broken.extend(limited.map(|limit| limit.id.clone()));
            }
            _ => {}
        }
        is_excepted
    }
}
