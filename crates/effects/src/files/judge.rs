//! The hazards of a path by its name and its place: credentials, startup files, and what lies outside the project.

use super::Touch;
use super::kinds::{self, Secrecy};
use super::search::Search;
use crate::reader::Reader;
use crate::word::is_mark;
use crate::{Access, Entry, Hazard, path};

impl Reader<'_> {
    pub(super) fn judge(&mut self, how: Touch, full: &str) {
        if how.changes() {
            self.adopt_work_tree_around(full);
        }
        self.judge_name(how, full);
        if matches!(how, Touch::Copy | Touch::Send) {
            self.search_below(how.verb(), full, &Search::everything());
        }
        if !how.changes()
            || how == Touch::Rows
            || !self.is_outside(full)
            || self.is_made(full) && how.access() == Access::Delete
        {
            return;
        }
        let (verb, name) = (how.verb(), self.show(full));
        if kinds::is_system(full) {
            let deed = format!("{verb} {name}, which is part of the system");
            return self.flag(Hazard::System, &deed, self.target("file", full));
        }
        if how == Touch::Create && self.disk().entry(full) == Entry::Folder {
            return;
        }
        let is_folder = how.is_recursive() && !matches!(self.disk().entry(full), Entry::File { .. });
        let folder = match full.find(|letter| is_mark(letter) || letter == '*') {
            Some(wild) => path::parent(&full[..=wild]),
            None if is_folder => Some(full),
            None => path::parent(full),
        };
        // A yes for the home folder, or for one around the project, would be a yes for nearly everything.
        let is_wide = |folder: &&str| {
            path::is_within(self.home(), folder)
                || self.out.project.iter().any(|project| path::is_within(project, folder))
        };
        let target = match folder.filter(|folder| !is_wide(folder)) {
            Some(folder) => self.target("folder", folder),
            None => self.target("file", full),
        };
        let why = if self.is_here() { ", outside the project" } else { "" };
        self.flag(Hazard::OutsideProject, &format!("{verb} {name}{why}"), target);
    }

    pub(super) fn judge_name(&mut self, how: Touch, full: &str) {
        if matches!(how, Touch::List | Touch::ListAll | Touch::Load | Touch::Scan) {
            return;
        }
        let (is_own, is_temporary) = (self.is_state(full), self.is_temporary(full));
        let keeps_contents =
            matches!(how, Touch::Create | Touch::Fill | Touch::Append) || how.changes() && is_temporary;
        if (is_own || !keeps_contents) && self.is_secret(full) {
            let is_new = || self.is_made(full) || self.disk().entry(full) == Entry::Absent;
            let is_harmless = how.changes() && how != Touch::Edit && !is_own && self.inner(full).is_some() && is_new();
            if !is_harmless {
                let verb = if how == Touch::Write { "overwrites" } else { how.verb() };
                self.uses_secret(verb, full);
            }
        }
        let takes_hooks = || {
            matches!(how, Touch::DeleteAll | Touch::MoveAway | Touch::Write)
                && kinds::holds_hooks(full)
                && !self.is_made(full)
                && (how == Touch::Write || self.disk().entry(full) != Entry::Absent)
        };
        if how.changes() && how != Touch::Create && !is_temporary && (kinds::starts_programs(full) || takes_hooks()) {
            let deed = format!("{} {}, which {}", how.verb(), self.show(full), kinds::run_by(full));
            self.flag(Hazard::StartupFile, &deed, self.target("file", full));
        }
    }

    pub fn uses_secret(&mut self, verb: &str, full: &str) {
        let what = if self.is_state(full) { "Toolbooth's own data" } else { "the credentials" };
        // A yes to reading them is none to deleting or committing them.
        let target = self.target("file", full).only(if verb == "searches" { "reads" } else { verb });
        self.flag(Hazard::SecretFile, &format!("{verb} {what} in {}", self.show(full)), target);
    }

    pub fn is_secret(&self, full: &str) -> bool {
        let inner = self.inner(full);
        // A project may itself lie below a folder such as `.secrets` or `fixtures`.
        self.is_state(full)
            || match kinds::secrecy(inner.unwrap_or(full), inner.is_some() || !path::is_absolute(full)) {
                Secrecy::None => false,
                // Python's environment is often a folder named `.env`.
                Secrecy::Certain => path::name(full) != ".env" || self.disk().entry(full) != Entry::Folder,
                unsure => self.disk().holds_secret(full).unwrap_or(unsure == Secrecy::Likely),
            }
    }

    fn is_state(&self, full: &str) -> bool {
        self.is_here() && self.place.state.iter().any(|state| path::is_within(full, state))
    }

    /// The path from the project's folder, if it lies in it.
    pub fn inner<'p>(&self, full: &'p str) -> Option<&'p str> {
        self.out.project.iter().filter(|_| self.is_here()).find_map(|project| path::below(full, project))
    }

    pub fn is_outside(&self, full: &str) -> bool {
        self.inner(full).is_none() && !self.is_temporary(full)
    }

    pub(super) fn is_temporary_root(&self, folder: &str) -> bool {
        kinds::TEMPORARY.contains(&folder) || self.place.temporary.iter().any(|root| root == folder)
    }

    pub fn is_temporary(&self, full: &str) -> bool {
        let holds = |folder: &str| path::is_within(folder, full);
        if self.inner(full).is_some() || holds(self.home()) || self.out.project.iter().any(|project| holds(project)) {
            return false;
        }
        if let Some(inner) = path::below(full, self.home()) {
            return kinds::is_scratch(inner);
        }
        let mut roots = kinds::TEMPORARY.into_iter().chain(self.place.temporary.iter().map(String::as_str));
        roots.any(|root| path::below(full, root).is_some_and(|rest| !rest.is_empty()))
    }

    /// Whether the session, or this call, made it and put no older work in it.
    pub fn is_made(&self, full: &str) -> bool {
        self.is_here()
            && path::ancestors(full)
                .any(|made| (self.made.has(made) || self.created.contains(made)) && !self.filled.contains(made))
    }
}
