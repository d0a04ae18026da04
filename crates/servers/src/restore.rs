//! Gives clients their own entries back, with the secrets that were moved.

use std::sync::Arc;

use toolbooth_api::{FileChange, RestoreClients, Result};
use toolbooth_clients::{Clients, Mode};
use toolbooth_store::Launch;

use crate::clients::files::{blocking, change, clients};
use crate::clients::{keychain, review_hooks};
use crate::state::Servers;

pub async fn restore(
    servers: &Arc<Servers>,
    RestoreClients { selection, dry_run }: RestoreClients,
) -> Result<Vec<FileChange>> {
    let mode = if dry_run { Mode::DryRun } else { Mode::Write };
    let clients = clients(servers, None)?;
    let stored = keychain::stored(servers, &clients).await;
    let restore = move |clients: &Clients| clients.restore(&selection, &stored, mode);
    let done = if dry_run { blocking(&clients, restore).await } else { change(servers, restore).await };
    let mut changes = done?;
    review_hooks(servers).await;
    keychain::release_returned(servers, &clients).await;
    toolbooth_api::note_what_stays_behind(&mut changes, |name| {
        match servers.catalogue.registry().server(name).map(|server| server.launch.clone()) {
            Ok(Launch::Local { env, cwd, .. }) => (env, cwd),
            _ => Default::default(),
        }
    });
    Ok(changes)
}
