//! `connect`: what a client launches in place of its server.
//!
//! A local server is started from here, so that it keeps the client's directory, environment and sandbox, and each
//! request is put to the gateway. A server that needs stored secrets runs in the gateway, and its frames are carried.

mod carry;
mod gateway;
mod local;
mod questions;

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use toolbooth_api::Home;
use toolbooth_core::random_id;
use toolbooth_mcp::link::{Hello, Returning, Welcome};
use toolbooth_mcp::upstream::Launcher;
use toolbooth_mcp::{checkpoint, relay, stream};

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
        environment: crate::context::environment(),
        process: toolbooth_os::client_process(),
        returning: None,
        only_asks: false,
    };
    let mut gateway = Gateway { home: home.clone(), hello };
    let (link, welcome) = gateway.open().await.map_err(|cause| anyhow!(cause))?;
    let (checkpoint, relay_side) = checkpoint::pair();
    let (launcher, deciding): (Launcher, _) = match welcome {
        Welcome::Refused(cause) => return Err(anyhow!(cause)),
        Welcome::Run { server_id, command, sandbox } => {
            gateway.hello.returning = Some(Returning { server_id: server_id.clone(), local: true });
            let launcher = local::launcher(&gateway, server_id, command, sandbox, checkpoint.reports.downgrade());
            (launcher, tokio::spawn(questions::ask(gateway, link, relay_side)))
        }
        Welcome::Carry { server_id } => {
            gateway.hello.returning = Some(Returning { server_id, local: false });
            (carry::launcher(gateway, link), tokio::spawn(carry::leave_to_the_gateway(relay_side)))
        }
    };
    let stop = toolbooth_os::ending()?;
    let (client, writing) = stream::stdio_client()?;
    // A task, since each waking of the main future costs a system call.
    let relaying = tokio::spawn(relay::run(client, launcher, checkpoint, stop));
    let ended = relaying.await?;
    let _ = tokio::time::timeout(FLUSHING, async { tokio::join!(writing, deciding) }).await;
    ended.map_err(|cause| anyhow!(cause))
}
