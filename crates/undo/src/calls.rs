//! A call's start and end. What differs between the two is the call's change.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use rusqlite::Connection;
use toolbooth_core::CallId;

use crate::change::{self, Change, Kind, Timing};
use crate::git;
use crate::node::Node;
use crate::records::{Record, RecordId, insert_changes};
use crate::saver::Saver;
use crate::snapshot::{Root, Roots, Snapshot, Tree};
use crate::store::{Limits, Result, Store};
use crate::system;

/// How long the end of a call waits for another snapshot of the same folder.
const PATIENCE: Duration = Duration::from_secs(120);

/// What a client says of its call. It may have asked the user itself, who can edit files while that prompt stands.
#[derive(Default)]
pub struct Testimony {
    /// The call did not run before this time.
    pub began: Option<i64>,
    /// The text that a tool found in the one file that it wrote.
    pub original: Option<String>,
}

impl Store {
    /// Keeps the snapshot as the state before the call. It must have been finished before the call is let run.
    pub fn begin(&self, call: CallId, session: &str, before: &Snapshot) -> Result<RecordId> {
        self.write(|database| {
            let record = insert(database, call, session, before.started, before.is_exact, before.remark.as_deref())?;
            let mut insert = database.prepare_cached("INSERT INTO roots VALUES (?, ?, ?, ?, ?)")?;
            for (roots, is_watched) in [(&before.survey.roots, false), (&before.watched, true)] {
                for (path, Root { is_deep, node }) in roots {
                    insert.execute((record, system::bytes(path), is_deep, node.encoded(), is_watched))?;
                }
            }
            Ok(record)
        })
    }

    /// Notes that the call runs without having been saved for, and why.
    pub fn skip(&self, call: CallId, session: &str, why: &str) -> Result<()> {
        let record = self.write(|database| insert(database, call, session, system::now(), false, None))?;
        self.give_up(record, why)
    }

    /// Notes why the call cannot be undone after all, and lets go of what was saved for it.
    pub fn give_up(&self, record: RecordId, why: &str) -> Result<()> {
        self.write(|database| give_up(database, record, why))
    }

    /// For a call that never ran.
    pub fn cancel(&self, record: RecordId) -> Result<()> {
        self.write(|database| database.execute("DELETE FROM records WHERE id = ?", [record]).map(drop))
    }

    /// Notes what the call changed, and returns whether that is anything. `is_sure` is asked once the files have been
    /// read: whether that was as soon as the call had ended.
    pub fn end(
        &self,
        record: RecordId,
        limits: &Limits,
        told: Testimony,
        is_sure: impl FnOnce() -> bool,
    ) -> Result<bool> {
        let mut saver = Saver::new(self, limits)?;
        let Some(record) = self.records("id = ? AND ended IS NULL", [record])?.pop() else { return Ok(false) };
        let before = self.roots(record.id, false)?;
        let after = self.snapshot_again(&before, &mut saver, PATIENCE)?;
        let (ended, is_sure) = (system::now(), is_sure());
        let changes = change::between(self, &before, &after)?;
        let mut changes = git::interpret(self, &mut saver, [&before, &after], changes)?;
        self.leave_out_others(&record, is_sure, &mut changes)?;
        change::mark_only_copies(&mut changes, record.started);
        if let Some(began) = told.began.filter(|&began| began > record.started) {
            change::mark_early(&mut changes, record.started, began);
        }
        if let (Some(original), [change]) = (told.original.filter(|_| record.is_exact), &mut changes[..])
            && let (Some(&saved), Some(_)) = (change.before.file(), change.after.file())
        {
            // Of any other text, the client gives a converted one.
            let is_plain = |text: String| !text.contains(['\r', '\0', '\u{feff}']) && text != original;
            if String::from_utf8(self.read(&saved)?).is_ok_and(is_plain) && !original.is_empty() {
                change.before = Node::File(saver.text(original.into(), saved.mode)?);
            }
        }
        saver.flush()?;
        self.write(|database| {
            // It may have been forgotten meanwhile.
            let close = "UPDATE records SET ended = ?, is_unsure = ? WHERE id = ? AND ended IS NULL";
            if database.prepare_cached(close)?.execute((ended, !is_sure, record.id))? == 1 {
                database
                    .prepare_cached("DELETE FROM roots WHERE record = ? AND NOT is_watched")?
                    .execute([record.id])?;
                insert_changes(database, record.id, &changes)?;
            }
            Ok(!changes.is_empty())
        })
    }

