//! Applies retention, and tells the user when the database is in trouble.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use toolbooth_api::Topic;
use toolbooth_catalogue::settings::{DAYS, MEGABYTES, OTLP_ENDPOINT};
use toolbooth_store::{Error, Retention, SET_ASIDE, now};

use crate::Gateway;

const HOUR: Duration = Duration::from_secs(3600);
/// However busy the gateway is, retention is looked at no more often than this.
const SPACING: Duration = Duration::from_secs(1);

pub fn start(gateway: &Arc<Gateway>) {
    // Past a limit on file sizes, a write must fail as it does on a full disk, not end the process.
    #[cfg(unix)]
    let _ = tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into());
    if let Some(path) = gateway.catalogue.settings.text(SET_ASIDE) {
        gateway.catalogue.warn(SET_ASIDE, Some(set_aside(gateway, &path)));
    }
    tokio::spawn(report_trouble(gateway.clone()));
    tokio::spawn(keep_up(gateway.clone()));
}

fn set_aside(gateway: &Gateway, path: &str) -> String {
    format!(
        "The database was damaged or missing, so every call is paused. What was left of it is kept as {path}. What \
         could be read of its servers, policies, grants and settings was carried over, but limits may have been \
         refilled, the lock may be off, and a server that was lost comes back with a new policy. Check \
         `toolbooth server list` and each policy (their files are in {}), then run `toolbooth resume`.",
        gateway.catalogue.home.policies().display()
    )
}

async fn report_trouble(gateway: Arc<Gateway>) {
    let mut trouble = gateway.catalogue.store.trouble();
    while trouble.changed().await.is_ok() {
        let error = trouble.borrow_and_update().clone();
        match error {
            Some(error @ Error::Damaged(_)) => gateway.catalogue.warn("damage", Some(error.to_string())),
            // The checkpoint warns under the same subject, so this also takes its warning down.
            error => {
                let refusing = |error| format!("Calls are being refused, because they cannot be recorded. {error}");
                gateway.catalogue.warn("history", error.map(refusing));
            }
        }
        gateway.catalogue.feed.changed(Topic::History);
    }
}

/// Wakes when anything has happened, and otherwise once an hour.
async fn keep_up(gateway: Arc<Gateway>) {
    let events = gateway.catalogue.feed.subscribe();
    loop {
        if !gateway.catalogue.settings.is_paused() && gateway.catalogue.settings.text(SET_ASIDE).is_some() {
            gateway.catalogue.warn(SET_ASIDE, None);
            let _ = gateway.catalogue.put_setting(SET_ASIDE, None).await;
        }
        sleep(SPACING).await;
        forget_late_results(&gateway).await;
        prune(&gateway).await;
        let _ = timeout(HOUR, events.next()).await;
    }
}

/// Takes a forgotten call's text out of the database's files, once another program has stopped reading them.
pub fn finish_forgetting(gateway: &Arc<Gateway>) {
    let gateway = gateway.clone();
    tokio::spawn(async move {
        while gateway.catalogue.store.empty_log().await != Ok(true) {
            sleep(SPACING).await;
        }
    });
}

async fn forget_late_results(gateway: &Arc<Gateway>) {
    let forgot = gateway.catalogue.store.forget_late_results().await;
    if forgot == Err(Error::StillRead) {
        finish_forgetting(gateway);
    }
    let failure =
        news(gateway, &forgot).map(|error| format!("The result of a forgotten call cannot be removed. {error}"));
    gateway.catalogue.warn("forgetting", failure);
    if forgot == Ok(true) {
        gateway.catalogue.feed.changed(Topic::History);
    }
}

/// The failure, unless it is the database's own trouble, which has a warning already.
fn news<'a>(gateway: &Gateway, done: &'a Result<bool, Error>) -> Option<&'a Error> {
    done.as_ref().err().filter(|&error| gateway.catalogue.store.trouble().borrow().as_ref() != Some(error))
}

async fn prune(gateway: &Gateway) {
    let mut any = false;
    loop {
        let started = Instant::now();
        // A failure is tried again at the next waking.
        let pruned = gateway.catalogue.store.prune(retention(gateway)).await;
        gateway
            .catalogue
            .warn("pruning", news(gateway, &pruned).map(|error| format!("Old calls cannot be removed. {error}")));
        if pruned != Ok(true) {
            break;
        }
        any = true;
        // Calls have the database to themselves at least half of the time.
        sleep(started.elapsed().min(SPACING)).await;
    }
    if any {
        gateway.catalogue.feed.changed(Topic::History);
    }
}

fn retention(gateway: &Gateway) -> Retention {
    let hour = HOUR.as_millis() as i64;
    let age = (gateway.catalogue.settings.get(&DAYS) as i64).saturating_mul(24 * hour);
    // In whole hours, so that old calls go in batches.
    let since = (now() / hour * hour).saturating_sub(age);
    let bytes = (gateway.catalogue.settings.get(&MEGABYTES) as i64).saturating_mul(1 << 20);
    let waiting = gateway.checkpoint.questions.waiting().into_iter().min();
    Retention { since, age, bytes, waiting, is_sending: gateway.catalogue.settings.text(OTLP_ENDPOINT).is_some() }
}
