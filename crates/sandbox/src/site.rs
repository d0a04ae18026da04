//! Where the sandbox keeps its own things, and which folders no server may be given.

use std::path::{Path, PathBuf};

/// The sandbox has its own version of these, so none can be given whole.
const REPLACED: [&str; 4] = ["/", "/etc", "/dev", "/dev/shm"];

#[derive(Clone)]
pub struct Site {
    /// Toolbooth's state folder.
    pub state: PathBuf,
    /// The folder of the gateway's sockets.
    pub sockets: PathBuf,
    /// Toolbooth's program, which confines itself and then starts the server.
    pub launcher: PathBuf,
}

impl Site {
    /// Stands for a server's id in a trial of the system.
    pub(crate) const TRIAL: &str = "trial";
    /// All that a server's private folder holds: its home, and where its temporary folder is mounted.
    pub(crate) const PRIVATE_PARTS: [&str; 2] = ["home", "tmp"];

    /// `socket` is one of the gateway's.
    pub fn new(state: &Path, socket: &Path, launcher: PathBuf) -> Self {
        Self { state: state.into(), sockets: socket.parent().unwrap_or(state).into(), launcher }
    }

    /// Has a folder for each confined server, named by its id.
    pub fn private_folders(&self) -> PathBuf {
        real(&self.state).join("sandboxes")
    }

    pub(crate) fn private_home(&self, server_id: &str) -> PathBuf {
        self.private_folders().join(server_id).join(Self::PRIVATE_PARTS[0])
    }

    pub(crate) fn marks(&self) -> PathBuf {
        self.state.join("running")
    }

    /// What stays hidden even inside a folder that was given. The policies may be behind a link.
    pub(crate) fn hidden(&self) -> [PathBuf; 3] {
        [&self.state, &self.state.join("policies"), &self.sockets].map(|path| real(path))
    }

    /// Why a server cannot be given this real path, if it cannot.
    pub(crate) fn objection(&self, path: &Path, writes: bool) -> Option<&'static str> {
        if self.hidden().iter().any(|hidden| path.starts_with(hidden)) {
            Some("holds Toolbooth's own files. Name another folder")
        } else if path.starts_with("/proc") || writes && path.starts_with("/sys") {
            Some("belongs to the kernel. Name another folder")
        } else if REPLACED.iter().any(|whole| path == Path::new(whole)) {
            Some("is too wide for a sandbox. Name what the server needs in it")
        } else if writes && home().starts_with(path) {
            Some(
                "holds your shell's start-up files, and a server that can write those is not confined. Name the folders that it needs in there",
            )
        } else {
            None
        }
    }
}

/// The user's own, with its links followed.
pub fn home() -> PathBuf {
    real(&std::env::home_dir().unwrap_or_else(|| "/".into()))
}

pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// Reads a path as people write it: with `~`, or from the folder that they are in.
pub fn absolute(typed: &str, here: Option<&Path>) -> Option<PathBuf> {
    let path = Path::new(typed);
    let whole = match path.strip_prefix("~").or(path.strip_prefix("$HOME")) {
        Ok(rest) => std::env::home_dir()?.join(rest),
        Err(_) if path.is_absolute() => path.into(),
        Err(_) => here.filter(|_| !typed.is_empty())?.join(path),
    };
    Some(whole.components().collect())
}
