//! The rule that a preset gives one tool, from its category, its traits and its schema.
//!
//! A tool whose effects can be read runs, and the hazards ask about its harmful calls. Only the others need a rule.

use serde_json::{Value, json};
use toolbooth_core::profile::Preset;

use crate::arguments::Role;
use crate::tool::name_of;
use crate::tool::{Argument, Tool};
use crate::{Assessment, Category, EvidenceSource, Trait};

/// A count of rounds is far above the usual at five times its default, or at `USUAL_ROUNDS` times five without one.
const USUAL_ROUNDS: u64 = 10;
/// Each optional argument doubles the entries of an `allow_if`.
const MOST_OPTIONAL: usize = 2;

/// Every preset's limit: counted for each connection, and asking when exceeded.
fn rate_limit(per_minute: u32) -> Value {
    json!({ "max": per_minute, "window": 60, "scope": "session", "exceeded": "ask" })
}

/// Tools that share a comment, from the most freely run to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Read,
    Shell,
    FileEdit,
    SqlWrite,
    Browser,
    Other,
    Write,
    Execute,
    ProjectEdit,
    Sql,
    ReadOnly,
    Unjudged,
    Change,
    People,
    FreeForm,
    Destructive,
    Financial,
    Denied,
    Hidden,
}

#[derive(PartialEq)]
pub(super) struct Rule {
    pub group: Group,
    pub body: Value,
}

impl Group {
    pub fn comment(self) -> &'static str {
        match self {
            Self::Read => "These only read. A hazard, such as a file of secrets, still asks.",
            Self::Shell => "Shell lines run unless they have a hazard, and are limited for each connection.",
            Self::FileEdit => "File edits run unless they have a hazard, and are limited for each connection.",
            Self::SqlWrite => "SQL runs unless it has a hazard, and is limited for each connection.",
            Self::ProjectEdit => {
                "These write files among other things. They run inside the project, and ask elsewhere."
            }
            Self::ReadOnly => "A line that provably only reads runs. Any other asks.",
            Self::Browser => "Browser actions, limited for each connection.",
            Self::Other => "These do not say what they change, and are limited for each connection.",
            Self::Write => "Changes that can be undone, limited for each connection.",
            Self::Execute => "These start or stop work, and are limited for each connection.",
            Self::Sql => "SQL that only reads runs. Any other asks.",
            Self::Unjudged => "A rule cannot tell these tools' safe calls from the rest.",
            Self::Change => "These can change things.",
            Self::People => "These act on other people: they send, merge, publish or deploy.",
            Self::FreeForm => "These run code or input whose effects cannot be read.",
            Self::Destructive => "These can remove things for good.",
            Self::Financial => "These move money.",
            Self::Denied => "These can move money or remove things for good, and never run.",
            Self::Hidden => "These can remove things for good, so the agent does not see them.",
        }
    }
}

pub(super) fn of(preset: Preset, definition: &Value, assessment: &Assessment) -> Rule {
    let tool = Tool::new(definition);
    let strict = preset == Preset::Strict;
    let is_described = toolbooth_effects::Tool::new(name_of(definition), definition).is_described();
    let is_overruled = assessment.evidence.iter().any(|evidence| evidence.source == EvidenceSource::User);
    let only_sql = tool.has_role(Role::Sql) && !tool.has_role(Role::Command) && !tool.has_role(Role::Code);
    let is_shell = is_described && assessment.has(Trait::RunsFreeForm) && !only_sql;
    let group = match assessment.category {
        // In `hide`, a star stands for every tool.
        Category::Destructive if strict && definition["name"] != "*" => Group::Hidden,
        Category::Destructive | Category::Financial if strict => Group::Denied,
        Category::Destructive if !is_described || is_overruled || assessment.has(Trait::ActsOnPeople) => {
            Group::Destructive
        }
        Category::Financial => Group::Financial,
        Category::Read if tool.has_role(Role::Sql) && (strict || !is_described) => Group::Sql,
        Category::Read => Group::Read,
        _ if strict && is_shell && !assessment.has(Trait::ActsOnPeople) => Group::ReadOnly,
        _ if strict => Group::Change,
        _ if assessment.has(Trait::ActsOnPeople) => Group::People,
        _ if is_described && tool.has_role(Role::Rounds) => Group::Execute,
        _ if is_shell => Group::Shell,
        _ if is_described && only_sql => Group::SqlWrite,
        _ if assessment.has(Trait::RunsFreeForm) && only_sql => Group::Sql,
        _ if assessment.has(Trait::RunsFreeForm) => Group::FreeForm,
        _ if is_described => Group::FileEdit,
        _ if assessment.has(Trait::DrivesBrowser) => Group::Browser,
        _ if assessment.has(Trait::EditsFiles) => Group::ProjectEdit,
        Category::Other => Group::Other,
        Category::Write => Group::Write,
        Category::Execute => Group::Execute,
        Category::Destructive => Group::Destructive,
    };
    match group {
        Group::Denied | Group::Hidden => Rule { group, body: json!({ "action": "deny" }) },
        _ if group >= Group::Unjudged => asks(group),
        _ => running(&tool, group).map_or_else(|| asks(Group::Unjudged), |body| Rule { group, body }),
    }
}

