//! Many changes to servers, policies and settings that take effect together or not at all, as an import's do.
//!
//! Each policy is written to a file of a new name, which nothing uses until the one transaction does. So a crash leaves
//! the old state or the new, and no file of the user's is overwritten.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use toolbooth_api::{Error, Result};
use toolbooth_core::{Topic, lock, random_id};
use toolbooth_policy::{Dialect, Parsed};
use toolbooth_risk::{Category, Preset};
use toolbooth_store::{Changes, GrantRow, Launch, NewRevision, PolicyRow, ServerRow, now};

use crate::active::Active;
use crate::catalogue::{Catalogue, PolicyTurn, Turn};
use crate::disk::WRITING;
use crate::policies::write_file;
use crate::server::Server;
use crate::server::profile::{DISABLED, OVERRULED, PRESET, SANDBOX};

/// All of it has been checked. What it does not name stays as it is.
#[derive(Default)]
pub struct Wanted {
    /// By name.
    pub policies: Vec<(String, Parsed)>,
    pub servers: Vec<WantedServer>,
    pub settings: Vec<(String, String)>,
}

pub struct WantedServer {
    pub name: String,
    /// Absent leaves an existing server its own. A new one comes with no stored secrets.
    pub launch: Option<Launch>,
    /// For a new server whose policy only stands in for this preset.
    pub awaits: Option<Preset>,
    pub disabled: bool,
    /// Its profile, as JSON text.
    pub sandbox: Option<String>,
    pub categories: BTreeMap<String, Category>,
    /// The names of clients' own policies, by client.
    pub grants: BTreeMap<String, String>,
}

impl Server {
    /// The user's own, by tool.
    pub fn categories(&self) -> BTreeMap<String, Category> {
        lock(&self.profile.overruled).clone()
    }
}

impl Catalogue {
    /// The caller holds the turn of each policy that is named.
    pub async fn change_together(&self, _: &[PolicyTurn], _: &Turn<'_>, wanted: Wanted) -> Result<()> {
        if self.unstored.try_lock().is_ok_and(|unstored| !unstored.is_empty()) {
            return Err(Error::failed("The database could not be written at the start. Restart the gateway first."));
        }
        let policies: Vec<_> = wanted.policies.into_iter().map(|(name, parsed)| self.next(name, parsed)).collect();
        let mut changes = Changes { settings: wanted.settings.clone(), ..Changes::default() };
        changes.revisions.extend(policies.iter().map(|active| NewRevision {
            policy: active.row.clone(),
            source: "import",
            summary: "as in the imported file".into(),
            content: active.content.clone(),
        }));
        let servers = wanted.servers.iter().map(|server| self.stage(server, &policies, &mut changes));
        let (servers, grants) = (servers.collect::<Result<Vec<_>>>()?, changes.grants.clone());

        let store = async {
            for active in &policies {
                let (path, content) = (self.policy_path(&active.row), active.content.clone());
                let written = self.disk.run(&path, WRITING, move |path| write_file(path, &content)).await;
                written.map_err(|error| format!("{} cannot be written: {error}.", path.display()))?;
            }
            self.store.change_together(changes).await.map_err(|error| error.to_string())
        };
        if let Err(cause) = store.await {
            for active in &policies {
                let _ = self.disk.run(&self.policy_path(&active.row), WRITING, |path| std::fs::remove_file(path)).await;
            }
            return Err(Error::failed(format!("{cause} Nothing was changed.")));
        }

        let replaced: Vec<_> = {
            let mut registry = self.registry();
            for (server, wanted) in servers.into_iter().zip(wanted.servers) {
                server.profile.disabled.store(wanted.disabled, SeqCst);
                *lock(&server.profile.sandbox) = wanted.sandbox;
                *lock(&server.profile.overruled) = wanted.categories;
                registry.servers.insert(server.id.clone(), server);
            }
            grants.into_iter().for_each(|grant| registry.insert_grant(grant));
            policies.into_iter().filter_map(|new| registry.policies.insert(new.row.id.clone(), new.into())).collect()
        };
        wanted.settings.into_iter().for_each(|(key, value)| self.settings.set(&key, Some(value)));
        self.rules_changed();
        [Topic::Clients, Topic::Approvals].into_iter().for_each(|topic| self.feed.changed(topic));
        for old in replaced {
            lock(&self.unsettled).remove(&old.row.id);
            // It may hold an edit that is not in force.
            let set_aside = |path: &std::path::Path| std::fs::rename(path, path.with_added_extension("replaced"));
            let _ = self.disk.run(&self.policy_path(&old.row), WRITING, set_aside).await;
        }
        Ok(())
    }

    /// The next revision of the policy with this name, or its first.
    fn next(&self, name: String, parsed: Parsed) -> Active {
        let old = self.registry().policy(&name).ok();
        let (id, revision) = old.map_or_else(|| (random_id(8), 1), |old| (old.row.id.clone(), old.row.revision + 1));
        let stem = if revision == 1 { id.clone() } else { format!("{id}.{revision}") };
        let file = format!("{stem}.{}", if parsed.dialect == Dialect::Json { "json" } else { "yaml" });
        Active::new(PolicyRow { id, name, file, revision }, parsed.text.clone().into(), parsed)
    }

    /// Adds the server's rows to `changes`, and returns it with its new launch.
    fn stage(&self, wanted: &WantedServer, policies: &[Active], changes: &mut Changes) -> Result<Arc<Server>> {
        let policy_id = |name: &str| match policies.iter().find(|new| new.row.name == name) {
            Some(new) => Ok(new.row.id.clone()),
            None => self.registry().policy(name).map(|old| old.row.id.clone()),
        };
        let mut notes = vec![
            (DISABLED, wanted.disabled.to_string()),
            (SANDBOX, wanted.sandbox.clone().unwrap_or_else(|| "null".into())),
            (OVERRULED, serde_json::to_string(&wanted.categories).map_err(Error::failed)?),
        ];
        let old = self.registry().server(&wanted.name);
        let server = match (old, wanted.launch.clone()) {
            (old, None) => old?,
            (Ok(old), Some(launch)) => {
                changes.former.extend(self.former(&old, Vec::new())?);
                Arc::new(old.with_launch(launch))
            }
            (Err(_), Some(launch)) => {
                let preset = wanted.awaits.map(|preset| serde_json::to_string(&preset));
                notes.extend(preset.transpose().map_err(Error::failed)?.map(|preset| (PRESET, preset)));
                let (id, name, policy) = (Self::new_server_id(), wanted.name.clone(), policy_id(&wanted.name)?);
                let notes: HashMap<_, _> = notes.iter().map(|(subject, note)| (*subject, note.as_str())).collect();
                Arc::new(Server::new(ServerRow { id, name, policy, launch, created: now() }, &notes))
            }
        };
        changes.servers.push(ServerRow::clone(&server));
        changes.notes.extend(notes.into_iter().map(|(subject, note)| (server.id.clone(), subject, note)));
        for (client, policy) in &wanted.grants {
            let old = self.registry().grant(&server.id, client).cloned();
            let (token_hash, created) = old.map_or((None, now()), |old| (old.token_hash, old.created));
            let (server, client, policy) = (server.id.clone(), client.clone(), Some(policy_id(policy)?));
            changes.grants.push(GrantRow { server, client, policy, token_hash, created });
        }
        Ok(server)
    }
}
