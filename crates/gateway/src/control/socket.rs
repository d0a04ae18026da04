//! One connection to the control socket: its requests, and the events that it has subscribed to.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use toolbooth_api::wire::{self, Request, Response};
use toolbooth_api::{Error, Method, Subscribe};
use toolbooth_core::Subscriber;

use super::context::Context;
use super::routes::Routes;
use crate::Gateway;

const MAX_CONCURRENT: usize = 64;
/// A subscriber hears of changes at once, and then at most this often.
const EVENT_SPACING: Duration = Duration::from_millis(100);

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
    let mut input = BufReader::new(input);
    let slots = Arc::new(Semaphore::new(MAX_CONCURRENT));
    let mut subscribed = false;
    while let Some(line) = wire::read_line(&mut input, wire::MAX_REQUEST).await {
        let Ok(Request { id, method, params }) = serde_json::from_slice(&line) else { break };
        let Ok(slot) = slots.clone().acquire_owned().await else { break };
        if method == Subscribe::NAME && !std::mem::replace(&mut subscribed, true) {
            tasks.spawn(send_events(Subscription::new(&context), responses.clone()));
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

/// The app's subscription is counted for as long as it lasts, so the gateway knows whether a question would be seen.
struct Subscription {
    events: Arc<Subscriber>,
    counted_in: Option<Arc<Gateway>>,
}

impl Subscription {
    fn new(context: &Context) -> Self {
        let counted_in = context.is_from_app().then(|| context.gateway.clone());
        counted_in.iter().for_each(|gateway| _ = gateway.app.listening.fetch_add(1, Relaxed));
        Self { events: context.catalogue.feed.subscribe(), counted_in }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.counted_in.iter().for_each(|gateway| _ = gateway.app.listening.fetch_sub(1, Relaxed));
    }
}

async fn send_events(subscription: Subscription, responses: mpsc::Sender<Response>) {
    loop {
        for event in subscription.events.next().await {
            let _ = responses.send(Response::Event(event)).await;
        }
        tokio::time::sleep(EVENT_SPACING).await;
    }
}
