//! Sends one batch after another, and moves the cursor only once the collector has taken one.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use toolbooth_api::{Result, Telemetry};
use toolbooth_auth::HttpClients;
use toolbooth_catalogue::Catalogue;
use toolbooth_catalogue::settings::{OTLP_ENDPOINT, OTLP_HEADERS, validate};
use toolbooth_core::{Topic, lock};
use toolbooth_store::Batch;

use crate::collector::{self, Failure};
use crate::destination::{self, Destination};
use crate::{spans, status};

const SPANS: usize = 512;
/// Calls are gathered for this long, so that they share a request.
const SPACING: Duration = Duration::from_secs(1);
/// The wait after a failure doubles up to this.
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// The most that a collector can ask for, and the wait after the keychain has failed, which may raise a prompt.
const LONGEST_REST: Duration = Duration::from_secs(300);
const WARNING: &str = "telemetry";

pub struct Exporter {
    catalogue: Arc<Catalogue>,
    http: HttpClients,
    /// Why the last try failed.
    fault: Mutex<Option<String>>,
    settings_changed: Notify,
    /// Held while the settings and the vault are changed, or read, together.
    turn: tokio::sync::Mutex<()>,
}

/// What to wait for before the next batch.
enum Next {
    Nothing,
    TheIndex,
    ACall,
}

impl Exporter {
    pub fn new(catalogue: Arc<Catalogue>) -> Arc<Self> {
        Arc::new(Self {
            http: HttpClients::new(catalogue.home.clone()),
            catalogue,
            fault: Mutex::default(),
            settings_changed: Notify::new(),
            turn: Default::default(),
        })
    }

    /// Changes a setting whose key starts with `otlp.`. No value puts its default back.
    pub async fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        let _turn = self.turn.lock().await;
        let done = match key {
            OTLP_ENDPOINT => destination::set_endpoint(&self.catalogue, value).await,
            OTLP_HEADERS => destination::set_headers(&self.catalogue, value).await,
            _ => self.catalogue.put_setting(key, validate(key, value)?).await,
        };
        self.follow_settings();
        done
    }

    /// For when they have been changed in another way.
    pub fn follow_settings(&self) {
        self.settings_changed.notify_one();
    }

    /// Nothing while no collector is named.
    pub async fn status(&self) -> Option<Telemetry> {
        let destination = Destination::of(&self.catalogue)?;
        let backlog = self.catalogue.store.backlog().await;
        Some(status::of(destination, backlog, lock(&self.fault).clone()))
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            self.report(None, false);
            match Destination::of(&self.catalogue) {
                Some(destination) => self.send_to(destination).await,
                None => self.settings_changed.notified().await,
            }
        }
    }

    /// Returns once the settings have changed.
    async fn send_to(&self, destination: Destination) {
        let calls = self.catalogue.feed.subscribe_to(Topic::History);
        let (mut most, mut retry, mut next) = (SPANS, SPACING, (Next::Nothing, SPACING));
        loop {
            let wait = async {
                if let Next::ACall = next.0 {
                    // An outcome that could not be written at once is not announced again.
                    let _ = timeout(LONGEST_REST, calls.next()).await;
                }
                sleep(next.1).await;
            };
            tokio::select! {
                biased;
                () = self.settings_changed.notified() => return,
                () = wait => {}
            }
            let started = Instant::now();
            let (cause, is_lasting, rest) = match self.send(&destination, most).await {
                Ok(after) => {
                    self.report(None, false);
                    // A long backlog takes at most half of one core.
                    let rest = if let Next::Nothing = after { started.elapsed().min(SPACING) } else { SPACING };
                    (retry, next) = (SPACING, (after, rest));
                    continue;
                }
                Err(Failure::TooLarge) if most > 1 => {
                    (most, next) = (most / 2, (Next::Nothing, Duration::ZERO));
                    continue;
                }
                Err(Failure::TooLarge) => (
                    "One span is too large for the collector. Raise its limit, or leave arguments out.".into(),
                    true,
                    None,
                ),
                Err(Failure::Passing(cause, rest)) => (cause, false, rest),
                Err(Failure::Lasting(cause)) => (cause, true, None),
                Err(Failure::Secrets(cause)) => (cause, true, Some(LONGEST_REST)),
            };
            self.report(Some(cause), is_lasting);
            next = (Next::Nothing, rest.map_or(retry, |rest| rest.clamp(retry, LONGEST_REST)));
            retry = LONGEST_RETRY.min(retry * 2);
        }
    }

    async fn send(&self, destination: &Destination, most: usize) -> Result<Next, Failure> {
        let Catalogue { store, feed, .. } = &*self.catalogue;
        let passing = |cause: String| Failure::Passing(cause, None);
        let with_arguments = destination.with_arguments;
        let batch = store.unsent(most, with_arguments).await.map_err(|error| passing(error.to_string()))?;
        let Batch { calls, next, has_more, is_early } = batch;
        let mut rejected = 0;
        if !calls.is_empty() {
            let writing = tokio::task::spawn_blocking(move || spans::request(&calls, with_arguments)).await;
            let body =
                writing.map_err(|error| passing(error.to_string()))?.map_err(|error| passing(error.to_string()))?;
            let turn = self.turn.lock().await;
            let secrets = destination.secrets(&self.catalogue).await;
            if Destination::of(&self.catalogue).as_ref() != Some(destination) {
                return Ok(Next::TheIndex);
            }
            drop(turn);
            let (url, headers) = secrets.map_err(Failure::Secrets)?;
            let client = self.http.to(&url).await.map_err(Failure::Lasting)?;
            rejected = collector::post(&client, &url, &headers, body).await.inspect_err(|_| self.http.forget(&url))?;
        }
        if let Some(cursor) = next {
            store.mark_sent(cursor, rejected.min(most as u64)).await.map_err(|error| passing(error.to_string()))?;
            feed.changed(Topic::Status);
        }
        Ok(if has_more {
            Next::Nothing
        } else if is_early {
            Next::TheIndex
        } else {
            Next::ACall
        })
    }

    /// Being offline is no cause for a warning. What the user must mend is.
    fn report(&self, fault: Option<String>, is_lasting: bool) {
        let fault = fault.map(|fault| self.catalogue.redact(&fault));
        let warning = fault.as_ref().filter(|_| is_lasting);
        self.catalogue.warn(WARNING, warning.map(|fault| format!("The history is not being sent. {fault}")));
        // The same failure is news too, since the oldest call has grown older.
        if std::mem::replace(&mut *lock(&self.fault), fault.clone()).or(fault).is_some() {
            self.catalogue.feed.changed(Topic::Status);
        }
    }
}
