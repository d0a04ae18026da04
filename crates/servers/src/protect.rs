//! Gives clients' entries their servers and grants, and only then has them rewritten.

use std::sync::Arc;

use tokio::task::JoinSet;
use toolbooth_api::{AddServer, FileChange, NewLaunch, ProtectClients, Result, Topic};
use toolbooth_clients::{Candidate, Mode, Reach, Registered, Selection, SignIn, add_change};
use toolbooth_core::lock;
use toolbooth_store::Launch;

use crate::add::add;
use crate::clients::files::{add_protected_files, blocking, clients, launcher_words, note_secrets, seen_by};
use crate::clients::{WARNING, keychain, registered, review_hooks};
use crate::state::Servers;

const PROBES_AT_ONCE: usize = 8;

pub async fn protect(servers: &Arc<Servers>, request: ProtectClients, is_app: bool) -> Result<Vec<FileChange>> {
    if !request.dry_run {
        keychain::release_returned(servers, &clients(servers, None)?).await;
    }
    let _naming = servers.naming.lock().await;
    let ProtectClients { selection, dry_run, variables } = request;
    let (clients, mode, registered) = (
        seen_by(servers, variables, is_app).await?,
        if dry_run { Mode::DryRun } else { Mode::Write },
        registered(servers),
    );
    // Before the rewriting, which takes a remote entry's headers away.
    note_secrets(servers, &clients, &selection).await;
    let (chosen, is_everything) = (
        selection.clone(),
        selection.has_servers() && Selection { only: None, ..selection.clone() } == Default::default(),
    );
    let mut candidates = blocking(&clients, move |clients| {
        if mode == Mode::DryRun {
            return clients.candidates(&chosen, &registered);
        }
        clients.remember_variables()?;
        clients.forget_all_but(&names(&registered))?;
        let candidates = clients.candidates(&chosen, &registered)?;
        // Before their servers exist, so that after a crash the next attempt finds them and makes no twins.
        let is_new = |own: &&Candidate| own.refusal.is_none() && !names(&registered).contains(&own.server.as_str());
        clients.remember(candidates.iter().filter(is_new))?;
        Ok(candidates)
    })
    .await?;
    if mode == Mode::Write {
        candidates = register_all(servers, candidates).await;
    }
    let (shared, registered) = (servers.clone(), crate::clients::registered(servers));
    let changes = blocking(&clients, move |clients| {
        if mode == Mode::Write {
            // One that waits for a sign-in has a server already, which the next attempt must find.
            clients.remember(candidates.iter().filter(|candidate| candidate.refusal.is_some()))?;
            clients.forget_all_but(&names(&registered))?;
        }
        let mut changes = clients.protect(&selection, &candidates, &launcher_words(&shared, clients, mode)?, mode)?;
        clients.install_hooks(&selection, mode)?.into_iter().for_each(|change| add_change(&mut changes, change));
        if mode == Mode::Write && is_everything && !selection.has_hooks() {
            clients.decline_hooks()?;
        }
        Ok(changes)
    })
    .await?;
    if mode == Mode::Write {
        add_protected_files(servers, blocking(&clients, |clients| Ok(clients.recorded_files())).await?);
        // A client may connect before the watcher's next look.
        let holds = blocking(&clients, |clients| Ok(clients.holds())).await?;
        *lock(&servers.holds) = holds;
        let turn = servers.catalogue.turn().await;
        for change in &changes {
            for entry in &change.changed {
                let server = servers.catalogue.registry().server(&entry.server);
                // The files are written, so their report must get out. `connect` makes a grant that is missing.
                if let Ok(server) = server {
                    let _ = servers.catalogue.ensure_grant(&turn, &server.id, &change.client).await;
                }
            }
        }
        drop(turn);
        if changes.iter().any(|change| change.hooks)
            && let Err(error) = servers.catalogue.start_builtin_on(servers.catalogue.settings.preset()).await
        {
            tracing::warn!("{}", error.message);
        }
        review_hooks(servers).await;
        servers.catalogue.feed.changed(Topic::Clients);
        servers.catalogue.feed.changed(Topic::Servers);
        if is_everything {
            servers.catalogue.warn(WARNING, None);
        }
    }
    Ok(changes)
}

fn names(registered: &[Registered]) -> Vec<&str> {
    registered.iter().map(|server| server.name.as_str()).collect()
}

