//! Moves plain-text secrets from clients' entries to the keychain.

use std::sync::Arc;

use toolbooth_api::{FileChange, LeftEntry, MoveSecrets, Part, ProtectClients, Result, Selection, Topic};
use toolbooth_clients::Mode;

use crate::clients::files::{blocking, clients, reading};
use crate::clients::keychain;
use crate::protect::protect;
use crate::state::Servers;

pub async fn move_secrets(servers: &Arc<Servers>, request: MoveSecrets, is_app: bool) -> Result<Vec<FileChange>> {
    let MoveSecrets { selection, dry_run, variables } = request;
    let (clients, mode) = (clients(servers, variables.clone())?, if dry_run { Mode::DryRun } else { Mode::Write });
    let chosen = selection.clone();
    let mut changes = Vec::new();
    // Only Toolbooth can hand a stored secret to its server, so the entry must lead there.
    for file in reading(&clients, move |clients| clients.list(&chosen)).await? {
        for entry in file.entries.into_iter().filter(|entry| !entry.protected && !entry.secrets.is_empty()) {
            if let Some(reason) = entry.reason.filter(|_| selection.file.is_none()) {
                let left = vec![LeftEntry { name: entry.name, reason }];
                let (client, client_name, path) = (file.client.clone(), file.client_name.clone(), file.path.clone());
                changes.push(FileChange { client, client_name, path, left, ..FileChange::default() });
            } else if entry.movable || selection.file.is_some() {
                let selection = Selection {
                    client: Some(file.client.clone()),
                    server: Some(entry.name),
                    project: entry.project,
                    file: Some(file.path.clone()),
                    only: Some(Part::Servers),
                };
                changes.extend(
                    protect(servers, ProtectClients { selection, dry_run, variables: variables.clone() }, is_app)
                        .await?,
                );
            }
        }
    }
    let _naming = servers.naming.lock().await;
    let (mut moves, staying) =
        reading(&clients, move |clients| Ok((clients.moves(&selection)?, clients.staying(&selection)?))).await?;
    for own in moves.iter_mut().filter(|_| mode == Mode::Write) {
        if let Err(error) = keychain::store(servers, own).await {
            own.secrets = Err(error.message);
        }
    }
    if !moves.is_empty() {
        for change in blocking(&clients, move |clients| clients.take_secrets_out(&moves, mode)).await? {
            // An entry that was protected on the way is told of once.
            for earlier in changes.iter_mut().filter(|earlier| earlier.path == change.path) {
                let names: Vec<_> =
                    change.changed.iter().map(|own| &own.name).chain(change.left.iter().map(|own| &own.name)).collect();
                earlier.changed.retain(|entry| !names.contains(&&entry.name));
            }
            changes.push(change);
        }
    }
    staying.into_iter().for_each(|own| own.tell(&mut changes));
    changes.retain(|change| change.problem.is_some() || !change.changed.is_empty() || !change.left.is_empty());
    servers.catalogue.feed.changed(Topic::Clients);
    Ok(changes)
}
