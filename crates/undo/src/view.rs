//! The disk as it is, and as an undo would leave it. No link is followed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use crate::change::Kind;
use crate::git::{self, Refs};
use crate::node::{Gap, Node};
use crate::saver::Saver;
use crate::store::Result;

pub struct View<'a> {
    pub saver: Saver<'a>,
    pub planned: BTreeMap<PathBuf, Node>,
    read: HashMap<PathBuf, Node>,
    /// What each folder holds, if it can be listed.
    names: HashMap<PathBuf, Option<HashSet<OsString>>>,
    packed: HashMap<PathBuf, Refs>,
}

impl<'a> View<'a> {
    pub fn new(saver: Saver<'a>) -> Self {
        Self { saver, planned: BTreeMap::new(), read: HashMap::new(), names: HashMap::new(), packed: HashMap::new() }
    }

    /// What would be at the path. `known` is what is expected there, which may spare reading it.
    pub fn get(&mut self, path: &Path, kind: Kind, known: &Node) -> Result<Node> {
        self.planned.get(path).cloned().map_or_else(|| self.on_disk(path, kind, known), Ok)
    }

    /// What is at the path. It is saved as it is read.
    pub fn on_disk(&mut self, path: &Path, kind: Kind, known: &Node) -> Result<Node> {
        let found = self.plain(path, known)?;
        match (kind == Kind::GitRef).then(|| git::split_ref(path)).flatten() {
            Some((folder, name)) => {
                let read = || git::packed_refs(&git::read_plain(&folder.join("packed-refs")));
                git::ref_value(&mut self.saver, found, self.packed.entry(folder.into()).or_insert_with(read).get(name))
            }
            None => Ok(found),
        }
    }

    fn plain(&mut self, path: &Path, known: &Node) -> Result<Node> {
        if let Some(node) = self.read.get(path) {
            return Ok(node.clone());
        }
        let node = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => match self.plain(parent, &Node::Absent)? {
                // A disk that ignores case would answer for `Readme` when asked about `README`.
                Node::Folder(_) if self.names(parent).is_none_or(|names| names.contains(name)) => {
                    self.saver.shallow(path, known)?
                }
                unreadable @ Node::Unsaved { gap: Gap::Unreadable, version: 0 } => unreadable,
                _ => Node::Absent,
            },
            _ => self.saver.shallow(path, known)?,
        };
        self.read.insert(path.into(), node.clone());
        Ok(node)
    }

    fn names(&mut self, folder: &Path) -> Option<&HashSet<OsString>> {
        let list = || folder.read_dir().ok()?.map(|entry| Some(entry.ok()?.file_name())).collect();
        self.names.entry(folder.into()).or_insert_with(list).as_ref()
    }

    /// What the folder would hold. Nothing if it cannot be listed.
    pub fn children(&mut self, folder: &Path) -> Result<Option<Vec<PathBuf>>> {
        let mut children: HashSet<PathBuf> = HashSet::new();
        if self.plain(folder, &Node::Absent)?.is_folder() {
            let Some(names) = self.names(folder) else { return Ok(None) };
            children.extend(names.iter().map(|name| folder.join(name)));
        }
        let later = self.planned.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        for (path, node) in later.take_while(|(path, _)| path.starts_with(folder)) {
            if node.is_absent() {
                children.remove(path);
            } else if path.parent() == Some(folder) {
                children.insert(path.clone());
            }
        }
        Ok(Some(children.into_iter().collect()))
    }
}
