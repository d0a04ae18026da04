//! Forgetting a call: its text leaves the log, the indexes and the database's files.
//!
//! Each of its events is rewritten without the text, but keeps its link, so the later links still hold. A new record
//! in the chain vouches for what was written in their place.

use std::time::Duration;

use rusqlite::{Connection, params};

use crate::log::{Event, Forgetting, Log, Record, StandIn, digest, hex, record_in};
use crate::sql::pragma;
use crate::verify::{self, Gaps, Stored};
use crate::writer::Depth;
use crate::{Error, Result, Store, index, schema, search, session_totals, wal};

/// Stands for a resource's URI, which is all of that call's arguments.
const URI: &str = "(forgotten)";
/// Calls wait while the file is rebuilt, so a larger one only has the freed space overwritten.
const REBUILT_BYTES: i64 = 256 << 20;
/// How often a reader of the write-ahead log is waited for, and for how long each time.
const READER_WAITS: (usize, Duration) = (60, Duration::from_millis(50));

pub struct Forgotten {
    /// The copies from before an upgrade that held the call, and were deleted for that.
    pub copies: Vec<std::path::PathBuf>,
}

impl Store {
    /// Returns `None` if there is no such call. Forgetting one again finishes what was interrupted.
    pub async fn forget(&self, call: i64, by: Option<String>) -> Result<Option<Forgotten>> {
        let end = self.catch_up(Depth::Index).await?;
        // The log has no index, so most of it is searched beside the writer.
        let mut events = self.read(move |connection| events_of(connection, call, call, end)).await?;
        if events.first() != Some(&call) {
            return Ok(None);
        }
        let erasing = self.change(move |connection, log| {
            // On the disk at once, so that not even a power failure brings the call back.
            connection.execute_batch("PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")?;
            let erased = log.commit(connection, |connection, log| {
                events.extend(events_of(connection, call, end + 1, log.seq)?);
                erase(connection, log, call, &events, by)
            });
            connection.execute_batch("PRAGMA secure_delete = FAST; PRAGMA synchronous = NORMAL")?;
            erased
        });
        erasing.await?;
        let copies = schema::delete_backups_holding(&self.path, call)?;
        self.scrub().await?;
        Ok(Some(Forgotten { copies }))
    }

