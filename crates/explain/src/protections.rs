//! The Protections screen: the hazards and the rules for all servers, and a shell line tried against them.

use std::collections::HashMap;
use std::sync::Arc;

use toolbooth_api::{
    Call, Decision as Recorded, Decisions, Error, HazardAction, HazardSetting, ListCalls, Objection, Protections,
    Result,
};
use toolbooth_catalogue::{Active, Catalogue, shown_entry};
use toolbooth_checkpoint::{Judgement, Next, Team};
use toolbooth_core::{Hazard, Reason};
use toolbooth_effects::Finding;
use toolbooth_policy::{GuardAction, Policy};

use crate::words::usual;

const RECENT: i64 = 7 * 24 * 3_600_000;

fn shown(action: GuardAction) -> HazardAction {
    match action {
        GuardAction::Off => HazardAction::Off,
        GuardAction::Log => HazardAction::Log,
        GuardAction::Ask => HazardAction::Ask,
        GuardAction::Deny => HazardAction::Deny,
    }
}

/// What the team's baseline does about a hazard, if that stops a call.
fn teams(team: Option<&Team>, hazard: Hazard) -> Option<GuardAction> {
    let Team::Baseline(baseline) = team? else { return None };
    let stops = |action: &GuardAction| matches!(action, GuardAction::Ask | GuardAction::Deny);
    baseline.policy.hazard(hazard).filter(stops).filter(|_| !baseline.policy.observes())
}

/// Without the description of the team.
pub async fn protections(catalogue: &Catalogue, team: Option<&Team>) -> Result<Protections> {
    let all = catalogue.registry().all();
    let mut others: Vec<_> = catalogue.registry().policies.values().cloned().collect();
    others.retain(|other| other.row.id != all.row.id);
    others.sort_by(|one, other| one.row.name.cmp(&other.row.name));
    let stopped = Decisions::Any(vec![Recorded::Denied, Recorded::Approved, Recorded::Rejected, Recorded::Unanswered]);
    let since = Some(toolbooth_store::now() - RECENT);
    let filter =
        ListCalls { limit: Some(1000), since, decision: Some(stopped), partial: Some(true), ..ListCalls::default() };
    // A hazard that is set to Log leaves only a note.
    let noted = ListCalls { decision: None, search: Some("hazard was noted".into()), ..filter.clone() };
    let mut calls = HashMap::new();
    for filter in [filter, noted] {
        let found = catalogue.store.calls(filter).await.map_err(Error::failed)?;
        calls.extend(found.into_iter().map(|call| (call.id, call)));
    }
    let setting = |hazard: Hazard| {
        let action = usual(&all.policy, hazard);
        let (rule, note) = (format!("/hazards/{}", hazard.name()), format!("The hazard {} was noted", hazard.name()));
        let has_it = |call: &&Call| {
            call.rule.as_ref().is_some_and(|own| own.trim_start_matches("@team") == rule)
                || call.message.as_ref().is_some_and(|said| said.contains(&note))
        };
        HazardSetting {
            name: hazard.name().into(),
            title: hazard.title().into(),
            example: hazard.example().into(),
            action: shown(action),
            recent: calls.values().filter(has_it).count() as u64,
            exceptions: others.iter().filter_map(|other| exception(other, hazard, action)).collect(),
            team: teams(team, hazard).map(shown),
        }
    };
    Ok(Protections {
        policy: all.row.name.clone(),
        policy_path: catalogue.policy_path(&all.row).display().to_string(),
        problems: all.problems(),
        observing: all.policy.observes(),
        hazards: Hazard::ALL.into_iter().map(setting).collect(),
        rules: all.policy.entries(None).into_iter().map(shown_entry).collect(),
        team: None,
    })
}

fn exception(active: &Arc<Active>, hazard: Hazard, usual: GuardAction) -> Option<String> {
    let name = &active.row.name;
    if active.policy.observes() {
        return matches!(usual, GuardAction::Ask | GuardAction::Deny).then(|| format!("`{name}` only observes"));
    }
    let own = active.policy.hazard(hazard).filter(|own| *own != usual)?;
    Some(format!("`{name}` sets it to {}", own.name()))
}

/// What stands against a call that was tried under `all`, the policy for all servers. The strongest comes first.
pub fn objections(
    all: &Policy,
    team: Option<&Team>,
    findings: &[Finding],
    Judgement { ruling, next, .. }: Judgement,
) -> Vec<Objection> {
    let of_hazard = |Finding { hazard, sentence, .. }: &Finding| {
        let own = usual(all, *hazard);
        let (action, title) = match teams(team, *hazard).filter(|action| *action as u8 >= own as u8) {
            Some(action) => (action, format!("{}, as your team has set it", hazard.title())),
            None => (own, hazard.title().into()),
        };
        Objection { action: shown(action), title, sentence: sentence.clone() }
    };
    let action = if ruling.decision == Recorded::Unanswered { HazardAction::Ask } else { HazardAction::Deny };
    let grounds = match next {
        Next::Ask { causes, .. } => causes.into_iter().map(|cause| (cause.reason, cause.message)).collect(),
        _ => Vec::from_iter(ruling.reason.zip(ruling.message)),
    };
    let of_rule = |(reason, sentence)| match reason {
        Reason::Shared(_) => Some(Objection { action, title: "Your rule".into(), sentence }),
        Reason::Team(rule) if matches!(*rule, Reason::Hazard(_)) => None,
        Reason::Team(_) | Reason::NoBaseline => Some(Objection { action, title: "Your team's rule".into(), sentence }),
        Reason::OwnFiles => Some(Objection { action, title: "Toolbooth's own files".into(), sentence }),
        _ => None,
    };
    let mut objections: Vec<_> =
        findings.iter().map(of_hazard).chain(grounds.into_iter().filter_map(of_rule)).collect();
    objections.sort_by_key(|objection| std::cmp::Reverse(objection.action as u8));
    objections
}
