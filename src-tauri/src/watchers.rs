//! The updates that open windows are sent.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager};
use toolbooth_api::Topic;

use crate::link::{Link, Links, State};

/// Mirrored by `Update` in `ui/src/api/shell.ts`.
#[derive(Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    Link(State),
    Changed(Topic),
}

/// Each open window's channel, by its label.
#[derive(Default)]
pub struct Watchers(Mutex<HashMap<String, Channel<Update>>>);

impl Watchers {
    pub fn insert(&self, window: &str, updates: Channel<Update>) {
        self.lock().insert(window.into(), updates);
    }

    pub fn remove(&self, window: &str) {
        self.lock().remove(window);
    }

    pub fn link(&self, state: &State) {
        self.send(&Update::Link(state.clone()));
    }

    pub fn changed(&self, topic: Topic) {
        self.send(&Update::Changed(topic));
    }

    fn send(&self, update: &Update) {
        // Copied out, since sending may wait for the main thread, which takes this lock too.
        let channels: Vec<_> = self.lock().values().cloned().collect();
        for channel in channels {
            let _ = channel.send(update.clone());
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Channel<Update>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes the change, and tells the windows.
pub fn change(app: &AppHandle, change: impl FnOnce(&mut Links)) {
    let link = app.state::<Link>();
    link.change(change);
    let shown = link.links().shown();
    app.state::<Watchers>().link(&shown);
}
