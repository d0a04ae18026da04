//! What is remembered of where to look: project folders, variables, and the files that were protected.

use std::path::{Path, PathBuf};

use crate::disk::same_place;
use crate::search::Search;
use crate::{Clients, Error, MOVING_VARIABLES, Result};

impl Clients {
    /// The project folders that the user added. Those that the clients know are searched anyway.
    pub fn projects(&self) -> Vec<String> {
        self.folder().load().projects.into_iter().collect()
    }

    /// The real paths of the files that were protected, without reading them.
    pub fn recorded_files(&self) -> Vec<PathBuf> {
        let state = self.folder().load();
        let configs = state.files.into_iter().filter(|(_, record)| !record.released).map(|(key, _)| key);
        configs.chain(state.hooks.into_keys()).map(PathBuf::from).collect()
    }

    /// Keeps the variables that move clients' files, for the times when there are none: the app's and the watcher's.
    pub fn remember_variables(&self) -> Result<()> {
        let moving = self.machine.variables.iter().filter(|(name, _)| MOVING_VARIABLES.contains(&name.as_str()));
        let known = self.folder().load().variables;
        let new: Vec<_> = moving.filter(|(name, value)| known.get(*name) != Some(value)).collect();
        if new.is_empty() {
            return Ok(());
        }
        self.update(|state| state.variables.extend(new.into_iter().map(|(name, value)| (name.clone(), value.clone()))))
    }

    pub fn add_project(&self, folder: &Path) -> Result<()> {
        let real = folder.canonicalize().ok().filter(|real| folder.is_absolute() && real.is_dir());
        let real = real.and_then(|real| real.into_os_string().into_string().ok()).ok_or_else(|| {
            Error::Invalid(format!("{} is not a folder. Give the full path of one.", folder.display()))
        })?;
        self.update(|state| {
            state.projects.insert(real);
            // The user is looking at these, so they are no news.
            let configs = Search::run(self, state).configs;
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
