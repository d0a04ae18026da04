//! One confined start, from the side of whoever starts the server.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::io::Interest;
use tokio::process::{ChildStdin, Command};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::channel;
use super::dial::Dialer;
use super::plan::Plan;
use super::way_out::WayOut;
use crate::host::Host;
use crate::profile::{Profile, Terms};
use crate::site::Site;
use crate::start::{Start, unconfinable};

/// A folder may lie on a drive that does not answer.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long the result of a trial is believed.
const FRESH: Duration = Duration::from_secs(30);

/// Spawn the command with the server's output and error, drop it, and then call `finish`.
pub struct Launch {
    /// Ends with what the plan left out.
    planning: JoinHandle<Result<Vec<String>, String>>,
    dialer: Dialer,
    channel: UnixStream,
}

impl Launch {
    /// The plan is worked out and sent while the launcher starts.
    pub fn new(site: &Site, server_id: &str, start: Start, terms: Terms) -> Result<(Self, Command), String> {
        unconfinable(&start.command).map_or(Ok(()), Err)?;
        let (channel, theirs) = UnixStream::pair().map_err(failed)?;
        // It gets none of the server's variables, since one such as `LD_PRELOAD` would act before the sandbox does.
        let mut launcher = Command::new(&site.launcher);
        launcher.arg(channel::LAUNCHER).env_clear().current_dir("/").stdin(OwnedFd::from(theirs));
        let dialer = Dialer::new(terms.profile.clone(), &start.environment);
        let (site, server_id, sending) = (site.clone(), server_id.to_owned(), channel.try_clone().map_err(failed)?);
        let planning = tokio::task::spawn_blocking(move || {
            let (plan, left_out) = Plan::new(&site, &server_id, &start, &terms)?;
            send(&plan, &sending).map(|()| left_out).map_err(failed)
        });
        Ok((Self { planning, dialer, channel }, launcher))
    }

    /// Returns the server's standard input once it runs confined. `blocked` and `log` must not block.
    pub async fn finish(
        self,
        blocked: impl Fn(Host) + Send + Sync + 'static,
        log: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<(WayOut, ChildStdin), String> {
        let Self { planning, dialer, channel } = self;
        let planned = tokio::time::timeout(PATIENCE, planning).await.map_err(|_| too_slow())?;
        planned.map_err(|error| failed(error.into()))??.into_iter().for_each(&log);
        let reply = async {
            channel.set_nonblocking(true)?;
            let channel = tokio::net::UnixStream::from_std(channel)?;
            channel.async_io(Interest::READABLE, || channel::receive(&channel)).await
        };
        let mut sockets = tokio::time::timeout(PATIENCE, reply).await.map_err(|_| too_slow())?.map_err(failed)??;
        let input = sockets.pop().ok_or(io::ErrorKind::UnexpectedEof.into());
        let input = input.and_then(|input| ChildStdin::from_std(input.into())).map_err(failed)?;
        Ok((WayOut::serve(sockets, dialer, Box::new(blocked), Box::new(log)).map_err(failed)?, input))
    }
}

fn send(plan: &Plan, mut channel: &UnixStream) -> io::Result<()> {
    channel.write_all(&serde_json::to_vec(plan)?)?;
    channel.shutdown(Shutdown::Write)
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
    let (launch, mut command) = Launch::new(site, Site::TRIAL, Start::default(), terms)?;
    let _launcher = command.stdout(Stdio::null()).kill_on_drop(true).spawn().map_err(failed)?;
    drop(command);
    launch.finish(drop, drop).await.map(drop)
}
