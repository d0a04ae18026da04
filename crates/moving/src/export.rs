//! Writes the servers, policies and settings in force as a file's text, without secrets.

use std::collections::HashMap;

use toolbooth_api::{Error, ExportedSetup, Result};
use toolbooth_catalogue::Catalogue;
use toolbooth_policy::{loosenings, parse};
use toolbooth_risk::secrets::Secrets;

use crate::setup::{FORMAT, Policy, Server, Setup};

/// `entry_variables` are by server id. The policies that are named in `as_written` are not searched for secrets.
pub async fn export(
    catalogue: &Catalogue,
    mut entry_variables: HashMap<String, Vec<String>>,
    as_written: Vec<String>,
) -> Result<ExportedSetup> {
    // This also has every stored secret known, wherever else it may have been written.
    let mut signed_in = Vec::new();
    for key in catalogue.vault.keys() {
        let secrets = catalogue.vault.get_unless_lost(&key).await.map_err(Error::failed)?;
        signed_in.extend(secrets.login.map(|_| key));
    }
    let turn = catalogue.turn().await;
    let mut registered: Vec<_> = catalogue.registry().servers.values().cloned().collect();
    let mut policies: Vec<_> = catalogue.registry().policies.values().cloned().collect();
    registered.sort_by(|one, other| one.name.cmp(&other.name));
    policies.sort_by(|one, other| one.row.name.cmp(&other.row.name));
    policies.retain(|active| Policy::is_carried(&active.row.name));
    let mut servers = Vec::new();
    for server in registered {
        servers.push(Server {
            entry_variables: entry_variables.remove(&server.id).unwrap_or_default(),
            sign_in: signed_in.contains(&server.vault_key),
            ..Server::of(catalogue, &server).map_err(Error::failed)?
        });
    }
    let chosen = catalogue.settings.list().into_iter().filter(|setting| setting.chosen);
    let settings = chosen.map(|setting| (setting.key, setting.value.to_string())).collect();
    drop(turn);

    let secrets = catalogue.vault.known();
    let writing = move || {
        let home = std::env::home_dir().map(|home| home.display().to_string());
        let mut setup = Setup { toolbooth: FORMAT, home, settings, servers, policies: Vec::new() };
        let mut notes = Vec::new();
        for active in policies {
            let name = &active.row.name;
            let text = match as_written.contains(name) {
                true => active.text.clone(),
                false => without_secrets(name, &active.text, &secrets)?,
            };
            notes.extend((text != active.text).then(|| format!("A secret was left out of the policy `{name}`.")));
            setup.policies.push(Policy::new(name, &text));
        }
        let text = serde_json::to_string_pretty(&setup).map_err(Error::failed)? + "\n";
        Ok(ExportedSetup { text, servers: setup.servers.len(), policies: setup.policies.len(), notes })
    };
    tokio::task::spawn_blocking(writing).await.map_err(Error::failed)?
}

/// A secret can be left out of a comment or a message. Without one that a rule compares with, it is another policy.
fn without_secrets(name: &str, text: &str, secrets: &Secrets) -> Result<String> {
    let redacted = secrets.redact(text);
    let decides_alike = |other: &str| match (parse(text.as_bytes()), parse(other.as_bytes())) {
        (Ok(old), Ok(new)) => loosenings(&old, &new).is_empty() && loosenings(&new, &old).is_empty(),
        _ => false,
    };
    if redacted == text || decides_alike(&redacted) {
        return Ok(redacted.into());
    }
    let changed = text.lines().zip(1..).filter(|(line, _)| !redacted.contains(line));
    let lines: Vec<_> = changed.take(10).map(|(_, number)| number.to_string()).collect();
    Err(Error::invalid(format!(
        "A rule of the policy `{name}` seems to hold a secret (line {}), so nothing was exported. Take it out, or if \
         it is none, add `--as-written {}`.",
        lines.join(", "),
        shlex::try_quote(name).unwrap_or_default()
    )))
}
