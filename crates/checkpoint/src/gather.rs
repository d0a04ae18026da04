//! Finds out everything about a call that takes a wait or grows with its arguments. No lock is held meanwhile.

use std::path::PathBuf;
use std::sync::Arc;

use toolbooth_core::{Guard, Subject, aside};
use toolbooth_effects::Reading;
use toolbooth_guards::{Alarms, Memory, Seen, own_files, schema, secrets};
use toolbooth_policy::{self as policy, Counters, GuardAction, Place, Resolved};
use toolbooth_risk::{Assessment, Trait};

use crate::call::{Call, home};
use crate::facts::{Facts, Round};
use crate::host::{Host, Looked, Standing};
use crate::passes::{Pass, Passes};

/// In the order of `Category`.
const CATEGORIES: [&str; 6] = ["Read", "Other", "Write", "Execute", "Destructive", "Financial"];

/// A call's facts, but for those that change from one moment to the next.
pub struct Case {
    pub standing: Standing,
    project: Arc<[PathBuf]>,
    resolved: Resolved,
    pub reading: Arc<Reading>,
    pub(crate) alarms: Alarms,
    pub(crate) passes: Vec<Arc<Pass>>,
}

impl Case {
    /// With no pause, and the user at hand.
    pub fn facts<'a>(&'a self, counters: &'a Counters, now: i64) -> Facts<'a> {
        Facts {
            now,
            counters,
            place: Place { project: &self.project, home: home() },
            resolved: &self.resolved,
            reading: &self.reading,
            category: CATEGORIES[self.standing.tool.assessment.category as usize],
            classified: CATEGORIES[self.standing.tool.classified.category as usize],
            address: &self.standing.address,
            alarms: &self.alarms,
            barred: None,
            passes: &self.passes,
            is_away: false,
            round: Round::First,
        }
    }
}

/// The user's word that a tool is harmless must not blind a guard that the team has set.
fn for_guards(Standing { layers, tool, .. }: &Standing) -> &Assessment {
    let is_teams = |guard| layers.baseline().is_some_and(|baseline| baseline.policy.guard(guard) != GuardAction::Off);
    let is_lowered = tool.assessment.category < tool.classified.category;
    if is_lowered && (is_teams(Guard::Flow) || is_teams(Guard::Loop)) { &tool.classified } else { &tool.assessment }
}

pub(crate) fn seen<'a>(call: &'a Call, arguments: &'a str, standing: &'a Standing, now: i64) -> Seen<'a> {
    let caller = &call.caller;
    Seen {
        client: &caller.client,
        session: &call.session.id,
        server_id: &caller.server_id,
        server: &caller.server,
        tool: if call.subject == Subject::Tool { &call.name } else { &call.method },
        arguments,
        assessment: for_guards(standing),
        now,
    }
}

pub(crate) async fn gather(
    host: &impl Host,
    call: &Arc<Call>,
    standing: Standing,
    passes: &Passes,
    memory: &Memory,
    now: i64,
) -> Case {
    let Standing { layers, tool, .. } = &standing;
    if layers.use_guard(Guard::Flow) && for_guards(&standing).has(Trait::SendsDataOut) {
        host.catch_up().await;
    }
    let mut passes = passes.of_caller(call, standing.granted, now);
    // A yes was for the tool as it was described, and a change must not lift a no.
    let is_for_tool = |pass: &Pass| {
        let is_same = !pass.allow || pass.fingerprint.as_deref() == tool.fingerprint.as_deref();
        is_same && pass.tool == standing.secrets.redact(&call.name)
    };
    passes.retain(|pass| pass.is_for_hazard() || is_for_tool(pass));
    let project = call.caller.project();
    let place = Place { project: &project, home: home() };
    let text = call.text();
    let arguments = policy::Call::new(&call.name, &call.arguments);
    let directory = call.directory();
    let seen = seen(call, &text, &standing, now);
    let (named, mut wanted) = aside(text.len(), || {
        let policies = layers.policies().filter(|_| call.subject == Subject::Tool);
        let of_rules = policies.flat_map(|(_, policy)| policy.paths(&arguments, place));
        let of_passes = passes.iter().flat_map(|pass| pass.paths(call, place));
        (own_files::Named::find(&seen, directory, &standing.own_files), of_rules.chain(of_passes).collect::<Vec<_>>())
    });
    wanted.extend(named.paths());
    let Looked { reading, resolved } = host.look(call, wanted).await;

    let alarms = aside(text.len(), || {
        let raise = |guard| match guard {
            _ if !layers.use_guard(guard) || call.subject == Subject::Sampling => None,
            Guard::Schema => schema::check(tool.schema.as_deref()?, &arguments),
            Guard::Secrets if call.subject == Subject::Tool && call.is_known_free_of(&standing.secrets) => None,
            Guard::Secrets => secrets::check(&text, &standing.secrets),
            Guard::Flow => memory.check_flow(&seen, &reading),
            Guard::Loop => memory.check_loop(&seen),
            Guard::ChangedTool => None,
        };
        let order = [Guard::Schema, Guard::Secrets, Guard::Flow, Guard::Loop];
        Alarms {
            raised: order.into_iter().filter_map(|guard| Some((guard, raise(guard)?))).collect(),
            own_files: named.with_effects(&reading, &standing.own_files).check(
                &seen,
                resolved.as_ref(),
                &standing.own_files,
            ),
            review: tool.review,
        }
    });
    Case { standing, project, resolved: resolved.unwrap_or_default(), reading: reading.into(), alarms, passes }
}
