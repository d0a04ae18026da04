//! Runs a local server from here, with the client's own directory and environment.

use std::sync::Arc;

use tokio::sync::mpsc;
use toolbooth_launch::{Environment, Process};
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::stream;
use toolbooth_mcp::upstream::{Event, Fault, Launcher, Upstream, logger};
use toolbooth_risk::secrets::{Secrets, in_entry};

pub fn launcher(command: Vec<String>) -> Launcher {
    let process = Process {
        command: command.clone(),
        directory: None,
        environment: Environment::Inherited,
        variables: Vec::new(),
        echo_stderr: true,
        redact: Arc::new(move |text| redact(text, &command)),
    };
    Box::new(move || Upstream::spawn(|frames, events| run(process.clone(), frames, events)))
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

/// The secrets are picked out only now, since few servers ever fail and a connector must stay small.
fn redact(text: &str, command: &[String]) -> String {
    let environment = crate::server::environment();
    let values = in_entry(environment.iter().map(|(name, value)| (name.as_str(), value.as_str())), command);
    Secrets::default().with_seen(&values.iter().map(String::as_str).collect::<Vec<_>>()).redact(text).into()
}
