//! Showing and changing a server's sandbox.

use std::sync::Arc;

use toolbooth_api::{ChangeSandbox, Error, Permission, PermissionKind, Result, Sandbox, SandboxState, Surroundings};
use toolbooth_catalogue::{Server, locked};
use toolbooth_sandbox::{Profile, Runtime, Site};

use crate::propose;
use crate::standing::profile_of;
use crate::state::Servers;

/// Only a caller that the lock trusts may loosen it. `note` is told of the change as soon as it is made.
pub async fn change(
    servers: &Arc<Servers>,
    request: ChangeSandbox,
    is_trusted: bool,
    note: impl FnOnce(String),
) -> Result<Sandbox> {
    let server = servers.catalogue.registry().server(&request.server)?;
    if let Some(obstacle) = servers.sandbox_obstacle(&server).await {
        return Err(Error::invalid(format!(
            "`{}` cannot be confined, so nothing was changed. {obstacle}",
            server.name
        )));
    }
    let (turn, surroundings) = (servers.confining.lock().await, request.surroundings.clone());
    let old = profile_of(&server).map_err(Error::failed)?;
    let (shared, before) = (servers.clone(), old.clone());
    let new = tokio::task::spawn_blocking(move || shared.changed_profile(before, &request))
        .await
        .map_err(Error::failed)??;
    let gains = old.as_ref().map(|old| new.gains_over(old)).unwrap_or_default();
    if !gains.is_empty() && !is_trusted {
        return Err(locked("Loosening a sandbox"));
    }
    servers.catalogue.set_sandbox(&server, Some(serde_json::to_string(&new).map_err(Error::failed)?)).await?;
    drop(turn);
    servers.catalogue.forget_blocked_hosts(&server, |host| host.parse().is_ok_and(|host| new.allows(&host))).await;
    note(match gains.is_empty() {
        true => format!("`{}` was confined", server.name),
        false => {
            servers.catalogue.redact(&format!("The sandbox of `{}` was loosened: {}", server.name, gains.join(", ")))
        }
    });
    // A server that works is not broken by being given more.
    let may_have_broken = old.is_none_or(|old| !old.gains_over(&new).is_empty());
    if (may_have_broken || server.fault().is_some()) && !server.is_disabled() {
        // A failure becomes the server's fault.
        let _ = servers.refresh(&server, surroundings.clone()).await;
    }
    describe(servers, &server, surroundings).await
}

pub async fn remove(servers: &Arc<Servers>, server: &str, note: impl FnOnce(String)) -> Result<Sandbox> {
    let server = servers.catalogue.registry().server(server)?;
    if server.sandbox().is_some() {
        let _turn = servers.confining.lock().await;
        servers.catalogue.set_sandbox(&server, None).await?;
        note(format!("`{}` was taken out of its sandbox", server.name));
        // If the sandbox was not the cause, the next start finds the fault again.
        servers.catalogue.set_fault(&server, None);
    }
    describe(servers, &server, None).await
}

pub async fn describe(
    servers: &Arc<Servers>,
    server: &Arc<Server>,
    surroundings: Option<Surroundings>,
) -> Result<Sandbox> {
    let standing = servers.standing_alone(server).await;
    let (is_on, profile) = (standing.profile.is_some(), standing.profile.clone().unwrap_or_default());
    let fault = server.fault().filter(|_| is_on);
    let summary = match standing.state {
        SandboxState::Confined | SandboxState::Partial if fault.is_some() => {
            "It failed when it last ran. Its sandbox stays on.".into()
        }
        _ => standing.headline(),
    };
    let mut blocked = server.blocked_hosts();
    blocked
        .retain(|one| is_on && one.host.parse().is_ok_and(|host| !profile.hosts.iter().any(|own| own.includes(&host))));
    let permissions = permissions(&profile);
    let start = if is_on { Some(propose::start_of(servers, server, surroundings).await.0) } else { None };
    let (site, id) = (servers.sandbox_site(), server.id.clone());
    let look = move || {
        let runtime = start.map(|start| Runtime::of(&start, &profile).own).unwrap_or_default();
        let missing = profile.missing().map(shown).collect();
        let runtime = runtime.iter().filter(|path| profile.access(path).is_none()).map(shown).collect();
        let withheld = profile.withheld().iter().map(shown).collect();
        let warning = is_on.then(|| warning(&site, &id, &profile)).flatten();
        (runtime, missing, withheld, warning, toolbooth_sandbox::kept_files(&site, &id))
    };
    let (runtime, missing, withheld, warning, kept) = tokio::task::spawn_blocking(look).await.map_err(Error::failed)?;
    Ok(Sandbox {
        server: server.name.clone(),
        obstacle: if standing.state == SandboxState::Off {
            servers.sandbox_obstacle(server).await
        } else {
            standing.obstacle
        },
        state: standing.state,
        gaps: standing.gaps,
        needs_restart: standing.needs_restart,
        warning,
        kept: kept.map(|home| {
            format!(
                "It left files in its private home, {}. They stay there until you move or delete them.",
                shown(home)
            )
        }),
        fault,
        withheld,
        summary,
        permissions,
        missing,
        runtime,
        blocked,
    })
}

/// It looks at the disk.
fn warning(site: &Site, server_id: &str, profile: &Profile) -> Option<String> {
    if profile.has_whole_home() {
        return Some(
            "It can read your whole home. Only the well-known places of keys are hidden, and not a project's `.env`, \
             your shell's history or other programs' settings. Give it single folders if you can."
                .into(),
        );
    }
    let unseen = toolbooth_sandbox::stood_in_for(site, server_id, profile).into_iter().map(shown);
    unseen.reduce(|all, next| format!("{all}, {next}")).map(|folders| {
        format!(
            "It does not see your {folders}, and has started afresh in its private home. If that is where this server \
             kept its data, let it write there."
        )
    })
}

fn shown(path: impl AsRef<std::path::Path>) -> String {
    path.as_ref().display().to_string()
}

fn permissions(Profile { read, write, hosts, variables, .. }: &Profile) -> Vec<Permission> {
    let all = (write.iter().map(|path| (PermissionKind::Write, shown(path))))
        .chain(read.iter().map(|path| (PermissionKind::Read, shown(path))))
        .chain(hosts.iter().map(|host| (PermissionKind::Host, host.to_string())))
        .chain(variables.iter().map(|name| (PermissionKind::Variable, name.clone())));
    all.map(|(kind, value)| Permission { kind, value }).collect()
}
