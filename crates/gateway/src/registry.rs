//! The servers, policies and grants in force. Each change is in the database before it is here.

mod changes;
mod inherit;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, MutexGuard};

use toolbooth_api::{Error, ErrorCode, Result, Topic};
use toolbooth_mcp::{lock, random_id};
use toolbooth_store::{Catalogue, GrantRow, now};

pub use inherit::Inherited;

use crate::Gateway;
use crate::policies::Active;
use crate::server::Server;

const LONGEST_NAME: usize = 512;

pub struct Registry {
    /// By id.
    pub servers: HashMap<String, Arc<Server>>,
    /// By id.
    pub policies: HashMap<String, Arc<Active>>,
    /// By server id, then client.
    pub grants: HashMap<String, BTreeMap<String, GrantRow>>,
}

impl Registry {
    pub fn new(catalogue: Catalogue) -> Self {
        let mut registry = Self { servers: HashMap::new(), policies: HashMap::new(), grants: HashMap::new() };
        for (row, content) in catalogue.policies {
            registry.policies.insert(row.id.clone(), Arc::new(Active::stored(row, content)));
        }
        for row in catalogue.servers {
            let notes = catalogue.notes.iter().filter(|(server, ..)| *server == row.id);
            let notes: HashMap<_, _> =
                notes.map(|(_, subject, content)| (subject.as_str(), content.as_str())).collect();
            registry.servers.insert(row.id.clone(), Arc::new(Server::new(row, &notes)));
        }
        catalogue.grants.into_iter().for_each(|grant| registry.insert_grant(grant));
        registry
    }

    pub fn server(&self, name: &str) -> Result<Arc<Server>> {
        let found = self.servers.values().find(|server| server.name == name).cloned();
        found.ok_or_else(|| {
            let known = hint(name, self.servers.values().map(|server| &server.name));
            Error::not_found(format!(
                "There is no server named `{name}`. {known}Add it first. In a terminal, run \
                 `toolbooth server add NAME -- COMMAND`."
            ))
        })
    }

    pub fn policy(&self, name: &str) -> Result<Arc<Active>> {
        let found = self.policies.values().find(|policy| policy.row.name == name).cloned();
        found.ok_or_else(|| {
            let known = hint(name, self.policies.values().map(|policy| &policy.row.name));
            Error::not_found(format!(
                "There is no policy named `{name}`. {known}A server's policy bears the server's name."
            ))
        })
    }

    /// The policy that governs this client's calls. Nothing, once the server has been removed.
    pub fn policy_for(&self, server: &Server, client: &str) -> Option<Arc<Active>> {
        self.servers.get(&server.id)?;
        let named = self.grant(&server.id, client).and_then(|grant| grant.policy.as_ref());
        self.policies.get(named.unwrap_or(&server.policy)).cloned()
    }

    /// The servers whose calls the policy may decide, its namesake first.
    pub fn servers_under(&self, policy_id: &str) -> Vec<Arc<Server>> {
        let named =
            |server: &Server| self.grants_of(&server.id).any(|grant| grant.policy.as_deref() == Some(policy_id));
        let mut servers: Vec<_> =
            self.servers.values().filter(|server| server.policy == policy_id || named(server)).cloned().collect();
        servers.sort_by_key(|server| server.policy != policy_id);
        servers
    }

    pub fn grant(&self, server_id: &str, client: &str) -> Option<&GrantRow> {
        self.grants.get(server_id)?.get(client)
    }

    pub fn grants_of(&self, server_id: &str) -> impl Iterator<Item = &GrantRow> {
        self.grants.get(server_id).into_iter().flat_map(BTreeMap::values)
    }

    fn insert_grant(&mut self, grant: GrantRow) {
        self.grants.entry(grant.server.clone()).or_default().insert(grant.client.clone(), grant);
    }
}

/// The name among `known` that `name` is most likely a slip for.
pub fn near<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let distance = |other: &String| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
    let close = |other: &&String| other.len().abs_diff(name.len()) <= 8 && distance(other) <= (name.len() / 4).min(2);
    known.filter(close).min_by_key(|other| distance(other))
}

fn hint<'a>(name: &str, known: impl Iterator<Item = &'a String> + Clone) -> String {
    let mut names: Vec<_> = known.clone().map(|name| format!("`{name}`")).collect();
    names.sort();
    match near(name, known) {
        Some(near) => format!("Did you mean `{near}`? "),
        None if names.is_empty() || names.len() > 12 => String::new(),
        None => format!("Known: {}. ", names.join(", ")),
    }
}

/// Any text will do for a name, since none ever becomes a path or a query.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains('\0') {
        return Err(Error::invalid(format!("A {what}'s name must be text of 1 to {LONGEST_NAME} bytes.")));
    }
    Ok(())
}

/// Proof that it is the holder's turn to change servers, policies and grants.
pub struct Turn<'a> {
    pub _guard: tokio::sync::MutexGuard<'a, ()>,
    /// The lock lets its holder loosen a policy.
    pub trusted: bool,
}

impl Gateway {
    pub fn registry(&self) -> MutexGuard<'_, Registry> {
        lock(&self.registry)
    }

    pub async fn turn(&self) -> Turn<'_> {
        Turn { _guard: self.changing.lock().await, trusted: !self.is_locked() }
    }

    pub fn check_free(&self, name: &str) -> Result<()> {
        check_name("server", name)?;
        if self.registry().server(name).is_ok() {
            let message =
                format!("A server named `{name}` already exists. Choose another name, or remove that one first.");
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        Ok(())
    }

    pub fn new_server_id() -> String {
        random_id(8)
    }

    pub async fn put_grant(&self, _: &Turn<'_>, grant: GrantRow) -> Result<()> {
        self.store.put_grant(grant.clone()).await.map_err(Error::failed)?;
        self.registry().insert_grant(grant);
        self.grants_changed();
        Ok(())
    }

    pub async fn remove_grant(&self, _: &Turn<'_>, server_id: &str, client: &str) -> Result<()> {
        self.store.remove_grant(server_id.into(), client.into()).await.map_err(Error::failed)?;
        self.registry().grants.get_mut(server_id).map(|grants| grants.remove(client));
        self.grants_changed();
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

    fn grants_changed(&self) {
        self.announce_tool_changes();
        self.events.changed(Topic::Servers);
    }
}
