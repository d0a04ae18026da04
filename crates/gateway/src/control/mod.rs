//! The control socket: the methods of `toolbooth-api`, served to the app and the command line alike.

mod doctor;
mod explain;
mod policies;
mod servers;
mod status;
mod tools;

use std::collections::HashMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use toolbooth_api::access::Access;
use toolbooth_api::wire::{self, Request, Response};
use toolbooth_api::{Error, ErrorCode, Method, Result, Subscribe};

pub use servers::add as add_server;

use crate::Gateway;
use crate::registry::Turn;

const MAX_CONCURRENT: usize = 64;
/// A subscriber hears of changes at once, and then at most this often.
const EVENT_SPACING: Duration = Duration::from_millis(100);

/// The gateway, and who is calling it.
#[derive(Clone)]
pub(crate) struct Context {
    pub gateway: Arc<Gateway>,
    /// The peer process's program, as the system tells it.
    pub caller: Option<PathBuf>,
    /// The user has confirmed this request in the app, so the lock lets it through.
    pub confirmed: bool,
}

impl Deref for Context {
    type Target = Arc<Gateway>;

    fn deref(&self) -> &Arc<Gateway> {
        &self.gateway
    }
}

impl Context {
    pub fn caller_name(&self) -> Option<String> {
        self.caller.as_ref().map(|program| program.display().to_string())
    }

    /// As the gateway's own, but the lock knows whose turn it is.
    pub async fn turn(&self) -> Turn<'_> {
        let turn = self.gateway.turn().await;
        Turn { trusted: self.is_trusted(), ..turn }
    }

    /// Keeps something that the caller did in the history's chain.
    pub fn note(&self, what: String) {
        let record = toolbooth_store::Record::Note { what, by: self.caller_name() };
        self.store.append_soon(toolbooth_store::Event { record, payload: None });
    }
}

type Reply = Pin<Box<dyn Future<Output = Result<Box<RawValue>>> + Send>>;
type Handler = Box<dyn Fn(Context, Box<RawValue>) -> Reply + Send + Sync>;

#[derive(Default)]
pub struct Routes(HashMap<&'static str, Handler>);

impl Routes {
    pub fn add<M, F>(&mut self, handler: fn(Context, M) -> F)
    where
        M: Method + Send + 'static,
        F: Future<Output = Result<M::Reply>> + Send + 'static,
    {
        let decoding = move |context, params: Box<RawValue>| -> Reply {
            Box::pin(async move {
                let wrong = |error| Error::invalid(format!("The parameters of `{}` are wrong: {error}.", M::NAME));
                let method = serde_json::from_str(params.get()).map_err(wrong)?;
                to_raw_value(&handler(context, method).await?).map_err(Error::failed)
            })
        };
        self.0.insert(M::NAME, Box::new(decoding));
    }

    /// What the lock refuses is put to the user, and run if they confirm it. `on_waiting` tells the caller of that.
    async fn call(
        &self,
        context: Context,
        method: &str,
        params: Box<RawValue>,
        on_waiting: impl Future<Output = ()>,
    ) -> Result<Box<RawValue>> {
        let handler = self.0.get(method).ok_or_else(|| {
            Error::not_found(format!(
                "This gateway has no method `{method:.80}`. It may be an older one: run `toolbooth stop` and try again."
            ))
        })?;
        // A task of its own, so that a change is finished even if its caller leaves.
        let run = async |context| tokio::spawn(handler(context, params.clone())).await.map_err(Error::failed)?;
        let first = match Access::of(method) {
            access if access == Access::Open || context.is_trusted() => run(context.clone()).await,
            Access::AppOnly => {
                return Err(Error::new(ErrorCode::Locked, "The lock is on, so only the app can do this."));
            }
            _ => Err(crate::lock::locked("This change")),
        };
        match first {
            Err(refusal) if refusal.code == ErrorCode::Locked => {
                context.await_confirmation(method, &params, refusal, on_waiting).await?;
                run(Context { confirmed: true, ..context }).await
            }
            done => done,
        }
    }
}

pub fn routes() -> Routes {
    let mut routes = Routes::default();
    routes.add(doctor::run);
    for add in [
        status::routes,
        servers::routes,
        tools::routes,
        policies::routes,
        explain::routes,
        crate::approvals::routes,
        crate::pauses::routes,
        crate::lock::routes,
        crate::history::routes,
        crate::proxy::routes,
        crate::remote::routes,
        crate::clients::routes,
    ] {
        add(&mut routes);
    }
    routes
}

pub async fn serve(gateway: Arc<Gateway>, routes: Arc<Routes>, stream: toolbooth_os::Stream) {
    let context = Context { gateway, caller: stream.peer_program(), confirmed: false };
    let (input, mut output) = stream.into_split();
    let (responses, mut queued) = mpsc::channel::<Response>(16);
    // Dropped with the connection, and everything in it too.
    let mut tasks = JoinSet::new();
    tasks.spawn(async move {
        while let Some(Ok(line)) = queued.recv().await.map(|response| wire::encode(&response)) {
            if output.write_all(&line).await.is_err() {
                break;
            }
        }
    });
    let (mut input, slots, mut subscribed) = (BufReader::new(input), Arc::new(Semaphore::new(MAX_CONCURRENT)), false);
    while let Some(line) = wire::read_line(&mut input, wire::MAX_REQUEST).await {
        let Ok(Request { id, method, params }) = serde_json::from_slice(&line) else { break };
        let Ok(slot) = slots.clone().acquire_owned().await else { break };
        if method == Subscribe::NAME && !std::mem::replace(&mut subscribed, true) {
            tasks.spawn(send_events(context.events.subscribe_peer(context.is_from_app()), responses.clone()));
        }
        let (context, routes, responses) = (context.clone(), routes.clone(), responses.clone());
        tasks.spawn(async move {
            let on_waiting = async { _ = responses.send(Response::Waiting { id }).await };
            let response = match routes.call(context.clone(), &method, params, on_waiting).await {
                Ok(result) => Response::Reply { id, result },
                Err(error) => {
                    Response::Failure { id, error: Error { message: context.worded(error.message), ..error } }
                }
            };
            let _ = responses.send(response).await;
            drop(slot);
        });
        while tasks.try_join_next().is_some() {}
    }
}

async fn send_events(subscriber: Arc<crate::events::Subscriber>, responses: mpsc::Sender<Response>) {
    loop {
        for event in subscriber.next().await {
            let _ = responses.send(Response::Event(event)).await;
        }
        tokio::time::sleep(EVENT_SPACING).await;
    }
}

#[test]
fn the_lock_leaves_open_only_methods_that_exist() {
    let routes = routes();
    let unknown: Vec<_> =
        toolbooth_api::access::OPEN.iter().map(|(name, _)| *name).filter(|name| !routes.0.contains_key(name)).collect();
    assert_eq!(unknown, [""; 0]);
}
