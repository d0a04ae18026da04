//! Reaches the gateway, and starts it in the background when it is not running.

use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::time::timeout;
use toolbooth_os::Stream;

use crate::{Error, ErrorCode, Home, Result, desktop};

/// A gateway that has this variable opens no app for a question.
pub const NO_APP: &str = "TOOLBOOTH_NO_APP";

/// Set for a command that only starts the gateway, outside a client's job.
const OUTSIDE: &str = "TOOLBOOTH_OUTSIDE_JOB";

/// Long enough for a database migration on a slow disk.
const START_TIME: Duration = Duration::from_secs(30);
const MAX_LOG_BYTES: u64 = 1 << 20;
const RESERVE_BYTES: u64 = 1 << 20;

/// What a desktop session sets. The rest may be one client's secrets, which the gateway must not inherit.
const DESKTOP_VARIABLES: &str = "HOME USER LOGNAME SHELL PATH TMPDIR TZ LANG LANGUAGE DISPLAY WAYLAND_DISPLAY \
    XAUTHORITY DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK BROWSER SSL_CERT_FILE SSL_CERT_DIR HTTP_PROXY HTTPS_PROXY \
    ALL_PROXY NO_PROXY SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH \
    APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES";
/// These move clients' configs, which the gateway must find.
const CLIENT_VARIABLES: &str = "CLAUDE_CONFIG_DIR CLAUDE_CODE_PLUGIN_CACHE_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME \
    GEMINI_CLI_SYSTEM_SETTINGS_PATH GEMINI_CLI_SYSTEM_DEFAULTS_PATH CLINE_MCP_SETTINGS_PATH CLINE_DATA_DIR CLINE_DIR \
    OPENCODE_CONFIG OPENCODE_CONFIG_DIR GOOSE_PATH_ROOT VSCODE_PORTABLE VSCODE_APPDATA CLAUDE_CODE_PLUGIN_DIRS \
    CLAUDE_CODE_PLUGIN_SEED_DIR";

/// The installed program, if this is the copy of it that clients launch.
pub fn own_program() -> Result<PathBuf> {
    let unknown = |error| Error::failed(format!("Toolbooth cannot find its own program: {error}."));
    let program = toolbooth_os::own_program().map_err(unknown)?;
    Ok(toolbooth_os::origin(&program).unwrap_or(program))
}

pub async fn dial(socket: &Path) -> Result<Stream> {
    Stream::connect(socket).await.map_err(|error| {
        let message = match error.kind() {
            std::io::ErrorKind::PermissionDenied => {
                "The gateway's socket is not yours to use. Set TOOLBOOTH_HOME to a folder of your own."
            }
            _ => "The gateway is not running. Open the app, or run `toolbooth serve`.",
        };
        Error::new(ErrorCode::Down, message)
    })
}

pub async fn dial_or_start(home: &Home, socket: &Path, program: &Path) -> Result<Stream> {
    // The control socket's callers are the app and the user's commands. A client's variables are not the user's.
    let is_users = socket.file_name() == home.control_socket().file_name() && std::env::var_os(OUTSIDE).is_none();
    let remember = || _ = is_users.then(|| desktop::remember(home));
    if let Ok(stream) = dial(socket).await {
        remember();
        return Ok(stream);
    }
    // A new folder's real path, which names its sockets, is known only once it exists.
    home.prepare()?;
    remember();
    let socket = home.control_socket().with_file_name(socket.file_name().unwrap_or_default());
    let failed = |cause: String| Error::new(ErrorCode::Down, format!("The gateway could not start. {cause}"));
    let start = async {
        #[cfg(windows)]
        start_outside_job(home, program).await;
        let _starting = lock(&home.start_lock()).await.map_err(|error| failed(format!("{error}.")))?;
        if let Ok(stream) = dial(&socket).await {
            return Ok(stream);
        }
        // It would keep a second database there, apart from the user's policies and history.
        if home.is_redirected() {
            return Err(failed(
                "This client gives its programs a private copy of AppData. Open Toolbooth's app first.".into(),
            ));
        }
        let said = spawn(home, program)
            .await
            .map_err(|error| failed(format!("{} does not run: {error}. Reinstall Toolbooth.", program.display())))?;
        dial(&socket).await.map_err(|_| match said.trim() {
            "" => failed(format!("See {}.", home.log().display())),
            cause => failed(cause.into()),
        })
    };
    timeout(START_TIME, start)
        .await
        .unwrap_or_else(|_| Err(failed(format!("It was not ready within 30 s. See {}.", home.log().display()))))
}

/// Takes as much of the reserve as there is room for, with bytes that no file system can compress.
pub fn fill_reserve(home: &Home) {
    let mut noise = blake3::Hasher::new().finalize_xof().take(RESERVE_BYTES);
    let _ = File::create(home.reserve()).and_then(|mut file| std::io::copy(&mut noise, &mut file));
}

/// Waits for an exclusive lock on the file, which lasts until the result is dropped.
pub async fn lock(path: &Path) -> std::io::Result<File> {
    wait_for_lock(OpenOptions::new().create(true).read(true).append(true).open(path)?).await
}

/// As `lock`, for a folder. Nothing where folders cannot be locked, as on Windows and some network drives.
pub async fn lock_folder(path: &Path) -> Option<File> {
    wait_for_lock(File::open(path).ok()?).await.ok()
}

async fn wait_for_lock(file: File) -> std::io::Result<File> {
    let (sender, locked) = tokio::sync::oneshot::channel();
    // A thread of its own: a runtime that is shutting down would wait for one from its pool.
    std::thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| file)))?;
    locked.await.map_err(std::io::Error::other)?
}

/// Where that is needed, has a command start the gateway from outside our job. If it cannot, the caller starts its own.
#[cfg(windows)]
async fn start_outside_job(home: &Home, program: &Path) {
    if std::env::var_os(OUTSIDE).is_none() && (toolbooth_os::is_bound_to_job() || home.is_redirected()) {
        let (program, mut variables) = (program.to_owned(), environment(home));
        variables.push((OUTSIDE.into(), "1".into()));
        // `config` starts the gateway like most commands, and then only reads.
        let run = move || toolbooth_os::run_outside_job(&program, "config", &variables, START_TIME / 2);
        let _ = tokio::task::spawn_blocking(run).await;
    }
}

fn environment(home: &Home) -> Vec<(OsString, OsString)> {
    let is_desktop = |name: &str| {
        name.starts_with("XDG_")
            || name.starts_with("LC_")
            || DESKTOP_VARIABLES
                .split(' ')
                .chain(CLIENT_VARIABLES.split(' '))
                .any(|known| known.eq_ignore_ascii_case(name))
    };
    let own = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_desktop));
    let missing = desktop::missing(home).into_iter().map(|(name, value)| (name.into(), value.into()));
    own.chain(missing).chain([(Home::VARIABLE.into(), home.path().into())]).collect()
}

/// Returns once the gateway has closed its standard output: it is ready, or it has written why it is not.
async fn spawn(home: &Home, program: &Path) -> std::io::Result<String> {
    if home.log().metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        std::fs::rename(home.log(), home.log().with_extension("log.old"))?;
    }
    let mut command = Command::new(program);
    command
        .args(["serve", "--background"])
        .env_clear()
        .envs(environment(home))
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(OpenOptions::new().create(true).append(true).open(home.log())?);
    let mut child = toolbooth_os::spawn_detached(&mut command)?;
    let mut said = String::new();
    if let Some(output) = child.stdout.take() {
        output.take(4096).read_to_string(&mut said).await?;
    }
    tokio::spawn(async move { child.wait().await });
    Ok(said)
}
