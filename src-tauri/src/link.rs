//! The app's one connection to the gateway: makes it, makes it again when it breaks, and passes its events on.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use tauri::{AppHandle, Manager};
use tokio::sync::{Notify, watch};
use toolbooth_api::{Client, Error, ErrorCode, Event, Home, Method, Result, Topic};

use crate::demo::Demo;
use crate::notifications;
use crate::windows::{self, Watchers};

/// How often to look whether somebody else has started a gateway, while there is none.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// How often to try one that could not start, since its disk may have room again.
const TRY_AGAIN: Duration = Duration::from_secs(10);
/// A gateway that keeps ending sooner than this is not started over and over.
const SHORT_LIFE: Duration = Duration::from_secs(10);
const MAX_SHORT_LIVES: u32 = 3;

#[derive(Clone, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum State {
    Starting,
    Reconnecting,
    Up {
        #[serde(skip)]
        client: Arc<Client>,
    },
    /// What the windows are told in place of the others, while they show the demo.
    Demo,
    /// The user stopped the gateway, so only the user starts it.
    Stopped,
    Failed {
        message: String,
    },
}

pub struct Links {
    real: State,
    pub demo: Option<Demo>,
}

impl Links {
    pub fn shown(&self) -> State {
        if self.demo.is_some() { State::Demo } else { self.real.clone() }
    }
}

pub struct Link {
    pub home: Home,
    links: watch::Sender<Links>,
    start: Notify,
    stop_expected: AtomicBool,
    /// Wakes `questions::follow`. Events are never held up by what is fetched in answer to them.
    pub stale: Notify,
}

impl Link {
    pub fn new(home: Home) -> Self {
        let links = watch::Sender::new(Links { real: State::Starting, demo: None });
        Self { home, links, start: Notify::new(), stop_expected: false.into(), stale: Notify::new() }
    }

    /// Holds off changes for as long as the result lives.
    pub fn links(&self) -> watch::Ref<'_, Links> {
        self.links.borrow()
    }

    /// Of the real gateway, also during the demo.
    pub fn client(&self) -> Result<Arc<Client>> {
        match &self.links().real {
            State::Up { client } => Ok(client.clone()),
            _ => Err(Error::new(ErrorCode::Down, "The gateway is not running. Start it, then try again.")),
        }
    }

    pub fn demo(&self) -> Option<Arc<Client>> {
        self.links().demo.as_ref().map(|demo| demo.client.clone())
    }

    pub fn wake(&self, topic: Topic) {
        if matches!(topic, Topic::Status | Topic::Approvals) {
            self.stale.notify_one();
        }
    }

    /// For a stop that leaves no marker behind.
    pub fn expect_stop(&self, expected: bool) {
        self.stop_expected.store(expected, Ordering::Relaxed);
    }

    pub async fn call<M: Method>(&self, method: M) -> Result<M::Reply> {
        self.client()?.call(method).await
    }

    /// The user's wish, which overrides an earlier stop.
    pub fn start(&self) {
        if matches!(self.links().real, State::Stopped | State::Failed { .. }) {
            self.start.notify_one();
        }
    }
}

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
            Ok(()) if link.home.stop_marker().exists() || link.stop_expected.load(Ordering::Relaxed) => State::Stopped,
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
        if tokio::time::timeout(LOOK_AGAIN, link.start.notified()).await.is_ok() {
            announce(app, State::Starting);
            return Client::connect_or_start(&link.home, &program()).await;
        }
        // A stop or an uninstall since the failure stands.
        keep_trying &= last_stop() == earlier_stop && link.home.gateway_lock().exists();
        let found = if keep_trying && tried.elapsed() >= TRY_AGAIN && !link.stop_expected.load(Ordering::Relaxed) {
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

/// Makes the change, and tells the windows.
pub fn change(app: &AppHandle, change: impl FnOnce(&mut Links)) {
    let link = app.state::<Link>();
    link.links.send_modify(change);
    link.stale.notify_one();
    let shown = link.links().shown();
    app.state::<Watchers>().link(&shown);
}

/// The `toolbooth` that was installed with this app, or else the one on `PATH`.
pub fn program() -> PathBuf {
    let name = format!("toolbooth{}", std::env::consts::EXE_SUFFIX);
    let beside = std::env::current_exe().map(|app| app.with_file_name(&name));
    beside.ok().filter(|path| path.is_file()).unwrap_or_else(|| name.into())
}
