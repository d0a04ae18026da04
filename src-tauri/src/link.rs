//! What the app knows of its gateway, and of the demo's.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use tokio::process::ChildStdin;
use tokio::sync::{Notify, watch};
use toolbooth_api::{Client, Error, ErrorCode, Home, Method, Result, Topic};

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

/// Dropping it ends the demo.
pub struct Demo {
    pub client: Arc<Client>,
    pub _input: Option<ChildStdin>,
}

pub struct Links {
    pub real: State,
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

    /// Use `watchers::change`, which also tells the windows.
    pub fn change(&self, change: impl FnOnce(&mut Links)) {
        self.links.send_modify(change);
        self.stale.notify_one();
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

    pub fn is_stop_expected(&self) -> bool {
        self.stop_expected.load(Ordering::Relaxed)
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

    pub async fn start_wanted(&self) {
        self.start.notified().await;
    }
}

/// The `toolbooth` that was installed with this app, or else the one on `PATH`.
pub fn program() -> PathBuf {
    let name = format!("toolbooth{}", std::env::consts::EXE_SUFFIX);
    let beside = std::env::current_exe().map(|app| app.with_file_name(&name));
    beside.ok().filter(|path| path.is_file()).unwrap_or_else(|| name.into())
}
