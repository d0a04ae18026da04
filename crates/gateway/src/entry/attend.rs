//! Answers one relay's reports, with the checkpoint's help.

use std::sync::Arc;

use foldhash::HashMap;
use futures_util::future::{AbortHandle, BoxFuture, OptionFuture, abortable};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::oneshot;
use toolbooth_catalogue::{Server, Shown, version_of};
use toolbooth_checkpoint::{Call, Caller, Ending, Permit, Refusal};
use toolbooth_core::{CallId, Outcome, Subject, Topic, lock};
use toolbooth_mcp::checkpoint::{self as relay, Ask, CheckpointEnd, Ended, Fact, Report, Ruling, Ticket, Verdict};

use crate::Gateway;
use crate::host::{Connection, Program};

/// A relay has 1,024 calls in flight at most, so only a broken one asks about more at once.
const MAX_ADMITTING: usize = 4096;

pub struct Arrival {
    pub caller: Caller,
    pub server: Arc<Server>,
    pub program: Program,
    /// Its client's.
    pub process: Option<u32>,
}

struct Attendant {
    gateway: Arc<Gateway>,
    connection: Arc<Connection>,
    /// Each ends with its ticket and its verdict, unless it was withdrawn. They are not tasks, so the calls that come
    /// together are judged in a row and share a commit.
    deciding: FuturesUnordered<BoxFuture<'static, Option<(Ticket, Verdict)>>>,
    /// Aborting one withdraws that call.
    undecided: HashMap<Ticket, AbortHandle>,
    /// Completes once what the last call changed has been noted.
    noting: Option<oneshot::Receiver<()>>,
    /// What its process of the server gives as its version.
    version: Option<String>,
    /// Its list of tools was read from the first page on.
    has_first_page: bool,
}

/// Returns once the relay is gone.
pub async fn attend(gateway: Arc<Gateway>, arrival: Arrival, CheckpointEnd { mut reports, rulings }: CheckpointEnd) {
    let connection =
        gateway.connections.open(arrival.caller, arrival.server, arrival.program, arrival.process, rulings);
    let changed =
        || [Topic::Servers, Topic::Status].into_iter().for_each(|topic| gateway.catalogue.feed.changed(topic));
    changed();
    toolbooth_servers::clients::learn_secrets(&gateway.servers).await;
    let mut attendant = Attendant {
        gateway: gateway.clone(),
        connection: connection.clone(),
        deciding: FuturesUnordered::new(),
        undecided: HashMap::default(),
        noting: None,
        version: None,
        has_first_page: false,
    };
    loop {
        // A withdrawal is seen before a yes that came with it.
        tokio::select! {
            biased;
            report = reports.recv() => match report {
                Some(report) => attendant.on_report(report).await,
                None => break,
            },
            Some(decided) = attendant.deciding.next() => if let Some((ticket, verdict)) = decided {
                attendant.undecided.remove(&ticket);
                connection.send(Ruling::On(ticket, verdict));
            },
        }
    }
    drop(attendant);
    gateway.connections.close(&connection);
    // A connection outlives a gateway that stops.
    if !*gateway.stopping.borrow() {
        toolbooth_answers::end_caller(&gateway.answers(), &connection.caller).await;
    }
    changed();
}

impl Attendant {
    async fn on_report(&mut self, report: Report) {
        let Self { gateway, connection, .. } = &*self;
        let (catalogue, server) = (&gateway.catalogue, &connection.server);
        match report {
            Report::Ask(ask) => self.on_ask(ask).await,
            Report::Withdraw(ticket) => self.withdraw(ticket),
            Report::Ended(ended) => self.on_ended(ended).await,
            Report::Holding(ticket) => self.on_holding(ticket),
            Report::Instructions { ticket, text } => self.on_instructions(ticket, text.get()).await,
            Report::Listed { ticket, first, last, tools } => self.on_page(ticket, first, last, tools.get()).await,
            Report::Roots(uris) => {
                connection
                    .caller
                    .set_roots(uris.iter().filter_map(|uri| url::Url::parse(uri).ok()?.to_file_path().ok()));
            }
            Report::Introduced(info) => {
                catalogue.set_info(server, info.get()).await;
                self.version = version_of(info.get());
            }
            Report::Health(fault) => catalogue.set_fault(server, fault.as_deref()),
            Report::Synced(number) => drop(connection.synced.send_replace(number)),
            Report::Blocked(host) => gateway.servers.note_blocked(server, &host),
            Report::Log(text) => server.add_to_log(&catalogue.redact(&text)),
        }
    }

