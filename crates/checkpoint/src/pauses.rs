//! What the user has switched off for now: everything, some calls, or being asked.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use toolbooth_core::{Pause, lock};

use crate::call::Caller;

#[derive(Default)]
pub struct Pauses {
    everything: AtomicBool,
    some: Mutex<Vec<Pause>>,
    away: AtomicBool,
}

impl Pauses {
    pub fn cover(&self, caller: &Caller) -> bool {
        let fits = |wanted: &Option<String>, own: &String| wanted.as_ref().is_none_or(|wanted| wanted == own);
        let covers = |pause: &Pause| {
            fits(&pause.client, &caller.client)
                && fits(&pause.server, &caller.server)
                && fits(&pause.connection, &caller.id)
        };
        self.is_all_paused() || lock(&self.some).iter().any(covers)
    }

    pub fn is_all_paused(&self) -> bool {
        self.everything.load(SeqCst)
    }

    pub fn pause_all(&self, paused: bool) {
        self.everything.store(paused, SeqCst);
    }

    /// The narrower pauses.
    pub fn list(&self) -> Vec<Pause> {
        lock(&self.some).clone()
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Vec<Pause>) -> T) -> T {
        change(&mut lock(&self.some))
    }

    /// While the user is away, a call that would ask is refused at once.
    pub fn is_away(&self) -> bool {
        self.away.load(SeqCst)
    }

    pub fn set_away(&self, away: bool) {
        self.away.store(away, SeqCst);
    }
}
