//! Starting a server from the gateway, which is the only place where its stored secrets are used.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use toolbooth_api::{Error, Result, Surroundings};
use toolbooth_auth::{GIVE_AGAIN, Secrets};
use toolbooth_catalogue::{Server, Tools, settings};
use toolbooth_clients::{Marks, Setup, Source, is_masked, same_words};
use toolbooth_launch::{Environment, Process, Sandbox};
use toolbooth_mcp::link::TOO_MANY;
use toolbooth_mcp::probe::{Findings, probe};
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::stream;
use toolbooth_mcp::upstream::{Event, Fault, Upstream, logger};
use toolbooth_store::Launch;

use crate::clients;
use crate::state::Servers;

/// A confined server may want several folders in its home, and each failed start shows one.
const RETRIES: usize = 3;

/// What the client brings to a start. One that comes over HTTP brings nothing.
#[derive(Clone, Default)]
pub struct Setting {
    pub surroundings: Option<Surroundings>,
    pub command: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Calls,
    /// Only its tools are wanted, so any of its entries will do.
    Probe,
}

impl Servers {
    /// The command that a connector runs by itself. Absent if the server must be started here, because it is remote or
    /// needs what only the gateway has.
    pub async fn connectors_command(&self, server: &Server, given: Option<&Vec<String>>) -> Option<Vec<String>> {
        let Launch::Local { command, redacted, env, cwd, .. } = &server.launch else { return given.cloned() };
        // An entry whose secret has moved to the keychain holds the command as it is shown.
        let is_masked = *redacted && given == Some(command);
        let needs_more = !env.is_empty() || cwd.is_some() || is_masked;
        if let Some(given) = given {
            // `process` compares word for word before it hands over a secret. This only spares other commands the trip.
            return (!needs_more || !same_words(given, command)).then(|| given.clone());
        }
        let is_whole = !needs_more
            && !redacted
            && match clients::source(self, server).await {
                Source::Nothing => true,
                Source::Entry(entry) => entry.is_just(command),
                Source::Gone => false,
            };
        is_whole.then(|| command.clone())
    }

    /// Starts the server for a client's calls.
    pub fn start_for(self: &Arc<Self>, server: &Arc<Server>, setting: &Setting) -> Upstream {
        self.start(server, setting, Purpose::Calls)
    }

    fn start(self: &Arc<Self>, server: &Arc<Server>, setting: &Setting, purpose: Purpose) -> Upstream {
        Upstream::spawn(|frames, events| {
            self.clone().transport(server.clone(), setting.clone(), purpose, frames, events)
        })
    }

    async fn transport(
        self: Arc<Self>,
        server: Arc<Server>,
        setting: Setting,
        purpose: Purpose,
        frames: Inbox,
        events: mpsc::Sender<Event>,
    ) {
        let _tidying = self.stopping.subscribe();
        let cause = match (self.secrets_of(&server).await, server.remote()) {
            _ if !toolbooth_os::has_spare_descriptors() => TOO_MANY.into(),
            (Err(cause), _) => cause,
            (Ok(_), Some(remote)) => {
                return toolbooth_mcp::remote::run(Arc::new(self.catalogue.accounts.of(remote)), frames, events).await;
            }
            (Ok(secrets), None) => match self.process(&server, secrets, setting, purpose).await {
                Ok(process) => return run(process, frames, events).await,
                Err(cause) => cause,
            },
        };
        let _ = events.send(Event::Closed(Fault::unreached(cause))).await;
    }

    /// Fails if any that the launch names is not there, since the server might then use another account or database.
    async fn secrets_of(&self, server: &Server) -> Result<Secrets, String> {
        let secrets = self.catalogue.vault.get(&server.vault_key).await?;
        let (names, stored, lacks_url) = match &server.launch {
            Launch::Local { env, .. } => (env, &secrets.env, false),
            Launch::Remote { url, headers, .. } => (headers, &secrets.headers, is_masked(url) && secrets.url.is_none()),
        };
        let missing = names.iter().filter(|name| !stored.contains_key(*name)).map(|name| format!("`{name}`"));
        let missing: Vec<_> = missing.chain(lacks_url.then(|| "the key in its URL".into())).collect();
        if missing.is_empty() {
            return Ok(secrets);
        }
        Err(format!("Stored secrets of `{}` are missing: {}. {GIVE_AGAIN}", server.name, missing.join(", ")))
    }

