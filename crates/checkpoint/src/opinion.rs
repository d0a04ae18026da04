//! What the policies, the hazards and the guards say of a call between them, before any answer of the user's counts.

use toolbooth_core::{Guard, Reason, Subject};
use toolbooth_guards::changed_tool;
use toolbooth_policy::{self as policy, About, Charge, Decision, Finding, Ground, GuardAction, Policy, Stage, Step};

use crate::call::Call;
use crate::facts::{Facts, Layers, TEAM_ID};
use crate::ruling::{Cause, Stop};
use crate::team::Baseline;

/// One call before its policies.
pub(crate) struct Panel<'a> {
    pub layers: &'a Layers,
    pub call: &'a Call,
    pub facts: &'a Facts<'a>,
    arguments: policy::Call<'a>,
}

/// Whose policy is being asked.
#[derive(Clone, Copy, PartialEq)]
enum Whose {
    Own,
    All,
    Team,
}

/// Those of the policies that are enforced, and of those in observe mode.
#[derive(Default)]
pub(crate) struct Opinions {
    pub enforced: Opinion,
    pub observed: Opinion,
}

#[derive(Default)]
pub(crate) struct Opinion {
    pub refusal: Option<Stop>,
    pub causes: Vec<Cause>,
    pub charges: Vec<Charge>,
}

impl Opinions {
    fn of(&mut self, observes: bool) -> &mut Opinion {
        if observes { &mut self.observed } else { &mut self.enforced }
    }
}

impl Opinion {
    /// A tool that is hidden must not be told from an unknown one, and a denial says more than a limit.
    fn refuse(&mut self, stop: Stop) {
        let rank = |stop: &Stop| match stop {
            Stop::Limited { .. } => 0,
            Stop::Denied(_) => 1,
            Stop::Hidden => 2,
        };
        if self.refusal.as_ref().is_none_or(|old| rank(&stop) > rank(old)) {
            self.refusal = Some(stop);
        }
    }

    /// Adds one policy's decision. The two functions say whose it is.
    fn take(&mut self, decision: Decision, named: impl Fn(Ground) -> Ground, cause: impl Fn(Ground) -> Cause) {
        match decision {
            Decision::Allow { charges } => self.charges.extend(charges),
            Decision::Ask(grounds) => grounds.into_iter().for_each(|ground| self.ask(cause(ground))),
            Decision::Deny(ground) => self.refuse(Stop::Denied(named(ground))),
            Decision::Limited { ground, retry_after } => {
                self.refuse(Stop::Limited { ground: named(ground), retry_after })
            }
            Decision::Hidden => self.refuse(Stop::Hidden),
        }
    }

    fn ask(&mut self, cause: Cause) {
        if self.causes.iter().all(|old| old.key != cause.key) {
            self.causes.push(cause);
        }
    }
}

impl<'a> Panel<'a> {
    pub fn new(layers: &'a Layers, call: &'a Call, facts: &'a Facts<'a>) -> Self {
        Self { layers, call, facts, arguments: policy::Call::new(&call.name, &call.arguments) }
    }

