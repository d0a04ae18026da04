//! The lock. An agent with a shell can run `toolbooth` too, so while the lock is on, a yes and any change that is
//! not provably stricter are taken only from the desktop app, or once the user has confirmed them there.

mod requests;
mod wording;

use std::path::{Path, PathBuf};

use toolbooth_api::{Activated, AnswerHeldChange, Error, ErrorCode, HeldChange, ListHeldChanges, Result, SetLock};

pub use requests::Requests;

use crate::Gateway;
use crate::control::{Context, Routes};

/// Present while the lock is on: the path of the app's program.
const KEY: &str = "lock";
/// Present once the user has turned the lock on or left it off, so that the app offers it only once.
const CHOSEN: &str = "lock.chosen";

pub fn routes(routes: &mut Routes) {
    routes.add(set);
    routes.add(changes);
    routes.add(answer);
    routes.add(requests::list);
    routes.add(requests::confirm);
}

impl Gateway {
    pub fn is_locked(&self) -> bool {
        self.settings.text(KEY).is_some()
    }

    pub fn is_lock_chosen(&self) -> bool {
        self.is_locked() || self.settings.text(CHOSEN).is_some()
    }

    /// Whether this is the app that set the lock. Anyone can start a gateway from a folder of their own, so the app
    /// beside the gateway counts only once that one has been moved or removed.
    fn is_app(&self, program: &Path) -> bool {
        let trusted = self.settings.text(KEY).map(PathBuf::from).filter(|app| app.try_exists().unwrap_or(true));
        trusted.or_else(crate::app::installed).is_some_and(|app| app == program)
    }
}

impl Context {
    pub fn is_trusted(&self) -> bool {
        !self.is_locked() || self.confirmed || self.caller.as_ref().is_some_and(|program| self.is_app(program))
    }

    /// `what` starts a sentence.
    pub fn check_unlocked(&self, what: &str) -> Result<()> {
        if self.is_trusted() { Ok(()) } else { Err(locked(what)) }
    }
}

/// A handler that fails with this must have changed nothing: it is run again if the user confirms the request.
pub fn locked(what: &str) -> Error {
    Error::new(
        ErrorCode::Locked,
        format!("{what} needs your confirmation in the Toolbooth app, because the lock is on."),
    )
}

/// As `locked`, with the diff that the user is then shown.
pub fn loosening(change: HeldChange) -> Error {
    let what = format!("A change that may loosen the policy ({})", change.reasons.join("; "));
    Error { change: Some(change.into()), ..locked(&what) }
}

async fn set(gateway: Context, SetLock { locked }: SetLock) -> Result<()> {
    if locked == gateway.is_locked() {
        return gateway.put_setting(CHOSEN, Some("yes".into())).await;
    }
    gateway.check_unlocked("Turning the lock off")?;
    let own = gateway.caller.clone().filter(|program| crate::app::is_named(program));
    let app: Option<PathBuf> = match own.or_else(crate::app::installed) {
        _ if !locked => None,
        Some(app) if gateway.caller.is_some() => Some(app),
        Some(_) => {
            return Err(Error::invalid(
                "This system does not say which program is calling, so the lock cannot work here.",
            ));
        }
        None => {
            return Err(Error::invalid(
                "With the lock on, only the desktop app can say yes, and it is not installed. Install it first.",
            ));
        }
    };
    gateway.put_setting(KEY, app.map(|app| app.display().to_string())).await?;
    gateway.put_setting(CHOSEN, Some("yes".into())).await?;
    // What the lock held back is an ordinary save once it is off.
    let turn = gateway.turn().await;
    let policies: Vec<_> = gateway.registry().policies.values().cloned().collect();
    for active in policies {
        gateway.apply_file(&turn, &active).await;
    }
    gateway.note(format!("The lock was turned {}", if locked { "on" } else { "off" }));
    Ok(())
}

async fn changes(gateway: Context, _: ListHeldChanges) -> Result<Vec<HeldChange>> {
    Ok(gateway.held_changes())
}

async fn answer(gateway: Context, AnswerHeldChange { policy, hash, accept }: AnswerHeldChange) -> Result<Activated> {
    gateway.answer_held_change(&gateway.turn().await, &policy, &hash, accept).await
}
