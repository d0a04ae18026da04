//! The gateway itself: its state, its settings and its events.

pub use toolbooth_core::{Event, Topic};

pub use toolbooth_core::Pause;

use crate::{methods, types};

methods! {
    "status": GetStatus => Status,
    "stop": Stop => (),
    "pause": SetPaused => (),
    "pauses.end": EndPauses => (),
    "connections.list": ListConnections => Vec<Connection>,
    "subscribe": Subscribe => (),
    "settings.list": ListSettings => Vec<Setting>,
    "settings.set": SetSetting => (),
}

types! {
    pub struct GetStatus {}

    pub struct Stop {}

    #[ts(optional_fields)]
    pub struct SetPaused {
        pub paused: bool,
        /// Absent is the pause of everything. Ending that leaves the narrower ones.
        pub only: Option<Pause>,
    }

    /// Ends the pause of everything, and each narrower one.
    pub struct EndPauses {}

    pub struct ListConnections {}

    pub struct Connection {
        pub id: String,
        pub server: String,
        pub client: String,
        pub project: Option<String>,
        pub paused: bool,
    }

    /// Starts the flow of events on this connection.
    pub struct Subscribe {}

    pub struct ListSettings {}

    pub struct SetSetting {
        pub key: String,
        /// Absent puts the default back.
        pub value: Option<String>,
    }

    pub struct Status {
        pub pid: u32,
        pub version: String,
        pub home: String,
        /// Everything is paused.
        pub paused: bool,
        /// The narrower pauses.
        pub pauses: Vec<Pause>,
        pub away: bool,
        /// The user is back, and has not dismissed the digest.
        pub digest: bool,
        pub locked: bool,
        /// The user has turned the lock on, or chosen to leave it off.
        pub lock_chosen: bool,
        /// Commands that wait for the user to confirm them.
        pub lock_requests: usize,
        /// Edits of policies that the lock holds for the user.
        pub held_changes: usize,
        pub servers: usize,
        /// The policies in observe mode, by name. Their calls run whatever their rules say.
        pub observing: Vec<String>,
        pub connections: usize,
        /// Questions that a call waits for.
        pub waiting: usize,
        /// The proxy URL's port, unless it could not be opened.
        pub port: Option<u16>,
        /// Where secrets are kept, in words.
        pub secrets: String,
        /// Absent unless the history is sent to a collector.
        pub telemetry: Option<Telemetry>,
        pub warnings: Vec<Warning>,
    }

    pub struct Telemetry {
        /// Without its secrets.
        pub endpoint: String,
        /// Their names.
        pub headers: Vec<String>,
        pub with_arguments: bool,
        /// How many calls the collector does not have yet. Those that still wait or run are among them.
        pub unsent: u64,
        /// When the oldest of them was made.
        pub since: Option<i64>,
        /// How many it will never have.
        pub lost: u64,
        /// Those three, in words.
        pub progress: String,
        /// Why the last try failed.
        pub fault: Option<String>,
    }

    /// Something that the user should mend, with its cause and the fix.
    pub struct Warning {
        /// The server or policy that it is about, by name.
        pub subject: Option<String>,
        pub message: String,
    }

    pub struct Setting {
        pub key: String,
        pub value: SettingValue,
        pub default: SettingValue,
        /// The user has set it.
        pub chosen: bool,
        /// What holds in place of `value` for as long as it is not set, in words.
        pub automatic: Option<String>,
        pub description: String,
    }

    #[serde(untagged)]
    pub enum SettingValue {
        Number(u64),
        Word(String),
    }
}

impl std::fmt::Display for SettingValue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Word(word) => word.fmt(formatter),
        }
    }
}
