//! A tool's whole rule in plain sentences, for the app and the command line alike. Names and values stand in backticks.

use crate::compile::compiler::Compiler;
use crate::control::Control;
use crate::counters::Window;
use crate::diagnostic::{Report, clip, visible};
use crate::entries::List;
use crate::model::{Condition, Derived, Limit, Policy, Predicate, Rules, Scope};
use crate::number::{UNIT, decimal};
use crate::read::json;
use crate::typed::any_case_text;

const MAX_ITEMS: usize = 8;
const MAX_LENGTH: usize = 120;
const MAX_ENTRIES: usize = 20;
const ABSOLUTE_PATH: &str = "^([/~]|[A-Za-z]+:)";

/// One sentence of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    pub kind: ClauseKind,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    Entry(List),
    /// `terms` is given for the limit whose number and window the control shows, and holds the rest of its sentence.
    Limit {
        terms: Option<String>,
    },
    /// What happens to every call that no earlier sentence has decided. It comes last.
    Otherwise,
}

impl Policy {
    /// What decides the tool's calls, in the order in which it is judged: the first sentence that fits a call holds.
    /// Guards and observe mode are not the tool's own, and are left to the caller.
    pub fn clauses(&self, tool: &str) -> Vec<Clause> {
        let (own, control) = (self.tools.get(tool), self.control(tool).control);
        let otherwise = |text: &str| Clause { kind: ClauseKind::Otherwise, text: text.into() };
        match &control {
            Control::Hide => return vec![otherwise("The tool is hidden, and every call fails")],
            Control::Deny { .. } => return vec![otherwise("Every call is denied")],
            _ => {}
        }
        let prefix = |rules: &Rules| if std::ptr::eq(rules, &self.all_tools) { "All tools: " } else { "" };
        let entries = |list: List, counts: &dyn Fn(&Rules) -> bool| {
            let all = self.rules_for(tool).filter(|rules| counts(rules));
            let all = all.flat_map(|rules| list.of(rules).iter().map(move |entry| (rules, entry)));
            let mut texts: Vec<_> = all
                .clone()
                .take(MAX_ENTRIES)
                .map(|(rules, entry)| format!("{}{}", prefix(rules), entry.sentence(list)))
                .collect();
            texts.dedup();
            let more = all.count().saturating_sub(MAX_ENTRIES);
            texts.extend((more > 0).then(|| format!("{} {more} more conditions say so", lead(list))));
            texts.into_iter().map(move |text| Clause { kind: ClauseKind::Entry(list), text })
        };
        let limits = |asks: bool| {
            let all = self.rules_for(tool).flat_map(|rules| rules.limits.iter().map(move |limit| (rules, limit)));
            let shown = own.and_then(|own| own.limits.first()).filter(|_| matches!(control, Control::Limit { .. }));
            all.filter(move |(_, limit)| limit.counter.asks == asks).map(move |(rules, limit)| {
                let terms = shown.is_some_and(|shown| std::ptr::eq(shown, limit)).then(|| limit.terms());
                let prefix = if prefix(rules).is_empty() { "" } else { "All tools together: " };
                Clause { kind: ClauseKind::Limit { terms }, text: format!("{prefix}{}", limit.sentence()) }
            })
        };
        let mut clauses: Vec<_> = entries(List::Require, &|_| true).chain(entries(List::DenyIf, &|_| true)).collect();
        clauses.extend(limits(false).chain(limits(true)).chain(entries(List::AskIf, &|_| true)));
        if control == Control::Ask {
            let lifts = |rules: &Rules| {
                rules.allow_if.first().is_some_and(|first| self.exceptions(own).any(|entry| std::ptr::eq(entry, first)))
            };
            clauses.extend(entries(List::AllowIf, &lifts));
        }
        clauses.push(otherwise(match (control == Control::Ask, clauses.is_empty()) {
            (true, true) => "Every call asks you first",
            (true, false) => "Other calls ask you first",
            (false, true) => "Every call runs",
            (false, false) => "Other calls run",
        }));
        clauses
    }

    /// The conditions and the limits that are written for this tool, also while no call of it can run.
    pub fn written_for(&self, tool: &str) -> (Vec<String>, Vec<String>) {
        let Some(own) = self.tools.get(tool) else { return Default::default() };
        let entries = List::ALL.into_iter().flat_map(|list| list.of(own).iter().map(move |entry| (list, entry)));
        let entries = entries.filter(|(_, entry)| !entry.conditions.is_empty());
        let mut conditions: Vec<_> = entries.map(|(list, entry)| entry.sentence(list)).collect();
        conditions.dedup();
        (conditions, own.limits.iter().map(Limit::sentence).collect())
    }
}

/// A JSON list of conditions as the end of a sentence: "`path` is inside the project". Nothing if it has a mistake.
pub fn conditions_in_words(list: &str) -> Option<String> {
    let mut report = Report::default();
    let list = json::read(list, &mut report)?;
    let mut compiler = Compiler::new(&mut report);
    let conditions: Option<Vec<_>> = list.items().iter().map(|node| compiler.condition(node)).collect();
    Some(joined(&conditions?.iter().collect::<Vec<_>>(), true))
}

