//! Starting and stopping.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use toolbooth_api::Home;
use toolbooth_policy::Counters;
use toolbooth_store::Store;

use crate::sockets::{Claim, Peer, Sockets};
use crate::{Gateway, clients, connectors, control, log, policies, proxy, registry, remote, settings, vault};

/// How long servers that run in the gateway are given to end.
const TIDYING: Duration = Duration::from_secs(6);
const USUAL_SIZE: usize = 16_000_000;

/// Runs the gateway until it is stopped, and calls `ready` once it answers. `port` overrides the remembered one.
/// `commands` are the command line's, each as its words after `toolbooth`.
pub async fn serve(home: Home, port: Option<u16>, commands: Vec<String>, ready: impl FnOnce()) -> Result<()> {
    home.prepare()?;
    let mut claim = Claim::take(&home).await?;
    let gateway = Arc::new(open(home.clone(), commands)?);
    let ending = toolbooth_os::ending()?;
    // A file that was saved while no gateway ran is in force before the first call.
    policies::watch(&gateway).await;
    proxy::start(&gateway, port).await;
    clients::start(&gateway);
    crate::history::start(&gateway);
    learn_secrets(&gateway).await;
    let sockets = Sockets::open(&mut claim)?;
    let _ = std::fs::remove_file(home.stop_marker());
    log::note(&format!("The gateway runs in {}.", home.path().display()));
    ready();

    let mut stopping = gateway.stopping.subscribe();
    tokio::select! {
        cause = accept(&gateway, sockets) => log::note(&format!("The gateway ends, since it can no longer be reached: {cause:#}.")),
        _ = stopping.wait_for(|&stopping| stopping) => {}
        () = ending => {}
        () = stay_small(&gateway) => {}
    }
    drop(stopping);
    gateway.stopping.send_replace(true);
    let _ = timeout(TIDYING, gateway.stopping.closed()).await;
    let _ = timeout(TIDYING, gateway.store.drain()).await;
    log::note("The gateway has stopped.");
    Ok(())
}

/// Gives back what a start, a query or a large message took, once things are quiet.
async fn stay_small(gateway: &Gateway) {
    let (events, quiet) = (gateway.events.subscribe(), Duration::from_secs(1));
    loop {
        sleep(quiet).await;
        if timeout(Duration::ZERO, events.next()).await.is_err() {
            toolbooth_os::release_memory_above(USUAL_SIZE);
            // A query raises no event.
            let _ = timeout(30 * quiet, events.next()).await;
        }
    }
}

/// One server's stored secret must be recognised in a call to another, before the first has ever been started.
async fn learn_secrets(gateway: &Gateway) {
    let learning = gateway.recover().await;
    // A slow keychain finishes in the background, and delays nobody.
    let _ = timeout(Duration::from_millis(500), tokio::spawn(learning)).await;
}

fn open(home: Home, commands: Vec<String>) -> Result<Gateway> {
    let (store, mut catalogue) =
        Store::open(&home.database()).with_context(|| home.database().display().to_string())?;
    toolbooth_os::leave_to_sqlite(&home.database_files());
    let mut counters = Counters::default();
    catalogue.counters.iter().for_each(|charge| counters.apply(charge));
    let vault = Arc::new(vault::Vault::new(&home));
    let settings = settings::Settings::new(std::mem::take(&mut catalogue.settings));
    Ok(Gateway {
        pauses: crate::pauses::Pauses::new(&settings),
        passes: crate::approvals::Passes::new(&catalogue.notes),
        guards: Default::default(),
        own_places: crate::guards::OwnPlaces::new(commands),
        unsettled: Default::default(),
        settings,
        real_home: home.path().canonicalize()?,
        registry: Mutex::new(registry::Registry::new(catalogue)),
        counters: Mutex::new(counters),
        remotes: Arc::new(remote::Remotes::new(vault.clone())),
        approvals: Default::default(),
        lock_requests: Default::default(),
        connections: Default::default(),
        events: Default::default(),
        proxy: Default::default(),
        changing: Default::default(),
        warnings: Default::default(),
        stopping: watch::Sender::new(false),
        vault,
        store,
        home,
    })
}

/// Serves every connection, and returns why there can be no more.
async fn accept(gateway: &Arc<Gateway>, mut sockets: Sockets<'_>) -> anyhow::Error {
    let routes = Arc::new(control::routes());
    loop {
        match sockets.accept().await {
            Ok(Peer::Control(stream)) => tokio::spawn(control::serve(gateway.clone(), routes.clone(), stream)),
            Ok(Peer::Connector(stream)) => tokio::spawn(connectors::serve(gateway.clone(), stream)),
            Err(cause) => return cause,
        };
    }
}
