//! Starting a server, and ending it with all that it has started, a container included.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::timeout;
use toolbooth_os::Group;

const AFTER_CLOSING: Duration = Duration::from_secs(1);
const AFTER_TERMINATING: Duration = Duration::from_secs(2);
const STOPPING_A_CONTAINER: Duration = Duration::from_secs(10);

pub struct Tree {
    pub group: Group,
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
        let mut draft = Command::new(program);
        prepare(&mut draft);
        let given = draft.as_std().get_envs().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let path = given.and_then(|(_, path)| Some(path?.to_owned())).or_else(|| std::env::var_os("PATH"));
        let prepared = || {
            let mut command = toolbooth_os::command(program, path.as_deref(), draft.as_std().get_current_dir());
            prepare(&mut command);
            command
        };
        let mut command = prepared();
        let container = run_position(program, arguments).map(|position| {
            let id_file = std::env::temp_dir().join(format!("toolbooth-{}.cid", toolbooth_core::random_id(12)));
            command.args(&arguments[..position]).arg("--cidfile").arg(&id_file).args(&arguments[position..]);
            Container { id_file, engine: prepared() }
        });
        if container.is_none() {
            command.args(arguments);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let boxed = container.as_ref().map(|container| (program.as_str(), container.id_file.as_path()));
        Ok(Self { group: Group::spawn(command, &prepare, boxed)?, container })
    }

    /// The watchdog stays outside the sandbox, so it gets neither the server's `PATH` nor its folder.
    pub fn confined(mut launcher: Command) -> io::Result<Self> {
        launcher.stdout(Stdio::piped()).stderr(Stdio::piped());
        let prepare = |watchdog: &mut Command| {
            watchdog.env_clear().current_dir("/").stdout(Stdio::null()).stderr(Stdio::null());
        };
        Ok(Self { group: Group::spawn(launcher, prepare, None)?, container: None })
    }

    /// Call it once the server's input is closed: waits, terminates, waits, kills.
    pub async fn end(self) {
        let Self { mut group, container } = self;
        let left_by_itself = timeout(AFTER_CLOSING, group.wait()).await.is_ok();
        group.terminate();
        let _ = timeout(AFTER_TERMINATING, group.wait()).await;
        if !left_by_itself {
            // A launcher such as `npx` dies at once, while the server behind it is still tidying up.
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        if let Some(Container { id_file, mut engine }) = container {
            if let Ok(id) = std::fs::read_to_string(&id_file) {
                engine.args(["stop", "-t", "2", id.trim()]).kill_on_drop(true);
                let _ = timeout(STOPPING_A_CONTAINER, engine.status()).await;
            }
            let _ = std::fs::remove_file(id_file);
        }
        let _ = timeout(AFTER_TERMINATING, group.kill()).await;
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
