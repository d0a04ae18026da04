//! The gateway's own state and settings.

use toolbooth_api::{Error, GetStatus, ListSettings, Result, SetSetting, Setting, Status, Stop, Subscribe, Warning};
use toolbooth_catalogue::settings;

use super::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(status);
    routes.add(stop);
    routes.add(list_settings);
    routes.add(set_setting);
    routes.add(subscribe);
}

async fn status(gateway: Context, _: GetStatus) -> Result<Status> {
    gateway.team.look_again().await;
    let mut warnings: Vec<_> =
        gateway.catalogue.warnings().into_values().map(|message| Warning { subject: None, message }).collect();
    let mut policies: Vec<_> = gateway.catalogue.registry().policies.values().cloned().collect();
    policies.sort_by(|one, other| one.row.name.cmp(&other.row.name));
    let observing =
        policies.iter().filter(|active| active.policy.observes()).map(|active| active.row.name.clone()).collect();
    for active in policies {
        let Some(problem) = active.problems().into_iter().next() else { continue };
        let line = if problem.line > 0 { format!(", line {}", problem.line) } else { String::new() };
        let help = problem.help.map(|help| format!("; {help}")).unwrap_or_default();
        let message = format!(
            "The policy file of `{}` is not in force, so revision {} still is. {}{line}: {}{help}",
            active.row.name,
            active.row.revision,
            gateway.catalogue.policy_path(&active.row).display(),
            problem.message,
        );
        warnings.push(Warning { subject: Some(active.row.name.clone()), message });
    }
    warnings.extend(gateway.catalogue.review_warnings());
    let held = gateway.catalogue.held_changes();
    warnings.extend(held.iter().map(|change| Warning {
        subject: Some(change.policy.clone()),
        message: format!(
            "An edit of the policy of `{}` is not in force: the lock is on, so it waits in the app.",
            change.policy
        ),
    }));
    let servers = gateway.catalogue.registry().servers.len();
    let mut telemetry = gateway.exporter.status().await;
    telemetry
        .iter_mut()
        .for_each(|telemetry| telemetry.fault = telemetry.fault.take().map(|fault| gateway.worded(fault)));
    Ok(Status {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").into(),
        home: gateway.catalogue.home.path().display().to_string(),
        paused: gateway.catalogue.settings.is_paused(),
        pauses: gateway.checkpoint.pauses.list(),
        away: gateway.checkpoint.pauses.is_away(),
        digest: toolbooth_answers::away::has_digest(&gateway.answers()),
        locked: gateway.catalogue.settings.is_locked(),
        lock_chosen: gateway.is_lock_chosen(),
        lock_requests: toolbooth_core::lock(&gateway.lock_requests).len(),
        held_changes: held.len(),
        servers,
        observing,
        connections: gateway.connections.all().len(),
        waiting: gateway
            .checkpoint
            .questions
            .list(gateway.checkpoint.now())
            .iter()
            .filter(|listed| listed.waiting > 0)
            .count(),
        port: gateway.proxy.port().ok(),
        secrets: gateway.catalogue.vault.describe(),
        telemetry,
        warnings: warnings
            .into_iter()
            .map(|warning| Warning { message: gateway.worded(warning.message), ..warning })
            .collect(),
    })
}

async fn stop(gateway: Context, _: Stop) -> Result<()> {
    let marked = std::fs::write(gateway.catalogue.home.stop_marker(), "");
    gateway.stopping.send_replace(true);
    marked.map_err(|error| {
        Error::failed(format!("The gateway stops, but a connected client may start it again: {error}."))
    })
}

/// The connection itself starts the events.
async fn subscribe(gateway: Context, _: Subscribe) -> Result<()> {
    gateway.remember_app().await;
    Ok(())
}

async fn list_settings(gateway: Context, _: ListSettings) -> Result<Vec<Setting>> {
    Ok(gateway.catalogue.settings.list())
}

async fn set_setting(gateway: Context, SetSetting { key, value }: SetSetting) -> Result<()> {
    if !key.starts_with("otlp.") {
        return gateway.catalogue.put_setting(&key, settings::validate(&key, value.as_deref())?).await;
    }
    gateway.exporter.set(&key, value.as_deref()).await?;
    let stored = gateway.catalogue.settings.text(&key);
    gateway.note(format!("The setting {key} was {}", stored.map_or("unset".into(), |value| format!("set to {value}"))));
    Ok(())
}
