//! The handle that every operation hangs on.

use std::path::PathBuf;

use crate::Result;
use crate::machine::Machine;
use crate::state::{Folder, State};

/// The clients on one machine.
#[derive(Debug, Clone)]
pub struct Clients {
    pub machine: Machine,
    /// Toolbooth's own. Backups go in `clients` below it, and a copy of the launcher in `bin`.
    pub state_folder: PathBuf,
    /// An entry whose URL leads to this port on this machine is protected already.
    pub proxy_port: Option<u16>,
}

impl Clients {
    pub(crate) fn folder(&self) -> Folder {
        Folder(self.state_folder.join("clients"))
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut State)) -> Result<()> {
        let _lock = self.folder().lock()?;
        let before = self.folder().load();
        let mut state = before.clone();
        change(&mut state);
        if state == before { Ok(()) } else { self.folder().save(&state) }
    }
}
