//! A few folders that hold every path seen, never as wide as the home folder.

use std::path::{Path, PathBuf};

use super::past::Resolve;
use crate::caller::Place;
use crate::operators::path::{Folder, readings};

/// More than this are merged into their parents, where those are not too wide.
const READABLE: usize = 6;

/// The folders that stand for an argument, one for each way in which a server may read it.
pub(super) fn of(text: &str, place: Place, relative_to: Option<&Folder>, resolve: Resolve) -> Option<Vec<Folder>> {
    let written = readings(text, place, relative_to).ok()?;
    let roots = place.project.iter().map(PathBuf::as_path).chain(place.home).map(PathBuf::from);
    let resolved = resolve(written.iter().cloned().chain(roots).collect());
    let home = place.home.and_then(|home| resolved.get(home));
    let folder = |path: &PathBuf| {
        let real = resolved.get(path)?;
        let below = |root: &PathBuf| real.strip_prefix(root).ok().map(PathBuf::from);
        let mut folder = if let Some(rest) = place.project.iter().find_map(|root| below(resolved.get(root)?)) {
            Folder::Project(rest)
        } else if real.parent().is_none() || home.is_some_and(|home| home.starts_with(real)) {
            return None;
        } else {
            home.and_then(below).map_or_else(|| Folder::Absolute(real.clone()), Folder::Home)
        };
        // What has an extension is taken for a file, and stands for the folder that it is in.
        if real.extension().is_some() {
            folder = parent(&folder, home.map(PathBuf::as_path)).unwrap_or(folder);
        }
        while !is_nameable(&folder) {
            folder = parent(&folder, home.map(PathBuf::as_path))?;
        }
        Some(folder)
    };
    written.iter().map(folder).collect()
}

fn is_nameable(folder: &Folder) -> bool {
    let text = folder.written();
    !text.contains('*') && Folder::parse(&text, None).is_ok_and(|read| read == *folder)
}

fn parent(folder: &Folder, home: Option<&Path>) -> Option<Folder> {
    match folder {
        Folder::Project(rest) => Some(Folder::Project(rest.parent()?.into())),
        Folder::Home(rest) => rest.parent().filter(|rest| *rest != "").map(|rest| Folder::Home(rest.into())),
        Folder::Absolute(path) => {
            let is_narrow = |path: &&Path| path.iter().count() > 2 && home.is_none_or(|home| !home.starts_with(path));
            path.parent().filter(is_narrow).map(|path| Folder::Absolute(path.into()))
        }
    }
}

fn holds(outer: &Folder, inner: &Folder) -> bool {
    std::mem::discriminant(outer) == std::mem::discriminant(inner) && inner.path().starts_with(outer.path())
}

#[derive(Default)]
pub(super) struct Folders(pub Vec<Folder>);

impl Folders {
    pub fn add(&mut self, folder: Folder, home: Option<&Path>) {
        if self.0.iter().any(|known| holds(known, &folder)) {
            return;
        }
        self.0.retain(|known| !holds(&folder, known));
        self.0.push(folder);
        if self.0.len() > READABLE {
            let above =
                self.0.iter().flat_map(|known| std::iter::successors(parent(known, home), |at| parent(at, home)));
            let shared = above.filter(|above| self.0.iter().filter(|known| holds(above, known)).count() > 1);
            if let Some(deepest) = shared.max_by_key(|above| above.path().iter().count()) {
                self.0.retain(|known| !holds(&deepest, known));
                self.0.push(deepest);
            }
        }
    }
}
