//! The servers, policies and grants in force. Each change is in the database before it is here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use toolbooth_api::{Error, Result};
use toolbooth_store::{Catalogue, GrantRow};

use crate::active::Active;
use crate::all;
use crate::names::hint;
use crate::server::Server;

pub struct Registry {
    /// By id.
    pub servers: HashMap<String, Arc<Server>>,
    /// By id.
    pub policies: HashMap<String, Arc<Active>>,
    /// By server id, then client.
    pub grants: HashMap<String, BTreeMap<String, GrantRow>>,
    /// The id of the server that still answers to `@all`.
    former_all: Option<String>,
}

impl Registry {
    pub(crate) fn new(catalogue: Catalogue, former_all: Option<String>) -> Self {
        let mut registry =
            Self { servers: HashMap::new(), policies: HashMap::new(), grants: HashMap::new(), former_all };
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
        let was_called_so = |server: &Server| name == all::NAME && self.former_all.as_ref() == Some(&server.id);
        let found = self.servers.values().find(|server| server.name == name || was_called_so(server)).cloned();
        found.ok_or_else(|| {
            let known = hint(name, self.servers.values().map(|server| &server.name));
            Error::not_found(format!(
                "There is no server named `{name}`. {known}Add it first. In a terminal, run \
                 `toolbooth server add NAME -- COMMAND`."
            ))
        })
    }

    /// The policy for every server. It is there from the start, and nothing removes it.
    pub fn all(&self) -> Arc<Active> {
        self.policies[all::ID].clone()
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

    pub(crate) fn insert_grant(&mut self, grant: GrantRow) {
        self.grants.entry(grant.server.clone()).or_default().insert(grant.client.clone(), grant);
    }
}
