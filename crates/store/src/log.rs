//! The append-only log. Each event's hash covers the one before it, its own record and its payload's digest.

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use toolbooth_api::{Decision, Outcome, Verified};
use toolbooth_policy::Charge;

use crate::Result;

pub struct Event {
    pub record: Record,
    /// Arguments or a result, without secrets.
    pub payload: Option<String>,
}

/// This is a stored format: a new field needs a default.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// A call that waits for the user is `unanswered` until an `Answer` says otherwise.
    Call(Box<CallRecord>),
    Answer {
        call: i64,
        ruling: Ruling,
        /// The program that gave it.
        by: Option<String>,
    },
    /// A later outcome of the same call replaces an earlier one.
    Outcome {
        call: i64,
        outcome: Outcome,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        refunds: Vec<Charge>,
    },
    Revision {
        policy: String,
        number: i64,
        source: String,
        /// Of the revision's content.
        hash: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallRecord {
    pub server_id: String,
    pub server: String,
    pub client: String,
    pub project: Option<String>,
    pub connection: String,
    pub method: String,
    pub tool: String,
    /// Long values in the arguments were shortened.
    #[serde(default, skip_serializing_if = "is_false")]
    pub cut: bool,
    pub ruling: Ruling,
}

/// What the checkpoint made of a call.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ruling {
    pub decision: Decision,
    #[serde(default, skip_serializing_if = "is_false")]
    pub observed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub revision: i64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub charges: Vec<Charge>,
}

impl Ruling {
    pub fn forwards(&self) -> bool {
        self.observed || matches!(self.decision, Decision::Allowed | Decision::Approved)
    }
}

fn is_false(value: &bool) -> bool {
    !value
}

/// The end of the log.
#[derive(Clone, Copy, Default)]
pub struct Log {
    pub seq: i64,
    chain: [u8; 32],
}

impl Log {
    pub fn open(connection: &Connection) -> Result<Self> {
        let last = "SELECT seq, chain FROM events ORDER BY seq DESC LIMIT 1";
        let log = connection.query_row(last, [], |row| Ok(Self { seq: row.get(0)?, chain: row.get(1)? })).optional()?;
        let log = log.unwrap_or_default();
        // Were the end of the log cut off, its numbers must stay missing, not be given out again.
        Ok(Self { seq: log.seq.max(crate::index::indexed(connection)?), ..log })
    }

    /// Runs `change` in a transaction. The end of the log moves only if that is committed.
    pub fn commit<T>(
        &mut self,
        connection: &mut Connection,
        change: impl FnOnce(&Connection, &mut Self) -> Result<T>,
    ) -> Result<T> {
        let (transaction, mut moved) = (connection.transaction()?, *self);
        let value = change(&transaction, &mut moved)?;
        transaction.commit()?;
        *self = moved;
        Ok(value)
    }

    pub fn append(&mut self, connection: &Connection, event: &Event) -> Result<i64> {
        let (time, record) = (crate::now(), serde_json::to_string(&event.record)?);
        let digest = digest(event.payload.as_deref().unwrap_or_default().as_bytes());
        let next = self.next(time, record.as_bytes(), &digest);
        connection
            .prepare_cached("INSERT INTO events (seq, time, record, digest, chain, payload) VALUES (?, ?, ?, ?, ?, ?)")?
            .execute(params![next.seq, time, record, digest, next.chain, event.payload])?;
        *self = next;
        Ok(next.seq)
    }

    fn next(&self, time: i64, record: &[u8], digest: &[u8]) -> Self {
        let (seq, mut hasher) = (self.seq + 1, blake3::Hasher::new());
        hasher.update(&self.chain).update(&seq.to_be_bytes()).update(&time.to_be_bytes()).update(digest).update(record);
        Self { seq, chain: hasher.finalize().into() }
    }
}

fn digest(payload: &[u8]) -> [u8; 32] {
    blake3::hash(payload).into()
}

pub fn verify(connection: &Connection) -> Result<Verified> {
    let mut query = connection.prepare("SELECT seq, time, record, digest, chain, payload FROM events ORDER BY seq")?;
    let (mut rows, mut log, mut fault) = (query.query([])?, Log::default(), None);
    while fault.is_none()
        && let Some(row) = rows.next()?
    {
        let bytes = |column| row.get_ref(column).map(|value| value.as_bytes().unwrap_or_default());
        let next = log.next(row.get(1)?, bytes(2)?, bytes(3)?);
        if row.get::<_, i64>(0)? != next.seq {
            fault = Some(format!("Record {} is missing.", next.seq));
        } else if bytes(4)? != next.chain {
            fault = Some(format!("Record {} was altered.", next.seq));
        } else if digest(bytes(5)?) != bytes(3)? {
            fault = Some(format!("The arguments or result in record {} were altered.", next.seq));
        } else {
            log = next;
        }
    }
    if fault.is_none() && log.seq < crate::index::indexed(connection)? {
        fault = Some(format!("Record {} and all after it are missing.", log.seq + 1));
    }
    Ok(Verified { events: log.seq as u64, head: blake3::Hash::from(log.chain).to_string(), fault })
}
