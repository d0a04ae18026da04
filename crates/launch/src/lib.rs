//! Starts a server's process, in its sandbox if it has one, and ends it with all that it has started. What is said on
//! its pipes is the caller's.

mod shell;
mod stderr;
mod tree;

pub use shell::login_variables;

use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tokio::process::{ChildStdin, Command};
use tokio::time::timeout;
use toolbooth_os::{Input, Output};
use toolbooth_sandbox::{Host, Launch, Mark, Site, Start, Terms, WayOut};

use tree::Tree;

/// How long the last output of a server that is ending is waited for.
const LAST_OUTPUT: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub struct Process {
    /// The server's, for messages.
    pub name: String,
    pub command: Vec<String>,
    /// Absent is this process's own.
    pub directory: Option<PathBuf>,
    pub environment: Environment,
    /// Set on top of `environment`.
    pub variables: Vec<(String, String)>,
    /// Copies the server's standard error to ours, where its client expects it.
    pub echo_stderr: bool,
    /// For the end of its standard error, which a model will read if it fails.
    pub redact: Arc<dyn Fn(&str) -> String + Send + Sync>,
    pub sandbox: Sandbox,
}

#[derive(Clone)]
pub struct Sandbox {
    pub site: Site,
    pub server_id: String,
    /// Absent for a server that is not confined.
    pub terms: Option<Terms>,
    /// It only lists its tools and ends, so it does not count among the server's running processes.
    pub is_probe: bool,
    /// Is told of each host that the server was kept from. It must not block.
    pub blocked: Arc<dyn Fn(Host) + Send + Sync>,
}

#[derive(Clone)]
pub enum Environment {
    Inherited,
    /// Ours, with the `PATH` of the user's shell.
    Desktop,
    Exactly(Vec<(String, String)>),
}

/// A server that was started. Call `end` once its input is closed.
pub struct Running {
    process: Process,
    tree: Tree,
    errors: stderr::Drain,
    way_out: Option<WayOut>,
    _mark: Option<Mark>,
}

/// How a server ended by itself.
pub struct Exit {
    /// Whole sentences: the cause, the fix, and what it last wrote.
    pub cause: String,
    pub success: bool,
}

impl Running {
    /// Waits until the server exits, or until `reading` has reached the end of its output.
    pub async fn until_exit(&mut self, reading: impl Future<Output = ()>) -> Exit {
        let mut reading = std::pin::pin!(reading);
        let status = tokio::select! {
            () = &mut reading => timeout(LAST_OUTPUT, self.tree.group.wait()).await.ok().flatten(),
            status = self.tree.group.wait() => {
                // A launcher may hand its pipes to the real server and leave. After a crash, though, a child that
                // still holds them must not keep the calls waiting.
                let is_launcher = status.is_some_and(|status| status.success());
                let _ = timeout(if is_launcher { Duration::MAX } else { LAST_OUTPUT }, &mut reading).await;
                status
            }
        };
        let tail = (self.process.redact)(&self.errors.tail(LAST_OUTPUT).await);
        let cause = self.explain_exit(status, &stderr::last_lines(&tail));
        Exit { cause, success: status.is_some_and(|status| status.success()) }
    }

    /// Waits, terminates, waits and kills.
    pub async fn end(self) {
        self.tree.end().await;
    }

    fn explain_exit(&self, status: Option<ExitStatus>, last_lines: &str) -> String {
        let how = status.map_or("closed its output".into(), |status| format!("exited ({status})"));
        let advice = match self.way_out.as_ref().map(WayOut::blocked) {
            None => ". If that goes on, run its command in a terminal, and check its arguments and environment.".into(),
            Some(hosts) if hosts.is_empty() => {
                " in its sandbox. It may need a folder or a variable that the sandbox does not give it.".into()
            }
            Some(hosts) => {
                let hosts: Vec<_> = hosts.into_iter().take(5).map(String::from).collect();
                format!(
                    " in its sandbox, which kept it from {}. It may need that allowed.",
                    (self.process.redact)(&hosts.join(", "))
                )
            }
        };
        let said = if last_lines.is_empty() { String::new() } else { format!(" It last wrote:\n{last_lines}") };
        format!("The server `{}` {how}{advice}{}{said}", self.process.name, self.process.place().unwrap_or_default())
    }
}

