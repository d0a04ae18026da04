//! The words for a call and for what became of it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A call's place in the history.
pub type CallId = i64;

/// What a request asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Tool,
    Resource,
    Prompt,
    Sampling,
    /// A method that we have never heard of.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allowed,
    Denied,
    Limited,
    Approved,
    Rejected,
    Unanswered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Error,
    Cancelled,
    Unknown,
}
