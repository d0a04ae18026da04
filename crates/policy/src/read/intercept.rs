//! Intercept's YAML and the short form, rewritten into the shape of the JSON dialect. The nodes
//! keep their spans, so mistakes still point into the YAML, and printing the result converts it.

use std::collections::{HashMap, HashSet};

use super::tree::{Comment, Member, Node, Span, Value};
use crate::call::{Found, Raw};
use crate::caller::{Place, Resolved};
use crate::compile::TOOL_KEYS;
use crate::compile::compiler::{ALL_TOOLS_OWNER, Compiler};
use crate::compile::limit::rate_counter;
use crate::diagnostic::{Report, quoted};
use crate::number::{Number, UNIT, decimal};
use crate::operators::path::Files;
use crate::operators::{Need, Verdict};

const RULE_KEYS: &[&str] = &["name", "action", "conditions", "on_deny", "reason", "rate_limit", "state"];
const STATE_KEYS: &[&str] = &["counter", "window", "increment", "increment_from", "scope", "exceeded"];

#[derive(Clone, Copy, PartialEq)]
enum Act {
    Evaluate,
    Allow,
    Deny,
    Ask,
}

const ACTS: [(&str, Act); 5] = [
    ("evaluate", Act::Evaluate),
    ("allow", Act::Allow),
    ("deny", Act::Deny),
    ("require_approval", Act::Ask),
    ("ask", Act::Ask),
];

fn tools(root: &Node) -> &[Member] {
    root.get("tools").map_or(&[], Node::members)
}

pub(super) fn has_rules(root: &Node) -> bool {
    tools(root).iter().any(|tool| tool.node.get("rules").is_some())
}

pub(super) fn lower(root: Node, comments: &mut Vec<Comment>, report: &mut Report) -> Node {
    if !matches!(root.value, Value::Map(_)) {
        return root;
    }
    let mut lowering = Lowering { compiler: Compiler::new(report), comments, idle: idle_counters(&root) };
    let start = root.span.start..root.span.start;
    let mut members = Vec::new();
    // The short form has no version; but then a file without rules is more likely cut short.
    if root.get("version").is_none() && has_rules(&root) {
        members.push(Member::new("version", text(&start, "1")));
    }
    // Tools without `rules` are the JSON dialect in YAML's syntax, and that has no default `default`.
    if root.get("default").is_none()
        && (has_rules(&root) || tools(&root).iter().all(|tool| tool.node.members().is_empty()))
    {
        members.push(Member::new("default", text(&start, "allow")));
    }
    for member in root.members() {
        let node = match (member.key.as_str(), &member.node.value) {
            ("hide" | "tools" | "description", Value::Null) => continue,
            ("version", _) => {
                members.insert(0, Member { node: as_text(&member.node), ..member.clone() });
                continue;
            }
            ("description", _) => as_text(&member.node),
            ("hide", Value::List(names)) => {
                Node::new(&member.node.span, Value::List(names.iter().map(as_text).collect()))
            }
            ("tools", Value::Map(tools)) => {
                let mut lowered = Vec::new();
                for tool in tools {
                    let name = Some(tool.key.as_str()).filter(|name| *name != "*");
                    let node = lowering.tool(&tool.node, name);
                    let (key, list) =
                        if name.is_some() { (&*tool.key, &mut lowered) } else { ("all_tools", &mut members) };
                    list.push(Member { key: key.to_owned(), key_span: tool.key_span.clone(), node });
                }
                Node::new(&member.node.span, Value::Map(lowered))
            }
            _ => member.node.clone(),
        };
        members.push(Member { key: member.key.clone(), key_span: member.key_span.clone(), node });
    }
    if root.get("all_tools").is_some()
        && let Some(star) = root.get("tools").and_then(|tools| tools.member("*"))
    {
        report.error(&star.key_span, "`*` and `all_tools` mean the same", "keep one of them");
    }
    Node::new(&root.span, Value::Map(members))
}

fn text(span: &Span, text: &str) -> Node {
    Node::new(span, Value::Text(text.to_owned()))
}

/// Go reads any scalar into a field that holds text.
fn as_text(node: &Node) -> Node {
    match node.value {
        Value::Number(_) | Value::Bool(_) => text(&node.span, &node.to_json()),
        _ => node.clone(),
    }
}

/// A rule's `state`: its counter's full name, and which condition caps it at what.
struct State {
    name: String,
    cap: Option<(usize, i128)>,
    /// Whether any call fits under the cap. If none does, the counter stays at zero.
    advances: bool,
}

