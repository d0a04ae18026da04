//! What the store is asked about sessions, and what it answers. A session is one run of an agent.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One page, the one with the newest call first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct ListSessions {
    /// At most 1,000, and 100 if absent.
    pub limit: Option<u32>,
    /// The `last_call` of the previous page's last session.
    pub before: Option<i64>,
    pub client: Option<String>,
    pub project: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Session {
    /// 16 hexadecimal digits.
    pub id: String,
    pub client: String,
    /// Where it began.
    pub project: Option<String>,
    /// When its first call was made.
    pub started: i64,
    /// When its last call was made.
    pub latest: i64,
    pub last_call: i64,
    /// How many the history lists.
    pub calls: u64,
    /// How many of them did not run, without those that wait.
    pub stopped: u64,
    /// How many of them wait for the user.
    pub waiting: u64,
    /// How many more it made, which retention has removed.
    pub pruned: u64,
    /// The busiest first.
    pub servers: Vec<SessionServer>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SessionServer {
    pub server: String,
    /// Only a hook saw its calls. `server` is then the client's name for it, which may be empty.
    pub unprotected: bool,
    pub calls: u64,
    pub stopped: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SessionDetail {
    pub session: Session,
    /// The most reached first; at most 500.
    pub hosts: Vec<SessionHost>,
}

/// A host that calls named. What a program reaches by itself is not seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SessionHost {
    pub host: String,
    /// How many of those calls ran.
    pub reached: u64,
    pub stopped: u64,
    pub last_call: i64,
}
