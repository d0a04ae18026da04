//! Walks the hash chain, and crosses a gap or a rewritten event only where a later record of the chain vouches for it.

use rusqlite::{Connection, OptionalExtension, Row};
use toolbooth_core::history::Verified;

use crate::log::{Gap, Log, Pruning, Record, StandIn, digest, hex, record_in};
use crate::{Result, log};

pub fn verify(connection: &Connection) -> Result<Verified> {
    let (indexed, payloads) = (log::indexed(connection)?, newest_pruning(connection)?.payloads);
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
        let stored = Stored::of(row)?;
        fault = stored.fault(connection, log, payloads)?;
        if fault.is_none() && !listed && seq <= indexed && matches!(record_in(row, 2), Some(Record::Call(_))) {
            fault = Some(format!("Record {seq} was taken off the list of calls."));
        }
        if fault.is_none() {
            (log, events) = (Log { seq, chain: row.get(4)? }, events + 1);
        }
    }
    if fault.is_none() && log.seq < indexed {
        fault = Some(format!("Record {} and all after it are missing.", log.seq + 1));
    }
    Ok(Verified { events, head: hex(log.chain), fault })
}

/// A row of `events`, as bytes, since what was altered may no longer be text.
pub struct Stored<'a> {
    pub seq: i64,
    pub time: i64,
    pub record: &'a [u8],
    pub digest: &'a [u8],
    pub link: &'a [u8],
    payload: Option<&'a [u8]>,
}

impl<'a> Stored<'a> {
    pub fn of(row: &'a Row) -> Result<Self> {
        let bytes = |column| row.get_ref(column).map(|value| value.as_bytes().ok());
        let [record, digest, link] = [bytes(2)?, bytes(3)?, bytes(4)?].map(Option::unwrap_or_default);
        Ok(Self { seq: row.get(0)?, time: row.get(1)?, record, digest, link, payload: bytes(5)? })
    }

    /// Why it cannot follow `before`. Payloads have been pruned up to the event `payloads`.
    pub fn fault(&self, connection: &Connection, before: Log, payloads: i64) -> Result<Option<String>> {
        let (seq, next) = (self.seq, before.next(self.time, self.record, self.digest));
        let has_payload = self.payload.is_some() || seq > payloads;
        Ok(if seq != next.seq {
            Some(format!("Record {} is missing.", next.seq))
        } else if self.link != next.chain && !vouches(connection, self, next.chain)? {
            Some(format!("Record {seq} was altered."))
        } else if has_payload && digest(self.payload.unwrap_or_default()) != self.digest {
            Some(format!("The arguments or result in record {seq} were altered."))
        } else {
            None
        })
    }
}

/// Whether a forgetting vouches that this event, which now hashes to `hash`, stands for one that had this link.
fn vouches(connection: &Connection, event: &Stored, hash: [u8; 32]) -> Result<bool> {
    let record = serde_json::from_slice::<Record>(event.record).ok();
    let Some(call) = record.and_then(|record| record.call(event.seq)) else { return Ok(false) };
    let mut query = connection
        .prepare_cached("SELECT record FROM forgotten JOIN events ON seq = voucher WHERE call = ? AND voucher > ?")?;
    let voucher = query.query_row([call, event.seq], |row| Ok(record_in(row, 0))).optional()?.flatten();
    let (Some(Record::Forgetting(forgetting)), Ok(link)) = (voucher, event.link.try_into()) else { return Ok(false) };
    Ok(forgetting.stand_ins.contains(&StandIn { seq: event.seq, hash: hex(hash), link: hex(link) }))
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

    /// The log's end as it was at this event, which is still there or is the last of a gap.
    pub fn end_at(&mut self, seq: i64) -> Result<Log> {
        let mut query = self.connection.prepare_cached("SELECT lower(hex(chain)) FROM events WHERE seq = ?")?;
        let link: Option<String> = match query.query_row([seq], |row| row.get(0)).optional()? {
            Some(link) => Some(link),
            None => self.around(seq)?.map(|gap| gap.after.clone()),
        };
        let chain = link.and_then(|link| blake3::Hash::from_hex(link).ok()).map(Into::into);
        Ok(Log { seq, chain: chain.unwrap_or_default() })
    }

    /// The gap that this event was pruned in.
    fn around(&mut self, seq: i64) -> Result<Option<&Gap>> {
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
