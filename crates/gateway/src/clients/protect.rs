//! Gives clients' entries their servers and grants, and only then has them rewritten.

use tokio::task::JoinSet;
use toolbooth_api::{AddServer, Error, FileChange, MergeServers, NewLaunch, ProtectClients, Result, Topic};
use toolbooth_clients::{Candidate, Mode, Reach, Registered};
use toolbooth_store::{GrantRow, Launch};

use super::{add_protected_files, blocking, clients, launcher_words, mode};
use crate::Gateway;
use crate::control::{Context, add_server};

const PROBES_AT_ONCE: usize = 8;

/// Two requests at once could give one free name to two different servers.
static NAMING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub async fn protect(gateway: Context, request: ProtectClients) -> Result<Vec<FileChange>> {
    let _naming = NAMING.lock().await;
    let ProtectClients { selection, dry_run, variables } = request;
    let (clients, mode, registered) = (clients(&gateway, variables)?, mode(dry_run), registered(&gateway));
    let (chosen, is_everything) = (selection.clone(), selection == Default::default());
    let mut candidates = blocking(&clients, move |clients| {
        if mode == Mode::Write {
            clients.forget_all_but(&registered.iter().map(|server| server.name.as_str()).collect::<Vec<_>>())?;
        }
        clients.candidates(&chosen, &registered)
    })
    .await?;
    if mode == Mode::Write {
        candidates = register_all(&gateway, candidates).await;
    }
    let (home, registered) = (gateway.home.clone(), self::registered(&gateway));
    let changes = blocking(&clients, move |clients| {
        // One that waits for a sign-in has a server already, which the next attempt must find.
        let has_server = |candidate: &&Candidate| registered.iter().any(|server| server.name == candidate.server);
        let waiting = candidates.iter().filter(|candidate| mode == Mode::Write && candidate.refusal.is_some());
        waiting.filter(has_server).try_for_each(|candidate| clients.remember(candidate))?;
        clients.protect(&selection, &candidates, &launcher_words(clients, &home, mode)?, mode)
    })
    .await?;
    if mode == Mode::Write {
        add_protected_files(blocking(&clients, |clients| Ok(clients.recorded_files())).await?);
        let turn = gateway.turn().await;
        for change in &changes {
            for entry in &change.changed {
                let server = gateway.registry().server(&entry.server);
                // The files are written, so their report must get out. `connect` makes a grant that is missing.
                if let Ok(server) = server {
                    let _ = gateway.ensure_grant(&turn, &server.id, &change.client).await;
                }
            }
        }
        gateway.events.changed(Topic::Clients);
        if is_everything {
            gateway.warn(super::watch::WARNING, None);
        }
    }
    Ok(changes)
}

fn registered(gateway: &Gateway) -> Vec<Registered> {
    let registry = gateway.registry();
    let servers = registry.servers.values().map(|server| {
        let (target, remote, names) = match &server.launch {
            Launch::Local { command, env, .. } => (command.clone(), false, env),
            Launch::Remote { url, headers } => (vec![url.clone()], true, headers),
        };
        Registered { name: server.name.clone(), target, remote, has_secrets: !names.is_empty() }
    });
    servers.collect()
}

/// A candidate that cannot be registered comes back with its refusal.
async fn register_all(gateway: &Context, candidates: Vec<Candidate>) -> Vec<Candidate> {
    let (mut done, mut probes) = (Vec::new(), JoinSet::new());
    for mut candidate in candidates {
        match &candidate.reach {
            _ if candidate.refusal.is_some() => done.push(candidate),
            Reach::Local { command, redacted } => {
                let launch =
                    Launch::Local { command: command.clone(), redacted: *redacted, directory: None, env: Vec::new() };
                candidate.refusal =
                    register_local(gateway, &candidate.server, launch).await.err().map(|error| error.message);
                done.push(candidate);
            }
            Reach::Remote { url, headers } => {
                let (gateway, launch) =
                    (gateway.clone(), NewLaunch::Remote { url: url.clone(), headers: headers.clone() });
                probes.spawn(async move {
                    candidate.refusal = try_remote(gateway, &candidate.server, launch).await.err();
                    candidate
                });
            }
        }
        if probes.len() >= PROBES_AT_ONCE {
            done.extend(probes.join_next().await.and_then(Result::ok));
        }
    }
    done.extend(probes.join_all().await);
    done
}

async fn register_local(gateway: &Gateway, name: &str, launch: Launch) -> Result<()> {
    let turn = gateway.turn().await;
    if gateway.registry().server(name).is_ok() {
        return Ok(());
    }
    gateway.register(&turn, Gateway::new_server_id(), name, launch).await.map(drop)
}

/// Succeeds only if the server lists its tools through the gateway, right now.
async fn try_remote(gateway: Context, name: &str, launch: NewLaunch) -> Result<(), String> {
    let existing = gateway.registry().server(name);
    let fault = match existing {
        Ok(server) => gateway.refresh(&server, None).await.err().map(|error| error.message),
        Err(_) => {
            let request = AddServer { name: name.into(), launch, unchecked: false, surroundings: None, preset: None };
            add_server(gateway.clone(), request).await.map_or_else(|error| Some(error.message), |server| server.fault)
        }
    };
    fault.map_or(Ok(()), |fault| Err(format!("It does not work through Toolbooth yet. {fault} Then protect it again.")))
}

pub async fn merge(gateway: Context, MergeServers { from, into }: MergeServers) -> Result<Vec<FileChange>> {
    let _naming = NAMING.lock().await;
    let (source, target, grants) = {
        let registry = gateway.registry();
        let source = registry.server(&from)?;
        let grants: Vec<GrantRow> = registry.grants_of(&source.id).cloned().collect();
        (source, registry.server(&into)?, grants)
    };
    let obstacle = match (&source.launch, &target.launch) {
        _ if source.id == target.id => Some("they are one server already"),
        (Launch::Remote { .. }, _) | (_, Launch::Remote { .. }) => {
            Some("a remote server's entries have no command of their own. Give both the same policy instead")
        }
        (Launch::Local { env, .. }, _) if !env.is_empty() => {
            Some("its stored variables would be lost. Merge the other way round")
        }
        _ if grants.iter().any(|grant| grant.token_hash.is_some()) => {
            Some("its tokens would stop working. Revoke them first")
        }
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        return Err(Error::invalid(format!("`{from}` cannot be merged into `{into}`: {obstacle}.")));
    }
    let changes = blocking(&clients(&gateway, None)?, move |clients| clients.merge(&from, &into)).await?;
    gateway.events.changed(Topic::Clients);
    let turn = gateway.turn().await;
    for grant in grants {
        if gateway.registry().grant(&target.id, &grant.client).is_none() {
            let policy = grant.policy.clone().filter(|policy| *policy != source.policy);
            gateway.put_grant(&turn, GrantRow { server: target.id.clone(), policy, ..grant }).await?;
        }
    }
    // An entry that still names it would bring it back with a first policy, which may allow more.
    if changes.iter().all(|change| change.left.is_empty() && change.problem.is_none()) {
        gateway.unregister(&turn, &source).await?;
    }
    Ok(changes)
}
