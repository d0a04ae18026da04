//! What the launcher gives up for good before it starts the server: capabilities, files (Landlock) and system calls
//! (seccomp). Namespaces already hide most of it; this holds even where they would not.

use std::error::Error;
use std::io;
use std::mem::offset_of;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
};
use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_long, seccomp_data,
    sock_filter,
};
use rustix::fs::CWD;

use super::plan::{Mount, Plan};
use super::root::{NETWORK_SETTINGS, open};
use super::sys::{self, instruction};

/// Linux 5.19. Before it, Landlock forbids every move between folders, which npm and uv need.
const OLDEST: ABI = ABI::V2;
const NEWEST: ABI = ABI::V9;

/// `AUDIT_ARCH_*`, for the processors whose calls the filter knows.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};
/// Calls of the x32 interface have numbers of their own, from this one on.
const X32: u32 = 0x4000_0000;

/// These seem not to exist, so that libraries fall back on others. `io_uring` could open sockets unfiltered, the flags
/// of `clone3` cannot be checked, and the kernel's keyrings hold the user's secrets.
const ABSENT: [c_long; 10] = [
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_clone3,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];

/// Root would get its capabilities back with each program that it runs.
pub fn drop_capabilities() -> io::Result<()> {
    sys::prctl(libc::PR_SET_SECUREBITS, (libc::SECBIT_NOROOT | libc::SECBIT_NOROOT_LOCKED) as _)?;
    sys::prctl(libc::PR_SET_NO_NEW_PRIVS, 1)?;
    // The server must not read or steer this process, which holds the way out's sockets for a moment longer.
    sys::prctl(libc::PR_SET_DUMPABLE, 0)?;
    sys::clear_capabilities()
}

pub fn restrict_files(plan: &Plan) -> Result<(), Box<dyn Error>> {
    let (all, read) = (AccessFs::from_all(NEWEST), AccessFs::from_read(NEWEST));
    let mut rules = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::from_all(NEWEST))?
        .create()?;
    let own = NETWORK_SETTINGS.map(|name| Path::new("/etc").join(name));
    let own = own.iter().map(|path| path.as_path()).chain(["/proc".as_ref()]).map(|path| (path, &Mount::Read));
    for (path, mount) in plan.mounts.iter().map(|(path, mount)| (path.as_path(), mount)).chain(own) {
        let access = match mount {
            Mount::Read => read,
            Mount::Write | Mount::Temporary => {
                all & !(AccessFs::ResolveUnix | AccessFs::MakeChar | AccessFs::MakeBlock)
            }
            Mount::Device => AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev,
            Mount::Hidden | Mount::Barred => continue,
        };
        rules = rules.add_rule(PathBeneath::new(open(CWD, path)?, access))?;
    }
    for folder in plan.listed.iter().filter_map(|path| open(CWD, path).ok()) {
        rules = rules.add_rule(PathBeneath::new(folder, AccessFs::ReadDir))?;
    }
    rules.restrict_self()?;
    Ok(())
}

pub fn restrict_system_calls() -> io::Result<()> {
    let architecture = ARCHITECTURE.ok_or_else(|| io::Error::other("there is no filter for this processor"))?;
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let argument = |place: usize| load(offset_of!(seccomp_data, args) + 8 * place);
    let allow = instruction(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
    let fail = |code: i32| instruction(BPF_RET, libc::SECCOMP_RET_ERRNO | code as u32, 0, 0);
    let when = |test: u32, value: u32, body: &[sock_filter]| {
        [&[instruction(BPF_JMP | test, value, 0, body.len() as u8)], body].concat()
    };
    let only = |values: &[i32]| {
        let allowed = values.iter().flat_map(|&value| when(BPF_JEQ, value as u32, &[allow]));
        allowed.chain([fail(libc::EACCES)]).collect::<Vec<_>>()
    };

    let mut filter = vec![
        load(offset_of!(seccomp_data, arch)),
        instruction(BPF_JMP | BPF_JEQ, architecture, 1, 0),
        fail(libc::ENOSYS),
    ];
    filter.push(load(offset_of!(seccomp_data, nr)));
    filter.extend(when(BPF_JGE, X32, &[fail(libc::ENOSYS)]));
    filter.extend(ABSENT.iter().flat_map(|&call| when(BPF_JEQ, call as u32, &[fail(libc::ENOSYS)])));
    // No Unix socket, and none of the families that a network namespace does not hold, such as a hypervisor's.
    let families = [vec![argument(0)], only(&[libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK])].concat();
    filter.extend(when(BPF_JEQ, libc::SYS_socket as u32, &families));
    // A pair serves as a child's pipe. But one for datagrams could be pointed at another socket.
    let kind = vec![argument(1), instruction(BPF_ALU | BPF_AND, 0x0f, 0, 0)];
    filter.extend(when(
        BPF_JEQ,
        libc::SYS_socketpair as u32,
        &[kind, only(&[libc::SOCK_STREAM, libc::SOCK_SEQPACKET])].concat(),
    ));
    // A user namespace of its own would give it capabilities again.
    let flags =
        [vec![argument(0)], when(BPF_JSET, libc::CLONE_NEWUSER as u32, &[fail(libc::EPERM)]), vec![allow]].concat();
    filter.extend([libc::SYS_clone, libc::SYS_unshare].iter().flat_map(|&call| when(BPF_JEQ, call as u32, &flags)));
    filter.push(allow);
    sys::filter_system_calls(&filter)
}
