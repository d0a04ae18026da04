//! A registered server, with what the gateway has learned of it.

pub mod accepted;
mod change;
mod inherited;
pub mod instructions;
pub mod profile;

use std::collections::{HashMap, VecDeque};
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use toolbooth_api::LogLine;
use toolbooth_auth::RemoteServer;
use toolbooth_core::lock;
use toolbooth_store::{Launch, ServerRow, now};

pub use change::{Change, OF_INSTRUCTIONS, size_of_changes};
pub use inherited::{Inherited, add_new};

use crate::reserved::BUILTIN;
use crate::tools::{Listing, Tools};
use profile::Profile;

/// The log stays in memory: servers print secrets of kinds that no rule knows.
const LOG_LINES: usize = 500;
const LOG_LINE_LENGTH: usize = 2000;

pub const TOOLS_NOTE: &str = "tools";
pub const INFO_NOTE: &str = "info";
pub const INHERITED_NOTE: &str = "inherited";

pub struct Server {
    row: ServerRow,
    /// What its secrets are stored under. Each edit brings a new one.
    pub vault_key: String,
    /// What its first rules must be no looser than.
    pub inherited: Arc<Inherited>,
    pub(crate) profile: Arc<Profile>,
    /// Its last complete list.
    pub(crate) tools: Mutex<Arc<Tools>>,
    /// Its `serverInfo`, as JSON text.
    pub(crate) info: Mutex<Option<String>>,
    pub(crate) fault: Mutex<Option<String>>,
    log: Mutex<VecDeque<LogLine>>,
}

pub fn vault_key(server_id: &str, launch: &Launch) -> String {
    let (Launch::Local { edition, .. } | Launch::Remote { edition, .. }) = launch;
    edition.as_ref().map_or_else(|| server_id.into(), |edition| format!("{server_id}.{edition}"))
}

impl Deref for Server {
    type Target = ServerRow;

    fn deref(&self) -> &ServerRow {
        &self.row
    }
}

impl Server {
    pub fn new(row: ServerRow, notes: &HashMap<&str, &str>) -> Self {
        let mut tools = Tools::default();
        tools.add_page(notes.get(TOOLS_NOTE).unwrap_or(&"[]"), &Tools::default());
        let info = notes.get(INFO_NOTE).map(|&info| info.into());
        let inherited = notes.get(INHERITED_NOTE).and_then(|note| serde_json::from_str(note).ok());
        Self {
            vault_key: vault_key(&row.id, &row.launch),
            inherited: Arc::new(inherited.unwrap_or_default()),
            row,
            profile: Profile::new(notes).into(),
            tools: Mutex::new(tools.into()),
            info: Mutex::new(info),
            fault: Mutex::default(),
            log: Mutex::default(),
        }
    }

    pub fn tools(&self) -> Arc<Tools> {
        lock(&self.tools).clone()
    }

    pub(crate) fn with_tools(self, tools: Tools) -> Self {
        Self { tools: Mutex::new(tools.into()), ..self }
    }

    pub fn is_builtin(&self) -> bool {
        self.id == BUILTIN.id
    }

    /// The same server, reached in another way.
    pub fn with_launch(&self, launch: Launch) -> Self {
        Self {
            vault_key: vault_key(&self.id, &launch),
            inherited: self.inherited.clone(),
            row: ServerRow { launch, ..self.row.clone() },
            profile: self.profile.clone(),
            tools: Mutex::new(self.tools()),
            info: Mutex::new(self.info()),
            fault: Mutex::default(),
            log: Mutex::new(self.log().into()),
        }
    }

    pub fn is_disabled(&self) -> bool {
        self.profile.disabled.load(std::sync::atomic::Ordering::SeqCst)
    }

    /// Absent for a local server.
    pub fn remote(&self) -> Option<RemoteServer> {
        let Launch::Remote { url, .. } = &self.launch else { return None };
        let vault_key = self.vault_key.clone();
        Some(RemoteServer { id: self.id.clone(), name: self.name.clone(), url: url.clone(), vault_key })
    }

    /// An empty list for a process of the server. Until `end_listing`, a change in that list waits for review too.
    pub fn begin_listing(&self) -> Arc<Listing> {
        let listing = Arc::<Listing>::default();
        lock(&self.profile.listings).push(listing.clone());
        listing
    }

    pub fn end_listing(&self, listing: &Arc<Listing>) {
        lock(&self.profile.listings).retain(|other| !Arc::ptr_eq(other, listing));
    }

    /// Its last list, and that of each process of it that still runs.
    pub(crate) fn lists(&self) -> Vec<Arc<Tools>> {
        let running: Vec<_> = lock(&self.profile.listings).iter().map(|listing| listing.tools()).collect();
        [self.tools()].into_iter().chain(running).collect()
    }

    pub fn info(&self) -> Option<String> {
        lock(&self.info).clone()
    }

    pub fn fault(&self) -> Option<String> {
        lock(&self.fault).clone()
    }

    pub fn add_to_log(&self, text: &str) {
        let (time, mut log) = (now(), lock(&self.log));
        let newest: Vec<_> = text.lines().rev().take(LOG_LINES).collect();
        let excess = (log.len() + newest.len()).saturating_sub(LOG_LINES);
        log.drain(..excess);
        log.extend(
            newest
                .iter()
                .rev()
                .map(|line| LogLine { time, text: line[..line.floor_char_boundary(LOG_LINE_LENGTH)].into() }),
        );
    }

    /// Oldest first, and not yet redacted.
    pub fn log(&self) -> Vec<LogLine> {
        lock(&self.log).iter().cloned().collect()
    }
}