    /// Forgets what was recorded of calls after they were forgotten, such as the result of one that was still running.
    /// Returns whether there was any.
    pub async fn forget_late_results(&self) -> Result<bool> {
        let late = self.write(|connection, _| {
            let mut query = connection.prepare_cached(
                "SELECT call FROM forgotten CROSS JOIN calls ON id = call WHERE ended > voucher OR answer > voucher",
            )?;
            Ok(query.query_map([], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()?)
        });
        let late = late.await?;
        for &call in &late {
            self.forget(call, None).await?;
        }
        Ok(!late.is_empty())
    }

    /// Takes older copies of what was erased out of the file and its write-ahead log.
    async fn scrub(&self) -> Result<()> {
        let swept = self.change(|connection, _| sweep(connection, REBUILT_BYTES)).await;
        for _ in 0..READER_WAITS.0 {
            if self.empty_log().await? {
                return swept;
            }
            tokio::time::sleep(READER_WAITS.1).await;
        }
        Err(Error::StillRead)
    }

    /// Moves the write-ahead log into the database, over the pages that it replaces. Returns false if a reader is in
    /// the way. After [`Error::StillRead`], a forgetting is finished once this returns true.
    pub async fn empty_log(&self) -> Result<bool> {
        self.change(|connection, _| wal::checkpoint(connection, "TRUNCATE").map(|hindered| !hindered)).await
    }
}

/// The events from `first` to `last` that are the call or about it.
fn events_of(connection: &Connection, call: i64, first: i64, last: i64) -> Result<Vec<i64>> {
    let mut query = connection
        .prepare("SELECT seq, record FROM events WHERE seq BETWEEN ? AND ? AND (seq = ? OR instr(record, ?))")?;
    let mut rows = query.query(params![first, last, call, format!("\"call\":{call},")])?;
    let mut events = Vec::new();
    while let Some(row) = rows.next()? {
        let seq = row.get(0)?;
        if record_in(row, 1).and_then(|record| record.call(seq)) == Some(call) {
            events.push(seq);
        }
    }
    Ok(events)
}

fn erase(connection: &Connection, log: &mut Log, call: i64, events: &[i64], by: Option<String>) -> Result<()> {
    let payloads = verify::newest_pruning(connection)?.payloads;
    let (mut gaps, mut stand_ins) = (Gaps::new(connection), Vec::new());
    for &seq in events {
        let before = gaps.end_at(seq - 1)?;
        let query = "SELECT seq, time, record, digest, chain, payload FROM events WHERE seq = ?";
        let mut query = connection.prepare_cached(query)?;
        let mut rows = query.query([seq])?;
        let Some(row) = rows.next()? else { continue };
        let (stored, Some(mut record)) = (Stored::of(row)?, record_in(row, 2)) else { continue };
        if leave_out_text(&mut record) {
            index::rename(connection, call, URI)?;
        }
        let (record, digest) = (serde_json::to_string(&record)?, digest(b""));
        // Vouching for a record that was altered would hide that from `verify`.
        if stored.fault(connection, before, payloads)?.is_none() {
            let hash = hex(before.next(stored.time, record.as_bytes(), &digest).chain);
            stand_ins.push(StandIn { seq, hash, link: hex(row.get(4)?) });
        } else if record.as_bytes() == stored.record && stored.digest == digest {
            // Only its payload was altered, and without that it would pass.
            drop(rows);
            connection.execute("UPDATE events SET payload = ? WHERE seq = ?", params![URI, seq])?;
            continue;
        }
        drop(rows);
        let rewrite = "UPDATE events SET record = ?, digest = ?, payload = NULL WHERE seq = ?";
        connection.execute(rewrite, params![record, digest, seq])?;
    }
    let record = Record::Forgetting(Forgetting { call, by, stand_ins });
    let voucher = log.append(connection, crate::now(), &Event { record, payload: None })?;
    connection.execute("INSERT OR REPLACE INTO forgotten VALUES (?, ?)", [call, voucher])?;
    session_totals::remove_hosts(connection, call)?;
    search::outdate(connection, call, call)?;
    while search::mend(connection)?.is_some_and(|before| before < call) {}
    Ok(())
}

/// Takes out what can quote the arguments. Returns whether that changed the name of the call's tool.
fn leave_out_text(record: &mut Record) -> bool {
    match record {
        Record::Call(call) => {
            call.ruling.message = None;
            call.hosts.clear();
            return call.method.starts_with("resources/") && std::mem::replace(&mut call.tool, URI.into()) != URI;
        }
        Record::Answer { ruling, .. } => ruling.message = None,
        Record::Remark { what, .. } => what.clear(),
        _ => {}
    }
    false
}

/// Pages that were freed earlier may hold the text, and so may the unused room in pages that it was moved out of.
fn sweep(connection: &Connection, rebuilt_bytes: i64) -> Result<()> {
    let bytes = pragma(connection, "page_count")? * pragma(connection, "page_size")?;
    if bytes <= rebuilt_bytes {
        return Ok(connection.execute_batch("VACUUM")?);
    }
    // It gives back one page a row.
    connection.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.collect::<Result<(), _>>()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_too_large_to_rebuild_loses_its_free_pages() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let connection = schema::open(&path, schema::STEPS).unwrap();
        connection.execute("INSERT INTO settings VALUES ('long', ?)", ["merger ".repeat(9000)]).unwrap();
        connection.execute("DELETE FROM settings", []).unwrap();
        let holds = || {
            assert!(!wal::checkpoint(&connection, "TRUNCATE").unwrap());
            String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains("merger")
        };
        assert!(holds());
        sweep(&connection, 0).unwrap();
        assert!(!holds());
    }
}
