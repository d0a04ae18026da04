//! Another work tree of the project's own repository is the project too.

use crate::reader::Reader;
use crate::word::is_mark;
use crate::{Entry, path, place};

const MAX_PROJECTS: usize = 16;

impl Reader<'_> {
    /// Before a change to this path is judged.
    pub(super) fn adopt_work_tree_around(&mut self, full: &str) {
        if !self.is_here() || !self.is_outside(full) {
            return;
        }
        let Some(tree) = place::work_tree(full, self.home(), self.disk()) else { return };
        let theirs = self.repository_of(&tree);
        if theirs.is_some() && self.out.project.iter().any(|project| self.repository_of(project) == theirs) {
            self.adopt(tree);
        }
    }

    /// `git worktree add`, in `tree`.
    pub fn adopt_new_work_tree(&mut self, tree: &str, full: &str) {
        let is_free = matches!(self.disk().entry(full), Entry::Absent | Entry::Unknown);
        if is_free && self.inner(tree).is_some() && self.is_outside(full) && !full.contains(is_mark) {
            self.adopt(self.disk().real(full).unwrap_or_else(|| full.into()));
        }
    }

    fn adopt(&mut self, tree: String) {
        if self.out.project.len() < MAX_PROJECTS && path::is_absolute(&tree) && !path::is_within(self.home(), &tree) {
            self.out.project.push(tree);
        }
    }

    /// The folder that all its work trees share.
    fn repository_of(&self, tree: &str) -> Option<String> {
        let own = path::join(tree, ".git");
        let Some(link) = self.disk().text(&own) else { return self.disk().real(&own) };
        let folder = self.disk().real(&path::join(tree, link.strip_prefix("gitdir:")?.trim()))?;
        let shared = path::parent(&folder).filter(|parent| path::name(parent) == "worktrees").and_then(path::parent);
        Some(shared.unwrap_or(&folder).into())
    }
}
