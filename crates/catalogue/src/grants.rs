//! Giving and removing grants.

use toolbooth_api::{Error, Result};
use toolbooth_store::{GrantRow, now};

use crate::catalogue::{Catalogue, Turn};
use crate::names::check_name;
use crate::reserved::{ALL, BUILTIN};

impl Catalogue {
    pub async fn put_grant(&self, _: &Turn<'_>, grant: GrantRow) -> Result<()> {
        if grant.policy.as_deref() == Some(ALL.id) {
            return Err(Error::invalid("`@all` holds for every grant already, beside its own policy. Name another."));
        }
        if grant.policy.as_deref() == Some(BUILTIN.id) {
            return Err(Error::invalid("`@builtin` is the policy of clients' own tools. Name another."));
        }
        if grant.server == BUILTIN.id {
            let labels = toolbooth_hooks::Client::ALL.map(toolbooth_hooks::Client::label).join(", ");
            return Err(Error::invalid(format!("`{}` has no hooks. The clients that do are {labels}.", grant.client)));
        }
        self.store.put_grant(grant.clone()).await.map_err(Error::failed)?;
        self.registry().insert_grant(grant);
        self.rules_changed();
        Ok(())
    }

    pub async fn remove_grant(&self, _: &Turn<'_>, server_id: &str, client: &str) -> Result<()> {
        self.store.remove_grant(server_id.into(), client.into()).await.map_err(Error::failed)?;
        self.registry().grants.get_mut(server_id).map(|grants| grants.remove(client));
        self.rules_changed();
        Ok(())
    }

    /// Gives the client a grant without a token, unless it has one.
    pub async fn ensure_grant(&self, turn: &Turn<'_>, server_id: &str, client: &str) -> Result<()> {
        check_name("client", client)?;
        if self.registry().grant(server_id, client).is_some() {
            return Ok(());
        }
        let grant = GrantRow {
            server: server_id.into(),
            client: client.into(),
            policy: None,
            token_hash: None,
            created: now(),
        };
        self.put_grant(turn, grant).await
    }
}