impl Process {
    /// Returns the server with its standard input and output, or the cause and the fix. `log` gets whole lines of its
    /// standard error, and must not block.
    pub async fn start(self, log: impl Fn(String) + Send + Sync + 'static) -> Result<(Running, Output, Input), String> {
        let (Sandbox { site, server_id, terms, is_probe, .. }, log) = (&self.sandbox, Arc::new(log));
        let is_marked = cfg!(target_os = "linux") && !is_probe;
        let mark = is_marked.then(|| Mark::new(site, server_id, terms.as_ref().map(|terms| &terms.profile))).flatten();
        let (mut tree, confined) = match terms {
            Some(terms) => {
                self.spawn_confined(terms.clone(), log.clone()).await.map(|(tree, ends)| (tree, Some(ends)))?
            }
            None => (self.spawn().await.map_err(|error| self.explain(&error))?, None),
        };
        let ((way_out, confined_input), (input, output, errors)) = (confined.unzip(), tree.group.take_pipes());
        let (Some(stdin), Some(stdout), Some(stderr)) = (confined_input.or(input), output, errors) else {
            tree.end().await;
            return Err(format!("The pipes of `{}` could not be opened. Try again.", self.program()));
        };
        let errors = stderr::Drain::start(stderr, move |lines| log(lines), self.echo_stderr);
        Ok((Running { process: self, tree, errors, way_out, _mark: mark }, Box::new(stdin), Box::new(stdout)))
    }

    /// The command, folder and variables that it would get without a sandbox.
    pub async fn unconfined(&self) -> Start {
        let own =
            || std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut start = Start {
            command: self.command.clone(),
            directory: self.directory.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_else(|| "/".into()),
            environment: match &self.environment {
                Environment::Exactly(variables) => variables.iter().cloned().collect(),
                Environment::Inherited | Environment::Desktop => own().collect(),
            },
        };
        if matches!(self.environment, Environment::Desktop) || start.find(self.program()).is_none() {
            start.environment.extend(shell::login_path().await.map(|path| ("PATH".into(), path)));
        }
        start.environment.extend(self.variables.iter().cloned());
        start
    }

    /// Whatever goes wrong, the server does not run outside its sandbox.
    async fn spawn_confined(
        &self,
        mut terms: Terms,
        log: Arc<impl Fn(String) + Send + Sync + 'static>,
    ) -> Result<(Tree, (WayOut, ChildStdin)), String> {
        let Sandbox { site, server_id, blocked, .. } = self.sandbox.clone();
        let failed =
            |cause: String| format!("The server could not be started in its sandbox, so it was not started. {cause}");
        let start = self.unconfined().await;
        let is_found = start.find(self.program()).is_some() && start.directory.is_dir();
        terms.variables.extend(self.variables.iter().map(|(name, _)| name.clone()));
        let (launch, launcher) = Launch::new(&site, &server_id, start, terms).map_err(failed)?;
        if !is_found {
            return Err(self.explain(&io::ErrorKind::NotFound.into()));
        }
        let tree = Tree::confined(launcher).map_err(|error| {
            failed(format!("{} does not run: {error}. Reinstall Toolbooth.", site.launcher.display()))
        })?;
        match launch.finish(move |host| blocked(host), move |line| log(line)).await {
            Ok(ends) => Ok((tree, ends)),
            Err(cause) => {
                tree.end().await;
                Err(failed(cause))
            }
        }
    }

    async fn spawn(&self) -> io::Result<Tree> {
        let desktop = matches!(self.environment, Environment::Desktop);
        match self.spawn_on(if desktop { shell::login_path().await } else { None }) {
            // A client that was started from the desktop has the same short `PATH`.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !desktop => {
                self.spawn_on(Some(shell::login_path().await.ok_or(error)?))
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

    /// A sentence on the folder that it ran in, if its command depends on that.
    fn place(&self) -> Option<String> {
        let path = toolbooth_sandbox::relative_path(&self.command)?;
        let folder = self.directory.clone().or_else(|| std::env::current_dir().ok())?;
        Some((self.redact)(&format!(
            " It ran in {}, so `{path}` was read from there. If that is the wrong folder, edit the server and give it one.",
            folder.display()
        )))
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
}
