//! A server and everything that it starts, as a process group that cannot outlive us.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

const AFTER_CLOSING: Duration = Duration::from_secs(1);
const AFTER_TERMINATING: Duration = Duration::from_secs(2);
const STOPPING_A_CONTAINER: Duration = Duration::from_secs(10);

/// Does what `Tree::end` does, should we be killed: only that closes its input. It is a member of the server's
/// group, so the group's id cannot pass to a stranger meanwhile. Its arguments are a container engine and id file.
const WATCHDOG: &str = r#"
trap '' TERM HUP INT
PATH="$PATH:/usr/bin:/bin"
read -r _
sleep 1
kill -s TERM 0
sleep 2
if [ -s "$2" ]; then "$1" stop -t 2 "$(cat "$2")"; rm -f "$2"; fi
kill -s KILL 0
"#;

pub struct Tree {
    server: Child,
    group: Option<Pid>,
    watchdog: Option<Child>,
    container: Option<Container>,
}

/// Killing `docker run` leaves its container running, so the engine is told to write down which one it started.
struct Container {
    id_file: PathBuf,
    engine: Command,
}

impl Tree {
    /// `prepare` sets the directory and the environment, which the helpers share with the server.
    pub fn spawn(words: &[String], prepare: impl Fn(&mut Command)) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
        let prepared = |program: &str| {
            let mut command = Command::new(program);
            prepare(&mut command);
            command
        };
        let mut command = prepared(program);
        let container = run_position(program, arguments).map(|position| {
            let id_file = std::env::temp_dir().join(format!("toolbooth-{}.cid", crate::random_id(12)));
            command.args(&arguments[..position]).arg("--cidfile").arg(&id_file).args(&arguments[position..]);
            Container { id_file, engine: prepared(program) }
        });
        if container.is_none() {
            command.args(arguments);
        }
        let server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
        let group = server.id().and_then(|id| Pid::from_raw(i32::try_from(id).ok()?));

        let mut watchdog = prepared("/bin/sh");
        watchdog.args(["-c", WATCHDOG, "toolbooth-watchdog"]).stdin(Stdio::piped());
        if let Some(container) = &container {
            watchdog.arg(program).arg(&container.id_file);
        }
        // This fails if the server has already exited, which is reported like any other exit.
        let watchdog = group.and_then(|group| watchdog.process_group(group.as_raw_pid()).spawn().ok());
        Ok(Self { server, group, watchdog, container })
    }

    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        Some((self.server.stdin.take()?, self.server.stdout.take()?, self.server.stderr.take()?))
    }

    pub async fn wait(&mut self) -> Option<ExitStatus> {
        self.server.wait().await.ok()
    }

    /// Call it once the server's input is closed: waits, terminates, waits, kills.
    pub async fn end(mut self) {
        let left_by_itself = timeout(AFTER_CLOSING, self.wait()).await.is_ok();
        self.signal(Signal::TERM);
        let _ = timeout(AFTER_TERMINATING, self.wait()).await;
        if !left_by_itself {
            // A launcher such as `npx` dies at once, while the server behind it is still tidying up.
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        if let Some(Container { id_file, mut engine }) = self.container.take() {
            if let Ok(id) = std::fs::read_to_string(&id_file) {
                engine.args(["stop", "-t", "2", id.trim()]).kill_on_drop(true);
                let _ = timeout(STOPPING_A_CONTAINER, engine.status()).await;
            }
            let _ = std::fs::remove_file(id_file);
        }
        self.signal(Signal::KILL);
        for child in [Some(&mut self.server), self.watchdog.as_mut()].into_iter().flatten() {
            let _ = timeout(AFTER_TERMINATING, child.wait()).await;
        }
    }

    fn signal(&self, signal: Signal) {
        // With no member left that we have yet to wait for, the group's id may be someone else's by now.
        if let Some(group) = self.group.filter(|_| self.watchdog.is_some() || self.server.id().is_some()) {
            let _ = kill_process_group(group, signal);
        }
    }
}

/// Where the options of `docker run` begin, if that is the command and it names no id file of its own.
fn run_position(program: &str, arguments: &[String]) -> Option<usize> {
    let engine = Path::new(program).file_stem()?.to_str()?;
    if !["docker", "podman", "nerdctl"].contains(&engine) || arguments.iter().any(|word| word.starts_with("--cidfile"))
    {
        return None;
    }
    match arguments {
        [run, ..] if run == "run" => Some(1),
        [container, run, ..] if container == "container" && run == "run" => Some(2),
        _ => None,
    }
}
