//! Carries frames to a relay in the gateway. To our own relay that one is the server, so a gateway that is killed
//! is ridden out like a server that crashed: calls in flight are answered, and the handshake is repeated.

use tokio::sync::mpsc;
use toolbooth_mcp::checkpoint::{CheckpointEnd, Report, Ruling, Verdict};
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::stream;
use toolbooth_mcp::upstream::{Event, Fault, Launcher, Upstream};

use super::gateway::{Gateway, Link};

pub fn launcher(gateway: Gateway, first: Link) -> Launcher {
    let mut first = Some(first);
    Box::new(move || {
        let (gateway, link) = (gateway.clone(), first.take());
        Upstream::spawn(|frames, events| async move {
            let fault = tokio::select! {
                fault = carry(gateway, link, frames, &events) => fault,
                () = events.closed() => return,
            };
            let _ = events.send(Event::Closed(fault)).await;
        })
    })
}

async fn carry(gateway: Gateway, link: Option<Link>, frames: Inbox, events: &mpsc::Sender<Event>) -> Fault {
    let Link { input, output } = match link {
        Some(link) => link,
        None => match gateway.reopen().await {
            Ok(link) => link,
            Err(cause) => return Fault::unreached(cause),
        },
    };
    stream::exchange(frames, output, input.into_inner(), events).await;
    Fault { orderly: true, ..Fault::lost("Toolbooth's gateway closed the connection.") }
}

/// Passes everything on: the relay in the gateway asks the real checkpoint.
pub async fn leave_to_the_gateway(mut relay_side: CheckpointEnd) {
    while let Some(report) = relay_side.reports.recv().await {
        let ruling = match report {
            Report::Ask(ask) => Ruling::On(ask.ticket, Verdict::Forward(0)),
            Report::Listed { ticket, .. } | Report::Instructions { ticket, .. } => {
                Ruling::On(ticket, Verdict::Review { hide: Vec::new(), instead: Vec::new() })
            }
            _ => continue,
        };
        let _ = relay_side.rulings.send(ruling);
    }
}
