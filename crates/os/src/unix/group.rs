//! A server and everything that it starts, as a process group that cannot outlive us.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

/// Ends the group should we be killed: only that closes its input. It is a member of the group, so the group's id
/// cannot pass to a stranger meanwhile. Its arguments are a container engine and an id file.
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

pub struct Group {
    server: Child,
    id: Option<Pid>,
    watchdog: Option<Child>,
}

/// The system finds the program by itself, on the `PATH` that the command is given.
pub fn command(program: &str, _path: Option<&OsStr>, _directory: Option<&Path>) -> Command {
    Command::new(program)
}

impl Group {
    /// `prepare` gives the watchdog the server's surroundings. `container` is the engine's program and the file
    /// that will hold the container's id.
    pub fn spawn(
        mut server: Command,
        prepare: impl Fn(&mut Command),
        container: Option<(&str, &Path)>,
    ) -> io::Result<Self> {
        let server = server.process_group(0).spawn()?;
        let id = server.id().and_then(|id| Pid::from_raw(i32::try_from(id).ok()?));
        let mut watchdog = Command::new("/bin/sh");
        prepare(&mut watchdog);
        watchdog.args(["-c", WATCHDOG, "toolbooth-watchdog"]).stdin(Stdio::piped());
        if let Some((engine, id_file)) = container {
            watchdog.arg(engine).arg(id_file);
        }
        // This may fail if the server has already exited, which is reported like any other exit.
        let watchdog = id.and_then(|id| watchdog.process_group(id.as_raw_pid()).spawn().ok());
        Ok(Self { server, id, watchdog })
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.server.stdin.take(), self.server.stdout.take(), self.server.stderr.take())
    }

    /// For the server's own process.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        self.server.wait().await.ok()
    }

    pub fn terminate(&mut self) {
        self.signal(Signal::TERM);
    }

    pub async fn kill(mut self) {
        self.signal(Signal::KILL);
        for child in [Some(&mut self.server), self.watchdog.as_mut()].into_iter().flatten() {
            let _ = child.wait().await;
        }
    }

    fn signal(&self, signal: Signal) {
        // With no member left that we have yet to wait for, the group's id may be someone else's by now.
        if let Some(id) = self.id.filter(|_| self.watchdog.is_some() || self.server.id().is_some()) {
            let _ = kill_process_group(id, signal);
        }
    }
}
