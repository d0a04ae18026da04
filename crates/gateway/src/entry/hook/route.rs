//! Tells whether a call to an MCP server, which a hook announces too, is about to come through a connection of ours.
//!
//! A client names a server as its own config does, and may shorten that name or leave it out. So where the name does
//! not settle it, the count of requests shows afterwards whether the call came.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use toolbooth_catalogue::Server;
use toolbooth_core::lock;
use toolbooth_hooks::Event;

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
    let fit = |server: &Server| fit(server, given, &event.tool);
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

/// What a protected server has in common with the one that a call goes to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    Tool,
    Name,
    Both,
}

fn fit(server: &Server, given: &str, client_tool: &str) -> Fit {
    let (name, called) = (words(&server.name), words(client_tool));
    let tools = server.tools();
    let prefixes: Vec<_> = tools.iter().filter_map(|tool| called.strip_suffix(&words(&tool.name))).collect();
    // A server is numbered if another had its name first.
    let unnumbered = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).strip_suffix('_');
    let is_named =
        |name: &str| prefixes.iter().any(|prefix| *prefix == name || prefix.strip_prefix("_mcp") == Some(name));
    if is_named(&name) {
        Fit::Both
    } else if words(given) == name || unnumbered.is_some_and(is_named) {
        Fit::Name
    } else if prefixes.is_empty() {
        Fit::None
    } else {
        Fit::Tool
    }
}

/// Each after an underscore, since every client joins and replaces signs in its own way.
fn words(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.flat_map(|word| ["_", word]).collect::<String>().to_lowercase()
}
