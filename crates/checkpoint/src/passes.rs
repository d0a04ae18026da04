//! Passes: remembered answers, narrow and expiring. They are looked at only for a call that would ask, so none can
//! override a denial or a limit. Nor does one say yes to a question of the team's.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbooth_core::{Hazard, Reason, lock};
use toolbooth_effects::{Reading, Target};
use toolbooth_policy::{self as policy, About, Counters, Decision, Owners, Place, Policy, Rejected, Resolved, Stage};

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
    /// Empty for a hazard, whose answer serves every server.
    pub server_id: String,
    /// Empty is every client, which only a hazard can be answered for.
    pub client: String,
    /// When its grant was made. A grant that is revoked and added again is another one.
    pub granted: Option<i64>,
    pub project: Option<String>,
    pub method: String,
    /// Without secrets, since a resource's URI can hold one.
    pub tool: String,
    /// Of the tool's definition.
    pub fingerprint: Option<String>,
    /// The keys of the causes that it answers. Absent is any that is a rule of the server's policy.
    pub causes: Option<Vec<String>>,
    pub scope: Scope,
    pub label: String,
    /// It ends with the caller that has this id.
    pub connection: Option<String>,
    /// It serves one call, and is not stored: a restart must not bring back one that was used.
    pub once: bool,
    /// On the ledger's clock.
    pub expires: i64,
    /// The revision that an answer for always wrote. Such a pass answers nothing by itself: it lists that rule.
    #[serde(default)]
    pub rule: Option<WrittenRule>,
    #[serde(skip)]
    pub compiled: OnceLock<Option<Policy>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WrittenRule {
    pub policy_id: String,
    pub revision: i64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The digest of the arguments.
    Exact(String),
    /// A list of policy conditions.
    Conditions(Value),
    Any,
    /// That hazard, through any tool of any server. Without a target, wherever it acts.
    Hazard(Hazard, Option<Target>),
}

impl Scope {
    pub fn exact(call: &Call) -> Self {
        Self::Exact(call.digest().into())
    }

    /// A policy whose tool `call` has the conditions in this list, so that a scope means exactly what the same
    /// conditions mean in a rule.
    pub fn compile(list: &str, conditions: &Value) -> Result<Policy, Rejected> {
        let text = json!({"version": "1", "default": "deny", "tools": {"call": {list: [{"conditions": conditions}]}}});
        policy::parse(text.to_string().as_bytes()).map(|parsed| parsed.policy)
    }
}

#[derive(PartialEq)]
enum Covers {
    Yes,
    No,
    CannotTell,
}

/// What a pass's conditions are tried on.
struct Trial<'a> {
    call: &'a Call,
    place: Place<'a>,
    resolved: &'a Resolved,
    reading: &'a Reading,
}

impl Trial<'_> {
    fn decide(&self, conditions: &Policy) -> Decision {
        let Self { call, place, resolved, reading } = *self;
        let owners = Owners { session: "", grant: "", policy: "", server: "" };
        let about = About { server: &call.caller.server, client: &call.caller.client, ..About::default() };
        let counters = &Counters::default();
        let facts = policy::Facts {
            now: 0,
            owners,
            counters,
            place,
            resolved,
            reading,
            about,
            findings: &[],
            stage: Stage::First,
        };
        conditions.decide(&policy::Call::new("call", &call.arguments), &facts)
    }
}

impl Pass {
    /// A yes that is for no server yet, and has expired.
    pub fn new(client: String, project: Option<String>, scope: Scope, label: String) -> Self {
        Self {
            id: toolbooth_core::random_id(4),
            allow: true,
            note: None,
            server_id: String::new(),
            client,
            granted: None,
            project,
            method: String::new(),
            tool: String::new(),
            fingerprint: None,
            causes: None,
            scope,
            label,
            connection: None,
            once: false,
            expires: 0,
            rule: None,
            compiled: OnceLock::new(),
        }
    }

    pub(crate) fn reason(&self) -> Reason {
        Reason::Pass(self.id.as_str().into())
    }

    pub fn is_for_hazard(&self) -> bool {
        matches!(self.scope, Scope::Hazard(..))
    }

    fn answers(&self, cause: &Cause) -> bool {
        match (&self.scope, &self.causes) {
            // A pass for one retry is no more than the user's late answer to that call.
            _ if self.allow && !self.once && cause.is_teams() => false,
            (Scope::Hazard(hazard, target), _) => {
                let is_covered = |own: &Target| cause.target.as_ref().is_some_and(|target| own.covers(target));
                cause.hazard() == Some(*hazard) && target.as_ref().is_none_or(is_covered)
            }
            // A yes to a tool's harmless calls must not let a harmful one through.
            (Scope::Any | Scope::Conditions(_), _) if self.allow && cause.hazard().is_some() => false,
            (_, Some(keys)) => keys.contains(&cause.key),
            (_, None) => matches!(cause.reason, Reason::Rule(_) | Reason::Action(_) | Reason::DefaultAsk),
        }
    }

    /// A yes needs every effect to fit, and a no only one.
    fn matches_any_effect(&self) -> bool {
        let Scope::Conditions(conditions) = &self.scope else { return false };
        let paths = conditions.as_array().into_iter().flatten().filter_map(|condition| condition["path"].as_str());
        !self.allow && paths.into_iter().any(|path| path.starts_with("effects."))
    }

