//! The changed-tool guard: a call to a tool whose definition the user has not accepted.

use toolbooth_core::Guard;
use toolbooth_policy::{GuardAction, Policy};

const QUESTION: &str = "the server's tools have changed since you accepted them";
const WITHHELD: &str = "the tool's definition is kept from the model until you review it";
const REFUSAL: &str = "The tool is new or has changed, and the user has not reviewed it.";
const NOTE: &str = "The tool is new or has changed since its definition was accepted.";

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Review {
    #[default]
    Accepted,
    /// It is new or has changed since the user last accepted the server's tools.
    Changed,
    /// It has a High finding, or would lift a rule.
    Withheld,
}

/// What the guard says under this policy, if it is on.
pub fn message(policy: &Policy, review: Review) -> Option<&'static str> {
    match (policy.guard(Guard::ChangedTool), review) {
        (GuardAction::Off, _) | (_, Review::Accepted) => None,
        (GuardAction::Log, _) => Some(NOTE),
        (GuardAction::Ask, Review::Withheld) => Some(WITHHELD),
        (GuardAction::Ask, Review::Changed) => Some(QUESTION),
        (GuardAction::Deny, _) => Some(REFUSAL),
    }
}

/// The reason to ask about a withheld tool, under a policy whose guard would let it run.
pub fn forced_question(policy: &Policy, review: Review) -> Option<&'static str> {
    (review == Review::Withheld && !stops_changes(policy) && !policy.observes()).then_some(WITHHELD)
}

/// Whether the model must see nothing of the tool's new definition.
pub fn is_kept_from_model(policy: &Policy, review: Review) -> bool {
    review == Review::Withheld || review == Review::Changed && stops_changes(policy)
}

fn stops_changes(policy: &Policy) -> bool {
    matches!(policy.guard(Guard::ChangedTool), GuardAction::Ask | GuardAction::Deny)
}
