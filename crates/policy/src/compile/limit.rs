//! `limits` and `rate_limit`, and which of them share a counter.

use std::collections::HashMap;

use super::compiler::{ALL_TOOLS_OWNER, Compiler, Ids, segment};
use crate::counters::Window;
use crate::diagnostic::{Report, quoted, suggest};
use crate::model::{CounterName, Limit, Policy, Rules, Scope};
use crate::number::UNIT;
use crate::read::{Member, Node, Value};

pub(crate) const LIMIT_KEYS: &[&str] =
    &["counter", "window", "max", "scope", "increment", "increment_from", "exceeded", "on_deny", "reason"];
pub(crate) const RATE_LIMIT_KEYS: &[&str] = &["max", "window", "scope", "exceeded", "on_deny", "reason"];

/// Ten years.
const MAX_WINDOW_SECONDS: u64 = 315_360_000;

/// The counter of a `rate_limit`, named as Intercept names it.
pub(crate) fn rate_counter(tool: Option<&str>, window: Window) -> String {
    format!("{}._rate_{}", tool.unwrap_or(ALL_TOOLS_OWNER), window.name())
}

impl Compiler<'_> {
    pub(super) fn limits(&mut self, rules: &Node, rules_id: &str, tool: Option<&str>) -> Vec<Limit> {
        let (mut limits, mut ids) = (Vec::new(), Ids::default());
        if let Some(node) = rules.get("rate_limit").and_then(|node| self.long_rate_limit(node))
            && let Some(limit) = self.limit(&node, Scope::Session, |window| Some(rate_counter(tool, window)))
        {
            limits.push(Limit { id: format!("{rules_id}/rate_limit"), is_rate_limit: true, ..limit });
        }
        for node in self.list_at(rules, "limits") {
            if self.object(node, "a limit", LIMIT_KEYS).is_none() {
                continue;
            }
            let counter = self.required(node, "counter", r#"name it, as in "counter": "daily_spend""#);
            let name = counter.and_then(|counter| self.counter_name(counter));
            // PolicyLayer refuses this and Intercept takes it; a converted policy is told by its counters' names.
            if let Some(from) = node.member("increment_from")
                && tool.is_none()
                && name.is_some_and(|name| !name.starts_with("_global."))
            {
                let help = "move the limit to the tools that have the argument; tools that name one counter share it";
                self.report.error(&from.key_span, "`increment_from` cannot be used under `all_tools`", help);
            }
            let Some(limit) = self.limit(node, Scope::Grant, |_| name.map(str::to_owned)) else { continue };
            let id = format!("{rules_id}/limits/{}-per-{}", segment(&limit.counter.name), limit.counter.window.name());
            limits.push(Limit { id: ids.unique(id), ..limit });
        }
        limits
    }

    pub fn counter_name<'n>(&mut self, node: &'n Node) -> Option<&'n str> {
        let name = self.text(node, "`counter`")?;
        if name.trim().is_empty() {
            self.report.error(&node.span, "`counter` is blank", "give it a name");
        }
        Some(name)
    }

    /// A `rate_limit` as an object, even if it was written `30/hour`.
    pub fn long_rate_limit(&mut self, node: &Node) -> Option<Node> {
        let Some(text) = node.text() else {
            return self.object(node, "`rate_limit`", RATE_LIMIT_KEYS).map(|()| node.clone());
        };
        let parts =
            text.split_once('/').and_then(|(max, window)| Some((max.trim().parse::<u64>().ok()?, window.trim())));
        let Some((max, window)) =
            parts.filter(|(max, window)| *max > 0 && Window::NAMED.iter().any(|(name, _)| name == window))
        else {
            let help = "write a positive whole number and a window: `30/minute`, `30/hour` or `30/day`";
            self.report.error(&node.span, format!("invalid `rate_limit` {}", quoted(text)), help);
            return None;
        };
        let members = [
            ("max", Value::Number(max.to_string())),
            ("window", Value::Text(window.into())),
            ("scope", Value::Text("grant".into())),
        ];
        Some(Node::new(
            &node.span,
            Value::Map(members.map(|(key, value)| Member::new(key, Node::new(&node.span, value))).into()),
        ))
    }

    fn limit(&mut self, node: &Node, scope: Scope, name: impl FnOnce(Window) -> Option<String>) -> Option<Limit> {
        let window = self.window(node);
        let increment_from = node.get("increment_from").and_then(|from| self.subject(from, "increment_from"));
        let increment = node.get("increment").map_or(Some(UNIT), |step| self.units(step, "increment", UNIT));
        let max = self.required(node, "max", r#"say how much is allowed in a window, as in "max": 10"#);
        // An amount, unlike a number of calls, may be capped below 1.
        let least = if node.get("increment_from").is_some() { 1 } else { UNIT };
        let units = max.and_then(|max| self.units(max, "max", least));
        if let Some(max) = max.filter(|_| node.get("counter").is_none() && units.is_some_and(|units| units % UNIT != 0))
        {
            self.report.error(&max.span, "`max` must be a whole number of calls", "drop the fraction");
        }
        let scope = self.word_at(node, "scope", &Scope::NAMED).unwrap_or(scope);
        let asks = self.word_at(node, "exceeded", &[("deny", false), ("ask", true)]).unwrap_or(false);
        if scope == Scope::Team {
            self.check_shared(node, asks);
        }
        let message = self.message(node);
        Some(Limit {
            id: String::new(),
            span: node.span.clone(),
            counter: CounterName::new(name(window?)?, window?, scope, asks, self.is_baseline),
            // A limit with a reported mistake still declares its counter, so that no second error follows.
            max: units.unwrap_or(UNIT),
            increment: increment.unwrap_or(UNIT),
            increment_from,
            message,
            is_rate_limit: false,
            shared: false,
        })
    }

    fn check_shared(&mut self, limit: &Node, asks: bool) {
        let at = |key| &limit.get(key).unwrap_or(limit).span;
        if !self.is_baseline {
            let help = "use `global` to count across the servers of this machine";
            self.report.error(at("scope"), "only a team's baseline can have the scope `team`", help);
        } else if !self.has_redis {
            let help = r#"add "redis": "rediss://HOST:PORT" under `team`"#;
            self.report.error(at("scope"), "the scope `team` needs a Redis to count in", help);
        } else if asks {
            let help = "remove it, since one member's yes would refill the limit for all";
            self.report.error(at("exceeded"), "a limit of the scope `team` cannot ask", help);
        }
    }

    fn units(&mut self, node: &Node, key: &str, least: i128) -> Option<i128> {
        let units = self.number(node, &format!("`{key}`"))?.units().filter(|(units, exact)| *exact && *units >= least);
        if units.is_none() {
            let floor = if least == UNIT { "at least 1" } else { "more than 0" };
            let message = format!("`{key}` must be {floor} and at most 1e24, with up to 12 decimal places");
            self.report.error(&node.span, message, r#"to refuse every call, write "action": "deny""#);
        }
        units.map(|(units, _)| units)
    }

    pub fn window(&mut self, limit: &Node) -> Option<Window> {
        const HELP: &str = "write `minute`, `hour`, `day`, or a whole number of seconds without quotes";
        let node = limit.get("window").or_else(|| self.required(limit, "window", HELP))?;
        let window = match &node.value {
            Value::Text(text) => Window::NAMED.iter().find(|(name, _)| name == text).map(|(_, window)| *window),
            Value::Number(text) => {
                let seconds =
                    text.parse::<f64>().ok().filter(|seconds| seconds.fract() == 0.0).map(|seconds| seconds as u64);
                seconds.filter(|seconds| (1..=MAX_WINDOW_SECONDS).contains(seconds)).map(Window::Sliding)
            }
            _ => None,
        };
        if window.is_none() {
            let help = node.text().and_then(|text| suggest(text, Window::NAMED.map(|(name, _)| name)));
            let message = format!("invalid `window` {}", quoted(node.text().unwrap_or(&node.to_json())));
            self.report.error(&node.span, message, help.unwrap_or_else(|| format!("{HELP}, up to ten years")));
        }
        window
    }
}

/// Ties each `state.` condition to its counter, and marks the limits whose counter has other users.
pub(super) fn connect_counters(policy: &mut Policy, report: &mut Report) {
    let mut all: Vec<&Rules> = policy.tools.values().chain([&policy.all_tools]).collect();
    all.sort_by_key(|rules| rules.span.start);
    let mut users: HashMap<String, usize> = HashMap::new();
    let mut declared: HashMap<&str, Vec<&CounterName>> = HashMap::new();
    for limit in all.iter().flat_map(|rules| &rules.limits) {
        let counter = &limit.counter;
        *users.entry(counter.name.clone()).or_default() += 1;
        let namesakes = declared.entry(&counter.name).or_default();
        if namesakes
            .iter()
            .any(|other| (other.window, other.scope) == (counter.window, counter.scope) && other.asks != counter.asks)
        {
            let message = format!("the counter {} has one limit that asks and one that refuses", quoted(&counter.name));
            report.error(&limit.span, message, "a yes would refill both, so give each a counter of its own");
        }
        if !namesakes.contains(&counter) {
            namesakes.push(counter);
        }
    }
    for subject in all.iter().flat_map(|rules| rules.conditions()).map(|condition| &condition.subject) {
        let Some(name) = subject.counter().filter(|_| report.takes_errors()) else { continue };
        *users.entry(name.to_owned()).or_default() += 1;
        match declared.get(name).map(Vec::as_slice) {
            Some([counter]) if counter.scope == Scope::Team => {
                let message = format!("a condition cannot read {}, which is counted in Redis", quoted(name));
                report.error(&subject.span, message, "use a limit, or a counter of another scope");
            }
            Some([counter]) => drop(policy.state.insert(name.to_owned(), (*counter).clone())),
            Some(_) => {
                let message = format!("several counters are named {}, with different windows or scopes", quoted(name));
                report.error(&subject.span, message, "give each a name of its own");
            }
            None => {
                let help = suggest(name, declared.keys().copied()).unwrap_or("declare it in a limit".into());
                report.error(&subject.span, format!("the state counter {} is undeclared", quoted(name)), help);
            }
        }
    }
    for limit in policy.tools.values_mut().flat_map(|rules| &mut rules.limits) {
        limit.shared = users.get(&limit.counter.name).is_some_and(|count| *count > 1);
    }
}
