//! The desktop app, which the gateway opens when it has a question and nobody to show it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use toolbooth_api::{Home, start};
use toolbooth_catalogue::Catalogue;
use toolbooth_core::lock;

const NAME: &str = "toolbooth-desktop";
/// An app that cannot start is not tried again for every question.
const REST: Duration = Duration::from_secs(20);

/// Where the app last ran from. A gateway that a client started from its own copy has no app beside it.
pub const LAST_SEEN: &str = "app";

#[derive(Default)]
pub struct App {
    /// How many of the feed's subscribers are the app.
    pub listening: AtomicUsize,
    last_try: Mutex<Option<Instant>>,
}

/// The one beside this program.
pub fn installed() -> Option<PathBuf> {
    let program = start::own_program().ok()?;
    program.with_file_name(format!("{NAME}{}", std::env::consts::EXE_SUFFIX)).canonicalize().ok()
}

pub fn is_named(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == NAME)
}

impl App {
    pub fn is_listening(&self) -> bool {
        self.listening.load(Ordering::Relaxed) > 0
    }

    /// Returns whether the app is there, or on its way.
    pub fn summon(&self, catalogue: &Catalogue) -> bool {
        let has = |name| std::env::var_os(name).is_some();
        let may_open = !has(start::NO_APP) && (!cfg!(target_os = "linux") || has("DISPLAY") || has("WAYLAND_DISPLAY"));
        let mut last_try = lock(&self.last_try);
        if self.is_listening() || last_try.is_some_and(|when| when.elapsed() < REST) {
            return true;
        }
        let app = installed().or_else(|| catalogue.settings.text(LAST_SEEN).map(PathBuf::from));
        let Some(app) = app.filter(|_| may_open) else { return false };
        *last_try = Some(Instant::now());
        let mut command = tokio::process::Command::new(&app);
        command.arg("--background").env(Home::VARIABLE, catalogue.home.path());
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        spawned
            .map(|mut child| tokio::spawn(async move { child.wait().await }))
            .inspect_err(|error| tracing::warn!("{} could not be opened for a question: {error}.", app.display()))
            .is_ok()
    }
}
