//! The system calls that have no safe wrapper.
#![expect(unsafe_code, reason = "each call is given only values that live until it returns")]

use std::ffi::{CStr, c_int, c_long, c_ulong};
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};

use libc::{sock_filter, sock_fprog, syscall};
use rustix::process::Pid;

fn checked(result: impl Into<c_long>) -> io::Result<c_long> {
    Some(result.into()).filter(|&result| result >= 0).ok_or_else(io::Error::last_os_error)
}

fn descriptor(result: c_long) -> io::Result<OwnedFd> {
    Ok(unsafe { OwnedFd::from_raw_fd(checked(result)? as RawFd) })
}

fn raw(descriptor: &impl AsFd) -> RawFd {
    descriptor.as_fd().as_raw_fd()
}

/// Closes every descriptor but the standard three: each would be a way out. Call it before anything is opened.
pub fn close_inherited() -> io::Result<()> {
    checked(unsafe { syscall(libc::SYS_close_range, 3, u32::MAX, 0) }).map(drop)
}

/// So that the ends of the server's pipes are the server's alone.
pub fn close_input_and_output() {
    unsafe { syscall(libc::SYS_close_range, 0, 1, 0) };
}

pub fn unshare(namespaces: c_int) -> io::Result<()> {
    checked(unsafe { libc::unshare(namespaces) }).map(drop)
}

/// Moves this process into the network in which the socket was made.
pub fn join_network_of(socket: &impl AsFd) -> io::Result<()> {
    const SIOCGSKNS: c_long = 0x894c;
    let network = descriptor(unsafe { syscall(libc::SYS_ioctl, raw(socket), SIOCGSKNS) })?;
    checked(unsafe { libc::setns(raw(&network), libc::CLONE_NEWNET) }).map(drop)
}

/// Returns the child's id, or nothing in the child. Only for a process with one thread.
pub fn fork() -> io::Result<Option<Pid>> {
    Ok(Pid::from_raw(checked(unsafe { libc::fork() })? as _))
}

pub fn ignore(signal: c_int) {
    unsafe { libc::signal(signal, libc::SIG_IGN) };
}

pub fn prctl(option: c_int, value: c_ulong) -> io::Result<()> {
    checked(unsafe { libc::prctl(option, value, 0 as c_ulong, 0 as c_ulong, 0 as c_ulong) }).map(drop)
}

pub fn clear_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    checked(unsafe { syscall(libc::SYS_capset, [VERSION_3, 0].as_ptr(), [0_u32; 6].as_ptr()) }).map(drop)
}

pub fn make_mounts_private() -> io::Result<()> {
    let none = std::ptr::null();
    checked(unsafe { libc::mount(none, c"/".as_ptr(), none, libc::MS_REC | libc::MS_PRIVATE, none.cast()) }).map(drop)
}

/// A new file system, which is mounted nowhere yet.
pub fn new_mount(kind: &CStr) -> io::Result<OwnedFd> {
    const CREATE: c_int = 6;
    const CLOSE_ON_EXEC: c_int = 1;
    let context = descriptor(unsafe { syscall(libc::SYS_fsopen, kind.as_ptr(), CLOSE_ON_EXEC) })?;
    checked(unsafe { syscall(libc::SYS_fsconfig, raw(&context), CREATE, 0_usize, 0_usize, 0) })?;
    let attributes = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
    descriptor(unsafe { syscall(libc::SYS_fsmount, raw(&context), CLOSE_ON_EXEC, attributes) })
}

/// A copy of a file or folder with all that is mounted in it, which is mounted nowhere yet.
pub fn copy_mount(source: &impl AsFd) -> io::Result<OwnedFd> {
    const CLONE: c_int = 1;
    let flags = CLONE | libc::O_CLOEXEC | libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    descriptor(unsafe { syscall(libc::SYS_open_tree, raw(source), c"".as_ptr(), flags) })
}

/// `flags` is `AT_RECURSIVE` for all that is mounted in it too, or else 0.
pub fn make_read_only(mount: &impl AsFd, flags: c_int) -> io::Result<()> {
    set_attributes(mount, libc::MOUNT_ATTR_RDONLY, flags)
}

/// No device in it can be opened or changed.
pub fn bar_devices(mount: &impl AsFd) -> io::Result<()> {
    set_attributes(mount, libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV, 0)
}

fn set_attributes(mount: &impl AsFd, attributes: u64, flags: c_int) -> io::Result<()> {
    let change = [attributes, 0, 0, 0];
    let flags = flags | libc::AT_EMPTY_PATH;
    checked(unsafe {
        syscall(libc::SYS_mount_setattr, raw(mount), c"".as_ptr(), flags, change.as_ptr(), size_of_val(&change))
    })
    .map(drop)
}

pub fn attach(mount: &impl AsFd, place: &impl AsFd) -> io::Result<()> {
    const BOTH_BY_DESCRIPTOR: c_int = 0x04 | 0x40;
    let empty = c"".as_ptr();
    checked(unsafe { syscall(libc::SYS_move_mount, raw(mount), empty, raw(place), empty, BOTH_BY_DESCRIPTOR) })
        .map(drop)
}

/// Makes the working directory the root, and lets go of the old one.
pub fn pivot_here() -> io::Result<()> {
    checked(unsafe { syscall(libc::SYS_pivot_root, c".".as_ptr(), c".".as_ptr()) })?;
    checked(unsafe { libc::umount2(c".".as_ptr(), libc::MNT_DETACH) }).map(drop)
}

/// One instruction of classic BPF. A jump skips that many instructions if its test holds, or else the other number.
pub fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: code as u16, jt, jf, k }
}

fn program(filter: &[sock_filter]) -> sock_fprog {
    sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() }
}

pub fn filter_system_calls(filter: &[sock_filter]) -> io::Result<()> {
    checked(unsafe { syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &program(filter)) }).map(drop)
}

pub fn filter_packets(socket: &impl AsFd, filter: &[sock_filter]) -> io::Result<()> {
    let (program, size) = (program(filter), size_of::<sock_fprog>() as u32);
    let pointer = std::ptr::from_ref(&program).cast();
    checked(unsafe { libc::setsockopt(raw(socket), libc::SOL_SOCKET, libc::SO_ATTACH_FILTER, pointer, size) }).map(drop)
}