    async fn on_ask(&mut self, Ask { ticket, subject, method, name, arguments, resumes, unknown }: Ask) {
        let (checkpoint, connection) = (&self.gateway.checkpoint, self.connection.clone());
        let rule = |verdict| self.connection.send(Ruling::On(ticket, verdict));
        // The hazards need every tool's definition.
        let is_needed = |fact: &Fact| *fact == Fact::Tools || connection.caller.needs_roots();
        if let Some(fact) = unknown.into_iter().find(is_needed).filter(|_| subject == Subject::Tool) {
            return rule(Verdict::Need(fact));
        }
        connection.requests.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let call = Call::new(connection.caller.clone(), subject, method, name, arguments.into());
        match resumes {
            // It is in the history already. If it is refused now, the relay reports how it ended.
            Some(id) if owns(&self.gateway, &connection, id).await => {
                let verdict = lock(&connection.running).get(&id).map_or(Verdict::Forward(id), forward);
                rule(checkpoint.readmit(&connection, call).await.map_or_else(refusal, |()| verdict))
            }
            Some(_) => rule(refusal(checkpoint.refuse_unknown(&connection, &call).await)),
            None if self.deciding.len() >= MAX_ADMITTING => {
                rule(Verdict::Refuse("Too many calls wait, so nothing ran.".into()))
            }
            None => {
                let waiting = connection.clone();
                let on_hold =
                    move |time: std::time::Duration| waiting.send(Ruling::On(ticket, Verdict::Held(time.as_secs())));
                let (admitted, abort) = abortable(checkpoint.admit(connection.clone(), call, on_hold));
                self.deciding.push(Box::pin(admitted.map(move |admitted| {
                    let verdict = admitted.ok()?.map_or_else(refusal, |permit| {
                        let verdict = forward(&permit);
                        lock(&connection.running).insert(permit.call(), permit);
                        verdict
                    });
                    Some((ticket, verdict))
                })));
                self.undecided.insert(ticket, abort);
            }
        }
    }

    fn withdraw(&mut self, ticket: Ticket) {
        self.undecided.remove(&ticket).inspect(AbortHandle::abort);
    }

    async fn on_ended(&mut self, Ended { call, ending, ran, result }: Ended) {
        let outcome = match ending {
            relay::Ending::Ok => Outcome::Ok,
            relay::Ending::Error => Outcome::Error,
            relay::Ending::Cancelled => Outcome::Cancelled,
            relay::Ending::Unknown => Outcome::Unknown,
        };
        let permit = lock(&self.connection.running).remove(&call);
        let ending =
            Ending { outcome, ran, result: &result, is_whole: relay::is_whole(&result, permit.is_none()), took: None };
        match permit {
            Some(permit) => self.noting = permit.finish(ending),
            None if owns(&self.gateway, &self.connection, call).await => {
                self.gateway.checkpoint.ledger().write_outcome(call, ending, Vec::new())
            }
            None => {}
        }
    }

    fn on_holding(&mut self, ticket: Ticket) {
        let noted = OptionFuture::from(self.noting.take());
        self.deciding.push(Box::pin(
            noted.map(move |_| Some((ticket, Verdict::Review { hide: Vec::new(), instead: Vec::new() }))),
        ));
    }

    async fn on_instructions(&mut self, ticket: Ticket, given: &str) {
        let is_withheld = self.gateway.catalogue.take_in_instructions(&self.connection.server, given).await;
        let verdict = if is_withheld && !self.connection.policy().is_some_and(|active| active.policy.observes()) {
            Verdict::Refuse("The user has not reviewed them.".into())
        } else {
            Verdict::Review { hide: Vec::new(), instead: Vec::new() }
        };
        self.connection.send(Ruling::On(ticket, verdict));
    }

    async fn on_page(&mut self, ticket: Ticket, first: bool, last: bool, page: &str) {
        let Connection { listing, server, .. } = &*self.connection;
        self.has_first_page |= first;
        let page = toolbooth_core::aside(page.len(), || listing.add_page(first, page, &server.tools()));
        let whole = (last && self.has_first_page).then(|| listing.tools());
        self.gateway.catalogue.take_in(server, self.version.as_deref(), &page, whole).await;
        let Shown { hide, instead } = self.connection.shown(page.iter());
        self.connection.remember_hidden();
        self.connection.send(Ruling::On(ticket, Verdict::Review { hide, instead }));
    }
}

/// Whether the connection was let make that call. Only for one that no longer runs here is the history asked:
/// a task that ends twice, or a call from before a restart.
async fn owns(gateway: &Gateway, connection: &Connection, call: CallId) -> bool {
    if lock(&connection.running).contains_key(&call) {
        return true;
    }
    let caller = &connection.caller;
    gateway.catalogue.store.origin(call).await.ok().flatten().is_some_and(|origin| {
        origin.forwarded
            && (&origin.server_id, &origin.client, &origin.connection)
                == (&caller.server_id, &caller.client, &caller.id)
    })
}

fn forward(permit: &Permit) -> Verdict {
    if permit.is_saved() { Verdict::Watch(permit.call()) } else { Verdict::Forward(permit.call()) }
}

fn refusal(refusal: Refusal) -> Verdict {
    match refusal {
        Refusal::Hidden => Verdict::NoSuchTool,
        Refusal::Stopped(text) => Verdict::Refuse(text),
    }
}
