//! A relay that runs in the gateway, for a server that is remote or needs its stored secrets.

use std::sync::Arc;

use toolbooth_mcp::relay::{self, Client};
use toolbooth_servers::Setting;

use super::attend::{Arrival, attend};
use crate::Gateway;

/// Returns when the client leaves, `stop` completes or the gateway stops.
pub async fn run(
    gateway: &Arc<Gateway>,
    arrival: Arrival,
    setting: Setting,
    client: Client,
    stop: impl Future<Output = ()>,
) {
    let (shared, server) = (gateway.servers.clone(), arrival.server.clone());
    let launcher = Box::new(move || shared.start_for(&server, &setting));
    let (relay_end, checkpoint_end) = toolbooth_mcp::checkpoint::pair();
    let mut stopping = gateway.stopping.subscribe();
    let stop = async {
        tokio::select! {
            () = stop => {}
            _ = stopping.wait_for(|&stopping| stopping) => {}
        }
    };
    // The relay has told the client and the checkpoint of any failure.
    let relay = async { drop(relay::run(client, launcher, relay_end, stop).await) };
    toolbooth_core::together(relay, attend(gateway.clone(), arrival, checkpoint_end)).await;
}
