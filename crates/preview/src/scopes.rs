//! The scopes for which an answer can be remembered, each as policy conditions that the call meets.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};
use toolbooth_effects::{Access, Action};
use toolbooth_risk::{Declared, Role, Trait};

use super::arguments::{Arguments, absolute, followed, plain, real, short};
use super::commands;
use super::scope::{Scope, covering, on_effects, scope};
use super::subject::Subject;

const REPOSITORY: &[&str] = &["repo", "repository", "repopath", "reponame", "repositoryid", "reposlug", "projectid"];
const OWNER: &[&str] = &["owner", "org", "organization", "namespace", "workspace"];
const CHANNEL: &[&str] = &["channel", "channelid", "channelname", "chatid", "roomid"];

/// Narrowest first.
pub fn scopes(subject: &Subject) -> Vec<Scope> {
    let Some(arguments) = Arguments::read(subject) else { return Vec::new() };
    let mut scopes: Vec<_> =
        [commands::scope(subject, &arguments), read_only_sql(subject)].into_iter().flatten().collect();
    // Where code runs, a folder or a host beside it limits nothing.
    let is_code = |role| matches!(role, Some(Role::Command | Role::Code | Role::Sql));
    if subject.reading.lines.is_empty()
        && !subject.assessment.has(Trait::RunsFreeForm)
        && !arguments.values.iter().any(|value| is_code(value.role))
    {
        scopes.extend(same(&arguments, "channel", CHANNEL, &[]));
        let repository = same(&arguments, "repository", REPOSITORY, OWNER);
        scopes.extend(folders(subject, &arguments).into_iter().flatten().chain(repository));
        scopes.extend(host(subject));
    }
    scopes
}

fn is_named(declared: &Declared, names: &[&str]) -> bool {
    let key = declared.path.as_deref().and_then(|path| path.rsplit('.').find(|key| *key != "*"));
    key.is_some_and(|key| names.contains(&plain(key).as_str()))
}

/// The nearest folder that holds every path, and the project if that is wider.
fn folders(subject: &Subject, arguments: &Arguments) -> Option<Vec<Scope>> {
    let given: Vec<_> = arguments.with_role(Role::Path).collect();
    let mut folders = Vec::new();
    for effect in &subject.reading.effects {
        let Action::Path { path, written, access, is_recursive, elsewhere, .. } = &effect.action else { continue };
        let path = if elsewhere.is_some() {
            absolute(written).filter(|_| !written.contains(".."))?
        } else {
            path.as_ref()?.into()
        };
        let is_folder = subject.own_disk
            && (*is_recursive || *access != Access::Write)
            && followed(&path).is_some_and(|real| real.is_dir());
        folders.push(if is_folder { path } else { path.parent()?.into() });
    }
    let common = folders.first()?.ancestors().find(|above| folders.iter().all(|folder| folder.starts_with(above)))?;
    let project = subject.project.iter().map(|root| real(root)).find(|root| common.starts_with(root) && common != root);
    let homes: Vec<_> = std::env::home_dir().into_iter().flat_map(|home| [real(&home), home]).collect();
    let offer = |(id, folder): (&str, PathBuf)| {
        let is_too_wide = folder.parent().is_none() || homes.iter().any(|home| home.starts_with(&folder));
        let text = folder.to_str().filter(|text| !is_too_wide && !text.contains("${"))?;
        let label = format!("files in {}", short(&folder));
        if subject.own_disk {
            return Some(on_effects(id, label, "paths", "path_within", json!([text])));
        }
        // A rule on effects never vouches for a path on another disk.
        Some(scope(
            id,
            label,
            covering(arguments, &given, |d| d.role == Some(Role::Path), "path_within", json!([text]))?,
        ))
    };
    Some(
        [("folder", common.into())]
            .into_iter()
            .chain(project.map(|root| ("project", root)))
            .filter_map(offer)
            .collect(),
    )
}

fn host(subject: &Subject) -> Option<Scope> {
    let host = |effect: &toolbooth_effects::Effect| match &effect.action {
        Action::Request { host } => {
            Some(host.as_deref().and_then(|host| url::Host::parse(host).ok()).map(|host| host.to_string()))
        }
        _ => None,
    };
    let hosts: BTreeSet<_> = subject.reading.effects.iter().filter_map(host).collect::<Option<_>>()?;
    let hosts = Vec::from_iter(hosts);
    ((1..=3).contains(&hosts.len()) && !hosts.iter().any(|host| host.contains('*')))
        .then(|| on_effects("host", format!("addresses on {}", hosts.join(", ")), "hosts", "host_in", json!(hosts)))
}

fn read_only_sql(subject: &Subject) -> Option<Scope> {
    let has = |is_it: fn(&Action) -> bool| subject.reading.effects.iter().any(|effect| is_it(&effect.action));
    let is_only_sql =
        has(|action| matches!(action, Action::Sql { .. })) && !has(|action| matches!(action, Action::Command { .. }));
    let reads = json!({"path": "effects.only_reads", "op": "eq", "value": true});
    let runs_nothing = json!({"path": "effects.commands.*", "op": "exists", "value": false});
    (is_only_sql && subject.reading.only_reads)
        .then(|| scope("read_only_sql", "SQL that only reads".into(), vec![reads, runs_nothing]))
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
