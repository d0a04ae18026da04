//! Passes: remembered answers, narrow and expiring. They are looked at only for a call that would ask, so none can
//! override a denial or a limit.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbooth_core::{Reason, lock};
use toolbooth_policy::{self as policy, Counters, Owners, Place, Policy, Rejected, Resolved, Stage};

use crate::call::Call;
use crate::ruling::Cause;

const MAX_PASSES: usize = 1000;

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
    /// Without secrets, since a resource's URI can hold one.
    pub tool: String,
    /// Of the tool's definition.
    pub fingerprint: Option<String>,
    /// The keys of the causes that it answers. Absent is any that is a rule of the policy's.
    pub causes: Option<Vec<String>>,
    pub scope: Scope,
    pub label: String,
    /// It ends with the session that has this id.
    pub connection: Option<String>,
    /// It serves one call, and is not stored: a restart must not bring back one that was used.
    pub once: bool,
    /// On the ledger's clock.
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
    pub fn exact(call: &Call) -> Self {
        Self::Exact(call.digest().into())
    }

    /// A policy that allows a call to the tool `call` only if it meets the conditions, so that a scope means exactly
    /// what the same conditions mean in a rule.
    pub fn compile(conditions: &Value) -> Result<Policy, Rejected> {
        let text =
            json!({"version": "1", "default": "deny", "tools": {"call": {"require": [{"conditions": conditions}]}}});
        policy::parse(text.to_string().as_bytes()).map(|parsed| parsed.policy)
    }
}

impl Pass {
    pub(crate) fn reason(&self) -> Reason {
        Reason::Pass(self.id.as_str().into())
    }

    fn answers(&self, cause: &Cause) -> bool {
        self.causes.as_ref().map_or(!cause.reason.is_guard(), |keys| keys.contains(&cause.key))
    }

    fn conditions(&self) -> Option<&Policy> {
        let Scope::Conditions(conditions) = &self.scope else { return None };
        self.compiled.get_or_init(|| Scope::compile(conditions).ok()).as_ref()
    }

    /// The paths that `covers` needs resolved.
    pub(crate) fn paths(&self, call: &Call, place: Place) -> Vec<PathBuf> {
        let wanted = self.conditions().map(|policy| policy.paths(&policy::Call::new("call", &call.arguments), place));
        wanted.unwrap_or_default()
    }

    pub(crate) fn covers(&self, call: &Call, place: Place, resolved: &Resolved) -> bool {
        match &self.scope {
            Scope::Any => true,
            Scope::Exact(digest) => digest == call.digest(),
            Scope::Conditions(_) => self.conditions().is_some_and(|conditions| {
                let owners = Owners { session: "", grant: "", policy: "", server: "" };
                let counters = &Counters::default();
                let facts =
                    policy::Facts { now: 0, owners, counters, place, resolved, findings: &[], stage: Stage::First };
                matches!(
                    conditions.decide(&policy::Call::new("call", &call.arguments), &facts),
                    policy::Decision::Allow { .. }
                )
            }),
        }
    }
}

pub(crate) enum Answered {
    /// A remembered no answers one of the causes.
    No(Arc<Pass>),
    /// These answer all of the causes between them.
    Yes(Vec<Arc<Pass>>),
    Unanswered,
}

pub(crate) fn answer(passes: &[Arc<Pass>], causes: &[Cause], covers: impl Fn(&Pass) -> bool) -> Answered {
    let applies = |pass: &&Arc<Pass>| causes.iter().any(|cause| pass.answers(cause)) && covers(pass);
    let mut covering: Vec<_> = passes.iter().filter(applies).collect();
    if let Some(no) = covering.iter().find(|pass| !pass.allow) {
        return Answered::No(Arc::clone(no));
    }
    // A late yes comes first, since it can do what a standing one cannot: refill a limit.
    covering.sort_by_key(|pass| !pass.once);
    let yes_to = |cause| covering.iter().find(|pass| pass.answers(cause)).map(|pass| Arc::clone(pass));
    causes.iter().map(yes_to).collect::<Option<_>>().map_or(Answered::Unanswered, Answered::Yes)
}

#[derive(Default)]
pub struct Passes(Mutex<Vec<Arc<Pass>>>);

impl Passes {
    /// Those that have not run out.
    pub fn list(&self, now: i64) -> Vec<Arc<Pass>> {
        let mut passes = lock(&self.0);
        passes.retain(|pass| pass.expires > now);
        passes.clone()
    }

    /// False if there are too many already.
    pub fn add(&self, pass: Arc<Pass>) -> bool {
        let mut passes = lock(&self.0);
        let has_room = passes.len() < MAX_PASSES;
        passes.extend(has_room.then_some(pass));
        has_room
    }

    /// Takes out those that are chosen, and returns them.
    pub fn remove(&self, is_chosen: impl Fn(&Pass) -> bool) -> Vec<Arc<Pass>> {
        lock(&self.0).extract_if(.., |pass| is_chosen(pass)).collect()
    }

    /// Those that were given for this session's grant, project and method, and have not run out.
    pub(crate) fn of_session(&self, call: &Call, granted: Option<i64>, now: i64) -> Vec<Arc<Pass>> {
        let session = &call.session;
        let belongs = |pass: &&Arc<Pass>| {
            pass.expires > now
                && (&pass.server_id, &pass.client, pass.granted) == (&session.server_id, &session.client, granted)
                && pass.method == call.method
                && pass.connection.as_ref().is_none_or(|id| *id == session.id)
                && pass.project == session.project_name()
        };
        lock(&self.0).iter().filter(belongs).cloned().collect()
    }

    /// Those of them that have been neither revoked nor used up since they were chosen.
    pub(crate) fn still_valid(&self, chosen: &[Arc<Pass>]) -> Vec<Arc<Pass>> {
        let is_listed = |pass: &&Arc<Pass>| lock(&self.0).iter().any(|listed| Arc::ptr_eq(listed, pass));
        chosen.iter().filter(is_listed).cloned().collect()
    }
}