    /// The hazards come first, since they lead the question. Of two refusals, the team's is the one to tell of: the user
    /// could lift the other in vain.
    pub fn opinions(&self, stage: Stage) -> Opinions {
        let (Layers { own, all, .. }, baseline) = (self.layers, self.layers.baseline());
        let mut opinions = Opinions::default();
        for finding in self.facts.reading.findings.iter().filter(|_| stage != Stage::Resumed) {
            let rule = Reason::Hazard(finding.hazard);
            if let Some(baseline) = baseline {
                let opinion = opinions.of(baseline.policy.observes());
                match baseline.policy.hazard(finding.hazard) {
                    Some(GuardAction::Deny) => {
                        let ground = Ground { rule: rule.clone(), message: finding.sentence.clone() };
                        opinion.refuse(Stop::Denied(baseline.denial(ground)));
                    }
                    Some(GuardAction::Ask) if stage == Stage::First => {
                        opinion.ask(Cause::of_hazard(finding).for_team())
                    }
                    _ => {}
                }
            }
            let is_all_observing = own.policy.hazard(finding.hazard).is_none() && all.policy.observes();
            let opinion = opinions.of(own.policy.observes() || is_all_observing);
            match self.layers.hazard(finding.hazard) {
                GuardAction::Deny => {
                    let message = format!("{} The user's policy denies that.", finding.sentence);
                    opinion.refuse(Stop::Denied(Ground { rule, message }));
                }
                GuardAction::Ask if stage == Stage::First => opinion.ask(Cause::of_hazard(finding)),
                _ => {}
            }
        }
        if stage == Stage::First {
            self.forced().for_each(|cause| opinions.enforced.ask(cause));
        }
        if let Some(baseline) = baseline {
            let decision = self.decide(&baseline.policy, Whose::Team, stage);
            let cause = |ground| self.teams_cause(baseline, ground);
            opinions.of(baseline.policy.observes()).take(decision, |ground| baseline.denial(ground), cause);
        }
        for (layer, whose) in [(own, Whose::Own), (all, Whose::All)] {
            let named = |ground: Ground| match ground.rule {
                rule if whose == Whose::All && !rule.is_guard() => {
                    let message = ground.message.replacen("your rule for ", "your rule in @all for ", 1);
                    Ground { rule: Reason::Shared(rule.into()), message }
                }
                rule => Ground { rule, ..ground },
            };
            let decision = self.decide(&layer.policy, whose, stage);
            opinions.of(layer.policy.observes()).take(decision, named, |ground| self.cause(named(ground)));
        }
        opinions
    }

