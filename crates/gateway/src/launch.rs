//! Starting a server from the gateway, which is the only place where its stored secrets are used.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use toolbooth_api::{Error, Result, Surroundings};
use toolbooth_mcp::probe::{Findings, probe};
use toolbooth_mcp::process::{Environment, Process};
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::relay::{self, Client};
use toolbooth_mcp::upstream::{Event, Fault, Upstream};
use toolbooth_store::Launch;

use crate::checkpoint::{self, Caller};
use crate::remote::RemoteServer;
use crate::server::Server;
use crate::tools::Tools;
use crate::{Gateway, settings};

/// What the client brings to a start. One that comes over HTTP brings nothing.
#[derive(Clone, Default)]
pub struct Setting {
    pub surroundings: Option<Surroundings>,
    pub command: Option<Vec<String>>,
}

impl Gateway {
    /// Runs a client's relay here, until the client leaves, `stop` completes or the gateway stops.
    pub async fn relay(
        self: &Arc<Self>,
        caller: Caller,
        setting: Setting,
        client: Client,
        stop: impl Future<Output = ()>,
    ) -> Result<(), String> {
        let (gateway, server) = (self.clone(), caller.server.clone());
        let launcher = Box::new(move || gateway.start(&server, &setting));
        let (checkpoint, desk) = toolbooth_mcp::checkpoint::pair();
        let mut stopping = self.stopping.subscribe();
        let stop = async {
            tokio::select! {
                () = stop => {}
                _ = stopping.wait_for(|&stopping| stopping) => {}
            }
        };
        let (ended, ()) = tokio::join!(
            relay::run(client, launcher, checkpoint, stop),
            checkpoint::attend(self.clone(), caller, desk)
        );
        ended
    }

    pub fn start(self: &Arc<Self>, server: &Arc<Server>, setting: &Setting) -> Upstream {
        Upstream::spawn(|frames, events| self.clone().transport(server.clone(), setting.clone(), frames, events))
    }

    async fn transport(
        self: Arc<Self>,
        server: Arc<Server>,
        setting: Setting,
        frames: Inbox,
        events: mpsc::Sender<Event>,
    ) {
        let _tidying = self.stopping.subscribe();
        if let Launch::Remote { url, .. } = &server.launch {
            let remote = RemoteServer { id: server.id.clone(), name: server.name.clone(), url: url.clone() };
            return self.remotes.clone().run(remote, frames, events).await;
        }
        match self.process(&server, setting).await {
            Ok(process) => process.run(frames, events).await,
            Err(cause) => drop(events.send(Event::Closed(Fault::unreached(cause))).await),
        }
    }

    async fn process(&self, server: &Server, setting: Setting) -> Result<Process, String> {
        let Launch::Local { command, redacted, directory, env } = &server.launch else {
            return Err("It is remote.".into());
        };
        let secrets = if *redacted || !env.is_empty() { self.vault.get(&server.id).await? } else { Default::default() };
        let registered = if *redacted { secrets.command } else { Some(command.clone()) };
        let command = setting.command.or(registered.clone()).ok_or_else(|| {
            format!(
                "The command of `{}` holds a secret that Toolbooth did not store, so only its own client can start it. \
                 To reach it from elsewhere, add it with `toolbooth server add`.",
                server.name
            )
        })?;
        let variables =
            if registered.as_ref() == Some(&command) { secrets.env.into_iter().collect() } else { Vec::new() };
        let (directory, environment) = match setting.surroundings {
            Some(Surroundings { directory, environment }) => {
                (Some(directory.into()), Environment::Exactly(environment))
            }
            None => {
                let added_in = directory.as_ref().map(PathBuf::from).filter(|directory| directory.is_dir());
                (added_in.or_else(std::env::home_dir), Environment::Desktop)
            }
        };
        let known = self.vault.known();
        let redact = Arc::new(move |text: &str| known.redact(text).into());
        Ok(Process { command, directory, environment, variables, echo_stderr: false, redact })
    }

    /// Starts the server once, on a connection of our own, to see what it offers.
    pub async fn probe(self: &Arc<Self>, server: &Arc<Server>, surroundings: Option<Surroundings>) -> Result<Findings> {
        let upstream = self.start(server, &Setting { surroundings, command: None });
        let patience = Duration::from_secs(self.settings.get(&settings::START));
        probe(upstream, patience, |text| server.add_to_log(text))
            .await
            .map_err(|cause| Error::failed(self.redact(&cause)))
    }

    /// Probes a registered server, and keeps what was found or why nothing was.
    pub async fn refresh(self: &Arc<Self>, server: &Arc<Server>, surroundings: Option<Surroundings>) -> Result<()> {
        let found = self.probe(server, surroundings).await;
        self.set_fault(server, found.as_ref().err().map(|error| error.message.as_str()));
        self.learn(server, found?).await;
        Ok(())
    }

    pub async fn learn(&self, server: &Server, findings: Findings) {
        if let Some(info) = &findings.info {
            self.set_info(server, info).await;
        }
        let version = findings.info.as_deref().and_then(crate::record::version_of);
        let mut tools = Tools::default();
        let page = tools.add_page(&format!("[{}]", findings.tools.join(",")), &server.tools());
        self.take_in(server, version.as_deref(), &page, Some(tools.into())).await;
    }
}
