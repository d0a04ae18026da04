//! The servers' sandboxes: their terms for a start, and whether each really holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbooth_api::{ChangeSandbox, Error, PermissionKind, Result, SandboxState, Topic};
use toolbooth_catalogue::Server;
use toolbooth_clients::Source;
use toolbooth_risk::Confinement;
use toolbooth_sandbox::{Change, Host, Profile, Site, Stragglers, Terms};
use toolbooth_store::Launch;

use crate::clients;
use crate::state::Servers;

/// Whether a server is confined, now.
pub struct Standing {
    pub state: SandboxState,
    pub profile: Option<Profile>,
    pub obstacle: Option<String>,
    pub gaps: Vec<String>,
    pub needs_restart: bool,
    /// Its paths that are gone or have become links. Only `standing_alone` looks.
    pub missing: Vec<PathBuf>,
    /// It runs on another computer, or in a container.
    is_elsewhere: bool,
    /// How many folders, and how many single files, it has.
    given: [usize; 2],
}

pub fn profile_of(server: &Server) -> Result<Option<Profile>, String> {
    let damaged = |_| {
        format!(
            "The sandbox of `{}` cannot be read, so the server is not started. A newer Toolbooth may have written it. \
             Turn the sandbox off, and then on again.",
            server.name
        )
    };
    server.sandbox().map(|text| serde_json::from_str(&text).map_err(damaged)).transpose()
}

impl Servers {
    pub fn sandbox_site(&self) -> Site {
        let home = &self.catalogue.home;
        Site::new(home.path(), &home.control_socket(), toolbooth_api::start::own_program().unwrap_or_default())
    }

    /// Nothing for a server that is not confined.
    pub async fn sandbox_terms(&self, server: &Server) -> Result<Option<Terms>, String> {
        let Some(profile) = profile_of(server)? else { return Ok(None) };
        let variables = match clients::source(self, server).await {
            Source::Entry(entry) => entry.variable_names(),
            Source::Nothing | Source::Gone => Vec::new(),
        };
        Ok(Some(Terms { profile, variables }))
    }

    /// Why this server cannot be confined here.
    pub async fn sandbox_obstacle(&self, server: &Server) -> Option<String> {
        let Launch::Local { command, .. } = &server.launch else {
            return Some(
                "This server is remote, so nothing of it runs on this computer. Its policy limits its calls.".into(),
            );
        };
        match toolbooth_sandbox::unconfinable(command) {
            None => toolbooth_sandbox::obstacle(&self.sandbox_site()).await,
            obstacle => obstacle,
        }
    }

    pub async fn standing_alone(&self, server: &Server) -> Standing {
        let bypasses = if server.sandbox().is_some() { clients::bypasses(self).await } else { Vec::new() };
        let mut standing = self.standing(server, &bypasses).await;
        if let Some(profile) = standing.profile.clone()
            && let Ok(found) = tokio::task::spawn_blocking(move || count_given(&profile)).await
        {
            (standing.given, standing.missing) = found;
        }
        standing
    }

    /// `bypasses` are as `clients::bypasses` gives them. It leaves the disk alone, so every grant counts as a folder.
    pub async fn standing(&self, server: &Server, bypasses: &[(String, String)]) -> Standing {
        let (profile, obstacle) = match profile_of(server) {
            _ if server.remote().is_some() => (None, None),
            Ok(None) => (None, None),
            Ok(profile) => (profile, self.sandbox_obstacle(server).await),
            Err(cause) => (None, Some(cause)),
        };
        let Stragglers { unconfined, outdated } = Stragglers::of(&self.sandbox_site(), &server.id, profile.as_ref());
        let running = [
            (
                unconfined,
                "A client started it before it had a sandbox, and that process still runs with all your rights.",
            ),
            (
                outdated,
                "A client started it before the sandbox was changed, and that process still has the earlier folders and hosts.",
            ),
        ];
        let running = running
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(_, gap)| format!("{gap} Restart the server, or that client."));
        let direct = bypasses.iter().filter(|(name, _)| *name == server.name && profile.is_some());
        let direct = direct.map(|(_, client)| {
            format!("{client} starts it without Toolbooth, and so with all your rights. Protect that client.")
        });
        let gaps: Vec<_> = running.chain(direct).collect();
        let state = match (&profile, &obstacle) {
            (_, Some(_)) => SandboxState::Unenforceable,
            (None, _) => SandboxState::Off,
            _ if gaps.is_empty() => SandboxState::Confined,
            _ => SandboxState::Partial,
        };
        let is_elsewhere = match &server.launch {
            Launch::Local { command, .. } => toolbooth_sandbox::unconfinable(command).is_some(),
            Launch::Remote { .. } => true,
        };
        let given = [profile.as_ref().map_or(0, |profile| profile.read.len() + profile.write.len()), 0];
        let (needs_restart, missing) = (unconfined + outdated > 0, Vec::new());
        Standing { state, profile, obstacle, gaps, is_elsewhere, given, needs_restart, missing }
    }

    /// The profile that the request would leave. It looks at the disk.
    pub fn changed_profile(&self, old: Option<Profile>, request: &ChangeSandbox) -> Result<Profile> {
        let of = |kind| request.add.iter().filter(|one| one.kind == kind).map(|one| one.value.clone()).collect();
        let change = Change {
            read: of(PermissionKind::Read),
            write: of(PermissionKind::Write),
            hosts: of(PermissionKind::Host),
            variables: of(PermissionKind::Variable),
            remove: request.remove.clone(),
        };
        let registries = request.registries.iter().flatten().filter_map(|host| host.parse().ok());
        let old = old.unwrap_or_else(|| Profile { registries: registries.collect(), ..Profile::default() });
        let here = request.surroundings.as_ref().map(|place| Path::new(&place.directory));
        old.changed(&change, &self.sandbox_site(), here).map_err(Error::invalid)
    }

    /// What the request would let the server do that it cannot now, with the real paths.
    pub fn sandbox_gains(&self, request: &ChangeSandbox) -> Result<Vec<String>> {
        let server = self.catalogue.registry().server(&request.server)?;
        let old = profile_of(&server).map_err(Error::failed)?;
        Ok(self.changed_profile(old.clone(), request)?.gains_over(&old.unwrap_or_default()))
    }

    /// The server chose the name, and may have put a secret in it.
    pub fn note_blocked(&self, server: &Arc<Server>, host: &str) {
        let shown = self.catalogue.redact(host);
        if shown != host || !host.parse::<Host>().is_ok_and(|host| !host.is_pattern()) {
            return server.add_to_log(&format!("The sandbox blocked a connection to {shown}."));
        }
        self.catalogue.add_blocked_host(server, shown);
        let (catalogue, server) = (self.catalogue.clone(), server.clone());
        tokio::spawn(async move { catalogue.store_blocked_hosts(&server).await });
    }
}

