//! `require`, `deny_if`, `ask_if` and `allow_if`, down to each operator's value.

use std::cmp::Ordering;
use std::sync::Arc;

use super::compiler::{Compiler, Ids, segment};
use crate::call::Segment;
use crate::diagnostic::{clip, quoted};
use crate::model::{Condition, Derived, Predicate, Subject};
use crate::operators::equal::Literal;
use crate::operators::host::HostPattern;
use crate::operators::path::{PathTest, split_glob};
use crate::operators::pattern::Pattern;
use crate::operators::sql::SqlKind;
use crate::operators::{Test, shell};
use crate::read::{Node, Value};

pub(crate) const PREDICATE_KEYS: &[&str] = &["conditions", "on_deny", "reason"];
pub(crate) const CONDITION_KEYS: &[&str] = &["path", "op", "value"];
const MAX_SEGMENTS: usize = 64;

/// Each operator, and how a message words it.
pub(crate) const OPERATORS: [(&str, &str); 16] = [
    ("eq", "is"),
    ("neq", "is not"),
    ("in", "is one of"),
    ("not_in", "is none of"),
    ("lt", "is less than"),
    ("lte", "is at most"),
    ("gt", "is more than"),
    ("gte", "is at least"),
    ("regex", "matches"),
    ("contains", "contains"),
    ("exists", "is given"),
    ("path_within", "is a path inside"),
    ("path_matches", "is a path that matches"),
    ("host_in", "is a URL on"),
    ("sql_is", "is SQL that"),
    ("command_is", "runs commands among"),
];

/// A condition as a prompt or a refusal words it.
fn phrase(wording: &str, test: &Test, values: &[String]) -> String {
    let object = match test {
        Test::Exists(true) => return wording.into(),
        Test::Exists(false) => return "is not given".into(),
        _ if values.is_empty() => "[]".into(),
        Test::Sql(kinds) => kinds.iter().map(|kind| kind.effect()).collect::<Vec<_>>().join(" or "),
        Test::Path(_) | Test::Host(_) => values.join(" or "),
        _ => values.join(", "),
    };
    format!("{wording} {}", clip(&object, 160))
}

