//! Which deletions lose work.

use super::kinds;
use crate::reader::Reader;
use crate::word::count;
use crate::{ChangeKind, Entry, Hazard, Target, path};

/// Naming each file shows care, up to a point.
const MANY_NAMED: usize = 5;

impl Reader<'_> {
    /// Whether deleting it loses nothing, by its place or its name.
    pub fn is_disposable(&self, full: &str) -> bool {
        let inner = self.inner(full).or(path::below(full, self.home())).unwrap_or(full);
        let is_shared = self.inner(full).is_none() && path::parent(full) == Some("/");
        self.is_temporary(full) || self.is_made(full) || kinds::is_rebuilt(inner) && !is_shared
    }

    /// Whether git ignores it, and it has a name that builds use.
    pub fn is_ignored_output(&mut self, full: &str) -> bool {
        if !self.inner(full).is_some_and(kinds::is_rebuilt_if_ignored) {
            return false;
        }
        let changes = self.changes_in(&self.repository_around(full)).unwrap_or_default();
        changes.iter().any(|change| change.kind == ChangeKind::Ignored && path::is_within(full, &change.path))
    }

    pub(super) fn empties(&mut self, full: &str) {
        let has_text = !matches!(self.disk().entry(full), Entry::Absent | Entry::File { bytes: 0 } | Entry::Folder);
        if has_text && !self.is_disposable(full) && !kinds::is_marker(full) {
            self.flag(Hazard::LoseWork, &format!("empties {}", self.show(full)), self.target("file", full));
        }
    }

    pub(super) fn deletes_named(&mut self, is_recursive: bool, full: &str) {
        let entry = self.disk().entry(full);
        if entry == Entry::Absent && !self.filled.contains(full)
            || self.is_disposable(full)
            || self.deletes_history(full)
        {
            return;
        }
        if self.is_link(full) {
            return;
        }
        if matches!(entry, Entry::File { bytes: 1.. }) && kinds::is_database(full) {
            self.changes_data(Hazard::WipeData, "deletes everything", &crate::sql::Database::in_file(full));
        }
        let looks_like_a_file = path::name(full).rsplit_once('.').is_some_and(|(stem, _)| !stem.is_empty());
        if is_recursive && !matches!(entry, Entry::File { .. }) && (entry != Entry::Unknown || !looks_like_a_file) {
            return self.deletes_many(true, full, &[full.to_owned()]);
        }
        self.deleted += 1;
        if self.deleted == MANY_NAMED {
            let target = self.this_call();
            self.flag(Hazard::LoseWork, &format!("deletes {MANY_NAMED} or more files that cannot be rebuilt"), target);
        }
    }

    fn is_link(&self, full: &str) -> bool {
        self.disk().real(full).is_some_and(|real| real != full)
    }

    /// Whether it is a repository's own folder, or a part of that.
    fn deletes_history(&mut self, full: &str) -> bool {
        let Some(git) = path::ancestors(full).find(|folder| path::name(folder) == ".git") else { return false };
        if !kinds::starts_programs(full) {
            let (part, name) =
                (if git == full { "" } else { "part of " }, path::name(path::parent(git).unwrap_or(git)));
            let deed = format!("deletes {part}the git history of {}", crate::word::shown(name));
            self.flag(Hazard::LoseWork, &deed, self.target("folder", git));
        }
        true
    }

    /// A yes to deleting some of a folder's files is no yes for the folder.
    fn target_of(&self, pattern: &str) -> Target {
        if !pattern.contains(['*', '?']) {
            return self.target("folder", pattern);
        }
        let (folder, rest) = path::split_pattern(pattern);
        let words = match rest.trim_start_matches("**/") {
            "*" | "**" => format!("the files of {}", self.show(folder)),
            name => format!("the files named {name} in {}", self.show(folder)),
        };
        Target::new("file", pattern, &words)
    }

    /// `found` is what `pattern` stands for, which may be one folder.
    pub(super) fn deletes_many(&mut self, is_recursive: bool, pattern: &str, found: &[String]) {
        let folder = if pattern.contains(['*', '?']) { path::split_pattern(pattern).0 } else { pattern };
        let (mut files, mut repository, mut is_whole) = (Vec::new(), None, true);
        for full in found {
            if self.is_disposable(full)
                || self.deletes_history(full)
                || self.is_link(full)
                || self.is_ignored_output(full)
            {
                continue;
            }
            match self.disk().entry(full) {
                Entry::File { .. } => files.push(full.clone()),
                _ if !is_recursive => {}
                _ => {
                    is_whole &= !self.filled.contains(full);
                    is_whole &= self.walk(full, |this, inner, is_folder| {
                        let is_git = path::name(inner) == ".git";
                        if is_git && repository.is_none() {
                            repository = path::parent(inner).map(String::from);
                        }
                        let counts = !is_git && !this.is_disposable(inner);
                        files.extend((counts && !is_folder).then(|| inner.to_owned()));
                        counts
                    });
                }
            }
        }
        let name = self.show(folder);
        let deed = match (repository, files.as_slice()) {
            (Some(repository), _) => format!("deletes the repository {}, with its history", self.show(&repository)),
            _ if !is_whole => format!("deletes {name} and everything in it"),
            (_, []) => return,
            (_, [only]) if !self.is_uncommitted(folder, only) => return,
            (_, [only]) => format!("deletes {}, which git cannot bring back", self.show(only)),
            (_, all) => {
                self.risks(all);
                format!("deletes {} in {name}", count(all.len(), "file"))
            }
        };
        self.flag(Hazard::LoseWork, &deed, self.target_of(pattern));
    }

    fn is_uncommitted(&mut self, folder: &str, file: &str) -> bool {
        let changes = self.changes_in(&self.repository_around(folder));
        changes.is_none_or(|changes| changes.iter().any(|change| path::is_within(file, &change.path)))
    }

    /// What a pattern stands for cannot be seen, so it is presumed to hold work.
    pub(super) fn deletes_unseen(&mut self, pattern: &str, written: &str) {
        let folder = path::split_pattern(pattern).0;
        if self.is_disposable(pattern) || self.deletes_history(pattern) || self.is_ignored_output(folder) {
            return;
        }
        let deed = match path::split_pattern(pattern).1.trim_start_matches("**/") {
            "*" if written != pattern && self.show(written) == "…" => {
                "deletes files whose names are known only when it runs".into()
            }
            _ if written != pattern => {
                format!("deletes {}, whose full name is known only when it runs", self.show(written))
            }
            "*" | "**" => format!("deletes everything in {}", self.show(folder)),
            rest => format!("deletes everything named {} in {}", crate::word::shown(rest), self.show(folder)),
        };
        self.flag(Hazard::LoseWork, &deed, self.target_of(written));
    }
}