    /// The process that a refresh would start, or why only its client can.
    pub async fn probing_process(
        self: &Arc<Self>,
        server: &Arc<Server>,
        surroundings: Option<Surroundings>,
    ) -> Result<Process, String> {
        self.process(server, self.secrets_of(server).await?, Setting { surroundings, command: None }, Purpose::Probe)
            .await
    }

    async fn process(
        self: &Arc<Self>,
        server: &Arc<Server>,
        secrets: Secrets,
        Setting { surroundings, command: given }: Setting,
        purpose: Purpose,
    ) -> Result<Process, String> {
        let Launch::Local { command: shown, redacted, directory, cwd, .. } = &server.launch else {
            return Err("It is remote.".into());
        };
        let secrets = clients::marks::renewed(self, server, secrets, given.as_ref().and(surroundings.as_ref())).await?;
        let stored = if *redacted { secrets.command } else { Some(shown.clone()) };
        let (command, entry) = match given {
            Some(given) if Some(&given) == stored.as_ref() => (given, None),
            // A secret in the command may have been changed in the client's file, which is the user's own word too.
            Some(given) => match clients::source(self, server).await {
                Source::Entry(entry) if entry.command == given => (given, None),
                _ => {
                    return Err(format!(
                        "This is not word for word the command that `{}` was registered with, so it would not get the \
                         stored variables. Edit the server, or its client's entry, so that the two agree.",
                        server.name
                    ));
                }
            },
            None => {
                let source = clients::source(self, server).await;
                let entry = setup(server, &source, &surroundings, purpose == Purpose::Probe)?;
                let command = entry.as_ref().map(|entry| entry.command.clone()).or(stored.clone());
                (command.ok_or_else(|| only_its_client(server))?, entry)
            }
        };
        if let Some(marks) = entry.as_ref().and_then(|entry| Marks::of(&server.name, &command, &entry.variables)) {
            clients::marks::check(&marks, Some(server))?;
        }
        let missing = || format!("The stored command of `{}` is missing. {GIVE_AGAIN}", server.name);
        let command = if *redacted && command == *shown { stored.ok_or_else(missing)? } else { command };
        let (entry_folder, project, variables) =
            entry.map(|entry| (entry.directory, entry.project, entry.variables)).unwrap_or_default();
        let (here, environment) = match surroundings {
            Some(Surroundings { directory, environment }) => {
                (Some(directory.into()), Environment::Exactly(environment))
            }
            None => (None, Environment::Desktop),
        };
        // Calls are judged against their client's folder, but whoever asks for a probe is in no project.
        let usual = if purpose == Purpose::Probe { project.or(here) } else { here.or(project) };
        let added_in = || directory.as_ref().map(PathBuf::from).filter(|directory| directory.is_dir());
        let directory = cwd.as_ref().map(PathBuf::from).or(entry_folder).or(usual).or_else(added_in);
        let (vault, servers, confined) = (self.catalogue.vault.clone(), self.clone(), server.clone());
        Ok(Process {
            name: server.name.clone(),
            command,
            directory: directory.or_else(std::env::home_dir),
            environment,
            variables: variables.into_iter().chain(secrets.env).collect(),
            echo_stderr: false,
            redact: Arc::new(move |text: &str| vault.known().redact(text).into()),
            sandbox: Sandbox {
                site: self.sandbox_site(),
                server_id: server.id.clone(),
                terms: self.sandbox_terms(server).await?,
                is_probe: purpose == Purpose::Probe,
                blocked: Arc::new(move |host| servers.note_blocked(&confined, &host.to_string())),
            },
        })
    }

    /// Starts the server once, on a connection of our own, to see what it offers.
    pub async fn probe(self: &Arc<Self>, server: &Arc<Server>, surroundings: Option<Surroundings>) -> Result<Findings> {
        let upstream = self.start(server, &Setting { surroundings, command: None }, Purpose::Probe);
        let patience = Duration::from_secs(self.catalogue.settings.get(&settings::START));
        probe(upstream, patience, |text| server.add_to_log(&self.catalogue.redact(text)))
            .await
            .map_err(|cause| Error::failed(self.catalogue.redact(&cause)))
    }