impl Compiler<'_> {
    pub(super) fn predicates(&mut self, rules: &Node, rules_id: &str, key: &str) -> Vec<Predicate> {
        let (mut predicates, mut ids) = (Vec::new(), Ids::default());
        let permits = matches!(key, "require" | "allow_if");
        for entry in self.list_at(rules, key) {
            if entry.get("op").is_some() {
                let help = r#"wrap it: { "conditions": [ … ] }"#;
                self.report.error(
                    &entry.span,
                    format!("an entry of `{key}` holds `conditions`, not one condition"),
                    help,
                );
                continue;
            }
            if self.object(entry, &format!("an entry of `{key}`"), PREDICATE_KEYS).is_none() {
                continue;
            }
            let list = self.required(entry, "conditions", r#"add "conditions": [{ "path": …, "op": …, "value": … }]"#);
            let Some(nodes) = list.and_then(|list| self.list(list, "`conditions`")) else { continue };
            if nodes.is_empty() && permits {
                self.report.error(
                    &entry.span,
                    format!("this `{key}` entry has no conditions"),
                    "add one, or remove the entry",
                );
            }
            let mut conditions = Vec::new();
            for node in nodes {
                let Some(mut condition) = self.condition(node) else { continue };
                condition.id = ids.unique(format!("{rules_id}/{key}/{}", condition.id));
                self.mend_slips(&mut condition, node.get("value").unwrap_or(node), permits);
                if let Test::Command(listed) = &*condition.test
                    && let Some(words) = listed.iter().find(|words| permits && shell::runs_anything(words))
                {
                    let message = format!("{} can run any other command", quoted(&words.join(" ")));
                    self.report.warn(
                        &node.get("value").unwrap_or(node).span,
                        message,
                        "list it with the script that it may run",
                    );
                }
                conditions.push(condition);
            }
            let id =
                conditions.first().map_or_else(|| ids.unique(format!("{rules_id}/{key}")), |first| first.id.clone());
            predicates.push(Predicate { id, span: entry.span.clone(), conditions, message: self.message(entry) });
        }
        predicates
    }

    pub fn condition(&mut self, node: &Node) -> Option<Condition> {
        self.object(node, "a condition", CONDITION_KEYS)?;
        let path = self.required(node, "path", r#"name an argument, as in "path": "args.amount""#);
        let subject = path.and_then(|path| self.subject(path, "path"));
        let op = self.required(node, "op", r#"name an operator, as in "op": "eq""#);
        let op =
            op.and_then(|op| self.word(op, "the operator `op`", &OPERATORS.map(|operator| (operator.0, operator))));
        let value = self.required(node, "value", "add what the argument is compared with")?;
        let (op, wording) = op?;
        let json = value.to_json();
        let test = match self.tests.get(&format!("{op} {json}")) {
            Some(test) => test.clone(),
            None => {
                let test = Arc::new(self.test(op, value)?);
                self.tests.insert(format!("{op} {json}"), test.clone());
                test
            }
        };
        let subject = subject?;
        if subject.counter().is_some()
            && matches!(*test, Test::Path(_) | Test::Host(_) | Test::Sql(_) | Test::Command(_))
        {
            self.report.error(
                &node.span,
                format!("`{op}` cannot judge a counter"),
                "compare it with `lt`, `gte` or the like",
            );
        }
        if subject.derived.is_some_and(|derived| !derived.suits(&test)) {
            let help =
                "paths take `path_within` or `path_matches`, hosts `host_in`, commands `command_is`, and all take `eq`";
            self.report.error(&node.span, format!("`{op}` cannot judge {}", quoted(&subject.written)), help);
        }
        let mut values: Vec<_> = match &value.value {
            Value::List(items) if !matches!(op, "eq" | "neq" | "contains") => items.iter().map(Node::to_json).collect(),
            _ => vec![json],
        };
        let phrase = phrase(wording, &test, &values);
        values.sort_unstable();
        Some(Condition { id: format!("{}-{op}", segment(&subject.written)), subject, op, values, test, phrase })
    }

    /// A condition's `path`, or an `increment_from`, which reads arguments only.
    pub fn subject(&mut self, node: &Node, key: &str) -> Option<Subject> {
        let written = self.text(node, &format!("`{key}`"))?;
        let subject =
            |segments| Some(Subject { written: written.to_owned(), span: node.span.clone(), segments, derived: None });
        if key == "path" && written.starts_with("state.") {
            return subject(Vec::new());
        }
        if key == "path" && ["effects.", "effect.", "call."].iter().any(|start| written.starts_with(start)) {
            let derived = Some(self.word(node, "`path`", &Derived::NAMED)?);
            return subject(Vec::new()).map(|subject| Subject { derived, ..subject });
        }
        let Some(rest) = written.strip_prefix("args.") else {
            let bare = written.split_once('.').filter(|(first, _)| first.to_lowercase().starts_with("arg"));
            let help = format!("did you mean {}?", quoted(&format!("args.{}", bare.map_or(written, |(_, rest)| rest))));
            self.report.error(&node.span, format!("`{key}` must start with `args.`"), help);
            return None;
        };
        let names: Vec<&str> = rest.split('.').collect();
        if names.contains(&"") || names.first() == Some(&"*") || names.len() > MAX_SEGMENTS {
            let help = "name an argument, as in `args.options.force`, or a list's items, as in `args.paths.*`";
            self.report.error(&node.span, format!("the {key} {} leads to no argument", quoted(written)), help);
            return None;
        }
        if names.iter().any(|name| name.ends_with(']') || name.bytes().all(|byte| byte.is_ascii_digit())) {
            self.report.warn(&node.span, "a path cannot pick one item of a list", "write `.*` to judge each item");
        }
        subject(
            names.iter().map(|name| if *name == "*" { Segment::Items } else { Segment::Key((*name).into()) }).collect(),
        )
    }

    pub(super) fn test(&mut self, op: &str, value: &Node) -> Option<Test> {
        let what = format!("the value of `{op}`");
        Some(match op {
            "eq" => Test::OneOf(vec![Literal::new(value)]),
            "neq" => Test::NoneOf(vec![Literal::new(value)]),
            "in" => Test::OneOf(self.list(value, &what)?.iter().map(Literal::new).collect()),
            "not_in" => Test::NoneOf(self.list(value, &what)?.iter().map(Literal::new).collect()),
            "contains" => Test::Contains(Literal::new(value)),
            "lt" | "lte" | "gt" | "gte" => Test::Compare {
                bound: self.number(value, &what)?,
                side: if op.starts_with('l') { Ordering::Less } else { Ordering::Greater },
                or_equal: op.ends_with('e'),
            },
            "exists" => match value.value {
                Value::Bool(wanted) => Test::Exists(wanted),
                _ => self.mistyped(value, &what, "a boolean", "write true or false, without quotes")?,
            },
            "regex" => Test::Regex(self.pattern(value, &what)?),
            "sql_is" => {
                Test::Sql(self.each(value, &what, |this, item, _| this.word(item, "`sql_is`", &SqlKind::NAMED))?)
            }
            "path_within" => Test::Path(PathTest::Within(self.each(value, &what, |this, item, text| {
                if text.contains('*') {
                    this.report.error(
                        &item.span,
                        "`path_within` takes folders, not patterns",
                        "drop the `*`, or use `path_matches`",
                    );
                }
                this.folder(text, &item.span)
            })?)),
            "path_matches" => {
                let globs = self.each(value, &what, |this, item, text| {
                    let glob = split_glob(text, this.relative_to.as_ref());
                    glob.map_err(|help| this.report.error(&item.span, format!("invalid glob {}", quoted(text)), help))
                        .ok()
                })?;
                let test = PathTest::matching(globs);
                Test::Path(
                    test.map_err(|error| self.report.error(&value.span, "invalid globs", error.kind().to_string()))
                        .ok()?,
                )
            }
            "host_in" => Test::Host(self.each(value, &what, |this, item, text| {
                let pattern = HostPattern::parse(text);
                if pattern.is_none() {
                    let help = "write `example.com` or `*.example.com`, with no scheme, port or path";
                    this.report.error(&item.span, format!("{} is not a host", quoted(text)), help);
                }
                pattern
            })?),
            _ => Test::Command(self.each(value, &what, |this, item, text| {
                let why = match toolbooth_effects::shell_commands(text) {
                    Ok(mut commands) if commands.len() == 1 => return commands.pop(),
                    Ok(_) => "it holds several commands",
                    Err(why) => why,
                };
                let help = "list the first words of one command, such as `git status`; any arguments may follow them";
                this.report.error(&item.span, format!("{} cannot be listed, because {why}", quoted(text)), help);
                None
            })?),
        })
    }

    fn pattern(&mut self, value: &Node, what: &str) -> Option<Pattern> {
        const SMALLER: &str =
            r"count fewer repeats of a Unicode class: `\pL+` or `[a-z]{1,100}` in place of `\pL{1,100}`";
        let text = self.text(value, what)?;
        if self.patterns.is_spent() {
            self.report.error(&value.span, "the policy's patterns compile to more than the limit of 512 MiB", SMALLER);
            return None;
        }
        let pattern = Pattern::compile(text, &mut self.patterns);
        match &pattern {
            Ok(Pattern::Compiled(_)) => {}
            Ok(Pattern::Source(_)) => {
                let message =
                    "the policy's patterns take over 32 MiB, so this one is compiled for each call, which is slow";
                self.report.warn(&value.span, message, SMALLER);
            }
            Err(why) => {
                let help = "patterns are in RE2 syntax, which has no lookaround or backreferences";
                self.report.error(&value.span, format!("invalid regex: {why}"), help);
            }
        }
        pattern.ok()
    }

    /// A typed operator's list of texts.
    fn each<T>(
        &mut self,
        value: &Node,
        what: &str,
        read: impl Fn(&mut Self, &Node, &str) -> Option<T>,
    ) -> Option<Vec<T>> {
        let items = self.list(value, what)?;
        if items.is_empty() {
            self.report.warn(&value.span, "this list is empty, so the condition can never hold", "add an entry");
        }
        let mut one = |item| self.text(item, &format!("each entry in {what}")).and_then(|text| read(self, item, text));
        // Collected twice so that every bad entry is reported, not only the first.
        items.iter().map(&mut one).collect::<Vec<_>>().into_iter().collect()
    }
}
