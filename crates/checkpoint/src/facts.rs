//! What a decision is made from.

use std::sync::Arc;

use toolbooth_core::{Guard, Hazard, Reason};
use toolbooth_effects::Reading;
use toolbooth_guards::Alarms;
use toolbooth_policy::{Counters, GuardAction, Place, Policy, Resolved};

use crate::passes::Pass;
use crate::ruling::Cause;
use crate::team::{Baseline, Team};

/// Whose counters a baseline's of the scope `policy` are.
pub(crate) const TEAM_ID: &str = "team";

/// One revision of one policy.
#[derive(Clone)]
pub struct Layer {
    pub policy: Arc<Policy>,
    /// Whose counters those of the scope `policy` are.
    pub id: String,
    pub revision: i64,
    /// A save of its file that is not in force yet. What that forbids is forbidden already.
    pub unsettled: Option<Arc<Policy>>,
}

/// The policies that a call must get past.
#[derive(Clone)]
pub struct Layers {
    /// Its server's, or its grant's.
    pub own: Layer,
    /// `@all`.
    pub all: Layer,
    /// `@team`, if this machine is in one.
    pub team: Option<Arc<Team>>,
}

impl Layers {
    /// With the saves that have not settled, each with the id of its policy.
    pub(crate) fn policies(&self) -> impl Iterator<Item = (&str, &Policy)> {
        [&self.own, &self.all]
            .into_iter()
            .flat_map(|layer| [&layer.policy].into_iter().chain(&layer.unsettled).map(|policy| (&*layer.id, &**policy)))
            .chain(self.baseline().map(|baseline| (TEAM_ID, &*baseline.policy)))
    }

    pub fn baseline(&self) -> Option<&Baseline> {
        if let Team::Baseline(baseline) = self.team.as_deref()? { Some(baseline) } else { None }
    }

    /// With this draft in place of the policy that it is a draft of.
    pub fn with(self, draft: Layer) -> Self {
        if draft.id != self.all.id {
            return Self { own: draft, ..self };
        }
        // `@all` is tried by itself. As the server's policy too, it would count each call twice.
        let open =
            toolbooth_policy::parse(br#"{"version": "1", "default": "allow"}"#).expect("it is valid").policy.into();
        let own = if self.own.id == draft.id { Layer { policy: open, unsettled: None, ..self.own } } else { self.own };
        Self { own, all: draft, team: self.team }
    }

    /// Whether any of them has the guard on.
    pub fn use_guard(&self, guard: Guard) -> bool {
        self.policies().any(|(_, policy)| policy.guard(guard) != GuardAction::Off)
    }

    /// A server's policy replaces `@all`'s setting, and a hazard that neither names asks. A baseline has its own say.
    pub fn hazard(&self, hazard: Hazard) -> GuardAction {
        self.own.policy.hazard(hazard).or(self.all.policy.hazard(hazard)).unwrap_or(GuardAction::Ask)
    }

    /// As they will be once the saves have settled, if there are any.
    pub(crate) fn as_saved(&self) -> Option<Self> {
        let saved = |layer: &Layer| Layer {
            policy: layer.unsettled.as_ref().unwrap_or(&layer.policy).clone(),
            ..layer.clone()
        };
        (self.own.unsettled.is_some() || self.all.unsettled.is_some()).then(|| Self {
            own: saved(&self.own),
            all: saved(&self.all),
            team: self.team.clone(),
        })
    }
}

/// How a server is reached, which tells it apart whatever its user calls it. What does not apply is empty.
#[derive(Default)]
pub struct Address {
    /// With a space between its words.
    pub command: String,
    pub url: String,
}

/// All that a decision depends on, beside the call and its policies.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// On the ledger's clock.
    pub now: i64,
    pub counters: &'a Counters,
    pub place: Place<'a>,
    pub resolved: &'a Resolved,
    /// What the call would do, and its hazards.
    pub reading: &'a Reading,
    /// The tool's, as `call.category` gives it.
    pub category: &'a str,
    /// The same for a baseline, which takes no word of the user's for it.
    pub classified: &'a str,
    pub address: &'a Address,
    pub alarms: &'a Alarms,
    /// What refuses the call before any policy is looked at.
    pub barred: Option<&'a Reason>,
    /// Those that were given for this client and project.
    pub passes: &'a [Arc<Pass>],
    pub is_away: bool,
    pub round: Round<'a>,
}

#[derive(Clone, Copy)]
pub enum Round<'a> {
    First,
    /// The user has said yes to these causes. One that has arisen since is asked about.
    Approved(&'a [Cause]),
    /// The call was counted already, and goes on. Only denials by rule apply.
    Resumed,
}
