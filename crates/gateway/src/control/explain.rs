//! Deciding a call on paper: the checkpoint's own facts and evaluator, with nothing counted or run.

use std::path::PathBuf;

use toolbooth_api::{Error, ExplainCall, Explanation, Result, Step};
use toolbooth_mcp::{json, lock};
use toolbooth_policy::{Call, Decision, Facts, Ground, Owners, Place, Stage};
use toolbooth_store::now;

use super::{Context, Routes};
use crate::checkpoint::{grant_owner, guards, home, project_of, resolve};

pub fn routes(routes: &mut Routes) {
    routes.add(explain);
}

async fn explain(
    gateway: Context,
    ExplainCall { policy, tool, arguments, client, project }: ExplainCall,
) -> Result<Explanation> {
    let wrong = |cause| {
        Error::invalid(format!(
            "The arguments cannot be read: {cause}. Give one JSON object, such as {{\"path\": \"/tmp/a\"}}."
        ))
    };
    let arguments = arguments.trim();
    json::check_strictly(arguments).map_err(|error| wrong(error.to_string()))?;
    if !arguments.starts_with('{') {
        return Err(wrong("they are not an object".into()));
    }
    let active = gateway.registry().policy(&policy)?;
    let server = gateway.registry().servers_under(&active.row.id).into_iter().next();
    let server_id = server.as_ref().map_or("", |server| &server.id);
    let grant = grant_owner(server_id, client.as_deref().unwrap_or_default());
    let project = project_of(project.map(PathBuf::from));
    let place = Place { project: &project, home: home() };
    let wanted = active.policy.paths(&Call::new(&tool, arguments), place);
    let resolved = resolve(wanted, server.as_ref().map(|server| &server.launch)).await;

    let call = Call::new(&tool, arguments);
    let definition = server.as_ref().and_then(|server| server.tools().get(&tool).cloned());
    let findings = guards::run(&active.policy, &call, definition.as_deref());
    let owners = Owners { session: &grant, grant: &grant, policy: &active.row.id, server: server_id };
    let counters = lock(&gateway.counters);
    let facts = Facts {
        now: now(),
        owners,
        counters: &counters,
        place,
        resolved: &resolved,
        findings: &findings,
        stage: Stage::First,
    };
    let (decision, steps) = active.policy.explain(&call, &facts);
    let (decision, ground) = match decision {
        _ if gateway.settings.is_paused() => {
            ("deny", Some(Ground { rule: "(paused)".into(), message: "Toolbooth is paused.".into() }))
        }
        Decision::Allow { .. } => ("allow", None),
        Decision::Ask(grounds) => ("ask", grounds.into_iter().next()),
        Decision::Deny(ground) => ("deny", Some(ground)),
        Decision::Limited { ground, .. } => ("limit", Some(ground)),
        Decision::Hidden => ("hide", None),
    };
    let (rule, message) = ground.map(|ground| (ground.rule, ground.message)).unzip();
    let steps = steps.into_iter().map(|step| Step { rule: step.rule, text: step.text, held: step.held }).collect();
    let observing = active.policy.observes() && !gateway.settings.is_paused();
    Ok(Explanation { decision: decision.into(), rule, message, observing, steps })
}
