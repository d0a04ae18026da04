//! Finds the config files of AI clients, routes their servers through `toolbooth connect`, and undoes that.
//!
//! It never knows the gateway. Protecting therefore takes two steps, between which the caller registers servers:
//! [`Clients::candidates`], then [`Clients::protect`]. Everything here blocks.

mod change;
mod config;
mod diff;
mod disk;
mod document;
mod entry;
mod fill;
mod identity;
mod launcher;
mod list;
mod machine;
mod paste;
mod rewrite;
mod secrets;
mod setup;
mod snippet;
mod state;
mod table;
mod target;
mod together;
mod upgrade;

use std::path::{Path, PathBuf};

pub use change::Mode;
pub use identity::{Candidate, Reach, Registered};
pub use list::Drift;
pub use machine::{Machine, Platform};
pub use paste::{Paste, Pasted, read_pasted};
pub use secrets::without_secrets;
pub use setup::{Launching, Setup, Source};
pub use snippet::{Snippet, snippets};
pub use table::{approval_hold, display_name};
pub use target::{is_masked, same_target, same_words};
pub use together::ServerChange;
pub use toolbooth_core::clients::{ChangedEntry, ClientEntry, ClientFile, Error, FileChange, LeftEntry, Selection};

use config::{Search, same_place};
use state::{Folder, State};

/// The clients on one machine.
#[derive(Debug, Clone)]
pub struct Clients {
    pub machine: Machine,
    /// Toolbooth's own. Backups go in `clients` below it, and a copy of the launcher in `bin`.
    pub state_folder: PathBuf,
    /// An entry whose URL leads to this port on this machine is protected already.
    pub proxy_port: Option<u16>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Clients {
    /// The project folders that the user added. Those that Claude Code and Codex know are searched anyway.
    pub fn projects(&self) -> Vec<String> {
        self.folder().load().projects.into_iter().collect()
    }

    /// The real paths of the files that were protected, without reading them.
    pub fn recorded_files(&self) -> Vec<PathBuf> {
        self.folder()
            .load()
            .files
            .into_iter()
            .filter(|(_, record)| !record.released)
            .map(|(key, _)| key.into())
            .collect()
    }

    pub fn add_project(&self, folder: &Path) -> Result<()> {
        let real = folder.canonicalize().ok().filter(|real| folder.is_absolute() && real.is_dir());
        let real = real.and_then(|real| real.into_os_string().into_string().ok()).ok_or_else(|| {
            Error::Invalid(format!("{} is not a folder. Give the full path of one.", folder.display()))
        })?;
        self.update(|state| {
            state.projects.insert(real);
            // The user is looking at these, so they are no news.
            let configs = Search::run(&self.machine, state).configs;
            let added =
                configs.iter().filter(|config| config.project.as_ref().is_some_and(|own| same_place(own, folder)));
            added.for_each(|config| self.acknowledge(state, config, &config.entries));
        })
    }

    /// Its protected files stay protected, and can still be restored.
    pub fn remove_project(&self, folder: &Path) -> Result<()> {
        let added = self.projects().into_iter().find(|added| same_place(added.as_ref(), folder)).ok_or_else(|| {
            let folder = folder.display();
            Error::NotFound(format!(
                "{folder} was not added. In a terminal, `toolbooth clients project list` shows those that were."
            ))
        })?;
        self.update(|state| {
            state.projects.retain(|folder| *folder != added);
            state.files.retain(|path, record| !(record.released && Path::new(path).starts_with(&added)));
        })
    }

    fn folder(&self) -> Folder {
        Folder(self.state_folder.join("clients"))
    }

    fn update(&self, change: impl FnOnce(&mut State)) -> Result<()> {
        let _lock = self.folder().lock()?;
        let before = self.folder().load();
        let mut state = before.clone();
        change(&mut state);
        if state == before { Ok(()) } else { self.folder().save(&state) }
    }
}
