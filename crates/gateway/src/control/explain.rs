//! Deciding a call on paper: the checkpoint's own facts and evaluator, with nothing counted or run.

use std::path::PathBuf;
use std::sync::Arc;

use toolbooth_api::{ClauseKind, Error, ExplainCall, Explanation, Result, Step};
use toolbooth_catalogue::{Server, Tool};
use toolbooth_mcp::{json, lock};
use toolbooth_policy::{Call, Decision, Facts, Finding, Ground, Guard, GuardAction, Owners, Place, Stage};

use super::policies::words::{Wording, is_paused};
use super::{Context, Routes};
use crate::checkpoint::{grant_owner, guards, home, project_of, resolve};
use crate::guards::{Seen, check_secrets};

pub fn routes(routes: &mut Routes) {
    routes.add(explain);
}

async fn explain(
    gateway: Context,
    ExplainCall { policy, tool, arguments, client, project, draft }: ExplainCall,
) -> Result<Explanation> {
    let arguments = one_object(&arguments)?;
    let active = gateway.catalogue.registry().policy(&policy)?;
    let draft = match draft {
        Some(content) => Some(super::policies::draft(&policy, content).await?),
        None => None,
    };
    let policy = draft.as_ref().map_or(&*active.policy, |draft| &draft.policy);
    let server = gateway.catalogue.registry().servers_under(&active.row.id).into_iter().next();
    let server_id = server.as_ref().map_or("", |server| &server.id);
    let client = client.unwrap_or_default();
    let grant = grant_owner(server_id, &client);
    let barred = barred(&gateway, server.clone(), client.clone());
    let directory = project.map(PathBuf::from);
    let project = project_of(directory.clone());
    let place = Place { project: &project, home: home() };
    let wanted = policy.paths(&Call::new(&tool, arguments), place);
    let resolved = resolve(wanted, server.as_ref().map(|server| &server.launch)).await;

    let call = Call::new(&tool, arguments);
    let definition = server.as_ref().and_then(|server| server.tools().get(&tool).cloned());
    let mut findings = guards::run(policy, &call, definition.as_deref());
    server.iter().for_each(|server| server.guard_changes(policy, definition.as_deref(), &mut findings));
    if policy.guard(Guard::Secrets) != GuardAction::Off {
        let alarm = check_secrets(arguments, &gateway.catalogue.vault.known());
        findings.extend(alarm.map(|alarm| Finding { guard: Guard::Secrets, message: alarm.message }));
    }
    let review = server.as_ref().and_then(|server| server.forced_review(policy, definition.as_deref()));
    let own_files = match &server {
        Some(server) => {
            let unlisted = || Tool::new(tool.clone(), serde_json::json!({"name": tool}).to_string());
            let assessment = gateway.catalogue.assessment(server, &definition.unwrap_or_else(unlisted));
            let (server_id, now) = (&server.id, toolbooth_store::now());
            let seen = Seen {
                client: &client,
                connection: "",
                server_id,
                server: &server.name,
                tool: &tool,
                arguments,
                assessment: &assessment,
                now,
            };
            gateway.check_own_files(&seen, directory.as_deref(), &server.launch).await
        }
        None => None,
    };
    let mut beside = Wording::new(&gateway, policy, &active.row.id).of(&tool);
    beside.retain(|clause| barred.is_none() && matches!(clause.kind, ClauseKind::General | ClauseKind::Passing));
    let owners = Owners { session: &grant, grant: &grant, policy: &active.row.id, server: server_id };
    let counters = lock(&gateway.counters);
    let facts = Facts {
        now: gateway.catalogue.store.clock(),
        owners,
        counters: &counters,
        place,
        resolved: &resolved,
        findings: &findings,
        stage: Stage::First,
    };
    let (decision, steps) = policy.explain(&call, &facts);
    // These ask whatever the policy allows, the first also while it only observes.
    let own_files =
        own_files.map(|alarm| Ground { rule: String::from("/guards/own_files").into(), message: alarm.message });
    let forced = own_files.or(review).filter(|_| policy.observes() || matches!(decision, Decision::Allow { .. }));
    let observing = policy.observes() && barred.is_none() && forced.is_none();
    let (decision, ground) = match decision {
        _ if barred.is_some() => ("deny", barred),
        _ if forced.is_some() => ("ask", forced),
        Decision::Allow { .. } => ("allow", None),
        Decision::Ask(grounds) => ("ask", grounds.into_iter().next()),
        Decision::Deny(ground) => ("deny", Some(ground)),
        Decision::Limited { ground, .. } => ("limit", Some(ground)),
        Decision::Hidden => ("hide", None),
    };
    let (rule, message) = ground.map(|ground| (ground.rule.to_string(), ground.message)).unzip();
    let steps =
        steps.into_iter().map(|step| Step { rule: step.rule.to_string(), text: step.text, held: step.held }).collect();
    Ok(Explanation { decision: decision.into(), rule, message, observing, steps, beside })
}

fn one_object(arguments: &str) -> Result<&str> {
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
    Ok(arguments)
}

/// What would refuse the call before its policy is looked at.
fn barred(gateway: &Context, server: Option<Arc<Server>>, client: String) -> Option<Ground> {
    let is_disabled = server.as_ref().is_some_and(|server| server.is_disabled());
    if is_paused(gateway, server, client) {
        return Some(Ground { rule: String::from("(paused)").into(), message: "These calls are paused.".into() });
    }
    is_disabled.then(|| Ground { rule: String::from("(disabled)").into(), message: "The server is disabled.".into() })
}
