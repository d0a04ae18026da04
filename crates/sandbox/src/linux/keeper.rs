//! Keeps a file read-only or hidden when it is replaced from outside. Editors and git save by a rename, and the kernel
//! then drops the mount that guarded the name.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::fs::{AtFlags, CWD, FileType, StatxAttributes, StatxFlags, statx};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::plan::{Mount, Plan};
use super::{root, sys};

/// Between looks, if the user has no inotify watch left.
const UNWATCHED: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// What is not there, or out of our reach, the server cannot open either. A link has its target's rights.
const ABSENT: [Errno; 4] = [Errno::NOENT, Errno::NOTDIR, Errno::LOOP, Errno::ACCESS];

/// Returns once the sandbox's first process has ended. After a failure, that must not go on.
pub fn keep_guards(plan: &Plan, first: Pid) -> io::Result<()> {
    let guards = plan.guards();
    if guards.is_empty() {
        return Ok(());
    }
    let ending = pidfd_open(first, PidfdFlags::empty())?;
    let watcher = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
    loop {
        let mut is_watched = true;
        for &(path, mount) in &guards {
            for folder in path.ancestors().skip(1).take_while(|folder| plan.shows(folder)) {
                is_watched &= watcher.as_ref().is_some_and(|watcher| watch(watcher, folder));
            }
            match guard(path, mount) {
                Err(error) if !Errno::from_io_error(&error).is_some_and(|code| ABSENT.contains(&code)) => {
                    return Err(root::about(path, error));
                }
                _ => {}
            }
        }
        let mut events: Vec<_> =
            [&ending].into_iter().chain(&watcher).map(|one| PollFd::new(one, PollFlags::IN)).collect();
        rustix::io::retry_on_intr(|| poll(&mut events, (!is_watched).then_some(&UNWATCHED)))?;
        if !events[0].revents().is_empty() {
            return Ok(());
        }
        watcher.iter().for_each(|watcher| _ = rustix::io::read(watcher, &mut [0; 16 << 10]));
    }
}

/// A folder that is missing will show in the one above it.
fn watch(watcher: &OwnedFd, folder: &Path) -> bool {
    let added = inotify::add_watch(watcher, folder, WatchFlags::CREATE | WatchFlags::MOVED_TO);
    matches!(added, Ok(_) | Err(Errno::NOENT))
}

fn guard(path: &Path, mount: Mount) -> io::Result<()> {
    let place = root::open(CWD, path)?;
    let found = statx(&place, "", AtFlags::EMPTY_PATH, StatxFlags::TYPE)?;
    if found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) {
        return Ok(());
    }
    let cover = match mount {
        Mount::Hidden | Mount::Barred if FileType::from_raw_mode(found.stx_mode.into()).is_dir() => {
            root::detached(path, Mount::Hidden).and_then(|empty| sys::make_read_only(&empty, 0).map(|()| empty))
        }
        Mount::Hidden | Mount::Barred => root::detached(path, Mount::Barred),
        _ => root::detached(path, mount),
    };
    sys::attach(&cover?, &place)
}
