//! The gateway itself: its state, its settings and its events.

use crate::{methods, types};

methods! {
    "status": GetStatus => Status,
    "stop": Stop => (),
    "pause": SetPaused => (),
    "subscribe": Subscribe => (),
    "settings.list": ListSettings => Vec<Setting>,
    "settings.set": SetSetting => (),
}

types! {
    pub struct GetStatus {}

    pub struct Stop {}

    pub struct SetPaused {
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
        pub paused: bool,
        pub servers: usize,
        pub connections: usize,
        /// Calls that wait for the user's answer.
        pub waiting: usize,
        /// The proxy URL's port, unless it could not be opened.
        pub port: Option<u16>,
        /// Where secrets are kept, in words.
        pub secrets: String,
        pub warnings: Vec<Warning>,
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
        pub description: String,
    }

    #[serde(untagged)]
    pub enum SettingValue {
        Number(u64),
        Word(String),
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Event {
        /// What was fetched about the topic is stale. Changes in quick succession share one event.
        Changed { topic: Topic },
        /// Worth a system notification.
        Notice { title: String, body: String },
    }

    #[derive(Copy, Eq, Hash)]
    #[serde(rename_all = "snake_case")]
    pub enum Topic {
        Status,
        /// Servers, their tools, their grants and their policies.
        Servers,
        Approvals,
        History,
        Clients,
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

impl Topic {
    pub const ALL: [Self; 5] = [Self::Status, Self::Servers, Self::Approvals, Self::History, Self::Clients];
}
