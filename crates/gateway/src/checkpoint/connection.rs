//! One client's connection to one server, as the checkpoint knows it.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use tokio::sync::{OnceCell, mpsc, oneshot, watch};
use toolbooth_catalogue::{Active, Listing, Server, Shown, Tool, Tools};
use toolbooth_core::lock;
use toolbooth_mcp::checkpoint::{CallId, Ended, Ending, Ruling, Ticket, Verdict};
use toolbooth_policy::{Charge, Owners};

use super::paths::project_of;
use crate::Gateway;
use crate::guards::Trace;

pub struct Caller {
    pub server: Arc<Server>,
    pub client: String,
    /// The connection's id.
    pub connection: String,
    pub directory: Option<PathBuf>,
    /// The protocol has no sessions, so the grant stands in for one.
    pub stateless: bool,
}

pub struct Connection {
    pub gateway: Arc<Gateway>,
    caller: Caller,
    grant: String,
    rulings: mpsc::UnboundedSender<Ruling>,
    /// What `${project}` stands for.
    project: Mutex<Arc<[PathBuf]>>,
    /// What its own process of the server has listed, which may differ from another's.
    listing: Arc<Listing>,
    told: Mutex<Told>,
    /// What that process gives as its version.
    pub(super) version: Mutex<Option<String>>,
    /// Dropping one withdraws that question.
    pub(super) held: Mutex<HashMap<Ticket, oneshot::Sender<()>>>,
    /// Forwarded calls without an outcome, each with what it was charged and what the guards keep of it.
    pub(super) running: Mutex<HashMap<CallId, Running>>,
    /// The number of the last `Sync` that the relay has answered.
    pub(super) synced: watch::Sender<u64>,
    syncs: AtomicU64,
    closed: AtomicBool,
}

#[derive(Default)]
pub(super) struct Running {
    pub charges: Vec<Charge>,
    pub trace: Option<Trace>,
}

#[derive(Default)]
struct Told {
    /// The list was read from its first page on.
    from_start: bool,
    /// What the client was not shown.
    hidden: Option<Shown>,
}

impl Deref for Connection {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

/// Whose counters a grant's are. Revoking a grant and adding it again resets nothing.
pub fn grant_owner(server_id: &str, client: &str) -> String {
    format!("{server_id}/{client}")
}

impl Connection {
    pub(super) fn new(gateway: Arc<Gateway>, caller: Caller, rulings: mpsc::UnboundedSender<Ruling>) -> Self {
        Self {
            grant: grant_owner(&caller.server.id, &caller.client),
            project: Mutex::new(project_of(caller.directory.clone()).into()),
            listing: caller.server.begin_listing(),
            told: Mutex::default(),
            version: Mutex::default(),
            held: Mutex::default(),
            running: Mutex::default(),
            synced: watch::Sender::new(0),
            syncs: AtomicU64::new(0),
            closed: AtomicBool::new(false),
            gateway,
            caller,
            rulings,
        }
    }

    pub(super) fn rule(&self, ticket: Ticket, verdict: Verdict) {
        let _ = self.rulings.send(Ruling::On(ticket, verdict));
    }

    pub fn policy(&self) -> Option<Arc<Active>> {
        self.gateway.catalogue.registry().policy_for(&self.server, &self.client)
    }

    pub fn owners<'a>(&'a self, policy: &'a Active) -> Owners<'a> {
        let session = if self.stateless { &self.grant } else { &self.connection };
        Owners { session, grant: &self.grant, policy: &policy.row.id, server: &self.server.id }
    }

    pub fn project(&self) -> Arc<[PathBuf]> {
        lock(&self.project).clone()
    }

    /// The folder to show for it.
    pub fn project_name(&self) -> Option<String> {
        self.project().first().or(self.directory.as_ref()).map(|folder| folder.display().to_string())
    }

