//! The servers, policies and grants in force. Each change is in the database before it is here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use toolbooth_api::{Error, Result};
use toolbooth_policy::Policy;
use toolbooth_store::{Catalogue, GrantRow};

use crate::active::Active;
use crate::builtin;
use crate::names::hint;
use crate::reserved::{ALL, BUILTIN};
use crate::server::Server;

pub struct Registry {
    /// By id. These can be launched or reached, which `builtin` cannot.
    pub servers: HashMap<String, Arc<Server>>,
    pub builtin: Arc<Server>,
    /// By id.
    pub policies: HashMap<String, Arc<Active>>,
    /// By server id, then client.
    pub grants: HashMap<String, BTreeMap<String, GrantRow>>,
    /// The team's, if there is one. A change of a tool that would lift one of its rules is withheld too.
    pub(crate) baseline: Option<Arc<Policy>>,
    /// The ids of the servers that still answer to a reserved name, by that name.
    namesakes: HashMap<&'static str, String>,
}

impl Registry {
    pub(crate) fn new(catalogue: Catalogue, namesakes: HashMap<&'static str, String>) -> Self {
        let mut registry = Self {
            servers: HashMap::new(),
            builtin: builtin::server().into(),
            policies: HashMap::new(),
            grants: HashMap::new(),
            baseline: None,
            namesakes,
        };
        for (row, content) in catalogue.policies {
            registry.policies.insert(row.id.clone(), Arc::new(Active::stored(row, content)));
        }
        for row in catalogue.servers {
            let notes = catalogue.notes.iter().filter(|(server, ..)| *server == row.id);
            let notes: HashMap<_, _> =
                notes.map(|(_, subject, content)| (subject.as_str(), content.as_str())).collect();
            registry.servers.insert(row.id.clone(), Arc::new(Server::new(row, &notes)));
        }
        catalogue.grants.into_iter().chain(builtin::grants()).for_each(|grant| registry.insert_grant(grant));
        registry
    }

    pub fn server(&self, name: &str) -> Result<Arc<Server>> {
        let was_called_so = |server: &Server| self.namesakes.get(name) == Some(&server.id);
        let found = self.servers.values().find(|server| server.name == name || was_called_so(server)).cloned();
        found.ok_or_else(|| {
            if name == BUILTIN.name {
                return Error::invalid("`@builtin` stands for your clients' own tools, so it has a policy and a history, but is not a server that can be started or changed.");
            }
            let known = hint(name, self.servers.values().map(|server| &server.name));
            Error::not_found(format!(
                "There is no server named `{name}`. {known}Add it first. In a terminal, run \
                 `toolbooth server add NAME -- COMMAND`."
            ))
        })
    }

    /// For what concerns calls and policies, and not a server's launch.
    pub fn server_or_builtin(&self, name: &str) -> Result<Arc<Server>> {
        if name == BUILTIN.name { Ok(self.builtin.clone()) } else { self.server(name) }
    }

    pub fn server_by_id(&self, id: &str) -> Option<&Arc<Server>> {
        self.servers.get(id).or((id == BUILTIN.id).then_some(&self.builtin))
    }

    pub fn with_builtin(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.servers.values().chain([&self.builtin])
    }

    /// The policy for every server. It is there from the start, and nothing removes it.
    pub fn all(&self) -> Arc<Active> {
        self.policies[ALL.id].clone()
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
        self.server_by_id(&server.id)?;
        let named = self.grant(&server.id, client).and_then(|grant| grant.policy.as_ref());
        self.policies.get(named.unwrap_or(&server.policy)).cloned()
    }

    /// The servers whose calls the policy may decide, its namesake first.
    pub fn servers_under(&self, policy_id: &str) -> Vec<Arc<Server>> {
        let named =
            |server: &Server| self.grants_of(&server.id).any(|grant| grant.policy.as_deref() == Some(policy_id));
        let mut servers: Vec<_> =
            self.with_builtin().filter(|server| server.policy == policy_id || named(server)).cloned().collect();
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
