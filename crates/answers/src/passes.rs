//! Listing, giving, storing and revoking passes.

use std::sync::Arc;

use toolbooth_api::{self as api, AddHazardPass, AddPass, Error, Result, RevokePass};
use toolbooth_checkpoint::{Host, Pass, Scope, home};
use toolbooth_core::{CallId, Topic};
use toolbooth_effects::{Place, Target};
use toolbooth_store::{Event, Record};

use crate::answers::Answers;
use crate::rules::{is_still_written, take_back};

pub(crate) const MINUTE: i64 = 60_000;
pub(crate) const DAY: i64 = 24 * 60 * MINUTE;
/// The end of a pass that has none.
pub(crate) const FOR_EVER: i64 = i64::MAX;

/// A server's note that holds its passes.
const NOTE: &str = "passes";
/// The setting that holds those for hazards, which belong to no server.
const FOR_HAZARDS: &str = "passes.hazards";
/// The one for `@builtin`, which has no row to hold notes.
const FOR_BUILTIN: &str = "passes.builtin";

/// One that cannot be read is forgotten, which only means asking again.
pub fn restore(answers: &Answers<'_, impl Host>, notes: &[(String, String, String)]) {
    let of_servers = notes.iter().filter(|(_, subject, _)| subject == NOTE).map(|(.., content)| content.clone());
    let of_settings = [FOR_HAZARDS, FOR_BUILTIN].into_iter().filter_map(|key| answers.catalogue.settings.text(key));
    for stored in of_servers.chain(of_settings) {
        for pass in serde_json::from_str::<Vec<Arc<Pass>>>(&stored).unwrap_or_default() {
            answers.checkpoint.passes.add(pass);
        }
    }
}

/// Those that can still apply.
pub fn listed(answers: &Answers<'_, impl Host>) -> Vec<api::Pass> {
    in_force(answers).iter().filter_map(|pass| describe(answers, pass)).collect()
}

/// Without those whose grant is gone.
fn in_force(answers: &Answers<'_, impl Host>) -> Vec<Arc<Pass>> {
    let registry = answers.catalogue.registry();
    let stands = |pass: &Pass| {
        let granted = registry.grant(&pass.server_id, &pass.client).map(|grant| grant.created);
        pass.is_for_hazard() || registry.server_by_id(&pass.server_id).is_some() && granted == pass.granted
    };
    answers.checkpoint.passes.remove(|pass| !stands(pass));
    answers.checkpoint.passes.list(answers.checkpoint.now())
}

/// Nothing for a yes whose tool has changed since.
fn describe(answers: &Answers<'_, impl Host>, pass: &Pass) -> Option<api::Pass> {
    let server = answers.catalogue.registry().server_by_id(&pass.server_id).cloned();
    let tool = server.as_ref().and_then(|server| server.tools().get(&pass.tool).cloned());
    let has_lapsed = pass.allow
        && pass.rule.is_none()
        && tool.is_some_and(|tool| Some(tool.fingerprint()) != pass.fingerprint.as_deref());
    // A rule is for every client and project that its policy governs.
    let is_rule = pass.rule.is_some();
    (!has_lapsed).then(|| api::Pass {
        id: pass.id.clone(),
        allow: pass.allow,
        server: server.map(|server| server.name.clone()).unwrap_or_default(),
        client: if is_rule { String::new() } else { pass.client.clone() },
        project: pass.project.clone().filter(|_| !is_rule),
        tool: pass.tool.clone(),
        hazard: if let Scope::Hazard(hazard, _) = pass.scope { Some(hazard) } else { None },
        scope: pass.label.clone(),
        connection: pass.connection.clone(),
        once: pass.once,
        rule: is_rule,
        expires: (pass.expires != FOR_EVER).then(|| answers.catalogue.store.wall_time(pass.expires)),
    })
}

pub async fn list(answers: &Answers<'_, impl Host>) -> Result<Vec<api::Pass>> {
    let mut overruled = Vec::new();
    for pass in in_force(answers) {
        if let Some(rule) = &pass.rule
            && !is_still_written(answers, &pass.tool, rule).await?
        {
            overruled.push(pass.id.clone());
        }
    }
    Ok(listed(answers).into_iter().filter(|pass| !overruled.contains(&pass.id)).collect())
}

/// A pass that answers a `call` quotes it, so its record goes when that call is forgotten.
pub(crate) async fn give(answers: &Answers<'_, impl Host>, pass: Pass, call: Option<CallId>) -> Result<Arc<Pass>> {
    let pass = Arc::new(pass);
    if !answers.checkpoint.add_pass(pass.clone()) {
        return Err(Error::invalid("There are 1,000 passes already. Revoke some, or write a rule in their place."));
    }
    let verb = if pass.allow { "allows" } else { "denies" };
    let subject = if pass.is_for_hazard() { "a hazard" } else { &pass.tool };
    let what = format!("Pass {} {verb} {subject} for {}: {}", pass.id, pass.client, pass.label);
    match call {
        Some(call) => {
            let record = Record::Remark { call, what, by: answers.by.clone() };
            answers.catalogue.store.append_soon(Event { record, payload: None });
        }
        None => answers.note(what),
    }
    save(answers, &pass.server_id).await.map(|()| pass)
}

/// Those of this server, or with no id those for hazards.
pub(crate) async fn save(answers: &Answers<'_, impl Host>, server_id: &str) -> Result<()> {
    let kept: Vec<_> = in_force(answers).into_iter().filter(|pass| pass.server_id == server_id && !pass.once).collect();
    let text = serde_json::to_string(&kept).map_err(Error::failed)?;
    let is_builtin = server_id == answers.catalogue.registry().builtin.id;
    if is_builtin || server_id.is_empty() {
        return answers.catalogue.put_setting(if is_builtin { FOR_BUILTIN } else { FOR_HAZARDS }, Some(text)).await;
    }
    let saved = answers.catalogue.store.put_note(server_id.into(), NOTE, text).await;
    saved.map_err(|error| Error::failed(format!("This holds only until the gateway stops. {error}")))
}

