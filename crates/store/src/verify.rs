//! Walks the hash chain, and crosses a gap only where a later record of the chain vouches for it.

use rusqlite::{Connection, OptionalExtension};
use toolbooth_api::Verified;

use crate::log::{Gap, Log, Pruning, Record, digest, hex, record_in};
use crate::{Result, index};

pub fn verify(connection: &Connection) -> Result<Verified> {
    let (indexed, payloads) = (index::indexed(connection)?, newest_pruning(connection)?.payloads);
    let mut query = connection.prepare(
        "SELECT seq, events.time, record, digest, chain, payload, id IS NOT NULL
         FROM events LEFT JOIN calls ON id = seq ORDER BY seq",
    )?;
    let (mut rows, mut gaps) = (query.query([])?, Gaps::new(connection));
    let (mut log, mut events, mut fault) = (Log::default(), 0, None);
    while fault.is_none()
        && let Some(row) = rows.next()?
    {
        let (seq, listed): (i64, bool) = (row.get(0)?, row.get(6)?);
        while seq > log.seq + 1
            && let Some(across) = gaps.cross(log)?.filter(|across| across.seq < seq)
        {
            log = across;
        }
        let bytes = |column| row.get_ref(column).map(|value| value.as_bytes().ok());
        let (record, stored_digest) = (bytes(2)?.unwrap_or_default(), bytes(3)?.unwrap_or_default());
        let (next, payload) = (log.next(row.get(1)?, record, stored_digest), bytes(5)?);
        if seq != next.seq {
            fault = Some(format!("Record {} is missing.", next.seq));
        } else if bytes(4)? != Some(&next.chain) {
            fault = Some(format!("Record {seq} was altered."));
        } else if (payload.is_some() || seq > payloads) && digest(payload.unwrap_or_default()) != stored_digest {
            fault = Some(format!("The arguments or result in record {seq} were altered."));
        } else if !listed && seq <= indexed && matches!(record_in(row, 2), Some(Record::Call(_))) {
            fault = Some(format!("Record {seq} was taken off the list of calls."));
        } else {
            (log, events) = (next, events + 1);
        }
    }
    if fault.is_none() && log.seq < indexed {
        fault = Some(format!("Record {} and all after it are missing.", log.seq + 1));
    }
    Ok(Verified { events, head: hex(log.chain), fault })
}

pub fn newest_pruning(connection: &Connection) -> Result<Pruning> {
    pruning(connection, connection.query_row("SELECT pruning FROM progress", [], |row| row.get(0))?)
}

/// One that is missing or cannot be read vouches for nothing.
fn pruning(connection: &Connection, seq: i64) -> Result<Pruning> {
    let mut query = connection.prepare_cached("SELECT record FROM events WHERE seq = ?")?;
    Ok(match query.query_row([seq], |row| Ok(record_in(row, 0))).optional()? {
        Some(Some(Record::Pruning(pruning))) => pruning,
        _ => Pruning::default(),
    })
}

/// The table `gaps` only says where to look. What counts is the voucher, which the walk reaches later.
pub struct Gaps<'a> {
    connection: &'a Connection,
    /// The one that was read last, since neighbours share it.
    voucher: (i64, Pruning),
}

impl<'a> Gaps<'a> {
    pub fn new(connection: &'a Connection) -> Self {
        Self { connection, voucher: Default::default() }
    }

    /// The gap that this event was pruned in.
    pub fn around(&mut self, seq: i64) -> Result<Option<&Gap>> {
        let nearest = "SELECT voucher FROM gaps WHERE first <= ? ORDER BY first DESC LIMIT 1";
        let voucher = self.connection.prepare_cached(nearest)?.query_row([seq], |row| row.get(0)).optional()?;
        let Some(voucher) = voucher else { return Ok(None) };
        if self.voucher.0 != voucher {
            self.voucher = (voucher, pruning(self.connection, voucher)?);
        }
        Ok(self.voucher.1.gaps.iter().find(|gap| (gap.first..=gap.last).contains(&seq)))
    }

    /// The log's end beyond the gap that starts right after it.
    fn cross(&mut self, log: Log) -> Result<Option<Log>> {
        let gap = self.around(log.seq + 1)?.filter(|gap| gap.first == log.seq + 1 && gap.before == hex(log.chain));
        Ok(gap.and_then(|gap| Some(Log { seq: gap.last, chain: blake3::Hash::from_hex(&gap.after).ok()?.into() })))
    }
}
