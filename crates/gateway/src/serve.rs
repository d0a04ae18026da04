//! Starting and stopping.

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use toolbooth_api::{Home, start};
use toolbooth_os::{Listener, Stream};
use toolbooth_policy::Counters;
use toolbooth_store::Store;

use crate::{Gateway, clients, connectors, control, log, policies, proxy, registry, remote, settings, vault};

/// How long servers that run in the gateway are given to end.
const TIDYING: Duration = Duration::from_secs(6);
const USUAL_SIZE: usize = 16_000_000;

/// Runs the gateway until it is stopped, and calls `ready` once it answers. `port` overrides the remembered one.
pub async fn serve(home: Home, port: Option<u16>, ready: impl FnOnce()) -> Result<()> {
    home.prepare()?;
    let _only_one = take_lock(&home).await?;
    let gateway = Arc::new(open(home.clone())?);
    let ending = toolbooth_os::ending()?;
    // A file that was saved while no gateway ran is in force before the first call.
    policies::watch(&gateway).await;
    proxy::start(&gateway, port).await;
    clients::start(&gateway);
    crate::history::start(&gateway);
    learn_secrets(&gateway).await;
    let (control, connectors) = (listen(&home.control_socket())?, listen(&home.connector_socket())?);
    let _ = std::fs::remove_file(home.stop_marker());
    log::note(&format!("The gateway runs in {}.", home.path().display()));
    ready();

    let routes = Arc::new(control::routes());
    let mut stopping = gateway.stopping.subscribe();
    tokio::select! {
        () = accept(control, |stream| control::serve(gateway.clone(), routes.clone(), stream)) => {}
        () = accept(connectors, |stream| connectors::serve(gateway.clone(), stream)) => {}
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
    let (vault, ids) = (gateway.vault.clone(), gateway.registry().servers.keys().cloned().collect());
    // A slow keychain finishes in the background, and delays nobody.
    let _ = timeout(Duration::from_millis(500), tokio::spawn(async move { vault.learn(ids).await })).await;
}

async fn take_lock(home: &Home) -> Result<File> {
    // One that no longer answers is on its way out, and worth waiting for.
    if start::dial(&home.control_socket()).await.is_err()
        && let Ok(locked) = timeout(2 * TIDYING, start::lock(&home.gateway_lock())).await
    {
        return locked.with_context(|| format!("{} cannot be locked", home.gateway_lock().display()));
    }
    bail!("A gateway already runs in {}. Run `toolbooth stop` first.", home.path().display())
}

fn open(home: Home) -> Result<Gateway> {
    let (store, mut catalogue) =
        Store::open(&home.database()).with_context(|| home.database().display().to_string())?;
    let mut counters = Counters::default();
    catalogue.counters.iter().for_each(|charge| counters.apply(charge));
    let vault = Arc::new(vault::Vault::new(&home));
    let settings = settings::Settings::new(std::mem::take(&mut catalogue.settings));
    Ok(Gateway {
        pauses: crate::pauses::Pauses::new(&settings),
        passes: crate::approvals::Passes::new(&catalogue.notes),
        guards: Default::default(),
        settings,
        real_home: home.path().canonicalize()?,
        registry: Mutex::new(registry::Registry::new(catalogue)),
        counters: Mutex::new(counters),
        remotes: Arc::new(remote::Remotes::new(vault.clone())),
        approvals: Default::default(),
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

fn listen(socket: &Path) -> Result<Listener> {
    Listener::bind(socket).with_context(|| format!("{} cannot be opened", socket.display()))
}

async fn accept<F: Future<Output = ()> + Send + 'static>(mut listener: Listener, serve: impl Fn(Stream) -> F) {
    loop {
        match listener.accept().await {
            Ok(stream) => drop(tokio::spawn(serve(stream))),
            Err(error) => {
                log::note(&format!("A connection could not be accepted: {error}."));
                sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
