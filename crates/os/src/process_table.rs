//! What the system tells of a process by its id.

use std::path::PathBuf;

#[cfg(not(target_os = "linux"))]
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub fn own_program() -> std::io::Result<PathBuf> {
    std::env::current_exe().map(without_deleted)
}

/// Linux adds a word to the path of a running program that an upgrade has replaced.
fn without_deleted(program: PathBuf) -> PathBuf {
    program.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(program.clone(), PathBuf::from)
}

#[cfg(target_os = "linux")]
pub fn program_of(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/exe")).ok().map(without_deleted)
}

#[cfg(not(target_os = "linux"))]
pub fn program_of(pid: u32) -> Option<PathBuf> {
    look_up(pid, |process| process.exe()?.canonicalize().ok())
}

/// `read` is shown the process with its program and its user.
#[cfg(not(target_os = "linux"))]
pub fn look_up<T>(pid: u32, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    look_up_with(pid, ProcessRefreshKind::nothing().with_exe(UpdateKind::Always).with_user(UpdateKind::Always), read)
}

#[cfg(not(target_os = "linux"))]
pub fn look_up_with<T>(pid: u32, wanted: ProcessRefreshKind, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    read(system.process(pid)?)
}
