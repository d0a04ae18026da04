//! The limits that are nearly spent.

use std::collections::HashMap;
use std::sync::Arc;

use toolbooth_api::SpentLimit;
use toolbooth_catalogue::{Catalogue, Server};
use toolbooth_checkpoint::{Caller, grant_owner};
use toolbooth_policy::{Control, Counters, Owners};

const SHOWN: usize = 20;

/// Fullest first. `callers` are those that are connected.
pub fn nearly_spent(catalogue: &Catalogue, callers: &[Arc<Caller>], counters: &Counters) -> Vec<SpentLimit> {
    let servers: Vec<_> = catalogue.registry().with_builtin().cloned().collect();
    let mut limits: Vec<_> =
        servers.iter().flat_map(|server| of_server(catalogue, callers, counters, server)).collect();
    limits.sort_by(|one, other| {
        share(other).total_cmp(&share(one)).then_with(|| (&one.server, &one.tool).cmp(&(&other.server, &other.tool)))
    });
    limits.truncate(SHOWN);
    limits
}

/// For each tool, the client that has spent most, under the policy that governs that client.
fn of_server(catalogue: &Catalogue, callers: &[Arc<Caller>], counters: &Counters, server: &Server) -> Vec<SpentLimit> {
    let clients: Vec<_> = catalogue.registry().grants_of(&server.id).map(|grant| grant.client.clone()).collect();
    let (tools, now) = (server.tools(), catalogue.store.clock());
    let mut fullest = HashMap::<&str, SpentLimit>::new();
    for client in clients {
        let Some(active) = catalogue.registry().policy_for(server, &client) else { continue };
        let grant = &grant_owner(&server.id, &client);
        let own = callers.iter().filter(|caller| caller.server_id == server.id && caller.client == client);
        let mut owners: Vec<_> = own.map(|caller| caller.owners(&active.row.id)).collect();
        owners.push(Owners { session: grant, grant, policy: &active.row.id, server: &server.id });
        for tool in tools.iter() {
            let Control::Limit { max, seconds } = active.policy.control(&tool.name).control else { continue };
            let usage = owners.iter().filter_map(|&owners| active.policy.usage(&tool.name, owners, counters, now));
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
