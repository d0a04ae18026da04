//! The evaluator. The world comes in as values, so a past decision can be replayed.

mod effects;
mod limits;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolbooth_core::{Reason, Subject};
use toolbooth_effects::Reading;

use crate::call::{Call, Found, Raw};
use crate::caller::{Owners, Place, Resolved};
use crate::counters::{Charge, Counters};
use crate::diagnostic::{clip, quoted};
use crate::entries::List;
use crate::model::{Action, Condition, Feature, Guard, GuardAction, Policy, Predicate, Rules};
use crate::number::decimal;
use crate::operators::path::{Files, readings};
use crate::operators::{MAX_PARSED_BYTES, Readings, Test, Verdict};

pub use limits::{SharedCounter, SharedLimit};

/// What a guard found. The policy says what follows from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub guard: Guard,
    pub message: String,
}

/// What the conditions on `call.…` judge. Empty text is absent.
#[derive(Clone, Copy, Debug, Default)]
pub struct About<'a> {
    pub server: &'a str,
    /// The words that start a local server, with a space between them.
    pub command: &'a str,
    /// Of a remote server.
    pub url: &'a str,
    pub client: &'a str,
    pub project: &'a str,
    pub category: &'a str,
}

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// Unix milliseconds.
    pub now: i64,
    pub owners: Owners<'a>,
    pub counters: &'a Counters,
    pub place: Place<'a>,
    pub resolved: &'a Resolved,
    pub findings: &'a [Finding],
    pub reading: &'a Reading,
    pub about: About<'a>,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    First,
    /// The user said yes. Nothing asks again and a limit that asks is refilled; refusals still hold.
    Approved,
    /// A later round of a call that was already counted. Only denials by rule apply.
    Resumed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ground {
    pub rule: Reason,
    /// Why: a sentence for the agent in a refusal, a phrase for the user in a question.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Hidden,
    Deny(Ground),
    /// Without `retry_after`, waiting will not help.
    Limited {
        ground: Ground,
        retry_after: Option<Duration>,
    },
    /// Every reason to ask; never empty.
    Ask(Vec<Ground>),
    Allow {
        charges: Vec<Charge>,
    },
}

/// One thing that the evaluator looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub rule: Reason,
    pub text: String,
    /// Whether `text` is true of the call; `None` if that cannot be judged.
    pub held: Option<bool>,
}

