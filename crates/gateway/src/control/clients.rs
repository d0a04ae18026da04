//! Listing, protecting and restoring the AI clients on this machine.

use std::path::Path;

use toolbooth_api::{
    AddProject, ClientList, DeclineHooks, FileChange, HookList, ListClients, ListHooks, ListMergeLifts, MoveSecrets,
    ProtectClients, RemoveProject, Result, Topic,
};
use toolbooth_servers::clients::files::{blocking, change, clients, reading, seen_by};
use toolbooth_servers::clients::review_hooks;
use toolbooth_servers::{merge, restore};

use crate::control::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(list_hooks);
    routes.add(decline_hooks);
    routes.add(protect);
    routes.add(move_secrets);
    routes.add(|gateway, request| async move { restore::restore(&gateway.servers, request).await });
    routes.add(|gateway, request| async move { merge::merge(&gateway.servers, request).await });
    routes.add(merge_lifts);
    routes.add(add_project);
    routes.add(remove_project);
}

async fn list(gateway: Context, ListClients { selection, variables }: ListClients) -> Result<ClientList> {
    let clients = seen_by(&gateway.servers, variables, gateway.is_from_app()).await?;
    toolbooth_servers::list::list(&gateway.servers, &clients, selection, gateway.wording()).await
}

async fn list_hooks(gateway: Context, ListHooks { selection, variables }: ListHooks) -> Result<HookList> {
    let clients = seen_by(&gateway.servers, variables, gateway.is_from_app()).await?;
    let hooks = reading(&clients, move |clients| clients.hooks(&selection.unwrap_or_default())).await?;
    Ok(HookList { hooks: hooks.clients, offer: hooks.offer })
}

async fn decline_hooks(gateway: Context, _: DeclineHooks) -> Result<()> {
    blocking(&clients(&gateway.servers, None)?, |clients| clients.decline_hooks()).await?;
    review_hooks(&gateway.servers).await;
    gateway.catalogue.feed.changed(Topic::Clients);
    Ok(())
}

async fn protect(gateway: Context, request: ProtectClients) -> Result<Vec<FileChange>> {
    let changes = toolbooth_servers::protect::protect(&gateway.servers, request, gateway.is_from_app()).await?;
    Ok(worded(&gateway, changes))
}

async fn move_secrets(gateway: Context, request: MoveSecrets) -> Result<Vec<FileChange>> {
    let moving = toolbooth_servers::move_secrets::move_secrets(&gateway.servers, request, gateway.is_from_app());
    Ok(worded(&gateway, moving.await?))
}

fn worded(gateway: &Context, mut changes: Vec<FileChange>) -> Vec<FileChange> {
    for left in changes.iter_mut().flat_map(|change| &mut change.left) {
        left.reason = gateway.worded(std::mem::take(&mut left.reason));
    }
    changes
}

async fn merge_lifts(gateway: Context, ListMergeLifts { from, into }: ListMergeLifts) -> Result<Vec<String>> {
    let from = gateway.catalogue.registry().server(&from)?;
    let into = gateway.catalogue.registry().server(&into)?;
    gateway.catalogue.lifted_by_merge(&from, &into).await
}

async fn add_project(gateway: Context, AddProject { folder }: AddProject) -> Result<()> {
    change(&gateway.servers, move |clients| clients.add_project(Path::new(&folder))).await
}

async fn remove_project(gateway: Context, RemoveProject { folder }: RemoveProject) -> Result<()> {
    change(&gateway.servers, move |clients| clients.remove_project(Path::new(&folder))).await
}