/// How many folders and how many files it really has, and what is missing.
fn count_given(profile: &Profile) -> ([usize; 2], Vec<PathBuf>) {
    let missing: Vec<_> = profile.missing().cloned().collect();
    let there = profile.read.iter().chain(&profile.write).filter(|path| !missing.contains(path));
    let (folders, files): (Vec<_>, Vec<_>) = there.partition(|path| path.is_dir());
    ([folders.len(), files.len()], missing)
}

impl Standing {
    pub fn confinement(&self) -> Confinement {
        match self.profile.as_ref().filter(|_| self.state == SandboxState::Confined) {
            None => Confinement::None,
            Some(profile) if profile.hosts.is_empty() => Confinement::Offline,
            Some(_) => Confinement::WithHosts,
        }
    }

    /// One sentence.
    pub fn headline(&self) -> String {
        let count = |number: usize, noun: &str| match number {
            0 => format!("no {noun}"),
            1 => format!("1 {noun}"),
            _ => format!("{number} {noun}s"),
        };
        match (self.state, &self.profile) {
            (SandboxState::Confined, Some(Profile { hosts, .. })) => {
                let is_open = hosts.iter().any(|host| host.name() == "*");
                let hosts = if is_open { "any public host".into() } else { count(hosts.len(), "host") };
                let given = match self.given {
                    [folders, 0] => count(folders, "folder"),
                    [0, files] => count(files, "file"),
                    [folders, files] => format!("{} and {}", count(folders, "folder"), count(files, "file")),
                };
                format!("It is confined, with {given} of yours and {hosts}.")
            }
            (SandboxState::Partial, _) => "It has a sandbox, which does not hold everywhere yet.".into(),
            (SandboxState::Unenforceable, _) => {
                "Its sandbox cannot be enforced, so Toolbooth does not start it.".into()
            }
            _ if self.is_elsewhere => "Toolbooth checks its calls, and does not confine it.".into(),
            _ => "It has no sandbox, so its program runs with all your rights, whatever its calls are.".into(),
        }
    }

    /// The headline, and all that qualifies it.
    pub fn summary(&self) -> String {
        let missing = self.missing.iter().map(|path| {
            format!("{} is gone or has become a link. Put it back, or take it out of the sandbox.", path.display())
        });
        let qualifiers = self.obstacle.iter().chain(&self.gaps).cloned().chain(missing);
        [self.headline()].into_iter().chain(qualifiers).collect::<Vec<_>>().join(" ")
    }
}

/// Deletes the caches of servers that were removed or taken out of their sandbox.
pub fn start_sweeping(servers: &Arc<Servers>) {
    let (servers, rules) = (servers.clone(), servers.catalogue.feed.subscribe_to(Topic::Rules));
    tokio::spawn(async move {
        loop {
            let servers = servers.clone();
            let sweep = move || {
                let is_confined = |id: &str| {
                    servers.catalogue.registry().servers.get(id).is_some_and(|server| server.sandbox().is_some())
                };
                toolbooth_sandbox::sweep(&servers.sandbox_site(), is_confined);
            };
            let _ = tokio::task::spawn_blocking(sweep).await;
            rules.next().await;
        }
    });
}
