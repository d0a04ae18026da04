//! Wires the `undo` crate to questions, calls and settings.

mod asking;
mod keeper;
mod promises;
mod saving;
mod upkeep;

pub use keeper::Keeper;
