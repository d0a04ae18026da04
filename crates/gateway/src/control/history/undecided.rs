//! Calls that still wait for the user.

use toolbooth_api::ListCalls;

use crate::Gateway;

/// The calls that wait are recorded as unanswered, but fit no filter by what became of them.
pub fn undecided(gateway: &Gateway, filter: &ListCalls) -> Vec<i64> {
    let by_decision = filter.decision.as_ref().is_some_and(|decisions| !decisions.as_slice().is_empty());
    if by_decision || filter.ran.is_some() { gateway.checkpoint.questions.waiting() } else { Vec::new() }
}
