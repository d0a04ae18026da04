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
    /// With the count of requests so far.
    Unsure(u64),
}

/// It also takes the agent's connections into its session, since an editor has many sessions and one set of servers.
pub fn of(gateway: &Gateway, agent: &Agent, event: &Event) -> Route {
    let Some(given) = &event.server else { return Route::Direct };
    let (client, connections) = (event.client.label(), connections(gateway, event));
    let is_protected = |server: &Server| fit(server, given, &event.tool) == Fit::Exact;
    let is_alike = |server: &Server| fit(server, given, &event.tool) != Fit::None;
    for connection in connections.iter().filter(|connection| is_alike(&connection.server)) {
        connection.caller.join(agent.connection.caller.session());
    }
    // A connector comes back to a restarted gateway only with its next call, and the proxy URL may keep no connection.
    let granted: Vec<_> = {
        let registry = gateway.catalogue.registry();
        let with_grant =
            |server: &Arc<Server>| Some((server.clone(), registry.grant(&server.id, client)?.token_hash.is_some()));
        registry.servers.values().filter_map(with_grant).collect()
    };
    let connected = || connections.iter().map(|connection| &connection.server);
    if connected()
        .chain(granted.iter().filter(|(_, has_token)| *has_token).map(|(server, _)| server))
        .any(|server| is_protected(server))
    {
        Route::Protected
    } else if !lock(&agent.unprotected).contains(remembered_as(event))
        && connected().chain(granted.iter().map(|(server, _)| server)).any(|server| is_alike(server))
    {
        Route::Unsure(requests(gateway, event))
    } else {
        Route::Direct
    }
}

pub fn requests(gateway: &Gateway, event: &Event) -> u64 {
    connections(gateway, event).iter().map(|connection| connection.requests.load(Relaxed)).sum()
}

/// The name under which a server that has turned out not to be protected is known from then on.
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

#[derive(PartialEq)]
enum Fit {
    None,
    /// It has such a name, or such a tool.
    Partly,
    Exact,
}

fn fit(server: &Server, given: &str, client_tool: &str) -> Fit {
    let (name, called) = (words(&server.name), words(client_tool));
    let tools = server.tools();
    let prefixes: Vec<_> = tools.iter().filter_map(|tool| called.strip_suffix(&words(&tool.name))).collect();
    if prefixes.iter().any(|prefix| *prefix == name || prefix.strip_prefix("_mcp") == Some(&name)) {
        Fit::Exact
    } else if !prefixes.is_empty() || words(given) == name {
        Fit::Partly
    } else {
        Fit::None
    }
}

/// Each after an underscore, since every client joins and replaces signs in its own way.
fn words(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.flat_map(|word| ["_", word]).collect::<String>().to_lowercase()
}