    fn conditions(&self) -> Option<&Policy> {
        let Scope::Conditions(conditions) = &self.scope else { return None };
        let list = || if self.matches_any_effect() { "deny_if" } else { "require" };
        self.compiled.get_or_init(|| Scope::compile(list(), conditions).ok()).as_ref()
    }

    /// The paths that `covers` needs resolved.
    pub(crate) fn paths(&self, call: &Call, place: Place) -> Vec<PathBuf> {
        let wanted = self.conditions().map(|policy| policy.paths(&policy::Call::new("call", &call.arguments), place));
        wanted.unwrap_or_default()
    }

    fn covers(&self, trial: &Trial) -> Covers {
        let covers = match &self.scope {
            Scope::Any | Scope::Hazard(..) => true,
            Scope::Exact(digest) => digest == trial.call.digest(),
            Scope::Conditions(_) => match self.conditions().map(|conditions| trial.decide(conditions)) {
                Some(Decision::Ask(_)) => return Covers::CannotTell,
                Some(Decision::Allow { .. }) => !self.matches_any_effect(),
                Some(_) => self.matches_any_effect(),
                None => false,
            },
        };
        if covers { Covers::Yes } else { Covers::No }
    }
}

pub(crate) enum Answered {
    /// A remembered no answers one of the causes.
    No(Arc<Pass>),
    /// These answer all of the causes between them.
    Yes(Vec<Arc<Pass>>),
    Unanswered,
}

pub(crate) fn answer(
    passes: &[Arc<Pass>],
    causes: &[Cause],
    call: &Call,
    place: Place,
    resolved: &Resolved,
    reading: &Reading,
) -> Answered {
    let trial = Trial { call, place, resolved, reading };
    let relevant = passes.iter().filter(|pass| causes.iter().any(|cause| pass.answers(cause)));
    let (yeses, noes): (Vec<_>, Vec<_>) =
        relevant.map(|pass| (pass, pass.covers(&trial))).partition(|(pass, _)| pass.allow);
    if let Some((no, _)) = noes.iter().find(|(_, covers)| *covers == Covers::Yes) {
        return Answered::No(Arc::clone(no));
    }
    if noes.iter().any(|(_, covers)| *covers == Covers::CannotTell) {
        return Answered::Unanswered;
    }
    let yes_to = |cause| {
        let answering = yeses.iter().filter(|(pass, _)| pass.answers(cause));
        let covering = answering.clone().filter(|(_, covers)| *covers == Covers::Yes).map(|(pass, _)| *pass);
        // A late yes comes first, since it can do what a standing one cannot: refill a limit.
        covering.min_by_key(|pass| !pass.once).or_else(|| together(answering.map(|(pass, _)| *pass), &trial)).cloned()
    };
    causes.iter().map(yes_to).collect::<Option<_>>().map_or(Answered::Unanswered, Answered::Yes)
}

/// One of several passes that cover the call between them, as those for `git status` and for `ls` cover a line with
/// both. Their conditions must differ only in the values that they allow an effect.
fn together<'a>(passes: impl Iterator<Item = &'a Arc<Pass>>, trial: &Trial) -> Option<&'a Arc<Pass>> {
    let mut groups: Vec<(Value, Value, Vec<&Arc<Pass>>)> = Vec::new();
    for pass in passes {
        let Scope::Conditions(conditions) = &pass.scope else { continue };
        let is_joinable = |condition: &Value| {
            condition["path"].as_str().is_some_and(|path| path.starts_with("effects."))
                && matches!(condition["op"].as_str(), Some("command_is" | "path_within" | "host_in"))
        };
        let Some(place) = conditions.as_array().and_then(|all| all.iter().position(is_joinable)) else { continue };
        let mut shape = conditions.clone();
        let Value::Array(values) = shape[place]["value"].take() else { continue };
        match groups.iter_mut().find(|(known, ..)| *known == shape) {
            Some((_, joined, members)) => {
                joined[place]["value"].as_array_mut()?.extend(values);
                members.push(pass);
            }
            None => groups.push((shape, conditions.clone(), vec![pass])),
        }
    }
    let covers = |joined: &Value| {
        Scope::compile("require", joined).is_ok_and(|all| matches!(trial.decide(&all), Decision::Allow { .. }))
    };
    groups.into_iter().find(|(_, joined, members)| members.len() > 1 && covers(joined)).map(|(.., members)| members[0])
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

    /// Those that were given for this caller's client and project, and have not run out.
    pub(crate) fn of_caller(&self, call: &Call, granted: Option<i64>, now: i64) -> Vec<Arc<Pass>> {
        let caller = &call.caller;
        let belongs = |pass: &&Arc<Pass>| {
            let is_theirs = match pass.is_for_hazard() {
                true => pass.client.is_empty() || pass.client == caller.client,
                false => {
                    (&pass.server_id, &pass.client, pass.granted, &pass.method)
                        == (&caller.server_id, &caller.client, granted, &call.method)
                }
            };
            is_theirs
                && pass.expires > now
                && pass.rule.is_none()
                && pass.connection.as_ref().is_none_or(|id| *id == caller.id)
                && pass.project == caller.project_name()
        };
        lock(&self.0).iter().filter(belongs).cloned().collect()
    }

    /// Those of them that have been neither revoked nor used up since they were chosen.
    pub(crate) fn still_valid(&self, chosen: &[Arc<Pass>]) -> Vec<Arc<Pass>> {
        let is_listed = |pass: &&Arc<Pass>| lock(&self.0).iter().any(|listed| Arc::ptr_eq(listed, pass));
        chosen.iter().filter(is_listed).cloned().collect()
    }
}
