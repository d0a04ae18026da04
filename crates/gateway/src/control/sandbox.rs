//! Showing and changing a server's sandbox.

mod propose;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use toolbooth_api::{
    ChangeSandbox, Error, GetSandbox, Permission, PermissionKind, RemoveSandbox, RestartInSandbox, Result, Sandbox,
    SandboxState, Surroundings, Topic,
};
use toolbooth_catalogue::Server;
use toolbooth_mcp::checkpoint::Ruling;
use toolbooth_sandbox::{Profile, Runtime};

use crate::control::{Context, Routes};
use crate::sandbox::profile_of;

/// A server is given a few seconds to end, and is looked for this often meanwhile.
const ENDING: (u32, Duration) = (50, Duration::from_millis(100));

/// Each change starts from the result of the last.
static CHANGING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub fn routes(routes: &mut Routes) {
    routes.add(get);
    routes.add(propose::propose);
    routes.add(change);
    routes.add(remove);
    routes.add(restart);
}

async fn get(gateway: Context, GetSandbox { server }: GetSandbox) -> Result<Sandbox> {
    let server = gateway.catalogue.registry().server(&server)?;
    describe(&gateway, &server, None).await
}

async fn change(gateway: Context, request: ChangeSandbox) -> Result<Sandbox> {
    let server = gateway.catalogue.registry().server(&request.server)?;
    if let Some(obstacle) = gateway.sandbox_obstacle(&server).await {
        return Err(Error::invalid(format!(
            "`{}` cannot be confined, so nothing was changed. {obstacle}",
            server.name
        )));
    }
    let (turn, surroundings) = (CHANGING.lock().await, request.surroundings.clone());
    let old = profile_of(&server).map_err(Error::failed)?;
    let (shared, before) = (gateway.clone(), old.clone());
    let new = tokio::task::spawn_blocking(move || shared.changed_profile(before, &request))
        .await
        .map_err(Error::failed)??;
    let gains = old.as_ref().map(|old| new.gains_over(old)).unwrap_or_default();
    if !gains.is_empty() {
        gateway.check_unlocked("Loosening a sandbox")?;
    }
    gateway.catalogue.set_sandbox(&server, Some(serde_json::to_string(&new).map_err(Error::failed)?)).await?;
    drop(turn);
    gateway.catalogue.forget_blocked_hosts(&server, |host| host.parse().is_ok_and(|host| new.allows(&host))).await;
    gateway.note(match gains.is_empty() {
        true => format!("`{}` was confined", server.name),
        false => {
            gateway.catalogue.redact(&format!("The sandbox of `{}` was loosened: {}", server.name, gains.join(", ")))
        }
    });
    // A server that works is not broken by being given more.
    let may_have_broken = old.is_none_or(|old| !old.gains_over(&new).is_empty());
    if (may_have_broken || server.fault().is_some()) && !server.is_disabled() {
        // A failure becomes the server's fault.
        let _ = gateway.refresh(&server, surroundings.clone()).await;
    }
    describe(&gateway, &server, surroundings).await
}

async fn remove(gateway: Context, RemoveSandbox { server }: RemoveSandbox) -> Result<Sandbox> {
    let server = gateway.catalogue.registry().server(&server)?;
    if server.sandbox().is_some() {
        let _turn = CHANGING.lock().await;
        gateway.catalogue.set_sandbox(&server, None).await?;
        gateway.note(format!("`{}` was taken out of its sandbox", server.name));
        // If the sandbox was not the cause, the next start finds the fault again.
        gateway.catalogue.set_fault(&server, None);
    }
    describe(&gateway, &server, None).await
}

async fn restart(gateway: Context, RestartInSandbox { server }: RestartInSandbox) -> Result<Sandbox> {
    let server = gateway.catalogue.registry().server(&server)?;
    let needs_restart = async || gateway.standing(&server, &[]).await.needs_restart;
    if needs_restart().await {
        let connections = gateway.connections.all();
        connections.iter().filter(|open| open.server.id == server.id).for_each(|open| open.send(Ruling::Restart));
    }
    for _ in 0..ENDING.0 {
        if !needs_restart().await {
            break;
        }
        tokio::time::sleep(ENDING.1).await;
    }
    gateway.catalogue.feed.changed(Topic::Servers);
    let mut sandbox = describe(&gateway, &server, None).await?;
    if sandbox.needs_restart {
        sandbox.gaps.push(
            "That client has not called since the gateway started, so it is out of reach. Restart the client.".into(),
        );
    }
    Ok(sandbox)
}

async fn describe(gateway: &Context, server: &Arc<Server>, surroundings: Option<Surroundings>) -> Result<Sandbox> {
    let standing = gateway.standing_alone(server).await;
    let (is_on, profile) = (standing.profile.is_some(), standing.profile.clone().unwrap_or_default());
    let fault = server.fault().filter(|_| is_on).map(|fault| gateway.worded(fault));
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
    let start = if is_on { Some(propose::start_of(gateway, server, surroundings).await.0) } else { None };
    let (site, id) = (gateway.sandbox_site(), server.id.clone());
    let look = move || {
        let runtime = start.map(|start| Runtime::of(&start, &profile).own).unwrap_or_default();
        let is_missing = |path: &&PathBuf| !path.canonicalize().is_ok_and(|now| now == **path);
        let missing = profile.read.iter().chain(&profile.write).filter(is_missing).map(shown).collect();
        let runtime = runtime.iter().filter(|path| profile.access(path).is_none()).map(shown).collect();
        let withheld = profile.withheld().iter().map(shown).collect();
        (runtime, missing, withheld, profile.has_whole_home(), toolbooth_sandbox::kept_files(&site, &id))
    };
    let (runtime, missing, withheld, has_home, kept) =
        tokio::task::spawn_blocking(look).await.map_err(Error::failed)?;
    Ok(Sandbox {
        server: server.name.clone(),
        obstacle: if standing.state == SandboxState::Off {
            gateway.sandbox_obstacle(server).await
        } else {
            standing.obstacle
        },
        state: standing.state,
        gaps: standing.gaps,
        needs_restart: standing.needs_restart,
        warning: has_home.then(|| {
            "It can read your whole home. Only the well-known places of keys are hidden, and not a project's `.env`, \
             your shell's history or other programs' settings. Give it single folders if you can."
                .into()
        }),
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
