//! Remembering an answer, as passes or as a rule.

use serde_json::{Value, json};
use toolbooth_api::{Error, Lasts, Remember, Result};
use toolbooth_catalogue::Draft;
use toolbooth_checkpoint::{Host, LATE, Pass, Question, Scope, WrittenRule};
use toolbooth_core::{CallId, json as text};
use toolbooth_policy::{Control, Edit, List};

use crate::answers::Answers;
use crate::passes::{self, DAY, FOR_EVER, MINUTE};
use crate::prompt::Prompt;
use crate::rules::open_policy;

/// A rule that spells out more than this is no longer one that a person can read.
const LONGEST_EXACT_RULE: usize = 2000;

/// How the user wants an answer remembered.
pub struct Choice {
    allow: bool,
    note: Option<String>,
    /// Each with its label.
    scopes: Vec<(Scope, String)>,
    lasts: Lasts,
}

impl Choice {
    /// Fails unless the question offered it.
    pub fn offered(
        question: &Question<impl Host<Prompt = Prompt>>,
        allow: bool,
        note: Option<String>,
        Remember { scope, lasts }: &Remember,
    ) -> Result<Self> {
        let view = &question.prompt.view;
        let offered = if allow { &view.allow_lasts } else { &view.deny_lasts };
        let chosen = question.prompt.offers.iter().filter(|offer| offer.id == *scope);
        let scopes: Vec<_> =
            chosen.map(|offer| (if allow { &offer.yes } else { &offer.no }.clone(), offer.label.clone())).collect();
        if offered.is_empty() {
            return Err(Error::invalid("This answer cannot be remembered. Answer it once."));
        }
        if scopes.is_empty() || !offered.contains(lasts) {
            return Err(Error::invalid(format!(
                "This answer cannot be remembered so. Its scopes are {}, and its durations {}.",
                json!(view.scopes.iter().map(|shown| &shown.id).collect::<Vec<_>>()),
                json!(offered),
            )));
        }
        Ok(Self { allow, note, scopes, lasts: *lasts })
    }

    /// An answer for always is a rule, unless it is about a hazard, which no rule lifts.
    pub async fn write_rule(
        &self,
        answers: &Answers<'_, impl Host>,
        question: &Question<impl Host<Prompt = Prompt>>,
    ) -> Result<Option<WrittenRule>> {
        if self.lasts != Lasts::Always || !question.prompt.view.hazards.is_empty() {
            return Ok(None);
        }
        let tool = question.call.name.clone();
        let conditions = match &self.scopes[0].0 {
            Scope::Conditions(conditions) => conditions.clone(),
            Scope::Exact(_) => exact_conditions(question)?,
            Scope::Any | Scope::Hazard(..) => json!([]),
        };
        let edit = match (conditions == json!([]), self.allow) {
            (true, false) => Edit::Tool { tool, control: Control::Deny { reason: self.note.clone() } },
            (true, true) => Edit::StopAsking { tool },
            (false, allow) => {
                Edit::AddEntry { tool, list: if allow { List::AllowIf } else { List::DenyIf }, conditions }
            }
        };
        let policy = answers.catalogue.registry().policy_for(&question.prompt.server, &question.call.caller.client);
        let name = policy.ok_or_else(|| Error::not_found("The server was removed."))?.row.name.clone();
        let (turn, active) = open_policy(answers, &name).await?;
        let unwritten =
            |cause| Error::invalid(format!("The rule was not written: {cause}. Or choose another duration."));
        let content = toolbooth_policy::edit(&active.content, &edit).map_err(unwritten)?;
        let written =
            answers.catalogue.activate(&turn, &name, Draft { content, label: &name, source: "answer" }).await?;
        Ok(Some(WrittenRule { policy_id: active.row.id.clone(), revision: written.revision }))
    }

    /// Gives the passes. With a `rule`, the one pass only lists that.
    pub async fn give(
        self,
        answers: &Answers<'_, impl Host>,
        question: &Question<impl Host<Prompt = Prompt>>,
        call: CallId,
        rule: Option<WrittenRule>,
    ) -> Result<()> {
        let expires = duration(self.lasts).map_or(FOR_EVER, |time| answers.checkpoint.now() + time);
        let connection = (self.lasts == Lasts::Connection).then(|| question.call.caller.id.clone());
        for (scope, label) in self.scopes {
            let pass = pass_from(answers, question, self.allow, self.note.as_deref(), scope, label);
            passes::give(
                answers,
                Pass { expires, connection: connection.clone(), rule: rule.clone(), ..pass },
                Some(call),
            )
            .await?;
        }
        Ok(())
    }
}

/// An answer that came after the call had stopped waiting.
pub async fn for_one_retry(
    answers: &Answers<'_, impl Host>,
    question: &Question<impl Host<Prompt = Prompt>>,
    call: CallId,
    allow: bool,
    note: Option<String>,
) -> Result<()> {
    let pass = pass_from(
        answers,
        question,
        allow,
        note.as_deref(),
        Scope::exact(&question.call),
        "one identical retry".into(),
    );
    let expires = answers.checkpoint.now() + LATE.as_millis() as i64;
    passes::give(answers, Pass { once: true, expires, ..pass }, Some(call)).await.map(drop)
}

/// In milliseconds. Nothing for always.
fn duration(lasts: Lasts) -> Option<i64> {
    match lasts {
        Lasts::QuarterHour => Some(15 * MINUTE),
        // In case the connection's end is missed, as when the gateway is killed.
        Lasts::Connection => Some(7 * DAY),
        Lasts::Month => Some(30 * DAY),
        Lasts::Today => {
            let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
            Some(now.end_of_day().map_or(0, |end| end.timestamp().as_millisecond() - now.timestamp().as_millisecond()))
        }
        Lasts::Always => None,
    }
}

fn pass_from(
    answers: &Answers<'_, impl Host>,
    question: &Question<impl Host<Prompt = Prompt>>,
    allow: bool,
    note: Option<&str>,
    scope: Scope,
    label: String,
) -> Pass {
    let caller = &question.call.caller;
    let note = note.map(|note| answers.catalogue.redact(note));
    let pass = Pass { allow, note, ..Pass::new(caller.client.clone(), caller.project_name(), scope, label) };
    if pass.is_for_hazard() {
        return pass;
    }
    Pass {
        server_id: caller.server_id.clone(),
        granted: answers.catalogue.registry().grant(&caller.server_id, &caller.client).map(|grant| grant.created),
        method: question.call.method.clone(),
        tool: question.prompt.view.tool.clone(),
        fingerprint: question.fingerprint.as_deref().map(String::from),
        causes: Some(question.causes.iter().map(|cause| cause.key.clone()).collect()),
        ..pass
    }
}

/// Each argument as it is, and none of the tool's others.
fn exact_conditions(question: &Question<impl Host<Prompt = Prompt>>) -> Result<Value> {
    let given = &*question.call.arguments;
    let unfit = || {
        Error::invalid(
            "This call cannot be written as a rule: it is too long, holds a secret, or its tool declares no \
             arguments. Choose another scope or duration.",
        )
    };
    let arguments: serde_json::Map<String, Value> = serde_json::from_str(given).map_err(|_| unfit())?;
    // A number that loses digits here would make a rule for another call.
    let is_exact = text::digest(&json!(arguments).to_string()) == text::digest(given);
    if given.len() > LONGEST_EXACT_RULE
        || question.prompt.view.arguments != given
        || !is_exact
        || arguments.keys().any(|key| key.contains(['.', '*']))
    {
        return Err(unfit());
    }
    let definition = question.prompt.tool.as_ref().map(|tool| tool.value()).unwrap_or_default();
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
