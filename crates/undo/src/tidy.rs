//! Keeps the store within its limits, and removes what is to be forgotten.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use toolbooth_core::{CallId, lock};

use crate::calls::give_up;
use crate::node::{Hash, Node};
use crate::records::RecordId;
use crate::store::{Limits, Result, SMALL, Store};
use crate::system;

const TOO_OLD: &str = "its files are no longer kept";
const NO_ROOM: &str = "its files were removed to make room for newer ones";
const FORGOTTEN: &str = "it was forgotten";
/// How long after its files have gone a call can still say so.
const NOTED: Duration = Duration::from_secs(90 * 24 * 3600);
const DAY: i64 = 24 * 3600 * 1000;
const UNSWEPT: &str = "UPDATE sweep SET due = 0";
const HOLDS_FILES: &str = "(id IN (SELECT record FROM roots) OR EXISTS (SELECT 1 FROM changes WHERE record = id))";

impl Store {
    /// Lets go of what was saved for the call, and for the undos of it. [`Store::tidy`] then removes it.
    pub fn forget(&self, call: CallId) -> Result<()> {
        let Some(record) = self.call(call)? else { return Ok(()) };
        self.write(|database| {
            let undos = "DELETE FROM changes WHERE record IN (SELECT id FROM records WHERE call IS NULL AND id > ?1)
                         AND path IN (SELECT path FROM changes WHERE record = ?1)";
            database.execute(undos, [record.id])?;
            // The last snapshot of a folder holds what the call wrote there.
            let latest = "DELETE FROM latest WHERE EXISTS (
                              SELECT 1 FROM (SELECT path FROM changes WHERE record = ?1 UNION SELECT path FROM roots WHERE record = ?1) own
                              WHERE substr(own.path, 1, length(latest.path)) = latest.path)";
            database.execute(latest, [record.id])?;
            give_up(database, record.id, FORGOTTEN)?;
            database.execute(UNSWEPT, []).map(drop)
        })
    }

    /// Removes what is too old, the oldest of what takes too much room, and what nothing needs. Returns false if that
    /// must be tried again, since a snapshot or an undo is under way.
    pub fn tidy(&self, limits: &Limits) -> Result<bool> {
        let oldest = system::now().saturating_sub(limits.age.as_millis().try_into().unwrap_or(i64::MAX));
        self.let_go(oldest, TOO_OLD)?;
        let noted = oldest.saturating_sub(NOTED.as_millis() as i64);
        self.database().prepare_cached("DELETE FROM records WHERE ended < ?")?.execute([noted])?;

        let is_unswept =
            self.database().prepare_cached("SELECT 1 FROM sweep WHERE due <= ?")?.exists([system::now()])?;
        let (size, swept) = (self.size()?, self.swept_bytes.load(SeqCst));
        // Earlier states of files, which no call changed, pile up between sweeps.
        let slack = if size > limits.total / 10 * 9 { limits.total / 50 } else { limits.total / 10 };
        if !is_unswept && size <= swept + slack && (size <= limits.total || self.times()?.is_empty()) {
            return Ok(true);
        }
        let leases = lock(&self.leases);
        if Arc::strong_count(&leases) > 1 {
            return Ok(false);
        }
        self.sweep()?;
        loop {
            let (size, times) = (self.size()?, self.times()?);
            // The newest call and the last snapshot of its project go only if they alone are too much.
            let kept = if size > limits.total { 0 } else { 2 };
            if size <= limits.total / 10 * 8 || times.len() <= kept {
                self.swept_bytes.store(size, SeqCst);
                return Ok(true);
            }
            self.let_go(times[(times.len() - kept) / 4].saturating_add(1), NO_ROOM)?;
            self.sweep()?;
        }
    }

    /// Of all that holds files, oldest first.
    fn times(&self) -> Result<Vec<i64>> {
        let database = self.database();
        let mut query = database.prepare_cached(&format!(
            "SELECT ended FROM records WHERE ended IS NOT NULL AND {HOLDS_FILES}
             UNION ALL SELECT time FROM latest ORDER BY 1"
        ))?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn let_go(&self, before: i64, why: &str) -> Result<()> {
        let old = format!("(ended < ?1 AND failure IS NULL OR ended IS NULL AND started < ?2) AND {HOLDS_FILES}");
        let still_running = if why == TOO_OLD { before } else { 0 };
        let records: Vec<RecordId> = self.records(&old, [before, still_running])?.iter().map(|it| it.id).collect();
        self.write(|database| {
            records.iter().try_for_each(|&record| give_up(database, record, why))?;
            if database.prepare_cached("DELETE FROM latest WHERE time < ?")?.execute([before])? + records.len() > 0 {
                database.execute(UNSWEPT, [])?;
            }
            Ok(())
        })
    }

    /// Deletes every object that no row leads to. No lease may be out.
    fn sweep(&self) -> Result<()> {
        // Still due if this is killed, or if a call is forgotten meanwhile.
        self.database().execute("UPDATE sweep SET due = 1", [])?;
        let mut needed = HashSet::<Hash>::new();
        let (mut large, mut listed, mut folders) = (HashSet::new(), HashSet::new(), Vec::new());
        let mut mark = |node: Node, folders: &mut Vec<Node>| match node {
            Node::File(file) if file.size > SMALL => drop(large.insert(self.large_path(&file.hash))),
            Node::File(file) => drop(needed.insert(file.hash)),
            _ if node.listing().is_some_and(|hash| listed.insert(hash)) => folders.push(node),
            _ => {}
        };
        let nodes = "SELECT node FROM latest UNION ALL SELECT node FROM roots
                     UNION ALL SELECT old FROM changes UNION ALL SELECT new FROM changes";
        for node in self.database().prepare(nodes)?.query_map([], |row| row.get(0))? {
            mark(node?, &mut folders);
        }
        while let Some(folder) = folders.pop() {
            // What a damaged listing led to can no longer be found anyway.
            let listing = match self.listing(&folder) {
                Err(crate::store::Error::Damaged) => continue,
                listing => listing?,
            };
            listing.into_iter().for_each(|(_, node)| mark(node, &mut folders));
        }
        let mut unneeded = Vec::<i64>::new();
        for row in self.database().prepare("SELECT rowid, hash FROM objects")?.query_map([], |row| row.try_into())? {
            let (id, hash): (i64, Hash) = row?;
            unneeded.extend((!needed.contains(&hash) && !listed.contains(&hash)).then_some(id));
        }
        let mut large_bytes = 0;
        for file in self.files().read_dir()? {
            let file = file?;
            if large.contains(&file.path()) {
                large_bytes += file.metadata()?.len();
            } else {
                std::fs::remove_file(file.path())?;
            }
        }
        self.large_bytes.store(large_bytes, SeqCst);
        unneeded.sort_unstable();
        // In parts, since the log of one deletion of everything might not fit on the disk.
        for part in unneeded.rchunks(2000) {
            self.write(|database| {
                let mut delete = database.prepare_cached("DELETE FROM objects WHERE rowid = ?")?;
                part.iter().try_for_each(|id| delete.execute([id]).map(drop))
            })?;
        }
        self.flush()?;
        self.database().execute("UPDATE sweep SET due = ? WHERE due = 1", [system::now() + DAY])?;
        Ok(())
    }
}
