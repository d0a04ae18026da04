//! Runs a local server from here, with the client's own directory and environment.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use toolbooth_launch::{Environment, Process, Sandbox};
use toolbooth_mcp::checkpoint::Report;
use toolbooth_mcp::link::Welcome;
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::stream;
use toolbooth_mcp::upstream::{Event, Fault, Launcher, Upstream, logger};
use toolbooth_risk::secrets::{Secrets, in_entry};
use toolbooth_sandbox::{Site, Terms};

use super::gateway::Gateway;

/// How long the welcome's word on the sandbox holds for the first start.
const FRESH: Duration = Duration::from_secs(1);

/// `sandbox` is the welcome's.
pub fn launcher(
    gateway: &Gateway,
    server_id: String,
    command: Vec<String>,
    sandbox: Option<String>,
    reports: mpsc::WeakSender<Report>,
) -> Launcher {
    let home = &gateway.home;
    let process = Process {
        name: gateway.hello.server.clone(),
        command: command.clone(),
        directory: None,
        environment: Environment::Inherited,
        variables: Vec::new(),
        echo_stderr: true,
        redact: Arc::new(move |text| redact(text, &command)),
        sandbox: Sandbox {
            site: Site::new(home.path(), &home.connector_socket(), crate::own_program().unwrap_or_default()),
            server_id,
            terms: None,
            is_probe: false,
            blocked: Arc::new(move |host| {
                _ = reports.upgrade().and_then(|reports| reports.try_send(Report::Blocked(host.into())).ok())
            }),
        },
    };
    let (mut gateway, mut first) = (gateway.clone(), Some((Instant::now(), sandbox)));
    gateway.hello.only_asks = true;
    Box::new(move || {
        let known = first.take().filter(|(when, _)| when.elapsed() < FRESH).map(|(_, sandbox)| sandbox);
        let terms = terms(gateway.clone(), known);
        Upstream::spawn(|frames, events| run(process.clone(), terms, frames, events))
    })
}

/// The user may have confined the server since its last start. So without the gateway's word, it is not started.
async fn terms(gateway: Gateway, known: Option<Option<String>>) -> Result<Option<Terms>, String> {
    const UPGRADED: &str = "Toolbooth has been upgraded since this connection was made, so restart your client.";
    let sandbox = match known {
        Some(sandbox) => sandbox,
        None => match gateway.open().await?.1 {
            Welcome::Run { sandbox, .. } => sandbox,
            Welcome::Refused(cause) => return Err(cause),
            Welcome::Carry { .. } => return Err(UPGRADED.into()),
        },
    };
    sandbox.map(|text| serde_json::from_str(&text).map_err(|_| UPGRADED.into())).transpose()
}

/// Runs the server until it ends or the relay drops it.
async fn run(
    mut process: Process,
    terms: impl Future<Output = Result<Option<Terms>, String>>,
    frames: Inbox,
    events: mpsc::Sender<Event>,
) {
    let start = async {
        process.sandbox.terms = terms.await?;
        process.start(logger(&events)).await
    };
    // Boxed, so that a connector does not keep the room for a start for as long as its server runs.
    let (mut server, input, mut output) = match Box::pin(start).await {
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

/// The secrets are picked out only now, since few servers ever fail and a connector must stay small.
fn redact(text: &str, command: &[String]) -> String {
    let environment = crate::context::environment();
    let values = in_entry(environment.iter().map(|(name, value)| (name.as_str(), value.as_str())), command);
    Secrets::default().with_seen(&values.iter().map(String::as_str).collect::<Vec<_>>()).redact(text).into()
}