    /// What the guards and hazards that only log have found.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let Layers { own, all, .. } = self.layers;
        let team = self.layers.baseline().map(|baseline| &baseline.policy);
        let policies = [&own.policy, &all.policy].into_iter().chain(team);
        let logs = move |guard| policies.clone().any(|policy| policy.guard(guard) == GuardAction::Log);
        let guards = self.findings(&own.policy, Whose::Own).into_iter().filter(move |finding| logs(finding.guard));
        let is_logged = move |hazard| {
            self.layers.hazard(hazard) == GuardAction::Log
                || team.is_some_and(|team| team.hazard(hazard) == Some(GuardAction::Log))
        };
        let hazards = self.facts.reading.findings.iter().filter(move |finding| is_logged(finding.hazard));
        let hazards =
            hazards.map(|finding| format!("The hazard {} was noted: {}", finding.hazard.name(), finding.sentence));
        hazards.chain(guards.map(|finding| format!("The {} guard noted: {}", finding.guard.name(), finding.message)))
    }

    pub fn steps(&self) -> Vec<Step> {
        let Layers { own, all, .. } = self.layers;
        let of = |policy: &Policy, whose| {
            let steps = self.with_facts(policy, whose, Stage::First, |facts| policy.explain(&self.arguments, facts).1);
            // Whether a policy for all servers lists the tool is no news.
            steps.into_iter().filter(move |step| whose == Whose::Own || step.rule != Reason::Rule("/tools".into()))
        };
        let hazards = self.facts.reading.findings.iter().map(|finding| Step {
            rule: Reason::Hazard(finding.hazard),
            text: finding.sentence.clone(),
            held: Some(true),
        });
        let team = self.layers.baseline().into_iter().flat_map(|baseline| of(&baseline.policy, Whose::Team));
        let team = team.map(|step| Step { rule: Reason::Team(step.rule.into()), ..step });
        let shared = of(&all.policy, Whose::All).map(|step| Step { rule: Reason::Shared(step.rule.into()), ..step });
        hazards.chain(team).chain(of(&own.policy, Whose::Own)).chain(shared).collect()
    }

    /// The reasons to ask that no policy lifts.
    fn forced(&self) -> impl Iterator<Item = Cause> {
        let alarms = self.facts.alarms;
        let own_files = alarms.own_files.iter().map(|alarm| Cause::of_alarm(Reason::OwnFiles, alarm));
        let withheld = changed_tool::forced_question(&self.layers.own.policy, alarms.review);
        own_files.chain(
            withheld.map(|why| Cause::of_rule(Ground { rule: Reason::Guard(Guard::ChangedTool), message: why.into() })),
        )
    }

    fn decide(&self, policy: &Policy, whose: Whose, stage: Stage) -> Decision {
        self.with_facts(policy, whose, stage, |facts| match self.call.subject {
            Subject::Tool => policy.decide(&self.arguments, facts),
            // What a server may ask of its client is not `@all`'s to say.
            Subject::Sampling if whose == Whose::All => Decision::Allow { charges: Vec::new() },
            subject => with_guards(policy.decide_feature(subject, stage), policy, facts.findings, stage),
        })
    }

    fn with_facts<T>(&self, policy: &Policy, whose: Whose, stage: Stage, work: impl FnOnce(&policy::Facts) -> T) -> T {
        let Facts { now, counters, place, resolved, reading, category, classified, address, .. } = *self.facts;
        let (id, category) = match whose {
            Whose::Own => (self.layers.own.id.as_str(), category),
            Whose::All => (self.layers.all.id.as_str(), category),
            Whose::Team => (TEAM_ID, classified),
        };
        let caller = &self.call.caller;
        let project = place.project.first().or(caller.directory.as_ref()).and_then(|folder| folder.to_str());
        let about = About {
            server: &caller.server,
            command: &address.command,
            url: &address.url,
            client: &caller.client,
            project: project.unwrap_or_default(),
            category,
        };
        let findings = &self.findings(policy, whose);
        work(&policy::Facts {
            now,
            owners: caller.owners(id),
            counters,
            place,
            resolved,
            reading,
            about,
            findings,
            stage,
        })
    }

    fn findings(&self, policy: &Policy, whose: Whose) -> Vec<Finding> {
        let alarms = self.facts.alarms;
        let changed = changed_tool::message(policy, alarms.review);
        let changed = changed.map(|message| Finding { guard: Guard::ChangedTool, message: message.into() });
        // A complaint about the arguments would quote an unreviewed schema to the model.
        let own = &self.layers.own.policy;
        // In observe mode the model has seen it, and nothing but the team's guard would stop the call.
        let is_unseen =
            changed_tool::is_kept_from_model(own, alarms.review) && !(whose == Whose::Team && own.observes());
        let raised = alarms.raised.iter().filter(|(guard, _)| *guard != Guard::Schema || !is_unseen);
        changed
            .into_iter()
            .chain(raised.map(|(guard, alarm)| Finding { guard: *guard, message: alarm.message.clone() }))
            .collect()
    }

    fn teams_cause(&self, baseline: &Baseline, ground: Ground) -> Cause {
        let cause = self.cause(ground);
        Cause { message: baseline.question(&cause.reason, cause.message), ..cause }.for_team()
    }

    fn cause(&self, ground: Ground) -> Cause {
        match self.facts.alarms.raised.iter().find(|(guard, _)| ground.rule == Reason::Guard(*guard)) {
            Some((guard, alarm)) if *guard != Guard::Schema => Cause::of_alarm(ground.rule, alarm),
            _ => Cause::of_rule(ground),
        }
    }
}

/// A resource, a prompt or an unknown method meets the guards as a tool does.
fn with_guards(decision: Decision, policy: &Policy, findings: &[Finding], stage: Stage) -> Decision {
    let found = |action| {
        let found =
            findings.iter().filter(move |finding| stage != Stage::Resumed && policy.guard(finding.guard) == action);
        found.map(|finding| Ground { rule: Reason::Guard(finding.guard), message: finding.message.clone() })
    };
    let questions: Vec<_> = found(GuardAction::Ask).filter(|_| stage == Stage::First).collect();
    match (decision, found(GuardAction::Deny).next()) {
        (denied @ Decision::Deny(_), _) => denied,
        (_, Some(ground)) => Decision::Deny(ground),
        (Decision::Ask(grounds), None) => Decision::Ask([grounds, questions].concat()),
        (decision, None) if questions.is_empty() => decision,
        (_, None) => Decision::Ask(questions),
    }
}
