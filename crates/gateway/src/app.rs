//! The desktop app, which the gateway opens when it has a question and nobody to show it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

use toolbooth_api::{Home, desktop, start};
use toolbooth_catalogue::Catalogue;
use toolbooth_core::{aside, lock};

const NAME: &str = "toolbooth-desktop";
/// An app that cannot start is not tried again for every question.
const REST: Duration = Duration::from_secs(20);

/// Where the app last ran from. A gateway that a client started from its own copy has no app beside it.
pub const LAST_SEEN: &str = "app";

pub struct App {
    /// How many of the feed's subscribers are the app.
    pub listening: AtomicUsize,
    last_try: Mutex<Option<Instant>>,
    started: SystemTime,
}

impl Default for App {
    fn default() -> Self {
        Self { listening: AtomicUsize::new(0), last_try: Mutex::default(), started: SystemTime::now() }
    }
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
        let is_on_its_way = lock(&self.last_try).is_some_and(|when| when.elapsed() < REST);
        // Opening it touches the disk, which no other task should wait for.
        self.is_listening() || is_on_its_way || aside(usize::MAX, || self.open(catalogue))
    }

    fn open(&self, catalogue: &Catalogue) -> bool {
        let display = desktop::display(&catalogue.home, self.started);
        let may_open = std::env::var_os(start::NO_APP).is_none() && (display.is_some() || !cfg!(target_os = "linux"));
        let app = installed().or_else(|| catalogue.settings.text(LAST_SEEN).map(PathBuf::from));
        let Some(app) = app.filter(|_| may_open) else { return false };
        if lock(&self.last_try).replace(Instant::now()).is_some_and(|when| when.elapsed() < REST) {
            return true;
        }
        let mut command = tokio::process::Command::new(&app);
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").envs(display.unwrap_or_default());
        command.arg("--background").env(Home::VARIABLE, catalogue.home.path());
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        spawned
            .map(|mut child| tokio::spawn(async move { child.wait().await }))
            .inspect_err(|error| tracing::warn!("{} could not be opened for a question: {error}.", app.display()))
            .is_ok()
    }
}
