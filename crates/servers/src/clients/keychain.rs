//! Stores the secrets that leave a server's entries, and lets go of those that have gone back.

use std::collections::BTreeMap;
use std::sync::Arc;

use toolbooth_api::{Error, Result};
use toolbooth_auth::Secrets;
use toolbooth_catalogue::{Server, vault_key};
use toolbooth_clients::{Clients, Move, Stored};
use toolbooth_store::Launch;

use super::files::blocking;
use crate::state::Servers;

/// Fills in the server's id, and what the user should know.
pub async fn store(servers: &Servers, own: &mut Move) -> Result<()> {
    let Ok(Stored { variables, command: whole }) = own.secrets.clone() else { return Ok(()) };
    let server = servers.catalogue.registry().server(&own.server)?;
    let (mut launch, mut secrets) = (server.launch.clone(), secrets_of(servers, &server).await?);
    let Launch::Local { command, redacted, env, .. } = &mut launch else {
        return Err(Error::invalid("Its server is a remote one. Protect the entry under another name."));
    };
    // Whoever can write an entry must not get another command's secrets by that.
    if *command != own.command && secrets != Secrets::default() {
        return Err(Error::invalid(format!(
            "It runs another command than its server, which has stored secrets. Undo the change, or give the server \
             the new command. In a terminal, run `toolbooth server edit {} -- COMMAND`.",
            shlex::try_quote(&own.server).unwrap_or_default()
        )));
    }
    secrets.command = whole.or(secrets.command);
    secrets.env.extend(variables);
    (*command, *env) = (own.command.clone(), secrets.env.keys().cloned().collect());
    *redacted = command.iter().any(|word| toolbooth_clients::is_masked(word));
    let server = replace(servers, &server, launch, secrets).await?;
    own.server_id.clone_from(&server.id);
    own.notes.extend(servers.catalogue.vault.notice(&server.vault_key));
    Ok(())
}

/// What a restore needs, by the server's name.
pub async fn stored(servers: &Servers, clients: &Clients) -> BTreeMap<String, Result<Stored, String>> {
    let mut all = BTreeMap::new();
    for name in clients.moved().into_keys() {
        let Ok(server) = servers.catalogue.registry().server(&name) else { continue };
        let secrets = servers.catalogue.vault.get(&server.vault_key).await;
        all.insert(name, secrets.map(|secrets| Stored { variables: secrets.env, command: secrets.command }));
    }
    all
}

/// Deletes the stored secrets that are back in their entries.
pub async fn release_returned(servers: &Servers, clients: &Clients) {
    if !clients.moved().values().any(|moved| moved.returned) {
        return;
    }
    let _naming = servers.naming.lock().await;
    for (name, moved) in clients.moved().into_iter().filter(|(_, moved)| moved.returned) {
        let server = servers.catalogue.registry().server(&name).ok().filter(|server| server.id == moved.server_id);
        let release = async {
            if let Some(server) = server {
                let (mut launch, mut secrets) = (server.launch.clone(), secrets_of(servers, &server).await?);
                secrets.env.retain(|name, _| !moved.variables.contains(name));
                secrets.command.take_if(|_| moved.command);
                if let Launch::Local { env, .. } = &mut launch {
                    env.retain(|name| !moved.variables.contains(name));
                }
                replace(servers, &server, launch, secrets).await?;
            }
            blocking(clients, move |clients| clients.forget_moved(&name)).await
        };
        // It is tried again at the watcher's next look.
        let _ = release.await;
    }
}

async fn secrets_of(servers: &Servers, server: &Server) -> Result<Secrets> {
    servers.catalogue.vault.get_unless_lost(&server.vault_key).await.map_err(Error::failed)
}

/// As in an edit, the new secrets get a key of their own, so the old ones are whole until the launch is stored.
async fn replace(servers: &Servers, old: &Arc<Server>, mut launch: Launch, secrets: Secrets) -> Result<Arc<Server>> {
    let (Launch::Local { edition, .. } | Launch::Remote { edition, .. }) = &mut launch;
    *edition = Some(toolbooth_core::random_id(4));
    let (catalogue, key) = (&servers.catalogue, vault_key(&old.id, &launch));
    catalogue.vault.put_beside(&old.vault_key, &key, secrets).await.map_err(Error::failed)?;
    let replaced = catalogue.replace_launch(&catalogue.turn().await, old, launch).await;
    // What cannot be removed now is removed at the next start.
    let _ = catalogue.vault.remove(if replaced.is_ok() { &old.vault_key } else { &key }).await;
    replaced
}
