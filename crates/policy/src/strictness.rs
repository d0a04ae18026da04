//! Proving that one policy is at least as strict as another. The proof is by matching rules, so it
//! misses some true tightenings and accepts no loosening.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};

use crate::diagnostic::quoted;
use crate::model::{Condition, CounterName, Guard, GuardAction, Limit, Policy, Predicate, Rules};
use crate::operators::Test;
use crate::{Hazard, Parsed};

/// Matching is quadratic in the length of a list of rules, so it stops after this many steps.
const MAX_STEPS: usize = 20_000_000;
const MAX_REPORTED: usize = 50;

/// What could not be proved of `new` being at least as strict as `old`, in words. If there is
/// nothing, no call fares better under `new`, whatever the counters hold.
///
/// The order is allow, limit, ask, deny, hide: asking before every call is stricter than a limit on
/// calls, since none then runs without a yes.
pub fn loosenings(old: &Parsed, new: &Parsed) -> Vec<String> {
    gaps(&old.policy, &new.policy)
}

pub(crate) fn gaps(old: &Policy, new: &Policy) -> Vec<String> {
    let mut proof = Proof { old, new, steps: Cell::new(0), gaps: Vec::new(), seen: HashSet::new() };
    proof.settings();
    let names = [proof.old, proof.new].into_iter().flat_map(|policy| policy.tools.keys().chain(policy.hidden.keys()));
    proof.tool(None);
    for name in names.collect::<BTreeSet<_>>() {
        if !proof.spend(1) {
            break;
        }
        proof.tool(Some(name));
    }
    if !proof.spend(0) {
        return vec!["the policies are too large to compare".to_owned()];
    }
    if proof.gaps.len() > MAX_REPORTED {
        let more = proof.gaps.split_off(MAX_REPORTED).len();
        proof.gaps.push(format!("and {more} more"));
    }
    proof.gaps
}

struct Proof<'a> {
    old: &'a Policy,
    new: &'a Policy,
    steps: Cell<usize>,
    gaps: Vec<String>,
    seen: HashSet<String>,
}

/// All that a policy says of one tool.
struct Fate<'a> {
    own: Option<&'a Rules>,
    all: &'a Rules,
    hidden: bool,
    denied: bool,
    /// If the tool asks first, the entries that lift the question.
    asks_unless: Option<Vec<&'a Predicate>>,
}

