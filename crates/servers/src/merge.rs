//! Makes one server of two, and points the first one's entries at the second.

use std::sync::Arc;

use toolbooth_api::{Error, FileChange, MergeServers, Result};
use toolbooth_clients::ServerChange;
use toolbooth_store::{GrantRow, Launch};

use crate::clients::files::clients;
use crate::clients::{commands_of, with_entries};
use crate::state::Servers;

pub async fn merge(servers: &Arc<Servers>, MergeServers { from, into }: MergeServers) -> Result<Vec<FileChange>> {
    let (source, target, grants) = {
        let registry = servers.catalogue.registry();
        let source = registry.server(&from)?;
        let grants: Vec<GrantRow> = registry.grants_of(&source.id).cloned().collect();
        (source, registry.server(&into)?, grants)
    };
    let loses_its_policy = |grant: &GrantRow| {
        let registry = servers.catalogue.registry();
        let kept = registry.grant(&target.id, &grant.client).map(|kept| kept.policy.as_ref().unwrap_or(&target.policy));
        grant.policy.as_ref().zip(kept).is_some_and(|(own, kept)| own != kept)
    };
    let has_moved_secrets =
        clients(servers, None)?.moved().get(&from).is_some_and(|moved| moved.server_id == source.id && !moved.returned);
    let obstacle = match (&source.launch, &target.launch) {
        _ if source.id == target.id => Some("they are one server already"),
        (Launch::Remote { .. }, _) | (_, Launch::Remote { .. }) => {
            Some("a remote server's entries have no command of their own. Give both the same policy instead")
        }
        (Launch::Local { env, .. }, _) if !env.is_empty() => {
            Some("its stored variables would be lost. Merge the other way round")
        }
        _ if has_moved_secrets => Some("its entries need its stored secrets. Restore them first"),
        _ if grants.iter().any(|grant| grant.token_hash.is_some()) => {
            Some("its tokens would stop working. Revoke them first")
        }
        _ if source.is_disabled() && !target.is_disabled() => Some("its calls would run again. Enable it first"),
        _ if grants.iter().any(loses_its_policy) => {
            Some("a client would lose the policy of its grant. Revoke one of its two grants first")
        }
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        return Err(Error::invalid(format!("`{from}` cannot be merged into `{into}`: {obstacle}.")));
    }
    let commands = commands_of(servers, &source).await;
    let commit = async {
        let turn = servers.catalogue.turn().await;
        servers.catalogue.check_current(&turn, &target)?;
        let new =
            grants.into_iter().filter(|grant| servers.catalogue.registry().grant(&target.id, &grant.client).is_none());
        let moved = new.map(|grant| {
            let policy = grant.policy.clone().filter(|policy| *policy != source.policy && *policy != target.policy);
            GrantRow { server: target.id.clone(), policy, ..grant }
        });
        let moved = moved.collect();
        servers.catalogue.unregister(&turn, &source, commands, moved).await
    };
    let ((), changes) = with_entries(servers, &source, Some(ServerChange::MergeInto(into)), commit).await?;
    // What cannot be removed now is removed at the next start.
    let _ = servers.catalogue.vault.remove(&source.vault_key).await;
    Ok(changes)
}
