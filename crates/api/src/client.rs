//! A connection to the gateway's control socket. It does not reconnect: its owner decides whether to.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use toolbooth_os::{Reader, Stream, Writer};

use crate::wire::{self, Request, Response};
use crate::{Error, ErrorCode, Event, Home, Method, Result, Subscribe, start};

/// Longer than the slowest method, which waits for the user to sign in.
const PATIENCE: Duration = Duration::from_secs(600);

/// Absent once the connection has ended.
type Waiting = Option<HashMap<u64, oneshot::Sender<Result<Box<RawValue>>>>>;

/// Calls may overlap.
pub struct Client {
    output: tokio::sync::Mutex<Writer>,
    waiting: Arc<Mutex<Waiting>>,
    events: Mutex<Option<Events>>,
    next_id: AtomicU64,
    on_waiting: Arc<OnceLock<fn()>>,
}

/// Ends when the gateway does.
pub type Events = mpsc::Receiver<Event>;

impl Client {
    /// Fails with `Down` if no gateway runs.
    pub async fn connect(home: &Home) -> Result<Self> {
        Ok(Self::on(start::dial(&home.control_socket()).await?))
    }

    /// Starts `program serve` in the background if no gateway runs.
    pub async fn connect_or_start(home: &Home, program: &std::path::Path) -> Result<Self> {
        Ok(Self::on(start::dial_or_start(home, &home.control_socket(), program).await?))
    }

    fn on(stream: Stream) -> Self {
        let (input, output) = stream.into_split();
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let (sender, events) = mpsc::channel(256);
        let on_waiting = Arc::new(OnceLock::new());
        tokio::spawn(read(input, waiting.clone(), sender, on_waiting.clone()));
        Self {
            output: output.into(),
            waiting,
            events: Mutex::new(Some(events)),
            next_id: AtomicU64::new(0),
            on_waiting,
        }
    }

    /// Has `tell` called whenever a request starts to wait for the user's confirmation in the app.
    pub fn on_waiting(self, tell: fn()) -> Self {
        self.on_waiting.get_or_init(|| tell);
        self
    }

    pub async fn call<M: Method>(&self, method: M) -> Result<M::Reply> {
        let reply = self.call_raw(M::NAME, to_raw_value(&method).map_err(Error::failed)?).await?;
        serde_json::from_str(reply.get()).map_err(|error| {
            Error::failed(format!(
                "The gateway's answer to `{}` cannot be read ({error}). It may be another version: \
                 run `toolbooth stop` and try again.",
                M::NAME
            ))
        })
    }

    /// For a caller that only carries a method for someone else, as the app does for its screens.
    pub async fn call_raw(&self, method: &str, params: Box<RawValue>) -> Result<Box<RawValue>> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let line = wire::encode(&Request { id, method: method.into(), params }).map_err(Error::failed)?;
        if line.len() > wire::MAX_REQUEST {
            return Err(Error::invalid("The request is larger than 32 MiB. Send less at once."));
        }
        let (sender, reply) = oneshot::channel();
        lock(&self.waiting).as_mut().ok_or_else(gone)?.insert(id, sender);
        let exchange = async {
            self.output.lock().await.write_all(&line).await.map_err(|_| gone())?;
            reply.await.map_err(|_| gone())?
        };
        tokio::time::timeout(PATIENCE, exchange).await.unwrap_or_else(|_| {
            Err(Error::new(ErrorCode::Down, "The gateway does not answer. Run `toolbooth stop`, then try again."))
        })
    }

    /// Once a connection. A receiver that is kept must be read, or replies wait behind its events.
    pub async fn subscribe(&self) -> Result<Events> {
        let events = lock(&self.events).take().ok_or_else(|| Error::invalid("Already subscribed."))?;
        self.call(Subscribe {}).await?;
        Ok(events)
    }
}

async fn read(
    input: Reader,
    waiting: Arc<Mutex<Waiting>>,
    events: mpsc::Sender<Event>,
    on_waiting: Arc<OnceLock<fn()>>,
) {
    let mut input = BufReader::new(input);
    while let Some(line) = wire::read_line(&mut input, wire::MAX_RESPONSE).await {
        let (id, reply) = match serde_json::from_slice(&line) {
            Ok(Response::Reply { id, result }) => (id, Ok(result)),
            Ok(Response::Failure { id, error }) => (id, Err(error)),
            Ok(Response::Waiting { .. }) => {
                on_waiting.get().inspect(|tell| tell());
                continue;
            }
            Ok(Response::Event(event)) => {
                let _ = events.send(event).await;
                continue;
            }
            // A newer gateway may have events that this client has never heard of.
            Err(_) => continue,
        };
        if let Some(caller) = lock(&waiting).as_mut().and_then(|waiting| waiting.remove(&id)) {
            let _ = caller.send(reply);
        }
    }
    *lock(&waiting) = None;
}

fn gone() -> Error {
    Error::new(ErrorCode::Down, "The gateway stopped before it answered. Try again.")
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
