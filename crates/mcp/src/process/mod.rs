//! A local server: a process on pipes.

mod stderr;
mod tree;

use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::frame::FrameReader;
use crate::queue::Inbox;
use crate::stream::write_frames;
use crate::upstream::{Event, Fault, Upstream};
use tree::Tree;

/// How long the last words of a server that is ending are waited for.
const LAST_WORDS: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub struct Process {
    pub command: Vec<String>,
    /// Absent is this process's own.
    pub directory: Option<PathBuf>,
    pub environment: Environment,
    /// Set on top of `environment`.
    pub variables: Vec<(String, String)>,
    /// Copies the server's standard error to ours, where its client expects it.
    pub echo_stderr: bool,
    /// For its last words, which a model will read.
    pub redact: Arc<dyn Fn(&str) -> String + Send + Sync>,
}

#[derive(Clone)]
pub enum Environment {
    Inherited,
    /// Ours, with the `PATH` of the user's shell.
    Desktop,
    Exactly(Vec<(String, String)>),
}

impl Process {
    pub fn start(&self) -> Upstream {
        Upstream::spawn(|frames, events| self.clone().run(frames, events))
    }

    /// The transport behind `start`, for a caller that has something to wait for first.
    pub async fn run(self, frames: Inbox, events: mpsc::Sender<Event>) {
        let mut tree = match self.spawn().await {
            Ok(tree) => tree,
            Err(error) => return drop(events.send(Event::Closed(Fault::unreached(self.explain(&error)))).await),
        };
        let Some((stdin, stdout, stderr)) = tree.group.take_pipes() else { return tree.end().await };
        let writer = tokio::spawn(write_frames(frames, stdin));
        let mut errors = stderr::Drain::start(stderr, events.clone(), self.echo_stderr);
        let mut reader = FrameReader::new(stdout);
        let mut relay = std::pin::pin!(async {
            while let Some(message) = reader.next().await {
                let _ = events.send(Event::Message(message)).await;
            }
        });
        let ended = async {
            tokio::select! {
                () = &mut relay => timeout(LAST_WORDS, tree.group.wait()).await.ok().flatten(),
                status = tree.group.wait() => {
                    // A launcher may hand its pipes to the real server and leave. After a crash, though, a child
                    // that still holds them must not keep the calls waiting.
                    let launcher = status.is_some_and(|status| status.success());
                    let _ = timeout(if launcher { Duration::MAX } else { LAST_WORDS }, &mut relay).await;
                    status
                }
            }
        };
        let status = tokio::select! {
            status = ended => Some(status),
            () = events.closed() => None,
        };
        writer.abort();
        if let Some(status) = status {
            let cause = self.explain_exit(status, &stderr::last_lines(&(self.redact)(&errors.tail(LAST_WORDS).await)));
            let _ = events
                .send(Event::Closed(Fault {
                    orderly: status.is_some_and(|status| status.success()),
                    ..Fault::lost(cause)
                }))
                .await;
        }
        tree.end().await;
    }

    async fn spawn(&self) -> io::Result<Tree> {
        let desktop = matches!(self.environment, Environment::Desktop);
        match self.spawn_on(if desktop { crate::shell::login_path().await } else { None }) {
            // A client that was started from the desktop has the same short `PATH`.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !desktop => {
                self.spawn_on(Some(crate::shell::login_path().await.ok_or(error)?))
            }
            spawned => spawned,
        }
    }

    fn spawn_on(&self, path: Option<String>) -> io::Result<Tree> {
        Tree::spawn(&self.command, |command: &mut Command| {
            if let Environment::Exactly(variables) = &self.environment {
                command.env_clear().envs(variables.iter().cloned());
            }
            command.envs(path.iter().map(|path| ("PATH", path))).envs(self.variables.iter().cloned());
            if let Some(directory) = &self.directory {
                command.current_dir(directory);
            }
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        })
    }

    fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    fn explain(&self, error: &io::Error) -> String {
        let program = self.program();
        if let Some(directory) = self.directory.as_ref().filter(|directory| !directory.is_dir()) {
            return format!("The server's folder {} does not exist. Add the server again.", directory.display());
        }
        match error.kind() {
            io::ErrorKind::NotFound if program.contains(' ') && self.command.len() == 1 => format!(
                "The command `{program}` was not found. Give the program and each of its arguments as separate words."
            ),
            io::ErrorKind::NotFound => {
                format!("The command `{program}` was not found. Check its spelling, install it, or give its full path.")
            }
            io::ErrorKind::PermissionDenied => {
                format!("The command `{program}` may not be run. Make it executable, or put its interpreter before it.")
            }
            _ => format!("The command `{program}` could not start: {error}. Check that it runs in a terminal."),
        }
    }

    fn explain_exit(&self, status: Option<ExitStatus>, last_lines: &str) -> String {
        let how = status.map_or("closed its output".into(), |status| format!("exited ({status})"));
        let said = if last_lines.is_empty() { String::new() } else { format!(" It last wrote:\n{last_lines}") };
        format!(
            "The server `{}` {how}. If that goes on, run its command in a terminal, and check its arguments and \
             environment.{said}",
            self.program()
        )
    }
}
