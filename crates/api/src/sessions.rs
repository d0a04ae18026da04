//! The runs of agents.

pub use toolbooth_core::sessions::*;

use crate::{methods, types};

methods! {
    "sessions.list": ListSessions => Vec<Session>,
    "sessions.get": GetSession => SessionDetail,
}

types! {
    pub struct GetSession {
        /// Its id, the start of that, or the id that its client gave it.
        pub id: String,
    }
}
