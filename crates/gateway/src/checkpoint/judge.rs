//! Gathers the facts of a call, has the policy decide, and charges the counters in the same step.

use std::path::PathBuf;
use std::sync::Arc;

use toolbooth_api::Decision as Recorded;
use toolbooth_catalogue::{Active, Tool};
use toolbooth_core::lock;
use toolbooth_mcp::checkpoint::{Ask, Fact, Subject};
use toolbooth_policy::{Action, Call, Decision, Facts, Feature, Ground, Guard, GuardAction, Place, Resolved, Stage};
use toolbooth_risk::Assessment;

use super::guards::{self, Inspection};
use super::ruling::{Judged, Next, ground};
use super::{Connection, paths};
use crate::approvals::{Cause, Pass};
use crate::guards::Seen;

/// Everything about one call that takes a wait to find out.
struct Case<'a> {
    ask: &'a Ask,
    active: Arc<Active>,
    tool: Option<Arc<Tool>>,
    assessment: Option<Arc<Assessment>>,
    project: Arc<[PathBuf]>,
    resolved: Resolved,
    inspection: Inspection,
}

impl Connection {
    /// What the relay should find out before this call is decided.
    pub(super) fn missing_fact(&self, ask: &Ask) -> Option<Fact> {
        let active = self.policy().filter(|_| ask.subject == Subject::Tool && !ask.unknown.is_empty())?;
        ask.unknown.iter().copied().find(|fact| match fact {
            Fact::Tools => guards::need_definitions(&active.policy),
            Fact::Roots => paths::project_of(self.directory.clone()).is_empty(),
        })
    }

    /// `answered` holds the causes that the user has said yes to, if the stage is `Approved`.
    pub(super) async fn judge(&self, ask: &Ask, stage: Stage, answered: &[Cause]) -> Judged {
        let Some(case) = self.gather(ask).await else {
            let removed = ground("(no policy)", "This server was removed from Toolbooth.");
            return Judged::refusal(Recorded::Denied, removed, "Do not retry.", 0);
        };
        if let Some(refusal) = self.barred(&case) {
            return refusal;
        }
        let (policy, revision) = (&case.active.policy, case.active.row.revision);
        // A reason that arose while the call waited has not been answered.
        let is_new = |cause: &Cause| answered.iter().all(|old| old.key != cause.key);
        let stage =
            if stage == Stage::Approved && self.causes(&case).iter().any(is_new) { Stage::First } else { stage };
        let forced = if stage == Stage::First { case.inspection.forced.clone() } else { Vec::new() };
        let mut judged = match self.decide(&case, stage, |_| forced.is_empty()) {
            _ if policy.observes() && !forced.is_empty() => self.ask_unless_answered(&case, Vec::new(), forced).await,
            Decision::Allow { .. } if !forced.is_empty() => self.ask_unless_answered(&case, Vec::new(), forced).await,
            Decision::Ask(grounds) if !policy.observes() => self.ask_unless_answered(&case, grounds, forced).await,
            decision if policy.observes() => Judged::of(decision, stage, revision).observed(),
            decision => Judged::of(decision, stage, revision),
        };
        for finding in case.inspection.findings.iter().filter(|finding| policy.guard(finding.guard) == GuardAction::Log)
        {
            judged.add_note(format!("The {} guard noted: {}", finding.guard.name(), finding.message));
        }
        if judged.ruling.charges.iter().any(|charge| charge.refill) {
            self.gateway.approvals.reconsider();
        }
        if let (Next::Forward { trace }, Some(assessment)) = (&mut judged.next, &case.assessment)
            && stage != Stage::Resumed
        {
            // The user has seen the loop and wants it to go on, so it is counted afresh.
            if judged.ruling.decision == Recorded::Approved
                && case.inspection.findings.iter().any(|finding| finding.guard == Guard::Loop)
            {
                self.gateway.guards.forgive_loop(&self.connection);
            }
            *trace = Some(self.gateway.guards.forwarded(&self.seen(ask, assessment)));
        }
        judged
    }

    /// Whether the policy would ask about this call now. Nothing is counted.
    pub async fn would_ask(&self, ask: &Ask) -> bool {
        self.gather(ask).await.is_some_and(|case| !self.causes(&case).is_empty())
    }

    /// The reasons that there are now to ask about it.
    fn causes(&self, case: &Case) -> Vec<Cause> {
        let grounds = match self.decide(case, Stage::First, |_| false) {
            Decision::Ask(grounds) if !case.active.policy.observes() => grounds,
            _ => Vec::new(),
        };
        case.inspection
            .forced
            .iter()
            .cloned()
            .chain(grounds.into_iter().map(|ground| case.inspection.cause(ground)))
            .collect()
    }

