//! Tells whether a call to an MCP server, which a hook announces too, is about to come through a connection of ours.
//!
//! A client names a server as its own config does, and may shorten that name or leave it out. So where the name does
//! not settle it, the count of requests shows afterwards whether the call came.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use toolbooth_catalogue::Server;
use toolbooth_core::lock;
use toolbooth_hooks::{Event, Fit, fit};

use crate::Gateway;
use crate::host::{Agent, Connection};

pub enum Route {
    /// The hook is all that sees it: a built-in tool, or a server that is not protected.
    Direct,
    Protected,
    Unsure {
        /// The count so far.
        requests: u64,
        /// Only its tool is like a protected server's: its name is another, as far as is known.
        is_unlikely: bool,
    },
}

/// It also takes the agent's connections into its session, since an editor has many sessions and one set of servers.
pub fn of(gateway: &Gateway, agent: &Agent, event: &Event) -> Route {
    let Some(given) = &event.server else { return Route::Direct };
    let (client, connections) = (event.client.label(), connections(gateway, event));
    let fit =
        |server: &Server| fit(&server.name, server.tools().iter().map(|tool| tool.name.as_str()), given, &event.tool);
    let mut best = Fit::None;
    for connection in connections {
        let its = fit(&connection.server);
        if its != Fit::None {
            connection.caller.join(agent.connection.caller.session());
        }
        best = best.max(its);
    }
    if best == Fit::Both {
        return Route::Protected;
    }
    let granted: Vec<_> = {
        let registry = gateway.catalogue.registry();
        let with_grant =
            |server: &Arc<Server>| Some((server.clone(), registry.grant(&server.id, client)?.token_hash.is_some()));
        registry.servers.values().filter_map(with_grant).collect()
    };
    // A connector comes back to a restarted gateway only with its next call, and the proxy URL may keep no connection.
    for (server, has_token) in granted {
        best = best.max(fit(&server).min(if has_token { Fit::Both } else { Fit::Name }));
    }
    let was_protected = lock(&agent.is_protected).get(remembered_as(event)).copied();
    match (best, was_protected) {
        (Fit::Both, _) => Route::Protected,
        (Fit::None, _) | (_, Some(false)) => Route::Direct,
        _ => Route::Unsure {
            requests: requests(gateway, event),
            is_unlikely: best == Fit::Tool && !given.is_empty() && was_protected.is_none(),
        },
    }
}

pub fn requests(gateway: &Gateway, event: &Event) -> u64 {
    connections(gateway, event).iter().map(|connection| connection.requests.load(Relaxed)).sum()
}

/// The key for what the count has shown of the event's server.
pub fn remembered_as(event: &Event) -> &str {
    event.server.as_deref().filter(|name| !name.is_empty()).unwrap_or(&event.tool)
}

/// Those that the agent's calls may come through.
fn connections(gateway: &Gateway, event: &Event) -> Vec<Arc<Connection>> {
    let mut all = gateway.connections.all();
    all.retain(|connection| {
        let is_its_client = connection.caller.client == event.client.label();
        !connection.server.is_builtin()
            && match lock(&connection.process).zip(event.process) {
                Some((one, other)) => one == other || is_its_client && event.client.is_editor(),
                None => is_its_client,
            }
    });
    all
}