fn lead(list: List) -> &'static str {
    ["Denied unless", "Denied if", "Asks if", "Runs without asking if"][list as usize]
}

fn code(text: &str) -> String {
    let shown = visible(&clip(text, MAX_LENGTH)).replace('`', "\\u{60}");
    format!("`{}`", if shown.is_empty() { "\"\"" } else { &shown })
}

fn either(mut items: impl Iterator<Item = String>) -> String {
    let mut named: Vec<_> = items.by_ref().take(MAX_ITEMS).collect();
    named.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("{more} more")));
    if named.is_empty() { "one of an empty list".into() } else { named.join(" or ") }
}

/// `**/{a,b}` is `a` and `b`, since a bare name matches in any folder.
fn each_choice(glob: String) -> Vec<String> {
    let parts =
        glob.strip_prefix("**/{").and_then(|rest| rest.split_once('}')).filter(|(list, _)| !list.contains(['{', '/']));
    match parts {
        Some((list, "")) => list.split(',').map(Into::into).collect(),
        Some((list, end)) => list.split(',').map(|name| format!("**/{name}{end}")).collect(),
        None => vec![glob],
    }
}

fn joined(conditions: &[&Condition], permits: bool) -> String {
    let mut previous = None;
    let part = |condition: &&Condition| {
        let is_same = previous.replace(condition.subject.written.clone()).as_ref() == Some(&condition.subject.written);
        // Two conditions on a list may be met by different items.
        if is_same && !condition.subject.written.contains(".*") && condition.subject.derived.is_none() {
            condition.claim(permits)
        } else {
            condition.in_a_sentence(permits)
        }
    };
    conditions.iter().map(part).collect::<Vec<_>>().join(" and ")
}

impl Predicate {
    pub(crate) fn sentence(&self, list: List) -> String {
        let permits = matches!(list, List::Require | List::AllowIf);
        let conditions: Vec<_> = self.conditions.iter().collect();
        if conditions.is_empty() {
            return if list == List::AskIf { "Always asks" } else { "Always denied" }.into();
        }
        let is_of_arguments = conditions.iter().any(|condition| condition.subject.argument().is_some());
        let is_of_effects = conditions
            .iter()
            .any(|condition| condition.subject.is_effect() && condition.subject.written.ends_with('*'));
        let doubt = match list {
            List::DenyIf if is_of_arguments && is_of_effects => {
                ", or if an argument cannot be judged; asks if an effect cannot"
            }
            List::Require | List::DenyIf if is_of_effects => "; asks if that is known only when it runs",
            List::DenyIf | List::AskIf if is_of_arguments || is_of_effects => ", or if that cannot be judged",
            _ => "",
        };
        format!("{} {}{doubt}", lead(list), joined(&conditions, permits))
    }
}

impl Condition {
    pub(crate) fn in_a_sentence(&self, permits: bool) -> String {
        let Some(derived) = self.subject.derived else {
            return format!("{} {}", self.subject_in_words(permits), self.claim(permits));
        };
        let (noun, verb) = match derived {
            Derived::Reads => ("file", "reads"),
            Derived::Writes => ("file", "changes"),
            Derived::Paths => ("file", "touches"),
            Derived::Hosts => ("host", "reaches"),
            Derived::Commands => ("command", "runs"),
            Derived::OnlyReads => {
                let is_wanted =
                    self.values.iter().any(|value| value.contains("true")) == matches!(self.op, "eq" | "in");
                return if is_wanted { "the call only reads" } else { "the call may change something" }.into();
            }
            Derived::Command => return format!("the server's command {}", self.claim(permits)),
            Derived::Url => return format!("the server's URL {}", self.claim(permits)),
            Derived::Server | Derived::Client | Derived::Project | Derived::Category => {
                return format!("the {} {}", self.subject.written.trim_start_matches("call."), self.claim(permits));
            }
        };
        match self.op {
            "exists" => format!("it {verb} {} {noun}", if self.values == ["true"] { "a" } else { "no" }),
            "command_is" => format!("it {}", self.claim(permits)),
            _ => {
                let claim = self.claim(permits).replacen("is given and ", "", 1).replacen("is on ", "is ", 1);
                format!("{} {noun} that it {verb} {claim}", if permits { "each" } else { "a" })
            }
        }
    }

    fn subject_in_words(&self, permits: bool) -> String {
        let name = self.subject.name();
        match self.subject.counter() {
            Some(counter) => format!("the count {}", code(counter)),
            None if !name.contains(".*") => code(name),
            None => format!(
                "{} of {}",
                if permits { "each" } else { "one" },
                code(&name.trim_end_matches(".*").replace(".*", "[]"))
            ),
        }
    }

    fn any_case_text(&self) -> Option<String> {
        any_case_text(self.op, self.values.first()?)
    }

