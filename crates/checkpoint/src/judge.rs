//! The one decision. It is pure, so live calls, `explain`, `replay` and passes cannot disagree.

use std::sync::Arc;

use toolbooth_core::{Decision, Guard, Reason, Subject};
use toolbooth_guards::{Alarms, changed_tool};
use toolbooth_policy::{
    self as policy, Counters, Finding, Ground, GuardAction, Owners, Place, Policy, Resolved, Stage, Step,
};

use crate::call::Call;
use crate::passes::{self, Answered, Pass};
use crate::ruling::{self, Cause, Next, Ruled, Ruling};

/// One revision of one policy.
#[derive(Clone)]
pub struct Layer {
    pub policy: Arc<Policy>,
    /// Whose counters those of the scope `policy` are.
    pub id: String,
    pub revision: i64,
}

/// The policies that a call must get past.
#[derive(Clone)]
pub struct Layers {
    /// Its server's, or its grant's.
    pub own: Layer,
    /// A save of that policy's file which is not in force yet. What it forbids is forbidden already.
    pub unsettled: Option<Layer>,
}

/// All that a decision depends on, beside the call and its policies.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// On the ledger's clock.
    pub now: i64,
    pub counters: &'a Counters,
    pub place: Place<'a>,
    pub resolved: &'a Resolved,
    pub alarms: &'a Alarms,
    /// What refuses the call before any policy is looked at.
    pub barred: Option<&'a Reason>,
    /// Those of this client, project and tool.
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

pub struct Judgement {
    pub ruling: Ruling,
    pub next: Next,
    /// The passes that answered for the user.
    pub passes: Vec<Arc<Pass>>,
}

pub fn judge(layers: &Layers, call: &Call, facts: &Facts) -> Judgement {
    if let Some(reason) = facts.barred {
        return ruling::barred(reason.clone(), layers.own.revision).into();
    }
    let strictness = |judgement: &Judgement| match judgement.next {
        Next::Run => 0,
        Next::Ask { .. } => 1,
        Next::Refuse(_) => 2,
    };
    let own = judge_by(&layers.own, call, facts);
    let saved = layers.unsettled.as_ref().map(|saved| judge_by(saved, call, facts));
    saved.filter(|saved| strictness(saved) > strictness(&own)).unwrap_or(own)
}

/// Each thing that the policy looks at, for `explain`.
pub fn steps(layer: &Layer, call: &Call, facts: &Facts) -> Vec<Step> {
    let findings = findings(&layer.policy, facts.alarms);
    let arguments = policy::Call::new(&call.name, &call.arguments);
    layer.policy.explain(&arguments, &layer.facts(call, facts, &findings, Stage::First)).1
}

fn judge_by(layer: &Layer, call: &Call, facts: &Facts) -> Judgement {
    let findings = findings(&layer.policy, facts.alarms);
    let arguments = policy::Call::new(&call.name, &call.arguments);
    let decide = |stage| match call.subject {
        Subject::Tool => layer.policy.decide(&arguments, &layer.facts(call, facts, &findings, stage)),
        subject => with_guards(layer.policy.decide_feature(subject, stage), &layer.policy, &findings, stage),
    };
    let mut judgement = match facts.round {
        Round::Resumed => layer.enforce(decide(Stage::Resumed), Decision::Allowed).into(),
        _ => match causes(&layer.policy, decide(Stage::First), facts.alarms) {
            Ok(causes) => answer(layer, call, facts, causes, || decide(Stage::Approved)),
            Err(decision) => layer.enforce(decision, Decision::Allowed).into(),
        },
    };
    for finding in findings.iter().filter(|finding| layer.policy.guard(finding.guard) == GuardAction::Log) {
        judgement.ruling.add_note(format!("The {} guard noted: {}", finding.guard.name(), finding.message));
    }
    judgement
}

/// The reasons to ask the user, or else the decision that needs no question.
fn causes(policy: &Policy, decision: policy::Decision, alarms: &Alarms) -> Result<Vec<Cause>, policy::Decision> {
    // No policy lifts these two.
    let own_files = alarms.own_files.iter().map(|alarm| Cause::of_alarm(Reason::OwnFiles, alarm));
    let withheld = changed_tool::forced_question(policy, alarms.review)
        .map(|message| Cause::of_rule(Ground { rule: Reason::Guard(Guard::ChangedTool), message: message.into() }));
    let mut causes: Vec<_> = own_files.chain(withheld).collect();
    let of_ground = |ground: Ground| match alarms.raised.iter().find(|(guard, _)| ground.rule == Reason::Guard(*guard))
    {
        Some((guard, alarm)) if *guard != Guard::Schema => Cause::of_alarm(ground.rule, alarm),
        _ => Cause::of_rule(ground),
    };
    match decision {
        policy::Decision::Ask(grounds) if !policy.observes() => causes.extend(grounds.into_iter().map(of_ground)),
        policy::Decision::Allow { .. } if !causes.is_empty() => {}
        _ if policy.observes() && !causes.is_empty() => {}
        decision => return Err(decision),
    }
    Ok(causes)
}

