//! Who is calling a method, and whether the lock trusts them.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbooth_answers::Answers;
use toolbooth_api::Result;
use toolbooth_catalogue::settings::LOCK;
use toolbooth_catalogue::{PolicyTurn, locked};

use crate::Gateway;
use crate::app::{LAST_SEEN, is_named};
use crate::host::Connection;

/// The gateway, and who is calling it.
#[derive(Clone)]
pub(crate) struct Context {
    pub gateway: Arc<Gateway>,
    /// The peer process's program, as the system tells it.
    pub caller: Option<PathBuf>,
    /// The user has confirmed this request in the app, so the lock lets it through.
    pub confirmed: bool,
}

impl Deref for Context {
    type Target = Arc<Gateway>;

    fn deref(&self) -> &Arc<Gateway> {
        &self.gateway
    }
}

impl Context {
    pub fn caller_name(&self) -> Option<String> {
        self.caller.as_ref().map(|program| program.display().to_string())
    }

    /// As the catalogue's own, but the lock knows whose turn it is.
    pub async fn policy_turn(&self, name: &str) -> PolicyTurn {
        self.catalogue.policy_turn(name).await.trusting(self.is_trusted())
    }

    pub fn answers(&self) -> Answers<'_, Connection> {
        Answers { by: self.caller_name(), is_trusted: self.is_trusted(), ..self.gateway.answers() }
    }

    /// Keeps something that the caller did in the history's chain.
    pub fn note(&self, what: String) {
        self.catalogue.store.note(what, self.caller_name());
    }

    pub fn is_trusted(&self) -> bool {
        !self.catalogue.settings.is_locked()
            || self.confirmed
            || self.caller.as_ref().is_some_and(|program| self.is_app(program))
    }

    /// `what` starts a sentence.
    pub fn check_unlocked(&self, what: &str) -> Result<()> {
        if self.is_trusted() { Ok(()) } else { Err(locked(what)) }
    }

    pub fn is_from_app(&self) -> bool {
        self.caller.as_deref().is_some_and(is_named) && self.is_trusted()
    }

    pub async fn remember_app(&self) {
        let path = self.caller_name().filter(|_| self.is_from_app());
        if path.is_some() && path != self.catalogue.settings.text(LAST_SEEN) {
            let _ = self.catalogue.put_setting(LAST_SEEN, path).await;
        }
    }

    /// Whether this is the app that set the lock. Anyone can start a gateway from a folder of their own, so the app
    /// beside the gateway counts only once that one has been moved or removed.
    fn is_app(&self, program: &Path) -> bool {
        let trusted =
            self.catalogue.settings.text(LOCK).map(PathBuf::from).filter(|app| app.try_exists().unwrap_or(true));
        trusted.or_else(crate::app::installed).is_some_and(|app| app == program)
    }
}