    /// For a question or a refusal, where the value as it is written would tell a person nothing.
    pub(crate) fn in_plain_words(&self) -> Option<String> {
        match self.op {
            "path_within" if self.values == [r#""${project}""#] => Some("is inside the project".into()),
            _ => self
                .any_case_text()
                .map(|text| format!("contains {} in any case", code(&text)))
                .or_else(|| self.pattern_in_words()),
        }
    }

    /// For a pattern that would say little as it is written.
    fn pattern_in_words(&self) -> Option<String> {
        let pattern: String = serde_json::from_str(self.values.first().filter(|_| self.op == "regex")?).ok()?;
        if pattern == ABSOLUTE_PATH {
            return Some("is an absolute path".into());
        }
        // One that is too long to show is mostly a list of names.
        let list = pattern.split(['(', ')']).max_by_key(|group| group.len()).filter(|list| list.len() > MAX_LENGTH)?;
        let list = list.replace("[.]", ".").replace("\\.", ".").replace("[^/]*", "*");
        (list.contains('|') && !list.contains(['[', '\\', '{', '+', '?']))
            .then(|| format!("matches a pattern for {}", either(list.split('|').map(code))))
    }

    fn hosts(&self) -> String {
        let hosts: Vec<String> = self.values.iter().filter_map(|json| serde_json::from_str(json).ok()).collect();
        let is_listed = |host: &str| self.values.binary_search(&json::string(host)).is_ok();
        let site = |host: &String| match host.strip_prefix("*.") {
            Some(domain) => (!is_listed(domain)).then(|| format!("a subdomain of {}", code(domain))),
            None if is_listed(&format!("*.{host}")) => Some(format!("{} or its subdomains", code(host))),
            None => Some(format!("{} itself", code(host))),
        };
        either(hosts.iter().filter_map(site))
    }

    fn claim(&self, permits: bool) -> String {
        // A missing argument meets no operator, not even these.
        let given = if self.subject.counter().is_some() { "" } else { "is given and " };
        let verb = match self.op {
            "regex" if self.in_plain_words().is_some() => return self.in_plain_words().unwrap_or_default(),
            "contains"
                if self.values.iter().any(|value| value.starts_with('"') && value.contains(char::is_alphabetic)) =>
            {
                "contains, in exactly this case,"
            }
            "path_matches" => {
                let globs = self.values.iter().filter_map(|json| serde_json::from_str::<String>(json).ok());
                return format!("is named like {}", either(globs.flat_map(each_choice).map(|glob| code(&glob))));
            }
            "host_in" => return format!("is on {}", self.hosts()),
            "exists" if self.values == ["true"] => return "is given".into(),
            "exists" => return "is missing".into(),
            "eq" | "in" => "is",
            "neq" | "not_in" => &format!("{given}is not"),
            "lt" => "is less than",
            "lte" => "is at most",
            "gt" => "is more than",
            "gte" => "is at least",
            "regex" => "matches the pattern",
            "path_within" => "is inside",
            "sql_is" if permits => "is SQL that only",
            "sql_is" => "is SQL that",
            "command_is" if permits => "runs only commands that start with",
            "command_is" => "runs",
            op => op,
        };
        let item = |json: &String| match (self.op, serde_json::from_str::<String>(json).as_deref().unwrap_or(json)) {
            ("path_within", "${project}") => "the project".to_owned(),
            ("sql_is", "read") => "reads".to_owned(),
            ("sql_is", "write") => "changes rows".to_owned(),
            ("sql_is", "schema") => "changes tables".to_owned(),
            (_, text) => code(text),
        };
        format!("{verb} {}", either(self.values.iter().map(item)))
    }
}

impl Limit {
    fn sentence(&self) -> String {
        let max = decimal(self.max);
        let (most, counting) = match &self.increment_from {
            Some(subject) => {
                (format!("{max} of {}", code(subject.name())), "; a call without that amount is denied".into())
            }
            None if self.increment != UNIT => (max, format!("; a call counts {}", decimal(self.increment))),
            None => (format!("{max} {}", if self.max == UNIT { "call" } else { "calls" }), String::new()),
        };
        format!("At most {most} per {} {}{counting}", period(self.counter.window.seconds()), self.terms())
    }

    fn terms(&self) -> String {
        let clock = if matches!(self.counter.window, Window::Calendar(_)) { "of the UTC clock " } else { "" };
        let scope = match self.counter.scope {
            Scope::Session => "for each connection",
            Scope::Grant => "for each client",
            Scope::Policy => "for all who use this policy",
            Scope::Server => "for all clients together",
            Scope::Global => "across all servers",
            Scope::Team => "for the whole team",
        };
        let shared =
            if self.shared { format!(", on the shared count {}", code(&self.counter.name)) } else { String::new() };
        format!("{clock}{scope}{shared}, then {}", if self.counter.asks { "asks you" } else { "denied" })
    }
}

fn period(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds.is_multiple_of(*size)).unwrap_or((1, "second"));
    if seconds == size { unit.to_owned() } else { format!("{} {unit}s", seconds / size) }
}
