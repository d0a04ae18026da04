//! The user's answers, and remembering them as a pass or as a rule.

use std::sync::Arc;

use serde_json::{Value, json};
use toolbooth_api::{self as api, AddPass, AnswerApproval, Approval, Error, Lasts, ListApprovals, ListPasses};
use toolbooth_api::{Remember, Result, RevokePass};
use toolbooth_catalogue::Draft;
use toolbooth_core::random_id;
use toolbooth_policy::{Control, Edit, List};
use toolbooth_store::{Event, Record};

use super::question::is_review;
use super::queue::LATE;
use super::{Pass, Question, Scope, Word, passes};
use crate::Gateway;
use crate::control::{Context, Routes};

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;
const LONGEST_NOTE: usize = 2000;
/// A rule that spells out more than this is no longer one that a person can read.
const LONGEST_EXACT_RULE: usize = 2000;

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(answer);
    routes.add(list_passes);
    routes.add(add_pass);
    routes.add(revoke_pass);
}

async fn list(gateway: Context, _: ListApprovals) -> Result<Vec<Approval>> {
    Ok(gateway.list_approvals())
}

async fn answer(gateway: Context, AnswerApproval { id, allow, all, note, remember }: AnswerApproval) -> Result<()> {
    let question = gateway.question(id)?;
    let note = note.map(|note| format!("{:.LONGEST_NOTE$}", note.trim())).filter(|note| !note.is_empty());
    let remembered = remember.map(|remember| choose(&question, allow, &remember)).transpose()?;
    if allow {
        gateway.check_unlocked("Allowing a call")?;
    }
    // The rule goes first: if it cannot be written, the question is still there to be answered in another way.
    if let Some((_, scope, Lasts::Always)) = &remembered {
        write_rule(&gateway, &question, allow, scope, note.clone()).await?;
    }
    let (by, server) = (gateway.caller_name(), &question.pending.connection.server);
    let word = match allow {
        true if is_review(&question.causes) => Word::Reconsider,
        true => Word::Yes { by },
        false => Word::No { by, note: note.clone() },
    };
    let everyone = all == Some(true) || !matches!(word, Word::Yes { .. });
    let given = gateway.give_word(id, &word, everyone);
    // A call that left while its rule was being written has been answered all the same.
    let waiting = if matches!(remembered, Some((.., Lasts::Always))) { given.unwrap_or(1) } else { given? };
    if allow && !question.changes.is_empty() {
        gateway.catalogue.accept_shown(server, &question.changes);
    }
    match remembered {
        Some((.., Lasts::Always)) => gateway.approvals.reconsider(),
        Some((label, scope, lasts)) => {
            let mut pass = pass_from(&gateway, &question, allow, note, (label, scope), duration(lasts));
            pass.connection = (lasts == Lasts::Connection).then(|| question.pending.connection.connection.clone());
            give(&gateway, pass, Some(id)).await?;
        }
        None if waiting == 0 && !is_review(&question.causes) => {
            let scope = ("one identical retry".into(), Scope::exact(&question.pending.ask));
            give(
                &gateway,
                Pass { once: true, ..pass_from(&gateway, &question, allow, note, scope, LATE.as_millis() as i64) },
                Some(id),
            )
            .await?;
        }
        None => return Ok(()),
    }
    drop_needless(&gateway).await;
    Ok(())
}

/// The label, the scope and the duration, if the question offered them.
fn choose(question: &Question, allow: bool, Remember { scope, lasts }: &Remember) -> Result<(String, Scope, Lasts)> {
    let offered = if allow { &question.view.allow_lasts } else { &question.view.deny_lasts };
    match question.scopes.iter().find(|(shown, _)| shown.id == *scope) {
        Some((shown, scope)) if offered.contains(lasts) => Ok((shown.label.clone(), scope.clone(), *lasts)),
        _ if offered.is_empty() => Err(Error::invalid("This answer cannot be remembered. Answer it once.")),
        _ => Err(Error::invalid(format!(
            "This answer cannot be remembered so. Its scopes are {}, and its durations {}.",
            json!(question.scopes.iter().map(|(shown, _)| &shown.id).collect::<Vec<_>>()),
            json!(offered),
        ))),
    }
}

