//! The desktop app, which the gateway opens when it has a question and nobody to show it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use toolbooth_api::{Home, start};
use toolbooth_core::lock;

use crate::Gateway;

const NAME: &str = "toolbooth-desktop";
/// An app that cannot start is not tried again for every question.
const REST: Duration = Duration::from_secs(20);

/// Where the app last ran from. A gateway that a client started from its own copy has no app beside it.
pub const LAST_SEEN: &str = "app";

static LAST_TRY: Mutex<Option<Instant>> = Mutex::new(None);

/// The one beside this program.
pub fn installed() -> Option<PathBuf> {
    let program = start::own_program().ok()?;
    program.with_file_name(format!("{NAME}{}", std::env::consts::EXE_SUFFIX)).canonicalize().ok()
}

pub fn is_named(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == NAME)
}

impl Gateway {
    /// Whether the app is listening.
    pub fn has_app(&self) -> bool {
        self.apps.load(std::sync::atomic::Ordering::Relaxed) > 0
    }

    /// Returns whether the app is there, or on its way.
    pub fn summon_app(&self) -> bool {
        let has = |name| std::env::var_os(name).is_some();
        let may_open = !has(start::NO_APP) && (!cfg!(target_os = "linux") || has("DISPLAY") || has("WAYLAND_DISPLAY"));
        let mut last_try = lock(&LAST_TRY);
        if self.has_app() || last_try.is_some_and(|when| when.elapsed() < REST) {
            return true;
        }
        let app = installed().or_else(|| self.catalogue.settings.text(LAST_SEEN).map(PathBuf::from));
        let Some(app) = app.filter(|_| may_open) else { return false };
        *last_try = Some(Instant::now());
        let mut command = tokio::process::Command::new(&app);
        command.arg("--background").env(Home::VARIABLE, self.catalogue.home.path());
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        spawned
            .map(|mut child| tokio::spawn(async move { child.wait().await }))
            .inspect_err(|error| tracing::warn!("{} could not be opened for a question: {error}.", app.display()))
            .is_ok()
    }
}
