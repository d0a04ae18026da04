//! The path that clients start Toolbooth by. It must outlive this version and this run.

use std::io;
use std::path::{Path, PathBuf};

use crate::config::same_place;
use crate::machine::Platform;
use crate::{Clients, Error, Mode, Result, disk};

/// Where installers put the program, or a link to it that they update.
const INSTALLED: [&str; 12] = [
    "/usr/bin",
    "/usr/local/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/run/current-system/sw/bin",
    "/Applications/Toolbooth.app/Contents/MacOS",
    "~/Applications/Toolbooth.app/Contents/MacOS",
    "~/.local/bin",
    "~/.cargo/bin",
    "~/.nix-profile/bin",
    "~/bin",
    "~/AppData/Local/Toolbooth",
];

impl Clients {
    /// The installed path of the running program if it has one, and otherwise a copy in the state folder.
    ///
    /// An AppImage's mount, a disk image and a build folder all go away, and their paths would take the servers along.
    pub fn launcher(&self, running: &Path, mode: Mode) -> Result<PathBuf> {
        let folder =
            |place: &str| place.strip_prefix("~/").map_or_else(|| place.into(), |below| self.machine.home.join(below));
        let mut installed = INSTALLED.iter().map(|place| folder(place).join(self.program_name()));
        if let Some(path) = installed.find(|path| same_place(path, running)) {
            return Ok(path);
        }
        if mode == Mode::Write {
            self.copy_launcher(running)?;
        }
        Ok(self.own_launcher())
    }

    /// Brings the copy up to date after an upgrade, if there is one.
    pub fn refresh_launcher(&self, running: &Path) -> Result<()> {
        if self.own_launcher().exists() { self.copy_launcher(running) } else { Ok(()) }
    }

    fn copy_launcher(&self, running: &Path) -> Result<()> {
        let copy = self.own_launcher();
        let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
        let replace = || -> io::Result<()> {
            let wanted = match stamp(running) {
                // An upgrade or an unmount has taken the running program away, and the copy is all there is.
                Err(_) if copy.exists() => return Ok(()),
                wanted => wanted?,
            };
            if stamp(&copy).is_ok_and(|found| found == wanted) {
                return Ok(());
            }
            let folder = copy.parent().unwrap_or(&copy);
            disk::make_private_folder(folder)?;
            // Renamed into place, because connectors may be running the old one.
            let draft = tempfile::Builder::new().prefix(".toolbooth-").make_in(folder, |draft| {
                std::fs::hard_link(disk::real(running), draft).or_else(|_| {
                    std::fs::copy(running, draft)?;
                    let file = std::fs::File::open(draft)?;
                    file.set_modified(wanted.1).and_then(|()| file.sync_all())
                })
            })?;
            draft.persist(&copy).map_err(|error| error.error)
        };
        replace().map_err(|error| {
            let (from, to) = (running.display(), copy.display());
            Error::Failed(format!("{from} cannot be copied to {to}: {error}. Run `toolbooth stop` and try again."))
        })
    }

    fn own_launcher(&self) -> PathBuf {
        self.state_folder.join("bin").join(self.program_name())
    }

    fn program_name(&self) -> &'static str {
        if self.machine.platform == Platform::Windows { "toolbooth.exe" } else { "toolbooth" }
    }
}