pub async fn add(
    answers: &Answers<'_, impl Host>,
    AddPass { server, client, tool, project, conditions, minutes }: AddPass,
) -> Result<api::Pass> {
    let server = answers.catalogue.registry().server_or_builtin(&server)?;
    let client = client_meant(answers, client)?;
    let expires = expiry(answers, minutes)?;
    let definition = server.tools().get(&tool).cloned().ok_or_else(|| {
        let name = &server.name;
        Error::not_found(format!(
            "`{name}` has no tool `{tool}`. In a terminal, `toolbooth server tools` lists those that it has."
        ))
    })?;
    let (scope, label) = conditions.map_or(Ok((Scope::Any, "any arguments".into())), scope_of)?;
    answers.catalogue.ensure_grant(&answers.catalogue.turn().await, &server.id, &client).await?;
    let granted = answers.catalogue.registry().grant(&server.id, &client).map(|grant| grant.created);
    let pass = Pass {
        server_id: server.id.clone(),
        granted,
        method: "tools/call".into(),
        tool,
        fingerprint: Some(definition.fingerprint().into()),
        expires,
        ..Pass::new(client, project, scope, label)
    };
    give_beforehand(answers, pass).await
}

fn scope_of(text: String) -> Result<(Scope, String)> {
    let conditions = serde_json::from_str(&text)
        .map_err(|error| Error::invalid(format!("The conditions are not JSON: {error}.")))?;
    Scope::compile("require", &conditions).map_err(|rejected| {
        let mistakes = rejected.diagnostics.iter();
        let mistakes =
            mistakes.map(|mistake| format!("{}; {}", mistake.message, mistake.help.as_deref().unwrap_or_default()));
        Error::invalid(format!("The conditions have a mistake: {}", mistakes.collect::<Vec<_>>().join("\n")))
    })?;
    Ok((
        Scope::Conditions(conditions),
        format!("calls where {}", toolbooth_policy::conditions_in_words(&text).unwrap_or(text)),
    ))
}

pub async fn add_for_hazard(
    answers: &Answers<'_, impl Host>,
    AddHazardPass { hazard, target, client, project, minutes }: AddHazardPass,
) -> Result<api::Pass> {
    let client = client.map(|client| client_meant(answers, client)).transpose()?.unwrap_or_default();
    let home = home().unwrap_or("/".as_ref());
    let place = Place::new(project.as_ref().map_or(home, |project| project.as_ref()), home);
    let target = target.map(|typed| Target::typed(&typed, hazard, &place));
    if target.as_ref().is_some_and(|target| answers.catalogue.redact(&target.key) != target.key) {
        return Err(Error::invalid("The target holds a secret, which a pass would store. Name it without the secret."));
    }
    let label = target
        .as_ref()
        .map_or_else(|| format!("{}, anywhere", hazard.title().to_lowercase()), |target| target.remembered(hazard));
    let pass =
        Pass { expires: expiry(answers, minutes)?, ..Pass::new(client, project, Scope::Hazard(hazard, target), label) };
    give_beforehand(answers, pass).await
}

async fn give_beforehand(answers: &Answers<'_, impl Host>, pass: Pass) -> Result<api::Pass> {
    let pass = give(answers, pass, None).await?;
    describe(answers, &pass).ok_or_else(|| Error::not_found("The tool has just changed. Give the pass again."))
}

fn expiry(answers: &Answers<'_, impl Host>, minutes: u32) -> Result<i64> {
    let time = Some(i64::from(minutes) * MINUTE).filter(|time| (1..=30 * DAY).contains(time));
    let time =
        time.ok_or_else(|| Error::invalid("A pass lasts from 1 minute to 30 days. For longer, write a rule."))?;
    Ok(answers.checkpoint.now() + time)
}

/// The label of the client that was typed. A pass under a mistyped one would never apply.
fn client_meant(answers: &Answers<'_, impl Host>, typed: String) -> Result<String> {
    let granted: Vec<_> =
        answers.catalogue.registry().grants.values().flat_map(|grants| grants.keys().cloned()).collect();
    let is_known = |label: &String| granted.contains(label) || toolbooth_clients::display_name(label).is_some();
    let label = typed.trim().to_lowercase().replace([' ', '_'], "-");
    if let Some(known) = [&typed, &label].into_iter().find(|label| is_known(label)) {
        return Ok(known.clone());
    }
    match toolbooth_catalogue::near(&label, granted.iter()) {
        Some(near) => Err(Error::not_found(format!(
            "No client named `{typed}` has connected, so the pass would never apply. Did you mean `{near}`?"
        ))),
        None => Ok(typed),
    }
}

pub async fn revoke(answers: &Answers<'_, impl Host>, RevokePass { id }: RevokePass) -> Result<()> {
    let pass = in_force(answers).into_iter().find(|pass| pass.id == id);
    let pass = pass.ok_or_else(|| {
        Error::not_found(format!("There is no pass `{id}`. In a terminal, `toolbooth passes` lists them."))
    })?;
    // A remembered no may be all that keeps a wider yes from a call.
    if !pass.allow {
        answers.check_unlocked("Revoking a remembered no")?;
    }
    if let Some(rule) = &pass.rule {
        take_back(answers, &pass.tool, rule).await?;
    }
    answers.checkpoint.passes.remove(|pass| pass.id == id);
    answers.catalogue.feed.changed(Topic::Approvals);
    answers.note(format!("Pass {id} was revoked"));
    save(answers, &pass.server_id).await
}
