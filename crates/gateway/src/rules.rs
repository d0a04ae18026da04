//! Brings the connections and the questions in line with the catalogue, whenever that changes.

use std::sync::Arc;
use std::time::Duration;

use toolbooth_core::{Topic, lock};

use crate::Gateway;

/// Some file systems send no events.
const BACKUP: Duration = Duration::from_secs(5);
const DAY: i64 = 24 * 3_600_000;

pub async fn follow(gateway: &Arc<Gateway>) {
    let rules = gateway.catalogue.feed.subscribe_to(Topic::Rules);
    let mut folder = gateway.catalogue.policy_folder_changes();
    gateway.find_own_places().await;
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
            lock(&gateway.counters).forget_expired(gateway.catalogue.store.clock() - DAY);
            gateway.find_own_places().await;
        }
    });
}

fn apply(gateway: &Gateway) {
    for connection in gateway.connections.all() {
        let name = &connection.server.name;
        let current = gateway.catalogue.registry().servers.get(&connection.server.id).cloned();
        match current {
            None => connection.end(format!("The server `{name}` was removed from Toolbooth.")),
            Some(current) if current.vault_key != connection.server.vault_key => {
                connection
                    .end(format!("The server `{name}` was edited in Toolbooth, so this connection to it has ended."));
            }
            Some(_) => connection.announce_tool_changes(),
        }
    }
    gateway.approvals.reconsider();
    gateway.drop_late(|_, question| question.is_settled_review());
}