    async fn gather<'a>(&self, ask: &'a Ask) -> Option<Case<'a>> {
        loop {
            let mut case = self.case(ask, self.policy()?).await;
            let active = case.active.clone();
            // What a saved file tightens holds while the file settles.
            if let Some(saved) = self.gateway.catalogue.unsettled(&active) {
                let other = self.case(ask, saved).await;
                case = if self.strictness(&other) > self.strictness(&case) { other } else { case };
            }
            // A policy is in force from the moment that it is set, also for a call that was waiting on the disk.
            if Arc::ptr_eq(&self.policy()?, &active) {
                return Some(case);
            }
        }
    }

    async fn case<'a>(&self, ask: &'a Ask, active: Arc<Active>) -> Case<'a> {
        let project = self.project();
        let tool = if ask.subject == Subject::Tool { self.tool(&ask.name) } else { None };
        let assessment = (ask.subject == Subject::Tool).then(|| self.assessment(&ask.name, tool.as_deref()));
        let (mut resolved, mut inspection) = (Resolved::default(), Inspection::default());
        if let Some(assessment) = &assessment {
            let place = Place { project: &project, home: paths::home() };
            let wanted = active.policy.paths(&Call::new(&ask.name, ask.arguments.get()), place);
            resolved = paths::resolve(wanted, Some(&self.server.launch)).await;
            inspection = self.inspect(&active.policy, ask, tool.as_deref(), assessment).await;
        } else if ask.subject == Subject::Resource {
            let reading = self.assessment("read_resource", None);
            let uri = serde_json::json!({"uri": ask.name}).to_string();
            inspection.forced.extend(self.own_files(&Seen { arguments: &uri, ..self.seen(ask, &reading) }).await);
        }
        Case { ask, active, tool, assessment, project, resolved, inspection }
    }

    fn strictness(&self, case: &Case) -> u8 {
        match self.decide(case, Stage::First, |_| false) {
            _ if case.active.policy.observes() => 0,
            Decision::Allow { .. } => 0,
            Decision::Ask(_) => 1,
            _ => 2,
        }
    }

    /// What refuses a call before its policy is looked at.
    fn barred(&self, case: &Case) -> Option<Judged> {
        let (ground, retry) = if self.gateway.is_paused(self) {
            (ground("(paused)", "The user has paused these tool calls."), "Stop, and retry only when the user says so.")
        } else if self.server.is_disabled() {
            (ground("(disabled)", "The user has disabled this server."), "Do not retry.")
        } else {
            return None;
        };
        Some(Judged::refusal(Recorded::Denied, ground, retry, case.active.row.revision))
    }

    /// An allowed call is charged if `may_charge` agrees. Reading the counters and charging them under one lock is
    /// what makes a limit hold across connections.
    fn decide(&self, case: &Case, stage: Stage, may_charge: impl Fn(&[toolbooth_policy::Charge]) -> bool) -> Decision {
        let policy = &case.active.policy;
        let (feature, key) = match case.ask.subject {
            Subject::Resource => (Feature::Resources, "resources"),
            Subject::Prompt => (Feature::Prompts, "prompts"),
            Subject::Sampling => (Feature::Sampling, "sampling"),
            Subject::Other => return Decision::Allow { charges: Vec::new() },
            Subject::Tool => {
                let mut counters = lock(&self.gateway.counters);
                let facts = Facts {
                    now: self.gateway.catalogue.store.clock(),
                    owners: self.owners(&case.active),
                    counters: &counters,
                    place: Place { project: &case.project, home: paths::home() },
                    resolved: &case.resolved,
                    findings: &case.inspection.findings,
                    stage,
                };
                let decision = policy.decide(&Call::new(&case.ask.name, case.ask.arguments.get()), &facts);
                if let Decision::Allow { charges } = &decision
                    && may_charge(charges)
                {
                    charges.iter().for_each(|charge| counters.apply(charge));
                }
                return decision;
            }
        };
        let rule = format!("/{key}").into();
        match policy.access(feature) {
            Action::Deny => {
                Decision::Deny(Ground { rule, message: format!("The policy denies {key} for this server.") })
            }
            Action::Ask if stage == Stage::First => {
                Decision::Ask(vec![Ground { rule, message: format!("your rule for {key}") }])
            }
            Action::Ask | Action::Allow => Decision::Allow { charges: Vec::new() },
        }
    }

    /// The question, unless a pass has the answer or nobody is there to give one.
    async fn ask_unless_answered(&self, case: &Case<'_>, grounds: Vec<Ground>, forced: Vec<Cause>) -> Judged {
        let (gateway, revision) = (&self.gateway, case.active.row.revision);
        let causes: Vec<_> =
            forced.into_iter().chain(grounds.into_iter().map(|ground| case.inspection.cause(ground))).collect();
        let passes = gateway.passes_for(self, case.ask, case.tool.as_deref(), &causes).await;
        let by_pass = |pass: &Pass| ground(&format!("(pass {})", pass.id), &format!("A pass covers {}.", pass.label));
        if let Some(no) = passes.first().filter(|pass| !pass.allow) {
            gateway.spend(&passes);
            return Judged::declined(&by_pass(no).rule.to_string(), &causes, no.note.as_deref(), revision);
        }
        // Only the user's own yes to this very call refills a limit.
        let is_fresh_yes = passes.iter().any(|pass| pass.once);
        let refills = |charges: &[toolbooth_policy::Charge]| charges.iter().any(|charge| charge.refill);
        let may_run = |charges: &[toolbooth_policy::Charge]| !passes.is_empty() && (is_fresh_yes || !refills(charges));
        match (self.decide(case, Stage::Approved, may_run), passes.first()) {
            (Decision::Allow { charges }, Some(pass)) if may_run(&charges) => {
                gateway.spend(&passes);
                let Ground { rule, message } = by_pass(pass);
                let mut judged = Judged::of(Decision::Allow { charges }, Stage::Approved, revision);
                (judged.ruling.rule, judged.ruling.message) = (Some(rule.to_string()), Some(message));
                judged
            }
            _ if gateway.is_away() => {
                let retry =
                    "Do not retry it and do not work around it. Go on with other work, and mention it when you report.";
                Judged::unasked(
                    "(away)",
                    "It needs the user's approval, and the user is away.",
                    &causes,
                    retry,
                    revision,
                )
            }
            (decision, _) => {
                let by_limit = matches!(&decision, Decision::Allow { charges } if refills(charges));
                Judged::question(causes, by_limit, revision)
            }
        }
    }
}
