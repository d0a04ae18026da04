//! Calls that take several rounds. They are approved and counted once, on proof.
//!
//! Anyone can attach a `requestState` to a first call, so the client never sees the server's: it gets a random
//! handle that is good for one retry of the very same call.

use std::time::Duration;

use tokio::time::Instant;
use toolbooth_core::json::{self, Object};

use super::state::{Governed, Kind, MAX_IN_FLIGHT, Relay, Resumed, Round, Rounds};
use crate::checkpoint::{CallId, Ending};
use crate::frame::Frame;
use crate::id::Id;

/// A person may be filling in a form meanwhile.
const LIFETIME: Duration = Duration::from_secs(30 * 60);
const MAX_ROUNDS: usize = 100;

impl Rounds {
    /// Uses up the handle, if it was given out for this very call.
    pub fn resume(&mut self, handle: &str, method: &str, params: &Object) -> Option<Resumed> {
        let handle = json::string(handle)?;
        (self.0.get(&*handle)?.identity == identity(method, params))
            .then(|| self.0.remove(&*handle))?
            .map(|round| round.resumed)
    }

    pub fn drop_call(&mut self, call: CallId) {
        self.0.retain(|_, round| round.resumed.call != call);
    }
}

fn identity(method: &str, params: &Object) -> blake3::Hash {
    let [name, uri, arguments] = ["name", "uri", "arguments"].map(|key| params.given(key).unwrap_or("{}"));
    json::digest(&format!("[{},{name},{uri},{arguments}]", json::quote(method)))
}

impl Governed {
    /// The request as the server must get it: with its own state in place of our handle.
    pub(super) fn prepare(&mut self, request: Frame, stateless: bool) -> Frame {
        if stateless {
            self.sent = Some(Frame::new(request.text().into()));
        }
        let Some(resumed) = &self.resumes else { return request };
        let params = Object::parse(request.text()).unwrap_or_default().object("params");
        let params = params.with("requestState", resumed.state.as_ref().map(Frame::text));
        Frame::new(json::set(request.text(), &["params"], &params))
    }
}

impl Relay {
    /// The handle for the next round, unless there may be none.
    pub(super) fn open_round(&mut self, id: &Id, result: &Object) -> Option<String> {
        let expires = self.wake_in(LIFETIME);
        let request = self.requests.get(id)?;
        let Kind::Governed(Governed { sent: Some(sent), resumes, .. }) = &request.kind else { return None };
        let count = resumes.as_ref().map_or(1, |resumed| resumed.count + 1);
        if count > MAX_ROUNDS {
            return None;
        }
        let sent = Object::parse(sent.text())?;
        let identity = identity(&sent.string("method")?, &sent.object("params"));
        let state = result.given("requestState").map(|state| Frame::new(state.into()));
        let round = Round { identity, expires, resumed: Resumed { call: request.call?, state, count } };
        if self.rounds.0.len() >= MAX_IN_FLIGHT {
            let oldest = self.rounds.0.values().map(|round| round.expires).min()?;
            self.expire_rounds(oldest);
        }
        let handle = toolbooth_core::random_id(24);
        self.rounds.0.insert(handle.clone(), round);
        Some(handle)
    }

    pub(super) fn expire_rounds(&mut self, now: Instant) -> Option<Instant> {
        let expired: Vec<_> = self.rounds.0.extract_if(|_, round| round.expires <= now).collect();
        for (_, round) in expired {
            self.report_outcome(
                round.resumed.call,
                Ending::Cancelled,
                true,
                "The client never sent the input that the server asked for.",
            );
        }
        self.rounds.0.values().map(|round| round.expires).min()
    }
}
