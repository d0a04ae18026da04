//! What is known of one statement.

use std::ops::Range;

use serde::Serialize;

/// The mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SqlKind {
    Read,
    /// Changes only the connection, such as `BEGIN` or `SET`.
    Session,
    Write,
    Schema,
    /// Its effect cannot be told from its text.
    Unknown,
    /// Drops, truncates, or updates or deletes every row.
    Wipe,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Statement {
    pub kind: SqlKind,
    pub text: String,
    /// What it does, in words that go on from "This".
    pub deed: String,
    /// Its bytes in the SQL.
    pub range: Range<usize>,
}

/// A kind, and the deed in words.
pub type Verdict = (SqlKind, String);
