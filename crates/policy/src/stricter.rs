//! The stricter of two policies, as a third: it refuses what either refuses, and asks where either asks.

use std::collections::BTreeSet;

use crate::diagnostic::Report;
use crate::model::{Action, Guard, GuardAction, Policy};
use crate::read::{self, Member, Node, Value, json};
use crate::{Hazard, Parsed, loosenings, parse};

/// Exceptions that are left out only make a tool ask more.
const MOST_EXCEPTIONS: usize = 64;
const WIDTH: usize = 110;

/// A policy under which no call fares better than under either. It observes only if both do. If `base` is strict enough
/// already, it comes back with its own text.
///
/// Absent if the two cannot be one file, as when they read relative paths from different folders.
pub fn stricter(base: &Parsed, other: &Parsed) -> Option<Parsed> {
    if loosenings(other, base).is_empty() {
        return parse(base.text.as_bytes()).ok();
    }
    let sides = [Side::of(other)?, Side::of(base)?];
    let [one, two] = sides.each_ref().map(|side| side.policy);
    let mut root = vec![("version", text("1"))];
    root.extend((one.observes && two.observes).then(|| ("mode", text("observe"))));
    let default = sides.iter().map(Side::default).max_by_key(|action| *action as u8)?;
    root.push(("default", text(default.name())));

    let folders = distinct(sides.iter().filter_map(|side| side.root.get("relative_to")));
    if folders.len() > 1 {
        return None;
    }
    let has_folder = !folders.is_empty();
    root.extend(folders.into_iter().map(|folder| ("relative_to", folder)));

    let guard = |guard: Guard| {
        let action = std::cmp::max_by_key(one.guard(guard), two.guard(guard), |action| *action as u8);
        (guard.name(), text(action.name()))
    };
    root.push(("guards", map(Guard::ALL.map(guard))));
    // A hazard that is left unnamed asks, unless the user has said otherwise for all servers.
    let hazard = |hazard: Hazard| {
        let named = [one, two].map(|policy| policy.hazard(hazard));
        let action = named.into_iter().flatten().max_by_key(|action| *action as u8)?;
        let is_allowance = matches!(action, GuardAction::Off | GuardAction::Log) && named.contains(&None);
        (!is_allowance).then(|| (hazard.name(), text(action.name())))
    };
    let hazards: Vec<_> = Hazard::ALL.into_iter().filter_map(hazard).collect();
    root.extend((!hazards.is_empty()).then(|| ("hazards", map(hazards))));
    for ((key, first), second) in ["resources", "prompts", "sampling"].into_iter().zip(one.features).zip(two.features) {
        let action = std::cmp::max_by_key(first, second, |action| *action as u8);
        root.extend((action != Action::Allow).then(|| (key, text(action.name()))));
    }
    root.extend(listed("hide", distinct(sides.iter().flat_map(|side| items(Some(&side.root), "hide")))));

    let mut general = restrictions(sides.each_ref().map(|side| side.root.get("all_tools")), "all_tools");
    if one.all_tools.action == Some(Action::Deny) || two.all_tools.action == Some(Action::Deny) {
        general.insert(0, ("action", text("deny")));
    }
    root.extend((!general.is_empty()).then(|| ("all_tools", map(general))));

    let names: BTreeSet<&str> = one.tools.keys().chain(two.tools.keys()).map(String::as_str).collect();
    root.push(("tools", map(names.into_iter().map(|name| (name, tool(&sides, name, has_folder))))));
    parse(format!("{}\n", layout(&map(root), 0)).as_bytes()).ok()
}

/// One of the two policies, compiled and as it was written.
struct Side<'a> {
    policy: &'a Policy,
    root: Node,
    /// The written rules of each tool, since a lookup in the tree takes as long as its list.
    tools: std::collections::HashMap<String, Node>,
}

impl<'a> Side<'a> {
    fn of(parsed: &'a Parsed) -> Option<Self> {
        let root = read::document(&parsed.text, &mut Report::default())?.root;
        let tools = root.get("tools").map_or(&[][..], Node::members);
        let tools = tools.iter().map(|member| (member.key.clone(), member.node.clone())).collect();
        Some(Self { policy: &parsed.policy, root, tools })
    }

