//! What the user has answered, and what that leaves in force: passes, rules, pauses and being away.
//!
//! The checkpoint holds these in memory and judges by them. This crate words a question, checks its answer against what
//! was offered, and stores the rest so that it outlives the gateway.

mod answers;
pub mod away;
mod ending;
pub mod passes;
pub mod pauses;
mod prompt;
pub mod questions;
mod remember;
mod rules;

pub use answers::Answers;
pub use ending::end_caller;
pub use prompt::{Asked, Prompt};
