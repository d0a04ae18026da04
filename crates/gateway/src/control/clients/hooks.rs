//! The state of the clients' hooks, and the offer of them after an upgrade.

use toolbooth_api::{DeclineHooks, HookList, ListHooks, Result, Selection, Topic};

use super::variables::callers_clients;
use crate::Gateway;
use crate::clients::files::{blocking, clients, reading};
use crate::clients::warn_of_hooks;
use crate::control::Context;

pub async fn list(gateway: Context, ListHooks { selection, variables }: ListHooks) -> Result<HookList> {
    let selection = selection.unwrap_or_default();
    let hooks = reading(&callers_clients(&gateway, variables).await?, move |clients| clients.hooks(&selection)).await?;
    Ok(HookList { hooks: hooks.clients, offer: hooks.offer })
}

pub async fn decline(gateway: Context, _: DeclineHooks) -> Result<()> {
    blocking(&clients(&gateway, None)?, |clients| clients.decline_hooks()).await?;
    review(&gateway).await;
    gateway.catalogue.feed.changed(Topic::Clients);
    Ok(())
}

/// Brings the warning up to date without waiting for the watcher.
pub async fn review(gateway: &Gateway) {
    let Ok(clients) = clients(gateway, None) else { return };
    if let Ok(hooks) = reading(&clients, |clients| clients.hooks(&Selection::default())).await {
        warn_of_hooks(gateway, &hooks);
    }
}
