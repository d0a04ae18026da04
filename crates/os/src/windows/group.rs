//! A server and everything that it starts, as a job that the system ends when we are gone.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::ExitStatus;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

pub struct Group(Box<dyn ChildWrapper>);

/// The system finds only `.exe` files by itself, and `npx` is `npx.cmd`. Given that path, the standard library
/// quotes the arguments for `cmd.exe`.
pub fn command(program: &str, path: Option<&OsStr>, directory: Option<&Path>) -> Command {
    let find =
        |extension| which::which_in(format!("{program}{extension}"), path, directory.unwrap_or(Path::new("."))).ok();
    // `which` tries only the extensions in our `PATHEXT`, which Claude Desktop and Cline do not pass on.
    let found = ["", ".com", ".exe", ".bat", ".cmd"].into_iter().find_map(find);
    let mut command = Command::new(found.unwrap_or_else(|| program.into()));
    command.creation_flags(CREATE_NO_WINDOW);
    command
}

impl Group {
    /// A job needs no watchdog, so a container is left running if we are killed.
    pub fn spawn(
        server: Command,
        _prepare: impl Fn(&mut Command),
        _container: Option<(&str, &Path)>,
    ) -> io::Result<Self> {
        CommandWrap::from(server)
            .wrap(CreationFlags(CREATE_NO_WINDOW))
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()
            .map(Self)
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    /// For the server's own process.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        self.0.inner_mut().wait().await.ok()
    }

    /// A process without a console cannot be asked to end, so the end of its input was its only warning.
    pub fn terminate(&mut self) {
        let _ = self.0.start_kill();
    }

    pub async fn kill(mut self) {
        self.terminate();
        let _ = self.0.wait().await;
    }
}
