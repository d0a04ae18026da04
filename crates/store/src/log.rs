//! The append-only log. Each event's hash covers the one before it, its own record and its payload's digest.

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};
use toolbooth_core::{Decision, Outcome, Redacted};
use toolbooth_policy::Charge;

use crate::Result;

pub struct Event {
    pub record: Record,
    /// Arguments or a result.
    pub payload: Option<Redacted>,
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
    /// Something worth keeping that is no call, such as a pass.
    Note {
        what: String,
        /// The program that did it.
        by: Option<String>,
    },
    /// A note that may quote a call, and is forgotten with it.
    Remark {
        call: i64,
        what: String,
        by: Option<String>,
    },
    Pruning(Pruning),
    Forgetting(Forgetting),
}

impl Record {
    /// The call whose text this record, with the number `seq`, can hold.
    pub(crate) fn call(&self, seq: i64) -> Option<i64> {
        match self {
            Self::Call(_) => Some(seq),
            Self::Answer { call, .. } | Self::Outcome { call, .. } | Self::Remark { call, .. } => Some(*call),
            Self::Revision { .. } | Self::Note { .. } | Self::Pruning(_) | Self::Forgetting(_) => None,
        }
    }
}

/// That a call's text was removed. It is in the chain, so nothing else of the call can change unnoticed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Forgetting {
    pub(crate) call: i64,
    /// The program that asked for it.
    pub(crate) by: Option<String>,
    pub(crate) stand_ins: Vec<StandIn>,
}

/// An event that was rewritten: what it hashes to now, and the link that it had and keeps, in hex.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct StandIn {
    pub seq: i64,
    pub hash: String,
    pub link: String,
}

/// What retention took out of the log. It is in the chain, so nothing else can go missing unnoticed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Pruning {
    /// Payloads may be absent up to this event.
    pub(crate) payloads: i64,
    pub(crate) gaps: Vec<Gap>,
}

/// Events that are gone, and the links on both sides of them, in hex.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gap {
    pub first: i64,
    pub last: i64,
    pub before: String,
    pub after: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallRecord {
    pub server_id: String,
    pub server: String,
    pub client: String,
    pub project: Option<String>,
    pub connection: String,
    /// Absent if its connection is a session by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The client's own name for a built-in tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_tool: Option<String>,
    /// For a call to an MCP server that is not protected: the client's name for it, which may be empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<String>,
    /// Those that it would reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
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

impl CallRecord {
    /// The id that users see.
    pub fn session_id(&self) -> String {
        crate::keys::session_id(self.session.as_deref().unwrap_or(&self.connection))
    }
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
    pub chain: [u8; 32],
}

impl Log {
    pub fn open(connection: &Connection) -> Result<Self> {
        let last = "SELECT seq, chain FROM events ORDER BY seq DESC LIMIT 1";
        let log = connection.query_row(last, [], |row| Ok(Self { seq: row.get(0)?, chain: row.get(1)? })).optional()?;
        let log = log.unwrap_or_default();
        // Were the end of the log cut off, its numbers must stay missing, not be given out again.
        Ok(Self { seq: log.seq.max(indexed(connection)?), ..log })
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

    /// Commits the events, each with its time, or else none of them.
    pub fn append_all<'a>(
        &mut self,
        connection: &Connection,
        mut events: impl Iterator<Item = (i64, &'a Event)>,
    ) -> Result<()> {
        // One insert is a transaction by itself.
        let transaction = (events.size_hint().1 != Some(1)).then(|| connection.unchecked_transaction()).transpose()?;
        let mut moved = *self;
        events.try_for_each(|(time, event)| moved.append(connection, time, event).map(drop))?;
        transaction.map(|transaction| transaction.commit()).transpose()?;
        *self = moved;
        Ok(())
    }

    pub fn append(&mut self, connection: &Connection, time: i64, event: &Event) -> Result<i64> {
        let mut record = Vec::with_capacity(512);
        serde_json::to_writer(&mut record, &event.record)?;
        let digest = digest(event.payload.as_deref().unwrap_or_default().as_bytes());
        let next = self.next(time, &record, &digest);
        connection
            .prepare_cached("INSERT INTO events (seq, time, record, digest, chain, payload) VALUES (?, ?, ?, ?, ?, ?)")?
            .execute(params![
                next.seq,
                time,
                ToSqlOutput::Borrowed(ValueRef::Text(&record)),
                digest,
                next.chain,
                event.payload.as_deref()
            ])?;
        *self = next;
        Ok(next.seq)
    }

    pub fn next(&self, time: i64, record: &[u8], digest: &[u8]) -> Self {
        let (seq, mut hasher) = (self.seq + 1, blake3::Hasher::new());
        hasher.update(&self.chain).update(&seq.to_be_bytes()).update(&time.to_be_bytes()).update(digest).update(record);
        Self { seq, chain: hasher.finalize().into() }
    }
}

/// The newest event that the tables which follow from the log have taken in.
pub fn indexed(connection: &Connection) -> Result<i64> {
    Ok(connection.prepare_cached("SELECT indexed FROM progress")?.query_row([], |row| row.get(0))?)
}

pub fn digest(payload: &[u8]) -> [u8; 32] {
    blake3::hash(payload).into()
}

pub fn hex(link: [u8; 32]) -> String {
    blake3::Hash::from(link).to_string()
}

/// The record in a column, unless it cannot be read. `verify` names such a record, and it must not stop the rest.
pub fn record_in(row: &Row, column: usize) -> Option<Record> {
    serde_json::from_slice(row.get_ref(column).ok()?.as_bytes().ok()?).ok()
}
