//! The app's one connection to the gateway: makes it, makes it again when it breaks, and passes its events on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tauri::{AppHandle, Manager};
use toolbooth_api::{Client, Error, ErrorCode, Event, Result};

use crate::link::{Link, State, program};
use crate::watchers::{Watchers, change};
use crate::{notifications, windows};

/// How often to look whether somebody else has started a gateway, while there is none.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// How often to try one that could not start, since its disk may have room again.
const TRY_AGAIN: Duration = Duration::from_secs(10);
/// A gateway that keeps ending sooner than this is not started over and over.
const SHORT_LIFE: Duration = Duration::from_secs(10);
const MAX_SHORT_LIVES: u32 = 3;

pub async fn keep(app: AppHandle) {
    let link = app.state::<Link>();
    let mut attempt = Client::connect_or_start(&link.home, &program()).await;
    let mut short_lives = 0;
    loop {
        let since = Instant::now();
        let ended = match attempt {
            Ok(client) => listen(&app, Arc::new(client)).await,
            Err(error) => Err(error),
        };
        let could_not_start = ended.is_err();
        short_lives = if since.elapsed() < SHORT_LIFE { short_lives + 1 } else { 0 };
        let state = match ended {
            Ok(()) if link.home.stop_marker().exists() || link.is_stop_expected() => State::Stopped,
            Err(error) => State::Failed { message: error.message },
            Ok(()) if short_lives >= MAX_SHORT_LIVES => {
                State::Failed { message: format!("The gateway keeps stopping. See {}.", link.home.log().display()) }
            }
            Ok(()) => State::Reconnecting,
        };
        if let State::Failed { message } = &state
            && app.get_webview_window(windows::MAIN).is_none()
        {
            tokio::spawn(notifications::tell("Toolbooth refuses every call".into(), message.clone()));
        }
        let restart = matches!(state, State::Reconnecting);
        announce(&app, state);
        attempt = if restart {
            Client::connect_or_start(&link.home, &program()).await
        } else {
            short_lives = 0;
            wait_for_gateway(&app, could_not_start).await
        };
    }
}

/// Returns when the gateway goes.
async fn listen(app: &AppHandle, client: Arc<Client>) -> Result<()> {
    let mut events = match client.subscribe().await {
        // A gateway that is dying can still accept a connection.
        Err(Error { code: ErrorCode::Down, .. }) => return Ok(()),
        subscribed => subscribed?,
    };
    announce(app, State::Up { client });
    while let Some(event) = events.recv().await {
        match event {
            Event::Changed { topic } => {
                app.state::<Link>().wake(topic);
                app.state::<Watchers>().changed(topic);
            }
            Event::Notice { title, body } => drop(tokio::spawn(notifications::tell(title, body))),
        }
    }
    Ok(())
}

async fn wait_for_gateway(app: &AppHandle, mut keep_trying: bool) -> Result<Client> {
    let link = app.state::<Link>();
    let last_stop = || link.home.stop_marker().metadata().and_then(|marker| marker.modified()).ok();
    let (earlier_stop, mut tried) = (last_stop(), Instant::now());
    loop {
        if tokio::time::timeout(LOOK_AGAIN, link.start_wanted()).await.is_ok() {
            announce(app, State::Starting);
            return Client::connect_or_start(&link.home, &program()).await;
        }
        // A stop or an uninstall since the failure stands.
        keep_trying &= last_stop() == earlier_stop && link.home.gateway_lock().exists();
        let found = if keep_trying && tried.elapsed() >= TRY_AGAIN && !link.is_stop_expected() {
            tried = Instant::now();
            Client::connect_or_start(&link.home, &program()).await
        } else {
            Client::connect(&link.home).await
        };
        if found.is_ok() {
            return found;
        }
    }
}

fn announce(app: &AppHandle, state: State) {
    change(app, |links| links.real = state);
}
