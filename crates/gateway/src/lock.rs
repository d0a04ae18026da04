//! The lock. An agent with a shell can run `toolbooth` too, so while the lock is on, a yes and any change that is
//! not provably stricter are taken only from the desktop app.

use std::path::{Path, PathBuf};

use toolbooth_api::{AnswerHeldChange, Error, ErrorCode, HeldChange, ListHeldChanges, Result, SetLock};

use crate::Gateway;
use crate::control::{Context, Routes};

/// Present while the lock is on: the path of the app's program.
const KEY: &str = "lock";

/// What anyone may call while the lock is on: methods that read or tighten, and those on the last line,
/// which check for themselves. A method that is missing here is locked, so that a new one is safe until someone has thought about it.
pub const OPEN: &str = "
    status stop subscribe settings.list connections.list doctor
    servers.list servers.tools servers.snippets servers.log servers.refresh
    servers.login servers.await_login servers.logout record.get record.text record.changes record.recommend
    policies.list policies.get policies.check policies.log policies.explain policies.ready
    policies.entries policies.diff policies.replay policies.learn
    grants.list clients.list clients.protect clients.add_project
    approvals.list passes.list away.set away.digest away.dismiss lock.changes
    history.list history.get history.follow history.values history.overview history.export history.verify
    pause lock.set approvals.answer passes.revoke policies.set policies.edit policies.convert policies.restore";

pub fn routes(routes: &mut Routes) {
    routes.add(set);
    routes.add(changes);
    routes.add(answer);
}

impl Gateway {
    pub fn is_locked(&self) -> bool {
        self.settings.text(KEY).is_some()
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
        !self.is_locked() || self.caller.as_ref().is_some_and(|program| self.is_app(program))
    }

    /// `what` starts a sentence.
    pub fn check_unlocked(&self, what: &str) -> Result<()> {
        if self.is_trusted() { Ok(()) } else { Err(locked(what)) }
    }
}

pub fn locked(what: &str) -> Error {
    Error::new(
        ErrorCode::Locked,
        format!(
            "{what} needs the Toolbooth app, because the lock is on. Do it there, or turn the lock off in its settings."
        ),
    )
}

async fn set(gateway: Context, SetLock { locked }: SetLock) -> Result<()> {
    if locked == gateway.is_locked() {
        return Ok(());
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

async fn answer(gateway: Context, AnswerHeldChange { policy, hash, accept }: AnswerHeldChange) -> Result<()> {
    gateway.answer_held_change(&gateway.turn().await, &policy, &hash, accept).await
}
