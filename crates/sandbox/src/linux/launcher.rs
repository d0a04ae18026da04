//! The launcher: Toolbooth's own program, with no environment, which confines itself and starts the server.
//!
//! It is two processes. The outer one makes the namespaces and then only waits. The inner one is process 1 of the
//! sandbox, so all that the server started ends with it. Both stay in the server's process group.

use std::fmt::Display;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use rustix::process::{WaitOptions, getegid, geteuid, wait};

use super::plan::Plan;
use super::{channel, network, rights, root, sys};

const NAMESPACES: i32 = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;

enum Side {
    Outer,
    /// With the server's process id, and the network's sockets.
    Inner(Option<u32>, Vec<OwnedFd>),
}

/// Nothing, unless this process was started as the launcher. Call it first, before any thread exists.
pub fn run_as_launcher() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    words.next().filter(|word| word == channel::LAUNCHER)?;
    let descriptor = words.next()?.to_str()?.parse().ok()?;
    let Ok(mut channel) = sys::inherit_only(descriptor).map(UnixStream::from) else { return Some(ExitCode::FAILURE) };
    let server = match start(&mut channel) {
        Ok(Side::Outer) => None,
        Ok(Side::Inner(server, sockets)) => match channel::send(&channel, &Ok(sockets)) {
            Ok(()) => server,
            Err(_) => return Some(ExitCode::FAILURE),
        },
        Err(cause) => {
            let _ = channel::send(&channel, &Err(cause));
            return Some(ExitCode::FAILURE);
        }
    };
    drop(channel);
    sys::close_input_and_output();
    Some(wait_for_all(server).into())
}

fn start(channel: &mut UnixStream) -> Result<Side, String> {
    let is_inner = enter_namespaces().map_err(without_namespaces).and_then(|()| {
        sys::fork().map_err(|error| format!("No process could be started: {error}. Close some programs."))
    });
    // A failure is told only once the plan has been taken.
    if !is_inner.inspect_err(|_| drop(read_plan(channel)))? {
        // The server gets these itself, and may take its time to tidy up.
        [libc::SIGTERM, libc::SIGINT, libc::SIGHUP].into_iter().for_each(sys::ignore);
        return Ok(Side::Outer);
    }
    // These two take about as long. The root is the whole process's, while the network and the filter are only this
    // thread's, and so pass to the server that it starts.
    let (plan, sockets) = std::thread::scope(|scope| {
        let mounting = std::thread::Builder::new().spawn_scoped(scope, || read_plan(channel).and_then(mount));
        let sockets = cut_off();
        let plan = mounting.ok().and_then(|thread| thread.join().ok());
        (plan.unwrap_or_else(|| Err("No thread could be started. Close some programs.".into())), sockets)
    });
    let (mut sockets, plan) = (sockets?, plan?);
    sockets.extend(network::listen(&plan.listeners).map_err(without_namespaces)?);
    sys::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as _)
        .and_then(|()| rights::drop_capabilities())
        .map_err(without_namespaces)?;
    rights::restrict_files(&plan).map_err(|error| {
        format!(
            "Landlock cannot be used ({error}). The sandbox needs Linux 5.19 or later, with `landlock` among the \
             kernel's security modules (its `lsm=` option)."
        )
    })?;
    link_home(&plan);
    Ok(Side::Inner(spawn(&plan)?, sockets))
}

fn read_plan(channel: &mut UnixStream) -> Result<Plan, String> {
    let mut text = Vec::new();
    let plan = channel.read_to_end(&mut text).ok().and_then(|_| serde_json::from_slice(&text).ok());
    plan.ok_or_else(|| "Toolbooth has been upgraded since this connection was made, so restart your client.".into())
}

fn mount(plan: Plan) -> Result<Plan, String> {
    root::enter(&plan).map(|()| plan).map_err(|error| {
        format!(
            "The sandbox's folders could not be mounted ({error}). If that names a folder of the sandbox's, take it \
             out. Inside a container, mounting may not be allowed at all."
        )
    })
}

/// Leaves the machine's network and its Unix sockets behind. Returns the new network's own sockets.
fn cut_off() -> Result<Vec<OwnedFd>, String> {
    let sockets = sys::unshare(libc::CLONE_NEWNET).and_then(|()| network::open()).map_err(without_namespaces)?;
    rights::restrict_system_calls().map_err(|error| {
        format!("seccomp cannot be used ({error}). The sandbox needs a kernel that has it, on x86-64 or ARM64.")
    })?;
    Ok(sockets)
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

fn spawn(plan: &Plan) -> Result<Option<u32>, String> {
    let Some((program, (name, arguments))) = plan.program.as_ref().zip(plan.command.split_first()) else {
        return Ok(None);
    };
    let server = Command::new(program).arg0(name).args(arguments).env_clear().envs(&plan.environment).spawn();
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