    /// Notes what has become of the paths that a call named, if it went on in the background after its end.
    pub fn catch_up(&self, record: &Record, limits: &Limits) -> Result<()> {
        let before = self.roots(record.id, true)?;
        if before.is_empty() || record.ended.is_none() {
            return Ok(());
        }
        let mut saver = Saver::new(self, limits)?;
        let after = self.snapshot_again(&before, &mut saver, PATIENCE)?;
        let changes = git::interpret(self, &mut saver, [&before, &after], change::between(self, &before, &after)?)?;
        let mut late: HashMap<_, _> = changes.into_iter().map(|change| (change.path.clone(), change)).collect();
        // From the first change by a later call or an undo, the path is that one's.
        let (tree, mut seen) = (Tree::new(self, None), HashSet::new());
        for other in self.records("ended >= ? AND id != ?", (record.ended, record.id))? {
            for theirs in self.changes(other.id)?.into_iter().filter(|it| !it.is_condition()) {
                if let Some(old) = tree.find(&before, &theirs.path)?.filter(|_| seen.insert(theirs.path.clone())) {
                    late.remove(&theirs.path);
                    let ours = Change::new(theirs.path, old.alone(), theirs.before, Kind::File);
                    late.extend((!theirs.kind.is_gits() && !ours.is_condition()).then(|| (ours.path.clone(), ours)));
                }
            }
        }
        let late: Vec<_> = late.into_values().map(|change| Change { timing: Timing::Late, ..change }).collect();
        saver.flush()?;
        self.write(|database| {
            let stale =
                "DELETE FROM changes WHERE record = ? AND timing = ? AND flipped_by IS NULL AND pending IS NULL";
            database.execute(stale, (record.id, Timing::Late as u8))?;
            // It may have been forgotten meanwhile.
            let is_kept = database.prepare("SELECT 1 FROM roots WHERE record = ?")?.exists([record.id])?;
            insert_changes(database, record.id, if is_kept { &late } else { &[] })
        })
    }

    /// Takes out what a file tool or an undo is known to have done while a longer call ran. A call whose end was missed
    /// may have ended long ago, so there every other call's changes are taken out.
    fn leave_out_others(&self, record: &Record, is_sure: bool, changes: &mut Vec<Change>) -> Result<()> {
        if record.is_exact && is_sure || changes.is_empty() {
            return Ok(());
        }
        for other in self.beside(record)?.iter().filter(|other| (other.is_exact || !is_sure) && !other.is_unsure) {
            for theirs in self.changes(other.id)? {
                let Ok(at) = changes.binary_search_by(|ours| ours.path.cmp(&theirs.path)) else { continue };
                if git::is_same(self, theirs.kind, &changes[at].before, &theirs.before) {
                    let is_all_theirs = git::is_same(self, theirs.kind, &changes[at].after, &theirs.after);
                    changes[at].before = if is_all_theirs { changes[at].after.clone() } else { theirs.after };
                }
            }
        }
        let tied: HashSet<_> =
            changes.iter().filter(|it| !it.is_condition()).filter_map(|it| it.together.clone()).collect();
        changes
            .retain(|change| !change.is_condition() || change.together.as_ref().is_some_and(|key| tied.contains(key)));
        Ok(())
    }

    fn roots(&self, record: RecordId, is_watched: bool) -> Result<Roots> {
        let database = self.database();
        let mut query =
            database.prepare_cached("SELECT path, is_deep, node FROM roots WHERE record = ? AND is_watched = ?")?;
        let rows = query.query_map((record, is_watched), |row| {
            let (path, is_deep, node): (Vec<u8>, _, _) = row.try_into()?;
            Ok((system::path(&path), Root { is_deep, node }))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

fn insert(
    database: &Connection,
    call: CallId,
    session: &str,
    time: i64,
    is_exact: bool,
    remark: Option<&str>,
) -> rusqlite::Result<RecordId> {
    // A history that was lost starts its numbers again.
    database.prepare_cached("DELETE FROM records WHERE call = ?")?.execute([call])?;
    let insert = "INSERT INTO records (call, session, started, is_exact, remark) VALUES (?, ?, ?, ?, ?)";
    database.prepare_cached(insert)?.insert((call, session, time, is_exact, remark))
}

pub fn give_up(database: &Connection, record: RecordId, why: &str) -> rusqlite::Result<()> {
    database.prepare_cached("DELETE FROM roots WHERE record = ?")?.execute([record])?;
    database.prepare_cached("DELETE FROM changes WHERE record = ?")?.execute([record])?;
    let note = "UPDATE records SET failure = ?, ended = coalesce(ended, started) WHERE id = ?";
    database.prepare_cached(note)?.execute((why, record)).map(drop)
}
