//! Decides what a server gets for the marks that moved secrets have left in its entries.

use toolbooth_api::Surroundings;
use toolbooth_auth::Secrets;
use toolbooth_catalogue::Server;
use toolbooth_clients::{MOVED, Marks, is_masked, same_words};
use toolbooth_store::Launch;

use super::files::{clients, reading};
use crate::state::Servers;

/// Fails if a mark would reach the server in place of its secret.
pub fn check(marks: &Marks, server: Option<&Server>) -> Result<(), String> {
    let Marks { server: name, command, variables } = marks;
    let not_stored = |what: &str| {
        Err(format!(
            "`{name}` cannot start: its entry has a mark in place of {what}, which is no longer stored. \
             Write the secret over the mark."
        ))
    };
    let (shown, stored) = match server.map(|server| &server.launch) {
        Some(Launch::Local { command, env, .. }) => (command, env),
        Some(Launch::Remote { .. }) if command.is_empty() => return Ok(()),
        _ => return not_stored("a secret"),
    };
    if let Some(variable) = variables.iter().find(|variable| !stored.contains(variable)) {
        return not_stored(&format!("`{variable}`"));
    }
    let is_whole = !command.iter().any(|word| is_masked(word));
    if command.is_empty() || command == shown || (is_whole && same_words(command, shown)) {
        return Ok(());
    }
    let quoted = shlex::try_quote(name).unwrap_or_default();
    Err(format!(
        "`{name}` cannot start: its entry's command has changed, and stored secrets go only to the command that they \
         were stored for. Undo the change, or give the server the new command. \
         In a terminal, run `toolbooth server edit {quoted} -- COMMAND`."
    ))
}

/// For a list of entries.
pub fn explain(servers: &Servers, marks: &Marks) -> String {
    let server = servers.catalogue.registry().server(&marks.server).ok();
    let is_in_file = server.as_ref().is_some_and(|server| servers.catalogue.vault.notice(&server.vault_key).is_some());
    match check(marks, server.as_deref()) {
        Err(cause) => cause,
        Ok(()) if is_in_file => {
            "Its secrets are stored in a file that only you can read, for want of a keychain.".into()
        }
        Ok(()) => "Its secrets are in the keychain.".into(),
    }
}

/// A value that was written over its mark takes the stored one's place. `of_entry` is what a client's entry brought to
/// this start; any other start goes by the value that all the entries have.
pub async fn renewed(
    servers: &Servers,
    server: &Server,
    mut secrets: Secrets,
    of_entry: Option<&Surroundings>,
) -> Result<Secrets, String> {
    let Some(clients) = clients(servers, None).ok().filter(|_| !secrets.env.is_empty()) else { return Ok(secrets) };
    let (name, id, given) = (server.name.clone(), server.id.clone(), of_entry.map(|own| own.environment.clone()));
    let newer = reading(&clients, move |clients| {
        let Some(moved) = clients.moved().remove(&name).filter(|moved| moved.server_id == id) else {
            return Ok(Vec::new());
        };
        let mut values = given.unwrap_or_else(|| clients.written_over(&name).into_iter().collect());
        values.retain(|(name, value)| moved.variables.contains(name) && value != MOVED);
        Ok(values)
    });
    secrets.env.extend(newer.await.map_err(|error| error.message)?);
    Ok(secrets)
}
