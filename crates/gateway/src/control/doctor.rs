//! What `toolbooth doctor` reports of a running gateway.

use std::sync::Arc;

use tokio::sync::Semaphore;
use toolbooth_api::{Check, CheckResult, Checkup, Error, Result};
use toolbooth_catalogue::{Active, Server};
use toolbooth_servers::checkup;
use toolbooth_servers::clients::HOOKS_WARNING;

use crate::Gateway;
use crate::control::Context;

const SERVERS_AT_ONCE: usize = 8;

pub async fn run(gateway: Context, Checkup { path }: Checkup) -> Result<Vec<Check>> {
    gateway.team.look_again().await;
    let mut servers: Vec<_> = gateway.catalogue.registry().servers.values().cloned().collect();
    let mut policies: Vec<_> = gateway.catalogue.registry().policies.values().cloned().collect();
    servers.sort_by_cached_key(|server| server.name.to_lowercase());
    policies.sort_by_cached_key(|active| active.row.name.to_lowercase());
    let slots = Arc::new(Semaphore::new(SERVERS_AT_ONCE));
    let start = |tried: Arc<Server>| {
        let (gateway, slots, path) = (gateway.gateway.clone(), slots.clone(), path.clone());
        tokio::spawn(async move {
            let _slot = slots.acquire().await;
            let is_in_use = gateway.connections.all().iter().any(|open| open.server.id == tried.id);
            let (result, message) = checkup::server(&gateway.servers, &tried, is_in_use, path).await;
            Check { part: "server".into(), name: Some(tried.name.clone()), result, message }
        })
    };
    let trials: Vec<_> = servers.iter().cloned().map(start).collect();

    let listening = gateway.proxy.port().map(|port| format!("The proxy URL is open on 127.0.0.1:{port}."));
    let mut checks = vec![
        check("gateway", running(&gateway)),
        check("port", listening),
        check("keychain", gateway.catalogue.vault.check().await),
    ];
    for active in policies {
        checks.push(Check { name: Some(active.row.name.clone()), ..check("policy", policy(&gateway, &active)) });
    }
    for trial in trials {
        checks.push(trial.await.map_err(Error::failed)?);
    }
    for server in servers.iter().filter(|server| server.sandbox().is_some() && server.remote().is_none()) {
        let standing = gateway.servers.standing_alone(server).await;
        let is_whole = standing.state == toolbooth_api::SandboxState::Confined && standing.missing.is_empty();
        let outcome = if is_whole { Ok } else { Err };
        checks.push(Check { name: Some(server.name.clone()), ..check("sandbox", outcome(standing.summary())) });
    }
    checks.extend(
        checkup::hooks(&gateway.servers).await.unwrap_or_else(|error| vec![check("hooks", Err(error.message))]),
    );
    Ok(checks.into_iter().map(|check| Check { message: gateway.worded(check.message), ..check }).collect())
}

fn check(part: &str, outcome: Result<String, String>) -> Check {
    let (result, message) = outcome.map_or_else(|fault| (CheckResult::Fault, fault), |fine| (CheckResult::Ok, fine));
    Check { part: part.into(), name: None, result, message }
}

fn running(gateway: &Gateway) -> Result<String, String> {
    let warnings = gateway.catalogue.warnings();
    let mut faults: Vec<_> = warnings
        .iter()
        .filter(|(subject, _)| !["port", HOOKS_WARNING].contains(subject))
        .map(|(_, message)| message.as_str())
        .collect();
    if gateway.catalogue.settings.is_paused() {
        faults.push("It is paused, so every call is refused. Resume it. In a terminal, run `toolbooth resume`.");
    }
    let fine = format!("Version {} runs in {}.", env!("CARGO_PKG_VERSION"), gateway.catalogue.home.path().display());
    if faults.is_empty() { Ok(fine) } else { Err(faults.join("\n")) }
}

fn policy(gateway: &Gateway, active: &Active) -> Result<String, String> {
    let (problems, revision) = (active.problems(), active.row.revision);
    if problems.is_empty() {
        let observing = if active.policy.observes() { " It only observes, and refuses nothing." } else { "" };
        return Ok(format!("Revision {revision} is in force.{observing}"));
    }
    let path = gateway.catalogue.policy_path(&active.row);
    let mut message =
        format!("Its file is not in force, so revision {revision} still is. Mend and save {}.", path.display());
    for problem in problems.iter().take(10) {
        let line = if problem.line > 0 { format!("line {}: ", problem.line) } else { String::new() };
        let help = problem.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        message += &format!("\n{line}{}{help}", problem.message);
    }
    Err(message)
}
