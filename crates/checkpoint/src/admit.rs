//! The way of one call through the checkpoint.

use std::sync::Arc;
use std::time::Duration;

use toolbooth_core::Reason;

use crate::call::Call;
use crate::checkpoint::{Checkpoint, Entry};
use crate::facts::Round;
use crate::hold::hold;
use crate::host::{Ending, Host};
use crate::permit::Permit;
use crate::ruling::{self, Next, Refusal};

impl<H: Host> Checkpoint<H> {
    /// Gathers the call's facts, judges it, asks the user if need be, charges its limits, commits its record, and
    /// saves what it could change.
    ///
    /// A caller's calls are judged in the order in which this is called for them, however their futures are run.
    /// `on_hold` is told how long the call may wait, if it has to. Dropping the future withdraws the call.
    pub fn admit<F: FnOnce(Duration) + Send>(
        self: &Arc<Self>,
        host: Arc<H>,
        call: Call,
        on_hold: F,
    ) -> impl Future<Output = Result<Permit, Refusal>> + Send + use<H, F> {
        let checkpoint = self.clone();
        let mut turn = call.caller.take_turn();
        async move {
            let call = Arc::new(call);
            turn.wait().await;
            let decided = checkpoint.decide(&host, &call, Round::First).await;
            let (mut permit, reading) = if let Next::Ask { .. } = decided.next {
                Box::pin(hold(&checkpoint, host.clone(), call.clone(), decided, turn, on_hold)).await?
            } else if decided.shared.is_some() {
                // The caller's later calls do not wait for Redis.
                drop(turn);
                let decided = Box::pin(checkpoint.charge_team(decided)).await;
                let reading = decided.reading.clone();
                (checkpoint.record(decided, Entry::Call(&call)).committed().await?, reading)
            } else {
                let reading = decided.reading.clone();
                let recorded = checkpoint.record(decided, Entry::Call(&call));
                drop(turn);
                (recorded.committed().await?, reading)
            };
            match host.save(permit.call(), &call, &reading).await {
                Ok(saved) => permit.hand_over(saved),
                Err(cause) => {
                    permit.finish(Ending { result: &cause, ..Ending::NOT_SENT });
                    return Err(Refusal::Stopped(cause));
                }
            }
            Ok(permit)
        }
    }

    /// Judges a later round of a call that has its permit. It is neither counted nor recorded again.
    pub async fn readmit(&self, host: &H, call: Call) -> Result<(), Refusal> {
        match self.decide(host, &call.into(), Round::Resumed).await.next {
            Next::Run => Ok(()),
            Next::Refuse(refusal) => Err(refusal),
            Next::Ask { .. } => Err(ruling::unrecorded("A later round cannot be put to the user.")),
        }
    }

    /// Records the refusal of a request that claims to continue a call which is not its caller's.
    pub async fn refuse_unknown(&self, host: &H, call: &Call) -> Refusal {
        let revision = host.standing(call).map_or(0, |standing| standing.layers.own.revision);
        let decided = ruling::barred(Reason::UnknownCall, revision).into();
        let refused = self.record(decided, Entry::Call(call)).committed().await;
        refused.err().unwrap_or(Refusal::Hidden)
    }
}
