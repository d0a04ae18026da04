//! Passes: remembered answers, narrow and expiring. They are looked at only for a call that would ask, so none can
//! override a denial or a limit.

use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbooth_api::{self as api, Error, Result, Topic};
use toolbooth_catalogue::Tool;
use toolbooth_mcp::checkpoint::Ask;
use toolbooth_mcp::{json, lock};
use toolbooth_policy::{Call, Counters, Decision, Facts, Owners, Place, Policy, Stage};

use super::Cause;
use crate::Gateway;
use crate::checkpoint::{Connection, home, resolve};

const NOTE: &str = "passes";
const MAX_PASSES: usize = 1000;

#[derive(Default)]
pub struct Passes(Mutex<Vec<Arc<Pass>>>);

/// This is a stored format: a new field needs a default.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub id: String,
    pub allow: bool,
    /// For the agent, with a no.
    pub note: Option<String>,
    pub server_id: String,
    pub client: String,
    /// When its grant was made. A grant that is revoked and added again is another one.
    pub granted: Option<i64>,
    pub project: Option<String>,
    pub method: String,
    pub tool: String,
    /// Of the tool's definition.
    pub fingerprint: Option<String>,
    /// The keys of the causes that it answers. Absent is any that is a rule of the policy's.
    pub causes: Option<Vec<String>>,
    pub scope: Scope,
    pub label: String,
    pub connection: Option<String>,
    /// It serves one call, and is not stored: a restart must not bring back one that was used.
    pub once: bool,
    /// On the store's clock.
    pub expires: i64,
    #[serde(skip)]
    pub compiled: OnceLock<Option<Policy>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The digest of the arguments.
    Exact(String),
    /// A list of policy conditions.
    Conditions(Value),
    Any,
}

impl Scope {
    pub fn exact(ask: &Ask) -> Self {
        Self::Exact(json::digest(ask.arguments.get()).to_string())
    }
}

/// A policy that allows a call to the tool `call` only if it meets the conditions, so that a scope means exactly
/// what the same conditions mean in a rule.
pub fn compile(conditions: &Value) -> Result<Policy> {
    let policy =
        json!({"version": "1", "default": "deny", "tools": {"call": {"require": [{"conditions": conditions}]}}});
    let parsed = toolbooth_policy::parse(policy.to_string().as_bytes());
    parsed.map(|parsed| parsed.policy).map_err(|rejected| {
        let mistakes = rejected
            .diagnostics
            .iter()
            .map(|mistake| format!("{}; {}", mistake.message, mistake.help.as_deref().unwrap_or_default()));
        Error::invalid(format!("The conditions have a mistake: {}", mistakes.collect::<Vec<_>>().join("\n")))
    })
}

impl Pass {
    fn answers(&self, cause: &Cause) -> bool {
        self.causes.as_ref().map_or(!cause.is_guards(), |keys| keys.contains(&cause.key))
    }

    async fn covers(&self, connection: &Connection, ask: &Ask) -> bool {
        let policy = match &self.scope {
            Scope::Any => return true,
            Scope::Exact(digest) => return *digest == json::digest(ask.arguments.get()).to_string(),
            Scope::Conditions(conditions) => self.compiled.get_or_init(|| compile(conditions).ok()),
        };
        let (Some(policy), project) = (policy, connection.project()) else { return false };
        let place = Place { project: &project, home: home() };
        let wanted = policy.paths(&Call::new("call", ask.arguments.get()), place);
        let resolved = resolve(wanted, Some(&connection.server.launch)).await;
        let (owners, counters) = (Owners { session: "", grant: "", policy: "", server: "" }, Counters::default());
        let facts = Facts {
            now: 0,
            owners,
            counters: &counters,
            place,
            resolved: &resolved,
            findings: &[],
            stage: Stage::First,
        };
        matches!(policy.decide(&Call::new("call", ask.arguments.get()), &facts), Decision::Allow { .. })
    }
}

impl Passes {
    /// From the servers' notes. One that cannot be read is forgotten, which only means asking again.
    pub fn new(notes: &[(String, String, String)]) -> Self {
        let stored = notes.iter().filter(|(_, subject, _)| subject == NOTE);
        Self(Mutex::new(
            stored.filter_map(|(.., content)| serde_json::from_str::<Vec<Arc<Pass>>>(content).ok()).flatten().collect(),
        ))
    }
}

impl Gateway {
    /// The passes that have not run out, and whose grant still stands.
    fn passes(&self) -> Vec<Arc<Pass>> {
        let (now, registry, mut passes) =
            (self.catalogue.store.clock(), self.catalogue.registry(), lock(&self.passes.0));
        let stands = |pass: &Pass| {
            registry.servers.contains_key(&pass.server_id)
                && registry.grant(&pass.server_id, &pass.client).map(|grant| grant.created) == pass.granted
        };
        passes.retain(|pass| pass.expires > now && stands(pass));
        passes.clone()
    }

