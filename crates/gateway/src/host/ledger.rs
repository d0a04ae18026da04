//! Writes the checkpoint's rows to the history, without secrets.

use std::sync::Arc;

use toolbooth_catalogue::Catalogue;
use toolbooth_catalogue::settings::PAYLOAD;
use toolbooth_checkpoint::{Call, Ending, Ledger, Row, Ruling};
use toolbooth_core::{CallId, Redacted, Topic, aside};
use toolbooth_effects::{Action, Reading};
use toolbooth_policy::Charge;
use toolbooth_risk::secrets::shorten_arguments;
use toolbooth_store::{self as store, CallRecord, Event, Record};

/// A name is indexed, and a resource's URI can be a whole file.
const LONGEST_NAME: usize = 2048;
const LONGEST_HOST: usize = 256;
const MAX_HOSTS: usize = 32;
const WARNING: &str = "history";

pub struct History(pub Arc<Catalogue>);

impl History {
    fn limit(&self) -> usize {
        self.0.settings.get(&PAYLOAD) as usize
    }

    fn stored(&self, Ruling { decision, observed, reason, message, revision, charges }: Ruling) -> store::Ruling {
        let message = message.map(|message| self.0.redact(&message));
        store::Ruling { decision, observed, rule: reason.map(String::from), message, revision, charges }
    }

    fn call_event(&self, call: &Call, reading: &Reading, ruling: Ruling) -> Event {
        let secrets = self.0.vault.known();
        let caller = &call.caller;
        let limit = self.limit();
        let (arguments, cut) = if call.arguments.len() <= limit && call.is_known_free_of(&secrets) {
            (call.arguments.to_string(), false)
        } else {
            aside(call.arguments.len(), || shorten_arguments(&call.arguments, limit, &secrets))
        };
        let record = CallRecord {
            server_id: caller.server_id.clone(),
            server: caller.server.clone(),
            client: caller.client.clone(),
            project: caller.project_name(),
            connection: caller.id.clone(),
            method: secrets.redact_start(&call.method, LONGEST_NAME, true),
            tool: secrets.redact_start(&call.name, LONGEST_NAME, true),
            session: (call.session.id != caller.id).then(|| call.session.id.clone()),
            client_tool: call
                .builtin
                .as_ref()
                .map(|builtin| secrets.redact_start(&builtin.client_tool, LONGEST_NAME, true)),
            unprotected: call
                .builtin
                .as_ref()
                .and_then(|builtin| Some(secrets.redact_start(builtin.unprotected.as_ref()?, LONGEST_NAME, true))),
            hosts: hosts(reading).map(|host| secrets.redact_start(host, LONGEST_HOST, true)).collect(),
            cut,
            ruling: self.stored(ruling),
        };
        Event { record: Record::Call(record.into()), payload: Some(Redacted::assume(arguments)) }
    }
}

/// Those that the call would reach, each once.
fn hosts(reading: &Reading) -> impl Iterator<Item = &str> {
    let hosts = reading.effects.iter().filter_map(|effect| match &effect.action {
        Action::Request { host } => host.as_deref(),
        _ => None,
    });
    hosts.collect::<std::collections::BTreeSet<_>>().into_iter().take(MAX_HOSTS)
}

impl Ledger for History {
    fn now(&self) -> i64 {
        self.0.store.clock()
    }

    fn write(&self, row: Row, then: Box<dyn FnOnce(Result<CallId, String>) + Send>) {
        let event = match row {
            Row::Call(call, reading, ruling) => self.call_event(call, reading, ruling),
            Row::Answer { call, ruling, by } => {
                Event { record: Record::Answer { call, ruling: self.stored(ruling), by }, payload: None }
            }
        };
        let catalogue = self.0.clone();
        self.0.store.append(event, move |committed| {
            let refusing = |error| format!("Calls are being refused, because they cannot be recorded. {error}");
            catalogue.warn(WARNING, committed.as_ref().err().map(refusing));
            then(committed.map_err(|error| error.to_string()));
            catalogue.feed.changed(Topic::History);
        });
    }

    fn write_outcome(&self, call: CallId, Ending { outcome, result, is_whole, .. }: Ending, refunds: Vec<Charge>) {
        let (secrets, limit) = (self.0.vault.known(), self.limit());
        let redact = move |result: &str| secrets.redact_start(result, limit, is_whole);
        let payload = match result.len() {
            0 => None,
            length if length <= limit => Some(Redacted::later(result.into(), redact)),
            _ => Some(Redacted::assume(redact(result))),
        };
        self.0.store.append_soon(Event { record: Record::Outcome { call, outcome, refunds }, payload });
        self.0.feed.changed(Topic::History);
    }
}
