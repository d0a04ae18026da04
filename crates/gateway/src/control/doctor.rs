//! What `toolbooth doctor` reports of a running gateway.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Semaphore;
use toolbooth_api::{Check, CheckResult, Checkup, ClientHooks, Error, ErrorCode, HookState, Result};
use toolbooth_catalogue::{Active, Server};
use toolbooth_store::Launch;

use crate::Gateway;
use crate::clients::HOOKS_WARNING;
use crate::clients::files::{clients, reading};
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
            let (result, message) = server(&gateway, &tried, path).await;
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
        let standing = gateway.standing_alone(server).await;
        let outcome = if standing.state == toolbooth_api::SandboxState::Confined { Ok } else { Err };
        checks.push(Check { name: Some(server.name.clone()), ..check("sandbox", outcome(standing.summary())) });
    }
    if let Ok(clients) = clients(&gateway, None) {
        match reading(&clients, |clients| clients.hooks(&Default::default())).await {
            Ok(found) => checks.extend(found.clients.into_iter().map(hooks)),
            Err(error) => checks.push(check("hooks", Err(error.message))),
        }
    }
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

fn hooks(ClientHooks { client, state, detail, lost, gaps, .. }: ClientHooks) -> Check {
    let install = format!("In a terminal, run `toolbooth clients protect --hooks-only --client {client}`.");
    let (result, sentences) = match state {
        HookState::Active => (CheckResult::Ok, vec![Some("They are active.".into()), gaps]),
        HookState::WaitingForTrust | HookState::SwitchedOff => (CheckResult::Fault, vec![detail]),
        HookState::NotAvailable => (CheckResult::Skipped, vec![detail]),
        HookState::NotInstalled => (
            if lost { CheckResult::Fault } else { CheckResult::Skipped },
            vec![Some("They are not installed, so its built-in tools are not checked.".into()), detail, Some(install)],
        ),
    };
    let message = sentences.into_iter().flatten().collect::<Vec<String>>().join(" ");
    Check { part: "hooks".into(), name: Some(client), result, message }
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

async fn server(gateway: &Arc<Gateway>, server: &Arc<Server>, path: Option<String>) -> (CheckResult, String) {
    let name = shlex::try_quote(&server.name).unwrap_or_default();
    let fault = |cause: &str| {
        (CheckResult::Fault, format!("{cause}\nIn a terminal, `toolbooth server log {name}` shows what it has said."))
    };
    if server.is_disabled() {
        return (CheckResult::Skipped, "It is disabled, so it was not started.".into());
    }
    let tools = || server.tools().iter().len();
    // A second copy might not share a file or a port with the first.
    if server.fault().is_none() && gateway.connections.all().iter().any(|open| open.server.id == server.id) {
        return (CheckResult::Ok, format!("A client is using it. Tools: {}.", tools()));
    }
    let tried = match only_on(path, gateway, server).await {
        Some(program) => Err(Error::invalid(format!(
            "Its program is on this shell's PATH but not on your login shell's, so the proxy URL and a client that is \
             started from the desktop may not find it. For those, edit the server and give {}. In a terminal, \
             `toolbooth server refresh {name}` tries it.",
            program.display()
        ))),
        None => gateway.refresh(server, None).await,
    };
    match tried {
        Ok(()) => (CheckResult::Ok, format!("It answers. Tools: {}.", tools())),
        Err(error) if error.code == ErrorCode::Invalid => match server.fault() {
            Some(cause) => fault(&cause),
            None => (CheckResult::Skipped, format!("It was not started. {error}")),
        },
        Err(error) if matches!(server.launch, Launch::Local { .. }) => fault(&format!(
            "{error}\nIt was started without your shell's variables. In a terminal, `toolbooth server refresh {name}` \
             tries it with them."
        )),
        Err(error) => fault(&error.message),
    }
}

/// The server's program, if it is on this `PATH` and the gateway would not find it.
async fn only_on(path: Option<String>, gateway: &Arc<Gateway>, server: &Arc<Server>) -> Option<PathBuf> {
    let path = path.filter(|_| server.remote().is_none())?;
    let process = gateway.probing_process(server, None).await.ok()?;
    let (mut start, program) = (process.unconfined().await, process.command.first()?);
    if start.find(program).is_some() || process.variables.iter().any(|(name, _)| name == "PATH") {
        return None;
    }
    start.environment.insert("PATH".into(), path);
    start.find(program)
}