impl<'a> Fate<'a> {
    /// No name stands for every tool that neither policy names.
    fn of(policy: &'a Policy, tool: Option<&str>) -> Fate<'a> {
        let (own, all) = (tool.and_then(|tool| policy.tools.get(tool)), &policy.all_tools);
        Fate {
            own,
            all,
            hidden: policy.hides(tool.unwrap_or("*")),
            denied: policy.denies(own),
            asks_unless: policy.asks_first(own).then(|| policy.exceptions(own).collect()),
        }
    }

    fn rules(&self) -> impl Iterator<Item = &'a Rules> + use<'a> {
        self.own.into_iter().chain([self.all])
    }

    fn limits(&self) -> impl Iterator<Item = &'a Limit> + use<'a> {
        self.rules().flat_map(|rules| &rules.limits)
    }
}

impl Proof<'_> {
    fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= MAX_STEPS
    }

    fn gap(&mut self, text: String) {
        if self.spend(100) && self.seen.insert(text.clone()) {
            self.gaps.push(text);
        }
    }

    fn settings(&mut self) {
        let (old, new) = (self.old, self.new);
        if new.observes && !old.observes {
            self.gap("the policy only observes, so every call runs".into());
        }
        for ((name, was), now) in Guard::KEYS.iter().zip(old.guards).zip(new.guards) {
            if (now as u8) < (was as u8) {
                self.gap(format!("the guard `{name}` goes from {} to {}", was.name(), now.name()));
            }
        }
        // What a server's policy leaves unnamed follows the policy for all servers, which may say anything from off to deny.
        for hazard in Hazard::ALL {
            let (was, now) = (old.hazard(hazard), new.hazard(hazard));
            if was != now && (now.unwrap_or(GuardAction::Off) as u8) < (was.unwrap_or(GuardAction::Deny) as u8) {
                let [was, now] = [was, now].map(|action| action.map_or("its usual setting", GuardAction::name));
                self.gap(format!("“{}” goes from {was} to {now}", hazard.title()));
            }
        }
        for ((name, was), now) in ["resources", "prompts", "sampling"].iter().zip(old.features).zip(new.features) {
            if (now as u8) < (was as u8) {
                self.gap(format!("`{name}` goes from {} to {}", was.name(), now.name()));
            }
        }
    }

    fn tool(&mut self, tool: Option<&str>) {
        let (old, new) = (Fate::of(self.old, tool), Fate::of(self.new, tool));
        let who = tool.filter(|tool| *tool != "*").map_or_else(|| "an unlisted tool".to_owned(), quoted);
        if old.hidden && !new.hidden {
            return self.gap(format!("{who} is no longer hidden"));
        }
        if new.hidden || new.denied {
            return;
        }
        if old.denied {
            return self.gap(format!("{who} is no longer denied"));
        }
        match (&old.asks_unless, &new.asks_unless) {
            (Some(_), None) => self.gap(format!("{who} no longer asks first")),
            (Some(were), Some(are)) => {
                for entry in are {
                    if self.spend(1) && !were.iter().any(|known| self.implies(entry, known)) {
                        self.gap(format!("{who} runs without asking if {}", entry.statement()));
                    }
                }
            }
            (None, _) => {}
        }
        for rules in old.rules() {
            let who = if std::ptr::eq(rules, old.all) { "a tool" } else { &who };
            self.entries(who, rules, &new);
            for limit in &rules.limits {
                self.limit(who, limit, &old, &new);
            }
        }
        // A condition may want a counter high as well as low, so it must be fed exactly as before.
        let fed = |fate: &Fate, counter: &CounterName| -> BTreeSet<(i128, Option<String>)> {
            let feeding = fate.limits().filter(|limit| self.spend(1) && limit.counter == *counter);
            feeding.map(|limit| (limit.increment, limit.counted().map(str::to_owned))).collect()
        };
        let read = self.old.state.values().filter(|counter| self.spend(1) && fed(&old, counter) != fed(&new, counter));
        for name in read.map(|counter| quoted(&counter.name)).collect::<BTreeSet<_>>() {
            self.gap(format!("{who} counts differently towards {name}, which a condition reads"));
        }
    }

    fn entries(&mut self, who: &str, old: &Rules, new: &Fate) {
        for was in old.require.iter().flat_map(|entry| &entry.conditions) {
            let mut required = new.rules().flat_map(|rules| &rules.require).flat_map(|entry| &entry.conditions);
            if self.spend(1) && !required.any(|now| self.narrower(now, was)) {
                self.gap(format!("{who} may no longer require that {}", was.statement()));
            }
        }
        for was in &old.deny_if {
            if self.spend(1) && !new.rules().flat_map(|rules| &rules.deny_if).any(|now| self.implies(was, now)) {
                self.gap(format!("{who} may no longer be denied if {}", was.statement()));
            }
        }
        // Asking for another reason is not enough: a pass may answer that one.
        for was in &old.ask_if {
            let mut stopping = new.rules().flat_map(|rules| rules.ask_if.iter().chain(&rules.deny_if));
            if self.spend(1) && !stopping.any(|now| self.implies(was, now)) {
                self.gap(format!("{who} may no longer ask if {}", was.statement()));
            }
        }
    }

    fn limit(&mut self, who: &str, was: &Limit, old: &Fate, new: &Fate) {
        let is_plain = old.own.and_then(Rules::plain_limit).is_some_and(|(plain, _)| std::ptr::eq(plain, was));
        let starts_asking = old.asks_unless.is_none() && new.asks_unless.as_ref().is_some_and(Vec::is_empty);
        if (is_plain && !was.shared && starts_asking) || !self.spend(1) {
            return;
        }
        let same: Vec<&Limit> = new.limits().filter(|now| self.spend(1) && now.counter == was.counter).collect();
        let counts_as_much = |now: &Limit| now.counted() == was.counted() && now.increment >= was.increment;
        if same.is_empty() {
            let afresh = "or starts afresh under another name, window, scope or `exceeded`";
            self.gap(format!("{who} loses its limit of {}, {afresh}", was.describe()));
        } else if !same.iter().any(|now| now.max <= was.max && counts_as_much(now)) {
            self.gap(format!("{who} may exceed its limit of {}", was.describe()));
        }
    }

    /// Whether `other` holds whenever `one` does.
    fn implies(&self, one: &Predicate, other: &Predicate) -> bool {
        other.conditions.iter().all(|wide| one.conditions.iter().any(|narrow| self.narrower(narrow, wide)))
    }

    /// Whether a yes of `narrow` is a yes of `wide`, and a no of `wide` a no of `narrow`. That takes
    /// in the values that cannot be judged, whichever list the two are in.
    fn narrower(&self, narrow: &Condition, wide: &Condition) -> bool {
        if !self.spend(1) || narrow.subject.written != wide.subject.written {
            return false;
        }
        if narrow.subject.counter().is_some_and(|name| self.old.state.get(name) != self.new.state.get(name)) {
            return false;
        }
        let among = |few: &Condition, many: &Condition| {
            self.spend(few.values.len()) && few.values.iter().all(|value| many.values.binary_search(value).is_ok())
        };
        match (&*narrow.test, &*wide.test) {
            (Test::OneOf(_), Test::OneOf(_)) => among(narrow, wide),
            (Test::NoneOf(_), Test::NoneOf(_)) => among(wide, narrow),
            (Test::Compare { bound, side, or_equal }, Test::Compare { bound: far, side: same, or_equal: far_too }) => {
                let inside = |order: Ordering| order == *side || (order.is_eq() && (*far_too || !or_equal));
                side == same && inside(bound.compare(far)) && bound.float.partial_cmp(&far.float).is_some_and(inside)
            }
            (Test::Path(_), _) if self.old.relative_to != self.new.relative_to => false,
            _ => narrow.op == wide.op && among(narrow, wide),
        }
    }
}

impl Limit {
    fn counted(&self) -> Option<&str> {
        self.increment_from.as_ref().map(|subject| subject.written.as_str())
    }
}

impl Predicate {
    fn statement(&self) -> String {
        let parts: Vec<String> = self.conditions.iter().take(8).map(Condition::statement).collect();
        if parts.is_empty() { "called at all".to_owned() } else { parts.join(" and ") }
    }
}
