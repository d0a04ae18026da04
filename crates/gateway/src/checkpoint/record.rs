//! Writing calls and outcomes to the history. A call that cannot be recorded does not run.

use std::sync::Arc;

use toolbooth_api::{Outcome, Topic};
use toolbooth_catalogue::settings::PAYLOAD;
use toolbooth_core::lock;
use toolbooth_mcp::checkpoint::{Ask, CallId, Ended, Ending, Ticket, Verdict};
use toolbooth_policy::Charge;
use toolbooth_store::{CallRecord, Event, Record, Ruling};

use super::connection::Running;
use super::ruling::{Judged, Next};
use super::{Connection, payload};
use crate::Gateway;

/// A name is indexed, and a resource's URI can be a whole file.
const LONGEST_NAME: usize = 2048;
const WARNING: &str = "history";

impl Connection {
    pub(super) fn record_call(self: &Arc<Self>, ask: &Ask, Judged { ruling, next }: Judged) {
        let charges = ruling.charges.clone();
        self.record(self.call_event(ask, ruling), None, ask.ticket, charges, next);
    }

    pub(super) fn call_event(&self, ask: &Ask, ruling: Ruling) -> Event {
        let secrets = self.gateway.catalogue.vault.known();
        let (arguments, cut) = payload::arguments(ask.arguments.get(), self.payload_limit(), &secrets);
        let record = CallRecord {
            server_id: self.server.id.clone(),
            server: self.server.name.clone(),
            client: self.client.clone(),
            project: self.project_name(),
            connection: self.connection.clone(),
            method: payload::start(&ask.method, LONGEST_NAME, &secrets),
            tool: payload::start(&ask.name, LONGEST_NAME, &secrets),
            cut,
            ruling: self.redacted(ruling),
        };
        Event { record: Record::Call(record.into()), payload: Some(toolbooth_core::Redacted::assume(arguments)) }
    }

    pub(super) fn redacted(&self, ruling: Ruling) -> Ruling {
        Ruling { message: ruling.message.map(|message| self.gateway.catalogue.redact(&message)), ..ruling }
    }

    /// Gives the verdict once the event is committed. `call` is absent when the event is the call itself.
    pub(super) fn record(
        self: &Arc<Self>,
        event: Event,
        call: Option<CallId>,
        ticket: Ticket,
        charges: Vec<Charge>,
        next: Next,
    ) {
        let connection = self.clone();
        self.gateway.catalogue.store.append(event, move |committed| {
            let gateway = &connection.gateway;
            let refusal = committed.as_ref().err().map(|error| unrecorded(gateway, error));
            let verdict = match (next, committed) {
                (Next::Refuse(verdict), _) => verdict,
                (Next::Forward { trace }, Ok(seq)) => {
                    connection.let_pass(call.unwrap_or(seq), Running { charges, trace })
                }
                _ => {
                    refund(gateway, &charges);
                    refusal.clone().unwrap_or(Verdict::Refuse("Toolbooth could not decide, so nothing ran.".into()))
                }
            };
            connection.rule(ticket, verdict);
            if refusal.is_none() {
                gateway.catalogue.warn(WARNING, None);
            }
            gateway.catalogue.feed.changed(Topic::History);
        });
    }

    fn let_pass(&self, call: CallId, running: Running) -> Verdict {
        lock(&self.running).insert(call, running);
        if self.is_closed() {
            self.record_outcome(Ended { call, ending: Ending::Cancelled, ran: false, result: String::new() });
            return Verdict::Refuse("The connection was closed, so nothing ran.".into());
        }
        Verdict::Forward(call)
    }

    pub(super) fn record_outcome(&self, Ended { call, ending, ran, result }: Ended) {
        let gateway = &self.gateway;
        let running = lock(&self.running).remove(&call);
        let is_late = running.is_none();
        let Running { charges, trace } = running.unwrap_or_default();
        let charges = if ran { Vec::new() } else { charges };
        if let Some(trace) = trace.filter(|_| !result.is_empty()) {
            gateway.guards.ended(trace, call, ending != Ending::Ok, &result, toolbooth_store::now());
        }
        let outcome = match ending {
            Ending::Ok => Outcome::Ok,
            Ending::Error => Outcome::Error,
            Ending::Cancelled => Outcome::Cancelled,
            Ending::Unknown => Outcome::Unknown,
        };
        let record = Record::Outcome { call, outcome, refunds: refund(gateway, &charges) };
        let payload = (!result.is_empty())
            .then(|| payload::result(&result, is_late, self.payload_limit(), &gateway.catalogue.vault.known()));
        gateway.catalogue.store.append_soon(Event { record, payload: payload.map(toolbooth_core::Redacted::assume) });
        gateway.catalogue.feed.changed(Topic::History);
    }

    fn payload_limit(&self) -> usize {
        self.gateway.catalogue.settings.get(&PAYLOAD) as usize
    }
}

fn refund(gateway: &Gateway, charges: &[Charge]) -> Vec<Charge> {
    let refunds: Vec<_> = charges.iter().map(Charge::refund).collect();
    refunds.iter().for_each(|refund| lock(&gateway.counters).apply(refund));
    refunds
}

/// Tells the user that the history cannot be written, and returns what to tell the model.
pub(super) fn unrecorded(gateway: &Gateway, error: &toolbooth_store::Error) -> Verdict {
    gateway.catalogue.warn(WARNING, Some(format!("Calls are being refused, because they cannot be recorded. {error}")));
    Verdict::Refuse(format!(
        "Toolbooth stopped this call, because it could not record it. {error} Nothing ran. Tell the user, and retry later."
    ))
}
