//! Adding servers: each is tried first, and nothing is stored until all have answered.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use tokio::sync::watch;
use toolbooth_api::{AddServer, AddServers, Cancel, Error, ErrorCode, NewLaunch, PastedServers, ReadPasted};
use toolbooth_api::{Result, SavedServer};
use toolbooth_auth::Secrets;
use toolbooth_catalogue::{Catalogue, Server};
use toolbooth_clients::Pasted;
use toolbooth_core::lock;
use toolbooth_mcp::probe::Findings;
use toolbooth_risk::Preset;
use toolbooth_store::ServerRow;

use super::describe::describe;
use super::split;
use crate::control::Context;

/// The servers that are being tried, by name, each with the switch that calls its request off.
static TRYING: LazyLock<Mutex<HashMap<String, watch::Sender<bool>>>> = LazyLock::new(Mutex::default);

/// A server that is not registered yet.
struct Trial {
    server: Arc<Server>,
    secrets: Secrets,
    request: AddServer,
    /// Absent if it was not tried.
    found: Option<Result<Findings>>,
}

pub async fn add(gateway: Context, request: AddServer) -> Result<SavedServer> {
    let added = add_all(gateway, AddServers { servers: vec![request] }).await?;
    added.into_iter().next().ok_or_else(|| Error::failed("The server was not added."))
}

pub async fn add_all(gateway: Context, AddServers { servers }: AddServers) -> Result<Vec<SavedServer>> {
    let mut trials: Vec<Trial> = Vec::new();
    for request in servers {
        gateway.catalogue.check_free(&request.name)?;
        if trials.iter().any(|trial| trial.server.name == request.name) {
            return Err(Error::invalid(format!("Two of the servers are called `{}`. Rename one.", request.name)));
        }
        trials.push(Trial::of(request)?);
    }
    let (switch, cancelled) = watch::channel(false);
    lock(&TRYING).extend(trials.iter().map(|trial| (trial.server.name.clone(), switch.clone())));
    let added = try_and_register(&gateway, &mut trials, cancelled).await;
    lock(&TRYING).retain(|_, other| !other.same_channel(&switch));
    for trial in &trials {
        if !gateway.catalogue.registry().servers.contains_key(&trial.server.id) {
            let _ = gateway.catalogue.vault.remove(&trial.server.vault_key).await;
        }
    }
    let mut saved = Vec::new();
    for (server, trial) in added?.into_iter().zip(trials) {
        trial.server.log().iter().for_each(|line| server.add_to_log(&line.text));
        match trial.found {
            Some(Ok(found)) => gateway.learn(&server, found).await,
            Some(Err(error)) => gateway.catalogue.set_fault(&server, Some(&error.message)),
            None => {}
        }
        let notes =
            gateway.catalogue.vault.notice(&server.vault_key).into_iter().chain(server.inherited.origin()).collect();
        saved.push(SavedServer { server: describe(&gateway, &server).await?, files: Vec::new(), notes });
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

    async fn run(&mut self, gateway: &Context) -> Result<()> {
        gateway.catalogue.vault.hold(&self.server.vault_key, self.secrets.clone());
        if !self.request.unchecked {
            self.found = Some(gateway.probe(&self.server, self.request.surroundings.clone()).await);
        }
        match &self.found {
            // Signing in needs a server to sign in to.
            Some(Err(error)) if !gateway.catalogue.accounts.needs_login(&self.server.id) => {
                Err(Error::new(ErrorCode::Unreachable, format!("`{}` was not added. {error}", self.server.name)))
            }
            _ => Ok(()),
        }
    }
}

async fn try_and_register(
    gateway: &Context,
    trials: &mut [Trial],
    mut cancelled: watch::Receiver<bool>,
) -> Result<Vec<Arc<Server>>> {
    let called_off = || Error::failed("It was cancelled, so nothing was added.");
    for trial in trials.iter_mut() {
        tokio::select! {
            tried = trial.run(gateway) => tried?,
            _ = cancelled.wait_for(|&cancelled| cancelled) => return Err(called_off()),
        }
    }
    for trial in trials.iter() {
        gateway.catalogue.vault.put(&trial.server.vault_key, trial.secrets.clone()).await.map_err(Error::failed)?;
    }
    let turn = gateway.catalogue.turn().await;
    if *cancelled.borrow() {
        return Err(called_off());
    }
    trials.iter().try_for_each(|trial| gateway.catalogue.check_free(&trial.server.name))?;
    let mut added = Vec::new();
    for Trial { server, request, .. } in trials.iter() {
        let preset: Preset = request.preset.unwrap_or(gateway.catalogue.settings.preset());
        added.push(
            gateway
                .catalogue
                .register_on(&turn, server.id.clone(), &server.name, server.launch.clone(), preset)
                .await?,
        );
    }
    Ok(added)
}

pub async fn cancel(gateway: Context, Cancel { server }: Cancel) -> Result<()> {
    lock(&TRYING).get(&server).map(|switch| switch.send_replace(true));
    let registered = gateway.catalogue.registry().server(&server);
    if let Ok(server) = registered {
        crate::control::login::abandon_login(&gateway, &server).await;
    }
    Ok(())
}

pub async fn read_pasted(_: Context, ReadPasted { text, name, values }: ReadPasted) -> Result<PastedServers> {
    let home = std::env::home_dir().unwrap_or_default();
    let reading = move || toolbooth_clients::read_pasted(&text, name.trim(), &home, &values);
    let paste = tokio::task::spawn_blocking(reading).await.map_err(Error::failed)??;
    let request = |(name, server)| match server {
        Pasted::Remote { url, headers } => AddServer::new(name, NewLaunch::Remote { url, headers }),
        Pasted::Local { command, variables: env, directory: cwd } => {
            AddServer { cwd, ..AddServer::new(name, NewLaunch::Local { command, env }) }
        }
    };
    Ok(PastedServers { servers: paste.servers.into_iter().map(request).collect(), blanks: paste.blanks })
}
