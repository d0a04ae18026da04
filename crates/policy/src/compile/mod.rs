//! From the tree of a policy to its model, reporting every mistake on the way.

pub(crate) mod compiler;
pub(crate) mod condition;
pub(crate) mod fields;
pub(crate) mod limit;
pub(crate) mod lint;
mod slips;
mod team;

use std::collections::HashMap;

use toolbooth_effects::Hazard;

use crate::diagnostic::{Report, choose, quoted};
use crate::model::{Action, Guard, GuardAction, Policy, Rules};
use crate::read::{Node, Span};
use compiler::{Compiler, segment};

pub(crate) const POLICY_KEYS: &[&str] = &[
    "$schema",
    "version",
    "description",
    "default",
    "mode",
    "hide",
    "relative_to",
    "guards",
    "hazards",
    "resources",
    "prompts",
    "sampling",
    "all_tools",
    "tools",
    "team",
];
pub(crate) const TOOL_KEYS: &[&str] =
    &["action", "reason", "require", "deny_if", "ask_if", "allow_if", "rate_limit", "limits"];

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// One of the user's.
    Own,
    Baseline,
}

pub(crate) fn policy(root: &Node, text: &str, kind: Option<Kind>, report: &mut Report) -> Option<Policy> {
    let mut compiler = Compiler { is_baseline: root.get("team").is_some(), ..Compiler::new(report) };
    match (kind, root.member("team")) {
        (Some(Kind::Own), Some(team)) => {
            let help = "sign it and use `toolbooth team join`, or remove this key";
            compiler.report.error(&team.key_span, "the key `team` makes this a team's baseline", help);
        }
        (Some(Kind::Baseline), None) => {
            compiler.report.error(&root.span, "`team` is missing", r#"add "team": { "name": "shop", "serial": 1 }"#);
        }
        _ => {}
    }
    let mut policy = compiler.policy(root, text)?;
    limit::connect_counters(&mut policy, report);
    if report.failed() {
        return None;
    }
    lint::lint(&policy, report);
    Some(policy)
}

impl Compiler<'_> {
    fn policy(&mut self, root: &Node, text: &str) -> Option<Policy> {
        self.object(root, "a policy", POLICY_KEYS)?;
        if let Some(version) = self.required(root, "version", r#"add "version": "1""#)
            && version.text() != Some("1")
        {
            self.report.error(&version.span, "unknown `version`", r#"write "1", in quotes"#);
        }
        self.required(root, "default", r#"say what happens to unlisted tools: "default": "allow", "ask" or "deny""#);
        self.text_at(root, "$schema");
        self.text_at(root, "description");
        if let Some(node) = root.get("relative_to") {
            self.relative_to = self.text(node, "`relative_to`").and_then(|text| self.folder(text, &node.span));
        }
        let mut guards = [GuardAction::Off; 5];
        if let Some(node) = root.get("guards")
            && self.object(node, "`guards`", &Guard::KEYS).is_some()
        {
            guards = Guard::KEYS.map(|key| self.word_at(node, key, &GuardAction::NAMED).unwrap_or(GuardAction::Off));
        }
        let mut hazards = HashMap::new();
        if let Some(node) = root.get("hazards")
            && self.object(node, "`hazards`", &Hazard::ALL.map(Hazard::name)).is_some()
        {
            let action = |hazard: Hazard| Some((hazard, self.word_at(node, hazard.name(), &GuardAction::NAMED)?));
            hazards.extend(Hazard::ALL.into_iter().filter_map(action));
        }
        self.has_redis = root.get("team").is_some_and(|team| team.get("redis").is_some());
        let team = root.get("team").and_then(|node| self.team(node));
        let mut tools = HashMap::new();
        for member in root.get("tools").and_then(|node| self.map(node, "`tools`")).unwrap_or_default() {
            if member.key.trim().is_empty() {
                self.report.error(&member.key_span, "a tool's name is blank", "write the name as the server lists it");
            }
            tools.insert(member.key.clone(), self.rules(&member.node, Some(&member.key), &member.key_span));
        }
        let all_tools = root.member("all_tools").map(|member| self.rules(&member.node, None, &member.key_span));
        Some(Policy {
            default: self.word_at(root, "default", &Action::NAMED).unwrap_or(Action::Deny),
            observes: self.word_at(root, "mode", &[("enforce", false), ("observe", true)]).unwrap_or(false),
            hidden: self.hidden(root),
            guards,
            hazards,
            features: ["resources", "prompts", "sampling"]
                .map(|key| self.word_at(root, key, &Action::NAMED).unwrap_or(Action::Allow)),
            relative_to: self.relative_to.clone(),
            tools,
            all_tools: all_tools.unwrap_or_default(),
            state: HashMap::new(),
            team: team.map(Box::new),
            text: text.to_owned(),
        })
    }

    fn hidden(&mut self, root: &Node) -> HashMap<String, Span> {
        let mut hidden = HashMap::new();
        for item in self.list_at(root, "hide") {
            let Some(name) = self.text(item, "an entry of `hide`") else { continue };
            if name.trim().is_empty() {
                self.report.error(&item.span, "an entry of `hide` is blank", "name a tool, or remove the entry");
            } else if hidden.insert(name.to_owned(), item.span.clone()).is_some() {
                self.report.error(&item.span, format!("duplicate entry {} in `hide`", quoted(name)), "remove one");
            }
        }
        hidden
    }

    /// The rules of one tool, or with no name those of `all_tools`.
    fn rules(&mut self, node: &Node, tool: Option<&str>, span: &Span) -> Rules {
        let id = tool.map_or_else(|| "/all_tools".to_owned(), |name| format!("/tools/{}", segment(name)));
        if let Some(word) = node.text() {
            let help = match Action::NAMED.iter().any(|(name, _)| *name == word) {
                true => format!(r#"write {{ "action": "{word}" }}"#),
                false => choose("", &["{}", r#"{ "action": "ask" }"#]),
            };
            self.report.error(&node.span, "a tool's rules must be an object, not text", help);
        } else {
            self.object(node, if tool.is_some() { "a tool's rules" } else { "`all_tools`" }, TOOL_KEYS);
        }
        Rules {
            span: span.clone(),
            action: self.word_at(node, "action", &Action::NAMED),
            reason: self.message(node),
            require: self.predicates(node, &id, "require"),
            deny_if: self.predicates(node, &id, "deny_if"),
            ask_if: self.predicates(node, &id, "ask_if"),
            allow_if: self.predicates(node, &id, "allow_if"),
            limits: self.limits(node, &id, tool),
            id,
        }
    }
}
