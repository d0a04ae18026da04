//! The checkpoint: every call, from every transport, is decided, counted and recorded here before it may run.
//!
//! `attend` serves one relay. `judge` decides, `hold` waits for the user, and `record` is the one place that says
//! `Forward`, once the call is committed.

mod connection;
pub mod guards;
mod hold;
mod judge;
mod paths;
mod payload;
mod record;
mod ruling;
mod secrets;

use std::sync::Arc;

use toolbooth_api::{Decision, Topic};
use toolbooth_catalogue::{Shown, version_of};
use toolbooth_core::lock;
use toolbooth_mcp::checkpoint::{Ask, CallId, CheckpointEnd, Ended, Report, Ticket, Verdict};
use toolbooth_policy::Stage;

pub use connection::{Caller, Connection, Connections, grant_owner};
pub use paths::{home, is_own_disk, project_of, resolve};

use crate::Gateway;
use ruling::{Judged, Next, ground};

/// Answers one relay until it is gone. Its reports are taken in order, so its calls keep their order.
pub async fn attend(gateway: Arc<Gateway>, caller: Caller, CheckpointEnd { mut reports, rulings }: CheckpointEnd) {
    let connection = Arc::new(Connection::new(gateway.clone(), caller, rulings));
    gateway.connections.add(&connection);
    connections_changed(&gateway);
    gateway.connections.entries_read.get_or_init(|| gateway.note_entries()).await;
    while let Some(report) = reports.recv().await {
        let server = &connection.server;
        match report {
            Report::Ask(ask) => connection.on_ask(ask).await,
            Report::Withdraw(ticket) => drop(lock(&connection.held).remove(&ticket)),
            Report::Ended(ended) => connection.on_ended(ended).await,
            Report::Instructions { ticket, text: given } => connection.on_instructions(ticket, given.get()).await,
            Report::Listed { ticket, first, last, tools } => connection.on_page(ticket, first, last, tools.get()).await,
            Report::Roots(uris) => connection.set_roots(&uris),
            Report::Introduced(info) => {
                *lock(&connection.version) = version_of(info.get());
                gateway.catalogue.set_info(server, info.get()).await;
            }
            Report::Health(fault) => gateway.catalogue.set_fault(server, fault.as_deref()),
            Report::Synced(number) => drop(connection.synced.send_replace(number)),
            Report::Log(text) => server.add_to_log(&gateway.catalogue.redact(&text)),
        }
    }
    connection.close();
    gateway.connections.remove(&connection);
    connections_changed(&gateway);
}

fn connections_changed(gateway: &Gateway) {
    gateway.catalogue.feed.changed(Topic::Servers);
    gateway.catalogue.feed.changed(Topic::Status);
}

impl Connection {
    async fn on_ask(self: &Arc<Self>, ask: Ask) {
        if let Some(fact) = self.missing_fact(&ask) {
            return self.rule(ask.ticket, Verdict::Need(fact));
        }
        if let Some(call) = ask.resumes
            && !self.owns(call).await
        {
            let foreign = ground("(unknown call)", "It continues a call that this connection was not allowed to make.");
            let revision = self.policy().map_or(0, |active| active.row.revision);
            return self
                .record_call(&ask, Judged::refusal(Decision::Denied, foreign, "Start the call again.", revision));
        }
        let stage = if ask.resumes.is_some() { Stage::Resumed } else { Stage::First };
        match (ask.resumes, self.judge(&ask, stage, &[]).await) {
            // It is in the history already. If it is refused now, the relay reports how it ended.
            (Some(call), Judged { next: Next::Forward { .. }, .. }) => self.rule(ask.ticket, Verdict::Forward(call)),
            (Some(_), Judged { next: Next::Refuse(verdict), .. }) => self.rule(ask.ticket, verdict),
            (_, Judged { ruling, next: Next::Ask { causes, by_limit } }) => self.hold(ask, ruling, causes, by_limit),
            (None, judged) => self.record_call(&ask, judged),
        }
    }

    async fn on_ended(&self, ended: Ended) {
        if self.owns(ended.call).await {
            self.record_outcome(ended);
        }
    }

    /// Whether this connection was let make that call. Only for one that no longer runs here is the history asked:
    /// a task that ends twice, or a call from before a restart.
    async fn owns(&self, call: CallId) -> bool {
        if lock(&self.running).contains_key(&call) {
            return true;
        }
        self.gateway.catalogue.store.origin(call).await.ok().flatten().is_some_and(|origin| {
            origin.forwarded
                && (origin.server_id == self.server.id && origin.client == self.client)
                && origin.connection == self.connection
        })
    }

    async fn on_instructions(&self, ticket: Ticket, given: &str) {
        let is_withheld = self.gateway.catalogue.take_in_instructions(&self.server, given).await;
        let verdict = if is_withheld && !self.policy().is_some_and(|active| active.policy.observes()) {
            Verdict::Refuse("The user has not reviewed them.".into())
        } else {
            Verdict::Review { hide: Vec::new(), instead: Vec::new() }
        };
        self.rule(ticket, verdict);
    }

    async fn on_page(&self, ticket: Ticket, first: bool, last: bool, page: &str) {
        let (page, whole) = self.add_page(first, last, page);
        let version = lock(&self.version).clone();
        self.gateway.catalogue.take_in(&self.server, version.as_deref(), &page, whole).await;
        let Shown { hide, instead } = self.shown(page.iter());
        self.remember_hidden();
        self.rule(ticket, Verdict::Review { hide, instead });
    }
}
