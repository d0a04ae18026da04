//! The state folder, and where each thing lies in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use toolbooth_os::{make_private, user_tag};

use crate::{Error, Result};

/// A socket's whole path must fit in 104 bytes on macOS and 108 on Linux.
const LONGEST_SOCKET_FOLDER: usize = 80;

#[derive(Debug, Clone, PartialEq)]
pub struct Home(PathBuf);

impl Home {
    pub const VARIABLE: &str = "TOOLBOOTH_HOME";

    /// `TOOLBOOTH_HOME`, or else the platform's folder for applications' data.
    pub fn find() -> Result<Self> {
        if let Some(folder) = std::env::var_os(Self::VARIABLE).filter(|folder| !folder.is_empty()) {
            return Self::at(folder);
        }
        let folders = etcetera::base_strategy::choose_native_strategy().map_err(|_| {
            Error::invalid("The home folder is unknown. Set HOME, or name a state folder in TOOLBOOTH_HOME.")
        })?;
        // On Windows that is `AppData\Local`: a history must not roam to a company's server.
        Self::at(if cfg!(windows) { folders.cache_dir() } else { folders.data_dir() }.join("toolbooth"))
    }

    pub fn at(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let absolute = std::path::absolute(folder)
            .map_err(|error| Error::invalid(format!("{} cannot be the state folder: {error}.", folder.display())))?;
        Ok(Self(absolute.components().collect()))
    }

    /// Whether `connect` finds this folder by itself. Clients pass few variables on, so only `HOME` counts.
    pub fn is_default(&self) -> bool {
        let below_home = match std::env::consts::OS {
            "macos" => "Library/Application Support",
            "windows" => "AppData/Local",
            _ => ".local/share",
        };
        std::env::home_dir().is_some_and(|home| home.join(below_home).join("toolbooth") == self.0)
    }

    /// Makes the folders, for their owner alone.
    pub fn prepare(&self) -> Result<()> {
        // The sockets' folder is named after the state folder's real path, so that must exist first.
        let folders: [fn(&Self) -> PathBuf; 3] = [|home| home.0.clone(), Self::policies, Self::sockets];
        folders.iter().try_for_each(|folder| {
            let folder = &folder(self);
            make_private(folder).map_err(|error| {
                Error::failed(format!(
                    "{} cannot be used: {error}. Mend its permissions, or name another state folder in TOOLBOOTH_HOME.",
                    folder.display()
                ))
            })
        })
    }

    /// Whether a file that this process made here would go to a packaged app's private copy of the folder. Windows does
    /// that to everything that such an app starts, Claude Desktop's servers included.
    pub fn is_redirected(&self) -> bool {
        let probe = || tempfile::NamedTempFile::new_in(&self.0).and_then(|file| file.path().canonicalize()).ok();
        cfg!(windows)
            && outside_package(&self.0).is_none()
            && probe().is_some_and(|real| outside_package(&real).is_some())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("toolbooth.db")
    }

    /// The database, with the two files that SQLite keeps beside it.
    pub fn database_files(&self) -> [PathBuf; 3] {
        ["toolbooth.db", "toolbooth.db-wal", "toolbooth.db-shm"].map(|name| self.0.join(name))
    }

    pub fn policies(&self) -> PathBuf {
        self.0.join("policies")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("gateway.log")
    }

    /// Holds room on the disk for the gateway's next start.
    pub fn reserve(&self) -> PathBuf {
        self.0.join("reserve")
    }

    /// Locked by the gateway for as long as it runs, as is the folder itself where that can be done.
    pub fn gateway_lock(&self) -> PathBuf {
        self.0.join("gateway.lock")
    }

    /// Locked by whoever is starting the gateway.
    pub fn start_lock(&self) -> PathBuf {
        self.0.join("start.lock")
    }

    /// Exists from `stop` until the next start, so that running connectors do not undo the stop.
    pub fn stop_marker(&self) -> PathBuf {
        self.0.join("stopped")
    }

    pub fn control_socket(&self) -> PathBuf {
        self.sockets().join("control.sock")
    }

    pub fn connector_socket(&self) -> PathBuf {
        self.sockets().join("connect.sock")
    }

    /// Depends on the state folder alone, so that every process agrees whatever its environment.
    fn sockets(&self) -> PathBuf {
        let real = self.0.canonicalize().unwrap_or_else(|_| self.0.clone());
        if cfg!(windows) {
            return outside_package(&real).unwrap_or(real).join("run");
        }
        if real.as_os_str().len() <= LONGEST_SOCKET_FOLDER {
            return real.join("run");
        }
        let hash = blake3::hash(real.as_os_str().as_encoded_bytes()).to_hex();
        PathBuf::from(format!("/tmp/toolbooth-{}-{hash:.16}", user_tag()))
    }
}

/// For `AppData/Local/Packages/NAME/LocalCache/Local/REST`, the `AppData/Local/REST` that it is a private copy of.
fn outside_package(path: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = path.iter().collect();
    let is_copy =
        |parts: &[&OsStr]| parts[1].eq_ignore_ascii_case("Packages") && parts[3].eq_ignore_ascii_case("LocalCache");
    let start = parts.windows(5).position(is_copy)?;
    Some(parts[..start].iter().chain(&parts[start + 4..]).collect())
}

#[test]
fn a_packaged_apps_copy_stands_for_the_real_folder() {
    let copy = Path::new("/me/AppData/Local/Packages/Claude_1/LocalCache/Local/toolbooth");
    assert_eq!(outside_package(copy), Some("/me/AppData/Local/toolbooth".into()));
    assert_eq!(outside_package(Path::new("/me/AppData/Local/Packages/toolbooth/a/b")), None);
}