    /// Probes a registered server, and keeps what was found or why nothing was. It fails as `Invalid`, and finds no
    /// fault, if only a client can start the server.
    pub async fn refresh(self: &Arc<Self>, server: &Arc<Server>, surroundings: Option<Surroundings>) -> Result<()> {
        let entry = setup(server, &clients::source(self, server).await, &surroundings, true).map_err(Error::invalid)?;
        if entry.is_none()
            && matches!(server.launch, Launch::Local { redacted: true, .. })
            && self.secrets_of(server).await.is_ok_and(|secrets| secrets.command.is_none())
        {
            return Err(Error::invalid(only_its_client(server)));
        }
        let mut found = self.probe(server, surroundings.clone()).await;
        for _ in 0..RETRIES {
            let made_room = |error: &Error| {
                server.sandbox().is_some()
                    && toolbooth_sandbox::make_room(&self.sandbox_site(), &server.id, &error.message)
            };
            if found.as_ref().is_err_and(made_room) {
                found = self.probe(server, surroundings.clone()).await;
            }
        }
        self.catalogue.set_fault(server, found.as_ref().err().map(|error| error.message.as_str()));
        self.learn(server, found?).await;
        Ok(())
    }

    pub async fn learn(&self, server: &Server, findings: Findings) {
        if let Some(info) = &findings.info {
            self.catalogue.set_info(server, info).await;
        }
        let version = findings.info.as_deref().and_then(toolbooth_catalogue::version_of);
        let mut tools = Tools::default();
        let page = tools.add_page(&format!("[{}]", findings.tools.join(",")), &server.tools());
        self.catalogue.take_in_instructions(server, findings.instructions.as_deref().unwrap_or("\"\"")).await;
        self.catalogue.take_in(server, version.as_deref(), &page, Some(tools.into())).await;
    }
}

/// What the server's entry gives it, or why Toolbooth cannot start it as its client would. With `any_entry`, entries
/// that differ are no obstacle.
pub fn setup(
    server: &Server,
    source: &Source,
    surroundings: &Option<Surroundings>,
    any_entry: bool,
) -> Result<Option<Setup>, String> {
    let (Launch::Local { env: stored, .. }, name) = (&server.launch, &server.name) else { return Ok(None) };
    let fix = "To start it from Toolbooth, edit the server and give it variables of its own.";
    let entry = match source {
        Source::Nothing => return Ok(None),
        Source::Gone => {
            return Err(format!(
                "`{name}` got its variables or folder from a client's entry that is gone, or cannot be read. {fix}"
            ));
        }
        Source::Entry(entry) if entry.has_rival && !stored.is_empty() => return Ok(None),
        Source::Entry(entry) if entry.has_rival && !any_entry => {
            return Err(format!("The entries of `{name}` give it different variables or folders. {fix}"));
        }
        Source::Entry(entry) => entry,
    };
    let environment = surroundings.iter().flat_map(|place| place.environment.iter().cloned()).collect();
    entry.setup(&environment, stored).map(Some).map_err(|blanks| {
        let blanks = blanks.iter().map(|blank| format!("`{blank}`")).collect::<Vec<_>>().join(", ");
        format!("Only {} can fill in {blanks} in the entry of `{name}`, in {}. {fix}", entry.client, entry.path)
    })
}

fn only_its_client(server: &Server) -> String {
    format!(
        "The command of `{}` holds a secret that Toolbooth does not have, so only its own client can start it. \
         To start it from Toolbooth, edit the server and write the secret in its command.",
        server.name
    )
}

/// Runs the server until it ends or the relay drops it.
async fn run(process: Process, frames: Inbox, events: mpsc::Sender<Event>) {
    let (mut server, input, mut output) = match process.start(logger(&events)).await {
        Ok(started) => started,
        Err(cause) => return drop(events.send(Event::Closed(Fault::unreached(cause))).await),
    };
    tokio::select! {
        exit = server.until_exit(stream::exchange(frames, input, &mut output, &events)) => {
            let _ = events.send(Event::Closed(Fault { orderly: exit.success, ..Fault::lost(exit.cause) })).await;
        }
        () = events.closed() => {}
    }
    server.end().await;
}
