//! Where a call is made.

use std::path::Path;

use crate::{Disk, Entry, path};

/// Absolute paths, with `/` between their parts. [`Place::spell`] gives that form.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The session's folder.
    pub folder: String,
    /// Where the session began, if its agent has moved since. The project is worked out from it.
    pub began: Option<String>,
    pub home: String,
    /// The client's roots.
    pub roots: Vec<String>,
    /// The project, if it is not to be worked out.
    pub project: Option<String>,
    /// Toolbooth's own state, wherever it was put.
    pub state: Vec<String>,
    /// Temporary folders besides the usual ones.
    pub temporary: Vec<String>,
}

impl Place {
    pub fn new(folder: &Path, home: &Path) -> Self {
        Self { folder: Self::spell(folder), home: Self::spell(home), ..Self::default() }
    }

    pub fn spell(path: &Path) -> String {
        let text = path.to_string_lossy();
        if cfg!(windows) {
            text.replacen(r"\\?\UNC\", r"\\", 1).trim_start_matches(r"\\?\").replace('\\', "/")
        } else {
            text.into_owned()
        }
    }

    /// The work tree around the folder, or the folder; failing those, the client's roots or the server's folders.
    pub(crate) fn projects(&self, home: &str, server_folders: &[String], disk: &dyn Disk) -> Vec<String> {
        let real = |folder: &String| disk.real(folder).unwrap_or_else(|| path::normal(folder));
        let fits = |folder: &String| {
            path::is_absolute(folder) && path::parent(folder).is_some() && !path::is_within(home, folder)
        };
        let own = match &self.project {
            Some(project) => real(project),
            None => {
                let folder = real(self.began.as_ref().unwrap_or(&self.folder));
                work_tree(&folder, home, disk).unwrap_or(folder)
            }
        };
        let choices = [&[own][..], &self.roots, server_folders];
        let mut choices = choices.iter().map(|folders| folders.iter().map(real).filter(fits).collect::<Vec<_>>());
        choices.find(|folders| !folders.is_empty()).unwrap_or_default()
    }
}

/// One at the home folder or above it is ignored.
pub(crate) fn work_tree(folder: &str, home: &str, disk: &dyn Disk) -> Option<String> {
    let mut around = path::ancestors(folder).take(64).take_while(|folder| !path::is_within(home, folder));
    around
        .find(|folder| matches!(disk.entry(&path::join(folder, ".git")), Entry::Folder | Entry::File { .. }))
        .map(Into::into)
}
