//! The scopes for which an answer can be remembered, each as policy conditions that the call meets.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use toolbooth_core::visible;
use toolbooth_policy::{SqlKind, shell_commands, sql_kinds};
use toolbooth_risk::{Declared, Role, Trait};

use super::Subject;
use super::arguments::{Argument, Arguments, absolute, plain, short};

/// Programs whose arguments choose what runs.
const RUN_ANYTHING: &str = "sh bash zsh dash ksh fish csh tcsh pwsh powershell cmd eval source . xargs trap sudo doas su \
    env exec command builtin nohup nice time timeout watch setsid stdbuf busybox find ssh npx uvx bunx pnpx pipx python \
    pypy node tsx ts-node deno perl ruby php lua awk gawk sed osascript java rscript open xdg-open start chroot flock \
    strace gdb parallel tmux screen vi vim nvim emacs less man tar zip rsync sqlite psql mysql";
/// Programs that do so unless a subcommand comes first.
const HAVE_SUBCOMMANDS: &str = "git gh cargo go npm pnpm yarn bun uv pip poetry docker podman kubectl make just gradle \
    mvn dotnet bundle terraform aws gcloud az brew apt systemctl";
/// Subcommands that do so unless a name comes next.
const RUNNERS: &str = "run exec x dlx tool compose config submodule rebase bisect";
const REPOSITORY: &[&str] = &["repo", "repository", "repopath", "reponame", "repositoryid", "reposlug", "projectid"];
const OWNER: &[&str] = &["owner", "org", "organization", "namespace", "workspace"];
const CHANNEL: &[&str] = &["channel", "channelid", "channelname", "chatid", "roomid"];
const ADDRESS: &[&str] = &["url", "urls", "uri", "endpoint", "href"];
/// Arguments that do not change what a command does.
const REMARKS: &[&str] = &["description", "explanation", "reason", "timeout", "timeoutms"];

pub struct Scope {
    /// `folder`, `project`, `host`, `command`, `repository`, `channel` or `read_only_sql`; each at most once.
    pub id: String,
    /// As in "files in ~/code/shop".
    pub label: String,
    /// A list of policy conditions.
    pub conditions: Value,
}

/// Narrowest first.
pub fn scopes(subject: &Subject) -> Vec<Scope> {
    let Some(arguments) = Arguments::read(subject) else { return Vec::new() };
    let mut scopes: Vec<_> = [command(&arguments), read_only_sql(&arguments)].into_iter().flatten().collect();
    // Where code runs, a folder or a host beside it limits nothing.
    let is_code = |role| matches!(role, Some(Role::Command | Role::Code | Role::Sql));
    if !subject.assessment.has(Trait::RunsFreeForm) && !arguments.values.iter().any(|value| is_code(value.role)) {
        scopes.extend(same(&arguments, "channel", CHANNEL, &[]));
        let repository = same(&arguments, "repository", REPOSITORY, OWNER);
        scopes.extend(folders(subject, &arguments).into_iter().flatten().chain(repository));
        scopes.extend(host(&arguments));
    }
    scopes
}

fn scope(id: &str, label: String, conditions: Vec<Value>) -> Scope {
    Scope { id: id.into(), label: visible(&label).replace('\n', " "), conditions: conditions.into() }
}

/// The test for each of `given`. Declared arguments of the kind that this call leaves out must stay out.
fn covering(
    arguments: &Arguments,
    given: &[&Argument],
    is_of_kind: impl Fn(&Declared) -> bool,
    operator: &str,
    value: Value,
) -> Option<Vec<Value>> {
    let paths: BTreeSet<_> = given.iter().map(|argument| argument.path.as_str()).collect();
    let mut conditions: Vec<_> =
        paths.iter().map(|path| json!({"path": path, "op": operator, "value": value})).collect();
    for declared in arguments.declared.iter().filter(|declared| is_of_kind(declared)) {
        let path = declared.path.as_deref()?;
        if !paths.contains(path) {
            conditions.push(json!({"path": path, "op": "exists", "value": false}));
        }
    }
    (!paths.is_empty()).then_some(conditions)
}

fn is_named(declared: &Declared, names: &[&str]) -> bool {
    let key = declared.path.as_deref().and_then(|path| path.rsplit('.').find(|key| *key != "*"));
    key.is_some_and(|key| names.contains(&plain(key).as_str()))
}

/// The nearest folder that holds every path, and the project if that is wider.
fn folders(subject: &Subject, arguments: &Arguments) -> Option<Vec<Scope>> {
    let given: Vec<_> = arguments.with_role(Role::Path).collect();
    let mut common: Option<PathBuf> = None;
    for argument in &given {
        let path = absolute(&argument.text()).filter(|path| path.components().all(|c| c != Component::ParentDir))?;
        let path = if subject.own_disk { real(&path) } else { path };
        let folder = if subject.own_disk && path.is_dir() { &path } else { path.parent()? };
        let so_far = common.as_deref().unwrap_or(folder);
        common = Some(so_far.ancestors().find(|above| folder.starts_with(above))?.into());
    }
    let common = common?;
    let project =
        subject.project.iter().map(|root| real(root)).find(|root| common.starts_with(root) && common != *root);
    let homes: Vec<_> = std::env::home_dir().into_iter().flat_map(|home| [real(&home), home]).collect();
    let offer = |(id, folder): (&str, PathBuf)| {
        let is_too_wide = folder.parent().is_none() || homes.iter().any(|home| home.starts_with(&folder));
        let text = folder.to_str().filter(|text| !is_too_wide && !text.contains("${"))?;
        let conditions = covering(arguments, &given, |d| d.role == Some(Role::Path), "path_within", json!([text]))?;
        Some(scope(id, format!("files in {}", short(&folder)), conditions))
    };
    Some([("folder", common)].into_iter().chain(project.map(|root| ("project", root))).filter_map(offer).collect())
}

