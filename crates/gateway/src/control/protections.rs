//! The Protections screen: the hazards and the rules for all servers, and a shell line tried against them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use toolbooth_api::{Call, Objection, Protections, Result, TryShellLine};
use toolbooth_api::{Decision as Recorded, Decisions, Error, GetProtections, HazardAction, HazardSetting, ListCalls};
use toolbooth_catalogue::{Active, shown_entry};
use toolbooth_checkpoint::{Judgement, Next, Team};
use toolbooth_core::{Hazard, Reason};
use toolbooth_effects::Finding;
use toolbooth_policy::GuardAction;

use super::imagined::Imagined;
use super::policies::words::usual;
use super::{Context, Routes, team};
use crate::host::layer;

const RECENT: i64 = 7 * 24 * 3_600_000;

pub fn routes(routes: &mut Routes) {
    routes.add(get);
    routes.add(try_line);
}

fn shown(action: GuardAction) -> HazardAction {
    match action {
        GuardAction::Off => HazardAction::Off,
        GuardAction::Log => HazardAction::Log,
        GuardAction::Ask => HazardAction::Ask,
        GuardAction::Deny => HazardAction::Deny,
    }
}

/// What the team's baseline does about a hazard, if that stops a call.
fn teams(gateway: &Context, hazard: Hazard) -> Option<GuardAction> {
    let Team::Baseline(baseline) = &*gateway.team.layer()? else { return None };
    let stops = |action: &GuardAction| matches!(action, GuardAction::Ask | GuardAction::Deny);
    baseline.policy.hazard(hazard).filter(stops).filter(|_| !baseline.policy.observes())
}

async fn get(gateway: Context, _: GetProtections) -> Result<Protections> {
    let all = gateway.catalogue.registry().all();
    let mut others: Vec<_> = gateway.catalogue.registry().policies.values().cloned().collect();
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
        let found = gateway.catalogue.store.calls(filter).await.map_err(Error::failed)?;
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
            team: teams(&gateway, hazard).map(shown),
        }
    };
    Ok(Protections {
        policy: all.row.name.clone(),
        policy_path: gateway.catalogue.policy_path(&all.row).display().to_string(),
        problems: all.problems(),
        observing: all.policy.observes(),
        hazards: Hazard::ALL.into_iter().map(setting).collect(),
        rules: all.policy.entries(None).into_iter().map(shown_entry).collect(),
        team: team::described(&gateway),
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

async fn try_line(gateway: Context, TryShellLine { line, folder }: TryShellLine) -> Result<Vec<Objection>> {
    let all = gateway.catalogue.registry().all();
    let home = std::env::home_dir().unwrap_or_default();
    let folder = match folder.trim().strip_prefix('~') {
        Some(rest) => home.join(rest.trim_start_matches(['/', '\\'])),
        None => PathBuf::from(folder.trim()),
    };
    if !folder.is_absolute() {
        return Err(Error::invalid("Choose the folder that the line would run in."));
    }
    let arguments = &serde_json::json!({"command": line}).to_string();
    let imagined = Imagined { client: String::new(), project: Some(folder), tool: "shell", arguments };
    let (call, case) = imagined.gather(&gateway, &all, layer(&gateway.catalogue, &all)).await;
    let Judgement { ruling, next, .. } = gateway.checkpoint.try_out(&call, &case, None);

    let of_hazard = |Finding { hazard, sentence, .. }: &Finding| {
        let own = usual(&all.policy, *hazard);
        let (action, title) = match teams(&gateway, *hazard).filter(|action| *action as u8 >= own as u8) {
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
        case.reading.findings.iter().map(of_hazard).chain(grounds.into_iter().filter_map(of_rule)).collect();
    objections.sort_by_key(|objection| std::cmp::Reverse(objection.action as u8));
    Ok(objections)
}
