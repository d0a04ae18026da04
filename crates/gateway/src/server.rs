//! A registered server, with what the gateway has learned of it.

use std::collections::{HashMap, VecDeque};
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use toolbooth_api::{LogLine, Topic};
use toolbooth_mcp::lock;
use toolbooth_store::{Launch, ServerRow, now};

use crate::registry::Inherited;
use crate::tools::Tools;
use crate::{Gateway, log, record};

/// The log stays in memory: servers print secrets of kinds that no rule knows.
const LOG_LINES: usize = 500;
const LOG_LINE_LENGTH: usize = 2000;

const TOOLS_NOTE: &str = "tools";
const INFO_NOTE: &str = "info";
pub const INHERITED_NOTE: &str = "inherited";

pub struct Server {
    row: ServerRow,
    /// What its secrets are stored under. Each edit brings a new one.
    pub vault_key: String,
    /// What its first rules must be no looser than.
    pub inherited: Arc<Inherited>,
    pub record: Arc<record::State>,
    /// Its last complete list.
    tools: Mutex<Arc<Tools>>,
    /// Its `serverInfo`, as JSON text.
    info: Mutex<Option<String>>,
    fault: Mutex<Option<String>>,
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
            record: record::State::new(notes).into(),
            tools: Mutex::new(tools.into()),
            info: Mutex::new(info),
            fault: Mutex::default(),
            log: Mutex::default(),
        }
    }

    pub fn tools(&self) -> Arc<Tools> {
        lock(&self.tools).clone()
    }

    /// The same server, reached in another way.
    pub fn with_launch(&self, launch: Launch) -> Self {
        Self {
            vault_key: vault_key(&self.id, &launch),
            inherited: self.inherited.clone(),
            row: ServerRow { launch, ..self.row.clone() },
            record: self.record.clone(),
            tools: Mutex::new(self.tools()),
            info: Mutex::new(self.info()),
            fault: Mutex::default(),
            log: Mutex::new(self.log().into()),
        }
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

impl Gateway {
    pub async fn set_tools(&self, server: &Server, tools: Arc<Tools>) {
        if *server.tools() != *tools {
            *lock(&server.tools) = tools.clone();
            self.put_note(server, TOOLS_NOTE, tools.to_json()).await;
        }
    }

    pub async fn set_info(&self, server: &Server, info: &str) {
        let old = lock(&server.info).replace(info.into());
        if old.as_deref() != Some(info) {
            self.put_note(server, INFO_NOTE, info.into()).await;
        }
    }

    pub fn set_fault(&self, server: &Server, fault: Option<&str>) {
        let fault = fault.map(|fault| self.redact(fault));
        if std::mem::replace(&mut *lock(&server.fault), fault.clone()) != fault {
            server.add_to_log(
                fault.as_deref().and_then(|fault| fault.lines().next()).unwrap_or("The server works again."),
            );
            self.events.changed(Topic::Servers);
        }
    }

    /// What cannot be saved is learned again from the server after a restart.
    async fn put_note(&self, server: &Server, subject: &'static str, content: String) {
        if let Err(error) = self.store.put_note(server.id.clone(), subject, self.redact(&content)).await {
            log::note(&format!("The {subject} of `{}` could not be saved. {error}", server.name));
        }
        self.events.changed(Topic::Servers);
    }
}
