//! Bounded looks into folders, and at what git knows.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::reader::Reader;
use crate::{Change, Entry, path, place};

const MAX_FOLDERS: usize = 400;
const MAX_MATCHES: usize = 300;

impl Reader<'_> {
    /// Gives `visit` each path below `root`, the shallowest first, and whether it is a folder; it says whether to go
    /// into one. False if not everything could be seen.
    pub fn walk(&mut self, root: &str, mut visit: impl FnMut(&Self, &str, bool) -> bool) -> bool {
        let (mut waiting, mut is_whole) = (VecDeque::from([root.to_owned()]), true);
        for _ in 0..MAX_FOLDERS {
            let Some(folder) = waiting.pop_front() else { break };
            let names = self.disk().list(&folder);
            is_whole &= names.is_some();
            for (name, is_folder) in names.unwrap_or_default() {
                let full = path::join(&folder, &name);
                if visit(self, &full, is_folder) && is_folder {
                    waiting.push_back(full);
                }
            }
        }
        is_whole && waiting.is_empty()
    }

    /// What a pattern stands for. Nothing if that cannot be seen, or is too much.
    pub(super) fn matching(&mut self, pattern: &str) -> Option<Vec<String>> {
        let (folder, rest) = path::split_pattern(pattern);
        let (mut found, mut is_deep) = (vec![folder.to_owned()], false);
        for part in rest.split('/') {
            if part == "**" {
                is_deep = true;
                continue;
            }
            let mut next = Vec::new();
            for folder in &found {
                match self.disk().entry(folder) {
                    Entry::Unknown => return None,
                    Entry::Folder => {}
                    _ => continue,
                }
                let is_whole = self.walk(folder, |_, full, _| {
                    let name = path::name(full);
                    let fits =
                        path::matches(part, name) && (is_deep || part.starts_with('.') || !name.starts_with('.'));
                    next.extend(fits.then(|| full.to_owned()));
                    is_deep && name != "node_modules" && name != ".git"
                });
                (is_whole && next.len() <= MAX_MATCHES).then_some(())?;
            }
            (found, is_deep) = (next, false);
        }
        Some(found)
    }

    /// The work tree around a folder, or that folder if none can be seen.
    pub fn repository_around(&self, folder: &str) -> String {
        let seen = place::work_tree(folder, self.home(), self.disk());
        let project =
            || self.out.project.iter().find(|project| self.is_here() && path::is_within(folder, project)).cloned();
        seen.or_else(project).unwrap_or_else(|| folder.into())
    }

    pub fn changes_in(&mut self, work_tree: &str) -> Option<Rc<[Change]>> {
        if !self.is_here() {
            return None;
        }
        if !self.changes.contains_key(work_tree) {
            let changes = self.disk().changes(work_tree).map(Rc::from);
            self.changes.insert(work_tree.into(), changes);
        }
        // Each use goes through the list, so each is counted as look-ups are.
        let changes = self.changes[work_tree].clone()?;
        self.can_look(changes.len() / 100).then_some(changes)
    }
}
