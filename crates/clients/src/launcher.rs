//! The path that clients start Toolbooth by. It must outlive this version and this run.

use std::io;
use std::path::{Path, PathBuf};

use toolbooth_os::ORIGIN;

use crate::disk::same_place;
use crate::platform::Platform;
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
    /// A copy of the running program in the state folder.
    ///
    /// A package is removed, an app goes to the bin and a build folder is cleaned, and none of that can edit every
    /// user's clients. Their servers would go too, if the entries held such a path.
    pub fn launcher(&self, running: &Path, mode: Mode) -> Result<PathBuf> {
        if mode == Mode::Write {
            self.copy_launcher(running)?;
        }
        Ok(self.own_launcher())
    }

    /// Brings the copy up to date after an upgrade, if there is one.
    pub fn refresh_launcher(&self, running: &Path) -> Result<()> {
        if self.own_launcher().exists() { self.copy_launcher(running) } else { Ok(()) }
    }

    /// Any other path may be gone tomorrow, or be somebody else's by then, so it is not noted.
    fn note_origin(&self, running: &Path) -> io::Result<()> {
        let note = self.own_launcher().with_file_name(ORIGIN);
        let folder =
            |place: &str| place.strip_prefix("~/").map_or_else(|| place.into(), |below| self.machine.home.join(below));
        let mut installed = INSTALLED.iter().map(|place| folder(place).join(self.program_name()));
        let installed = installed.find(|path| same_place(path, running));
        match installed.as_deref().and_then(Path::to_str).map(str::as_bytes) {
            path if path == disk::read(&note).ok().as_deref() => Ok(()),
            Some(path) => disk::write_private(&note, path),
            None => std::fs::remove_file(note),
        }
    }

    fn copy_launcher(&self, running: &Path) -> Result<()> {
        let copy = self.own_launcher();
        if same_place(running, &copy) {
            return Ok(());
        }
        let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
        let replace = || -> io::Result<()> {
            let wanted = match stamp(running) {
                // An upgrade or an unmount has taken the running program away, and the copy is all there is.
                Err(_) if copy.exists() => return Ok(()),
                wanted => wanted?,
            };
            self.note_origin(running)?;
            if stamp(&copy).is_ok_and(|found| found == wanted) {
                return Ok(());
            }
            let folder = copy.parent().unwrap_or(&copy);
            disk::make_private_folder(folder)?;
            // Renamed into place, because connectors may be running the old one.
            let draft = tempfile::Builder::new().prefix(".toolbooth-").make_in(folder, |draft| {
                // Windows locks a running program under all its names, which would hold up the installer.
                if cfg!(unix) && std::fs::hard_link(disk::real(running), draft).is_ok() {
                    return Ok(());
                }
                std::fs::copy(running, draft)?;
                let file = std::fs::File::options().read(true).write(cfg!(windows)).open(draft)?;
                file.set_modified(wanted.1).and_then(|()| file.sync_all())
            })?;
            if cfg!(windows) {
                // There a running program can be moved, but not replaced.
                let _ = std::fs::rename(&copy, copy.with_extension("old"));
            }
            draft.persist(&copy).map_err(|error| error.error)
        };
        replace().map_err(|error| {
            let (from, to) = (running.display(), copy.display());
            Error::Failed(format!("{from} cannot be copied to {to}: {error}. Stop the gateway and try again."))
        })
    }

    pub(crate) fn own_launcher(&self) -> PathBuf {
        self.state_folder.join("bin").join(self.program_name())
    }

    fn program_name(&self) -> &'static str {
        if self.machine.platform == Platform::Windows { "toolbooth.exe" } else { "toolbooth" }
    }
}
