//! What differs between two snapshots.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::node::{self, Gap, Node};
use crate::snapshot::Roots;
use crate::store::{Result, Store};
use crate::system;

/// Clocks and disks disagree a little on when a file was made.
const CLOCK_MARGIN: i64 = 100;

/// One path. A folder and each thing in it are changes of their own.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    pub before: Node,
    pub after: Node,
    pub kind: Kind,
    /// Changes that share it are taken back all together, or not at all.
    pub(crate) together: Option<PathBuf>,
    pub timing: Timing,
    pub is_undone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    /// A file that may hold all that is left of something that was not saved.
    OnlyCopy,
    GitFile,
    /// A branch or a tag, whether git keeps it as a file or among its packed refs.
    GitRef,
    GitIndex,
    /// Later commits may need it, so it is brought back but never deleted.
    GitObject,
    /// The folder of a repository that the call made or deleted.
    GitFolder,
}

/// When a change was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timing {
    During,
    /// Before the call began to run, so most likely by the user.
    Early,
    /// After the end of a call that left something running.
    Late,
}

impl Timing {
    pub(crate) const ALL: [Self; 3] = [Self::During, Self::Early, Self::Late];
}

impl Kind {
    pub(crate) const ALL: [Self; 7] =
        [Self::File, Self::OnlyCopy, Self::GitFile, Self::GitRef, Self::GitIndex, Self::GitObject, Self::GitFolder];

    pub fn is_gits(self) -> bool {
        !matches!(self, Self::File | Self::OnlyCopy)
    }
}

impl Change {
    pub(crate) fn new(path: PathBuf, before: Node, after: Node, kind: Kind) -> Self {
        Self { path, before, after, kind, together: None, timing: Timing::During, is_undone: false }
    }

    /// It is no change, but must still hold for those that it is together with to be taken back.
    pub fn is_condition(&self) -> bool {
        self.before.is_like(&self.after)
    }
}

/// Both snapshots are of the same paths.
pub fn between(store: &Store, before: &Roots, after: &Roots) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for ((path, before), after) in before.iter().zip(after.values()) {
        compare(store, path, &before.node, &after.node, &mut changes)?;
    }
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    changes.dedup_by(|one, other| one.path == other.path);
    Ok(changes)
}

fn compare(store: &Store, path: &Path, before: &Node, after: &Node, changes: &mut Vec<Change>) -> Result<()> {
    if !before.is_like(after) {
        changes.push(Change::new(path.into(), before.alone(), after.alone(), Kind::File));
    }
    // What an unsaved folder holds is not known to be absent.
    let is_known = |node: &Node| !matches!(node, Node::Unsaved { version: 0, .. });
    if before.listing() == after.listing() || !is_known(before) || !is_known(after) {
        return Ok(());
    }
    let (old, new) = (store.listing(before)?, store.listing(after)?);
    let added = new.iter().filter(|(name, _)| node::find(&old, name).is_absent());
    for (name, _) in old.iter().chain(added) {
        let (before, after) = (node::find(&old, name), node::find(&new, name));
        if before != after {
            compare(store, &path.join(system::path(name)), before, after, changes)?;
        }
    }
    Ok(())
}

/// Marks the files that an undo must not delete: what `gzip` made of a file that was too large to save, and what `mv`
/// brought from a place that no snapshot covers.
pub fn mark_only_copies(changes: &mut [Change], started: i64) {
    let is_lost = |change: &Change| {
        matches!(change.before, Node::Unsaved { gap, .. } if !matches!(gap, Gap::Rebuilt | Gap::Special))
            && !matches!(change.after, Node::Unsaved { .. })
            && !change.kind.is_gits()
    };
    let has_lost_any = changes.iter().any(is_lost);
    let saved: HashSet<u64> = changes.iter().filter_map(|change| Some(change.before.file()?.origin)).collect();
    for change in changes.iter_mut().filter(|change| change.kind == Kind::File) {
        let is_older = || {
            let made = system::nanoseconds(change.path.symlink_metadata().and_then(|found| found.created()));
            made != 0 && (made / 1_000_000) as i64 + CLOCK_MARGIN < started
        };
        let is_moved_in = match &change.after {
            Node::File(file) => file.origin != 0 && !saved.contains(&file.origin) && is_older(),
            Node::Unsaved { version: 1.., .. } => change.before.is_absent() && is_older(),
            _ => continue,
        };
        if is_moved_in || has_lost_any && change.before.is_absent() {
            change.kind = Kind::OnlyCopy;
        }
    }
}

/// Marks the files that were last written between the snapshot and the time at which the call began to run.
pub fn mark_early(changes: &mut [Change], started: i64, began: i64) {
    let milliseconds = |nanoseconds: u64| (nanoseconds / 1_000_000) as i64;
    for change in changes.iter_mut().filter(|change| !change.after.is_absent() && !change.after.is_folder()) {
        let Ok(found) = change.path.symlink_metadata() else { continue };
        let is_meanwhile = |time| (started - CLOCK_MARGIN..began).contains(&milliseconds(time));
        // A file that the call moved with its folder has older times too.
        let is_in_place = change.before.file().is_some_and(|before| before.origin == node::origin(&found));
        if is_meanwhile(system::changed(&found)) && (is_in_place || is_meanwhile(system::nanoseconds(found.created())))
        {
            change.timing = Timing::Early;
        }
    }
}