    pub(super) fn set_roots(&self, uris: &[String]) {
        if project_of(self.directory.clone()).is_empty() {
            let folders = uris.iter().filter_map(|uri| url::Url::parse(uri).ok()?.to_file_path().ok());
            *lock(&self.project) = project_of(folders).into();
        }
    }

    pub(super) fn tool(&self, name: &str) -> Option<Arc<Tool>> {
        let own = self.listing.tools().get(name).cloned();
        own.or_else(|| self.server.tools().get(name).cloned())
    }

    /// Returns the page's tools, and the whole list once that is complete.
    pub(super) fn add_page(&self, first: bool, last: bool, page: &str) -> (Vec<Arc<Tool>>, Option<Arc<Tools>>) {
        lock(&self.told).from_start |= first;
        let page = self.listing.add_page(first, page, &self.server.tools());
        (page, (last && lock(&self.told).from_start).then(|| self.listed()))
    }

    pub fn listed(&self) -> Arc<Tools> {
        self.listing.tools()
    }

    /// Which of these the client must not be shown, or not as they are.
    pub(super) fn shown<'a>(&self, tools: impl Iterator<Item = &'a Arc<Tool>>) -> Shown {
        self.server.shown(self.policy().as_ref().map(|active| &*active.policy), tools)
    }

    /// Returns whether that differs from before.
    pub(super) fn remember_hidden(&self) -> bool {
        let listed = Some(self.listed()).filter(|tools| tools.iter().len() > 0);
        // A connector that has outlived a gateway listed its tools to the old one.
        let hidden = self.shown(listed.unwrap_or_else(|| self.server.tools()).iter());
        lock(&self.told).hidden.replace(hidden.clone()).is_some_and(|before| before != hidden)
    }

    /// Completes once every outcome that its client has seen is here. Nothing, if none can be on its way.
    pub(super) fn sync(&self) -> Option<impl Future<Output = ()> + use<>> {
        if lock(&self.running).is_empty() {
            return None;
        }
        let (number, mut synced) = (self.syncs.fetch_add(1, SeqCst) + 1, self.synced.subscribe());
        self.rulings.send(Ruling::Sync(number)).ok()?;
        Some(async move { _ = synced.wait_for(|&answered| answered >= number).await })
    }

    /// Tells the client, if its list of tools is no longer what it was shown.
    pub fn announce_tool_changes(&self) {
        if self.remember_hidden() {
            let _ = self.rulings.send(Ruling::ToolsChanged);
        }
    }

    /// Has the relay end the connection.
    pub fn end(&self, cause: String) {
        let _ = self.rulings.send(Ruling::Close(cause));
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    /// Withdraws its questions, and admits that nobody will learn how its running calls end.
    pub(super) fn close(&self) {
        self.closed.store(true, SeqCst);
        lock(&self.held).clear();
        self.server.end_listing(&self.listing);
        // A connection outlives a gateway that stops.
        if !*self.gateway.stopping.borrow() {
            self.gateway.end_passes_of(&self.connection);
            self.gateway.pauses.end_with(&self.connection);
        }
        let running: Vec<_> = lock(&self.running).keys().copied().collect();
        for call in running {
            self.record_outcome(Ended { call, ending: Ending::Unknown, ran: true, result: String::new() });
        }
        self.gateway.guards.forget(&self.connection);
    }
}

#[derive(Default)]
pub struct Connections {
    open: Mutex<Vec<Arc<Connection>>>,
    /// Set once the secrets in the clients' files have been read for the first of them.
    pub(super) entries_read: OnceCell<()>,
}

impl Connections {
    pub(super) fn add(&self, connection: &Arc<Connection>) {
        connection.remember_hidden();
        lock(&self.open).push(connection.clone());
    }

    pub(super) fn remove(&self, connection: &Arc<Connection>) {
        lock(&self.open).retain(|other| !Arc::ptr_eq(other, connection));
    }

    pub fn all(&self) -> Vec<Arc<Connection>> {
        lock(&self.open).clone()
    }
}
