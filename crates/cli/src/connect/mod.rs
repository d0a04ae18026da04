//! `connect`: what a client launches in place of its server.
//!
//! A local server is started from here, so that it keeps the client's directory, environment and sandbox, and each
//! request is put to the gateway. A server that needs stored secrets runs in the gateway, and its frames are carried.

mod carry;
mod gateway;
mod questions;
mod tidy;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use toolbooth_api::Home;
use toolbooth_mcp::link::{Hello, Returning, Welcome};
use toolbooth_mcp::process::{Environment, Process};
use toolbooth_mcp::upstream::Launcher;
use toolbooth_mcp::{checkpoint, random_id, relay, stream};
use toolbooth_risk::secrets::{Secrets, in_entry};

use gateway::Gateway;

/// How long the last replies and reports have to leave.
const FLUSHING: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Arguments {
    #[arg(required_unless_present = "named")]
    server: Option<String>,
    #[arg(long = "server", hide = true, conflicts_with = "server")]
    named: Option<String>,
    /// The client's name, for the history and for its own counters
    #[arg(long, default_value = "other", allow_hyphen_values = true)]
    client: String,
    /// The server's command for this connection; it registers a server that is not yet known
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(home: &Home, Arguments { server, named, client, command }: Arguments) -> Result<()> {
    let hello = Hello {
        server: server.or(named).unwrap_or_default(),
        client,
        connection: random_id(8),
        directory: std::env::current_dir().ok().map(|folder| folder.display().to_string()),
        command: Some(command).filter(|command| !command.is_empty()),
        environment: crate::server::environment(),
        returning: None,
    };
    let mut gateway = Gateway { home: home.clone(), hello };
    let (link, welcome) = gateway.open().await.map_err(|cause| anyhow!(cause))?;
    let (checkpoint, desk) = checkpoint::pair();
    let (launcher, deciding): (Launcher, _) = match welcome {
        Welcome::Refused(cause) => return Err(anyhow!(cause)),
        Welcome::Run { server_id, command } => {
            gateway.hello.returning = Some(Returning { server_id, local: true });
            let words = command.clone();
            let process = Process {
                command,
                directory: None,
                environment: Environment::Inherited,
                variables: Vec::new(),
                echo_stderr: true,
                redact: Arc::new(move |text| redact(text, &words)),
            };
            (Box::new(move || process.start()), tokio::spawn(questions::ask(gateway, link, desk)))
        }
        Welcome::Carry { server_id } => {
            gateway.hello.returning = Some(Returning { server_id, local: false });
            (carry::launcher(gateway, link), tokio::spawn(carry::leave_to_the_gateway(desk)))
        }
    };
    let stop = toolbooth_os::ending()?;
    let (client, writing) = stream::stdio_client()?;
    // A task, since each waking of the main future costs a system call.
    let relaying = tokio::spawn(relay::run(client, launcher, checkpoint, stop));
    tokio::spawn(tidy::run());
    let ended = relaying.await?;
    let _ = tokio::time::timeout(FLUSHING, async { tokio::join!(writing, deciding) }).await;
    ended.map_err(|cause| anyhow!(cause))
}

/// The secrets are picked out only now, since few servers ever fail and a connector must stay small.
fn redact(text: &str, command: &[String]) -> String {
    let environment = crate::server::environment();
    let values = in_entry(environment.iter().map(|(name, value)| (name.as_str(), value.as_str())), command);
    Secrets::default().with_seen(&values.iter().map(String::as_str).collect::<Vec<_>>()).redact(text).into()
}
