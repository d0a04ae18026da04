//! Adding servers: each is tried first, and nothing is stored until all have answered.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::watch;
use toolbooth_api::{AddServer, Cancel, Error, ErrorCode, Result};
use toolbooth_auth::Secrets;
use toolbooth_catalogue::{Catalogue, Server};
use toolbooth_core::lock;
use toolbooth_mcp::probe::Findings;
use toolbooth_risk::Preset;
use toolbooth_store::ServerRow;

use crate::saved::Saved;
use crate::split;
use crate::state::Servers;

/// A server that is not registered yet.
struct Trial {
    server: Arc<Server>,
    secrets: Secrets,
    request: AddServer,
    /// Absent if it was not tried.
    found: Option<Result<Findings>>,
}

pub async fn add(servers: &Arc<Servers>, request: AddServer) -> Result<Saved> {
    let added = add_all(servers, vec![request]).await?;
    added.into_iter().next().ok_or_else(|| Error::failed("The server was not added."))
}

pub async fn add_all(servers: &Arc<Servers>, requests: Vec<AddServer>) -> Result<Vec<Saved>> {
    let mut trials: Vec<Trial> = Vec::new();
    for request in requests {
        servers.catalogue.check_free(&request.name)?;
        if trials.iter().any(|trial| trial.server.name == request.name) {
            return Err(Error::invalid(format!("Two of the servers are called `{}`. Rename one.", request.name)));
        }
        trials.push(Trial::of(request)?);
    }
    let (switch, cancelled) = watch::channel(false);
    lock(&servers.trying).extend(trials.iter().map(|trial| (trial.server.name.clone(), switch.clone())));
    let added = try_and_register(servers, &mut trials, cancelled).await;
    lock(&servers.trying).retain(|_, other| !other.same_channel(&switch));
    for trial in &trials {
        if !servers.catalogue.registry().servers.contains_key(&trial.server.id) {
            let _ = servers.catalogue.vault.remove(&trial.server.vault_key).await;
        }
    }
    let mut saved = Vec::new();
    for (server, trial) in added?.into_iter().zip(trials) {
        trial.server.log().iter().for_each(|line| server.add_to_log(&line.text));
        match trial.found {
            Some(Ok(found)) => servers.learn(&server, found).await,
            Some(Err(error)) => servers.catalogue.set_fault(&server, Some(&error.message)),
            None => {}
        }
        let notes =
            servers.catalogue.vault.notice(&server.vault_key).into_iter().chain(server.inherited.origin()).collect();
        saved.push(Saved { server, files: Vec::new(), notes });
    }
    Ok(saved)
}

impl Trial {
    fn of(request: AddServer) -> Result<Self> {
        let here = request.surroundings.as_ref().map(|place| place.directory.clone()).or_else(split::home_folder);
        let (launch, secrets) = split::split(request.launch.clone(), here, request.cwd.as_deref())?;
        let (id, name) = (Catalogue::new_server_id(), request.name.clone());
        let row = ServerRow { id, name, policy: String::new(), launch, created: 0 };
        Ok(Self { server: Arc::new(Server::new(row, &HashMap::new())), secrets, request, found: None })
    }

    async fn run(&mut self, servers: &Arc<Servers>) -> Result<()> {
        servers.catalogue.vault.hold(&self.server.vault_key, self.secrets.clone());
        if !self.request.unchecked {
            self.found = Some(servers.probe(&self.server, self.request.surroundings.clone()).await);
        }
        match &self.found {
            // Signing in needs a server to sign in to.
            Some(Err(error)) if !servers.catalogue.accounts.needs_login(&self.server.id) => {
                Err(Error::new(ErrorCode::Unreachable, format!("`{}` was not added. {error}", self.server.name)))
            }
            _ => Ok(()),
        }
    }
}

async fn try_and_register(
    servers: &Arc<Servers>,
    trials: &mut [Trial],
    mut cancelled: watch::Receiver<bool>,
) -> Result<Vec<Arc<Server>>> {
    let called_off = || Error::failed("It was cancelled, so nothing was added.");
    for trial in trials.iter_mut() {
        tokio::select! {
            tried = trial.run(servers) => tried?,
            _ = cancelled.wait_for(|&cancelled| cancelled) => return Err(called_off()),
        }
    }
    for trial in trials.iter() {
        servers.catalogue.vault.put(&trial.server.vault_key, trial.secrets.clone()).await.map_err(Error::failed)?;
    }
    let turn = servers.catalogue.turn().await;
    if *cancelled.borrow() {
        return Err(called_off());
    }
    trials.iter().try_for_each(|trial| servers.catalogue.check_free(&trial.server.name))?;
    let mut added = Vec::new();
    for Trial { server, request, .. } in trials.iter() {
        let preset: Preset = request.preset.unwrap_or(servers.catalogue.settings.preset());
        added.push(
            servers
                .catalogue
                .register_on(&turn, server.id.clone(), &server.name, server.launch.clone(), preset)
                .await?,
        );
    }
    Ok(added)
}

pub async fn cancel(servers: &Arc<Servers>, Cancel { server }: Cancel) -> Result<()> {
    lock(&servers.trying).get(&server).map(|switch| switch.send_replace(true));
    let registered = servers.catalogue.registry().server(&server);
    if let Ok(server) = registered {
        crate::login::abandon(servers, &server).await;
    }
    Ok(())
}
