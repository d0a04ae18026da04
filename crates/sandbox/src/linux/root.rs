//! The server's file system: an empty, read-only root with what it was given mounted in it, each at its usual path.

use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::fs::{self, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

use super::plan::{Mount, Plan};
use super::sys;
use crate::private::SHARED_FOLDERS;

/// Builds the root and moves into it.
pub fn enter(plan: &Plan) -> io::Result<()> {
    sys::make_mounts_private()?;
    let mut mounts = Vec::new();
    for (path, &mount) in &plan.mounts {
        let source = plan.sources.get(path).unwrap_or(path);
        mounts.push((path.as_path(), mount, detached(source, mount).map_err(|error| about(path, error))?));
    }
    let processes = sys::new_mount(c"proc").map_err(|error| about("/proc".as_ref(), error))?;
    // Root owns the kernel's settings in there, with or without capabilities.
    sys::make_read_only(&processes, 0)?;
    mounts.push(("/proc".as_ref(), Mount::Read, processes));

    let root = sys::new_mount(c"tmpfs")?;
    sys::attach(&root, &open(CWD, &plan.stage)?)?;
    // These come first, so that nothing is ever made in a folder of the user's. A mount may then cover them.
    write_network_settings(&root)?;
    make(&root, &plan.directory, true)?;
    make(&root, &plan.home, true)?;
    for (link, target) in &plan.links {
        let Some((folder, name)) = link.parent().zip(link.file_name()) else { continue };
        let _ = make(&root, folder, true).and_then(|folder| Ok(fs::symlinkat(target, folder, name)?));
    }
    // So that a server which fails to make its own folder in one of them names that folder.
    SHARED_FOLDERS.iter().for_each(|name| _ = make(&root, &plan.home.join(name), true));
    for (path, _, mount) in &mounts {
        let is_folder = FileType::from_raw_mode(fs::fstat(mount)?.st_mode).is_dir();
        make(&root, path, is_folder)
            .and_then(|place| sys::attach(mount, &place))
            .map_err(|error| about(path, error))?;
    }
    let hidden = mounts.iter().filter(|(_, kind, _)| *kind == Mount::Hidden).map(|(.., mount)| mount);
    hidden.chain([&root]).try_for_each(|mount| sys::make_read_only(mount, 0))?;
    rustix::process::fchdir(&root)?;
    sys::pivot_here()?;
    std::env::set_current_dir(&plan.directory).or_else(|_| std::env::set_current_dir("/"))
}

pub fn detached(path: &Path, mount: Mount) -> io::Result<OwnedFd> {
    if matches!(mount, Mount::Hidden | Mount::Temporary) {
        return sys::new_mount(c"tmpfs");
    }
    if mount == Mount::Barred {
        let stand_in = sys::copy_mount(&open(CWD, "/dev/null".as_ref())?)?;
        return sys::bar_devices(&stand_in).map(|()| stand_in);
    }
    let copy = sys::copy_mount(&open(CWD, path)?)?;
    // Landlock alone would let the server change a file's mode and times.
    if mount != Mount::Write {
        sys::make_read_only(&copy, libc::AT_RECURSIVE)?;
    }
    Ok(copy)
}

/// Every path of a plan is real. So a link is one that was laid since, perhaps by another process of this server.
pub fn open(folder: impl AsFd, path: &Path) -> rustix::io::Result<OwnedFd> {
    fs::openat2(folder, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

/// Opens a path below `root`, and makes what is missing of it.
pub fn make(root: &OwnedFd, path: &Path, is_folder: bool) -> io::Result<OwnedFd> {
    let inside = Path::new(".").join(path.strip_prefix("/").unwrap_or(path));
    match (open(root, &inside), path.parent().zip(path.file_name())) {
        (Err(Errno::NOENT), Some((folder, name))) => {
            let (folder, mode) = (make(root, folder, true)?, Mode::from_raw_mode(0o755));
            if is_folder {
                fs::mkdirat(&folder, name, mode)
            } else {
                fs::mknodat(&folder, name, FileType::RegularFile, mode, 0)
            }?;
            Ok(open(folder, name.as_ref())?)
        }
        (opened, _) => Ok(opened?),
    }
}

/// The files in `/etc` that send every lookup to the sandbox's own name service.
pub const NETWORK_SETTINGS: [&str; 3] = ["hosts", "resolv.conf", "nsswitch.conf"];

fn write_network_settings(root: &OwnedFd) -> io::Result<()> {
    let machine = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    let hosts = format!("127.0.0.1 localhost {}\n", machine.trim());
    let contents = [&hosts, "nameserver 127.0.0.1\nsearch .\n", "hosts: files dns\n"];
    let folder = make(root, "/etc".as_ref(), true)?;
    for (name, content) in NETWORK_SETTINGS.into_iter().zip(contents) {
        let file =
            fs::openat(&folder, name, OFlags::CREATE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from_raw_mode(0o644))?;
        std::fs::File::from(file).write_all(content.as_bytes())?;
    }
    Ok(())
}

pub fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}
