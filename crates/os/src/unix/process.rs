//! This process: its standard streams, its signals, its limits and its user.

use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl};
use rustix::io::ioctl_fionbio;
use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

use crate::{Input, Output};

/// Each connection takes a few, and macOS starts with 256.
const OPEN_FILES: u64 = 8192;

/// Tells whether anyone still reads an output.
pub struct Watch(pub(super) OwnedFd);

impl Watch {
    pub fn is_hung_up(&self) -> bool {
        let mut watched = [PollFd::new(&self.0, PollFlags::OUT)];
        poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }
}

/// Tokio's own go through a thread for every read and write, so they serve only for files and terminals.
pub fn stdio() -> io::Result<(Input, Output, Watch)> {
    let (stdin, stdout) = (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
    let watch = Watch(stdout.try_clone()?);
    // Unchecked, since Node gives its children sockets, which are read and written as pipes are.
    let input: Input = if is_stream(&stdin)? {
        ioctl_fionbio(&stdin, true)?;
        Box::new(Receiver::from_owned_fd_unchecked(stdin)?)
    } else {
        Box::new(tokio::io::stdin())
    };
    let output: Output = if is_stream(&stdout)? {
        ioctl_fionbio(&stdout, true)?;
        Box::new(Sender::from_owned_fd_unchecked(stdout)?)
    } else {
        Box::new(tokio::io::stdout())
    };
    Ok((input, output, watch))
}

/// Puts the standard streams' modes back when it is dropped. `stdio` changes them for every process that shares the
/// streams, such as the rest of a script.
pub struct StdioModes(Vec<(BorrowedFd<'static>, OFlags)>);

impl StdioModes {
    pub fn keep() -> Self {
        let streams = [rustix::stdio::stdin(), rustix::stdio::stdout()];
        Self(streams.into_iter().filter_map(|stream| Some((stream, fcntl_getfl(stream).ok()?))).collect())
    }
}

impl Drop for StdioModes {
    fn drop(&mut self) {
        self.0.iter().for_each(|(stream, mode)| _ = fcntl_setfl(stream, *mode));
    }
}

fn is_stream(descriptor: &OwnedFd) -> io::Result<bool> {
    Ok(matches!(FileType::from_raw_mode(rustix::fs::fstat(descriptor)?.st_mode), FileType::Fifo | FileType::Socket))
}

/// Completes when this process is asked to end. From this call on, being asked does not end it by itself.
pub fn ending() -> io::Result<impl Future<Output = ()> + Send + use<>> {
    let [terminate, interrupt, hangup] =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
    let (mut terminate, mut interrupt, mut hangup) = (terminate?, interrupt?, hangup?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Starts a child that neither our terminal nor the end of our process group can reach.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    #[expect(unsafe_code, reason = "`setsid` is one system call, which is safe between fork and exec")]
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
    command.spawn()
}

/// As `spawn_detached`, from the child's side.
pub fn leave_session() {
    let _ = rustix::process::setsid();
}

pub fn close_stdout() {
    if let Ok(nothing) = File::options().write(true).open("/dev/null") {
        let _ = rustix::stdio::dup2_stdout(nothing);
    }
}

pub fn raise_file_limit() {
    let files = getrlimit(Resource::Nofile);
    if files.current.is_some_and(|current| current < OPEN_FILES) {
        let current = Some(files.maximum.map_or(OPEN_FILES, |most| most.min(OPEN_FILES)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..files });
    }
}

/// Tells this user's folder from another's, in a place that all share.
pub fn user_tag() -> String {
    geteuid().as_raw().to_string()
}

/// Makes the folder if need be, for its owner alone.
pub fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let (user, link, target) = (geteuid().as_raw(), folder.symlink_metadata()?, folder.metadata()?);
    if link.uid() != user || target.uid() != user {
        return Err(io::Error::other("it belongs to another user"));
    }
    if target.mode() & 0o077 != 0 {
        std::fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}
