//! The project folders that the user added, and the files that were protected.

use std::path::{Path, PathBuf};

use crate::config::Search;
use crate::disk::same_place;
use crate::{Clients, Error, Result};

impl Clients {
    /// The project folders that the user added. Those that Claude Code and Codex know are searched anyway.
    pub fn projects(&self) -> Vec<String> {
        self.folder().load().projects.into_iter().collect()
    }

    /// The real paths of the files that were protected, without reading them.
    pub fn recorded_files(&self) -> Vec<PathBuf> {
        let state = self.folder().load();
        let configs = state.files.into_iter().filter(|(_, record)| !record.released).map(|(key, _)| key);
        configs.chain(state.hooks.into_keys()).map(PathBuf::from).collect()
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
}