/// A candidate that cannot be registered comes back with its refusal.
async fn register_all(servers: &Arc<Servers>, candidates: Vec<Candidate>) -> Vec<Candidate> {
    let (mut done, mut probes) = (Vec::new(), JoinSet::new());
    for mut candidate in candidates {
        note_successor(servers, &candidate).await;
        match &candidate.reach {
            _ if candidate.refusal.is_some() => done.push(candidate),
            Reach::Local { command, redacted } => {
                let launch = Launch::of_client(command.clone(), *redacted, None);
                match register_local(servers, &candidate.server, launch).await {
                    Ok(notes) => candidate.notes = notes,
                    Err(error) => candidate.refusal = Some(error.message),
                }
                done.push(candidate);
            }
            Reach::Remote { url, headers, sign_in } => {
                let sign_in = sign_in.clone();
                let (servers, launch) =
                    (servers.clone(), NewLaunch::Remote { url: url.clone(), headers: headers.clone() });
                probes.spawn(async move {
                    match try_remote(&servers, &candidate.server, launch, &sign_in).await {
                        Ok(notes) => candidate.notes = notes,
                        Err(refusal) => candidate.refusal = Some(refusal),
                    }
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

/// An entry that was written anew is still the user's server of that name, so it starts no looser than that was.
async fn note_successor(servers: &Servers, candidate: &Candidate) {
    let target = match &candidate.reach {
        Reach::Local { command, .. } => command.as_slice(),
        Reach::Remote { url, .. } => std::slice::from_ref(url),
    };
    for (name, client) in &candidate.replaces {
        let earlier = {
            let registry = servers.catalogue.registry();
            let is_new = registry.server(&candidate.server).is_err();
            registry.server(name).ok().filter(|server| is_new && registry.grant(&server.id, client).is_some())
        };
        if let Some(earlier) = earlier {
            servers.catalogue.note_command(&earlier, target).await;
        }
    }
}

/// Returns what the user should know of a server that is new.
async fn register_local(servers: &Servers, name: &str, launch: Launch) -> Result<Vec<String>> {
    let turn = servers.catalogue.turn().await;
    if servers.catalogue.registry().server(name).is_ok() {
        return Ok(Vec::new());
    }
    let server = servers
        .catalogue
        .register_on(
            &turn,
            toolbooth_catalogue::Catalogue::new_server_id(),
            name,
            launch,
            servers.catalogue.settings.preset(),
        )
        .await?;
    Ok(server.inherited.origin().into_iter().collect())
}

/// As `register_local`, but it succeeds only if the server lists its tools through the gateway, right now.
async fn try_remote(
    servers: &Arc<Servers>,
    name: &str,
    launch: NewLaunch,
    sign_in: &SignIn,
) -> Result<Vec<String>, String> {
    let existing = servers.catalogue.registry().server(name);
    let (fault, notes) = match existing {
        Ok(server) => (servers.refresh(&server, None).await.err().map(|error| error.message), Vec::new()),
        Err(_) => match add(servers, AddServer::new(name, launch)).await {
            Ok(saved) => (saved.server.fault(), saved.notes),
            Err(error) => (Some(error.message), Vec::new()),
        },
    };
    if let Some(refusal) = check_sign_in(servers, name, sign_in, fault.is_some()).await {
        return Err(refusal);
    }
    let Some(fault) = fault else { return Ok(notes) };
    let refusal = format!("It does not work through Toolbooth yet. {fault} Then protect it again.");
    Err([refusal].into_iter().chain(notes).collect::<Vec<_>>().join(" "))
}

/// Toolbooth's sign-in takes the place of the client's, so it may not get more than the entry asks for.
async fn check_sign_in(servers: &Servers, name: &str, wanted: &SignIn, has_fault: bool) -> Option<String> {
    if *wanted == SignIn::default() {
        return None;
    }
    let server = servers.catalogue.registry().server(name).ok()?;
    let login = servers.catalogue.vault.get(&server.vault_key).await.ok().and_then(|secrets| secrets.login);
    let is_extra =
        |scope: &&String| !wanted.scopes.is_empty() && !wanted.scopes.contains(scope) && *scope != "offline_access";
    let extra: Vec<_> = login.iter().flat_map(|login| &login.scopes).filter(is_extra).map(String::as_str).collect();
    let cause = if !extra.is_empty() {
        format!("Toolbooth's sign-in to it also has {}, which the entry does not ask for.", extra.join(", "))
    } else if login.as_ref().zip(wanted.client_id.as_ref()).is_some_and(|(login, id)| login.app.id != *id) {
        "Toolbooth's sign-in to it is under another client ID than the entry's.".into()
    } else if has_fault && servers.catalogue.accounts.needs_login(&server.id) {
        "It wants a sign-in.".into()
    } else {
        return None;
    };
    let scopes = (!wanted.scopes.is_empty()).then(|| format!("only the scopes `{}`", wanted.scopes.join(" ")));
    let terms: Vec<_> =
        scopes.into_iter().chain(wanted.client_id.as_ref().map(|id| format!("the client ID `{id}`"))).collect();
    let flags = wanted
        .scopes
        .iter()
        .map(|scope| ["--scope", scope])
        .chain(wanted.client_id.iter().map(|id| ["--client-id", id]));
    let line =
        shlex::try_join(["toolbooth", "server", "login", name].into_iter().chain(flags.flatten())).unwrap_or_default();
    Some(format!(
        "{cause} Sign in to `{name}` with {}, then protect it again. In a terminal, run `{line}`.",
        terms.join(" and ")
    ))
}
