//! Registering, replacing and removing a server. Each is one transaction, so a crash leaves the old state or the new.
//!
//! What lies outside the database is written first, under a name that nothing uses until the transaction does.

use std::collections::HashMap;
use std::sync::Arc;

use toolbooth_api::{Error, ErrorCode, Event, Result, Topic};
use toolbooth_core::random_id;
use toolbooth_core::visible;
use toolbooth_risk::Preset;
use toolbooth_store::{GrantRow, Launch, NewRevision, NewServer, PolicyRow, ServerRow, now};

use crate::active::Active;
use crate::catalogue::{Catalogue, Turn};
use crate::disk::WRITING;
use crate::names::{LONGEST_NAME, check_name};
use crate::policies::write_file;
use crate::server::Server;

impl Catalogue {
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

    /// Registers a server that a client has launched, with nobody at hand to be told how.
    pub async fn register(&self, turn: &Turn<'_>, id: String, name: &str, launch: Launch) -> Result<Arc<Server>> {
        let server = self.register_on(turn, id, name, launch, self.settings.preset()).await?;
        if let Some(body) = server.inherited.origin() {
            tracing::info!("`{name}` was registered. {body}");
            self.feed.publish(&Event::Notice { title: format!("{:.80} was added", visible(name)), body });
        }
        Ok(server)
    }

    /// Registers a server without starting it. It always gets a policy of its own, which bears its name.
    pub async fn register_on(
        &self,
        _: &Turn<'_>,
        id: String,
        name: &str,
        launch: Launch,
        preset: Preset,
    ) -> Result<Arc<Server>> {
        self.check_free(name)?;
        let namesake = self.renamed_namesake(name);
        let its_rules = namesake.as_ref().map(|active| (active.row.name.as_str(), active.text.as_str()));
        let inherited = self.inheritance(&launch, preset, its_rules).await?;
        let (content, notes) = self.placeholder(preset, &inherited).await?;

        let policy_id = random_id(8);
        let policy = PolicyRow { file: format!("{policy_id}.json"), id: policy_id, name: name.into(), revision: 1 };
        let path = self.policy_path(&policy);
        let text = content.clone();
        self.disk.run(&path, WRITING, move |path| write_file(path, &text)).await.map_err(|error| {
            Error::failed(format!("{} cannot be written: {error}. Nothing was changed.", path.display()))
        })?;
        let row = ServerRow { id, name: name.into(), policy: policy.id.clone(), launch, created: now() };
        let summary = "a placeholder, until the tools are known".into();
        let stored = self.store.add_server(NewServer {
            row: row.clone(),
            revision: NewRevision { policy: policy.clone(), source: "first", summary, content: content.clone() },
            notes: notes.clone(),
            renamed: namesake.as_ref().map(|active| active.row.clone()),
        });
        if let Err(error) = stored.await {
            let _ = self.disk.run(&path, WRITING, |path| std::fs::remove_file(path)).await;
            return Err(Error::failed(error));
        }

        let notes: HashMap<_, _> = notes.iter().map(|(subject, content)| (*subject, content.as_str())).collect();
        let server = Arc::new(Server::new(row, &notes));
        let policies = namesake.into_iter().chain([Active::stored(policy, content)]);
        {
            let mut registry = self.registry();
            registry.policies.extend(policies.map(|active| (active.row.id.clone(), Arc::new(active))));
            registry.servers.insert(server.id.clone(), server.clone());
        }
        self.servers_changed();
        Ok(server)
    }

    /// The policy that bears this name, under a free one. Grants know it by its id, so it goes on governing them.
    fn renamed_namesake(&self, name: &str) -> Option<Active> {
        let registry = self.registry();
        let active = registry.policy(name).ok()?;
        let stem = format!("{}-earlier", &name[..name.floor_char_boundary(LONGEST_NAME - 20)]);
        let mut names = std::iter::once(stem.clone()).chain((2_u32..).map(|number| format!("{stem}-{number}")));
        let name = names.find(|name| registry.policy(name).is_err())?;
        Some(Active::stored(PolicyRow { name, ..active.row.clone() }, active.content.clone()))
    }

    /// Fails if the server has been edited or removed since it was looked at.
    pub fn check_current(&self, _: &Turn<'_>, server: &Arc<Server>) -> Result<()> {
        match Arc::ptr_eq(server, &self.registry().server(&server.name)?) {
            true => Ok(()),
            false => Err(Error::new(ErrorCode::Conflict, "The server was edited meanwhile. Look at it again.")),
        }
    }

    /// The launch's secrets must be stored already.
    pub async fn replace_launch(&self, turn: &Turn<'_>, old: &Arc<Server>, launch: Launch) -> Result<Arc<Server>> {
        self.check_current(turn, old)?;
        self.store.set_launch(old.id.clone(), &launch, self.former(old, Vec::new())?).await.map_err(Error::failed)?;
        let server = Arc::new(old.with_launch(launch));
        self.registry().servers.insert(server.id.clone(), server.clone());
        self.servers_changed();
        Ok(server)
    }

    /// Its policy goes with it, unless another server's grant names that. `commands` are those that its entries ran,
    /// and `grants` are given to other servers in the same step. Its secrets are the caller's to remove.
    pub async fn unregister(
        &self,
        turn: &Turn<'_>,
        server: &Arc<Server>,
        commands: Vec<Vec<String>>,
        grants: Vec<GrantRow>,
    ) -> Result<()> {
        self.check_current(turn, server)?;
        let shared = self.registry().servers_under(&server.policy).len() > 1;
        let policy_id = (!shared).then(|| server.policy.clone());
        let former = self.former(server, commands)?;
        let removed = self.store.remove_server(server.id.clone(), policy_id.clone(), former, grants.clone());
        removed.await.map_err(Error::failed)?;
        let policy = {
            let mut registry = self.registry();
            registry.servers.remove(&server.id);
            registry.grants.remove(&server.id);
            grants.into_iter().for_each(|grant| registry.insert_grant(grant));
            policy_id.and_then(|id| registry.policies.remove(&id))
        };
        if let Some(policy) = policy {
            // The user may have written the file, so it is kept aside.
            let path = self.policy_path(&policy.row);
            let _ =
                tokio::task::spawn_blocking(move || std::fs::rename(&path, path.with_added_extension("removed"))).await;
        }
        self.servers_changed();
        Ok(())
    }

    /// Loads the secrets that need no prompt, and removes those that a change left behind when a crash cut it short.
    /// The keychain may be slow, so that part is returned for the caller to wait for, or not.
    pub async fn recover(&self) -> impl Future<Output = ()> + use<> {
        let current: Vec<_> = self.registry().servers.values().map(|server| server.vault_key.clone()).collect();
        // Secrets of an unknown server stay: its database may only have been moved.
        let mut known = self.store.former_server_ids().await.unwrap_or_default();
        known.extend(self.registry().servers.keys().cloned());
        let is_stale =
            |key: &String| !current.contains(key) && known.iter().any(|id| key.split('.').next() == Some(id));
        let stale = self.vault.keys().into_iter().filter(is_stale).collect();
        let vault = self.vault.clone();
        async move {
            vault.learn(current).await;
            vault.discard(stale).await;
        }
    }

    fn servers_changed(&self) {
        self.rules_changed();
        self.feed.changed(Topic::Clients);
    }
}
