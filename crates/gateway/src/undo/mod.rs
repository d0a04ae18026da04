//! Wires the `undo` crate to calls: what to save for each, what its question may promise, and when to tidy.

mod keeper;
mod outlook;
mod scope;
mod words;

pub use keeper::Keeper;
pub use words::{not_saved, why_left};
