//! The launcher: Toolbooth's own program, with no environment, which confines itself and starts the server.
//!
//! It is two processes. The outer one makes the namespaces and the network, and then keeps the guards, out of the
//! server's sight. The inner one is process 1 of the sandbox, so all that the server started ends with it. Both stay in
//! the server's process group.

use std::fmt::Display;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use rustix::process::{Pid, WaitOptions, getegid, geteuid, wait};

use super::plan::Plan;
use super::{channel, keeper, network, rights, root, sys};

const NAMESPACES: i32 = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;

enum Side {
    /// With the inner process's id, and a socket that it closes once it has its root.
    Outer(Pid, UnixStream),
    /// With the server's process id, and what goes back over the channel.
    Inner(Option<u32>, Vec<OwnedFd>),
}

/// Nothing, unless this process was started as the launcher. Call it first, before any thread exists.
pub fn run_as_launcher() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|word| word == channel::LAUNCHER)?;
    Some(run().map_or(ExitCode::FAILURE, ExitCode::from))
}

fn run() -> io::Result<u8> {
    sys::close_inherited()?;
    let mut channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (side, plan) = match read_plan(&mut channel).and_then(|plan| Ok((start(&plan)?, plan))) {
        Ok(started) => started,
        Err(cause) => return channel::send(channel, &Err(cause)).map(|()| 1),
    };
    sys::close_input_and_output();
    match side {
        Side::Inner(server, sockets) => {
            channel::send(channel, &Ok(sockets))?;
            Ok(wait_for_all(server))
        }
        Side::Outer(inner, mut to_inner) => {
            drop(channel);
            let _ = to_inner.read(&mut [0]);
            // The inner process is killed when this one ends.
            keeper::keep_guards(&plan, inner).inspect_err(|error| {
                let _ = writeln!(io::stderr(), "The sandbox ended the server, since it could not guard {error}.");
            })?;
            Ok(wait_for_all(None))
        }
    }
}

fn start(plan: &Plan) -> Result<Side, String> {
    enter_namespaces().map_err(without_namespaces)?;
    let (to_inner, from_outer) = UnixStream::pair().map_err(out_of_room)?;
    if let Some(inner) = sys::fork().map_err(out_of_room)? {
        // The server gets these itself, and may take its time to tidy up.
        [libc::SIGTERM, libc::SIGINT, libc::SIGHUP].into_iter().for_each(sys::ignore);
        // This takes about as long as the mounts, which the inner process makes meanwhile.
        let sockets = sys::unshare(libc::CLONE_NEWNET).and_then(|()| network::open()).map_err(without_namespaces);
        let _ = channel::send(&to_inner, &sockets);
        return Ok(Side::Outer(inner, to_inner));
    }
    drop(to_inner);
    let mounted = mount(plan);
    rights::restrict_system_calls().map_err(|error| {
        format!("seccomp cannot be used ({error}). The sandbox needs a kernel that has it, on x86-64 or ARM64.")
    })?;
    // AppArmor's refusal fails both, and the network's message names it.
    let mut sockets = join_network(from_outer)?;
    mounted?;
    sockets.extend(network::listen(&plan.listeners).map_err(without_namespaces)?);
    sys::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as _)
        .and_then(|()| rights::drop_capabilities())
        .map_err(without_namespaces)?;
    rights::restrict_files(plan).map_err(|error| {
        format!(
            "Landlock cannot be used ({error}). The sandbox needs Linux 5.19 or later, with `landlock` among the \
             kernel's security modules (its `lsm=` option)."
        )
    })?;
    link_home(plan);
    let (input, feeding) = io::pipe().map_err(out_of_room)?;
    sockets.push(feeding.into());
    Ok(Side::Inner(spawn(plan, input)?, sockets))
}

fn read_plan(channel: &mut UnixStream) -> Result<Plan, String> {
    let mut text = Vec::new();
    let plan = channel.read_to_end(&mut text).ok().and_then(|_| serde_json::from_slice(&text).ok());
    plan.ok_or_else(|| "Toolbooth has been upgraded since this connection was made, so restart your client.".into())
}

fn mount(plan: &Plan) -> Result<(), String> {
    root::enter(plan).map_err(|error| {
        format!(
            "The sandbox's folders could not be mounted ({error}). If that names a folder of the sandbox's, take it \
             out. Inside a container, mounting may not be allowed at all."
        )
    })
}

/// Leaves the machine's network for the one that the outer process has made. Returns that network's own sockets.
fn join_network(from_outer: UnixStream) -> Result<Vec<OwnedFd>, String> {
    let failed = |error: io::Error| format!("The sandbox's network could not be entered: {error}. Try again.");
    let sockets = channel::receive(from_outer).map_err(failed)??;
    sockets.first().ok_or(io::ErrorKind::UnexpectedEof.into()).and_then(sys::join_network_of).map_err(failed)?;
    Ok(sockets)
}

fn out_of_room(error: io::Error) -> String {
    format!("No process could be started: {error}. Close some programs.")
}

/// The user and group stay as they are.
fn enter_namespaces() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    sys::unshare(NAMESPACES)?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn without_namespaces(error: impl Display) -> String {
    let is = |setting: &str, value: &str| {
        std::fs::read_to_string(format!("/proc/sys/{setting}")).is_ok_and(|now| now.trim() == value)
    };
    let fix = if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor withholds them from programs that have no profile. Install Toolbooth's .deb, which brings one."
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "An administrator can allow them by setting kernel.unprivileged_userns_clone to 1."
    } else if is("user/max_user_namespaces", "0") {
        "An administrator can allow them by raising user.max_user_namespaces."
    } else {
        "Toolbooth may be running in a container, or in a client's own sandbox, that forbids them. Run it outside that."
    };
    format!("The sandbox needs user namespaces, and this system refuses them: {error}. {fix}")
}

/// Only once confined, since the server may have laid links of its own in its home.
fn link_home(plan: &Plan) {
    for (link, target) in &plan.home_links {
        // A link on the way is left from a time when more was given.
        let above: Vec<_> = link.ancestors().skip(1).take_while(|folder| *folder != plan.private_home).collect();
        above.iter().rev().filter(|folder| folder.is_symlink()).for_each(|stale| _ = std::fs::remove_file(stale));
        if link.read_link().is_ok_and(|now| now == *target) {
            continue;
        }
        link.parent().map(std::fs::create_dir_all);
        // What the server made there before it was given the user's own must not keep the link's place.
        if std::fs::remove_dir(link).is_err() {
            let _ = std::fs::rename(link, link.with_added_extension(toolbooth_core::random_id(4)));
        }
        let _ = std::os::unix::fs::symlink(target, link);
    }
}

fn spawn(plan: &Plan, input: PipeReader) -> Result<Option<u32>, String> {
    let Some((program, (name, arguments))) = plan.program.as_ref().zip(plan.command.split_first()) else {
        return Ok(None);
    };
    let server =
        Command::new(program).arg0(name).args(arguments).env_clear().envs(&plan.environment).stdin(input).spawn();
    server.map(|server| Some(server.id())).map_err(|error| {
        format!("`{name}` does not run in there: {error}. Check that it is executable, and let the sandbox read the folder of its interpreter.")
    })
}

/// Returns the exit code of the server, or else of the only child. A server that succeeds may have handed its pipes to a
/// child, so then the rest are waited for.
fn wait_for_all(server: Option<u32>) -> u8 {
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((id, status))) if server.is_none_or(|server| server as i32 == id.as_raw_pid()) => {
                if let Some(code @ 1..) =
                    status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal))
                {
                    return code as u8;
                }
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(_) => return 0,
        }
    }
}