fn state(rule: &Node, tool: Option<&str>) -> Option<State> {
    let node = rule.get("state")?;
    let name = format!("{}.{}", tool.unwrap_or(ALL_TOOLS_OWNER), as_text(node.get("counter")?).text()?);
    let conditions = rule.get("conditions").map_or(&[][..], Node::items);
    let cap = conditions.iter().enumerate().find_map(|(index, condition)| {
        let less = match condition.get("op")?.text()? {
            "lte" => 0,
            "lt" => UNIT,
            _ => return None,
        };
        condition.get("path")?.text()?.strip_prefix("state.").filter(|counter| *counter == name)?;
        let bound = Number::parse(&condition.get("value")?.to_json())?;
        let units = match bound.units() {
            Some((units, exact)) => units - i128::from(!exact),
            None if bound.float > 0.0 => crate::number::MAX_UNITS,
            None => 0,
        };
        Some((index, units - less))
    });
    let least = if node.get("increment_from").is_some() { 1 } else { UNIT };
    Some(State { name, cap, advances: cap.is_some_and(|(_, cap)| cap >= least) })
}

/// The paths of the counters that are declared but stay at zero.
fn idle_counters(root: &Node) -> HashSet<String> {
    let mut advances = HashMap::new();
    for tool in tools(root) {
        let name = Some(tool.key.as_str()).filter(|name| *name != "*");
        for state in tool.node.get("rules").map_or(&[][..], Node::items).iter().filter_map(|rule| state(rule, name)) {
            *advances.entry(format!("state.{}", state.name)).or_insert(false) |= state.advances;
        }
    }
    advances.into_iter().filter(|(_, advances)| !advances).map(|(path, _)| path).collect()
}

struct Lowering<'a> {
    compiler: Compiler<'a>,
    comments: &'a mut Vec<Comment>,
    idle: HashSet<String>,
}

/// The JSON members of one tool, as they are gathered.
#[derive(Default)]
struct Gathered {
    members: Vec<Member>,
    counters: HashSet<String>,
}

impl Gathered {
    fn has(&self, key: &str) -> bool {
        self.members.iter().any(|member| member.key == key)
    }

    fn push(&mut self, key: &str, item: Node) {
        match self.members.iter_mut().find(|member| member.key == key).map(|member| &mut member.node.value) {
            Some(Value::List(items)) => items.push(item),
            _ => self.members.push(Member::new(key, Node::new(&item.span.clone(), Value::List(vec![item])))),
        }
    }
}

