//! Deciding a call on paper: the checkpoint's own facts and judge, with nothing counted or run.

use futures_util::future::OptionFuture;
use toolbooth_api::{ClauseKind, Error, ExplainCall, Explanation, Result, Step};
use toolbooth_checkpoint::{Judgement, Next, shared_limits, steps};
use toolbooth_core::{Decision, Reason, json};

use super::context::Context;
use super::imagined::Imagined;
use super::policies::words::Wording;
use super::routes::Routes;
use crate::host::layer;

pub fn routes(routes: &mut Routes) {
    routes.add(explain);
}

async fn explain(
    gateway: Context,
    ExplainCall { policy, tool, arguments, client, project, draft }: ExplainCall,
) -> Result<Explanation> {
    let arguments = one_object(&arguments)?;
    let active = gateway.catalogue.registry().policy(&policy)?;
    let mut tried = layer(&gateway.catalogue, &active);
    if let Some(content) = draft {
        (tried.policy, tried.unsettled) = (super::policies::find::draft(&policy, content).await?.policy.into(), None);
    }
    let policy = tried.policy.clone();
    let (client, project) = (client.unwrap_or_default(), project.map(Into::into));
    let (call, case) = Imagined { client, project, tool: &tool, arguments }.gather(&gateway, &active, tried).await;
    let checkpoint = &gateway.checkpoint;
    let barred = checkpoint.barred(&call.caller, &case.standing);
    let Judgement { ruling, next, .. } = checkpoint.try_out(&call, &case, barred.as_ref());
    let shared = shared_limits(&case.standing.layers, &call).filter(|_| !matches!(next, Next::Refuse(_)));
    let refused = OptionFuture::from(shared.as_ref().map(|shared| shared.try_out(ruling.revision))).await;
    let (ruling, next) = refused.flatten().unwrap_or((ruling, next));
    let counters = checkpoint.counters_of(&call, &case);
    let steps = steps(&case.standing.layers, &call, &case.facts(&counters, checkpoint.now()));

    let decision = match ruling.decision {
        _ if ruling.reason == Some(Reason::Hidden) => "hide",
        Decision::Allowed | Decision::Approved => "allow",
        Decision::Denied | Decision::Rejected => "deny",
        Decision::Limited => "limit",
        Decision::Unanswered => "ask",
    };
    let message = match next {
        Next::Ask { causes, .. } => causes.into_iter().next().map(|cause| cause.message),
        _ => ruling.message,
    };
    let mut beside = Wording::new(&gateway, &policy, &active.row.id).of(&tool);
    beside.retain(|clause| barred.is_none() && matches!(clause.kind, ClauseKind::General | ClauseKind::Passing));
    Ok(Explanation {
        decision: decision.into(),
        rule: ruling.reason.filter(|reason| *reason != Reason::Hidden).map(String::from),
        message: message.filter(|_| decision != "hide").map(|message| gateway.catalogue.redact(&message)),
        observing: ruling.observed,
        steps: steps
            .into_iter()
            .map(|step| Step { rule: step.rule.into(), text: step.text, held: step.held })
            .collect(),
        beside,
    })
}

fn one_object(arguments: &str) -> Result<&str> {
    let wrong = |cause| {
        Error::invalid(format!(
            "The arguments cannot be read as JSON ({cause}). Give one object, with names and text in double quotes, \
             such as {{\"path\": \"/tmp/a\"}}."
        ))
    };
    let arguments = arguments.trim();
    json::check_strictly(arguments).map_err(|error| wrong(error.to_string()))?;
    if !arguments.starts_with('{') {
        return Err(wrong("they are not an object".into()));
    }
    Ok(arguments)
}
