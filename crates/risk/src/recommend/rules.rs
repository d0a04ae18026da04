//! The rule that a preset gives one tool, from its category, its traits and its schema.

use serde_json::{Value, json};

use super::Preset;
use crate::arguments::Role;
use crate::tool::{Argument, Tool};
use crate::{Assessment, Category, Trait};

/// Files of secrets, and folders of them. `.env.example` and public keys are left out.
const SECRET_FILES: &str = ".env,.env.*local,.env.prod*,.env.dev*,.env.stag*,.env.test,.envrc,.netrc,.npmrc,.pypirc,\
    .pgpass,.git-credentials,credentials.json,secrets.json,secrets.y*ml,id_rsa,id_ecdsa,id_ed25519,*.pem,*.key,*.p12,*.tfstate";
const SECRET_FOLDERS: &str = ".ssh,.aws,.gnupg,.kube,.docker";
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
    FileEdit,
    Browser,
    Other,
    Write,
    Execute,
    Sql,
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
            Self::Read => "These only read. Where one takes a path, a file of secrets asks.",
            Self::FileEdit => "File edits run inside the project. Elsewhere, or on a file of secrets, they ask.",
            Self::Browser => "Browser actions, limited for each connection.",
            Self::Other => "These do not say what they change, and are limited for each connection.",
            Self::Write => "Changes that can be undone, limited for each connection.",
            Self::Execute => "These start or stop work, and are limited for each connection.",
            Self::Sql => "SQL that only reads runs. Any other asks.",
            Self::Unjudged => "A rule cannot tell these tools' safe calls from the rest.",
            Self::Change => "These can change things.",
            Self::People => "These act on other people: they send, merge, publish or deploy.",
            Self::FreeForm => "These run whatever command or code the agent writes.",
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
    let group = match assessment.category {
        // In `hide`, a star stands for every tool.
        Category::Destructive if strict && definition["name"] != "*" => Group::Hidden,
        Category::Destructive | Category::Financial if strict => Group::Denied,
        Category::Destructive => Group::Destructive,
        Category::Financial => Group::Financial,
        Category::Read if tool.has_role(Role::Sql) => Group::Sql,
        Category::Read => Group::Read,
        _ if strict => Group::Change,
        _ if assessment.has(Trait::ActsOnPeople) => Group::People,
        _ if assessment.has(Trait::RunsFreeForm) => {
            let only_sql = tool.has_role(Role::Sql) && !tool.has_role(Role::Command) && !tool.has_role(Role::Code);
            if only_sql { Group::Sql } else { Group::FreeForm }
        }
        _ if assessment.has(Trait::DrivesBrowser) => Group::Browser,
        _ if assessment.has(Trait::EditsFiles) => Group::FileEdit,
        Category::Other => Group::Other,
        Category::Write => Group::Write,
        Category::Execute => Group::Execute,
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
        Group::FileEdit => only_if(in_the_project(tool)?),
        Group::Sql => only_if(all_of(&tool.with_role(Role::Sql).collect::<Vec<_>>(), "sql_is", &json!(["read"]))?),
        Group::Browser => json!({ "rate_limit": rate_limit(120) }),
        Group::Other => json!({ "rate_limit": rate_limit(60) }),
        Group::Write => json!({ "rate_limit": rate_limit(30) }),
        Group::Execute => json!({ "rate_limit": rate_limit(10) }),
        _ => json!({}),
    };
    let mut questions = Vec::new();
    // Listing a folder shows no secret.
    let shows_content = group != Group::Read || !tool.name.has(&["list", "tree", "info", "stat"]);
    for path in tool.with_role(Role::Path).filter(|path| shows_content && !is_repository(tool, path)) {
        let entries = on_secret_files(tool, path, group)?;
        questions.extend(entries.into_iter().map(|conditions| json!({ "conditions": conditions })));
    }
    for rounds in tool.with_role(Role::Rounds) {
        let most = rounds.schema["default"].as_u64().unwrap_or(USUAL_ROUNDS).clamp(4, 200) * 5;
        questions.push(json!({ "conditions": [condition(rounds, "gt", &json!(most))?] }));
    }
    if !questions.is_empty() {
        body.as_object_mut()?.insert("ask_if".into(), questions.into());
    }
    Some(body)
}

/// `path_matches` follows links, but cannot judge a relative or remote path and would always ask. So it is kept for
/// absolute paths on this computer, and the others are judged by their spelling.
fn on_secret_files(tool: &Tool, path: &Argument, group: Group) -> Option<Vec<Vec<Value>>> {
    let globs = json!([format!("**/{{{SECRET_FILES}}}"), format!("**/{{{SECRET_FOLDERS}}}/**")]);
    let names = format!("{SECRET_FILES},{SECRET_FOLDERS}").replace('.', "[.]").replace('*', "[^/]*").replace(',', "|");
    let resolved = condition(path, "path_matches", &globs)?;
    let spelled = condition(path, "regex", &json!(format!(r"(?i)(^|[/\\\s'\x22])({names})([/\\\s'\x22]|$)")))?;
    let absolute = condition(path, "regex", &json!("^([/~]|[A-Za-z]+:)"))?;
    let is_place = places(tool).iter().any(|place| std::ptr::eq(*place, path));
    Some(match group {
        // An edit of a relative path asks anyway.
        Group::FileEdit if is_place => vec![vec![resolved]],
        _ if is_place && (path.required || path.name.ends_with(&["path", "paths"])) => {
            vec![vec![absolute, resolved], vec![spelled]]
        }
        _ => vec![vec![spelled]],
    })
}

fn in_the_project(tool: &Tool) -> Option<Vec<Value>> {
    let places = places(tool);
    let mut entries = all_of(&places, "path_within", &json!(["${project}"]))?;
    // Agents often name the repository so. It is the server's working directory, which is the connection's.
    if let [place] = places[..]
        && is_repository(tool, place)
    {
        entries.push(json!({ "conditions": [condition(place, "eq", &json!("."))?] }));
    }
    Some(entries)
}

/// The arguments that say where an edit lands. Git keeps the files that it is given inside their repository.
fn places<'t, 'a>(tool: &'t Tool<'a>) -> Vec<&'t Argument<'a>> {
    let has_repository = tool.with_role(Role::Path).any(|path| is_repository(tool, path));
    let is_tracked =
        |path: &Argument| has_repository && tool.name.has(&["git"]) && path.name.ends_with(&["files", "paths"]);
    tool.local_paths().filter(|path| !is_tracked(path)).collect()
}

fn is_repository(tool: &Tool, path: &Argument) -> bool {
    path.name.has(&["repo", "repository"]) && path.name.ends_with(&["path", "dir", "root"])
        || tool.name.has(&["git"]) && path.name.text == "path" && path.says(&["repository"])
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
