//! Deciding a call on paper: the checkpoint's own facts and judge, with nothing counted or run.

use futures_util::future::OptionFuture;
use toolbooth_api::{Clause, ClauseKind, ClauseTone, Error, ExplainCall, Explanation, Result, Step};
use toolbooth_checkpoint::{Call, Judgement, Layers, Next, shared_limits, steps};
use toolbooth_core::{Decision, Reason, json};
use toolbooth_explain::clauses::{clause, code};

use super::context::Context;
use super::imagined::{Imagined, sole_connection};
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
        (tried.policy, tried.unsettled) =
            (toolbooth_catalogue::read_draft(&policy, content).await?.policy.into(), None);
    }
    let policy = tried.policy.clone();
    let (client, project) = (client.unwrap_or_default(), project.map(Into::into));
    let (call, case) = Imagined { client, project, tool: &tool, arguments }.gather(&gateway, &active, tried).await;
    let checkpoint = &gateway.checkpoint;
    let barred = checkpoint.barred(&call.caller, &case.standing);
    let Judgement { ruling, next, .. } = checkpoint.try_out(&call, &case, barred.as_ref());
    let counters = checkpoint.counters_of(&call, &case);
    let mut steps = steps(&case.standing.layers, &call, &case.facts(&counters, checkpoint.now()));
    let shared = shared_limits(&case.standing.layers, &call);
    let refused = OptionFuture::from(shared.as_ref().map(|shared| shared.try_out(ruling.revision, &mut steps))).await;
    let (ruling, next) = refused.flatten().filter(|_| !matches!(next, Next::Refuse(_))).unwrap_or((ruling, next));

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
    let mut beside = gateway.words(&policy, &active.row.id).of(&tool);
    beside.splice(..0, caveats(&gateway, &call, &case.standing.layers));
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

/// Why the answer may not be that of the call which the user has in mind.
fn caveats(gateway: &Context, call: &Call, layers: &Layers) -> Vec<Clause> {
    let baseline = layers.baseline().map(|baseline| &baseline.policy);
    let policies: Vec<_> = [&layers.own.policy, &layers.all.policy].into_iter().chain(baseline).collect();
    let by_client = policies.iter().any(|policy| policy.depends_on_client(&call.name));
    let by_connection = policies.iter().any(|policy| policy.depends_on_connection(&call.name));
    let granted: Vec<_> =
        gateway.catalogue.registry().grants.values().flat_map(|grants| grants.keys().cloned()).collect();
    let client = &call.caller.client;
    let is_known = granted.contains(client) || toolbooth_clients::display_name(client).is_some();

    let mut texts = Vec::new();
    if client.is_empty() && (by_client || by_connection) {
        let how = if gateway.is_from_app() { "Choose a client" } else { "Add --client" };
        texts.push(format!(
            "No client is named, so `call.client` is empty, and limits for each client or connection start from 0. \
             {how} to judge a real one's call"
        ));
    } else if !client.is_empty() && !is_known {
        let near = toolbooth_catalogue::near(client, granted.iter()).map(|near| format!(", but {} has", code(near)));
        texts.push(format!("No client named {} has connected{}", code(client), near.unwrap_or_default()));
    } else if by_connection && sole_connection(gateway, &call.caller).is_none() {
        let text =
            "has no open connection here, or several, so this is judged as a new one; an open one may have spent more";
        texts.push(format!("{} {text}", code(client)));
    }
    texts.into_iter().map(|text| clause(ClauseKind::General, ClauseTone::Ask, text)).collect()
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