impl Policy {
    /// The absolute paths whose real paths `decide` needs.
    pub fn paths(&self, call: &Call, place: Place) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for condition in self.rules_for(call.tool).flat_map(Rules::conditions) {
            let Test::Path(test) = &*condition.test else { continue };
            paths.extend(test.folders(place));
            let mut room = MAX_PARSED_BYTES;
            call.walk(&condition.subject.segments, &mut |found| {
                let has_room = condition.test.has_room(found, &mut room);
                if let (true, Found::Value(value)) = (has_room, found)
                    && let Some(text) = value.text()
                {
                    paths.extend(readings(&text, place, self.relative_to.as_ref()).unwrap_or_default());
                }
                has_room
            });
            paths.sort_unstable();
            paths.dedup();
        }
        paths
    }

    /// Decides as if enforcing; observe mode is the caller's to apply.
    pub fn decide(&self, call: &Call, facts: &Facts) -> Decision {
        self.judge(call, facts, None).decide()
    }

    /// Decides a request that is not a tool's call. A method that no policy can name follows the default.
    pub fn decide_feature(&self, subject: Subject, stage: Stage) -> Decision {
        let named = |feature, key| (self.access(feature), rule(&format!("/{key}")), key);
        let (action, rule, what) = match subject {
            Subject::Resource => named(Feature::Resources, "resources"),
            Subject::Prompt => named(Feature::Prompts, "prompts"),
            Subject::Sampling => named(Feature::Sampling, "sampling"),
            Subject::Other | Subject::Tool => {
                let rule = if self.default == Action::Ask { Reason::DefaultAsk } else { Reason::DefaultDeny };
                (self.default, rule, "unknown methods")
            }
        };
        match action {
            Action::Deny => {
                Decision::Deny(Ground { rule, message: format!("The policy denies {what} for this server.") })
            }
            Action::Ask if stage == Stage::First => {
                Decision::Ask(vec![Ground { rule, message: format!("your rule for {what}") }])
            }
            Action::Ask | Action::Allow => Decision::Allow { charges: Vec::new() },
        }
    }

    /// The key of every counter that deciding a call of this tool may read.
    pub fn counter_keys(&self, tool: &str, owners: Owners) -> Vec<String> {
        let limited = self.rules_for(tool).flat_map(|rules| &rules.limits).map(|limit| &limit.counter);
        let conditions = self.rules_for(tool).flat_map(Rules::conditions);
        let tested = conditions.filter_map(|condition| self.state.get(condition.subject.counter()?));
        let mut keys: Vec<_> = limited.chain(tested).map(|counter| counter.key(owners)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The same decision, with what led to it.
    pub fn explain(&self, call: &Call, facts: &Facts) -> (Decision, Vec<Step>) {
        let mut judge = self.judge(call, facts, Some(Vec::new()));
        (judge.decide(), judge.steps.unwrap_or_default())
    }

    /// Whether one entry holds, judged as its list is.
    pub(crate) fn holds(&self, list: List, entry: &Predicate, call: &Call, facts: &Facts) -> bool {
        let mut judge = self.judge(call, facts, None);
        match list {
            List::Require | List::AllowIf => judge.permits(entry, list),
            List::DenyIf | List::AskIf => judge.matches(entry, list).is_some(),
        }
    }

    fn judge<'a, 'call>(
        &'a self,
        call: &'a Call<'call>,
        facts: &'a Facts,
        steps: Option<Vec<Step>>,
    ) -> Judge<'a, 'call> {
        Judge { policy: self, call, facts, steps, readings: Readings::default(), doubts: Vec::new() }
    }
}

/// A `deny_if` or `ask_if` entry that a call meets.
struct Match {
    /// The end of a sentence.
    because: String,
    /// It rests on an effect that cannot be resolved.
    is_unresolved: bool,
}

fn rule(id: &str) -> Reason {
    Reason::Rule(id.into())
}

struct Judge<'a, 'call> {
    policy: &'a Policy,
    call: &'a Call<'call>,
    facts: &'a Facts<'a>,
    steps: Option<Vec<Step>>,
    readings: Readings,
    /// The rules that would deny the call if an effect that cannot be resolved went against it. They ask instead.
    doubts: Vec<Ground>,
}

impl<'a> Judge<'a, '_> {
    fn decide(&mut self) -> Decision {
        if self.policy.hides(self.call.tool) {
            self.note(Some(true), || (Reason::Hidden, "the tool is hidden".into()));
            return Decision::Hidden;
        }
        let own = self.policy.tools.get(self.call.tool);
        let rules = own.into_iter().chain([&self.policy.all_tools]);
        self.note(Some(own.is_some()), || (rule("/tools"), "the tool is listed".into()));
        if own.is_none() && self.policy.default == Action::Deny {
            self.note(Some(true), || (Reason::DefaultDeny, "unlisted tools are denied".into()));
            let message = format!("The tool {} is not permitted by policy.", quoted(self.call.tool));
            return Decision::Deny(Ground { rule: Reason::DefaultDeny, message });
        }
        if let Some(ground) = self.denial(rules.clone()) {
            return Decision::Deny(ground);
        }
        if self.facts.stage == Stage::Resumed {
            return Decision::Allow { charges: Vec::new() };
        }
        if let Some(ground) = self.guards(GuardAction::Deny).into_iter().next() {
            return Decision::Deny(ground);
        }
        let (charges, spent) = match self.limits(rules.clone().flat_map(|rules| &rules.limits)) {
            Ok(counted) => counted,
            Err(refusal) => return refusal,
        };
        if self.facts.stage == Stage::Approved {
            return Decision::Allow { charges };
        }
        let mut questions = Vec::from_iter(self.standing_question(own));
        for predicate in rules.flat_map(|rules| &rules.ask_if) {
            if let Some(Match { because, .. }) = self.matches(predicate, List::AskIf) {
                let message = predicate.message.clone().unwrap_or_else(|| format!("{}{because}", self.your_rule()));
                questions.push(Ground { rule: rule(&predicate.id), message });
            }
        }
        questions.append(&mut self.doubts);
        questions.extend(self.guards(GuardAction::Ask));
        questions.extend(spent);
        if questions.is_empty() { Decision::Allow { charges } } else { Decision::Ask(questions) }
    }

    fn note(&mut self, held: Option<bool>, describe: impl FnOnce() -> (Reason, String)) {
        if let Some(steps) = &mut self.steps {
            let (rule, text) = describe();
            steps.push(Step { rule, text, held });
        }
    }

    fn your_rule(&self) -> String {
        format!("your rule for {}", clip(self.call.tool, 80))
    }

    fn denial(&mut self, rules: impl Iterator<Item = &'a Rules> + Clone) -> Option<Ground> {
        let tool = self.call.tool;
        let denied = |because: &str| format!("This call to {} is denied by policy{because}.", quoted(tool));
        if let Some(rules) = rules.clone().find(|rules| rules.action == Some(Action::Deny)) {
            let rule = Reason::Action(rules.id.as_str().into());
            self.note(Some(true), || (rule.clone(), "the action is deny".into()));
            return Some(Ground { rule, message: rules.reason.clone().unwrap_or_else(|| denied("")) });
        }
        for predicate in rules.clone().flat_map(|rules| &rules.require) {
            for condition in &predicate.conditions {
                let because = match self.judge(condition, List::Require) {
                    Verdict::Yes => continue,
                    Verdict::Unclear(why) if condition.subject.is_effect() => {
                        self.doubt(&condition.id, &format!(": {}", condition.doubt(why)));
                        continue;
                    }
                    Verdict::No => format!(": it runs only if {}", condition.requirement()),
                    Verdict::Unclear(why) => format!(": {}", condition.doubt(why)),
                };
                let message = predicate.message.clone().unwrap_or_else(|| denied(&because));
                return Some(Ground { rule: rule(&condition.id), message });
            }
        }
        rules.flat_map(|rules| &rules.deny_if).find_map(|predicate| {
            let Match { because, is_unresolved } = self.matches(predicate, List::DenyIf)?;
            if is_unresolved {
                self.doubt(&predicate.id, &because);
                return None;
            }
            let message = predicate.message.clone().unwrap_or_else(|| denied(&because));
            Some(Ground { rule: rule(&predicate.id), message })
        })
    }

    fn doubt(&mut self, id: &str, because: &str) {
        self.doubts.push(Ground { rule: rule(id), message: format!("{}{because}", self.your_rule()) });
    }

    /// The question that `action: ask` or `default: ask` puts, unless an `allow_if` lifts it.
    fn standing_question(&mut self, own: Option<&'a Rules>) -> Option<Ground> {
        let policy = self.policy;
        if !policy.asks_first(own) {
            return None;
        }
        let asking = own.into_iter().chain([&policy.all_tools]).find(|rules| rules.action == Some(Action::Ask));
        let rule = asking.map_or(Reason::DefaultAsk, |rules| Reason::Action(rules.id.as_str().into()));
        self.note(Some(true), || (rule.clone(), "the tool asks first".into()));
        if policy.exceptions(own).any(|entry| self.permits(entry, List::AllowIf)) {
            return None;
        }
        let message = match asking {
            Some(rules) => rules.reason.clone().unwrap_or_else(|| self.your_rule()),
            None => "your policy's default, which is to ask".to_owned(),
        };
        Some(Ground { rule, message })
    }

    fn permits(&mut self, entry: &Predicate, list: List) -> bool {
        entry.conditions.iter().all(|one| self.judge(one, list) == Verdict::Yes)
    }

    fn matches(&mut self, predicate: &Predicate, list: List) -> Option<Match> {
        let mut reasons = Vec::new();
        let mut is_unresolved = false;
        for condition in &predicate.conditions {
            reasons.push(match self.judge(condition, list) {
                Verdict::No => return None,
                Verdict::Yes => condition.statement(),
                Verdict::Unclear(why) => {
                    is_unresolved |= condition.subject.is_effect();
                    condition.doubt(why)
                }
            });
        }
        if reasons.is_empty() {
            self.note(Some(true), || (rule(&predicate.id), "the entry has no conditions, so it always matches".into()));
            return Some(Match { because: String::new(), is_unresolved });
        }
        Some(Match { because: format!(": {}", reasons.join(" and ")), is_unresolved })
    }

    fn judge(&mut self, condition: &Condition, list: List) -> Verdict {
        let need = list.need();
        let Facts { place, resolved, counters, owners, now, stage, .. } = *self.facts;
        let files = Files { place, resolved, relative_to: self.policy.relative_to.as_ref() };
        let (mut verdict, mut room) = (need.of_nothing(), MAX_PARSED_BYTES);
        match condition.subject.counter().map(|name| self.policy.state.get(name)) {
            // The counters already hold this call, so they no longer say what they said when it was judged.
            Some(_) if stage == Stage::Resumed => return verdict,
            Some(Some(counter)) => {
                let spent = decimal(counters.get(&counter.key(owners)).spent(now));
                verdict = condition.test.judge(Found::Value(Raw(&spent)), need, &files, &mut self.readings);
            }
            Some(None) => verdict = Verdict::Unclear("no limit keeps that counter"),
            None if condition.subject.derived.is_some() => {
                verdict =
                    condition.subject.derived.map_or(verdict, |derived| self.derived(condition, derived, list, &files));
            }
            None => self.call.walk(&condition.subject.segments, &mut |found| {
                if !condition.test.has_room(found, &mut room) {
                    verdict = need.join(verdict, Verdict::Unclear("it is too long or has too many items"));
                    return false;
                }
                verdict = need.join(verdict, condition.test.judge(found, need, &files, &mut self.readings));
                !need.is_settled(verdict)
            }),
        }
        let (held, why) = match verdict {
            Verdict::Unclear(why) => (None, Some(why)),
            _ => (Some(verdict == Verdict::Yes), None),
        };
        self.note(held, || {
            (rule(&condition.id), condition.statement() + &why.map(|why| format!(" ({why})")).unwrap_or_default())
        });
        verdict
    }

    fn guards(&mut self, action: GuardAction) -> Vec<Ground> {
        let mut grounds = Vec::new();
        for finding in self.facts.findings.iter().filter(|finding| self.policy.guard(finding.guard) == action) {
            let ground = Ground { rule: Reason::Guard(finding.guard), message: finding.message.clone() };
            self.note(Some(true), || (ground.rule.clone(), ground.message.clone()));
            grounds.push(ground);
        }
        grounds
    }
}

impl Condition {
    pub(crate) fn statement(&self) -> String {
        if self.subject.derived.is_some() {
            return self.in_a_sentence(false);
        }
        format!("{} {}", quoted(self.subject.name()), self.in_plain_words().as_ref().unwrap_or(&self.phrase))
    }

    fn requirement(&self) -> String {
        if self.subject.derived.is_some() { self.in_a_sentence(true) } else { self.statement() }
    }

    fn doubt(&self, why: &str) -> String {
        if self.subject.derived.is_some() {
            return format!("it cannot be told if {}, because {why}", self.in_a_sentence(false));
        }
        format!("{} cannot be checked, because {why}", quoted(self.subject.name()))
    }
}
