//! Tells the user when a server appears in a client's file that does not go through the gateway, or a hook is lost.
//!
//! It compares the files' times and does not ask for events: most of the folders do not exist yet, and one of them is
//! the home folder, whose every change macOS would report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use toolbooth_api::{Event, Topic};
use toolbooth_clients::{ClientHooks, Drift, HookState, Hooks, Selection};
use toolbooth_core::{lock, visible};

use super::files::{add_protected_files, blocking, clients, reading};
use super::keychain::release_returned;
use crate::state::Servers;

pub const WARNING: &str = "clients";
pub const HOOKS_WARNING: &str = "hooks";
const INTERVAL: Duration = Duration::from_secs(2);
/// A new profile's folder or a launcher that is gone changes none of the known files.
const ROUNDS_BETWEEN_FULL_LOOKS: u64 = 30;
/// A client's file may lie on a drive that does not answer.
const FIRST_READING: Duration = Duration::from_secs(3);
const NAMES_SHOWN: usize = 3;

type Stamp = Option<(u64, Option<std::time::SystemTime>, Option<std::time::SystemTime>)>;

pub fn start(servers: &Arc<Servers>) {
    let Ok(clients) = clients(servers, None) else { return };
    // Known before the first call, and then kept up by the watcher.
    add_protected_files(servers, clients.recorded_files());
    let (servers, program) = (servers.clone(), servers.program.clone());
    tokio::spawn(async move {
        if let Err(error) =
            blocking(&clients, move |clients| clients.refresh_launcher(&program).and(clients.remember_variables()))
                .await
        {
            tracing::warn!("{}", error.message);
        }
        watch(servers).await;
    });
}

/// Once, since a gateway's first call may come before the watcher's first look.
pub async fn learn_holds(servers: &Servers) {
    let read = async || {
        let Ok(clients) = clients(servers, None) else { return };
        let read = blocking(&clients, |clients| Ok((!clients.recorded_files().is_empty()).then(|| clients.holds())));
        if let Ok(Ok(Some(holds))) = tokio::time::timeout(FIRST_READING, read).await {
            lock(&servers.holds).extend(holds);
        }
    };
    servers.holds_read.get_or_init(read).await;
}

/// As `learn_holds`, so that no call brings an entry's secret into the history.
pub async fn learn_secrets(servers: &Servers) {
    let read = async || {
        let Ok(clients) = clients(servers, None) else { return };
        let read = blocking(&clients, |clients| {
            let has_protected = !clients.recorded_files().is_empty();
            has_protected.then(|| clients.secret_values(&Selection::default())).transpose()
        });
        if let Ok(Ok(Some(values))) = tokio::time::timeout(FIRST_READING, read).await {
            servers.catalogue.vault.note_seen(values).await;
        }
    };
    servers.secrets_read.get_or_init(read).await;
}

async fn watch(servers: Arc<Servers>) {
    let (mut paths, mut stamps, mut digest) = (Arc::new(Vec::new()), Vec::new(), None);
    for round in 0_u64.. {
        let Ok(clients) = clients(&servers, None) else { return };
        let (known_paths, known_stamps) = (paths.clone(), std::mem::take(&mut stamps));
        let look = reading(&clients, move |clients| {
            // Taken before the files are read, so that a save during the reading counts next time.
            let stamps: Vec<_> = known_paths.iter().map(|path: &PathBuf| stamp(path)).collect();
            let is_due = stamps != known_stamps || round % ROUNDS_BETWEEN_FULL_LOOKS == 0;
            Ok((stamps, is_due.then(|| clients.drift()).transpose()?))
        });
        let looked = look.await;
        if looked.is_err() {
            // One of them may be on a drive that has stopped answering, which the next full look passes over.
            (paths, stamps) = (Arc::default(), vec![None]);
        }
        if let Ok((now, drift)) = looked {
            stamps = now;
            if let Some(Drift { unprotected, digest: found, paths: looked_at, protected, secrets, hooks, holds }) =
                drift
            {
                servers.catalogue.vault.note_seen(secrets).await;
                paths = Arc::new(looked_at);
                *lock(&servers.holds) = holds;
                *lock(&servers.protected_files) = protected.into();
                if digest.replace(found.clone()).is_some_and(|before| before != found) {
                    servers.catalogue.feed.changed(Topic::Clients);
                    servers.catalogue.feed.changed(Topic::Servers);
                }
                announce(&servers, &unprotected);
                warn_of_hooks(&servers, &hooks);
                release_returned(&servers, &clients).await;
            }
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|file| (file.len(), file.modified().ok(), file.created().ok()))
}

fn announce(servers: &Servers, unprotected: &[(String, String)]) {
    let title = match unprotected.len() {
        0 => return,
        1 => "A server is not protected".into(),
        count => format!("{count} servers are not protected"),
    };
    let named =
        unprotected.iter().take(NAMES_SHOWN).map(|(client, name)| format!("“{:.60}” in {client}", visible(name)));
    let others = if unprotected.len() > NAMES_SHOWN { " and others" } else { "" };
    let body = format!(
        "Calls to {}{others} go around Toolbooth. Protect them under Clients in the app.",
        named.collect::<Vec<_>>().join(", ")
    );
    // With the app closed nobody hears a notice, so it also stands in `status` until the clients are listed.
    servers.catalogue.warn(WARNING, Some(format!("{body} In a terminal, run `toolbooth clients protect`.")));
    servers.catalogue.feed.publish(&Event::Notice { title, body });
}

/// The warning stands until the user mends the hooks, takes them out or declines them.
fn warn_of_hooks(servers: &Servers, hooks: &Hooks) {
    let clients = |is_meant: fn(&ClientHooks) -> bool| {
        let names: BTreeSet<_> =
            hooks.clients.iter().filter(|own| is_meant(own)).map(|own| own.client_name.as_str()).collect();
        (!names.is_empty()).then(|| Vec::from_iter(names).join(", "))
    };
    let lost = clients(|own| own.lost)
        .map(|names| format!("Toolbooth's hooks are no longer in force in {names}. Install them again."));
    let off = clients(|own| own.state == HookState::SwitchedOff)
        .map(|names| format!("A setting switches Toolbooth's hooks off in {names}, everywhere or in a project."));
    let waiting = clients(|own| own.state == HookState::WaitingForTrust)
        .map(|names| format!("{names} does not run Toolbooth's hooks until you trust them there, with `/hooks`."));
    let offer = hooks
        .offer
        .then(|| "Toolbooth can now check your agents' own shell and file tools too, with hooks.".to_owned());
    let command = if lost.is_some() || offer.is_some() { "protect" } else { "list" };
    // The user has just been shown the step for trust, so that alone is no news.
    let is_news = lost.is_some() || off.is_some() || offer.is_some();
    let body = [lost, off, waiting, offer].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let warning =
        (!body.is_empty()).then(|| format!("{body} In a terminal, run `toolbooth clients {command} --hooks-only`."));
    if is_news && servers.catalogue.warnings().get(HOOKS_WARNING) != warning.as_ref() {
        servers.catalogue.feed.publish(&Event::Notice { title: "Some built-in tools are not checked".into(), body });
    }
    servers.catalogue.warn(HOOKS_WARNING, warning);
}

/// Brings the warning up to date without waiting for the watcher.
pub async fn review_hooks(servers: &Servers) {
    let Ok(clients) = clients(servers, None) else { return };
    if let Ok(hooks) = reading(&clients, |clients| clients.hooks(&Selection::default())).await {
        warn_of_hooks(servers, &hooks);
    }
}
