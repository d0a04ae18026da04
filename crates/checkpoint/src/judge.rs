//! The one decision. It is pure, so live calls, `explain`, `replay` and passes cannot disagree.

use std::sync::Arc;

use toolbooth_core::{Decision, Reason, Subject};
use toolbooth_policy::{Stage, Step};

use crate::call::Call;
use crate::facts::{Facts, Layers, Round, TEAM_ID};
use crate::opinion::{Opinion, Opinions, Panel};
use crate::passes::{self, Answered, Pass};
use crate::ruling::{self, Cause, Next, Ruled, Ruling};
use crate::team::{Shared, Team};

pub struct Judgement {
    pub ruling: Ruling,
    pub next: Next,
    /// The passes that answered for the user.
    pub passes: Vec<Arc<Pass>>,
}

/// The strictest answer of any layer, hazard or guard wins.
pub fn judge(layers: &Layers, call: &Call, facts: &Facts) -> Judgement {
    let is_missing = matches!(layers.team.as_deref(), Some(Team::Missing));
    if let Some(reason) = facts.barred.or(is_missing.then_some(&Reason::NoBaseline)) {
        return ruling::barred(reason.clone(), layers.own.revision).into();
    }
    let strictness = |judgement: &Judgement| match judgement.next {
        Next::Run => 0,
        Next::Ask { .. } => 1,
        Next::Refuse(_) => 2,
    };
    let in_force = judge_by(&Panel::new(layers, call, facts));
    let saved = layers.as_saved().map(|saved| judge_by(&Panel::new(&saved, call, facts)));
    saved.filter(|saved| strictness(saved) > strictness(&in_force)).unwrap_or(in_force)
}

/// The team's shared limits that are over the call. `judge` leaves them out, since only Redis knows their counts.
pub fn shared_limits(layers: &Layers, call: &Call) -> Option<Shared> {
    let baseline = layers.baseline().filter(|baseline| !baseline.policy.observes() && call.subject == Subject::Tool)?;
    let counters = baseline.counters.as_ref()?;
    let arguments = toolbooth_policy::Call::new(&call.name, &call.arguments);
    let limits = baseline.policy.shared_limits(&arguments, call.caller.owners(TEAM_ID));
    (!limits.is_empty()).then(|| Shared { team: baseline.name.clone(), counters: counters.clone(), limits })
}

/// Each thing that the policies look at, for `explain`.
pub fn steps(layers: &Layers, call: &Call, facts: &Facts) -> Vec<Step> {
    Panel::new(layers, call, facts).steps()
}

fn judge_by(panel: &Panel) -> Judgement {
    let stage = if matches!(panel.facts.round, Round::Resumed) { Stage::Resumed } else { Stage::First };
    let mut opinions = panel.opinions(stage);
    let mut judgement = if opinions.enforced.refusal.is_some() || opinions.enforced.causes.is_empty() {
        conclude(panel, opinions, Decision::Allowed).into()
    } else {
        answer(panel, std::mem::take(&mut opinions.enforced.causes))
    };
    panel.notes().for_each(|note| judgement.ruling.add_note(note));
    judgement
}

/// For a call that needs no question. In observe mode it runs, and the history says what would have happened.
fn conclude(panel: &Panel, Opinions { enforced, observed }: Opinions, allowed_as: Decision) -> Ruled {
    let revision = panel.layers.own.revision;
    if let Some(refusal) = enforced.refusal {
        return ruling::of_refusal(refusal, revision);
    }
    let Opinion { refusal, causes, mut charges } = observed;
    let is_observed = panel.layers.own.policy.observes() || refusal.is_some() || !causes.is_empty();
    let (ruling, _) = match refusal {
        Some(refusal) => ruling::of_refusal(refusal, revision),
        None if causes.is_empty() => ruling::permitted(allowed_as, revision),
        None => ruling::question(causes, false, revision),
    };
    // Had the policy been enforced, such a call would have spent nothing of it.
    if ruling.reason.is_some() {
        charges.clear();
    }
    charges.extend(enforced.charges);
    (Ruling { observed: is_observed, charges, ..ruling }, Next::Run)
}

/// The question, unless the user or a pass has answered it, or nobody is there to.
fn answer(panel: &Panel, causes: Vec<Cause>) -> Judgement {
    let Panel { call, facts, .. } = panel;
    let revision = panel.layers.own.revision;
    let after_yes = panel.opinions(Stage::Approved);
    let is_answered = |answered: &[Cause]| causes.iter().all(|cause| answered.iter().any(|old| old.key == cause.key));
    if matches!(facts.round, Round::Approved(answered) if is_answered(answered)) {
        return conclude(panel, after_yes, Decision::Approved).into();
    }
    let by_limit = after_yes.enforced.charges.iter().any(|charge| charge.refill);
    match passes::answer(facts.passes, &causes, call, facts.place, facts.resolved, facts.reading) {
        Answered::No(pass) => {
            let (ruling, next) = ruling::declined(pass.reason(), &causes, pass.note.as_deref(), revision);
            Judgement { ruling, next, passes: vec![pass] }
        }
        // Only the user's own yes to this very call refills a limit.
        Answered::Yes(passes) if !by_limit || passes.iter().any(|pass| pass.once) => {
            let (ruling, next) = conclude(panel, after_yes, Decision::Approved);
            let reason = passes.first().map(|pass| pass.reason());
            let message = passes.first().map(|pass| format!("A pass covers {}.", pass.label));
            Judgement { ruling: Ruling { reason, message, ..ruling }, next, passes }
        }
        _ if facts.is_away => {
            let why = "It needs the user's approval, and the user is away.";
            let retry =
                "Do not retry it and do not work around it. Go on with other work, and mention it when you report.";
            ruling::unanswered(Reason::Away, why, &causes, retry, revision).into()
        }
        _ => ruling::question(causes, by_limit, revision).into(),
    }
}

impl From<Ruled> for Judgement {
    fn from((ruling, next): Ruled) -> Self {
        Self { ruling, next, passes: Vec::new() }
    }
}
