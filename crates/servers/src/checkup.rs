//! What `toolbooth doctor` finds of a server, and of the clients' hooks.

use std::path::PathBuf;
use std::sync::Arc;

use toolbooth_api::{Check, CheckResult, ClientHooks, Error, ErrorCode, HookState, Result};
use toolbooth_catalogue::Server;
use toolbooth_store::Launch;

use crate::clients::files::{clients, reading};
use crate::state::Servers;

/// `path` is the `PATH` of the user's shell.
pub async fn server(
    servers: &Arc<Servers>,
    server: &Arc<Server>,
    is_in_use: bool,
    path: Option<String>,
) -> (CheckResult, String) {
    let name = shlex::try_quote(&server.name).unwrap_or_default();
    let fault = |cause: &str| {
        (CheckResult::Fault, format!("{cause}\nIn a terminal, `toolbooth server log {name}` shows what it has said."))
    };
    if server.is_disabled() {
        return (CheckResult::Skipped, "It is disabled, so it was not started.".into());
    }
    let tools = || server.tools().iter().len();
    // A second copy might not share a file or a port with the first.
    if server.fault().is_none() && is_in_use {
        return (CheckResult::Ok, format!("A client is using it. Tools: {}.", tools()));
    }
    let tried = match only_on(path, servers, server).await {
        Some(program) => Err(Error::invalid(format!(
            "Its program is on this shell's PATH but not on your login shell's, so the proxy URL and a client that is \
             started from the desktop may not find it. For those, edit the server and give {}. In a terminal, \
             `toolbooth server refresh {name}` tries it.",
            program.display()
        ))),
        None => servers.refresh(server, None).await,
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
async fn only_on(path: Option<String>, servers: &Arc<Servers>, server: &Arc<Server>) -> Option<PathBuf> {
    let path = path.filter(|_| server.remote().is_none())?;
    let process = servers.probing_process(server, None).await.ok()?;
    let (mut start, program) = (process.unconfined().await, process.command.first()?);
    if start.find(program).is_some() || process.variables.iter().any(|(name, _)| name == "PATH") {
        return None;
    }
    start.environment.insert("PATH".into(), path);
    start.find(program)
}

pub async fn hooks(servers: &Servers) -> Result<Vec<Check>> {
    let Ok(clients) = clients(servers, None) else { return Ok(Vec::new()) };
    let found = reading(&clients, |clients| clients.hooks(&Default::default())).await?;
    Ok(found.clients.into_iter().map(of_client).collect())
}

fn of_client(ClientHooks { client, state, detail, lost, gaps, .. }: ClientHooks) -> Check {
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
