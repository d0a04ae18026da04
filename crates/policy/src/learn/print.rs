//! Writing the draft, with a comment on the evidence for each rule.

use std::collections::BTreeSet;

use super::past::Fared;
use super::{Declined, Learner, Use};
use crate::call::Call;
use crate::caller::{Owners, Place};
use crate::control::Control;
use crate::counters::Counters;
use crate::decide::{Decision, Facts, Stage};
use crate::diagnostic::{Report, quoted, visible};
use crate::entries::List;
use crate::model::{Guard, GuardAction, Policy, Predicate, Rules};
use crate::number::decimal;
use crate::read::{self, Node, json};
use crate::strictness::gaps;

const MAX_NOTES: usize = 12;

/// Which of the declined calls count.
#[derive(Clone, Copy, PartialEq)]
enum Among {
    All,
    /// Those that the rules in force do not let run. The others were put to the user by a hazard, a guard or a limit.
    StoppedNow,
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn comment(text: &str) -> String {
    format!("// {}\n", visible(text))
}

/// One item a line. An item may open with comments.
fn block(open: &str, items: &[String], close: &str) -> String {
    if items.is_empty() {
        return format!("{open}{close}");
    }
    format!("{open}\n  {}\n{close}", items.join(",\n").replace('\n', "\n  "))
}

fn entry(conditions: &[String]) -> String {
    match conditions {
        [only] => format!(r#"{{ "conditions": [{only}] }}"#),
        _ => block(r#"{ "conditions": ["#, conditions, "] }"),
    }
}

impl Learner<'_> {
    /// The draft, or nothing if no call ran. A tool that `is_risky` goes on asking if it asked before,
    /// unless its commands or its SQL can be listed.
    pub fn finish(self, is_risky: &dyn Fn(&str) -> bool) -> Option<String> {
        let current = self.current;
        let used: Vec<_> = self.tools.iter().filter(|(_, used)| used.runs() > 0).collect();
        if used.is_empty() && self.features == [crate::Action::Deny; 3] {
            return None;
        }
        let root =
            stacker::maybe_grow(4 << 20, 8 << 20, || read::document(&current.text, &mut Report::default()))?.root;

        let mut members = vec![r#""version": "1""#.to_owned()];
        members.push(comment("Tools that were not used are refused.") + r#""default": "deny""#);
        let is_unused = |name: &&String| *name != "*" && self.tools.get(*name).is_none_or(|used| used.runs() == 0);
        let hidden: BTreeSet<_> = current.hidden.keys().filter(is_unused).map(|name| json::string(name)).collect();
        members.extend((!hidden.is_empty()).then(|| format!(r#""hide": [{}]"#, Vec::from_iter(hidden).join(", "))));
        members.extend(root.get("relative_to").map(|folder| format!(r#""relative_to": {}"#, folder.to_json())));
        let guards = Guard::KEYS.iter().zip(current.guards).filter(|(_, action)| *action != GuardAction::Off);
        let guards: Vec<_> = guards.map(|(name, action)| format!(r#""{name}": "{}""#, action.name())).collect();
        members.extend((!guards.is_empty()).then(|| format!(r#""guards": {{ {} }}"#, guards.join(", "))));
        members.extend(root.get("hazards").map(|hazards| format!(r#""hazards": {}"#, hazards.to_json())));
        for (name, action) in ["resources", "prompts", "sampling"].iter().zip(self.features) {
            members.push(format!(r#""{name}": "{}""#, action.name()));
        }
        let mut general = self.kept_entries(Some(&current.all_tools), root.get("all_tools"));
        general.extend(self.kept_limits(Some(&current.all_tools), root.get("all_tools")));
        members.extend((!general.is_empty()).then(|| block(r#""all_tools": {"#, &general, "}")));
        let tool = |(name, used): &(&String, &Use)| {
            self.tool(name, used, root.get("tools").and_then(|tools| tools.get(name)), is_risky(name))
        };
        members.push(block(r#""tools": {"#, &used.iter().map(tool).collect::<Vec<_>>(), "}"));
        let body = block("{", &members, "}\n");

        let runs = counted(used.iter().map(|(_, used)| used.runs()).sum(), "tool call");
        let mut heading = comment(&format!("Learned from {runs} that ran. Read it before you put it in force."));
        let mut notes = crate::parse(body.as_bytes()).map_or(Vec::new(), |draft| gaps(current, &draft.policy));
        if notes.len() > MAX_NOTES {
            notes.truncate(MAX_NOTES);
            notes.push("and more".into());
        }
        if !notes.is_empty() {
            heading += &comment("Where it may be looser than the policy in force:");
            heading.extend(notes.iter().map(|note| comment(&format!("- {note}"))));
        }
        Some(heading + &body)
    }

    fn tool(&self, name: &str, used: &Use, written: Option<&Node>, is_risky: bool) -> String {
        let own = self.current.tools.get(name);
        let mut about = format!("Ran {}", counted(used.runs(), "time"));
        for (fared, what) in [(Fared::Approved, "you approved"), (Fared::Declined, "you declined")] {
            about.extend((used.count(fared) > 0).then(|| format!("; {what} {}", used.count(fared))));
        }
        let mut members = Vec::new();
        let kept = self.kept_entries(own, written);
        let (why, exceptions) = self.exceptions(name, used, written, &kept, is_risky);
        if let Some(exceptions) = exceptions {
            members.push(comment(why) + r#""action": "ask""#);
            members.extend((!exceptions.is_empty()).then(|| block(r#""allow_if": ["#, &exceptions, "]")));
        } else if !why.is_empty() {
            about += &format!(". {why}");
        }
        members.extend(kept);

        // A limit that has stopped calls, or a cap on spending, is one that the user means.
        let limits = self.kept_limits(own, written);
        let caps = own.is_some_and(|own| own.limits.iter().any(|limit| limit.increment_from.is_some()));
        if !limits.is_empty() && (caps || used.count(Fared::Limited) > 0) {
            members.extend(limits);
        } else {
            let (peak, max) = (counted(used.rate.ran, "call"), used.rate.limit());
            let tried = (used.rate.tried > used.rate.ran).then(|| format!(", of {} tried", used.rate.tried));
            members.push(
                comment(&format!("Its busiest minute had {peak}{}.", tried.unwrap_or_default()))
                    + &format!(r#""rate_limit": {{ "max": {max}, "window": 60, "scope": "grant" }}"#),
            );
            let cap = |(argument, spent, cap)| {
                let (counter, cap) = (json::string(&format!("{name}.{argument}")), decimal(cap));
                let path = json::string(&format!("args.{argument}"));
                comment(&format!("Its costliest day came to {}.", decimal(spent)))
                    + &format!(r#"{{ "counter": {counter}, "window": "day", "max": {cap}, "increment_from": {path} }}"#)
            };
            let caps: Vec<_> = used.amounts.caps().map(cap).collect();
            members.extend((!caps.is_empty()).then(|| block(r#""limits": ["#, &caps, "]")));
        }
        let open =
            used.ran.left_open().map(|subject| comment(&format!("{} varied too much to list.", quoted(subject))));
        comment(&(about.trim_end_matches('.').to_owned() + "."))
            + &open.collect::<String>()
            + &block(&format!("{}: {{", json::string(name)), &members, "}")
    }

    /// If the tool should ask, the `allow_if` entries that spare the question; and the reason.
    fn exceptions(
        &self,
        name: &str,
        used: &Use,
        written: Option<&Node>,
        kept: &[String],
        is_risky: bool,
    ) -> (&'static str, Option<Vec<String>>) {
        const OTHERS: &str = "Calls unlike those that ran are put to you.";
        let entries = |conditions: Vec<Vec<String>>| Vec::from_iter(conditions.iter().map(|list| entry(list)));
        let learned = entries(used.ran.entries());
        let is_weighty = is_risky && used.count(Fared::Approved) > 0 && !used.ran.names_effects();
        if !is_weighty && !self.lets_declined_run(name, used, &learned, kept, Among::All) {
            return if learned.is_empty() { ("", None) } else { (OTHERS, Some(learned)) };
        }
        if used.count(Fared::Allowed) == 0 {
            let why = if is_weighty { "It can do harm, so it goes on asking." } else { "It goes on asking." };
            return (why, Some(Vec::new()));
        }
        let own = self.current.tools.get(name).map_or(&[][..], |own| &own.allow_if);
        if let Some(list) = written.and_then(|rules| rules.get("allow_if"))
            && !used.beyond_exceptions
            && own.iter().all(Predicate::is_stateless)
        {
            return ("It asks as it does now.", Some(list.items().iter().map(Node::to_json).collect()));
        }
        match entries(used.unasked.entries()) {
            unasked if self.lets_declined_run(name, used, &unasked, kept, Among::StoppedNow) => {
                let why = "A call that you declined would run too, since it is like those that ran unasked.";
                (why, Some(unasked).filter(|unasked| !unasked.is_empty()))
            }
            unasked if !unasked.is_empty() => ("Calls unlike those that ran unasked are put to you.", Some(unasked)),
            _ if kept.iter().any(|list| list.contains(r#""ask_if": ["#)) => ("", None),
            _ => ("It also ran unasked, and no folder, host or command tells those calls apart.", None),
        }
    }

    fn lets_declined_run(&self, name: &str, used: &Use, learned: &[String], kept: &[String], among: Among) -> bool {
        if used.count(Fared::Declined) == 0 {
            return false;
        }
        let mut rules = kept.to_vec();
        rules.extend((!learned.is_empty()).then(|| block(r#""action": "ask", "allow_if": ["#, learned, "]")));
        let base = self.current.relative_to.as_ref().map(|base| json::string(&base.written()));
        let base = base.map(|base| format!(r#""relative_to": {base},"#)).unwrap_or_default();
        let text =
            format!(r#"{{ "version": "1", "default": "allow", {base} "all_tools": {} }}"#, block("{", &rules, "}"));
        let Ok(trial) = crate::parse(text.as_bytes()) else { return true };
        let is_any_lost = used.count(Fared::Declined) > used.declined.len() as u64;
        let counts = |declined: &&Declined| among == Among::All || !self.would_run(self.current, name, declined);
        is_any_lost && (among == Among::All || self.current.control(name).control == Control::Ask)
            || used.declined.iter().filter(counts).any(|declined| self.would_run(&trial.policy, name, declined))
    }

    fn would_run(&self, policy: &Policy, name: &str, declined: &Declined) -> bool {
        let call = Call::new(name, &declined.arguments);
        let place = Place { project: &declined.project, home: declined.home.as_deref() };
        let facts = Facts {
            now: 0,
            owners: Owners { session: "", grant: "", policy: "", server: "" },
            counters: &Counters::default(),
            place,
            resolved: &(self.resolve)(policy.paths(&call, place)),
            findings: &[],
            reading: &Default::default(),
            about: Default::default(),
            stage: Stage::First,
        };
        matches!(policy.decide(&call, &facts), Decision::Allow { .. })
    }

    /// The current restrictions that no call which ran would have broken.
    fn kept_entries(&self, rules: Option<&Rules>, written: Option<&Node>) -> Vec<String> {
        let kept = |list: List| {
            let entries = list.of(rules?).iter().zip(written?.get(list.name())?.items());
            let entries = entries.filter(|(entry, _)| entry.is_stateless() && !self.broken.contains(&entry.id));
            let entries: Vec<_> = entries.map(|(_, node)| node.to_json()).collect();
            let open = comment("Kept from the policy in force.") + &format!(r#""{}": ["#, list.name());
            (!entries.is_empty()).then(|| block(&open, &entries, "]"))
        };
        [List::Require, List::DenyIf, List::AskIf].into_iter().filter_map(kept).collect()
    }

    fn kept_limits(&self, rules: Option<&Rules>, written: Option<&Node>) -> Vec<String> {
        let fit = rules.is_some_and(|rules| rules.limits.iter().all(|limit| !self.broken.contains(&limit.id)));
        let kept = |key| {
            let limits = written.filter(|_| fit)?.get(key)?.to_json();
            (limits != "[]").then(|| comment("Kept from the policy in force.") + &format!(r#""{key}": {limits}"#))
        };
        ["rate_limit", "limits"].into_iter().filter_map(kept).collect()
    }
}

impl Predicate {
    /// The draft has other counters, so an entry that reads one cannot move to it.
    fn is_stateless(&self) -> bool {
        self.conditions.iter().all(|condition| condition.subject.counter().is_none())
    }
}
