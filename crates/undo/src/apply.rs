//! Carries a plan out. The plan is stored first, as a record of its own: so an undo can be undone, and one that was
//! killed halfway is finished at the next start.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::change::{Change, Kind};
use crate::git;
use crate::left::Left;
use crate::node::{Folder, Node};
use crate::plan::Plan;
use crate::records::{RecordId, insert_changes};
use crate::saver::Saver;
use crate::store::{Error, Limits, Result, Store};
use crate::system;
use crate::view::View;

/// The steps that were not taken.
pub type Failures = BTreeMap<PathBuf, Left>;

impl Store {
    /// Returns the undo's own record, if it changed anything. What fails is noted in the plan's outcomes.
    pub fn apply(&self, plan: &mut Plan, limits: &Limits) -> Result<Option<RecordId>> {
        let record = self.commit(plan)?;
        let mut failures = self.finish(record, limits)?;
        for outcome in &mut plan.outcomes {
            if let Some(why) = failures.remove(&outcome.step.path) {
                (outcome.step.after, outcome.left) = (outcome.step.before.clone(), Some(why));
            }
        }
        Ok(self.undo(record)?.map(|record| record.id))
    }

    /// Stores the plan, and all that it would replace, so that they survive a power cut too.
    pub fn commit(&self, plan: &Plan) -> Result<RecordId> {
        let steps = plan.outcomes.iter().map(|outcome| outcome.step.clone()).filter(|step| !step.is_condition());
        let record = self.write(|database| {
            let record =
                database.prepare("INSERT INTO records (started, is_exact) VALUES (?, 1)")?.insert([system::now()])?;
            insert_changes(database, record, &steps.collect::<Vec<_>>())?;
            let mut mark = database.prepare("UPDATE changes SET pending = ? WHERE record = ? AND path = ?")?;
            for (source, path) in &plan.settled {
                mark.execute((record, source, system::bytes(path)))?;
            }
            Ok(record)
        })?;
        self.flush().inspect_err(|_| drop(self.cancel(record)))?;
        Ok(record)
    }

    /// Takes the steps of a stored plan that have not been taken. It touches only what is still as the plan found it.
    pub fn finish(&self, record: RecordId, limits: &Limits) -> Result<Failures> {
        let steps = self.changes(record)?;
        let view = View::new(Saver::for_undo(self, limits)?);
        let mut work =
            Work { store: self, view, draft: format!(".toolbooth-undo-{record}"), failures: Failures::new() };
        work.take(&steps)?;
        let failures = work.failures;
        self.write(|database| {
            for path in failures.keys().map(|path| system::bytes(path)) {
                database
                    .prepare_cached("DELETE FROM changes WHERE record = ? AND path = ?")?
                    .execute((record, path))?;
            }
            let marked = "SELECT record, path FROM changes WHERE pending = ?";
            let marked: Vec<(RecordId, Vec<u8>)> =
                database.prepare(marked)?.query_map([record], |row| row.try_into())?.collect::<Result<_, _>>()?;
            let mut unmark = database.prepare("UPDATE changes SET pending = NULL WHERE record = ? AND path = ?")?;
            for (source, path) in marked.iter().filter(|(_, path)| failures.contains_key(&system::path(path))) {
                unmark.execute((source, path))?;
            }
            // What an undo had taken back stands again once that undo is taken back, and so on.
            let flip =
                "UPDATE changes SET is_undone = NOT is_undone, flipped_by = ?1, pending = NULL WHERE pending = ?1
                        OR (flipped_by, path) IN (SELECT record, path FROM changes WHERE pending = ?1)";
            database.execute(flip, [record])?;
            database.execute("UPDATE records SET ended = ? WHERE id = ?", (system::now(), record))?;
            let idle = "DELETE FROM records WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM changes WHERE record = ?1)";
            database.execute(idle, [record])
        })?;
        Ok(failures)
    }
}

struct Work<'a> {
    store: &'a Store,
    view: View<'a>,
    /// The name under which a file is written, beside its place.
    draft: String,
    failures: Failures,
}