/// For a name that a server lists twice, with different rules: either definition may be the one that runs.
pub(super) fn for_ambiguous(one: Rule, other: Rule) -> Rule {
    let stricter = if one.group > other.group { one } else { other };
    if stricter.group >= Group::Unjudged { stricter } else { asks(Group::Unjudged) }
}

fn asks(group: Group) -> Rule {
    Rule { group, body: json!({ "action": "ask" }) }
}

/// The rule of a tool that mostly runs unasked. `None` when it needs a condition that a policy cannot state.
fn running(tool: &Tool, group: Group) -> Option<Value> {
    let only_if = |entries: Vec<Value>| json!({ "action": "ask", "allow_if": entries });
    let mut body = match group {
        Group::ProjectEdit => {
            only_if(all_of(&tool.local_paths().collect::<Vec<_>>(), "path_within", &json!(["${project}"]))?)
        }
        Group::ReadOnly => {
            only_if(vec![json!({ "conditions": [{ "path": "effects.only_reads", "op": "eq", "value": true }] })])
        }
        Group::Sql => only_if(all_of(&tool.with_role(Role::Sql).collect::<Vec<_>>(), "sql_is", &json!(["read"]))?),
        Group::Shell | Group::FileEdit | Group::Browser => json!({ "rate_limit": rate_limit(120) }),
        Group::SqlWrite | Group::Other => json!({ "rate_limit": rate_limit(60) }),
        Group::Write => json!({ "rate_limit": rate_limit(30) }),
        Group::Execute => json!({ "rate_limit": rate_limit(10) }),
        _ => json!({}),
    };
    let mut questions = Vec::new();
    for rounds in tool.with_role(Role::Rounds) {
        let most = rounds.schema["default"].as_u64().unwrap_or(USUAL_ROUNDS).clamp(4, 200) * 5;
        questions.push(json!({ "conditions": [condition(rounds, "gt", &json!(most))?] }));
    }
    if !questions.is_empty() {
        body.as_object_mut()?.insert("ask_if".into(), questions.into());
    }
    Some(body)
}

/// `allow_if` entries that match when each argument meets the operator or, if optional, is left out.
fn all_of(arguments: &[&Argument], operator: &str, value: &Value) -> Option<Vec<Value>> {
    if arguments.is_empty() || arguments.iter().filter(|argument| !argument.required).count() > MOST_OPTIONAL {
        return None;
    }
    let mut entries = vec![Vec::new()];
    for argument in arguments {
        let mut choices = vec![condition(argument, operator, value)?];
        if !argument.required {
            // Of a list, the list itself must be absent: one item without the field says nothing of the others.
            choices
                .push(json!({ "path": argument.path.as_ref()?.split(".*").next()?, "op": "exists", "value": false }));
        }
        let extended = |entry: &Vec<Value>| {
            choices.iter().map(|choice| [entry.clone(), vec![choice.clone()]].concat()).collect::<Vec<_>>()
        };
        entries = entries.iter().flat_map(extended).collect();
    }
    // With every one left out, the server chooses the place or the statement, and nothing here has judged it.
    entries.retain(|entry| entry.iter().any(|condition| condition["op"] == operator));
    Some(entries.into_iter().map(|conditions| json!({ "conditions": conditions })).collect())
}

fn condition(argument: &Argument, operator: &str, value: &Value) -> Option<Value> {
    Some(json!({ "path": argument.path.as_ref()?, "op": operator, "value": value }))
}
