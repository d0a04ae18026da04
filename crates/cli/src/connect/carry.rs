//! Carries frames to a relay in the gateway. To our own relay that one is the server, so a gateway that is killed
//! is ridden out like a server that crashed: calls in flight are answered, and the handshake is repeated.

use tokio::sync::mpsc;
use toolbooth_mcp::checkpoint::{Desk, Report, Ruling, Verdict};
use toolbooth_mcp::frame::FrameReader;
use toolbooth_mcp::link;
use toolbooth_mcp::queue::Inbox;
use toolbooth_mcp::stream::write_frames;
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
    let Link { input, mut output } = match link {
        Some(link) => link,
        None => match gateway.reopen().await {
            Ok(link) => link,
            Err(cause) => return Fault::unreached(cause),
        },
    };
    let write = async {
        if link::send(&mut output, &[crate::server::environment()]).await.is_ok() {
            // This drops the output at its end, which tells the gateway that the client has finished.
            let _ = write_frames(frames, output).await;
        }
        std::future::pending().await
    };
    let read = async {
        let mut reader = FrameReader::new(input.into_inner());
        while let Some(message) = reader.next().await {
            let _ = events.send(Event::Message(message)).await;
        }
    };
    tokio::select! {
        () = write => {}
        () = read => {}
    }
    Fault { orderly: true, ..Fault::lost("Toolbooth's gateway closed the connection.") }
}

/// Passes everything on: the relay in the gateway asks the real checkpoint.
pub async fn leave_to_the_gateway(mut desk: Desk) {
    while let Some(report) = desk.reports.recv().await {
        super::tidy::note_work();
        let ruling = match report {
            Report::Ask(ask) => Ruling::On(ask.ticket, Verdict::Forward(0)),
            Report::Listed { ticket, .. } => {
                Ruling::On(ticket, Verdict::Review { hide: Vec::new(), instead: Vec::new() })
            }
            _ => continue,
        };
        let _ = desk.rulings.send(ruling);
    }
}
