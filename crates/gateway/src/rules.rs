//! Brings the connections and the questions in line with the catalogue, whenever that changes.

use std::sync::Arc;
use std::time::Duration;

use toolbooth_core::Topic;
use toolbooth_mcp::checkpoint::Ruling;

use crate::Gateway;

/// Some file systems send no events.
const BACKUP: Duration = Duration::from_secs(5);
const DAY: i64 = 24 * 3_600_000;

pub async fn follow(gateway: &Arc<Gateway>) {
    let rules = gateway.catalogue.feed.subscribe_to(Topic::Rules);
    let mut folder = gateway.catalogue.policy_folder_changes();
    gateway.connections.own_places.refresh().await;
    let shared = gateway.clone();
    tokio::spawn(async move {
        loop {
            rules.next().await;
            apply(&shared);
        }
    });
    let gateway = gateway.clone();
    tokio::spawn(async move {
        loop {
            let _ = tokio::time::timeout(BACKUP, folder.changed()).await;
            gateway.checkpoint.counters(|counters| counters.forget_expired(gateway.checkpoint.now() - DAY));
            gateway.connections.own_places.refresh().await;
        }
    });
}

fn apply(gateway: &Gateway) {
    for connection in gateway.connections.all() {
        let name = &connection.server.name;
        let current = gateway.catalogue.registry().servers.get(&connection.server.id).cloned();
        let ruling = match current {
            None => Ruling::Close(format!("The server `{name}` was removed from Toolbooth.")),
            Some(current) if current.vault_key != connection.server.vault_key => Ruling::Close(format!(
                "The server `{name}` was edited in Toolbooth, so this connection to it has ended."
            )),
            Some(_) if connection.remember_hidden() => Ruling::ToolsChanged,
            Some(_) => continue,
        };
        connection.send(ruling);
    }
    gateway.checkpoint.questions.reconsider();
    // In a task of its own, since it may wait for a disk.
    let checkpoint = gateway.checkpoint.clone();
    tokio::spawn(async move { checkpoint.drop_needless_questions().await });
}
