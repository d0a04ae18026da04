//! `connect`: what a client launches in place of its server.
//!
//! A local server is started from here, so that it keeps the client's directory, environment and sandbox, and each
//! request is put to the gateway. A server that needs stored secrets runs in the gateway, and its frames are carried.

mod carry;
mod gateway;
mod local;
mod questions;

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use tokio::time::{sleep, timeout};
use toolbooth_api::Home;
use toolbooth_core::random_id;
use toolbooth_mcp::link::{Hello, Returning, Welcome};
use toolbooth_mcp::upstream::Launcher;
use toolbooth_mcp::{checkpoint, relay, stream};

use gateway::Gateway;

/// How long the last reports have to leave, and the last replies once this process is asked to end.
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
    let (stop, stop_writing) = (toolbooth_os::ending()?, toolbooth_os::ending()?);
    let _modes = toolbooth_os::StdioModes::keep();
    let (client, writing) = stream::stdio_client()?;
    // A task, since each waking of the main future costs a system call.
    let relaying = tokio::spawn(relay::run(client, launcher, checkpoint, stop));
    let ended = relaying.await?;
    // A client may read as slowly as it likes, as it could from the server itself.
    let written = async {
        tokio::select! {
            written = writing => written.unwrap_or(Ok(())),
            () = async { stop_writing.await; sleep(FLUSHING).await } => Ok(()),
        }
    };
    let (written, _) = tokio::join!(written, timeout(FLUSHING, deciding));
    ended.map_err(|cause| anyhow!(cause))?;
    match written {
        Err(error) if !matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
            Err(anyhow!("Replies were lost, since standard output cannot be written: {error}."))
        }
        _ => Ok(()),
    }
}
