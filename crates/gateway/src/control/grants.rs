//! The control methods that give out, replace and take back tokens.

use toolbooth_api::{AddGrant, Error, ErrorCode, Grant, ListGrants, Result, RevokeGrant, RotateGrant, Token};
use toolbooth_catalogue::{Turn, check_name};
use toolbooth_core::random_id;
use toolbooth_mcp::proxy::{PATH, hash_token};
use toolbooth_store::{GrantRow, now};

use crate::Gateway;
use crate::control::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(add);
    routes.add(rotate);
    routes.add(revoke);
}

fn url(gateway: &Gateway, server_id: &str) -> String {
    format!("http://127.0.0.1:{}{PATH}{server_id}", gateway.proxy.number())
}

async fn list(gateway: Context, ListGrants { server }: ListGrants) -> Result<Vec<Grant>> {
    let registry = gateway.catalogue.registry();
    let mut servers = match server {
        Some(name) => vec![registry.server(&name)?],
        None => registry.servers.values().cloned().collect(),
    };
    servers.sort_by_cached_key(|server| server.name.to_lowercase());
    let grants = servers.iter().flat_map(|server| registry.grants_of(&server.id).map(move |grant| (server, grant)));
    let described = grants.map(|(server, grant)| Grant {
        server: server.name.clone(),
        client: grant.client.clone(),
        policy: registry.policy_for(server, &grant.client).map(|active| active.row.name.clone()).unwrap_or_default(),
        observes: registry.policy_for(server, &grant.client).is_some_and(|active| active.policy.observes()),
        created: grant.created,
        url: grant.token_hash.as_ref().map(|_| url(&gateway, &server.id)),
    });
    Ok(described.collect())
}

async fn add(gateway: Context, AddGrant { server, client, policy }: AddGrant) -> Result<Token> {
    check_name("client", &client)?;
    let turn = gateway.catalogue.turn().await;
    let server = gateway.catalogue.registry().server(&server)?;
    let named = policy.map(|name| gateway.catalogue.registry().policy(&name)).transpose()?;
    let existing = gateway.catalogue.registry().grant(&server.id, &client).cloned();
    let fresh = GrantRow { server: server.id.clone(), client, policy: None, token_hash: None, created: now() };
    let mut grant = existing.unwrap_or(fresh);
    if grant.token_hash.is_some() {
        let message = format!(
            "`{}` already has a token for `{}`. Rotate it, or revoke the grant to change its policy. In a terminal, \
             `toolbooth grant rotate` replaces it.",
            grant.client, server.name
        );
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    if let Some(named) = named {
        grant.policy = Some(named.row.id.clone()).filter(|id| *id != server.policy);
    }
    issue(&gateway, &turn, grant).await
}

async fn rotate(gateway: Context, RotateGrant { server, client }: RotateGrant) -> Result<Token> {
    let turn = gateway.catalogue.turn().await;
    issue(&gateway, &turn, find(&gateway, &server, &client)?).await
}

async fn revoke(gateway: Context, RevokeGrant { server, client }: RevokeGrant) -> Result<()> {
    let turn = gateway.catalogue.turn().await;
    let grant = find(&gateway, &server, &client)?;
    gateway.catalogue.remove_grant(&turn, &grant.server, &client).await?;
    grant.token_hash.iter().for_each(|old| gateway.proxy.http.end_sessions(old));
    Ok(())
}

fn find(gateway: &Gateway, server: &str, client: &str) -> Result<GrantRow> {
    let registry = gateway.catalogue.registry();
    registry.grant(&registry.server(server)?.id, client).cloned().ok_or_else(|| {
        Error::not_found(format!(
            "`{client}` has no grant for `{server}`. In a terminal, `toolbooth grant list` shows those that do."
        ))
    })
}

async fn issue(gateway: &Gateway, turn: &Turn<'_>, mut grant: GrantRow) -> Result<Token> {
    let issued = Token { url: url(gateway, &grant.server), token: format!("tbg_{}", random_id(32)) };
    let old = grant.token_hash.replace(hash_token(&issued.token));
    gateway.catalogue.put_grant(turn, grant).await?;
    old.iter().for_each(|old| gateway.proxy.http.end_sessions(old));
    Ok(issued)
}
