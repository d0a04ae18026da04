//! What is to become of each of one record's changes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::change::Change;
use crate::left::Left;
use crate::node::Node;

#[derive(Clone, PartialEq)]
pub enum Verdict {
    /// Not asked for, or undone before.
    Skip,
    /// It is as it was before the call.
    Done,
    Set(Node),
    Merge(Node),
    Leave(Left),
}

impl Verdict {
    pub fn node(&self) -> Option<&Node> {
        if let Self::Set(node) | Self::Merge(node) = self { Some(node) } else { None }
    }
}

pub struct Round {
    /// Sorted by path.
    pub changes: Vec<Change>,
    pub verdicts: Vec<Verdict>,
}

impl Round {
    pub fn get(&self, path: &Path) -> Option<(&Change, &Verdict)> {
        let at = self.changes.binary_search_by(|change| change.path.as_path().cmp(path)).ok()?;
        Some((&self.changes[at], &self.verdicts[at]))
    }

    pub fn verdict(&self, path: &Path) -> Option<&Verdict> {
        Some(self.get(path)?.1)
    }

    pub fn deletes(&self, path: &Path) -> bool {
        self.verdict(path).and_then(Verdict::node).is_some_and(Node::is_absent)
    }

    pub fn all(&self) -> impl Iterator<Item = (&Change, &Verdict)> {
        self.changes.iter().zip(&self.verdicts)
    }

    /// Leaves each change that would be taken back, and for which there is a reason. Returns whether it left any.
    pub fn leave(&mut self, reason: impl Fn(&Change) -> Option<Left>) -> bool {
        let mut any = false;
        for (change, verdict) in self.changes.iter().zip(&mut self.verdicts) {
            if let Some(why) = verdict.node().and_then(|_| reason(change)) {
                (*verdict, any) = (Verdict::Leave(why), true);
            }
        }
        any
    }

    /// Leaves what must go back together with something that does not.
    pub fn leave_tied(&mut self) -> bool {
        let stays = |(change, verdict): &(&Change, &Verdict)| match verdict {
            Verdict::Skip => !change.is_undone,
            // A repository without one of its packs is better than none.
            Verdict::Leave(why) => !matches!(why, Left::NotSaved(_)),
            _ => false,
        };
        let broken: HashSet<PathBuf> =
            self.all().filter(stays).filter_map(|(change, _)| change.together.clone()).collect();
        self.leave(|change| {
            change.together.as_ref().is_some_and(|key| broken.contains(key)).then_some(Left::GitMovedOn)
        })
    }
}
