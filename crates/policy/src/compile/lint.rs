//! Warnings: rules that are valid but protect nothing.

use std::cmp::Ordering;

use serde_json::Value;

use crate::call::Segment;
use crate::diagnostic::{Diagnostic, Report, choose, quoted, suggest};
use crate::model::{Action, Condition, Derived, Policy, Predicate, Subject};
use crate::operators::Test;
use crate::typed::declared::{self, Kind};

/// Marks the warning about the conditions that a denied or hidden tool has kept.
pub const SET_ASIDE_HELP: &str = "remove them, unless you mean to let the tool run again";

pub(super) fn lint(policy: &Policy, report: &mut Report) {
    let hidden = policy.hidden.iter().filter(|(name, _)| *name != "*");
    for (name, span) in policy.tools.iter().map(|(name, rules)| (name, &rules.span)).chain(hidden) {
        if name.contains('*') {
            let message = format!("{} is no pattern: it names only a tool called exactly that", quoted(name));
            report.warn(span, message, "list each tool, or use `default` and `all_tools`");
        }
    }
    for (name, rules) in &policy.tools {
        let has_rules = rules.predicates().any(|entry| !entry.conditions.is_empty()) || !rules.limits.is_empty();
        if has_rules && (policy.hides(name) || policy.denies(Some(rules))) {
            let state = if policy.hides(name) { "hidden" } else { "always denied" };
            let message = format!("the conditions and limits of {} never apply, because it is {state}", quoted(name));
            report.warn(&rules.span, message, SET_ASIDE_HELP);
            continue;
        }
        let left_to_default = rules.action.is_none() && policy.default == Action::Ask;
        let asks = left_to_default || policy.rules_for(name).any(|rules| rules.action == Some(Action::Ask));
        if let Some(entry) = rules.allow_if.first().filter(|_| !asks) {
            let message = format!("this `allow_if` never applies: {} is allowed without it", quoted(name));
            report.warn(&entry.span, message, r#"add "action": "ask", or use `require` to refuse the other calls"#);
        }
    }
    let all = &policy.all_tools;
    if let Some(entry) =
        all.allow_if.first().filter(|_| policy.default != Action::Ask && all.action != Some(Action::Ask))
    {
        report.warn(
            &entry.span,
            "this `allow_if` never applies",
            "it lifts only the question of `default` or of `all_tools`",
        );
    }
    for rules in policy.tools.values().chain([all]) {
        for predicate in rules.predicates().filter(|predicate| is_impossible(predicate)) {
            report.warn(
                &predicate.span,
                "these conditions can never all hold",
                "for either of them, write one entry each",
            );
        }
        let is_users_word = |subject: &&Subject| policy.team.is_some() && subject.derived == Some(Derived::Server);
        for subject in rules.subjects().filter(is_users_word) {
            let help = "tell a server by `call.command` or `call.url`";
            report.warn(&subject.span, "each member chooses what their servers are called", help);
        }
        for limit in rules.limits.iter().filter(|limit| limit.increment_from.is_none() && limit.increment > limit.max) {
            report.warn(&limit.span, "no call fits this limit, since `increment` is more than `max`", "raise `max`");
        }
    }
}

fn is_impossible(predicate: &Predicate) -> bool {
    // Pairs are compared, so only a bounded number of conditions are.
    let conditions = || predicate.conditions.iter().take(32);
    let on_one_value = |one: &Condition, other: &Condition| {
        one.subject.written == other.subject.written && !one.subject.written.contains(".*")
    };
    conditions().any(|one| {
        matches!(&*one.test, Test::OneOf(values) if values.is_empty())
            || conditions().any(|other| on_one_value(one, other) && excludes(&one.test, &other.test))
    })
}

fn excludes(one: &Test, other: &Test) -> bool {
    match (one, other) {
        (Test::Exists(false), Test::Exists(true) | Test::Compare { .. } | Test::Regex(_)) => true,
        (Test::OneOf(these), Test::OneOf(those)) => !these.iter().any(|this| those.iter().any(|that| this.same(that))),
        (Test::OneOf(these), Test::NoneOf(those)) => these.iter().all(|this| those.iter().any(|that| this.same(that))),
        (
            Test::Compare { bound: upper, side: Ordering::Less, or_equal: upper_too },
            Test::Compare { bound: lower, side: Ordering::Greater, or_equal: lower_too },
        ) => upper.compare(lower).then((*upper_too && *lower_too).cmp(&true)).is_lt(),
        _ => false,
    }
}

impl Policy {
    /// Warns of each tool that is named as a client names a built-in one. `meant` gives the word that policies use.
    pub fn check_builtin_names(&self, meant: impl Fn(&str) -> Option<&'static str>) -> Vec<Diagnostic> {
        let mut report = Report::default();
        for (name, span) in self.tools.iter().map(|(name, rules)| (name, &rules.span)).chain(&self.hidden) {
            if let Some(word) = meant(name).filter(|word| word != name) {
                let message = format!("the rule for {} does not apply to a client's built-in tool", quoted(name));
                report.warn(span, message, format!("write `{word}`, unless you mean a server's tool of this name"));
            }
        }
        report.finish(&self.text)
    }

    /// Warns of each tool and argument that the policy names and the server lacks. `tools` holds
    /// each of the server's tools with its input schema.
    pub fn check_tools(&self, tools: &[(&str, &Value)]) -> Vec<Diagnostic> {
        let mut report = Report::default();
        let schemas: std::collections::HashMap<&str, &Value> = tools.iter().copied().collect();
        let hidden = self.hidden.iter().filter(|(name, _)| *name != "*");
        let mut named: Vec<_> = self.tools.iter().map(|(name, rules)| (name, &rules.span)).chain(hidden).collect();
        named.sort_by_key(|(_, span)| span.start);
        for (name, span) in named {
            if !schemas.contains_key(name.as_str()) && report.takes_warnings() {
                let help =
                    suggest(name, schemas.keys().copied()).unwrap_or("remove it, unless it is yet to come".into());
                report.warn(span, format!("the server has no tool {}", quoted(name)), help);
            }
        }
        for (name, rules) in &self.tools {
            let Some(schema) = schemas.get(name.as_str()) else { continue };
            for subject in rules.subjects() {
                if let Some(help) = lacks(schema, &subject.segments) {
                    report.warn(
                        &subject.span,
                        format!("{} has no argument {}", quoted(name), quoted(subject.name())),
                        help,
                    );
                }
            }
            for condition in rules.conditions() {
                if let Some((value, help)) = never_sent(schema, condition) {
                    let message = format!("{} is never {}", quoted(condition.subject.name()), quoted(&value));
                    report.warn(&condition.subject.span, message, help);
                }
            }
            for condition in rules.conditions().filter(|condition| wants_items(schema, condition)) {
                let Subject { span, written, .. } = &condition.subject;
                let message =
                    format!("{} is a list, which this operator cannot judge", quoted(condition.subject.name()));
                report.warn(span, message, format!("did you mean {}?", quoted(&format!("{written}.*"))));
            }
        }
        for subject in self.all_tools.subjects().filter(|_| !tools.is_empty()) {
            if tools.iter().all(|(_, schema)| lacks(schema, &subject.segments).is_some()) {
                report.warn(
                    &subject.span,
                    format!("no tool has an argument {}", quoted(subject.name())),
                    "check its spelling",
                );
            }
        }
        report.finish(&self.text)
    }
}

/// A hint if the schema surely has nothing at `path`. Where it leaves room, there is no warning.
fn lacks(mut schema: &Value, path: &[Segment]) -> Option<String> {
    for segment in path {
        let kind = schema.get("type").and_then(Value::as_str);
        schema = match (segment, kind) {
            (Segment::Items, Some("array") | None) => schema.get("items")?,
            (Segment::Items, Some(_)) => return Some("it is not a list, so drop the `.*`".into()),
            (Segment::Key(_), Some("array")) => {
                return Some("put `.*` after the list's name to reach its items".into());
            }
            (Segment::Key(key), Some("object") | None) => {
                let properties = schema.get("properties")?.as_object()?;
                let open = ["anyOf", "oneOf", "allOf", "$ref", "patternProperties"]
                    .iter()
                    .any(|key| schema.get(key).is_some());
                match properties.get(key) {
                    Some(inner) => inner,
                    None if open => return None,
                    None => {
                        let help = suggest(key, properties.keys().map(String::as_str));
                        return Some(
                            help.unwrap_or("a condition on an argument that is never sent is never true".into()),
                        );
                    }
                }
            }
            (Segment::Key(_), Some(_)) => return Some("the path goes on past a value that is not an object".into()),
        };
    }
    None
}

/// A text that the condition compares with and that the schema rules out, with a hint.
fn never_sent(schema: &Value, condition: &Condition) -> Option<(String, String)> {
    let (Test::OneOf(literals) | Test::NoneOf(literals)) = &*condition.test else { return None };
    let path = condition.subject.argument().map(|_| &condition.subject.written)?;
    let (kind, choices) = (declared::kind(schema, path), declared::choices(schema, path));
    literals.iter().filter(|literal| literal.is_text).find_map(|literal| {
        let text = literal.printed.as_str();
        let help = match (kind, &choices) {
            (_, Some(choices)) if !choices.contains(&text) => choose(text, choices.get(..20).unwrap_or(choices)),
            (Kind::Number, _) if text.parse::<f64>().is_err() => "it is a number, so write digits alone".into(),
            (Kind::Boolean, _) if !matches!(text, "true" | "false") => "write true or false".into(),
            _ => return None,
        };
        Some((text.to_owned(), help))
    })
}

fn wants_items(schema: &Value, condition: &Condition) -> bool {
    let inner = condition.subject.segments.iter().try_fold(schema, |schema, segment| match segment {
        Segment::Items => schema.get("items"),
        Segment::Key(key) => schema.get("properties")?.get(key),
    });
    inner.is_some_and(|inner| inner["type"] == "array")
        && !matches!(*condition.test, Test::OneOf(_) | Test::NoneOf(_) | Test::Contains(_) | Test::Exists(_))
}
