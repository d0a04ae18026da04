//! The limits that are nearly spent.

use std::collections::HashMap;

use toolbooth_api::SpentLimit;
use toolbooth_catalogue::Server;
use toolbooth_policy::{Control, Owners};

use crate::Gateway;
use toolbooth_checkpoint::grant_owner;

const SHOWN: usize = 20;

/// Fullest first.
pub fn nearly_spent(gateway: &Gateway) -> Vec<SpentLimit> {
    let servers: Vec<_> = gateway.catalogue.registry().with_builtin().cloned().collect();
    let mut limits: Vec<_> = servers.iter().flat_map(|server| of_server(gateway, server)).collect();
    limits.sort_by(|one, other| {
        share(other).total_cmp(&share(one)).then_with(|| (&one.server, &one.tool).cmp(&(&other.server, &other.tool)))
    });
    limits.truncate(SHOWN);
    limits
}

/// For each tool, the client that has spent most, under the policy that governs that client.
fn of_server(gateway: &Gateway, server: &Server) -> Vec<SpentLimit> {
    let clients: Vec<_> =
        gateway.catalogue.registry().grants_of(&server.id).map(|grant| grant.client.clone()).collect();
    let (connections, tools, now) = (gateway.connections.all(), server.tools(), gateway.catalogue.store.clock());
    let mut fullest = HashMap::<&str, SpentLimit>::new();
    for client in clients {
        let Some(active) = gateway.catalogue.registry().policy_for(server, &client) else { continue };
        let grant = &grant_owner(&server.id, &client);
        let own = connections.iter().filter(|open| open.server.id == server.id && open.caller.client == client);
        let mut owners: Vec<_> = own.map(|connection| connection.caller.owners(&active.row.id)).collect();
        owners.push(Owners { session: grant, grant, policy: &active.row.id, server: &server.id });
        let counters = gateway.checkpoint.counters(|counters| counters.clone());
        for tool in tools.iter() {
            let Control::Limit { max, seconds } = active.policy.control(&tool.name).control else { continue };
            let usage = owners.iter().filter_map(|&owners| active.policy.usage(&tool.name, owners, &counters, now));
            let (server, client, spent) = (server.name.clone(), client.clone(), usage.fold(0.0, f64::max));
            let limit = SpentLimit {
                server,
                tool: tool.name.clone(),
                client,
                spent,
                max,
                seconds,
                observed: active.policy.observes(),
            };
            if share(&limit) >= fullest.get(tool.name.as_str()).map_or(0.5, share) {
                fullest.insert(&tool.name, limit);
            }
        }
    }
    fullest.into_values().collect()
}

fn share(limit: &SpentLimit) -> f64 {
    limit.spent / limit.max.max(1) as f64
}
