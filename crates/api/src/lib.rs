//! The control interface: every method and event that the app and the command line use, and their client.
//!
//! A method is a struct of parameters that names its reply. How methods are served is the gateway's business.
//! Times are Unix milliseconds. Arguments and results travel as JSON text, so that their numbers stay exact.

pub mod access;
mod approvals;
pub mod autostart;
mod client;
mod clients;
mod doctor;
mod gateway;
mod grants;
mod history;
mod home;
mod lock;
mod login;
mod policies;
mod preview;
mod protections;
mod record;
mod servers;
mod sessions;
pub mod start;
mod tools;
mod typescript;
pub mod wire;

pub use approvals::*;
pub use client::{Client, Events};
pub use clients::*;
pub use doctor::*;
pub use gateway::*;
pub use grants::*;
pub use history::*;
pub use home::Home;
pub use lock::*;
pub use login::*;
pub use policies::*;
pub use preview::*;
pub use protections::*;
pub use record::*;
pub use servers::*;
pub use sessions::*;
pub use tools::*;
pub use typescript::typescript;

use serde::{Serialize, de::DeserializeOwned};

/// What the system knows the app by, as in `src-tauri/tauri.conf.json`.
pub const APP_ID: &str = "app.toolbooth.desktop";

pub trait Method: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;
}

/// Gives each type in it what crossing the socket takes.
macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        $item
    )*};
}
pub(crate) use types;

/// Declares a subject's methods once, for Rust and for TypeScript.
macro_rules! methods {
    ($($name:literal: $method:ty => $reply:ty,)*) => {
        $(impl crate::Method for $method {
            const NAME: &'static str = $name;
            type Reply = $reply;
        })*

        pub(crate) fn declare(bindings: &mut crate::typescript::Bindings) {
            $(bindings.method::<$method, $reply>($name);)*
        }
    };
}
pub(crate) use methods;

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