/// With links followed as far as the path exists.
pub(super) fn real(path: &Path) -> PathBuf {
    let found = path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?)));
    found.map_or(path.into(), |(above, rest)| above.components().chain(rest.components()).collect())
}

fn host(arguments: &Arguments) -> Option<Scope> {
    let given: Vec<_> = arguments.values.iter().filter(|value| value.is(ADDRESS) || value.url().is_some()).collect();
    let hosts = given.iter().map(|argument| argument.url()?.host_str().filter(|h| !h.contains('*')).map(String::from));
    let hosts = Vec::from_iter(hosts.collect::<Option<BTreeSet<_>>>().filter(|hosts| hosts.len() <= 3)?);
    let conditions = covering(arguments, &given, |declared| is_named(declared, ADDRESS), "host_in", json!(hosts))?;
    Some(scope("host", format!("addresses on {}", hosts.join(", ")), conditions))
}

fn read_only_sql(arguments: &Arguments) -> Option<Scope> {
    let given: Vec<_> = arguments.with_role(Role::Sql).collect();
    let is_code = |declared: &Declared| matches!(declared.role, Some(Role::Sql | Role::Command | Role::Code));
    let conditions = covering(arguments, &given, is_code, "sql_is", json!(["read"]))?;
    let runs_more = arguments.with_role(Role::Command).chain(arguments.with_role(Role::Code)).next().is_some();
    let reads =
        !runs_more && given.iter().all(|sql| sql_kinds(&sql.text()).is_ok_and(|kinds| kinds == [SqlKind::Read]));
    reads.then(|| scope("read_only_sql", "SQL that only reads".into(), conditions))
}

fn command(arguments: &Arguments) -> Option<Scope> {
    let given: Vec<_> = arguments.with_role(Role::Command).collect();
    let mut starts = BTreeSet::new();
    for line in &given {
        for words in shell_commands(&line.text()).ok()? {
            starts.insert(shlex::try_join(start(&words)?.iter().map(String::as_str)).ok()?);
        }
    }
    let mut conditions = covering(arguments, &given, |_| false, "command_is", json!(starts))?;
    // The folder, the environment, the input and further words all change what a command does, so they stay as they are.
    let top = |path: &str| path.split('.').nth(1).map(String::from);
    let mut others: BTreeSet<_> = arguments.tree.as_object()?.keys().cloned().collect();
    for declared in &arguments.declared {
        others.insert(top(declared.path.as_deref()?)?);
    }
    for argument in &given {
        // One that is nested has neighbours which this would not pin.
        others.remove(argument.path.trim_end_matches(".*").strip_prefix("args.").filter(|key| !key.contains('.'))?);
    }
    for key in others.into_iter().filter(|key| !REMARKS.contains(&plain(key).as_str())) {
        conditions.push(match arguments.tree.get(&key).filter(|value| !value.is_null()) {
            Some(value) => json!({"path": format!("args.{key}"), "op": "eq", "value": value}),
            None => json!({"path": format!("args.{key}"), "op": "exists", "value": false}),
        });
    }
    let starts: Vec<_> = starts.iter().map(|start| format!("`{start}`")).collect();
    (starts.len() <= 4)
        .then(|| scope("command", format!("commands that start with {}", starts.join(" or ")), conditions))
}

/// The words that say what a command is: `git status`, `npm run lint`, `ls`.
fn start(words: &[String]) -> Option<&[String]> {
    let is_among = |list: &str, word: &str| {
        let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
        let bare =
            name.trim_end_matches(".exe").trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        list.split(' ').any(|known| known == name || known == bare)
    };
    let mut list = HAVE_SUBCOMMANDS;
    for (at, word) in words.iter().enumerate() {
        if is_among(RUN_ANYTHING, word) || word.starts_with(['-', '+']) {
            return None;
        }
        if !is_among(list, word) && !is_among(HAVE_SUBCOMMANDS, word) {
            return words.get(..=at);
        }
        list = RUNNERS;
    }
    None
}

/// The same value of the arguments in `names`, and of those in `qualifiers`.
fn same(arguments: &Arguments, id: &str, names: &'static [&str], qualifiers: &'static [&str]) -> Option<Scope> {
    arguments.named(names).next()?;
    let given: Vec<_> = arguments.named(qualifiers).chain(arguments.named(names)).collect();
    if given.iter().any(|argument| argument.path.contains('*') || argument.text().len() > 256) {
        return None;
    }
    let is_of_kind = |declared: &Declared| is_named(declared, names) || is_named(declared, qualifiers);
    let mut conditions = covering(arguments, &given, is_of_kind, "eq", Value::Null)?;
    for condition in &mut conditions {
        if let Some(argument) = given.iter().find(|argument| condition["path"] == argument.path) {
            condition["value"] = argument.value.clone();
        }
    }
    let name: Vec<_> = given.iter().map(|argument| argument.text()).collect();
    Some(scope(id, format!("the {id} {}", name.join("/")), conditions))
}