    fn default(&self) -> Action {
        match self.policy.default {
            Action::Allow if self.policy.asks_first(None) => Action::Ask,
            action => action,
        }
    }

    /// If the tool asks first, the lists of conditions that lift the question.
    fn exceptions(&self, name: &str, has_folder: bool) -> Option<Vec<&[Node]>> {
        let own = self.policy.tools.get(name);
        let general = self.root.get("all_tools").filter(|_| own.is_none_or(|own| own.action != Some(Action::Ask)));
        let entries = items(self.tools.get(name), "allow_if").iter().chain(items(general, "allow_if"));
        // The other policy's folder would let a relative path pass, which this one cannot judge.
        let gains_folder = has_folder && self.root.get("relative_to").is_none();
        let is_about_path = |condition: &Node| word(condition, "op").is_some_and(|op| op.starts_with("path_"));
        let conditions = entries.map(|entry| items(Some(entry), "conditions"));
        let kept = conditions.filter(|conditions| !(gains_folder && conditions.iter().any(is_about_path)));
        self.policy.asks_first(own).then(|| kept.collect())
    }
}

fn tool(sides: &[Side; 2], name: &str, has_folder: bool) -> Node {
    let written = sides.each_ref().map(|side| side.tools.get(name));
    let with_reason = |action: &'static str| {
        let same_action = written.into_iter().flatten().filter(|rules| word(rules, "action") == Some(action));
        let reason = same_action.filter_map(|rules| rules.get("reason")).next();
        [("action", text(action))].into_iter().chain(reason.map(|reason| ("reason", reason.clone()))).collect()
    };
    let is_denied = sides.iter().any(|side| side.policy.denies(side.policy.tools.get(name)));
    let mut rules: Vec<_> = if is_denied { with_reason("deny") } else { Vec::new() };
    let exceptions = sides.iter().filter_map(|side| side.exceptions(name, has_folder)).map(owned).reduce(both);
    if let Some(exceptions) = exceptions.filter(|_| !is_denied) {
        rules = with_reason("ask");
        let entry = |conditions| map([("conditions", node(Value::List(conditions)))]);
        rules.extend(listed("allow_if", exceptions.into_iter().map(entry).collect()));
    }
    // A denied tool keeps its limits too, since a condition elsewhere may read their counters.
    rules.extend(restrictions(written, name));
    map(rules)
}

fn owned(entries: Vec<&[Node]>) -> Vec<Vec<Node>> {
    entries.into_iter().map(<[Node]>::to_vec).collect()
}

/// The entries that hold when one of each list does.
fn both(one: Vec<Vec<Node>>, other: Vec<Vec<Node>>) -> Vec<Vec<Node>> {
    let spelled = |entry: &Vec<Node>| entry.iter().map(Node::to_json).collect::<BTreeSet<_>>();
    let [in_one, in_other] = [&one, &other].map(|entries| entries.iter().map(spelled).collect::<BTreeSet<_>>());
    let (shared, only_one): (Vec<_>, Vec<_>) = one.into_iter().partition(|entry| in_other.contains(&spelled(entry)));
    let only_other: Vec<_> = other.iter().filter(|entry| !in_one.contains(&spelled(entry))).collect();
    let pairs = only_one.iter().flat_map(|first| only_other.iter().map(|second| distinct(first.iter().chain(*second))));
    shared.into_iter().chain(pairs.take(MOST_EXCEPTIONS)).collect()
}

