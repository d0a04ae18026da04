//! One confined start, from the side of whoever starts the server.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::dial::Dialer;
use super::plan::Plan;
use super::way_out::WayOut;
use super::{channel, sys};
use crate::host::Host;
use crate::profile::{Profile, Terms};
use crate::site::Site;
use crate::start::{Start, unconfinable};

/// A folder may lie on a drive that does not answer.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long the result of a trial is believed.
const FRESH: Duration = Duration::from_secs(30);

/// Spawn `command` with the server's pipes, and then call `finish`.
pub struct Launch {
    launcher: PathBuf,
    planning: JoinHandle<Result<(Plan, Vec<String>), String>>,
    dialer: Dialer,
    ours: UnixStream,
    theirs: UnixStream,
}

impl Launch {
    /// The plan is worked out while the launcher starts.
    pub fn new(site: &Site, server_id: &str, start: Start, terms: Terms) -> Result<Self, String> {
        unconfinable(&start.command).map_or(Ok(()), Err)?;
        let (launcher, dialer) = (site.launcher.clone(), Dialer::new(terms.profile.clone(), &start.environment));
        let (site, server_id) = (site.clone(), server_id.to_owned());
        let planning = tokio::task::spawn_blocking(move || Plan::new(&site, &server_id, &start, &terms));
        let (ours, theirs) = UnixStream::pair().map_err(failed)?;
        Ok(Self { launcher, planning, dialer, ours, theirs })
    }

    /// The launcher gets none of the server's variables, since one such as `LD_PRELOAD` would act before the sandbox does.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.launcher);
        command.args([channel::LAUNCHER, &self.theirs.as_raw_fd().to_string()]).env_clear().current_dir("/");
        sys::bequeath(&mut command, self.theirs.as_raw_fd());
        command
    }

    /// Returns once the server runs confined. `blocked` and `log` must not block.
    pub async fn finish(
        self,
        blocked: impl Fn(Host) + Send + Sync + 'static,
        log: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<WayOut, String> {
        let Self { planning, dialer, ours, theirs, .. } = self;
        drop(theirs);
        let planned = tokio::time::timeout(PATIENCE, planning).await.map_err(|_| too_slow())?;
        let (plan, left_out) = planned.map_err(|error| failed(error.into()))??;
        left_out.into_iter().for_each(&log);
        let exchange = async {
            ours.set_nonblocking(true)?;
            let mut ours = tokio::net::UnixStream::from_std(ours)?;
            ours.write_all(&serde_json::to_vec(&plan)?).await?;
            ours.shutdown().await?;
            channel::receive(&ours).await
        };
        let sockets = tokio::time::timeout(PATIENCE, exchange).await.map_err(|_| too_slow())?.map_err(failed)??;
        WayOut::serve(sockets, dialer, Box::new(blocked), Box::new(log)).map_err(failed)
    }
}

fn failed(error: io::Error) -> String {
    format!(
        "The sandbox's launcher failed: {error}. It needs Linux 5.19 or later. If you have that, restart your client."
    )
}

fn too_slow() -> String {
    "One of the sandbox's folders does not answer. Connect its drive, or take it out of the sandbox.".into()
}

/// What keeps this system from confining a server, with the fix. It is found by setting a whole sandbox up.
pub async fn obstacle(site: &Site) -> Option<String> {
    static FOUND: Mutex<Option<(Instant, Option<String>)>> = Mutex::const_new(None);
    let mut found = FOUND.lock().await;
    if found.as_ref().is_none_or(|(when, _)| when.elapsed() > FRESH) {
        *found = Some((Instant::now(), try_once(site).await.err()));
    }
    found.as_ref().and_then(|(_, obstacle)| obstacle.clone())
}

async fn try_once(site: &Site) -> Result<(), String> {
    let terms = Terms { profile: Profile::default(), variables: Vec::new() };
    let launch = Launch::new(site, Site::TRIAL, Start::default(), terms)?;
    let mut command = launch.command();
    let _launcher = command.stdin(Stdio::null()).stdout(Stdio::null()).kill_on_drop(true).spawn().map_err(failed)?;
    launch.finish(drop, drop).await.map(drop)
}