/// In milliseconds.
fn duration(lasts: Lasts) -> i64 {
    match lasts {
        Lasts::QuarterHour => 15 * MINUTE,
        // In case the connection's end is missed, as when the gateway is killed.
        Lasts::Connection => 7 * DAY,
        Lasts::Month | Lasts::Always => 30 * DAY,
        Lasts::Today => {
            let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
            now.end_of_day().map_or(0, |end| end.timestamp().as_millisecond() - now.timestamp().as_millisecond())
        }
    }
}

fn pass_from(
    gateway: &Gateway,
    question: &Question,
    allow: bool,
    note: Option<String>,
    (label, scope): (String, Scope),
    lasts: i64,
) -> Pass {
    let (connection, pending) = (&question.pending.connection, &question.pending);
    Pass {
        id: random_id(4),
        allow,
        note: note.map(|note| gateway.catalogue.redact(&note)),
        server_id: connection.server.id.clone(),
        client: connection.client.clone(),
        granted: gateway
            .catalogue
            .registry()
            .grant(&connection.server.id, &connection.client)
            .map(|grant| grant.created),
        project: connection.project_name(),
        method: pending.ask.method.clone(),
        tool: question.view.tool.clone(),
        fingerprint: pending.tool.as_ref().map(|tool| tool.fingerprint().into()),
        causes: Some(question.causes.iter().map(|cause| cause.key.clone()).collect()),
        scope,
        label,
        connection: None,
        once: false,
        expires: gateway.catalogue.store.clock() + lasts,
        compiled: Default::default(),
    }
}

/// A pass that answers a `call` quotes it, so its record goes when that call is forgotten.
async fn give(gateway: &Context, pass: Pass, call: Option<i64>) -> Result<Arc<Pass>> {
    let pass = gateway.add_pass(pass)?;
    let verb = if pass.allow { "allows" } else { "denies" };
    let what = format!("Pass {} {verb} {} for {}: {}", pass.id, pass.tool, pass.client, pass.label);
    match call {
        Some(call) => {
            let record = Record::Remark { call, what, by: gateway.caller_name() };
            gateway.catalogue.store.append_soon(Event { record, payload: None });
        }
        None => gateway.note(what),
    }
    gateway.save_passes(&pass.server_id).await.map(|()| pass)
}

/// Drops the late questions that a retry would no longer raise.
async fn drop_needless(gateway: &Gateway) {
    let mut needless = Vec::new();
    for (id, question) in gateway.approvals.late() {
        let pending = &question.pending;
        let passes =
            gateway.passes_for(&pending.connection, &pending.ask, pending.tool.as_deref(), &question.causes).await;
        if (!passes.is_empty() && !question.by_limit) || !pending.connection.would_ask(&pending.ask).await {
            needless.push(id);
        }
    }
    gateway.drop_late(|id, _| needless.contains(&id));
}

async fn write_rule(
    gateway: &Context,
    question: &Question,
    allow: bool,
    scope: &Scope,
    note: Option<String>,
) -> Result<()> {
    let (connection, tool) = (&question.pending.connection, question.pending.ask.name.clone());
    let conditions = match scope {
        Scope::Conditions(conditions) => conditions.clone(),
        Scope::Exact(_) => exact_conditions(question)?,
        Scope::Any => json!([]),
    };
    let active = connection.policy().ok_or_else(|| Error::not_found("The server was removed."))?;
    let edit = match (conditions == json!([]), allow) {
        (true, false) => Edit::Tool { tool, control: Control::Deny { reason: note } },
        (true, true) => Edit::StopAsking { tool },
        (false, _) => Edit::AddEntry { tool, list: if allow { List::AllowIf } else { List::DenyIf }, conditions },
    };
    let turn = gateway.policy_turn(&active.row.name).await;
    gateway.catalogue.apply_file(&turn, &active).await;
    let active = gateway.catalogue.registry().policy(&active.row.name)?;
    let unwritten = |cause: &dyn std::fmt::Display| {
        Error::invalid(format!("The rule was not written: {cause}. Or choose another duration."))
    };
    if !active.problems().is_empty() {
        return Err(unwritten(&"the policy's file has a mistake; fix it first"));
    }
    let content = toolbooth_policy::edit(&active.content, &edit).map_err(|error| unwritten(&error))?;
    gateway
        .catalogue
        .activate(&turn, &active.row.name, Draft { content, label: &active.row.name, source: "answer" })
        .await
        .map(drop)
}

