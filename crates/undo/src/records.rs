//! The calls and undos that are kept, and their changes.

use std::collections::HashSet;

use rusqlite::{Connection, Params};
use toolbooth_core::CallId;

use crate::change::{Change, Kind, Timing};
use crate::node::{self, Node};
use crate::store::{Result, Store};
use crate::system;

pub type RecordId = i64;

/// A call, or an undo. Times are Unix milliseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub id: RecordId,
    /// Absent for an undo.
    pub call: Option<CallId>,
    pub started: i64,
    /// Absent while it runs.
    pub ended: Option<i64>,
    /// It could change only the paths that it named.
    pub is_exact: bool,
    /// Its end was not seen in time, so its changes may include somebody else's.
    pub is_unsure: bool,
    /// What it does besides, which no undo takes back.
    pub remark: Option<String>,
    /// Why it cannot be undone.
    pub failure: Option<String>,
}

impl Store {
    pub fn call(&self, call: CallId) -> Result<Option<Record>> {
        Ok(self.records("call = ?", [call])?.pop())
    }

    pub fn undo(&self, id: RecordId) -> Result<Option<Record>> {
        Ok(self.records("call IS NULL AND id = ?", [id])?.pop())
    }

    pub fn last_undo(&self) -> Result<Option<Record>> {
        Ok(self.records("id = (SELECT max(id) FROM records WHERE call IS NULL)", [])?.pop())
    }

    /// The session's calls, or one of them. A call's number alone may be from a history that was since lost.
    pub fn session(&self, session: &str, call: Option<CallId>) -> Result<Vec<Record>> {
        match call {
            Some(call) => self.records("call = ? AND session = ?", (call, session)),
            None => self.records("session = ?", [session]),
        }
    }

    pub fn share_a_path(&self, one: RecordId, other: RecordId) -> Result<bool> {
        let shared =
            "SELECT 1 FROM changes one JOIN changes other USING (path) WHERE one.record = ? AND other.record = ?";
        Ok(self.database().prepare_cached(shared)?.exists([one, other])?)
    }

    /// Those that have not ended.
    pub fn open_records(&self) -> Result<Vec<Record>> {
        self.records("ended IS NULL", [])
    }

    /// The others that ran at some time while this one did.
    pub fn beside(&self, record: &Record) -> Result<Vec<Record>> {
        let times = (record.started, record.ended.unwrap_or(i64::MAX), record.id);
        self.records("(ended > ? OR ended IS NULL) AND started < ? AND id != ?", times)
    }

    /// In the order in which they ended.
    pub(crate) fn records(&self, condition: &str, values: impl Params) -> Result<Vec<Record>> {
        let database = self.database();
        let mut query = database.prepare_cached(&format!(
            "SELECT id, call, started, ended, is_exact, is_unsure, remark, failure FROM records WHERE {condition}
             ORDER BY ended IS NULL, ended, id"
        ))?;
        let rows = query.query_map(values, |row| {
            let (id, call, started, ended, is_exact, is_unsure, remark, failure) = row.try_into()?;
            Ok(Record { id, call, started, ended, is_exact, is_unsure, remark, failure })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Sorted by path, so a folder comes before what it holds.
    pub fn changes(&self, record: RecordId) -> Result<Vec<Change>> {
        let database = self.database();
        let mut query = database
            .prepare_cached("SELECT path, old, new, kind, together, timing, is_undone FROM changes WHERE record = ?")?;
        let rows = query.query_map([record], |row| {
            let (path, before, after, kind, together, timing, is_undone): (Vec<u8>, _, _, u8, Option<Vec<u8>>, u8, _) =
                row.try_into()?;
            let kind = *Kind::ALL.get(usize::from(kind)).ok_or(rusqlite::Error::InvalidQuery)?;
            let timing = *Timing::ALL.get(usize::from(timing)).ok_or(rusqlite::Error::InvalidQuery)?;
            let together = together.map(|together| system::path(&together));
            Ok(Change { path: system::path(&path), before, after, kind, together, timing, is_undone })
        })?;
        let mut changes = rows.collect::<Result<Vec<_>, _>>()?;
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(changes)
    }

    /// When the last call of this record's session ended that may have destroyed something for good: one that was not
    /// saved for, or that deleted or changed a file which could not be saved.
    pub(crate) fn last_loss(&self, record: RecordId) -> Result<Option<i64>> {
        let database = self.database();
        let mut query = database.prepare_cached(
            "SELECT ended, path, old, new FROM records JOIN changes ON record = id
             WHERE session = (SELECT session FROM records WHERE id = ?) AND kind < 2
             AND x'04' IN (substr(old, 1, 1), substr(new, 1, 1))",
        )?;
        let rows: Vec<(i64, Vec<u8>, Node, Node)> =
            query.query_map([record], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let version =
            |node: &Node| if let Node::Unsaved { version: version @ 1.., .. } = node { Some(*version) } else { None };
        let moved: HashSet<u64> =
            rows.iter().filter(|row| row.2.is_absent()).filter_map(|row| version(&row.3)).collect();
        let lost = rows.iter().filter(|(_, path, old, _)| {
            let is_back = |old| system::path(path).symlink_metadata().is_ok_and(|found| node::version(&found) == old);
            version(old).is_some_and(|old| !moved.contains(&old) && !is_back(old))
        });
        let unsaved = "SELECT max(ended) FROM records
                       WHERE session = (SELECT session FROM records WHERE id = ?) AND failure IS NOT NULL";
        Ok(lost.map(|row| row.0).max().max(database.query_row(unsaved, [record], |row| row.get(0))?))
    }

    /// The newest undo that took back a change of this record, and that still stands.
    pub fn undone_by(&self, record: RecordId) -> Result<Option<RecordId>> {
        let newest = "SELECT max(flipped_by) FROM changes WHERE record = ? AND is_undone
                      AND EXISTS (SELECT 1 FROM records WHERE id = flipped_by)";
        Ok(self.database().prepare_cached(newest)?.query_row([record], |row| row.get(0))?)
    }
}

/// A path that the record already has stays as it is.
pub fn insert_changes(database: &Connection, record: RecordId, changes: &[Change]) -> rusqlite::Result<()> {
    let mut insert = database.prepare_cached(
        "INSERT OR IGNORE INTO changes (record, path, old, new, kind, together, timing) VALUES (?, ?, ?, ?, ?, ?, ?)",
    )?;
    for Change { path, before, after, kind, together, timing, .. } in changes {
        let together = together.as_deref().map(system::bytes);
        insert.execute((
            record,
            system::bytes(path),
            before.encoded(),
            after.encoded(),
            *kind as u8,
            together,
            *timing as u8,
        ))?;
    }
    Ok(())
}
