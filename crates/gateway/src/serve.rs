//! Starting and stopping.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::watch;
use tokio::time::timeout;
use toolbooth_answers::{away, passes, pauses};
use toolbooth_api::Home;
use toolbooth_catalogue::Catalogue;
use toolbooth_checkpoint::Checkpoint;
use toolbooth_policy::Counters;
use toolbooth_servers::{Servers, clients};
use toolbooth_store::Store;
use toolbooth_team::Membership;
use toolbooth_telemetry::Exporter;

use crate::app::App;
use crate::entry::{connector, proxy};
use crate::host::{Connections, History, OwnPlaces};
use crate::port::Port;
use crate::sockets::{Claim, Peer, Sockets};
use crate::undo::Keeper;
use crate::{Gateway, control, log, rules, upkeep};

/// How long servers that run in the gateway are given to end.
const TIDYING: Duration = Duration::from_secs(6);

/// Runs the gateway until it is stopped, and calls `ready` once it answers. `port` overrides the remembered one.
/// `commands` are the command line's, each as its words after `toolbooth`.
pub async fn serve(home: Home, port: Option<u16>, commands: Vec<String>, ready: impl FnOnce()) -> Result<()> {
    log::start();
    home.prepare()?;
    let mut claim = Claim::take(&home).await?;
    let gateway = Arc::new(open(home.clone(), commands)?);
    let ending = toolbooth_os::ending()?;
    // A file that was saved while no gateway ran is in force before the first call.
    tokio::join!(rules::follow(&gateway), gateway.catalogue.watch_policies(), gateway.team.start());
    proxy::start(&gateway, port).await;
    clients::start(&gateway.servers);
    upkeep::start(&gateway);
    toolbooth_servers::start_sweeping(&gateway.servers);
    gateway.undo.start().await;
    learn_secrets(&gateway).await;
    tokio::spawn(gateway.exporter.clone().run());
    let sockets = Sockets::open(&mut claim)?;
    let _ = std::fs::remove_file(home.stop_marker());
    tracing::info!("The gateway runs in {}.", home.path().display());
    ready();

    let mut stopping = gateway.stopping.subscribe();
    tokio::select! {
        cause = accept(&gateway, sockets) => tracing::warn!("The gateway ends, since it can no longer be reached: {cause:#}."),
        _ = stopping.wait_for(|&stopping| stopping) => {}
        () = ending => {}
    }
    drop(stopping);
    gateway.stopping.send_replace(true);
    let _ = timeout(TIDYING, gateway.stopping.closed()).await;
    let _ = timeout(TIDYING, gateway.catalogue.store.drain()).await;
    tracing::info!("The gateway has stopped.");
    Ok(())
}

/// One server's stored secret must be recognised in a call to another, before the first has ever been started.
async fn learn_secrets(gateway: &Gateway) {
    clients::settle(&gateway.servers).await;
    let learning = gateway.catalogue.recover().await;
    // A slow keychain finishes in the background, and delays nobody.
    let _ = timeout(Duration::from_millis(500), tokio::spawn(learning)).await;
}

fn open(home: Home, commands: Vec<String>) -> Result<Gateway> {
    let (store, stored) = Store::open(&home.database()).with_context(|| home.database().display().to_string())?;
    toolbooth_os::leave_to_sqlite(&home.database_files());
    let mut counters = Counters::default();
    stored.counters.iter().for_each(|charge| counters.apply(charge));
    let notes = stored.notes.clone();
    let own_places = OwnPlaces::new(&home, commands)?;
    let catalogue = Arc::new(Catalogue::new(home, store, stored));
    log::redact_with(catalogue.vault.clone());
    let stopping = watch::Sender::new(false);
    let servers = Servers::new(catalogue.clone(), stopping.clone());
    let app = Arc::new(App::default());
    let undo = Keeper::new(catalogue.clone());
    let team = Membership::new(catalogue.clone());
    let gateway = Gateway {
        checkpoint: Checkpoint::new(History(catalogue.clone()), counters, catalogue.feed.clone()),
        connections: Connections::new(
            catalogue.clone(),
            servers.clone(),
            app.clone(),
            undo.clone(),
            team.clone(),
            own_places,
        )
        .into(),
        exporter: Exporter::new(catalogue.clone()),
        proxy: Port::default(),
        agents: Default::default(),
        lock_requests: Default::default(),
        stopping,
        servers,
        catalogue,
        app,
        undo,
        team,
    };
    passes::restore(&gateway.answers(), &notes);
    pauses::restore(&gateway.answers());
    away::restore(&gateway.answers());
    Ok(gateway)
}

/// Serves every connection, and returns why there can be no more.
async fn accept(gateway: &Arc<Gateway>, mut sockets: Sockets<'_>) -> anyhow::Error {
    let routes = Arc::new(control::routes());
    loop {
        match sockets.accept().await {
            Ok(Peer::Control(stream)) => tokio::spawn(control::serve(gateway.clone(), routes.clone(), stream)),
            Ok(Peer::Connector(stream)) => tokio::spawn(connector::serve(gateway.clone(), stream)),
            Err(cause) => return cause,
        };
    }
}