/// Each argument as it is, and none of the tool's others.
fn exact_conditions(question: &Question) -> Result<Value> {
    let (text, unfit) = (question.pending.ask.arguments.get(), || {
        Error::invalid(
            "This call cannot be written as a rule: it is too long, holds a secret, or its tool declares no \
             arguments. Choose another scope or duration.",
        )
    });
    let arguments: serde_json::Map<String, Value> = serde_json::from_str(text).map_err(|_| unfit())?;
    // A number that loses digits here would make a rule for another call.
    let is_exact = toolbooth_core::json::digest(&json!(arguments).to_string()) == toolbooth_core::json::digest(text);
    if text.len() > LONGEST_EXACT_RULE
        || question.view.arguments != text
        || !is_exact
        || arguments.keys().any(|key| key.contains(['.', '*']))
    {
        return Err(unfit());
    }
    let definition = question.pending.tool.as_ref().map(|tool| tool.value()).unwrap_or_default();
    // A rule can rule out only the arguments that it knows of, and one without conditions would cover every call.
    let known =
        definition["inputSchema"]["properties"].as_object().filter(|known| !known.is_empty()).ok_or_else(unfit)?;
    let absent = known.keys().filter(|key| !arguments.contains_key(*key)).map(|key| (key, "exists", json!(false)));
    let given = arguments.iter().map(|(key, value)| (key, "eq", value.clone()));
    Ok(given
        .chain(absent)
        .map(|(key, op, value)| json!({"path": format!("args.{key}"), "op": op, "value": value}))
        .collect())
}

async fn list_passes(gateway: Context, _: ListPasses) -> Result<Vec<api::Pass>> {
    Ok(gateway.list_passes())
}

async fn add_pass(
    gateway: Context,
    AddPass { server, client, tool, project, conditions, minutes }: AddPass,
) -> Result<api::Pass> {
    let server = gateway.catalogue.registry().server(&server)?;
    let client = client_meant(&gateway, client)?;
    let definition = server.tools().get(&tool).cloned().ok_or_else(|| {
        Error::not_found(format!(
            "`{}` has no tool `{tool}`. In a terminal, `toolbooth server tools` lists those that it has.",
            server.name
        ))
    })?;
    if !(1..=30 * DAY / MINUTE).contains(&minutes.into()) {
        return Err(Error::invalid("A pass lasts from 1 minute to 30 days. For longer, write a rule."));
    }
    let (label, scope) = match conditions {
        None => ("any arguments".into(), Scope::Any),
        Some(text) => {
            let conditions = serde_json::from_str(&text)
                .map_err(|error| Error::invalid(format!("The conditions are not JSON: {error}.")))?;
            passes::compile(&conditions)?;
            (
                format!("calls where {}", toolbooth_policy::conditions_in_words(&text).unwrap_or(text)),
                Scope::Conditions(conditions),
            )
        }
    };
    gateway.catalogue.ensure_grant(&gateway.catalogue.turn().await, &server.id, &client).await?;
    let granted = gateway.catalogue.registry().grant(&server.id, &client).map(|grant| grant.created);
    let pass = Pass {
        id: random_id(4),
        allow: true,
        note: None,
        server_id: server.id.clone(),
        client,
        granted,
        project,
        method: "tools/call".into(),
        tool,
        fingerprint: Some(definition.fingerprint().into()),
        causes: None,
        scope,
        label,
        connection: None,
        once: false,
        expires: gateway.catalogue.store.clock() + i64::from(minutes) * MINUTE,
        compiled: Default::default(),
    };
    let pass = give(&gateway, pass, None).await?;
    gateway.describe_pass(&pass).ok_or_else(|| Error::not_found("The tool has just changed. Give the pass again."))
}

/// The label of the client that was typed. A pass under a mistyped one would never apply.
fn client_meant(gateway: &Gateway, typed: String) -> Result<String> {
    let granted: Vec<_> =
        gateway.catalogue.registry().grants.values().flat_map(|grants| grants.keys().cloned()).collect();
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

async fn revoke_pass(gateway: Context, RevokePass { id }: RevokePass) -> Result<()> {
    // A remembered no may be all that keeps a wider yes from a call.
    if gateway.list_passes().iter().any(|pass| pass.id == id && !pass.allow) {
        gateway.check_unlocked("Revoking a remembered no")?;
    }
    let pass = gateway.revoke_pass(&id).await?;
    gateway.note(format!("Pass {} was revoked", pass.id));
    Ok(())
}
