//! How a method fails.

use crate::{HeldChange, types};

types! {
    /// What went wrong, with the fix. Programs branch on `code`; people read `message`.
    #[derive(thiserror::Error)]
    #[error("{message}")]
    pub struct Error {
        pub code: ErrorCode,
        pub message: String,
        /// With `locked`: the change of a policy that was refused.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub change: Option<Box<HeldChange>>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ErrorCode {
        /// The gateway cannot be reached.
        Down,
        NotFound,
        Invalid,
        /// The name is taken, or the edit was based on an outdated revision.
        Conflict,
        /// The policy is YAML, and must be converted before it can be edited.
        NeedsConversion,
        /// The server to be added does not start or answer. It can still be added unchecked.
        Unreachable,
        /// The lock is on, and the user has not confirmed the request in the desktop app.
        Locked,
        /// Also stands for codes that a newer gateway adds.
        #[serde(other)]
        Failed,
    }
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), change: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn failed(message: impl std::fmt::Display) -> Self {
        Self::new(ErrorCode::Failed, message.to_string())
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
