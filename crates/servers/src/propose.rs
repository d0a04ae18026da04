//! Gathers what a proposal is made from: how the server would be started, and what its calls did.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use toolbooth_api::{
    Call, Error, ListCalls, Permission, PermissionKind, Proposed, Result, SandboxProposal, Surroundings,
};
use toolbooth_catalogue::{Server, Tool};
use toolbooth_core::Outcome;
use toolbooth_effects::{Action, Reading};
use toolbooth_risk::Category;
use toolbooth_sandbox::{Access, Host, Need, Proposal, Right, Start};
use toolbooth_store::Launch;

use crate::standing::profile_of;
use crate::state::Servers;

/// The newest that worked.
const CALLS: u32 = 500;

#[derive(Default)]
struct Used {
    /// Each with its call's project.
    paths: Vec<(PathBuf, Access, Option<PathBuf>)>,
    hosts: Vec<Host>,
}

/// `read` gives a recorded call's effects.
pub async fn propose<F: Future<Output = Reading>>(
    servers: &Arc<Servers>,
    server: &Arc<Server>,
    surroundings: Option<Surroundings>,
    read: impl Fn(Call, Arc<Tool>) -> F,
) -> Result<SandboxProposal> {
    if let Some(obstacle) = servers.sandbox_obstacle(server).await {
        return Err(Error::invalid(format!("`{}` cannot be confined. {obstacle}", server.name)));
    }
    let (start, named) = start_of(servers, server, surroundings).await;
    let profile = profile_of(server).map_err(Error::failed)?;
    let registries = match &profile {
        // A server that can write to a folder may have put an `npm` of its own there.
        Some(profile) => profile.registries.clone(),
        None => toolbooth_sandbox::registries(&start, &toolbooth_risk::identify_command(&start.command).name).await,
    };
    let assessments = servers.catalogue.assessments(server, &server.tools()).await?;
    let only_reads = !assessments.is_empty() && assessments.iter().all(|tool| tool.category == Category::Read);
    let (used, site) = (used(servers, server, read).await?, servers.sandbox_site());
    let weigh = move || {
        let (profile, access) = (profile.unwrap_or_default(), if only_reads { Access::Read } else { Access::Write });
        let mut proposal = Proposal::new(&start, &named, access, &site, &profile);
        registries.into_iter().for_each(|host| proposal.see_registry(host));
        used.paths.iter().for_each(|(path, access, project)| proposal.see_call_path(path, *access, project.as_deref()));
        used.hosts.into_iter().for_each(|host| proposal.see_call_host(host));
        let advice = proposal.advice();
        SandboxProposal { proposed: proposal.finish().into_iter().map(proposed).collect(), advice }
    };
    tokio::task::spawn_blocking(weigh).await.map_err(Error::failed)
}

/// With the names of the variables that were set for it. Of one that only its client can start, only the command is known.
pub async fn start_of(
    servers: &Arc<Servers>,
    server: &Arc<Server>,
    surroundings: Option<Surroundings>,
) -> (Start, Vec<String>) {
    match (servers.probing_process(server, surroundings).await, &server.launch) {
        (Ok(process), _) => (process.unconfined().await, process.variables.into_iter().map(|(name, _)| name).collect()),
        (Err(_), Launch::Local { command, directory, .. }) => {
            let environment =
                ["PATH", "HOME"].into_iter().filter_map(|name| Some((name.into(), std::env::var(name).ok()?)));
            let directory = directory.as_deref().unwrap_or("/").into();
            (Start { command: command.clone(), directory, environment: environment.collect() }, Vec::new())
        }
        (Err(_), Launch::Remote { .. }) => Default::default(),
    }
}

async fn used<F: Future<Output = Reading>>(
    servers: &Servers,
    server: &Server,
    read: impl Fn(Call, Arc<Tool>) -> F,
) -> Result<Used> {
    let filter = ListCalls {
        limit: Some(CALLS),
        server: Some(server.name.clone()),
        outcome: Some(Outcome::Ok),
        ..ListCalls::default()
    };
    let (mut used, mut seen) = (Used::default(), HashSet::new());
    for past in servers.catalogue.store.calls(filter).await.map_err(Error::failed)? {
        let Some(tool) = server.tools().get(&past.tool).cloned() else { continue };
        if !seen.insert((past.tool.clone(), past.arguments.clone(), past.project.clone())) {
            continue;
        }
        // The history's own list of hosts has no ports.
        let arguments: Value = serde_json::from_str(&past.arguments).unwrap_or_default();
        let urls = arguments
            .as_object()
            .into_iter()
            .flat_map(|all| all.values())
            .filter_map(|value| Host::of_url(value.as_str()?));
        let with_ports: Vec<_> =
            urls.filter(|host| past.hosts.iter().any(|named| named.contains(host.name()))).collect();
        used.hosts.extend(
            past.hosts
                .iter()
                .filter(|_| with_ports.is_empty())
                .filter_map(|host| host.parse().ok())
                .filter(|host: &Host| !host.is_pattern()),
        );
        used.hosts.extend(with_ports);

        let project = past.project.as_ref().map(PathBuf::from);
        let changes = servers.catalogue.assessment(server, &tool).category > Category::Other;
        let reading = read(past, tool).await;
        // A tool that is given a repository may change it without naming a file.
        let repository = arguments["repo_path"].as_str().filter(|path| path.starts_with('/'));
        used.paths
            .extend(repository.map(|path| (path.into(), if changes { Access::Write } else { Access::Read }, None)));
        for effect in &reading.effects {
            if let Action::Path { access, path: Some(path), elsewhere: None, .. } = &effect.action {
                let writes = matches!(access, toolbooth_effects::Access::Write | toolbooth_effects::Access::Delete);
                used.paths.push((path.into(), if writes { Access::Write } else { Access::Read }, project.clone()));
            }
        }
    }
    Ok(used)
}

fn proposed(Need { right, why, is_essential }: Need) -> Proposed {
    let (kind, value) = match right {
        Right::Path(Access::Read, path) => (PermissionKind::Read, path.display().to_string()),
        Right::Path(Access::Write, path) => (PermissionKind::Write, path.display().to_string()),
        Right::Host(host) => (PermissionKind::Host, host.into()),
    };
    Proposed { permission: Permission { kind, value }, why, essential: is_essential }
}