    /// The remembered no that answers one of the causes, or else the yeses that answer all of them between them.
    pub async fn passes_for(
        &self,
        connection: &Connection,
        ask: &Ask,
        tool: Option<&Tool>,
        causes: &[Cause],
    ) -> Vec<Arc<Pass>> {
        let (project, mut covering) = (connection.project_name(), Vec::new());
        for pass in self.passes() {
            let belongs = (&pass.server_id, &pass.client, &pass.project)
                == (&connection.server.id, &connection.client, &project)
                && pass.method == ask.method
                && pass.tool == self.catalogue.redact(&ask.name)
                && pass.connection.as_ref().is_none_or(|own| *own == connection.connection)
                // A yes was for the tool as it was described, and a change must not lift a no.
&& (!pass.allow || pass.fingerprint.as_deref() == tool.map(Tool::fingerprint));
            if belongs && causes.iter().any(|cause| pass.answers(cause)) && pass.covers(connection, ask).await {
                covering.push(pass);
            }
        }
        // Revoked, perhaps, while paths were being resolved.
        covering.retain(|pass| lock(&self.passes.0).iter().any(|kept| Arc::ptr_eq(kept, pass)));
        if let Some(no) = covering.iter().find(|pass| !pass.allow) {
            return vec![no.clone()];
        }
        // A late yes can do what a standing one cannot: refill a limit.
        covering.sort_by_key(|pass| !pass.once);
        let yeses = causes.iter().map(|cause| covering.iter().find(|pass| pass.answers(cause)).cloned());
        let mut yeses = yeses.collect::<Option<Vec<_>>>().unwrap_or_default();
        yeses.dedup_by_key(|pass| pass.id.clone());
        yeses
    }

    /// Uses up those that serve one call. There must be no wait between `passes_for` and this.
    pub fn spend(&self, used: &[Arc<Pass>]) {
        if used.iter().any(|pass| pass.once) {
            lock(&self.passes.0).retain(|pass| !(pass.once && used.iter().any(|used| Arc::ptr_eq(used, pass))));
            self.catalogue.feed.changed(Topic::Approvals);
        }
    }

    /// In force at once. `save_passes` makes it last.
    pub(super) fn add_pass(&self, pass: Pass) -> Result<Arc<Pass>> {
        if self.passes().len() >= MAX_PASSES {
            return Err(Error::invalid("There are 1,000 passes already. Revoke some, or write a rule in their place."));
        }
        let pass = Arc::new(pass);
        lock(&self.passes.0).push(pass.clone());
        self.approvals.reconsider();
        self.catalogue.feed.changed(Topic::Approvals);
        Ok(pass)
    }

    pub(super) async fn revoke_pass(&self, id: &str) -> Result<Arc<Pass>> {
        let revoked = lock(&self.passes.0).extract_if(.., |pass| pass.id == id).next();
        let pass = revoked.ok_or_else(|| {
            Error::not_found(format!("There is no pass `{id}`. In a terminal, `toolbooth passes` lists them."))
        })?;
        self.catalogue.feed.changed(Topic::Approvals);
        self.save_passes(&pass.server_id).await.map(|()| pass)
    }

    /// Its stored copy is harmless, since no later connection has its id.
    pub fn end_passes_of(&self, connection: &str) {
        if lock(&self.passes.0).extract_if(.., |pass| pass.connection.as_deref() == Some(connection)).count() > 0 {
            self.catalogue.feed.changed(Topic::Approvals);
        }
    }

    pub(super) async fn save_passes(&self, server_id: &str) -> Result<()> {
        let kept: Vec<_> = self.passes().into_iter().filter(|pass| pass.server_id == server_id && !pass.once).collect();
        let saved = self
            .catalogue
            .store
            .put_note(server_id.into(), NOTE, serde_json::to_string(&kept).map_err(Error::failed)?)
            .await;
        saved.map_err(|error| Error::failed(format!("This holds only until the gateway stops. {error}")))
    }

    /// Without those that have lapsed because their tool changed.
    pub fn list_passes(&self) -> Vec<api::Pass> {
        self.passes().iter().filter_map(|pass| self.describe_pass(pass)).collect()
    }

    pub(super) fn describe_pass(&self, pass: &Pass) -> Option<api::Pass> {
        let server = self.catalogue.registry().servers.get(&pass.server_id).cloned()?;
        let current = server.tools().get(&pass.tool).map(|tool| tool.fingerprint().to_owned());
        (!pass.allow || current.is_none() || current == pass.fingerprint).then(|| api::Pass {
            id: pass.id.clone(),
            allow: pass.allow,
            server: server.name.clone(),
            client: pass.client.clone(),
            project: pass.project.clone(),
            tool: pass.tool.clone(),
            scope: pass.label.clone(),
            connection: pass.connection.clone(),
            once: pass.once,
            expires: self.wall_time(pass.expires),
        })
    }
}
