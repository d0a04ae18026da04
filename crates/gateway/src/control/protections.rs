//! The Protections screen: the hazards and the rules for all servers, and a shell line tried against them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use toolbooth_api::{Decision as Recorded, Decisions, Error, GetProtections, HazardAction, HazardSetting, ListCalls};
use toolbooth_api::{Objection, Protections, Result, TryShellLine};
use toolbooth_catalogue::Active;
use toolbooth_disk::RealDisk;
use toolbooth_effects::{self as effects, Disk, Hazard};
use toolbooth_policy::{About, Call, Counters, Decision, Facts, GuardAction, Owners, Place, Stage};

use super::policies::entries;
use super::policies::words::usual;
use super::{Context, Routes};

const RECENT: i64 = 7 * 24 * 3_600_000;
const PATIENCE: Duration = Duration::from_secs(3);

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

async fn get(gateway: Context, _: GetProtections) -> Result<Protections> {
    let all = gateway.catalogue.registry().all();
    let mut others: Vec<_> = gateway.catalogue.registry().policies.values().cloned().collect();
    others.retain(|other| other.row.id != all.row.id);
    others.sort_by(|one, other| one.row.name.cmp(&other.row.name));
    let stopped = Decisions::Any(vec![Recorded::Denied, Recorded::Approved, Recorded::Rejected, Recorded::Unanswered]);
    let since = Some(toolbooth_store::now() - RECENT);
    let filter =
        ListCalls { limit: Some(1000), since, decision: Some(stopped), partial: Some(true), ..ListCalls::default() };
    let calls = gateway.catalogue.store.calls(filter).await.map_err(Error::failed)?;
    let setting = |hazard: Hazard| {
        let action = usual(&all.policy, hazard);
        let rule = format!("/hazards/{}", hazard.name());
        HazardSetting {
            name: hazard.name().into(),
            title: hazard.title().into(),
            example: hazard.example().into(),
            action: shown(action),
            recent: calls.iter().filter(|call| call.rule.as_ref() == Some(&rule)).count() as u64,
            exceptions: others.iter().filter_map(|other| exception(other, hazard, action)).collect(),
        }
    };
    Ok(Protections {
        policy: all.row.name.clone(),
        policy_path: gateway.catalogue.policy_path(&all.row).display().to_string(),
        problems: all.problems(),
        observing: all.policy.observes(),
        hazards: Hazard::ALL.into_iter().map(setting).collect(),
        rules: all.policy.entries(None).into_iter().map(entries::shown).collect(),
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
    let mut place = effects::Place::new(&folder, &home);
    place.state.push(effects::Place::spell(gateway.catalogue.home.path()));
    let trying = tokio::task::spawn_blocking(move || {
        let disk = RealDisk::new(PATIENCE);
        let reading = effects::read(effects::Call::Shell(&line), &place, &effects::Made::default(), &disk);
        let hazard = |finding: &effects::Finding| Objection {
            action: shown(usual(&all.policy, finding.hazard)),
            title: finding.hazard.title().into(),
            sentence: finding.sentence.clone(),
        };
        let mut objections: Vec<_> = reading.findings.iter().map(hazard).collect();

        let call = Call::new("shell", "{}");
        let project = [folder];
        let place = Place { project: &project, home: Some(&home) };
        let real = |path: PathBuf| Some((PathBuf::from(disk.real(&effects::Place::spell(&path))?), path));
        let resolved = all.policy.paths(&call, place).into_iter().filter_map(real).map(|(real, path)| (path, real));
        let facts = Facts {
            now: 0,
            owners: Owners { session: "", grant: "", policy: "", server: "" },
            counters: &Counters::default(),
            place,
            resolved: &resolved.collect(),
            findings: &[],
            reading: &reading,
            about: About { project: &project[0].to_string_lossy(), ..About::default() },
            stage: Stage::First,
        };
        let (action, grounds) = match all.policy.decide(&call, &facts) {
            Decision::Deny(ground) | Decision::Limited { ground, .. } => (HazardAction::Deny, vec![ground]),
            Decision::Ask(grounds) => (HazardAction::Ask, grounds),
            Decision::Allow { .. } | Decision::Hidden => (HazardAction::Off, Vec::new()),
        };
        objections.extend(grounds.into_iter().map(|ground| Objection {
            action,
            title: "Your rule".into(),
            sentence: ground.message,
        }));
        objections.sort_by_key(|objection| std::cmp::Reverse(objection.action as u8));
        objections
    });
    let timed_out = |_| Error::failed("The disk does not answer. Try another folder.");
    tokio::time::timeout(2 * PATIENCE, trying).await.map_err(timed_out)?.map_err(Error::failed)
}