impl Lowering<'_> {
    fn tool(&mut self, node: &Node, tool: Option<&str>) -> Node {
        let mut gathered = Gathered::default();
        match (node.get("rules"), &node.value) {
            (None, Value::Null) => {}
            (None, Value::Map(members)) if !members.iter().any(|member| TOOL_KEYS.contains(&member.key.as_str())) => {
                self.compiler.object(node, "a tool", &[&["rules"], TOOL_KEYS].concat());
            }
            (None, _) => return node.clone(),
            (Some(rules), _) => {
                self.compiler.object(node, "a tool that has `rules`", &["rules"]);
                if !matches!(rules.value, Value::Null) {
                    for rule in self.compiler.list(rules, "`rules`").unwrap_or_default() {
                        self.rule(rule, tool, &mut gathered);
                    }
                }
            }
        }
        Node::new(&node.span, Value::Map(gathered.members))
    }

    fn rule(&mut self, rule: &Node, tool: Option<&str>, out: &mut Gathered) -> Option<()> {
        self.compiler.object(rule, "a rule", RULE_KEYS)?;
        // To Go, a key without a value is no key.
        let given = rule.members().iter().filter(|member| !matches!(member.node.value, Value::Null));
        let rule = &Node::new(&rule.span, Value::Map(given.cloned().collect()));
        if let Some(name) = rule.get("name").map(as_text) {
            let text = self.compiler.text(&name, "`name`").unwrap_or_default();
            self.comments.push(Comment { span: name.span.clone(), text: format!(" {text}") });
        }
        let act =
            if rule.get("action").is_some() { self.compiler.word_at(rule, "action", &ACTS)? } else { Act::Evaluate };
        let message = self.compiler.message(rule).map(|message| text(&rule.span, &message));
        let mut conditions = self.compiler.list_at(rule, "conditions").to_vec();
        let refuse = |this: &mut Self, message: &str, help: &str| this.compiler.report.error(&rule.span, message, help);
        if let Some(rate_limit) = rule.get("rate_limit") {
            if !conditions.is_empty() || rule.get("state").is_some() || act == Act::Deny {
                refuse(
                    self,
                    "`rate_limit` cannot be combined with `conditions`, `state` or `deny`",
                    "give it a rule of its own",
                );
            }
            self.rate_limit(rate_limit, tool, message.as_ref(), out);
        } else if act == Act::Deny && !conditions.is_empty() {
            refuse(
                self,
                "a `deny` rule takes no `conditions`",
                "remove `action`, and write what a call must meet to run",
            );
        } else if act == Act::Evaluate && conditions.is_empty() {
            refuse(
                self,
                "this rule has no `conditions` to evaluate",
                "add `conditions`, a `rate_limit` or an `action`",
            );
        }
        // Whether a counter that stays at zero has already made one of the conditions false.
        let mut impossible = false;
        if let Some(node) = rule.get("state") {
            if act == Act::Ask {
                refuse(
                    self,
                    "a rule that asks cannot keep `state`",
                    "count in a rule of its own, with `exceeded: ask`",
                );
            }
            if let Some(State { cap: Some((index, _)), advances, .. }) =
                self.state(node, rule, tool, message.as_ref(), out)
            {
                // The limit is the stricter test, and can say when to retry.
                conditions.remove(index);
                impossible = !advances;
            }
        }
        conditions.retain(|condition| {
            let held = self.holds_at_zero(condition);
            impossible |= held == Some(false);
            held.is_none()
        });
        let (key, message_key) = match act {
            Act::Ask if impossible => return Some(()),
            Act::Ask => ("ask_if", "reason"),
            _ if act == Act::Deny || impossible => ("deny_if", "on_deny"),
            _ if conditions.is_empty() => return Some(()),
            _ => ("require", "on_deny"),
        };
        if key == "deny_if" {
            conditions.drain(..).for_each(|condition| drop(self.compiler.condition(&condition)));
        }
        if conditions.is_empty() && !out.has("action") {
            out.members.push(Member::new("action", text(&rule.span, if act == Act::Ask { "ask" } else { "deny" })));
            out.members.extend(message.map(|message| Member::new("reason", message)));
            return Some(());
        }
        let mut entry = vec![Member::new("conditions", Node::new(&rule.span, Value::List(conditions)))];
        entry.extend(message.map(|message| Member::new(message_key, message)));
        out.push(key, Node::new(&rule.span, Value::Map(entry)));
        Some(())
    }

    /// For a condition on a counter that stays at zero, whether it holds.
    fn holds_at_zero(&mut self, node: &Node) -> Option<bool> {
        node.get("path")?.text().filter(|path| self.idle.contains(*path))?;
        let files = Files { place: Place::default(), resolved: &Resolved::new(), relative_to: None };
        let condition = self.compiler.condition(node);
        Some(condition.is_none_or(|condition| {
            condition.test.judge(Found::Value(Raw("0")), Need::All, &files, &mut Default::default()) == Verdict::Yes
        }))
    }

    fn declare(&mut self, counter: &str, span: &Span, out: &mut Gathered) {
        if !out.counters.insert(counter.to_owned()) {
            self.compiler.report.error(
                span,
                format!("duplicate counter {}", quoted(counter)),
                "keep the stricter rule",
            );
        }
    }

    fn rate_limit(
        &mut self,
        node: &Node,
        tool: Option<&str>,
        message: Option<&Node>,
        out: &mut Gathered,
    ) -> Option<()> {
        let long = self.compiler.long_rate_limit(node)?;
        let counter = rate_counter(tool, self.compiler.window(&long)?);
        self.declare(&counter, &node.span, out);
        let mut members = long.members().to_vec();
        if long.get("on_deny").or(long.get("reason")).is_none() {
            members.extend(message.map(|message| Member::new("on_deny", message.clone())));
        }
        if !out.has("rate_limit") {
            out.members.push(Member::new("rate_limit", Node::new(&node.span, Value::Map(members))));
            return Some(());
        }
        // JSON has one `rate_limit` a tool, so the others become limits on the same counters.
        members.insert(0, Member::new("counter", text(&node.span, &counter)));
        if long.get("scope").is_none() {
            members.push(Member::new("scope", text(&node.span, "session")));
        }
        out.push("limits", Node::new(&node.span, Value::Map(members)));
        Some(())
    }

    fn state(
        &mut self,
        node: &Node,
        rule: &Node,
        tool: Option<&str>,
        message: Option<&Node>,
        out: &mut Gathered,
    ) -> Option<State> {
        self.compiler.object(node, "`state`", STATE_KEYS)?;
        self.compiler.window(node);
        let counter = as_text(self.compiler.required(node, "counter", "name it, as in `counter: daily_spend`")?);
        self.compiler.counter_name(&counter)?;
        let state = state(rule, tool)?;
        self.declare(&state.name, &counter.span, out);
        let Some((_, cap)) = state.cap.filter(|_| state.advances) else {
            if let Some(from) = node.get("increment_from") {
                self.compiler.subject(from, "increment_from");
            }
            let help = format!("cap it in this rule, with `lte` and a positive value on `state.{}`", state.name);
            self.compiler.report.warn(
                &counter.span,
                format!("the counter {} never advances", quoted(&state.name)),
                help,
            );
            return Some(state);
        };
        let mut members = vec![
            Member::new("counter", text(&counter.span, &state.name)),
            Member::new("max", Node::new(&node.span, Value::Number(decimal(cap)))),
        ];
        let kept = |member: &&Member| match member.key.as_str() {
            "counter" => false,
            "increment" => member.node.to_json() != "0",
            key => STATE_KEYS.contains(&key),
        };
        members.extend(node.members().iter().filter(kept).cloned());
        members.extend(message.map(|message| Member::new("on_deny", message.clone())));
        out.push("limits", Node::new(&node.span, Value::Map(members)));
        Some(state)
    }
}