/// The conditions and limits of both, each of which can only stop a call.
fn restrictions(written: [Option<&Node>; 2], owner: &str) -> Vec<(&'static str, Node)> {
    let all = |key| written.into_iter().flat_map(move |rules| items(rules, key));
    let mut rules: Vec<_> =
        ["require", "deny_if", "ask_if"].into_iter().filter_map(|key| listed(key, distinct(all(key)))).collect();
    let rates = written.into_iter().filter_map(|rules| rules?.get("rate_limit")).map(long_rate_limit);
    let mut rates = lowest(rates).into_iter();
    rules.extend(rates.next().map(|rate| ("rate_limit", rate)));
    // A tool has one `rate_limit`, so a second one becomes a limit with a counter of its own.
    let second = rates.map(|rate| {
        let part = |key, usual: &str| rate.get(key).map_or(usual.into(), Node::to_json).replace('"', "");
        let scope = part("scope", "session");
        let counter = format!("{owner}_calls_{}_{scope}_{}", part("window", ""), part("exceeded", "deny"));
        let rest = rate.members().iter().filter(|member| member.key != "scope");
        let rest = rest.map(|member| (member.key.as_str(), member.node.clone()));
        map([("counter", text(&counter)), ("scope", text(&scope))].into_iter().chain(rest))
    });
    rules.extend(listed("limits", lowest(all("limits").cloned().chain(second))));
    rules
}

/// A `rate_limit` that is written `30/hour`, as an object.
fn long_rate_limit(rate: &Node) -> Node {
    let long = crate::compile::compiler::Compiler::new(&mut Report::default()).long_rate_limit(rate);
    long.unwrap_or_else(|| rate.clone())
}

/// Of limits that differ only in their `max`, the lowest: both would charge their one counter twice.
fn lowest(limits: impl Iterator<Item = Node>) -> Vec<Node> {
    let counted = |limit: &Node| -> BTreeSet<_> {
        let members = limit.members().iter().filter(|member| !["max", "reason", "on_deny"].contains(&&*member.key));
        members.map(|member| (member.key.clone(), member.node.to_json())).collect()
    };
    let max = |limit: &Node| limit.get("max").and_then(|max| max.to_json().parse::<f64>().ok());
    let mut kept: Vec<(BTreeSet<_>, Node)> = Vec::new();
    for limit in limits {
        let what = counted(&limit);
        match kept.iter_mut().find(|(other, _)| *other == what) {
            Some((_, other)) if max(&limit) < max(other) => *other = limit,
            Some(_) => {}
            None => kept.push((what, limit)),
        }
    }
    kept.into_iter().map(|(_, limit)| limit).collect()
}

fn distinct<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<Node> {
    let mut seen = BTreeSet::new();
    nodes.filter(|node| seen.insert(node.to_json())).cloned().collect()
}

fn items<'a>(object: Option<&'a Node>, key: &str) -> &'a [Node] {
    object.and_then(|object| object.get(key)).map_or(&[], Node::items)
}

fn word<'a>(object: &'a Node, key: &str) -> Option<&'a str> {
    object.get(key)?.text()
}

fn listed(key: &'static str, items: Vec<Node>) -> Option<(&'static str, Node)> {
    (!items.is_empty()).then(|| (key, node(Value::List(items))))
}

fn node(value: Value) -> Node {
    Node::new(&(0..0), value)
}

fn text(text: &str) -> Node {
    node(Value::Text(text.into()))
}

fn map<'a>(members: impl IntoIterator<Item = (&'a str, Node)>) -> Node {
    node(Value::Map(members.into_iter().map(|(key, node)| Member::new(key, node)).collect()))
}

/// On one line where it fits, but with a line for each tool.
fn layout(node: &Node, depth: usize) -> String {
    let line = node.to_json();
    let holds_objects = node.members().iter().any(|member| matches!(member.node.value, Value::Map(_)));
    let is_scalar = node.members().is_empty() && node.items().is_empty();
    if is_scalar || (line.len() + 2 * depth < WIDTH && !(depth < 2 && holds_objects)) {
        return line;
    }
    let members = node.members().iter().map(|member| (json::string(&member.key) + ": ", &member.node));
    let inner = members.chain(node.items().iter().map(|item| (String::new(), item)));
    let indent = "  ".repeat(depth);
    let lines: Vec<_> = inner.map(|(key, inner)| format!("{indent}  {key}{}", layout(inner, depth + 1))).collect();
    let (open, close) = if node.items().is_empty() { ('{', '}') } else { ('[', ']') };
    format!("{open}\n{}\n{indent}{close}", lines.join(",\n"))
}
