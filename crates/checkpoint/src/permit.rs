//! The proof that a call may run.

use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;
use toolbooth_core::{CallId, Outcome, lock};
use toolbooth_guards::{Memory, Trace};
use toolbooth_policy::{Charge, Counters};

use crate::host::{Ending, Ledger, Saved};
use crate::team::Reserved;

/// What a call changes when it starts and when it ends.
pub(crate) struct Accounts {
    pub ledger: Box<dyn Ledger>,
    pub counters: Mutex<Counters>,
    pub memory: Memory,
}

impl Accounts {
    /// Takes the charges back, and returns what was given back.
    pub fn refund(&self, charges: &[Charge]) -> Vec<Charge> {
        let refunds: Vec<_> = charges.iter().map(Charge::refund).collect();
        refunds.iter().for_each(|refund| lock(&self.counters).apply(refund));
        refunds
    }
}

/// One call may run, once: it has been judged, counted and recorded. Dropping this records the outcome `unknown`.
///
/// Only [`Checkpoint::admit`](crate::Checkpoint::admit) makes one:
///
/// ```compile_fail,E0451
/// fn forge(real: toolbooth_checkpoint::Permit) -> toolbooth_checkpoint::Permit {
///     toolbooth_checkpoint::Permit { call: 1, ..real }
/// }
/// ```
///
/// ```compile_fail,E0624
/// let make = toolbooth_checkpoint::Permit::new;
/// ```
///
/// And one permit cannot become two:
///
/// ```compile_fail,E0599
/// fn copy(permit: toolbooth_checkpoint::Permit) {
///     permit.clone();
/// }
/// ```
///
/// All that its holder can do is to say how the call ended:
///
/// ```
/// fn end(permit: toolbooth_checkpoint::Permit) {
///     permit.finish(toolbooth_checkpoint::Ending::NOT_SENT);
/// }
/// ```
#[must_use]
pub struct Permit {
    call: CallId,
    /// Absent once the outcome is recorded.
    open: Option<Open>,
}

struct Open {
    accounts: Arc<Accounts>,
    charges: Vec<Charge>,
    reserved: Option<Box<dyn Reserved>>,
    trace: Option<Trace>,
    saved: Option<Box<dyn Saved>>,
    is_handed_over: bool,
}

impl Permit {
    pub(crate) fn new(
        call: CallId,
        accounts: Arc<Accounts>,
        charges: Vec<Charge>,
        reserved: Option<Box<dyn Reserved>>,
        trace: Option<Trace>,
    ) -> Self {
        Self { call, open: Some(Open { accounts, charges, reserved, trace, saved: None, is_handed_over: false }) }
    }

    /// Until this, its entry has not had it, so the call cannot have run.
    pub(crate) fn hand_over(&mut self, saved: Option<Box<dyn Saved>>) {
        if let Some(open) = &mut self.open {
            (open.saved, open.is_handed_over) = (saved, true);
        }
    }

    /// Whether files were saved for it, so that `finish` will give something to wait for.
    pub fn is_saved(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.saved.is_some())
    }

    pub fn call(&self) -> CallId {
        self.call
    }

    /// The agent should not see the result before what this returns has completed: whatever is edited until then
    /// counts as the call's own change.
    pub fn finish(mut self, ending: Ending) -> Option<oneshot::Receiver<()>> {
        self.record(ending)
    }

    fn record(&mut self, ending: Ending) -> Option<oneshot::Receiver<()>> {
        let Open { accounts, charges, reserved, trace, saved, .. } = self.open.take()?;
        let noted = saved.map(|saved| saved.end(ending));
        if let Some(trace) = trace.filter(|_| !ending.result.is_empty()) {
            accounts.memory.ended(
                trace,
                self.call,
                ending.outcome != Outcome::Ok,
                ending.result,
                accounts.ledger.now(),
            );
        }
        if let Some(reserved) = reserved.filter(|_| ending.ran) {
            reserved.keep();
        }
        let refunds = if ending.ran { Vec::new() } else { accounts.refund(&charges) };
        accounts.ledger.write_outcome(self.call, ending, refunds);
        noted
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let may_have_run = self.open.as_ref().is_some_and(|open| open.is_handed_over);
        self.record(if may_have_run { Ending::UNKNOWN } else { Ending::NOT_SENT });
    }
}