/// The question, unless the user or a pass has answered it, or nobody is there to.
fn answer(
    layer: &Layer,
    call: &Call,
    facts: &Facts,
    causes: Vec<Cause>,
    after_yes: impl Fn() -> policy::Decision,
) -> Judgement {
    let is_answered = |answered: &[Cause]| causes.iter().all(|cause| answered.iter().any(|old| old.key == cause.key));
    if matches!(facts.round, Round::Approved(answered) if is_answered(answered)) {
        return layer.enforce(after_yes(), Decision::Approved).into();
    }
    let covers = |pass: &Pass| pass.covers(call, facts.place, facts.resolved);
    let yeses = match passes::answer(facts.passes, &causes, covers) {
        Answered::No(pass) => {
            let (ruling, next) = ruling::declined(pass.reason(), &causes, pass.note.as_deref(), layer.revision);
            return Judgement { ruling, next, passes: vec![pass] };
        }
        Answered::Yes(passes) => passes,
        Answered::Unanswered => Vec::new(),
    };
    let decision = after_yes();
    let by_limit =
        matches!(&decision, policy::Decision::Allow { charges } if charges.iter().any(|charge| charge.refill));
    // Only the user's own yes to this very call refills a limit.
    if let Some(first) = yeses.first().filter(|_| !by_limit || yeses.iter().any(|pass| pass.once)) {
        let (ruling, next) = layer.enforce(decision, Decision::Approved);
        let message = Some(format!("A pass covers {}.", first.label));
        return Judgement { ruling: Ruling { reason: Some(first.reason()), message, ..ruling }, next, passes: yeses };
    }
    if facts.is_away {
        let why = "It needs the user's approval, and the user is away.";
        let retry = "Do not retry it and do not work around it. Go on with other work, and mention it when you report.";
        return ruling::unanswered(Reason::Away, why, &causes, retry, layer.revision).into();
    }
    ruling::question(causes, by_limit, layer.revision).into()
}

fn findings(policy: &Policy, alarms: &Alarms) -> Vec<Finding> {
    let changed = changed_tool::message(policy, alarms.review);
    let changed = changed.map(|message| Finding { guard: Guard::ChangedTool, message: message.into() });
    // A complaint about the arguments would quote an unreviewed schema to the model.
    let may_tell = |guard: Guard| guard != Guard::Schema || !changed_tool::is_kept_from_model(policy, alarms.review);
    let raised = alarms.raised.iter().filter(|(guard, _)| may_tell(*guard));
    changed
        .into_iter()
        .chain(raised.map(|(guard, alarm)| Finding { guard: *guard, message: alarm.message.clone() }))
        .collect()
}

/// A resource, a prompt or an unknown method meets the guards as a tool does.
fn with_guards(decision: policy::Decision, policy: &Policy, findings: &[Finding], stage: Stage) -> policy::Decision {
    let found = |action| {
        let found =
            findings.iter().filter(move |finding| stage != Stage::Resumed && policy.guard(finding.guard) == action);
        found.map(|finding| Ground { rule: Reason::Guard(finding.guard), message: finding.message.clone() })
    };
    let mut questions: Vec<_> = found(GuardAction::Ask).filter(|_| stage == Stage::First).collect();
    match (decision, found(GuardAction::Deny).next()) {
        (denied @ policy::Decision::Deny(_), _) => denied,
        (_, Some(ground)) => policy::Decision::Deny(ground),
        (policy::Decision::Ask(grounds), None) => {
            questions.splice(..0, grounds);
            policy::Decision::Ask(questions)
        }
        (decision, None) if questions.is_empty() => decision,
        (_, None) => policy::Decision::Ask(questions),
    }
}

impl Layer {
    pub fn owners<'a>(&'a self, call: &'a Call) -> Owners<'a> {
        call.session.owners(&self.id)
    }

    fn facts<'a>(
        &'a self,
        call: &'a Call,
        facts: &Facts<'a>,
        findings: &'a [Finding],
        stage: Stage,
    ) -> policy::Facts<'a> {
        let Facts { now, counters, place, resolved, .. } = *facts;
        policy::Facts { now, owners: self.owners(call), counters, place, resolved, findings, stage }
    }

    /// In observe mode the call runs, and the history says what would have happened.
    fn enforce(&self, decision: policy::Decision, allowed_as: Decision) -> Ruled {
        let (ruling, next) = ruling::of(decision, allowed_as, self.revision);
        if self.policy.observes() { (Ruling { observed: true, ..ruling }, Next::Run) } else { (ruling, next) }
    }
}

impl Layers {
    pub fn iter(&self) -> impl Iterator<Item = &Layer> {
        [&self.own].into_iter().chain(&self.unsettled)
    }

    /// Whether any of them has the guard on.
    pub fn use_guard(&self, guard: Guard) -> bool {
        self.iter().any(|layer| layer.policy.guard(guard) != GuardAction::Off)
    }
}

impl From<Ruled> for Judgement {
    fn from((ruling, next): Ruled) -> Self {
        Self { ruling, next, passes: Vec::new() }
    }
}
