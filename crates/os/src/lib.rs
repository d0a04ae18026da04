//! What differs between Linux, macOS and Windows. `unix` and `windows` offer the same names, in three parts:
//! `socket` for the gateway's owner-only sockets, `group` for a server's whole process tree, and `process` for this
//! process itself. `file` opens files with care.

mod file;
mod origin;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use std::path::PathBuf;

use tokio::io::{AsyncRead, AsyncWrite};

pub use file::{FileId, is_being_written, leave_to_sqlite, open_plain};
pub use origin::{ORIGIN, origin};
pub use system::group::{Group, command};
pub use system::process::{
    Watch, close_stdout, ending, leave_session, make_private, raise_file_limit, spawn_detached, stdio, user_tag,
};
pub use system::socket::{Listener, Reader, Stream, Writer};

pub type Input = Box<dyn AsyncRead + Send + Sync + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Sync + Unpin>;

pub fn own_program() -> std::io::Result<PathBuf> {
    std::env::current_exe().map(without_deleted)
}

/// Linux adds a word to the path of a running program that an upgrade has replaced.
fn without_deleted(program: PathBuf) -> PathBuf {
    program.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(program.clone(), PathBuf::from)
}

#[cfg(target_os = "linux")]
fn program_of(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/exe")).ok().map(without_deleted)
}

#[cfg(not(target_os = "linux"))]
fn program_of(pid: u32) -> Option<PathBuf> {
    look_up(pid, |process| process.exe()?.canonicalize().ok())
}

#[cfg(not(target_os = "linux"))]
fn look_up<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> Option<T>) -> Option<T> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    let wanted = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always).with_user(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    read(system.process(pid)?)
}
