//! Tells the user when a server appears in a client's file that does not go through the gateway, or a hook is lost.
//!
//! It compares the files' times and does not ask for events: most of the folders do not exist yet, and one of them is
//! the home folder, whose every change macOS would report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use toolbooth_api::{Event, Topic};
use toolbooth_clients::{ClientHooks, Drift, HookState, Hooks};
use toolbooth_core::lock;
use toolbooth_core::visible;

use super::files::{PROGRAM, add_protected_files, blocking, clients, reading};
use super::keychain::release_returned;
use crate::Gateway;
use crate::host::{OWN_HOLDS, PROTECTED_FILES};

pub const WARNING: &str = "clients";
pub const HOOKS_WARNING: &str = "hooks";
const INTERVAL: Duration = Duration::from_secs(2);
/// A new profile's folder or a launcher that is gone changes none of the known files.
const ROUNDS_BETWEEN_FULL_LOOKS: u64 = 30;
/// A client's file may lie on a drive that does not answer.
const FIRST_READING: Duration = Duration::from_secs(3);
const NAMES_SHOWN: usize = 3;

type Stamp = Option<(u64, Option<std::time::SystemTime>, Option<std::time::SystemTime>)>;

pub fn start(gateway: &Arc<Gateway>) {
    LazyLock::force(&PROGRAM);
    let Ok(clients) = clients(gateway, None) else { return };
    // Known before the first call, and then kept up by the watcher.
    add_protected_files(clients.recorded_files());
    let gateway = gateway.clone();
    tokio::spawn(async move {
        if let Err(error) =
            blocking(&clients, |clients| clients.refresh_launcher(&PROGRAM).and(clients.remember_variables())).await
        {
            tracing::warn!("{}", error.message);
        }
        watch(gateway).await;
    });
}

/// Once, since a gateway's first call may come before the watcher's first look.
pub async fn learn_holds(gateway: &Gateway) {
    static DONE: tokio::sync::OnceCell<()> = tokio::sync::OnceCell::const_new();
    let read = async || {
        let Ok(clients) = clients(gateway, None) else { return };
        let read = blocking(&clients, |clients| Ok((!clients.recorded_files().is_empty()).then(|| clients.holds())));
        if let Ok(Ok(Some(holds))) = tokio::time::timeout(FIRST_READING, read).await {
            lock(&OWN_HOLDS).extend(holds);
        }
    };
    DONE.get_or_init(read).await;
}

async fn watch(gateway: Arc<Gateway>) {
    let (mut paths, mut stamps, mut digest) = (Arc::new(Vec::new()), Vec::new(), None);
    for round in 0_u64.. {
        let Ok(clients) = clients(&gateway, None) else { return };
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
                gateway.catalogue.vault.note_seen(secrets).await;
                paths = Arc::new(looked_at);
                *lock(&OWN_HOLDS) = holds;
                *lock(&PROTECTED_FILES) = protected.into();
                if digest.replace(found.clone()).is_some_and(|before| before != found) {
                    gateway.catalogue.feed.changed(Topic::Clients);
                    gateway.catalogue.feed.changed(Topic::Servers);
                }
                announce(&gateway, &unprotected);
                warn_of_hooks(&gateway, &hooks);
                release_returned(&gateway, &clients).await;
            }
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|file| (file.len(), file.modified().ok(), file.created().ok()))
}

fn announce(gateway: &Gateway, unprotected: &[(String, String)]) {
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
    gateway.catalogue.warn(WARNING, Some(format!("{body} In a terminal, run `toolbooth clients protect`.")));
    gateway.catalogue.feed.publish(&Event::Notice { title, body });
}

/// The warning stands until the user mends the hooks, takes them out or declines them.
pub fn warn_of_hooks(gateway: &Gateway, hooks: &Hooks) {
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
    if is_news && gateway.catalogue.warnings().get(HOOKS_WARNING) != warning.as_ref() {
        gateway.catalogue.feed.publish(&Event::Notice { title: "Some built-in tools are not checked".into(), body });
    }
    gateway.catalogue.warn(HOOKS_WARNING, warning);
}