impl Work<'_> {
    /// Files come back before others go, so that what was moved is always under one of its names.
    fn take(&mut self, steps: &[Change]) -> Result<()> {
        let folders: HashSet<&Path> = steps.iter().filter_map(|step| step.path.parent()).collect();
        for folder in folders.into_iter().filter(|folder| system::is_real(folder)) {
            let _ = std::fs::remove_file(folder.join(&self.draft));
        }
        // Each step that is still to take, from what is there now.
        let mut open = Vec::new();
        for step in steps {
            let now = self.view.on_disk(&step.path, step.kind, &step.before)?;
            self.view.saver.flush()?;
            let is_half_done = now.is_absent() && is_swap(step) || now.is_folder() && step.after.is_folder();
            if now.is_like(&step.after) {
                continue;
            } else if git::is_same(self.store, step.kind, &now, &step.before) || is_half_done {
                open.push(Change { before: now, ..step.clone() });
            } else {
                self.failures.insert(step.path.clone(), Left::Edited);
            }
        }
        let broken: HashSet<_> =
            steps.iter().filter(|step| self.has_failed(step)).flat_map(|step| &step.together).collect();
        for step in open.iter().filter(|step| step.together.as_ref().is_some_and(|key| broken.contains(key))) {
            self.failures.insert(step.path.clone(), Left::GitMovedOn);
        }

        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let wanted: HashSet<String> = open
            .iter()
            .filter(|step| step.before.is_absent() || is_swap(step))
            .map(|step| folded(&step.path))
            .collect();
        let is_in_the_way = |step: &Change| step.path.ancestors().any(|path| wanted.contains(&folded(path)));
        let goes = |step: &&Change| step.after.is_absent() || is_swap(step);
        let (early, late): (Vec<_>, Vec<_>) = open.iter().rev().filter(goes).partition(|step| is_in_the_way(step));

        for step in &open {
            if let Node::Folder(Folder { mode, .. }) = step.before {
                self.attempt(step, |_| Ok(system::set_mode(&step.path, mode | 0o700)?));
            }
        }
        early.into_iter().for_each(|step| self.attempt(step, |work| work.remove(step)));
        for step in open.iter().filter(|step| !step.after.is_absent()) {
            self.attempt(step, |work| work.write(step));
        }
        let is_whole = self.failures.is_empty();
        for step in late {
            let kept = || Err(io::Error::other("it is kept, since another file could not be brought back").into());
            self.attempt(step, |work| if is_whole { work.remove(step) } else { kept() });
        }
        for step in open.iter().rev() {
            if let Node::Folder(Folder { mode, .. }) = if self.has_failed(step) { &step.before } else { &step.after }
                && system::is_real(&step.path)
            {
                let _ = system::set_mode(&step.path, *mode);
            }
        }
        Ok(())
    }

    fn has_failed(&self, step: &Change) -> bool {
        self.failures.contains_key(&step.path)
    }

    fn attempt(&mut self, step: &Change, act: impl FnOnce(&mut Self) -> Result<()>) {
        if self.has_failed(step) {
            return;
        }
        let parent = step.path.parent().unwrap_or(&step.path);
        // A packed ref may have no folder.
        let needs_folder = step.kind != Kind::GitRef || parent.symlink_metadata().is_ok();
        let why = if needs_folder && !system::is_real(parent) {
            Left::NoFolder(parent.into())
        } else {
            match act(self) {
                Ok(()) => return,
                Err(Error::Disk(error)) if error.kind() == ErrorKind::AlreadyExists => Left::Edited,
                Err(Error::Disk(error)) if error.kind() == ErrorKind::DirectoryNotEmpty => Left::NotEmpty,
                Err(error) => Left::Failed(error.to_string()),
            }
        };
        self.failures.insert(step.path.clone(), why);
    }

    /// Looks once more, at the last moment: a long undo gives an editor time to save. Returns whether anything is there.
    fn check(&mut self, step: &Change) -> Result<bool> {
        let now = self.view.saver.shallow(&step.path, &step.before)?;
        let is_same_ref =
            step.kind == Kind::GitRef && now.file().map(|it| it.hash) == step.before.file().map(|it| it.hash);
        if now.is_absent() || now.is_like(&step.before) || is_same_ref || now.is_folder() && step.before.is_folder() {
            Ok(!now.is_absent())
        } else {
            Err(io::Error::from(ErrorKind::AlreadyExists).into())
        }
    }

    fn remove(&mut self, step: &Change) -> Result<()> {
        let is_there = self.check(step)?;
        if step.kind == Kind::GitRef {
            git::delete_packed(&step.path)?;
        }
        match step.before {
            _ if !is_there => {}
            Node::Folder(_) => std::fs::remove_dir(&step.path)?,
            // Windows removes a link to a folder as it does a folder.
            Node::Link(_) if cfg!(windows) && std::fs::remove_dir(&step.path).is_ok() => {}
            _ => std::fs::remove_file(&step.path)?,
        }
        Ok(())
    }

    fn write(&mut self, step: &Change) -> Result<()> {
        let draft = step.path.with_file_name(&self.draft);
        let written = self.write_through(&draft, step);
        if written.is_err() {
            let _ = std::fs::remove_file(&draft);
        }
        written
    }

    /// A file is renamed into its place, so it is never half-written, and no other name of the old one changes.
    fn write_through(&mut self, draft: &Path, step: &Change) -> Result<()> {
        if step.kind == Kind::GitRef {
            // Git leaves the folders of deleted refs behind.
            let _ = std::fs::remove_dir(&step.path);
        }
        match (&step.before, &step.after) {
            (Node::Folder(_), Node::Folder(_)) => return Ok(()),
            (_, Node::Folder(folder)) => {
                std::fs::create_dir(&step.path)?;
                return Ok(system::set_mode(&step.path, folder.mode | 0o700)?);
            }
            (_, Node::Link(target)) => system::make_link(&system::path(target), draft)?,
            (Node::File(old), Node::File(new)) if old.hash == new.hash => {
                self.check(step)?;
                return Ok(system::set_mode(&step.path, new.mode)?);
            }
            (_, Node::File(file)) => {
                let mut options = std::fs::File::options();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
                let mut written = options.write(true).create_new(true).open(draft)?;
                self.store.copy(file, &mut written)?;
                system::set_mode(draft, file.mode)?;
            }
            _ => return Err(Error::Damaged),
        }
        self.check(step)?;
        Ok(std::fs::rename(draft, &step.path)?)
    }
}

/// Whether a folder takes the place of something else, or the other way round. A rename cannot do that.
fn is_swap(step: &Change) -> bool {
    !step.before.is_absent() && !step.after.is_absent() && step.before.is_folder() != step.after.is_folder()
}
